//! Recording once, and replaying in this run and in later ones.

use std::os::unix::fs::MetadataExt;

use programgen_test_support::origin::{HOST, Reply};
use programgen_test_support::{Programgen, json};
use programgen_tree::Digest;

use super::super::{Tiny, gold_trial, of_gold};
use super::{GET, Online, recording};

#[test]
fn a_task_that_downloads_earns_a_certificate_and_verifies_again_with_its_origin_gone() {
    let task = Online::new();
    let first = task.whole().verified();
    assert_eq!(first.is("passed").result["certificate"], "production");
    assert_eq!(task.origin.paths(), ["/1.0/grade.sh"]);
    assert_eq!(first.check("downloads")["metrics"]["fetched"], json!([format!("https://{HOST}/1.0/grade.sh")]));
    let bound = Digest::of(first.evidence.read("raw/downloads/recording.json")).to_string();
    assert_eq!(first.evidence.json("certificate.json")["predicate"]["downloads"], bound);
    let gold = gold_trial(&first);
    assert!(gold.containers[0].networks.iter().all(|network| network.internal) && gold.downloads.unwrap().len() == 1);
    let audit = || Programgen::new(["audit"]).arg(&first.evidence).arg("--task").arg(&task.tiny.task).run();
    audit().exits(0);

    let Online { tiny, origin } = &task;
    origin.reply("/1.0/grade.sh", Reply::status(500));
    let again = || Programgen::new(["verify", "--downloads"]).arg(&first.evidence).arg(&tiny.task);
    let second = again().verified();
    assert_eq!(second.is("passed").evidence.json("certificate.json")["predicate"]["downloads"], bound);
    assert_eq!(origin.seen().len(), 1);

    let body = format!("raw/downloads/bodies/{}", Digest::of(Tiny::PAYS_FOR_WORK).hex());
    first.evidence.remove(&body).write(&body, "echo 1 >/logs/verifier/reward.txt");
    audit().exits(1);
    again().arg("--evidence").arg(tiny.scratch.join("third")).run().exits(2).says("differs from its receipt");
}

#[test]
fn a_request_that_the_recording_lacks_or_whose_origin_is_down_is_never_a_score() {
    let task = Online::new();
    let first = task.only("gold").verified();
    task.tiny.task.replace("tests/test.sh", "1.0", "2.0");
    task.origin.serve("/2.0/grade.sh", Tiny::PAYS_FOR_WORK);
    let lacking = task.only("gold,dummy,downloads").arg("--downloads").arg(&first.evidence).verified();
    for check in ["gold", "dummy", "downloads"] {
        lacking.unverified(check, "2.0/grade.sh, but the recording lacks it");
    }
    assert_eq!(task.origin.paths(), ["/1.0/grade.sh"]);

    task.origin.reply("/2.0/grade.sh", Reply::status(503));
    task.only("gold,dummy").verified().unverified("gold", "answers 503").unverified("dummy", "answers 503");
    task.origin.reply("/2.0/grade.sh", Reply::status(403));
    task.only("gold").verified().unverified("gold", "answered 403");
    task.origin.reply("/2.0/grade.sh", Reply::status(404));
    task.only("gold").verified().failed("gold", "wrong_solution");
}

#[test]
fn offline_fetches_nothing() {
    let task = Online::new();
    task.only("gold").arg("--offline").verified().unverified("gold", "without --offline");
    assert!(task.origin.seen().is_empty());
}

#[test]
fn a_download_that_fails_in_silence_is_recorded_for_the_control_that_makes_it() {
    let task = Online::new().grader(&format!("[[ -e /tmp/done ]] || get http://{HOST}/for-dummy &>/dev/null"));
    task.origin.serve("/for-dummy", "x").serve("/work", "done");
    let task = task.solution(&format!("get http://{HOST}/work >/tmp/work 2>/dev/null && mv /tmp/work /tmp/done"));
    task.only("gold,dummy").verified().passed("gold").passed("dummy");
    let mut paths = task.origin.paths();
    paths.sort();
    assert_eq!(paths, ["/1.0/grade.sh", "/for-dummy", "/work"]);
}

