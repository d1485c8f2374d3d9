//! A `.harborignore` where Harbor doesn't look, or whose first pattern it misreads.

use programgen_harbor::ignore::{HARBORIGNORE, HarborIgnore};
use programgen_sdk::{Report, paths};

use crate::task::Task;

programgen_sdk::rules! {
    pub const RULES: Rules;

    /// A `.harborignore` file, or its first pattern, has no effect.
    ///
    /// Harbor reads the file only inside `tests/`, `solution/` and the same folders of a step. It takes a byte-order
    /// mark for part of the first pattern.
    ///
    /// ### Example
    /// The file is at the task's root.
    ///
    /// ### Fix
    /// Move the file into one of those folders, and save it with no byte-order mark. For `environment/`, use
    /// `.dockerignore`.
    #[rule(id = "unused_harborignore")]
    const UNUSED_HARBORIGNORE: Rule;
}

pub fn check(task: &Task, report: &mut Report) {
    for path in task.entries.iter().filter(|entry| entry.name() == HARBORIGNORE).map(|entry| &entry.path) {
        let start = task.tree.read_at(path, 0, 4).unwrap_or_default();
        let message = match start.as_slice() {
            _ if !HarborIgnore::applies_in(paths::parent(path)) => {
                "has no effect: Harbor reads one only inside tests/ and solution/"
            }
            [0xef, 0xbb, 0xbf, first] if !b"#\r\n".contains(first) => {
                "starts with a byte-order mark, which Harbor takes for part of the first pattern"
            }
            _ => continue,
        };
        report.add(UNUSED_HARBORIGNORE.warning(format!("{path} {message}")).in_file(path));
    }
}

#[test]
fn cases() {
    use crate::testing::{cases, sound};
    cases("unused_harborignore", &sound(), "environment/.harborignore", &[("x", "warning")]);
    cases("unused_harborignore", &sound(), "tests/a/.harborignore", &[("x", ""), ("\u{feff}x", "warning")]);
}
