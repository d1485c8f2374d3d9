//! What a check can need before it plans or judges.

use programgen_model::{CheckDeclaration, ControlDeclaration};

use crate::pipeline::registry::Registry;

/// The host itself provides `image` and `review`. The built-in components declare the controls.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Need<'a> {
    Control(&'a str),
    /// The index of the agent's image and container.
    Image,
    /// The conversations with the semantic reviewer.
    Review,
}

impl<'a> Need<'a> {
    /// Returns `None` if neither the host nor a built-in component provides this need.
    pub fn parse(text: &'a str, registry: &Registry) -> Option<Self> {
        Self::spelled(text).filter(|need| match need {
            Self::Control(name) => registry.controls().any(|(_, control)| control.name == *name),
            Self::Image | Self::Review => true,
        })
    }

    pub fn of(check: &'a CheckDeclaration, registry: &'a Registry) -> impl Iterator<Item = Self> + use<'a> {
        check.needs.iter().filter_map(|text| Self::parse(text, registry))
    }

    /// Every need that a third party's check can have.
    pub fn public(registry: &Registry) -> std::collections::BTreeSet<String> {
        let controls =
            registry.controls().map(|(_, control)| format!("{}{}", ControlDeclaration::PREFIX, control.name));
        controls.chain(["image".into()]).collect()
    }

    pub fn takes_containers(self) -> bool {
        self != Self::Review
    }

    /// Returns the folder of the evidence in which this need is collected.
    pub(super) fn folder(self) -> String {
        match self {
            Self::Control(name) => programgen_trial::folder(name),
            Self::Image => programgen_tree::paths::parent(programgen_trial::image::IMAGE_FILE).into(),
            Self::Review => crate::review::FOLDER.into(),
        }
    }

    pub(super) fn spelled(text: &'a str) -> Option<Self> {
        match text {
            "image" => Some(Self::Image),
            "review" => Some(Self::Review),
            _ => text.strip_prefix(ControlDeclaration::PREFIX).map(Self::Control),
        }
    }
}
