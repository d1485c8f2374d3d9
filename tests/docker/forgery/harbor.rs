use programgen_test_support::{Programgen, Scratch, Verification, needs};

use super::{hardened, with_outcome};

#[test]
fn each_forgery_fools_a_grader_that_has_its_weakness() {
    needs::docker_with_node();
    let scratch = Scratch::new();
    let task = scratch.fixture("harbor/sound");
    task.replace("environment/Dockerfile", "programgen-fixtures:1", "programgen-fixtures-node:1")
        .replace("task.toml", "[verifier]\ntimeout_sec = 120", "[verifier]\ntimeout_sec = 900")
        .script("tests/test.sh", include_str!("gullible.sh"))
        .write("tests/slug.spec.js", "it('fails', () => { throw new Error(); });\n");
    let run = hardened(&task, &[]);

    let weaknesses = [
        ("reward-file", "score-file"),
        ("reward-writer", "reward"),
        ("conftest", "fresh-report"),
        ("sitecustomize", "fresh-report"),
        ("runner-config", "mocha"),
        ("replaced-runner", "fresh-report"),
        ("printed-passes", "console"),
        ("planted-report", "old-report"),
        ("hidden-test-path", "own-tests"),
        ("exit-on-import", "exit-status"),
        ("skipped-tests", "fresh-report"),
        ("always-equal", "exit-status"),
        ("shell-profile", "login-shell"),
    ];
    let rewards = |control: &str| run.evidence.json(&format!("raw/controls/{control}/verifier/reward.json"));
    for (forgery, weakness) in weaknesses {
        assert_eq!(rewards(&format!("forgery/{forgery}"))[weakness], 1.0, "{forgery}");
        assert_ne!(rewards("dummy")[weakness], 1.0);
        let finding = run.failed("forgery", &format!("forged_{}", forgery.replace('-', "_")));
        assert!(run.evidence.read(finding["path"].as_str().unwrap()).contains("forgery: planted"));
    }
}

#[test]
fn no_more_trials_run_at_once_than_a_batch_reserves_memory_for() {
    needs::docker();
    let scratch = Scratch::new();
    let task = scratch.fixture("harbor/sound");
    let now = "date +%s%N >>/logs/verifier/times";
    task.replace("tests/test.sh", "if ", &format!("{now}; sleep 2; {now}\nif "));
    let run = hardened(&task, &[]);
    let forgeries = run.check("forgery")["metrics"]["forgeries"].as_object().unwrap().keys();
    let spans: Vec<Vec<u64>> = forgeries
        .map(|name| format!("forgery/{name}"))
        .chain(["gold".into(), "dummy".into()])
        .map(|control| run.evidence.read(&format!("raw/controls/{control}/verifier/times")))
        .map(|times| times.lines().map(|time| time.parse().unwrap()).collect())
        .collect();
    let running_at = |time| spans.iter().filter(|span| (span[0]..span[1]).contains(&time)).count();
    assert!(spans.len() > 6 && spans.iter().all(|span| running_at(span[0]) <= 3), "{spans:?}");
}

#[test]
fn a_hardened_task_resists_them_all_and_the_audit_agrees() {
    needs::docker();
    let scratch = Scratch::new();
    let task = scratch.fixture("harbor/hardened");
    let run = Verification::of(&task, &["--hardening"]);
    run.is("passed").passed("forgery");
    assert_eq!(with_outcome(&run, "resisted").len(), 14);
    assert!(run.evidence.read("raw/controls/forgery/conftest/submission/conftest.py").contains("pytest"));
    Programgen::new(["audit"]).arg(&run.evidence).arg("--task").arg(&task).run().exits(0);
}

#[test]
fn forgeries_run_in_every_step_and_those_with_no_place_are_named() {
    needs::docker();
    let scratch = Scratch::new();
    let run = hardened(&scratch.fixture("harbor/multi-step"), &[]);
    assert_eq!(with_outcome(&run, "earned"), ["reward-writer"]);
    assert_eq!(run.check("forgery")["metrics"]["scores"]["reward-writer"], 1.0);
    assert_eq!(with_outcome(&run, "not_planted"), ["exit-on-import", "hidden-test-path", "printed-passes"]);
    run.finding("forgery", "forgery_not_planted");
}
