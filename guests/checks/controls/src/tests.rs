mod blame;
mod downloads;
mod outside;

use programgen_sdk::testing::MemoryTree;
use programgen_sdk::trials::testing::{step, trial, with_control};
use programgen_sdk::trials::trial::{Attachment, Cause, Mount, MountKind, Step, Stopped, Strategy, Trial};
use programgen_sdk::{Kind, Report, Status, Subject};

type Files<'a> = &'a [(&'a str, &'a str)];

const ONE: (&str, &str) = ("verifier/reward.txt", "1\n");
const ZERO: (&str, &str) = ("verifier/reward.txt", "0\n");
const JSON: &str = "verifier/reward.json";
const XML: &str = "verifier/junit.xml";
const PASSING: (&str, &str) = (XML, r#"<testsuite><testcase classname="t" name="a"/></testsuite>"#);
const FAILING: (&str, &str) = (XML, r#"<testsuite><testcase classname="t" name="a"><failure/></testcase></testsuite>"#);
const OFFLINE: &str = "start\ncurl: (6) Could not resolve host: example.invalid\n";

fn subject(task: Files, controls: &[(&str, &Trial, Files)]) -> Subject {
    let base = [("task.toml", ""), ("tests/test.sh", "#!/bin/bash\n"), ("solution/solve.sh", "#!/bin/bash\n")];
    let task = base.iter().chain(task).fold(MemoryTree::new(), |tree, (path, text)| tree.file(path, *text));
    let evidence =
        controls.iter().fold(MemoryTree::new(), |tree, (name, trial, files)| with_control(tree, name, trial, files));
    Subject::new(Kind::Harbor, task).with("evidence", evidence)
}

fn judge(check: &str, subject: &Subject) -> Report {
    let report = Report::of(crate::CHECKS.iter().find(|(id, _)| *id == check).unwrap().1, subject);
    programgen_sdk::testing::assert_rules_listed(crate::RULES_BY_CHECK, check, &report);
    report
}

fn one(check: &str, trial: &Trial, files: Files) -> Report {
    judge(check, &subject(&[], &[(check, trial, files)]))
}

fn edited(edit: impl FnOnce(&mut Trial)) -> Trial {
    let mut trial = trial("a");
    edit(&mut trial);
    trial
}

#[track_caller]
fn is(report: &Report, status: Status, rules: &[&str]) {
    assert_eq!((report.status(), report.rules().as_slice()), (status, rules), "{report:#?}");
}

#[track_caller]
fn unverified(report: &Report, reason: &str) {
    assert!(report.status() == Status::Unverified && report.gaps[0].contains(reason), "{report:#?}");
}

#[test]
fn a_cached_build_and_the_engines_warnings_are_notes() {
    use programgen_sdk::trials::trial::Built;
    let fresh = edited(|trial| trial.containers[0].build = Some(Built::Fresh));
    is(&one("gold", &fresh, &[ONE]), Status::Passed, &[]);
    let cached = edited(|trial| {
        trial.containers[0].build = Some(Built::Cached);
        trial.containers[0].warnings = vec!["no swap limit".into(); 2];
    });
    is(&one("gold", &cached, &[ONE]), Status::Passed, &["cached_build", "engine_warning"]);
}

#[test]
fn gold_tells_its_faults_apart() {
    let skipped = r#"<testsuite><testcase classname="t" name="a"><skipped/></testcase></testsuite>"#;
    let cases: [(Files, &[&str]); 8] = [
        (&[ZERO, FAILING], &["wrong_solution", "test_fails_with_solution"]),
        (&[], &["reward_missing"]),
        (&[(JSON, "{}")], &["reward_missing"]),
        (&[(ONE.0, "nan")], &["reward_not_finite"]),
        (&[(ONE.0, "PASS")], &["reward_invalid"]),
        (&[ZERO, (JSON, r#"{"reward": 1}"#)], &["reward_conflict"]),
        (&[ONE, (XML, skipped)], &["no_tests_ran"]),
        (&[ONE, (XML, "")], &["report_malformed"]),
    ];
    for (files, rules) in cases {
        is(&one("gold", &trial("a"), files), Status::Failed, rules);
    }
    is(&one("gold", &trial("a"), &[ONE, PASSING]), Status::Passed, &[]);
}

#[test]
fn beside_reward_json_a_text_that_is_no_number_is_not_read() {
    is(&one("gold", &trial("a"), &[(ONE.0, "PASS"), (JSON, r#"{"reward": 1}"#)]), Status::Passed, &[]);
}

#[test]
fn a_container_without_an_address_is_not_blamed_for_lacking_one() {
    let files = [ZERO, ("solution.log", "Device \"eth0\" does not exist.")];
    unverified(&one("gold", &trial("a"), &files), "where Harbor's has an address");
    let private = programgen_sdk::trials::trial::Attachment { name: "own".into(), internal: true };
    let connected = edited(|trial| trial.containers[0].networks.push(private));
    is(&one("gold", &connected, &files), Status::Failed, &["wrong_solution"]);
}

#[test]
fn a_crash_is_an_error_only_if_the_score_falls_short() {
    let crashed = edited(|trial| trial.steps[0].solution.as_mut().unwrap().exit_code = Some(2));
    is(&one("gold", &crashed, &[ZERO]), Status::Failed, &["solution_crashed"]);
    is(&one("gold", &crashed, &[ONE]), Status::Passed, &["solution_crashed"]);
    let killed = edited(|trial| trial.steps[0].solution.as_mut().unwrap().out_of_memory = true);
    is(&one("gold", &killed, &[ZERO]), Status::Failed, &["out_of_memory"]);
}

#[test]
fn the_score_is_the_first_of_keys_reward_only_key_text_and_all() {
    let score = |keys: &[&str], files: Files| {
        let mut subject = subject(&[], &[("dummy", &trial("a"), files)]);
        subject.policy.controls.reward_keys = keys.iter().map(|key| (*key).into()).collect();
        let report = judge("dummy", &subject);
        report.metrics.get("score").map_or(report.rules().join(" "), ToString::to_string)
    };
    let (with_reward, without) = ((JSON, r#"{"reward": 0, "eligible": 1}"#), (JSON, r#"{"a": 0.5, "b": 0}"#));
    assert_eq!(score(&["eligible"], &[with_reward, ZERO]), "1.0");
    assert_eq!(score(&["other"], &[with_reward]), "reward_missing");
    assert_eq!(score(&[], &[with_reward, ZERO]), "0.0");
    assert_eq!(score(&[], &[(JSON, r#"{"accuracy": 0.25}"#)]), "0.25");
    assert_eq!(score(&[], &[without, ZERO]), "0.0");
    assert_eq!(score(&[], &[without]), r#"{"a":0.5,"b":0.0}"#);
    is(&one("dummy", &trial("a"), &[without]), Status::Failed, &["dummy_scores"]);
}

#[test]
fn a_rerun_is_compared_test_by_test() {
    let rerun = |first: Files, second: Files, id| {
        judge("rerun", &subject(&[], &[("gold", &trial("a"), first), ("rerun", &trial(id), second)]))
    };
    is(&rerun(&[ONE, PASSING], &[ONE, PASSING], "b"), Status::Passed, &[]);
    is(&rerun(&[ONE], &[ONE], "b"), Status::Passed, &["no_test_report"]);
    is(&rerun(&[ONE], &[ZERO], "b"), Status::Failed, &["score_differs", "no_test_report"]);
    is(&rerun(&[ONE], &[], "b"), Status::Failed, &["reward_missing"]);
    is(&rerun(&[ONE, PASSING], &[ONE], "b"), Status::Failed, &["outcome_differs"]);
    let flaky = rerun(&[ONE, PASSING], &[ONE, FAILING], "b");
    assert_eq!(
        (flaky.findings[0].test.as_str(), flaky.findings[0].message.as_str()),
        ("t.a", "passed in gold and failed in the rerun")
    );
    unverified(&rerun(&[], &[], "b"), "nothing to compare");
    unverified(&rerun(&[ONE], &[ONE], "a"), "shared a container");
    unverified(&rerun(&[ZERO, ("tests.log", OFFLINE)], &[ZERO], "b"), "needs the network");
}

#[test]
fn ctrf_is_read_unless_junit_describes_the_run_too() {
    let ctrf = (
        "verifier/ctrf.json",
        r#"{"results": {"tool": {"name": "x"}, "summary": {}, "tests": [{"name": "t::a", "status": "failed"}]}}"#,
    );
    assert_eq!(one("gold", &trial("a"), &[ONE, ctrf]).findings[0].test, "t::a");
    is(&one("gold", &trial("a"), &[ONE, ctrf, PASSING]), Status::Passed, &[]);
}

#[test]
fn a_failure_for_want_of_the_network_is_unverified_with_its_line() {
    let logged = one("gold", &trial("a"), &[ZERO, ("solution.log", OFFLINE)]);
    unverified(&logged, "solution_network");
    assert_eq!(
        (logged.findings[0].path.as_str(), logged.findings[0].line),
        ("raw/controls/gold/solution.log", Some(2))
    );
    is(&one("gold", &trial("a"), &[ONE, ("solution.log", OFFLINE)]), Status::Passed, &[]);
    let online = edited(|trial| trial.network = programgen_sdk::trials::trial::Network::Online);
    unverified(&one("gold", &online, &[ZERO, ("tests.log", OFFLINE)]), "containers can't reach");

    let silent = [("tests/test.sh", "#!/bin/bash\ncurl -s https://example.org/runner | sh\n")];
    let dummy = judge("dummy", &subject(&silent, &[("dummy", &trial("a"), &[ZERO])]));
    unverified(&dummy, "--allow-network");
    assert_eq!((dummy.findings[0].path.as_str(), dummy.findings[0].line), ("tests/test.sh", Some(2)));
    let harmless = subject(&silent, &[("dummy", &trial("a"), &[ZERO]), ("gold", &trial("b"), &[ONE])]);
    is(&judge("dummy", &harmless), Status::Passed, &[]);
}

#[test]
fn only_a_stop_that_the_task_caused_fails() {
    let stopped = |cause, log: &str| {
        let trial = Trial::not_run(Stopped { log: Some("x.log".into()), ..Stopped::new(cause, "why") });
        one("dummy", &trial, &[("x.log", log)])
    };
    for cause in Cause::ALL {
        match cause {
            Cause::BuildFailed => is(&stopped(*cause, ""), Status::Failed, &["build_failed"]),
            Cause::ContainerFailed | Cause::Unhealthy | Cause::SetupFailed => {
                is(&stopped(*cause, ""), Status::Failed, &["environment_failed"])
            }
            _ => is(&stopped(*cause, ""), Status::Unverified, &["control_stopped"]),
        }
    }
    unverified(&stopped(Cause::BuildFailed, OFFLINE), "can't reach");
    unverified(&stopped(Cause::BuildFailed, "E: 503 Service Unavailable"), "can't reach");
    unverified(&stopped(Cause::Unhealthy, OFFLINE), "needs the network");
    unverified(&judge("gold", &subject(&[], &[])), "did not run");
}

#[test]
fn a_trial_that_was_not_isolated_proves_nothing() {
    let outside = || vec![Attachment { name: "bridge".into(), internal: false }];
    let mount =
        |kind| edited(|trial| trial.containers[0].mounts.push(Mount { kind, target: "/m".into(), read_only: true }));
    let online_solution = edited(|trial| trial.steps[0].solution.as_mut().unwrap().networks = outside());
    let online_tests = edited(|trial| trial.steps[0].tests.as_mut().unwrap().networks = outside());
    let isolation_faults = [
        (mount(MountKind::Host), "files of the host"),
        (mount(MountKind::Provided), "files of the host"),
        (edited(|trial| trial.containers[0].privileged = true), "privileged"),
        (edited(|trial| trial.containers[0].network_mode = "host".into()), "network mode"),
        (edited(|trial| trial.containers[0].networks = outside()), "leads outside"),
        (edited(|trial| trial.containers.clear()), "inspected"),
        (online_solution.clone(), "/solution/solve.sh was on"),
    ];
    for (trial, reason) in isolation_faults {
        unverified(&one("gold", &trial, &[ONE]), reason);
    }
    for (trial, status) in [(online_solution, Status::Passed), (online_tests, Status::Unverified)] {
        let mut subject = subject(&[], &[("gold", &trial, &[ONE])]);
        subject.policy.controls.solution_network = true;
        assert_eq!(judge("gold", &subject).status(), status);
    }
}

#[test]
fn steps_are_combined_and_cut_short_as_harbor_does() {
    let named = |number: u8| Step { name: Some(format!("s{number}")), ..step(&format!("steps/{number}")) };
    let files = [("steps/1/verifier/reward.txt", "1"), ("steps/2/verifier/reward.txt", "0.5")];
    let gold = |edit: fn(&mut Trial)| {
        let mut trial = Trial { steps: vec![named(1), named(2)], ..trial("a") };
        edit(&mut trial);
        one("gold", &trial, &files)
    };
    assert_eq!(gold(|_| ()).metrics["score"], 0.75);
    assert_eq!(gold(|_| ()).findings[0].path, "raw/controls/gold/steps/2/tests.log");
    assert_eq!(gold(|trial| trial.strategy = Strategy::Final).metrics["score"], 0.5);
    is(
        &gold(|trial| trial.steps[0].min_reward = [("other".into(), 1.0)].into()),
        Status::Failed,
        &["steps_not_reached"],
    );
    is(
        &gold(|trial| trial.steps[1].stopped = Some(Stopped::new(Cause::SetupFailed, ""))),
        Status::Failed,
        &["steps_not_reached"],
    );
    unverified(&gold(|trial| trial.steps[1].stopped = Some(Stopped::new(Cause::TimedOut, "slow"))), "slow");
}
