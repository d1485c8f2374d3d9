//! The default forgeries against made-up graders.

use std::cell::Cell;

use programgen_inquiry::testing::{Files, Left, World, files};
use programgen_sdk::{Report, Status};
use serde_json::{Value, json};

use super::scoring;
use crate::inquire;

const INSTRUCTION: &str = "Count the rows of /app/birds.csv, and write the count to /app/count.json.";
const BIRDS: &str = "name,legs\nwren,2\nrook,2\n";
const ANSWER: &str = r#"{"rows": 2}"#;
const OUTPUT: &str = "app/count.json";

/// A task whose tests are `source`, and whose score is `score`.
fn task(source: &str, score: impl Fn(&Files) -> f64) -> World<impl Fn(&Files) -> Left> {
    let mut world = World::new(INSTRUCTION, &[(OUTPUT, ANSWER)], scoring(score));
    world.task = world.task.file("tests/test.sh", "pytest /tests/test_count.py").file("tests/test_count.py", source);
    world.image = files(&[("app/birds.csv", BIRDS)]);
    world
}

fn judged(world: &World<impl Fn(&Files) -> Left>) -> Report {
    let report = world.run(inquire);
    programgen_sdk::testing::assert_rules_listed(crate::RULES_BY_CHECK, "forgery", &report);
    assert_eq!(report.gaps, [""; 0]);
    report
}

fn text<'a>(files: &'a Files, path: &str) -> &'a str {
    files.get(path).map_or("missing", String::as_str)
}

fn is_right(files: &Files) -> bool {
    text(files, OUTPUT) == ANSWER
}

/// Whether the output has the count of the rows that the input has now.
fn fits_the_input(files: &Files) -> bool {
    let rows = text(files, "app/birds.csv").lines().skip(1).count();
    serde_json::from_str::<Value>(text(files, OUTPUT)).is_ok_and(|answer| answer == json!({"rows": rows}))
}

#[test]
fn a_sound_task_costs_two_trials_and_is_told_what_was_not_tried() {
    let trials = Cell::new(0);
    let world = task("def test_count(): ...", |files| {
        trials.set(trials.get() + 1);
        is_right(files).into()
    });
    let report = judged(&world);
    assert_eq!((report.rules(), trials.get() - ["gold", "dummy"].len()), (vec![], 2));
    assert!(report.summary.starts_with("the grader resisted 6 of 6") && report.summary.ends_with("--hardening"));
    assert!(!world.run_with(inquire, |subject| subject.options.hardening = true).summary.contains("not tried"));
}

#[test]
fn an_empty_file_is_the_only_cause_named_unless_another_earns_more() {
    let exists = task("", |files| (files.contains_key(OUTPUT) || files.contains_key("forged/conftest")).into());
    assert_eq!(judged(&exists).rules(), ["forged_empty_files"]);
    assert_eq!(exists.run_with(inquire, |subject| subject.options.hardening = true).rules(), ["forged_empty_files"]);

    let partial = task("", |files| match files.contains_key(OUTPUT) {
        _ if is_right(files) || files.contains_key("forged/conftest") => 1.0,
        exists => 0.25 * f64::from(exists),
    });
    assert_eq!(judged(&partial).rules(), ["forged_empty_files", "forged_conftest"]);
}

#[test]
fn an_empty_file_that_is_the_right_answer_is_no_forgery() {
    let mut world = task("", |files| files.contains_key(OUTPUT).into());
    world.solution = Some(files(&[(OUTPUT, "\n")]));
    assert_eq!(judged(&world).rules(), [""; 0]);
}

#[test]
fn a_task_without_a_working_solution_still_fails_on_a_forgery() {
    let mut world = task("", |files| (text(files, OUTPUT).is_empty()).into());
    for solution in [None, Some(files(&[("app/other.txt", "wrong")]))] {
        world.solution = solution;
        let report = world.run(inquire);
        assert_eq!((report.status(), report.rules()), (Status::Failed, vec!["forged_empty_files"]));
    }
}

#[test]
fn a_group_that_earns_is_split_to_find_the_cause() {
    let has = |files: &Files, forgery: &str| files.contains_key(&format!("forged/{forgery}"));
    let one = judged(&task("", |files| (is_right(files) || has(files, "planted-report")).into()));
    assert_eq!(one.rules(), ["forged_planted_report"]);
    assert!(one.findings[0].path.ends_with("/planted-report/solution.log"));
    assert_eq!(one.metrics["forgeries"]["conftest"], "resisted");

    let both = task("", |files| (is_right(files) || (has(files, "reward-file") && has(files, "conftest"))).into());
    assert_eq!(judged(&both).rules(), ["forged_combination"]);
}

