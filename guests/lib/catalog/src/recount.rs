//! An outcome for every active test, from raw JUnit XML. The denominator is the catalog's, never the report's.

use std::collections::{HashMap, HashSet};

use programgen_reports::{TestFormat, TestReport};
use programgen_sdk::{FileError, Tree, paths};
use serde::Serialize;

use crate::{Branch, Catalog, Fraction, Miscount, Tally, TestId, ids};

/// Ordered so that a test's outcome is the greatest among its entries.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum TestOutcome {
    NotRun,
    Passed,
    Skipped,
    Error,
    Failed,
}

impl TestOutcome {
    pub fn passed(self) -> bool {
        self == Self::Passed
    }

    pub fn as_str(self) -> &'static str {
        match self {
            Self::NotRun => "not_run",
            Self::Passed => "passed",
            Self::Skipped => "skipped",
            Self::Error => "error",
            Self::Failed => "failed",
        }
    }
}

impl From<programgen_reports::TestOutcome> for TestOutcome {
    fn from(outcome: programgen_reports::TestOutcome) -> Self {
        match outcome {
            programgen_reports::TestOutcome::Passed => Self::Passed,
            programgen_reports::TestOutcome::Skipped => Self::Skipped,
            programgen_reports::TestOutcome::Error => Self::Error,
            programgen_reports::TestOutcome::Failed => Self::Failed,
        }
    }
}

impl std::fmt::Display for TestOutcome {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(self.as_str())
    }
}

pub struct BranchRecount<'a> {
    pub branch: &'a Branch,
    /// The report's path, for findings. Empty if there is none.
    pub path: String,
    /// Why none of the branch's tests ran: the report is missing, empty or malformed.
    pub unreadable: Option<String>,
    /// In the order of [`Branch::active`].
    pub outcomes: Vec<TestOutcome>,
    pub tally: Tally,
    /// The reported IDs that match no listed test, under any prefix.
    pub unknown: Vec<String>,
}

/// What the catalog says of an ID.
#[derive(Clone, Copy)]
enum Listed {
    Active(usize),
    Ignored,
}

impl<'a> BranchRecount<'a> {
    /// A branch that left nothing to read.
    pub fn without_report(branch: &'a Branch) -> Self {
        Self { unreadable: Some("it left no results.xml".into()), ..Self::of_entries(branch, Vec::new()) }
    }

    pub fn of_report(branch: &'a Branch, path: &str, xml: &str) -> Self {
        let recount = match entries(xml) {
            Ok(entries) => Self::of_entries(branch, entries),
            Err(cause) => Self { unreadable: Some(cause), ..Self::without_report(branch) },
        };
        Self { path: path.to_owned(), ..recount }
    }

    fn of_entries(branch: &'a Branch, entries: Vec<(String, TestOutcome)>) -> Self {
        let ignored = branch.ignored_tests.iter().map(|test| (test.name.as_str(), Listed::Ignored));
        let active = branch.active().enumerate().map(|(position, name)| (name, Listed::Active(position)));
        let listing = ignored.chain(active);
        let listed: HashMap<&str, Listed> = listing.collect();

        let mut tally = Tally::default();
        let mut outcomes = vec![TestOutcome::NotRun; branch.active_count()];
        let mut unlisted = Vec::new();
        for (id, outcome) in entries {
            match listed.get(id.as_str()) {
                Some(Listed::Active(position)) => {
                    tally.attempts.count(outcome.passed());
                    outcomes[*position] = outcomes[*position].max(outcome);
                }
                Some(Listed::Ignored) => tally.ignored.count(outcome.passed()),
                None => {
                    tally.uncatalogued.count(outcome.passed());
                    unlisted.push((id, outcome));
                }
            }
        }

        let mut under_other_prefix = HashMap::<&str, TestOutcome>::new();
        for (id, outcome) in &unlisted {
            let worst = under_other_prefix.entry(ids::rootless(id)).or_insert(*outcome);
            *worst = (*worst).max(*outcome);
        }
        for (name, outcome) in branch.active().zip(&mut outcomes) {
            if *outcome != TestOutcome::NotRun {
                tally.exact.count(outcome.passed());
            } else if let Some(found) = under_other_prefix.remove(ids::rootless(name)) {
                *outcome = found;
                tally.prefixed.count(found.passed());
            } else {
                tally.missing += 1;
            }
            tally.skipped += usize::from(*outcome == TestOutcome::Skipped);
        }

        if !under_other_prefix.is_empty() {
            for name in &branch.tests {
                under_other_prefix.remove(ids::rootless(name));
            }
        }
        let unknown = unlisted.iter().filter(|(id, _)| under_other_prefix.remove(ids::rootless(id)).is_some());
        let unknown = unknown.map(|(id, _)| id.clone()).collect();
        Self { branch, path: String::new(), unreadable: None, outcomes, tally, unknown }
    }

