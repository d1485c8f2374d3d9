//! What differs between the ecosystems that `import` reads, as one table.

use anyhow::{Result, bail};
use programgen_model::language::{Ecosystem, Language};
use serde_json::Value;

use super::arguments::Runner;
use super::environment::Recipe;
use super::repository::Files;
use super::request::Request;
use super::{go, node, python, rust};

pub struct Toolchain {
    pub ecosystem: Ecosystem,
    pub runners: &'static [Runner],
    /// The path to hide for a file of the source when there is no `--tests`: the file, or a folder above it.
    pub usual_test_path: fn(&str) -> Option<&str>,
    /// Whether a file outside `--tests` is hidden all the same.
    pub is_test_support: fn(&str) -> bool,
    /// Takes the solution's files and the hidden ones.
    pub project: fn(&Request, &Files, &Files) -> Result<Project>,
    /// The environment to write when there is no `--base-image`. It takes the same files.
    pub recipe: fn(&Request, &Project, &Files, &Files) -> Result<Recipe>,
}

const ALL: &[Toolchain] = &[python::TOOLCHAIN, node::TOOLCHAIN, go::TOOLCHAIN, rust::TOOLCHAIN];
const LANGUAGES: &str = "Python, JavaScript, TypeScript, Go or Rust";

/// How a repository is named, built and tested.
pub struct Project {
    pub language: Language,
    pub runner: Runner,
    /// The name that a manifest gives.
    pub package: Option<String>,
    pub modules: Vec<String>,
    pub settings: Value,
    /// The files of `tests/grader/`. template/test.sh says what `language.sh` among them must define.
    pub grader: Vec<(String, String)>,
    /// The bash that builds and installs a submission, unless `--build-command` replaces it.
    pub build: Option<String>,
    /// Tests that `import` makes, to hide with the repository's own. They are in top-level folders of their own.
    pub made_tests: Files,
}

impl Toolchain {
    /// The runner decides, or else the language of most of these files.
    pub fn of<'a>(
        runner: Option<Runner>,
        what: &str,
        paths: impl Iterator<Item = &'a str> + Clone,
    ) -> Result<&'static Self> {
        if let Some(named) =
            ALL.iter().find(|toolchain| runner.is_some_and(|runner| toolchain.runners.contains(&runner)))
        {
            return Ok(named);
        }
        let Some(language) = Language::most_used(paths) else { bail!("{what} holds no {LANGUAGES} file") };
        match ALL.iter().find(|toolchain| Some(toolchain.ecosystem) == language.ecosystem) {
            Some(toolchain) => Ok(toolchain),
            None => bail!("{what} is written in {language}, and import reads only {LANGUAGES}"),
        }
    }
}

/// The outermost folder above a file that has one of these names, outside documentation and examples.
pub fn folder_named<'a>(path: &'a str, names: &[&str]) -> Option<&'a str> {
    let folders = path.match_indices('/').map(|(end, _)| &path[..end]);
    let name = programgen_tree::paths::file_name;
    let mut own = folders.take_while(|folder| !["doc", "docs", "example", "examples"].contains(&name(folder)));
    own.find(|folder| names.contains(&name(folder)))
}

/// Pairs the names of a grader's files with their texts.
pub fn owned(files: &[(&str, &str)]) -> Vec<(String, String)> {
    files.iter().map(|(name, text)| ((*name).to_owned(), (*text).to_owned())).collect()
}
