//! How a task is recognised: whether a folder is one, of which kind, and in which form.
//!
//! | Layout | Its marker files |
//! | --- | --- |
//! | A Harbor task, of any kind | `task.toml`, `instruction.md`, `environment/`, `tests/` or `steps/` |
//! | ... of the kind NL2Repo | also `tests/hidden.patch` |
//! | ... of the kind ProgramBench | also `tests/tests.json` |
//! | A folder of NL2RepoBench | `start.md`, `test_commands.json`, `test_case_count.txt` |
//! | An official ProgramBench folder | `task.yaml`, `tests.json` |
//! | A Terminal-Bench 1 folder, which must be converted | `task.yaml` with an `instruction`, `run-tests.sh` or `tests/` |

use crate::Kind;

pub const CONFIG_FILE: &str = "task.toml";
const INSTRUCTION: &str = "instruction.md";

/// The folders that belong to a task. What looks like a task inside them is its data.
pub const OWN_FOLDERS: [&str; 4] = ["environment", "solution", "steps", "tests"];

pub const HIDDEN_PATCH: &str = "tests/hidden.patch";

pub const NL2REPOBENCH_INSTRUCTION: &str = "start.md";
pub const NL2REPOBENCH_COMMANDS: &str = "test_commands.json";
pub const NL2REPOBENCH_COUNT: &str = "test_case_count.txt";

/// Every ProgramBench catalog has this key, which tells it from another file named `tests.json`.
const CATALOG_KEY: &str = "\"branches\"";
const DESCRIPTOR_KEY: &str = "repository:";

/// A folder that may be a task, on disk or in a tree.
pub trait Folder {
    /// Whether it has an entry of this name, in any letter case: a task with miscased files is still a task.
    fn has_name(&self, name: &str) -> bool;

    /// Whether it has an entry at exactly this path.
    fn has_path(&self, path: &str) -> bool;

    /// Whether the file at this path can be read, and contains `text`.
    fn mentions(&self, path: &str, text: &str) -> bool;
}

/// Whether a folder is a task, whatever lies below it.
pub fn is_certainly_a_task(folder: &impl Folder) -> bool {
    let has = |name| folder.has_name(name);
    (has(CONFIG_FILE) && (has("tests") || has("steps")))
        || (has(INSTRUCTION) && has("tests") && has("environment"))
        || (has(Form::Official.descriptor_path()) && has(Form::Official.catalog_path()))
        || (has(NL2REPOBENCH_INSTRUCTION) && (has(NL2REPOBENCH_COMMANDS) || has(NL2REPOBENCH_COUNT)))
}

/// Whether a folder is a task, provided that no task lies below it. A lone task.toml, for example, may describe a task
/// in a subfolder.
pub fn is_probably_a_task(folder: &impl Folder) -> bool {
    let has = |name| folder.has_name(name);
    let mentions = |name, text| has(name) && folder.mentions(name, text);
    has(CONFIG_FILE)
        || (has(INSTRUCTION) && (has("tests") || has("environment") || has("solution")))
        || (has("environment") && folder.has_path("tests/test.sh"))
        || (has(NL2REPOBENCH_COMMANDS) && has(NL2REPOBENCH_COUNT))
        || mentions(Form::Official.catalog_path(), CATALOG_KEY)
        || mentions(Form::Official.descriptor_path(), DESCRIPTOR_KEY)
}

/// Whether a folder is a task of Terminal-Bench 1. Ask [`is_certainly_a_task`] first, since a converted task may have
/// kept the old files.
pub fn is_terminal_bench_1(folder: &impl Folder) -> bool {
    const DESCRIPTOR: &str = "task.yaml";
    let has = |name| folder.has_name(name);
    // The earliest tasks have `descriptions` in place of `instruction`.
    let describes = || ["instruction:", "descriptions:"].iter().any(|key| folder.mentions(DESCRIPTOR, key));
    has(DESCRIPTOR) && !has(CONFIG_FILE) && (has("run-tests.sh") || (has("tests") && describes()))
}

/// The kind of a task that states none.
///
/// `audit` asks this again of sealed evidence, so its answers must never change. A new rule needs a new function, and
/// a new format of evidence that calls it.
pub fn kind_by_files(task: &impl Folder) -> Kind {
    let has_config = task.has_name(CONFIG_FILE);
    let has_instead_of_config = |names: [&str; 2]| !has_config && names.iter().any(|name| task.has_name(name));
    let has_catalog = |form: Form| task.mentions(form.catalog_path(), CATALOG_KEY);
    if task.has_path(HIDDEN_PATCH) || has_instead_of_config([NL2REPOBENCH_INSTRUCTION, NL2REPOBENCH_COMMANDS]) {
        Kind::Nl2repo
    } else if has_catalog(Form::Harbor)
        || has_catalog(Form::Official)
        || has_instead_of_config([Form::Official.descriptor_path(), Form::Official.catalog_path()])
    {
        Kind::Programbench
    } else {
        Kind::Harbor
    }
}

/// Whether an NL2Repo task is a folder of NL2RepoBench, however incomplete, and not a Harbor task.
pub fn is_nl2repobench(has: impl Fn(&str) -> bool) -> bool {
    !has(CONFIG_FILE) && [NL2REPOBENCH_INSTRUCTION, NL2REPOBENCH_COMMANDS, NL2REPOBENCH_COUNT].into_iter().any(has)
}

