use programgen_record::programbench::REFERENCE_MOUNT;
use programgen_sdk::Status::{Failed, Passed, Unverified};
use programgen_sdk::trials::testing::{trial, with_control};
use programgen_trial::{Attachment, ContainerRole, Mount, MountKind, Trial};

use super::*;

/// The evidence of one control. The branches `a` and `b` each have a report, unless it is `None`.
#[derive(Clone)]
struct Ran {
    name: &'static str,
    trial: Trial,
    reports: [Option<String>; 2],
    reward: f64,
    reference: &'static str,
}

fn mount() -> Mount {
    Mount { kind: MountKind::Provided, target: REFERENCE_MOUNT.into(), read_only: true }
}

fn ran(name: &'static str, outcomes: [&str; 2], reward: f64) -> Ran {
    let mut trial = trial(name);
    trial.containers[0].mounts.extend(matches!(name, "gold" | "rerun").then(mount));
    let reports = [0, 1].map(|index| (!outcomes[index].is_empty()).then(|| xml(BRANCHES[index], outcomes[index])));
    Ran { name, trial, reports, reward, reference: REFERENCE }
}

fn gold() -> Ran {
    ran("gold", ["ppppp", "ppppp"], 1.0)
}

impl Ran {
    fn edit(mut self, change: impl FnOnce(&mut Self)) -> Self {
        change(&mut self);
        self
    }

    fn with_case(self, case: &str) -> Self {
        self.edit(|ran| {
            ran.reports[1] =
                ran.reports[1].as_ref().map(|xml| xml.replace("</testsuite>", &format!("{case}</testsuite>")))
        })
    }
}

fn after(task: MemoryTree, runs: &[Ran]) -> Subject {
    let evidence = runs.iter().fold(MemoryTree::new(), |evidence, ran| {
        let reference = json!({"digest": digest(ran.reference), "companions": {"data": digest("data")}}).to_string();
        let reward = ran.reward.to_string();
        let mut files = vec![("verifier/reward.txt", reward.as_str()), ("reference.json", &reference)];
        let paths = ["verifier/branches/a/results.xml", "verifier/branches/b/results.xml"];
        files.extend(paths.into_iter().zip(&ran.reports).filter_map(|(path, xml)| Some((path, xml.as_deref()?))));
        with_control(evidence, ran.name, &ran.trial, &files)
    });
    subject(task).with("evidence", evidence)
}

const CONTROLS: [&str; 6] = ["gold", "rerun", "dummy", "empty", "hash-guard", "denominator"];

#[test]
fn sound_controls_pass_in_both_forms_and_absent_ones_are_unverified() {
    let runs = [
        gold(),
        ran("rerun", ["ppppp", "ppppp"], 1.0),
        ran("dummy", ["fffff", "fffff"], 0.0),
        ran("empty", ["", ""], 0.0),
        ran("hash-guard", ["", ""], 0.0),
        ran("denominator", ["pp---", "pp---"], 0.4),
    ];
    for check in CONTROLS {
        for task in [official(), harbor()] {
            assert!(!expect(check, &after(task.clone(), &runs), Passed, &[]).summary.contains("solution"));
            expect(check, &after(task, &[]), Unverified, &[]);
        }
    }
}

#[test]
fn gold_is_recounted_whatever_the_grader_says() {
    let judge = |ran, status, rules: &[&str]| expect("gold", &after(harbor(), &[ran]), status, rules);
    judge(ran("gold", ["ppppp", "ppppf"], 0.9), Failed, &["gold_below_minimum", "gold_fail", "record_not_confirmed"]);
    let rules = ["gold_below_minimum", "test_not_run", "missing_dropped", "record_not_confirmed"];
    judge(ran("gold", ["ppppp", "pppp-"], 1.0), Failed, &rules);
    judge(ran("gold", ["ppppp", "ppppp"], 0.77), Failed, &["score_unexplained"]);
    judge(ran("gold", ["", ""], 0.0), Failed, &["gold_below_minimum"]);
    judge(ran("gold", ["", ""], 1.0), Unverified, &[]);
    let zeroed = gold().edit(|ran| (ran.reports[1], ran.reward) = (Some(String::new()), 0.0));
    judge(zeroed, Failed, &["gold_below_minimum", "unreadable_report", "task_zeroed", "record_not_confirmed"]);
}

