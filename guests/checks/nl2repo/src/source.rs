//! The solution's own source: what the hard pool counts and what coverage is measured over.

use std::collections::BTreeMap;

use programgen_model::language::Language;
use programgen_patch::{Mode, Sources};
use programgen_record::nl2repo::CoverageMetrics;
use programgen_reports::{Coverage, Lines};
use programgen_sdk::{Outcome, Tree, paths};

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
    Language::most_used(files.keys().map(String::as_str))
}

/// The number of lines that are not blank, for each source file of the solution.
pub struct SourceLines(pub BTreeMap<String, u64>);

pub struct SolutionCoverage {
    pub metrics: CoverageMetrics,
    pub listed: usize,
    /// Files that the report leaves out. All their lines count as not covered.
    pub unlisted: Vec<String>,
}

impl SourceLines {
    pub fn of(task: &Tree, language: Language) -> Outcome<Self> {
        let files = Sources::of(task)?.solution.files.into_iter();
        let sources =
            files.filter(|(path, file)| file.mode != Mode::Link && language.is_source(path) && is_product(path));
        let lines = |text: &str| text.lines().filter(|line| !line.trim().is_empty()).count() as u64;
        Ok(Self(sources.map(|(path, file)| (path, lines(&file.text()))).collect()))
    }

    pub fn total(&self) -> u64 {
        self.0.values().sum()
    }

    pub fn coverage(&self, report: &Coverage) -> SolutionCoverage {
        let mut listed: BTreeMap<&str, Lines> = BTreeMap::new();
        for (spelling, lines) in &report.files {
            if let Some(path) =
                self.spelled(spelling).filter(|path| *path == spelling || !report.files.contains_key(*path))
            {
                listed.insert(path, *lines);
            }
        }
        let unlisted: Vec<_> =
            self.0.iter().filter(|(path, lines)| **lines > 0 && !listed.contains_key(path.as_str())).collect();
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
        let known = |path: &str| self.0.get_key_value(path).map(|(path, _)| path.as_str());
        if spelling.starts_with('/') {
            return spelling.match_indices('/').find_map(|(at, _)| known(&spelling[at + 1..]));
        }
        known(spelling).or_else(|| {
            let suffix = format!("/{spelling}");
            let mut candidates = self.0.keys().filter(|path| path.ends_with(&suffix));
            candidates.next().filter(|_| candidates.next().is_none()).map(String::as_str)
        })
    }
}
