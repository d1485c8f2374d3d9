//! A Compose file that Compose would refuse, or whose services can't start.

use std::collections::BTreeSet;

use programgen_dockerfiles::compose::{self, Node};
use programgen_harbor::MAIN_SERVICE;
use programgen_sdk::{FileError, Report, Severity};

use crate::compose::{Fault, Project, finding_at, inside};
use crate::task::Task;

programgen_sdk::rules! {
    pub const RULES: Rules;

    /// Compose can't start `docker-compose.yaml`.
    ///
    /// No trial can start. The file is not YAML in UTF-8 or UTF-16, has a key that Compose doesn't allow, or refers to
    /// a service, a volume, a network or a file that doesn't exist. The same holds for the files that it includes or
    /// extends.
    ///
    /// Two faults in the limits are warnings, since Harbor has flags that get around them and programgen runs the task:
    ///
    /// - A limit is `${CPUS}` or `${MEMORY}`, and `task.toml` has no `cpus` or `memory_mb` to fill it in.
    /// - The limits in `deploy` of `main` are not those of `task.toml`.
    ///
    /// ### Example
    /// The file defines no service `db`:
    ///
    /// ```yaml
    /// services:
    ///   main:
    ///     depends_on: [db]
    /// ```
    ///
    /// ### Fix
    /// Correct the file at the line that the finding gives. Harbor supplies the image and the command of `main`, so
    /// that service needs neither.
    #[rule(id = "invalid_compose")]
    const INVALID_COMPOSE: Rule;
}

const TOP_KEYS: &str = "configs include models name networks secrets services version volumes";

const SERVICE_KEYS: &str = "annotations attach blkio_config build cap_add cap_drop cgroup cgroup_parent command configs \
    container_name cpu_count cpu_percent cpu_period cpu_quota cpu_rt_period cpu_rt_runtime cpu_shares cpus cpuset \
    credential_spec depends_on deploy develop device_cgroup_rules devices dns dns_opt dns_search domainname entrypoint \
    env_file environment expose extends external_links extra_hosts gpus group_add healthcheck hostname image init ipc \
    isolation label_file labels links logging mac_address mem_limit mem_reservation mem_swappiness memswap_limit models \
    network_mode networks oom_kill_disable oom_score_adj pid pids_limit platform ports post_start pre_stop privileged \
    profiles provider pull_policy pull_refresh_after read_only restart runtime scale secrets security_opt shm_size \
    stdin_open stop_grace_period stop_signal storage_opt sysctls tmpfs tty ulimits use_api_socket user userns_mode uts \
    volumes volumes_from working_dir";

/// Keys that take a list or a mapping, and never a single value.
const COLLECTIONS: &str = "cap_add cap_drop depends_on deploy devices environment expose extra_hosts healthcheck labels \
    networks ports security_opt ulimits volumes";

pub fn check(task: &Task, report: &mut Report) {
    for project in &task.projects {
        match &project.fault {
            None => {
                for (severity, found) in
                    [(Severity::Error, faults(task, project)), (Severity::Warning, limits(project))]
                {
                    for (node, message) in found {
                        report.add(finding_at(node, severity, INVALID_COMPOSE, message));
                    }
                }
            }
            Some(Fault { path, line, cause, is_certain: true }) => {
                report.add(INVALID_COMPOSE.error(cause).in_file(path).at_line(*line));
            }
            Some(Fault { path, line, cause, .. }) => {
                report.unverified(format!("programgen can't read {path}:{line}, though Compose may: {cause}"));
            }
        }
    }
}

/// Each value that is at fault, with a message.
type Faults<'a> = Vec<(&'a Node, String)>;

