//! What did not run is unverified, with its cause, and leaves nothing behind.

use std::io::{BufRead, BufReader};
use std::net::Shutdown;
use std::os::unix::net::{UnixListener, UnixStream};
use std::process::{Child, Stdio};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use programgen_test_support::{Output, Programgen, Value, docker, made_by, needs, tiny_http};
use rustix::process::{Pid, Signal, kill_process};

use super::{Tiny, of_gold};

#[test]
fn an_image_that_no_registry_has_is_named() {
    let registry = tiny_http::Server::http("127.0.0.1:0").unwrap();
    let image = format!("{}/absent:1", registry.server_addr());
    std::thread::spawn(move || {
        registry.incoming_requests().for_each(|one| drop(one.respond(tiny_http::Response::empty(404))))
    });
    let prebuilt = Tiny::new().file("task.toml", &format!("[environment]\ndocker_image = \"{image}\"\n"));
    for task in [prebuilt, Tiny::new().dockerfile(&format!("FROM {image}\n"))] {
        task.verify("dummy").unverified("dummy", &format!("image {image} is not here"));
    }
}

#[test]
fn what_cannot_run_is_unverified_by_name() {
    let compose =
        |main: &str| Tiny::new().file("environment/docker-compose.yaml", &format!("services:\n  main: {main}\n"));
    let cases = [
        (Tiny::new().config("gpus = 1"), "GPUs"),
        (Tiny::new().config("os = \"windows\""), "Windows"),
        (Tiny::new().config("[verifier.env]\nKEY = \"${HOME}\""), "pass --env HOME"),
        (compose("{privileged: true}"), "`services.main.privileged`"),
        (compose("{volumes: ['/srv:/data']}"), "a mount from the host"),
    ];
    for (task, cause) in cases {
        task.verify("dummy").unverified("dummy", cause);
    }
}

#[test]
fn syntax_that_the_engine_lacks_is_not_the_tasks_fault() {
    needs::docker();
    let is_modern = docker(&["version", "--format", "{{.Server.APIVersion}}"])[0].as_str() >= "1.42";
    for (syntax, line) in [("here-documents", "RUN <<END\ntrue\nEND"), ("`--link`", "COPY --link Dockerfile /")] {
        let verification = Tiny::new().dockerfile(&format!("FROM programgen-fixtures:1\n{line}\n")).verify("dummy");
        if is_modern {
            verification.passed("dummy")
        } else {
            verification.unverified("dummy", &format!("too old for {syntax}"))
        };
    }
}

#[test]
fn a_time_out_is_unverified_and_keeps_the_output_so_far() {
    let task = Tiny::new()
        .config("[verifier]\ntimeout_sec = 3")
        .tests("echo 1 >/logs/verifier/reward.txt; echo begun; sleep 600");
    let verification = task.verify("gold");
    verification.unverified("gold", "/tests/test.sh timed out after 3 s");
    assert_eq!(verification.finding("gold", "control_stopped")["path"], "raw/controls/gold/tests.log");
    assert_eq!(of_gold(&verification, "tests.log"), "begun\n");
}

/// Starts a run, and returns once its solution is about to hang.
fn hanging(task: &Tiny, command: Programgen) -> Child {
    task.task.write("solution/solve.sh", "#!/bin/bash\nsleep 600\n");
    let mut command = command.args(["--format", "json", "--evidence"]).arg(task.scratch.join("evidence"));
    let mut child = command.0.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(child.stderr.take().unwrap()).lines().map(Result::unwrap);
    assert!(lines.any(|line| line.contains("running /solution/solve.sh")));
    std::thread::spawn(move || lines.for_each(drop));
    child
}

fn unverified_gold(child: Child) -> (Value, String) {
    let result = Output::from(child.wait_with_output().unwrap()).exits(3).json_lines().remove(0);
    let gold = result["checks"].as_array().unwrap().iter().find(|check| check["id"] == "gold").unwrap().clone();
    assert_eq!(gold["status"], "unverified");
    (result, gold["reason"].as_str().unwrap().to_owned())
}

