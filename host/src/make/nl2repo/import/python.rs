//! How a Python repository is named and tested.

use std::collections::BTreeSet;

use anyhow::Result;
use programgen_model::language::{Ecosystem, Language};
use programgen_tree::paths;
use serde_json::json;

use super::arguments::Runner;
use super::doctests;
use super::environment::{COMPILER, Recipe};
use super::pytest_config::PytestConfig;
use super::repository::{Files, is_below, text_of};
use super::request::Request;
use super::toolchain::{Project, Toolchain, folder_named, owned};

pub const TOOLCHAIN: Toolchain = Toolchain {
    ecosystem: Ecosystem::Python,
    runners: &[Runner::Pytest],
    usual_test_path,
    is_test_support,
    project,
    recipe,
};

const DEFAULT_MINOR_VERSION: u32 = 12;
/// The oldest Python that the grader runs on.
const OLDEST_MINOR_VERSION: u32 = 8;
const MANIFESTS: [&str; 3] = ["pyproject.toml", "setup.cfg", "setup.py"];

const NOT_MODULES: &[&str] = &[
    "benchmarks",
    "conftest",
    "doc",
    "docs",
    "examples",
    "noxfile",
    "scripts",
    "setup",
    "tasks",
    "test",
    "tests",
    "versioneer",
];

fn usual_test_path(path: &str) -> Option<&str> {
    let stem = path.strip_suffix(".py").filter(|_| !path.contains('/')).unwrap_or_default();
    let is_test_file = matches!(stem, "test" | "tests") || stem.starts_with("test_") || stem.ends_with("_test");
    folder_named(path, &["test", "tests"]).or(is_test_file.then_some(path))
}

/// The grader removes a submission's own `conftest.py`, so the repository's must be hidden with the tests.
fn is_test_support(path: &str) -> bool {
    paths::file_name(path) == "conftest.py"
}

