//! Works out from a task's files who is meant to supply something: the grader, the image or the agent.

use super::errors::Place;
use crate::{Entry, Tree, paths};

/// Only the start of a larger file is read. Likewise, only the first files of a large folder are read.
const MAX_FILE_BYTES: usize = 1 << 20;
const MAX_READ_FILES: usize = 500;
/// Files of the environment that list what an agent may be meant to install.
const MANIFESTS: &[&str] = &["environment.y", "package.json", "pipfile", "pyproject.toml", "requirements", "setup."];
/// Modules whose packages go by another name.
const PACKAGES: &[(&str, &str)] = &[
    ("Crypto", "pycryptodome"),
    ("PIL", "pillow"),
    ("bs4", "beautifulsoup"),
    ("cv2", "opencv"),
    ("jwt", "pyjwt"),
    ("skimage", "scikit-image"),
    ("sklearn", "scikit-learn"),
    ("torch", "pytorch"),
    ("yaml", "pyyaml"),
];

pub struct TaskFiles {
    task: Tree,
    tests: Vec<Entry>,
    /// The grader's shell scripts, as one text.
    pub scripts: String,
    /// This field and the next two are normalised by [`plain`].
    instruction: String,
    solution: String,
    /// The paths in the environment, and its lists of packages.
    starter: String,
}

impl TaskFiles {
    pub fn read(task: Tree) -> Self {
        let steps = task.list("steps").unwrap_or_default();
        let roots: Vec<_> = steps.iter().map(|step| step.path.as_str()).chain([""]).collect();
        let below = |name: &str| -> Vec<Entry> {
            let all = roots.iter().flat_map(|root| task.walk(&paths::join(root, name)).unwrap_or_default());
            all.filter(Entry::is_file).collect()
        };
        let text_of = |files: &[Entry], wanted: fn(&Entry) -> bool| {
            let files = files.iter().filter(|file| wanted(file)).take(MAX_READ_FILES);
            files.map(|file| start_of(&task, &file.path) + "\n").collect::<String>()
        };
        let paths_of = |files: &[Entry]| files.iter().map(|file| format!("\n{}", file.path)).collect::<String>();
        let is_manifest = |file: &Entry| MANIFESTS.iter().any(|name| file.name().to_lowercase().starts_with(name));
        let tests = below("tests");
        let solution = below("solution");
        let starter = [below("environment"), below("workdir")].concat();
        let instructions = roots.iter().map(|root| start_of(&task, &paths::join(root, "instruction.md")) + "\n");
        Self {
            scripts: text_of(&tests, |file| file.name().ends_with(".sh")),
            instruction: plain(&instructions.collect::<String>()),
            solution: plain(&(text_of(&solution, |_| true) + &paths_of(&solution))),
            starter: plain(&(text_of(&starter, is_manifest) + &paths_of(&starter))),
            tests,
            task,
        }
    }

    /// Finds the grader's file and line for an error. A copy outside `/tests` is recognised by its name and that line's
    /// text.
    pub fn own(&self, place: Place) -> Option<(&str, u32)> {
        if matches!(place.path, "<stdin>" | "<string>" | "[stdin]" | "[eval]") {
            return self.inline(place.source);
        }
        let name = paths::file_name(place.path);
        let in_tests = place.path.starts_with("/tests/") || place.path.contains("../tests/");
        let has_source = |file: &Entry| {
            let text = start_of(&self.task, &file.path);
            let line = text.lines().nth((place.line as usize).saturating_sub(1));
            line.zip(place.source).is_some_and(|(line, source)| line.trim() == source)
        };
        let is_it = |file: &&Entry| match place.source {
            Some(_) => (in_tests || name.contains("test")) && (has_source(file) || self.ends_early(file, place)),
            None => in_tests || (name.contains("test") && !place.path.starts_with('/')),
        };
        self.tests.iter().filter(|file| file.name() == name).find(is_it).map(|file| (file.path.as_str(), place.line))
    }

    /// Node places an unexpected end on the line after the last, and prints no source.
    fn ends_early(&self, file: &Entry, place: Place) -> bool {
        place.source == Some("") && start_of(&self.task, &file.path).lines().count() + 1 == place.line as usize
    }

    /// Finds a line of code that a shell script passes to an interpreter. A line that the shell changed by expansion
    /// isn't found.
    fn inline(&self, source: Option<&str>) -> Option<(&str, u32)> {
        let source = source.filter(|source| !source.is_empty())?;
        self.tests.iter().filter(|file| file.name().ends_with(".sh")).take(MAX_READ_FILES).find_map(|file| {
            let line = start_of(&self.task, &file.path).lines().position(|line| line.trim() == source)?;
            Some((file.path.as_str(), line as u32 + 1))
        })
    }

    /// Whether the grader has a file or a folder of this name, with any ending.
    pub fn tests_have(&self, stem: &str) -> bool {
        self.tests.iter().flat_map(|file| file.path.split('/')).any(|name| name.split('.').next() == Some(stem))
    }

    /// Whether the instruction or the solution mentions a name, so that the agent may be meant to make or install it.
    pub fn asks_for(&self, name: &str) -> bool {
        mentions(&self.instruction, name) || mentions(&self.solution, name)
    }

    /// Whether the instruction or the solution mentions a module as something to write, import or install.
    pub fn asks_for_module(&self, name: &str) -> bool {
        let forms =
            [format!("{name}.py"), format!("{name}/--init--"), format!("import {name}"), format!("install {name}")];
        mentions(&self.solution, name) || forms.iter().any(|form| self.instruction.contains(form))
    }

    /// Whether the agent starts with a file of this name, or with a list of packages that has it.
    pub fn starts_with(&self, name: &str) -> bool {
        mentions(&self.starter, name)
    }

    /// Whether the agent is told to install something, named or not.
    pub fn asks_to_install(&self) -> bool {
        ["install", "dependenc"].iter().any(|word| self.instruction.contains(word))
    }
}

fn start_of(task: &Tree, path: &str) -> String {
    String::from_utf8_lossy(&task.read_at(path, 0, MAX_FILE_BYTES).unwrap_or_default()).into_owned()
}

/// Lowers the case, and gives `-` and `_` one spelling.
fn plain(text: &str) -> String {
    text.to_lowercase().replace('_', "-")
}

fn mentions(text: &str, name: &str) -> bool {
    let package = PACKAGES.iter().find(|(module, _)| *module == name).map(|(_, package)| *package);
    let has_word = |word: &str| {
        text.match_indices(word).any(|(at, _)| {
            !text[..at].ends_with(char::is_alphanumeric) && !text[at + word.len()..].starts_with(char::is_alphanumeric)
        })
    };
    let name = plain(name);
    has_word(&name) || has_word(&name.replace('-', " ")) || package.is_some_and(|package| text.contains(package))
}