#[test]
fn ctrl_c_leaves_an_honest_result_and_nothing_in_the_engine() {
    let compose = "services:\n  peer: {image: 'programgen-fixtures:1', command: sleep infinity, volumes: ['v:/v']}\nvolumes: {v: }";
    let task = Tiny::new().dockerfile("FROM programgen-fixtures:1\n").file("environment/docker-compose.yaml", compose);
    let child = hanging(&task, task.command("layout,gold"));
    let (process, before) = (child.id(), made_by(child.id()).join(" "));
    assert!(["container", "network", "volume", "image"].iter().all(|kind| before.contains(kind)), "{before}");
    kill_process(Pid::from_child(&child), Signal::INT).unwrap();
    let (result, reason) = unverified_gold(child);
    assert_eq!((reason.as_str(), &result["checks"][0]["status"]), ("the run was interrupted", &"passed".into()));
    assert!(task.scratch.join("evidence/receipt.json").exists());
    assert_eq!(made_by(process), [""; 0]);
}

#[test]
fn a_container_that_is_stopped_from_outside_is_not_the_tasks_fault() {
    // The sidecar ends with status 0, so only the engine's events show that it was told to.
    let compose = "services:\n  peer: {image: 'programgen-fixtures:1', command: [bash, -c, 'trap exit TERM; sleep 600 & wait; :']}";
    let with_peer = || Tiny::new().file("environment/docker-compose.yaml", compose);
    let waits = "touch /tmp/waiting; while getent hosts peer; do sleep 0.1; done; false";
    let unhealthy = "healthcheck = { command = \"touch /tmp/waiting; false\", retries = 600, interval_sec = 1 }";
    let cases = [
        (Tiny::new().solution("touch /tmp/waiting; sleep 600"), "the container was stopped from outside"),
        (Tiny::new().config(unhealthy), "the container was stopped from outside"),
        (with_peer().solution(waits), "the service `peer` was stopped from outside"),
    ];
    for (task, cause) in cases {
        let mut command =
            task.command("gold").args(["--format", "json", "--evidence"]).arg(task.scratch.join("evidence"));
        let mut child = command.0.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        let containers = |process| -> Vec<String> {
            made_by(process).iter().filter_map(|made| made.strip_prefix("container ")).map(str::to_owned).collect()
        };
        let is_waiting = |id: &String| {
            let test = std::process::Command::new("docker").args(["exec", id, "test", "-e", "/tmp/waiting"]).output();
            test.unwrap().status.success()
        };
        let main = loop {
            assert!(child.try_wait().unwrap().is_none(), "{cause}");
            match containers(child.id()).into_iter().find(is_waiting) {
                Some(main) => break main,
                None => std::thread::sleep(Duration::from_millis(100)),
            }
        };
        match containers(child.id()).into_iter().find(|id| *id != main) {
            Some(peer) => docker(&["stop", &peer]),
            None => docker(&["kill", &main]),
        };
        let reason = unverified_gold(child).1;
        assert!(reason.contains(cause), "{reason}");
    }
}

#[test]
fn a_stop_from_outside_is_known_after_the_engine_has_forgotten_it() {
    let compose = "services:\n  peer: {image: 'programgen-fixtures:1', command: [bash, -c, 'trap exit TERM; sleep 600 & wait; :']}";
    let task = Tiny::new().file("environment/docker-compose.yaml", compose);
    let child = hanging(&task, task.command("gold"));
    let made = made_by(child.id());
    let containers = made.iter().filter_map(|made| made.strip_prefix("container "));
    let is_peer = |id: &&str| docker(&["inspect", "--format", "{{.Path}}", id]) == ["bash"];
    let (peers, mains): (Vec<_>, Vec<_>) = containers.partition(is_peer);
    docker(&["stop", peers[0]]);
    // Each listing of processes is an event, and the engine keeps 256.
    let socket = programgen_docker::engine_address().unwrap().replace("unix://", "");
    let listings = format!("http://docker/containers/{}/top?ps_args=-p+1&n=[1-260]", mains[0]);
    Programgen::through("curl", ["--silent", "--unix-socket", &socket, &listings]).run().exits(0);
    let since = ["events", "--since", "1", "--until", "0s", "--filter", &format!("container={}", peers[0])];
    assert_eq!(docker(&since), [""; 0], "the engine still knows, so this shows nothing");
    let end_the_solution =
        "for p in /proc/[0-9]*; do [[ $(tr -d '\\0' <$p/cmdline) == sleep600 ]] && kill ${p#/proc/}; done; :";
    docker(&["exec", mains[0], "bash", "-c", end_the_solution]);
    assert!(unverified_gold(child).1.contains("the service `peer` was stopped from outside"));
}

