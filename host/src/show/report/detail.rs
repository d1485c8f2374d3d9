//! All that the page shows of one task.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::{Context, Result};
use programgen_evidence::excerpt::Excerpts;
use programgen_evidence::result::TaskResult;
use programgen_evidence::seal::{Sealed, attempts};
use programgen_model::{Kind, Severity, Status};
use programgen_tree::Tree;
use serde::Serialize;

use super::find::Found;
use super::outcomes::Outcomes;
use crate::pipeline::host::Host;
use crate::pipeline::verify::Verified;
use crate::show::summary::causes;

const MAX_FINDINGS: usize = 200;
const MAX_LOGS: usize = 60;
const LOG_BYTES: u64 = 8 << 10;

#[derive(Serialize)]
pub struct Detail {
    pub name: String,
    pub kind: Option<Kind>,
    /// The task's folder of evidence, relative to the folder that the report covers.
    evidence: String,
    /// Absent unless the evidence is whole.
    pub result: Option<TaskResult>,
    /// Why there is no result.
    problem: Option<String>,
    /// For each check, how many findings are not shown.
    omitted: Vec<usize>,
    excerpts: Excerpts,
    outcomes: Outcomes,
    logs: Vec<Log>,
    omitted_logs: usize,
    #[serde(skip)]
    pub causes: BTreeSet<Cause>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Cause {
    /// `failed`, `unverified` or `warning`.
    group: &'static str,
    text: String,
}

#[derive(Serialize)]
struct Log {
    path: String,
    size: u64,
    tail: String,
    is_cut: bool,
}

impl Detail {
    pub fn of(host: &Host, root: &Path, task: &Found) -> Self {
        let attempt = task.folder.exists().then(|| attempts::current(&task.folder)).flatten();
        let folder = attempt.as_ref().unwrap_or(&task.folder);
        let mut detail = Self {
            name: task.name.clone(),
            kind: task.kind,
            evidence: folder.strip_prefix(root).unwrap_or(folder).display().to_string(),
            result: None,
            problem: None,
            omitted: Vec::new(),
            excerpts: Excerpts::default(),
            outcomes: Outcomes::default(),
            logs: Vec::new(),
            omitted_logs: 0,
            causes: BTreeSet::new(),
        };
        let gist = if task.folder.exists() { "the run did not finish" } else { "the task has no evidence" };
        let filled = attempt
            .as_ref()
            .context(gist)
            .and_then(|attempt| detail.fill(host, attempt).context("the evidence is damaged"));
        if let Err(error) = filled {
            detail.causes = [Cause { group: Status::Unverified.as_str(), text: error.to_string() }].into();
            detail.problem = Some(format!("{error:#}"));
        }
        detail
    }

    pub fn status(&self) -> Status {
        self.result.as_ref().map_or(Status::Unverified, |result| result.status)
    }

    fn fill(&mut self, host: &Host, attempt: &Path) -> Result<()> {
        let Verified { mut result, excerpts, .. } = Verified::read(attempt)?;
        let files = || result.hashes.evidence.keys().map(String::as_str);
        let logs: Vec<_> = files().filter(|path| path.ends_with(".log")).collect();
        if !logs.is_empty() {
            let tree = Sealed::open(attempt)?.tree;
            self.logs = logs.iter().take(MAX_LOGS).map(|path| Log::read(&tree, path)).collect::<Result<_>>()?;
            self.omitted_logs = logs.len() - self.logs.len();
            self.outcomes = Outcomes::read(host, tree);
        }
        self.causes = causes_of(&result);
        for check in &mut result.checks {
            check.findings.sort_by_key(|finding| (!finding.fails(), finding.severity));
            self.omitted.push(check.findings.len().saturating_sub(MAX_FINDINGS));
            check.findings.truncate(MAX_FINDINGS);
        }
        (self.name, self.kind) = (result.task.name.clone(), Some(result.task.kind));
        (self.excerpts, self.result) = (excerpts, Some(result));
        Ok(())
    }
}

fn causes_of(result: &TaskResult) -> BTreeSet<Cause> {
    let own = causes(result, result.status).into_iter().filter(|_| result.status != Status::Passed);
    let mut all: BTreeSet<_> = own.map(|text| Cause { group: result.status.as_str(), text }).collect();
    for check in &result.checks {
        let warnings =
            check.findings.iter().filter(|finding| finding.severity == Severity::Warning && finding.waived.is_none());
        all.extend(warnings.map(|finding| Cause { group: "warning", text: format!("{}: {}", check.id, finding.rule) }));
    }
    all
}

impl Log {
    fn read(tree: &Tree, path: &str) -> Result<Self> {
        let size = tree.stat(path, false)?.size;
        let is_cut = size > LOG_BYTES;
        let bytes = tree.read_at(path, size.saturating_sub(LOG_BYTES), LOG_BYTES)?;
        let text = String::from_utf8_lossy(&bytes);
        let whole_lines = text.split_once('\n').map(|(_, rest)| rest).filter(|rest| is_cut && !rest.is_empty());
        Ok(Self { path: path.into(), size, tail: whole_lines.unwrap_or(&text).into(), is_cut })
    }
}
