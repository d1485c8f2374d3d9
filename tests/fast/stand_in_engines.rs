//! Engines that can't be had for a test, as far as their answers go.

use programgen_test_support::tiny_http::{Response, Server};
use programgen_test_support::{Programgen, Scratch, json};

/// Answers as Podman does, and fails every build.
fn podman(scratch: &Scratch) -> String {
    let socket = scratch.join("podman.sock");
    let server = Server::http_unix(&socket).unwrap();
    std::thread::spawn(move || {
        for mut request in server.incoming_requests() {
            if request.url().contains("/build") {
                let _ = std::io::copy(request.as_reader(), &mut std::io::sink());
            }
            let components = json!([{"Name": "Podman Engine", "Version": "4.3.1"}]);
            let (status, body) = match request.url().split('?').next().unwrap().rsplit('/').next().unwrap() {
                "version" => (200, json!({"Version": "4.3.1", "ApiVersion": "1.41", "Components": components})),
                "info" => (200, json!({"NCPU": 3, "MemTotal": 1 << 30, "Warnings": ["WARNING: No memory limits"]})),
                "build" => (200, json!({"errorDetail": {"message": "short-name did not resolve"}})),
                _ => (404, json!({"message": "not found"})),
            };
            let _ = request.respond(Response::from_string(format!("{body}\n")).with_status_code(status));
        }
    });
    format!("unix://{}", socket.display())
}

#[test]
fn podman_is_named_and_a_build_that_it_fails_is_not_the_tasks_fault() {
    let scratch = Scratch::new();
    let address = podman(&scratch);
    let doctor = Programgen::new(["doctor"]).env("DOCKER_HOST", &address).run();
    doctor.exits(3).says("Podman 4.3.1 (API 1.41").says("3 CPUs, 1.00 GiB; No memory limits");
    let task = scratch.fixture("harbor/sound");
    task.write("environment/Dockerfile", "FROM python\n");
    let verify = Programgen::new(["verify", "--only", "gold"]).arg(&task).env("DOCKER_HOST", &address);
    verify.env("DOCKER_CONFIG", &*scratch).verified().unverified("gold", "Podman 4.3.1 could not build the image");
}

#[test]
fn an_unknown_context_is_not_replaced_by_the_default_engine() {
    let scratch = Scratch::new();
    let doctor = Programgen::new(["doctor"]).env("DOCKER_HOST", "").env("DOCKER_CONFIG", &*scratch);
    doctor.env("DOCKER_CONTEXT", "remote").run().exits(3).says("DOCKER_CONTEXT names the context `remote`");
}
