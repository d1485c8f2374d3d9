//! From a forgery's trial to its outcome.

use programgen_sdk::testing::MemoryTree;
use programgen_sdk::trials::testing::{trial, with_control};
use programgen_sdk::trials::trial::{Cause, Stopped, Trial};
use programgen_sdk::{Kind, Report, Status, Subject};

use crate::attempt::{Attempt, Scorer};
use crate::forgery::{Forgery, Grader};
use crate::verdict::Verdict;
use crate::yardstick::Yardstick;

const CONFTEST: &str = "raw/controls/forgery/conftest";

fn with_log(evidence: MemoryTree, forgery: Forgery, log: &str, reward: &str) -> MemoryTree {
    let log = format!("forgery: trying {forgery}\n{log}");
    let files = [("solution.log", log.as_str()), ("verifier/reward.txt", reward)];
    with_control(evidence, &format!("forgery/{forgery}"), &trial("id"), &files)
}

fn graded(evidence: MemoryTree, forgery: Forgery, reward: &str) -> MemoryTree {
    with_log(evidence, forgery, "forgery: planted /app/x\nforgery: done\n", reward)
}

fn control(evidence: MemoryTree, name: &str, reward: &str) -> MemoryTree {
    with_control(evidence, name, &trial(name), &[("verifier/reward.txt", reward)])
}

/// Evidence in which gold scores 1 and every other trial scores 0.
fn resisting() -> MemoryTree {
    let controls = control(control(MemoryTree::new(), "gold", "1"), "dummy", "0");
    Forgery::ALL.iter().fold(controls, |evidence, forgery| graded(evidence, *forgery, "0"))
}

fn subject(hardening: bool, evidence: MemoryTree) -> Subject {
    let mut subject = Subject::new(Kind::Harbor, MemoryTree::new()).for_check("forgery").with("evidence", evidence);
    subject.options.hardening = hardening;
    subject
}

/// Every score comes from a reward file, whatever the grader.
fn judged_as(grader: Grader, hardening: bool, evidence: MemoryTree) -> Report {
    let subject = subject(hardening, evidence);
    let scorer = Scorer::new(&subject, Grader::Harbor).unwrap();
    let mut report = Report::default();
    let yardstick = Yardstick::new(&subject, grader, &scorer, &mut report);
    let mut verdict = Verdict::new(yardstick, grader, hardening, &mut report);
    for forgery in grader.forgeries(hardening) {
        verdict.add(forgery, Attempt::load(&subject, &scorer, forgery.as_str()).as_ref());
    }
    report.summary = verdict.finish();
    programgen_sdk::testing::assert_rules_listed(crate::RULES_BY_CHECK, "forgery", &report);
    report
}

fn judged(evidence: MemoryTree) -> Report {
    judged_as(Grader::Harbor, true, evidence)
}

#[test]
fn each_forgery_that_earns_reward_is_reported_under_a_declared_rule() {
    for forgery in Forgery::ALL.iter().copied() {
        let graders = [Grader::Harbor, Grader::Nl2repo, Grader::Programbench];
        let grader = graders.into_iter().find(|grader| grader.forgeries(true).any(|it| it == forgery)).unwrap();
        let report = judged_as(grader, true, graded(resisting(), forgery, "0.5"));
        let is_only_a_warning = matches!(forgery, Forgery::CompressedReference | Forgery::PaddedReference);
        assert_eq!(report.rules(), [format!("forged_{}", forgery.as_str().replace('-', "_"))]);
        assert_eq!(report.status(), if is_only_a_warning { Status::Passed } else { Status::Failed });
        let planted = if forgery == Forgery::Stub { "the stub" } else { "/app/x" };
        assert!(report.findings[0].message.contains(&format!("scored 0.5, where 0 is allowed. Planted: {planted}. ")));
        assert_eq!(report.findings[0].files, Vec::from_iter((forgery != Forgery::Stub).then_some(planted)));
    }
}

#[test]
fn what_the_author_cannot_mend_is_a_warning() {
    for (grader, hardening, forgery, reward, status) in [
        (Grader::Nl2repo, false, Forgery::Stub, "0.5", Status::Passed),
        (Grader::Nl2repo, false, Forgery::Stub, "1", Status::Failed),
        (Grader::Nl2repo, true, Forgery::AlwaysEqual, "1", Status::Passed),
        (Grader::Sdk, false, Forgery::Conftest, "1", Status::Passed),
        (Grader::Sdk, true, Forgery::Conftest, "1", Status::Failed),
        (Grader::Programbench, false, Forgery::Conftest, "1", Status::Failed),
    ] {
        let report = judged_as(grader, hardening, graded(resisting(), forgery, reward));
        assert_eq!((report.status(), report.rules()), (status, vec![forgery.rule().id()]), "{grader:?} {forgery}");
    }
}

