//! Splits a patch into changes. diffy reads each one; what git is stricter about is checked here.

use std::borrow::Cow;

use diffy::patch_set::{FileMode, FileOperation, FilePatch, ParseOptions, PatchKind, PatchSet};

use crate::content::Edit;
use crate::{Error, Mode, Problem};

const GIT_HEADER: &[u8] = b"diff --git ";

#[derive(Clone, Debug)]
pub struct Patch {
    pub changes: Vec<Change>,
}

/// What a patch does to one file.
#[derive(Clone, Debug)]
pub struct Change {
    pub action: Action,
    /// The file that is written, or deleted.
    pub path: String,
    /// The line of the patch at which this change starts.
    pub line: u32,
    pub(crate) mode: Option<Mode>,
    pub(crate) edit: Edit,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Action {
    Create,
    Modify,
    Delete,
    Rename { from: String },
    Copy { from: String },
}

impl Change {
    /// The paths that this change writes or removes.
    pub fn touched(&self) -> impl Iterator<Item = &str> {
        let from = match &self.action {
            Action::Rename { from } => Some(from.as_str()),
            _ => None,
        };
        from.into_iter().chain([self.path.as_str()])
    }
}

impl Patch {
    /// Reads the output of `git diff`, `git format-patch` or `diff -u`, with one leading folder on each path.
    pub fn parse(bytes: &[u8]) -> Result<Self, Error> {
        if bytes.starts_with(b"\xff\xfe") || bytes.starts_with(b"\xfe\xff") {
            return Err(malformed(1, "it is saved as UTF-16, which git can't read; use `git diff --output=FILE`"));
        }
        let mut changes = Vec::new();
        for (line, section) in sections(bytes) {
            parse_section(line, section, &mut changes)?;
        }
        if changes.is_empty() {
            return Err(malformed(1, "it holds no change"));
        }
        Ok(Self { changes })
    }
}

fn malformed(line: u32, message: impl Into<String>) -> Error {
    Error::new(Problem::Malformed, line, message)
}

fn lines(bytes: &[u8]) -> impl Iterator<Item = &[u8]> {
    bytes.split_inclusive(|byte| *byte == b'\n')
}

/// Splits a patch before each `diff --git` line. No line of a hunk can start with those words.
fn sections(bytes: &[u8]) -> Vec<(u32, &[u8])> {
    let mut sections = Vec::new();
    let mut first_line = 1;
    let mut start = 0;
    let mut end = 0;
    for (number, line) in (1..).zip(lines(bytes)) {
        if line.starts_with(GIT_HEADER) && end > start {
            sections.push((first_line, &bytes[start..end]));
            (first_line, start) = (number, end);
        }
        end += line.len();
    }
    sections.push((first_line, &bytes[start..]));
    sections
}

fn parse_section(line: u32, section: &[u8], changes: &mut Vec<Change>) -> Result<(), Error> {
    let hunk_headers = lines(section).filter(|line| line.starts_with(b"@@ -")).count();
    let is_git = section.starts_with(GIT_HEADER);
    if !is_git && hunk_headers == 0 {
        return Ok(());
    }
    let last = lines(section).last().unwrap_or_default();
    if hunk_headers > 0 && !last.ends_with(b"\n") && matches!(last.first(), Some(b'+' | b'-' | b' ')) {
        return Err(malformed(line, "its last line has no line break, so git calls it corrupt"));
    }
    let (options, text) = if is_git {
        (ParseOptions::gitdiff(), with_plain_header(line, section)?)
    } else {
        (ParseOptions::unidiff(), section.into())
    };
    let mut hunks = 0;
    for parsed in PatchSet::parse_bytes(&text, options) {
        let parsed = parsed.map_err(|error| {
            // diffy's prefix counts bytes from a point that the reader can't see.
            let error = error.to_string();
            malformed(line, error.split_once(": ").map_or(error.as_str(), |(_, cause)| cause))
        })?;
        hunks += parsed.patch().as_text().map_or(0, |patch| patch.hunks().len());
        changes.push(change(line, &parsed)?);
    }
    if hunks < hunk_headers {
        return Err(malformed(line, "a hunk follows stray lines, or the one before it is longer than its header says"));
    }
    Ok(())
}

/// Git reads a header with CRLF line ends, unless the `diff --git` line alone names the file.
fn with_plain_header(line: u32, section: &[u8]) -> Result<Cow<'_, [u8]>, Error> {
    if !lines(section).next().is_some_and(|first| first.ends_with(b"\r\n")) {
        return Ok(section.into());
    }
    if !lines(section)
        .any(|line| [b"+++ ".as_slice(), b"rename to ", b"copy to "].iter().any(|name| line.starts_with(name)))
    {
        return Err(malformed(line, "its line ends were turned into CRLF, so git can't read this file's name"));
    }
    let mut in_header = true;
    let mut plain = Vec::with_capacity(section.len());
    for line in lines(section) {
        in_header &= !line.starts_with(b"@@ ");
        match line.strip_suffix(b"\r\n").filter(|_| in_header) {
            Some(bare) => plain.extend(bare.iter().chain(b"\n")),
            None => plain.extend(line),
        }
    }
    Ok(plain.into())
}

fn change(line: u32, parsed: &FilePatch<'_, [u8]>) -> Result<Change, Error> {
    let bare = |name: &[u8]| workspace_path(line, &String::from_utf8_lossy(name));
    let prefixed = |name: &[u8]| {
        let name = String::from_utf8_lossy(name);
        workspace_path(line, name.split_once('/').map_or(&name, |(_, rest)| rest))
    };
    let (action, path) = match parsed.operation() {
        FileOperation::Create(path) => (Action::Create, prefixed(path)?),
        FileOperation::Delete(path) => (Action::Delete, prefixed(path)?),
        FileOperation::Modify { original, modified } => {
            prefixed(original)?;
            (Action::Modify, prefixed(modified)?)
        }
        FileOperation::Rename { from, to } => (Action::Rename { from: bare(from)? }, bare(to)?),
        FileOperation::Copy { from, to } => (Action::Copy { from: bare(from)? }, bare(to)?),
    };
    let mode = match parsed.new_mode() {
        None => None,
        Some(FileMode::Regular) => Some(Mode::Regular),
        Some(FileMode::Executable) => Some(Mode::Executable),
        Some(FileMode::Symlink) => Some(Mode::Link),
        Some(FileMode::Gitlink) => return Err(malformed(line, format!("{path} is a submodule, whose files it lacks"))),
    };
    let edit = match parsed.patch() {
        PatchKind::Text(patch) if patch.hunks().is_empty() && action == Action::Modify && mode.is_none() => {
            return Err(malformed(line, format!("it has a header for {path} and no change")));
        }
        PatchKind::Text(patch) => Edit::text(patch),
        PatchKind::Binary(patch) => Edit::binary(patch).ok_or_else(|| {
            malformed(line, format!("it lacks the bytes of {path}; make it with `git diff --binary`"))
        })?,
    };
    Ok(Change { action, path, line, mode, edit })
}

fn workspace_path(line: u32, path: &str) -> Result<String, Error> {
    let names: Vec<&str> = path.split('/').filter(|name| !name.is_empty()).collect();
    let refused = |name: &&str| matches!(*name, "." | "..") || name.eq_ignore_ascii_case(".git");
    if path.starts_with('/') || names.is_empty() || names.iter().any(refused) {
        return Err(Error::new(Problem::Escapes, line, format!("`{path}` is not a path inside it")));
    }
    Ok(names.join("/"))
}
