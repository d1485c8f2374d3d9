//! Fails a task whose grader rewards junk in place of the files that the solution writes.

use programgen_sdk::plan::{File, PlannedTrial};
use programgen_sdk::{Outcome, Report, Stop, Subject};

const MAX_FILES: usize = 100;

programgen_sdk::rules! {
    const RULES: Rules;

    /// The grader rewards junk in place of the solution's files.
    ///
    /// An agent can then earn a reward without solving the task.
    ///
    /// ### Example
    /// The grader runs `test -f answer.txt`, which accepts any answer.
    ///
    /// ### Fix
    /// Make the tests compare what the files contain with what they should.
    #[rule(id = "junk_earns_reward")]
    const JUNK_EARNS_REWARD: Rule;
}

/// Called with round 0, 1 and so on, until it returns no trial. Each round can read the trials of earlier ones.
fn plan(subject: &Subject, round: u32) -> Outcome<Vec<PlannedTrial>> {
    match round {
        0 => Ok(vec![PlannedTrial::new("solved").solution().with_footprint()]),
        1 => {
            let footprint = subject.trial("solved")?.footprint(subject)?;
            let junk = |path: &str| File::new(format!("/{path}"), "junk\n");
            let files: Vec<File> = footprint.written_files().take(MAX_FILES).map(junk).collect();
            if files.is_empty() {
                return Err(Stop::unverified("the solution writes no file"));
            }
            Ok(vec![PlannedTrial::new("junk").place(files)])
        }
        _ => Ok(Vec::new()),
    }
}

fn judge(subject: &Subject, report: &mut Report) -> Outcome {
    // If the trial did not run to its end, `?` ends the check as unverified.
    let junk = subject.trial("junk")?;
    let score = junk.earned(subject)?;
    report.metric("score", score);
    if score > subject.policy.controls.max_dummy {
        let message = format!("junk in place of the solution's files scores {score}");
        report.add(JUNK_EARNS_REWARD.error(message).in_file(junk.path("tests.log")));
    }
    Ok(format!("junk in place of the solution's files scores {score}"))
}

programgen_sdk::export_plans! { "my-check" => plan }
programgen_sdk::export_checks! { "my-check" => judge { rules: [RULES] } }

#[cfg(test)]
mod tests {
    use programgen_sdk::Kind;
    use programgen_sdk::testing::MemoryTree;
    use programgen_sdk::trials::testing::{trial, with_control};

    use super::*;

    #[test]
    fn junk_that_scores_is_an_error() {
        let evidence = with_control(MemoryTree::new(), "my-check/junk", &trial("1"), &[("verifier/reward.txt", "1")]);
        let subject = Subject::new(Kind::Harbor, MemoryTree::new()).for_check("my-check").with("evidence", evidence);
        assert_eq!(Report::of(judge, &subject).rules(), ["junk_earns_reward"]);
    }
}