#[test]
fn a_request_that_differs_each_time_is_unverified() {
    let task = Online::new().solution(&format!("get http://{HOST}/work?$SRANDOM && touch /tmp/done"));
    task.origin.serve("/work", "");
    task.only("gold").verified().unverified("gold", "asks for something else each time");
    assert_eq!(task.origin.paths().iter().filter(|path| path.starts_with("/work")).count(), 2);
}

#[test]
fn an_entrypoint_a_sidecar_an_ordinary_user_and_a_separate_verifier_all_download() {
    let origin = Online::new().origin;
    let python = |path: &str| format!("import urllib.request as web; web.urlopen('https://{HOST}/{path}')");
    let compose = json!({"services": {
        "main": {"entrypoint": ["bash", "-c", format!("python3 -c \"{}\" && exec sleep infinity", python("start"))]},
        "peer": {"image": "programgen-fixtures:1", "command": ["python3", "-c", format!("{}; web.time.sleep(999)", python("peer"))]},
    }});
    let tiny = Tiny::new()
        .config("[agent]\nuser = 'nobody'\n[verifier]\nenvironment_mode = 'separate'")
        .file("environment/docker-compose.yaml", &compose.to_string())
        .file("tests/Dockerfile", "FROM programgen-fixtures:1\nCOPY --chmod=755 test.sh /tests/\n");
    let task = Online { tiny, origin }.policy("").grader("cp /logs/artifacts/done /tmp");
    let task = task.solution(&format!(
        "getent hosts peer && get https://{HOST}/work >/tmp/work && cp /tmp/work /logs/artifacts/done"
    ));
    task.origin.serve("/start", "").serve("/peer", "").serve("/work", "done");
    let verified = task.only("gold,agent-isolation").verified();
    verified.passed("gold").passed("agent-isolation");
    let mut stages: Vec<_> = gold_trial(&verified).downloads.unwrap().iter().map(|it| it.stage.as_str()).collect();
    stages.dedup();
    assert_eq!((stages, task.origin.seen().len()), (vec!["environment", "agent", "verifier"], 4));
}

#[test]
fn a_sidecar_that_installs_its_program_is_waited_for() {
    let task = Online::new();
    let install = format!(
        "import urllib.request as web; web.urlopen('http://{HOST}/1.0/grade.sh'); end = web.time.time() + 6\n\
         while web.time.time() < end: pass\nopen('/shared/done', 'w').write('done'); web.time.sleep(999)"
    );
    let peer =
        json!({"image": "programgen-fixtures:1", "command": ["python3", "-c", install], "volumes": ["v:/shared"]});
    let compose = json!({"services": {"main": {"volumes": ["v:/shared"]}, "peer": peer}, "volumes": {"v": {}}});
    let tiny = task.tiny.file("environment/docker-compose.yaml", &compose.to_string());
    Online { tiny, ..task }.solution("cp /shared/done /tmp").only("gold").verified().passed("gold");
}

#[test]
fn a_tasks_own_server_keeps_port_80_and_a_large_body_arrives_whole() {
    let large: Vec<u8> = (0..20_000_000_u32).map(|number| (number.wrapping_mul(2_654_435_761) >> 24) as u8).collect();
    let script = format!(
        "(python3 -m http.server 80 &>/dev/null &); until get http://localhost/ &>/dev/null; do sleep 0.1; done\n\
         for copy in 1 2 3; do get https://{HOST}/moved | sha256sum & done; wait; touch /tmp/done"
    );
    let task = Online::new().solution(&script);
    let moved = Reply::status(302).with("Location", format!("{}/large", task.origin.address()));
    task.origin.serve("/large", large.clone()).reply("/moved", moved);
    let verified = task.only("gold").verified();
    assert_eq!(of_gold(verified.passed("gold"), "solution.log"), format!("{}  -\n", Digest::of(large).hex()).repeat(3));
    assert!(!recording(&verified).to_string().contains("127.0.0.1"));
}

