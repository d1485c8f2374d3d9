//! ProgramBench tasks from `import` to `verify`: the catalog, the grader and the oracle.

mod access;
mod grader;
mod libraries;
mod record;
mod service;

use std::process::Command;

use programgen_test_support::programbench::BASE_IMAGE;
use programgen_test_support::{Folder, Output};

/// Runs a script as root in an offline container of the base image, with a folder at /given.
fn in_container(given: &Folder, script: &str) -> Output {
    let mount = format!("{}:/given:ro", given.display());
    let mut docker = Command::new("docker");
    docker.args(["run", "--rm", "--network", "none", "--volume", &mount, BASE_IMAGE, "bash", "-ec", script]);
    docker.output().unwrap().into()
}
