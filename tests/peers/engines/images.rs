//! Images from a registry.

use std::process::Command;

use programgen_test_support::{Folder, Output, json};

use super::registry::{ADDRESS, LOGIN, Packing};
use super::{ARCHITECTURE, PrivateEngine, SOLUTION};

const LEAK: (&str, &str) = ("opt/answer.sh", SOLUTION);
const FOREIGN: &str = "s390x";

/// A task that pulls an image, and one that builds on another. `name` starts their repositories' names.
fn both_ways(engine: &PrivateEngine, name: &str) -> [(String, Folder); 2] {
    let [pulled, base] = ["pulled", "base"].map(|way| format!("{name}-{way}"));
    let builds = engine.building(&base, &format!("FROM {}\n", engine.new_image(&base)));
    [(pulled.clone(), engine.pulling(&engine.new_image(&pulled))), (base, builds)]
}

#[track_caller]
fn leaks(engine: &PrivateEngine, image: &str) {
    let verification = engine.verify(&engine.pulling(image), "gold,agent-isolation").verified();
    let isolation = verification.passed("gold").check("agent-isolation");
    assert!(isolation["status"] == "failed" && isolation.to_string().contains(LEAK.0), "{isolation:#}");
    assert_eq!(verification.evidence.json("raw/image/image.json")["workdir"], "/work");
}

pub fn zstd_layers_and_the_right_platform_are_searched(engine: &PrivateEngine) {
    let registry = &engine.registry;
    let platforms =
        [registry.image(FOREIGN, Packing::Zstd, ("opt/other", "")), registry.image(ARCHITECTURE, Packing::Zstd, LEAK)];
    leaks(engine, &registry.publish("zstd", &registry.index(&platforms)));
}

/// Its layers are those of the zstd image, in other bytes.
pub fn an_image_whose_pull_skipped_a_layer_is_completed(engine: &PrivateEngine) {
    leaks(engine, &engine.registry.publish("repacked", &engine.registry.image(ARCHITECTURE, Packing::Gzip(2), LEAK)));
}

pub fn the_engines_warning_is_kept(engine: &PrivateEngine) {
    let image = engine.registry.publish("foreign", &engine.registry.image(FOREIGN, Packing::Gzip(1), ("opt/x", "")));
    let verification = engine.verify(&engine.pulling(&image), "gold").verified();
    assert!(verification.finding("gold", "engine_warning")["message"].as_str().unwrap().contains(FOREIGN));
}

pub fn a_login_serves_pulls_and_builds(engine: &PrivateEngine) {
    let stored = both_ways(engine, "private-stored");
    for (_, task) in &stored {
        engine.verify(task, "dummy").verified().unverified("dummy", "run `docker login`");
    }
    let mut login = Command::new("docker");
    login.env("DOCKER_HOST", engine.address()).env("DOCKER_CONFIG", engine.scratch.join("client"));
    Output::from(login.args(["login", "-u", LOGIN.0, "-p", LOGIN.1, ADDRESS]).output().unwrap()).exits(0);
    for (_, task) in &stored {
        engine.verify(task, "dummy").verified().passed("dummy");
    }

    engine.configure(&json!({"credsStore": "test"}));
    let task = engine.building("variable", &format!("ARG BASE={}\nFROM $BASE\n", engine.new_image("private-helped")));
    engine.verify(&task, "dummy").verified().unverified("dummy", "credential helper that config.json names");
    let answer = json!({"Username": LOGIN.0, "Secret": LOGIN.1});
    let helper = format!("#!/bin/sh\n[ \"$(cat)\" = {ADDRESS} ] && echo '{answer}'\n");
    engine.scratch.script("bin/docker-credential-test", &helper);
    let path = format!("{}:/usr/bin:/bin", engine.scratch.join("bin").display());
    engine.verify(&task, "dummy").env("PATH", path).verified().passed("dummy");
    engine.configure(&json!({}));
}

pub fn a_busy_registry_is_asked_again_and_a_refusal_is_shown(engine: &PrivateEngine) {
    std::thread::scope(|scope| {
        let lacks_layers =
            ("layers".into(), engine.building("layers", &format!("FROM {}\nRUN true\n", engine.new_image("layers"))));
        for (repository, task) in both_ways(engine, "limited").into_iter().chain([lacks_layers]) {
            engine.registry.fail(&repository, 429, usize::MAX);
            scope.spawn(move || {
                let verification = engine.verify(&task, "dummy").verified();
                let reason =
                    verification.unverified("dummy", "busy after 4 tries").check("dummy")["reason"].to_string();
                assert!(reason.contains("429") || reason.contains("come back later"), "{reason}");
            });
        }
        for ((repository, task), status) in both_ways(engine, "busy").into_iter().zip([503, 429]) {
            engine.registry.fail(&repository, status, 2);
            engine.verify(&task, "dummy").verified().passed("dummy");
        }
        let misspelt = engine.building("misspelt", &format!("FROM {ADDRESS}/base:2\n"));
        engine.verify(&misspelt, "dummy").verified().unverified("dummy", "not found");
    });
}