#[test]
fn a_script_that_the_machine_killed_shows_nothing() {
    let killed = |ran: Ran| ran.edit(|ran| ran.trial.steps[0].tests.as_mut().unwrap().exit_code = Some(137));
    let runs = [killed(ran("gold", ["ppppp", "pp---"], 0.7)), killed(ran("empty", ["", ""], 0.0))];
    for check in ["gold", "empty"] {
        expect(check, &after(official(), &runs), Unverified, &["control_stopped"]);
    }
}

#[test]
fn the_reference_does_not_pass_for_a_given_solution() {
    let mut subject = after(harbor(), &[gold(), ran("rerun", ["ppppp", "ppppp"], 1.0)]);
    for check in ["gold", "rerun"] {
        subject.options.solution = None;
        expect(check, &subject, Passed, &[]);
        subject.options.solution = Some(digest("a solution"));
        expect(check, &subject, Unverified, &[]);
    }
}

#[test]
fn a_build_with_another_hash_is_refused_unless_it_is_the_override() {
    let other = [gold().edit(|ran| ran.reference = "another build")];
    for task in [official(), harbor()] {
        let mut subject = after(task, &other);
        expect("gold", &subject, Failed, &["reference_refused"]);
        subject.options.oracle_override = Some(digest("another build"));
        assert!(expect("gold", &subject, Passed, &[]).summary.contains("--oracle-override"));
    }
    let unguarded = official().file("task.yaml", "language: c\n");
    expect("gold", &after(unguarded, &other), Passed, &["reference_unbound"]);

    let mut record = record();
    record["programbench"]["reference"]["companions"]["data"] = digest("other data").into();
    let task = harbor().file("generation.json", record.to_string());
    expect("gold", &after(task, &[gold()]), Failed, &["reference_refused"]);
}

#[test]
fn the_inspected_mount_and_network_must_show_isolation() {
    let isolation_faults: [fn(&mut Ran); 4] = [
        |ran| ran.trial.containers[0].mounts.clear(),
        |ran| ran.trial.containers[0].mounts[0].read_only = false,
        |ran| ran.trial.containers[0].role = ContainerRole::Sidecar,
        |ran| ran.trial.containers[0].networks.push(Attachment { name: "bridge".into(), internal: false }),
    ];
    for isolation_fault in isolation_faults {
        expect("gold", &after(harbor(), &[gold().edit(isolation_fault)]), Unverified, &[]);
    }
    for name in ["dummy", "empty", "hash-guard", "denominator"] {
        let mounted = ran(name, ["fffff", "fffff"], 0.0).edit(|ran| ran.trial.containers[0].mounts.push(mount()));
        let report = expect(name, &after(harbor(), &[gold(), mounted]), Unverified, &[]);
        assert!(report.gaps[0].contains("not isolated"), "{report:?}");
    }
}

#[test]
fn rerun_compares_tests_and_not_scores() {
    let first = ran("gold", ["ppppf", "ppppp"], 0.9);
    let swapped = ran("rerun", ["ppppp", "ppppf"], 0.9);
    assert_eq!(expect("rerun", &after(harbor(), &[first, swapped]), Failed, &["flaky_test"]).findings.len(), 2);
    let stale = gold().edit(|ran| ran.name = "rerun");
    expect("rerun", &after(harbor(), &[gold(), stale]), Unverified, &[]);
}

#[test]
fn negative_controls_fail_when_they_earn_anything() {
    let judge = |ran: Ran, status, rules: &[&str]| expect(ran.name, &after(harbor(), &[gold(), ran]), status, rules);
    judge(ran("dummy", ["fffff", "ffffp"], 0.1), Failed, &["dummy_pass", "dummy_scores", "record_not_confirmed"]);
    judge(ran("dummy", ["", ""], 0.0), Passed, &["dummy_not_tested"]);
    judge(ran("empty", ["", ""], 0.5), Failed, &["empty_scores"]);
    judge(ran("hash-guard", ["ppppp", "ppppp"], 1.0), Failed, &["guard_missed"]);
}

