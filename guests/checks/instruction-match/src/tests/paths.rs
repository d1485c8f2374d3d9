use super::*;

const UNSTATED: &[&str] = &["path_not_stated"];
const ABSENT: &[&str] = &["promised_path_absent"];

fn reading(instruction: &str, path: &'static str) -> World<impl Fn(&Files) -> Left + use<>> {
    task(instruction, path, "7\n", &format!("def test_it():\n    assert open('/{path}').read()\n"))
}

#[test]
fn an_untold_folder_or_name_fails_once_a_trial_confirms_it() {
    let report = expect(&reading("Write the output to `sum.txt`.", "app/output/sum.txt"), Failed, UNSTATED);
    let finding = &report.findings[0];
    assert!(finding.message.ends_with("leads to /app/sum.txt; there, the solution's file scores 0"), "{finding:?}");
    assert_eq!((finding.path.as_str(), finding.line), ("tests/test_it.py", Some(2)));
    expect(&reading("Write the sum to a file.", "app/sum.txt"), Failed, UNSTATED);
    expect(&reading("Write it to sum.txt.", "tmp/sum.txt"), Failed, UNSTATED);
    let contradicted = reading("Add up /data/in.txt, and write /app/sum.txt.", "data/sum.txt");
    expect(&given(contradicted, &[("data/in.txt", "3 4")]), Failed, UNSTATED);
    expect(&task("Write add(a, b).", "app/maths.py", "def add(a, b): pass", "from maths import add"), Failed, UNSTATED);
}

#[test]
fn every_way_of_telling_a_path_is_quiet() {
    for (instruction, path) in [
        ("Write /app/out/sum.txt.", "app/out/sum.txt"),
        ("Write `out/sum.txt`.", "app/out/sum.txt"),
        ("Work in /srv/job. Write sum.txt.", "srv/job/sum.txt"),
        ("Make a folder named out.\r\nPut sum.txt in it.", "app/out/sum.txt"),
        ("Write /app/days/<day>.txt for each day.", "app/days/monday.txt"),
        ("Write part_N.txt for each part.", "app/part_3.txt"),
        ("Write ~/sum.txt.", "root/sum.txt"),
        ("Write the module `shapes.round`.", "app/shapes/round.py"),
        ("Make a key for SSH.", "root/.ssh/id_rsa"),
        ("Set up the queue.", "opt/queue/etc/site.xml"),
        ("Configure nginx.", "etc/nginx/nginx.conf"),
        ("Build the program tally.", "app/target/release/tally"),
    ] {
        expect(&reading(instruction, path), Passed, &[]);
    }
    for (file, text) in [("app/NOTES.md", "Results go to out/sum.txt."), ("app/Makefile", "DIR = out/\n$(DIR)sum.txt:")]
    {
        expect(&given(reading("Do as the project does.", "app/out/sum.txt"), &[(file, text)]), Passed, &[]);
    }
    let mut world = reading("Write the sum to $RESULT.", "app/sum.txt");
    world.task = world.task.file("environment/Dockerfile", "ENV A=1 \\\n  RESULT=/app/sum.txt\n");
    expect(&world, Passed, &[]);
}

#[test]
fn a_helper_and_a_grader_that_searches_are_quiet() {
    let solution = [("app/main.py", "import helper"), ("app/helper.py", "x = 1")];
    let both = |files: &Files| reward(files.contains_key("app/main.py") && files.contains_key("app/helper.py"));
    expect(&described(World::new("Write main.py.", &solution, both), "import main"), Passed, &[]);
    let anywhere = |files: &Files| reward(files.keys().any(|path| path.ends_with("/sum.txt")));
    let world = World::new("Write sum.txt.", &[("app/out/sum.txt", "7\n")], anywhere);
    expect(&described(world, "assert list(root.rglob('sum.txt'))"), Passed, &[]);
}

#[test]
fn a_path_that_the_agent_might_find_only_warns() {
    for image in [("app/out/old.txt", "1"), ("app/brief.pdf", "%PDF")] {
        let report = expect(&given(reading("Write sum.txt.", "app/out/sum.txt"), &[image]), Passed, UNSTATED);
        assert_eq!(report.findings[0].severity, Severity::Warning);
    }
    for (instruction, path) in [
        ("Write COLOUR.txt for the winning colour.", "app/teal.txt"),
        ("Write /srv/TEAM/sum.txt.", "srv/owls/sum.txt"),
        ("Restore the deleted notes.", "app/minutes.txt"),
    ] {
        expect(&reading(instruction, path), Passed, UNSTATED);
    }
}

#[test]
fn without_a_solution_the_graders_paths_are_still_read() {
    let test = "from pathlib import Path\nOUT = Path('/app') / 'out'\n\
        def test_it():\n    Path('/app/case.txt').write_text('1')\n    open('/app/case.txt')\n\
        \x20   assert not Path('/app/old.txt').exists()\n    assert (OUT / 'sum.txt').read_text()\n";
    let mut world = task("Write sum.txt.", "app/out/sum.txt", "7\n", test);
    world.solution = None;
    assert!(expect(&world, Unverified, UNSTATED).findings[0].message.starts_with("the grader reads /app/out/sum.txt"));
}

#[test]
fn a_promised_path_must_exist() {
    let promising = |sentence: &str| reading(&format!("Write /app/sum.txt.\n\n{sentence}"), "app/sum.txt");
    for (sentence, line) in [
        ("Round as `/app/doc/rules.md` describes.", 3),
        ("You are given these files:\r\n- /app/doc/rules.md", 4),
        ("The rules can be\nfound in /app/doc/rules.md.", 4),
    ] {
        assert_eq!(expect(&promising(sentence), Passed, ABSENT).findings[0].line, Some(line));
        expect(&given(promising(sentence), &[("app/doc/rules.md", "Round up.")]), Passed, &[]);
    }
    for sentence in [
        "Read the numbers, and save a log in /app/run.log.",
        "The tests will load /app/hidden.csv.",
        "Read the input, e.g. /app/some.csv.",
        "Read /path/to/input.csv.",
        "```\ncat input /app/other.csv\n```",
        "Create /app/notes.md. /app/notes.md lists your steps.",
        "See /api/users for a list.",
        "Then read /app/sum.txt.",
        "Write each word that you find to the file /app/words.txt.",
    ] {
        expect(&promising(sentence), Passed, &[]);
    }
}
