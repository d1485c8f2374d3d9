//! Detects a grader that can't load. It gives every submission the same score, so its 0 for doing nothing proves
//! nothing.

mod errors;
mod files;

use programgen_trial::Step;

use self::errors::{LoadError, Problem, load_errors};
use self::files::TaskFiles;
use crate::trials::FinishedTrial;
use crate::{Finding, Stop, Tree, paths};

/// Programs without which no test runs.
const RUNNERS: &[&str] = &[
    "bats", "jest", "mocha", "node", "nose", "nose2", "npm", "npx", "py.test", "pytest", "python", "python3", "tox",
    "uv", "uvx", "vitest",
];
/// Libraries that graders use, and whose names an instruction may have for another reason.
const LIBRARIES: &[&str] = &["chess", "cryptography", "jwt", "markdown", "pytest", "redis", "requests", "toml", "yaml"];
const SCRIPT_ENDINGS: &[&str] = &[".sh", ".py", ".js", ".cjs", ".mjs", ".ts", ".bats"];
/// Files in `/logs/verifier` to which a grader may have sent its output.
const LOG_ENDINGS: &[&str] = &[".log", ".txt", ".out", ".err"];
const MAX_LOGS: usize = 20;
const MAX_QUOTED_CHARS: usize = 200;

/// Something that kept the grader from running its tests.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LoadFault {
    /// The interpreter's own words.
    pub said: String,
    /// The grader's file if that is known, or else the log.
    pub path: String,
    pub line: u32,
    pub remedy: Remedy,
    /// False if a solution might mend it.
    pub is_certain: bool,
}

/// The smallest change that could mend a fault.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Remedy {
    /// Something is missing, and installing it may help.
    Install,
    /// The image's interpreter refuses a file, but a newer interpreter may accept it.
    NewerInterpreter,
    /// Every interpreter refuses the file, so it must be edited.
    Edit,
}

impl LoadFault {
    fn finding(&self) -> Finding {
        let finding = GRADER_BROKEN.error(format!("the grader can't load: {}", self.said));
        Finding { line: Some(self.line).filter(|line| *line > 0), ..finding.in_file(&self.path) }
    }

    pub fn stop(&self) -> Stop {
        if self.is_certain {
            return self.finding().into();
        }
        let doubt = "and no working solution shows whether that is the agent's to supply";
        Stop::unverified(format!("the grader lacks something, {doubt}: {}", self.said))
    }
}

impl FinishedTrial {
    /// The gravest fault that kept a step's tests from running. Missing work that the agent is to do is not a fault.
    pub fn load_fault(&self, task: &Tree) -> Option<LoadFault> {
        let files = std::cell::LazyCell::new(|| TaskFiles::read(task.clone()));
        let mut faults = Vec::new();
        for step in self.trial.steps.iter().filter(|step| !self.ran_tests(step)) {
            for path in self.grader_logs(step) {
                let text = self.text(&path);
                faults.extend(load_errors(&text).iter().filter_map(|error| fault(error, &path, &files)));
            }
        }
        faults.into_iter().min_by_key(|fault| !fault.is_certain)
    }

    /// The modules and programs that a log shows to be missing.
    pub fn missing_in(&self, log: &str) -> Vec<String> {
        let name = |error: &LoadError| match error.problem {
            Problem::NoModule(name) | Problem::NoProgram(name) => Some(name.to_owned()),
            Problem::NoScript(_) | Problem::Invalid | Problem::NoName(_) => None,
        };
        load_errors(&self.text(log)).iter().filter_map(name).collect()
    }

    /// Whether any real test ran. Node's runner reports a file that doesn't load as a failed test, named after the
    /// file.
    fn ran_tests(&self, step: &Step) -> bool {
        let tests = self.tests(std::slice::from_ref(step)).unwrap_or_default();
        let is_file = |id: &&String| id.starts_with('/') || !id.contains([' ', ':']);
        let is_script = |id: &&String| [".js", ".cjs", ".mjs", ".ts"].iter().any(|ending| id.ends_with(ending));
        tests.iter().any(|tests| {
            tests.counts.passed > 0 || tests.ran() > tests.outcomes.keys().filter(is_file).filter(is_script).count()
        })
    }

    fn grader_logs(&self, step: &Step) -> Vec<String> {
        let kept = self.tree.list(&self.path(&step.verifier)).unwrap_or_default().into_iter().map(|entry| entry.path);
        let kept = kept.filter(|path| LOG_ENDINGS.iter().any(|ending| path.ends_with(ending))).take(MAX_LOGS);
        step.tests.iter().map(|phase| self.path(&phase.log)).chain(kept).collect()
    }
}

