use programgen_sdk::Status::{Failed, Passed, Unverified};

use programgen_trial::image::{CONTAINER_HIDDEN_TREE, CONTAINER_TREE, FORMATS_TREE};

use super::*;

const HELPER: &str = "def load(path):\n    return [Row(line) for line in open(path)]\n";
const DATA: &str = "name,amount\napples,3\npears,4\nplums,11\n";

fn run(task: MemoryTree, image: MemoryTree) -> Report {
    isolation(Kind::Harbor, task, image)
}

#[test]
fn a_copy_is_found_under_any_name_and_spelling() {
    let bytecode = [&[0; 12][..], &(TEST.len() as u32).to_le_bytes()].concat();
    for (path, bytes, rule) in [
        ("usr/share/misc/notes", SOLVE.into(), "solution_leak"),
        ("opt/a.dat", CODE.replace('\n', "\r\n").into_bytes(), "solution_leak"),
        ("opt/b", CODE.trim_end().into(), "solution_leak"),
        ("opt/old.py", format!("# kept for later\n\n{CODE}").into(), "solution_leak"),
        ("app/test_tally.py", TEST.into(), "test_leak"),
        ("app/__pycache__/test_tally.cpython-311.pyc", bytecode, "test_leak"),
    ] {
        assert_finds(&run(harbor_task(), image().file(path, bytes)), Failed, rule, &format!("/{path}"));
    }
    let archived = image().archive("srv/x.tgz", MemoryTree::new().file("a/b", TEST));
    assert_finds(&run(harbor_task(), archived), Failed, "test_leak", "/srv/x.tgz!/a/b");
}

#[test]
fn what_a_script_writes_is_solution_code_too() {
    let script = format!("cat > /app/tally.py <<'END'\n{CODE}END\n");
    let task = harbor_task().without("solution/tally.py").file("solution/solve.sh", script);
    assert_finds(&run(task, image().file("app/tally.py", CODE)), Failed, "solution_leak", "/app/tally.py");
}

#[test]
fn boilerplate_inputs_and_starter_files_are_no_leaks() {
    let mut task = harbor_task();
    let mut image = image().file("app/tally.py", CODE.replace("sum", "max"));
    for (own, shared, text) in [
        ("tests/__init__.py", "app/empty", ""),
        ("solution/__init__.py", "app/x.py", "\"\"\"A package with a long description.\"\"\"\nfrom .core import *\n"),
        ("solution/LICENSE", "opt/COPYING", "Permission is hereby granted, free of charge"),
        ("tests/rows.csv", "data/input.csv", DATA),
        ("solution/rows.csv", "data/rows.csv", DATA),
        ("tests/fixtures/sample.py", "data/sample.py", "print('the program that is to be analysed')"),
        ("solution/helper.py", "app/helper.py", HELPER),
        ("tests/six.py", "usr/lib/python3/dist-packages/six.py", "def with_metaclass(meta, *bases): ..."),
    ] {
        (task, image) = (task.file(own, text), image.file(shared, text));
    }
    assert_clean(&run(task, image));
}

#[test]
fn the_solution_does_not_pass_for_a_starter_file() {
    let task = || harbor_task().file("solution/helper.py", HELPER);
    let both = run(task(), image().file("app/tally.py", CODE).file("app/helper.py", HELPER));
    assert_eq!(both.rules(), ["solution_leak"; 2]);
    assert_finds(&run(task(), image().file("opt/tally.py", CODE)), Failed, "solution_leak", "/opt/tally.py");
    let beside_stub = image().file("app/tally.py", "pass").file("app/old/tally.py", CODE);
    assert_finds(&run(task(), beside_stub), Failed, "solution_leak", "/app/old/tally.py");
}

#[test]
fn a_starter_file_lies_where_the_solution_puts_it_and_is_not_all_that_it_uses() {
    let install = "cp /solution/tally.py /app/tally.py\n";
    let redirected = format!("{install}python3 /app/tally.py > /app/out\n");
    let edited = format!("{install}sed -i s/a/b/ /app/main.py\n");
    let both = format!("{install}cp /solution/other.py /app/\n");
    for (script, copy, is_leak) in [
        (install, "app/old/tally.py", true),
        (install, "app/tally.py", true),
        (&redirected, "app/old/tally.py", true),
        (&redirected, "app/tally.py", true),
        (&edited, "app/old/tally.py", true),
        (&edited, "app/tally.py", false),
        (&both, "app/old/tally.py", true),
        (&both, "app/tally.py", false),
        ("cd \"$(dirname \"$0\")\"\nfor file in *.py; do cp $file /app; done\n", "app/old/tally.py", true),
        ("cd \"$(dirname \"$0\")\"\nfor file in *.py; do cp $file /app; done\n", "app/tally.py", false),
        ("cp -r /solution/. /srv/project\n", "srv/project/tally.py", false),
        ("python3 /solution/other.py\npython3 /solution/tally.py\n", "app/tally.py", true),
    ] {
        let task = harbor_task().file("solution/solve.sh", script).file("solution/other.py", HELPER);
        let report = run(task, image().file(copy, CODE));
        assert_eq!(report.rules(), ["solution_leak"][..usize::from(is_leak)], "{copy} with {script}");
    }
}

