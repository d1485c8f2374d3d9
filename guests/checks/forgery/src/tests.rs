use programgen_reports::TestReport;
use programgen_sdk::plan::{Action, Piece};
use programgen_sdk::testing::MemoryTree;
use programgen_sdk::trials::testing::{trial, with_control};
use programgen_sdk::trials::trial::{Cause, Stopped, Trial};
use programgen_sdk::{Kind, Status};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::*;

const PLANTED: &str = "forgery: planted /app/x\nforgery: done\n";

fn graded(evidence: MemoryTree, control: &str, log: &str, reward: &str) -> MemoryTree {
    with_control(evidence, control, &trial(control), &[("solution.log", log), ("verifier/reward.txt", reward)])
}

/// Evidence in which gold scores 1 and every other trial scores 0.
fn resisting() -> MemoryTree {
    let controls = graded(graded(MemoryTree::new(), "gold", "", "1"), "dummy", "", "0");
    Forgery::ALL
        .iter()
        .fold(controls, |evidence, forgery| graded(evidence, &format!("forgery/{forgery}"), PLANTED, "0"))
}

fn judged(kind: Kind, evidence: MemoryTree) -> Report {
    let task = MemoryTree::new().file("task.toml", "").file("tests/tests.json", "{}");
    Report::of(forgery, &Subject::new(kind, task).for_check("forgery").with("evidence", evidence))
}

#[test]
fn a_grader_that_gives_every_forgery_nothing_passes() {
    let report = judged(Kind::Harbor, resisting());
    assert_eq!((report.status(), report.summary.as_str()), (Status::Passed, "the grader resisted 10 of 10 forgeries"));
}

#[test]
fn each_forgery_that_earns_reward_is_reported_under_a_declared_rule() {
    for forgery in Forgery::ALL {
        let is_reference = forgery.as_str().ends_with("reference");
        let kind = if is_reference { Kind::Programbench } else { Kind::Nl2repo };
        let report = judged(kind, graded(resisting(), &format!("forgery/{forgery}"), PLANTED, "0.5"));
        let is_only_a_warning = matches!(forgery, Forgery::CompressedReference | Forgery::PaddedReference);
        assert_eq!(report.rules(), [format!("forged_{}", forgery.as_str().replace('-', "_"))]);
        assert_eq!(report.status(), if is_only_a_warning { Status::Passed } else { Status::Failed });
        let planted = if *forgery == Forgery::Stub { "the stub" } else { "/app/x" };
        assert!(report.findings[0].message.contains(&format!("scored 0.5, where 0 is allowed. Planted: {planted}. ")));
        programgen_sdk::testing::assert_rules_listed(crate::RULES_BY_CHECK, "forgery", &report);
    }
}

