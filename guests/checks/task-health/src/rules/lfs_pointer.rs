//! A file that is only Git LFS's pointer to the real one.

use programgen_sdk::Report;

use crate::task::Task;

programgen_sdk::rules! {
    pub const RULES: Rules;

    /// A file is only a Git LFS pointer.
    ///
    /// The task was checked out without its large files. Whatever reads this file gets three lines of text instead of
    /// the data.
    ///
    /// ### Example
    /// `environment/model.bin` has 130 bytes, and its second line starts with `oid sha256:`.
    ///
    /// ### Fix
    /// Run `git lfs pull`.
    #[rule(id = "lfs_pointer")]
    const LFS_POINTER: Rule;
}

pub fn check(task: &Task, report: &mut Report) {
    // A pointer has three lines of nearly fixed length, so few files need to be opened.
    for entry in task.entries.iter().filter(|entry| entry.is_file() && (120..=140).contains(&entry.size)) {
        if task.tree.read_at(&entry.path, 0, 32).is_ok_and(|start| start.starts_with(b"version https://git-lfs.")) {
            let message = format!("{} is a Git LFS pointer, not the file itself; run `git lfs pull`", entry.path);
            report.add(LFS_POINTER.warning(message).in_file(&entry.path));
        }
    }
}

#[test]
fn cases() {
    let pointer = format!("version https://git-lfs.github.com/spec/v1\noid sha256:{}\nsize 12345\n", "0".repeat(64));
    crate::testing::cases(
        "lfs_pointer",
        &crate::testing::sound(),
        "tests/data.bin",
        &[(&pointer, "warning"), (&"x".repeat(130), "")],
    );
}