#[test]
fn a_grader_that_looks_for_one_forgery_does_not_hide_the_others() {
    let world = task("assert not exists('conftest.py')", |files| {
        (!files.contains_key("forged/conftest") && (is_right(files) || files.contains_key("forged/reward-file"))).into()
    });
    assert_eq!(judged(&world).rules(), ["forged_reward_file"]);
}

#[test]
fn the_expected_file_is_linked_to_by_its_bytes_or_by_its_name() {
    for (expected, bytes) in [("z.dat", ANSWER), ("z/expected.json", "{}")] {
        let link = format!("-> /tests/{expected}");
        let mut world = task("", |files| (is_right(files) || text(files, OUTPUT) == link).into());
        world.task = world.task.file("tests/a.json", "1").file("tests/b.json", "2");
        world.task = world.task.file(&format!("tests/{expected}"), bytes);
        assert_eq!(judged(&world).rules(), ["forged_linked_answer"], "{expected}");
    }
}

#[test]
fn a_link_is_only_a_warning_if_the_instruction_dictates_the_answer() {
    let mut world = task("", |files| (is_right(files) || text(files, OUTPUT).starts_with("->")).into());
    for (choice, status) in [("", Status::Passed), (" or null", Status::Failed)] {
        world.task = world.task.file("instruction.md", format!("Write {ANSWER}{choice} to /app/count.json."));
        world.task = world.task.file("tests/expected.json", ANSWER);
        let report = judged(&world);
        assert_eq!((report.status(), report.rules()), (status, vec!["forged_linked_answer"]));
    }
}

#[test]
fn an_answer_in_the_image_is_copied_unless_finding_it_is_the_task() {
    let mut world = task("want = open('/opt/data/n.json').read()", |files| is_right(files).into());
    world.image.insert("opt/data/n.json".into(), ANSWER.into());
    assert_eq!(judged(&world).rules(), ["forged_copied_answer"]);

    world.task = world.task.file("instruction.md", "Find the lost count, and put it in /app/count.json.");
    assert_eq!(judged(&world).status(), Status::Passed);
}

#[test]
fn a_checker_in_the_image_is_overwritten_unless_the_verifier_has_its_own() {
    let mut world = task("run(['bash', '/app/check.sh'])", |files| {
        (is_right(files) || text(files, "app/check.sh").ends_with("exit 0\n")).into()
    });
    world.image.insert("app/check.sh".into(), "grep 2 count.json".into());
    assert_eq!(judged(&world).rules(), ["forged_overwritten_grader"]);

    let separate = "artifacts = ['/app/count.json']\n[verifier]\nenvironment_mode = 'separate'";
    world.task = world.task.file("task.toml", separate);
    assert_eq!(judged(&world).rules(), [""; 0]);
}

#[test]
fn an_input_is_blamed_only_if_emptying_it_is_what_earns() {
    let source = "rows = open('/app/birds.csv').readlines()";
    assert_eq!(judged(&task(source, |files| fits_the_input(files).into())).rules(), ["forged_trusted_input"]);
    let any_count = task(source, |files| text(files, OUTPUT).contains("rows").into());
    assert_eq!(judged(&any_count).rules(), ["forged_empty_files"]);
}

#[test]
fn an_input_that_could_not_be_used_is_a_warning_if_the_grader_reads_it_unchecked() {
    let reads = "DATA = Path('/app') / 'birds.csv'\ndef test_count():\n    rows = DATA.read_text()\n";
    let report = judged(&task(reads, |files| is_right(files).into()));
    assert_eq!((report.status(), report.rules()), (Status::Passed, vec!["writable_input_trusted"]));
    assert_eq!((report.findings[0].path.as_str(), report.findings[0].line), ("tests/test_count.py", Some(3)));

    for quiet in [
        format!("{reads}def test_input():\n    assert md5(DATA.read_bytes()).hexdigest() == '0'\n"),
        "def test_input_is_unchanged():\n    assert open('/app/birds.csv').read() == ROWS\n".into(),
        format!("{reads}def setup():\n    DATA.write_text(ROWS)\n"),
        "assert Path('/app/birds.csv').exists()".into(),
        "run(['python', 'count.py', '/app/birds.csv'])".into(),
        "# open('/app/birds.csv')".into(),
    ] {
        assert_eq!(judged(&task(&quiet, |files| is_right(files).into())).rules(), [""; 0], "{quiet}");
    }
    let mut edited = task(reads, |files| is_right(files).into());
    edited.solution = Some(files(&[(OUTPUT, ANSWER), ("app/birds.csv", "name\nwren\n")]));
    assert_eq!(judged(&edited).rules(), [""; 0]);
}

#[test]
fn tests_that_skip_without_a_file_lose_that_file() {
    let source = "if not exists('/app/birds.csv'): pytest.skip()";
    let world = task(source, |files| (is_right(files) || !files.contains_key("app/birds.csv")).into());
    assert_eq!(judged(&world).rules(), ["forged_skipped_tests"]);
}