fn faults<'a>(task: &Task, project: &'a Project) -> Faults<'a> {
    let root = &project.file.root;
    if !root.is_map() || root.get("services").is_some_and(|services| !services.is_map()) {
        return vec![(root, "the file must be a mapping, and its `services` a mapping of names to services".into())];
    }
    let mut faults = unknown_keys(root, TOP_KEYS);
    let is_defined = |service: &Node| ["image", "build", "provider"].iter().any(|key| service.get(key).is_some());
    let main = project.file.services().find(|(name, _)| *name == MAIN_SERVICE).map(|(_, main)| main);
    // Harbor adds a build to `main` unless `docker_image` is set, so there `image` only names what is built.
    let is_built = |main: &Node| ["build", "provider"].iter().any(|key| main.get(key).is_some());
    if !project.main_is_defined && !main.is_some_and(is_built) {
        faults.push((
            main.unwrap_or(root),
            "nothing says how `main` is made: add a Dockerfile, or set `docker_image`".into(),
        ));
    }
    for (name, service) in project.file.services() {
        faults.extend(unknown_keys(service, SERVICE_KEYS));
        let collections = COLLECTIONS.split_whitespace().filter_map(|key| Some((key, service.get(key)?)));
        for (key, node) in collections.chain([(name, service)]).filter(|(_, node)| node.text().is_some()) {
            faults.push((node, format!("`{key}` must be a list or a mapping, not a single value")));
        }
    }
    for (name, service) in project.file.started_services() {
        if name != MAIN_SERVICE && !is_defined(service) {
            faults.push((service, format!("the service `{name}` has neither `image` nor `build`")));
        }
        faults.extend(unknown_services(project, name, service));
        faults.extend(unknown_networks(root, name, service));
        faults.extend(missing_env_files(task, service));
    }
    for recipe in project.recipes() {
        if let Some((build, path)) = recipe.build.zip(recipe.dockerfile).filter(|(_, path)| !task.tree.is_file(path)) {
            faults.push((build, format!("`{}` is built from {path}, which doesn't exist", recipe.service)));
        }
    }
    let started: BTreeSet<_> = project.file.started_services().map(|(name, _)| name).collect();
    for mount in project.file.mounts().into_iter().filter(|mount| started.contains(mount.service)) {
        let is_declared = || root.get("volumes").is_some_and(|all| all.member(mount.source).is_some());
        if mount.source.is_empty() {
            faults.push((mount.item, "a bind mount needs a path on the host".into()));
        } else if !mount.is_bind && !mount.source.contains('$') && !is_declared() {
            faults.push((
                mount.item,
                format!("the volume `{}` is not declared under the top-level `volumes`", mount.source),
            ));
        }
    }
    faults
}

/// The names in a list, or the keys of a mapping, without those that have an unknown variable.
fn names(node: Option<&Node>) -> impl Iterator<Item = (&str, &Node)> {
    let listed = node.into_iter().flat_map(Node::items).filter_map(|item| Some((item.text()?, item)));
    node.into_iter().flat_map(Node::members).chain(listed).filter(|(name, _)| !name.contains('$'))
}

fn unknown_services<'a>(project: &Project, name: &str, service: &'a Node) -> Faults<'a> {
    let required =
        names(service.get("depends_on")).filter(|(_, how)| how.get("required").is_none() || how.is_on("required"));
    let linked =
        names(service.get("links")).map(|(link, node)| (link.split_once(':').map_or(link, |(name, _)| name), node));
    let unknown = required.chain(linked).filter(|(other, _)| !project.has_service(other));
    unknown
        .map(|(other, node)| (node, format!("`{name}` depends on `{other}`, which is not a service that starts")))
        .collect()
}

fn unknown_networks<'a>(root: &Node, name: &str, service: &'a Node) -> Faults<'a> {
    let is_declared =
        |network| network == "default" || root.get("networks").is_some_and(|all| all.member(network).is_some());
    let unknown = names(service.get("networks")).filter(|(network, _)| !is_declared(*network));
    let mut faults: Faults = unknown
        .map(|(network, node)| {
            (node, format!("the network `{network}` is not declared under the top-level `networks`"))
        })
        .collect();
    if let Some(mode) = service.get("network_mode").filter(|_| names(service.get("networks")).next().is_some()) {
        faults.push((mode, format!("the service `{name}` has both `network_mode` and `networks`")));
    }
    faults
}

