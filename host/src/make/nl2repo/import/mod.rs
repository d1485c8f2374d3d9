//! Makes a task from a repository and its instruction. Nothing runs: `record` does the measuring.

mod node;
mod patch;
mod python;
mod repository;

use std::collections::BTreeSet;
use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use programgen_harbor::CONFIG_FILE;
use programgen_model::Kind;
use programgen_model::language::{Ecosystem, Language};
use programgen_record::Record;
use programgen_record::nl2repo::{HIDDEN_PATCH, HIDDEN_PATHS, Measured, SOLUTION_PATCH};
use programgen_tree::{Digest, paths};
use serde_json::{Value, json};

use self::repository::{Files, Repository};
use super::GRADER_SETTINGS;
use crate::make::generation::{Stage, require_image_name, task_name};

const AGENT_TIMEOUT_SECONDS: u32 = 3600;
/// The time limit on one run of the tests. Measuring runs them three times.
const TEST_TIMEOUT_SECONDS: u32 = 600;

#[derive(Clone, Debug, clap::Args)]
pub struct Import {
    /// The repository that the agent is to rebuild
    #[arg(long, value_name = "DIR")]
    pub source: PathBuf,
    /// What the agent is told
    #[arg(long, value_name = "FILE")]
    pub instruction: PathBuf,
    /// The files and folders to hide and grade with, relative to the source
    #[arg(long, value_name = "PATH", num_args = 1.., required = true)]
    pub tests: Vec<String>,
    /// An image with bash, git, the runtime, the test runner and the package's dependencies
    #[arg(long, value_name = "REF")]
    pub base_image: String,
    /// The folder to write the task to
    #[arg(long, value_name = "TASK")]
    pub out: PathBuf,
    /// The package's published name [default: from its manifest]
    #[arg(long, value_name = "NAME")]
    pub package: Option<String>,
    /// The number of tests that the task claims, for `verify` to confirm [default: as measured]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    pub expect_tests: Option<u32>,
    /// The test runner [default: from the manifest and the tests]
    #[arg(long)]
    pub runner: Option<Runner>,
    /// An extra argument for the test runner
    #[arg(long = "runner-arg", value_name = "ARG", allow_hyphen_values = true)]
    pub runner_arguments: Vec<String>,
    /// A file or folder of the source to leave out
    #[arg(long, value_name = "PATH")]
    pub exclude: Vec<String>,
    /// A file or folder of the source to take, though it looks like a credential
    #[arg(long, value_name = "PATH")]
    pub include: Vec<String>,
    /// Ask Harbor to keep the agent and the verifier offline
    #[arg(long)]
    pub no_network: bool,
    /// Replace what an earlier import wrote at --out
    #[arg(long)]
    pub force: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum, serde::Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Runner {
    Pytest,
    Mocha,
    Jest,
    Vitest,
    NodeTest,
    /// Files that print TAP when Node runs them, as with tape
    Tap,
}

/// What differs between languages.
struct Project {
    language: Language,
    runner: Runner,
    package: Option<String>,
    modules: Vec<String>,
    settings: Value,
    /// The files of `tests/grader/`.
    grader: Vec<(String, String)>,
}

/// What an import wrote.
pub struct Imported {
    pub package: String,
    pub language: Language,
    pub solution_files: usize,
    pub hidden_files: usize,
}

impl Import {
    pub fn run(mut self) -> Result<Imported> {
        require_image_name(&self.base_image)?;
        self.tests = self.inside_source("--tests", &self.tests)?;
        self.exclude = self.inside_source("--exclude", &self.exclude)?;
        self.include = self.inside_source("--include", &self.include)?;
        let instruction = self.read_instruction()?;
        let Repository { files, source } = Repository::read(&self)?;

        let is_python = self.is_python(&files)?;
        let is_support = if is_python { python::is_test_support } else { node::is_test_support };
        let in_tests = |path: &str| self.tests.iter().any(|root| paths::below(root, path).is_some());
        let (hidden, solution): (Files, Files) =
            files.into_iter().partition(|(path, _)| in_tests(path) || is_support(path));
        let mut project = if is_python { python::project } else { node::project }(&self, &solution, &hidden)?;
        ensure!(
            solution.keys().any(|path| project.language.is_source(path)),
            "no {} source is left for the solution once --tests is taken out",
            project.language
        );
        let package = self.package.clone().or(project.package.take());
        let package = package.context("can't tell the package's name from the source; give it with --package")?;
        project.settings["modules"] = json!(project.modules);
        let hidden_paths: BTreeSet<&String> =
            self.tests.iter().chain(hidden.keys().filter(|path| !in_tests(path))).collect();

        let stage = Stage::new_task(&self.out, self.force, &[&self.source, &self.instruction])?;
        stage.write(CONFIG_FILE, self.task_toml(&package, project.language))?;
        stage.write("instruction.md", &instruction)?;
        stage.write("environment/Dockerfile", format!("FROM {}\nUSER root\nWORKDIR /workspace\n", self.base_image))?;
        stage.write_executable("solution/solve.sh", include_str!("../template/solve.sh"))?;
        stage.write(SOLUTION_PATCH, patch::adding(&solution)?)?;
        stage.write_executable("tests/test.sh", include_str!("../template/test.sh"))?;
        stage.write(HIDDEN_PATCH, patch::adding(&hidden)?)?;
        stage.write(HIDDEN_PATHS, hidden_paths.iter().flat_map(|path| [path, "\n"]).collect::<String>())?;
        stage.write_json(GRADER_SETTINGS, &project.settings)?;
        for (name, text) in &project.grader {
            stage.write(&format!("tests/grader/{name}"), text)?;
        }

        let mut record = Record::new(Kind::Nl2repo, None);
        record.source = source;
        record.inputs = serde_json::from_value(json!({
            "base_image": self.base_image,
            "exclude": self.exclude,
            "expect_tests": self.expect_tests,
            "instruction": Digest::of(&instruction),
            "package": package,
            "runner": project.runner,
            "runner_arguments": self.runner_arguments,
            "tests": self.tests,
        }))?;
        record.nl2repo = Some(Measured {
            language: project.language.to_string(),
            packages: vec![package.clone()],
            modules: project.modules,
            ..Measured::default()
        });
        stage.commit_task(&mut record)?;
        Ok(Imported { package, language: project.language, solution_files: solution.len(), hidden_files: hidden.len() })
    }

