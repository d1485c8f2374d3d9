//! Chooses the mutants, harshest first, and has them graded within the budget.

use programgen_inquiry::rounds::{Progress, await_trials};
use programgen_inquiry::{Fate, Survey};
use programgen_mutants::Fault;
use programgen_outputs::{Spoil, junk_for};
use programgen_sdk::Subject;
use programgen_sdk::plan::{File, PlannedTrial};

use crate::graded::{Graded, Verdict};
use crate::target::{Change, Mutant, Target};

/// The trial in which the solution doesn't run, and every graded file is worthless.
pub const NO_WORK: &str = "no-work";

pub struct Campaign<'a> {
    subject: &'a Subject,
    survey: &'a Survey<'a>,
    pub targets: &'a [Target<'a>],
    /// The source files that earn full marks although they fail as soon as they are run.
    pub never_run: Vec<&'a Target<'a>>,
    pub graded: Vec<Graded<'a>>,
    /// The most mutants that may be graded.
    pub budget: usize,
    pub is_short_of_time: bool,
    /// Whether [`NO_WORK`] ran and earned full marks.
    pub no_work_earns_all: bool,
}

impl<'a> Campaign<'a> {
    pub fn run(subject: &'a Subject, survey: &'a Survey<'a>, targets: &'a [Target<'a>]) -> Progress<Self> {
        let code: Vec<_> = targets.iter().filter_map(|target| Some((target, target.code()?))).collect();
        let other_trials = survey.trials + code.len() + 1;
        let in_time = survey.affordable_trials().saturating_sub(other_trials).max(1);
        let allowed = (subject.policy.planning.max_trials as usize).saturating_sub(other_trials).max(1);
        let wanted = allowed.min(subject.policy.mutation.max_mutants as usize);
        let mut campaign = Self {
            subject,
            survey,
            targets,
            never_run: Vec::new(),
            graded: Vec::new(),
            budget: wanted.min(in_time),
            is_short_of_time: in_time < wanted,
            no_work_earns_all: false,
        };

        let name = |number: usize| format!("fails-at-once-{}", number + 1);
        let trials = code.iter().enumerate().map(|(number, (target, code))| {
            survey.replacing(name(number), target.file, code.failing_at_once().into_bytes())
        });
        await_trials(subject, trials)?;
        for (number, (target, _)) in code.iter().enumerate() {
            campaign.never_run.extend((survey.fate(&name(number))? == Fate::FullMarks).then_some(*target));
        }

        let is_first = |change| matches!(change, Change::Data(Spoil::Junk) | Change::Code(Fault::NoBehaviour));
        let is_stub = |change| change == Change::Code(Fault::BodyStubbed);
        campaign.grade(campaign.budget, is_first)?;
        campaign.grade(campaign.budget.div_ceil(4), is_stub)?;
        campaign.grade(campaign.budget, move |change| !is_first(change) && !is_stub(change))?;
        campaign.submit_no_work()?;
        Ok(campaign)
    }

    pub fn is_never_run(&self, target: &Target) -> bool {
        self.never_run.iter().any(|other| std::ptr::eq(*other, target))
    }

    pub fn survivors_of(&self, target: &Target) -> impl Iterator<Item = &Graded<'a>> {
        self.graded.iter().filter(move |it| it.verdict == Verdict::Survived && std::ptr::eq(it.target, target))
    }

    /// Grades one round. The files take turns, and what a harsher survivor covers is passed over.
    fn grade(&mut self, most: usize, is_wanted: impl Fn(Change) -> bool + Copy + 'a) -> Progress<()> {
        let most = most.min(self.budget - self.graded.len());
        let live = self.targets.iter().filter(|target| !self.is_never_run(target));
        let mut queues: Vec<_> = live.map(|target| (target, target.mutants(is_wanted))).collect();
        let mut chosen: Vec<(&Target, Mutant)> = Vec::new();
        while chosen.len() < most && !queues.is_empty() {
            queues.retain_mut(|(target, queue)| {
                let is_covered =
                    |mutant: &Mutant| self.survivors_of(target).any(|it| target.covers(&it.mutant, mutant));
                let next = (chosen.len() < most).then(|| queue.find(|mutant| !is_covered(mutant))).flatten();
                next.map(|mutant| chosen.push((*target, mutant))).is_some()
            });
        }

        let numbered = (self.graded.len() + 1..).zip(chosen);
        let named: Vec<_> = numbered.map(|(number, it)| (format!("{number:02}-{}", it.1.change.name()), it)).collect();
        let trials =
            named.iter().map(|(name, (target, it))| self.survey.replacing(name, target.file, it.bytes.clone()));
        await_trials(self.subject, trials)?;
        for (name, (target, mutant)) in named {
            self.graded.push(Graded::read(self.subject, self.survey, name, target, mutant)?);
        }
        Ok(())
    }

    /// The solution's other work may be what earns a survivor its marks. So if every graded file can be wiped, they
    /// are submitted alone.
    fn submit_no_work(&mut self) -> Progress<()> {
        let files: Option<Vec<File>> = self.targets.iter().map(|target| self.worthless(target)).collect();
        let Some(mut files) = files.filter(|_| self.targets.iter().any(Target::has_content)) else { return Ok(()) };
        // Several steps may write one path.
        files.sort_by(|one, other| one.path.cmp(&other.path));
        files.dedup_by(|one, other| one.path == other.path);
        await_trials(self.subject, [PlannedTrial::new(NO_WORK).place(files).under(self.survey.conditions())])?;
        self.no_work_earns_all = self.survey.fate(NO_WORK)? == Fate::FullMarks;
        Ok(())
    }

    /// A version of the file that holds none of the work, and that the grader may accept.
    fn worthless(&self, target: &Target) -> Option<File> {
        let is_killed = |graded: &Graded| graded.verdict == Verdict::Killed && std::ptr::eq(graded.target, target);
        let bytes = if self.is_never_run(target) {
            let stub = target.mutants(|change| change == Change::Code(Fault::NoBehaviour)).next();
            // A stub that only returns early still has the text, which may be all that the task asks for.
            let stub = stub.filter(|stub| stub.bytes.len() < target.bytes.len());
            stub.map_or_else(|| junk_for(&target.file.path), |stub| stub.bytes)
        } else if target.code().is_some() && self.graded.iter().any(is_killed) {
            // The grader tests the constants, which a stub keeps.
            return None;
        } else if target.has_content() {
            self.survivors_of(target).find(|it| target.is_wiped_by(it.mutant.change))?.mutant.bytes.clone()
        } else {
            target.bytes.clone()
        };
        Some(target.file.with_bytes(bytes))
    }
}
