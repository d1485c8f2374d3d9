//! A Compose file that Compose would refuse, or whose services can't start.

use std::collections::BTreeSet;

use programgen_dockerfiles::compose::Node;
use programgen_harbor::MAIN_SERVICE;
use programgen_sdk::{Report, Severity};

use crate::compose::Project;
use crate::task::Task;

programgen_sdk::rules! {
    pub const RULES: Rules;

    /// Compose can't start `docker-compose.yaml`.
    ///
    /// No trial can start. The file is not YAML in UTF-8 or UTF-16, has a key that Compose doesn't allow, or refers to
    /// a service, a volume or a Dockerfile that doesn't exist.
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
        let faults = match &project.fault {
            None => faults(task, project),
            Some(fault) if fault.is_certain => vec![(fault.line, format!("not valid YAML: {}", fault.cause))],
            Some(fault) => {
                let path = &project.path;
                let line = fault.line;
                let cause = &fault.cause;
                report.unverified(format!("programgen can't read {path}:{line}, though Compose may: {cause}"));
                continue;
            }
        };
        for (line, message) in faults {
            report.add(project.finding(Severity::Error, INVALID_COMPOSE, line, message));
        }
    }
}

fn faults(task: &Task, project: &Project) -> Vec<(u32, String)> {
    let root = &project.file.root;
    if !root.is_map() || root.get("services").is_some_and(|services| !services.is_map()) {
        return vec![(
            root.line,
            "the file must be a mapping, and its `services` a mapping of names to services".into(),
        )];
    }
    let mut faults = unknown_keys(root, TOP_KEYS);
    let is_defined =
        |service: &Node| ["image", "build", "extends", "provider"].iter().any(|key| service.get(key).is_some());
    let main = project.file.services().find(|(name, _)| *name == MAIN_SERVICE).map(|(_, main)| main);
    // Harbor adds a build to `main` unless `docker_image` is set, so there `image` only names what is built.
    let is_built = |main: &Node| ["build", "extends", "provider"].iter().any(|key| main.get(key).is_some());
    if !project.main_is_defined && !main.is_some_and(is_built) && root.get("include").is_none() {
        faults.push((
            main.unwrap_or(root).line,
            "nothing says how `main` is made: add a Dockerfile, or set `docker_image`".into(),
        ));
    }
    for (name, service) in project.file.services() {
        faults.extend(unknown_keys(service, SERVICE_KEYS));
        let collections = COLLECTIONS.split_whitespace().filter_map(|key| Some((key, service.get(key)?)));
        for (key, node) in collections.chain([(name, service)]).filter(|(_, node)| node.text().is_some()) {
            faults.push((node.line, format!("`{key}` must be a list or a mapping, not a single value")));
        }
    }
    for (name, service) in project.file.started_services() {
        if name != MAIN_SERVICE && !is_defined(service) {
            faults.push((service.line, format!("the service `{name}` has neither `image` nor `build`")));
        }
        let Some(needs) = service.get("depends_on") else { continue };
        let required = needs.members().filter(|(_, how)| how.get("required").is_none() || how.is_on("required"));
        let listed = needs.items().iter().filter_map(|item| Some((item.text()?, item)));
        for (other, node) in
            required.chain(listed).filter(|(other, _)| !other.contains('$') && !project.may_have_service(other))
        {
            faults.push((node.line, format!("`{name}` depends on `{other}`, which is not a service")));
        }
    }
    for recipe in project.recipes() {
        if let Some(path) = recipe.dockerfile.filter(|path| !task.tree.is_file(path)) {
            faults.push((recipe.line, format!("`{}` is built from {path}, which doesn't exist", recipe.service)));
        }
    }
    let started: BTreeSet<_> = project.file.started_services().map(|(name, _)| name).collect();
    for mount in project.file.mounts().into_iter().filter(|mount| started.contains(mount.service)) {
        let is_declared = || {
            root.get("include").is_some()
                || root.get("volumes").is_some_and(|all| all.members().any(|(name, _)| name == mount.source))
        };
        if mount.source.is_empty() {
            faults.push((mount.line, "a bind mount needs a path on the host".into()));
        } else if !mount.is_bind && !mount.source.contains('$') && !is_declared() {
            faults.push((
                mount.line,
                format!("the volume `{}` is not declared under the top-level `volumes`", mount.source),
            ));
        }
    }
    faults
}

fn unknown_keys(node: &Node, known: &str) -> Vec<(u32, String)> {
    let unknown =
        node.members().filter(|(key, _)| !key.starts_with("x-") && !known.split_whitespace().any(|own| own == *key));
    unknown.map(|(key, value)| (value.line, format!("`{key}` is not a key that Compose allows here"))).collect()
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
fn what_only_our_parser_refuses_is_unverified() {
    use programgen_sdk::{Kind, Status, Subject};
    let deep = format!("x-a: {}{}", "[".repeat(99), "]".repeat(99));
    for text in ["x-a: 'a'# why", "x-a: [ls, -, a]", "x-a: &a b\nx-b:\n  *a: c", "x-a: \"it\\'s\"", &deep] {
        let task = crate::testing::sound().file(crate::testing::COMPOSE, text);
        let report = Report::of(crate::task_health, &Subject::new(Kind::Harbor, task));
        assert_eq!(report.status(), Status::Unverified, "{text}");
        assert!(report.gaps[0].contains("though Compose may"), "{text}");
    }
}
