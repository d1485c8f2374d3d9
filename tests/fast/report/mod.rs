//! `report`, and `verify --format sarif|junit|markdown`.

mod command;
mod files;
mod junit;
mod markdown;
mod outlook;
mod pass_rate;
mod sarif;
mod text;

use programgen_test_support::report::{dataset, report, verify};
use programgen_test_support::{Value, serde_json};

/// The data that a page loads first.
fn overview(html: &str) -> Value {
    let block = html.split_once("class=\"overview\">").unwrap().1.split_once("</script>").unwrap().0;
    serde_json::from_str(block).unwrap()
}

/// The texts of a task's causes in some groups.
fn causes(overview: &Value, task: &Value, groups: &[&str]) -> Vec<Value> {
    let all = task["causes"].as_array().unwrap().iter().map(|at| &overview["causes"][at.as_u64().unwrap() as usize]);
    all.filter(|cause| groups.iter().any(|group| cause["group"] == *group)).map(|cause| cause["text"].clone()).collect()
}
