use std::borrow::Cow;
use std::path::PathBuf;
use std::sync::OnceLock;

use anyhow::Result;
use programgen_model::Declaration;
use programgen_sandbox::{Guest, LoadError, Sandbox};
use programgen_tree::Digest;

use super::store;

/// A component's bytes, with their digest and what they declare.
#[derive(Clone)]
pub struct Component {
    pub wasm: Cow<'static, [u8]>,
    pub digest: Digest,
    pub declaration: Declaration,
    pub built_in: bool,
    /// The file from which a third party's component was read.
    pub path: Option<PathBuf>,
    /// The policy's settings for a third party's component.
    pub settings: Option<serde_json::Value>,
    pub budget: OwnBudget,
    guest: OnceLock<Result<Guest, LoadError>>,
    retained: OnceLock<()>,
}

/// What a third party's `[[check]]` table sets in place of the policy's `[planning]`.
#[derive(Clone, Copy, Debug, Default)]
pub struct OwnBudget {
    pub max_trials: Option<u32>,
    pub max_seconds: Option<u32>,
}

impl Component {
    pub fn new(wasm: Vec<u8>) -> Result<Self> {
        Self::declared(Digest::of(&wasm), wasm.into(), false)
    }

    pub(super) fn embedded(digest: [u8; 32], wasm: &'static [u8]) -> Result<Self> {
        Self::declared(Digest::from_bytes(digest), wasm.into(), true)
    }

    fn declared(digest: Digest, wasm: Cow<'static, [u8]>, built_in: bool) -> Result<Self> {
        let declaration = programgen_pack::declaration(&wasm)?;
        Ok(Self {
            wasm,
            digest,
            declaration,
            built_in,
            path: None,
            settings: None,
            budget: OwnBudget::default(),
            guest: OnceLock::new(),
            retained: OnceLock::new(),
        })
    }

    pub(super) fn load(&self, sandbox: &Sandbox) -> Result<&Guest, LoadError> {
        self.guest.get_or_init(|| sandbox.load(&self.wasm, self.digest)).as_ref().map_err(Clone::clone)
    }

    /// Keeps a copy in the user's store, so that its verdicts can be audited after an upgrade.
    pub fn retain(&self) {
        self.retained.get_or_init(|| {
            if let Err(error) = store::keep(self) {
                tracing::warn!("the component {} was not kept for later audits: {error:#}", self.declaration.name);
            }
        });
    }
}
