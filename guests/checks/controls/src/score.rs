//! A tool that reads the score of one trial, for `programgen grade`. It gives no score that the machine or a missing
//! download may have lowered.

use std::collections::BTreeMap;

use programgen_catalog::{Form, Recount, Suite};
use programgen_sdk::trials::FinishedTrial;
use programgen_sdk::{Kind, Outcome, Policy, Report, RunOptions, Stop, Subject, text};
use programgen_tools::Open;
use serde::{Deserialize, Serialize};

use crate::offline::{self, blame_network, blame_network_for_fault};
use crate::{load, load_fault};

#[derive(Deserialize)]
pub struct Asked {
    trial: String,
    kind: Kind,
    policy: Policy,
    options: RunOptions,
}

#[derive(Debug, Default, Serialize)]
pub struct Scored {
    score: Option<f64>,
    /// Why there is no score.
    reason: Option<String>,
    rewards: BTreeMap<String, f64>,
    tests: BTreeMap<String, Test>,
    notes: Vec<String>,
    /// The log that says the most.
    log: Option<String>,
}

#[derive(Debug, Serialize)]
struct Test {
    outcome: &'static str,
    message: Option<String>,
}

pub fn tool(_: Open, asked: Asked) -> Outcome<Scored> {
    let Asked { trial, kind, policy, options } = asked;
    Ok(of(&subject(kind, policy, options), &trial))
}

#[cfg(target_family = "wasm")]
fn subject(kind: Kind, policy: Policy, options: RunOptions) -> Subject {
    Subject { check: String::new(), name: String::new(), kind, policy, options, settings: Default::default() }
}

/// Only a component's subject can open the host's trees, so native tests call [`of`].
#[cfg(not(target_family = "wasm"))]
fn subject(kind: Kind, policy: Policy, options: RunOptions) -> Subject {
    let mut subject = Subject::new(kind, programgen_sdk::testing::MemoryTree::new());
    (subject.policy, subject.options) = (policy, options);
    subject
}

fn of(subject: &Subject, name: &str) -> Scored {
    let mut scored = Scored::default();
    match load(subject, name).and_then(|trial| scored.read(subject, &trial)) {
        Ok(score) => scored.score = Some(score),
        Err(stop) => {
            scored.reason = Some(stop.to_string());
            scored.rewards.clear();
        }
    }
    scored
}

impl Scored {
    fn read(&mut self, subject: &Subject, trial: &FinishedTrial) -> Outcome<f64> {
        let of_stop = trial.trial.first_stop().and_then(|stopped| stopped.log.as_ref());
        self.log = of_stop.or(trial.phases().last().map(|phase| &phase.log)).map(|log| trial.path(log));
        let task = subject.task()?;
        let is_official = subject.kind == Kind::Programbench && Form::of(|path| task.is_file(path)) == Form::Official;
        self.require_submitted(subject, trial, is_official)?;

        let score = if is_official {
            trial.finished().map_err(|stop| trial.explain(stop, &mut Report::default()))?;
            self.recount(subject, trial)?
        } else {
            self.read_rewards(subject, trial)?
        };
        if score < subject.policy.controls.min_gold {
            self.require_undisturbed(subject, trial)?;
        }
        Ok(score)
    }

    /// Stops unless all of the submission's files are in place. A script that fails is still graded, as under Harbor.
    fn require_submitted(&mut self, subject: &Subject, trial: &FinishedTrial, is_official: bool) -> Outcome<()> {
        for step in trial.trial.steps.iter().filter(|step| step.stopped.is_none()) {
            let Some(phase) = step.solution.as_ref().filter(|_| !step.actions.is_empty() || is_official) else {
                continue;
            };
            if subject.options.solution.is_none() && step.actions.iter().any(|action| action.exit_code != Some(0)) {
                self.log = Some(trial.path(&phase.log));
                return Err(Stop::unverified("the agent's user could not put all of the submission's files in place"));
            }
            match phase.exit_code.filter(|status| *status != 0) {
                Some(_) if is_official => self.notes.push("compile.sh made no executable, so no test ran".into()),
                Some(status) => self.notes.push(format!("{} exited with status {status}", phase.script)),
                None => {}
            }
        }
        Ok(())
    }

    fn read_rewards(&mut self, subject: &Subject, trial: &FinishedTrial) -> Outcome<f64> {
        let explain = |stop| match subject.kind {
            Kind::Harbor => offline::explain(subject, trial, stop, &mut Report::default()),
            _ => trial.machine_trouble().map_or(stop, |trouble| trouble.stop(&mut Report::default())),
        };
        let grade = trial.grade(&subject.policy.controls).map_err(explain)?;
        self.log = grade.weakest.tests.as_ref().map(|phase| trial.path(&phase.log));
        self.notes.extend(grade.ended_early.clone());
        if grade.score.lowest() < grade.score.highest() {
            self.notes.push("the grader gave several rewards, and the score is the lowest; see `reward_keys`".into());
        }
        self.rewards = grade.rewards;

        let listed = match subject.kind {
            Kind::Programbench => self.recount(subject, trial).map(drop),
            _ => trial.tests(grade.steps).map(|steps| {
                for mut tests in steps {
                    for (id, outcome) in tests.outcomes {
                        let message = tests.reasons.remove(&id);
                        self.tests.insert(id, Test { outcome: outcome.as_str(), message });
                    }
                }
            }),
        };
        self.notes.extend(listed.err().map(|stop| format!("the tests' outcomes can't be listed: {stop}")));
        Ok(grade.score.lowest())
    }

