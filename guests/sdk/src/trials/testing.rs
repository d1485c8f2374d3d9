//! Trials for native tests of a check.

use programgen_trial::{Container, ContainerRole, Phase, Step, TRIAL_FILE, Trial, folder};

use crate::paths;
use crate::testing::MemoryTree;

/// A script that exited with status 0.
pub fn phase(script: &str, log: &str) -> Phase {
    Phase { script: script.into(), exit_code: Some(0), log: log.into(), ..Phase::default() }
}

/// A step whose solution and tests ran, with its files in `folder`.
pub fn step(folder: &str) -> Step {
    Step {
        solution: Some(phase("/solution/solve.sh", &paths::join(folder, "solution.log"))),
        tests: Some(phase("/tests/test.sh", &paths::join(folder, "tests.log"))),
        verifier: paths::join(folder, "verifier"),
        ..Step::default()
    }
}

/// A trial with one [`step`], in an offline container with this ID.
pub fn trial(container: &str) -> Trial {
    let agent = Container {
        role: ContainerRole::Agent,
        service: "main".into(),
        id: container.into(),
        image: "sha256:0".into(),
        privileged: false,
        network_mode: "none".into(),
        networks: Vec::new(),
        mounts: Vec::new(),
        build: None,
        warnings: Vec::new(),
    };
    Trial { containers: vec![agent], steps: vec![step("")], ..Trial::default() }
}

/// Adds a control to the evidence. `files` have paths such as `verifier/reward.txt`. A log that is not among them is
/// empty.
pub fn with_control(evidence: MemoryTree, name: &str, trial: &Trial, files: &[(&str, &str)]) -> MemoryTree {
    let json = serde_json::to_string(trial).unwrap_or_default();
    let phases = trial.steps.iter().flat_map(|step| [&step.setup, &step.solution, &step.tests]).flatten();
    let all =
        phases.map(|phase| (phase.log.as_str(), "")).chain(files.iter().copied()).chain([(TRIAL_FILE, json.as_str())]);
    all.fold(evidence, |evidence, (path, text)| evidence.file(&paths::join(&folder(name), path), text))
}
