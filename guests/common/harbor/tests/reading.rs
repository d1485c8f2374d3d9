#![allow(clippy::unwrap_used)]

use programgen_harbor::{ImageSource, NetworkMode, Os, Plan, TaskConfig, Variables, duration, template};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

fn cases() -> Vec<(&'static str, String)> {
    let lines = include_str!("configs.txt").lines().filter(|line| !line.starts_with('#'));
    lines
        .map(|line| line.split_once(' ').unwrap_or((line, "")))
        .map(|(verdict, text)| (verdict, text.replace(" ;; ", "\n")))
        .collect()
}

fn verdict(bytes: &[u8]) -> String {
    TaskConfig::parse(bytes).map_or_else(|error| format!("refuses:{}", error.0[0].line.unwrap()), |_| "loads".into())
}

fn plan(text: &str, files: &[&str]) -> Plan {
    let exists = |path: &str| files.iter().any(|file| *file == path || file.starts_with(&format!("{path}/")));
    TaskConfig::parse(text.as_bytes()).unwrap().plan(&exists)
}

#[test]
fn the_verdict_is_harbors_with_any_line_ending() {
    for (expected, text) in cases() {
        for ending in ["\n", "\r\n", "\r"] {
            assert_eq!(verdict(text.replace('\n', ending).as_bytes()), expected, "{text}");
        }
    }
}

#[test]
fn a_wrong_encoding_is_named_and_the_kind_is_still_known() {
    let marked = TaskConfig::read("\u{feff}metadata.kind = 'nl2repo'\ntests.semantic_review = true".as_bytes());
    assert!(marked.errors[0].message.contains("byte-order mark"));
    assert_eq!((marked.config.kind(), marked.config.semantic_review), (Some("nl2repo"), true));
    assert!(TaskConfig::parse(b"\xff\xfea\0").unwrap_err().to_string().contains("UTF-16"));
    assert_eq!(verdict(b"\n# caf\xe9"), "refuses:2");
    assert!(TaskConfig::parse(format!("a = {}", "[".repeat(100_000)).as_bytes()).is_err());
}

#[test]
fn old_keys_and_loose_values_are_converted() {
    let text = "[environment]\nmemory = '1.5G'\ncpus = '2'\nallow_internet = 'no'\n[agent]\nuser = 7\ntimeout = 1";
    let reading = TaskConfig::read(text.as_bytes());
    let environment = &reading.config.environment;
    assert_eq!(
        (environment.memory_mb, environment.cpus, environment.network.mode),
        (Some(1536), Some(2.0), NetworkMode::NoNetwork)
    );
    assert_eq!(reading.config.agent.user.as_deref(), Some("7"));
    assert!(reading.unknown[0].message.ends_with("did you mean `timeout_sec`?"));
    let both = TaskConfig::parse(b"environment = {allow_internet = false, network_mode = 'public'}").unwrap();
    assert_eq!(both.environment.network.mode, NetworkMode::Public);
}

#[test]
fn a_step_inherits_all_but_the_verifiers_time_out() {
    let text = "agent = {timeout_sec = 5, user = 'a'}\nverifier = {timeout_sec = 9, env = {A = '1', B = '1'}}\nartifacts = ['/t']\n\
                steps = [{name = 's', agent.user = 'b', verifier.env.B = '2', artifacts = ['/s']}, {name = 't'}]";
    let files = ["tests/test.sh", "solution/solve.sh", "steps/s/tests/test.sh", "steps/s/solution/other.sh"];
    let [own, plain] = plan(text, &files).steps.try_into().unwrap();
    assert_eq!(
        (own.agent.timeout_sec, own.agent.user.as_deref(), own.verifier.timeout_sec),
        (Some(5.0), Some("b"), 600.0)
    );
    assert_eq!(own.verifier.env.values().collect::<Vec<_>>(), ["1", "2"]);
    assert_eq!(
        own.artifacts.iter().map(|artifact| &artifact.source).collect::<Vec<_>>(),
        ["/logs/artifacts", "/t", "/s"]
    );
    assert_eq!(
        (own.verifier.uploads, own.solution.script),
        (vec!["tests".to_owned(), "steps/s/tests".to_owned()], None)
    );
    assert_eq!(
        (plain.verifier.script.unwrap(), plain.solution.script.unwrap()),
        ("tests/test.sh".into(), "solution/solve.sh".into())
    );
}

#[test]
fn a_separate_verifier_takes_its_own_image_then_its_dockerfile_then_the_agents() {
    let verifier = |extra: &str, files: &[&str]| {
        let text =
            format!("environment = {{docker_image = 'agent', os = 'windows', network_mode = 'no-network'}}\n{extra}");
        let verifier = plan(&text, files).steps.remove(0).verifier;
        let container = verifier.separate.unwrap();
        (container.image, verifier.bundled_tests, container.config.os(), verifier.network.mode)
    };
    let own = verifier("verifier.environment.docker_image = 'own'", &["tests/Dockerfile"]);
    assert_eq!(own, (ImageSource::Prebuilt("own".into()), true, Os::Linux, NetworkMode::Public));
    let built = verifier("verifier.environment_mode = 'separate'", &["tests/Dockerfile"]);
    assert_eq!(built, (ImageSource::Dockerfile("tests/Dockerfile".into()), true, Os::Windows, NetworkMode::NoNetwork));
    let agents = verifier("verifier.environment.cpus = 1", &[]);
    assert_eq!(agents, (ImageSource::Prebuilt("agent".into()), false, Os::Windows, NetworkMode::Public));
    assert!(plan("", &["tests/Dockerfile"]).steps[0].verifier.separate.is_none());
}

#[test]
fn only_a_whole_value_is_a_template() {
    let table = |values: &[&str]| {
        values.iter().enumerate().map(|(at, value)| (at.to_string(), (*value).to_owned())).collect::<Variables>()
    };
    let lookup = |name: &str| (name == "SET").then(|| "x".to_owned());
    assert_eq!(
        template::expand(&table(&["${SET:-d}", "${NO:-d}", "${SET}/a"]), lookup),
        Ok(table(&["x", "d", "${SET}/a"]))
    );
    assert_eq!(template::expand(&table(&["${NO}", "${NO}"]), lookup), Err(vec!["NO".to_owned()]));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn a_damaged_file_gives_a_plan_and_problems_on_its_own_lines(
        (_, text) in prop::sample::select(cases()), at: prop::sample::Index, byte: u8, seconds: f64,
    ) {
        let mut bytes = text.into_bytes();
        bytes.insert(at.index(bytes.len() + 1), byte);
        let lines = bytes.iter().filter(|byte| b"\r\n".contains(byte)).count() as u32 + 1;
        let reading = TaskConfig::read(&bytes);
        prop_assert!(reading.errors.iter().chain(&reading.unknown).all(|problem| problem.line.is_none_or(|line| (1..=lines).contains(&line))));
        prop_assert!(!reading.config.plan(&|_| true).steps.is_empty());
        prop_assert!(duration(seconds).as_secs() < 1 << 25);
    }
}
