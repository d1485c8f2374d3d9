//! The components of a run, and the checks that they declare.

mod component;
pub mod lock;
pub mod store;
pub mod third_party;

use std::collections::BTreeSet;
use std::sync::OnceLock;

use anyhow::{Context, Result, bail};
pub use component::{Component, OwnBudget};
use programgen_evidence::format::verdict::Declared;
use programgen_model::{CheckDeclaration, ControlDeclaration, Kind, Switch};
use programgen_sandbox::{Guest, Limits, LoadError, Sandbox};

use crate::system::folders;

pub struct Registry {
    components: Vec<Component>,
    sandbox: OnceLock<Result<Sandbox, LoadError>>,
}

/// A check, with the component that declares it.
#[derive(Clone, Copy)]
pub struct Check<'a> {
    pub declared: &'a CheckDeclaration,
    pub component: &'a Component,
}

impl<'a> Check<'a> {
    pub fn declarations(checks: &[Self]) -> Vec<Declared<'a>> {
        checks.iter().map(|check| (check.declared, &check.component.declaration)).collect()
    }

    /// Returns the name and the digest of the check's component.
    pub fn named_digest(&self) -> (String, programgen_tree::Digest) {
        (self.component.declaration.name.clone(), self.component.digest)
    }
}

impl Registry {
    pub fn of(components: Vec<Component>) -> Self {
        Self { components, sandbox: OnceLock::new() }
    }

    pub fn built_in() -> Result<Self> {
        Ok(Self::of(
            programgen_components::built_in()
                .map(|(digest, wasm)| Component::embedded(*digest, wasm))
                .collect::<Result<_>>()?,
        ))
    }

    /// Adds a third party's component. Fails if its name or one of its checks' ids is already in use.
    pub fn add(&mut self, component: Component) -> Result<()> {
        let new = &component.declaration;
        if let Some(control) = new.controls.first() {
            bail!(
                "it declares the control `{}`, as only a built-in component may; set `plans = true` for a check instead",
                control.name
            );
        }
        // A planning check with a control's name would write its trials into that control's folder.
        let is_control = |id: &str| self.controls().any(|(_, control)| control.name == id);
        if let Some(check) = new.checks.iter().find(|check| check.plans && is_control(&check.id)) {
            bail!("its check `{}` plans trials, and is named like a control; give it another id", check.id);
        }
        for known in &self.components {
            let owner = if known.built_in { "built in".into() } else { format!("in {}", known.digest) };
            let taken = |id: &str| known.declaration.checks.iter().any(|check| check.id == id);
            if let Some(check) = new.checks.iter().find(|check| taken(&check.id)) {
                bail!("it declares the check `{}`, which is {owner}; give yours another id", check.id);
            }
            if known.declaration.name == new.name {
                bail!("it is named `{}`, like a component that is {owner}; give yours another name", new.name);
            }
        }
        self.components.push(component);
        Ok(())
    }

    pub fn components(&self) -> &[Component] {
        &self.components
    }

    pub fn named(&self, name: &str) -> Result<&Component> {
        let found = self.components.iter().find(|component| component.declaration.name == name);
        found.with_context(|| format!("this build has no component named {name}"))
    }

    /// The controls that the built-in components plan.
    pub fn controls(&self) -> impl Iterator<Item = (&Component, &ControlDeclaration)> {
        let built_in = self.components.iter().filter(|component| component.built_in);
        built_in.flat_map(|component| component.declaration.controls.iter().map(move |control| (component, control)))
    }

    /// Every declared check, by level.
    pub fn checks(&self) -> Vec<Check<'_>> {
        let mut checks = Vec::new();
        for component in &self.components {
            checks.extend(component.declaration.checks.iter().map(|declared| Check { declared, component }));
        }
        checks.sort_by_key(|Check { declared, component }| {
            (declared.level, !component.built_in, declared.order.unwrap_or(u32::MAX), &declared.id)
        });
        checks
    }

    /// The checks that a task of this kind gets, at any level.
    pub fn checks_for(&self, kind: Kind, switches: &[Switch]) -> Vec<Check<'_>> {
        self.checks().into_iter().filter(|check| check.declared.applies(kind, switches)).collect()
    }

    pub fn check_ids(&self) -> BTreeSet<&str> {
        self.checks().iter().map(|check| check.declared.id.as_str()).collect()
    }

    /// Compiles a component on first use, and returns it.
    pub fn guest<'a>(&self, component: &'a Component) -> Result<&'a Guest, LoadError> {
        let start = || Sandbox::new(folders::cache().map(|cache| cache.join("compiled")).as_deref(), Limits::default());
        component.load(self.sandbox.get_or_init(start).as_ref().map_err(Clone::clone)?)
    }
}
