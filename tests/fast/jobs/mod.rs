//! `import harbor-job`, on folders that the tests write.

mod choice;
mod repeat;
mod untrusted;

use std::collections::BTreeMap;

use programgen_test_support::jobs::Trial;
use programgen_test_support::{Scratch, Value, run};

/// Imports `job` into a new `refs`, and returns what is said of each task.
#[track_caller]
fn import(scratch: &Scratch, flags: &str) -> BTreeMap<String, Value> {
    if scratch.join("refs").exists() {
        scratch.remove("refs");
    }
    let output = run(scratch, format!("import harbor-job job --out refs --format json {flags}").trim_end());
    let lines = output.json_lines();
    output.exits(if lines.iter().any(|line| line["reference"].is_object()) { 0 } else { 1 });
    lines.into_iter().map(|line| (line["task"].as_str().unwrap().to_owned(), line)).collect()
}

/// The only trial of a task, with full marks.
fn solved(scratch: &Scratch, task: &str, agent: &str) -> Trial {
    Trial::new(scratch, &format!("job/{task}__1"), &format!("set/{task}"), agent, 1.0)
}

#[track_caller]
fn assert_refused(outcome: &Value, reason: &str) {
    assert!(outcome["reason"].as_str().is_some_and(|text| text.contains(reason)), "{outcome:#}");
}
