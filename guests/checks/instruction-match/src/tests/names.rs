use super::*;

const UNSTATED: &[&str] = &["name_not_stated"];

#[track_caller]
fn untold<G: Fn(&Files) -> Left>(world: &World<G>, status: Status) -> String {
    let message = expect(world, status, UNSTATED).findings.remove(0).message;
    message.rsplit_once("files: ").unwrap().1.into()
}

#[test]
fn a_key_must_be_told_and_an_answer_need_not() {
    let output = r#"{"winner": "heron", "vote_count": 9, "extra": 1}"#;
    let counting =
        |instruction: &str, test: &str| task(&format!("Write /app/a.json. {instruction}"), "app/a.json", output, test);
    for test in [
        "assert data['vote_count'] == 9 and data['winner'] == 'heron'",
        "assert data.get('vote_count') == 9",
        "KEYS = ['winner', 'vote_count']\nfor key in KEYS:\n    assert key in data",
        "expected = {'winner': 'heron', 'vote_count': 9}\nassert data == expected",
        "missing = [key for key in ('winner', 'vote_count') if key not in data]",
    ] {
        assert_eq!(untold(&counting("Name the winner.", test), Passed), "the key `vote_count`", "{test}");
        expect(&counting("It has `winner` and `vote_count`.", test), Passed, &[]);
        expect(&given(counting("Name the winner.", test), &[("app/schema.json", "{\"vote_count\": 0}")]), Passed, &[]);
    }
    for lenient in ["assert 'vote_count' in data or 'votes' in data", "if 'extra' in data:\n    assert data['extra']"] {
        expect(&counting("", lenient), Passed, &[]);
    }
    let mut world = counting("Name the winner.", "assert load('/app/a.json') == load('/tests/right.json')");
    world.task = world.task.file("tests/right.json", r#"{"winner": "heron", "vote_count": 9}"#);
    assert_eq!(untold(&world, Passed), "the key `vote_count`");
}

#[test]
fn a_label_must_be_told_and_the_text_after_it_need_not() {
    let test = "assert 'Best bird:' in text\nassert 'heron' in text";
    assert_eq!(
        untold(&task("Write /app/a.txt.", "app/a.txt", "Best bird: heron\n", test), Passed),
        "the label `Best bird:`"
    );
    expect(&task("Write /app/a.txt as \"Best\nbird: NAME\".", "app/a.txt", "Best bird: heron\n", test), Passed, &[]);
}

#[test]
fn names_flags_and_messages_of_code_must_be_told() {
    let code = "def tally(): pass\ndef run(): pass\nclass Urn:\n    def empty_out(self): raise ValueError('urn is sealed')\nadd('--strict')\n";
    let test = "from votes import tally\nDRIVER = '''\nimport votes\nvotes.Urn().empty_out()\n'''\n\
        done = subprocess.run(['votes.py', '--strict'])\nassert 'is sealed' in done.stderr\nassert tally() == 'heron'\n";
    let listed = "the flag `--strict`, the name `Urn`, the name `empty_out`, the string `is sealed`, the name `tally`";
    assert_eq!(untold(&task("Write /app/votes.py.", "app/votes.py", code, test), Passed), listed);
    let instruction = "Write /app/votes.py with tally(), --strict and Urn.empty_out(), which says \"urn is sealed\".";
    expect(&task(instruction, "app/votes.py", code, test), Passed, &[]);
}

#[test]
fn without_a_solution_keys_and_imports_are_still_read() {
    let test = "from votes import tally\nfrom json import load\ncase = {'given': 1}\nassert tally(case['given'])['margin'] == 'wide'";
    let mut world = task("Write /app/votes.py.", "app/votes.py", "", test);
    world.solution = None;
    assert_eq!(untold(&world, Unverified), "the key `margin`, the name `tally`");
}

#[test]
fn a_search_that_left_files_out_gives_only_a_note() {
    let world = task("Write /app/a.json.", "app/a.json", r#"{"margin": 1}"#, "assert data['margin']");
    let report = expect(&given(world, &[("app/manual.md", &"word ".repeat(100_000))]), Passed, UNSTATED);
    assert_eq!(report.findings[0].severity, Severity::Note);
}

#[test]
fn a_grader_that_is_broken_or_very_deep_demands_nothing() {
    for test in ["assert data['margin'".to_owned(), format!("x = 1{}", " + 1".repeat(500))] {
        expect(&task("Write /app/a.json.", "app/a.json", r#"{"margin": 1}"#, &test), Passed, &[]);
    }
}
