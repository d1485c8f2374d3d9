//! Tracks the outside images that a task uses, and looks up which image a name refers to now.

use std::collections::{BTreeSet, HashMap};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use programgen_dockerfiles::dockerfile::Dockerfile;
use tokio::sync::OnceCell;

use crate::image::is_reference;
use crate::registry::registry_of;
use crate::{Build, Engine, dockerfile};

const REGISTRY_TIMEOUT: Duration = Duration::from_secs(20);

#[derive(Clone, Default)]
pub struct Bases {
    pub names: BTreeSet<String>,
    /// `names` may lack an input, because a build uses something that can't be named before it runs.
    pub incomplete: bool,
}

impl Bases {
    pub fn add_those_of(&mut self, build: &Build) {
        let file = Dockerfile::parse(&build.context.read(&build.dockerfile).unwrap_or_default());
        match dockerfile::outside_images(&file) {
            Some(names) => self.names.extend(names),
            None => self.incomplete = true,
        }
    }
}

/// Caches digests from registries. Registries limit requests, so each name is looked up once.
#[derive(Default)]
pub(crate) struct RegistryDigests(Mutex<HashMap<String, Arc<OnceCell<Option<String>>>>>);

impl Engine {
    /// Returns the ID of the image with this name. BuildKit doesn't tag what it pulls, so this falls back to the
    /// registry's digest.
    pub async fn identify(&self, name: &str) -> Option<String> {
        if let Some((_, digest)) = name.split_once('@') {
            return Some(digest.to_owned());
        }
        if !is_reference(name) {
            return None;
        }
        if let Some(image) = self.local_image(name).await.ok()? {
            return Some(image.id.clone());
        }
        let known = &self.0.registry_digests.0;
        let digest = Arc::clone(known.lock().unwrap_or_else(PoisonError::into_inner).entry(name.into()).or_default());
        let ask = || async {
            let login = self.interruptible(self.0.logins.of(registry_of(name))).await.ok()?;
            let request =
                self.call("look up an image", self.docker().inspect_registry_image(name, login.credentials()));
            self.within(REGISTRY_TIMEOUT, "looking up an image", request).await.ok()?.descriptor.digest
        };
        digest.get_or_init(ask).await.clone()
    }
}
