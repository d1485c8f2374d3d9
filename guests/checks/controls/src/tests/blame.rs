//! Whose fault an outcome is: the grader's, the agent's, the network's or the machine's.

use programgen_sdk::trials::testing::trial;
use programgen_sdk::trials::trial::{Attachment, Mount, MountKind};
use programgen_sdk::{Report, Status};

use super::{FAILING, Files, OFFLINE, ONE, PASSING, ZERO, edited, is, judge, one, subject, unverified};

const PYTHON: &str = "import helper\nassert open('/x).read()\n";
const SYNTAX: &str = "E     File \"/tests/test_a.py\", line 2\nE       assert open('/x).read()\nE       ^\nE   SyntaxError: unterminated";
const NO_HELPER: &str =
    "../tests/test_a.py:1: in <module>\n    import helper\nE   ModuleNotFoundError: No module named 'helper'";
const NO_PYTEST: &str = "/tests/test.sh: line 2: pytest: command not found";

/// `dummy` on a task with no solution, whose grader printed `log` and gave 0.
fn dummy(more: Files, log: &str) -> Report {
    let task = [&[("tests/test_a.py", PYTHON), ("tests/a.js", "const a = (;\n")], more].concat();
    judge("dummy", &subject(&task, &[("dummy", &trial("a"), &[ZERO, ("tests.log", log)])]))
}

#[test]
fn a_grader_that_cannot_load_fails_dummy() {
    let inline = [("tests/test.sh", "python3 - <<'END'\ndef (:\nEND\n")];
    for log in [
        SYNTAX,
        &SYNTAX.replace("/tests/", "/app/"),
        NO_HELPER,
        NO_PYTEST,
        "  File \"<stdin>\", line 1\n    def (:\n        ^\nSyntaxError: invalid syntax",
        "/usr/bin/python3: No module named pytest",
        "pytest: error: unrecognized arguments: --ctrf /logs/verifier/ctrf.json",
        "ERROR: file or directory not found: /tests/test_b.py",
        "python3: can't open file '/tests/check.py': [Errno 2] No such file or directory",
        "/tests/test.sh: line 3: syntax error: unexpected end of file",
        "/tests/test.sh: 2: .: cannot open /tests/lib.sh: No such file",
        "/tests/a.js:1\nconst a = (;\n           ^\n\nSyntaxError: Unexpected token ';'\n    at wrapSafe (node:internal)",
        "TAP version 13\n# Error: Cannot find module 'chai'\n# Require stack:\n# - /tests/a.js\nnot ok 1 - /tests/a.js\n1..1\n",
        "Error [ERR_MODULE_NOT_FOUND]: Cannot find module '/tests/help.mjs' imported from /tests/a.js",
    ] {
        let report = dummy(&inline, log);
        assert_eq!((report.status(), report.rules()), (Status::Failed, vec!["grader_broken"]), "{log}");
    }
    let finding = dummy(&[], SYNTAX).findings.remove(0);
    assert_eq!((finding.path.as_str(), finding.line), ("tests/test_a.py", Some(2)));
    is(&dummy(&[("tests/test.sh", "pytest /tests/test_a.py &>/dev/null")], ""), Status::Failed, &["grader_broken"]);
}

#[test]
fn the_absence_of_the_agents_work_is_no_fault() {
    let cases: [(Files, &str); 11] = [
        (&[("instruction.md", "Write /app/helper.py.")], NO_HELPER),
        (&[("solution/solve.sh", "touch helper.py")], NO_HELPER),
        (&[("environment/requirements.txt", "helper==1")], NO_HELPER),
        (&[], "/app/a.py:1: in <module>\n    import helper\nE   ModuleNotFoundError: No module named 'helper'"),
        (&[], "  File \"/app/a.py\", line 2\n    def (:\n        ^\nSyntaxError: invalid syntax"),
        (&[], "python3: can't open file '/app/a.py': [Errno 2] No such file or directory"),
        (&[], "/tests/test.sh: line 4: ((: > 3: syntax error: operand expected (error token is \"> 3\")"),
        (&[("instruction.md", "Install `slug`.")], "/tests/test.sh: line 2: slug: command not found"),
        (
            &[("tests/test.sh", "cp /app/a.sh /tests/b.sh; bash /tests/b.sh")],
            "bash: /tests/b.sh: No such file or directory",
        ),
        (&[], "Error: Cannot find module '/app/a'\nRequire stack:\n- /tests/a.js"),
        (
            &[],
            "file:///tests/a.js:1\nconst a = (;\n ^\nSyntaxError: The requested module '/app/a.mjs' does not provide",
        ),
    ];
    for (task, log) in cases {
        assert_eq!(dummy(task, log).status(), Status::Passed, "{log}");
    }
    unverified(&dummy(&[("instruction.md", "Install what is needed.")], NO_HELPER), "No module named 'helper'");
    unverified(&dummy(&[("instruction.md", "Use Python.")], &NO_PYTEST.replace("pytest", "python3")), "python3");
    let yaml = [("instruction.md", "Mend the YAML."), ("tests/test_a.py", "import yaml")];
    unverified(&dummy(&yaml, &NO_HELPER.replace("helper", "yaml")), "No module named 'yaml'");
    unverified(&dummy(&[], "/tests/test.sh: line 2: jq: command not found"), "jq");
}

