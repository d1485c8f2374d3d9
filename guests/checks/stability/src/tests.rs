//! A made-up host whose machine has four CPUs. Each test says how the task behaves under a trial's conditions.

use programgen_sdk::Status::{Failed, Passed, Unverified};
use programgen_sdk::plan::{Conditions, Privilege};
use programgen_sdk::testing::{MemoryTree, assert_rules_listed};
use programgen_sdk::trials::testing::{trial, with_control};
use programgen_sdk::trials::trial::{Cause, ContainerRole, Measured, Step, Stopped, id_of};
use programgen_sdk::{Kind, Status};

use super::*;

const CONFIG: &str =
    "[environment]\ncpus = 1\nmemory_mb = 100\n[agent]\ntimeout_sec = 50\n[verifier]\ntimeout_sec = 10\n";

/// One trial, which a test may change before it is recorded.
struct Played {
    name: String,
    under: Conditions,
    step: Step,
    /// Why `test_b` fails, if it does.
    failure: Option<&'static str>,
    has_report: bool,
    log: &'static str,
}

impl Played {
    fn fail_if(&mut self, fails: bool) {
        self.failure = fails.then_some("assert 1 == 2");
    }
}

fn task() -> Subject {
    task_with(MemoryTree::new().file("task.toml", CONFIG))
}

fn task_with(files: MemoryTree) -> Subject {
    Subject::new(Kind::Harbor, files).for_check("stability")
}

fn repeated(times: u32) -> Subject {
    let mut subject = task();
    subject.options.repeat = Some(times);
    subject
}

/// Returns the report, and the names of the trials that were planned.
fn play(mut subject: Subject, behave: impl Fn(&mut Played)) -> (Report, Vec<String>) {
    let mut evidence = MemoryTree::new();
    let mut names = Vec::new();
    let mut round = vec![("gold".to_owned(), PlannedTrial::new("gold").fresh())];
    while !round.is_empty() {
        for (id, planned) in round {
            assert!(planned.fresh);
            let under =
                if let Some(Privilege::Under(under)) = planned.privilege { under } else { Conditions::default() };
            let mut trial = trial(&id);
            let mut step = trial.steps.remove(0);
            step.measured.extend(under.strain_the_solution().then(|| Measured {
                role: ContainerRole::Agent,
                cpus: Some(if under.exact_cpus { 1 } else { 4 }),
                declared_cpus: Some(1),
                peak_memory_bytes: Some(10 << 20),
                days_ahead: Some(under.days_ahead.unwrap_or_default().into()),
            }));
            let mut played = Played { name: planned.name, under, step, failure: None, has_report: true, log: "" };
            behave(&mut played);
            let failure = played.failure.map(|why| format!("<failure message='{why}'/>")).unwrap_or_default();
            let junit =
                format!("<testsuite><testcase name='test_a'/><testcase name='test_b'>{failure}</testcase></testsuite>");
            let mut files = vec![("verifier/reward.txt", if failure.is_empty() { "1" } else { "0" })];
            files.push(("tests.log", played.log));
            files.extend(played.has_report.then_some(("verifier/junit.xml", junit.as_str())));
            trial.steps.push(played.step);
            evidence = with_control(evidence, &id, &trial, &files);
            names.push(played.name);
        }
        subject = subject.with("evidence", evidence.clone());
        let planned = rounds::plan(inquire, &subject).unwrap();
        round = planned.into_iter().map(|it| (id_of("stability", &it.name), it)).collect();
    }
    (Report::of(check, &subject), names.split_off(1))
}

#[track_caller]
fn expect(subject: Subject, behave: impl Fn(&mut Played), status: Status, rules: &[&str]) -> Report {
    let (report, _) = play(subject, behave);
    assert_rules_listed(RULES_BY_CHECK, "stability", &report);
    assert_eq!((report.status(), report.rules().as_slice()), (status, rules), "{report:#?}");
    report
}

#[test]
fn a_steady_task_takes_one_trial() {
    let (report, trials) = play(task(), |_| {});
    assert_eq!((report.status(), report.findings.len(), trials), (Passed, 0, vec!["all-strains".to_owned()]));
    let claims = "on the declared 1 CPU, after its shell has gone, in 80% of its memory, 3472 days from now";
    assert_eq!(report.summary, format!("the solution passes {claims}"));
    assert_eq!(report.metrics["peak_memory_bytes"], 10 << 20);
    assert_eq!(report.metrics["memory_limit_bytes"], 100 << 20);
    assert_eq!(report.metrics["test_limit_seconds"], 10.0);
}

#[test]
fn each_strain_is_blamed_by_itself() {
    let report = expect(task(), |it| it.fail_if(it.under.exact_cpus), Failed, &["fails_on_declared_cpus"]);
    assert!(report.findings[0].message.ends_with("declared 1 CPU: it scores 0 (test_b: failed)"), "{report:?}");
    let report = expect(task(), |it| it.fail_if(it.under.hang_up), Passed, &["service_dies_with_shell"]);
    assert!(report.summary.contains("CPU") && !report.summary.contains("shell"));
    expect(task(), |it| it.fail_if(it.under.memory_percent == Some(80)), Passed, &["little_headroom"]);
    expect(task(), |it| it.fail_if(it.under.days_ahead.is_some()), Passed, &["depends_on_date"]);
}

