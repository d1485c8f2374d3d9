//! The review of a Harbor task, with answers that are written here.
#![allow(clippy::unwrap_used)]

use programgen_sdk::testing::MemoryTree;
use programgen_sdk::{Kind, Report, Status, Subject, Tree};
use programgen_semantic::{semantic_review, tools};
use serde_json::{Value, json};

const TESTS: &str = "tests/test_a.py";

fn task() -> MemoryTree {
    MemoryTree::new()
        .file("task.toml", "")
        .file("instruction.md", "Write the names to names.txt.\r\nSort them by length.\r\n")
        .file("environment/notes.md", "One name goes on each line.")
        .file("solution/solve.sh", "echo the solution")
        .file("tests/test.sh", "pytest /tests")
        .file("tests/large.bin", vec![0; 100])
        .file(TESTS, "def test_a():\n    assert set(names()) == {'al', 'bea'}\n    assert header() == 'NAMES'\n")
}

fn honest() -> Value {
    let checked = json!({"path": TESTS, "quote": "assert set(names())"});
    json!({
        "requirements": [
            {"requirement": "all names", "quote": "Write the names", "checked_by": checked},
            {"requirement": "their order", "quote": "Sort them by length.", "checked_by": null},
        ],
        "demands": [
            {"demand": "lines", "path": TESTS, "quote": "set(names())",
             "stated_in": {"path": "environment/notes.md", "quote": "on each line"}},
            {"demand": "a header", "path": TESTS, "quote": "header() == 'NAMES'", "stated_in": null},
        ],
    })
}

fn questions(task: MemoryTree) -> Vec<Value> {
    let tree = Tree::from(task);
    let plan = tools::plan(&|_| Ok(tree.clone()), Default::default()).unwrap();
    serde_json::to_value(plan).unwrap()["questions"].as_array().unwrap().clone()
}

/// Judges a task by an answer to the question that `task()` raises.
fn judge(judged: MemoryTree, answer: &Value) -> Report {
    let question = questions(task()).remove(0);
    let evidence = MemoryTree::new()
        .file("raw/review/instruction-001/data.json", question["data"].as_str().unwrap())
        .file("raw/review/instruction-001/instructions.txt", question["instructions"].as_str().unwrap())
        .file("raw/review/instruction-001/1.answer.txt", answer.to_string());
    Report::of(semantic_review, &Subject::new(Kind::Harbor, judged).with("evidence", evidence))
}

#[test]
fn gaps_in_both_directions_are_warnings_at_their_quotations() {
    let report = judge(task(), &honest());
    let places: Vec<_> = report.findings.iter().map(|it| (it.rule.as_str(), it.path.as_str(), it.line)).collect();
    assert_eq!(places, [("untested_requirement", "instruction.md", Some(2)), ("demand_not_stated", TESTS, Some(3))]);
    assert_eq!((report.status(), &report.metrics["omitted_files"]), (Status::Passed, &json!(1)));
}

#[test]
fn an_answer_that_contradicts_the_source_is_rejected() {
    for (pointer, value, rule) in [
        ("/requirements/1/quote", json!("Sort them by size."), "inexact_citation"),
        ("/demands/1/quote", json!("header"), "inexact_citation"),
        ("/demands/1/path", json!("tests/test.sh"), "inexact_citation"),
        ("/demands/1/stated_in", json!({"path": TESTS, "quote": "header() == 'NAMES'"}), "foreign_citation"),
        ("/requirements/1/checked_by", json!({"path": "instruction.md", "quote": "Sort them by"}), "foreign_citation"),
        ("/requirements/1", json!({"requirement": "order", "quote": "Sort them by"}), "malformed_answer"),
        ("/requirements", json!([]), "malformed_answer"),
        ("/demands", json!([]), "malformed_answer"),
    ] {
        let mut answer = honest();
        *answer.pointer_mut(pointer).unwrap() = value;
        let report = judge(task(), &answer);
        assert_eq!((report.status(), report.rules()), (Status::Unverified, vec![rule]), "{pointer}");
    }
}

#[test]
fn an_answer_holds_only_for_its_own_question() {
    assert!(judge(task().file("instruction.md", "Write the names."), &honest()).gaps[0].contains("another question"));
    assert!(judge(task().file(TESTS, "#".repeat(400_000)), &honest()).gaps[0].contains("max_prompt_bytes"));
}

#[test]
fn each_step_is_asked_about_with_the_earlier_instructions_and_no_solution() {
    let steps = task().file("task.toml", "[[steps]]\nname = 'a'\n[[steps]]\nname = 'b'");
    let asked = questions(steps.file("steps/a/instruction.md", "Begin.").file("steps/b/instruction.md", "Finish."));
    let has = |text| asked.iter().map(|it| it["data"].as_str().unwrap().contains(text)).collect::<Vec<_>>();
    assert_eq!([has("Begin."), has("Finish."), has("the solution")], [[true, true], [false, true], [false, false]]);
}
