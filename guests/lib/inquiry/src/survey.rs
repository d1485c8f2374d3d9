//! Finds which of the solution's files are graded, and plans trials in which they are replaced.
//!
//! Every check that takes a survey plans the same trials for it, so they run once.

use std::collections::BTreeSet;

use programgen_sdk::plan::{Conditions, File, PlannedTrial};
use programgen_sdk::trials::{FinishedTrial, Footprint, is_reward_fault};
use programgen_sdk::{Outcome, Report, Stop, Subject, paths};
use programgen_trial::Cause;

use crate::rounds::{Progress, await_trials};
use crate::{Given, ROUNDING, Reference, Written, candidates};

/// The most files that get a trial of their own.
const MAX_PROBES: usize = 6;
/// The most files that are undone in one trial.
const MAX_IN_GROUP: usize = 50;
const MAX_PLACED_BYTES: u64 = 256 << 20;
/// An estimate of the time that a trial's containers take to start and go.
const OVERHEAD_SECONDS: f64 = 1.0;
/// A changed file may make the grader loop. It gets this many times gold's time, and no less than the minimum.
const PATIENCE: f64 = 5.0;
const MIN_TEST_SECONDS: f64 = 20.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Grading {
    /// Removing the file, or undoing the solution's change to it, lowers the score.
    Graded,
    Ungraded,
    Untried,
}

/// How a trial compares with gold.
#[derive(Clone, Debug, PartialEq)]
pub enum Fate {
    FullMarks,
    Lower(f64),
    /// The grader ended without a usable reward, for this reason.
    NoReward(String),
    /// The grader ran out of time or memory, or a later step could not start.
    CutOff,
}

pub struct Survey<'a> {
    subject: &'a Subject,
    pub reference: Reference,
    /// The likeliest to be graded first.
    pub files: Vec<(Written, Grading)>,
    /// The trial whose footprint `files` come from.
    pub solution: FinishedTrial,
    /// Whether trials start from a snapshot. If not, the solution may have left a program running.
    pub has_snapshot: bool,
    /// How many trials the survey took.
    pub trials: usize,
    footprints: Vec<Footprint>,
}

impl<'a> Survey<'a> {
    /// Halts until its trials have run. The check needs `control:gold` and `image`.
    pub fn take(subject: &'a Subject, given: &Given) -> Progress<Self> {
        let reference = Reference::of(subject)?;
        await_trials(subject, [PlannedTrial::new("solution").solution().with_footprint()])?;
        let solution = subject.trial("solution")?;
        let steps = solution.finished().map_err(|stop| Stop::unverified(stop.to_string()))?;
        let footprints = steps.iter().map(|step| solution.footprint_of(step, subject)).collect::<Outcome<Vec<_>>>()?;
        let written = candidates::ranked(subject, given, &footprints, &reference.gold)?;
        let files = written.into_iter().map(|file| (file, Grading::Untried)).collect();
        let mut survey = Self { subject, reference, files, solution, has_snapshot: false, trials: 1, footprints };
        if survey.fate("solution")? != Fate::FullMarks {
            return Err(Stop::unverified("the solution scored less than in gold when it ran again").into());
        }
        survey.probe()?;
        survey.prove_unspoiled()?;
        Ok(survey)
    }

    pub fn graded(&self) -> impl Iterator<Item = &Written> {
        self.with(Grading::Graded)
    }

    pub fn with(&self, wanted: Grading) -> impl Iterator<Item = &Written> {
        self.files.iter().filter(move |(_, grading)| *grading == wanted).map(|(file, _)| file)
    }

    /// The file as the solution left it.
    pub fn read(&self, file: &Written) -> Outcome<Vec<u8>> {
        Ok(self.footprints[file.step].tree.read(&file.path)?)
    }

    /// The file as the solution found it, if it was there.
    pub fn read_before(&self, file: &Written) -> Outcome<Option<Vec<u8>>> {
        Ok(file.found_in.as_ref().map(|tree| self.subject.open(tree)?.read(&file.path)).transpose()?)
    }

