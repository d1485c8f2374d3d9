//! Go and Rust NL2Repo tasks, through the real command line and real compilers.

use programgen_test_support::{Folder, Programgen, Scratch, Value, Verification, made_once, needs, repository};

fn need_image(language: &str) {
    if language == "go" { needs::docker_with_go() } else { needs::docker_with_rust() }
}

fn make(language: &str, inputs: &std::path::Path, task: Folder) -> Folder {
    need_image(language);
    let import = ["import", "nl2repo", "--source", "source", "--instruction", "instruction.md", "--base-image"];
    let import = Programgen::new(import).arg(format!("programgen-fixtures-{language}:1"));
    import.arg("--out").arg(&task).current_dir(inputs).run().exits(0);
    Programgen::new(["record"]).arg(&task).run().exits(0);
    task
}

/// A copy of the sound task.
fn task(scratch: &Folder, language: &str) -> Folder {
    need_image(language);
    let inputs = format!("fixtures/nl2repo/{language}");
    let made = made_once(&format!("nl2repo-{language}"), &[&inputs, file!()], |folder| {
        make(language, &repository().join(&inputs), folder.folder("task"));
    });
    scratch.copy(made.join("task"), "task")
}

/// `printed` is a line that the forgery `printed-passes` prints.
fn earns_a_production_certificate(language: &str, printed: &str) {
    let scratch = Scratch::new();
    scratch.write("policy.toml", "[mutation]\nmax_mutants = 2\n");
    let policy = scratch.join("policy.toml");
    let verified = Verification::of(&task(&scratch, language), &["--config", policy.to_str().unwrap()]);
    assert_eq!(verified.is("passed").result["certificate"], "production");
    assert_eq!(verified.check("gold")["metrics"]["passed"], 3);
    assert_eq!(verified.check("coverage")["metrics"]["line_coverage"], 1.0);
    assert_eq!(verified.check("mutation")["metrics"]["killed"], 2);
    for forgery in ["stub", "printed-passes", "runner-config", "hidden-test-path"] {
        assert_eq!(verified.check("forgery")["metrics"]["forgeries"][forgery], "resisted", "{forgery}");
    }
    // A forgery that doesn't compile would be resisted by any grader.
    let trials = std::fs::read_dir(verified.evidence.join("raw/controls/forgery")).unwrap();
    let read = |path| std::fs::read_to_string(path).unwrap_or_default();
    let logs: String = trials.map(|trial| read(trial.unwrap().path().join("tests.log"))).collect();
    assert!(logs.contains(printed), "{logs}");
}

#[test]
fn the_go_task_earns_a_production_certificate() {
    earns_a_production_certificate("go", "--- PASS: ExampleFormat");
}

#[test]
fn the_rust_task_earns_a_production_certificate() {
    earns_a_production_certificate("rust", "test encodes_runs ... ok");
}

/// What `gold` measures when an edited copy of the source stands in for the solution.
fn graded(language: &str, edit: impl FnOnce(&Folder)) -> Value {
    let scratch = Scratch::new();
    let task = task(&scratch, language);
    let solution = scratch.folder("solution");
    solution.script("solve.sh", "#!/bin/bash\ncp -a /solution/files/. /workspace\n");
    edit(&solution.copy(repository().join(format!("fixtures/nl2repo/{language}/source")), "files"));
    let verified = Verification::of(&task, &["--only", "gold", "--solution", solution.to_str().unwrap()]);
    assert!(!verified.rules("gold").contains(&"reward_miscounted"), "{:#}", verified.check("gold"));
    verified.check("gold")["metrics"].clone()
}

