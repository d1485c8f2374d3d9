//! The counts behind a score, and the ways in which a grader gets another score from the same reports.

use std::fmt;
use std::ops::AddAssign;

use programgen_sdk::Rule;
use serde::Serialize;

/// A grader may round its score to four decimal places.
const ROUNDING: f64 = 0.000_050_1;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Fraction {
    pub passed: usize,
    pub total: usize,
}

impl Fraction {
    pub fn value(self) -> f64 {
        if self.total == 0 { 0.0 } else { self.passed as f64 / self.total as f64 }
    }

    /// Whether a grader's score is this fraction. Rounding may never hide a whole test.
    pub fn matches(self, score: f64) -> bool {
        (self.value() - score).abs() <= ROUNDING.min(0.5 / self.total.max(1) as f64)
    }

    pub(crate) fn count(&mut self, passed: bool) {
        *self += Self { passed: passed.into(), total: 1 };
    }
}

impl AddAssign for Fraction {
    fn add_assign(&mut self, other: Self) {
        self.passed += other.passed;
        self.total += other.total;
    }
}

impl fmt::Display for Fraction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.passed, self.total)
    }
}

/// The entries of the reports, counted by how they relate to the catalog.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Tally {
    /// Active tests that are reported under their own ID.
    pub exact: Fraction,
    /// Every entry for those tests, one for each attempt.
    pub attempts: Fraction,
    /// Active tests that are reported only under another root folder's prefix.
    pub prefixed: Fraction,
    /// Active tests that no report mentions.
    pub missing: usize,
    /// Active tests that were skipped. They are also in `exact` or `prefixed`.
    pub skipped: usize,
    /// Entries whose ID the catalog doesn't list, those under another prefix included.
    pub uncatalogued: Fraction,
    /// Entries for ignored tests.
    pub ignored: Fraction,
}

impl AddAssign for Tally {
    fn add_assign(&mut self, other: Self) {
        self.exact += other.exact;
        self.attempts += other.attempts;
        self.prefixed += other.prefixed;
        self.missing += other.missing;
        self.skipped += other.skipped;
        self.uncatalogued += other.uncatalogued;
        self.ignored += other.ignored;
    }
}

/// A way in which a grader's score departs from the right one, which is the share of active tests that passed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Miscount {
    MissingDropped,
    RetriesCounted,
    UncataloguedCounted,
    PrefixMismatch,
    IgnoredCounted,
    SkipsDropped,
}

impl Miscount {
    const ALL: [Self; 6] = [
        Self::MissingDropped,
        Self::RetriesCounted,
        Self::UncataloguedCounted,
        Self::PrefixMismatch,
        Self::IgnoredCounted,
        Self::SkipsDropped,
    ];

    /// How the ProgramBench SDK counts.
    pub const SDK: [Self; 3] = [Self::RetriesCounted, Self::UncataloguedCounted, Self::PrefixMismatch];

    pub fn rule(self) -> Rule {
        match self {
            Self::MissingDropped => MISSING_DROPPED,
            Self::RetriesCounted => RETRIES_COUNTED,
            Self::UncataloguedCounted => UNCATALOGUED_COUNTED,
            Self::PrefixMismatch => PREFIX_MISMATCH,
            Self::IgnoredCounted => IGNORED_COUNTED,
            Self::SkipsDropped => SKIPS_DROPPED,
        }
    }
}

impl Tally {
    /// The right score: the share of active tests that passed.
    pub fn strict(&self) -> Fraction {
        self.counted_with(&[])
    }

    /// The score of a grader that has these faults.
    pub fn counted_with(&self, causes: &[Miscount]) -> Fraction {
        let has = |cause| causes.contains(&cause);
        let mut score = if has(Miscount::RetriesCounted) { self.attempts } else { self.exact };
        let mut missing = self.missing;
        if has(Miscount::PrefixMismatch) {
            missing += self.prefixed.total;
        } else {
            score += self.prefixed;
        }
        if !has(Miscount::MissingDropped) {
            score.total += missing;
        }
        if has(Miscount::UncataloguedCounted) {
            score += self.uncatalogued;
        }
        if has(Miscount::IgnoredCounted) {
            score += self.ignored;
        }
        if has(Miscount::SkipsDropped) {
            score.total = score.total.saturating_sub(self.skipped);
        }
        score
    }