fn fault(error: &LoadError, log: &str, files: &TaskFiles) -> Option<LoadFault> {
    let own = error.place.and_then(|place| files.own(place));
    let is_certain = match error.problem {
        Problem::Invalid => own.map(|_| true)?,
        Problem::NoScript(path) => lacks_own_script(path, files).then_some(true)?,
        Problem::NoName(name) => own.map(|_| true).filter(|_| !files.asks_for(name))?,
        Problem::NoModule(name) => lacks_module(name, own?.0, files)?,
        Problem::NoProgram(name) => lacks_program(name, files).filter(|_| error.place.is_none() || own.is_some())?,
    };
    let (path, line) = own.unwrap_or((log, error.line as u32));
    let said = error.said.chars().take(MAX_QUOTED_CHARS).collect();
    let remedy = if error.problem == Problem::Invalid { Remedy::NewerInterpreter } else { Remedy::Install };
    Some(LoadFault { said, path: path.into(), line, remedy, is_certain })
}

/// Whether a missing script in `/tests` is the task's fault. It isn't if the grader or the agent is meant to make it.
fn lacks_own_script(path: &str, files: &TaskFiles) -> bool {
    let path = path.split("::").next().unwrap_or_default();
    let name = paths::file_name(path);
    let is_script = SCRIPT_ENDINGS.iter().any(|ending| name.ends_with(ending));
    path.starts_with("/tests/") && is_script && !files.asks_for(name) && !is_made(name, files)
}

/// Whether a script of the grader may write a file of this name.
fn is_made(name: &str, files: &TaskFiles) -> bool {
    let writes = |line: &str| {
        let before = line.split(name).next().unwrap_or_default();
        before.contains('>') || before.split_whitespace().any(|word| ["cp", "mv", "ln", "tee", "-o"].contains(&word))
    };
    files.scripts.lines().any(|line| line.contains(name) && writes(line))
}

/// Whether a missing module is surely the grader's fault. `None` if the agent is to write the module.
fn lacks_module(name: &str, importer: &str, files: &TaskFiles) -> Option<bool> {
    if name.starts_with(['.', '/']) {
        let stem = paths::file_name(name).split('.').next()?;
        let is_beside = name.starts_with("./") || name.starts_with("/tests/");
        // A test that was copied into the workspace finds the agent's files beside it.
        let is_copied = is_made(paths::file_name(importer), files) || files.scripts.contains("cp ");
        return (is_beside && !is_copied && !files.asks_for(stem) && !files.starts_with(stem)).then_some(true);
    }
    let top = name.split(['.', '/']).next()?.trim_start_matches('@');
    if files.starts_with(top) || is_made(&format!("{top}.py"), files) {
        return None;
    }
    match files.asks_for(top) {
        // An instruction that mentions YAML or requests doesn't thereby ask for that library.
        true if LIBRARIES.contains(&top) && !files.asks_for_module(top) => Some(false),
        true => None,
        false => Some(files.tests_have(top) || !files.asks_to_install()),
    }
}

/// Whether a missing program is surely the grader's fault. `None` if the agent is to write it, or the grader can do
/// without it.
fn lacks_program(name: &str, files: &TaskFiles) -> Option<bool> {
    let is_runner = |word: &str| RUNNERS.contains(&word) || word.starts_with("--");
    let has_fallback = files.scripts.lines().filter_map(|line| line.split_once("||")).any(|(first, second)| {
        first.contains(name) && second.split_whitespace().next().is_some_and(|word| RUNNERS.contains(&word))
    });
    // An agent that is asked for Python installs it without being told to.
    let language = ["python", "node"].into_iter().find(|language| name.starts_with(language));
    let may_be_installed = language.map_or(files.asks_for(name) && files.asks_to_install(), |one| files.asks_for(one));
    match is_runner(name) {
        _ if has_fallback => None,
        true => Some(!may_be_installed && !files.scripts.contains(&format!("{name} --version"))),
        false => (!files.asks_for(name)).then_some(false),
    }
}

crate::rules! {
    pub const GRADER_RULES: Rules;

    /// The grader can't load, so it gives every submission the same score.
    ///
    /// A file in `tests/` has a syntax error, or the grader lacks its test runner, or a script or module of its own. A
    /// missing module is not a fault if the instruction, the solution or a starter file names it, because it is then
    /// taken to be the agent's work.
    ///
    /// ### Example
    /// `test.sh` runs pytest, which the image lacks:
    ///
    /// ```text
    /// /tests/test.sh: line 3: pytest: command not found
    /// ```
    ///
    /// ### Fix
    /// Correct the file, or install what is missing in the image. If the agent is meant to install it, say so in the
    /// instruction.
    #[rule(id = "grader_broken")]
    const GRADER_BROKEN: Rule;
}
