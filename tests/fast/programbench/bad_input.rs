//! Files that are absent or broken.

use programgen_test_support::Verification;

use programgen_test_support::official::Official;

const HEALTH: [&str; 4] = ["--level", "quality", "--only", "sdk-health"];

#[test]
fn a_bare_official_folder_gets_its_catalog_checks_and_no_more() {
    let official = Official::new();
    let policy =
        official.sources.write("policy.toml", "[tests]\nmin_active = 5\nmin_categories = 2\n").join("policy.toml");
    let result = Verification::of(&official.task, &["--level", "quality", "--config", policy.to_str().unwrap()]);
    result.is("unverified").passed("layout").passed("categories").unverified("sdk-health", "--blobs");
    result.unverified("test-count", "no recorded runs").unverified("branch-execution", "no recorded runs");
    assert_eq!(result.check("test-count")["metrics"]["active"], 5);
}

#[test]
fn invalid_json_and_yaml_give_their_positions() {
    let official = Official::new();
    official.task.replace("tests.json", "\"ignored\": false", "\"ignored\": False").replace(
        "task.yaml",
        "bash",
        "a: b",
    );
    let result = official.verify(&["--level", "layout"]);
    for (rule, path, line) in [("invalid_catalog", "tests.json", 4), ("invalid_descriptor", "task.yaml", 3)] {
        let finding = result.is("failed").failed("layout", rule);
        assert!(finding["path"] == path && finding["line"] == line, "{finding}");
        assert!(finding["message"].as_str().unwrap().contains("column"), "{finding}");
    }
}

#[test]
fn an_archive_that_is_cut_escapes_or_expands_too_far_is_a_finding() {
    let official = Official::new();
    let cause = || official.verify(&HEALTH).failed("sdk-health", "broken_archive")["message"].to_string();
    let whole = std::fs::read(official.archives.join("letters.tar.gz")).unwrap();
    official.archives.write("letters.tar.gz", &whole[..whole.len() / 2]);
    assert!(cause().contains("`letters`"));
    let unpacked = flate2::read::GzDecoder::new(whole.as_slice());
    official.archives.write("letters.tar.gz", zstd::encode_all(unpacked, 1).unwrap());
    assert!(cause().contains("not compressed with gzip"));

    official.pack("letters", &["--absolute-names", "--transform", "s,^eval/run.sh,../escaped.sh,"]);
    assert!(cause().contains("../escaped.sh"));
    assert!(!official.archives.join("../escaped.sh").exists());

    let mut header = tar::Header::new_gnu();
    header.set_path("eval/huge").unwrap();
    header.set_size(programgen_tree::MAX_ARCHIVE_BYTES + 1);
    header.set_mode(0o644);
    header.set_cksum();
    official.archives.write("letters.tar.gz", header.as_bytes());
    let message = cause();
    assert!(
        message.contains("2 GiB") || message.contains(&programgen_tree::MAX_ARCHIVE_BYTES.to_string()),
        "{message}"
    );
}

#[test]
fn an_active_id_needs_a_definition_in_its_archive() {
    let official = Official::new();
    assert_eq!(
        official.verify(&HEALTH).unverified("sdk-health", "no record").check("sdk-health")["metrics"]["defined"],
        5
    );
    official.sources.replace("branches/letters/eval/tests/test_letters.py", "test_mixed_case", "test_renamed");
    official.pack("letters", &[]);
    let result = official.verify(&HEALTH);
    let finding = result.failed("sdk-health", "undefined_test");
    assert_eq!(finding["test"], "letters/eval.tests.test_letters.TestLower.test_mixed_case");
    assert_eq!(finding["path"], "tests/letters.tar.gz!/eval/tests/test_letters.py");
}
