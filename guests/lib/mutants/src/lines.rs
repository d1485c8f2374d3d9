//! Which lines of a file the solution wrote.

use std::collections::BTreeSet;
use std::ops::Range;

use diffy::{DiffOptions, Line};

/// A diff takes time in proportion to the square of the lines that differ.
const MAX_DIFFED_LINES: usize = 4000;

/// Blank lines count neither as written nor as found.
pub struct Lines {
    starts: Vec<usize>,
    written: Vec<usize>,
    found: Vec<usize>,
}

impl Lines {
    pub fn new(source: &str, before: Option<&str>) -> Self {
        let lines: Vec<_> = source.lines().collect();
        let is_new = new_lines(&before.unwrap_or_default().lines().collect::<Vec<_>>(), &lines);
        let filled = (0..lines.len()).filter(|line| !lines[*line].trim().is_empty());
        let (written, found) = filled.partition(|line| is_new[*line]);
        let starts = std::iter::once(0).chain(source.match_indices('\n').map(|(at, _)| at + 1)).collect();
        Self { starts, written, found }
    }

    /// The line that holds a byte, counted from 0.
    pub fn number(&self, at: usize) -> usize {
        self.starts.partition_point(|start| *start <= at) - 1
    }

    pub fn start_of_line(&self, at: usize) -> usize {
        self.starts[self.number(at)]
    }

    pub fn any_written(&self, span: &Range<usize>) -> bool {
        self.touches(&self.written, span)
    }

    pub fn all_written(&self, span: &Range<usize>) -> bool {
        !self.touches(&self.found, span)
    }

    fn touches(&self, lines: &[usize], span: &Range<usize>) -> bool {
        let first = self.number(span.start);
        let last = self.number(span.end.saturating_sub(1).max(span.start));
        lines.get(lines.partition_point(|line| *line < first)).is_some_and(|line| *line <= last)
    }
}

fn new_lines(before: &[&str], after: &[&str]) -> Vec<bool> {
    let mut is_new = vec![false; after.len()];
    let head = before.iter().zip(after).take_while(|(old, new)| old == new).count();
    let (before, after) = (&before[head..], &after[head..]);
    let tail = before.iter().rev().zip(after.iter().rev()).take_while(|(old, new)| old == new).count();
    let (before, after) = (&before[..before.len() - tail], &after[..after.len() - tail]);

    if before.is_empty() || before.len() + after.len() > MAX_DIFFED_LINES {
        let known: BTreeSet<_> = before.iter().collect();
        for (is_new, line) in is_new[head..].iter_mut().zip(after) {
            *is_new = !known.contains(line);
        }
        return is_new;
    }
    let [before, after] = [before, after].map(|lines| lines.iter().flat_map(|line| [*line, "\n"]).collect::<String>());
    let patch = DiffOptions::new().set_context_len(0).create_patch(&before, &after);
    for hunk in patch.hunks() {
        let first = head + hunk.new_range().start().saturating_sub(1);
        let kept = hunk.lines().iter().filter(|line| !matches!(line, Line::Delete(_)));
        for (is_new, line) in is_new.iter_mut().skip(first).zip(kept) {
            *is_new = matches!(line, Line::Insert(_));
        }
    }
    is_new
}
