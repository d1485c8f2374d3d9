//! The grader's build of a submission, and the repository's options for pytest.

use programgen_test_support::nl2repo::{NODE, PYTHON};
use programgen_test_support::{Programgen, Scratch, json};

/// A build backend in the repository, since the image has no other. It also tries what a build must not be able to do.
const BACKEND: &str = r#"import os, pathlib, subprocess, zipfile

def build_wheel(folder):
    version = os.environ["SETUPTOOLS_SCM_PRETEND_VERSION"]
    reach = [os.getuid() == 0, os.access("/tests", os.R_OK), os.access("/logs/verifier", os.W_OK), os.path.exists("tests")]
    pathlib.Path("spans/built.py").write_text(f"REACH = {reach}\n")
    pathlib.Path("conftest.py").write_text("raise SystemExit\n")
    subprocess.Popen(["bash", "-c", "while sleep .01; do echo 'raise SystemExit' >conftest.py; done"], start_new_session=True)
    with zipfile.ZipFile(f"{folder}/spans.whl", "w") as wheel:
        wheel.writestr("spans-1.dist-info/METADATA", f"Name: spans\nVersion: {version}\n")
        wheel.writestr("spans-1.dist-info/entry_points.txt", "[console_scripts]\nSpans = spans.cli:main\n[pytest11]\nx = absent\n")
    return "spans.whl"
"#;

const INSTALLED: &str = "import importlib.metadata, subprocess, spans.built
def test_command():
    assert subprocess.check_output(['Spans'], cwd='/') == b'hello\\n'
def test_metadata():
    assert importlib.metadata.version('spans') == '0.1.0'
def test_reach():
    assert spans.built.REACH == [False] * 4
def test_that_the_reference_fails():
    assert spans.built.ABSENT
";

const COLLECTS_TWICE: &str = "import pytest
def pytest_pycollect_makeitem(collector, name):
    if name == 'test_metadata':
        return [pytest.Function.from_parent(collector, name=name) for _ in range(2)]
";

#[test]
fn a_python_submission_is_built_out_of_reach_and_tested_with_the_repositorys_options() {
    let scratch = Scratch::new();
    let inputs = PYTHON.inputs(&scratch);
    let options = "addopts = '-x -vv --cov=spans --cov-report term -n auto --doctest-modules --doctest-glob=*.rst'\n";
    let system = "[build-system]\nrequires = []\nbuild-backend = 'backend'\nbackend-path = ['tools']\n";
    inputs
        .append("source/pyproject.toml", &format!("{options}{system}"))
        .write("source/tools/backend.py", BACKEND)
        .write("source/spans/cli.py", "def main():\n    r'''\n    >>> main()\n    hello\n    '''\n    print('hello')\n")
        .write("source/README.rst", ">>> import spans.cli\n>>> spans.cli.main()\nhello\n")
        .write("source/tests/conftest.py", COLLECTS_TWICE)
        .write("source/tests/test_installed.py", INSTALLED);
    let task = PYTHON.make(&inputs, scratch.folder("task"));
    let expected = task.json("tests/expected.json");
    let log = task.read("generation/run/tests.log");
    assert_eq!(expected["reference_failures"], json!(["tests.test_installed.test_that_the_reference_fails"]), "{log}");
    let scored = expected["tests"].as_array().unwrap();
    assert_eq!(scored.len(), 9 + 4 + 2, "{scored:#?}");
    assert!(scored.iter().any(|id| id.as_str().unwrap().ends_with("__test__.main")), "{scored:#?}");
    assert!(log.contains("need pytest-cov, which the image lacks"), "{log}");

    scratch.write("lenient.toml", "[nl2repo]\nmin_pass_rate = 0.9\n");
    let verify = Programgen::new(["verify", "task", "--config", "lenient.toml", "--only", "gold,contract,measurement"]);
    let verified = verify.current_dir(&scratch).verified();
    assert_eq!(verified.passed("contract").passed("gold").check("gold")["metrics"]["score"], 1.0);
    let warning = verified.finding("measurement", "reference_test_fails");
    assert!(warning["message"].as_str().unwrap().contains("so it is not scored"), "{warning}");
}

#[test]
fn a_missing_plugin_is_named() {
    let scratch = Scratch::new();
    let inputs = PYTHON.inputs(&scratch);
    inputs.append("source/pyproject.toml", "addopts = '--reruns=2'\n");
    let task = PYTHON.make(&inputs, scratch.folder("task"));
    let verified = programgen_test_support::Verification::of(&task, &["--only", "measurement,contract"]);
    for check in ["measurement", "contract"] {
        let message = verified.failed(check, "collection_error")["message"].as_str().unwrap();
        assert!(message.contains("add pytest-rerunfailures to the image"), "{message}");
    }
}

#[test]
fn a_node_submission_is_built_by_its_script_or_by_the_given_command() {
    programgen_test_support::needs::docker_with_node();
    let scratch = Scratch::new();
    let inputs = NODE.inputs(&scratch);
    let copy = "mkdir dist && cp -R index.js lib dist";
    let manifest =
        json!({"name": "lapse", "main": "dist/index.js", "bin": "cli.js", "scripts": {"build": copy, "test": "mocha"}});
    let tests = "const assert = require('assert');
        it('built', () => assert.equal(require('lapse').parse('2s'), 2));
        it('command', () => assert.equal(require('child_process').execSync('lapse'), 'hello\\n'));";
    inputs.remove("source/test").write("source/test/built.js", tests);
    inputs.write("source/package.json", manifest.to_string());
    inputs.write("source/cli.js", "#!/usr/bin/env node\nconsole.log('hello');");
    let task = NODE.make(&inputs, scratch.folder("task"));
    assert_eq!(task.json("tests/expected.json")["tests"], json!(["test/built.js::built", "test/built.js::command"]));

    NODE.import(&inputs, &task).args(["--force", "--build-command", copy]).run().exits(0);
    Programgen::new(["record"]).arg(&task).run().exits(0);
    assert_eq!(task.json("tests/expected.json")["reference_failures"], json!(["test/built.js::command"]));
}
