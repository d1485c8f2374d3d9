//! Calls of `repair`.

use crate::{Folder, Output, Programgen, Value};

/// Runs `sh fix.sh` from the scratch folder, so that the script is found by a relative path.
pub fn repair(scratch: &Folder, task: &Folder, script: &str, flags: &[&str]) -> Output {
    scratch.write("fix.sh", script);
    Programgen::new(["repair", "--command", "sh fix.sh", "--out", "out"])
        .arg(task)
        .args(flags)
        .current_dir(scratch)
        .run()
}

pub fn ids(checks: &Value) -> Vec<&str> {
    checks.as_array().unwrap().iter().map(|check| check["id"].as_str().unwrap()).collect()
}
