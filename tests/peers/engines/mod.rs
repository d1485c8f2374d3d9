//! Engines other than the machine's own: a current Docker with each of its image stores.

mod builds;
mod images;
mod registry;

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};

use programgen_test_support::{Folder, Programgen, Scratch, Value, json, needs, repository};

use self::registry::{Packing, Registry};

const SOLUTION: &str = "#!/bin/bash
mkdir -p /work/notes
echo 'the reference solution was here, and did its work' >/work/notes/first
cp /work/notes/first done
";
const TESTS: &str = "#!/bin/bash\nif [[ -e /work/done ]]; then echo 1; else echo 0; fi >/logs/verifier/reward.txt\n";
const ARCHITECTURE: &str = if cfg!(target_arch = "aarch64") { "arm64" } else { "amd64" };

#[test]
fn docker_with_the_containerd_store() {
    let engine = PrivateEngine::start("containerd");
    engine.run_what_both_stores_share();
    images::an_image_whose_pull_skipped_a_layer_is_completed(&engine);
    builds::the_bundled_tasks_pass(&engine);
}

#[test]
fn docker_with_the_overlay2_store() {
    let engine = PrivateEngine::start("overlay2");
    engine.run_what_both_stores_share();
    images::the_engines_warning_is_kept(&engine);
    builds::proxies_serve_what_is_online_and_stay_out_of_the_evidence(&engine);
    builds::a_batch_keeps_no_socket_of_a_finished_build(&engine);
}

/// An engine that only this test uses, with a registry. It ends when this drops.
struct PrivateEngine {
    process: Child,
    registry: Registry,
    /// An image in the registry.
    base: String,
    scratch: Scratch,
}

impl PrivateEngine {
    fn start(store: &str) -> Self {
        assert!(rustix::process::geteuid().is_root(), "this test needs root, to start an engine");
        for program in ["apt-get", "docker", "ip", "openssl", "runc", "socat"] {
            needs::program(program);
        }
        let scratch = Scratch::new();
        let registry = Registry::serve(&scratch.join("server.sock"));
        let mut command = Command::new(repository().join("tests/peers/engines/private-engine"));
        command.args(["run", store]).arg(&*scratch).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut process = command.spawn().unwrap();
        let said = BufReader::new(process.stdout.take().unwrap()).lines().next();
        let base = registry.publish("base", &registry.image(ARCHITECTURE, Packing::Gzip(1), ("etc/name", "base")));
        let engine = Self { process, registry, base, scratch };
        assert!(said.is_some(), "the private engine does not start; its error is above");
        engine
    }

    fn run_what_both_stores_share(&self) {
        let doctor = self.programgen(&["doctor", "--format", "json"]).run().exits(0).json_lines().remove(0);
        for id in ["buildkit", "run-step", "network"] {
            let item = doctor["items"].as_array().unwrap().iter().find(|item| item["id"] == id).unwrap();
            assert_eq!(item["state"], "ok", "{doctor:#}");
        }
        images::zstd_layers_and_the_right_platform_are_searched(self);
        images::a_login_serves_pulls_and_builds(self);
        images::a_busy_registry_is_asked_again_and_a_refusal_is_shown(self);
        builds::a_cached_build_is_noted_and_rebuild_runs_it_again(self);
    }

    fn address(&self) -> String {
        format!("unix://{}", self.scratch.join("docker.sock").display())
    }

    /// Replaces the client's `config.json`.
    fn configure(&self, config: &Value) {
        self.scratch.write("client/config.json", config.to_string());
    }

    fn programgen(&self, arguments: &[&str]) -> Programgen {
        Programgen::new(arguments).env("DOCKER_HOST", self.address()).env("DOCKER_CONFIG", self.scratch.join("client"))
    }

    fn verify(&self, task: &Folder, checks: &str) -> Programgen {
        self.programgen(&["verify", "--only", checks]).arg(task)
    }

    /// Publishes an image that the engine does not have yet.
    fn new_image(&self, repository: &str) -> String {
        self.registry
            .publish(repository, &self.registry.image(ARCHITECTURE, Packing::Gzip(1), ("etc/name", repository)))
    }

    fn pulling(&self, image: &str) -> Folder {
        let task = task(&self.scratch, &format!("pulls-{}", image.replace(['/', ':'], "-")));
        task.write("task.toml", format!("[environment]\ndocker_image = {}\n", json!(image)));
        task
    }

    fn building(&self, name: &str, dockerfile: &str) -> Folder {
        let task = task(&self.scratch, name);
        task.write("environment/Dockerfile", dockerfile);
        task
    }
}

impl Drop for PrivateEngine {
    fn drop(&mut self) {
        // Waiting closes its stdin.
        let _ = self.process.wait();
    }
}

/// A sound task, but for its image.
fn task(scratch: &Scratch, name: &str) -> Folder {
    let task = scratch.folder(name);
    task.write("task.toml", "[environment]\n").write("instruction.md", "Make /work/done.\n");
    task.script("solution/solve.sh", SOLUTION).script("tests/test.sh", TESTS);
    std::fs::create_dir_all(task.join("environment")).unwrap();
    task
}
