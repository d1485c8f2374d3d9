//! Odd files and a failing machine: no hang, no crash, and no pass for what didn't run.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};

use programgen_test_support::{Output, Programgen, Scratch, Verification};

use super::{listing, probe, run, task};

/// Runs a shell script in a folder, with the program as `$0` and a cache of its own.
fn shell(scratch: &Scratch, script: &str) -> Command {
    let mut command = Command::new("sh");
    command.args(["-c", script]).arg(Programgen::binary()).current_dir(&***scratch).stdin(Stdio::null());
    command.envs(["XDG_CACHE_HOME", "XDG_DATA_HOME", "XDG_CONFIG_HOME"].map(|name| (name, scratch.join("home"))));
    command
}

#[test]
fn odd_entries_are_hashed_without_being_opened() {
    let scratch = Scratch::new();
    let task = task(&scratch, "task");
    std::fs::write(task.join(OsStr::from_bytes(b"caf\xe9")), "latin").unwrap();
    let _socket = std::os::unix::net::UnixListener::bind(task.join("socket")).unwrap();
    task.link("circle", "circle").remove("instruction.md");
    assert!(Command::new("mkfifo").arg(task.join("instruction.md")).status().unwrap().success());
    run(&scratch, "verify task --level quality --evidence e").exits(1).says("instruction.md");
    let manifest = scratch.json("e/manifest.json");
    assert!(manifest["files"]["caf\u{fffd}E9"].is_string() && manifest["links"]["circle"] == "circle");
    assert!(
        ["socket", "instruction.md"]
            .iter()
            .all(|name| manifest["permissions"][name].as_str().unwrap().starts_with('o'))
    );
    run(&scratch, "audit e --task task").exits(0);
}

#[test]
fn unreadable_files_and_a_read_only_task_are_named() {
    let scratch = Scratch::new();
    scratch.chmod("", 0o777);
    task(&scratch, "locked").write("notes/a", "").write("secret", "").chmod("secret", 0).chmod("notes", 0);
    task(&scratch, "read-only").chmod("", 0o555);
    // Root reads everything, so it runs a copy of the program as nobody.
    std::fs::copy(Programgen::binary(), scratch.join("programgen")).unwrap();
    let unprivileged = |arguments: &str| -> Output {
        let mut command = shell(&scratch, &format!("./programgen verify --level layout {arguments}"));
        if rustix::process::geteuid().is_root() {
            command.uid(65534).gid(65534);
        }
        command.output().unwrap().into()
    };
    let locked = unprivileged("locked --evidence e");
    assert!([1, 3].contains(&locked.says("no hash covers them: notes, secret").code));
    unprivileged("read-only").exits(2).says("--evidence");
    unprivileged("read-only --evidence f").exits(0);
    scratch.chmod("locked/notes", 0o755).chmod("read-only", 0o755);
}

#[test]
fn a_task_past_a_limit_is_unverified_under_a_memory_cap() {
    let scratch = Scratch::new();
    task(&scratch, "sound");
    task(&scratch, "deep").write(&format!("{}file", "d/".repeat(129)), "");
    std::fs::File::create(task(&scratch, "huge").join("data")).unwrap().set_len(1 << 40).unwrap();
    let capped = |name: &str| -> Output {
        shell(&scratch, &format!("ulimit -v 1048576 && exec \"$0\" verify {name} --level layout"))
            .output()
            .unwrap()
            .into()
    };
    capped("sound").exits(0);
    capped("deep").exits(3).says("nest more than 128 deep");
    capped("huge").exits(3).says("more than 64 GiB");
}

#[test]
fn a_task_that_changes_during_the_run_is_unverified() {
    let scratch = Scratch::new();
    let task = task(&scratch, "task");
    probe(&scratch, &["loop"]);
    let mut call =
        Programgen::new("verify task --level quality --evidence e --check probe.wasm".split(' ')).current_dir(&scratch);
    let mut child = call.0.stdout(Stdio::piped()).spawn().unwrap();
    // The probe keeps the run going for seconds after the task is hashed.
    while !scratch.join("e/raw/run.json").exists() && child.try_wait().unwrap().is_none() {
        std::thread::sleep(std::time::Duration::from_millis(2));
    }
    let text = task.read("instruction.md");
    task.write("instruction.md", "other").write("instruction.md", text);
    Output::from(child.wait_with_output().unwrap()).exits(3).says("the task changed during the run: instruction.md");
    assert_eq!(scratch.json("e/result.json")["checks"][0]["status"], "unverified");
}

#[test]
fn a_corrupt_or_shared_cache_changes_no_verdict() {
    let scratch = Scratch::new();
    let task = task(&scratch, "task");
    task.remove("instruction.md");
    let verify = || {
        Programgen::new(["verify", "--level", "layout"])
            .arg(&task)
            .env("XDG_CACHE_HOME", scratch.join("cache"))
            .verified()
    };
    let first = verify();
    let cache = scratch.folder("cache/programgen/compiled");
    let entry = listing(&cache).into_iter().find(|entry| entry.path.ends_with(".cwasm")).unwrap();
    let mut bytes = std::fs::read(cache.join(&entry.path)).unwrap();
    bytes[entry.size as usize / 4] ^= 0xff;
    cache.write(&entry.path, &bytes);
    assert_eq!(verify().result, first.result);
    assert_ne!(std::fs::read(cache.join(&entry.path)).unwrap(), bytes, "it is compiled again");

    cache.chmod("", 0o777);
    let shared = verify();
    shared.output.says("not a private folder");
    assert_eq!(shared.result, first.result);
}

#[test]
fn runs_at_once_on_one_task_keep_their_own_evidence() {
    let scratch = Scratch::new();
    let task = task(&scratch, "task");
    std::thread::scope(|scope| {
        (0..4).for_each(|_| drop(scope.spawn(|| _ = run(&scratch, "verify task --level quality").exits(0))))
    });
    let runs: Vec<_> = std::fs::read_dir(task.join(".programgen-verification/runs")).unwrap().flatten().collect();
    assert_eq!(runs.len(), 4);
    for evidence in runs {
        Programgen::new(["audit"]).arg(evidence.path()).arg("--task").arg(&task).run().exits(0);
    }
    Verification::of(&task, &["--level", "quality"]).is("passed");
}
