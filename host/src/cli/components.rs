//! The flags that choose the policy and the components.

use std::path::PathBuf;

use anyhow::Result;
use programgen_model::Policy;

use crate::pipeline::policy::{load_policy, policy_file};
use crate::pipeline::registry::Registry;
use crate::pipeline::registry::lock::Lock;
use crate::pipeline::registry::third_party::Wanted;

#[derive(clap::Args)]
pub struct Components {
    /// The policy [default: programgen/config.toml in your configuration folder]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,

    /// Add a third party's check, pinned if a hash follows
    #[arg(long, value_name = "FILE[@sha256:HEX]")]
    check: Vec<String>,
}

impl Components {
    /// The policy, and the built-in components with those that it and `--check` add.
    pub fn load(&self, lock: Option<&Lock>) -> Result<(Policy, Registry)> {
        let policy = load_policy(self.config.as_deref())?;
        let mut wanted = Wanted::in_policy(&policy, policy_file(self.config.as_deref()).as_deref())?;
        wanted.extend(self.check.iter().map(|text| Wanted::parse(text)).collect::<Result<Vec<_>>>()?);
        Ok((policy, Registry::assemble(&wanted, lock)?))
    }
}
