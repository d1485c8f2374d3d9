//! What a test needs from the machine. A test that lacks something fails, with a message that says how to get it.

use std::path::PathBuf;
use std::process::Command;
use std::sync::OnceLock;

use crate::{Output, repository};

/// Where a program is on the PATH.
#[track_caller]
pub fn program(name: &str) -> PathBuf {
    let path = std::env::var_os("PATH").unwrap_or_default();
    match std::env::split_paths(&path).map(|folder| folder.join(name)).find(|file| file.is_file()) {
        Some(file) => file,
        None => panic!("this test needs `{name}`, which is not on the PATH: {}", how_to_get(name)),
    }
}

fn how_to_get(program: &str) -> &'static str {
    match program {
        "apt-get" => "run it on Debian",
        "docker" | "runc" => "install Docker",
        _ => "install it, or run .ci/install and then use tests/run, which finds the tools that it installs",
    }
}

/// A Docker engine, with the fixtures' base image. The image is made if it is missing.
#[track_caller]
pub fn docker() {
    static MADE: OnceLock<Output> = OnceLock::new();
    succeeded("Docker and the base image", MADE.get_or_init(|| script("fixtures/base-image", &[])));
}

/// The same, with the base image that has Node.js.
#[track_caller]
pub fn docker_with_node() {
    static MADE: OnceLock<Output> = OnceLock::new();
    succeeded("Docker and the Node.js base image", MADE.get_or_init(|| script("fixtures/base-image", &["node"])));
}

/// The same, with the base image that has apt, curl, npm, pip and wget.
#[track_caller]
pub fn docker_with_clients() {
    static MADE: OnceLock<Output> = OnceLock::new();
    succeeded("Docker and the clients' base image", MADE.get_or_init(|| script("fixtures/base-image", &["clients"])));
}

/// The same, with the base image that has tmux. Harbor's agent Terminus would otherwise download it in each trial.
#[track_caller]
pub fn docker_with_tmux() {
    static MADE: OnceLock<Output> = OnceLock::new();
    succeeded("Docker and the base image with tmux", MADE.get_or_init(|| script("fixtures/base-image", &["tmux"])));
}

/// The same, with the base image that has Go.
#[track_caller]
pub fn docker_with_go() {
    static MADE: OnceLock<Output> = OnceLock::new();
    succeeded("Docker and the Go base image", MADE.get_or_init(|| script("fixtures/base-image", &["go"])));
}

/// The same, with the base image that has Rust.
#[track_caller]
pub fn docker_with_rust() {
    static MADE: OnceLock<Output> = OnceLock::new();
    succeeded("Docker and the Rust base image", MADE.get_or_init(|| script("fixtures/base-image", &["rust"])));
}

/// Harbor, and what it runs trials with.
#[track_caller]
pub fn harbor() {
    program("harbor");
    docker();
    let compose = Command::new("docker").args(["compose", "version"]).output().unwrap();
    assert!(compose.status.success(), "this test needs Docker's Compose plugin: {}", how_to_get("compose"));
}

/// The folder of a `cargo` that builds for WebAssembly. It is installed if it is missing.
#[track_caller]
pub fn wasm_toolchain() -> PathBuf {
    static FOUND: OnceLock<Output> = OnceLock::new();
    let found = FOUND.get_or_init(|| script("guests/toolchain", &[]));
    succeeded("Rust with a WebAssembly target", found);
    found.stdout.trim().into()
}

fn script(path: &str, arguments: &[&str]) -> Output {
    Command::new(repository().join(path)).args(arguments).output().unwrap().into()
}

#[track_caller]
fn succeeded(need: &str, output: &Output) {
    assert!(output.code == 0, "this test needs {need}:\n{}", output.stderr);
}
