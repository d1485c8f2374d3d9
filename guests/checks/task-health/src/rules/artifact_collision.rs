//! Two artifacts are kept at the same place, so Harbor skips the later one.

use programgen_harbor::artifacts::with_default;
use programgen_sdk::{Report, Severity};

use crate::task::Task;

programgen_sdk::rules! {
    pub const RULES: Rules;

    /// Two artifacts are kept at the same place.
    ///
    /// Harbor keeps the first and skips the other, so a separate verifier never sees the second.
    ///
    /// ### Example
    /// Two entries of `artifacts` in `task.toml` have `destination = "result.txt"`.
    ///
    /// ### Fix
    /// Give one of them another `destination`. If one is a folder that contains the other, list the folder first.
    #[rule(id = "artifact_collision")]
    const ARTIFACT_COLLISION: Rule;
}

pub fn check(task: &Task, report: &mut Report) {
    for step in 0..task.plan.steps.len() {
        let listed = [task.artifacts(None), task.artifacts(Some(step))].concat();
        let all = with_default(listed.iter().map(|(_, artifact)| (*artifact).clone()), task.config().environment.os());
        let implied = all.len() - listed.len();
        for (at, (field, later)) in listed.iter().enumerate() {
            let earlier = || all.iter().take(implied + at);
            if let Some(first) = earlier().find(|first| first.collides_with(later))
                && !earlier().any(|other| other.covers(later))
            {
                let message = format!(
                    "{} is not collected, because {} has taken its place; give it a `destination`",
                    later.source, first.source
                );
                report.add(task.at_field(Severity::Warning, ARTIFACT_COLLISION, field, message));
            }
        }
    }
}

#[test]
fn cases() {
    crate::testing::cases(
        "artifact_collision",
        &crate::testing::sound(),
        "task.toml",
        &[
            ("artifacts = ['/a/b',\n'/a']", "warning:2"),
            ("artifacts = [{source = '/x', destination = 'logs'}]", "warning:1"),
            ("artifacts = ['/a']\n[[steps]]\nname = 's'\nartifacts = [{source = '/a', service = 'db'}]", "warning:4"),
            ("artifacts = ['/a', '/a/b', '/a', '/ab', '/logs/artifacts/x']", ""),
        ],
    );
}