    /// A trial in which the solution runs, and this file of it then gets other bytes.
    pub fn replacing(&self, name: impl Into<String>, file: &Written, bytes: Vec<u8>) -> PlannedTrial {
        self.after_solution(name, file.step, vec![file.with_bytes(bytes)], Vec::new())
    }

    /// A trial in which the solution runs, and files are then placed and removed in one step.
    pub fn after_solution(
        &self,
        name: impl Into<String>,
        step: usize,
        placed: Vec<File>,
        mut removed: Vec<String>,
    ) -> PlannedTrial {
        // Python would take its cached bytecode for a source of the same size that was written in the same second.
        let sources = placed.iter().filter(|file| file.path.ends_with(".py"));
        let caches: BTreeSet<_> =
            sources.map(|file| paths::join(paths::parent(&file.path[1..]), "__pycache__")).collect();
        removed.extend(caches.iter().filter(|it| self.footprints[step].tree.is_dir(it)).map(|it| format!("/{it}")));
        let mut trial = PlannedTrial::new(name).solution();
        if !placed.is_empty() {
            trial = trial.place(placed);
        }
        if !removed.is_empty() {
            trial = trial.remove(removed);
        }
        trial.under(Conditions { only_step: Some(step), ..self.conditions() })
    }

    /// Ends a grader that takes much longer than gold's did.
    pub fn conditions(&self) -> Conditions {
        let seconds = (PATIENCE * self.reference.test_seconds()).max(MIN_TEST_SECONDS);
        Conditions { max_test_seconds: Some(seconds.ceil() as u32), ..Conditions::default() }
    }

    /// How many trials fit in `[mutation] max_seconds`, going by gold's time.
    pub fn affordable_trials(&self) -> usize {
        let solution = if self.has_snapshot { 0.0 } else { self.reference.solution_seconds() };
        let each = OVERHEAD_SECONDS + solution + self.reference.test_seconds();
        (f64::from(self.subject.policy.mutation.max_seconds) / each) as usize
    }

    /// It is `unverified` if something other than the submission may have lowered the score.
    pub fn fate(&self, name: &str) -> Outcome<Fate> {
        let trial = self.subject.trial(name)?;
        if was_refused(&trial) {
            return Err(Stop::unverified("the agent's user can't replace the file"));
        }
        let grader_was_ended = trial.trial.steps.iter().any(|step| {
            let timed_out = step.stopped.as_ref().is_some_and(|stopped| stopped.cause == Cause::TimedOut);
            step.tests.as_ref().is_some_and(|tests| timed_out || tests.out_of_memory)
        });
        let fate = match trial.grade(&self.subject.policy.controls) {
            Ok(grade) if grade.score.lowest() >= self.reference.score - ROUNDING && grade.ended_early.is_none() => {
                return Ok(Fate::FullMarks);
            }
            Ok(grade) => Fate::Lower(grade.score.lowest()),
            Err(_) if grader_was_ended => return Ok(Fate::CutOff),
            Err(Stop::Failed(finding)) if is_reward_fault(&finding) => Fate::NoReward(finding.message),
            Err(Stop::Failed(_)) if trial.trial.steps.len() > 1 => Fate::CutOff,
            Err(stop) => return Err(Stop::unverified(stop.to_string())),
        };
        trial.require_graded(&mut Report::default())?;
        trial.require_answered(self.subject)?;
        Ok(fate)
    }

    /// Undoes the likely files one by one, and the others together. If the score then falls, they are tried singly too.
    fn probe(&mut self) -> Progress<()> {
        let mut probes = (self.affordable_trials() / 3).clamp(1, MAX_PROBES);
        let is_likely = |file: &Written| file.is_in_instruction || file.is_in_grader;
        let (likely, mut others): (Vec<_>, Vec<_>) =
            (0..self.files.len()).partition(|at| is_likely(&self.files[*at].0));
        let first_step = others.first().map(|at| self.files[*at].0.step);
        others.retain(|at| Some(self.files[*at].0.step) == first_step);
        others.truncate(MAX_IN_GROUP);

        let mut groups: Vec<Vec<usize>> = likely.iter().take(probes).map(|at| vec![*at]).collect();
        probes -= groups.len();
        let has_room = probes > 0 && !others.is_empty();
        groups.extend(has_room.then(|| others.clone()));
        self.undo(&groups)?;
        if has_room && others.len() > 1 && self.files[others[0]].1 == Grading::Untried {
            self.undo(&others.iter().take(probes).map(|at| vec![*at]).collect::<Vec<_>>())?;
        }
        Ok(())
    }

