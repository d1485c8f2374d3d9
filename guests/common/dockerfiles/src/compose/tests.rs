//! `include` and `extends`. The expected values are those of `docker compose config` in Compose 2.38.

use super::*;

const FIRST: &str = "env/compose.yaml";

fn lookup(name: &str) -> Option<String> {
    (name == "V").then(|| "given".into())
}

fn load(first: &str, others: &[(&str, &str)]) -> Result<Compose, LoadFault> {
    let read = |path: &str| match others.iter().chain(&[(FIRST, first)]).find(|file| file.0 == path) {
        Some((_, text)) => Ok(text.as_bytes().to_vec()),
        None if path == "env/link" => Err(Unread::Outside),
        None => Err(Unread::Missing),
    };
    Compose::load(FIRST, &Sources { read: &read, lookup: &lookup, folder_variable: "HERE" })
}

fn variables(service: &Field) -> String {
    let variables = service.get("environment").variables().unwrap();
    variables.iter().map(|(name, value)| format!("{name}={value}")).collect::<Vec<_>>().join(" ")
}

fn sources(file: &Compose) -> Vec<String> {
    file.mounts().iter().filter_map(|mount| mount.item.origin.locate(mount.source)).collect()
}

#[test]
fn a_service_is_laid_over_the_one_that_it_extends() {
    let base = "services:\n  root: {user: u, environment: {N: 1.10}}\n  base:\n    extends: root\n    build: ./context\n    \
                command: [a, b]\n    environment: [A=1, B=$V]\n    volumes: ['./v:/a', './w:/b', '${HERE}/x:/c']\n    \
                dns: 192.0.2.1\n    healthcheck: {test: [CMD, x], interval: 1s}\n    networks: {m: {aliases: [q]}}\n";
    let first = "services:\n  main:\n    extends: {file: sub/base.yaml, service: base}\n    build: {target: t}\n    \
                 command: [c]\n    environment: {A: 2}\n    volumes: ['./m:/a/']\n    dns: [192.0.2.2]\n    \
                 healthcheck: {test: [CMD, y]}\n    networks: [n]\n    user:\n";
    let file = load(first, &[("env/sub/base.yaml", base)]).unwrap();
    assert_eq!(file.services().count(), 1);
    let main = file.fields(&lookup).get("services").get("main");
    assert_eq!(variables(&main), "A=2 B=given N=1.1");
    assert_eq!(main.get("command").texts().unwrap(), ["c"]);
    assert_eq!(main.get("user").texts().unwrap(), ["u"]);
    assert_eq!(main.get("dns").texts().unwrap(), ["192.0.2.1", "192.0.2.2"]);
    assert_eq!(named(&main.get("networks")).unwrap().keys().collect::<Vec<_>>(), ["m", "n"]);
    let health = Healthcheck::read(&main.get("healthcheck")).unwrap();
    assert_eq!((health.test.unwrap().join(" "), health.interval.unwrap().as_secs()), ("CMD y".into(), 1));
    let build = Build::read(&main.get("build")).unwrap().unwrap();
    assert_eq!([build.folder, build.context.unwrap(), build.target.unwrap()], ["env/sub", "./context", "t"]);
    assert_eq!(sources(&file), ["env/sub/w", "env/x", "env/m"]);
}

#[test]
fn tags_reset_and_replace_what_is_extended() {
    let first = "services:\n  base: {command: x, environment: {A: 1, B: 2}, profiles: [p]}\n  \
                 main: {extends: base, command: !reset null, environment: !override {C: 3}, profiles: !reset []}\n  \
                 other: {extends: base, environment: {A: !reset null}}";
    let file = load(first, &[]).unwrap();
    let services = file.fields(&lookup).get("services");
    assert!(!services.get("main").get("command").has_value());
    assert_eq!([variables(&services.get("main")), variables(&services.get("other"))], ["C=3", "B=2"]);
    assert_eq!(file.started_services().map(|(name, _)| name).collect::<Vec<_>>(), ["main"]);
}

