//! How a Go module is named and tested.

use std::collections::BTreeSet;

use anyhow::{Context, Result, ensure};
use programgen_model::language::{Ecosystem, Language};
use programgen_tree::paths;
use serde_json::json;

use super::arguments::Runner;
use super::compiled::{Plan, require_plain};
use super::environment::Recipe;
use super::repository::{Files, text_of};
use super::request::Request;
use super::toolchain::{Project, Toolchain};

pub const TOOLCHAIN: Toolchain = Toolchain {
    ecosystem: Ecosystem::Go,
    runners: &[Runner::Go],
    usual_test_path,
    is_test_support: |path| usual_test_path(path).is_some(),
    project,
    recipe,
};

/// The minor version of the toolchain in a written environment, unless `go.mod` asks for a later one.
const USUAL_VERSION: u32 = 25;

/// The flags of `go test` that belong to the test binary. Any other is for the build.
const BINARY_FLAGS: &[&str] = &["count", "cpu", "parallel", "short", "timeout"];

/// The grader removes every `_test.go` of a submission, so all of the repository's are hidden, with their data.
fn usual_test_path(path: &str) -> Option<&str> {
    let mut folders = path.match_indices('/').map(|(end, _)| &path[..end]);
    let data = folders.find(|folder| paths::file_name(folder) == "testdata");
    data.or(path.ends_with("_test.go").then_some(path)).filter(|_| !path.starts_with("vendor/"))
}

fn project(request: &Request, solution: &Files, hidden: &Files) -> Result<Project> {
    let mixed = hidden.keys().find(|path| Language::GO.is_source(path) && usual_test_path(path).is_none());
    if let Some(path) = mixed {
        tracing::warn!("--tests also hides {path}, which is no test; for Go, leave --tests out or name _test.go files");
    }
    let manifest = go_mod(request, solution)?;
    let module = directive(&manifest, "module").context("the source's go.mod names no module")?;
    let is_run = |path: &&String| path.ends_with("_test.go") && request.hides(path) && is_in_module(path, solution);
    let folders: BTreeSet<&str> = hidden.keys().filter(is_run).map(|path| paths::parent(path)).collect();
    ensure!(!folders.is_empty(), "--tests holds no _test.go file of the module {module}");
    folders.iter().chain([&module]).try_for_each(|folder| require_plain(folder))?;

    let folders = folders.into_iter().map(|folder| if folder.is_empty() { "." } else { folder });
    let plan = Plan::new().word("module", module)?.list("folders", folders)?;
    let plan = with_arguments(plan, &request.runner_arguments())?;
    let mut grader =
        plan.into_grader(include_str!("../template/go/language.sh"), include_str!("../template/go/run.sh"));
    grader.push(("module/go.mod".into(), manifest.clone()));
    grader.extend(text_of(solution, "go.sum").map(|sums| ("module/go.sum".into(), sums)));
    Ok(Project {
        language: Language::GO,
        runner: Runner::Go,
        package: Some(module.to_owned()),
        modules: Vec::new(),
        settings: json!({"runner": Runner::Go}),
        grader,
        build: None,
        made_tests: Files::new(),
    })
}

/// The source's `go.mod`, with each `--dependency`.
fn go_mod(request: &Request, solution: &Files) -> Result<String> {
    let mut text = text_of(solution, "go.mod")
        .context("the source has no go.mod at its root; pass the module's folder as --source, or run `go mod init`")?;
    for dependency in &request.flags.dependencies {
        let pinned = dependency.split_once("@v").filter(|_| !dependency.contains(char::is_whitespace));
        let (module, version) = pinned.with_context(|| format!("--dependency {dependency} must be MODULE@vVERSION"))?;
        text += &format!("\nrequire {module} v{version}\n");
    }
    Ok(text)
}

fn directive<'a>(go_mod: &'a str, verb: &str) -> Option<&'a str> {
    go_mod.lines().find_map(|line| {
        let mut words = line.split("//").next()?.split_whitespace();
        Some(words.next().filter(|word| *word == verb).and(words.next())?.trim_matches('"'))
    })
}

/// Whether `go test ./...` would reach a file.
fn is_in_module(path: &str, solution: &Files) -> bool {
    let is_ignored = |name: &str| name == "testdata" || name.starts_with(['.', '_']);
    let is_other_module = |(end, _)| solution.contains_key(&format!("{}/go.mod", &path[..end]));
    !path.split('/').any(is_ignored) && !path.match_indices('/').any(is_other_module)
}

/// Sorts the flags of `go test` by what reads them. The grader applies `-run` and `-skip` to its list of tests.
fn with_arguments(mut plan: Plan, arguments: &[String]) -> Result<Plan> {
    let mut build_flags = Vec::new();
    let mut test_flags = Vec::new();
    for argument in arguments {
        ensure!(argument.starts_with('-'), "--runner-arg {argument} must be a flag with its value, as in -tags=slow");
        let flag = argument.trim_start_matches('-').trim_start_matches("test.");
        match flag.split_once('=').unwrap_or((flag, "")) {
            (name @ ("run" | "skip"), pattern) => {
                let is_usable = !pattern.is_empty() && !pattern.contains('/');
                ensure!(is_usable, "--runner-arg {argument} must be -{name}=PATTERN, for whole tests and not subtests");
                plan = plan.word(if name == "run" { "only" } else { "skip" }, pattern)?;
            }
            (name, _) if BINARY_FLAGS.contains(&name) => test_flags.push(format!("-test.{flag}")),
            ("v" | "json", _) => {}
            _ => build_flags.push(argument),
        }
    }
    plan.list("build_flags", build_flags)?.list("test_flags", test_flags)
}

fn recipe(request: &Request, _: &Project, solution: &Files, _: &Files) -> Result<Recipe> {
    let manifest = go_mod(request, solution)?;
    let minor = |verb| directive(&manifest, verb)?.split('.').nth(1)?.parse::<u32>().ok();
    let version = ["go", "toolchain"].into_iter().filter_map(minor).fold(USUAL_VERSION, u32::max);
    let mut recipe = Recipe {
        image: format!("golang:1.{version}"),
        programs: vec![("go", "golang-go ca-certificates")],
        pinning_tools: String::new(),
        pinning_files: Vec::new(),
        pin: "true".into(),
        install: "# Compiled once here, the standard library is not compiled in each run of the tests.\n\
                  RUN go build std || true\n"
            .into(),
    };
    if !request.has_vendor && directive(&manifest, "require").is_some() {
        // go.mod and go.sum are the pins. Those in folders are there for `replace` to find.
        let is_pin = |path: &&String| matches!(paths::file_name(path), "go.mod" | "go.sum") && *path != "go.mod";
        let pin = |path: &String| Some((format!("module/{path}"), text_of(solution, path)?));
        recipe.pinning_files = solution.keys().filter(is_pin).filter_map(pin).collect();
        recipe.pinning_files.push(("module/go.mod".into(), manifest));
        recipe.pin = "cp -R /pinning/module /pinned/".into();
        recipe.install += "COPY module /tmp/module\nRUN cd /tmp/module && go mod download && rm -rf /tmp/module\n";
    }
    Ok(recipe)
}
