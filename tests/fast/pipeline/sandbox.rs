use std::net::TcpListener;
use std::time::Duration;

use programgen_sandbox::{Fault, Limits, Request, Sandbox};
use programgen_test_support::{Programgen, Scratch, Verification, json, repository};

use super::{listing, probe, run, task};

/// Verifies the task in `scratch` with the probe's checks and settings.
fn probed(scratch: &Scratch, names: &[&str], settings: &str) -> Verification {
    probe(scratch, names);
    scratch.write("policy.toml", format!("[[check]]\npath = 'probe.wasm'\n[check.settings]\n{settings}"));
    let call = Programgen::new(["verify", "task", "--level", "quality", "--config", "policy.toml"]);
    call.current_dir(scratch).env("SECRET", "hidden").verified()
}

fn with_task() -> Scratch {
    let scratch = Scratch::new();
    task(&scratch, "task");
    scratch
}

#[test]
fn files_that_belong_to_no_finding_leave_no_verdict() {
    let scratch = with_task();
    for (listed, cause) in [("{ 0 = ['a'] }", "names no finding with 0"), ("['a']", "must map positions")] {
        probed(&scratch, &["settings"], &format!("'programgen:files' = {listed}")).unverified("probe-settings", cause);
    }
}

#[test]
fn a_guest_has_nowhere_to_write() {
    let scratch = with_task();
    let before = listing(&scratch.join("task"));
    assert_eq!(probed(&scratch, &["write"], "").check("probe-write")["metrics"], json!({"folders": 0, "created": 0}));
    assert_eq!(listing(&scratch.join("task")), before);
}

#[test]
fn a_guest_reaches_no_socket() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    listener.set_nonblocking(true).unwrap();
    let run = probed(&with_task(), &["socket"], &format!("port = {}", listener.local_addr().unwrap().port()));
    let outcomes = run.check("probe-socket")["metrics"].as_object().unwrap();
    assert!(outcomes.len() == 3 && outcomes.values().all(|outcome| outcome != "allowed"), "{outcomes:?}");
    assert!(listener.accept().is_err());
}

#[test]
fn a_guest_reads_only_what_the_manifest_names() {
    let scratch = with_task();
    scratch
        .write("secret", "hidden")
        .write("task/inside", "shown")
        .write("task/.programgen-verification/old", "hidden");
    scratch.link("task/up", "../secret").link("task/absolute", scratch.join("secret")).link("task/alias", "inside");
    let absolute = format!("task:{}", scratch.join("secret").display());
    let refused = [
        "task:../secret",
        &absolute,
        "task:up",
        "task:absolute",
        "task:.programgen-verification/old",
        "evidence:../../secret",
        "host:secret",
    ];
    let run = probed(&scratch, &["read"], &format!("paths = {}", json!([&refused[..], &["task:alias"]].concat())));
    let mut expected = json!({"task:alias": "shown"});
    refused.iter().for_each(|place| expected[place] = json!(null));
    assert_eq!(run.check("probe-read")["metrics"], expected);
    assert_eq!(run.evidence.json("raw/judged/reads.json")["probe-read"], json!({"task": ["inside"]}));
}

#[test]
fn a_guest_sees_no_variable_no_time_and_the_same_random_bytes() {
    let scratch = with_task();
    let [first, second] = [(); 2].map(|()| probed(&scratch, &["world"], "").check("probe-world")["metrics"].clone());
    assert_eq!(
        first,
        json!({"variables": [], "arguments": [], "clock": 0, "monotonic": 0, "random": second["random"]})
    );
}

#[test]
fn each_fault_costs_its_own_check_and_no_other() {
    let faults = [
        ("loop", "ran out of fuel"),
        ("fill", "ran out of fuel"),
        ("memory", "more than 512 MiB"),
        ("recurse", "crashed"),
        ("trap", "last words"),
        ("exit", "crashed"),
        ("flood", "gave no verdict"),
        ("bad-metrics", "not a JSON object"),
    ];
    let names = [&faults.map(|(name, _)| name)[..], &["pass", "handles"]].concat();
    let run = probed(&with_task(), &names, "");
    for (name, cause) in faults {
        run.unverified(&format!("probe-{name}"), cause);
    }
    run.is("unverified").passed("layout").passed("task-health").passed("probe-pass");
    assert_eq!(run.check("probe-handles")["metrics"]["open"], 512);
    assert!(run.check("probe-trap")["reason"].as_str().unwrap().len() < 5000);
    assert!(run.result["certificate"].is_null());
}

#[test]
fn the_wall_clock_ends_a_guest_that_has_fuel_left() {
    let limits = Limits { fuel: u64::MAX, max_fuel: u64::MAX, wall_clock: Duration::from_secs(1), ..Limits::default() };
    let wasm = std::fs::read(repository().join("fixtures/components/probe.wasm")).unwrap();
    let guest = Sandbox::new(None, limits).unwrap().load(&wasm, programgen_tree::Digest::of(&wasm)).unwrap();
    let [task_name, task_kind, policy, options, settings] = Default::default();
    let archives = programgen_sandbox::ArchiveFormats::All;
    let request = Request { check: "loop".into(), task_name, task_kind, policy, options, settings, archives };
    assert_eq!(guest.run(&request, &Default::default()).answer.err(), Some(Fault::Time(1)));
}

#[test]
fn text_from_a_check_or_a_task_stays_text_in_the_terminal() {
    let scratch = with_task();
    probe(&scratch, &["fail"]);
    scratch.write("task/instruction.md", "Do \x1b]0;title\x07 this\n");
    scratch
        .write("policy.toml", "[[check]]\npath = 'probe.wasm'\nsettings = { message = \"a\\u001b[2J\\npassed: all\" }");
    let output = run(&scratch, "verify task --level quality --config policy.toml");
    output.exits(1).says("a\\u{1b}[2J").says("--> instruction.md:1").says(">    1 | Do \\u{1b}]0;title\\u{7} this");
    assert!(!output.stdout.contains('\x1b') && !output.stdout.contains("\npassed"));
}
