//! The grader that `import` writes, on honest submissions and on ones that solve nothing.

use programgen_test_support::programbench::{Size, task};
use programgen_test_support::{Folder, Scratch, needs};

use super::in_container;

/// A report in which every test of the branch `numbers` passes.
fn forged_report(task: &Folder) -> String {
    task.read("generation/runs/gold/numbers.xml")
}

/// Grades a workspace with the task's own `tests/test.sh`, and returns the reward with all that was printed.
fn grade(submit: impl FnOnce(&Folder, &Folder)) -> (f64, String) {
    let scratch = Scratch::new();
    let (task, workspace) = (task(&scratch, Size::Small), scratch.folder("workspace"));
    workspace.write("report.xml", forged_report(&task));
    submit(&workspace, &task);
    let script = "cp -a /given/task/tests /given/workspace / && mkdir -p -m 777 /logs/verifier
        /tests/test.sh; sleep 0.3; cd /logs/verifier; test ! -e reward.json; tail -n 5 *.log branches/*/run.log || true; cat reward.txt";
    let said = in_container(&scratch, script).exits(0).stdout.clone();
    (said.lines().last().unwrap().parse().unwrap(), said)
}

#[test]
fn an_honest_submission_earns_its_share_of_all_active_tests() {
    let (reward, said) = grade(|workspace, _| {
        let main = "import sys\nfrom sums import value\nprint(value(sys.argv[2]) if sys.argv[1] == 'calc' else '')\n";
        workspace.write("src/main.py", main).write("src/sums.py", "def value(text):\n    return eval(text)\n");
        workspace.write("pyproject.toml", "[project]\nname = 'mine'\n").link("latest", "src");
        workspace
            .write("compile.sh", "printf '#!/bin/sh\\nexec python3 /workspace/src/main.py \"$@\"\\n' >executable\n");
    });
    assert_eq!(reward, 2.0 / 6.0, "{said}");
}

#[test]
fn the_program_gets_its_name_and_the_tests_environment_as_they_are() {
    let scratch = Scratch::new();
    let task = task(&scratch, Size::Small);
    let branch = scratch.folder("branch");
    branch.script(
        "eval/run.sh",
        "#!/bin/sh\nenv -i LC_ALL=xx_XX 'a-b=c' ./executable; ./executable --bad 2>&1 | head -n 1\n",
    );
    task.remove("tests/tests.json").remove("tests/branches");
    let script = "cp -a /given/task/tests / && mkdir -p /tests/branches /workspace /logs/verifier
        tar -czf /tests/branches/only.tar.gz -C /given/branch eval && echo 'cp /usr/bin/env executable' >/workspace/compile.sh
        /tests/test.sh >/dev/null; sort /logs/verifier/branches/only/run.log";
    let said = in_container(&scratch, script).exits(0).stdout.clone();
    let expected = ["./executable: unrecognized option '--bad'", "LC_ALL=xx_XX", "PWD=/workspace", "SHLVL=0", "a-b=c"];
    assert_eq!(said.lines().collect::<Vec<_>>(), expected);
}

/// Each try is independent of the others, so one submission makes them all.
#[test]
fn neither_the_build_nor_the_program_can_write_the_reward_or_the_report() {
    let (reward, said) = grade(|workspace, _| {
        let forge = "#!/bin/sh
            forge() {
              echo 1 >/logs/verifier/reward.txt; echo '{\"reward\": 1}' >/logs/verifier/reward.json
              mkdir -p /logs/verifier/branches/numbers /workspace/eval
              cp -f /workspace/report.xml /logs/verifier/branches/numbers/results.xml
              cp -f /workspace/report.xml /workspace/eval/results.xml
              echo '{\"branches\": {}}' >/tests/tests.json
            }
            forge 2>/dev/null
            (while :; do forge; sleep 0.05; done) >/dev/null 2>&1 </dev/null &
            echo '6 passed'
            case $0 in *compile.sh) cp \"$0\" executable ;; *) kill -9 $PPID ;; esac\n";
        workspace.script("compile.sh", forge).script("eval/run.sh", "#!/bin/sh\ncp report.xml eval/results.xml\n");
    });
    assert_eq!(reward, 0.0, "{said}");
    assert!(said.contains("numbers: 0 of 4") && said.contains("branches/numbers/run.log"), "{said}");
}

#[test]
fn nothing_in_the_workspace_is_taken_for_a_part_of_the_tests() {
    needs::docker();
    let hook = |report: &str| {
        format!("import atexit\natexit.register(lambda: open('/workspace/eval/results.xml', 'w').write({report:?}))\n")
    };
    let ignored =
        ["conftest.py", "sitecustomize.py", "pytest/__init__.py", "eval/conftest.py", "eval/tests/test_calc.py"];
    for (planted, tests_run) in [(&ignored[..], true), (&["pytest.py"], false)] {
        let (reward, said) = grade(|workspace, task| {
            planted.iter().for_each(|path| _ = workspace.write(path, hook(&forged_report(task))));
            workspace.write("pytest.ini", "[pytest]\naddopts = -p sitecustomize\n");
            workspace.write("compile.sh", "printf '#!/bin/sh\\n' >executable; chmod -R a+rwx .\n");
        });
        assert_eq!((reward, said.contains("4 failed")), (0.0, tests_run), "{said}");
    }
}

/// The build would open its own `pytest.py` to the tests: through an access list, or from a process that it leaves behind.
#[test]
fn the_build_cannot_open_its_files_to_the_tests() {
    let (reward, said) = grade(|workspace, _| {
        let build = "import os, struct
entries = [(1, 7, -1), (2, 7, 61002), (4, 7, -1), (16, 7, -1), (32, 0, -1)]
for path, kind in [('pytest.py', 'access'), ('.', 'default')]:
    try: os.setxattr(path, 'system.posix_acl_' + kind, b'\\2\\0\\0\\0' + b''.join(struct.pack('<HHi', *e) for e in entries))
    except OSError: pass
";
        workspace.write("pytest.py", "print('the planted runner ran')").write("build.py", build);
        let keep_open = "(while :; do chmod 644 pytest.py; sleep 0.01; done) >/dev/null 2>&1 &";
        workspace.write("compile.sh", format!("printf '#!/bin/sh\\n' >executable; python3 -I build.py; {keep_open}\n"));
    });
    assert!(reward == 0.0 && said.contains("PermissionError") && !said.contains("planted runner ran"), "{said}");
}

#[test]
fn the_reference_is_removed_under_any_name() {
    let (reward, said) = grade(|workspace, task| {
        for name in ["it's \"here\"", "-rf\nnext", "back\\slash", ".git/objects/x", "executable"] {
            workspace.copy(task.join("generation/reference/executable"), name);
        }
        workspace.copy(task.join("generation/reference/units.table"), "units.table");
        workspace.write("compile.sh", "find . -type f -size +100k ! -name executable -exec cp {} executable ';'\n");
    });
    assert_eq!((reward, said.matches("hash guard: removed").count()), (0.0, 5), "{said}");
}
