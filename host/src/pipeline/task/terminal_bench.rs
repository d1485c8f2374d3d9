//! Says how to convert the tasks of Terminal-Bench 1, which programgen verifies only as Harbor tasks.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use programgen_model::text::count;

use crate::system::text::shell_word;

/// The most commands that one message gives.
const MAX_COMMANDS: usize = 5;

/// `tasks` are the folders of Terminal-Bench 1 that were found in `named`, or `named` itself.
pub(super) fn advice(named: &Path, tasks: &[PathBuf]) -> String {
    let is_one = tasks == [named];
    let (found, them) = if is_one {
        ("is a Terminal-Bench 1 task".to_owned(), "it")
    } else {
        (format!("holds {}", count(tasks.len(), "Terminal-Bench 1 task")), if tasks.len() == 1 { "it" } else { "them" })
    };
    // The command takes one task, or the folder that directly contains tasks.
    let inputs: BTreeSet<&Path> =
        if is_one { [named].into() } else { tasks.iter().filter_map(|task| task.parent()).collect() };
    let mut lines = vec![format!(
        "{} {found}, which must be converted to Harbor's format. To verify {them}, run:",
        named.display()
    )];
    for input in inputs.iter().take(MAX_COMMANDS) {
        let output = shell_word(&output_for(input));
        lines.push(format!("  harbor task migrate -i {} -o {output}", shell_word(input)));
        lines.push(format!("  programgen verify {output}"));
    }
    if inputs.len() > MAX_COMMANDS {
        lines.push(format!("Do the same for {}.", count(inputs.len() - MAX_COMMANDS, "more folder")));
    }
    lines.join("\n")
}

/// A folder beside `input` that doesn't exist yet, so that the command overwrites nothing.
fn output_for(input: &Path) -> PathBuf {
    // A path such as `.` has no name to add to.
    let input = if input.file_name().is_some() { input.to_owned() } else { input.canonicalize().unwrap_or_default() };
    let named = |suffix: String| {
        let mut name = input.file_name().unwrap_or_default().to_owned();
        name.push(suffix);
        input.with_file_name(name)
    };
    let mut output = named("-harbor".into());
    for number in 2.. {
        if output.symlink_metadata().is_err() {
            break;
        }
        output = named(format!("-harbor-{number}"));
    }
    output
}
