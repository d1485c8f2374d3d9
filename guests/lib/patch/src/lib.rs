//! Git patches, applied to a workspace in memory with the outcome that `git apply` would have.
//!
//! Most checks want [`Sources::of`]: the solution's files and the hidden tests' files of an NL2Repo task.

mod content;
mod error;
mod parse;
mod sources;
mod workspace;

pub use error::{Error, PATCH_ESCAPES, Problem, RULES};
pub use parse::{Action, Change, Patch};
pub use sources::{Sources, read_patch, starter};
pub use workspace::{File, Mode, Workspace};

/// A patch that adds text files, for the tests of checks.
#[cfg(not(target_family = "wasm"))]
pub fn adding(files: &[(&str, &str)]) -> String {
    let add = |(path, text): &(&str, &str)| {
        let header = format!("diff --git a/{path} b/{path}\nnew file mode 100644\n");
        let body: String = text.lines().map(|line| format!("+{line}\n")).collect();
        match text.lines().count() {
            0 => header,
            lines => format!("{header}--- /dev/null\n+++ b/{path}\n@@ -0,0 +1,{lines} @@\n{body}"),
        }
    };
    files.iter().map(add).collect()
}
