use serde::{Deserialize, Serialize};

use crate::{Kind, Level, word_enum};

/// The checks, controls and rules that a component declares. They are written in `checks.toml` and stored as JSON in a
/// custom section.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "host", serde(deny_unknown_fields))]
pub struct Declaration {
    pub name: String,
    #[serde(rename = "check")]
    pub checks: Vec<CheckDeclaration>,
    #[serde(default, rename = "control", skip_serializing_if = "Vec::is_empty")]
    pub controls: Vec<ControlDeclaration>,
    #[serde(default, rename = "rule")]
    pub rules: Vec<RuleDeclaration>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "host", serde(deny_unknown_fields))]
pub struct CheckDeclaration {
    pub id: String,
    pub level: Level,
    #[serde(default = "every_kind")]
    pub kinds: Vec<Kind>,
    #[serde(default)]
    pub summary: String,
    /// The evidence that the host must collect first, such as `control:gold` or `image`.
    #[serde(default)]
    pub needs: Vec<String>,
    /// Whether the check plans its own trials, after its needs are collected.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub plans: bool,
    /// Whether `--quick` leaves the check out.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub thorough: bool,
    /// The check's position among those of its level. Checks without a position come last, sorted by id.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub order: Option<u32>,
    /// The check is listed only while this switch is on.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub only_with: Option<Switch>,
    /// While this switch is on, the check is listed for every kind of task.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub any_kind_with: Option<Switch>,
    /// While this switch is on, the task's kind is not enough to list the check.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unless: Option<Switch>,
    /// Whether waiving an error of this check makes the run diagnostic.
    #[serde(default)]
    pub gate: bool,
}

/// A trial that a built-in component plans for every check that needs `control:NAME`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "host", serde(deny_unknown_fields))]
pub struct ControlDeclaration {
    pub name: String,
    pub kinds: Vec<Kind>,
    /// What the control submits.
    pub summary: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "host", serde(deny_unknown_fields))]
pub struct RuleDeclaration {
    pub id: String,
    /// The checks that report this rule.
    pub checks: Vec<String>,
    pub summary: String,
    /// Markdown for `programgen explain`: why it matters and how to fix it.
    #[serde(default)]
    pub page: String,
    /// Whether the rule can be waived without making the run diagnostic, even if its check is a gate.
    #[serde(default)]
    pub waivable: bool,
}

word_enum! {
    /// A setting or a trait, other than the task's kind, that decides which checks are listed.
    pub enum Switch {
        Hardening = "hardening",
        SemanticReview = "semantic-review",
        TargetPackage = "target-package",
        OfficialFolder = "official-folder",
    }
}

impl CheckDeclaration {
    pub fn applies(&self, kind: Kind, switches: &[Switch]) -> bool {
        let on = |switch: Switch| switches.contains(&switch);
        let by_kind = self.kinds.contains(&kind) && !self.unless.is_some_and(on);
        (by_kind || self.any_kind_with.is_some_and(on)) && self.only_with.is_none_or(on)
    }
}

impl ControlDeclaration {
    /// A need that starts with this prefix names a control.
    pub const PREFIX: &str = "control:";
}

fn every_kind() -> Vec<Kind> {
    Kind::ALL.to_vec()
}
