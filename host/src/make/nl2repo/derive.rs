//! Derives a record from raw files. Nothing is run here, so `replay` uses it for historical files too.

use anyhow::Result;
use programgen_record::nl2repo::{Denominator, Derived, FileRole};
use programgen_record::{FOLDER, Record};
use programgen_tree::{Tree, Trees};
use serde_json::{Value, json};

use crate::make::generation::{Stage, digests};
use crate::pipeline::host::Host;

pub const COMPONENT: &str = "nl2repo";
pub const PROFILER: &str = "profile";

/// Fills in the metrics from the staged files that the record's roles name. Stages a profile if the record has none.
///
/// Returns the tests to score against, and the reason for each part that is still missing.
pub fn derive(
    host: &Host,
    task: &Tree,
    stage: &Stage,
    record: &mut Record,
) -> Result<(Option<Denominator>, Vec<String>)> {
    let trees = Trees::from([("task".into(), Ok(task.clone())), ("generation".into(), Ok(stage.tree()?))]);
    let Derived { mut measured, denominator, mut gaps } = host.tool_blocking(COMPONENT, "derive", record, &trees)?;
    if measured.role(FileRole::Profile).is_none() {
        match host.tool_blocking::<Value>(PROFILER, "profile", &json!({}), &trees) {
            Ok(profile) => {
                let path = format!("{FOLDER}/profile.json");
                stage.write_json(&path, &profile)?;
                measured.roles.insert(FileRole::Profile.to_string(), path);
            }
            Err(error) => gaps.push(format!("there is no profile: {error:#}")),
        }
    }
    record.nl2repo = Some(measured);
    record.measured_files = digests(task, &["solution", "tests"]);
    Ok((denominator, gaps))
}
