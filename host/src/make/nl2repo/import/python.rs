//! How a Python repository is named and tested.

use std::collections::BTreeSet;

use anyhow::Result;
use programgen_model::language::Language;
use serde_json::json;

use super::repository::{Files, text_of};
use super::{Import, Project, Runner};

/// pytest's configuration files in its order of preference, each with the text that marks it as pytest's.
const CONFIGS: &[(&str, &str)] = &[
    ("pytest.toml", ""),
    ("pytest.ini", ""),
    (".pytest.ini", ""),
    ("pyproject.toml", "[tool.pytest"),
    ("tox.ini", "[pytest]"),
    ("setup.cfg", "[tool:pytest]"),
];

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

/// The grader removes a submission's own `conftest.py`, so the repository's must be hidden with the tests.
pub fn is_test_support(path: &str) -> bool {
    programgen_tree::paths::file_name(path) == "conftest.py"
}

pub fn project(import: &Import, solution: &Files, hidden: &Files) -> Result<Project> {
    let either = |path: &str| text_of(solution, path).or_else(|| text_of(hidden, path));
    let found = CONFIGS.iter().find_map(|(name, mark)| Some((*name, either(name).filter(|text| text.contains(mark))?)));
    let (config_name, config) = found.unwrap_or(("pytest.ini", "[pytest]\n".into()));
    let config_file = format!("config/{config_name}");
    let modules = modules(solution);
    let has_tests = |path: &&String| !hidden.contains_key(*path) || (path.ends_with(".py") && !is_test_support(path));
    let tests: Vec<&String> = import.tests.iter().filter(has_tests).collect();
    Ok(Project {
        language: Language::PYTHON,
        runner: Runner::Pytest,
        package: distribution_name(solution).or_else(|| modules.first().cloned()),
        settings: json!({"config_file": config_file, "tests": tests, "arguments": import.runner_arguments}),
        modules,
        grader: vec![
            ("run.py".into(), include_str!("../template/run.py").into()),
            ("score.py".into(), include_str!("../template/score.py").into()),
            (config_file, config),
        ],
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
    let from_line = |file: &str, separator: char| {
        text_of(solution, file)?.lines().find_map(|line| {
            let (key, value) = line.split_once(separator)?;
            key.trim_end().eq_ignore_ascii_case("name").then(|| value.trim().to_owned())
        })
    };
    let from_setup_py = || {
        let source = text_of(solution, "setup.py")?;
        let arguments = source.split_once("setup(")?.1.replace(char::is_whitespace, "").replace('\'', "\"");
        let value = format!(",{arguments}").split_once(",name=\"")?.1.split('"').next()?.to_owned();
        Some(value)
    };
    from_pyproject()
        .or_else(|| from_line("PKG-INFO", ':'))
        .or_else(|| from_line("setup.cfg", '='))
        .or_else(from_setup_py)
}
