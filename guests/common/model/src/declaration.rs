use serde::{Deserialize, Serialize};

use crate::{Kind, Level, word_enum};

/// What a component says of itself. It is written as `checks.toml` and stored as JSON in a custom section.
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
    /// It plans trials of its own, once what it needs is there.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub plans: bool,
    /// Its place among the checks of its level. Those without one follow, sorted by id.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub order: Option<u32>,
    /// The check is listed only while this is on.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub only_with: Option<Switch>,
    /// While this is on, the check is listed for every kind.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub any_kind_with: Option<Switch>,
    /// Waiving one of its errors makes a run diagnostic.
    #[serde(default)]
    pub gate: bool,
}

/// A trial that a built-in component plans for every check that needs `control:NAME`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "host", serde(deny_unknown_fields))]
pub struct ControlDeclaration {
    pub name: String,
    pub kinds: Vec<Kind>,
    /// What it submits.
    pub summary: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "host", serde(deny_unknown_fields))]
pub struct RuleDeclaration {
    pub id: String,
    /// The checks that report it.
    pub checks: Vec<String>,
    pub summary: String,
    /// Markdown for `programgen explain`: why it matters and how to fix it.
    #[serde(default)]
    pub page: String,
    /// It can be waived without making the run diagnostic, though its check is a gate.
    #[serde(default)]
    pub waivable: bool,
}

word_enum! {
    /// Something outside a task's kind that adds checks.
    pub enum Switch {
        Hardening = "hardening",
        SemanticReview = "semantic-review",
        TargetPackage = "target-package",
    }
}

impl CheckDeclaration {
    pub fn applies(&self, kind: Kind, switches: &[Switch]) -> bool {
        let on = |switch: Switch| switches.contains(&switch);
        (self.kinds.contains(&kind) || self.any_kind_with.is_some_and(on)) && self.only_with.is_none_or(on)
    }
}

impl ControlDeclaration {
    /// How a need names a control.
    pub const PREFIX: &str = "control:";
}

fn every_kind() -> Vec<Kind> {
    Kind::ALL.to_vec()
}