fn missing_env_files<'a>(task: &Task, service: &'a Node) -> Faults<'a> {
    let files = service.get("env_file").map_or(&[][..], Node::one_or_many).iter();
    let required = files.filter(|file| file.get("required").is_none() || file.is_on("required"));
    let missing = |file: &'a Node| {
        let path = inside(&file.origin.folder, file.text().or(file.text_of("path"))?)?;
        let is_missing = matches!(task.tree.stat(&path), Err(FileError::NotFound(_)));
        is_missing.then(|| (file, format!("`env_file` names {path}, which doesn't exist")))
    };
    required.filter_map(missing).collect()
}

/// The limits with which Harbor's default settings can't start the task.
fn limits(project: &Project) -> Faults<'_> {
    let mut faults = Vec::new();
    for (name, service) in project.file.started_services() {
        let deployed = ["deploy", "resources", "limits"].into_iter().try_fold(service, Node::get);
        let cpus: fn(&str) -> Option<f64> = |text| text.parse().ok();
        let megabytes: fn(&str) -> Option<f64> =
            |text| compose::bytes(text).map(|bytes| bytes as f64 / f64::from(1 << 20));
        let kinds = [
            ("cpus", "cpus", "cpus", "CPUS", project.cpus, cpus),
            ("memory", "mem_limit", "memory_mb", "MEMORY", project.memory_mb.map(|size| size as f64), megabytes),
        ];
        for (key, short_key, setting, variable, stated, read) in kinds {
            let (limit, short) = (deployed.and_then(|limits| limits.get(key)), service.get(short_key));
            let is_unfilled = |node: &&Node| node.text() == Some(&format!("${{{variable}}}"));
            if let Some(node) = limit.into_iter().chain(short).find(is_unfilled) {
                let message = format!(
                    "${{{variable}}} is empty, so by default Harbor 0.26.0 can't start the task; set `{setting}` under \
                     `[environment]` in task.toml"
                );
                faults.push((node, message));
            }
            // Compose takes a limit that `deploy` leaves out to be 0, which also differs.
            let own = limit.map_or(Some(0.0), |limit| limit.text().and_then(read));
            let differs = short.is_none() && own.zip(stated).is_some_and(|(own, stated)| own != stated);
            if let Some(deployed) = deployed.filter(|_| name == MAIN_SERVICE && differs) {
                let message = format!(
                    "the limit `{key}` in `deploy` is not `{setting}` of task.toml, so by default Harbor 0.26.0 can't \
                     start the task; write `{key}: ${{{variable}}}`"
                );
                faults.push((limit.unwrap_or(deployed), message));
            }
        }
    }
    faults
}

fn unknown_keys<'a>(node: &'a Node, known: &str) -> Faults<'a> {
    let unknown =
        node.members().filter(|(key, _)| !key.starts_with("x-") && !known.split_whitespace().any(|own| own == *key));
    unknown.map(|(key, value)| (value, format!("`{key}` is not a key that Compose allows here"))).collect()
}