/// Whether a folder is one of NL2RepoBench, and has the instruction that `import nl2repo` needs.
pub fn is_importable_nl2repobench(is_file: impl Fn(&str) -> bool) -> bool {
    is_file(NL2REPOBENCH_INSTRUCTION) && is_nl2repobench(is_file)
}

/// The layout of a ProgramBench task.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// `task.yaml` and `tests.json` alone, graded by the ProgramBench SDK.
    Official,
    /// A Harbor task, graded by its own `tests/test.sh`.
    Harbor,
}

impl Form {
    pub fn of(is_file: impl Fn(&str) -> bool) -> Self {
        let has_only_harbors_catalog =
            || !is_file(Self::Official.catalog_path()) && is_file(Self::Harbor.catalog_path());
        if is_file(CONFIG_FILE) || has_only_harbors_catalog() { Self::Harbor } else { Self::Official }
    }

    pub const fn catalog_path(self) -> &'static str {
        match self {
            Self::Official => "tests.json",
            Self::Harbor => "tests/tests.json",
        }
    }

    pub const fn descriptor_path(self) -> &'static str {
        match self {
            Self::Official => "task.yaml",
            Self::Harbor => "tests/task.yaml",
        }
    }

    /// The folder of the branches' archives. It lies in the task, or among the blobs of an official folder.
    pub fn archive_folder(self) -> &'static str {
        match self {
            Self::Official => "tests",
            Self::Harbor => "tests/branches",
        }
    }

    pub fn archive_path(self, branch: &str) -> String {
        format!("{}/{branch}.tar.gz", self.archive_folder())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Paths with spaces between them. A file's text follows an `=`.
    struct Listed(&'static str);

    impl Listed {
        fn files(&self) -> impl Iterator<Item = (&str, &str)> {
            self.0.split(' ').map(|file| file.split_once('=').unwrap_or((file, "")))
        }
    }

    impl Folder for Listed {
        fn has_name(&self, name: &str) -> bool {
            self.files().any(|(path, _)| path.split('/').next().is_some_and(|own| own.eq_ignore_ascii_case(name)))
        }

        fn has_path(&self, path: &str) -> bool {
            self.files().any(|(own, _)| own == path)
        }

        fn mentions(&self, path: &str, text: &str) -> bool {
            self.files().any(|(own, content)| own == path && content.contains(text))
        }
    }

    /// Sealed evidence depends on each of these answers.
    #[test]
    fn the_kind_that_files_show_is_frozen() {
        for (files, kind) in [
            ("", Kind::Harbor),
            ("test_case_count.txt", Kind::Harbor),
            ("TASK.toml start.md test_commands.json task.yaml tests.json", Kind::Harbor),
            ("task.toml tests/tests.json=[] tests/Hidden.patch", Kind::Harbor),
            ("tests/task.yaml tests/tests.json", Kind::Harbor),
            ("task.toml tests/hidden.patch tests/tests.json=\"branches\"", Kind::Nl2repo),
            ("Start.md tests.json=\"branches\"", Kind::Nl2repo),
            ("test_commands.json", Kind::Nl2repo),
            ("task.toml tests/tests.json=\"branches\"", Kind::Programbench),
            ("task.toml tests.json=\"branches\"", Kind::Programbench),
            ("Task.yaml", Kind::Programbench),
            ("tests.json", Kind::Programbench),
        ] {
            assert_eq!(kind_by_files(&Listed(files)), kind, "{files}");
        }
    }

    #[test]
    fn one_marker_makes_a_task_at_most_probable() {
        let certainty = |files| (is_certainly_a_task(&Listed(files)), is_probably_a_task(&Listed(files)));
        for files in ["Task.toml steps/a", "task.yaml tests.json", "start.md test_case_count.txt"] {
            assert!(certainty(files).0, "{files}");
        }
        for files in ["task.toml", "instruction.md solution/a", "environment/a tests/test.sh", "task.yaml=repository:"]
        {
            assert_eq!(certainty(files), (false, true), "{files}");
        }
        for files in ["instruction.md", "start.md", "tests.json=[]", "task.yaml"] {
            assert_eq!(certainty(files), (false, false), "{files}");
        }
    }

    #[test]
    fn terminal_bench_1_is_told_from_programbench_and_from_a_converted_task() {
        let is_old = |files| is_terminal_bench_1(&Listed(files));
        assert_eq!(["task.yaml run-tests.sh", "task.yaml=instruction: tests/a.py"].map(is_old), [true; 2]);
        let others = ["task.yaml=repository: tests/a.tar.gz", "task.toml task.yaml run-tests.sh", "run-tests.sh"];
        assert_eq!(others.map(is_old), [false; 3]);
    }

    #[test]
    fn a_task_that_lost_its_config_keeps_its_form() {
        let form = |files| Form::of(|path| Listed(files).has_path(path));
        assert_eq!(["task.toml tests.json", "tests/tests.json"].map(form), [Form::Harbor; 2]);
        assert_eq!(["task.yaml", "tests.json tests/tests.json"].map(form), [Form::Official; 2]);
    }
}
