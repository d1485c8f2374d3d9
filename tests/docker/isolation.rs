//! `agent-isolation` and `closed-book` on real images.

use programgen_test_support::{Folder, Programgen, Scratch, Verification, needs};

const ISOLATION: &str = "agent-isolation";

/// An empty base keeps `docker save` quick. Gold can't start in it, which must not stop the search.
fn task_from_scratch(scratch: &Scratch, instructions: &str) -> Folder {
    let task = scratch.fixture("harbor/sound");
    task.write("environment/Dockerfile", format!("FROM scratch\nCOPY slug.py /app/\n{instructions}\n"));
    task
}

fn without_docker(command: Programgen, scratch: &Scratch) -> Programgen {
    command.env("DOCKER_HOST", format!("unix://{}", scratch.join("no-engine.sock").display()))
}

#[test]
fn a_packed_unreachable_solution_fails_and_deleted_tests_warn_and_an_audit_agrees() {
    needs::docker();
    let scratch = Scratch::new();
    let task = scratch.fixture("harbor/sound");
    task.write("environment/notes", task.read("solution/solve.sh"));
    task.write("environment/cases", task.read("tests/test_slug.py"));
    task.append(
        "environment/Dockerfile",
        "COPY notes cases /tmp/\n\
         RUN git init -q && git hash-object -w /tmp/notes | git pack-objects -q .git/objects/pack/pack \
         && git prune-packed && rm /tmp/notes /tmp/cases\n",
    );
    let verification =
        Verification::of(&task, &["--only", ISOLATION, "--only", "closed-book", "--target-package", "pytest"]);
    let leak = verification.failed(ISOLATION, "solution_leak");
    assert!(leak["path"].as_str().unwrap().starts_with("/app/.git/objects/pack/"), "{leak}");
    assert_eq!(verification.rules(ISOLATION).iter().filter(|rule| **rule == "lower_layer_leak").count(), 2);
    verification.failed("closed-book", "target_in_image");
    let audit = Programgen::new(["audit"]).arg(&verification.evidence).arg("--task").arg(&task);
    without_docker(audit, &scratch).run().exits(0).says("2 verdicts repeated");
}

#[test]
fn a_starter_file_passes_and_a_renamed_test_fails() {
    needs::docker();
    let scratch = Scratch::new();
    let task = task_from_scratch(&scratch, "");
    let verification = Verification::of(&task, &["--only", ISOLATION]);
    verification.passed(ISOLATION);
    assert_eq!(verification.evidence.json("raw/image/image.json")["users"][0], "");
    task.write("environment/data", task.read("tests/test_slug.py")).append("environment/Dockerfile", "COPY data /é\n");
    assert_eq!(Verification::of(&task, &["--only", ISOLATION]).failed(ISOLATION, "test_leak")["path"], "/é");
}

#[test]
fn a_copy_in_a_lower_layer_only_warns() {
    needs::docker();
    let scratch = Scratch::new();
    let task = task_from_scratch(&scratch, "COPY notes /x\nCOPY slug.py /x");
    task.write("environment/notes", task.read("solution/solve.sh"));
    let verification = Verification::of(&task, &["--only", ISOLATION]);
    assert_eq!(verification.passed(ISOLATION).finding(ISOLATION, "lower_layer_leak")["path"], "/x");
}

fn leaks(verification: &Verification) -> Vec<String> {
    let findings = verification.check(ISOLATION)["findings"].as_array().unwrap().iter();
    let text = |finding: &serde_json::Value, field| finding[field].as_str().unwrap().to_owned();
    let mut leaks: Vec<_> =
        findings.map(|finding| format!("{} {}", text(finding, "rule"), text(finding, "path"))).collect();
    leaks.sort();
    leaks
}

#[test]
fn every_compression_is_opened_under_any_name_and_no_container_is_started_for_it() {
    needs::docker();
    let scratch = Scratch::new();
    let task = scratch.fixture("harbor/sound");
    let solution = task.read("solution/solve.sh");
    task.write("environment/notes", &solution)
        .write("environment/z", zstd::encode_all(solution.as_bytes(), 1).unwrap());
    let pack = "import bz2, lzma, tarfile\n\
        for name, kind in ('a.tar.xz', 'xz'), ('b.dat', 'bz2'), ('c', ''):\n  \
          with tarfile.open('/out/' + name, 'w:' + kind) as tar: tar.add('notes')\n\
        open('/out/d.xz', 'wb').write(lzma.compress(open('notes', 'rb').read()))\n\
        open('/out/cut', 'wb').write(open('/out/b.dat', 'rb').read()[:60])\n";
    task.write("environment/pack.py", pack).write(
        "environment/Dockerfile",
        "FROM programgen-fixtures:1 AS packer\nCOPY notes pack.py ./\nCOPY z /out/\nRUN python3 pack.py\n\
         FROM scratch\nCOPY --from=packer /out /\n",
    );
    let verification = Verification::of(&task, &["--only", ISOLATION]);
    let opened = ["a.tar.xz!/notes", "b.dat!/notes", "c!/notes", "d.xz!/d", "z!/z"];
    assert_eq!(leaks(&verification)[0], "not_searched /cut");
    assert_eq!(leaks(&verification)[1..], opened.map(|path| format!("solution_leak /{path}")));
    assert!(verification.evidence.json("raw/image/image.json").get("start_stopped").is_none());
}

