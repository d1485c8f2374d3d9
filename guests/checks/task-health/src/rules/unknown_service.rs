//! An artifact or a collect hook names a service that the agent's Compose file doesn't have.

use programgen_harbor::MAIN_SERVICE;
use programgen_sdk::{Report, Severity};

use crate::task::Task;

programgen_sdk::rules! {
    pub const RULES: Rules;

    /// An artifact or a collect hook names a service that doesn't exist.
    ///
    /// Harbor collects nothing from it, and the verifier runs without the files.
    ///
    /// ### Example
    /// An artifact has `service = "database"`, and the Compose file calls that service `db`.
    ///
    /// ### Fix
    /// Use a name from `environment/docker-compose.yaml`.
    #[rule(id = "unknown_service")]
    const UNKNOWN_SERVICE: Rule;
}

pub fn check(task: &Task, report: &mut Report) {
    let project = task.projects.iter().find(|project| project.is_agents);
    let lists = [None].into_iter().chain((0..task.config().steps.len()).map(Some));
    let mut uses: Vec<_> =
        lists.flat_map(|step| task.artifacts(step)).map(|(field, artifact)| (field, &artifact.service)).collect();
    for (table, verifier) in task.config().verifiers() {
        uses.extend(
            verifier.collect.iter().enumerate().map(|(at, hook)| (format!("{table}.collect[{at}]"), &hook.service)),
        );
    }
    for (field, service) in uses {
        if service != MAIN_SERVICE
            && !project.is_some_and(|project| project.fault.is_some() || project.has_service(service))
        {
            let message =
                format!("environment/docker-compose.yaml has no service `{service}`, so nothing is collected from it");
            report.add(task.at_field(Severity::Warning, UNKNOWN_SERVICE, &format!("{field}.service"), message));
        }
    }
}

#[test]
fn cases() {
    let task = crate::testing::sound().file(crate::testing::COMPOSE, "services: {db: {image: x}}");
    crate::testing::cases(
        "unknown_service",
        &task,
        "task.toml",
        &[
            (
                "artifacts = [{source = '/a', service = 'bd'}]\n[[verifier.collect]]\ncommand = 'x'\nservice = 'api'",
                "warning:1, warning:4",
            ),
            ("artifacts = ['/b', {source = '/a', service = 'db'}]", ""),
        ],
    );
}
