use programgen_sdk::testing::MemoryTree;

use super::*;
use crate::Case;
use crate::testing::edited;

const DOCKERFILE: &str = "environment/Dockerfile";
const IGNORE: &str = "environment/.dockerignore";
const GRADER: &str = "tests/test.sh";

/// A task whose `environment/` has a copy of each private file, at the path that follows it.
fn task(dockerfile: &str, grader: &str, copies: &[(&str, &str)]) -> MemoryTree {
    let files =
        [(GRADER, grader), ("tests/check.py", "assert 1"), ("solution/solve.sh", "echo 42"), ("solution/a.py", "a")];
    let task = MemoryTree::new().file("task.toml", "").file("instruction.md", "Answer.").file(DOCKERFILE, dockerfile);
    let task = files.iter().fold(task.file("environment/in.csv", "1"), |task, (path, text)| task.file(path, *text));
    copies.iter().fold(task, |task, (original, copy)| {
        task.file(&format!("environment/{copy}"), files.iter().find(|(path, _)| path == original).unwrap().1)
    })
}

fn withheld(task: MemoryTree, leaked: &[&str]) -> Outcome<Fix> {
    let case = Case::new(task, Vec::new());
    let leaked = leaked.iter().map(|path| format!("environment/{path}")).collect();
    from_image(&case.task, &case.plan()?, DOCKERFILE, "environment", &leaked)
}

#[test]
fn a_mirror_of_the_tests_is_ignored_whole_and_the_grader_puts_back_what_it_runs() {
    let copies = [(GRADER, "tests/test.sh"), ("tests/check.py", "tests/check.py")];
    let task = |grader| task("FROM a\nWORKDIR /task\nCOPY . .\n", grader, &copies);
    let fix = withheld(task("#!/bin/sh\npython /task/tests/check.py\n"), &["tests/test.sh"]);
    assert_eq!(edited(&fix, IGNORE), "# The agent must not see these.\ntests\n.dockerignore\n");
    let restored = "install -D -m 644 /tests/check.py /task/tests/check.py || exit 1\npython /task/tests/check.py\n";
    assert!(edited(&fix, GRADER).starts_with("#!/bin/sh\n#") && edited(&fix, GRADER).ends_with(restored));
    assert_eq!(edited(&fix, DOCKERFILE), "unchanged");
    assert_eq!(edited(&withheld(task("python /tests/check.py"), &["tests/test.sh"]), GRADER), "unchanged");
    assert!(edited(&withheld(task("pytest"), &["tests/test.sh"]), GRADER).contains("install -D"));
}

#[test]
fn a_source_that_has_only_private_files_is_dropped() {
    for (dockerfile, expected) in [
        ("FROM a\nCOPY key.sh /opt/\nUSER b", "FROM a\nUSER b"),
        ("FROM a\r\ncopy --chown=b in.csv \\\r\n  k*.sh /app/\r\n", "FROM a\r\ncopy --chown=b in.csv /app/\r\n"),
        ("FROM a\nADD [\"./key.sh\", \"in.csv\", \"/app/\"]\n", "FROM a\nADD [\"in.csv\",\"/app/\"]\n"),
    ] {
        let fix = withheld(task(dockerfile, "ls /tests", &[("solution/solve.sh", "key.sh")]), &["key.sh"]);
        assert_eq!([edited(&fix, DOCKERFILE), edited(&fix, IGNORE)], [expected, "unchanged"]);
    }
}

#[test]
fn an_ignore_file_keeps_its_lines() {
    let task = task("FROM a\nCOPY . /app", "ls /tests", &[("solution/solve.sh", "#[a].sh")]).file(IGNORE, "a\r\nb");
    let expected = "a\r\nb\r\n# The agent must not see these.\r\n/#\\[a\\].sh\r\n";
    assert_eq!(edited(&withheld(task, &["#[a].sh"]), IGNORE), expected);
}

#[test]
fn a_file_that_something_else_needs_is_left() {
    let copy = [("solution/a.py", "a.py")];
    let plain = "FROM a\nCOPY . /app";
    for (task, reason) in [
        (task("FROM a\nCOPY . /app\nRUN python /app/a.py", "", &copy), "environment/Dockerfile:3 may use a.py"),
        (task(plain, "python /app/a.py | diff - out", &copy), "the grader may use environment/a.py"),
        (task(plain, "", &copy).file("instruction.md", "Mend `a.py`."), "the instruction names a.py"),
        (
            task("FROM a\nCOPY . .", "python a.py", &[("tests/check.py", "a.py")]),
            "whose place in the image is not known",
        ),
    ] {
        let answer = edited(&withheld(task, &["a.py"]), IGNORE);
        assert!(answer.starts_with("declined") && answer.contains(reason), "{answer}");
    }
}

#[test]
fn a_command_keeps_only_the_file_that_it_can_see_and_names() {
    let copies = [("solution/solve.sh", "solution/solve.sh"), ("solution/a.py", "solution/a.py")];
    let ignored =
        |dockerfile| edited(&withheld(task(dockerfile, "ls /tests", &copies), &["solution/solve.sh"]), IGNORE);
    assert!(ignored("FROM a\nRUN cargo init --name solution\nCOPY . /app").contains("\nsolution\n"));
    assert!(ignored("FROM a\nCOPY . /app\nRUN echo > /app/solution/a.py").contains(".\nsolution/solve.sh\n."));
    assert!(ignored("FROM a\nCOPY . /app\nRUN chmod -R 700 /app/solution").ends_with(":3 may use solution"));
}

#[test]
fn a_file_lands_where_docker_puts_it() {
    let copies =
        Copies::parse("FROM a\nWORKDIR /app\nCOPY d /x\nCOPY d/e/f /app\nCOPY d/e/f g\nCOPY d/* h/\nCOPY . $A");
    assert_eq!(copies.landings("d/e/f"), ["/x/e/f", "/app/f", "/app/g", "/app/h/f"]);
}