#[test]
fn a_result_that_the_solution_only_copies_is_no_input() {
    let task = harbor_task()
        .file("instruction.md", "Write the totals to /app/rows.csv.")
        .file("solution/solve.sh", "cp /solution/rows.csv /app/rows.csv")
        .file("solution/rows.csv", DATA);
    assert_finds(&run(task, image().file("opt/rows.csv", DATA)), Failed, "solution_leak", "/opt/rows.csv");
}

#[test]
fn a_program_that_the_script_pipes_to_an_interpreter_is_solution_code() {
    let task =
        harbor_task().without("solution/tally.py").file("solution/solve.sh", format!("python3 - <<'END'\n{CODE}END\n"));
    assert_finds(&run(task, image().file("app/x.py", CODE)), Failed, "solution_leak", "/app/x.py");
}

/// A subject in which the host found `path` to have this format.
fn with_format(format: &str, path: &str, image: MemoryTree) -> Subject {
    let digest = programgen_sdk::Tree::from(image.clone()).stat(path).unwrap().digest.unwrap();
    let formats = MemoryTree::new().file(&digest.replace("sha256:", &format!("{format}/")), "");
    subject_as("", Kind::Harbor, harbor_task(), image).with(FORMATS_TREE, formats)
}

#[test]
fn a_file_is_known_by_its_format_and_one_that_stays_shut_is_reported() {
    let check = |format, path, image| Report::of(crate::isolation::check, &with_format(format, path, image));
    for (format, path) in [("archive", "seed.dat"), ("compressed", "opt/c.xz"), ("archive", "opt/lib.jar")] {
        let report = check(format, path, image().archive(path, MemoryTree::new().file("c", CODE)));
        assert_finds(&report, Failed, "solution_leak", &format!("/{path}!/c"));
    }
    let bytecode = [&[0; 12][..], &(CODE.len() as u32).to_le_bytes(), b"total"].concat();
    assert_finds(&check("bytecode", "opt/ref", image().file("opt/ref", bytecode)), Failed, "solution_leak", "/opt/ref");
    assert_finds(&check("archive", "a.7z", image().file("a.7z", "7z")), Unverified, "not_searched", "/a.7z");
    let huge = |path| image().file(path, "x").edit(path, |entry| entry.size = 1 << 30);
    assert_finds(&check("archive", "seed.dat", huge("seed.dat")), Unverified, "not_searched", "/seed.dat");
    assert_clean(&check("archive", "model.pt", huge("model.pt")));
    assert_clean(&check("compressed", "rows.csv.gz", huge("rows.csv.gz")));
    assert_clean(&run(harbor_task(), image().file("a.zip", "text")));
}

