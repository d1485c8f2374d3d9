//! The checks on the agent's image, with real images.

use programgen_test_support::{Scratch, Verification};

use programgen_test_support::nl2repo::{NODE, PYTHON};

#[test]
fn a_copy_of_the_package_installed_after_the_record_fails_each_check_on_the_image() {
    let python = ("spans", "/usr/lib/python3/dist-packages/spans");
    let node = ("", "/usr/local/lib/node_modules/other/node_modules/alias");
    for (fixture, (package, place)) in [(PYTHON, python), (NODE, node)] {
        let scratch = Scratch::new();
        let task = fixture.task(&scratch);
        task.copy(fixture.inputs(&scratch).join("source").join(package), "environment/copy");
        task.write("environment/METADATA", "Name: other\nVersion: 1\n")
            .write("environment/package.json", r#"{"name": "other", "version": "1.0.0"}"#)
            .append("environment/Dockerfile", &format!("COPY copy {place}\n"))
            .append("environment/Dockerfile", "COPY METADATA /usr/lib/python3/dist-packages/other-1.dist-info/\n")
            .append("environment/Dockerfile", "COPY package.json /usr/local/lib/node_modules/other/\n");
        let verified = Verification::of(&task, &["--only", "closed-book,agent-isolation,image-match,final-image"]);
        assert!(verified.failed("closed-book", "target_in_image")["path"].as_str().unwrap().starts_with(place));
        verified.failed("agent-isolation", "solution_leak");
        verified.failed("image-match", "inventory_differs");
        verified.failed("final-image", "environment_changed");
    }
}

#[test]
fn a_declared_dependency_that_the_image_lacks_fails() {
    let python = ("pyproject.toml", "[project]\n", "[project]\ndependencies = [\"absent\"]\n");
    let node = ("package.json", "\"main\"", "\"dependencies\": {\"absent\": \"1\"}, \"main\"");
    for (fixture, (manifest, old, new)) in [(PYTHON, python), (NODE, node)] {
        let scratch = Scratch::new();
        let inputs = fixture.inputs(&scratch);
        inputs.replace(&format!("source/{manifest}"), old, new);
        let task = fixture.make(&inputs, scratch.folder("task"));
        let verified = Verification::of(&task, &["--level", "quality"]);
        let missing = verified.is("failed").failed("dependency-inventory", "dependency_missing");
        assert!(missing["message"].as_str().unwrap().contains("absent"), "{missing}");
    }
}

#[test]
fn values_that_name_a_module_or_an_installed_package_change_no_verdict() {
    let scratch = Scratch::new();
    let task = PYTHON.task(&scratch);
    let flags = ["--only", "gold,image-match", "--env", "MODULE=notation", "--build-arg", "PLUGIN=pytest_xdist"];
    Verification::of(&task, &flags).passed("gold").passed("image-match");
}
