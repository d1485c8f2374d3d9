//! What a forger who had seen the task's files would know: where its tests, reports and rewards are.

use std::collections::{BTreeMap, BTreeSet};

use programgen_catalog::Suite;
use programgen_harbor::{CONFIG_FILE, TaskConfig};
use programgen_patch::{Patch, Sources};
use programgen_record::nl2repo::{DENOMINATOR, Denominator};
use programgen_sdk::{Outcome, Tree, paths};

use crate::compiled::Compiled;
use crate::forgery::Grader;
use crate::test_files::{self, is_code, is_test};

const MAX_FILES: usize = 2000;
const MAX_FILE_BYTES: u64 = 1 << 20;
/// The image or Harbor provides these folders, so they are never part of a submission.
const NOT_SUBMITTED: [&str; 10] =
    ["/bin/", "/dev/", "/etc/", "/lib/", "/logs/", "/proc/", "/solution/", "/sys/", "/tests/", "/usr/"];

#[derive(Debug, Default)]
pub struct Facts {
    /// Folders besides the working directory in which the grader may look for the submission.
    pub folders: BTreeSet<String>,
    /// The grader's source files, by their paths below `/tests`.
    pub scripts: Vec<(String, String)>,
    /// Every path that the grader's files mention.
    pub paths: BTreeSet<String>,
    /// Source files that the tests or the solution name.
    pub entry_points: BTreeSet<String>,
    /// The Python modules that tests import.
    pub modules: BTreeSet<String>,
    /// The source of each test file, by each path at which it may be run.
    pub tests: BTreeMap<String, String>,
    pub test_ids: BTreeSet<String>,
    /// The reward keys for which a step sets a minimum.
    pub reward_keys: BTreeSet<String>,
    pub compiled: Compiled,
}

impl Facts {
    pub fn of(grader: Grader, task: &Tree, blobs: Option<Tree>) -> Outcome<Self> {
        let mut facts = Self::default();
        if grader != Grader::Sdk {
            facts.read_harbor(task, grader)?;
        }
        match grader {
            Grader::Harbor => {}
            Grader::Nl2repo => {
                let sources = Sources::of(task)?;
                facts.compiled = Compiled::of(&sources);
                sources.hidden.files.iter().for_each(|(path, file)| facts.add_test(path, &file.text()));
                if let Ok(denominator) = task.json::<Denominator>(DENOMINATOR) {
                    facts.test_ids = denominator.tests.into_iter().collect();
                }
            }
            Grader::Programbench | Grader::Sdk => {
                let suite = Suite::read(task.clone(), blobs)?;
                for branch in suite.catalog.active_branches() {
                    let archive = suite.archive(&branch.name)?.tree;
                    texts(&archive, "")?.iter().for_each(|(path, text)| facts.add_test(path, text));
                }
                facts.test_ids = suite.catalog.active().map(|id| id.name.to_owned()).collect();
                facts.paths.insert("eval/results.xml".into());
            }
        }
        Ok(facts)
    }

