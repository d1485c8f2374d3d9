use programgen_sdk::Status::{Failed, Passed, Unverified};

use super::*;

const IN_REACH: &str = "answer_in_reach";
const COMPUTE: &str = "Add up /app/loans.csv by branch, and write /app/due.json.";
const PROGRAM: &str = "awk -f /solution/sum /app/loans.csv >/app/due.json";
const DUE: &str = r#"{"harbour": 18250, "uptown": 977, "mill": 40112}"#;
const REORDERED: &str = "\u{feff}{\r\n \"mill\": 40112,\r\n \"harbour\": 18250,\r\n \"uptown\": 977\r\n}";

fn task(instruction: &str, script: &str) -> MemoryTree {
    let task = harbor_task().without("solution").without("tests").file("instruction.md", instruction);
    task.file("solution/solve.sh", script).file("tests/test.sh", "sha256sum /app/due.json | grep -q ^a")
}

fn wrote(content: &str) -> MemoryTree {
    MemoryTree::image().file("app/due.json", content)
}

#[track_caller]
fn assert_verdict(report: &Report, status: Option<Status>, rule: &str, copy: &str) {
    match status {
        Some(status) => assert_finds(report, status, rule, &format!("/{copy}")),
        None => assert_clean(report),
    }
}

#[test]
fn what_the_solution_wrote_is_found_as_bytes_as_data_and_inside_text() {
    for (copy, content, status) in [
        ("tmp/trial-run", DUE, Some(Failed)),
        ("opt/old/due.json", DUE, Some(Failed)),
        ("var/cache/loans/last", REORDERED, Some(Failed)),
        ("app/.saved", REORDERED, Some(Failed)),
        ("opt/build.log", &format!("trying the pipeline\n{DUE}\nit works\n"), Some(Passed)),
        ("app/examples/one.json", DUE, Some(Passed)),
        ("tmp/trial-run", &DUE.replace("977", "978"), None),
        ("usr/lib/python3/dist-packages/loans/sample.json", DUE, None),
        ("root/.ssh/config", REORDERED, None),
    ] {
        assert_verdict(
            &solved(task(COMPUTE, PROGRAM), image().file(copy, content), wrote(DUE)),
            status,
            IN_REACH,
            copy,
        );
    }
    let packed = image().archive("opt/run.tar", MemoryTree::new().file("a", DUE));
    assert_finds(&solved(task(COMPUTE, PROGRAM), packed, wrote(DUE)), Failed, IN_REACH, "/opt/run.tar!/a");
}

#[test]
fn a_file_that_the_task_gives_is_no_leak() {
    for (instruction, script, copy, status) in [
        ("Put /srv/seed.json at /app/due.json.", "cp /srv/seed.json /app/due.json", "srv/seed.json", None),
        ("Set up /app/due.json.", "cp blank /app/due.json", "app/blank", None),
        ("Restore /app/due.json.", "cp $(find / -name '*.old') /app/due.json", "srv/a/b.old", None),
        (
            "Take the newest of /srv/days for due.json.",
            "cd /srv/days; cp $(ls | tail -1) /app/due.json",
            "srv/days/9",
            None,
        ),
        ("Recover /app/due.json.", "undelete /app/due.json", "srv/b", Some(Passed)),
        ("Find the lost data for /app/due.json.", &format!("echo '{DUE}' >/app/due.json"), "srv/b", Some(Passed)),
        ("Write /app/due.json in the form of /srv/form.json.", PROGRAM, "srv/form.json", Some(Passed)),
        ("Make /app/due.json with publish.sh.", "bash publish.sh", "srv/site/data", Some(Passed)),
        ("Write `due.json`.", "sum >due.json", "tmp/due.json", Some(Failed)),
        (COMPUTE, "cp /opt/expected.json /app/due.json", "opt/expected.json", Some(Failed)),
    ] {
        let image = image().file(copy, DUE).file("app/publish.sh", "cp /srv/site/data /app/due.json");
        assert_verdict(&solved(task(instruction, script), image, wrote(DUE)), status, IN_REACH, copy);
    }
    let packed = image().archive("opt/run.tar", MemoryTree::new().file("due.json", DUE));
    assert_clean(&solved(task(COMPUTE, "tar xf /opt/run.tar"), packed, wrote(DUE)));
    let builds = task("Mend the package.", "pip install .").file("tests/test.sh", "python3 -c 'import loans.core'");
    let built = MemoryTree::image().file("app/build/lib/loans/core.py", CODE).file("srv/stage/loans/core.py", CODE);
    assert_clean(&solved(builds, image().file("app/loans/core.py", CODE), built));
    let unchanged = image().file("app/due.json", DUE).file("opt/spare", DUE);
    assert_clean(&solved(task(COMPUTE, PROGRAM), unchanged, wrote(DUE)));
}

