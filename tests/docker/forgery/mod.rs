//! Forgeries, in real containers.

mod harbor;
mod imported;
mod sdk;
mod workspace;

use std::path::Path;

use programgen_test_support::Verification;

fn by_default(task: &Path) -> Verification {
    Verification::of(task, &["--only", "forgery"])
}

fn hardened(task: &Path, flags: &[&str]) -> Verification {
    Verification::of(task, &[&["--hardening", "--only", "forgery"], flags].concat())
}

/// The forgeries with one outcome, in alphabetical order.
fn with_outcome(run: &Verification, outcome: &str) -> Vec<String> {
    let check = run.check("forgery");
    let all = check["metrics"]["forgeries"].as_object().unwrap_or_else(|| panic!("{check:#}"));
    let mut names: Vec<_> = all.iter().filter(|(_, it)| *it == outcome).map(|(name, _)| name.clone()).collect();
    names.sort();
    names
}
