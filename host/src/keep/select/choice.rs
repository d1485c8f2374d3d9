use programgen_model::word_enum;
use serde::Serialize;

word_enum! {
    /// Why a task is dropped.
    pub enum Cause {
        Status = "status",
        Diagnostic = "diagnostic",
        Rule = "rule",
        MutationScore = "mutation_score",
        Duplicate = "duplicate",
        HeldOut = "held_out",
        NoEvidence = "no_evidence",
        Removed = "removed",
        Unreadable = "unreadable",
        Changed = "changed",
        AlteredEvidence = "altered_evidence",
    }
}

impl Cause {
    pub(super) fn because(self, reason: impl Into<String>) -> Dropped {
        Dropped { cause: self, reason: reason.into(), duplicate_of: None }
    }

    /// Whether the task or its evidence is not what was verified.
    pub fn is_refusal(self) -> bool {
        matches!(self, Self::Changed | Self::AlteredEvidence)
    }
}

#[derive(Clone, Debug, Serialize)]
pub struct Dropped {
    pub cause: Cause,
    pub reason: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub duplicate_of: Option<String>,
}

pub struct Choice {
    pub task: String,
    /// Absent if the task is selected.
    pub dropped: Option<Dropped>,
}

impl Choice {
    /// One line of JSON.
    pub fn to_json(&self) -> serde_json::Result<String> {
        #[derive(Serialize)]
        struct Line<'a> {
            task: &'a str,
            selected: bool,
            #[serde(flatten)]
            dropped: &'a Option<Dropped>,
        }
        serde_json::to_string(&Line { task: &self.task, selected: self.dropped.is_none(), dropped: &self.dropped })
    }
}
