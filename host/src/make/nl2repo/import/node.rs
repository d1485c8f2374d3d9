//! How a JavaScript or TypeScript repository is named and tested.

use anyhow::{Context, Result, ensure};
use programgen_model::language::{Ecosystem, Language};
use programgen_tree::paths;
use serde_json::{Value, json};

use super::arguments::Runner;
use super::environment::Recipe;
use super::repository::{Files, text_of};
use super::request::Request;
use super::toolchain::{Project, Toolchain, folder_named, owned};

pub const TOOLCHAIN: Toolchain = Toolchain {
    ecosystem: Ecosystem::Node,
    runners: &[Runner::Mocha, Runner::Jest, Runner::Vitest, Runner::NodeTest, Runner::Tap],
    usual_test_path,
    is_test_support,
    project,
    recipe,
};

/// The starts of the names that template/node/language.sh removes from a submission.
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

fn usual_test_path(path: &str) -> Option<&str> {
    let is_test_file = Language::JAVASCRIPT.is_source(path)
        && (Language::JAVASCRIPT.marks_as_test(paths::file_name(path)) || path.starts_with("test."));
    folder_named(path, &["__tests__", "spec", "test", "tests"]).or(is_test_file.then_some(path))
}

/// The grader removes a submission's own runner configuration, so the repository's must be hidden with the tests.
fn is_test_support(path: &str) -> bool {
    path.split('/').any(|name| RUNNER_FILES.iter().any(|start| name.starts_with(start)))
}

fn project(request: &Request, solution: &Files, hidden: &Files) -> Result<Project> {
    let import = &request.flags;
    let manifest: Value = match text_of(solution, "package.json") {
        Some(text) => serde_json::from_str(&text).context("the source's package.json is malformed")?,
        None => Value::Null,
    };
    let tests = test_files(request, hidden);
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
    let language = if solution.keys().any(is_typescript) { Language::TYPESCRIPT } else { Language::JAVASCRIPT };
    let build_script = manifest["scripts"]["build"].as_str();
    let is_present = |entry: &str| {
        let entry = paths::normalize(entry).unwrap_or_default();
        solution.keys().any(|path| path.starts_with(&entry))
    };
    let lacks_entry = manifest["main"].as_str().map_or(!manifest["exports"].is_null(), |main| !is_present(main));
    let needs_build = language == Language::TYPESCRIPT || (build_script.is_some() && lacks_entry);
    Ok(Project {
        language,
        runner,
        modules: package.as_ref().or(import.package.as_ref()).cloned().into_iter().collect(),
        package,
        settings: json!({"runner": runner, "tests": tests, "arguments": arguments, "package_options": options, "needs_build": needs_build}),
        grader: owned(&[
            ("install.cjs", include_str!("../template/node/install.cjs")),
            ("language.sh", include_str!("../template/node/language.sh")),
            ("run.cjs", include_str!("../template/node/run.cjs")),
            ("runners.cjs", include_str!("../template/node/runners.cjs")),
            ("score.cjs", include_str!("../template/node/score.cjs")),
            ("v8-lcov.cjs", include_str!("../template/node/v8-lcov.cjs")),
        ]),
        build: (needs_build || !manifest["bin"].is_null()).then(|| r#"node "$GRADER/install.cjs""#.into()),
        made_tests: Files::new(),
    })
}

fn recipe(request: &Request, project: &Project, _: &Files, _: &Files) -> Result<Recipe> {
    let for_runner: &[&str] = match project.runner {
        Runner::Mocha => &["c8", "mocha"],
        Runner::Jest => &["jest"],
        Runner::Vitest => &["vitest"],
        _ => &[],
    };
    let wishes = json!({"dependencies": request.flags.dependencies, "runner": for_runner});
    // A tool may depend on an older release of the package.
    let mut removals = String::new();
    for name in &project.modules {
        let pattern = shlex::try_quote(&format!("*/node_modules/{name}"))?.into_owned();
        ensure!(!pattern.contains(char::is_control), "the package's name has a control character");
        removals += &format!(" \\\n && find /node_modules -path {pattern} -prune -exec rm -rf {{}} +");
    }
    Ok(Recipe {
        image: "node:22-bookworm-slim".into(),
        programs: Vec::new(),
        pinning_tools: String::new(),
        pinning_files: owned(&[
            ("pin.cjs", include_str!("../template/node/pin.cjs")),
            ("wishes.json", &wishes.to_string()),
        ]),
        pin: "node /pinning/pin.cjs".into(),
        install: format!(
            "COPY package.json package-lock.json /opt/dependencies/\n\
             RUN cd /opt/dependencies && npm ci --legacy-peer-deps --no-audit --cache /tmp/npm && rm -rf /tmp/npm \\\n \
             && mkdir -p node_modules /node_modules && cp -a node_modules/. /node_modules && rm -rf node_modules{removals}\n"
        ),
    })
}

/// Lists the test files that `--tests` names. In a folder, these are the files named like tests, or else all but
/// support files.
fn test_files(request: &Request, hidden: &Files) -> Vec<String> {
    let mut found = Vec::new();
    for root in &request.tests {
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