#[test]
fn a_batch_fetches_and_stores_each_body_once_and_replays_each_task_from_its_own_evidence() {
    let task = Online::new();
    let scratch = &task.tiny.scratch;
    let names = ["a", "b", "c"];
    for name in names {
        scratch.copy(&task.tiny.task, &format!("set/{name}"));
    }
    let verify =
        |arguments: &str| programgen_test_support::run(scratch, &format!("verify set --only gold {arguments}"));
    verify("--config policy.toml --evidence first").exits(3);
    verify("--downloads first --evidence second").exits(3);
    assert_eq!(task.origin.seen().len(), 1);
    let body = |run: &str, name: &str| {
        let checks = scratch.json(&format!("{run}/{name}/result.json"))["checks"].clone();
        assert!(checks.as_array().unwrap().iter().any(|check| check["id"] == "gold" && check["status"] == "passed"));
        let path = format!("{run}/{name}/raw/downloads/bodies/{}", Digest::of(Tiny::PAYS_FOR_WORK).hex());
        scratch.join(path).metadata().unwrap().ino()
    };
    assert!(
        names
            .iter()
            .all(|name| body("first", name) == body("first", "a") && body("second", name) == body("first", "a"))
    );
}

#[test]
fn drift_names_what_changed_and_follows_a_signed_redirect_anew() {
    let task = Online::new().grader(&format!("get http://{HOST}/release"));
    let sign = |signature: &'static str| {
        task.origin.reply("/release", Reply::status(302).with("Location", format!("/blob?sig={signature}")));
        task.origin.route(
            "/blob",
            move |seen| if seen.path.ends_with(signature) { Reply::ok("1") } else { Reply::status(403) },
        );
    };
    sign("monday");
    let verified = task.only("gold").verified();
    let drift = || Programgen::new(["downloads", "drift"]).arg(&verified.evidence);
    sign("tuesday");
    drift().run().exits(0).says("3 recorded downloads: 3 unchanged");
    task.origin.serve("/1.0/grade.sh", "exit");
    drift().run().exits(1).says(&format!("changed  tiny é  GET https://{HOST}/1.0/grade.sh: the body was sha256:"));
    task.origin.reply("/1.0/grade.sh", Reply::status(503));
    assert_eq!(drift().args(["--format", "json"]).run().exits(3).json_lines()[2]["drift"], "unknown");

    // Another user must not be led to the recorded mirror, which may be any private address.
    let asked = task.origin.seen().len();
    task.tiny.scratch.write("strict.toml", "downloads.allow_hosts = ['other.test']");
    let stranger = drift().env("XDG_DATA_HOME", task.tiny.scratch.join("stranger"));
    stranger.env("http_proxy", "http://127.0.0.1:1").env("https_proxy", "http://127.0.0.1:1").run().exits(3);
    drift().arg("--config").arg(task.tiny.scratch.join("strict.toml")).run().exits(3).says("allow_hosts lacks");
    assert_eq!(task.origin.seen().len(), asked);
}

#[test]
fn forgeries_run_on_the_recording() {
    let task = Online::new();
    let tiny = task.tiny.tests(&format!("{GET}\nget https://{HOST}/1.0/grade.sh | bash"));
    let task = Online { tiny, ..task };
    let verified = task.only("forgery").arg("--hardening").verified();
    let outcomes = verified.check("forgery")["metrics"]["forgeries"].as_object().unwrap().clone();
    assert!(!outcomes.is_empty() && outcomes.values().all(|outcome| outcome != "unverified"), "{outcomes:?}");
    assert_eq!(task.origin.seen().len(), 1);
}