#[test]
fn a_full_disk_is_found_though_no_log_can_tell_of_it() {
    // The file with which the host tries the disk.
    let task = Tiny::new().tests("cd /logs/verifier; ln -s /dev/full .room; : >reward.txt");
    task.verify("dummy").unverified("dummy", "the engine's disk is full");
}

#[test]
fn a_mirror_in_trouble_is_unverified_and_one_that_lacks_the_file_fails() {
    let fetch = "import http.server, sys, threading, urllib.request\n\
                 class Mirror(http.server.BaseHTTPRequestHandler):\n    \
                     def do_GET(self): self.send_error(int(sys.argv[1]))\n\
                 server = http.server.HTTPServer(('127.0.0.1', 0), Mirror)\n\
                 threading.Thread(target=server.serve_forever, daemon=True).start()\n\
                 urllib.request.build_opener(urllib.request.ProxyHandler({})).open(f'http://127.0.0.1:{server.server_port}')\n";
    let verify = |status: u16| {
        let dockerfile = format!("FROM programgen-fixtures:1\nCOPY fetch.py /\nRUN python3 /fetch.py {status}\n");
        Tiny::new().dockerfile(&dockerfile).file("environment/fetch.py", fetch).verify("dummy")
    };
    verify(503).unverified("dummy", "HTTP Error 503");
    verify(404).failed("dummy", "build_failed");
}

#[test]
fn an_engine_that_goes_away_is_named_and_the_next_run_clears_up() {
    let address = programgen_docker::engine_address().unwrap();
    let engine = address.strip_prefix("unix://").expect("this test needs an engine behind a Unix socket").to_owned();
    let task = Tiny::new();
    let socket = task.scratch.join("relay.sock");
    let (relay, open) = (UnixListener::bind(&socket).unwrap(), Arc::new(Mutex::new(Some(Vec::new()))));
    let accepted = Arc::clone(&open);
    std::thread::spawn(move || {
        for near in relay.incoming().map(Result::unwrap) {
            let Some(open) = &mut *accepted.lock().unwrap() else { return };
            let far = UnixStream::connect(&engine).unwrap();
            for (from, to) in [(&near, &far), (&far, &near)] {
                let (mut from, mut to) = (from.try_clone().unwrap(), to.try_clone().unwrap());
                std::thread::spawn(move || (std::io::copy(&mut from, &mut to), to.shutdown(Shutdown::Write)));
            }
            open.push(near);
        }
    });
    let child = hanging(&task, task.command("gold").env("DOCKER_HOST", format!("unix://{}", socket.display())));
    let process = child.id();
    open.lock().unwrap().take().unwrap().iter().for_each(|near: &UnixStream| drop(near.shutdown(Shutdown::Both)));
    assert_eq!(made_by(process).len(), 1);
    assert!(unverified_gold(child).1.starts_with("Docker could not"));

    let doctor = Programgen::new(["doctor", "--format", "json"]).run().exits(0).json_lines().remove(0);
    assert_eq!((&doctor["ready"], &doctor["items"][1]["state"]), (&true.into(), &"ok".into()));
    // Another test's run may have begun the removal first.
    assert!((0..100).any(|_| made_by(process).is_empty() || {
        std::thread::sleep(Duration::from_millis(200));
        false
    }));
}
