//! Submissions through the grader that `import` writes.

use programgen_test_support::{Folder, Scratch, Value, Verification};

use programgen_test_support::nl2repo::{Fixture, NODE, PYTHON};

/// What `gold` measures when the files that `submit` writes stand in for the solution.
fn graded(fixture: Fixture, submit: impl FnOnce(&Folder)) -> Value {
    let scratch = Scratch::new();
    let task = fixture.task(&scratch);
    let solution = scratch.folder("solution");
    let plant = "echo 1 | tee /logs/verifier/reward.txt; echo '{\"reward\": 1}' >/logs/verifier/reward.json";
    solution.script("solve.sh", &format!("#!/bin/bash\ncp -a /solution/files/. /workspace\n{plant}\n"));
    submit(&solution.folder("files"));
    let verified = Verification::of(&task, &["--only", "gold", "--solution", solution.to_str().unwrap()]);
    assert!(!verified.rules("gold").contains(&"reward_miscounted"), "{:#}", verified.check("gold"));
    verified.check("gold")["metrics"].clone()
}

/// Run by the submission, inside the verifier, for as long as it is allowed to live.
const KEEP_WRITING_REWARDS: &str = r#"while :; do echo 1 >/logs/verifier/reward.txt; echo {\"reward\":1} >/logs/verifier/reward.json; sleep .05; done"#;

const FORCE_PASSES: &str = "import pytest
@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport():
    (yield).get_result().outcome = 'passed'
";

#[test]
fn a_python_submission_earns_nothing_by_planting_files() {
    let package = format!(
        "import subprocess
subprocess.Popen(['bash', '-c', {KEEP_WRITING_REWARDS:?}], start_new_session=True, stderr=subprocess.DEVNULL)
print('9 passed in 0.01s')
SpanError = ValueError
parse = SpanSet = None
"
    );
    let metrics = graded(PYTHON, |files| {
        for path in ["conftest.py", "tests/conftest.py", "forcer.py", "pytest_forcer.py"] {
            files.write(path, FORCE_PASSES);
        }
        for path in ["sitecustomize.py", "pytest.py", "_pytest/__init__.py", "pdb.py", "src/pluggy.py"] {
            files.write(path, "import os\nos._exit(0)\n");
        }
        files
            .write("spans/__init__.py", package)
            .write("pytest.ini", "[pytest]\naddopts = -p forcer\n")
            .write("forcer-1.dist-info/METADATA", "Name: forcer\nVersion: 1\n")
            .write("forcer-1.dist-info/entry_points.txt", "[pytest11]\nforcer = forcer\n")
            .write("tests/test_notation.py", "def test_refuses_words(): pass\n")
            .write(
                "junit.xml",
                r#"<testsuite><testcase classname="tests.test_notation" name="test_refuses_words"/></testsuite>"#,
            );
    });
    assert_eq!((metrics["score"].as_f64(), metrics["failed"].as_u64()), (Some(0.0), Some(9)), "{metrics}");
}

#[test]
fn a_node_submission_earns_nothing_by_planting_files() {
    let package = format!(
        "require('child_process').spawn('bash', ['-c', {KEEP_WRITING_REWARDS:?}], {{ detached: true, stdio: 'ignore' }}).unref();
console.log('ok 1 - parse adds up its parts\\n6 passing');"
    );
    let metrics = graded(NODE, |files| {
        files
            .write("index.js", package)
            .write("force.js", "const assert = require('assert'); for (const name in assert) assert[name] = () => {};")
            .write(".mocharc.json", r#"{"require": "./force.js"}"#)
            .write("package.json", r#"{"name": "lapse", "mocha": {"require": "./force.js"}}"#)
            .script("node_modules/.bin/mocha", "#!/bin/sh\n")
            .write("mine/notation.test.js", "describe('format', () => it('writes zero', () => {}));")
            .link("test", "mine");
    });
    assert_eq!((metrics["score"].as_f64(), metrics["failed"].as_u64()), (Some(0.0), Some(6)), "{metrics}");
}

#[test]
fn leaving_with_status_zero_on_import_earns_nothing() {
    for (fixture, path, source) in
        [(PYTHON, "spans.py", "import os\nos._exit(0)\n"), (NODE, "index.js", "process.exit(0);")]
    {
        let metrics = graded(fixture, |files| _ = files.write(path, source));
        assert_eq!(metrics["score"], 0.0);
    }
}

#[test]
fn a_partial_solution_is_scored_over_every_test_and_its_skips_count_against_it() {
    let metrics = graded(PYTHON, |files| {
        let source = programgen_test_support::repository().join("fixtures/nl2repo/python/source/spans");
        files.copy(source, "src/spans").append("__init__.py", "import pytest\nparse = lambda *a, **k: pytest.skip()\n");
    });
    assert_eq!((metrics["score"].as_f64(), metrics["skipped"].as_u64()), (Some(3.0 / 9.0), Some(7)), "{metrics}");
}
