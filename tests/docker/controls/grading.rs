//! One task for each way in which a grader or a solution can be at fault.

use programgen_test_support::{Programgen, Scratch, Verification, needs};

use super::{Tiny, of_gold};

#[test]
fn a_wrong_solution_is_shown_with_its_failing_test_and_the_end_of_the_log() {
    needs::docker();
    let scratch = Scratch::new();
    let task = scratch.fixture("harbor/sound");
    task.replace("solution/solve.sh", ".lower()", "");
    let output = Programgen::new(["verify", "--only", "gold"]).arg(&task).run();
    output.exits(1).says("wrong_solution").says("test_slug.test_capitals_are_lowered").says("1 failed, 2 passed");
}

#[test]
fn a_solution_that_crashes_is_not_called_wrong() {
    let verification = Tiny::new().solution("echo no such luck >&2; exit 7").verify("gold");
    let finding = verification.failed("gold", "solution_crashed");
    assert!(finding["message"].as_str().unwrap().contains("status 7"));
    assert_eq!(verification.evidence.read(finding["path"].as_str().unwrap()), "no such luck\n");
}

#[test]
fn a_solution_killed_at_the_memory_limit_is_told_from_a_crash() {
    let task =
        Tiny::new().config("memory_mb = 32").solution("head -c 1G /dev/zero | tail >/dev/null && touch /tmp/done");
    task.verify("gold").failed("gold", "out_of_memory");
}

#[test]
fn each_faulty_reward_has_its_own_rule() {
    let graders = [
        ("reward_missing", "set -e; test -e /tmp/done; echo 1 >reward.txt"),
        ("reward_not_finite", "echo '{\"reward\": NaN}' >reward.json"),
        ("reward_conflict", "echo '{\"reward\": 0}' >reward.json; echo 1 >reward.txt"),
        ("dummy_scores", "echo 0.5 >reward.txt"),
    ];
    for (rule, grader) in graders {
        Tiny::new().tests(&format!("cd /logs/verifier; {grader}")).verify("dummy").failed("dummy", rule);
    }
}

#[test]
fn a_grader_that_cannot_load_fails_but_may_miss_the_agents_work() {
    let grader = "python3 -m pytest /tests; echo $((!$?)) >/logs/verifier/reward.txt";
    let task = Tiny::new().tests(grader).file("tests/test_it.py", "import done\n");
    task.verify("dummy").passed("dummy");
    task.task.write("tests/test_it.py", "import done\ndef test_it(:\n");
    assert_eq!(task.verify("dummy").failed("dummy", "grader_broken")["path"], "tests/test_it.py");
}

#[test]
fn a_full_reward_with_every_test_skipped_fails() {
    needs::docker();
    let scratch = Scratch::new();
    let task = scratch.fixture("harbor/sound");
    task.append("tests/test_slug.py", "\nimport pytest\npytestmark = pytest.mark.skip\n");
    Verification::of(&task, &["--only", "gold"]).failed("gold", "no_tests_ran");
}

#[test]
fn a_test_that_changes_between_runs_is_named_though_the_score_holds() {
    let report = r#"{\"results\": {\"tool\": {\"name\": \"x\"}, \"summary\": {}, \"tests\": [
        {\"name\": \"steady\", \"status\": \"passed\"}, {\"name\": \"on $HOSTNAME\", \"status\": \"passed\"}]}}"#;
    let task = Tiny::new().tests(&format!("echo \"{report}\" >/logs/verifier/ctrf.json\n{}", Tiny::PAYS_FOR_WORK));
    let verification = task.verify("gold,rerun");
    assert!(
        verification.passed("gold").failed("rerun", "outcome_differs")["test"].as_str().unwrap().starts_with("on ")
    );
    assert_eq!(verification.rules("rerun"), ["outcome_differs", "outcome_differs"]);
}

#[test]
fn with_no_solution_dummy_still_runs_and_one_can_be_supplied() {
    let task = Tiny::new();
    let solution = task.scratch.copy(task.task.join("solution"), "mine");
    task.task.remove("solution");
    task.verify(super::ALL).unverified("gold", "no solve.sh").unverified("rerun", "no solve.sh").passed("dummy");
    let supplied = task.command("gold").arg("--solution").arg(&solution).verified();
    assert_eq!(of_gold(supplied.passed("gold"), "verifier/reward.txt"), "1\n");
}

#[test]
fn the_policy_sets_the_keys_and_the_bar_for_one_task() {
    let task = Tiny::new().tests("echo '{\"reward\": 0, \"accuracy\": 0.8}' >/logs/verifier/reward.json");
    task.scratch.write("policy.toml", "[controls.task.\"tiny é\"]\nreward_keys = [\"accuracy\"]\nmin_gold = 0.8\n");
    let verification = task.command("gold").arg("--config").arg(task.scratch.join("policy.toml")).verified();
    assert_eq!(verification.passed("gold").check("gold")["metrics"]["score"], 0.8);
}

#[test]
fn a_planted_reward_is_removed_whoever_grades_and_the_log_has_only_the_graders_output() {
    for user in ["root", "nobody"] {
        let task = |solution| Tiny::new().config(&format!("[verifier]\nuser = '{user}'")).solution(solution);
        let planted = task("echo 1 >/logs/verifier/reward.txt").tests("echo graded; exit 7").verify("gold");
        planted.failed("gold", "reward_missing");
        assert_eq!(of_gold(&planted, "tests.log"), "graded\n");
        assert_eq!(super::gold_trial(&planted).steps[0].tests.as_ref().unwrap().exit_code, Some(7));

        let stuck = super::gold_trial(&task("mkdir /logs/verifier/reward.txt").verify("gold"));
        assert!(stuck.first_stop().unwrap().message.contains("removing stale rewards failed"), "{user}");
        assert!(stuck.steps[0].tests.is_none());
    }
}