#[test]
fn cases() {
    use crate::testing::{COMPOSE, DOCKERFILE, cases, found, sound};
    cases(
        "invalid_compose",
        &sound(),
        COMPOSE,
        &[
            ("services:\n  a: b: c\n", "error:2"),
            ("services:\n  main: {}\n  main: {}\n", "error:3"),
            ("- a", "error:1"),
            ("x-a: [- a]", "error:1"),
            ("x-a: &a {b: c}\nx-b:\n  <<: *a\n  <<: *a\n", "error:4"),
            ("# nothing yet\n", ""),
            ("services:\n  main: {depends_on: [db], ports: !reset ''}\n---\nservices:\n  db: {image: a}\n", ""),
            ("services: {}\n---\nnonsense: 1\n", "error:3"),
            ("services:\n  extra: {profiles: [x], build: ./gone, depends_on: [gone], volumes: ['gone:/v']}\n", ""),
            ("services:\n  main:\n    volumes: ./a:/b\n    environment: A=1\n", "error:3, error:4"),
            ("services:\n  main: hello\n", "error:2"),
            ("service: {}\nservices:\n  db:\n    imag: a\n", "error:1, error:3, error:4"),
            (
                "services:\n  main:\n    depends_on: [db]\n    volumes: ['data:/d',\n      {type: bind, target: /x}]\n",
                "error:3, error:4, error:5",
            ),
            ("services:\n  api:\n    build: ./api\n", "error:3"),
            (
                "services:\n  main:\n    links: ['db:a']\n    networks: [n]\n    env_file: a.env",
                "error:3, error:4, error:5",
            ),
            ("services:\n  main: {network_mode: none, networks: [default]}", "error:2"),
            ("services:\n  main: {depends_on: [p]}\n  p: {image: a, profiles: [x]}", "error:2"),
            (
                "services: {main: {networks: {n: , default: }, env_file: [{path: a, required: false}]}}\nnetworks: {n: }",
                "",
            ),
            ("services: {}\ninclude: [absent.yaml]", "error:2"),
            ("services:\n  main: {extends: main}", "error:2"),
            (
                "\u{feff}x-a: &a {network_mode: none}\r\nservices:\r\n  main: {depends_on: [oracle], volumes: ['s:/s', /anon]}\r\n  oracle: {<<: *a, build: ., volumes: ['s:/s']}\r\nvolumes:\r\n  s:\r\n",
                "",
            ),
        ],
    );
    cases("invalid_compose", &sound().without(DOCKERFILE), COMPOSE, &[("services:\n  main: {image: a}", "error:2")]);
    let saved = |bytes: &[u8]| found("invalid_compose", sound().file(COMPOSE, bytes));
    assert_eq!(saved(b"services: {}\n# caf\xe9\n"), "error environment/docker-compose.yaml:2");
    assert_eq!(saved(b"\xff\xfe{\0}\0"), "");
}

#[test]
fn a_fault_in_an_included_file_is_placed_there() {
    use crate::testing::{COMPOSE, cases, sound};
    let task = sound().file(COMPOSE, "include: [db/db.yaml]\nservices: {main: {depends_on: [db]}}");
    cases(
        "invalid_compose",
        &task.file("environment/db/Dockerfile", "FROM a"),
        "environment/db/db.yaml",
        &[("services:\n  db: {build: .}", ""), ("services:\n  db: {build: ./a}", "error:2"), ("\na: b: c", "error:2")],
    );
}

#[test]
fn limits_that_stop_harbor_are_warnings() {
    use crate::testing::{COMPOSE, cases, sound};
    let limits = |limits: &str| format!("services:\n  main: {{deploy: {{resources: {{limits: {{{limits}}}}}}}}}");
    let (template, fixed, half) =
        (limits("cpus: '${CPUS}', memory: '${MEMORY}'"), limits("cpus: 2, memory: 1G"), limits("cpus: 1"));
    cases("invalid_compose", &sound(), COMPOSE, &[(&template, "warning:2, warning:2"), (&fixed, "")]);
    let stated = sound().file("task.toml", "environment = {cpus = 1, memory_mb = 1024}");
    cases("invalid_compose", &stated, COMPOSE, &[(&template, ""), (&fixed, "warning:2"), (&half, "warning:2")]);
}

#[test]
fn what_only_our_parser_refuses_is_unverified() {
    use programgen_sdk::{Kind, Status, Subject};
    let deep = format!("x-a: {}{}", "[".repeat(99), "]".repeat(99));
    for text in
        ["x-a: 'a'# why", "x-a: [ls, -, a]", "x-a: &a b\nx-b:\n  *a: c", "x-a: \"it\\'s\"", &deep, "include: [/a.yaml]"]
    {
        let task = crate::testing::sound().file(crate::testing::COMPOSE, text);
        let report = Report::of(crate::task_health, &Subject::new(Kind::Harbor, task));
        assert_eq!(report.status(), Status::Unverified, "{text}");
        assert!(report.gaps[0].contains("though Compose may"), "{text}");
    }
}
