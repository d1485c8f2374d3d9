//! The metric `outlook`: what the task's files already show of a run at level full. The summary and the report count it.

use std::collections::BTreeMap;

use programgen_dockerfiles::compose::{Node, keys};
use programgen_dockerfiles::{dotenv, variables};
use programgen_harbor::compose_variables::{self, CONTEXT_DIR, LogFolder, MAY_BE_UNSET};
use programgen_harbor::template::Template;
use programgen_harbor::{Container, Os};
use programgen_sdk::{FileError, Kind, Report, Subject, paths, text};

use crate::compose::{Project, inside};
use crate::task::Task;

#[derive(serde::Serialize)]
struct Prospect {
    singular: String,
    plural: String,
    advice: &'static str,
    /// Whether it leaves the task unverified.
    blocks: bool,
}

/// Call it after the rules, since it reads what they reported.
pub fn add(subject: &Subject, task: &Task, report: &mut Report) {
    let options = &subject.options;
    let containers = task.plan.containers();
    let configs = || containers.iter().map(|container| &container.config);
    let services = || task.projects.iter().flat_map(|project| project.file.started_services()).map(|(_, node)| node);
    let has_reference = options.outside_solution.is_some() || options.solution.is_some();
    let lacks_solution =
        subject.kind != Kind::Programbench && task.plan.steps.iter().any(|step| step.solution.script.is_none());
    let downloads = report.metrics.get("trial_downloads").is_some_and(|total| *total != 0);

    let mut outlook = BTreeMap::new();
    let mut foresee = |id, holds: bool, [one, several]: [&str; 2], rest: &str, advice| {
        if holds {
            let blocks = id != "downloads" || options.offline;
            let prospect =
                Prospect { singular: format!("{one} {rest}"), plural: format!("{several} {rest}"), advice, blocks };
            outlook.insert(id, prospect);
        }
    };
    let needs = ["needs", "need"];
    foresee(
        "no_solution",
        lacks_solution && !has_reference,
        ["has", "have"],
        "no solution",
        "pass --solutions DIR; `programgen import harbor-job` makes references from rewarded trials",
    );
    foresee(
        "accelerator",
        configs().any(|config| config.gpus.is_some_and(|gpus| gpus > 0) || config.tpu.is_some())
            || services().any(asks_for_gpu),
        needs,
        "a GPU or a TPU",
        "programgen gives containers none; if the task can do without, remove the request",
    );
    foresee(
        "windows",
        configs().any(|config| config.os() == Os::Windows),
        needs,
        "Windows",
        "programgen runs only Linux containers, so verify at level quality",
    );
    foresee(
        "privilege",
        report.rules().contains(&"privileged_service"),
        needs,
        "privileges in a Compose service",
        "programgen grants none; remove the keys that `privileged_service` names",
    );
    foresee(
        "host_mount",
        task.projects.iter().any(|project| mounts_the_host(task, project)),
        ["mounts", "mount"],
        "a path of the host",
        "copy the files that `host_mount` names into the task",
    );
    foresee(
        "compose_key",
        services().any(has_refused_key),
        ["uses", "use"],
        "a Compose key that programgen doesn't run",
        "remove it; a run at level full names the key before it builds anything",
    );
    let is_given = |name: &str| options.env.iter().any(|given| given == name);
    let lacks_value = |(_, value): &(String, &str)| {
        Template::parse(value).is_some_and(|template| template.default.is_none() && !is_given(template.name))
    };
    foresee(
        "variable",
        task.variables().iter().any(lacks_value)
            || containers.iter().any(|container| compose_lacks_value(task, container, &is_given)),
        needs,
        "a variable that has no default",
        "pass --env NAME, or write `${NAME:-default}` in the task",
    );
    foresee(
        "downloads",
        downloads,
        ["downloads", "download"],
        "at trial time",
        if options.offline {
            "leave out --offline, so that the downloads are recorded"
        } else {
            "a run records the downloads first, so it needs the network"
        },
    );
    if !outlook.is_empty() {
        report.metric("outlook", outlook);
    }
}

fn asks_for_gpu(service: &Node) -> bool {
    let reserved = ["deploy", "resources", "reservations"].into_iter().try_fold(service, Node::get);
    service.get("gpus").is_some() || reserved.is_some_and(|reserved| !reserved.items_of("devices").is_empty())
}

fn has_refused_key(service: &Node) -> bool {
    // A namespace of the host is a privilege, and is counted as that.
    service.members().any(|(key, value)| keys::never_runs(key) && key != "gpus" && value.text() != Some("host"))
        || service.text_of("network_mode").is_some_and(|mode| !["none", "host"].contains(&mode))
}

