//! The conversations as the host kept them, under `raw/review/`.

use programgen_sdk::{Outcome, Report, Stop, Tree};

use crate::answer::Problems;
use crate::question::Question;

pub const FOLDER: &str = "raw/review";
const MAX_SUBMISSIONS: u32 = 3;
/// How many faults of rejected answers are reported, over all conversations.
const MAX_PROBLEMS: usize = 40;

pub struct Retained {
    evidence: Tree,
    /// How many answers were rejected.
    pub rejected: usize,
    problems: usize,
}

impl Retained {
    pub fn new(evidence: Tree) -> Self {
        Self { evidence, rejected: 0, problems: 0 }
    }

    /// The first valid answer to a question. Stops as unverified, with the cause, if there is none.
    pub fn answer<T>(
        &mut self,
        question: &Question,
        accept: impl Fn(&str) -> Result<T, Problems>,
        report: &mut Report,
    ) -> Outcome<T> {
        let name = &question.name;
        let evidence = self.evidence.clone();
        let read = |file: &str| evidence.optional_text(&format!("{FOLDER}/{name}/{file}"));
        let Some(asked) = read("data.json")? else {
            let cause = evidence.optional_text(&format!("{FOLDER}/stopped.txt"))?;
            return Err(Stop::unverified(cause.unwrap_or_else(|| format!("the evidence has no review of {name}"))));
        };
        if asked != question.data || read("instructions.txt")?.as_deref() != Some(question.instructions) {
            return Err(Stop::unverified(format!("the retained review of {name} answers another question")));
        }
        let mut faults = Vec::new();
        let mut last = None;
        for submission in 1..=MAX_SUBMISSIONS {
            let file = format!("{submission}.answer.txt");
            match read(&file)?.map(|answer| accept(&answer)) {
                Some(Ok(accepted)) => return Ok(accepted),
                Some(Err(Problems(problems))) => {
                    last = problems.first().map(|problem| problem.message.clone());
                    faults = problems.into_iter().map(|problem| (problem, file.clone())).collect();
                }
                None if read(&format!("{submission}.cut-off.txt"))?.is_some() => {
                    last = Some("it was cut off; raise `max_tokens` under [review]".into());
                }
                None => break,
            }
            self.rejected += 1;
        }
        for (problem, file) in faults.into_iter().take(MAX_PROBLEMS.saturating_sub(self.problems)) {
            self.problems += 1;
            report.add(problem.rule.warning(problem.message).in_file(format!("{FOLDER}/{name}/{file}")));
        }
        Err(Stop::unverified(match (read("stopped.txt")?, last) {
            (Some(cause), _) => cause,
            (None, Some(last)) => {
                format!("no answer to {name} held in {MAX_SUBMISSIONS} submissions; in the last, {last}")
            }
            (None, None) => format!("the evidence has no answer to {name}"),
        }))
    }
}
