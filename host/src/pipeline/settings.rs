use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use anyhow::Result;
use programgen_downloads::Origins;
use programgen_evidence::mask::Mask;
use programgen_evidence::seal::SigningKey;
use programgen_model::{Level, Policy, RunOptions};
use programgen_tree::{Digest, Tree};

use crate::pipeline::recordings::Recordings;

/// What to verify with. Start from [`Settings::new`].
#[derive(Clone)]
#[non_exhaustive]
pub struct Settings {
    pub level: Level,
    pub policy: Policy,
    /// A folder with a generation record to use instead of the task's own.
    pub generation: Option<PathBuf>,
    /// Where the archives of official ProgramBench tasks are.
    pub blobs: Option<PathBuf>,
    /// A folder with `NAME/solve.sh` for the tasks that have no solution of their own.
    pub solutions: Option<PathBuf>,
    /// Run every step of a build, whatever is cached.
    pub rebuild: bool,
    /// Start no container and no review for a task that fails on its files alone.
    pub fail_fast: bool,
    pub(crate) options: RunOptions,
    pub(crate) env: BTreeMap<String, String>,
    pub(crate) build_args: BTreeMap<String, String>,
    secrets: OnceLock<Mask>,
    /// These files replace the task's `solution/`.
    pub(crate) solution: Option<Tree>,
    /// This build replaces the reference.
    pub(crate) oracle_override: Option<Arc<[u8]>>,
    /// The evidence whose downloads are replayed instead of fetched.
    pub(crate) recordings: Option<Recordings>,
    /// What the tasks of a batch have fetched.
    pub(crate) origins: Option<Arc<Origins>>,
    /// The tasks on which no check may run, by name, each with the reason.
    pub(crate) refusals: BTreeMap<String, String>,
    pub(crate) signing_key: Option<SigningKey>,
    /// How many checks of one task run at once.
    pub(crate) threads: usize,
}

impl Settings {
    pub fn new(level: Level, policy: Policy) -> Self {
        Self {
            level,
            policy,
            generation: None,
            blobs: None,
            solutions: None,
            rebuild: false,
            fail_fast: false,
            options: RunOptions::default(),
            env: BTreeMap::new(),
            build_args: BTreeMap::new(),
            secrets: OnceLock::new(),
            solution: None,
            oracle_override: None,
            recordings: None,
            origins: None,
            refusals: BTreeMap::new(),
            signing_key: None,
            threads: crate::system::cores(),
        }
    }

    /// Records no download, as `--offline` does. A task that needs one is then unverified.
    #[must_use]
    pub fn offline(mut self) -> Self {
        self.options.offline = true;
        self
    }

    /// Leaves out the checks that `--quick` leaves out.
    #[must_use]
    pub fn quick(mut self) -> Self {
        self.options.quick = true;
        self
    }

    /// Returns the values that no output may contain: those of `--env` and `--build-arg`, and the user's proxy
    /// settings.
    pub(crate) fn secrets(&self) -> Result<&Mask> {
        if let Some(secrets) = self.secrets.get() {
            return Ok(secrets);
        }
        let proxies = programgen_docker::proxy_secrets();
        let proxies = proxies.iter().map(|(name, value)| (name, value));
        let secrets = Mask::new(self.env.iter().chain(&self.build_args).chain(proxies))?;
        // A word that occurs in a built-in component, such as `testsuite`, is public, and masking it would break
        // checks.
        let secrets = programgen_components::built_in().fold(secrets, |mask, (_, wasm)| mask.without_words_in(wasm));
        Ok(self.secrets.get_or_init(|| secrets))
    }

    /// Makes the oracle and gold use another build. The run is then diagnostic.
    pub(crate) fn override_oracle(&mut self, file: &Path) -> Result<()> {
        let build = programgen_evidence::files::read(file)?;
        self.options.oracle_override = Some(Digest::of(&build).to_string());
        self.oracle_override = Some(build.into());
        Ok(())
    }
}