fn mounts_the_host(task: &Task, project: &Project) -> bool {
    let mounts = project.file.mounts();
    // A source with a variable in it may be one of Harbor's log folders.
    let mut binds =
        mounts.iter().filter(|mount| mount.is_bind && !mount.source.is_empty() && !mount.source.contains('$'));
    binds.any(|mount| {
        let path = inside(paths::parent(&project.path), mount.source);
        path.is_none_or(|path| matches!(task.tree.stat(&path), Err(FileError::Outside(_))))
    })
}

fn compose_lacks_value(task: &Task, container: &Container, is_given: &dyn Fn(&str) -> bool) -> bool {
    let Some(bytes) = container.compose.as_ref().and_then(|path| task.tree.read(path).ok()) else { return false };
    let defaults = task.tree.read(&paths::join(&container.folder, dotenv::FILE)).unwrap_or_default();
    let defaults: BTreeMap<_, _> = dotenv::parse(&defaults).unwrap_or_default().into_iter().collect();
    let lookup = |name: &str| {
        let is_harbors = name == CONTEXT_DIR
            || MAY_BE_UNSET.contains(&name)
            || LogFolder::variable(name)
                .or_else(|| compose_variables::of_environment(&container.config, name))
                .is_some();
        let is_set =
            is_harbors || is_given(name) || defaults.contains_key(name) || container.config.env.contains_key(name);
        is_set.then(|| "set".to_owned())
    };
    // The project's tree won't do, since its variables have been filled in, and `$$` is no longer told from `$`.
    text::decode(&bytes).lines().filter(|line| !line.trim_start().starts_with('#')).any(|line| {
        let filled = variables::fill(line.split_once(" #").map_or(line, |(code, _)| code), &lookup);
        matches!(filled, Err(variables::Error::Unset(_) | variables::Error::Required(_)))
    })
}

#[cfg(test)]
mod tests {
    use programgen_sdk::RunOptions;
    use programgen_sdk::testing::MemoryTree;

    use super::*;
    use crate::testing::{COMPOSE, sound};

    /// The IDs, with `?` after one that doesn't block.
    fn foreseen(task: MemoryTree, options: RunOptions) -> String {
        let mut subject = Subject::new(Kind::Harbor, task);
        subject.options = options;
        let report = Report::of(crate::task_health, &subject);
        let all = report.metrics.get("outlook").and_then(|outlook| outlook.as_object()).into_iter().flatten();
        let ids = all.map(|(id, prospect)| format!("{id}{}", if prospect["blocks"] == true { "" } else { "?" }));
        ids.collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn each_cause_is_told_from_what_runs() {
        let service = |keys: &str| format!("services: {{main: {{{keys}}}}}");
        for (path, text, expected) in [
            ("task.toml", "environment.gpus = 0".into(), ""),
            ("task.toml", "environment.gpus = 1".into(), "accelerator"),
            ("task.toml", "verifier.environment.gpus = 1".into(), "accelerator"),
            ("task.toml", "environment.os = 'windows'".into(), "no_solution windows"),
            ("task.toml", "verifier.env = {A = '${A}'}".into(), "variable"),
            ("task.toml", "verifier.env = {A = '${A:-}'}".into(), ""),
            ("tests/test.sh", "pip install pytest".into(), "downloads?"),
            (COMPOSE, service("deploy: {resources: {reservations: {devices: [{count: 1}]}}}"), "accelerator"),
            (COMPOSE, service("network_mode: host"), "privilege"),
            (COMPOSE, service("network_mode: none"), ""),
            (COMPOSE, service("sysctls: {a: b}"), "compose_key"),
            (COMPOSE, service("volumes: ['/srv:/srv']"), "host_mount"),
            (COMPOSE, service("volumes: ['./data:/data', '${HOST_AGENT_LOGS_PATH}:/logs/agent']"), ""),
            (COMPOSE, service("environment: ['A=${A}']"), "variable"),
            (COMPOSE, "# $A\nservices: {} # $B".into(), ""),
            (COMPOSE, service("command: 'echo $$A ${B:-b} ${CPUS}'"), ""),
        ] {
            assert_eq!(foreseen(sound().file(path, text.as_str()), RunOptions::default()), expected, "{text}");
        }
    }

    #[test]
    fn the_runs_flags_remove_or_add_a_cause() {
        let task = || {
            let task = sound().without("solution").file("tests/test.sh", "pip install pytest");
            task.file(COMPOSE, "services: {main: {environment: {A: $A, B: $B}}}").file("environment/.env", "B=1")
        };
        assert_eq!(foreseen(task(), RunOptions::default()), "downloads? no_solution variable");
        let outside_solution = Some("sha256:0".into());
        let options = RunOptions { outside_solution, env: vec!["A".into()], offline: true, ..RunOptions::default() };
        assert_eq!(foreseen(task(), options), "downloads");
    }
}
