//! One batch of tests: what the reviewer is shown, and what its answer must satisfy.

use std::collections::BTreeSet;

use programgen_catalog::REPEATED_ID;
use serde::{Deserialize, Serialize};

use crate::answer::{
    self, FOREIGN_CITATION, INEXACT_CITATION, INVENTED_ID, MALFORMED_ANSWER, OVERLAPPING_GROUPS, Problems, SKIPPED_ID,
    UNCITED_ASSERTION, WRONG_OUTCOME, shown,
};
use crate::data_files::DataFile;

pub const INSTRUCTIONS: &str = include_str!("batch.txt");

/// How many IDs a batch has. The last may have fewer.
pub const SIZE: usize = 20;

#[derive(Default, Serialize, Deserialize)]
pub struct Batch {
    pub sources: Vec<Source>,
    /// The fixtures and golden files of the tests.
    #[serde(default)]
    pub files: Vec<DataFile>,
    pub tests: Vec<Case>,
}

/// A definition, exactly as it stands in an archive.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Source {
    /// `BRANCH/PATH`
    pub path: String,
    pub line: u32,
    pub text: String,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Case {
    /// `BRANCH/ID`
    pub id: String,
    pub category: Option<String>,
    pub outcomes: Outcomes,
    pub body: Option<usize>,
    pub helpers: Vec<usize>,
    /// Positions in the batch's `files`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub files: Vec<usize>,
    /// Whether some of the test's files don't fit.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub files_omitted: bool,
    /// The test's assertions that the lint finds precise.
    pub assertions: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub excluded: Option<Exclusion>,
    /// Two tests have the same fingerprint if their code, helpers and parameters are the same.
    #[serde(skip)]
    pub fingerprint: String,
}

#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Outcomes {
    pub gold: String,
    pub rerun: String,
    pub dummy: String,
}

/// Why a test adds nothing to the lower bound.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Exclusion {
    NotValidated,
    /// The test has no definition that can be read.
    Unresolved,
    /// The test doesn't fit the reviewer's prompt.
    TooLarge,
    Constant,
    Coarse,
    Unknown,
    Duplicate,
}

#[derive(Deserialize)]
pub struct Answer {
    pub tests: Vec<Review>,
    #[serde(default)]
    pub duplicates: Vec<Vec<String>>,
}

#[derive(Deserialize)]
pub struct Review {
    pub id: String,
    pub verdict: Verdict,
    #[serde(default)]
    pub behaviour: String,
    pub outcomes: Outcomes,
    #[serde(default)]
    pub citations: Vec<Citation>,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Effective,
    Constant,
    Coarse,
    Unknown,
}

#[derive(Deserialize)]
pub struct Citation {
    pub path: String,
    pub quote: String,
}

impl Batch {
    /// Whether the reviewer is asked about this test. Without source there is nothing to review.
    pub fn is_asked(&self) -> bool {
        !self.sources.is_empty()
    }

    pub fn accept(&self, answer: &str) -> Result<Answer, Problems> {
        let answer: Answer = answer::parse(answer)?;
        let mut problems = Problems::default();
        let mut seen = BTreeSet::new();
        for review in &answer.tests {
            match self.case(&review.id) {
                None => problems.add(INVENTED_ID, format!("`{}` is not a test of this batch", shown(&review.id))),
                Some(_) if !seen.insert(review.id.as_str()) => {
                    problems.add(REPEATED_ID, format!("`{}` is listed more than once", shown(&review.id)));
                }
                Some(case) => self.check_against_source(case, review, &mut problems),
            }
        }
        for case in self.tests.iter().filter(|case| !seen.contains(case.id.as_str())) {
            problems.add(SKIPPED_ID, format!("`{}` is missing", shown(&case.id)));
        }
        let mut grouped = BTreeSet::new();
        for id in answer.duplicates.iter().flatten() {
            if self.case(id).is_none() {
                problems.add(INVENTED_ID, format!("`{}` in `duplicates` is not a test of this batch", shown(id)));
            } else if !grouped.insert(id) {
                problems.add(OVERLAPPING_GROUPS, format!("`{}` is in `duplicates` more than once", shown(id)));
            }
        }
        problems.or(answer)
    }

    /// The test's first source.
    pub fn body(&self, case: &Case) -> Option<&Source> {
        self.sources.get(case.body?)
    }

    fn case(&self, id: &str) -> Option<&Case> {
        self.tests.iter().find(|case| case.id == id)
    }

    fn check_against_source(&self, case: &Case, review: &Review, problems: &mut Problems) {
        let id = shown(&case.id);
        if review.outcomes != case.outcomes {
            let Outcomes { gold, rerun, dummy } = &case.outcomes;
            problems
                .add(WRONG_OUTCOME, format!("the outcomes of `{id}` are gold {gold}, rerun {rerun}, dummy {dummy}"));
        }
        let own = || case.body.iter().chain(&case.helpers).filter_map(|index| self.sources.get(*index));
        for Citation { path, quote } in &review.citations {
            let contains_quote =
                |source: &Source| source.path == *path && !quote.trim().is_empty() && source.text.contains(quote);
            let is_in_file = |file: &DataFile| {
                file.path == *path
                    && !quote.trim().is_empty()
                    && file.text.as_ref().is_some_and(|it| it.contains(quote))
            };
            if own().any(contains_quote) || case.files.iter().filter_map(|at| self.files.get(*at)).any(is_in_file) {
                continue;
            }
            let quote = shown(quote);
            let path = shown(path);
            if self.sources.iter().any(contains_quote) || self.files.iter().any(is_in_file) {
                let message = format!("{quote:?} is not in the body of `{id}` or in a helper or a file that it uses");
                problems.add(FOREIGN_CITATION, message);
            } else {
                problems.add(INEXACT_CITATION, format!("{quote:?}, cited for `{id}`, is not in the sources of {path}"));
            }
        }
        if review.verdict == Verdict::Effective && case.excluded.is_none() {
            // A data file may contain the text of an assertion, but only code asserts.
            let mut of_code = review.citations.iter().filter(|it| own().any(|source| source.path == it.path));
            if !of_code.any(|citation| case.assertions.iter().any(|assertion| citation.quote.contains(assertion))) {
                problems.add(UNCITED_ASSERTION, format!("no citation for `{id}` contains one of its `assertions`"));
            }
            if review.behaviour.trim().is_empty() {
                problems.add(MALFORMED_ANSWER, format!("`{id}` is effective, but has no `behaviour`"));
            }
        }
    }
}

impl Review {
    pub fn cited_assertion<'a>(&self, case: &'a Case) -> Option<&'a str> {
        let is_cited = |assertion: &&str| self.citations.iter().any(|citation| citation.quote.contains(assertion));
        case.assertions.iter().map(String::as_str).find(is_cited)
    }
}