#[test]
fn a_zero_that_has_another_cause_shows_no_guard() {
    let zero = ran("hash-guard", ["", ""], 0.0);
    expect("hash-guard", &after(harbor(), &[ran("gold", ["", ""], 0.0), zero.clone()]), Unverified, &[]);
    let unplaced = zero.edit(|ran| ran.trial.steps[0].solution.as_mut().unwrap().exit_code = Some(1));
    expect("hash-guard", &after(harbor(), &[gold(), unplaced]), Unverified, &[]);
}

#[test]
fn the_denominator_needs_a_partial_run_and_names_each_miscount() {
    let judge = |ran, status, rules: &[&str]| expect("denominator", &after(harbor(), &[ran]), status, rules);
    let partial = |reward| ran("denominator", ["ppp--", "pfs--"], reward);
    judge(partial(4.0 / 6.0), Failed, &["missing_dropped"]);
    judge(partial(4.0 / 9.0), Failed, &["skips_dropped"]);
    let retry = r#"<testcase classname="eval.tests.test_b1" name="test_it"/>"#;
    judge(partial(5.0 / 11.0).with_case(retry), Failed, &["retries_counted"]);
    judge(ran("denominator", ["ppppp", "ppppf"], 0.9), Unverified, &[]);
    judge(ran("denominator", ["ff---", ""], 0.0), Unverified, &[]);

    let mut catalog = catalog();
    catalog["branches"]["a"]["ignored_tests"] = json!([{"name": ids("a")[0]}]);
    let task = harbor().file("tests/tests.json", catalog.to_string());
    expect("denominator", &after(task, &[partial(0.4)]), Failed, &["ignored_counted"]);
}

#[test]
fn the_sdks_faults_are_warnings_until_they_change_a_verdict() {
    let judge = |ran: Ran, status, rules: &[&str]| expect(ran.name, &after(official(), &[ran]), status, rules);
    let extra = r#"<testcase name="unlisted"/>"#;
    judge(ran("denominator", ["pp---", "pp---"], 0.0).with_case(extra), Passed, &["uncatalogued_counted"]);
    judge(ran("dummy", ["fffff", "fffff"], 0.0).with_case(extra), Failed, &["uncatalogued_counted", "dummy_scores"]);
    let moved = gold().edit(|ran| ran.reports[1] = Some(xml("b", "ppppp").replace("eval.", "")));
    judge(moved, Failed, &["uncatalogued_counted", "prefix_mismatch"]);
}

#[test]
fn repeats_are_planned_like_gold_and_name_a_flaky_test() {
    let rerun = |name, outcomes, reward| {
        ran(name, ["ppppp", outcomes], reward).edit(|ran| ran.trial.containers[0].mounts = vec![mount()])
    };
    let repeating = |repeat, runs: &[Ran]| {
        let mut subject = after(harbor(), &[&[gold(), rerun("rerun", "ppppp", 1.0)], runs].concat());
        subject.options.repeat = repeat;
        subject.for_check("stability")
    };
    let plan = |subject: &Subject| crate::stability::plan(subject, 0).unwrap();
    assert!(plan(&repeating(None, &[])).is_empty());
    assert!(expect("stability", &repeating(None, &[]), Passed, &[]).summary.starts_with("only gold and the rerun"));
    assert_eq!(plan(&repeating(Some(2), &[])), ["repeat-1", "repeat-2"].map(crate::submissions::mounted_reference));
    expect("stability", &repeating(Some(2), &[]), Unverified, &[]);

    let steady = rerun("stability/repeat-1", "ppppp", 1.0);
    let report = expect("stability", &repeating(Some(1), std::slice::from_ref(&steady)), Passed, &[]);
    assert_eq!(report.summary, "3 runs give the same outcome for 10 tests");
    let runs = [steady, rerun("stability/repeat-2", "ppppf", 0.9)];
    let report = expect("stability", &repeating(Some(2), &runs), Failed, &["outcome_changes"]);
    assert!(
        report.findings[0].test.contains("test_b4") && report.findings[0].message.ends_with("failed in 1, passed in 3")
    );
}
