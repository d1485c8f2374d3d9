//! Decides whether a run under a later date shows that the task depends on today's.
//!
//! Only the date that the solution and the grader get from the C library moves. Whatever compares it with a date that
//! stayed behind fails for a reason that no real day would give.

use programgen_model::language::Language;
use programgen_sdk::trials::Tests;
use programgen_sdk::trials::trial::ContainerRole;
use programgen_sdk::{Entry, Finding, Report, Tree, text};

use crate::run::Run;
use crate::strain::Bench;

/// Nine and a half years: the same day of the week, in the opposite season.
pub const DAYS_AHEAD: u32 = 496 * 7;

const FILE_TIMES: &[&str] = &[
    "-mmin",
    "-newer",
    "birthtime",
    "date -r",
    "getatime",
    "getctime",
    "lastmodified",
    "modtime",
    "mtime",
    "st_atime",
    "st_ctime",
    "stat -c",
];
/// What programs say when they meet a date from the other clock.
const TWO_CLOCKS: &[&str] = &["clock skew", "in the future", "not yet valid", "not valid yet"];
const MAX_SCRIPT_BYTES: u64 = 1 << 20;
const MAX_SCRIPTS: usize = 500;

pub fn claim(run: &Run, report: &mut Report) -> Option<String> {
    if !has_moved(run) {
        report.add(DATE_NOT_TRIED.note("the date could not be moved in this image"));
        return None;
    }
    Some(format!("{DAYS_AHEAD} days from now"))
}

pub fn is_evidence(bench: &Bench, run: &Run, report: &mut Report) -> bool {
    let Some(why) = find_other_cause(bench, run) else { return true };
    let message = format!("the solution failed under a later date, but that proves nothing: {why}");
    report.add(DATE_NOT_TRIED.note(message).in_file(run.log()));
    false
}

pub fn blame(run: &Run) -> Finding {
    DEPENDS_ON_DATE.warning(format!("the solution fails when the date is {DAYS_AHEAD} days later: {}", run.shortfall()))
}

fn has_moved(run: &Run) -> bool {
    run.measured().next().is_some() && run.measured().all(|it| it.days_ahead == Some(DAYS_AHEAD.into()))
}

fn find_other_cause(bench: &Bench, run: &Run) -> Option<String> {
    let gold = &bench.reference.gold;
    let ran = |tests: &[Tests]| tests.iter().any(|step| step.ran() > 0);
    let mut logs = run.trial.phases().map(|phase| run.trial.log(&run.trial.path(&phase.log)));
    if let Some(doubt) = &run.doubt {
        Some(doubt.to_string())
    } else if !has_moved(run) {
        Some("the date could not be moved in this image".into())
    } else if !ran(&run.tests) && gold.tests(&gold.trial.steps).is_ok_and(|tests| ran(&tests)) {
        Some("no test ran".into())
    } else if gold.trial.containers.iter().any(|container| container.role == ContainerRole::Sidecar) {
        Some("the task's other containers keep the real date".into())
    } else if logs.any(|log| log.has(TWO_CLOCKS)) {
        Some("a program kept the real date".into())
    } else {
        let script = find_use_of_file_times(&bench.subject.task().ok()?)?;
        Some(format!("{script} reads the times of files, which keep the real date"))
    }
}

fn find_use_of_file_times(task: &Tree) -> Option<String> {
    let is_script = |entry: &Entry| {
        let is_code =
            Language::of(&entry.path).is_some() || [".sh", ".patch"].iter().any(|end| entry.path.ends_with(end));
        entry.is_file() && entry.size <= MAX_SCRIPT_BYTES && is_code
    };
    let mut scripts: Vec<_> = task.walk("").ok()?.into_iter().filter(is_script).collect();
    scripts.sort_by_key(|entry| entry.path.starts_with("environment/"));
    scripts.into_iter().take(MAX_SCRIPTS).map(|entry| entry.path).find(|path| {
        // `gmtime` reads the clock.
        let script = text::decode(&task.read(path).unwrap_or_default()).to_ascii_lowercase().replace("gmtime", "");
        FILE_TIMES.iter().any(|sign| script.contains(sign))
    })
}

programgen_sdk::rules! {
    pub const RULES: Rules;

    /// The solution passes today, but fails under a later date.
    ///
    /// The task will stop working on some day, with no change to its files. The solution and the grader ran twice with a
    /// date nine and a half years ahead.
    ///
    /// ### Example
    /// The instruction asks for each member's age, and the tests contain the ages of the year in which they were written.
    ///
    /// ### Fix
    /// State the date in the instruction, or work the expected answer out from the clock. Make certificates and tokens
    /// when the container starts, or give them a distant end.
    #[rule(id = "depends_on_date")]
    const DEPENDS_ON_DATE: Rule;

    /// Nothing shows whether the task depends on today's date.
    ///
    /// The date moves only for programs that the solution or the grader starts, and that ask the C library. Either it
    /// did not move, or the run failed for what may be another reason.
    ///
    /// ### Example
    /// A test requires that a file was written in the last minute. The file's time keeps the real date.
    ///
    /// ### Fix
    /// Nothing needs to change. To be sure, search the tests for fixed dates that they compare with the clock.
    #[rule(id = "date_not_tried")]
    const DATE_NOT_TRIED: Rule;
}
