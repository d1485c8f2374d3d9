//! `export programbench`. The `peers` tier grades what it writes.

use programgen_test_support::programbench::{Size, import, import_linked, inputs, linked_inputs};
use programgen_test_support::{Folder, Output, Programgen, Scratch, Verification, json};

fn export(task: &Folder, out: &Folder) -> Output {
    Programgen::new(["export", "programbench"]).arg(task).arg("--out").arg(out).run()
}

/// Gives an imported task a catalog with one test in a branch, and the archive's digest that `record` would note.
fn as_if_recorded(task: &Folder, branch: &str, test: &str) {
    let catalog = json!({"branches": {branch: {"tests": [test]}, "off": {"tests": [], "ignored": true}}});
    task.write("tests/tests.json", format!("\u{feff}{catalog}\r\n"));
    task.edit_json("generation.json", |record| {
        let digest = record["imported_files"][format!("tests/branches/{branch}.tar.gz")].clone();
        record["programbench"]["archives"] = json!({branch: digest});
    });
}

#[test]
fn the_export_is_an_official_folder_that_is_its_own_blob_folder() {
    let scratch = Scratch::new();
    let (task, out) = (scratch.folder("task"), scratch.folder("out"));
    let source = ["--repository", "Some_One/Reckon.git", "--commit", "0123456789abcdef"];
    import(&inputs(&scratch, Size::Small), &task).args(source).run().exits(0);
    export(&task, &out).exits(2).says("programgen record");
    as_if_recorded(&task, "numbers", "eval.tests.test_calc.test_precedence");
    task.append("tests/Dockerfile", "COPY extra.conf /etc/\n").write("tests/extra.conf", "");
    export(&task, &task.folder("out")).exits(2).says("would change it");
    export(&task, &out).exits(0).says("programbench/some-one_1776_reckon.0123456:task_cleanroom_v6");

    let official = out.folder("some-one__reckon.0123456");
    let flags = ["--level", "quality", "--only", "layout", "--only", "sdk-health", "--blobs", out.to_str().unwrap()];
    let verified = Verification::of(&official, &[&flags[..], &["--generation", task.to_str().unwrap()]].concat());
    verified.passed("layout").passed("sdk-health");
    assert!(official.read("tests.json").starts_with('{'));
    let dockerfile = official.read("image/Dockerfile");
    assert!(dockerfile.contains("COPY extra.conf") && !dockerfile.contains("/tests"), "{dockerfile}");
    let mut context: Vec<_> =
        std::fs::read_dir(official.join("image")).unwrap().map(|it| it.unwrap().file_name()).collect();
    context.sort();
    assert_eq!(context, ["Dockerfile", "extra.conf", "workspace"]);
    assert!(official.join("image/workspace/units.table").is_file());

    export(&task, &out).exits(2).says("already exists");
    task.copy(task.join("tests/branches/text.tar.gz"), "tests/branches/numbers.tar.gz");
    export(&task, &scratch.folder("again")).exits(2).says("record --force");
}

#[test]
fn private_libraries_stay_out_of_the_image() {
    let scratch = Scratch::new();
    let (task, out) = (scratch.folder("task"), scratch.folder("out"));
    import_linked(&linked_inputs(&scratch), "bin/shout", &task).args(["--commit", "abcdef0"]).run().exits(0);
    as_if_recorded(&task, "all", "eval.tests.test_shout.test_capitals[quiet]");
    export(&task, &out).exits(0).says("the image gets no reference");
    let workspace = std::fs::read_dir(out.join("local__shout.abcdef0/image/workspace")).unwrap();
    assert_eq!(workspace.map(|entry| entry.unwrap().file_name()).collect::<Vec<_>>(), ["docs"]);
}
