//! `assertion-lint` for a Harbor task: the Python that its `test.sh` runs parses, and can fail.

mod files;
mod graded;
mod payer;
mod risk;
mod rules;
mod runs;
mod shallow;
mod strength;
mod syntax;

use std::collections::BTreeSet;

use programgen_layout::HarborTask;
use programgen_pytest::{Module, Suite};
use programgen_sdk::{Outcome, Report, Rules, Stop, Subject, Tree, paths, text};
use programgen_shell::{Call, Grader, Python, counted_steps};

use self::graded::{Failing, Graded};
use self::runs::{Finder, Run, Runner};
use self::syntax::Reader;
use crate::Analyzer;

pub(crate) const RULES: Rules = Rules::All(&[rules::RULES, shallow::RULES]);

/// What is known of one step's grader.
struct Step<'s> {
    script: &'s str,
    graded: Vec<Graded<'s>>,
    /// The most that it takes to lower the step's reward.
    failing: Failing,
}

pub(crate) fn assertion_lint(subject: &Subject, report: &mut Report) -> Outcome {
    let task = subject.task()?;
    let HarborTask { reading, plan } = HarborTask::load(&task)?;
    if !reading.errors.is_empty() {
        return Err(Stop::unverified("Harbor refuses task.toml; see `layout`"));
    }
    let graders = plan.steps.iter().map(|step| Grader::of(&task, step)).collect::<Result<Vec<_>, _>>()?;
    let folders: BTreeSet<_> = graders.iter().flatten().flat_map(|grader| grader.folders.iter().copied()).collect();
    let suite = Suite::of_folders(&task, &Vec::from_iter(folders))?;
    let mut analyzer = Analyzer::new(&suite);

    let mut steps = Vec::new();
    let mut modules: Vec<&Module> = Vec::new();
    let mut snippets = 0;
    let mut other_code = String::new();
    for (step, grader) in plan.steps.iter().zip(&graders) {
        let Some(grader) = grader else {
            steps.push(Step { script: "", graded: Vec::new(), failing: Failing::Possible });
            continue;
        };
        let trace = grader.trace(&|_| false);
        let has_python = || suite.test_files().next().is_some() || grader.source.contains("python");
        if let Some((path, fault)) = trace.faults.first().filter(|_| has_python()) {
            report.unverified(format!(
                "{path} could not be read past line {}, so it may run Python that wasn't linted",
                fault.line
            ));
        } else if trace.is_cut_short && has_python() {
            report.unverified(format!("{} is too long or too deep to follow to its end", grader.script));
        }
        let container = step.verifier.separate.as_ref().unwrap_or(&plan.environment);
        let reader = Reader { task: &task, suite: &suite, dockerfile: paths::join(&container.folder, "Dockerfile") };
        snippets += trace.calls.iter().filter_map(|call| reader.inline(call, report)).count();
        other_code += &grader.source;
        let runs = Finder { task: &task, suite: &suite, grader, calls: &trace.calls }.runs();
        let mut graded = Vec::new();
        let mut of_payer = None;
        for run in &runs {
            let loaded = reader.modules(run, report);
            let mut found = graded::of(run, &loaded, &suite, &mut analyzer);
            if let ([module], Runner::Script, 0) = (loaded.as_slice(), run.runner, found.tests) {
                of_payer = payer::failing(grader, &trace, run.call, module).filter(|_| run.is_exact);
                found.cause = of_payer.map(|_| payer::CAUSE).or(found.cause);
            }
            graded.push(found);
            modules.extend(loaded);
        }
        if trace.calls.iter().any(|call| is_other_check(call, &runs)) {
            graded.iter_mut().for_each(|graded| graded.has_other_checks = true);
        }
        steps.push(Step {
            script: grader.script,
            failing: of_payer.unwrap_or_else(|| failing(grader, &runs, &graded, trace.constant_reward.is_some())),
            graded,
        });
    }
    modules.sort_by_key(|module| module.path.as_str());
    modules.dedup_by_key(|module| module.path.as_str());

    let all = || steps.iter().flat_map(|step| &step.graded);
    let counted = steps.get(steps.len() - counted_steps(&plan).len()..).unwrap_or_default();
    let cannot_fail = rules::report(counted, all(), report);
    if !modules.is_empty() {
        let assertions: Vec<_> = all().flat_map(|graded| graded.assertions.iter().copied()).collect();
        let is_all = steps.iter().all(|step| !step.graded.is_empty()) && all().all(|graded| !graded.has_other_checks);
        let instructions: Vec<_> = plan.steps.iter().map(|step| step.instruction.as_str()).collect();
        shallow::check(&task, &instructions, &modules, is_all.then_some(assertions.as_slice()), &other_code, report);
    }
    // Steps share files.
    report
        .findings
        .sort_by(|a, b| (a.severity, &a.path, a.line, &a.message).cmp(&(b.severity, &b.path, b.line, &b.message)));
    report.findings.dedup();
    let tests: usize = all().map(|graded| graded.tests).sum();
    report.metric("python_files", modules.len());
    report.metric("linted", tests);
    report.metric("vacuous", cannot_fail);
    Ok(match (tests, modules.len() + snippets) {
        (0, 0) => "there was nothing to lint: test.sh runs no Python of the task".into(),
        (0, _) => "the grader's Python parses; it has no test functions, so there was nothing more to lint".into(),
        _ => format!("{} linted, of which {} can fail", text::count(tests, "test"), tests.saturating_sub(cannot_fail)),
    })
}

/// Asks the script whether its reward could still change if its weak commands never failed.
fn failing(grader: &Grader, runs: &[Run], graded: &[Graded], is_constant: bool) -> Failing {
    let is_enough = |level: &Failing| {
        let weak = || runs.iter().zip(graded).filter(|(_, graded)| graded.failing <= *level);
        // A script that ignores its tests is for `task-health` to report.
        weak().next().is_some()
            && (!is_constant || weak().count() == runs.len() && weak().any(|(_, graded)| graded.tests > 0))
            && grader.trace(&|call| weak().any(|(run, _)| run.call == call)).constant_reward.is_some()
    };
    [Failing::Never, Failing::ByCrash].into_iter().find(is_enough).unwrap_or(Failing::Possible)
}

/// Whether a call, beside the runs of the task's Python files, may look into an output.
fn is_other_check(call: &Call, runs: &[Run]) -> bool {
    let is_python = matches!(call.python(), Some(Python::Inline(..) | Python::Pytest(_) | Python::Unittest(_)));
    ["cmp", "diff", "grep", "jq"].contains(&call.program()) || is_python && runs.iter().all(|run| run.call != call)
}

/// The files of a step's grader that are known to run: its shell scripts, and its Python with what that loads.
pub fn grader_files(task: &Tree, grader: &Grader) -> Outcome<BTreeSet<String>> {
    let suite = Suite::of_folders(task, &grader.folders)?;
    let trace = grader.trace(&|_| false);
    let reader = Reader { task, suite: &suite, dockerfile: String::new() };
    let mut files = BTreeSet::from([grader.script.to_owned()]);
    files.extend(trace.calls.iter().map(|call| call.script.clone()));
    for run in (Finder { task, suite: &suite, grader, calls: &trace.calls }).runs() {
        files.extend(reader.modules(&run, &mut Report::default()).iter().map(|module| module.path.clone()));
        files.extend(run.files);
    }
    Ok(files)
}
