//! The Docker controls, with real containers.

mod downloads;
mod engine;
mod faults;
mod fixtures;
mod footprints;
mod grading;
mod masking;
mod network;
mod outside;
mod planned;
mod snapshots;
mod trial;

use programgen_test_support::{Folder, Programgen, Scratch, Verification, needs};

const ALL: &str = "gold,rerun,dummy";

/// The least that is a sound task: no build and no Python. Tests give it a defect.
struct Tiny {
    task: Folder,
    scratch: Scratch,
}

impl Tiny {
    const PAYS_FOR_WORK: &str = "if [[ -e /tmp/done ]]; then echo 1; else echo 0; fi >/logs/verifier/reward.txt";

    fn new() -> Self {
        needs::docker();
        let scratch = Scratch::new();
        let task = scratch.folder("tiny é");
        task.write("instruction.md", "Make /tmp/done.\n");
        std::fs::create_dir(task.join("environment")).unwrap();
        Self { task, scratch }.config("").solution("touch /tmp/done").tests(Self::PAYS_FOR_WORK)
    }

    /// Continues the `[environment]` table.
    fn config(self, more: &str) -> Self {
        self.task.write("task.toml", format!("[environment]\ndocker_image = \"programgen-fixtures:1\"\n{more}\n"));
        self
    }

    fn dockerfile(self, text: &str) -> Self {
        self.task
            .replace("task.toml", "docker_image = \"programgen-fixtures:1\"", "")
            .write("environment/Dockerfile", text);
        self
    }

    fn solution(self, script: &str) -> Self {
        self.file("solution/solve.sh", &format!("#!/bin/bash\n{script}\n"))
    }

    fn tests(self, script: &str) -> Self {
        self.file("tests/test.sh", &format!("#!/bin/bash\n{script}\n"))
    }

    fn file(self, path: &str, text: &str) -> Self {
        self.task.write(path, text);
        self
    }

    fn command(&self, checks: &str) -> Programgen {
        Programgen::new(["verify", "--only", checks]).arg(&self.task)
    }

    #[track_caller]
    fn verify(&self, checks: &str) -> Verification {
        self.command(checks).verified()
    }
}

/// A file of the gold control.
#[track_caller]
fn of_gold(verification: &Verification, file: &str) -> String {
    verification.evidence.read(&format!("raw/controls/gold/{file}"))
}

fn gold_trial(verification: &Verification) -> programgen_trial::Trial {
    serde_json::from_str(&of_gold(verification, "trial.json")).unwrap()
}
