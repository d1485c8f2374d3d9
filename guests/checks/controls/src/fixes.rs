//! The rules of these checks that `programgen fix` can mend.

use programgen_fixes::{Case, Fix, Fixers, Open, Request, decline, errexit};
use programgen_sdk::Outcome;
use programgen_sdk::trials::REWARD_MISSING;

use crate::downloads::{UNPINNED_DOWNLOAD, pins};

const FIXERS: Fixers = &[(REWARD_MISSING, reward_missing), (UNPINNED_DOWNLOAD, pins::fix)];

pub fn tool(open: Open, request: Request) -> Outcome<Fix> {
    programgen_fixes::serve(FIXERS, open, request)
}

/// A trial has shown that the reward gets lost, so every command at which `set -e` can end the grader is a suspect.
fn reward_missing(case: &Case) -> Outcome<Fix> {
    let plan = case.plan()?;
    if plan.steps.iter().filter_map(|step| step.verifier.script.as_deref()).any(|script| case.was_edited(script)) {
        return Err(decline("another fix to the grader may have removed the cause"));
    }
    errexit::fix(&case.task, &plan, |_| true)
}

#[cfg(test)]
mod tests {
    use programgen_fixes::testing::{assert_pages_agree, edited};
    use programgen_sdk::testing::MemoryTree;

    use super::*;

    #[test]
    fn a_page_says_whether_its_rule_has_a_fix() {
        assert_pages_agree(crate::RULES_BY_CHECK, FIXERS);
    }

    #[test]
    fn a_failure_before_the_reward_scores_zero_unless_it_installs_a_tool() {
        let fixed = |script: &str| {
            let task = MemoryTree::new().file("task.toml", "").file("tests/test.sh", script);
            edited(&reward_missing(&Case::new(task, Vec::new())), "tests/test.sh")
        };
        let zero = "echo 0 > /logs/verifier/reward.txt; exit 1; }";
        let built = fixed("set -e\napt-get install gcc\ngcc /app/a.c\necho 1 > /logs/verifier/reward.txt");
        assert!(built.contains(&format!("install gcc\ngcc /app/a.c || {{ {zero}\n")), "{built}");
        // The program may have written a partial score before it failed.
        assert!(fixed("set -e\npython /tests/grade.py").ends_with(&format!("reward.json ] || {zero}")));
        assert!(fixed("python /tests/grade.py").starts_with("declined"));
    }
}
