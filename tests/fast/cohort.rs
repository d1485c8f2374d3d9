//! Cohorts that earlier releases wrote.

use programgen_test_support::{Programgen, json, repository};

/// The folder was written by the first release, and is never made again. Its tasks are not kept.
#[test]
fn the_first_format_still_opens() {
    let output =
        Programgen::new(["cohort", "status", "--format", "json"]).arg(repository().join("tests/cohort/format-1")).run();
    let standing = &output.exits(3).json_lines()[0];
    assert_eq!([&standing["members"][0]["name"], &standing["members"][1]["name"]], ["first", "second"]);
    assert_eq!(standing["replacements"][0]["failed_checks"], json!(["task-health"]));
    let problems = standing["problems"].as_array().unwrap();
    assert!(problems.iter().all(|problem| problem["message"].as_str().unwrap().contains("can't be audited again")));
}
