//! The commands that the manual shows work.

use std::sync::Mutex;

use programgen_test_support::{Folder, Scratch, manual, needs, repository};

/// What went wrong in a page's commands, if anything did.
fn failure(page: &str) -> Option<String> {
    let text = Folder(repository()).read(page);
    let copy = Scratch::new();
    for folder in ["fixtures", "tests"] {
        copy.copy(repository().join(folder), folder);
    }
    let output = manual::run(&manual::commands(&text), &copy, &Scratch::new());
    let printed = format!("{}{}", output.stdout, output.stderr);
    if output.code != 0 {
        return Some(format!("{page} exits {}:\n{printed}", output.code));
    }
    // Only the tutorial shows the output of its own commands.
    let shown = if page == "docs/tutorial.md" { manual::blocks(&text, "text") } else { String::new() };
    let mut parts = shown.lines().flat_map(|line| line.split('…'));
    let unprinted = parts.find(|part| !printed.contains(part))?;
    Some(format!("{page} shows `{unprinted}`, but its commands print:\n{printed}"))
}

#[test]
fn every_command_runs() {
    needs::docker();
    needs::program("cosign");
    let failures = Mutex::new(Vec::new());
    programgen_test_support::two_at_a_time(manual::pages(), |page| {
        let failure = failure(&page);
        failures.lock().unwrap().extend(failure);
    });
    let failures = failures.into_inner().unwrap();
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}
