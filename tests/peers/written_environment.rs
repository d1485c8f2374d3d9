//! `import nl2repo` with no base image, through the real uv, pip, setuptools and npm.

use std::process::Command;

use programgen_test_support::nl2repo::{NODE, PYTHON};
use programgen_test_support::{Folder, Output, Programgen, Scratch, Verification, docker, needs};

fn import(inputs: &Folder, image: &str) -> Programgen {
    let flags = ["--source", "source", "--instruction", "instruction.md", "--out", "../task", "--runtime-image", image];
    Programgen::new(["import", "nl2repo"]).args(flags).current_dir(inputs)
}

/// An image whose installers take packages from a folder, so that its builds need no network.
struct IndexedImage(String);

impl IndexedImage {
    fn with(scratch: &Folder, packages: &[&str]) -> Self {
        let context = scratch.folder("index");
        let variables = "PIP_NO_INDEX=1 PIP_FIND_LINKS=/wheels UV_OFFLINE=1 UV_FIND_LINKS=/wheels";
        context
            .write("Dockerfile", format!("FROM programgen-fixtures-clients:1\nCOPY wheels /wheels\nENV {variables}\n"));
        let mut pip = Command::new(needs::program("harbor").canonicalize().unwrap().with_file_name("python"));
        pip.args(["-m", "pip", "download", "--quiet", "--python-version", "3.11", "--only-binary", ":all:", "--dest"]);
        Output::from(pip.arg(context.join("wheels")).args(packages).output().unwrap()).exits(0);
        let name = format!("programgen-test-index:{}", std::process::id());
        docker(&["build", "--quiet", "--tag", &name, context.to_str().unwrap()]);
        Self(name)
    }
}

impl Drop for IndexedImage {
    fn drop(&mut self) {
        let _ = Command::new("docker").args(["rmi", &self.0]).output();
    }
}

#[test]
fn a_python_environment_has_the_pinned_dependencies_and_installs_the_submission() {
    needs::docker_with_clients();
    let scratch = Scratch::new();
    let packages = ["uv==0.9.*", "tomli", "pytest", "coverage", "setuptools", "wheel", "mdurl==0.1.2", "toolz==1.0.0"];
    let image = IndexedImage::with(&scratch, &packages);
    let inputs = PYTHON.inputs(&scratch);
    let more = "dependencies = ['mdurl']\nscripts = { spans = 'spans:SpanSet' }\n";
    let tests = "import importlib.metadata, shutil, toolz, spans\n\
                 def test_installed():\n    assert shutil.which('spans') and importlib.metadata.version('spans') == '1.0.0'\n";
    inputs
        .replace("source/pyproject.toml", "[project]\n", &format!("[project]\n{more}"))
        .write("source/requirements-dev.txt", "toolz\nonly-for-the-docs\n")
        .write("source/tests/test_installed.py", tests);
    import(&inputs, &image.0).args(["--dependency", "absent"]).run().exits(2).says("can't be resolved").says("absent");
    import(&inputs, &image.0).run().exits(0);
    let task = scratch.folder("task");
    let pins = task.read("environment/requirements.txt");
    assert!(pins.lines().all(|line| line.contains("==")) && !pins.contains("spans"), "{pins}");
    assert!(["mdurl==0.1.2", "toolz==1.0.0", "pytest=="].iter().all(|pin| pins.contains(pin)), "{pins}");
    Programgen::new(["record"]).arg(&task).run().exits(0).says("10 passed, 0 failed");
    Verification::of(&task, &["--level", "quality"]).is("passed");
}

#[test]
fn a_node_environment_is_installed_from_a_lock() {
    needs::docker_with_clients();
    let scratch = Scratch::new();
    let inputs = NODE.inputs(&scratch);
    let tests = "require('node:test')('parses', () => require('assert').equal(require('lapse').parse('2s'), 2));";
    let manifest = r#"{"name": "lapse", "devDependencies": {"lapse": "1"}, "scripts": {"test": "node --test"}}"#;
    inputs.remove("source/test").write("source/a.test.js", tests).write("source/package.json", manifest);
    import(&inputs, "programgen-fixtures-clients:1").run().exits(0);
    let task = scratch.folder("task");
    assert!(!task.read("environment/package-lock.json").contains("lapse"));
    Programgen::new(["record"]).arg(&task).run().exits(0).says("1 passed, 0 failed");
}
