//! All that the page shows of one task.

use std::path::Path;

use anyhow::{Context, Result};
use programgen_evidence::excerpt::Excerpts;
use programgen_evidence::result::TaskResult;
use programgen_evidence::seal::{Sealed, attempts};
use programgen_model::{Kind, Status};
use programgen_tree::Tree;
use serde::Serialize;

use super::outcomes::Outcomes;
use crate::pipeline::host::Host;
use crate::pipeline::verify::Verified;
use crate::show::find::Found;
use crate::show::{cause, outlook};

const MAX_FINDINGS: usize = 200;
const MAX_FILES: usize = 1000;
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
    /// The main one comes first. Each has what this task's evidence says of it.
    #[serde(skip)]
    pub causes: Vec<(Cause, String)>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Cause {
    /// `failed`, `unverified`, `warning`, `outlook` or `jobs`.
    group: &'static str,
    text: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    advice: Option<String>,
    /// Whether it leaves a task unverified at level full.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    blocks: bool,
}

impl Cause {
    pub fn new(group: &'static str, text: String) -> Self {
        Self { group, text, advice: None, blocks: false }
    }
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
        let folder = if task.folder.exists() { attempts::newest(&task.folder) } else { task.folder.clone() };
        let mut detail = Self {
            name: task.name.clone(),
            kind: task.kind,
            evidence: folder.strip_prefix(root).unwrap_or(&folder).display().to_string(),
            result: None,
            problem: None,
            omitted: Vec::new(),
            excerpts: Excerpts::default(),
            outcomes: Outcomes::default(),
            logs: Vec::new(),
            omitted_logs: 0,
            causes: Vec::new(),
        };
        let filled =
            task.read().and_then(|verified| detail.fill(host, verified, &folder).context("the evidence is damaged"));
        if let Err(error) = filled {
            detail.causes = vec![(Cause::new(Status::Unverified.as_str(), error.to_string()), String::new())];
            detail.problem = Some(format!("{error:#}"));
        }
        detail
    }

    pub fn status(&self) -> Status {
        self.result.as_ref().map_or(Status::Unverified, |result| result.status)
    }

    fn fill(&mut self, host: &Host, verified: Verified, attempt: &Path) -> Result<()> {
        let Verified { mut result, excerpts, .. } = verified;
        let files = || result.hashes.evidence.keys().map(String::as_str);
        let mut logs: Vec<_> = files().filter(|path| path.ends_with(".log")).collect();
        // The controls' logs come before those of the many trials that checks plan.
        logs.sort_by_key(|path| path.matches('/').count());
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
            for files in check.findings.iter_mut().map(|finding| &mut finding.files).filter(|it| it.len() > MAX_FILES) {
                let rest = files.split_off(MAX_FILES).len();
                files.push(format!("and {rest} more in result.json"));
            }
        }
        // Groups of duplicates name their tasks as the results do, and must find the rows.
        result.task.name.clone_from(&self.name);
        (self.excerpts, self.result) = (excerpts, Some(result));
        Ok(())
    }
}

fn causes_of(result: &TaskResult) -> Vec<(Cause, String)> {
    let in_group = |group, causes: Vec<cause::Cause>| {
        causes.into_iter().map(move |cause| (Cause::new(group, cause.name.clone()), cause.detail()))
    };
    let foreseen = outlook::of(result).into_values().map(|prospect| {
        let cause = Cause::new("outlook", prospect.singular);
        (Cause { advice: Some(prospect.advice), blocks: prospect.blocks, ..cause }, String::new())
    });
    let own = in_group(result.status.as_str(), cause::of(result));
    own.chain(in_group("warning", cause::warnings(result))).chain(foreseen).collect()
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
