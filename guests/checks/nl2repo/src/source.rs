//! The solution's own source: what the hard pool counts and what coverage is measured over.

use std::collections::{BTreeMap, BTreeSet};

use programgen_bundles::bundles;
use programgen_generation::Generation;
use programgen_model::language::Language;
use programgen_patch::{Mode, Sources};
use programgen_record::nl2repo::CoverageMetrics;
use programgen_reports::{Coverage, CoverageFormat, Lines};
use programgen_sdk::{Outcome, Tree, paths};

use crate::compiled;
use crate::raw::share;

/// Top-level folders that contain no part of the product.
const ASIDE: &[&str] =
    &["bench", "benchmark", "benchmarks", "doc", "docs", "example", "examples", "scripts", "test", "tests"];

fn is_product(path: &str) -> bool {
    let aside = path.split_once('/').is_some_and(|(top, _)| ASIDE.contains(&top));
    let builds = Language::ALL.iter().any(|language| language.build_scripts.contains(&path));
    let configures = builds || (!path.contains('/') && path.contains(".config."));
    let name = paths::file_name(path);
    let made_or_test = name.contains(".min.") || Language::ALL.iter().any(|language| language.marks_as_test(name));
    !(aside || configures || made_or_test || path.split('/').any(|name| name.starts_with('.')))
}

/// The language of most of the solution's files.
pub fn main_language(task: &Tree) -> Option<Language> {
    let files = Sources::of(task).ok()?.solution.files;
    let bundles = bundles(files.keys().map(String::as_str));
    Language::most_used(files.keys().map(String::as_str).filter(|path| !bundles.contains(path)))
}

pub struct SourceLines {
    /// The number of lines that are not blank, for each source file of the solution.
    lines: BTreeMap<String, u64>,
    /// The files that have nothing to cover.
    declarations: BTreeSet<String>,
    /// The lines of committed build output, which is no source.
    bundled: BTreeMap<String, u64>,
    /// The path that `go.mod` gives the module.
    module: Option<String>,
}

pub struct SolutionCoverage {
    pub metrics: CoverageMetrics,
    pub listed: usize,
    /// Files that the report leaves out. All their lines count as not covered.
    pub unlisted: Vec<String>,
}

impl SourceLines {
    pub fn of(task: &Tree, language: Language) -> Outcome<Self> {
        let files = Sources::of(task)?.solution.files;
        let module = files.get("go.mod").and_then(|file| compiled::go_module(&file.text()));
        let mut source =
            Self { lines: BTreeMap::new(), declarations: BTreeSet::new(), bundled: BTreeMap::new(), module };
        let bundles = bundles(files.keys().map(String::as_str));
        let sources =
            files.iter().filter(|(path, file)| file.mode != Mode::Link && language.is_source(path) && is_product(path));
        for (path, file) in sources {
            let text = file.text();
            if !compiled::is_aside(language, path, &text) {
                let counts = if bundles.contains(path.as_str()) { &mut source.bundled } else { &mut source.lines };
                counts.insert(path.clone(), compiled::product_lines(language, &text).count() as u64);
                source.declarations.extend(compiled::only_declares(language, &text).then(|| path.clone()));
            }
        }
        Ok(source)
    }

    /// The files that a record's figures are about. Records of earlier releases count bundles as source.
    pub fn as_recorded(task: &Tree, generation: &Generation) -> Outcome<Self> {
        let mut source = Self::of(task, generation.language()?)?;
        if generation.nl2repo()?.metrics.source_lines == Some(source.total_with_bundles()) {
            source.lines.append(&mut source.bundled);
        }
        Ok(source)
    }

    fn total_with_bundles(&self) -> u64 {
        self.total() + self.bundled.values().sum::<u64>()
    }

    pub fn total(&self) -> u64 {
        self.lines.values().sum()
    }

    pub fn coverage(&self, report: &Coverage) -> SolutionCoverage {
        let mut listed: BTreeMap<&str, Lines> = BTreeMap::new();
        for (spelling, lines) in &report.files {
            let in_module = self.module.as_ref().and_then(|module| paths::below(module, spelling));
            if let Some((path, _)) = in_module.and_then(|path| self.lines.get_key_value(path)) {
                listed.insert(path, *lines);
            } else if let Some(path) =
                self.spelled(spelling).filter(|path| *path == spelling || !report.files.contains_key(*path))
            {
                listed.insert(path, *lines);
            }
        }
        // Go lists every file of a package that has a statement and is built for this platform.
        let go_packages: BTreeSet<&str> =
            listed.keys().filter(|_| report.format == CoverageFormat::Go).map(|path| paths::parent(path)).collect();
        let is_missing = |path: &str| {
            !listed.contains_key(path)
                && !self.declarations.contains(path)
                && !go_packages.contains(paths::parent(path))
        };
        let unlisted: Vec<_> = self.lines.iter().filter(|(path, lines)| **lines > 0 && is_missing(path)).collect();
        let missed = unlisted.iter().map(|(_, lines)| Lines { covered: 0, total: **lines });
        let Lines { covered, total } = listed.values().copied().chain(missed).sum();
        SolutionCoverage {
            metrics: CoverageMetrics {
                covered_lines: covered,
                total_lines: total,
                line_coverage: share(covered, total),
            },
            listed: listed.len(),
            unlisted: unlisted.into_iter().map(|(path, _)| path.clone()).collect(),
        }
    }

    /// The solution's file that a report's path refers to. The path may be absolute on another machine, or relative to
    /// a source folder.
    fn spelled(&self, spelling: &str) -> Option<&str> {
        let known = |path: &str| self.lines.get_key_value(path).map(|(path, _)| path.as_str());
        if spelling.starts_with('/') {
            let endings = spelling.match_indices('/').map(|(at, _)| &spelling[at + 1..]);
            return endings.take_while(|path| !self.bundled.contains_key(*path)).find_map(known);
        }
        known(spelling).or_else(|| {
            let suffix = format!("/{spelling}");
            let mut candidates = self.lines.keys().filter(|path| path.ends_with(&suffix));
            candidates.next().filter(|_| candidates.next().is_none()).map(String::as_str)
        })
    }
}

#[cfg(test)]
mod tests {
    use programgen_patch::adding;
    use programgen_record::nl2repo::{HIDDEN_PATCH, SOLUTION_PATCH};
    use programgen_sdk::testing::MemoryTree;

    use super::*;

    #[test]
    fn a_go_profile_names_files_by_their_module_and_leaves_out_other_platforms() {
        let code = "package a\nfunc A() {}\n";
        let files = ["a.go", "a_windows.go", "m/a.go", "testdata/a.go"].map(|path| (path, code));
        let others = [("go.mod", "module example.test/m\n"), ("kinds/kinds.go", "package kinds\nconst A = 1\n")];
        let task = MemoryTree::new()
            .file(SOLUTION_PATCH, adding(&[files.as_slice(), &others].concat()))
            .file(HIDDEN_PATCH, adding(&[("a_test.go", code)]));
        let profile = Coverage::parse("mode: set\nexample.test/m/a.go:2.1,2.9 6 1\n").unwrap();
        let coverage = SourceLines::of(&task.into(), Language::GO).unwrap().coverage(&profile);
        assert_eq!((coverage.metrics.line_coverage, coverage.unlisted), (0.75, vec!["m/a.go".to_owned()]));
    }
}
