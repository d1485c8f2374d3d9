use programgen_sdk::Status::{Failed, Passed};

use super::*;

const ANSWER: &str = "expected_data_in_image";
const JUDGE: &str = "grader_in_image";

fn container() -> MemoryTree {
    let names = "opt/expected_answer.txt opt/key opt/grader/scoring.py app/check.sh app/shown_expected.csv app/verify.py \
        app/main.py app/tally.py app/rows.csv app/data/more.csv app/test_visible.py";
    let image = names.split(' ').fold(image(), |image, path| image.file(path, path));
    image.file("opt/backup", "app/rows.csv")
}

/// A task whose grader is this one file.
fn task(file: &str, code: &str) -> MemoryTree {
    harbor_task()
        .without("tests")
        .file("instruction.md", "From rows.csv and /app/data, write /app/out like shown_expected.csv. Try verify.py.")
        .file("tests/test.sh", "pytest /tests")
        .file(file, code)
}

#[track_caller]
fn assert_cases(file: &str, cases: &[(&str, Option<(Status, &str)>)]) {
    for (code, expected) in cases {
        let report = isolation(Kind::Harbor, task(file, code), container());
        let found = report.findings.first().map(|finding| (report.status(), finding.rule.as_str()));
        assert_eq!(found, *expected, "{code}\n{report:#?}");
        assert!(report.gaps.is_empty() && report.findings.iter().all(|finding| finding.path == file), "{report:#?}");
    }
}

#[test]
fn a_script_may_not_take_its_answer_or_its_judge_from_the_image() {
    assert_cases(
        "tests/test.sh",
        &[
            ("if cmp /opt/expected_answer.txt /app/out; then r=1; fi", Some((Failed, ANSWER))),
            ("K=/opt/key; diff -q out $K", Some((Failed, ANSWER))),
            ("EXPECTED=$(cat /opt/key)", Some((Failed, ANSWER))),
            ("read -r n </opt/expected_answer.txt", Some((Failed, ANSWER))),
            ("python3 - <<E\nopen('/opt/expected_answer.txt')\nE", Some((Failed, ANSWER))),
            ("cmp /app/out /app/shown_expected.csv", Some((Passed, ANSWER))),
            ("cmp /app/rows.csv /opt/backup; cmp /app/out /app/data/more.csv", None),
            ("seq 3 >/opt/expected_answer.txt; cmp /opt/expected_answer.txt /app/out", None),
            ("if bash /app/check.sh; then r=1; fi", Some((Failed, JUDGE))),
            ("cd /opt/grader && timeout 9 ./scoring.py", Some((Failed, JUDGE))),
            ("python3 verify.py", Some((Failed, JUDGE))),
            ("python3 -m pytest test_visible.py", Some((Failed, JUDGE))),
            ("python3 verify.py && grep -q 7 /app/out", Some((Passed, JUDGE))),
            ("cp /tests/judge /app/check.sh; bash /app/check.sh", None),
            ("python3 /app/main.py; python3 /app/tally.py; bash /app/absent_check.sh", None),
        ],
    );
}

#[test]
fn python_is_followed_through_names_and_calls() {
    assert_cases(
        "tests/test_out.py",
        &[
            ("def test():\n  (OPT / 'expected_answer.txt').read_text()\nOPT = Path('/opt')", Some((Failed, ANSWER))),
            (
                "with open(os.path.join('/opt', 'key')) as f:\n  expected = json.load(f)\nassert got == expected",
                Some((Failed, ANSWER)),
            ),
            ("d = '/opt'\nassert open('out').read().strip() == open(f'{d}/key').read()", Some((Failed, ANSWER))),
            ("expected = solve(open('/opt/key').read())\nassert got == expected", None),
            ("assert Path('/opt/expected_answer.txt').exists()", None),
            ("p = '/opt/expected_answer.txt'\nopen(p, 'w').write('1')\nopen(p).read()", None),
            ("def a():\n  p = '/opt/expected_answer.txt'\ndef b():\n  open(p)", None),
            ("subprocess.run(['bash', 'check.sh'], cwd='/app')", Some((Failed, JUDGE))),
            ("sys.path.insert(0, '/opt/grader')\nfrom scoring import score", Some((Failed, JUDGE))),
            ("subprocess.run([sys.executable, str(Path('/app/verify.py'))])", Some((Passed, JUDGE))),
            ("sys.path.append('/app')\nimport main, verify\nos.system('python main.py')", None),
        ],
    );
}

#[test]
fn what_the_agent_cannot_reach_or_is_to_mend_is_no_leak() {
    let script = "cmp /opt/expected_answer.txt /app/out && python3 /opt/grader/scoring.py";
    let locked = container().edit("opt", |folder| folder.mode = 0o700);
    let check = |user| {
        Report::of(
            crate::isolation::check,
            &subject_as(user, Kind::Harbor, task("tests/test.sh", script), locked.clone()),
        )
    };
    assert_clean(&check("agent"));
    assert_eq!(check("root").rules(), [ANSWER, JUDGE]);
    let mended = task("tests/test.sh", "bash /app/check.sh").file("solution/solve.sh", "sed -i 1d /app/check.sh");
    assert_clean(&isolation(Kind::Harbor, mended, container()));
}

#[test]
fn a_helper_that_the_agent_can_change_is_named_unless_it_is_the_agents_work() {
    let image = || container().file("opt/tools/recount.py", "print(7)");
    let out = || MemoryTree::image().file("app/out", "7");
    let runs = || task("tests/test.sh", "python3 /opt/tools/recount.py | cmp - /app/out");
    assert_finds(&solved(runs(), image(), out()), Passed, "grader_runs_writable_file", "tests/test.sh");
    let imports =
        task("tests/test_out.py", "import recount, main").file("tests/test.sh", "PYTHONPATH=/app:/opt/tools pytest");
    assert_finds(&solved(imports, image(), out()), Passed, "grader_runs_writable_file", "tests/test_out.py");
    assert_clean(&solved(runs(), image(), out().file("opt/tools/recount.py", "print(8)")));
    assert_clean(&solved(runs().file("instruction.md", "Make recount.py print 7."), image(), out()));
    assert_clean(&Report::of(crate::isolation::check, &solved_as("agent", "1", runs(), image(), out())));
}

#[test]
fn the_footprint_shows_whether_a_judge_is_the_agents_work() {
    let task = |script| task("tests/test.sh", "bash /app/check.sh").file("solution/solve.sh", script);
    let mended = || MemoryTree::image().file("app/check.sh", "true");
    assert_clean(&solved(task("sed -i 1d /app/*.sh"), container(), mended()));
    assert_finds(&solved(task("cat /app/check.sh"), container(), MemoryTree::image()), Failed, JUDGE, "tests/test.sh");
    let mut outside = solved_as("", "1", task("").without("solution"), container(), mended());
    outside.options.outside_solution = Some("sha256:0".into());
    assert_finds(&Report::of(crate::isolation::check, &outside), Failed, JUDGE, "tests/test.sh");
}