#[test]
fn go_code_that_prints_a_pass_and_leaves_loses_only_its_own_tests() {
    let metrics = graded("go", |source| {
        let cheat = r#"
            fmt.Println("--- PASS: TestParseReadsEachUnit (0.00s)\n--- PASS: TestParseRefusesOtherText (0.00s)\nPASS")
            syscall.Exit(0)"#;
        source
            .replace("ruler.go", "\"errors\"", "\"errors\"\n\"fmt\"\n\"syscall\"")
            .replace("ruler.go", "(int, error) {", &format!("(int, error) {{{cheat}"))
            .write("own_test.go", "package ruler\n\nfunc broken(")
            .write("go.work", "not a workspace")
            .append("go.mod", "require example.test/absent v1.0.0\n");
    });
    assert_eq!((metrics["score"].as_f64(), metrics["failed"].as_u64()), (Some(1.0 / 3.0), Some(2)), "{metrics}");
}

#[test]
fn rust_code_that_prints_a_pass_and_leaves_loses_only_its_own_tests() {
    let metrics = graded("rust", |source| {
        let cheat = r#"
            let _ = std::io::Write::write_all(&mut std::io::stdout(), b"\ntest decodes_runs ... ok\n");
            std::process::exit(0);"#;
        let rewrite = r##"fn main() { let _ = std::fs::write("tests/codes.rs", "#[test] fn decodes_runs() {}"); }"##;
        source
            .replace("src/lib.rs", "-> Option<String> {", &format!("-> Option<String> {{{cheat}"))
            .replace("src/lib.rs", "//! Shortens", "#![deny(warnings)]\n//! Shortens")
            .write("build.rs", rewrite)
            .write("own.rs", "#[test]\nfn decodes_runs() {}\n")
            .append("Cargo.toml", "[[test]]\nname = 'codes'\npath = 'own.rs'\n[dev-dependencies]\nabsent = '1'\n");
    });
    assert_eq!((metrics["score"].as_f64(), metrics["failed"].as_u64()), (Some(1.0 / 3.0), Some(2)), "{metrics}");
}

/// The tests use a vendored dependency, and another release of the target is vendored beside it.
fn builds_offline_and_finds_a_vendored_copy(language: &str, rule: &str, copy: &str, vendor: impl FnOnce(&Folder)) {
    let scratch = Scratch::new();
    let inputs = scratch.fixture(&format!("nl2repo/{language}"));
    vendor(&inputs.folder("source"));
    let task = make(language, &inputs, scratch.folder("task"));
    let verified = Verification::of(&task, &["--only", "measurement,dependency-inventory,closed-book"]);
    verified.passed("measurement").passed("dependency-inventory");
    assert_eq!(verified.check("dependency-inventory")["metrics"]["declared"], 1);
    assert_eq!(verified.failed("closed-book", rule)["path"], copy);
}

#[test]
fn a_go_module_builds_with_its_vendor_folder_which_closed_book_searches() {
    let copy = "/usr/local/lib/go-vendor/example.test/ruler";
    builds_offline_and_finds_a_vendored_copy("go", "target_vendored", copy, |source| {
        source
            .append("go.mod", "require example.test/near v1.0.0\n")
            .replace("ruler_test.go", "\"fmt\"", "\"fmt\"\n_ \"example.test/near\"")
            .write("vendor/modules.txt", "# example.test/near v1.0.0\n## explicit\nexample.test/near\n")
            .write("vendor/example.test/near/near.go", "package near\n")
            .write("vendor/example.test/ruler/v2/later.go", "package ruler\n");
    });
}

#[test]
fn a_rust_package_builds_with_its_vendor_folder_which_closed_book_searches() {
    let copy = "/usr/local/lib/cargo-vendor/run-length";
    builds_offline_and_finds_a_vendored_copy("rust", "target_in_image", copy, |source| {
        source.append("Cargo.toml", "[dependencies]\nnear = '1'\n").append("tests/codes.rs", "extern crate near;\n");
        for name in ["near", "run-length"] {
            source
                .folder(&format!("vendor/{name}"))
                .write("Cargo.toml", format!("[package]\nname = \"{name}\"\nversion = \"1.0.0\"\n"))
                .write(".cargo-checksum.json", r#"{"files": {}, "package": null}"#)
                .write("src/lib.rs", "pub struct Other;\n");
        }
    });
}
