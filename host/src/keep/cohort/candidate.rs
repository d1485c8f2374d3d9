//! Audits a task and its evidence before they enter a cohort.

use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result};
use programgen_evidence::seal::Sealed;
use programgen_evidence::{files, json, seal};
use programgen_record::Source;
use programgen_tree::{Digest, Tree};

use super::Refusal;
use super::event::Kept;
use super::rules::Verdict;
use crate::pipeline::audit::Auditor;
use crate::pipeline::subject;
use crate::pipeline::task::{Task, TaskPath, claims};

/// A task that the user offers to a cohort.
pub struct Offer {
    pub task: PathBuf,
    pub evidence: PathBuf,
    /// The user gives the repository and the commit if the task doesn't state them.
    pub repository: Option<String>,
    pub commit: Option<String>,
}

pub struct Candidate {
    pub kept: Kept,
    pub verdict: Verdict,
    pub documents: Vec<Vec<u8>>,
}

impl Offer {
    /// Refuses evidence that doesn't audit clean against the task.
    pub(super) fn audit(&self, auditor: &Auditor, cohort: &Path) -> Result<Candidate> {
        let audit = auditor.audit(&self.evidence, &self.task)?;
        let refusal = |error: anyhow::Error| Refusal(format!("{}: {error}", self.evidence.display()));
        let result = audit.clean().map_err(refusal)?;
        let name = &result.task.name;
        audit
            .looser
            .iter()
            .for_each(|looser| tracing::warn!("{name} was verified under a looser policy than yours: {looser}"));

        let sealed = Sealed::open(&audit.evidence)?;
        let recorded = sealed.tree.read(seal::RESULT)?;
        if sealed.result()? != *result {
            return Err(refusal(anyhow::anyhow!("it changed during the audit")).into());
        }
        let [certificate, signature] = [seal::CERTIFICATE, seal::SIGNATURE].map(|name| sealed.tree.read(name).ok());
        let Source { repository, commit, .. } = self.source(name, &sealed.tree)?;
        let kept = Kept {
            name: name.clone(),
            kind: result.task.kind.to_string(),
            payload: result.hashes.payload.bytes,
            repository,
            commit,
            task: relative(&self.task, cohort)?,
            evidence: relative(&audit.evidence, cohort)?,
            result: Digest::of(&recorded),
            certificate: certificate.as_ref().map(Digest::of),
            signature: signature.as_ref().map(Digest::of),
        };
        let verdict = json::parse(seal::RESULT, &recorded)?;
        Ok(Candidate {
            kept,
            verdict,
            documents: [Some(recorded), certificate, signature].into_iter().flatten().collect(),
        })
    }

    /// Takes the source from the task and its record, or else from the user. It is an error if they disagree.
    fn source(&self, name: &str, evidence: &Tree) -> Result<Source> {
        let task = Task::open(TaskPath::new(&self.task)?)?;
        let stated = claims::source(task.tree(), &subject::generation(task.tree(), evidence));
        let [repository, commit] =
            [&self.repository, &self.commit].map(|given| given.as_deref().map(str::trim).filter(|it| !it.is_empty()));
        let choose =
            |what: &str, given: Option<&str>, stated: Option<claims::Claim>, same: fn(&str, &str) -> bool| match (
                given, stated,
            ) {
                (Some(given), Some(stated)) if !same(given, &stated.value) => {
                    Err(Refusal(format!("the {what} of {name} is {} in {}, not {given}", stated.value, stated.place)))
                }
                (given, stated) => Ok(stated.map(|stated| stated.value).or(given.map(str::to_owned))),
            };
        Ok(Source {
            repository: choose("repository", repository, stated.repositories.into_iter().next(), str::eq)?,
            commit: choose("commit", commit, stated.commits.into_iter().next(), claims::same_commit)?,
            tree: None,
        })
    }
}

/// Returns a path relative to the cohort's folder, so that a cohort can move with its tasks.
fn relative(path: &Path, cohort: &Path) -> Result<String> {
    let (path, cohort) = (files::resolve(path)?, files::resolve(cohort)?);
    anyhow::ensure!(
        !cohort.starts_with(&path),
        "the cohort is inside {}, which writing it would change",
        path.display()
    );
    let shared = path.components().zip(cohort.components()).take_while(|(one, other)| one == other).count();
    let up = cohort.components().skip(shared).map(|_| Component::ParentDir);
    let way: PathBuf = up.chain(path.components().skip(shared)).collect();
    way.to_str().map(str::to_owned).with_context(|| format!("the path {} is not UTF-8", path.display()))
}
