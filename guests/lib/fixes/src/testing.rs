//! Runs fixes natively, on trees in memory.

use programgen_sdk::testing::MemoryTree;
use programgen_sdk::{Finding, Outcome, Rules};

use crate::{Case, Fix, Fixers, HEADING, Request};

impl Case {
    /// A case with no evidence, in which no check passed.
    pub fn new(task: MemoryTree, findings: Vec<Finding>) -> Self {
        let request = Request { findings, ..Request::default() };
        Self { verified: task.clone().into(), task: task.into(), evidence: MemoryTree::new().into(), request }
    }
}

/// A file's text after a fix, `removed`, `unchanged`, or the reason why the fix declined.
pub fn edited(fix: &Outcome<Fix>, path: &str) -> String {
    match fix.as_ref().map(|fix| fix.files.get(path)) {
        Ok(Some(Some(bytes))) => String::from_utf8_lossy(bytes).into_owned(),
        Ok(Some(None)) => "removed".into(),
        Ok(None) => "unchanged".into(),
        Err(reason) => format!("declined: {reason}"),
    }
}

/// Panics unless the rules that have a fix are exactly those whose pages say so.
#[track_caller]
pub fn assert_pages_agree(rules_by_check: &[(&str, Rules)], fixers: Fixers) {
    fn announced(group: Rules) -> Vec<&'static str> {
        let mut ids = match group {
            Rules::Pages(pages) => pages.iter().filter(|it| it.text.contains(HEADING)).map(|it| it.id).collect(),
            Rules::All(groups) => groups.iter().copied().flat_map(announced).collect(),
            Rules::Only(whole, _) | Rules::Except(whole, _) => announced(*whole),
        };
        ids.retain(|id| group.page(id).is_some());
        ids
    }
    let announced = rules_by_check.iter().flat_map(|(_, rules)| announced(*rules));
    let built = fixers.iter().map(|(rule, _)| rule.id());
    assert_eq!(announced.collect::<std::collections::BTreeSet<_>>(), built.collect());
}
