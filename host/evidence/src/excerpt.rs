//! The lines that findings point to. They are kept in the evidence, so that a report needs no copy of the task.

use std::collections::BTreeMap;

use programgen_model::Finding;
use programgen_tree::{Tree, Trees};
use serde::{Deserialize, Serialize};

use crate::mask::Mask;
use crate::result::CheckResult;

pub const FILE: &str = "raw/judged/excerpts.json";

const PER_CHECK: usize = 100;
const CONTEXT_LINES: usize = 2;
const LOG_LINES: usize = 15;
const LINE_CHARS: usize = 200;
const LOG_TAIL_BYTES: u64 = 16 << 10;
const SOURCE_BYTES: u64 = 16 << 20;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Excerpt {
    /// The number of the first line. Absent for the end of a log.
    pub first_line: Option<u32>,
    pub lines: Vec<String>,
}

/// Excerpts by `PATH:LINE`, or by `PATH` alone for the end of a log.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Excerpts(BTreeMap<String, Excerpt>);

impl Excerpts {
    pub fn of(checks: &[CheckResult], trees: &Trees, secrets: &Mask) -> Self {
        let mut excerpts = BTreeMap::new();
        for check in checks {
            let mut findings: Vec<&Finding> = check.findings.iter().collect();
            findings.sort_by_key(|finding| finding.severity);
            for finding in findings.into_iter().take(PER_CHECK) {
                excerpts.extend(excerpt(finding, trees, secrets).map(|excerpt| (location(finding), excerpt)));
            }
        }
        Self(excerpts)
    }

    pub fn get(&self, finding: &Finding) -> Option<&Excerpt> {
        self.0.get(&location(finding))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

/// Formats a finding's location as `PATH:LINE`, `PATH` or an empty text.
pub fn location(finding: &Finding) -> String {
    finding.line.map_or_else(|| finding.path.clone(), |line| format!("{}:{line}", finding.path))
}

fn excerpt(finding: &Finding, trees: &Trees, secrets: &Mask) -> Option<Excerpt> {
    let shorten = |line: &str| secrets.text(line).chars().take(LINE_CHARS).collect::<String>();
    let Some(line) = finding.line else {
        let (tree, path) = locate(Some(&finding.path).filter(|path| path.ends_with(".log"))?, trees)?;
        let start = tree.stat(path, true).ok()?.size.saturating_sub(LOG_TAIL_BYTES);
        let tail = tree.read_at(path, start, LOG_TAIL_BYTES).ok()?;
        let mut lines: Vec<String> =
            String::from_utf8_lossy(&tail).trim_end().lines().rev().take(LOG_LINES).map(shorten).collect();
        lines.reverse();
        return (!lines.is_empty()).then_some(Excerpt { first_line: None, lines });
    };
    let (tree, path) = locate(&finding.path, trees)?;
    let source = tree.read_at(path, 0, SOURCE_BYTES).ok()?;
    let skipped = (line as usize).saturating_sub(CONTEXT_LINES + 1);
    let wanted = line as usize - skipped + CONTEXT_LINES;
    let lines: Vec<String> =
        programgen_model::text::decode(&source).lines().skip(skipped).take(wanted).map(shorten).collect();
    (!lines.is_empty()).then_some(Excerpt { first_line: Some(skipped as u32 + 1), lines })
}

/// The tree that has a finding's file, and the file's path in it.
fn locate<'a>(location: &'a str, trees: &Trees) -> Option<(Tree, &'a str)> {
    let (outer, member) = location.split_once("!/").map_or((location, None), |(outer, member)| (outer, Some(member)));
    let mut candidates = ["evidence", "generation", "task", "blobs"].into_iter().filter_map(|name| trees.get(name));
    let tree = candidates.find_map(|tree| tree.as_ref().ok().filter(|tree| tree.is_file(outer)))?;
    Some(match member {
        Some(member) => (tree.archive(outer).ok()?, member),
        None => (tree.clone(), outer),
    })
}