    fn inside_source(&self, flag: &str, given: &[String]) -> Result<Vec<String>> {
        let inside = |path: &String| match paths::normalize(path) {
            Some(inside) if !inside.is_empty() && !inside.contains('\n') => Ok(inside),
            _ => bail!("{flag} {path} must be a path below the source, relative to it, such as `tests`"),
        };
        Ok(given.iter().map(inside).collect::<Result<BTreeSet<_>>>()?.into_iter().collect())
    }

    /// Lists the paths to leave out: those of `--exclude`, and `--out` if it is inside the source.
    fn left_out(&self) -> Vec<String> {
        let own = || {
            let (out, source) = (self.out.canonicalize().ok()?, self.source.canonicalize().ok()?);
            Some(out.strip_prefix(source).ok()?.to_str()?.to_owned()).filter(|path| !path.is_empty())
        };
        self.exclude.iter().cloned().chain(own()).collect()
    }

    /// Reads the instruction as UTF-8 without a byte-order mark, which is the form that Harbor expects.
    fn read_instruction(&self) -> Result<String> {
        let shown = self.instruction.display();
        let bytes = std::fs::read(&self.instruction).with_context(|| format!("can't read --instruction {shown}"))?;
        let instruction =
            programgen_tree::unicode(&bytes).with_context(|| format!("can't read --instruction {shown}"))?;
        ensure!(!instruction.trim().is_empty(), "--instruction {shown} is empty");
        Ok(instruction.into_owned())
    }

    /// The tests decide the language.
    fn is_python(&self, files: &Files) -> Result<bool> {
        let mut tests = Vec::new();
        for root in &self.tests {
            let before = tests.len();
            tests.extend(files.keys().filter(|path| paths::below(root, path).is_some()));
            ensure!(tests.len() > before, "--tests {root} names no file of {}", self.source.display());
        }
        if let Some(runner) = self.runner {
            return Ok(runner == Runner::Pytest);
        }
        match Language::most_used(tests.iter().map(|path| path.as_str())) {
            Some(language) if language.ecosystem == Some(Ecosystem::Python) => Ok(true),
            Some(language) if language.ecosystem == Some(Ecosystem::Node) => Ok(false),
            Some(other) => bail!("the tests are written in {other}; import reads Python, JavaScript and TypeScript"),
            None => bail!("--tests holds no Python, JavaScript or TypeScript file"),
        }
    }

    fn task_toml(&self, package: &str, language: Language) -> String {
        let name = task_name(package);
        let package = toml::Value::from(package);
        let count = self.expect_tests.map(|count| format!("expected_test_count = {count}\n")).unwrap_or_default();
        let network = if self.no_network { "no-network" } else { "public" };
        let verifier_timeout = 3 * TEST_TIMEOUT_SECONDS + 200;
        format!(
            r#"schema_version = "1.4"
artifacts = ["/workspace"]

[task]
name = "nl2repo/{name}"

[metadata]
kind = "nl2repo"
language = "{language}"
package = {package}
{count}
[agent]
timeout_sec = {AGENT_TIMEOUT_SECONDS}

[verifier]
environment_mode = "separate"
user = "root"
timeout_sec = {verifier_timeout}
env = {{ TEST_TIMEOUT_SEC = "{TEST_TIMEOUT_SECONDS}" }}

[environment]
network_mode = "{network}"
"#
        )
    }
}
