//! Runs the commands that a Markdown page shows.

use std::path::Path;

use crate::{Output, Programgen, needs, repository};

/// Every page of the manual, by its path in the repository.
pub fn pages() -> Vec<String> {
    let names = std::fs::read_dir(repository().join("docs")).unwrap().map(|entry| entry.unwrap().file_name());
    let pages = names.map(|name| format!("docs/{}", name.display())).filter(|name| name.ends_with(".md"));
    pages.chain(["README.md".into(), "CHANGELOG.md".into()]).collect()
}

/// The page's `sh` blocks, in order, as one script.
pub fn commands(page: &str) -> String {
    blocks(page, "sh")
}

/// The page's code blocks in this language, joined.
pub fn blocks(page: &str, language: &str) -> String {
    page.split(&format!("\n```{language}\n")).skip(1).map(|rest| rest.split("```").next().unwrap()).collect()
}

/// Runs a script that stops at its first error, with programgen on the PATH and `$OUT` naming a scratch folder.
pub fn run(script: &str, folder: &Path, out: &Path) -> Output {
    let path = std::env::var_os("PATH").unwrap_or_default();
    let path = [needs::wasm_toolchain(), Programgen::binary().with_file_name("")]
        .into_iter()
        .chain(std::env::split_paths(&path));
    let mut call = Programgen::through("bash", ["-euo", "pipefail", "-c", script]);
    // Examples share their compiled dependencies, and still get their output in their own `target`.
    call.0.env_remove("CARGO_TARGET_DIR").env("CARGO_BUILD_BUILD_DIR", Programgen::home().join("example-build"));
    call.env("PATH", std::env::join_paths(path).unwrap()).env("OUT", out).current_dir(folder).run()
}
