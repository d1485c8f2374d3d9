//! What to import: the flags, completed from an NL2RepoBench folder and from the source.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use programgen_model::task::NL2REPOBENCH_INSTRUCTION;
use programgen_tree::paths;

use super::arguments::Import;
use super::bench::Bench;
use super::repository::{Files, is_below};
use super::toolchain::Toolchain;

pub struct Request {
    pub flags: Import,
    pub instruction: String,
    /// Empty unless the instruction is a folder of NL2RepoBench.
    pub bench: Bench,
    /// The paths to hide. None is below another.
    pub tests: Vec<String>,
    /// The version for a build that would ask git, which a submission lacks.
    pub version: Option<String>,
    /// Whether the source brings its dependencies, so that none is downloaded.
    pub has_vendor: bool,
}

impl Request {
    pub fn new(mut flags: Import) -> Result<Self> {
        flags.tests = inside_source("--tests", &flags.tests)?;
        flags.exclude = inside_source("--exclude", &flags.exclude)?;
        flags.include = inside_source("--include", &flags.include)?;
        let given = flags.instruction.clone();
        let file = if given.is_dir() { given.join(NL2REPOBENCH_INSTRUCTION) } else { given.clone() };
        let instruction = read_text(&file).with_context(|| format!("can't read --instruction {}", file.display()))?;
        ensure!(!instruction.trim().is_empty(), "--instruction {} is empty", file.display());
        let is_whole_folder = given.is_dir() || (flags.tests.is_empty() && file.ends_with(NL2REPOBENCH_INSTRUCTION));
        let bench = match file.parent().filter(|_| is_whole_folder) {
            Some(folder) => Bench::read(folder)?,
            None => Bench::default(),
        };
        flags.expect_tests = flags.expect_tests.or(bench.count);
        Ok(Self { tests: flags.tests.clone(), flags, instruction, bench, version: None, has_vendor: false })
    }

    /// Settles which paths are hidden, and returns the toolchain that runs them.
    pub fn find_tests(&mut self, files: &Files) -> Result<&'static Toolchain> {
        let all = files.keys().map(String::as_str);
        for root in &self.tests {
            let is_there = all.clone().any(|path| paths::below(root, path).is_some());
            ensure!(is_there, "--tests {root} names no file of the source");
        }
        if self.tests.is_empty() {
            self.tests = self.bench.test_paths(files);
        }
        let toolchain = if self.tests.is_empty() {
            let toolchain = Toolchain::of(self.flags.runner, "the source", all.clone())?;
            self.tests = all.filter_map(toolchain.usual_test_path).map(str::to_owned).collect();
            ensure!(!self.tests.is_empty(), "no file or folder of the source is named like tests; pass --tests");
            toolchain
        } else {
            Toolchain::of(self.flags.runner, "--tests", all.filter(|path| self.hides(path)))?
        };
        let roots: BTreeSet<String> = self.tests.drain(..).collect();
        let is_nested = |path: &&String| path.match_indices('/').any(|(end, _)| roots.contains(&path[..end]));
        self.tests = roots.iter().filter(|path| !is_nested(path)).cloned().collect();
        Ok(toolchain)
    }

    pub fn hides(&self, path: &str) -> bool {
        is_below(&self.tests, path)
    }

    pub fn runner_arguments(&self) -> Vec<String> {
        [self.bench.runner_arguments.as_slice(), &self.flags.runner_arguments].concat()
    }
}

fn inside_source(flag: &str, given: &[String]) -> Result<Vec<String>> {
    let inside = |path: &String| match paths::normalize(path) {
        Some(inside) if !inside.is_empty() && !inside.contains('\n') => Ok(inside),
        _ => bail!("{flag} {path} must be a path below the source, relative to it, such as `tests`"),
    };
    Ok(given.iter().map(inside).collect::<Result<BTreeSet<_>>>()?.into_iter().collect())
}

/// Reads a file as UTF-8 without a byte-order mark, which is the form that Harbor expects.
pub fn read_text(file: &Path) -> Result<String> {
    Ok(programgen_tree::unicode(&std::fs::read(file)?)?.into_owned())
}