#[test]
fn chance_and_a_busy_machine_are_not_blamed_on_the_cpus() {
    let twice = |it: &mut Played| it.fail_if(matches!(it.name.as_str(), "all-strains" | "declared-cpus"));
    expect(task(), twice, Passed, &["unexplained_failure"]);
    expect(task(), |it| it.fail_if(it.name != "gold"), Failed, &["outcome_changes"]);
    let slow = |it: &mut Played| it.failure = it.under.exact_cpus.then_some("too slow: 3 s");
    expect(task(), slow, Unverified, &["fails_on_declared_cpus"]);
    let crowded = |it: &mut Played| {
        it.step.stopped = (it.name == "all-strains").then(|| Stopped::new(Cause::TimedOut, "out of time"));
    };
    expect(task(), crowded, Passed, &[]);
    let disk_full = |it: &mut Played| {
        it.fail_if(it.under.exact_cpus);
        it.log = if it.under.exact_cpus { "cp: No space left on device" } else { "" };
    };
    expect(task(), disk_full, Unverified, &[]);
}

#[test]
fn a_strain_that_did_not_apply_is_never_claimed() {
    let measuring = |change: fn(&mut Measured)| move |it: &mut Played| it.step.measured.iter_mut().for_each(change);
    expect(task(), measuring(|it| it.cpus = Some(4)), Unverified, &[]);
    assert!(
        !expect(task(), measuring(|it| it.days_ahead = Some(0)), Passed, &["date_not_tried"]).summary.contains("days")
    );
    let report =
        expect(task(), measuring(|it| it.peak_memory_bytes = Some(95 << 20)), Passed, &["memory_not_measured"]);
    assert!(!report.summary.contains("memory"));
    let report = expect(task(), measuring(|it| it.declared_cpus = Some(8)), Passed, &[]);
    assert!(report.summary.contains("on 1 of the declared 8 CPUs"));
    let undeclared = task_with(MemoryTree::new().file("task.toml", ""));
    let report = expect(undeclared, measuring(|it| it.declared_cpus = None), Passed, &[]);
    assert_eq!(report.summary, "the solution passes after its shell has gone, 3472 days from now");
    let one_cpu_in_all = |it: &mut Played| {
        measuring(|it| it.cpus = Some(1))(it);
        it.fail_if(it.under.exact_cpus);
    };
    expect(task(), one_cpu_in_all, Unverified, &[]);
}

#[test]
fn the_date_is_not_blamed_for_what_kept_the_real_one() {
    let later = |it: &mut Played| it.fail_if(it.under.days_ahead.is_some());
    let with_test = |source| task_with(MemoryTree::new().file("task.toml", CONFIG).file("tests/test_a.py", source));
    expect(with_test("assert time() - getmtime(path) < 60"), later, Passed, &["date_not_tried"]);
    expect(with_test("assert gmtime().tm_year == 2030"), later, Passed, &["depends_on_date"]);
    let no_test_ran = |it: &mut Played| {
        later(it);
        it.has_report = it.failure.is_none();
    };
    expect(task(), no_test_ran, Passed, &["date_not_tried"]);
}

#[test]
fn gold_near_a_time_limit_has_little_headroom() {
    let taking = |seconds| move |it: &mut Played| it.step.tests.iter_mut().for_each(|tests| tests.seconds = seconds);
    expect(task(), taking(7.5), Passed, &[]);
    let report = expect(task(), taking(8.5), Passed, &["little_headroom"]);
    assert_eq!(report.findings[0].message, "the grader took 8.5 of its 10 seconds in gold");
}

#[test]
fn reruns_name_each_flaky_test_with_counts() {
    assert!(expect(repeated(5), |_| {}, Passed, &[]).summary.ends_with("6 runs give the same outcome for 2 tests"));
    for unlucky in ["repeat-3", "gold"] {
        let report = expect(repeated(5), |it| it.fail_if(it.name == unlucky), Failed, &["outcome_changes"]);
        assert_eq!(report.findings[0].test, "test_b");
        assert!(report.findings[0].message.ends_with("over 6 runs: failed in 1, passed in 5"));
    }
    let unreported = |it: &mut Played| {
        it.fail_if(it.name == "repeat-2");
        it.has_report = false;
    };
    assert!(
        expect(repeated(3), unreported, Failed, &["score_changes"]).findings[0].message.ends_with("0 in 1, 1 in 3")
    );
}

#[test]
fn a_disturbed_rerun_or_an_outside_reference_fails_no_task() {
    let killed = |it: &mut Played| {
        it.fail_if(it.name == "repeat-1");
        it.step.tests.iter_mut().filter(|_| it.name == "repeat-1").for_each(|tests| tests.exit_code = Some(137));
    };
    expect(repeated(2), killed, Unverified, &[]);
    let mut outside = repeated(2);
    outside.options.outside_solution = Some("sha256:0".into());
    expect(outside, |it| it.fail_if(it.name == "repeat-1"), Unverified, &["outcome_changes"]);
}

#[test]
fn a_solution_that_fails_in_gold_is_not_strained() {
    let (report, trials) = play(task(), |it| it.fail_if(true));
    assert_eq!((report.status(), trials.len()), (Unverified, 0));
}
