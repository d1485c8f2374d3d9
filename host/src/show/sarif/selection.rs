//! Chooses the results that fit GitHub's limits. It shows 5,000 of a run, and refuses more than 25,000 or 10 MB.

use std::collections::BTreeMap;

use programgen_model::{Finding, Severity};

use super::UNVERIFIED;

/// One place is left for the result that counts the rest.
const MAX_RESULTS: usize = 4_999;
/// The limit on the results' size before compression. The rest of the 10 MB is for the rules.
const MAX_BYTES: usize = 7_000_000;

/// The ranks, from the most severe to the least.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Rank {
    Error,
    Unverified,
    Warning,
    Note,
    Waived,
}

impl Rank {
    fn of(finding: &Finding) -> Self {
        match finding.severity {
            _ if finding.waived.is_some() => Self::Waived,
            Severity::Error => Self::Error,
            _ if finding.rule == UNVERIFIED => Self::Unverified,
            Severity::Warning => Self::Warning,
            Severity::Note => Self::Note,
        }
    }

    pub fn noun(self) -> &'static str {
        match self {
            Self::Error => "error",
            Self::Unverified => "unverified check",
            Self::Warning => "warning",
            Self::Note => "note",
            Self::Waived => "waived finding",
        }
    }
}

pub struct Kept {
    pub check: String,
    pub rule: String,
    pub json: String,
}

/// Within a rank, the rules take turns, so that a common one doesn't crowd out a rare one.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Priority {
    rank: Rank,
    turn: usize,
    arrival: usize,
}

#[derive(Default)]
pub struct Selection {
    kept: BTreeMap<Priority, Kept>,
    bytes: usize,
    arrivals: usize,
    turns: BTreeMap<(Rank, String), usize>,
    /// The best priority that was dropped. No worse result is kept, even if it would fit.
    cut: Option<Priority>,
}

impl Selection {
    /// `render` is called only for a finding that may be kept.
    pub fn offer(&mut self, check: &str, finding: &Finding, render: impl FnOnce() -> String) {
        let rank = Rank::of(finding);
        let turn = self.turns.entry((rank, finding.rule.clone())).or_default();
        *turn += 1;
        self.arrivals += 1;
        let priority = Priority { rank, turn: *turn, arrival: self.arrivals };
        if self.cut.is_some_and(|cut| priority > cut) {
            return;
        }
        let json = render();
        self.bytes += json.len();
        self.kept.insert(priority, Kept { check: check.into(), rule: finding.rule.clone(), json });
        while (self.kept.len() > MAX_RESULTS || self.bytes > MAX_BYTES)
            && let Some((priority, dropped)) = self.kept.pop_last()
        {
            self.bytes -= dropped.json.len();
            self.cut = Some(priority);
        }
    }

    /// Lists the kept results by rank, and then in the order of arrival.
    pub fn kept(&self) -> Vec<&Kept> {
        let mut kept: Vec<_> = self.kept.iter().collect();
        kept.sort_by_key(|(priority, _)| (priority.rank, priority.arrival));
        kept.into_iter().map(|(_, kept)| kept).collect()
    }

    /// How many of each rank and rule were not kept.
    pub fn left_out(&self) -> BTreeMap<(Rank, String), usize> {
        let mut counts = self.turns.clone();
        for (priority, kept) in &self.kept {
            counts.entry((priority.rank, kept.rule.clone())).and_modify(|count| *count -= 1);
        }
        counts.retain(|_, count| *count > 0);
        counts
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_gravest_and_the_rarest_stay_within_both_limits() {
        for (size, room) in [(10, MAX_RESULTS), (MAX_BYTES / 100, 100)] {
            let mut selection = Selection::default();
            let mut offer = |finding: Finding| selection.offer("check", &finding, || " ".repeat(size));
            offer(Finding::note("early", ""));
            (0..30_000).for_each(|_| offer(Finding::warning("common", "")));
            offer(Finding::warning("rare", ""));
            offer(Finding::warning(UNVERIFIED, ""));
            offer(Finding { waived: Some("known".into()), ..Finding::error("late", "") });
            offer(Finding::error("late", ""));

            let mut rules: Vec<_> = selection.kept().iter().map(|kept| kept.rule.as_str()).collect();
            assert_eq!(rules.len(), room);
            rules.dedup();
            assert_eq!(rules, ["late", UNVERIFIED, "common", "rare"]);
            let left_out =
                [(Rank::Warning, "common", 30_003 - room), (Rank::Note, "early", 1), (Rank::Waived, "late", 1)];
            assert_eq!(selection.left_out(), left_out.map(|(rank, rule, count)| ((rank, rule.into()), count)).into());
        }
    }
}