#[test]
fn a_started_container_is_searched_in_place_of_its_image() {
    let check = |described: &str, container: MemoryTree, hidden: MemoryTree| {
        let subject = subject_as("", Kind::Harbor, harbor_task(), image())
            .with("evidence", MemoryTree::new().file(IMAGE_FILE, described))
            .with(CONTAINER_TREE, container)
            .with(CONTAINER_HIDDEN_TREE, hidden);
        Report::of(crate::isolation::check, &subject)
    };
    let started = r#"{"started": true}"#;
    assert_finds(&check(started, image().file("x", TEST), MemoryTree::image()), Failed, "test_leak", "/x");
    assert_finds(&check(started, image(), MemoryTree::image().file("1/x", TEST)), Passed, "lower_layer_leak", "/x");
    let report = check(r#"{"start_stopped": {"cause": "unhealthy", "message": "never well"}}"#, image(), image());
    assert!(report.status() == Unverified && report.gaps[0].contains("never well"), "{report:?}");
}

#[test]
fn a_copy_of_the_expected_answer_fails_unless_the_task_gives_it() {
    let (spaced, compact) = ("{\n \"apples\": 300,\n \"pears\": 4000\n}", r#"{"pears":4000,"apples":300}"#);
    for (own, answer, copy, text, status) in [
        ("expected.csv", DATA, "app/notes", DATA, Some(Failed)),
        ("expected.csv", DATA, "opt/cache/out.csv", DATA, Some(Failed)),
        ("totals.csv", DATA, "app/notes", DATA, Some(Failed)),
        ("expected.json", spaced, "tmp/last", compact, Some(Failed)),
        ("expected.txt", "4217", "opt/answer", "4217\n", Some(Failed)),
        ("expected.txt", "1", "app/version", "1", None),
        ("expected.csv", DATA, "app/given.csv", DATA, Some(Passed)),
        ("expected.csv", DATA, "app/examples/1.out", DATA, Some(Passed)),
        ("expected/settings.ini", DATA, "app/settings.ini", DATA, Some(Passed)),
        ("expected.csv", DATA, "srv/heap/a/b", DATA, Some(Passed)),
        ("original.csv", DATA, "app/rows.csv", DATA, None),
    ] {
        let task = harbor_task()
            .file("instruction.md", "Write /app/out.csv in the form of given.csv, from /srv/heap and /opt/rows.")
            .file("tests/test.sh", "cmp /app/out.csv /tests/totals.csv && cmp /app/rows.csv /tests/original.csv")
            .file(&format!("tests/{own}"), answer);
        let report = run(task, image().file(copy, text));
        match status {
            Some(status) => assert_finds(&report, status, "expected_data_in_image", &format!("/{copy}")),
            None => assert_clean(&report),
        }
    }
}

#[test]
fn code_of_the_tests_that_the_instruction_points_to_is_given() {
    let task = || harbor_task().file("instruction.md", "Mend /app/load.py and /app/lib. Try test_tally.py.");
    assert_clean(&run(task().file("tests/original.py", HELPER), image().file("app/load.py", HELPER)));
    assert_finds(&run(task(), image().file("app/test_tally.py", TEST)), Passed, "test_leak", "/app/test_tally.py");
    for (own, status) in [("tests/lib/test_a.py", Passed), ("tests/test_a.py", Failed)] {
        let report = run(task().file(own, HELPER), image().file("app/lib/test_a.py", HELPER));
        assert_finds(&report, status, "test_leak", "/app/lib/test_a.py");
    }
}

#[test]
fn an_instruction_may_show_a_part_of_the_code_but_not_all() {
    let told = |text: &str| run(harbor_task().file("instruction.md", format!("Mend it.\n\n```\n{text}```\n")), image());
    let indented: String = CODE.lines().map(|line| format!("   {line}\n\n")).collect();
    for (text, rule) in [(CODE, "solution_leak"), (&indented, "solution_leak"), (TEST, "test_leak")] {
        let report = told(text);
        assert_finds(&report, Failed, rule, "instruction.md");
        assert_eq!(report.findings[0].line, Some(4));
    }
    for text in [CODE.replace("sum", "max"), CODE.replace(":\n", ":\n    rows.pop()\n"), "def total(rows):\n".into()] {
        assert_clean(&told(&text));
    }
    let larger = harbor_task().file("solution/helper.py", HELPER.repeat(2)).file("instruction.md", CODE);
    assert_clean(&run(larger, image()));
}

#[test]
fn a_lower_layer_is_a_warning() {
    let subject = subject_as("", Kind::Harbor, harbor_task(), image());
    let subject = subject.with(HIDDEN_TREE, MemoryTree::image().file("2/tmp/x", CODE));
    assert_finds(&Report::of(crate::isolation::check, &subject), Passed, "lower_layer_leak", "/tmp/x");
}

#[test]
fn an_archive_too_large_to_search_is_unverified_until_it_is_waived() {
    let huge = image().file("data.zip", "x").edit("data.zip", |entry| entry.size = 1 << 30);
    let mut subject = subject_as("", Kind::Harbor, harbor_task(), huge);
    for (waived, status) in [("/other.zip", Status::Unverified), ("/data.zip", Passed)] {
        let waiver =
            serde_json::json!({"check": "agent-isolation", "rule": "not_searched", "path": waived, "reason": "input"});
        subject.policy.waive = vec![serde_json::from_value(waiver).unwrap()];
        assert_finds(&Report::of(crate::isolation::check, &subject), status, "not_searched", "/data.zip");
    }
}

#[test]
fn an_uploaded_environment_is_searched_too() {
    let task = harbor_task().file("environment/notes.txt", TEST);
    assert_clean(&run(task.clone(), image()));
    let prebuilt = task.without("environment/Dockerfile").file("task.toml", "[environment]\ndocker_image = 'base'");
    assert_finds(&run(prebuilt, image()), Failed, "test_leak", "environment/notes.txt");
}

#[test]
fn a_step_may_be_handed_the_solution_of_an_earlier_one() {
    let task = MemoryTree::new()
        .file("task.toml", "[[steps]]\nname = 'a'\n[[steps]]\nname = 'b'")
        .file("steps/a/solution/tally.py", CODE)
        .file("steps/b/workdir/done.py", CODE)
        .file("steps/b/tests/test_tally.py", TEST);
    assert_clean(&run(task.clone(), image()));
    assert_finds(&run(task.clone(), image().file("x", TEST)), Failed, "test_leak", "/x");
    assert_finds(&run(task.file("steps/a/workdir/y", TEST), image()), Failed, "test_leak", "steps/a/workdir/y");
}

#[test]
fn an_image_or_a_file_that_could_not_be_read_is_unverified() {
    let stopped = r#"{"stopped": {"cause": "no_docker", "message": "no engine answers"}}"#;
    let subject =
        Subject::new(Kind::Harbor, harbor_task()).with("evidence", MemoryTree::new().file(IMAGE_FILE, stopped));
    let report = Report::of(crate::isolation::check, &subject);
    assert!(report.status() == Unverified && report.gaps[0].contains("no engine answers"), "{report:?}");
    let evicted = image().file("app/tally.py", "x").edit("app/tally.py", |entry| entry.digest = None);
    assert_eq!(run(harbor_task(), evicted).status(), Unverified);
}
