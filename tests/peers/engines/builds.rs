//! Builds: their cache, their proxies and what they leave open.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use programgen_test_support::{Output, Programgen, Verification, json, needs};

use super::PrivateEngine;
use super::registry::PROXY;

pub fn the_bundled_tasks_pass(engine: &PrivateEngine) {
    needs::docker();
    let copy = format!("docker save programgen-fixtures:1 | docker --host {} load", engine.address());
    Programgen::through("sh", ["-c", &copy]).run().exits(0);
    let output = engine.programgen(&["verify", "--format", "json"]).arg(engine.scratch.fixture("harbor")).run();
    assert!(output.exits(0).json_lines().iter().any(|result| result["certificate"] == "production"));
}

pub fn a_cached_build_is_noted_and_rebuild_runs_it_again(engine: &PrivateEngine) {
    let task = engine.building("cached", &format!("FROM {}\nRUN date +%s%N >/built\n", engine.base));
    task.append("tests/test.sh", "cat /built\n");
    let built = |flags: &[&str]| {
        let verification = engine.verify(&task, "gold").args(flags).verified();
        let trial = verification.evidence.json("raw/controls/gold/trial.json");
        assert!(trial["engine"].as_str().unwrap().starts_with("Docker "));
        let is_cached = verification.passed("gold").rules("gold").contains(&"cached_build");
        assert_eq!(trial["containers"][0]["build"], if is_cached { "cached" } else { "fresh" });
        (is_cached, verification.evidence.read("raw/controls/gold/tests.log"))
    };
    // With its base at hand, the whole image is cached.
    engine.verify(&engine.pulling(&engine.base), "dummy").verified().passed("dummy");
    let (is_cached, first) = built(&[]);
    assert!(!is_cached);
    assert_eq!(built(&[]), (true, first.clone()));
    task.append("environment/Dockerfile", "ENV ONLY_THE_STEP=is-cached\n");
    assert_eq!(built(&[]), (true, first.clone()));
    let (is_cached, again) = built(&["--rebuild"]);
    assert!(!is_cached && again != first);
    assert_eq!(built(&[]), (true, again));
}

pub fn proxies_serve_what_is_online_and_stay_out_of_the_evidence(engine: &PrivateEngine) {
    const PASSWORD: &str = "proxy-password";
    const FETCH: &str = r#"server=${http_proxy#*@}; echo "proxy: $http_proxy at $server"
        exec 3<>"/dev/tcp/${server/://}" && printf 'GET http://files.test/%s HTTP/1.0\r\n\r\n' "$1" >&3 && cat <&3"#;
    let holds_no_setting = |verification: &Verification| {
        let mut search = Command::new("grep");
        Output::from(search.args(["-rF", "-e", PASSWORD, "-e", PROXY]).arg(&verification.evidence).output().unwrap())
            .exits(1);
    };
    engine.configure(&json!({"proxies": {"default": {"httpProxy": format!("http://user:{PASSWORD}@{PROXY}")}}}));
    let task = engine.building("proxied", &format!("FROM {}\nCOPY fetch /\nRUN bash /fetch build\n", engine.base));
    task.write("environment/fetch", FETCH).append("solution/solve.sh", "bash /fetch solution; true\n");
    task.append("tests/test.sh", "bash /fetch tests\n");

    let offline = engine.verify(&task, "gold").verified();
    assert!(offline.passed("gold").evidence.read("raw/controls/gold/solution.log").starts_with("proxy:  at \n"));
    assert_eq!(engine.registry.proxied(), ["http://files.test/build"]);

    engine.scratch.write("online.toml", "[controls]\nsolution_network = true\n");
    let online = engine.verify(&task, "gold").arg("--config").arg(engine.scratch.join("online.toml")).verified();
    assert_eq!(engine.registry.proxied(), ["http://files.test/build", "http://files.test/solution"]);
    assert!(online.evidence.read("raw/controls/gold/tests.log").starts_with("proxy:  at \n"));
    holds_no_setting(&online);

    task.append("environment/Dockerfile", "RUN env && exit 1\n");
    let broken = engine.verify(&task, "gold").verified();
    assert!(broken.evidence.read("raw/controls/gold/build.log").contains("http_proxy=[value of HTTP_PROXY]"));
    holds_no_setting(&broken);
    engine.configure(&json!({}));
}

pub fn a_batch_keeps_no_socket_of_a_finished_build(engine: &PrivateEngine) {
    const BUILDS: usize = 24;
    for number in 0..BUILDS {
        engine.building(&format!("many/{number}"), &format!("FROM {}\nENV NUMBER={number}\n", engine.base));
    }
    let mut batch = engine.verify(&engine.scratch.folder("many"), "dummy").args(["--jobs", "1", "--format", "json"]);
    let mut process = batch.0.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    let files = format!("/proc/{}/fd", process.id());
    let results = BufReader::new(process.stdout.take().unwrap()).lines();
    let open: Vec<_> = results.map(|_| std::fs::read_dir(&files).map_or(0, Iterator::count)).collect();
    process.wait().unwrap();
    // The least of a few counts leaves out what the next task has open. By the last, the process may have ended.
    let least = |counts: &[usize]| *counts.iter().min().unwrap();
    let (early, late) = (least(&open[..4]), least(&open[BUILDS - 6..BUILDS - 2]));
    assert!(open.len() == BUILDS && (1..early + 8).contains(&late), "{open:?}");
}
