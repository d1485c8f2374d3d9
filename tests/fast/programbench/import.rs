//! `import programbench`.

use std::process::Command;

use programgen_test_support::programbench::{Size, import, inputs};
use programgen_test_support::{Folder, Output, Scratch, json};

const ARCHIVE: &str = "tests/branches/text.tar.gz";

fn imported(scratch: &Scratch, edit: impl FnOnce(&Folder)) -> (Output, Folder) {
    let (inputs, task) = (inputs(scratch, Size::Small), scratch.folder("the tâsk"));
    edit(&inputs);
    (import(&inputs, &task).run(), task)
}

#[test]
fn files_as_people_save_them_give_the_same_archives_and_categories() {
    let (clean, messy) = (Scratch::new(), Scratch::new());
    let (_, clean) = imported(&clean, |inputs| _ = inputs.write("suite/categories.json", r#"{"test_wrap": "text"}"#));
    let (output, messy) = imported(&messy, |inputs| {
        let script = "suite/text/eval/run.sh";
        inputs.write(script, format!("\u{feff}\r\n{}", inputs.read(script).replace('\n', "\r\n"))).chmod(script, 0o600);
        inputs.write("suite/Categories.JSON", "\u{feff}{\r\n\r\n\"test_wrap\": \"text\"}\r\n");
        inputs.write("suite/text/eval/tests/__pycache__/x.pyc", "").write("suite/text/eval/results.xml", "stale");
        inputs.copy(inputs.join("reckon"), "suite/text/executable");
    });
    output.exits(0).says("reckon, with 1 companion and the tests of numbers, text");
    assert_eq!(std::fs::read(messy.join(ARCHIVE)).unwrap(), std::fs::read(clean.join(ARCHIVE)).unwrap());
    for task in [clean, messy] {
        assert_eq!(task.json("generation.json")["programbench"]["categories"], json!({"test_wrap": "text"}));
    }
}

#[test]
fn companions_keep_their_place_beside_the_reference_and_the_guard_lists_its_hash() {
    let scratch = Scratch::new();
    let (inputs, task) = (inputs(&scratch, Size::Small), scratch.folder("task"));
    inputs.write("lib/deep/libx.so.1.0", "library").link("lib/deep/libx.so", "libx.so.1.0").write("lib/other", "no");
    scratch.write("elsewhere/words.txt", "words");
    let more = [inputs.join("lib/deep"), scratch.join("elsewhere/words.txt")];
    more.iter().fold(import(&inputs, &task), |call, path| call.arg("--companion").arg(path)).run().exits(0);

    let reference = &task.json("generation.json")["programbench"]["reference"];
    let names: Vec<_> = reference["companions"].as_object().unwrap().keys().collect();
    assert_eq!(names, ["lib/deep/libx.so", "lib/deep/libx.so.1.0", "units.table", "words.txt"]);
    assert_eq!(task.read("environment/oracle/reference/lib/deep/libx.so"), "library");
    let sum = Output::from(Command::new("sha256sum").arg(inputs.join("reckon")).output().unwrap()).stdout;
    assert!(task.read("tests/task.yaml").contains(&sum[..64]));
    assert!(!task.read("generation.json").contains(scratch.to_str().unwrap()));
}

#[test]
fn the_agent_is_offline_unless_a_flag_says_otherwise() {
    let scratch = Scratch::new();
    let (inputs, task) = (inputs(&scratch, Size::Small), scratch.folder("task"));
    let with = |flags: &[&str]| import(&inputs, &task).arg("--force").args(flags).run();
    let allowlist = "network_mode = \"allowlist\"\nallowed_hosts = [\"a.example.test\", \"*.example.test\"]";
    for (flags, lines) in [
        (&[][..], "network_mode = \"no-network\""),
        (&["--no-network"], "network_mode = \"no-network\""),
        (&["--agent-online"], "network_mode = \"public\""),
        (&["--allow-host", "a.example.test", "--allow-host", "*.example.test"], allowlist),
    ] {
        with(flags).exits(0);
        assert!(task.read("task.toml").contains(&format!("\n{lines}\n")), "{flags:?}");
    }
    with(&["--allow-host", "https://a.example.test/v1"]).exits(2).says("no scheme, port or path");
    with(&["--allow-host", "a.example.test", "--agent-online"]).exits(2).says("cannot be used with");
}

#[test]
fn bad_input_is_named_and_leaves_nothing() {
    type Edit = fn(&Folder) -> &Folder;
    let cases: [(Edit, &str); 11] = [
        (|inputs| inputs.remove("reckon"), "--reference"),
        (|inputs| inputs.write("reckon", "MZ"), "neither a Linux executable nor a script"),
        (|inputs| inputs.write("reckon", "#!/bin/sh\r\n"), "CRLF"),
        (|inputs| inputs.remove("units.table"), "--companion"),
        (|inputs| inputs.remove("suite/text/eval/run.sh").write("suite/text/eval/Run.sh", ""), "letter case matters"),
        (|inputs| inputs.write("suite/eval/run.sh", ""), "is a single branch"),
        (|inputs| inputs.remove("suite/text").remove("suite/numbers"), "holds no branch"),
        (|inputs| inputs.link("suite/text/eval/data", "../../numbers"), "is a link to something that is not in"),
        (|inputs| inputs.write("suite/categories.json", "{\n\"a\": 1}"), "line 2"),
        (|inputs| inputs.remove("docs/reckon.md"), "holds no file"),
        (|inputs| inputs.write("docs/demo", std::fs::read(inputs.join("reckon")).unwrap()), "is the reference itself"),
    ];
    for (edit, message) in cases {
        let scratch = Scratch::new();
        let (output, _) = imported(&scratch, |inputs| _ = edit(inputs));
        output.exits(2).says(message);
        assert_eq!(std::fs::read_dir(&scratch.0).unwrap().count(), 1, "{message}");
    }
}

#[test]
fn a_task_is_replaced_only_with_force() {
    let scratch = Scratch::new();
    let (_, task) = imported(&scratch, |_| {});
    task.write("instruction.md", "edited");
    import(&scratch.folder("inputs"), &task).run().exits(2).says("--force");
    assert_eq!(task.read("instruction.md"), "edited");
    scratch.remove("inputs/suite/numbers");
    import(&scratch.folder("inputs"), &task).arg("--force").run().exits(0);
    assert!(task.read("instruction.md").contains("compile.sh"));
    assert!(task.join(ARCHIVE).exists() && !task.join("tests/branches/numbers.tar.gz").exists());
}

#[test]
fn credentials_are_left_out_unless_they_are_named() {
    let scratch = Scratch::new();
    let (inputs, task) = (inputs(&scratch, Size::Small), scratch.folder("task"));
    inputs.write("docs/.env", "A=1").write("docs/demo.env", "A=1").write("suite/text/.netrc", "machine a");
    let output = import(&inputs, &task).arg("--include").arg(inputs.join("docs/demo.env")).run();
    output.exits(0).says("docs/.env is a file of").says("text/.netrc is a file of logins");
    assert!(task.join("environment/docs/demo.env").exists() && !task.join("environment/docs/.env").exists());
    let listing = Output::from(Command::new("tar").arg("-tzf").arg(task.join(ARCHIVE)).output().unwrap());
    assert!(!listing.says("run.sh").stdout.contains(".netrc"));
}