    pub fn tests(&self) -> impl Iterator<Item = (TestId<'a>, TestOutcome)> {
        self.branch.active_ids().zip(self.outcomes.iter().copied())
    }
}

/// One run of a whole catalog.
pub struct Recount<'a> {
    /// In the order of [`Catalog::graded_branches`].
    pub branches: Vec<BranchRecount<'a>>,
}

impl<'a> Recount<'a> {
    pub fn of<E>(
        catalog: &'a Catalog,
        recount: impl FnMut(&'a Branch) -> Result<BranchRecount<'a>, E>,
    ) -> Result<Self, E> {
        Ok(Self { branches: catalog.graded_branches().map(recount).collect::<Result<_, E>>()? })
    }

    /// Recounts the reports below a folder. Each is at `branches/BRANCH/results.xml`, or at another path that names its
    /// branch.
    pub fn of_folder(catalog: &'a Catalog, tree: &Tree, folder: &str) -> Result<Self, FileError> {
        let mut reports = tree.walk(folder)?;
        reports.retain(|entry| entry.is_file() && entry.path.to_ascii_lowercase().ends_with(".xml"));
        reports.sort_by_key(|entry| entry.name() != "results.xml");
        let mut named = HashMap::<&str, &str>::new();
        for separators in [&['/'][..], &['/', '.'], &['/', '.', '-', '_']] {
            for entry in &reports {
                let inside = paths::below(folder, &entry.path).unwrap_or_default();
                let inside = inside.strip_prefix("branches/").unwrap_or(inside);
                for word in inside.strip_suffix(".xml").unwrap_or(inside).split(separators) {
                    named.entry(word).or_insert(&entry.path);
                }
            }
        }
        let names: HashSet<&str> = catalog.branches.iter().map(|branch| branch.name.as_str()).collect();
        let only = reports.first().filter(|_| names.len() == 1).map(|entry| entry.path.as_str());
        // A branch named `cli` must not get the report of `cli-help`, and a branch named `results` must not get every
        // report.
        let belongs_to_another = |path: &str, name: &str| {
            let inside = paths::below(folder, path).unwrap_or_default();
            let first = inside.strip_suffix(".xml").unwrap_or(inside).split('/').find(|word| names.contains(word));
            first.is_some_and(|owner| owner != name)
        };
        Self::of(catalog, |branch| {
            let usual = format!("{folder}/branches/{}/results.xml", branch.name);
            let elsewhere = named.get(branch.name.as_str()).copied();
            let elsewhere = elsewhere.filter(|path| !belongs_to_another(path, &branch.name)).or(only);
            match tree.is_file(&usual).then_some(usual.as_str()).or(elsewhere) {
                Some(path) => Ok(BranchRecount::of_report(branch, path, &tree.text(path)?)),
                None => Ok(BranchRecount::without_report(branch)),
            }
        })
    }

    /// Whether any branch left a report, readable or not.
    pub fn has_reports(&self) -> bool {
        self.branches.iter().any(|branch| !branch.path.is_empty())
    }

    /// A report that exists but can't be read. Such a report makes the ProgramBench SDK give up on the whole task.
    pub fn broken_report(&self) -> Option<&BranchRecount<'a>> {
        self.branches.iter().find(|branch| branch.unreadable.is_some() && !branch.path.is_empty())
    }

    /// What the ProgramBench SDK makes of these reports.
    pub fn sdk_score(&self) -> Fraction {
        if self.broken_report().is_some() { Fraction::default() } else { self.tally().counted_with(&Miscount::SDK) }
    }

    /// Every active test with its outcome, in the order of [`Catalog::active`].
    pub fn tests(&self) -> impl Iterator<Item = (TestId<'a>, TestOutcome)> {
        self.branches.iter().flat_map(BranchRecount::tests)
    }

    pub fn tally(&self) -> Tally {
        let mut sum = Tally::default();
        self.branches.iter().for_each(|branch| sum += branch.tally);
        sum
    }
}

/// Each `<testcase>`, with its ID as the SDK spells it. The SDK counts a collection error as a test too.
fn entries(xml: &str) -> Result<Vec<(String, TestOutcome)>, String> {
    if xml.trim().is_empty() {
        return Err("its report is empty".into());
    }
    let report =
        TestReport::parse_as(TestFormat::Junit, xml).map_err(|error| format!("its report is malformed: {error}"))?;
    Ok(report.cases.into_iter().chain(report.collection).map(|case| (case.id, case.outcome.into())).collect())
}
