use programgen_inquiry::testing::{Files, Left, World, files, reward};
use programgen_sdk::testing::assert_rules_listed;
use programgen_sdk::{Report, Status};

use crate::{RULES_BY_CHECK, examine};

const TOTAL: &str = "app/total.txt";
const SIGN: &str = "def sign(n):\n    if n < 0:\n        return -1\n    return 1\n";

fn run(world: &World<impl Fn(&Files) -> Left>) -> Report {
    let report = world.run(examine);
    assert_rules_listed(RULES_BY_CHECK, "mutation", &report);
    report
}

/// A task whose solution writes one number, and a scratch file.
fn total(is_right: impl Fn(&str) -> bool) -> World<impl Fn(&Files) -> Left> {
    let solution = [(TOTAL, "4711\n"), ("app/scratch.csv", "a,b\n1,2\n")];
    World::new("Write /app/total.txt.", &solution, move |files: &Files| {
        reward(files.get(TOTAL).is_some_and(|it| is_right(it)))
    })
}

fn errors(report: &Report) -> Vec<&str> {
    report.findings.iter().filter(|finding| finding.fails()).map(|finding| finding.rule.as_str()).collect()
}

#[test]
fn an_exact_grader_kills_every_mutant_and_scratch_files_count_for_nothing() {
    let report = run(&total(|text| text.trim() == "4711"));
    assert_eq!((report.status(), report.rules()), (Status::Passed, vec![]));
    assert_eq!(report.metrics["score"], 1.0);
    assert_eq!(report.metrics["graded_files"].to_string(), r#"["/app/total.txt"]"#);
    assert_eq!(report.metrics["ungraded_files"].to_string(), r#"["/app/scratch.csv"]"#);
}

#[test]
fn junk_that_earns_full_marks_fails_and_spares_the_milder_mutants() {
    let report = run(&total(|text| text.trim().parse::<u64>().is_ok()));
    assert_eq!(errors(&report), ["junk_earns_full_marks"]);
    let junk = report.findings.iter().find(|finding| finding.fails()).unwrap();
    assert_eq!(junk.files, [report.metrics["graded_files"][0].as_str().unwrap()]);
    assert_eq!((&report.metrics["killed"], &report.metrics["survived"]), (&0.into(), &1.into()));
}

#[test]
fn a_survivor_is_a_warning_with_its_diff_until_the_policy_sets_a_score() {
    let world = total(|text| text.contains("4711"));
    let report = run(&world);
    assert_eq!((report.status(), report.rules()), (Status::Passed, vec!["mutant_survives"]));
    assert!(report.metrics["survivors"][0]["diff"].as_str().unwrap().starts_with("+ "));
    let strict = world.run_with(examine, |subject| subject.policy.mutation.min_score = 1.0);
    assert_eq!(errors(&strict), ["mutation_score_low"]);
}

#[test]
fn beside_real_work_only_an_unread_answer_is_an_error() {
    for (path, text, expected) in [
        ("app/stats.json", r#"{"rows": 12, "mean": 3.5}"#, &["junk_earns_full_marks"][..]),
        ("app/notes.md", "I added up the rows, and then I checked the sum once more.\n", &[]),
    ] {
        let grader =
            |files: &Files| reward(files.get(TOTAL).is_some_and(|it| it == "4711") && files.contains_key(path));
        let report =
            run(&World::new(&format!("Write total.txt and /{path}."), &[(TOTAL, "4711"), (path, text)], grader));
        assert_eq!(errors(&report), expected);
        assert_eq!(report.metrics["survived"], 1);
    }
}

#[test]
fn a_named_file_that_nobody_reads_is_a_warning() {
    let mut world = total(|text| text.trim() == "4711");
    world.task = world.task.file("instruction.md", "Write total.txt and scratch.csv.");
    assert_eq!(run(&world).rules(), ["deliverable_not_graded"]);
}

#[test]
fn a_grader_that_crashes_on_a_wrong_answer_fails() {
    let grader = |files: &Files| match files.get(TOTAL).map(|text| text.trim().parse::<i64>()) {
        Some(Err(_)) => Left::new(),
        number => reward(number == Some(Ok(4711))),
    };
    assert_eq!(
        errors(&run(&World::new("Write total.txt.", &[(TOTAL, "4711")], grader))),
        ["no_reward_for_wrong_answer"]
    );
}

#[test]
fn a_grader_that_crashes_only_on_bytes_that_are_no_text_gets_a_warning() {
    let grader = |files: &Files| match files.get(TOTAL) {
        Some(text) if text.contains(char::REPLACEMENT_CHARACTER) => Left::new(),
        text => reward(text.is_some_and(|it| it == "4711")),
    };
    let report = run(&World::new("Write total.txt.", &[(TOTAL, "4711")], grader));
    assert_eq!((report.status(), report.rules()), (Status::Passed, vec!["no_reward_for_wrong_answer"]));
}

#[test]
fn a_score_that_follows_other_output_is_a_warning_and_an_empty_reward_an_error() {
    for (written, status) in [("the files differ\n0\n", Status::Passed), ("", Status::Failed)] {
        let grader = |files: &Files| match files.get(TOTAL) {
            Some(text) if text != "4711" => vec![("verifier/reward.txt", written.into())],
            text => reward(text.is_some()),
        };
        let report = run(&World::new("Write total.txt.", &[(TOTAL, "4711")], grader));
        assert_eq!((report.status(), report.rules()), (status, vec!["no_reward_for_wrong_answer"]));
    }
}

fn junit(passed: usize, failed: usize) -> (&'static str, String) {
    let case = |at| format!("<testcase name='t{at}'>{}</testcase>", if at < passed { "" } else { "<failure/>" });
    ("verifier/junit.xml", format!("<testsuite>{}</testsuite>", (0..passed + failed).map(case).collect::<String>()))
}

#[test]
fn a_failed_test_must_cost_reward_and_missing_tests_must_count() {
    let graded = |left: fn(&str) -> Left| {
        let grader = |files: &Files| match files.get(TOTAL).map(|text| text.trim()) {
            Some("4711") => [reward(true), vec![junit(4, 0)]].concat(),
            Some(text) if text.contains("4711") => left(text),
            _ => reward(false),
        };
        run(&World::new("Write total.txt.", &[(TOTAL, "4711\n")], grader))
    };
    assert_eq!(errors(&graded(|_| [reward(true), vec![junit(3, 1)]].concat())), ["failed_test_ignored"]);
    assert_eq!(graded(|_| vec![("verifier/reward.txt", "0.5".into()), junit(1, 1)]).rules(), ["graded_items_shrink"]);
    assert_eq!(graded(|_| vec![("verifier/reward.txt", "0.25".into()), junit(1, 1)]).rules(), [""; 0]);
}

#[test]
fn code_that_is_never_run_has_no_mutants_and_fails_if_it_is_all_the_work() {
    let alone = |files: &Files| reward(files.contains_key("app/sign.py"));
    let report = run(&World::new("Write sign.py.", &[("app/sign.py", SIGN)], alone));
    assert_eq!(errors(&report), ["no_behaviour_earns_full_marks"]);

    let beside =
        |files: &Files| reward(files.contains_key("app/sign.py") && files.get(TOTAL).is_some_and(|it| it == "7"));
    let report = run(&World::new("Write sign.py and total.txt.", &[("app/sign.py", SIGN), (TOTAL, "7")], beside));
    assert_eq!((report.rules(), &report.metrics["score"]), (vec!["deliverable_not_graded"], &1.0.into()));
}

#[test]
fn a_stub_that_keeps_the_tested_constants_is_only_a_warning() {
    let grader = |files: &Files| reward(files.get("app/sign.py").is_some_and(|it| it.starts_with("LIMIT = 40\n")));
    let report = run(&World::new("Write sign.py.", &[("app/sign.py", &format!("LIMIT = 40\n{SIGN}"))], grader));
    assert_eq!((report.rules(), &report.metrics["killed"]), (vec!["mutant_survives"], &1.into()));
}

#[test]
fn a_mutant_that_does_not_build_counts_for_nothing() {
    let source = "int sign(int n) {\n  if (n < 0) return -1;\n  return 1;\n}\n";
    let grader = |files: &Files| match files.get("app/sign.c") {
        Some(text) if text == source => reward(true),
        _ => [reward(false), vec![("tests.log", "sign.c:2:3: error: expected expression".into())]].concat(),
    };
    let report = run(&World::new("Write sign.c.", &[("app/sign.c", source)], grader));
    assert!(report.metrics["score"].is_null() && report.rules().contains(&"mutant_not_counted"), "{report:?}");
}

#[test]
fn a_changed_file_is_graded_if_undoing_the_change_lowers_the_score() {
    let grader =
        |files: &Files| reward(files.get(TOTAL).is_some_and(|it| it == "2") && files.contains_key("app/input.txt"));
    let mut world = World::new("Mend total.txt from input.txt.", &[(TOTAL, "2"), ("app/input.txt", "sorted")], grader);
    world.image = files(&[(TOTAL, "1"), ("app/input.txt", "unsorted")]);
    let report = run(&world);
    assert_eq!((report.rules(), report.metrics["graded_files"].to_string()), (vec![], r#"["/app/total.txt"]"#.into()));
}

#[test]
fn a_slow_grader_gets_fewer_mutants_and_the_result_says_so() {
    let mut world = total(|text| text.trim() == "4711");
    world.test_seconds = 80.0;
    let report = run(&world);
    assert_eq!(report.summary, "2 of 2 mutants lost reward; the grader is slow, so only 2 fit in max_seconds");
}

#[test]
fn with_no_mutant_a_named_file_that_was_not_tried_leaves_the_check_unverified() {
    let mut world = total(|text| text.trim() == "4711");
    world.task = world.task.file("instruction.md", "Write scratch.csv and total.txt.");
    world.test_seconds = 500.0;
    assert_eq!(run(&world).gaps, ["no mutant was counted, and /app/total.txt could not be tried"]);
}

#[test]
fn without_a_solution_junk_at_the_named_paths_is_still_graded() {
    for (accepts_anything, status) in [(true, Status::Failed), (false, Status::Unverified)] {
        let mut world = total(move |text| accepts_anything || text == "4711");
        world.solution = None;
        let report = run(&world);
        assert_eq!((report.status(), report.rules().contains(&"junk_scores")), (status, accepts_anything));
    }
}

#[test]
fn a_file_that_only_has_to_exist_is_no_fault() {
    let grader = |files: &Files| reward(files.contains_key("app/done.txt"));
    let mut world = World::new("Create the file `/app/done.txt`.", &[("app/done.txt", "")], grader);
    assert_eq!((run(&world).status(), run(&world).rules()), (Status::Passed, vec![]));
    world.solution = None;
    assert_eq!(run(&world).status(), Status::Unverified);
}

#[test]
fn a_solution_that_fails_leaves_the_check_unverified() {
    assert_eq!(run(&total(|_| false)).gaps, ["it needs a solution that passes; see gold"]);
}

#[test]
fn a_committed_build_of_a_repository_is_not_mutated() {
    let solution = [("app/pkg/sign.py", SIGN), ("app/build/lib/pkg/sign.py", SIGN)];
    let world = World::new("Write pkg.", &solution, |files: &Files| {
        reward(files.get("app/pkg/sign.py").is_some_and(|source| source == SIGN))
    });
    let report = world.run_with(examine, |subject| subject.kind = programgen_sdk::Kind::Nl2repo);
    assert_eq!(report.metrics["graded_files"].to_string(), r#"["/app/pkg/sign.py"]"#);
    assert_eq!(report.metrics["ungraded_files"].to_string(), "[]");
}
