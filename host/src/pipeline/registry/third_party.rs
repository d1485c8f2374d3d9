//! Adds third parties' components to a registry. Every pin is checked here, before anything is compiled or run.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};
use programgen_evidence::files;
use programgen_model::Policy;
use programgen_tree::Digest;
use serde_json::Value;

use super::lock::{Lock, Locked};
use super::{Component, OwnBudget, Registry, store};

/// A component that the user asked for.
#[derive(Clone, Debug)]
pub struct Wanted {
    path: PathBuf,
    pins: Vec<Digest>,
    settings: Option<Value>,
    budget: OwnBudget,
}

impl Wanted {
    /// Reads `FILE` or `FILE@sha256:HEX`.
    pub fn parse(text: &str) -> Result<Self> {
        let (path, pin) = text.rsplit_once("@sha256:").map_or((text, None), |(path, hex)| (path, Some(hex)));
        Ok(Self {
            path: path.into(),
            pins: pin.map(pin_of).into_iter().collect::<Result<_>>()?,
            settings: None,
            budget: OwnBudget::default(),
        })
    }

    /// The `[[check]]` tables of a policy that was read from `file`.
    pub fn in_policy(policy: &Policy, file: Option<&Path>) -> Result<Vec<Self>> {
        let wanted = |check: &programgen_model::policy::ThirdPartyCheck| {
            let mut wanted = Self::parse(&check.path)?;
            wanted.path = file.map(|file| file.with_file_name("")).unwrap_or_default().join(wanted.path);
            wanted.pins.extend(check.sha256.as_deref().map(pin_of).transpose()?);
            let budget = OwnBudget { max_trials: check.max_trials, max_seconds: check.max_seconds };
            Ok(Self { settings: Some(check.settings.clone().into()), budget, ..wanted })
        };
        policy.check.iter().map(wanted).collect()
    }

    pub fn load(&self) -> Result<Component> {
        let wasm = files::read(&self.path)?;
        let found = Digest::of(&wasm);
        let path = self.path.display();
        if let Some(pinned) = self.pins.iter().find(|pinned| **pinned != found) {
            bail!(
                "{path} is not the component that was pinned\npinned {pinned}\nfound  {found}\n\
                 If you trust this file, pin it as {path}@{found}"
            );
        }
        let mut component = Component::new(wasm).with_context(|| format!("{path} is no check"))?;
        component.path = Some(self.path.clone());
        component.settings.clone_from(&self.settings);
        component.budget = self.budget;
        Ok(component)
    }
}

fn pin_of(hex: &str) -> Result<Digest> {
    format!("sha256:{}", hex.trim_start_matches("sha256:")).parse().map_err(|error| anyhow!("{error}"))
}

impl Registry {
    /// Loads the built-in and the wanted components. With a lock, they must be exactly the components that it pins.
    pub fn assemble(wanted: &[Wanted], lock: Option<&Lock>) -> Result<Self> {
        let mut registry = Self::built_in()?;
        for wanted in wanted {
            let component = wanted.load()?;
            match registry.components.iter().find(|known| known.digest == component.digest && !known.built_in) {
                Some(known) => ensure!(
                    component.settings.is_none() || component.settings == known.settings,
                    "{} is in the policy twice, with different settings",
                    wanted.path.display()
                ),
                None => registry.add(component).with_context(|| format!("{} is refused", wanted.path.display()))?,
            }
        }
        if let Some(lock) = lock {
            registry.require_exactly(lock)?;
        }
        Ok(registry)
    }

    /// Compiles third parties' components early, so that an unusable component is a wrong call and not a verdict.
    pub fn compile_third_party(&self) -> Result<()> {
        for component in self.components.iter().filter(|component| !component.built_in) {
            let name = component.path.as_ref().map_or(component.digest.to_string(), |path| path.display().to_string());
            self.guest(component).with_context(|| format!("{name} can't be used"))?;
        }
        Ok(())
    }

    fn require_exactly(&mut self, lock: &Lock) -> Result<()> {
        for locked in &lock.components {
            let name = &locked.name;
            let pinned = locked.digest;
            match self.named(name).map(|component| component.digest) {
                Ok(found) if found == pinned => {}
                Ok(found) => bail!(
                    "the component {name} is not the one in the lock\npinned {pinned}\nfound  {found}\n\
                     Use what programgen {} locked, or write a new lock with `programgen checks lock`",
                    lock.version
                ),
                Err(_) if locked.built_in => {
                    bail!("the lock pins {name} at {pinned}, and this programgen has no {name}")
                }
                Err(_) => {
                    self.add(fetch(locked)?).with_context(|| format!("the locked component {name} is refused"))?
                }
            }
        }
        match self.components.iter().find(|component| lock.pins(component.digest).is_none()) {
            Some(extra) => bail!("the component {} ({}) is not in the lock", extra.declaration.name, extra.digest),
            None => Ok(()),
        }
    }
}

/// Loads a locked component from its path if that exists, and otherwise from the store.
fn fetch(locked: &Locked) -> Result<Component> {
    if let Some(path) = locked.path.clone().filter(|path| path.exists()) {
        return Wanted { path, pins: vec![locked.digest], settings: None, budget: OwnBudget::default() }.load();
    }
    let wasm = store::find(store::user_store().as_slice(), locked.digest);
    Component::new(
        wasm.with_context(|| format!("the locked component {} is not here; name it with --check", locked.name))?,
    )
}
