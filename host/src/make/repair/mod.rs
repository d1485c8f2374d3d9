//! The finite repair loop: verify, hand the failures to a command that edits a copy, record, and verify again.

mod command;
mod failures;

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Result, bail, ensure};
pub use command::Repairer;
use programgen_evidence::format::Traits;
use programgen_evidence::writer::{create_new_folder, sync_folder};
use programgen_evidence::{files, json, portable};
use programgen_model::{Kind, Status, paths, word_enum};
use programgen_tree::without_local_paths;
use programgen_trial::Stopped;
use serde::Serialize;

use self::failures::Failures;
use crate::make::generation::Recording;
use crate::make::programbench;
use crate::pipeline::task::{Task, TaskPath};
use crate::pipeline::verify::{Verified, Verifier};

/// `repair.json`. Its paths start from the output folder.
#[derive(Serialize)]
pub struct Summary {
    schema: &'static str,
    task: String,
    command: Vec<String>,
    pub status: Status,
    pub ended: Ending,
    /// The last copy, if it passed.
    pub repaired: Option<PathBuf>,
    pub rounds: Vec<Round>,
}

#[derive(Default, Serialize)]
pub struct Round {
    /// Round 0 verifies the task as it was given.
    pub round: u32,
    task: Option<PathBuf>,
    evidence: Option<PathBuf>,
    /// Absent if the round didn't get as far as verifying.
    status: Option<Status>,
    failed: Vec<String>,
    /// What went wrong with the command or with recording.
    pub error: Option<String>,
}

word_enum! {
    pub enum Ending {
        Passed = "passed",
        /// No check failed, so there is nothing to hand to the command.
        Unverified = "unverified",
        OutOfRounds = "out-of-rounds",
        CommandFailed = "command-failed",
        NoChange = "no-change",
        /// The copy could not be measured, for a reason that no repair would fix.
        NotRecorded = "not-recorded",
        Interrupted = "interrupted",
    }
}

pub struct Repair {
    verifier: Verifier,
    repairer: Repairer,
    original: TaskPath,
    kind: Kind,
    out: PathBuf,
}

impl Repair {
    /// Makes `out`, which must not exist.
    pub fn new(mut verifier: Verifier, original: TaskPath, repairer: Repairer, out: &Path) -> Result<Self> {
        let task = Task::open(original.clone())?;
        let shown = original.root.display();
        ensure!(
            task.tree().is_file(programgen_harbor::CONFIG_FILE),
            "{shown} has no task.toml, so a repaired copy could not be recorded; make a task with `programgen import`"
        );
        let out = files::resolve(out)?;
        ensure!(!out.starts_with(original.root.canonicalize()?), "--out is inside {shown}; name a folder outside");
        // A repair can't pass by turning the review off.
        let traits = Traits::of(task.tree(), task.tree());
        verifier.settings.policy.tests.semantic_review |= traits.semantic_review;
        create_new_folder(&out)?;
        Ok(Self { verifier, repairer, original, kind: traits.kind, out })
    }

    /// Returns the summary and the last verification.
    pub fn run(&self) -> Result<(Summary, Verified)> {
        let limit = self.verifier.settings.policy.tests.repair_rounds;
        let mut task = self.original.clone();
        let mut first = Round::default();
        let mut verified = self.verify(&task, &mut first)?;
        let mut rounds = vec![first];
        let mut record_error = None;
        let ended = loop {
            let number = rounds.len() as u32;
            match verified.result.status {
                Status::Passed if record_error.is_none() => break Ending::Passed,
                _ if self.verifier.host.cancel.is_cancelled() => break Ending::Interrupted,
                Status::Unverified if record_error.is_none() => break Ending::Unverified,
                _ if number > limit => break Ending::OutOfRounds,
                _ => {}
            }
            let failures = Failures::of(&verified, number, limit, record_error.as_deref());
            let mut round = Round { round: number, ..Round::default() };
            let next = self.attempt(&task, &failures, &mut round)?;
            if let Ok(copy) = &next {
                (verified, task) = (self.verify(copy, &mut round)?, copy.clone());
                record_error.clone_from(&round.error);
            }
            rounds.push(round);
            if let Err(ending) = next {
                break ending;
            }
        };
        let passed = ended == Ending::Passed;
        let summary = Summary {
            schema: "programgen.repair/1",
            task: self.original.name.clone(),
            command: portable::command(self.repairer.words()),
            status: if passed { Status::Passed } else { verified.result.status.max(Status::Unverified) },
            ended,
            repaired: rounds.last().and_then(|round| round.task.clone()).filter(|_| passed),
            rounds,
        };
        files::write(&self.out.join("repair.json"), &json::pretty(&summary)?, 0o644, false)?;
        Ok((summary, verified))
    }

