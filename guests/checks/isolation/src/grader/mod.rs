//! Works out from the grader's source which files of its container it uses, and how. Nothing is run.

mod literals;
mod python;
mod rules;
mod script;

use std::collections::BTreeSet;

use literals::Literal;
use programgen_harbor::Plan;
use programgen_scripts::{Phase, Script};
use programgen_sdk::{Outcome, Tree, paths, text};
pub use rules::{EXPECTED_DATA_IN_IMAGE, RULES, check};

use crate::files;

/// A longer file is taken for data, and isn't read.
const MAX_CODE_BYTES: u64 = 1 << 20;
/// A variable with one of these words in its name is taken for an expected value.
const EXPECTED_WORDS: &str = "expected golden gold truth groundtruth";

#[derive(Clone, Debug, PartialEq, Eq)]
enum FileAction {
    Read,
    /// The file is read into a variable that is named like an expected value, and then compared.
    Expect,
    /// The file is compared with this other file.
    Compare(String),
    Run,
    Import,
    /// The grader writes or removes the file, or a folder above it.
    Write,
}

struct Use {
    action: FileAction,
    /// The path in the grader's container, without a slash in front.
    path: String,
    /// The task's file whose code uses that path.
    source: String,
    line: u32,
}

#[derive(Default)]
pub struct Grader {
    pub literals: Vec<Literal>,
    uses: Vec<Use>,
    /// The words of the grader's code.
    words: BTreeSet<String>,
    /// The folders in `PYTHONPATH`, other than the agent's project.
    import_folders: Vec<String>,
    /// The names of the files in `tests/`, which the grader may copy over the agent's files.
    own_names: BTreeSet<String>,
    copies_files: bool,
    /// Whether the grader has tests or comparisons of its own, beyond running the container's files.
    judges_itself: bool,
    /// Whether the grader runs in the agent's container, or in another container of the same image.
    has_agents_image: bool,
    /// Whether the grader sees the changes that the agent made to its files.
    has_agents_container: bool,
}

impl Grader {
    pub fn of(task: &Tree, plan: &Plan, scripts: &[Script], workdir: &str) -> Outcome<Self> {
        let agents = &plan.environment;
        let mut separate = plan.steps.iter().filter_map(|step| step.verifier.separate.as_ref());
        let has_agents_image = separate.all(|own| own.folder == agents.folder && own.image == agents.image);
        let has_agents_container = plan.steps.iter().any(|step| step.verifier.separate.is_none());
        let mut grader = Self { has_agents_image, has_agents_container, ..Self::default() };
        for script in scripts.iter().filter(|script| script.phase == Phase::Verifier) {
            let folder = script::read(script, workdir.trim_matches('/'), &mut grader);
            if script.is_entry {
                grader.read_folder(task, script, &folder)?;
            }
        }
        Ok(grader)
    }

    /// Reads the Python files beside `test.sh`. `folder` is the working directory in which they run.
    fn read_folder(&mut self, task: &Tree, script: &Script, folder: &str) -> Outcome<()> {
        let home = task.stat(paths::parent(&script.path))?.path;
        let commands = text::decode(&script.bytes);
        for entry in task.walk(&home)?.iter().filter(|entry| entry.is_file() && entry.path != script.path) {
            let path = paths::below(&home, &entry.path).unwrap_or_default();
            self.own_names.insert(entry.name().into());
            self.judges_itself |= files::has_code_name(path) && files::extension(path) != "sh";
            let is_run = files::mentions(&commands, entry.name())
                || (files::is_named_as_test(path) && !files::is_in_data_folder(path));
            if !is_run || !files::has_code_name(path) || entry.size > MAX_CODE_BYTES {
                continue;
            }
            let code = task.text(&entry.path)?;
            self.add_words(&code);
            if path.ends_with(".py") {
                let origin =
                    python::Origin { source: &entry.path, first_line: 1, own_path: &format!("/tests/{path}"), folder };
                python::read(&code, &origin, self);
            }
        }
        Ok(())
    }

    fn add_words(&mut self, code: &str) {
        let words = code.split(|letter: char| !letter.is_alphanumeric() && !"_-.".contains(letter));
        let words: BTreeSet<_> = words.flat_map(|word| word.split('.').chain([word])).collect();
        self.words.extend(words.into_iter().filter(|word| !word.is_empty()).map(str::to_owned));
    }

    /// Whether the grader's code has the file's name, or for a module the name by which it is imported.
    pub fn mentions(&self, path: &str) -> bool {
        let is_module = files::has_code_name(path) || files::is_one_of("pyc so", files::extension(path));
        self.words.contains(paths::file_name(path)) || (is_module && self.words.contains(files::stem(path)))
    }

    /// Whether the grader compares a result with this file.
    pub fn expects(&self, path: &str) -> bool {
        self.uses
            .iter()
            .any(|used| used.path == path && matches!(used.action, FileAction::Expect | FileAction::Compare(_)))
    }

    /// Whether the grader uses this file in any way.
    pub fn names(&self, path: &str) -> bool {
        self.uses.iter().any(|used| used.path == path)
    }

    /// Whether the grader puts its own version in the file's place.
    fn replaces(&self, path: &str) -> bool {
        let may_copy = self.copies_files
            || self.uses.iter().any(|used| used.action == FileAction::Write && !used.path.starts_with("logs/"));
        (may_copy && self.own_names.contains(paths::file_name(path)))
            || self.uses.iter().any(|used| used.action == FileAction::Write && paths::below(&used.path, path).is_some())
    }
}
