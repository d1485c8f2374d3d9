//! `set -e` ends a grader at a failing command, before it has written the reward.

use std::cell::LazyCell;
use std::collections::BTreeMap;

use programgen_harbor::Plan;
use programgen_sdk::{Outcome, Tree, text};
use programgen_shell::{Call, Grader, Outline, Python, Statement, Trace};

use crate::{Fix, Text};

const WRITE_ZERO: &str = "echo 0 > /logs/verifier/reward.txt";
const HAS_REWARD: &str = "[ -s /logs/verifier/reward.txt ] || [ -s /logs/verifier/reward.json ]";

/// A statement whose failure ends the grader.
pub struct EarlyEnd {
    pub script: String,
    pub statement: Statement,
    /// Whether no reward exists by then, and nothing writes one afterwards.
    is_certain: bool,
    runs_tests: bool,
}

impl EarlyEnd {
    /// Whether the source alone shows that a wrong submission gets no reward.
    pub fn loses_the_reward(&self) -> bool {
        self.is_certain && (self.runs_tests || self.statement.is_status_read)
    }
}

/// The early ends in `test.sh`, and in the script that writes the reward if that is another.
pub fn early_ends(task: &Tree, grader: &Grader, trace: &Trace) -> Outcome<Vec<EarlyEnd>> {
    let writer = trace.reward_place.as_ref().map(|(script, _)| script.as_str());
    let mut ends = Vec::new();
    if trace.early_ends.is_empty() {
        return Ok(ends);
    }
    let programs_may_write = LazyCell::new(|| grader.programs_mention_reward());
    for script in [grader.script].into_iter().chain(writer.filter(|writer| *writer != grader.script)) {
        let source = task.text(script)?.replace("\r\n", "\n");
        for statement in Outline::of(&source).statements {
            let Some(is_certain) = trace.early_ends.get(&(script.to_owned(), statement.span.end)) else { continue };
            let lines = statement.line..=text::line_at(&source, statement.span.end);
            let runs_tests =
                trace.calls.iter().any(|it| it.script == script && lines.contains(&it.line) && is_runner(it));
            let is_certain = *is_certain && writer == Some(script) && (runs_tests || !*programs_may_write);
            ends.push(EarlyEnd { script: script.into(), statement, is_certain, runs_tests });
        }
    }
    Ok(ends)
}

fn is_runner(call: &Call) -> bool {
    let subcommand = call.arguments().first().map(String::as_str);
    matches!(call.python(), Some(Python::Pytest(_) | Python::Unittest(_)))
        && !call.words.iter().any(|it| it == "--version")
        || matches!((call.program(), subcommand), ("cargo" | "go" | "npm" | "yarn", Some("test")))
}

/// Makes the wanted statements lead to a reward when they fail. A failure while tools are installed still ends the
/// grader without one, since it says nothing of the agent's work.
pub fn fix(task: &Tree, plan: &Plan, wanted: impl Fn(&EarlyEnd) -> bool) -> Outcome<Fix> {
    // Steps can share a script.
    let mut by_script: BTreeMap<String, BTreeMap<usize, EarlyEnd>> = BTreeMap::new();
    for step in &plan.steps {
        let Some(grader) = Grader::of(task, step)? else { continue };
        for end in early_ends(task, &grader, &grader.trace(&|_| false))?.into_iter().filter(&wanted) {
            by_script.entry(end.script.clone()).or_default().insert(end.statement.span.end, end);
        }
    }
    let mut fix = Fix::new("write the reward when a test fails under `set -e`");
    for (path, ends) in by_script {
        let source = Text::read_script(task, &path)?;
        let mut script = Text::new(&source);
        for EarlyEnd { statement, is_certain, .. } in ends.into_values() {
            if statement.is_status_read {
                script.comment(
                    statement.span.start,
                    "`&& true` keeps the exit status, and keeps `set -e` from ending the script.",
                );
                script.insert(statement.span.end, " && true");
            } else if is_certain {
                script.insert(statement.span.end, format!(" || {{ {WRITE_ZERO}; exit 1; }}"));
            } else {
                script.insert(statement.span.end, format!(" || {{ {HAS_REWARD} || {WRITE_ZERO}; exit 1; }}"));
            }
        }
        script.save(&mut fix, task, &path);
    }
    fix.or_decline("`set -e` is not what keeps the grader from writing a reward")
}
