//! A service asks for more than a container's ordinary powers.

use programgen_dockerfiles::compose::Node;
use programgen_sdk::{Report, Severity};

use crate::compose::finding_at;
use crate::task::Task;

programgen_sdk::rules! {
    pub const RULES: Rules;

    /// A Compose service asks for privileges.
    ///
    /// `privileged`, added capabilities, devices and the host's namespaces let a task's code reach the machine that
    /// runs it. programgen grants none of them, so the checks that need a trial are `unverified`.
    ///
    /// ### Example
    /// ```yaml
    /// services:
    ///   main:
    ///     privileged: true
    /// ```
    ///
    /// ### Fix
    /// Remove the key.
    #[rule(id = "privileged_service")]
    const PRIVILEGED_SERVICE: Rule;
}

pub fn check(task: &Task, report: &mut Report) {
    for project in &task.projects {
        for (name, service) in project.file.started_services() {
            let hooks = service.items_of("post_start").iter().chain(service.items_of("pre_stop"));
            for table in [service].into_iter().chain(hooks) {
                for (key, node) in table.members().filter(|(key, node)| grants(table, key, node)) {
                    let message = format!(
                        "`{key}` gives the service `{name}` power over the host; programgen and most sandboxes refuse it"
                    );
                    report.add(finding_at(node, Severity::Warning, PRIVILEGED_SERVICE, message));
                }
            }
        }
    }
}

fn grants(table: &Node, key: &str, value: &Node) -> bool {
    match key {
        "privileged" | "use_api_socket" => table.is_on(key),
        "cap_add" | "devices" | "device_cgroup_rules" => !value.items().is_empty(),
        "network_mode" | "pid" | "ipc" | "uts" | "userns_mode" | "cgroup" => value.text() == Some("host"),
        "security_opt" => value
            .items()
            .iter()
            .filter_map(Node::text)
            .any(|option| option.ends_with("unconfined") || option.ends_with("disable")),
        _ => false,
    }
}

#[test]
fn cases() {
    crate::testing::cases(
        "privileged_service",
        &crate::testing::sound(),
        crate::testing::COMPOSE,
        &[
            (
                "services:\n  main:\n    privileged: ${P:-true}\n    cap_add: [NET_ADMIN]\n    pid: host",
                "warning:3, warning:4, warning:5",
            ),
            (
                "x-a: &a\n  security_opt: ['seccomp:unconfined']\nservices:\n  main:\n    <<: *a\n    post_start: [{privileged: yes}]",
                "warning:2, warning:6",
            ),
            (
                "services:\n  main: {privileged: false, cap_add: [], network_mode: none, security_opt: ['no-new-privileges:true']}",
                "",
            ),
        ],
    );
}
