//! What a dataset's maintainer does in the page: read causes, narrow the list and take it away.

use programgen_test_support::report::{dataset, verify};
use programgen_test_support::{Scratch, json, sound_task};

use super::browser::Browser;
use super::open;

/// Every name's text lies inside its row, and the row inside the window.
const NAMES_ARE_WHOLE: &str = "[...document.querySelectorAll('a.row')].every((row) => {
    const [outer, inner] = [row, row.querySelector('.text')].map((node) => node.getBoundingClientRect());
    return inner.width > 0 && inner.right <= outer.right && inner.bottom <= outer.bottom && outer.right <= innerWidth;
})";

#[test]
fn rows_have_whole_names_and_causes_and_the_filtered_list_is_exported_as_text() {
    let scratch = Scratch::new();
    let tasks = dataset(&scratch);
    let long = "a_very_long_name_".repeat(12);
    for name in [&long, "=1+1;@SUM(\"é\",2)"] {
        tasks.copy(tasks.join("crlf-1"), name).remove("instruction.md");
    }
    verify(&scratch, &tasks, &[]).exits(1);
    let mut page = open(&scratch);
    assert_eq!(page.texts("a.row .cause b")[..3], ["missing_file", "missing_file", "script_crlf"]);
    page.shows("a.row .cause", "missing_file+1instruction.md").shows("a.row .said", "(solution/solve.sh:1)");
    for width in [380, 900, 1400] {
        assert_eq!(page.resize(width).eval(NAMES_ARE_WHOLE), true, "at {width}");
    }

    page.click(".facet", "script_crlf").shows(".shown", "4 of 6");
    assert_eq!(page.texts("a.row .cause b"), ["script_crlf"; 4]);
    page.click(".hide[title*=missing_file]", "").shows(".shown", "2 of 6");
    assert_eq!(page.texts("a.row .text"), ["crlf-1", "crlf-2"]);
    page.click(".chip", "without").shows(".shown", "4 of 6").click(".chip", "script_crlf").shows(".shown", "6 of 6");
    page.press("/").write("SUM solve.sh:1").shows(".shown", "1 of 6");

    let csv = page.download(".export", "programgen-tasks.csv");
    let lines: Vec<_> = csv.split_terminator("\r\n").collect();
    assert!(lines[0].starts_with("\u{feff}\"task\",\"status\",\"kind\",\"diagnostic\",\"main_cause\","), "{csv}");
    assert!(lines[1].starts_with(r#""'=1+1;'@SUM(""é"",2)","failed","harbor",false,"layout: missing_file","#), "{csv}");
    assert!(lines.len() == 2 && lines[1].contains("layout: missing_file | task-health: script_crlf"), "{csv}");

    page.click(".shown a", "Clear").resize(380).click(".toggle", "Filters");
    page.click(".facet", "missing_file").shows(".shown", "2 of 6");
    assert!(page.complaints.is_empty(), "{:?}", page.complaints);
}

#[test]
fn duplicates_lead_to_each_other_and_a_finding_shows_all_its_files() {
    let scratch = Scratch::new();
    let tasks = scratch.folder("tasks");
    let first = sound_task(&tasks, "first");
    first.append("environment/Dockerfile", "COPY . /app\n");
    first.copy(first.join("tests/test.sh"), "environment/a");
    first.copy(first.join("solution/solve.sh"), "environment/b");
    tasks.copy(&first, "second");
    let other = sound_task(&tasks, "other");
    other.remove("tests").write("instruction.md", "Count the primes below one million, and print that number.");
    other
        .script("solution/solve.sh", "#!/bin/sh\necho 78498 >count\n")
        .script("tests/test.sh", "#!/bin/sh\ngrep 78498 count\n");
    verify(&scratch, &tasks, &[]).exits(1);
    let mut page = open(&scratch);
    page.click(".alike .facet", "tasks in 1 group").shows(".shown", "2 of 3");
    assert_eq!(page.texts("a.row .name"), ["first2 identical", "second2 identical"]);
    page.click("a.row .text", "first").click(".sibling", "second").shows("aside h2", "second");
    page.click("nav a", "checks").shows(".files pre", "environment/b\nenvironment/a");
    assert!(page.complaints.is_empty(), "{:?}", page.complaints);
}

#[test]
fn the_spread_of_mutation_scores_filters_the_list() {
    let scratch = Scratch::new();
    verify(&scratch, &dataset(&scratch), &[]).exits(1);
    // Real scores need containers, and another test has one. Here only the rows' numbers matter.
    let html = super::report(&scratch, &["evidence", "--out", "-"]).exits(0).stdout.clone();
    let scored = [(0, 4), (1, 19), (29, 1), (3, 0)].iter().fold(html, |html, (killed, survived)| {
        let score =
            json!({"killed": killed, "survived": survived, "score": f64::from(*killed) / f64::from(killed + survived)});
        html.replacen(",\"cells\":", &format!(",\"mutation\":{score}, \"cells\":"), 1)
    });
    let mut page = Browser::open(&scratch.write("page.html", scored).join("page.html"));
    assert_eq!(page.texts(".spread a"), ["2", "", "", "", "", "", "", "", "", "1", "1"]);
    page.shows(".scores", "4 tasks · median 5% · 24 survivors").click(".spread a", "2").shows(".shown", "2 of 4");
    assert_eq!(page.texts("a.row .mutation"), ["5%1/20", "0%0/4"]);
    page.click(".heading a", "Mutation score").until("document.querySelector('a.row .text').textContent === 'bare'");
    assert!(page.complaints.is_empty(), "{:?}", page.complaints);
}