#[test]
fn gold_shows_whether_a_solution_mends_the_grader() {
    let both = |gold: Files| {
        subject(&[], &[("dummy", &trial("a"), &[ZERO, ("tests.log", NO_PYTEST)]), ("gold", &trial("b"), gold)])
    };
    is(&judge("dummy", &both(&[ONE])), Status::Passed, &[]);
    is(&judge("dummy", &both(&[ZERO, FAILING])), Status::Passed, &[]);
    unverified(&judge("dummy", &both(&[ZERO, ("tests.log", NO_PYTEST), ("solution.log", OFFLINE)])), "pytest");
    for check in ["gold", "dummy"] {
        is(&judge(check, &both(&[ZERO, ("tests.log", NO_PYTEST)])), Status::Failed, &["grader_broken"]);
    }
}

#[test]
fn a_failed_download_is_blamed_only_for_what_it_can_explain() {
    let verdict = |check, script: &str, reward, log: &str| {
        let task = [("tests/test.sh", script), ("tests/test_a.py", PYTHON)];
        judge(check, &subject(&task, &[(check, &trial("a"), &[reward, ("tests.log", log)])])).status()
    };
    let (always, computed) = ("\necho 1 >/logs/verifier/reward.txt", "\necho $r >/logs/verifier/reward.txt");
    let probed = "command -v jq >/dev/null || apt-get install -y jq";
    let update = "W: Failed to fetch http://m/InRelease  Temporary failure resolving 'm'\nW: Some index files failed";
    let cases = [
        ("dummy", format!("{probed}{always}"), ONE, "", Status::Failed),
        ("dummy", format!("pip install a{always}"), ONE, OFFLINE, Status::Failed),
        ("dummy", format!("pip install a 2>/dev/null{computed}"), ONE, "", Status::Failed),
        ("dummy", format!("pip install a{computed}"), ONE, OFFLINE, Status::Unverified),
        ("dummy", probed.into(), ZERO, "", Status::Passed),
        ("dummy", "pip install -q pytest".into(), ZERO, NO_PYTEST, Status::Unverified),
        ("dummy", "pip install a".into(), ZERO, &format!("{OFFLINE}{SYNTAX}"), Status::Failed),
        ("gold", probed.into(), ZERO, "", Status::Failed),
        ("gold", probed.into(), ZERO, "E: Unable to locate package jq", Status::Unverified),
        ("gold", format!("{probed} &>/dev/null"), ZERO, "", Status::Failed),
        (
            "gold",
            format!("{probed} &>/dev/null"),
            ZERO,
            "/tests/test.sh: line 3: jq: command not found",
            Status::Unverified,
        ),
        ("gold", "pip install a".into(), ZERO, "Requirement already satisfied: a", Status::Failed),
        ("gold", "if true; then\n  wget -q https://example.org/a\nfi".into(), ZERO, "", Status::Unverified),
        ("gold", "apt-get update".into(), ZERO, update, Status::Failed),
        (
            "gold",
            "apt-get update".into(),
            ZERO,
            &format!("{update}\nE: Unable to locate package a"),
            Status::Unverified,
        ),
    ];
    for (check, script, reward, log, expected) in cases {
        assert_eq!(verdict(check, &script, reward, log), expected, "{check}: {script}: {log}");
    }
}

