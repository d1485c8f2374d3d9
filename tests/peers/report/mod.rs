//! The HTML report, in a real browser.

mod browser;
mod worklist;

use programgen_test_support::jobs::Trial;
use programgen_test_support::{Programgen, Scratch, json, needs, sound_task};

use self::browser::Browser;
use programgen_test_support::report::{dataset, report, verify};

fn open(scratch: &Scratch) -> Browser {
    report(scratch, &["evidence"]).exits(0);
    Browser::open(&scratch.join("programgen-report.html"))
}

#[test]
fn a_reader_filters_a_dataset_and_sees_a_tasks_text_only_as_text() {
    let scratch = Scratch::new();
    verify(&scratch, &dataset(&scratch), &[]).exits(1);
    let mut page = open(&scratch);
    assert_eq!(page.texts(".counts a"), ["2failed", "1unverified", "1passed"]);
    assert_eq!(page.texts("a.row .text"), ["crlf-1", "crlf-2", "bare", "warned <b>é"]);
    assert_eq!(page.texts(".causes .failed a"), ["task-health: script_crlf2"]);
    assert_eq!(page.texts(".causes .warning a")[0], "task-health: unpinned_image3");

    page.click(".causes a", "script_crlf").shows(".shown", "2 of 4");
    page.click("a.row .text", "crlf-1")
        .shows(".finding .place", "solution/solve.sh:1")
        .shows(".snippet .hit", "#!/bin/bash");
    page.click(".why summary", "Why").shows(".why", "carriage return").shows(".why b", "Example");
    page.press("j").shows("aside h2", "crlf-2");
    let bytes = scratch.json("evidence/crlf-2/result.json")["hashes"]["payload"]["bytes"].take();
    page.click("nav a", "hashes").shows("dd", bytes.as_str().unwrap());
    page.click("nav a", "checks")
        .shows(".snippet .hit", "bash")
        .press("Escape")
        .until("document.querySelector('aside').hidden");
    page.click(".shown a", "Clear")
        .shows(".shown", "4 of 4")
        .click(".heading a", "task-health")
        .shows(".shown", "3 of 4");
    page.click(".counts a", "unverified")
        .shows(".shown", "1 of 4")
        .click(".shown a", "Clear")
        .shows(".shown", "4 of 4");

    page.press("/")
        .write("WARNED")
        .shows(".shown", "1 of 4")
        .click("a.row .text", "warned")
        .click("aside summary", "task-health");
    page.shows(".snippet .hit", "</script><img src=x onerror=document.title=1>]]>\\u{1b}[2J\\u{202e}\\u{9b}\\u{e0041}");
    assert_eq!(
        page.eval("[document.title, document.images.length, document.querySelectorAll('.text b').length]"),
        json!(["evidence · programgen", 0, 0])
    );
    assert!(page.complaints.is_empty(), "{:?}", page.complaints);

    // The policy is a second line of defence, and is in force.
    assert_eq!(page.eval("try { document.body.innerHTML = '<p>'; 'parsed' } catch { 'refused' }"), "refused");
}

#[test]
fn ten_thousand_tasks_need_only_the_rows_in_sight() {
    let scratch = Scratch::new();
    verify(&scratch, &dataset(&scratch), &[]).exits(1);
    // A batch that was killed early: its index names tasks that have no evidence yet.
    scratch.edit_json("evidence/batch.json", |index| {
        (0..9996).for_each(|n| index["tasks"][format!("task-{n:04}")] = json!("harbor"))
    });
    let mut page = open(&scratch);
    page.shows(".shown", "10,000 of 10,000").shows(".causes a", "the task has no evidence9,996");
    page.eval("document.querySelector('.grid').scrollTop = 1e9");
    page.shows("a.row", "task-9995");
    assert!(page.texts("a.row").len() < 100);
    page.click("a.row .text", "warned").shows("aside summary", "task-health");
    assert!(page.complaints.is_empty(), "{:?}", page.complaints);
}

