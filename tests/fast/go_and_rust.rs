//! What `import nl2repo` makes of Go modules and Rust packages.

use programgen_test_support::{Folder, Output, Programgen, Scratch, Verification};

/// Imports a copy of a fixture into `task`, after `edit` has changed its source.
fn import(scratch: &Folder, language: &str, arguments: &[&str], edit: impl FnOnce(&Folder)) -> Output {
    let inputs = scratch.fixture(&format!("nl2repo/{language}"));
    edit(&inputs.folder("source"));
    let flags =
        ["import", "nl2repo", "--source", "source", "--instruction", "instruction.md", "--base-image", "base:1"];
    Programgen::new(flags).arg("--out").arg(scratch.join("task")).args(arguments).current_dir(&inputs).run()
}

fn plan(scratch: &Folder) -> String {
    let plan = scratch.read("task/tests/grader/plan.sh");
    plan.lines().filter(|line| !line.starts_with('#')).collect::<Vec<_>>().join("; ")
}

#[test]
fn every_go_test_is_hidden_and_those_of_the_module_are_run() {
    let scratch = Scratch::new();
    let arguments = ["-tags=slow", "-short", "-skip=Online$"].map(|flag| format!("--runner-arg={flag}"));
    let imported = import(&scratch, "go", &arguments.each_ref().map(String::as_str), |source| {
        source.write("go.mod", "\u{feff}// A ruler.\r\nmodule \"example.test/ruler\" // its name\r\n");
        for path in ["two words/a_test.go", "testdata/b_test.go", "_old/c_test.go", "other/d_test.go"] {
            source.write(path, "package a\n");
        }
        source.write("other/go.mod", "module example.test/other\n");
    });
    imported.exits(0).says("example.test/ruler (go)");
    let hidden = "_old/c_test.go\nother/d_test.go\nruler_test.go\ntestdata\ntwo words/a_test.go\n";
    assert_eq!(scratch.read("task/tests/grader/hidden-paths.txt"), hidden);
    let expected = "module=example.test/ruler; folders=(. 'two words'); skip='Online$'; build_flags=('-tags=slow'); \
                    test_flags=(-test.short)";
    assert_eq!(plan(&scratch), expected);
    Verification::of(&scratch.join("task"), &["--level", "quality"])
        .is("unverified")
        .passed("layout")
        .passed("patches");
}

#[test]
fn vendored_dependencies_go_into_the_environment() {
    for (language, mark, place) in [
        ("go", "vendor/modules.txt", "/usr/local/lib/go-vendor"),
        ("rust", "vendor/a/.cargo-checksum.json", "/usr/local/lib/cargo-vendor"),
    ] {
        let scratch = Scratch::new();
        import(&scratch, language, &[], |source| _ = source.write(mark, "{}")).exits(0);
        assert_eq!(scratch.read(&format!("task/environment/{mark}")), "{}");
        assert!(scratch.read("task/environment/Dockerfile").contains(&format!("COPY vendor {place}\n")));
        assert!(!scratch.read("task/solution/solution.patch").contains("vendor/"));
    }
}

const MANIFEST: &str = r#"
[workspace]
package.edition = "2018"
dependencies.near-enough = { version = "1", features = ["a"] }
[package]
name = "run-length"
version = "1.2.3"
edition.workspace = true
[lib]
name = "runs"
[features]
default = ["std"]
std = []
wide = ["dep:widths"]
rare = []
[dependencies]
widths = { version = "2", optional = true }
private = "3"
[dev-dependencies]
near-enough = { workspace = true, features = ["b"] }
criterion = "4"
[[test]]
name = "renamed"
path = "tests/wide.rs"
required-features = ["wide"]
[[test]]
name = "rare"
required-features = ["rare"]
[[test]]
name = "bare"
harness = false
"#;

