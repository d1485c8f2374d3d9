//! The imported and recorded fixture, with one defect at a time.

use programgen_test_support::programbench::{Size, small_policy, task};
use programgen_test_support::{Folder, Scratch, Value, Verification, json};

use super::only;

const GATES: [&str; 5] = ["layout", "sdk-health", "branch-execution", "test-count", "categories"];

/// Runs these checks, and asserts that all pass but those in `failing`.
#[track_caller]
fn verify(task: &Folder, checks: &[&str], flags: &[&str], failing: &[(&str, &str)]) -> Verification {
    let result = Verification::of(task, &[&only(checks), flags].concat());
    for check in checks {
        match failing.iter().find(|(failing, _)| failing == check) {
            Some((_, rule)) => _ = result.failed(check, rule),
            None => _ = result.passed(check),
        }
    }
    result
}

/// Ignores every fifth test until `kept` are active.
fn keep_active(task: &Folder, kept: usize) {
    task.edit_json("tests/tests.json", |catalog| {
        let branches = catalog["branches"].as_object_mut().unwrap();
        let count = |branch: &Value, list: &str| branch[list].as_array().unwrap().len();
        let active: usize =
            branches.values().map(|branch| count(branch, "tests") - count(branch, "ignored_tests")).sum();
        let mut surplus = active - kept;
        for branch in branches.values_mut() {
            for name in branch["tests"].as_array().unwrap().clone().into_iter().step_by(5) {
                let ignored = branch["ignored_tests"].as_array_mut().unwrap();
                if surplus > 0 && ignored.iter().all(|test| test["name"] != name) {
                    ignored.push(json!({"name": name, "reasons": [{"id": "ignored_manual"}]}));
                    surplus -= 1;
                }
            }
        }
    });
}

#[test]
fn two_hundred_tests_pass_and_one_fewer_fails_the_count() {
    let scratch = Scratch::new();
    let task = task(&scratch, Size::Full);
    keep_active(&task, 200);
    verify(&task, &GATES, &[], &[]);
    keep_active(&task, 199);
    let result = verify(&task, &GATES, &[], &[("test-count", "too_few_tests")]);
    assert_eq!(result.check("test-count")["metrics"], json!({"active": 199, "validated": 199, "required": 200}));
}

#[test]
fn seven_categories_fail() {
    let scratch = Scratch::new();
    let task = task(&scratch, Size::Full);
    let modules = ["calc", "column", "convert", "dates", "radix", "roman", "usage", "wrap"];
    let map = modules.map(|name| (format!("test_{name}"), Value::from(name.replace("roman", "radix"))));
    task.edit_json("generation.json", |record| record["programbench"]["categories"] = map.into_iter().collect());
    let result = verify(&task, &GATES, &[], &[("categories", "too_few_categories")]);
    assert_eq!(result.check("categories")["metrics"]["categories"], 7);
}

#[test]
fn a_missing_guard_fails_in_the_files_and_in_the_control() {
    let scratch = Scratch::new();
    let task = task(&scratch, Size::Small);
    task.write("tests/task.yaml", "language: c\n");
    let failing = [("sdk-health", "reference_not_guarded"), ("hash-guard", "guard_missed")];
    verify(&task, &["layout", "sdk-health", "gold", "hash-guard"], &["--config", &small_policy()], &failing);
}

#[test]
fn a_grader_that_drops_missing_tests_fails_the_denominator_alone() {
    let scratch = Scratch::new();
    let task = task(&scratch, Size::Small);
    task.replace("tests/grade.py", "total += len(active)", "total += len(active & set(reported))");
    verify(&task, &["gold", "dummy", "denominator"], &[], &[("denominator", "missing_dropped")]);
}

#[test]
fn a_changed_companion_is_refused_before_anything_runs() {
    let scratch = Scratch::new();
    let task = task(&scratch, Size::Small);
    task.append("generation/reference/units.table", "\n");
    let result = verify(&task, &["gold"], &[], &[("gold", "reference_refused")]);
    assert_eq!(result.evidence.json("raw/controls/gold/trial.json")["containers"], json!([]));
}

#[test]
fn an_override_never_certifies_even_if_it_is_the_reference() {
    let scratch = Scratch::new();
    let task = task(&scratch, Size::Full);
    let same = task.join("generation/reference/executable");
    let result = Verification::of(&task, &["--level", "quality", "--oracle-override", same.to_str().unwrap()]);
    result.is("passed");
    assert_eq!((&result.result["diagnostic"], &result.result["certificate"]), (&json!(true), &Value::Null));
    assert!(!result.evidence.join("certificate.json").exists());
}
