//! The stub of a Go or Rust solution. Tests compile only if every type is right, so it is the solution's own source, in
//! which each function returns before its first statement.

use programgen_model::paths;

use super::{go, rust};
use crate::sources::Workspace;
use crate::{Files, Language, language};

const MANIFESTS: &[&str] = &["Cargo.lock", "Cargo.toml", "config.toml", "go.mod", "go.sum", "go.work", "modules.txt"];
/// Assembly and C, which Go's tools and build scripts compile.
const COMPILED: &[&str] = &["c", "cc", "cpp", "h", "s"];

pub fn stub(workspace: &Workspace, language: Language) -> Files {
    let is_source = |path: &str| Language::of(path) == Some(language);
    let sources = workspace.paths().filter(|(path, _)| is_source(path));
    let sources: Vec<(&str, String)> =
        sources.filter_map(|(path, _)| Some((path, workspace.text(path).ok()?))).collect();
    let texts = || sources.iter().map(|(_, text)| text.as_str());
    let untouchable = rust::Untouchable::among(texts().filter(|_| language == Language::Rust));
    let embedded = embedded_files(workspace, &sources);

    let mut files = Files::new();
    for (path, bytes) in workspace.solution.iter().filter(|(path, _)| !workspace.tests.contains_key(*path)) {
        let name = paths::file_name(path);
        let stubbed = match language {
            _ if !is_source(path) || name == "build.rs" || name.ends_with("_test.go") => None,
            _ if path.split('/').any(|folder| folder == "vendor") => None,
            Language::Go => workspace.text(path).ok().and_then(|text| go::stubbed(&text)),
            _ => workspace.text(path).ok().and_then(|text| rust::stubbed(&text, &untouchable)),
        };
        let is_built = is_source(path) || MANIFESTS.contains(&name) || COMPILED.contains(&language::extension(path));
        if is_built || embedded.iter().any(|start| path.starts_with(start)) {
            files.insert(path.clone(), stubbed.map_or_else(|| bytes.clone(), String::into_bytes));
        }
    }
    files
}

/// How the paths begin that `//go:embed`, `include_str!` and build scripts may read.
fn embedded_files(workspace: &Workspace, sources: &[(&str, String)]) -> Vec<String> {
    let mut starts = Vec::new();
    for (path, text) in sources {
        let is_build_script = paths::file_name(path) == "build.rs";
        for line in text.lines().filter(|line| is_build_script || line.contains("go:embed") || line.contains("include"))
        {
            let patterns: Vec<&str> = match line.trim().strip_prefix("//go:embed") {
                Some(patterns) => patterns.split_whitespace().map(|it| it.trim_start_matches("all:")).collect(),
                None => line.split('"').skip(1).step_by(2).filter(|quoted| quoted.len() > 2).collect(),
            };
            let package = workspace.nearest(path, "Cargo.toml").map(|(folder, _)| folder);
            for pattern in patterns {
                let fixed = pattern.trim_matches(['"', '/']).split(['*', '?', '[']).next().unwrap_or_default();
                let folders = package.into_iter().chain([paths::parent(path)]);
                starts.extend(folders.filter_map(|folder| paths::normalize(&paths::join(folder, fixed))));
            }
        }
    }
    starts
}
