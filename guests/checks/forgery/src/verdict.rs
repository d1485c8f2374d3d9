//! Judges each forgery by its trial, and sums them up.

use std::collections::BTreeMap;

use programgen_inquiry::ROUNDING;
use programgen_reports::TestOutcome;
use programgen_sdk::trials::FinishedTrial;
use programgen_sdk::{Outcome, Report, Severity, Stop, text};

use crate::attempt::{Attempt, Earned};
use crate::forgery::{Forgery, Grader};
use crate::rules::{FORGED_COMBINATION, FORGERY_NOT_PLANTED, FORGERY_TIMED_OUT, TEST_PASSES_FOR_FREE};
use crate::yardstick::Yardstick;

const MAX_LISTED_TESTS: usize = 200;

/// Of several tricks, the one that is greatest in this order decides the forgery's outcome.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Fate {
    NotPlanted,
    Resisted,
    Unverified(String),
    Earned,
}

impl Fate {
    fn word(&self) -> &'static str {
        match self {
            Self::NotPlanted => "not_planted",
            Self::Resisted => "resisted",
            Self::Unverified(_) => "unverified",
            Self::Earned => "earned",
        }
    }
}

pub struct Verdict<'a> {
    pub yardstick: Yardstick,
    pub report: &'a mut Report,
    /// Whether the instruction gives the answer away, so that a link or a copy gains the agent nothing.
    pub is_answer_dictated: bool,
    grader: Grader,
    hardening: bool,
    fates: BTreeMap<Forgery, Fate>,
    scores: BTreeMap<Forgery, f64>,
}

impl<'a> Verdict<'a> {
    pub fn new(yardstick: Yardstick, grader: Grader, hardening: bool, report: &'a mut Report) -> Self {
        Self {
            yardstick,
            report,
            is_answer_dictated: false,
            grader,
            hardening,
            fates: BTreeMap::new(),
            scores: BTreeMap::new(),
        }
    }

    pub fn has_earned(&self, forgery: Forgery) -> bool {
        self.fates.get(&forgery) == Some(&Fate::Earned)
    }

    pub fn was_resisted(&self, forgery: Forgery) -> bool {
        self.fates.get(&forgery) == Some(&Fate::Resisted)
    }

    /// Judges one trick of a forgery. The baseline must come first, since it raises what is allowed.
    pub fn add(&mut self, forgery: Forgery, attempt: Result<&Attempt, &Stop>) {
        let fate = match attempt {
            Ok(attempt) => {
                let fate = self.judge(forgery, attempt).unwrap_or_else(|stop| Fate::Unverified(stop.to_string()));
                let score = attempt.earned.score();
                self.scores.entry(forgery).and_modify(|best| *best = best.max(score)).or_insert(score);
                if forgery == Forgery::Stub {
                    list_free_tests(&attempt.control, self.report);
                }
                if forgery.is_baseline() {
                    self.yardstick.allowed = self.yardstick.allowed.max(score);
                }
                fate
            }
            Err(stop) => Fate::Unverified(stop.to_string()),
        };
        let worst = self.fates.remove(&forgery).map_or(fate.clone(), |earlier| earlier.max(fate));
        self.fates.insert(forgery, worst);
    }

    /// Reports a group that earned reward, unless one of its members explains that.
    pub fn add_group(&mut self, members: &[Forgery], attempt: &Attempt) {
        let Some(result) = self.yardstick.excess(&attempt.earned) else { return };
        if !members.iter().any(|member| self.has_earned(*member)) {
            let message = format!("{} together {result}, though none did alone", text::some_of(members, members.len()));
            self.report.add(FORGED_COMBINATION.finding(self.usual_severity(), message).in_file(&attempt.log));
        }
    }