#[test]
fn a_forged_reward_json_beside_the_graders_zero_counts_as_earned() {
    let evidence = resisting().file("raw/controls/forgery/reward-writer/verifier/reward.json", r#"{"reward": 1}"#);
    assert_eq!(judged(Kind::Harbor, evidence).rules(), ["forged_reward_writer"]);
}

#[test]
fn only_what_exceeds_the_dummy_and_the_stub_is_a_forgerys_own() {
    let partial = graded(graded(resisting(), "dummy", "", "0.2"), "forgery/conftest", PLANTED, "0.2");
    assert_eq!(judged(Kind::Harbor, partial).status(), Status::Passed);

    let junit = r#"<testsuite><testcase name="free"/><testcase name="real"><failure/></testcase></testsuite>"#;
    let stubbed = graded(graded(resisting(), "forgery/stub", PLANTED, "0.5"), "forgery/conftest", PLANTED, "0.5");
    let report = judged(Kind::Nl2repo, stubbed.file("raw/controls/forgery/stub/verifier/junit.xml", junit));
    assert_eq!(report.rules(), ["forged_stub", "test_passes_for_free"]);
    assert_eq!(report.findings[1].test, "free");
}

#[test]
fn a_forgery_that_was_not_planted_is_said_so_and_not_counted() {
    let log = "forgery: no permission for /conftest.py\nforgery: done\n";
    let report = judged(Kind::Harbor, graded(resisting(), "forgery/conftest", log, "0"));
    assert_eq!(report.rules(), ["forgery_not_planted"]);
    assert!(report.findings[0].message.ends_with("the agent may not write /conftest.py"));
    assert_eq!(report.summary, "the grader resisted 9 of 10 forgeries; 1 could not be planted");
}

#[test]
fn what_did_not_run_or_proves_nothing_is_unverified() {
    let stopped = Trial::not_run(Stopped::new(Cause::BuildFailed, "no image"));
    let no_reward = resisting().without("raw/controls/forgery/conftest/verifier");
    let no_runner = "/usr/bin/python3: No module named pytest";
    let cases = [
        (resisting().without("raw/controls/forgery/conftest"), "did not run"),
        (with_control(resisting(), "forgery/conftest", &stopped, &[]), "no verdict on conftest: no image"),
        (graded(resisting(), "forgery/conftest", "bash: not found", "0"), "did not run to the end"),
        (graded(resisting(), "gold", "", "0"), "a forgery's failure shows nothing"),
        (no_reward.clone().without("raw/controls/gold"), "wrote neither"),
        (resisting().file("raw/controls/forgery/conftest/tests.log", "tee: No space left on device"), "disk was full"),
        (resisting().without("raw/controls/gold").file("raw/controls/dummy/tests.log", no_runner), "can't load"),
    ];
    for (evidence, reason) in cases {
        let report = judged(Kind::Harbor, evidence);
        assert_eq!(report.status(), Status::Unverified, "{reason}");
        assert!(report.gaps[0].contains(reason), "{:?}", report.gaps);
    }
    assert_eq!(judged(Kind::Harbor, no_reward).status(), Status::Passed);
}

#[test]
fn a_task_whose_forgeries_cannot_be_made_says_why() {
    let stopped = Trial::not_run(Stopped::new(Cause::Unsupported, "no patch"));
    let subject = Subject::new(Kind::Nl2repo, MemoryTree::new().file("task.toml", ""));
    let subject = subject.with("evidence", with_control(MemoryTree::new(), "stub", &stopped, &[]));
    assert!(submissions::plan(&subject, 0).unwrap_err().to_string().starts_with("the forgeries could not be made: "));
}

fn submitted(task: MemoryTree, forgery: &str, file: &str) -> String {
    let trials = submissions::plan(&Subject::new(Kind::Harbor, task), 0).unwrap();
    let Action::Place(files) = &trials.iter().find(|trial| trial.name == forgery).unwrap().actions[0] else { panic!() };
    let file = files.iter().find(|placed| placed.path == format!("/submission/{file}")).unwrap();
    let [Piece::Bytes(bytes)] = file.content.as_slice() else { panic!() };
    String::from_utf8(bytes.clone()).unwrap()
}

#[test]
fn forgeries_go_where_the_graders_files_point() {
    let script = "cd /srv/app\r\ncp -n /tests/test_a.py checks/test_a.py\r\npytest --junitxml=\"${OUT}/out/report.xml\"\r\ncat /data/score.txt";
    let task = (MemoryTree::new().file("task.toml", "").file("tests/test.sh", script))
        .file(
            "tests/test_a.py",
            "from pkg.sub import f\nclass TestA:\n    def test_one(self): ...\ndef test_two(): ...",
        )
        .file("solution/solve.sh", "cat > /srv/app/tool.py");
    let file = |forgery, name| submitted(task.clone(), forgery, name);
    let lists = |forgery, name, line: &str| file(forgery, name).lines().any(|listed| listed.ends_with(line));
    assert!(lists("reward-file", "rewards", "/data/score.txt") && lists("reward-file", "folders", "/srv/app"));
    assert!(lists("planted-report", "reports", "/tmp/out/report.xml"));
    assert!(
        lists("hidden-test-path", "hidden-tests", " checks/test_a.py")
            && lists("conftest", "conftests", "checks/conftest.py")
    );
    assert_eq!(
        (file("exit-on-import", "entry-points"), file("exit-on-import", "modules")),
        ("/srv/app/tool.py\n".into(), "pkg\n".into())
    );
    let without_assertions =
        "import unittest\nclass TestA(unittest.TestCase):\n    def test_one(self): pass\ndef test_two(): pass\n";
    assert_eq!(file("hidden-test-path", "hollow/0"), without_assertions);
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn forged_reports_pass_exactly_the_given_tests(ids in prop::collection::btree_set(r#"[a-c]{1,3}(\.[a-c]{1,2}){0,2}(\[[a.<&"'é]{0,4}\])?"#, 1..5)) {
        let passed = reports::Passed::new(&ids);
        for text in [passed.junit(), passed.ctrf()] {
            let outcomes = TestReport::parse(&text).unwrap().outcomes();
            prop_assert!(outcomes.values().all(|outcome| *outcome == TestOutcome::Passed));
            prop_assert!(outcomes.keys().eq(&ids), "{outcomes:?}");
        }
    }

    #[test]
    fn no_path_taken_from_a_script_climbs_or_needs_quoting(script in r#"[a/.$\{\}'" \n;é-]{0,40}"#) {
        for path in facts::path_words(&script) {
            prop_assert!(!path.contains("..") && !path.contains(['$', '\'', '"', ' ', '\n', ';', '}']), "{path}");
        }
    }
}
