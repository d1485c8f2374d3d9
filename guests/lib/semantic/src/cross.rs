//! The review across batches: duplicates, category witnesses and core capabilities.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use crate::answer::{
    self, FALSE_WITNESS, INEXACT_CITATION, INVENTED_ID, OVERLAPPING_GROUPS, Problems, SKIPPED_ID, shown,
};
use crate::candidates::Candidate;
use crate::docs::Document;
use crate::question::{self, Question};

pub const NAME: &str = "cross-suite";
const INSTRUCTIONS: &str = include_str!("cross.txt");

/// The most cases that one answer is asked to group. Further cases don't count, so the result is still a lower bound.
const MAX_CASES: usize = 1_000;
const MIN_QUOTE_CHARS: usize = 15;

#[derive(Default, Serialize, Deserialize)]
pub struct CrossSuite {
    pub docs: Vec<Document>,
    /// The documents that don't fit.
    pub omitted_docs: usize,
    pub cases: Vec<Entry>,
}

#[derive(Serialize, Deserialize)]
pub struct Entry {
    /// The case's number, from 1. Answers use it, since repeating a thousand IDs would make them too long.
    pub n: usize,
    pub id: String,
    pub category: Option<String>,
    pub behaviour: String,
    pub assertion: String,
}

#[derive(Default, Deserialize)]
pub struct Answer {
    pub groups: Vec<Vec<usize>>,
    pub categories: Vec<Witnessed>,
    pub core_capabilities: Vec<Capability>,
}

#[derive(Deserialize)]
pub struct Witnessed {
    pub category: String,
    pub witness: Option<usize>,
}

#[derive(Deserialize)]
pub struct Capability {
    pub capability: String,
    pub path: String,
    pub quote: String,
    pub witness: Option<usize>,
}

impl CrossSuite {
    /// Fills half of the prompt with whole documents, and the rest with cases from each category in turn.
    pub fn of(candidates: &[Candidate], docs: &[Document], max_bytes: usize) -> Self {
        let mut cross = Self { omitted_docs: docs.len(), ..Self::default() };
        let room = question::room(max_bytes, INSTRUCTIONS);
        let mut used = question::size(&cross);
        for document in docs {
            if used + question::size(document) <= room / 2 {
                used += question::size(document);
                cross.docs.push(document.clone());
                cross.omitted_docs -= 1;
            }
        }
        let mut turns = BTreeMap::<Option<&str>, usize>::new();
        let mut turn = |category| *turns.entry(category).and_modify(|turn| *turn += 1).or_default();
        let mut order: Vec<_> = candidates.iter().map(|next| (turn(next.case.category.as_deref()), next)).collect();
        order.sort_by_key(|(turn, _)| *turn);
        for (_, Candidate { case, behaviour, assertion, .. }) in order {
            let id = case.id.clone();
            let category = case.category.clone();
            let behaviour = (*behaviour).to_owned();
            let assertion = (*assertion).to_owned();
            let entry = Entry { n: cross.cases.len() + 1, id, category, behaviour, assertion };
            if cross.cases.len() < MAX_CASES && used + question::size(&entry) <= room {
                used += question::size(&entry);
                cross.cases.push(entry);
            }
        }
        cross
    }

    /// With no cases there is nothing to ask.
    pub fn question(&self, max_bytes: usize) -> Option<Question> {
        let question =
            || Question { name: NAME.into(), instructions: INSTRUCTIONS, data: question::json(self), max_bytes };
        (!self.cases.is_empty()).then(question)
    }

    pub fn case(&self, n: usize) -> Option<&Entry> {
        self.cases.get(n.checked_sub(1)?)
    }

    pub fn accept(&self, answer: &str) -> Result<Answer, Problems> {
        let mut answer: Answer = answer::parse(answer)?;
        answer.groups.retain(|group| !group.is_empty());
        let mut problems = Problems::default();
        let mut group_of = BTreeMap::new();
        for (group, n) in
            answer.groups.iter().enumerate().flat_map(|(group, cases)| cases.iter().map(move |n| (group, *n)))
        {
            if self.case(n).is_none() {
                problems.add(INVENTED_ID, format!("there is no case {n}"));
            } else if group_of.insert(n, group).is_some() {
                problems.add(OVERLAPPING_GROUPS, format!("case {n} is in `groups` more than once"));
            }
        }
        for case in self.cases.iter().filter(|case| !group_of.contains_key(&case.n)) {
            problems.add(SKIPPED_ID, format!("case {} is in no group", case.n));
        }

        let mut categories = BTreeSet::new();
        let mut witnessing = BTreeSet::new();
        for Witnessed { category, witness } in &answer.categories {
            let Some(n) = *witness else { continue };
            let name = shown(category);
            if self.case(n).is_none_or(|case| case.category.as_ref() != Some(category)) {
                problems.add(FALSE_WITNESS, format!("case {n} is not an effective test of the category `{name}`"));
            } else if !categories.insert(category) {
                problems.add(FALSE_WITNESS, format!("the category `{name}` is listed more than once"));
            } else if group_of.get(&n).is_some_and(|group| !witnessing.insert(group)) {
                problems
                    .add(FALSE_WITNESS, format!("the witness of `{name}` is in the same group as another category's"));
            }
        }
        for Capability { capability, path, quote, witness } in &answer.core_capabilities {
            let name = shown(capability);
            let is_long = quote.trim().chars().count() >= MIN_QUOTE_CHARS;
            if !is_long || !self.docs.iter().any(|document| document.path == *path && document.text.contains(quote)) {
                let message =
                    format!("the quote for `{name}` is not {MIN_QUOTE_CHARS} or more characters of {}", shown(path));
                problems.add(INEXACT_CITATION, message);
            }
            if let Some(n) = witness.filter(|n| self.case(*n).is_none()) {
                problems.add(FALSE_WITNESS, format!("there is no case {n} to witness `{name}`"));
            }
        }
        problems.or(answer)
    }
}