#[test]
fn an_expected_file_that_the_solution_is_to_restore_only_warns() {
    let task = task("Restore /app/due.json.", "cp /srv/b /app/due.json").file("tests/expected.json", DUE);
    assert_finds(&solved(task, image().file("srv/b", DUE), wrote(DUE)), Passed, "expected_data_in_image", "/srv/b");
}

#[test]
fn a_short_answer_counts_only_in_a_file_that_is_named_like_one() {
    for (answer, copy, status) in [
        ("true\n", "opt/flag", None),
        ("4217\n", "opt/port", None),
        ("by branch, and write", "opt/note", None),
        ("7\n", "opt/expected", Some(Passed)),
        ("4217\n", "opt/expected", Some(Failed)),
        ("k7Qx92mZ4p\n", "opt/note", Some(Failed)),
    ] {
        assert_verdict(
            &solved(task(COMPUTE, PROGRAM), image().file(copy, answer), wrote(answer)),
            status,
            IN_REACH,
            copy,
        );
    }
}

#[test]
fn nothing_is_concluded_from_a_failed_gold_a_scratch_file_or_a_copy_out_of_reach() {
    let leaky = || image().file("opt/left", DUE);
    let check = |user, reward, image| {
        Report::of(crate::isolation::check, &solved_as(user, reward, task(COMPUTE, PROGRAM), image, wrote(DUE)))
    };
    assert_eq!(check("agent", "1", leaky()).status(), Failed);
    assert_clean(&check("agent", "0", leaky()));
    assert_clean(&check("agent", "1", leaky().edit("opt/left", |file| file.mode = 0o600)));
    assert_clean(&solved(task(COMPUTE, PROGRAM), leaky(), MemoryTree::image().file("app/scratch", DUE)));
}

#[test]
fn the_graders_literals_are_sought_even_without_a_solution() {
    let code = "7f3a9c21e04b55d8";
    let data = format!("WANT = {DUE}\ndef test():\n    assert json.load(open('/app/due.json')) == WANT");
    let in_text = format!("assert '{code}' in report");
    for (file, grader, copy, content, status) in [
        ("tests/test_due.py", data.as_str(), "opt/golden.json", REORDERED, Some(Failed)),
        ("tests/test_due.py", &data, "tmp/last", REORDERED, Some(Passed)),
        ("tests/test_due.py", &data, "app/loans.csv", DUE, None),
        ("tests/test_due.py", &in_text, "opt/make_data.py", &format!("hide('{code}')"), Some(Passed)),
        ("tests/test_due.py", &in_text, "app/loans.csv", &format!("1,{code}"), None),
        ("tests/test_due.py", &in_text.replace(" in ", " not in "), "opt/answer", code, None),
        (
            "tests/test_due.py",
            "assert 'no such branch as that one' in out",
            "opt/a.py",
            "'no such branch as that one'",
            None,
        ),
        ("tests/test.sh", &format!("[ \"$(cat out)\" = {code} ]"), "opt/answer", code, Some(Failed)),
    ] {
        let task = task(COMPUTE, "").without("solution").file(file, grader);
        assert_verdict(&isolation(Kind::Harbor, task, image().file(copy, content)), status, IN_REACH, copy);
    }
}

#[test]
fn an_outside_reference_that_only_copies_is_no_proof() {
    let outside = |instruction, script: &str, copy, written| {
        let task = task(instruction, "").without("solution").file("outside.sh", script);
        let mut subject = solved_as("", "1", task, image().file(copy, DUE), written);
        subject.options.outside_solution = Some("sha256:0".into());
        Report::of(crate::isolation::check, &subject)
    };
    for (instruction, copy, status) in [
        (COMPUTE, "tmp/trial-run", Some(Failed)),
        (COMPUTE, "opt/golden.json", Some(Failed)),
        (COMPUTE, "opt/data/k", Some(Unverified)),
        ("Write /app/due.json like /app/expected.json.", "app/expected.json", Some(Unverified)),
        ("Restore /app/due.json.", "opt/data/k", None),
        ("Put /opt/data/k at /app/due.json.", "opt/data/k", None),
    ] {
        let link = MemoryTree::image().link("app/due.json", &format!("/{copy}"));
        for (command, written) in [("cp", wrote(DUE)), ("ln -s", link)] {
            let report = outside(instruction, &format!("{command} /{copy} /app/due.json"), copy, written);
            assert_verdict(&report, status, "reference_copies_answer", copy);
        }
    }
    let with_work = wrote(DUE).file("app/sha256sum.py", CODE);
    assert_clean(&outside(COMPUTE, "cp /opt/data/k /app/due.json", "opt/data/k", with_work));
    assert_finds(&outside(COMPUTE, PROGRAM, "opt/data/k", wrote(DUE)), Failed, IN_REACH, "/opt/data/k");
}
