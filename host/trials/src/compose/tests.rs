use std::time::Duration;

use programgen_docker::{Restart, Ulimit};
use programgen_harbor::compose_variables::LogFolder;
use programgen_tree::{Entry, EntryKind, paths::Root};
use programgen_trial::Cause;

use super::*;

const FILE: &str = "\
x-common: &common
  image: base:1
services:
  main:
    depends_on:
      store: {condition: service_healthy}
    volumes: [data:/data:ro]
  store:
    <<: *common
    command: serve --name 'a b'
    environment: [TOKEN, UNSET, 'MODE=${MODE:-on}']
    healthcheck: {test: check, interval: 1m0.5s, retries: 4}
    volumes: [{type: volume, source: data, target: /srv}]
volumes:
  data:
";

const PATH: &str = "env/compose.yaml";

/// Reads a Compose file in a task with a few other files, and a link that leaves it.
fn read(text: &str) -> Result<Vec<(String, Service)>, Failure> {
    let files = [
        (PATH, text),
        ("env/data/a.txt", ""),
        ("env/one.env", "A=1\nTOKEN=own\nE=file\nGONE=1"),
        ("env/two.env", "\u{feff}B=$A $TOKEN $E\r\nA='2'\r\nTOKEN\r\nUNSET\r\n"),
        ("env/raw.env", "# note\r\nR=\"$A\" # kept\r\n"),
        ("env/bad.env", "a secret=1"),
    ];
    let files = Tree::from_files(files.map(|(path, text)| (path.to_owned(), 0o644, text.into())));
    let link = |(path, target): (&str, &str)| Entry {
        target: Some(target.into()),
        ..Entry::new(path, EntryKind::Link, 0o777)
    };
    let links = [("env/linked/out", "/etc"), ("env/alias", "data")].map(link);
    let entries: Vec<_> = files.entries().cloned().chain(links).collect();
    let task = Tree::new(entries, Root::Outside, move |entry: &Entry| files.open(&entry.path));
    services(&task, PATH, &|name| (name == "TOKEN").then(|| "t".into()).or_else(|| LogFolder::variable(name)))
}

/// The services by name, in a file whose `main` is this.
fn with_main(main: &str) -> BTreeMap<String, Service> {
    read(&format!("services:\n  main: {main}")).unwrap().into_iter().collect()
}

#[test]
fn services_come_after_what_they_depend_on() {
    let [(first, store), (second, main)] = read(FILE).unwrap().try_into().unwrap();
    assert_eq!([first, second], ["store", "main"]);
    assert_eq!(store.image.as_deref(), Some("base:1"));
    assert_eq!(store.command.unwrap(), ["serve", "--name", "a b"]);
    assert_eq!(store.env, BTreeMap::from([("MODE".into(), "on".into()), ("TOKEN".into(), "t".into())]));
    assert_eq!(store.health.test.unwrap(), ["CMD-SHELL", "check"]);
    assert_eq!((store.health.interval, store.health.retries), (Some(Duration::from_millis(60_500)), Some(4)));
    assert_eq!(
        main.volumes,
        [VolumeUse { source: Some(Source::Named("data".into())), target: "/data".into(), read_only: true }]
    );
}

#[test]
fn line_endings_and_blank_lines_change_nothing() {
    assert_eq!(read(&format!("\u{feff}{}", FILE.replace('\n', "\r\n\r\n"))).unwrap(), read(FILE).unwrap());
}

#[test]
fn a_dotenv_file_sees_what_was_given_and_its_own_earlier_lines_and_nothing_else() {
    let read = |text: &str| defaults(".env", text.as_bytes(), &|name| (name == "GIVEN").then(|| "g".into()));
    assert_eq!(read("GIVEN=own\nA=a\nB=$GIVEN ${A} ${C:-c}$PATH").unwrap()["B"], "g a c");
    for (text, cause) in [("A=${secret", Cause::InvalidTask), ("a secret=1", Cause::ContainerFailed)] {
        let failure = read(text).unwrap_err();
        assert!(failure.cause == cause && !failure.message.contains("secret"), "{failure}");
    }
}

/// The expected values are those of `docker compose config` in Compose 2.38.
#[test]
fn later_env_files_win_and_environment_wins_over_all() {
    let files = "[one.env, two.env, {path: raw.env, format: raw}, {path: absent.env, required: false}]";
    let env = &with_main(&format!("{{environment: [E=stated, GONE], env_file: {files}}}"))["main"].env;
    let pairs: Vec<_> = env.iter().map(|(name, value)| format!("{name}={value}")).collect();
    assert_eq!(pairs, ["A=2", "B=1 t stated", "E=stated", "R=\"$A\" # kept", "TOKEN=t"]);
}