#[test]
fn rust_tests_become_a_package_with_what_they_use() {
    let scratch = Scratch::new();
    let imported = import(&scratch, "rust", &["--runner-arg=--features=wide", "--runner-arg=--skip=slow"], |source| {
        source.write("Cargo.toml", MANIFEST.replace('\n', "\r\n")).write("tests/wide.rs", "use {near_enough, widths};");
        for path in ["tests/rare.rs", "tests/bare.rs", "tests/many/main.rs", "tests/common/mod.rs", "src/bin/tool.rs"] {
            source.write(path, "");
        }
        source.write("target/CACHEDIR.TAG", "").write("target/debug/built.rs", "");
    });
    imported.exits(0).says("tests/bare.rs is not scored").says("--runner-arg=--features=rare");
    let expected = "package=run-length; version=1.2.3; sources=(tests/codes.rs tests/many/main.rs tests/wide.rs); \
                    targets=(codes many renamed); programs=(tool); test_flags=('--skip=slow')";
    assert_eq!(plan(&scratch), expected);
    assert!(!scratch.read("task/solution/solution.patch").contains("built.rs"));

    let manifest: toml::Table = scratch.read("task/tests/grader/package/Cargo.toml").parse().unwrap();
    let expected = toml::toml! {
        [features]
        default = ["std", "wide"]
        std = []
        wide = []
        [dependencies]
        runs = { package = "run-length", path = "/workspace/", default-features = true, features = ["wide"] }
        widths = { version = "2" }
        [dev-dependencies]
        near-enough = { version = "1", features = ["a", "b"] }
    };
    expected.iter().for_each(|(key, value)| assert_eq!(&manifest[key], value, "{key}"));
    assert_eq!(manifest["package"]["edition"].as_str(), Some("2018"));
}

#[test]
fn what_cannot_be_graded_is_refused_with_its_cause() {
    type Edit = fn(&Folder) -> &Folder;
    let cases: [(&str, &[&str], Edit, &str); 8] = [
        ("go", &[], |source| source.remove("go.mod"), "no go.mod at its root"),
        ("go", &[], |source| source.write("a\"b/a_test.go", ""), "has a quote"),
        ("go", &["--runner-arg=-skip=TestA/sub"], |source| source, "not subtests"),
        ("rust", &[], |source| source.remove("tests"), "Inline #[cfg(test)] tests"),
        ("rust", &[], |source| source.write("Cargo.toml", "[workspace]\n"), "a package's own folder"),
        ("rust", &[], |source| source.append("Cargo.toml", "[dependencies]\na.path = '../a'"), "outside the source"),
        ("rust", &[], |source| source.append("Cargo.toml", "[oops"), "Cargo.toml is malformed"),
        ("rust", &["--runner-arg=--features=none"], |source| source, "no feature `none`"),
    ];
    for (language, arguments, edit, cause) in cases {
        let scratch = Scratch::new();
        import(&scratch, language, arguments, |source| _ = edit(source)).exits(2).says(cause);
        assert!(!scratch.join("task").exists());
    }
}

#[test]
fn the_scorer_counts_expected_passes_however_its_list_was_saved() {
    let scratch = Scratch::new();
    import(&scratch, "go", &[], |_| ()).exits(0);
    let entry = |(name, status)| format!(r#"{{"name": "{name}", "status": "{status}", "message": "status"}}"#);
    let entries = [("a", "passed"), ("b", "passed"), ("b", "failed"), ("c", "skipped"), ("z", "passed")].map(entry);
    scratch.write("report", format!(r#"{{"results": {{"tests": [{}]}}}}"#, entries.join(",\n")));
    for (expected, report, score) in [
        (r#"{"tests":["a","b","c","d"],"reference_skips":["z"]}"#, "report", "0.25\n"),
        ("\u{feff}{\r\n \"reference_skips\": [],\r\n \"tests\": [\r\n  \"a\",\r\n  \"z\"\r\n ]\r\n}", "report", "1\n"),
        (r#"{"tests":[],"reference_skips":["z"]}"#, "report", "0\n"),
        (r#"{"tests":["a"]}"#, "absent", "0\n"),
    ] {
        scratch.write("expected", expected);
        let mut awk = std::process::Command::new("awk");
        awk.args(["-f", "task/tests/grader/score.awk", "expected", report]).current_dir(&*scratch);
        assert_eq!(Output::from(awk.output().unwrap()).exits(0).stdout, score, "{expected}");
    }
}
