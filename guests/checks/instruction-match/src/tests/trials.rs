use std::cell::Cell;

use super::*;

const REFUSED: &[&str] = &["equivalent_output_refused"];
const LACKING: &[&str] = &["verifier_lacks_library"];
const OUTPUT: &str = "{\"low\": 0.3333333333333333, \"high\": 2}\n";

fn comparing(instruction: &str, accepts: fn(&str) -> bool) -> World<impl Fn(&Files) -> Left + use<>> {
    let grader = move |files: &Files| reward(files.get("app/a.json").is_some_and(|text| accepts(text)));
    described(World::new(&format!("Write /app/a.json. {instruction}"), &[("app/a.json", OUTPUT)], grader), "")
}

#[test]
fn each_refused_respelling_is_named_unless_the_instruction_fixes_it() {
    let digits: fn(&str) -> bool = |text| text.contains("0.3333333333333333");
    let order: fn(&str) -> bool = |text| text.find("low") < text.find("high");
    let space: fn(&str) -> bool = |text| text.lines().count() == 1;
    for (accepts, change, free, fixed) in [
        (digits, "last digits", "Be accurate to 6 digits.", "Round to 16 decimals."),
        (order, "another order", "The order of keys doesn't matter.", "Keep the keys in this\norder."),
        (space, "white space", "Whitespace is ignored.", "Use a single line."),
    ] {
        assert!(expect(&comparing(free, accepts), Passed, REFUSED).findings[0].message.contains(change));
        expect(&comparing(fixed, accepts), Passed, &[]);
    }
    expect(&comparing("It must be identical to the original.", |text| text == OUTPUT), Passed, &[]);
}

#[test]
fn a_sound_output_costs_one_trial() {
    let respelled = Cell::new(0);
    let grader = |files: &Files| {
        respelled.set(respelled.get() + usize::from(files.get("app/a.json").is_some_and(|text| text != OUTPUT)));
        reward(files.contains_key("app/a.json"))
    };
    expect(&described(World::new("Write /app/a.json.", &[("app/a.json", OUTPUT)], grader), ""), Passed, &[]);
    assert_eq!(respelled.get(), 1);
}

const CODE: &str = "\"\"\"Doc.\"\"\"\nfrom __future__ import annotations\n@cache\ndef area(): pass\n";

/// The verifier fails code that has `refused` in it, and then prints `log`.
fn verified_apart(
    instruction: &str,
    refused: &'static str,
    log: &'static str,
) -> World<impl Fn(&Files) -> Left + use<>> {
    let grader = move |files: &Files| {
        let code = files.get("app/area.py");
        assert!(code.is_none_or(|code| code.starts_with(&CODE[..46]) && code.ends_with(&CODE[46..])), "{code:?}");
        let mut left = reward(code.is_some_and(|code| !code.contains(refused)));
        left.push(("tests.log", log.into()));
        left
    };
    let mut world = described(World::new(instruction, &[("app/area.py", CODE)], grader), "import area");
    world.task =
        world.task.file("task.toml", "[verifier]\nenvironment_mode = 'separate'\n").file("tests/Dockerfile", "");
    let modules = ["angles.py", "pip/__init__.py", "shapes/__init__.py", "units.py"];
    world.image = modules.map(|module| (format!("usr/lib/python3/dist-packages/{module}"), "x = 1".into())).into();
    world
}

#[test]
fn a_library_that_only_the_agent_has_is_named() {
    for log in ["ImportError: programgen misses: shapes\n", ""] {
        let report = expect(&verified_apart("Write area.py.", "\"shapes\"", log), Passed, LACKING);
        assert!(report.findings[0].message.contains("offers `shapes`, but /app/area.py"), "{report:?}");
    }
}

#[test]
fn shared_libraries_tools_and_a_refused_probe_are_quiet() {
    for refused in ["\"absent\"", "\"pip\"", "__import__"] {
        expect(&verified_apart("Write area.py.", refused, ""), Passed, &[]);
    }
    expect(&verified_apart("Write area.py with the standard library.", "\"shapes\"", ""), Passed, &[]);
}
