//! `gold`, `rerun` and `dummy`: the task's own grader, run afresh, with its figures recomputed from raw output.

use std::collections::BTreeSet;

use programgen_generation::{Generation, require_imported};
use programgen_record::nl2repo::FileRole;
use programgen_reports::{Case, Counts, TestFormat, TestOutcome, TestReport};
use programgen_sdk::trials::{FinishedTrial, Grade, OUTCOME_DIFFERS, SCORE_DIFFERS, differences, unless_disturbed};
use programgen_sdk::{Finding, Outcome, Report, Stop, Subject, text};

use crate::measurement::check_against_policy;
use crate::raw::{Enumeration, TestRun, share};
use crate::recorded::{Against, TOLERANCE, add_metrics};
use crate::replayed_coverage;

pub fn gold(subject: &Subject, report: &mut Report) -> Outcome {
    unless_disturbed(&["gold", "coverage"], judge_gold, subject, report)
}

fn judge_gold(subject: &Subject, report: &mut Report) -> Outcome {
    let generation = Generation::load(subject)?;
    let recorded = generation.nl2repo()?.metrics.tests;
    let recorded =
        recorded.ok_or_else(|| Stop::unverified("the record holds no test counts; run `programgen record`"))?;
    let control = FinishedTrial::load(subject, "gold")?;
    let grade = graded(subject, &control, report)?;
    for phase in grade.steps.iter().filter_map(|step| step.solution.as_ref()) {
        if let Some(status) = phase.exit_code.filter(|status| *status != 0) {
            let message = format!("{} exited with status {status}", phase.script);
            report.add(SOLUTION_FAILED.warning(message).in_file(control.path(&phase.log)));
        }
    }
    let log = grader_log(&control);
    if grade.score.lowest() < recorded.pass_rate - TOLERANCE {
        let message =
            format!("the reference solution scores {}, but the record has {}", grade.score, recorded.pass_rate);
        match control.explain(GOLD_BELOW_RECORD.error(message).in_file(&log).into(), report) {
            Stop::Failed(finding) => report.add(*finding),
            unverified => return Err(unverified),
        }
    }

    let run = test_run(&control, &grade)?.ok_or_else(|| no_report("gold"))?;
    add_metrics(report, run.metrics());
    Against { report, rule: REPLAY_MISMATCH, origin: "the replay" }.tests(Some(recorded), run.metrics());
    check_against_policy(subject, report, &run);
    let reference = Reference::of(subject, &generation)?;
    if reference.spells_like(&run) {
        for difference in differences(&reference.run.outcomes, &run.outcomes) {
            let message = format!("{} {}", difference.id, difference.describe("the record", "the replay"));
            report.add(OUTCOME_DIFFERS.error(message).in_file(&run.path).for_test(difference.id));
        }
    }
    let (passes, tests) = reference.recount(&run);
    if [grade.score.lowest(), grade.score.highest()]
        .iter()
        .any(|score| (score - share(passes, tests)).abs() > TOLERANCE)
    {
        report.add(miscounted(&grade, passes, tests).in_file(log));
    }
    replayed_coverage::compare_with_record(subject, &generation, &control, report)?;
    Ok(format!("the reference solution passes {passes} of {tests} tests, as recorded"))
}

pub fn rerun(subject: &Subject, report: &mut Report) -> Outcome {
    unless_disturbed(&["gold", "rerun"], compare_rerun, subject, report)
}

fn compare_rerun(subject: &Subject, report: &mut Report) -> Outcome {
    require_imported(subject)?;
    let (gold, rerun) = (FinishedTrial::load(subject, "gold")?, FinishedTrial::load(subject, "rerun")?);
    let first = gold.grade(&subject.policy.controls);
    let first = first.map_err(|stop| Stop::unverified(format!("gold gave nothing to compare with: {stop}")))?;
    let second = graded(subject, &rerun, report)?;
    if gold.trial.containers.iter().any(|one| rerun.trial.containers.iter().any(|other| one.id == other.id)) {
        return Err(Stop::unverified("gold and rerun shared a container"));
    }
    if first.score != second.score {
        let message = format!("the reference solution scores {} in gold and {} in rerun", first.score, second.score);
        report.add(SCORE_DIFFERS.error(message).in_file(grader_log(&rerun)));
    }
    let before = test_run(&gold, &first)?.ok_or_else(|| no_report("gold"))?;
    let after = test_run(&rerun, &second)?.ok_or_else(|| no_report("rerun"))?;
    for difference in differences(&before.outcomes, &after.outcomes) {
        let message = format!("{} {}", difference.id, difference.describe("gold", "rerun"));
        report.add(OUTCOME_DIFFERS.error(message).in_file(&after.path).for_test(difference.id));
    }
    if before.outcomes.is_empty() || !before.names_all() || !after.names_all() {
        report.unverified("the grader's output does not give an outcome for each test ID");
    }
    add_metrics(report, after.metrics());
    Ok(format!("{} with the same outcome in fresh containers", text::count(after.outcomes.len(), "test")))
}