fn project(request: &Request, solution: &Files, hidden: &Files) -> Result<Project> {
    let config = PytestConfig::find(|path| text_of(solution, path).or_else(|| text_of(hidden, path)));
    let config_file = format!("config/{}", config.name);
    let modules = modules(solution);
    let arguments = request.runner_arguments();

    let named = request.bench.collected.clone().filter(|paths| !paths.is_empty());
    let searched = named.unwrap_or_else(|| config.words("testpaths"));
    let searched: Vec<_> = searched.iter().filter_map(|path| paths::normalize(path)).collect();
    let collected = solution.iter().filter(|(path, _)| searched.is_empty() || is_below(&searched, path));
    let made_tests = doctests::of(collected, &modules, &[config.words("addopts"), arguments.clone()].concat())?;

    let is_run = |path: &&str| {
        let is_test_file =
            [".py", ".rst", ".txt"].iter().any(|ending| path.ends_with(ending)) && !is_test_support(path);
        !hidden.contains_key(*path) || is_test_file
    };
    let made_folder = (!made_tests.is_empty()).then_some(doctests::FOLDER);
    let tests: Vec<&str> = request.tests.iter().map(String::as_str).filter(is_run).chain(made_folder).collect();
    let is_plugin = MANIFESTS.iter().filter_map(|name| text_of(solution, name)).any(|text| text.contains("pytest11"));
    let settings = json!({
        "arguments": arguments,
        "config_file": config_file,
        "is_pytest_plugin": is_plugin,
        "tests": tests,
        "version": version(request, solution),
    });
    let mut grader = owned(&[
        ("install.py", include_str!("../template/python/install.py")),
        ("language.sh", include_str!("../template/python/language.sh")),
        ("plugins.py", include_str!("../template/python/plugins.py")),
        ("run.py", include_str!("../template/python/run.py")),
        ("score.py", include_str!("../template/python/score.py")),
    ]);
    grader.push((config_file, config.text));
    Ok(Project {
        language: Language::PYTHON,
        runner: Runner::Pytest,
        package: distribution_name(solution),
        modules,
        settings,
        grader,
        build: Some(r#"python3 "$GRADER/install.py""#.into()),
        made_tests,
    })
}

fn recipe(request: &Request, project: &Project, solution: &Files, hidden: &Files) -> Result<Recipe> {
    let has_extension = solution.keys().any(|path| {
        let is_native = [".c", ".cc", ".cpp", ".pyx"].iter().any(|ending| path.ends_with(ending));
        is_native && project.modules.iter().any(|module| path.split('/').any(|name| name == module))
    });
    let wishes = json!({
        "dependencies": ([request.bench.dependencies.as_slice(), &request.flags.dependencies].concat()),
        "hidden": hidden.keys().collect::<Vec<_>>(),
        "instruction": request.instruction,
        "modules": project.modules,
        "options": PytestConfig::find(|path| text_of(solution, path)).words("addopts"),
        "package": request.flags.package.as_ref().or(project.package.as_ref()),
        "version": version(request, solution),
    });
    let mut pinning_files = owned(&[
        ("declared.py", include_str!("../template/python/declared.py")),
        ("install.py", include_str!("../template/python/install.py")),
        ("pin.py", include_str!("../template/python/pin.py")),
        ("plugins.py", include_str!("../template/python/plugins.py")),
    ]);
    pinning_files.push(("wishes.json".into(), wishes.to_string()));
    let pip = "PIP_BREAK_SYSTEM_PACKAGES=1 python3 -m pip install --no-cache-dir";
    Ok(Recipe {
        image: format!("python:3.{}-slim-bookworm", minor_version(&request.instruction, solution)),
        programs: if has_extension { vec![COMPILER] } else { Vec::new() },
        pinning_tools: format!("RUN {pip} --target /opt/pinning 'uv==0.9.*' packaging tomli\n"),
        pinning_files,
        pin: "PYTHONPATH=/opt/pinning python3 /pinning/pin.py".into(),
        install: format!("COPY requirements.txt /opt/requirements.txt\nRUN {pip} --no-deps -r /opt/requirements.txt\n"),
    })
}

/// The Python that the instruction promises, or else the default unless the package needs a later one.
fn minor_version(instruction: &str, solution: &Files) -> u32 {
    let after = |text: &str, mark: &str| {
        text.split_once(mark)?.1.split(|letter: char| !letter.is_ascii_digit()).next()?.parse::<u32>().ok()
    };
    let promised = instruction
        .lines()
        .filter(|line| line.contains("Python version used"))
        .find_map(|line| after(line, "Python 3."));
    let required = || {
        let manifest: toml::Table = text_of(solution, "pyproject.toml")?.parse().ok()?;
        after(&manifest.get("project")?.get("requires-python")?.as_str()?.replace(' ', ""), ">=3.")
    };
    promised.unwrap_or(DEFAULT_MINOR_VERSION).max(required().unwrap_or(0)).max(OLDEST_MINOR_VERSION)
}

fn version(request: &Request, solution: &Files) -> String {
    field(solution, "PKG-INFO", "version", ':').or_else(|| request.version.clone()).unwrap_or("0.1.0".into())
}

fn field(solution: &Files, file: &str, name: &str, separator: char) -> Option<String> {
    text_of(solution, file)?.lines().find_map(|line| {
        let (key, value) = line.split_once(separator)?;
        key.trim_end().eq_ignore_ascii_case(name).then(|| value.trim().to_owned())
    })
}

/// The top-level packages and modules, at the root or in `src/`.
fn modules(solution: &Files) -> Vec<String> {
    let module = |path: &String| {
        let path = path.strip_prefix("src/").unwrap_or(path).strip_suffix(".py")?;
        let name = path.split('/').next()?;
        let is_identifier = name.chars().all(|letter| letter.is_alphanumeric() || letter == '_');
        (is_identifier && !NOT_MODULES.contains(&name) && !name.starts_with("__")).then(|| name.to_owned())
    };
    solution.keys().filter_map(module).collect::<BTreeSet<_>>().into_iter().collect()
}

fn distribution_name(solution: &Files) -> Option<String> {
    let from_pyproject = || {
        let table: toml::Table = text_of(solution, "pyproject.toml")?.parse().ok()?;
        let poetry = || table.get("tool")?.get("poetry")?.get("name");
        Some(table.get("project").and_then(|project| project.get("name")).or_else(poetry)?.as_str()?.to_owned())
    };
    let from_setup_py = || {
        let source = text_of(solution, "setup.py")?;
        let arguments = source.split_once("setup(")?.1.replace(char::is_whitespace, "").replace('\'', "\"");
        let value = format!(",{arguments}").split_once(",name=\"")?.1.split('"').next()?.to_owned();
        Some(value)
    };
    from_pyproject()
        .or_else(|| field(solution, "PKG-INFO", "name", ':'))
        .or_else(|| field(solution, "setup.cfg", "name", '='))
        .or_else(from_setup_py)
}