#[test]
fn limits_and_settings_are_read_in_each_spelling() {
    let long = "{deploy: {replicas: 1, resources: {limits: {cpus: '0.5', memory: 1.5g, pids: 9}, reservations: {cpus: 1}}, \
                restart_policy: {condition: on-failure, max_attempts: 2}}, ulimits: {nofile: {soft: 7, hard: 7}}, \
                extra_hosts: {a: '::1'}, volumes: [{type: tmpfs, target: /t, tmpfs: {size: 1k, mode: 0700}}]}";
    let short = "{cpus: 0.5, mem_limit: 1536MB, pids_limit: 9, restart: 'on-failure:2', ulimits: {nofile: 7}, \
                 extra_hosts: ['a=[::1]'], tmpfs: '/t/:size=1024,mode=700', privileged: false, cap_add: []}";
    let main = &with_main(long)["main"];
    assert_eq!(main, &with_main(short)["main"]);
    assert_eq!((main.cpus, main.memory_bytes, main.settings.max_processes), (Some(0.5), Some(3 << 29), Some(9)));
    assert_eq!(main.settings.restart, Restart::OnFailure { times: Some(2) });
    assert_eq!(main.settings.ulimits["nofile"], Ulimit { soft: 7, hard: 7 });
    let unfilled = "{deploy: {resources: {limits: {cpus: '', memory: ''}}}, ports: ['$PORT:80'], restart: no}";
    assert_eq!(with_main(unfilled)["main"], Service::plain());
}