pub fn dummy(subject: &Subject, report: &mut Report) -> Outcome {
    require_imported(subject)?;
    let generation = Generation::optional(subject).ok().flatten();
    if generation.as_ref().is_some_and(|generation| generation.record.files.is_empty()) {
        return Err(Stop::unverified("the task has not been measured yet; run `programgen record`"));
    }
    let control = FinishedTrial::load(subject, "dummy")?;
    let grade = graded(subject, &control, report)?;
    let most = subject.policy.controls.max_dummy;
    let log = grader_log(&control);
    if grade.score.highest() > most {
        let message = format!("an untouched workspace scores {}; max_dummy is {most}", grade.score);
        report.add(DUMMY_REWARDED.error(message).in_file(&log));
    } else {
        control.require_graded(report)?;
    }
    // With nothing to import, a runner may well leave no report, or a broken one.
    if let Ok(Some(run)) = test_run(&control, &grade) {
        add_metrics(report, run.report.counts());
        for id in run.ids_with(TestOutcome::Passed) {
            let message = format!("{id} passes with no solution");
            report.add(PASSES_WITHOUT_SOLUTION.warning(message).in_file(&run.path).for_test(id));
        }
        let reference = generation.and_then(|generation| Reference::of(subject, &generation).ok());
        let recount = reference.map(|reference| reference.recount(&run));
        if let Some((passes, tests)) =
            recount.filter(|(passes, tests)| grade.score.highest() > share(*passes, *tests) + TOLERANCE)
        {
            report.add(miscounted(&grade, passes, tests).in_file(log));
        }
    }
    Ok(format!("an untouched workspace scores {}", grade.score))
}

fn graded<'a>(subject: &Subject, control: &'a FinishedTrial, report: &mut Report) -> Outcome<Grade<'a>> {
    let grade = control.grade(&subject.policy.controls).map_err(|stop| control.explain(stop, report))?;
    grade.add_metrics(report);
    Ok(grade)
}

fn grader_log(control: &FinishedTrial) -> String {
    control.phases().last().map(|phase| control.path(&phase.log)).unwrap_or_default()
}

fn no_report(control: &str) -> Stop {
    Stop::unverified(format!("the grader left no test report in {control}, so its reward can't be recounted"))
}

fn miscounted(grade: &Grade, passes: u64, tests: u64) -> Finding {
    let recount = share(passes, tests);
    let message = format!(
        "the grader gives {}, but its report shows {passes} of {tests} passed, which is {recount}",
        grade.score
    );
    REWARD_MISCOUNTED.error(message)
}

fn test_run(control: &FinishedTrial, grade: &Grade) -> Outcome<Option<TestRun>> {
    let Some(tests) = control.tests(grade.steps)?.pop() else { return Ok(None) };
    let all = tests.counts;
    let named: Counts = tests.outcomes.values().copied().collect();
    let unnamed = Counts {
        passed: all.passed.saturating_sub(named.passed),
        failed: all.failed.saturating_sub(named.failed),
        errors: all.errors.saturating_sub(named.errors),
        skipped: all.skipped.saturating_sub(named.skipped),
    };
    let cases = tests.outcomes.into_iter().map(|(id, outcome)| Case { id, outcome, message: String::new() }).collect();
    let report = TestReport { format: TestFormat::Ctrf, cases, collection: Vec::new(), unnamed };
    Ok(Some(TestRun::new(&tests.source, report)))
}

/// The recorded run of the reference. It fixes the denominator, which never comes from the report that is graded.
struct Reference {
    run: TestRun,
    scored: BTreeSet<String>,
}

