//! An artifact would carry the agent's files into a separate verifier's logs, where the reward is.

use programgen_harbor::Os;
use programgen_harbor::artifacts::overlap;
use programgen_sdk::{Report, Severity};

use crate::task::Task;

programgen_sdk::rules! {
    pub const RULES: Rules;

    /// An artifact overlaps `/logs/verifier` or `/logs/agent`.
    ///
    /// A separate verifier gets the artifacts at their original paths. The reward is in `/logs/verifier`, so the
    /// agent's files could end up beside it.
    ///
    /// ### Example
    /// ```toml
    /// artifacts = ["/logs"]
    /// ```
    ///
    /// ### Fix
    /// Have the agent write elsewhere, such as `/logs/artifacts`.
    #[rule(id = "artifact_overlaps_logs")]
    const ARTIFACT_OVERLAPS_LOGS: Rule;
}

pub fn check(task: &Task, report: &mut Report) {
    for (at, step) in task.plan.steps.iter().enumerate() {
        let Some(os) = step.verifier.separate.as_ref().map(|container| container.config.os()) else { continue };
        let normal =
            |path: &str| if os == Os::Windows { path.replace('\\', "/").to_lowercase() } else { path.to_owned() };
        for (field, artifact) in [task.artifacts(None), task.artifacts(Some(at))].concat() {
            let source = normal(&artifact.source);
            let mut protected = ["verifier", "agent"].iter().map(|name| format!("{}/{name}", os.logs()));
            if let Some(folder) =
                protected.find(|folder| source.starts_with(['/', 'c']) && overlap(&source, &normal(folder)))
            {
                let message = format!(
                    "the artifact {} overlaps {folder}, which the verifier must not get from the agent",
                    artifact.source
                );
                report.add(task.at_field(Severity::Warning, ARTIFACT_OVERLAPS_LOGS, &field, message));
            }
        }
    }
}

#[test]
fn cases() {
    crate::testing::cases(
        "artifact_overlaps_logs",
        &crate::testing::sound(),
        "task.toml",
        &[
            (
                "verifier.environment = {}\nartifacts = ['/logs',\n'//logs/verifier/reward.txt', '/logs/artifacts']",
                "warning:2, warning:3",
            ),
            ("verifier.environment.os = 'windows'\nartifacts = ['C:\\Logs']", "warning:2"),
            ("artifacts = ['/logs']", ""),
        ],
    );
}
