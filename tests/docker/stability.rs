//! `stability` with the real components and real containers.

use programgen_test_support::programbench::{self, Size, small_policy};
use programgen_test_support::{Folder, Programgen, Scratch, Verification, needs};

const CHECK: &str = "stability";

fn verify(task: &Folder, flags: &[&str]) -> Verification {
    needs::docker();
    Verification::of(task, &[&["--only", CHECK], flags].concat())
}

/// The sound task on one CPU, with a grader that passes if this shell condition holds.
fn task_that_needs(scratch: &Scratch, condition: &str) -> Folder {
    let task = scratch.fixture("harbor/sound");
    task.append("task.toml", "\n[environment]\ncpus = 1\nmemory_mb = 256\n");
    let grader = format!("#!/bin/bash\nif {condition}; then echo 1; else echo 0; fi >/logs/verifier/reward.txt\n");
    task.script("tests/test.sh", &grader);
    task
}

#[test]
fn a_steady_task_withstands_all_strains_in_one_trial() {
    let scratch = Scratch::new();
    let verification = verify(&task_that_needs(&scratch, "true"), &["--repeat", "2"]);
    let metrics = &verification.passed(CHECK).check(CHECK)["metrics"];
    assert!(metrics["cpus"] == 1 && metrics["runs"] == 3 && metrics["test_limit_seconds"] == 120.0, "{metrics}");
    assert_eq!(std::fs::read_dir(verification.evidence.join("raw/controls/stability")).unwrap().count(), 3);
}

/// The machine must have two CPUs or more.
#[test]
fn the_cpus_the_shell_and_the_date_are_each_blamed_and_an_audit_agrees() {
    let scratch = Scratch::new();
    let now = std::time::UNIX_EPOCH.elapsed().unwrap().as_secs();
    let is_running = "grep -q '^State:.[RSD]' /proc/$(cat /app/pid)/status";
    let task = task_that_needs(&scratch, &format!("(($(nproc) > 1 && $(date +%s) < {now} + 10 ** 7)) && {is_running}"));
    task.append("solution/solve.sh", "sleep 600 &\necho $! >/app/pid\n");
    let verification = verify(&task, &[]);
    verification.failed(CHECK, "fails_on_declared_cpus");
    verification.finding(CHECK, "service_dies_with_shell");
    verification.finding(CHECK, "depends_on_date");
    Programgen::new(["audit"]).arg(&verification.evidence).arg("--task").arg(&task).run().exits(0);
}

#[test]
fn a_score_that_changes_between_reruns_fails() {
    let scratch = Scratch::new();
    let task = task_that_needs(&scratch, "true");
    task.script("tests/test.sh", "#!/bin/bash\necho 0.$RANDOM$RANDOM >/logs/verifier/reward.txt\n");
    verify(&task, &["--repeat", "2"]).failed(CHECK, "score_changes");
}

#[test]
fn a_programbench_task_is_repeated_too() {
    let scratch = Scratch::new();
    let task = programbench::task(&scratch, Size::Small);
    let verification = verify(&task, &["--repeat", "1", "--config", &small_policy()]);
    assert_eq!(verification.passed(CHECK).check(CHECK)["metrics"]["runs"], 3);
}
