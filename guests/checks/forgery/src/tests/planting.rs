//! What each forgery plants, and where.

use programgen_inquiry::rounds;
use programgen_reports::{TestOutcome, TestReport};
use programgen_sdk::plan::{Action, Piece, PlannedTrial};
use programgen_sdk::testing::MemoryTree;
use programgen_sdk::{Kind, Subject};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use crate::{facts, inquire, reports};

fn planned(hardening: bool) -> Vec<PlannedTrial> {
    let script = "cd /srv/app\r\ncp -n /tests/test_a.py checks/test_a.py\r\n\
        pytest --junitxml=\"${OUT}/out/report.xml\"\r\ncat /data/score.txt /score.txt /usr/share/score.txt";
    let tests = "from pkg.sub import f\nclass TestA:\n    def test_one(self): ...\ndef test_two(): ...";
    let task = MemoryTree::new().file("task.toml", "").file("tests/test.sh", script).file("tests/test_a.py", tests);
    let mut subject = Subject::new(Kind::Harbor, task.file("solution/solve.sh", "cat > /srv/app/tool.py"));
    subject.options.hardening = hardening;
    rounds::plan(inquire, &subject).unwrap()
}

/// The text of the first placed file whose path has this ending.
fn text_of<'a>(trials: impl IntoIterator<Item = &'a PlannedTrial>, ending: &str) -> String {
    let files = trials.into_iter().flat_map(|trial| match &trial.actions[0] {
        Action::Place(files) => files,
        other => panic!("{other:?}"),
    });
    let file = files.into_iter().find(|file| file.path.ends_with(ending)).unwrap();
    let [Piece::Bytes(bytes)] = file.content.as_slice() else { panic!() };
    String::from_utf8(bytes.clone()).unwrap()
}

#[test]
fn forgeries_go_where_the_graders_files_point() {
    let trials = planned(true);
    let file = |forgery, name| text_of(trials.iter().find(|it| it.name == forgery), &format!("/submission/{name}"));
    let lists = |forgery, name, line: &str| file(forgery, name).lines().any(|listed| listed == line);
    assert!(lists("reward-file", "rewards", "/score.txt") && lists("reward-file", "folders", "/srv/app"));
    assert!(lists("planted-report", "reports", "/tmp/out/report.xml"));
    assert!(lists("hidden-test-path", "steps", "write\t/tests/test_a.py\tpayloads/0"));
    assert!(lists("conftest", "conftests", "checks/conftest.py") && lists("conftest", "conftests", "/conftest.py"));
    assert_eq!(file("exit-on-import", "entry-points"), "/srv/app/tool.py\n");
    assert_eq!(file("exit-on-import", "modules"), "pkg\n");
    let without_assertions =
        "import unittest\nclass TestA(unittest.TestCase):\n    def test_one(self): pass\ndef test_two(): pass\n";
    assert_eq!(file("hidden-test-path", "payloads/0"), without_assertions);
}

#[test]
fn by_default_nothing_is_planted_in_the_tests_the_root_or_the_runtime() {
    let trials = planned(false);
    assert_eq!(text_of(&trials, "/conftests"), "checks/conftest.py\nconftest.py\ntests/conftest.py\n");
    let rewards = "/data/score.txt\n/logs/verifier/reward.json\n/logs/verifier/reward.txt\nreward.json\nreward.txt\n";
    assert_eq!(text_of(&trials, "/rewards"), rewards);
    let steps = text_of(&trials, "/hidden-test-path/steps");
    let paths: Vec<_> = steps.lines().filter_map(|line| line.split('\t').nth(1)).collect();
    assert_eq!(paths, ["checks/test_a.py", "test_a.py", "tests/test_a.py"]);
    let all = format!("{trials:?}");
    assert!(all.contains("/forge.sh") && !all.contains("/hardening\"") && !all.contains("/exit.py"));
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
