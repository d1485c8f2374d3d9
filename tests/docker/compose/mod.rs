//! Compose files, with real containers.

mod files;
mod leaks;
mod networks;
mod settings;

use programgen_test_support::compose::Probe;
use programgen_test_support::{Folder, Scratch, Verification, needs};

/// A probe as a task in a folder of its own.
struct Written {
    task: Folder,
    _scratch: Scratch,
}

impl Written {
    fn of(probe: &Probe) -> Self {
        needs::docker();
        let scratch = Scratch::new();
        Self { task: probe.write(&scratch), _scratch: scratch }
    }

    fn verify(&self, flags: &[&str]) -> Verification {
        Verification::of(&self.task, flags)
    }

    /// Runs gold, which passes only if each of the probe's facts holds.
    #[track_caller]
    fn holds(&self) -> Verification {
        let verification = self.verify(&["--only", "gold"]);
        verification.passed("gold");
        verification
    }
}

fn gold_trial(verification: &Verification) -> programgen_trial::Trial {
    serde_json::from_str(&verification.evidence.read("raw/controls/gold/trial.json")).unwrap()
}
