//! The review of a Harbor task: its instruction against its grader, in both directions.

mod pairing;

use programgen_layout::HarborTask;
use programgen_model::task::Form;
use programgen_sdk::{Finding, Outcome, Report, Stop, Subject, Tree, text};

pub use self::pairing::{PREFIX, Pairing};
use crate::answer::shown;
use crate::question::{self, Question};
use crate::retained::Retained;

/// How many findings of each rule a step gets.
const MAX_NAMED: usize = 20;

/// For the tools, which are not told a task's kind.
pub fn is_harbor(task: &Tree) -> bool {
    let has_catalog = [Form::Harbor, Form::Official].iter().any(|form| task.is_file(form.catalog_path()));
    !has_catalog && HarborTask::load(task).is_ok_and(|it| it.reading.config.kind() != Some("programbench"))
}

/// One question for each step.
pub fn questions(task: &Tree, max_bytes: usize) -> Outcome<Vec<(Pairing, Question)>> {
    let HarborTask { reading, plan } = HarborTask::load(task)?;
    if !reading.errors.is_empty() {
        return Err(Stop::unverified("Harbor refuses task.toml; see `layout`"));
    }
    let ask = |step| {
        let pairing = Pairing::of(task, &plan, step, max_bytes)?;
        let question = pairing.question(step, max_bytes);
        Ok((pairing, question))
    };
    (0..plan.steps.len()).map(ask).collect()
}

pub fn semantic_review(subject: &Subject, report: &mut Report) -> Outcome {
    report.metric("basis", "model-assisted, not a proof");
    let mut retained = Retained::new(subject.evidence()?);
    let mut answers = Vec::new();
    for (pairing, question) in questions(&subject.task()?, question::max_bytes(&subject.policy.review))? {
        match retained.answer(&question, |answer| pairing.accept(answer), report) {
            Ok(answer) => answers.push((pairing, answer)),
            Err(stop) => report.stop(stop),
        }
    }
    for (pairing, answer) in &answers {
        let mut add = |finding: Finding, path: &str, quote: &str| {
            report.add(Finding { line: pairing.line_of(path, quote), ..finding.in_file(path) });
        };
        for it in answer.requirements.iter().filter(|it| it.checked_by.is_none()).take(MAX_NAMED) {
            let message = format!("the reviewer finds no test of {:?}: {}", shown(&it.quote), shown(&it.requirement));
            add(UNTESTED_REQUIREMENT.warning(message), &pairing.instruction.path, &it.quote);
        }
        for it in answer.demands.iter().filter(|it| it.stated_in.is_none()).take(MAX_NAMED) {
            let message =
                format!("the reviewer finds nothing that states {:?}: {}", shown(&it.quote), shown(&it.demand));
            add(DEMAND_NOT_STATED.warning(message), &it.path, &it.quote);
        }
    }
    let requirements = || answers.iter().flat_map(|(_, answer)| &answer.requirements);
    let demands = || answers.iter().flat_map(|(_, answer)| &answer.demands);
    let untested = requirements().filter(|it| it.checked_by.is_none()).count();
    let unstated = demands().filter(|it| it.stated_in.is_none()).count();
    report.metric("requirements", requirements().count());
    report.metric("untested", untested);
    report.metric("demands", demands().count());
    report.metric("unstated", unstated);
    report.metric("omitted_files", answers.iter().map(|(pairing, _)| pairing.omitted_count).sum::<usize>());
    report.metric("rejected_answers", retained.rejected);
    Ok(format!(
        "{untested} of {} untested, and {unstated} of {} unstated (model-assisted, not a proof)",
        text::count(requirements().count(), "requirement"),
        text::count(demands().count(), "demand")
    ))
}

programgen_sdk::rules! {
    pub(crate) const RULES: Rules;

    /// The reviewing model finds a requirement of the instruction that no test checks.
    ///
    /// Work that ignores it may earn full marks. The quotation is compared with the instruction, but that no test
    /// checks it is the model's opinion. So this is always a warning.
    ///
    /// ### Example
    /// The instruction says "Sort the rows by date", and the tests compare the rows as a set.
    ///
    /// ### Fix
    /// Add a test that fails work which breaks the requirement, or take it out of the instruction.
    #[rule(id = "untested_requirement")]
    const UNTESTED_REQUIREMENT: Rule;

    /// The reviewing model finds a demand of the grader that the agent is told nowhere.
    ///
    /// Right work may fail. The quotation is compared with the grader's source, but that nothing states it is the
    /// model's opinion. So this is always a warning.
    ///
    /// ### Example
    /// A test requires the message `no such user`, and the instruction asks only for "an error".
    ///
    /// ### Fix
    /// State the demand in the instruction, or loosen the test.
    #[rule(id = "demand_not_stated")]
    const DEMAND_NOT_STATED: Rule;
}