#[test]
fn a_tmpfs_of_the_task_that_fills_is_no_fault_of_the_machine() {
    let mut with_tmpfs = trial("a");
    with_tmpfs.containers[0].mounts.push(Mount { kind: MountKind::Tmpfs, target: "/small".into(), read_only: false });
    let gold = |line: &str| {
        one(
            "gold",
            &with_tmpfs,
            &[ZERO, ("tests.log", &format!("cp: error writing {line}: No space left on device\n"))],
        )
    };
    is(&gold("'/small/a'"), Status::Failed, &["wrong_solution"]);
    for elsewhere in ["'/app/small/a'", "'/smaller/a'", "'standard output'"] {
        unverified(&gold(elsewhere), "a tmpfs of the task or the engine's disk was full");
    }
}

#[test]
fn a_fault_of_the_machine_is_unverified_unless_the_verdict_stands_without_it() {
    let full = ("tests.log", "start\ncp: error writing '/app/a': No space left on device\n");
    for files in [&[ZERO, full][..], &[full]] {
        unverified(&one("gold", &trial("a"), files), "disk was full");
        unverified(&one("dummy", &trial("a"), files), "disk was full");
    }
    let rerun = subject(&[], &[("gold", &trial("a"), &[ONE, PASSING]), ("rerun", &trial("b"), &[ZERO, FAILING, full])]);
    is(&judge("rerun", &rerun), Status::Unverified, &["control_stopped"]);
    is(&one("gold", &trial("a"), &[ONE, full]), Status::Passed, &[]);
    is(&one("dummy", &trial("a"), &[ONE, full]), Status::Failed, &["dummy_scores"]);
    let quoted = ("tests.log", "E   assert 'No space left on device' in ''");
    is(&one("gold", &trial("a"), &[ZERO, quoted]), Status::Failed, &["wrong_solution"]);

    let killed = |out_of_memory| {
        edited(|trial| {
            let solution = trial.steps[0].solution.as_mut().unwrap();
            (solution.exit_code, solution.out_of_memory) = (Some(137), out_of_memory);
        })
    };
    unverified(&one("gold", &killed(false), &[ZERO]), "was killed");
    is(&one("gold", &killed(true), &[ZERO]), Status::Failed, &["out_of_memory"]);
}

#[test]
fn a_503_is_an_outage_only_for_a_script_that_was_online() {
    let files = [ZERO, ("solution.log", "curl: (22) The requested URL returned error: 503")];
    is(&one("gold", &trial("a"), &files), Status::Failed, &["wrong_solution"]);
    let outside = vec![Attachment { name: "bridge".into(), internal: false }];
    let online = edited(|trial| trial.steps[0].solution.as_mut().unwrap().networks = outside);
    let mut subject = subject(&[], &[("gold", &online, &files)]);
    subject.policy.controls.solution_network = true;
    unverified(&judge("gold", &subject), "error: 503");
}

#[test]
fn a_test_of_speed_alone_does_not_fail_the_solution() {
    let log = |reasons: &[&str]| {
        let whole: String = reasons.iter().map(|reason| format!("E       AssertionError: {reason}\n")).collect();
        let cut: String = (0..reasons.len()).map(|at| format!("FAILED t.py::test_{at} - As...\n")).collect();
        let title = |text: &str| format!("======== {text} ========\n");
        let (start, summary) = (title("test session starts"), title("short test summary info"));
        format!("{start}{whole}{summary}{cut}{}", title(&format!("{} failed in 1.00s", reasons.len())))
    };
    let gold = |reasons: &[&str]| one("gold", &trial("a"), &[ZERO, ("tests.log", &log(reasons))]);
    unverified(&gold(&["expected parallel to be faster"]), "only tests of speed fail");
    assert_eq!(gold(&["expected parallel to be faster", "wrong sum"]).status(), Status::Failed);

    let slow = r#"<testsuite><testcase classname="t" name="a"><failure message="too slow"/></testcase></testsuite>"#;
    let runs =
        subject(&[], &[("gold", &trial("a"), &[ONE, PASSING]), ("rerun", &trial("b"), &[ZERO, (PASSING.0, slow)])]);
    unverified(&judge("rerun", &runs), "too slow");
}
