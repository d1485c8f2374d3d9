//! Picks the tests that may count from the batches' accepted answers. A group of duplicates counts once.

use std::collections::BTreeMap;

use crate::batch::{Answer, Batch, Case, Exclusion, Review, Source, Verdict};

pub struct Candidate<'a> {
    pub case: &'a Case,
    pub body: Option<&'a Source>,
    pub behaviour: &'a str,
    pub assertion: &'a str,
}

/// A test that adds nothing.
pub struct Excluded<'a> {
    pub case: &'a Case,
    pub body: Option<&'a Source>,
    pub why: Exclusion,
    /// What the reviewer said of the test, or the test that it repeats.
    pub detail: &'a str,
}

#[derive(Default)]
pub struct Sorted<'a> {
    /// The first test of each group of effective tests, in the catalog's order.
    pub candidates: Vec<Candidate<'a>>,
    pub excluded: Vec<Excluded<'a>>,
    /// How many tests the reviewer called effective though the lint or their outcomes rule them out.
    pub overruled: usize,
}

/// What makes two tests duplicates.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Likeness<'a> {
    Code(&'a str),
    Behaviour(String),
    /// The reviewer listed them together. The numbers are the batch, and the list in its answer.
    Listed(usize, usize),
}

pub fn sort<'a>(reviewed: &'a [(&'a Batch, Option<Answer>)]) -> Sorted<'a> {
    let mut tests: Vec<(&Batch, &Case, Option<&Review>)> = Vec::new();
    let mut groups = Groups::default();
    let mut first_with = BTreeMap::new();
    for (number, (batch, answer)) in reviewed.iter().enumerate() {
        for case in &batch.tests {
            let review = answer.iter().flat_map(|answer| &answer.tests).find(|review| review.id == case.id);
            let list = answer.iter().flat_map(|answer| &answer.duplicates).position(|list| list.contains(&case.id));
            let effective = review.filter(|review| review.verdict == Verdict::Effective);
            let likenesses = [
                case.body.map(|_| Likeness::Code(&case.fingerprint)),
                effective.map(|review| Likeness::Behaviour(plain(&review.behaviour))),
                list.map(|list| Likeness::Listed(number, list)),
            ];
            let index = groups.add();
            for likeness in likenesses.into_iter().flatten() {
                groups.join(*first_with.entry(likeness).or_insert(index), index);
            }
            tests.push((batch, case, review));
        }
    }

    let mut sorted = Sorted::default();
    let mut counted = BTreeMap::<usize, &str>::new();
    for (index, (batch, case, review)) in tests.into_iter().enumerate() {
        let behaviour = review.map_or("", |review| review.behaviour.trim());
        let verdict = review.map_or(Verdict::Unknown, |review| review.verdict);
        sorted.overruled += usize::from(case.excluded.is_some() && verdict == Verdict::Effective);
        let (why, detail) = match (case.excluded, verdict, review.and_then(|review| review.cited_assertion(case))) {
            (Some(why), ..) => (why, ""),
            (None, Verdict::Constant, _) => (Exclusion::Constant, behaviour),
            (None, Verdict::Coarse, _) => (Exclusion::Coarse, behaviour),
            (None, Verdict::Effective, Some(assertion)) => match *counted.entry(groups.root(index)).or_insert(&case.id)
            {
                first if first != case.id => (Exclusion::Duplicate, first),
                _ => {
                    sorted.candidates.push(Candidate { case, body: batch.body(case), behaviour, assertion });
                    continue;
                }
            },
            (None, ..) => (Exclusion::Unknown, behaviour),
        };
        sorted.excluded.push(Excluded { case, body: batch.body(case), why, detail });
    }
    sorted
}

/// Normalises a sentence, so that small differences in writing don't matter. Letter case stays, since `-v` is not `-V`.
fn plain(sentence: &str) -> String {
    sentence.trim_end_matches(['.', ' ']).split_whitespace().collect::<Vec<_>>().join(" ")
}

/// Disjoint sets of indices.
#[derive(Default)]
struct Groups(Vec<usize>);

impl Groups {
    fn add(&mut self) -> usize {
        self.0.push(self.0.len());
        self.0.len() - 1
    }

    fn root(&self, mut index: usize) -> usize {
        while let Some(&parent) = self.0.get(index).filter(|parent| **parent != index) {
            index = parent;
        }
        index
    }

    fn join(&mut self, one: usize, other: usize) {
        let (one, other) = (self.root(one), self.root(other));
        if let Some(parent) = self.0.get_mut(one.max(other)) {
            *parent = one.min(other);
        }
    }
}
