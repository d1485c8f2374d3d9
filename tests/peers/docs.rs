//! The commands that the manual shows work.

use std::sync::Mutex;

use programgen_test_support::{Folder, Scratch, manual, needs, repository};

/// What went wrong in a page's commands, if anything did.
fn failure(page: &str) -> Option<String> {
    let commands = manual::commands(&Folder(repository()).read(page));
    let copy = Scratch::new();
    for folder in ["fixtures", "tests"] {
        copy.copy(repository().join(folder), folder);
    }
    let output = manual::run(&commands, &copy, &Scratch::new());
    (output.code != 0).then(|| format!("{page} exits {}:\n{}{}", output.code, output.stdout, output.stderr))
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
