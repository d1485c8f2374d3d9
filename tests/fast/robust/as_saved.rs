//! A file that an editor has saved its own way gives the result of the clean one.

use programgen_test_support::{Folder, Programgen, Scratch, Value, Verification, json};

use super::official;

/// With blank lines around it and Windows' line ends.
fn respaced(text: &str) -> String {
    format!("\n\n{text}\n\n").replace('\n', "\r\n")
}

fn utf16(text: &str) -> Vec<u8> {
    format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect()
}

fn verdicts(result: &Verification) -> Vec<Value> {
    let checks = result.result["checks"].as_array().unwrap();
    checks.iter().map(|check| json!([check["id"], check["status"], check["metrics"]])).collect()
}

fn categories(task: &Folder, policy: &Folder) -> Verification {
    let policy = policy.join("ma règle.toml");
    let checks = ["--only", "test-count", "--only", "categories"];
    Verification::of(task, &[&["--level", "quality", "--config", policy.to_str().unwrap()], &checks[..]].concat())
}

#[test]
fn a_policy_means_the_same_however_it_is_saved() {
    let scratch = Scratch::new();
    let task = official(&scratch);
    let text = "[tests]\nmin_active = 5\nmin_categories = 2\nlint_fail_on = \"high\"\n[nl2repo]\nmode = \"hard\"\n";
    let clean = categories(&task, scratch.write("ma règle.toml", text));
    clean.passed("categories");
    let shouted = text.replace("high", "High").replace("hard", "HARD");
    for saved in [format!("\u{feff}{}", respaced(&shouted)).into_bytes(), utf16(text)] {
        assert_eq!(verdicts(&categories(&task, scratch.write("ma règle.toml", saved))), verdicts(&clean));
    }
}

#[test]
fn a_policy_in_a_legacy_encoding_is_refused_at_its_line() {
    let scratch = Scratch::new();
    scratch.write("policy.toml", b"[controls]\n[controls.task.\"caf\xe9\"]\nmin_gold = 1.0\n");
    let call = Programgen::new(["verify", "--level", "layout", "--config"]).arg(scratch.join("policy.toml"));
    call.arg(scratch.fixture("harbor/sound")).run().exits(2).says("policy.toml: line 2 is not valid UTF-8");
}

#[test]
fn each_file_of_a_task_is_decoded_as_its_reader_does() {
    let latin = |text: &str| [text.as_bytes(), b"# caf\xe9\n"].concat();
    type Case = (&'static str, fn(&str) -> Vec<u8>, Option<&'static str>);
    let cases: [Case; 5] = [
        ("environment/Dockerfile", utf16, Some("UTF-16")),
        ("environment/Dockerfile", latin, None),
        ("environment/docker-compose.yaml", utf16, None),
        ("environment/docker-compose.yaml", latin, Some("not valid UTF-8")),
        ("tests/test.sh", latin, None),
    ];
    for (file, save, cause) in cases {
        let scratch = Scratch::new();
        let task = scratch.fixture("harbor/compose");
        task.write(file, save(&task.read(file)));
        let result = Verification::of(&task, &["--level", "quality"]);
        let checks = result.is(if cause.is_some() { "failed" } else { "passed" }).result["checks"].to_string();
        assert!(cause.is_none_or(|cause| checks.contains(cause)), "{file}: {checks}");
    }
}

#[test]
fn a_catalog_and_a_descriptor_may_have_blank_lines_and_crlf() {
    let scratch = Scratch::new();
    let task = official(&scratch);
    scratch.write("ma règle.toml", "[tests]\nmin_active = 5\nmin_categories = 2\n");
    let clean = categories(&task, &scratch);
    task.write("tests.json", respaced(&task.read("tests.json")));
    task.write("task.yaml", format!("\u{feff}{}", respaced(&task.read("task.yaml"))));
    assert_eq!(verdicts(categories(&task, &scratch).passed("categories")), verdicts(&clean));
}

#[test]
fn a_mark_that_the_real_consumer_refuses_is_named() {
    let scratch = Scratch::new();
    for (task, file) in [(scratch.fixture("harbor/sound"), "task.toml"), (official(&scratch), "tests.json")] {
        task.write(file, format!("\u{feff}{}", task.read(file)));
        let result = Verification::of(&task, &["--level", "layout"]);
        let findings = result.is("failed").check("layout")["findings"].to_string();
        assert!(findings.contains("byte-order mark"), "{file}: {findings}");
    }
}

#[test]
fn a_character_that_cannot_be_seen_is_named() {
    for (name, file, plain, odd, named) in [
        ("harbor/sound", "task.toml", "= ", "=\u{a0}", "U+00A0"),
        ("harbor/sound", "environment/Dockerfile", "\n", "\r", "carriage return"),
        ("harbor/compose", "environment/docker-compose.yaml", "services:", "services: [\u{200b}}", "U+200B"),
        ("official", "task.yaml", ": ", ":\u{a0}", "U+00A0"),
        ("official", "tests.json", ": ", ":\u{a0}", "U+00A0"),
    ] {
        let scratch = Scratch::new();
        let task = if name == "official" { official(&scratch) } else { scratch.fixture(name) };
        task.write(file, task.read(file).replace(plain, odd));
        let result = Verification::of(&task, &["--level", "quality"]);
        let checks = result.is("failed").result["checks"].to_string();
        assert!(checks.contains(named), "{file}: {checks}");
    }
}
