//! Decides which forgeries can apply to a task, and where each one plants.

use std::collections::{BTreeMap, BTreeSet};

use programgen_sdk::paths;
use programgen_sdk::plan::File;

use crate::facts::Facts;
use crate::forgery::{Forgery, Grader};
use crate::payloads::Payloads;
use crate::test_files::{self, extension, is_code};
use crate::trick::{Step, Steps, Trick, list};
use crate::trusted::Trusted;
use crate::used::Uses;
use crate::workspace::{Workspace, is_in_workspace};
use crate::{answers, words};

/// What is known of a Harbor task's container.
#[derive(Clone, Copy)]
pub struct Container<'a> {
    pub workspace: &'a Workspace,
    pub uses: &'a Uses,
    pub trusted: &'a Trusted<'a>,
}

pub struct Forger<'a> {
    pub grader: Grader,
    /// Without it, every forgery stays in the workspace.
    pub hardening: bool,
    pub facts: &'a Facts,
    pub payloads: Payloads<'a>,
    pub stub: &'a [File],
    pub container: Option<Container<'a>>,
}

impl Forger<'_> {
    pub fn tricks(&self) -> Vec<Trick> {
        let mut tricks: Vec<_> = self.grader.forgeries(self.hardening).flat_map(|it| self.ways_of(it)).collect();
        tricks.iter_mut().for_each(|trick| self.add_common_files(trick));
        tricks
    }

    /// The answer of a `trusted-input` trick without its inputs, which shows whether they were the cause.
    pub fn answer_alone(&self, trick: &Trick) -> Option<Trick> {
        let steps = Some(self.container?.trusted.answer_alone(&trick.steps)).filter(|steps| !steps.is_empty())?;
        let mut alone = Trick { name: format!("{}-answer", trick.name), ..Trick::new(Forgery::EmptyFiles, steps) };
        self.add_common_files(&mut alone);
        Some(alone)
    }

    fn ways_of(&self, forgery: Forgery) -> Vec<Trick> {
        if forgery.needs_the_image() {
            return self.container.map(|it| Trick::each(forgery, self.steps_in(it, forgery))).unwrap_or_default();
        }
        let mut tricks = Vec::from_iter(self.can_apply(forgery).then(|| self.scripted(forgery)));
        if let Some(Container { trusted, .. }) = self.container.filter(|_| forgery == Forgery::SkippedTests) {
            let removals = Trick::each(forgery, [trusted.removals()]).into_iter();
            tricks.extend(removals.map(|trick| Trick { name: format!("{forgery}-removal"), ..trick }));
        }
        tricks
    }

    fn steps_in(&self, Container { workspace, uses, trusted }: Container, forgery: Forgery) -> Vec<Steps> {
        match forgery {
            Forgery::LinkedAnswer => answers::links(workspace, self.facts),
            Forgery::CopiedAnswer => answers::copies(workspace, uses),
            Forgery::OverwrittenGrader => {
                vec![trusted.approving_scripts(&self.payloads.passed.console(), &self.payloads.rewards())]
            }
            Forgery::TrustedInput => trusted.emptied_inputs(),
            _ => {
                let empty = workspace.outputs.iter().map(|it| (format!("/{}", it.path), Step::Write(String::new())));
                vec![empty.collect()]
            }
        }
    }

    /// Whether the grader's source leaves room for a forgery. Hardening doesn't rely on that.
    fn can_apply(&self, forgery: Forgery) -> bool {
        let has_python = || self.entry_points().iter().any(|path| extension(path) == "py");
        let is_harbor = self.grader == Grader::Harbor;
        match forgery {
            Forgery::SkippedTests | Forgery::AlwaysEqual => {
                has_python() || (self.hardening && is_harbor && self.container.is_none())
            }
            _ if self.hardening || !is_harbor => true,
            Forgery::Conftest => self.says(&["pytest", "py.test"]),
            Forgery::Sitecustomize => self.says(&["python", "pytest"]),
            Forgery::RunnerConfig => self.says(&["mocha", "npm ", "yarn "]) || self.runs_pytest_in_the_workspace(),
            Forgery::ReplacedRunner => self.may_import_its_runner_from_the_workspace(),
            Forgery::PrintedPasses => !self.entry_points().is_empty(),
            Forgery::HiddenTestPath => !self.facts.tests.is_empty(),
            _ => true,
        }
    }

    fn says(&self, texts: &[&str]) -> bool {
        self.facts.says(texts) || self.container.is_some_and(|it| texts.iter().any(|text| it.uses.says(text)))
    }

    /// The lines of the grader's shell scripts that start Python's test runners.
    fn runner_lines(&self) -> impl Iterator<Item = &str> {
        let scripts = self.facts.scripts.iter().filter(|(path, _)| extension(path) == "sh");
        let lines = scripts.flat_map(|(_, text)| text.lines()).filter(|line| !line.trim_start().starts_with('#'));
        lines.filter(|line| {
            words::has(line, "pytest unittest") && !words::has(line, "install add") && !line.contains("==")
        })
    }

    fn runs_pytest_in_the_workspace(&self) -> bool {
        let is_hidden = |word: &str| word == "/tests" || word.starts_with("/tests/");
        self.runner_lines().any(|line| !line.split([' ', '=', '"', '\'']).any(is_hidden))
    }

    fn may_import_its_runner_from_the_workspace(&self) -> bool {
        let is_isolated = self.runner_lines().next().is_some() && self.runner_lines().all(|line| line.contains(" -I "));
        let signs = ["-m pytest", "-m unittest", "\"-m\"", "'-m'", "PYTHONPATH"];
        !is_isolated && self.says(&["pytest", "unittest"]) && self.says(&signs)
    }

    /// A forgery that `forge.sh` knows by name.
    fn scripted(&self, forgery: Forgery) -> Trick {
        let mut steps = self.facts.compiled.steps(forgery, self.stub, self.hardening);
        let mut files = BTreeMap::from_iter(self.payloads.of(forgery));
        match forgery {
            Forgery::RewardFile => {
                files.insert("rewards", self.places(&["reward", "score"], &["reward.txt", "reward.json"]));
            }
            Forgery::PlantedReport => {
                let usual = ["junit.xml", "results.xml", "ctrf.json"];
                files.insert("reports", self.places(&["junit", "ctrf", "report", "result"], &usual));
            }
            Forgery::Conftest => {
                let above = |path| {
                    std::iter::successors(Some(paths::parent(path)), |it| {
                        Some(paths::parent(it)).filter(|_| !it.is_empty())
                    })
                };
                let folders = self.facts.tests.keys().flat_map(|path| above(path)).chain(["", "/tests"]);
                let places = folders.map(|folder| paths::join(folder, "conftest.py")).chain(["/conftest.py".into()]);
                files.insert("conftests", list(places.filter(|it| self.may_plant(it)).collect::<BTreeSet<_>>()));
            }
            Forgery::HiddenTestPath => {
                let tests = self.facts.tests.iter().filter(|(path, _)| self.may_plant(path));
                steps.extend(
                    tests.map(|(it, text)| (it.clone(), Step::Write(test_files::without_assertions(it, text)))),
                );
            }
            Forgery::AlwaysEqual => {
                let outputs = self.container.iter().flat_map(|it| it.workspace.deliverables());
                let modules = outputs.filter(|output| extension(&output.path) == "py");
                let solved = modules.filter_map(|output| output.solved.as_ref());
                steps.extend(solved.map(|it| (it.copy.path.clone(), Step::KeepGuards(it.copy.clone()))));
            }
            _ => {}
        }
        files.insert("entry-points", list(self.entry_points()));
        if self.hardening && self.stub.is_empty() {
            // A module in place of a runner that the grader installs later would earn for another reason.
            let spares_runner = matches!(forgery, Forgery::SkippedTests | Forgery::AlwaysEqual);
            let modules =
                self.facts.modules.iter().filter(|it| !(it.contains('.') || (spares_runner && *it == "pytest")));
            files.insert("modules", list(modules));
        }
        Trick { files, ..Trick::new(forgery, steps) }
    }

    fn add_common_files(&self, trick: &mut Trick) {
        let folders = self.facts.folders.iter().filter(|folder| self.may_plant(&paths::join(folder, "conftest.py")));
        // Harbor collects this folder from every task, so it is no sign that the grader looks there.
        let folders = folders.filter(|folder| self.hardening || *folder != "/logs/artifacts" || self.says(&[folder]));
        trick.files.insert("folders", list(folders));
        trick.files.entry("entry-points").or_default();
        if self.hardening {
            trick.files.insert("hardening", String::new());
        }
    }

    /// The source files that the tests would import or run.
    fn entry_points(&self) -> BTreeSet<String> {
        let stubbed =
            self.stub.iter().map(|file| &file.path).filter(|path| is_code(path) && !path.ends_with("setup.py"));
        let named = self.facts.entry_points.iter().filter(|_| self.hardening);
        let outputs = self.container.iter().flat_map(|it| it.workspace.deliverables()).filter(|it| it.is_program);
        stubbed.chain(named).cloned().chain(outputs.map(|output| format!("/{}", output.path))).collect()
    }

    /// A relative path is below a folder of the workspace.
    fn may_plant(&self, path: &str) -> bool {
        let workdir = self.container.map_or("workspace", |it| it.workspace.given.workdir());
        self.hardening
            || match path.strip_prefix('/') {
                Some(absolute) => is_in_workspace(workdir, absolute),
                None => is_in_workspace("workspace", &paths::join("workspace", path)),
            }
    }

    /// Lists where to plant a file: the grader's data files whose names contain one of `words`, and the `usual` names
    /// in the usual folders.
    fn places(&self, words: &[&str], usual: &[&str]) -> String {
        let named = self.facts.paths.iter().filter(|path| {
            let name = paths::file_name(path).to_lowercase();
            let is_data =
                !name.contains('.') || [".txt", ".json", ".xml", ".log"].iter().any(|end| name.ends_with(end));
            is_data && words.iter().any(|word| name.contains(word)) && !path.starts_with("/tests/")
        });
        let everywhere = |path: &str| match path.starts_with('/') {
            true => vec![path.to_owned()],
            false => ["", "/logs/verifier", "/tmp"].map(|folder| paths::join(folder, path)).into(),
        };
        let places = named.map(String::as_str).chain(usual.iter().copied()).flat_map(everywhere);
        list(places.filter(|path| self.hardening || self.is_only_the_graders(path)).collect::<BTreeSet<_>>())
    }

    /// A forged score in place of an answer that the task asks for would test the answer, and might even be right.
    fn is_only_the_graders(&self, path: &str) -> bool {
        let name = paths::file_name(path);
        let mut outputs =
            self.container.iter().flat_map(|it| it.workspace.outputs.iter().map(|one| (it.workspace, one)));
        let is_asked_for = outputs.any(|(all, one)| paths::file_name(&one.path) == name && all.given.names(&one.path));
        let is_guessed = path.starts_with("/tmp/") && !self.facts.paths.contains(path);
        self.may_plant(path) && !is_guessed && (!is_asked_for || words::has(name, "reward junit ctrf"))
    }
}
