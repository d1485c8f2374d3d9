//! A trial is set up as Harbor sets it up.

use programgen_test_support::json;

use super::{Tiny, gold_trial, of_gold};

#[test]
fn each_phase_has_its_user_folder_variables_and_files() {
    let config = "workdir = \"/tmp\"\nenv = { EVERYWHERE = \"${GIVEN}\" }\n[agent]\nuser = \"nobody\"\n\
                  [solution.env]\nOWN = \"solution\"\n[verifier]\nuser = 1234\nenv = { OWN = \"${UNSET:-verifier}\" }";
    let report = "echo $(id -u) $PWD $EVERYWHERE $OWN ${HOST_ONLY-} $(ls -A /tests 2>/dev/null)";
    let task = Tiny::new()
        .config(config)
        .solution(&format!("{report}; (until [[ -e /tmp/ask ]]; do sleep 0.1; done; touch /tmp/done) &"))
        .tests(&format!(
            "{report}; touch ask; until [[ -e done ]]; do sleep 0.1; done; cat data; {}",
            Tiny::PAYS_FOR_WORK
        ))
        .file("tests/.harborignore", "*.bak\n")
        .file("tests/old.bak", "")
        .file("environment/data", "uploaded\n");
    let verification = task.command("gold").args(["--env", "GIVEN=a-long-secret"]).env("HOST_ONLY", "leak").verified();
    verification.passed("gold");
    assert_eq!(of_gold(&verification, "solution.log"), "65534 /tmp [value of GIVEN] solution\n");
    assert_eq!(of_gold(&verification, "tests.log"), "1234 /tmp [value of GIVEN] verifier test.sh\nuploaded\n");
}

#[test]
fn a_build_takes_buildkit_syntax_arguments_and_dockerignore_and_keeps_its_entrypoint() {
    let dockerfile = "FROM programgen-fixtures:1\nARG WORD\nCOPY . /context\n\
                      RUN --mount=type=bind,target=/m cp /m/kept /$WORD\n\
                      ENTRYPOINT [\"bash\", \"-c\", \"touch /tmp/entered; exec \\\"$@\\\"\", \"-\"]\n";
    let task = Tiny::new()
        .config("healthcheck = { command = \"test -e /tmp/entered\" }")
        .dockerfile(dockerfile)
        .file("environment/.dockerignore", "\u{feff}# notes\r\n*.md\r\n")
        .file("environment/notes.md", "")
        .file("environment/kept", "")
        .solution("echo $(ls /context) /built*; touch /tmp/done");
    let verification = task.command("gold").args(["--build-arg", "WORD=built1"]).verified();
    assert_eq!(of_gold(verification.passed("gold"), "solution.log"), "Dockerfile kept /built1\n");
}

#[test]
fn what_an_entrypoint_does_in_its_first_second_counts_for_the_dummy_too() {
    let entrypoint = "ENTRYPOINT [\"sh\", \"-c\", \"sleep 1; touch /tmp/done; exec sleep infinity\"]";
    let task = Tiny::new().dockerfile(&format!("FROM programgen-fixtures:1\n{entrypoint}\n"));
    task.verify("dummy").failed("dummy", "dummy_scores");
}

#[test]
fn another_image_can_stand_in_for_one_that_does_not_build() {
    let task = Tiny::new().dockerfile("FROM programgen-fixtures:1\nRUN echo broken here; exit 3\n");
    let verification = task.verify("gold");
    assert_eq!(verification.failed("gold", "build_failed")["path"], "raw/controls/gold/build.log");
    assert!(of_gold(&verification, "build.log").contains("\nbroken here\n"));
    task.command("gold").args(["--image", "programgen-fixtures:1"]).verified().passed("gold");
}

#[test]
fn artifacts_come_from_hooks_and_sidecars_and_lose_what_is_unsafe() {
    let config = "artifacts = [\"/srv\", { source = \"/tmp/dump\", service = \"db\" }]\n\
                  [environment]\ndocker_image = \"programgen-fixtures:1\"\n\
                  [verifier]\nenvironment_mode = \"separate\"\n\
                  collect = [{ command = \"echo rows >/tmp/dump\", service = \"db\" }]\n";
    let task = Tiny::new()
        .file("task.toml", config)
        .file(
            "environment/docker-compose.yaml",
            "services:\n  db: {image: 'programgen-fixtures:1', command: sleep infinity, network_mode: none}",
        )
        .solution("cd /srv; touch tool /tmp/undeclared; chmod 4755 tool; ln -s tool near; ln -s /tests/test.sh far")
        .tests("echo $(ls /srv /tmp) $(stat -c %a /srv/tool) $(cat /tmp/dump); echo 1 >/logs/verifier/reward.txt");
    assert_eq!(of_gold(task.verify("gold").passed("gold"), "tests.log"), "/srv: near tool /tmp: dump 755 rows\n");
}

#[test]
fn only_regular_files_of_bounded_size_leave_a_container() {
    let grader = "cd /logs/verifier; echo 1 >score; ln -s score reward.txt; ln -s /etc/passwd link; mkfifo pipe\n\
                  echo first; head -c 9M /dev/zero | tr '\\0' x; echo last";
    let verification = Tiny::new().tests(grader).verify("gold");
    let omitted = gold_trial(verification.passed("gold")).steps.remove(0).omitted;
    assert_eq!(json!(omitted.iter().map(|one| &one.path).collect::<Vec<_>>()), json!(["link", "pipe"]));
    assert!(verification.evidence.join("raw/controls/gold/verifier/link").symlink_metadata().is_err());
    let log = of_gold(&verification, "tests.log");
    assert!(log.starts_with("first\n") && log.ends_with("last\n") && log.contains("left out 1048587 bytes"));
}

#[test]
fn an_environment_that_does_not_come_up_fails_with_its_cause() {
    let ends = "services:\n  main: {depends_on: {job: {condition: service_completed_successfully}}}\n  \
                job: {image: 'programgen-fixtures:1', command: 'false', network_mode: none}";
    let early = "FROM programgen-fixtures:1\nENTRYPOINT [\"sh\", \"-ec\", \"touch /logs/agent/up; sleep infinity\"]\n";
    let cases = [
        (Tiny::new().dockerfile(early), "/logs is made only after the start"),
        (
            Tiny::new().config("healthcheck = { command = \"false\", retries = 2, interval_sec = 0.1 }"),
            "never became healthy",
        ),
        (Tiny::new().config("[agent]\nuser = \"stranger\""), "unable to find user stranger"),
        (Tiny::new().file("environment/docker-compose.yaml", ends), "the service `job` ended with status 1"),
    ];
    for (task, cause) in cases {
        let verification = task.verify("gold");
        let finding = verification.failed("gold", "environment_failed");
        assert!(finding["message"].as_str().unwrap().contains(cause), "{finding}");
    }
}
