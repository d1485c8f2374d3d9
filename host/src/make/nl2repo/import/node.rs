//! How a JavaScript or TypeScript repository is named and tested.

use anyhow::{Context, Result, ensure};
use programgen_model::language::Language;
use programgen_tree::paths;
use serde_json::{Value, json};

use super::repository::{Files, text_of};
use super::{Import, Project, Runner};

/// The starts of the names that template/test.sh removes from a submission.
const RUNNER_FILES: &[&str] = &[
    ".babelrc",
    ".mocharc",
    "__mocks__",
    "babel.config.",
    "jest.config.",
    "vite.config.",
    "vitest.config.",
    "vitest.workspace.",
];

/// Files in these folders support the tests, and are not tests themselves.
const SUPPORT_FOLDERS: &[&str] = &["__fixtures__", "__snapshots__", "fixture", "fixtures", "helpers", "support"];

/// The options of a `mocha` command line that decide whether tests load and pass. Each takes a value.
const MOCHA_OPTIONS: &[&str] = &["--require", "-r", "--ui", "-u", "--timeout", "-t"];

/// The grader removes a submission's own runner configuration, so the repository's must be hidden with the tests.
pub fn is_test_support(path: &str) -> bool {
    path.split('/').any(|name| RUNNER_FILES.iter().any(|start| name.starts_with(start)))
}

pub fn project(import: &Import, solution: &Files, hidden: &Files) -> Result<Project> {
    let manifest: Value = match text_of(solution, "package.json") {
        Some(text) => serde_json::from_str(&text).context("the source's package.json is malformed")?,
        None => Value::Null,
    };
    let tests = test_files(import, hidden);
    ensure!(!tests.is_empty(), "--tests holds no JavaScript or TypeScript file");
    let script = shlex::split(manifest["scripts"]["test"].as_str().unwrap_or_default()).unwrap_or_default();
    let runner = import.runner.or_else(|| runner(&manifest, &script, &tests, hidden));
    let runner = runner.context("can't tell which runner the tests use; name it with --runner")?;
    let arguments = match runner {
        Runner::Mocha => [mocha_options(&script), import.runner_arguments.clone()].concat(),
        _ => import.runner_arguments.clone(),
    };
    let is_typescript =
        |path: &String| Language::of(path) == Some(Language::TYPESCRIPT) && Language::TYPESCRIPT.is_source(path);
    let package = manifest["name"].as_str().map(str::to_owned);
    let option = |key: &str| Some((key.to_owned(), manifest.get(key)?.clone()));
    let options: serde_json::Map<_, _> = ["babel", "jest", "mocha"].into_iter().filter_map(option).collect();
    Ok(Project {
        language: if solution.keys().any(is_typescript) { Language::TYPESCRIPT } else { Language::JAVASCRIPT },
        runner,
        modules: package.as_ref().or(import.package.as_ref()).cloned().into_iter().collect(),
        package,
        settings: json!({"runner": runner, "tests": tests, "arguments": arguments, "package_options": options}),
        grader: vec![
            ("run.cjs".into(), include_str!("../template/run.cjs").into()),
            ("runners.cjs".into(), include_str!("../template/runners.cjs").into()),
            ("score.cjs".into(), include_str!("../template/score.cjs").into()),
            ("v8-lcov.cjs".into(), include_str!("../template/v8-lcov.cjs").into()),
        ],
    })
}

/// Lists the test files that `--tests` names. In a folder, these are the files named like tests, or else all but
/// support files.
fn test_files(import: &Import, hidden: &Files) -> Vec<String> {
    let mut found = Vec::new();
    for root in &import.tests {
        let is_support = |below: &str| paths::parent(below).split('/').any(|name| SUPPORT_FOLDERS.contains(&name));
        let sources = hidden.keys().filter(|path| Language::JAVASCRIPT.is_source(path) && !is_test_support(path));
        let sources = sources.filter(|path| paths::below(root, path).is_some_and(|below| !is_support(below)));
        let (named, others): (Vec<_>, Vec<_>) = sources.partition(|path| Language::JAVASCRIPT.marks_as_test(path));
        found.extend(if named.is_empty() { others } else { named }.into_iter().cloned());
    }
    found.sort();
    found.dedup();
    found
}

/// Guesses the runner from the test script, else from what the tests import, else from the development dependencies.
fn runner(manifest: &Value, script: &[String], tests: &[String], hidden: &Files) -> Option<Runner> {
    let by_name = |name: &str| match name {
        "mocha" | "_mocha" => Some(Runner::Mocha),
        "jest" | "@jest/globals" => Some(Runner::Jest),
        "vitest" => Some(Runner::Vitest),
        "--test" | "node:test" => Some(Runner::NodeTest),
        "tape" | "tap" => Some(Runner::Tap),
        _ => None,
    };
    let imported = |path: &String| {
        let source = text_of(hidden, path)?;
        let mut imports = source.lines().filter(|line| line.contains("require(") || line.contains("from "));
        imports.find_map(|line| line.split(['"', '\'']).nth(1).and_then(by_name))
    };
    let from_script = script.iter().find_map(|word| by_name(paths::file_name(word)));
    let declared = || manifest["devDependencies"].as_object()?.keys().find_map(|name| by_name(name));
    from_script.or_else(|| tests.iter().find_map(imported)).or_else(declared)
}

fn mocha_options(script: &[String]) -> Vec<String> {
    let command = script.iter().skip_while(|word| !word.ends_with("mocha")).take_while(|word| *word != "&&");
    let words: Vec<&str> = command.flat_map(|word| word.splitn(2, '=')).collect();
    let kept = words.windows(2).filter(|pair| pair.first().is_some_and(|option| MOCHA_OPTIONS.contains(option)));
    kept.flatten().map(|word| (*word).to_owned()).collect()
}