impl Reference {
    fn of(subject: &Subject, generation: &Generation) -> Outcome<Self> {
        let run = TestRun::parse(&generation.role(FileRole::Measurement)?)?;
        let enumeration = match generation.nl2repo()?.role(FileRole::Enumeration) {
            Some(_) => Enumeration::parse(&generation.role(FileRole::Enumeration)?, &run)?,
            None => Enumeration::of(&run),
        };
        Ok(Self { scored: enumeration.scored(&run, &run.unscored_failures(&subject.task()?)), run })
    }

    /// Whether a run spells test IDs as the record does. A historical record may come from another reporter than the
    /// grader's.
    fn spells_like(&self, run: &TestRun) -> bool {
        self.run.names_all() && run.names_all() && run.outcomes.keys().any(|id| self.run.outcomes.contains_key(id))
    }

    /// The passes that count, and the number of tests.
    fn recount(&self, run: &TestRun) -> (u64, u64) {
        if self.spells_like(run) {
            let passes = run.ids_with(TestOutcome::Passed).filter(|id| self.scored.contains(*id)).count();
            return (passes as u64, self.scored.len() as u64);
        }
        let recorded = self.run.metrics();
        (run.metrics().passed, recorded.total - recorded.skipped)
    }
}

programgen_sdk::rules! {
    pub const GOLD_RULES: Rules;

    /// The reference solution scores less than its recorded pass rate.
    ///
    /// The image or the grader no longer behaves as it did when the task was measured.
    ///
    /// ### Example
    /// The record has a pass rate of 1. A dependency has since released a new version, and the solution now scores 0.9.
    ///
    /// ### Fix
    /// Read the grader's log to see what failed. Restore what changed, for example by pinning the dependency.
    #[rule(id = "gold_below_record")]
    const GOLD_BELOW_RECORD: Rule;

    /// A fresh run of the reference solution gives other test counts, or another pass rate, than the record.
    ///
    /// Either the record is not from this task, or the tests depend on something that has changed.
    ///
    /// ### Example
    /// The record has 2 skipped tests. The fresh run has 12, because the image has lost an optional package.
    ///
    /// ### Fix
    /// Find the cause before you record the task again.
    #[rule(id = "replay_mismatch")]
    const REPLAY_MISMATCH: Rule;

    /// The reward is not the number of passes divided by the fixed number of tests.
    ///
    /// The score then doesn't say how much of the task was solved. The grader may count printed lines, take its
    /// denominator from the report that it grades, or clamp the score.
    ///
    /// ### Example
    /// The report shows that 90 of 100 tests passed, and the grader gives 1.
    ///
    /// ### Fix
    /// Count the passes among a fixed list of test IDs, as the grader that `programgen import` writes does.
    #[rule(id = "reward_miscounted")]
    pub const REWARD_MISCOUNTED: Rule;

    /// `solve.sh` exits with an error.
    ///
    /// Harbor grades the workspace all the same, so the solution may be only partly applied.
    ///
    /// ### Example
    /// `solve.sh` applies the patch, and then runs a build command that the image lacks.
    ///
    /// ### Fix
    /// Read the log that the finding points to, and correct the command that failed.
    #[rule(id = "solution_failed")]
    const SOLUTION_FAILED: Rule;
}

programgen_sdk::rules! {
    pub const DUMMY_RULES: Rules;

    /// An untouched workspace scores more than `max_dummy`.
    ///
    /// An agent would be rewarded for no work. Some tests pass with no solution, or the image already contains the
    /// package.
    ///
    /// ### Example
    /// The package that the agent is to write is installed in the image, and the tests import that copy.
    ///
    /// ### Fix
    /// Remove the package from the image, or deselect the tests that pass without it.
    #[rule(id = "dummy_rewarded")]
    const DUMMY_REWARDED: Rule;

    /// A test passes in an untouched workspace.
    ///
    /// It checks nothing that the agent writes.
    ///
    /// ### Example
    /// ```python
    /// def test_python_version():
    ///     assert sys.version_info >= (3, 9)
    /// ```
    ///
    /// ### Fix
    /// Deselect the test, or make it use the package.
    #[rule(id = "passes_without_solution")]
    const PASSES_WITHOUT_SOLUTION: Rule;
}
