//! Where a Dockerfile puts the files of its context.

use std::collections::BTreeSet;
use std::ops::Range;

use programgen_dockerfiles::dockerfile::{Parts, statements};
use programgen_dockerfiles::dockerignore::DockerPattern;
use programgen_sdk::paths;

use crate::{Text, mentions};

/// Folders that every image has, so a file that is copied to one lands inside it.
const USUAL_FOLDERS: [&str; 6] = ["/", "/home", "/opt", "/root", "/srv", "/tmp"];

#[derive(Default)]
pub struct Copies {
    copies: Vec<Copy>,
    commands: Vec<Command>,
}

/// An instruction that runs something.
struct Command {
    line: u32,
    text: String,
    /// Whether it sees only what was copied above it.
    is_in_order: bool,
}

/// A `COPY` or `ADD` from the context.
struct Copy {
    /// The indexes of its lines.
    lines: Range<usize>,
    /// The keyword and the flags.
    start: String,
    /// The sources, and then the destination, as written.
    operands: Vec<String>,
    is_json: bool,
    /// Absent if it depends on a variable, or on the base image's working directory.
    destination: Option<String>,
    is_into_folder: bool,
}

impl Copies {
    pub fn parse(dockerfile: &str) -> Self {
        let mut parsed = Self::default();
        let mut workdir: Option<String> = None;
        let mut folders = BTreeSet::from(USUAL_FOLDERS.map(String::from));
        for statement in statements(dockerfile.trim_start_matches('\u{feff}')).unwrap_or_default() {
            let joined = statement.joined();
            let parts = Parts::of(&joined);
            match parts.keyword.to_uppercase().as_str() {
                "FROM" => workdir = None,
                "WORKDIR" => {
                    workdir = absolute(workdir.as_deref(), parts.operands.trim_matches('"'));
                    folders.extend(workdir.clone());
                }
                "RUN" | "CMD" | "ENTRYPOINT" | "HEALTHCHECK" => {
                    let bodies = statement.here_documents.iter().map(|document| document.body.join("\n"));
                    let text = bodies.chain([joined.clone()]).collect::<Vec<_>>().join("\n");
                    let is_in_order = parts.keyword.eq_ignore_ascii_case("RUN") && !joined.contains("--mount");
                    parsed.commands.push(Command { line: statement.line, text, is_in_order });
                }
                "COPY" | "ADD" if statement.here_documents.is_empty() && !joined.contains("--from=") => {
                    let listed: Option<Vec<String>> = serde_json::from_str(parts.operands).ok();
                    let is_json = listed.is_some();
                    let operands =
                        listed.unwrap_or_else(|| parts.operands.split_whitespace().map(Into::into).collect());
                    let Some(last) = operands.last().map(|last| last.trim_matches('"')) else { continue };
                    let destination = absolute(workdir.as_deref(), last);
                    let is_into_folder =
                        last.ends_with(['/', '.']) || destination.as_ref().is_some_and(|it| folders.contains(it));
                    let start = [parts.keyword].into_iter().chain(parts.flags).collect::<Vec<_>>().join(" ");
                    let lines = statement.line_range();
                    parsed.copies.push(Copy { lines, start, operands, is_json, destination, is_into_folder });
                }
                _ => {}
            }
        }
        parsed
    }

    /// The first line with a command that can see a file of the context, and that has this name in it.
    pub(super) fn line_that_names(&self, file: &str, name: &str) -> Option<u32> {
        let takes = |copy: &&Copy| copy.sources().iter().any(|source| matched(source, file).is_some());
        let copied_at = self.copies.iter().find(takes).map_or(0, |copy| copy.lines.start);
        let mut later =
            self.commands.iter().filter(|command| !command.is_in_order || command.line as usize > copied_at);
        later.find(|command| mentions(&command.text, name).next().is_some()).map(|command| command.line)
    }

    /// The absolute paths at which a file of the context lands.
    pub fn landings(&self, file: &str) -> Vec<String> {
        let in_copy = |copy: &Copy, source: &str| {
            let destination = copy.destination.as_deref()?;
            let inside = match matched(source, file)? {
                whole if whole == file && !copy.is_into_folder => return Some(destination.to_owned()),
                whole if whole == file => paths::file_name(file),
                folder => paths::below(folder, file)?,
            };
            Some(format!("{}/{inside}", destination.trim_end_matches('/')))
        };
        self.copies.iter().flat_map(|copy| copy.sources().iter().filter_map(|source| in_copy(copy, source))).collect()
    }

    /// Drops each source that has only hidden files, since Docker refuses one that is ignored. Returns the hidden files
    /// that other sources still take.
    pub(super) fn drop_emptied<'a>(
        &self,
        text: &mut Text,
        hidden: &BTreeSet<&'a str>,
        kept: &[&str],
    ) -> BTreeSet<&'a str> {
        let line_starts: Vec<usize> =
            [0].into_iter().chain(text.source.match_indices('\n').map(|(at, _)| at + 1)).collect();
        let offset = |line: usize| line_starts.get(line).copied().unwrap_or(text.source.len());
        let mut edits = Vec::new();
        let mut still_copied = BTreeSet::new();
        for copy in &self.copies {
            let mut operands = Vec::new();
            for source in copy.sources() {
                let taken: Vec<&str> = hidden.iter().copied().filter(|file| matched(source, file).is_some()).collect();
                if taken.is_empty() || kept.iter().any(|file| matched(source, file).is_some()) {
                    operands.push(source.as_str());
                    still_copied.extend(taken);
                }
            }
            let span = offset(copy.lines.start)..offset(copy.lines.end);
            if operands.is_empty() && !copy.sources().is_empty() {
                edits.push((span, String::new()));
            } else if operands.len() < copy.sources().len() {
                operands.extend(copy.operands.last().map(String::as_str));
                let operands = if copy.is_json { serde_json::json!(operands).to_string() } else { operands.join(" ") };
                let line_end = if text.source.contains("\r\n") { "\r\n" } else { "\n" };
                edits.push((span, format!("{} {operands}{line_end}", copy.start)));
            }
        }
        edits.into_iter().for_each(|(span, new)| text.replace(span, new));
        still_copied
    }
}

impl Copy {
    fn sources(&self) -> &[String] {
        self.operands.split_last().map_or(&[], |(_, sources)| sources)
    }
}

/// The file itself or the folder above it that a source of `COPY` names.
fn matched<'a>(source: &str, file: &'a str) -> Option<&'a str> {
    let source = paths::resolve(source.trim_matches('"'), paths::Root::Inside, false, |_| None).ok()?;
    if !source.contains(['*', '?', '[']) {
        return paths::below(&source, file).and_then(|_| file.get(..source.len()));
    }
    let pattern = DockerPattern::parse(&source).ok()?;
    let mut starts = file.match_indices('/').map(|(at, _)| &file[..at]).chain([file]);
    starts.find(|start| pattern.covers(start))
}

fn absolute(workdir: Option<&str>, path: &str) -> Option<String> {
    let whole = if path.starts_with('/') { path.to_owned() } else { format!("{}/{path}", workdir?) };
    paths::normalize(whole.trim_start_matches('/')).filter(|it| !it.contains('$')).map(|it| format!("/{it}"))
}
