use programgen_sdk::trials::testing::{trial, with_control};
use programgen_sdk::trials::trial::{Cause, Stopped, Trial};

use super::*;

/// Evidence of a measuring run that left this coverage report. An empty text leaves no report.
fn measured(coverage: &str) -> MemoryTree {
    let files = [("verifier/coverage.lcov", coverage)];
    with_control(MemoryTree::new(), "coverage", &trial("coverage"), if coverage.is_empty() { &[] } else { &files })
}

/// Runs a check on controls, each given as its name, reward and report. An empty text leaves that file out.
fn replay(id: &str, task: MemoryTree, controls: &[(&str, &str, &str)]) -> Report {
    let evidence = controls.iter().fold(measured(RECORDED_LCOV), |evidence, (name, reward, report)| {
        let files = [("verifier/reward.txt", *reward), ("verifier/junit.xml", *report)];
        with_control(
            evidence,
            name,
            &trial(name),
            &files.into_iter().filter(|(_, text)| !text.is_empty()).collect::<Vec<_>>(),
        )
    });
    judge(id, &Subject::new(Kind::Nl2repo, task).with("evidence", evidence))
}

fn gold(reward: &str, report: &str) -> Report {
    replay("gold", sound(), &[("gold", reward, report)])
}

#[test]
fn gold_must_repeat_the_record() {
    assert_eq!(gold("1", &reference_run()).summary, "the reference solution passes 2 of 2 tests, as recorded");
    passes(&gold("1", &reference_run()));
    let worse = gold("0.5", &junit(&[("one", ""), ("two", "error"), ("later", "skipped")]));
    fails(&worse, "gold_below_record", "scores 0.5, but the record has 1");
    fails(&worse, "replay_mismatch", "errors: generation.json has 0, but the replay gives 1");
    fails(&worse, "outcome_differs", "two passed in the record and had an error in the replay");
    assert!(!worse.rules().contains(&"reward_miscounted"));
}

#[test]
fn gold_expects_the_recorded_rate_and_not_a_full_score() {
    let names: Vec<String> = (0..20).map(|number| format!("t{number}")).collect();
    let cases: Vec<_> = names.iter().map(|name| (name.as_str(), if name == "t0" { "failure" } else { "" })).collect();
    let task = || recorded(unrecorded().without(LISTING).file(JUNIT, junit(&cases)));
    passes(&replay("gold", task(), &[("gold", "0.95", &junit(&cases))]));
    fails(&replay("gold", task(), &[("gold", "1", &junit(&cases))]), "reward_miscounted", "19 of 20 passed");

    let names: Vec<&str> = names.iter().map(String::as_str).collect();
    let imported = unrecorded().file(programgen_record::nl2repo::GRADER_SETTINGS, "{}");
    let imported = imported.file("task.toml", "[metadata]\nlanguage = \"python\"\nexpected_test_count = 20\n");
    let imported = recorded(imported.file(LISTING, listing(&names)).file(JUNIT, junit(&cases)));
    passes(&run("contract", imported.clone()));
    passes(&replay("gold", imported.clone(), &[("gold", "1", &junit(&cases))]));
    fails(
        &replay("gold", imported.clone(), &[("gold", "0.95", &junit(&cases))]),
        "reward_miscounted",
        "19 of 19 passed",
    );
    let passing = r#"{"tests": [], "reference_failures": ["tests.test_a.t1"]}"#;
    fails(
        &run("contract", imported.file(DENOMINATOR, passing)),
        "denominator_mismatch",
        "t1 is left out by the grader",
    );
}

#[test]
fn gold_compares_fresh_coverage_with_the_record() {
    let run = reference_run();
    let gold = |evidence, more: &[(&str, &str)]| {
        let files = [&[("verifier/reward.txt", "1"), ("verifier/junit.xml", &run)], more].concat();
        let evidence = with_control(evidence, "gold", &trial("gold"), &files);
        judge("gold", &Subject::new(Kind::Nl2repo, sound()).with("evidence", evidence))
    };
    let lines = |covered| {
        let counts: String = (1..=100).map(|line| format!("DA:{line},{}\n", u8::from(line <= covered))).collect();
        format!("SF:pkg/__init__.py\n{counts}end_of_record\n")
    };
    assert_eq!(gold(measured(RECORDED_LCOV), &[]).metrics["line_coverage"], 0.75);
    passes(&gold(measured(&lines(73)), &[]));
    for covered in [72, 78] {
        let both = format!("3 of 4 lines (75%) covered, but the replay gives {covered} of 100 lines");
        fails(&gold(measured(&lines(covered)), &[]), "coverage_differs", &both);
    }
    unverified(&gold(measured(""), &[]), "left no coverage.lcov");
    unverified(&gold(MemoryTree::new(), &[]), "the coverage control did not run");

    let stopped = |cause| with_control(MemoryTree::new(), "coverage", &Trial::not_run(Stopped::new(cause, "why")), &[]);
    unverified(&gold(stopped(Cause::EngineFailed), &[]), "why");
    finds(&gold(stopped(Cause::Unsupported), &[]), Status::Passed, "coverage_not_replayed", "no coverage.lcov");
    let own_grader = gold(stopped(Cause::Unsupported), &[("verifier/coverage.lcov", &lines(10))]);
    fails(&own_grader, "coverage_differs", "10 of 100");
}