#[test]
fn an_included_project_has_its_own_folder_and_variables() {
    let first = "include:\n- sub/a.yaml\n- {path: [b.yaml, c.yaml], env_file: b.env}\n- sub/a.yaml\n\
                 services: {main: {environment: ['W=${W:-none}']}}";
    let others = [
        ("env/sub/a.yaml", "services:\n\n  a: {image: a, environment: [V=$V, W=$W, X], volumes: ['./v:/v']}"),
        ("env/sub/.env", "\u{feff}V=own\r\nW=w\r\nX=$V\r\n"),
        ("env/b.yaml", "services: {b: {environment: {Z: $Z}, command: b}}"),
        ("env/c.yaml", "services: {b: {command: c}}"),
        ("env/b.env", "Z=z"),
    ];
    let file = load(first, &others).unwrap();
    let services = file.fields(&lookup).get("services");
    let all = ["main", "a", "b"].map(|name| variables(&services.get(name)));
    assert_eq!(all, ["W=none", "V=given W=w X=given", "Z=z"]);
    assert_eq!(services.get("b").get("command").texts().unwrap(), ["c"]);
    assert_eq!(sources(&file), ["env/sub/v"]);
    assert_eq!(file.pulled_images().collect::<Vec<_>>(), [(2, "a")]);
}

#[test]
fn a_fault_has_its_file_its_line_and_its_cause() {
    let others = [
        ("env/back.yaml", "\ninclude: [compose.yaml]"),
        ("env/main.yaml", "services: {main: {image: b}}"),
        ("env/broken.yaml", "\n\na: b: c"),
    ];
    for (first, place, words) in [
        ("include: [back.yaml]", "env/back.yaml:2", "goes in a circle"),
        ("include: [broken.yaml]", "env/broken.yaml:3", "is_certain: true"),
        ("\ninclude: [absent.yaml]", "env/compose.yaml:2", "env/absent.yaml does not exist"),
        ("include: main.yaml", "env/compose.yaml:1", "must be a list"),
        ("include: [{}]", "env/compose.yaml:1", "needs a `path`"),
        ("include: [main.yaml]\nservices: {main: {image: a}}", "env/compose.yaml:1", "also defined in env/main.yaml"),
        ("include: [../../a.yaml]", "env/compose.yaml:1", "outside the task"),
        ("include: ['oci://a.test/b']", "env/compose.yaml:1", "outside the task"),
        ("include: [link]", "env/compose.yaml:1", "a link that leaves the task"),
        ("include: [$FILE]", "env/compose.yaml:1", "Unset"),
        ("services: {a: {extends: b}, b: {extends: a}}", "env/compose.yaml:1", "goes in a circle"),
        ("services: {a: {extends: {file: compose.yaml, service: a}}}", "env/compose.yaml:1", "goes in a circle"),
        ("services: {a: {extends: b}}", "env/compose.yaml:1", "no service of env/compose.yaml"),
        ("services: {a: {extends: {file: /a.yaml, service: a}}}", "env/compose.yaml:1", "outside the task"),
    ] {
        let fault = load(first, &others).unwrap_err();
        assert_eq!(format!("{}:{}", fault.path, fault.line), place, "{first}");
        assert!(format!("{:?}", fault.problem).contains(words), "{first}: {fault:?}");
    }
}

#[test]
fn files_that_multiply_are_refused() {
    let refusal = |first: &str, others: &[(&str, &str)]| match load(first, others).unwrap_err().problem {
        Problem::Refused(what) => what,
        other => panic!("{other:?}"),
    };
    let doubling: Vec<_> =
        (0..12).map(|n| (format!("env/{n}"), format!("include: ['./{0}', './{0}']", n + 1))).collect();
    let files = doubling.iter().map(|(path, text)| (path.as_str(), text.as_str()));
    let files: Vec<_> = files.chain([("env/12", "{}")]).collect();
    assert!(refusal("include: ['./0']", &files).contains("more than 128 files"));
    let chain: String = (0..20).map(|n| format!("  s{n}: {{extends: s{}}}\n", n + 1)).collect();
    assert!(refusal(&format!("services:\n{chain}  s20: {{}}"), &[]).contains("services deep"));
    let copies: String = (0..500).map(|n| format!("  s{n}: {{extends: base}}\n")).collect();
    let wide = format!("services:\n{copies}  base: {{command: [{}]}}", "a, ".repeat(1000));
    assert!(refusal(&wide, &[]).contains("values together"));
    assert!(refusal(&"#".repeat(2 << 20), &[]).contains("more than 1 MiB"));
}
