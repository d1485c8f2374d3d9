//! Past a limit the answer names the cause and is never `passed`, in 1 GiB of address space.

use std::fs::File;
use std::io::Write;
use std::process::Command;

use flate2::Compression;
use flate2::write::GzEncoder;
use programgen_test_support::{Folder, Output, Programgen, Scratch};

use super::{OFFICIAL, official};

const DEPTH: usize = 100_000;

fn capped(task: &Folder, flags: &[&str]) -> Output {
    let Programgen(plain) = Programgen::new(["verify"]).arg(task).args(flags);
    let mut shell = Command::new("bash");
    shell.args(["-c", r#"ulimit -v 1048576 && exec "$@""#, "-"]).arg(plain.get_program()).args(plain.get_args());
    shell.envs(plain.get_envs().filter_map(|(name, value)| Some((name, value?))));
    Programgen(shell).args(["--format", "json"]).run()
}

/// Asserts that a check failed or is unverified, and that it says each of the words.
#[track_caller]
fn refused(output: &Output, id: &str, words: &[&str]) {
    assert!([1, 3].contains(&output.code), "{output:#?}");
    let result = output.json_lines().remove(0);
    let check = result["checks"].as_array().unwrap().iter().find(|check| check["id"] == id).unwrap();
    assert_ne!(check["status"], "passed", "{check:#}");
    assert!(words.iter().all(|word| check.to_string().contains(word)), "no {words:?} in {check:#}");
}

fn layout(task: &Folder) -> Output {
    capped(task, &["--level", "layout"])
}

/// Pads a file with zeros that take no space on the disk.
fn grow(task: &Folder, path: &str, bytes: u64) {
    File::options().write(true).open(task.join(path)).unwrap().set_len(bytes).unwrap();
}

fn nested() -> String {
    "[".repeat(DEPTH) + &"]".repeat(DEPTH)
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::default());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

#[test]
fn a_huge_or_deep_task_toml() {
    let scratch = Scratch::new();
    let task = scratch.fixture("harbor/sound");
    task.write("task.toml", format!("a = {}\n", nested()));
    refused(&layout(&task), "layout", &["task.toml", "recurs"]);
    grow(&task, "task.toml", 100 << 20);
    refused(&layout(&task), "layout", &["task.toml", "more than 4194304 bytes"]);
}

#[test]
fn a_huge_or_deep_catalog() {
    let scratch = Scratch::new();
    let task = official(&scratch);
    task.write("tests.json", format!(r#"{{"branches": {{"a": {{"tests": {}}}}}}}"#, nested()));
    refused(&layout(&task), "layout", &["invalid_catalog", "column"]);
    grow(&task, "tests.json", (128 << 20) + 1);
    refused(&layout(&task), "layout", &["tests.json", "at most"]);
}

#[test]
fn a_deep_descriptor() {
    let scratch = Scratch::new();
    let task = official(&scratch);
    task.append("task.yaml", &format!("deep: {}\n", nested()));
    refused(&layout(&task), "layout", &["invalid_descriptor"]);
}

#[test]
fn a_record_that_would_fill_the_memory_if_it_were_loaded() {
    let scratch = Scratch::new();
    let task = official(&scratch);
    task.write("generation.json", format!(r#"{{"padding": [{}0]}}"#, r#"{"":0},"#.repeat(2_000_000)));
    let output = capped(&task, &["--level", "quality", "--only", "generation-record"]);
    refused(&output, "generation-record", &["generation.json"]);
}

#[test]
fn a_huge_or_deep_policy() {
    let scratch = Scratch::new();
    let (task, policy) = (scratch.fixture("harbor/sound"), scratch.join("policy.toml"));
    let flags = ["--level", "layout", "--config", policy.to_str().unwrap()];
    scratch.write("policy.toml", format!("waive = {}\n", nested()));
    capped(&task, &flags).exits(2).says("policy.toml").says("recurs");
    grow(&scratch, "policy.toml", 5 << 20);
    capped(&task, &flags).exits(2).says("larger than 4 MiB");
}

#[test]
fn a_gzip_bomb_in_a_branch_archive() {
    let scratch = Scratch::new();
    let task = official(&scratch);
    let mut header = tar::Header::new_gnu();
    header.set_path("eval/zeros").unwrap();
    header.set_size(4 << 30);
    header.set_mode(0o644);
    header.set_cksum();
    // Gzip members may follow each other, so one mebibyte is compressed only once.
    let bomb = [gzip(header.as_bytes()), gzip(&vec![0; 1 << 20]).repeat((4 << 10) + 1)].concat();
    for branch in ["letters", "settings"] {
        scratch.write(&format!("blobs/{OFFICIAL}/tests/{branch}.tar.gz"), &bomb);
    }
    let blobs = scratch.join("blobs");
    let output = capped(&task, &["--level", "quality", "--only", "sdk-health", "--blobs", blobs.to_str().unwrap()]);
    refused(&output, "sdk-health", &["broken_archive", "2 GiB"]);
}