#[test]
fn a_reward_is_recounted_over_the_recorded_tests() {
    fails(&gold("1", &junit(&[("one", "")])), "reward_miscounted", "1 of 2 passed, which is 0.5");
    fails(&gold("1", &junit(&[("one", ""), ("extra", ""), ("later", "skipped")])), "reward_miscounted", "1 of 2");
    unverified(&gold("1", ""), "no test report");
    fails(&gold("0", ""), "gold_below_record", "scores 0");
    fails(&gold("", &reference_run()), "reward_missing", "wrote neither");
}

#[test]
fn a_full_disk_is_not_the_tasks_fault() {
    let full = [("verifier/reward.txt", "0"), ("tests.log", "cp: error writing 'a': No space left on device")];
    let evidence =
        ["gold", "dummy"].iter().fold(MemoryTree::new(), |tree, name| with_control(tree, name, &trial(name), &full));
    let evidence = with_control(evidence, "rerun", &trial("rerun"), &[("verifier/reward.txt", "1")]);
    for id in ["gold", "rerun", "dummy"] {
        unverified(
            &judge(id, &Subject::new(Kind::Nl2repo, sound()).with("evidence", evidence.clone())),
            "disk was full",
        );
    }
}

#[test]
fn a_control_that_did_not_run_is_unverified() {
    let stopped = Trial::not_run(Stopped::new(Cause::NoDocker, "no engine answers"));
    let evidence =
        ["gold", "rerun", "dummy"].iter().fold(MemoryTree::new(), |tree, name| with_control(tree, name, &stopped, &[]));
    for id in ["gold", "rerun", "dummy"] {
        unverified(&replay(id, sound(), &[]), "did not run");
        unverified(
            &judge(id, &Subject::new(Kind::Nl2repo, sound()).with("evidence", evidence.clone())),
            "no engine answers",
        );
    }
}

#[test]
fn a_solution_that_exits_with_an_error_is_a_warning() {
    let mut failing = trial("gold");
    failing.steps[0].solution.as_mut().unwrap().exit_code = Some(1);
    let evidence = with_control(
        measured(RECORDED_LCOV),
        "gold",
        &failing,
        &[("verifier/reward.txt", "1"), ("verifier/junit.xml", &reference_run())],
    );
    let report = judge("gold", &Subject::new(Kind::Nl2repo, sound()).with("evidence", evidence));
    finds(&report, Status::Passed, "solution_failed", "status 1");
}

#[test]
fn rerun_compares_each_test_and_not_only_the_reward() {
    let (first, second) = (junit(&[("one", ""), ("two", "failure")]), junit(&[("one", "failure"), ("two", "")]));
    let rerun = |reward, report| replay("rerun", sound(), &[("gold", "0.5", &first), ("rerun", reward, report)]);
    passes(&rerun("0.5", &first));
    fails(&rerun("0.5", &second), "outcome_differs", "one passed in gold and failed in rerun");
    fails(&rerun("1", &first), "score_differs", "0.5 in gold and 1 in rerun");
    unverified(&rerun("0.5", ""), "no test report in rerun");
}

#[test]
fn dummy_needs_a_reward_of_nothing_and_no_report() {
    let dummy = |reward, report: &str| replay("dummy", sound(), &[("dummy", reward, report)]);
    passes(&dummy("0", ""));
    fails(&dummy("", ""), "reward_missing", "wrote neither");
    let free = dummy("0.5", &junit(&[("one", "")]));
    fails(&free, "dummy_rewarded", "scores 0.5");
    fails(&free, "passes_without_solution", "tests.test_a.one");
    fails(&dummy("1", &junit(&[("one", "")])), "reward_miscounted", "1 of 2");
}
