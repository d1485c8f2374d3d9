//! A reference does what the agent's tools did. These run the tests' own commands in a scratch folder.

use std::os::unix::fs::PermissionsExt;

use programgen_test_support::{Folder, Programgen, Scratch, Value, json};

use super::{import, solved};

/// Imports the task `a`, and runs its reference in `work`.
#[track_caller]
fn solve(scratch: &Scratch) -> Folder {
    assert!(import(scratch, "")["a"]["reason"].is_null());
    let work = scratch.folder("work");
    std::fs::create_dir_all(&work).unwrap();
    // A container starts with default signals, but tests that were started in the background ignore Ctrl-C.
    let solve = Programgen::through("env", ["--default-signal=INT"]).arg(scratch.join("refs/a/solve.sh"));
    solve.current_dir(&work).run().exits(0);
    work
}

#[track_caller]
fn repeat(scratch: &Scratch, agent: &str, calls: &Value) -> Folder {
    solved(scratch, "a", agent).did(calls);
    let work = solve(scratch);
    assert_eq!(scratch.json("refs/a/origin.json")["cautions"], json!([]));
    work
}

#[test]
fn a_shell_keeps_only_what_the_agents_shell_kept() {
    let calls = json!([
        ["bash", {"command": "mkdir sub; cd sub; export WORD=kept; exit 3"}],
        ["bash", {"command": "if then ' # A syntax error ends only this command."}],
        ["bash", {"command": "cat; echo \"[$WORD]\" >out"}],
    ]);
    for (agent, place) in [("mini-swe-agent", "out"), ("claude-code", "sub/out")] {
        assert_eq!(repeat(&Scratch::new(), agent, &calls).read(place), "[]\n");
    }
}

#[test]
fn text_is_written_and_replaced_byte_for_byte() {
    let scratch = Scratch::new();
    let odd = "$(touch ran) `touch ran` 'a' \"b\" \\n \\ & * [x] é\r\n\t\u{1b}[2J\u{85}\n\n";
    let long = "a line of some length\n".repeat(20_000);
    let calls = json!([
        ["Write", {"file_path": "new folder/-it's", "content": odd}],
        ["write", {"filePath": "edited", "content": format!("x {odd} x")}],
        ["Edit", {"file_path": "edited", "old_string": odd, "new_string": format!("<{odd}>")}],
        ["Edit", {"file_path": "edited", "old_string": "x", "new_string": "twice, so not at all"}],
        ["Edit", {"file_path": "edited", "old_string": "<", "new_string": "no"}, "<tool_use_error>Read it first"],
        ["write_file", {"file_path": "long", "content": format!("{long}end\n")}],
        ["replace", {"file_path": "long", "old_string": "end", "new_string": "END"}],
        ["str_replace_editor", {"command": "create", "path": "lines", "file_text": "a\nc\nc\n"}],
        ["str_replace_editor", {"command": "insert", "path": "lines", "insert_line": 1, "new_str": "b"}],
        ["MultiEdit", {"file_path": "lines", "edits": [
            {"old_string": "c", "new_string": "d", "replace_all": true}, {"old_string": "a\n", "new_string": ""},
        ]}],
        ["swe_agent_action", {"raw_action": "str_replace_editor str_replace lines --old_str b --new_str 'B b'"}],
    ]);
    let work = repeat(&scratch, "agent", &calls);
    assert_eq!(work.read("new folder/-it's"), odd);
    assert_eq!(work.read("edited"), format!("x <{odd}> x"));
    assert!(work.read("long") == format!("{long}END\n"));
    assert_eq!(work.read("lines"), "B b\nd\nd\n");
    assert!(!work.join("ran").exists() && !scratch.read("refs/a/solve.sh").contains(['\r', '\u{1b}']));
}

#[test]
fn a_patch_applies_whole_or_not_at_all() {
    let scratch = Scratch::new();
    scratch
        .write("work/code", "def a():\n    pass\n\ndef b():  \n    pass\n")
        .write("work/gone", "")
        .write("work/old", "1\n");
    let patch = |body: &str| format!("*** Begin Patch\n{body}\n*** End Patch\n");
    let changes = "*** Update File: code\n@@ def b():\n-    pass\n+    return '*'\n*** Delete File: gone\n\
        *** Add File: sub/new\n+one\n+\n*** Update File: old\n*** Move to: moved\n@@\n 1\n+2\n*** End of File";
    let by_command = format!("apply_patch <<'END'\n{}END", patch("*** Update File: new\n@@\n-one\n+two"));
    let calls = json!([
        ["apply_patch", {"input": patch(changes)}],
        ["shell", {"command": ["bash", "-c", by_command], "workdir": "sub"}],
        ["shell", {"command": ["apply_patch", patch("*** Add File: never\n+a\n*** Update File: code\n@@\n-absent")]}],
    ]);
    let work = repeat(&scratch, "codex", &calls);
    assert_eq!(work.read("code"), "def a():\n    pass\n\ndef b():  \n    return '*'\n");
    assert_eq!([work.read("sub/new"), work.read("moved")], ["two\n\n", "1\n2\n"]);
    assert!(["gone", "old", "never"].iter().all(|name| !work.join(name).exists()));
}

#[test]
fn a_command_that_never_ended_does_not_hold_up_the_rest() {
    let running = |number: u8| format!("Process running with session ID {number}\nOutput:\n");
    let calls = json!([
        ["bash", {"command": "sleep 900", "timeout": 1000}, "Command timed out after 1s"],
        ["exec_command", {"cmd": "sleep 2; echo built >made", "yield_time_ms": 250}, running(7)],
        ["write_stdin", {"session_id": 7, "chars": ""}, "Process exited with code 0"],
        ["exec_command", {"cmd": "sleep 900", "yield_time_ms": 250}, running(8)],
        ["write_stdin", {"session_id": 8, "chars": "\u{3}"}],
        ["bash", {"command": "cp made copied"}],
    ]);
    assert_eq!(repeat(&Scratch::new(), "agent", &calls).read("copied"), "built\n");
}

#[test]
fn artifacts_return_to_their_places() {
    let scratch = Scratch::new();
    let work = scratch.folder("work");
    work.write("app/removed", "").write("app/tool", "old").write("app/was a file", "").write("private", "private");
    let [app, single] = ["app", "out/single"].map(|name| work.join(name).display().to_string());
    let trial = solved(&scratch, "a", "oracle");
    let stored = trial.collected(&[&app, &single]).0.folder(&format!("artifacts{}", work.display()));
    stored.write("app/.hidden", "h").write("app/was a file/now", "n").write("out/single", "s");
    stored.write("app/tool", "new").chmod("app/tool", 0o4700).link("app/link", work.join("private"));
    solve(&scratch);
    assert_eq!(
        ["app/.hidden", "app/was a file/now", "out/single", "app/tool"].map(|file| work.read(file)),
        ["h", "n", "s", "new"]
    );
    assert_eq!(work.join("app/tool").metadata().unwrap().permissions().mode() & 0o7777, 0o755);
    assert_eq!(work.join("app/link").read_link().unwrap(), work.join("private"));
    assert!(!work.join("app/removed").exists());
    assert!(scratch.join("refs/a/artifacts/1/link").symlink_metadata().is_err());
}
