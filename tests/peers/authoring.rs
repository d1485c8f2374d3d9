//! Both example checks, built outside this repository by the very commands in their READMEs.

use programgen_test_support::{Folder, Programgen, Scratch, manual, needs};

/// Writes a project, runs its README, and holds the packed check to a real task.
fn build_and_use(scratch: &Scratch, language: &str) -> Folder {
    Programgen::new(["checks", "new", "no-markers", "--language", language]).current_dir(scratch).run().exits(0);
    let project = scratch.folder("no-markers");
    let built = manual::run(&manual::commands(&project.read("README.md")), &project, scratch);
    let pinned =
        built.exits(0).says("3 passed, 0 failed").stdout.lines().find(|line| line.contains("@sha256:")).unwrap();

    let task = scratch.fixture("harbor/sound");
    let verify = || {
        Programgen::new(["verify", "../sound", "--level", "quality", "--check", pinned])
            .current_dir(&project)
            .verified()
    };
    verify().is("passed").passed("no-markers");
    task.write("instruction.md", "Write it.\nFIXME\n");
    assert_eq!(verify().is("failed").failed("no-markers", "leftover_marker")["line"], 2);
    task.remove("instruction.md");
    verify().unverified("no-markers", "instruction.md");
    project
}

#[test]
fn the_rust_example_builds_and_judges() {
    let scratch = Scratch::new();
    let project = build_and_use(&scratch, "rust");
    let check = String::from_utf8_lossy(&std::fs::read(project.join("no-markers.wasm")).unwrap()).into_owned();
    assert!(check.contains("serde_json/src/"), "it holds no path at all, so this shows nothing");
    assert!(!check.contains("/registry/src/") && !check.contains(scratch.to_str().unwrap()));
    manual::run("cargo test", &project, &scratch).exits(0).says("1 passed");
}

#[test]
fn the_python_example_builds_and_judges() {
    needs::program("componentize-py");
    build_and_use(&Scratch::new(), "python");
}