#[test]
fn what_an_entrypoint_and_a_sidecar_make_is_searched_and_an_audit_agrees() {
    needs::docker();
    // With many changed files, the container is read in one pass instead of path by path.
    for busy in ["", "touch /etc/made-{1..60}"] {
        let scratch = Scratch::new();
        let task = scratch.fixture("harbor/sound");
        let start = format!(
            "sleep 1\n{busy}\nmkdir /new\n(echo '# a comment'; tac /seed) >/new/solve.sh\n\
             tac /seed | tee /dev/shm/x >/app/slug.py\nrm /gone\nexec \"$@\"\n"
        );
        let reversed: String = task.read("solution/solve.sh").lines().rev().flat_map(|line| [line, "\n"]).collect();
        task.write("environment/seed", reversed)
            .write("environment/start", start)
            .write("environment/gone", task.read("tests/test_slug.py"))
            .append("environment/Dockerfile", "COPY seed start gone /\nENTRYPOINT [\"bash\", \"/start\"]\n")
            .write(
                "environment/docker-compose.yaml",
                "services:\n  main: {volumes: ['data:/srv/data']}\n  filler:\n    build: .\n    volumes: ['data:/shared']\n    \
                 entrypoint: [sh, -c, 'sleep 2; tar czf /shared/t -C / gone; sleep infinity']\nvolumes: {data: {}}\n",
            );
        let verification = Verification::of(&task, &["--only", ISOLATION]);
        let expected = [
            "lower_layer_leak /gone",
            "solution_leak /app/slug.py",
            "solution_leak /dev/shm/x",
            "solution_leak /new/solve.sh",
            "test_leak /srv/data/t!/gone",
        ];
        assert_eq!(leaks(&verification), expected, "{}", verification.check(ISOLATION));
        let audit = Programgen::new(["audit"]).arg(&verification.evidence).arg("--task").arg(&task);
        without_docker(audit, &scratch).run().exits(0).says("1 verdict");
    }
}

#[test]
fn a_container_that_does_not_start_is_unverified() {
    needs::docker();
    let scratch = Scratch::new();
    let task = task_from_scratch(&scratch, r#"ENTRYPOINT ["/absent"]"#);
    Verification::of(&task, &["--only", ISOLATION]).unverified(ISOLATION, "makes at its start was not searched");
}

#[test]
fn the_solutions_output_and_bytecode_are_found_and_an_audit_agrees() {
    needs::docker();
    let scratch = Scratch::new();
    let task = scratch.fixture("harbor/sound");
    let code = task.read("solution/solve.sh").split("PYTHON").nth(1).unwrap().replacen('\'', "# An older copy.", 1);
    task.append("instruction.md", "Also write the slug's length and hash to `/app/facts.json`.\n")
        .append("solution/solve.sh", r#"printf '{"length": %d, "hash": "%x"}' 11 987654321987 >/app/facts.json"#)
        .append("tests/test_slug.py", "\n\ndef test_facts():\n    assert open('/app/facts.json').read()\n")
        .write("environment/left", "{\n  \"hash\": \"e5f4c8f743\",\n  \"length\": 11\n}\n")
        .write("environment/old", code)
        .append(
            "environment/Dockerfile",
            "COPY left old /tmp/\n\
             RUN python3 -c \"import py_compile; py_compile.compile('/tmp/old', '/opt/tool')\" && rm /tmp/old\n",
        );
    let verification = Verification::of(&task, &["--only", ISOLATION]);
    assert_eq!(verification.failed(ISOLATION, "answer_in_reach")["path"], "/tmp/left");
    assert_eq!(verification.failed(ISOLATION, "solution_leak")["path"], "/opt/tool");
    let audit = Programgen::new(["audit"]).arg(&verification.evidence).arg("--task").arg(&task);
    without_docker(audit, &scratch).run().exits(0).says("1 verdict");
}
