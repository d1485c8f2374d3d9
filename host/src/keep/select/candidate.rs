//! A task, with the evidence that counts for it.

use std::cmp::Reverse;

use programgen_evidence::result::{MutationScore, TaskResult};
use programgen_evidence::seal::Sealed;
use programgen_model::text::some_of;
use programgen_model::{Level, Severity, Status};
use programgen_tree::{EntryKind, Tree};

use super::choice::{Cause, Dropped};
use super::runs::Runs;
use crate::pipeline::audit::compare_task;
use crate::pipeline::task::Task;

pub struct Candidate {
    task: Task,
    pub sealed: Sealed,
    pub result: TaskResult,
}

/// Of several duplicates, the one with the least rank is kept. The fields are in order of importance.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Rank {
    status: Status,
    level: Reverse<Level>,
    mutation_permille: Reverse<Option<u32>>,
    warnings: usize,
}

impl Candidate {
    /// The newest run that has the task decides. If it has the task twice, the worse result does.
    pub fn find(runs: &Runs, task: Task) -> Result<Self, Dropped> {
        let mut listed: Vec<_> = runs.of(&task.path.name).collect();
        listed.sort_by_key(|(_, listed)| Reverse(listed.run));
        let mut worst: Option<(Sealed, TaskResult)> = None;
        for of_one_run in listed.chunk_by(|(_, a), (_, b)| a.run == b.run) {
            for (name, listed) in of_one_run {
                let opened = if *name == task.path.name {
                    Some(listed.open()?)
                } else {
                    // Under a shorter name, only the same files make it the same task.
                    listed.open().ok().filter(|(sealed, result)| as_verified(&task, sealed, result).is_ok())
                };
                worst = worst.into_iter().chain(opened).max_by_key(|(_, result)| result.status);
            }
            if let Some((sealed, result)) = worst {
                return Ok(Self { task, sealed, result });
            }
        }
        Err(Cause::NoEvidence.because("none of the evidence has it"))
    }

    /// The task's files with their recorded modes, unless it has changed since it was verified.
    pub fn as_verified(&self) -> Result<Tree, Dropped> {
        as_verified(&self.task, &self.sealed, &self.result)
    }

    pub fn rank(&self) -> Rank {
        let findings = self.result.checks.iter().flat_map(|check| &check.findings);
        let score = MutationScore::of(&self.result).and_then(|mutation| mutation.score);
        Rank {
            status: self.result.status,
            level: Reverse(self.result.level),
            mutation_permille: Reverse(score.map(|score| (score * 1000.0) as u32)),
            warnings: findings.filter(|finding| finding.severity == Severity::Warning).count(),
        }
    }
}

fn as_verified(task: &Task, sealed: &Sealed, result: &TaskResult) -> Result<Tree, Dropped> {
    let recorded = sealed.receipt().ok().map(|receipt| receipt.task);
    let recorded = recorded.filter(|files| files.payload().is_ok_and(|payload| payload == result.hashes.payload));
    let recorded =
        recorded.ok_or_else(|| Cause::AlteredEvidence.because("its receipt and its result list other files"))?;
    // Format 1 hashed a checkout's `.git` too.
    let with_git = recorded.lists(".git").then(|| Task::open_as_recorded(task.path.clone(), &recorded).ok()).flatten();
    let task = with_git.as_ref().unwrap_or(task);

    let (tree, differences) = compare_task(&recorded, task.tree());
    if !differences.is_empty() {
        let what = differences.iter().map(|difference| match difference.what.as_str() {
            "task mode" => difference.to_string(),
            _ => difference.name.clone(),
        });
        return Err(Cause::Changed.because(format!("it changed since it was verified: {}", some_of(what, 3))));
    }
    let special = tree.entries().find(|entry| entry.kind == EntryKind::Other);
    let special = special.map(|entry| format!("{} is a special file, which can't be copied", entry.path));
    task.unhashed().or(special).map_or(Ok(tree), |why| Err(Cause::Unreadable.because(why)))
}
