//! A third party's check whose plan a test spells out. guests/probe/src/planner.rs reads it.

use std::path::Path;

use serde_json::{Value, json};

use crate::{Folder, Output, Programgen, Scratch, Verification, repository};

pub const CHECK: &str = "probe-plan";

pub struct Planning {
    pub scratch: Scratch,
}

impl Planning {
    /// `declared` continues the check's table in checks.toml, and `policy` its table in the policy.
    pub fn new(declared: &str, settings: &Value, policy: &str) -> Self {
        let scratch = Scratch::new();
        scratch.write(
            "checks.toml",
            format!("name = 'probe'\n[[check]]\nid = '{CHECK}'\nlevel = 'full'\nplans = true\n{declared}"),
        );
        let pack = Programgen::new(["checks", "pack"]).arg(repository().join("fixtures/components/probe.wasm"));
        pack.current_dir(&scratch).run().exits(0);
        // JSON without null is TOML's inline form, but for the colons.
        let settings = settings.to_string().replace("\":", "\"=");
        scratch.write("policy.toml", format!("[[check]]\npath = 'probe.wasm'\nsettings = {settings}\n{policy}"));
        let planning = Self { scratch };
        planning.call(["checks", "lock", "--out", "lock.json"]).run().exits(0);
        planning
    }

    pub fn of(rounds: Value) -> Self {
        Self::new("", &json!({"rounds": rounds}), "")
    }

    pub fn call<const N: usize>(&self, arguments: [&str; N]) -> Programgen {
        Programgen::new(arguments).args(["--config", "policy.toml"]).current_dir(&self.scratch)
    }

    /// Runs the planning check alone.
    pub fn verify(&self, task: &Path) -> Verification {
        self.call(["verify", "--only", CHECK]).arg(task).verified()
    }

    /// Audits with no Docker.
    pub fn audit(&self, task: &Path, evidence: &Folder) -> Output {
        let call = self.call(["audit", "--lock", "lock.json"]).arg(evidence).arg("--task").arg(task);
        call.env("DOCKER_HOST", "unix:///nonexistent").run()
    }
}

/// A file in the folder of a trial that the check planned.
#[track_caller]
pub fn file_of(verification: &Verification, trial: &str, file: &str) -> String {
    verification.evidence.read(&format!("raw/controls/{CHECK}/{trial}/{file}"))
}

#[track_caller]
pub fn trial_of(verification: &Verification, trial: &str) -> Value {
    serde_json::from_str(&file_of(verification, trial, "trial.json")).unwrap()
}

/// What the check saw of a trial: its `score` and `tests`, and its footprint's `changes` and `read`.
#[track_caller]
pub fn seen<'a>(verification: &'a Verification, trial: &str) -> &'a Value {
    &verification.passed(CHECK).check(CHECK)["metrics"][trial]
}