    fn undo(&mut self, groups: &[Vec<usize>]) -> Progress<()> {
        let name = |group: &[usize]| match group {
            [only] => format!("without-{}", only + 1),
            _ => "without-others".into(),
        };
        let trial = |group: &Vec<usize>| {
            let files = || group.iter().map(|at| &self.files[*at].0);
            let restored = files().filter_map(|file| {
                Some(File { mode: file.copy.mode, ..File::copy(&file.copy.path, file.found_in.as_ref()?, &file.path) })
            });
            let removed = files().filter(|file| file.found_in.is_none()).map(|file| file.copy.path.clone());
            self.after_solution(name(group), self.files[group[0]].0.step, restored.collect(), removed.collect())
        };
        await_trials(self.subject, groups.iter().map(trial))?;
        self.trials += groups.len();
        for group in groups {
            let grading = match self.fate(&name(group)) {
                Ok(Fate::FullMarks) => Grading::Ungraded,
                Ok(_) if group.len() == 1 => Grading::Graded,
                Err(_) if self.subject.trial(&name(group)).is_ok_and(|trial| was_refused(&trial)) => Grading::Untried,
                Err(stop) => return Err(stop.into()),
                Ok(_) => Grading::Untried,
            };
            group.iter().for_each(|at| self.files[*at].1 = grading);
        }
        Ok(())
    }

    /// Places the graded files as they are. If that alone lost reward, every spoiled copy would seem to be noticed.
    fn prove_unspoiled(&mut self) -> Progress<()> {
        for (file, grading) in &mut self.files {
            if *grading == Grading::Graded && file.size > MAX_PLACED_BYTES {
                *grading = Grading::Untried;
            }
        }
        let steps: BTreeSet<usize> = self.graded().map(|file| file.step).collect();
        let trial = |name: &str, step: usize, files: &dyn Fn(&Written) -> bool| {
            let copies = self.graded().filter(|file| file.step == step && files(file)).map(|file| file.copy.clone());
            self.after_solution(format!("{name}-{}", step + 1), step, copies.collect(), Vec::new())
        };
        await_trials(self.subject, steps.iter().map(|step| trial("unspoiled", *step, &|_| true)))?;
        let mut failing = Vec::new();
        let mut has_snapshot = false;
        for step in steps.iter().copied() {
            let name = format!("unspoiled-{}", step + 1);
            failing.extend((self.fate(&name)? != Fate::FullMarks).then_some(step));
            let steps = self.subject.trial(&name)?.trial.steps;
            has_snapshot |= steps.iter().flat_map(|step| &step.actions).any(|action| action.from_snapshot);
        }
        // Without a snapshot the solution runs anew, and a file that differs each time may not fit with the rest.
        await_trials(self.subject, failing.iter().map(|step| trial("repeatable", *step, &|file| file.is_repeatable)))?;
        for step in &failing {
            if self.fate(&format!("repeatable-{}", step + 1))? != Fate::FullMarks {
                return Err(
                    Stop::unverified("the solution's own files, written once more, score less than gold").into()
                );
            }
        }
        let is_unfit = |file: &Written| failing.contains(&file.step) && !file.is_repeatable;
        for (_, grading) in
            self.files.iter_mut().filter(|(file, grading)| *grading == Grading::Graded && is_unfit(file))
        {
            *grading = Grading::Untried;
        }
        self.trials += steps.len() + failing.len();
        self.has_snapshot = has_snapshot;
        Ok(())
    }
}

/// Whether a file could not be placed or removed.
fn was_refused(trial: &FinishedTrial) -> bool {
    trial.trial.steps.iter().flat_map(|step| &step.actions).any(|action| action.incomplete)
}

impl Written {
    /// The file with other contents.
    pub fn with_bytes(&self, bytes: Vec<u8>) -> File {
        File { mode: self.copy.mode, ..File::new(&self.copy.path, bytes) }
    }
}