    /// Runs the command on a copy of the task, and records the copy. Returns the copy, or the reason to end the loop.
    fn attempt(&self, from: &TaskPath, failures: &Failures, round: &mut Round) -> Result<Result<TaskPath, Ending>> {
        let host = &self.verifier.host;
        let folder = self.out.join(round.folder());
        let place = round.task.insert(round.folder().join("task").join(paths::file_name(&self.original.name)));
        let copy = TaskPath { root: self.out.join(place), name: self.original.name.clone() };
        let before = Task::open(from.clone())?;
        if let Some(unhashed) = before.unhashed() {
            bail!(unhashed);
        }
        files::write_tree(before.tree(), &copy.root)?;

        let step = host.progress.step(format!("round {}: repairing", round.round));
        let limit = Duration::try_from_secs_f64(self.verifier.settings.policy.agent.timeout_sec)?;
        let repairing = self.repairer.run(&copy.root, failures, &folder, limit);
        let Some(repaired) = host.block_on(host.cancel.run_until_cancelled(repairing)) else {
            return Ok(Err(Ending::Interrupted));
        };
        drop(step);
        let task = match repaired.and_then(|()| self.reopen(&copy, &before)) {
            Ok(task) if task.tree().digest() == before.tree().digest() => return Ok(Err(Ending::NoChange)),
            Ok(task) => task,
            Err(error) => {
                round.error = Some(without_local_paths(&format!("{error:#}")));
                return Ok(Err(Ending::CommandFailed));
            }
        };
        let recorded = self.record(task);
        round.error = recorded
            .as_ref()
            .err()
            .map(|error| without_local_paths(&format!("the copy could not be recorded: {error:#}")));
        let is_beyond_repair = recorded.is_err_and(|error| error.is::<Stopped>());
        Ok(if is_beyond_repair { Err(Ending::NotRecorded) } else { Ok(copy) })
    }

    fn reopen(&self, copy: &TaskPath, before: &Task) -> Result<Task> {
        if let Some(change) = before.change() {
            bail!("the command must edit only its copy, but in {}, {change}", before.path.root.display());
        }
        let task = Task::open(copy.clone())?;
        let kind = Traits::of(task.tree(), task.tree()).kind;
        ensure!(
            kind == self.kind,
            "the command turned a {} task into a {kind} task, which has other checks",
            self.kind
        );
        Ok(task)
    }

    fn record(&self, task: Task) -> Result<()> {
        let mut settings = self.verifier.settings.clone();
        settings.policy = settings.policy.for_task(&task.path.name);
        let recording = Recording { host: self.verifier.host.clone(), task, settings, force: true };
        match self.kind {
            Kind::Programbench => programbench::record(&recording).map(drop),
            Kind::Nl2repo => crate::make::nl2repo::record(&recording).map(drop),
            Kind::Harbor => Ok(()),
        }
    }

    fn verify(&self, task: &TaskPath, round: &mut Round) -> Result<Verified> {
        let evidence = self.out.join(round.evidence.insert(round.folder().join("evidence")));
        let verified = self.verifier.verify(task, Some(&evidence))?;
        sync_folder(&evidence)?;
        let failed = verified.result.checks.iter().filter(|check| check.status == Status::Failed);
        round.failed = failed.map(|check| check.id.clone()).collect();
        round.status = Some(verified.result.status);
        let line = format!("round {}: {} {}", round.round, verified.result.status, round.failed.join(", "));
        self.verifier.host.progress.say(line.trim_end());
        Ok(verified)
    }
}

impl Round {
    fn folder(&self) -> PathBuf {
        format!("round-{}", self.round).into()
    }
}
