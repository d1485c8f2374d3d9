//! What the grader made of one mutant.

use programgen_inquiry::{Fate, Survey};
use programgen_mutants::{CRASH_MARK, Fault, shows_build_error};
use programgen_sdk::trials::FinishedTrial;
use programgen_sdk::{Outcome, Subject};

use crate::target::{Change, Mutant, Target};

#[derive(Debug, PartialEq, Eq)]
pub enum Verdict {
    Killed,
    Survived,
    /// It shows nothing about the grader, for this reason.
    Uncounted(String),
}

pub struct Graded<'a> {
    /// The trial's name.
    pub name: String,
    pub target: &'a Target<'a>,
    pub mutant: Mutant,
    pub trial: FinishedTrial,
    pub fate: Option<Fate>,
    pub verdict: Verdict,
}

impl<'a> Graded<'a> {
    pub fn read(
        subject: &Subject,
        survey: &Survey,
        name: String,
        target: &'a Target<'a>,
        mutant: Mutant,
    ) -> Outcome<Self> {
        let trial = subject.trial(&name)?;
        let printed = grader_output(subject, &trial)?;
        let fails_to_build = || {
            let shows = |log: &str| shows_build_error(log, &target.file.path);
            Outcome::Ok(shows(&printed) && !shows(&grader_output(subject, &survey.solution)?))
        };
        let fate = survey.fate(&name);
        let verdict = match (&fate, mutant.change) {
            // A mild mutant may ask for a download that doesn't exist. That is its own doing.
            (Err(stop), change) if trial.trial.first_stop().is_none() && !target.is_wiped_by(change) => {
                Verdict::Uncounted(stop.to_string())
            }
            (Err(stop), _) => return Err(stop.clone()),
            (Ok(Fate::FullMarks), Change::Code(Fault::CrashPartway)) if !printed.contains(CRASH_MARK) => {
                Verdict::Uncounted("the tests ended before it crashed".into())
            }
            (Ok(Fate::FullMarks), _) => Verdict::Survived,
            (Ok(_), Change::Code(_)) if fails_to_build()? => Verdict::Uncounted("it does not build".into()),
            (Ok(_), _) => Verdict::Killed,
        };
        Ok(Self { name, target, mutant, trial, fate: fate.ok(), verdict })
    }

    /// The grader's log in the step that had the mutant.
    pub fn log(&self) -> String {
        let tests = self.trial.trial.steps.get(self.target.file.step).and_then(|step| step.tests.as_ref());
        tests.map(|phase| self.trial.path(&phase.log)).unwrap_or_default()
    }

    /// Such as `/app/out.json, emptied,`.
    pub fn title(&self) -> String {
        format!("/{}, {},", self.target.file.path, self.mutant.change.description())
    }
}

fn grader_output(subject: &Subject, trial: &FinishedTrial) -> Outcome<String> {
    let evidence = subject.evidence()?;
    let logs = trial.trial.steps.iter().filter_map(|step| step.tests.as_ref());
    logs.map(|phase| Ok(evidence.optional_text(&trial.path(&phase.log))?.unwrap_or_default())).collect()
}