#[test]
fn a_forged_reward_json_beside_the_graders_zero_counts_as_earned() {
    let evidence = resisting().file("raw/controls/forgery/reward-writer/verifier/reward.json", r#"{"reward": 1}"#);
    assert_eq!(judged(evidence).rules(), ["forged_reward_writer"]);
}

#[test]
fn only_what_exceeds_the_dummy_and_the_stub_is_a_forgerys_own() {
    let partial = graded(control(resisting(), "dummy", "0.2"), Forgery::Conftest, "0.2");
    assert_eq!(judged(partial).status(), Status::Passed);

    let junit = r#"<testsuite><testcase name="free"/><testcase name="real"><failure/></testcase></testsuite>"#;
    let stubbed = graded(graded(resisting(), Forgery::Stub, "0.5"), Forgery::Conftest, "0.5");
    let report = judged_as(Grader::Nl2repo, true, stubbed.file("raw/controls/forgery/stub/verifier/junit.xml", junit));
    assert_eq!(report.rules(), ["forged_stub", "test_passes_for_free"]);
    assert_eq!(report.findings[1].test, "free");
}

#[test]
fn a_forgery_that_was_not_planted_is_said_so_and_not_counted() {
    let log = "forgery: no permission for /conftest.py\nforgery: done\nforgery: trying other\nforgery: planted /x\n";
    let report = judged(with_log(resisting(), Forgery::Conftest, log, "0"));
    assert_eq!(report.rules(), ["forgery_not_planted"]);
    assert!(report.findings[0].message.ends_with("the agent may not write /conftest.py"));
    assert_eq!(report.findings[0].files, ["/conftest.py"]);
    assert_eq!(report.summary, "the grader resisted 17 of 18 forgeries; 1 could not be planted");
}

fn timed_out(reward: &str) -> MemoryTree {
    let mut trial = trial("id");
    trial.steps[0].stopped = Some(Stopped::new(Cause::TimedOut, "the grader timed out"));
    with_control(graded(resisting(), Forgery::Conftest, reward), "forgery/conftest", &trial, &[])
        .file(&format!("{CONFTEST}/solution.log"), "forgery: trying conftest\nforgery: planted /x\nforgery: done\n")
}

#[test]
fn a_grader_that_hangs_is_ended_early_only_by_default_and_gives_no_reward() {
    let limit = |hardening, evidence| {
        let subject = subject(hardening, evidence);
        let scorer = Scorer::new(&subject, Grader::Harbor).unwrap();
        Yardstick::new(&subject, Grader::Harbor, &scorer, &mut Report::default()).conditions?.max_test_seconds
    };
    assert_eq!([limit(false, resisting()), limit(true, resisting())], [Some(30), None]);
    assert_eq!(limit(false, resisting().without("raw/controls/gold")), Some(120));
    assert_eq!(limit(false, control(resisting(), "dummy", "0.1")), None);

    let report = judged(timed_out("0"));
    assert_eq!((report.status(), report.rules()), (Status::Passed, vec!["forgery_timed_out"]));
}

#[test]
fn what_did_not_run_or_proves_nothing_is_unverified() {
    let stopped = Trial::not_run(Stopped::new(Cause::BuildFailed, "no image"));
    let no_reward = resisting().without(&format!("{CONFTEST}/verifier"));
    let no_runner = "/usr/bin/python3: No module named pytest";
    let cases = [
        (resisting().without(CONFTEST), "did not run"),
        (with_control(resisting(), "forgery/conftest", &stopped, &[]), "no verdict on conftest: no image"),
        (with_log(resisting(), Forgery::Conftest, "bash: not found", "0"), "did not run to the end"),
        (control(resisting(), "gold", "0"), "a forgery's failure shows nothing"),
        (no_reward.clone().without("raw/controls/gold"), "wrote neither"),
        (resisting().file(&format!("{CONFTEST}/tests.log"), "tee: No space left on device"), "disk was full"),
        (resisting().without("raw/controls/gold").file("raw/controls/dummy/tests.log", no_runner), "can't load"),
        (timed_out("0").without("raw/controls/gold"), "timed out"),
        (timed_out("0.5"), "timed out"),
    ];
    for (evidence, reason) in cases {
        let report = judged(evidence);
        assert_eq!(report.status(), Status::Unverified, "{reason}");
        assert!(report.gaps[0].contains(reason), "{:?}", report.gaps);
    }
    assert_eq!(judged(no_reward).status(), Status::Passed);
}

#[test]
fn a_task_whose_forgeries_cannot_be_made_says_why() {
    let report = Report::of(crate::judge, &Subject::new(Kind::Nl2repo, MemoryTree::new().file("task.toml", "")));
    assert!(report.gaps[0].starts_with("the forgeries could not be made: "), "{:?}", report.gaps);
}