    /// How many tests or entries a fault would miscount in these reports.
    pub fn affected_by(&self, cause: Miscount) -> usize {
        match cause {
            Miscount::MissingDropped => self.missing,
            Miscount::RetriesCounted => self.attempts.total - self.exact.total,
            Miscount::UncataloguedCounted => self.uncatalogued.total,
            Miscount::PrefixMismatch => self.prefixed.total,
            Miscount::IgnoredCounted => self.ignored.total,
            Miscount::SkipsDropped => self.skipped,
        }
    }

    /// The fewest faults that explain a grader's score. The list is empty if the score is right, and `None` if no known
    /// faults explain it.
    pub fn explain(&self, score: f64) -> Option<Vec<Miscount>> {
        let subset = |bits: u32| -> Vec<Miscount> {
            Miscount::ALL.into_iter().zip(0..).filter(|(_, bit)| bits >> bit & 1 == 1).map(|(cause, _)| cause).collect()
        };
        let subsets = (0..1 << Miscount::ALL.len()).map(subset);
        subsets.filter(|causes| self.counted_with(causes).matches(score)).min_by_key(Vec::len)
    }
}

programgen_sdk::rules! {
    pub const MISCOUNT_RULES: Rules;

    /// The grader leaves tests that are missing from the report out of the denominator.
    ///
    /// A submission that crashes the test runner after one pass gets the full score.
    ///
    /// ### Example
    /// Of 100 tests, one passes and the other 99 never run. The grader scores 1/1.
    ///
    /// ### Fix
    /// Divide by the number of active tests in the catalog, `tests.json`: those that are not ignored. Never divide by
    /// the number in the report.
    #[rule(id = "missing_dropped")]
    const MISSING_DROPPED: Rule;

    /// The grader counts each attempt of a retried test.
    ///
    /// Some plug-ins report a failed attempt as an entry with no failure, so failing raises the score.
    ///
    /// ### Example
    /// A test fails three times under a retry plug-in. The grader counts two passes and one failure.
    ///
    /// ### Fix
    /// Give each test ID one outcome: the worst of its entries.
    #[rule(id = "retries_counted")]
    const RETRIES_COUNTED: Rule;

    /// The grader counts tests that the catalog doesn't list.
    ///
    /// Nobody validated those tests, and they change the denominator.
    ///
    /// ### Example
    /// `tests.json` lists 100 tests and the report has 105. The grader divides by 105.
    ///
    /// ### Fix
    /// Count only the tests that the catalog lists and doesn't ignore. The ProgramBench SDK counts every test in a
    /// report, so for an official folder, add the others to the catalog.
    #[rule(id = "uncatalogued_counted")]
    const UNCATALOGUED_COUNTED: Rule;

    /// The reports and the catalog spell test IDs with different prefixes.
    ///
    /// pytest names each test from its root folder. A grader that compares IDs exactly takes a test with another prefix
    /// for missing.
    ///
    /// ### Example
    /// The catalog has `tests.test_cli.test_help`, and the report has `eval.tests.test_cli.test_help`.
    ///
    /// ### Fix
    /// Pass `--rootdir` to pytest in `eval/run.sh`, and record the task again.
    #[rule(id = "prefix_mismatch")]
    pub const PREFIX_MISMATCH: Rule;

    /// The grader counts tests that the catalog ignores.
    ///
    /// They were ignored because they don't tell a correct program from a wrong one.
    ///
    /// ### Example
    /// A test is in `ignored_tests` because any program passes it, and the grader still gives a point for it.
    ///
    /// ### Fix
    /// Count only the tests that the catalog lists and doesn't ignore.
    #[rule(id = "ignored_counted")]
    const IGNORED_COUNTED: Rule;

    /// The grader leaves skipped tests out of the denominator.
    ///
    /// A submission can raise its score by making tests skip.
    ///
    /// ### Example
    /// Of 100 tests, 10 pass and 90 are skipped. The grader scores 10/10.
    ///
    /// ### Fix
    /// Count a skipped test as one that did not pass.
    #[rule(id = "skips_dropped")]
    const SKIPS_DROPPED: Rule;
}