#[test]
fn a_network_keeps_its_aliases_and_whether_it_is_internal() {
    let services = with_main(
        "{links: ['db:store'], networks: {a: , b: {priority: 1}}}\n  \
         db: {container_name: pg, networks: {a: {aliases: [sql]}, default: }}\nnetworks: {a: {internal: true}, b: }",
    );
    let described = |name: &str| {
        let one = |used: &NetworkUse| format!("{} {} {:?}", used.name, used.is_internal, used.aliases);
        services[name].networks.iter().map(one).collect::<Vec<_>>()
    };
    assert_eq!(described("main"), ["b false {}", "a true {}"]);
    assert_eq!(described("db"), [r#"a true {"pg", "sql", "store"}"#, r#"default false {"pg"}"#]);
    assert!(services["main"].depends_on.contains_key("db"));
    let [(_, implied)] = read("networks: {default: {internal: true}}").unwrap().try_into().unwrap();
    assert!(implied.networks[0].is_internal);
}

#[test]
fn a_mount_names_a_path_of_the_task_or_a_log_folder() {
    let services = with_main(
        "{volumes: ['./x:/a', '${CONTEXT_DIR}/alias:/a/:z,ro', './data/a.txt:/b', './new:/c', /d]}\n  \
         other: {volumes: ['${HOST_AGENT_LOGS_PATH}:/seen']}",
    );
    let one = |used: &VolumeUse| format!("{} {:?}", used.target, used.source).replace('"', "");
    let mounts: Vec<_> = services["main"].volumes.iter().map(one).collect();
    assert_eq!(
        mounts[..4],
        ["/a Some(OfTask(env/data))", "/b Some(OfTask(env/data/a.txt))", "/c Some(Absent(env/new))", "/d None"]
    );
    let logs = &services["main"].volumes[4];
    assert_eq!((logs.target.as_str(), &logs.source), ("/logs/agent", &services["other"].volumes[0].source));
}

#[test]
fn a_service_with_a_profile_is_neither_started_nor_refused() {
    let services =
        with_main("{depends_on: {debug: {required: false}}}\n  debug: {profiles: [debug], privileged: true}");
    assert_eq!(services, BTreeMap::from([("main".to_owned(), Service::plain())]));
}

#[track_caller]
fn assert_refused(cause: Cause, cases: &[(&str, &str)]) {
    for (main, words) in cases {
        let failure = read(&format!("services:\n  main: {main}")).unwrap_err();
        assert_eq!(failure.cause, cause, "{failure}");
        assert!(failure.message.starts_with("env/compose.yaml: ") && failure.message.contains(words), "{failure}");
        assert!(!failure.message.contains("secret"), "{failure}");
    }
}

#[test]
fn privilege_and_the_host_are_refused_by_name() {
    assert_refused(
        Cause::Unsupported,
        &[
            ("{privileged: true, cap_add: [NET_ADMIN]}", "`services.main.cap_add`, `services.main.privileged`"),
            ("{devices: [/dev/kvm], pid: host}", "`services.main.devices`, `services.main.pid`"),
            ("{ipc: host, userns_mode: host, uts: host, sysctls: {a: 1}}", "`services.main.sysctls`"),
            ("{extends: base}\n  base: {profiles: !override [], privileged: true}", "`services.main.privileged`"),
            ("{network_mode: host}", "`services.main.network_mode: host`"),
            ("{security_opt: ['seccomp:unconfined']}", "`services.main.security_opt: seccomp:unconfined`"),
            ("{ulimits: {rtprio: 99}}", "`services.main.ulimits.rtprio`"),
            ("{deploy: {resources: {reservations: {devices: [{}]}}}}", "reservations.devices`"),
            ("{extra_hosts: ['outer:host-gateway']}", "`services.main.extra_hosts: outer=host-gateway`"),
            ("{networks: [n]}\nnetworks: {n: {external: true}}", "`networks.n.external: true`"),
            ("{}\nnetworks: {default: {external: {name: a}}}", "`networks.default.external: true`"),
            ("{networks: [n]}\nnetworks: {n: {driver: macvlan}}", "`networks.n.driver: macvlan`"),
            ("{volumes: ['vv:/a']}\nvolumes: {vv: {external: true}}", "`volumes.vv.external: true`"),
            ("{volumes: ['vv:/a']}\nvolumes: {vv: {driver_opts: {o: bind}}}", "`volumes.vv.driver_opts`"),
            (
                "{volumes: ['/srv:/srv']}",
                "a mount from the host (`services.main.volumes[0]`): /srv is outside the task",
            ),
            ("{volumes: ['${CONTEXT_DIR}/../..:/a']}", "is outside the task"),
            ("{volumes: ['~/a:/a']}", "is outside the task"),
            ("{volumes: ['${HOST_AGENT_LOGS_PATH}/..:/a']}", "is outside the task"),
            (r"{volumes: ['C:\a:/a']}", "is outside the task"),
            ("{volumes: [{type: bind, source: /a, target: /a}]}", "is outside the task"),
            ("{volumes: ['./linked/out/passwd:/a']}", "a link that leaves the task"),
            ("{volumes: ['./linked:/a']}", "env/linked/out is behind a link that leaves the task"),
            ("{volumes: ['./data:/a:rshared']}", "the mount options of `services.main.volumes[0]`"),
            ("{tmpfs: '/a:rbind'}", "the tmpfs option `rbind`"),
            ("{env_file: /etc/environment}", "a file outside the task (`services.main.env_file: /etc/environment`)"),
            ("{env_file: [linked/out/environment]}", "a file outside the task"),
            ("{extends: {file: linked/out/a.yaml, service: a}}", "a link that leaves the task"),
            ("{build: {ssh: [default]}}", "`services.main.build.ssh`"),
        ],
    );
}

#[test]
fn what_else_cannot_run_is_named() {
    let networks: Vec<_> = (0..9).map(|number| format!("n{number}")).collect();
    let many_networks = format!("{{networks: [{0}]}}\nnetworks: {{{0}}}", networks.join(", "));
    assert_refused(
        Cause::Unsupported,
        &[
            ("{networks: {default: {ipv4_address: 192.0.2.1}}}", "`services.main.networks.default.ipv4_address`"),
            (&many_networks, "more than 8 networks"),
            ("{deploy: {replicas: 2}}", "`services.main.deploy.replicas: 2`"),
            ("{read_only: true}", "`services.main.read_only: true`"),
            ("{tmpfs: [/logs]}", "a tmpfs at /logs in `main`"),
            ("{volumes: [{type: image, source: a, target: /a}]}", "`services.main.volumes[0].type: image`"),
            ("{image: [", "line 2"),
            ("{}\n---\nservices: {}", "YAML that it can't read: more than one document"),
        ],
    );
    assert_refused(
        Cause::MissingVariable,
        &[("{image: $IMAGE}", "--env IMAGE"), ("{}\ninclude: [$FILE]", "--env FILE")],
    );
    assert_refused(Cause::ContainerFailed, &[("{env_file: bad.env}", "Compose refuses env/bad.env")]);
}

#[test]
fn a_malformed_value_is_named() {
    assert_refused(
        Cause::InvalidTask,
        &[
            ("{volumes: ['v:/a']}", "does not declare"),
            ("{networks: [n]}", "does not declare"),
            ("{networks: [default], network_mode: none}", "both `network_mode` and `networks`"),
            ("{volumes: [{type: bind, source: new, target: /a}]}", "mounts env/new, which does not exist"),
            ("{volumes: ['./data:/a/..']}", "needs an absolute path"),
            ("{tmpfs: [/a, '/a:size=1m']}", "mounted already"),
            ("{env_file: absent.env}", "env/absent.env, which does not exist"),
            ("{depends_on: [main]}", "goes in a circle"),
            ("{links: [db]}", "names an unknown service"),
            ("{extends: main}", "goes in a circle"),
            ("{profiles: [a]}", "never starts"),
            ("{healthcheck: {interval: 5}}", "`services.main.healthcheck.interval` must be a duration"),
            ("{shm_size: big}", "`services.main.shm_size` must be a size"),
            ("{cpus: .nan}", "`services.main.cpus` must be a number of CPUs"),
            ("{ulimits: {nofile: {soft: 1}}}", "needs `soft` and `hard`"),
            ("{extra_hosts: ['a:b']}", "not an IP address"),
            ("{restart: often}", "the unknown value `often`"),
            ("{image: 'a${B'}", "`${B` is not a valid variable reference"),
        ],
    );
}

#[test]
fn a_dotenv_file_that_expands_past_the_limit_is_unsupported() {
    let file = format!("A=x\n{}", "A=$A$A\n".repeat(200));
    let failure = defaults(".env", file.as_bytes(), &|_| None).unwrap_err();
    assert!(failure.cause == Cause::Unsupported && failure.message.contains("more than 1 MiB"), "{failure}");
}