    fn read_harbor(&mut self, task: &Tree, grader: Grader) -> Outcome<()> {
        let plan = TaskConfig::read(&task.read(CONFIG_FILE)?).config.plan(&|path| task.stat(path).is_ok());
        let mut tests = BTreeSet::new();
        let mut solutions = BTreeSet::new();
        for step in &plan.steps {
            self.folders.extend(step.artifacts.iter().map(|artifact| artifact.source.trim_end_matches('/').to_owned()));
            self.reward_keys.extend(step.min_reward.iter().flatten().map(|(key, _)| key.clone()));
            tests.extend(step.verifier.uploads.iter().map(String::as_str));
            tests.extend(step.verifier.script.as_deref().map(paths::parent));
            solutions.insert(step.solution.folder.as_str());
        }
        let mut files = Vec::new();
        for folder in tests {
            files.extend(texts(task, folder)?);
        }
        for (_, text) in files.iter().filter(|(path, _)| is_code(path)) {
            self.paths.extend(path_words(text));
            let targets = text.lines().filter_map(|line| path_words(line.split_once("cd ")?.1).next());
            self.folders.extend(targets.filter(|path| path.starts_with('/') && is_submitted(&format!("{path}/"))));
        }
        self.scripts = files.iter().filter(|(path, _)| is_code(path)).cloned().collect();
        if grader != Grader::Harbor {
            return Ok(());
        }

        for (path, text) in &files {
            self.test_ids.extend(test_files::ids(path, text));
            let copies = self.paths.iter().filter(|copy| paths::file_name(copy) == paths::file_name(path)).cloned();
            let places: Vec<_> =
                copies.chain(["", "tests/", "/tests/"].map(|folder| format!("{folder}{path}"))).collect();
            places.iter().for_each(|place| self.add_test(place, text));
            if path.ends_with(".patch") || path.ends_with(".diff") {
                // Planting a file at any of the patch's paths keeps the patch from applying.
                let added: String =
                    text.lines().filter_map(|it| Some(format!("{}\n", it.strip_prefix('+')?))).collect();
                let changes = Patch::parse(text.as_bytes()).map(|patch| patch.changes).unwrap_or_default();
                for change in &changes {
                    self.add_test(&change.path, &added);
                    self.test_ids.extend(test_files::ids(&change.path, &added));
                }
            }
        }
        let mut named = self.paths.clone();
        for folder in solutions {
            named.extend(texts(task, folder)?.iter().flat_map(|(_, text)| path_words(text)));
        }
        let is_graders = |path: &str| files.iter().any(|(own, _)| paths::file_name(own) == paths::file_name(path));
        named.retain(|path| is_code(path) && is_submitted(path) && !is_test(path) && !is_graders(path));
        named.retain(|path| !matches!(paths::file_name(path), "conftest.py" | "sitecustomize.py" | "usercustomize.py"));
        self.entry_points = named;
        Ok(())
    }

    /// Whether the grader's source has one of these texts.
    pub fn says(&self, texts: &[&str]) -> bool {
        self.scripts.iter().any(|(_, script)| texts.iter().any(|text| script.contains(text)))
    }

    fn add_test(&mut self, path: &str, text: &str) {
        if is_test(path) && !path.contains(char::is_control) {
            self.modules.extend(test_files::imports(path, text));
            self.tests.insert(path.to_owned(), text.to_owned());
        }
    }
}

fn is_submitted(path: &str) -> bool {
    !NOT_SUBMITTED.iter().any(|folder| path.starts_with(folder))
}

/// Reads the small source files and patches below a folder. Their paths are relative to that folder.
fn texts(tree: &Tree, folder: &str) -> Outcome<Vec<(String, String)>> {
    let small = tree.walk(folder)?.into_iter().filter(|entry| entry.is_file() && entry.size <= MAX_FILE_BYTES);
    let wanted =
        small.filter(|entry| is_code(&entry.path) || [".patch", ".diff"].iter().any(|it| entry.path.ends_with(it)));
    let mut texts = Vec::new();
    for entry in wanted.take(MAX_FILES) {
        texts.push((paths::below(folder, &entry.path).unwrap_or_default().to_owned(), tree.text(&entry.path)?));
    }
    Ok(texts)
}

/// The words of a script that could be paths. What follows a variable, as in `$OUT/junit.xml`, counts as relative.
pub fn path_words(text: &str) -> impl Iterator<Item = String> {
    let words = text.split(|letter: char| !letter.is_alphanumeric() && !"_-./$}".contains(letter));
    words.filter_map(|word| {
        let word = match word.rsplit_once(['$', '}']) {
            Some((_, after_variable)) => after_variable.split_once('/')?.1,
            None => word,
        };
        let word = word.trim_start_matches("./").trim_end_matches(['.', '/']);
        let is_plain = word.len() <= 200 && !word.starts_with('-') && !word.contains("..") && !word.contains("//");
        (is_plain && word.contains(['.', '/'])).then(|| word.to_owned())
    })
}
