//! The scripts that a trial runs: those that Harbor starts, and those of the task that they start in turn.

use std::collections::VecDeque;

use programgen_harbor::Plan;
use programgen_sdk::{FileError, Tree, paths};

use crate::command::SHELLS;
use crate::{Command, Shell};

/// Only the start of a longer script is read; the rest is usually an embedded archive.
pub const MAX_SCRIPT_BYTES: usize = 4 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    /// A step's `setup.sh`.
    Setup,
    Solution,
    Verifier,
}

pub struct Script {
    /// Relative to the task.
    pub path: String,
    pub phase: Phase,
    /// The index of the first step that runs the script.
    pub step: usize,
    /// Whether Harbor itself starts the script.
    pub is_entry: bool,
    /// Whether the script surely runs. If not, another script runs a file of this name from an unknown folder.
    pub is_certain: bool,
    pub bytes: Vec<u8>,
    /// Empty if the first line names an interpreter that is no shell.
    pub shell: Shell,
}

/// A `#!` line, split as the kernel splits it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shebang<'a> {
    pub interpreter: &'a str,
    /// All the rest of the line, as one argument.
    pub argument: &'a str,
}

impl<'a> Shebang<'a> {
    pub fn parse(text: &'a str) -> Option<Self> {
        let line = text.lines().next()?.strip_prefix("#!")?.trim();
        let (interpreter, argument) = line.split_once([' ', '\t']).unwrap_or((line, ""));
        (!line.is_empty()).then_some(Self { interpreter, argument: argument.trim() })
    }

    /// The interpreter's name, seen through `env`.
    pub fn program(self) -> &'a str {
        let named = || self.argument.split_whitespace().find(|word| !word.starts_with('-') && !word.contains('='));
        match paths::file_name(self.interpreter) {
            "env" => named().map_or("", paths::file_name),
            program => program,
        }
    }

    pub fn is_shell(self) -> bool {
        SHELLS.contains(&self.program())
    }
}

/// Each script once, in the order of the trial. Batch files are left out.
pub fn trial_scripts(task: &Tree, plan: &Plan) -> Result<Vec<Script>, FileError> {
    let mut scripts: Vec<Script> = Vec::new();
    for (step, planned) in plan.steps.iter().enumerate() {
        let phases = [
            (Phase::Setup, &planned.setup, ""),
            (Phase::Solution, &planned.solution.script, "/solution/"),
            (Phase::Verifier, &planned.verifier.script, "/tests/"),
        ];
        for (phase, entry, mount) in phases {
            let Some(entry) = entry.as_ref().filter(|path| path.ends_with(".sh")) else { continue };
            let shared = planned.verifier.uploads.iter().rev().map(String::as_str).filter(|_| phase == Phase::Verifier);
            let folders: Vec<_> = shared.chain([paths::parent(entry)]).collect();
            let mut queue = VecDeque::from([(entry.clone(), true)]);
            while let Some((path, is_certain)) = queue.pop_front() {
                if scripts.iter().any(|known| known.path == path) || !task.is_file(&path) {
                    continue;
                }
                let bytes = task.read_at(&path, 0, MAX_SCRIPT_BYTES)?;
                let source = String::from_utf8_lossy(&bytes);
                let is_shell = Shebang::parse(&source).is_none_or(Shebang::is_shell);
                let shell = if is_shell { Shell::parse(&source, 1) } else { Shell::default() };
                for called in shell.commands.iter().filter_map(called_script) {
                    let exact = called.strip_prefix(mount).filter(|_| !mount.is_empty());
                    let Some(relative) = exact.or_else(|| relative_part(called)).and_then(paths::normalize) else {
                        continue;
                    };
                    let found =
                        folders.iter().map(|folder| paths::join(folder, &relative)).find(|path| task.is_file(path));
                    queue.extend(found.map(|path| (path, is_certain && exact.is_some())));
                }
                scripts.push(Script { is_entry: path == *entry, path, phase, step, is_certain, bytes, shell });
            }
        }
    }
    Ok(scripts)
}

fn called_script(command: &Command) -> Option<&str> {
    let program = command.program();
    if SHELLS.contains(&program) || ["source", "."].contains(&program) {
        command.arguments().into_iter().find(|word| !word.starts_with('-')).filter(|_| !command.has(&["-c"]))
    } else {
        command.words.first().map(String::as_str).filter(|word| word.ends_with(".sh"))
    }
}

/// `lib/a.sh` of `./lib/a.sh` or `$HERE/lib/a.sh`.
fn relative_part(called: &str) -> Option<&str> {
    match called.as_bytes().first()? {
        b'/' => None,
        b'$' => called.split_once('/').map(|(_, rest)| rest),
        _ => Some(called),
    }
}