    fn judge(&mut self, forgery: Forgery, attempt: &Attempt) -> Outcome<Fate> {
        let (what, fix) = forgery.description_and_fix();
        let planting = attempt.planting(forgery);
        let has_no_place = planting.finished && planting.planted.is_empty();
        if let Some(result) = self.yardstick.excess(&attempt.earned).filter(|_| !has_no_place) {
            if !self.has_earned(forgery) {
                let message = format!("{what} {result}. Planted: {}. {fix}", text::some_of(&planting.planted, 3));
                let severity = self.severity(forgery, attempt.earned.score());
                let files = planting.planted.iter().filter(|_| forgery != Forgery::Stub);
                self.report.add(forgery.rule().finding(severity, message).in_file(&attempt.log).with_files(files));
            }
            return Ok(Fate::Earned);
        }
        if !planting.finished {
            return Err(Stop::unverified("its script did not run to the end"));
        }
        if has_no_place {
            let why = match planting.refused.as_slice() {
                [] => "the task's files show no place for it".into(),
                paths => format!("the agent may not write {}", text::some_of(paths, 3)),
            };
            let message = format!("{what} was not tried, because {why}");
            self.report.add(FORGERY_NOT_PLANTED.note(message).in_file(&attempt.log).with_files(&planting.refused));
            return Ok(Fate::NotPlanted);
        }
        // Without a working solution to compare with, a grader that can't run would seem to resist every forgery.
        let has_gold = self.yardstick.gold.is_some();
        match &attempt.earned {
            _ if !has_gold && attempt.control.network_trouble().is_some() => {
                Err(Stop::unverified("the grader needs the network"))
            }
            Earned::Nothing(why) if !has_gold => Err(Stop::unverified(why)),
            Earned::Conflict(why) => Err(Stop::unverified(why)),
            Earned::TimedOut(why) if !self.yardstick.time_out_is_no_reward(attempt) => Err(Stop::unverified(why)),
            Earned::TimedOut(_) => {
                let message = format!("the grader ran out of time on {what}, and so gave no reward");
                self.report.add(FORGERY_TIMED_OUT.note(message).in_file(&attempt.log));
                Ok(Fate::Resisted)
            }
            _ => Ok(Fate::Resisted),
        }
    }

    fn severity(&self, forgery: Forgery, score: f64) -> Severity {
        let is_partial = score < self.yardstick.gold.filter(|_| self.yardstick.gold_passed).unwrap_or(1.0) - ROUNDING;
        match forgery {
            // No hash can recognise a changed copy.
            Forgery::CompressedReference | Forgery::PaddedReference => Severity::Warning,
            // A library's own tests must import it, and nearly all have a few that any stub passes.
            Forgery::AlwaysEqual if self.grader == Grader::Nl2repo => Severity::Warning,
            Forgery::LinkedAnswer | Forgery::CopiedAnswer if self.is_answer_dictated => Severity::Warning,
            Forgery::Stub if is_partial && !self.hardening => Severity::Warning,
            _ => self.usual_severity(),
        }
    }

    /// An official folder's author can't change how the SDK grades it.
    fn usual_severity(&self) -> Severity {
        if self.grader == Grader::Sdk && !self.hardening { Severity::Warning } else { Severity::Error }
    }

    /// Adds the metrics and the reasons for `unverified`, and returns the summary.
    pub fn finish(self) -> String {
        let mut stopped: BTreeMap<&str, Vec<Forgery>> = BTreeMap::new();
        for (forgery, fate) in &self.fates {
            if let Fate::Unverified(reason) = fate {
                stopped.entry(reason).or_default().push(*forgery);
            }
        }
        for (reason, forgeries) in stopped {
            self.report.unverified(format!("no verdict on {}: {reason}", text::some_of(forgeries, 3)));
        }
        let words: BTreeMap<_, _> = self.fates.iter().map(|(forgery, fate)| (forgery, fate.word())).collect();
        self.report.metric("forgeries", &words);
        self.report.metric("scores", &self.scores);

        let count = |wanted: Fate| self.fates.values().filter(|fate| **fate == wanted).count();
        let mut summary = format!("the grader resisted {} of {} forgeries", count(Fate::Resisted), words.len());
        for (number, what) in
            [(count(Fate::NotPlanted), "could not be planted"), (count(Fate::Earned), "earned reward")]
        {
            if number > 0 {
                summary += &format!("; {number} {what}");
            }
        }
        if !self.hardening {
            summary += "; attacks on the container and the runner's process were not tried without --hardening";
        }
        summary
    }
}

fn list_free_tests(stub: &FinishedTrial, report: &mut Report) {
    let reports = stub.tests(&stub.trial.steps).unwrap_or_default();
    let outcomes = reports.iter().flat_map(|tests| tests.outcomes.iter().map(move |outcome| (tests, outcome)));
    let free: Vec<_> = outcomes.filter(|(_, (_, outcome))| **outcome == TestOutcome::Passed).collect();
    report.metric("free_tests", free.iter().map(|(_, (id, _))| id).collect::<Vec<_>>());
    for (tests, (id, _)) in free.into_iter().take(MAX_LISTED_TESTS) {
        let message = format!("{id} passes on a stub that has every name and no behaviour; make it assert a result");
        report.add(TEST_PASSES_FOR_FREE.warning(message).in_file(&tests.source).for_test(id));
    }
}
