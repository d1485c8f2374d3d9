//! Repositories made by the real git.

use std::path::Path;
use std::process::Command;

use programgen_sdk::Status::{Failed, Passed, Unverified};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};

use super::kinds::{REFERENCE, execute_only, official};
use super::*;
use crate::git::{Format, pack};

/// Long enough for git to store it as a delta of a longer version.
fn solution() -> String {
    (0..60).map(|number| format!("def step_{number}(value):\n    return value * {number}\n")).collect()
}

/// An image whose /app is a repository that once contained `secret`, after `script` has run in it.
fn repository(image: MemoryTree, options: &str, secret: &[u8], script: &str) -> MemoryTree {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("file"), secret).unwrap();
    let history = "git add . && git commit -qm one && echo 'more = 1' >>file && git commit -qam two && git rm -q file";
    let script = format!("git init -q --template= {options} && {history} && git commit -qm three && {script}");
    let mut shell = Command::new("bash");
    shell.args(["-ec", &script]).current_dir(&folder).env("GIT_CONFIG_GLOBAL", "/dev/null");
    shell.envs(
        ["AUTHOR_NAME", "AUTHOR_EMAIL", "COMMITTER_NAME", "COMMITTER_EMAIL"].map(|key| (format!("GIT_{key}"), "test")),
    );
    assert!(shell.status().unwrap().success(), "{script}");
    add(image, folder.path(), "app")
}

fn add(image: MemoryTree, source: &Path, path: &str) -> MemoryTree {
    if source.is_file() {
        return image.file(path, std::fs::read(source).unwrap());
    }
    let entries = source.read_dir().unwrap().map(Result::unwrap);
    entries.fold(image, |image, entry| add(image, &entry.path(), &format!("{path}/{}", entry.file_name().display())))
}

fn run(options: &str, script: &str) -> Report {
    let image = repository(image(), options, solution().as_bytes(), script);
    isolation(Kind::Harbor, harbor_task().file("solution/tally.py", solution()), image)
}

const FORGET: &str = "git update-ref -d HEAD && rm -rf .git/logs";
const PACK_AS_DELTA: &str = "git gc -q && git verify-pack -v .git/objects/pack/*.idx | grep -q 'chain length = 1'";

#[test]
fn objects_are_found_loose_packed_and_unreachable() {
    let without_index = format!("{PACK_AS_DELTA} && rm -f .git/objects/pack/*.idx");
    for (options, script) in [
        ("", "true"),
        ("", FORGET),
        ("", PACK_AS_DELTA),
        ("", &format!("{PACK_AS_DELTA} && {FORGET}")),
        ("", &without_index),
        ("", &format!("git config repack.useDeltaBaseOffset false && {without_index}")),
        ("", "git bundle create -q old.bundle HEAD && rm -rf .git"),
        ("--object-format=sha256", "true"),
        ("--object-format=sha256", PACK_AS_DELTA),
    ] {
        let report = run(options, script);
        assert_eq!((report.status(), report.rules()), (Failed, vec!["solution_leak"]), "{options} {script}");
    }
}

#[test]
fn a_pruned_repository_is_clean_and_a_damaged_pack_is_unverified() {
    assert_clean(&run("", &format!("{FORGET} && git gc -q --prune=now")));
    let damaged = "git gc -q && cd .git/objects/pack && rm -f *.idx && chmod u+w *.pack && truncate -s 200 *.pack";
    assert_eq!(run("", damaged).status(), Unverified);
}

#[test]
fn a_reference_known_only_by_its_hash_is_found_by_unpacking() {
    for script in ["true", "git gc -q"] {
        let report = official("agent", "{}", repository(execute_only(), "", REFERENCE, script));
        assert_eq!(report.rules(), ["reference_readable"], "{script}");
    }
}

#[test]
fn the_result_of_the_solutions_patch_in_history_is_a_warning() {
    let id = Format::Sha1.id("blob", solution().as_bytes());
    let patch = format!("diff --git a/file b/file\nindex 1234567..{} 100644\n", &id[..7]);
    let image = repository(image(), "", solution().as_bytes(), "git gc -q");
    let report = isolation(Kind::Harbor, harbor_task().file("solution/fix.patch", patch), image);
    assert_eq!((report.status(), report.rules()), (Passed, vec!["solution_leak"]));
}

#[test]
fn a_pack_that_is_cut_off_is_an_error_and_a_garbled_one_never_panics() {
    let image = repository(image(), "", solution().as_bytes(), "git gc -q && cp .git/objects/pack/*.pack all");
    let bytes = programgen_sdk::Tree::from(image).read("app/all").unwrap();
    let config = Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() };
    let outcome = TestRunner::new(config).run(&(4..bytes.len() - 30, any::<u8>()), |(at, byte)| {
        prop_assert!(pack::blobs(&bytes[..at], Format::Sha1, &mut |_| ()).is_err());
        let mut garbled = bytes.clone();
        garbled[at] = byte;
        let _ = pack::blobs(&garbled, Format::Sha1, &mut |_| {});
        Ok(())
    });
    outcome.unwrap();
}
