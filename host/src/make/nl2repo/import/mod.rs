//! Makes a task from a repository and its instruction. `record` does the measuring.

mod arguments;
mod bench;
mod compiled;
mod doctests;
mod environment;
mod go;
mod node;
mod origin;
mod patch;
mod pytest_config;
mod python;
mod repository;
mod request;
mod rust;
mod toolchain;
mod vendor;

use std::collections::BTreeSet;

use anyhow::{Context, Result, ensure};
use programgen_harbor::CONFIG_FILE;
use programgen_model::Kind;
use programgen_model::language::Language;
use programgen_record::Record;
use programgen_record::nl2repo::{HIDDEN_PATCH, HIDDEN_PATHS, Measured, SOLUTION_PATCH};
use programgen_tree::Digest;
use serde_json::json;

pub use self::arguments::Import;
use self::environment::Environment;
use self::origin::Origin;
use self::repository::{Files, Repository, is_below};
use self::request::Request;
use self::toolchain::Project;
use self::vendor::Vendor;
use super::GRADER_SETTINGS;
use crate::make::generation::{Stage, require_image_name, task_name};

const AGENT_TIMEOUT_SECONDS: u32 = 3600;
/// The time limit on a build, and on one run of the tests. Measuring runs the tests three times.
const TEST_TIMEOUT_SECONDS: u32 = 600;

/// What an import wrote.
pub struct Imported {
    pub package: String,
    pub language: Language,
    pub solution_files: usize,
    pub hidden_files: usize,
}

impl Import {
    pub fn run(self) -> Result<Imported> {
        self.base_image.iter().chain(&self.runtime_image).try_for_each(|image| require_image_name(image))?;
        let network = self.network.toml()?;
        let mut request = Request::new(self)?;
        let origin = Origin::of(&request.flags)?;
        let Repository { mut files, mut source } = Repository::read(&origin.folder, &request)?;
        origin.describe(&request.flags, &mut source)?;
        request.version = origin.tagged_version();
        let toolchain = request.find_tests(&files)?;
        let vendor = Vendor::take(toolchain.ecosystem, &mut files);
        request.has_vendor = vendor.is_some();

        let (mut hidden, solution): (Files, Files) =
            files.into_iter().partition(|(path, _)| request.hides(path) || (toolchain.is_test_support)(path));
        let mut project = (toolchain.project)(&request, &solution, &hidden)?;
        ensure!(
            solution.keys().any(|path| project.language.is_source(path)),
            "no {} source is left for the solution once --tests is taken out",
            project.language
        );
        let flags = &request.flags;
        let stage = Stage::new_task(&flags.out, flags.force, &[&origin.folder, &flags.instruction])?;
        let mut environment = match &flags.base_image {
            Some(image) => Environment::from_base(image),
            None => {
                let mut recipe = (toolchain.recipe)(&request, &project, &solution, &hidden)?;
                recipe.image = flags.runtime_image.clone().unwrap_or(recipe.image);
                recipe.pin([&solution, &hidden].into_iter())?
            }
        };
        if let Some(vendor) = vendor {
            environment.files = vendor.add_to(&environment.files)?;
        }
        let stated = flags.package.clone().or(environment.package).or(project.package.take());
        let package = stated.map_or_else(|| guess_package(&project), Ok)?;

        let made = project.made_tests.keys().filter_map(|path| path.split('/').next()).map(str::to_owned);
        let mut hidden_paths: Vec<String> = request.tests.iter().cloned().chain(made).collect();
        hidden.append(&mut project.made_tests);
        hidden_paths.extend(hidden.keys().filter(|path| !is_below(&hidden_paths, path)).cloned().collect::<Vec<_>>());
        let hidden_paths: BTreeSet<String> = hidden_paths.into_iter().collect();

        stage.write(CONFIG_FILE, task_toml(&request, &package, project.language, &network))?;
        stage.write("instruction.md", &request.instruction)?;
        stage.write_tree("environment", &environment.files)?;
        stage.write_executable("solution/solve.sh", include_str!("../template/solve.sh"))?;
        stage.write(SOLUTION_PATCH, patch::adding(&solution)?)?;
        stage.write(HIDDEN_PATCH, patch::adding(&hidden)?)?;
        stage.write(HIDDEN_PATHS, hidden_paths.iter().flat_map(|path| [path, "\n"]).collect::<String>())?;
        write_grader(&stage, &request, &mut project)?;

        let mut record = Record::new(Kind::Nl2repo, None);
        record.source = source;
        record.inputs = serde_json::from_value(json!({
            "base_image": flags.base_image,
            "build_command": flags.build_command,
            "dependencies": flags.dependencies,
            "exclude": flags.exclude,
            "expect_tests": flags.expect_tests,
            "instruction": Digest::of(&request.instruction),
            "package": package,
            "runner": project.runner,
            "runner_arguments": request.runner_arguments(),
            "runtime_image": flags.runtime_image,
            "tests": request.tests,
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
}

fn guess_package(project: &Project) -> Result<String> {
    let guess =
        project.modules.first().context("can't tell the package's name from the source; give it with --package")?;
    tracing::warn!(
        "no manifest names the package, so `{guess}` is a guess. `closed-book` searches the image for that name; \
         if the package is published under another, pass --package"
    );
    Ok(guess.clone())
}

fn write_grader(stage: &Stage, request: &Request, project: &mut Project) -> Result<()> {
    project.settings["modules"] = json!(project.modules);
    stage.write_executable("tests/test.sh", include_str!("../template/test.sh"))?;
    stage.write_json(GRADER_SETTINGS, &project.settings)?;
    for (name, text) in &project.grader {
        stage.write(&format!("tests/grader/{name}"), text)?;
    }
    let build = request.flags.build_command.iter().chain(&project.build).next();
    let steps: String =
        request.bench.preparation.iter().chain(build).flat_map(|step| [step.trim_end(), "\n"]).collect();
    if !steps.is_empty() {
        let heading = "#!/usr/bin/env bash\n# Builds and installs the submission. See test.sh for how it is run.\n";
        stage.write("tests/grader/build.sh", format!("{heading}{steps}"))?;
    }
    Ok(())
}

fn task_toml(request: &Request, package: &str, language: Language, network: &str) -> String {
    let name = task_name(package);
    let package = toml::Value::from(package);
    let count = request.flags.expect_tests.map(|count| format!("expected_test_count = {count}\n")).unwrap_or_default();
    let timeout = TEST_TIMEOUT_SECONDS.to_string();
    let variables = request.bench.variables.iter().filter_map(|variable| variable.split_once('='));
    let variables = variables.chain([("TEST_TIMEOUT_SEC", timeout.as_str())]);
    let variables = toml::Value::Table(variables.map(|(name, value)| (name.to_owned(), value.into())).collect());
    let verifier_timeout = 4 * TEST_TIMEOUT_SECONDS + 200;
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
env = {variables}

[environment]
{network}
"#
    )
}
