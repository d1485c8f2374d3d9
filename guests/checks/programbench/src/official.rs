//! Parses an official folder for the host, which grades it by the steps of the ProgramBench SDK.

use programgen_catalog::Suite;
use programgen_sdk::Outcome;
use programgen_tools::Open;
use serde_json::{Value, json};

/// Each graded branch with its archive's path, and the hashes of the files that the guard removes.
pub fn suite(open: Open, _: Value) -> Outcome<Value> {
    let suite = Suite::read(open("task")?, open("blobs").ok())?;
    let mut branches = Vec::new();
    for branch in suite.catalog.graded_branches() {
        branches.push((&branch.name, suite.archive(&branch.name)?.path));
    }
    Ok(json!({"branches": branches, "guard_hashes": suite.descriptor()?.guard_hashes}))
}
