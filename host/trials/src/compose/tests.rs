use std::time::Duration;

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

fn read(text: &str) -> Result<Vec<(String, Service)>, Failure> {
    parse("compose.yaml", text, &|name| (name == "TOKEN").then(|| "t".into()))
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
    assert_eq!(main.volumes, [VolumeUse { name: Some("data".into()), target: "/data".into(), read_only: true }]);
}

#[test]
fn line_endings_and_blank_lines_change_nothing() {
    assert_eq!(read(&FILE.replace('\n', "\r\n\r\n")).unwrap(), read(FILE).unwrap());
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

#[test]
fn what_cannot_run_is_named() {
    let cases = [
        (
            "{privileged: true, ports: ['80:80']}",
            Cause::Unsupported,
            "`services.main.ports`, `services.main.privileged`",
        ),
        ("{network_mode: host}", Cause::Unsupported, "`services.main.network_mode: host`"),
        ("{volumes: ['/srv:/srv']}", Cause::Unsupported, "a mount from the host (`services.main.volumes[0]`)"),
        ("{volumes: ['./a:/a']}", Cause::Unsupported, "a mount from the host"),
        ("{volumes: ['${HOST_AGENT_LOGS_PATH}:/a'], deploy: {}}", Cause::Unsupported, "auto_mounting"),
        ("{volumes: [{type: bind, source: a, target: /a}]}", Cause::Unsupported, "a mount from the host"),
        ("{build: {ssh: [default]}}", Cause::Unsupported, "`services.main.build.ssh`"),
        ("{}\nvolumes: {v: {driver_opts: {o: bind}}}", Cause::Unsupported, "`volumes.v.driver_opts`"),
        ("{volumes: ['v:/a']}", Cause::InvalidTask, "does not declare"),
        ("{depends_on: [main]}", Cause::InvalidTask, "goes in a circle"),
        ("{healthcheck: {interval: 5}}", Cause::InvalidTask, "`services.main.healthcheck.interval` must be a duration"),
        ("{image: [", Cause::Unsupported, "line 2"),
        ("{}\n---\nservices: {}", Cause::Unsupported, "YAML that it can't read: more than one document"),
        ("{volumes: ['v:/a:z']}", Cause::Unsupported, "the mount options of `services.main.volumes[0]`"),
        (r"{volumes: ['C:\a:/a']}", Cause::Unsupported, "a mount from the host"),
        ("{depends_on: {a: {restart: true}}}", Cause::Unsupported, "`services.main.depends_on.a.restart`"),
        ("{image: 'a${B'}", Cause::InvalidTask, "`${B` is not a valid variable reference"),
        ("{image: $IMAGE}", Cause::MissingVariable, "--env IMAGE"),
    ];
    for (main, cause, words) in cases {
        let failure = read(&format!("services:\n  main: {main}")).unwrap_err();
        assert_eq!(failure.cause, cause, "{failure}");
        assert!(failure.message.starts_with("compose.yaml: ") && failure.message.contains(words), "{failure}");
    }
}

#[test]
fn a_dotenv_file_that_expands_past_the_limit_is_unsupported() {
    let file = format!("A=x\n{}", "A=$A$A\n".repeat(200));
    let failure = defaults(".env", file.as_bytes(), &|_| None).unwrap_err();
    assert!(failure.cause == Cause::Unsupported && failure.message.contains("more than 1 MiB"), "{failure}");
}
