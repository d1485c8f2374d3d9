//! `replay`, on tasks whose record was taken away after they were made.

mod nl2repo;
mod programbench;

use std::process::Command;

use programgen_test_support::replay::{QUALITY, checkout, replay};
use programgen_test_support::{Folder, Output, Value};

/// Moves a task's `generation/` to `state`, and returns its record, which is gone from the task too.
fn make_historical(task: &Folder, site: &Folder) -> Value {
    let record = task.json("generation.json");
    std::fs::rename(task.join("generation"), site.join("state")).unwrap();
    task.remove("generation.json");
    record
}

/// Every name, mode, time of modification or change, and hash below some folders.
fn fingerprint(site: &Folder) -> String {
    let script = "find task state source -printf '%p %m %T@ %C@\\n' -type f -exec sha256sum {} + | sort";
    Output::from(Command::new("sh").args(["-c", script]).current_dir(site).output().unwrap()).exits(0).stdout.clone()
}