#[test]
fn a_tasks_tests_and_logs_are_shown_across_its_controls() {
    needs::docker();
    let scratch = Scratch::new();
    let task = scratch.fixture("harbor/sound");
    task.replace("solution/solve.sh", ".lower()", "");
    Programgen::new(["verify", "sound", "--only", "gold,rerun,dummy", "--evidence", "evidence"])
        .current_dir(&scratch)
        .run()
        .exits(1);
    let mut page = open(&scratch);
    page.shows(".alert", "Diagnostic").click("nav a", "tests").shows("th", "gold2 pass").shows("th", "rerun2 pass");
    assert_eq!(page.texts("tr.notable code"), ["test_slug.test_capitals_are_lowered"]);
    page.shows("tr.notable", "Moby-Dick");
    page.click("nav a", "logs").click("summary", "gold/tests.log").shows(".log", "1 failed, 2 passed");
    assert!(page.complaints.is_empty(), "{:?}", page.complaints);
}

#[test]
fn a_reader_sees_the_mutation_score_and_each_survivor_as_a_diff() {
    needs::docker();
    let scratch = Scratch::new();
    scratch.write("policy.toml", "[mutation]\nmax_mutants = 2\n");
    let task = scratch.fixture("harbor/sound");
    task.script("solution/solve.sh", "#!/bin/bash\necho '<b>7' >seven.txt\n")
        .script("tests/test.sh", "#!/bin/bash\ntest -s seven.txt\necho $((!$?)) >/logs/verifier/reward.txt\n");
    programgen_test_support::run(&scratch, "verify sound --only mutation --config policy.toml --evidence evidence")
        .exits(1);
    let mut page = open(&scratch);
    page.shows("aside header", "0 of 1 mutant lost reward").click("nav a", "mutants");
    page.shows(".survivor .head", "/app/seven.txt:1").shows(".diff .failed", "- <b>7");
    assert_eq!(page.texts(".spread a")[0], "1");
    assert!(page.complaints.is_empty(), "{:?}", page.complaints);
}

#[test]
fn a_reader_sees_pass_rates_and_what_would_stay_unverified() {
    let scratch = Scratch::new();
    let tasks = dataset(&scratch);
    sound_task(&tasks, "unsolved").remove("solution");
    verify(&scratch, &tasks, &[]).exits(1);
    let trial = |place: &str, task, agent, reward| Trial::new(&scratch, &format!("job/{place}"), task, agent, reward);
    trial("1", "crlf-1", "<b>agent", 1.0);
    trial("2", "crlf-1", "other", 0.0);
    trial("3", "crlf-1", "other", 0.0).errored("RateLimitError");
    trial("4", "crlf-2", "other", 1.0).locked(&json!(format!("sha256:{}", "0".repeat(64))));
    trial("5", "unsolved", "other", 0.0);
    trial("6", "<img src=x>", "other", 0.0);
    report(&scratch, &["evidence", "--job", "job"]).exits(0);
    let mut page = Browser::open(&scratch.join("programgen-report.html"));
    page.shows(".top", "level quality").shows(".outlook h2", "At level full, 1 task can't pass");
    page.shows(".outlook a", "has no solution1").shows(".advice", "--solutions DIR");
    assert_eq!(page.texts("a.row .rate"), ["50%1/21 error", "100%1/1everybodydiffers", "–", "0%0/1nobody", "–"]);

    page.click(".heading a", "Pass rate").until("document.querySelector('a.row .text').textContent === 'unsolved'");
    page.click(".leftover summary", "1 task of the jobs matched no task").shows(".leftover pre", "<img src=x>");
    page.click("a.row .text", "crlf-1").shows("aside header", "solved in 1 of 2 trials; 1 more had an error");
    page.click("nav a", "trials").shows("td", "<b>agent (model)").shows("dd", "RateLimitError");
    page.click(".jobs a", "nobody solves it").shows(".shown", "1 of 5");
    page.click("a.row .text", "unsolved").shows(".alert", "since it has no solution");
    assert_eq!(page.eval("document.images.length + document.querySelectorAll('td b').length"), 0);
    assert!(page.complaints.is_empty(), "{:?}", page.complaints);
}
