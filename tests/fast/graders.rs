//! What level `quality` finds in a Harbor task's grader, through the command line.

use programgen_test_support::{Folder, Programgen, Scratch, Verification, json};

const LINT: &str = "assertion-lint";
const REVIEW: &str = "semantic-review";

/// Has the task pay for this command.
fn grade_by(task: &Folder, command: &str) {
    let script = format!("#!/bin/bash\nif {command}; then r=1; else r=0; fi\necho $r >/logs/verifier/reward.txt\n");
    task.script("tests/test.sh", &script);
}

fn after(edit: impl FnOnce(&Folder)) -> Verification {
    let scratch = Scratch::new();
    let task = scratch.fixture("harbor/sound");
    edit(&task);
    Verification::of(&task, &["--level", "quality"])
}

#[test]
fn the_bundled_graders_have_no_lint_finding() {
    let scratch = Scratch::new();
    for name in ["sound", "hardened", "separate-verifier", "multi-step", "compose"] {
        let run = Verification::of(&scratch.fixture(&format!("harbor/{name}")), &["--level", "quality"]);
        assert_eq!(run.passed(LINT).rules(LINT), [""; 0], "{name}");
    }
}

#[test]
fn a_grader_that_does_not_parse_fails() {
    let python =
        after(|task| grade_by(task.write("tests/test_more.py", "import os\ndef test_more(:\n"), "pytest /tests"));
    let finding = python.is("failed").failed(LINT, "syntax_error");
    assert_eq!((&finding["path"], &finding["line"]), (&json!("tests/test_more.py"), &json!(2)));
    after(|task| grade_by(task, "pytest '/tests")).failed("task-health", "script_syntax_error");
}

#[test]
fn a_grader_that_cannot_fail_fails() {
    after(|task| grade_by(task, "pytest /tests || true")).failed("task-health", "constant_reward");
    let vacuous = after(|task| {
        grade_by(task, "pytest /tests/test_more.py");
        task.write("tests/test_more.py", "def test_more():\n    assert (open('a').read() == 'a', 'differs')\n");
    });
    vacuous.passed("task-health").failed(LINT, "no_test_can_fail");
}

#[test]
fn an_instruction_that_is_only_a_comment_fails() {
    after(|task| _ = task.write("instruction.md", "<!-- To be written. -->\n"))
        .failed("task-health", "empty_instruction");
}

/// The reviewer's first answer has a quotation that is nowhere, and its second is exact.
#[test]
fn a_scripted_reviewer_is_corrected_and_its_gaps_are_warnings() {
    let scratch = Scratch::new();
    let task = scratch.fixture("harbor/sound");
    grade_by(&task, "PYTHONPATH=/app pytest /tests");
    task.append("instruction.md", "\nKeep the module under fifty lines.\n");
    let answer = |quote: &str| {
        let requirement = json!({"requirement": "a short module", "quote": quote, "checked_by": null});
        let demand =
            json!({"demand": "a place", "path": "tests/test.sh", "quote": "PYTHONPATH=/app", "stated_in": null});
        json!({"requirements": [requirement], "demands": [demand]}).to_string()
    };
    scratch.write("first", answer("under sixty lines")).write("second", answer("under fifty lines"));
    scratch.write(
        "reviewer.sh",
        "cd \"$(dirname \"$0\")\"\nif [ \"$(grep -cx CORRECTION)\" = 0 ]; then cat first; else cat second; fi\n",
    );
    let command = format!("command = ['sh', '{}']", scratch.join("reviewer.sh").display());
    scratch.write("policy.toml", format!("[tests]\nsemantic_review = true\n[review]\n{command}\n"));

    let call = Programgen::new(["verify", "--level", "quality", "--config"]).arg(scratch.join("policy.toml"));
    let run = call.arg(&task).verified();
    assert_eq!(run.is("passed").passed(REVIEW).rules(REVIEW), ["untested_requirement", "demand_not_stated"]);
    assert_eq!(run.check(REVIEW)["metrics"]["rejected_answers"], 1);

    task.append("task.toml", "\n[tests]\nsemantic_review = true\n");
    Verification::of(&task, &["--level", "quality"]).unverified(REVIEW, "no reviewer is configured");
}
