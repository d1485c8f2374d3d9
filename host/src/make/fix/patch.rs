//! A task's edits, as a patch that `git apply` takes.

use std::io::Write;
use std::time::{Duration, Instant};

use anyhow::Result;
use programgen_tree::{Tree, decode_name, paths};
use serde::{Serialize, Serializer};
use similar::{Algorithm, DiffTag};

use super::copy::Edited;

const CONTEXT_LINES: usize = 3;
/// After this, the rest of a file is shown as replaced whole.
const PATIENCE: Duration = Duration::from_secs(5);

#[derive(Default)]
pub struct Patch {
    /// Its paths start with the task's name.
    pub bytes: Vec<u8>,
    /// Only the files' paths in the task and the changed lines, so it is equal for tasks that got the same edits.
    pub essence: Vec<u8>,
}

impl Serialize for Patch {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&String::from_utf8_lossy(&self.bytes))
    }
}

impl Patch {
    pub(super) fn of(name: &str, original: &Tree, edited: &Edited) -> Result<Self> {
        let mut patch = Self::default();
        for path in &edited.paths {
            let [old, new] = [original, &edited.tree].map(|tree| tree.get(path));
            if old.map(|file| file.digest) == new.map(|file| file.digest) {
                continue;
            }
            let [before, after] = ["a", "b"].map(|side| quoted(&format!("{side}/{}", paths::join(name, path))));
            writeln!(patch.bytes, "diff --git {before} {after}")?;
            if let (Some(file), None) | (None, Some(file)) = (old, new) {
                let mode = if file.mode & 0o100 == 0 { "100644" } else { "100755" };
                writeln!(patch.bytes, "{} file mode {mode}", if old.is_some() { "deleted" } else { "new" })?;
            }
            writeln!(
                patch.bytes,
                "--- {}\n+++ {}",
                old.map_or("/dev/null", |_| &before),
                new.map_or("/dev/null", |_| &after)
            )?;
            writeln!(patch.essence, "{path}")?;
            let old = old.map(|_| original.read(path)).transpose()?.unwrap_or_default();
            patch.add_hunks(&old, &new.map(|_| edited.tree.read(path)).transpose()?.unwrap_or_default())?;
        }
        Ok(patch)
    }

    /// Works on bytes, since a script need not be UTF-8 and only `\n` ends its lines.
    fn add_hunks(&mut self, old: &[u8], new: &[u8]) -> Result<()> {
        let [old, new] = [old, new].map(|bytes| bytes.split_inclusive(|byte| *byte == b'\n').collect::<Vec<_>>());
        let steps =
            similar::capture_diff_slices_deadline(Algorithm::Myers, &old, &new, Some(Instant::now() + PATIENCE));
        for hunk in similar::group_diff_ops(steps, CONTEXT_LINES) {
            let Some(first) = hunk.first() else { continue };
            let range = |start: usize, count: usize| format!("{},{count}", start + usize::from(count > 0));
            let before = range(first.old_range().start, hunk.iter().map(|step| step.old_range().len()).sum());
            let after = range(first.new_range().start, hunk.iter().map(|step| step.new_range().len()).sum());
            writeln!(self.bytes, "@@ -{before} +{after} @@")?;
            for (tag, removed, added) in hunk.iter().map(similar::DiffOp::as_tag_tuple) {
                if tag == DiffTag::Equal {
                    self.add_lines(b' ', &old[removed]);
                } else {
                    self.add_lines(b'-', &old[removed]);
                    self.add_lines(b'+', &new[added]);
                }
            }
        }
        Ok(())
    }

    fn add_lines(&mut self, sign: u8, lines: &[&[u8]]) {
        for line in lines {
            let signed = [&[sign], *line].concat();
            self.essence.extend(signed.iter().filter(|_| sign != b' '));
            self.bytes.extend(signed);
            if !line.ends_with(b"\n") {
                self.bytes.extend(b"\n\\ No newline at end of file\n");
            }
        }
    }
}

/// A path as git writes it, with octal escapes if it has a space or an unusual byte.
fn quoted(path: &str) -> String {
    let name = decode_name(path);
    let bytes = name.as_os_str().as_encoded_bytes();
    let is_plain = |byte: u8| byte.is_ascii_graphic() && !b"\"\\".contains(&byte);
    let spelled = |byte: &u8| {
        if is_plain(*byte) || *byte == b' ' { char::from(*byte).to_string() } else { format!("\\{byte:03o}") }
    };
    let text: String = bytes.iter().map(spelled).collect();
    if bytes.iter().copied().all(is_plain) { text } else { format!("\"{text}\"") }
}
