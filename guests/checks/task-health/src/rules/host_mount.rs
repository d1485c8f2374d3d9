//! A service mounts a host path that lies outside the task, or that it can write to.
//!
//! A mount of Harbor's log folders gets its own message, since Harbor sets those variables only on request.

use programgen_dockerfiles::compose::{Mount, Node};
use programgen_harbor::compose_variables::LogFolder;
use programgen_sdk::{FileError, Report, Severity};

use crate::compose::{finding_at, inside};
use crate::task::Task;

programgen_sdk::rules! {
    pub const RULES: Rules;

    /// A Compose service mounts a path of the host.
    ///
    /// A path outside the task differs from machine to machine, and exposes the host. programgen doesn't mount it, so
    /// the checks that need a trial are `unverified`.
    ///
    /// Two other mounts run under programgen, but cause trouble under Harbor:
    ///
    /// - A writable path inside the task lets one trial change the task for the next. programgen mounts a copy.
    /// - `${HOST_VERIFIER_LOGS_PATH}` and Harbor's other log variables were set by its earlier versions. Version 0.26.0
    ///   sets them only with `--ek auto_mounting=true`, and otherwise can't start the task.
    ///
    /// ### Example
    /// ```yaml
    /// volumes:
    ///   - /home/ada/data:/data
    /// ```
    ///
    /// ### Fix
    /// Copy the files into the image, or use a named volume. Add `:ro` to a mount of the task's own files. Remove
    /// any mount of Harbor's log folders.
    #[rule(id = "host_mount")]
    const HOST_MOUNT: Rule;
}

pub fn check(task: &Task, report: &mut Report) {
    for project in &task.projects {
        let of_logs = |item: &'_ Node| item.text().and_then(LogFolder::variable_in).map(str::to_owned);
        for item in project.file.services().flat_map(|(_, service)| service.items_of("volumes")) {
            if let Some(variable) = of_logs(item) {
                let message = format!(
                    "Harbor 0.26.0 starts a service that mounts ${{{variable}}} only with `--ek auto_mounting=true`; \
                     remove the mount, as Harbor collects /logs by itself"
                );
                report.add(finding_at(item, Severity::Warning, HOST_MOUNT, message));
            }
        }
        let is_other_bind = |mount: &&Mount| mount.is_bind && !mount.source.is_empty() && of_logs(mount.item).is_none();
        for mount in project.file.mounts().iter().filter(is_other_bind) {
            let access = if mount.is_read_only { "read" } else { "read and change" };
            if let Some(what) = describe(task, mount) {
                let message = format!("the service `{}` can {access} {}, {what}", mount.service, mount.source);
                report.add(finding_at(mount.item, Severity::Warning, HOST_MOUNT, message));
            }
        }
    }
}

fn describe(task: &Task, mount: &Mount<'_>) -> Option<&'static str> {
    Some(match inside(&mount.item.origin.folder, mount.source).map(|path| task.tree.stat(&path)) {
        None if mount.source.ends_with("docker.sock") => "the Docker socket, which is root on the host",
        None if mount.source.contains('$') => "a path that the host chooses",
        None => "a path of the host outside the task",
        Some(Err(FileError::Outside(_))) => "which a link leads out of the task",
        Some(_) if mount.is_read_only => return None,
        Some(_) => "so under Harbor one trial can alter the task for the next; add `:ro`",
    })
}

#[test]
fn cases() {
    let task = crate::testing::sound().link("environment/out", "/etc");
    let disguised = "services: {main: {volumes: ['v:/v']}}\nvolumes: {v: {driver_opts: {o: 'bind,ro', device: /etc}}}";
    crate::testing::cases(
        "host_mount",
        &task,
        crate::testing::COMPOSE,
        &[
            (
                "services:\n  main:\n    volumes:\n    - /var/run/docker.sock:/s:ro\n    - ../..:/u:ro\n    - ./data:/d",
                "warning:4, warning:5, warning:6",
            ),
            (
                "services:\n  main:\n    volumes:\n    - ./out:/o:ro\n    - ${LOGS:?x}:/l\n    - {type: bind, source: ~/a, read_only: true}",
                "warning:4, warning:5, warning:6",
            ),
            (
                "services:\n  main:\n    volumes:\n    - ${HOST_AGENT_LOGS_PATH}:/k\n    - ${HOST_AGENT_LOGS_PATH:-/l}:/l",
                "warning:4, warning:5",
            ),
            (disguised, "warning:1"),
            (
                "services: {main: {volumes: ['./data:/d:z,ro', '${CONTEXT_DIR}/x:/x:ro', 'v:/v', /anon]}}\nvolumes: {v: }",
                "",
            ),
        ],
    );
    let chosen = task.file(crate::testing::COMPOSE, "services: {main: {volumes: ['${DATA:-./data}:/d:ro']}}");
    assert_eq!(crate::testing::found("host_mount", chosen.clone()), "");
    assert!(crate::testing::found("host_mount", chosen.file("environment/.env", "DATA=/etc")).starts_with("warning"));
}