    /// Lists each active test of a ProgramBench catalog. Returns the score that the ProgramBench SDK would give.
    fn recount(&mut self, subject: &Subject, trial: &FinishedTrial) -> Outcome<f64> {
        let suite = Suite::open(subject)?;
        let step = trial.trial.steps.last().ok_or_else(|| Stop::unverified("the trial has no step"))?;
        let run = Recount::of_folder(&suite.catalog, &subject.evidence()?, &trial.path(&step.verifier))?;
        let (strict, score) = (run.tally().strict(), run.sdk_score().value());
        if strict.total == 0 {
            return Err(Stop::unverified("the catalog has no active test"));
        }
        let tests =
            run.tests().map(|(id, outcome)| (id.to_string(), Test { outcome: outcome.as_str(), message: None }));
        self.tests.extend(tests);
        if suite.form == Form::Official && !strict.matches(score) {
            self.notes.push(format!("this is the ProgramBench SDK's count; of the catalog's tests, {strict} passed"));
        }
        let silent = run.branches.iter().filter(|branch| branch.unreadable.is_some()).map(|it| &it.branch.name);
        let silent = text::some_of(silent, 5);
        if !silent.is_empty() && step.tests.is_some() {
            self.notes.push(format!("these branches left no readable report: {silent}"));
        }
        Ok(score)
    }

    /// Stops if a low score may not be the submission's doing.
    fn require_undisturbed(&mut self, subject: &Subject, trial: &FinishedTrial) -> Outcome<()> {
        let report = &mut Report::default();
        trial.require_graded(report)?;
        // The other kinds are graded offline by definition, so a download that fails is the submission's fault.
        if subject.kind != Kind::Harbor {
            return Ok(());
        }
        if let Some(fault) = load_fault(subject, trial) {
            blame_network_for_fault(subject, trial, &fault, report).map_or(Ok(()), Err)?;
            if fault.is_certain {
                return Err(fault.stop());
            }
            self.notes.push(format!("no test ran: {}", fault.said));
        }
        let has_run_tests = self.tests.values().any(|test| matches!(test.outcome, "passed" | "failed"));
        let blamed = match has_run_tests {
            true => trial.network_trouble().map(|trouble| trouble.stop(report)),
            false => blame_network(subject, trial, report),
        };
        blamed.map_or(Ok(()), Err)
    }
}

#[cfg(test)]
mod tests {
    use programgen_sdk::testing::MemoryTree;
    use programgen_sdk::trials::testing::{trial, with_control};
    use programgen_sdk::trials::trial::{ActionRun, Trial};

    use super::*;

    const ZERO: (&str, &str) = ("verifier/reward.txt", "0");

    fn scored(kind: Kind, trial: &Trial, files: &[(&str, &str)]) -> Scored {
        let task = MemoryTree::new().file("task.toml", "").file("tests/test.sh", "#!/bin/bash\npytest /tests\n");
        of(&Subject::new(kind, task).with("evidence", with_control(MemoryTree::new(), "it", trial, files)), "it")
    }

    #[test]
    fn a_zero_that_the_submission_did_not_earn_is_no_score() {
        let offline = ("tests.log", "curl: (6) Could not resolve host: example.invalid");
        let mut unplaced = trial("a");
        unplaced.steps[0].actions = vec![ActionRun { exit_code: Some(1), ..ActionRun::default() }];
        for (trial, files, reason) in [
            (trial("a"), &[][..], "wrote neither reward.txt nor reward.json"),
            (trial("a"), &[ZERO, offline], "needs the network"),
            (trial("a"), &[ZERO, ("tests.log", "/tests/test.sh: line 2: pytest: command not found")], "can't load"),
            (unplaced, &[ZERO], "could not put all"),
        ] {
            let scored = scored(Kind::Harbor, &trial, files);
            assert!(scored.score.is_none() && scored.reason.as_ref().unwrap().contains(reason), "{scored:?}");
        }
        assert_eq!(scored(Kind::Harbor, &trial("a"), &[ZERO]).score, Some(0.0));
        assert_eq!(scored(Kind::Nl2repo, &trial("a"), &[ZERO, offline]).score, Some(0.0));
    }

    #[test]
    fn several_rewards_score_as_the_lowest_and_a_broken_report_costs_only_the_list() {
        let files = [("verifier/reward.json", r#"{"a": 1, "b": 0.5}"#), ("verifier/junit.xml", "<testsuite><")];
        let scored = scored(Kind::Harbor, &trial("a"), &files);
        assert_eq!((scored.score, scored.rewards.len(), scored.notes.len()), (Some(0.5), 2, 2), "{scored:?}");
    }
}
