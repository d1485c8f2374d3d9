//! The warnings of the check `downloads`.

use programgen_test_support::origin::HOST;

use super::super::Tiny;
use super::{GET, Online};

#[test]
fn a_grader_that_scores_a_failed_download_is_told_from_one_that_stops() {
    let task = Online::new();
    let scoring = task.only("downloads").verified();
    assert_eq!(scoring.passed("downloads").rules("downloads"), ["downloaded", "failed_download_scores"]);
    let tiny = task.tiny.tests(&format!("{GET}\nget https://{HOST}/1.0/grade.sh >/tmp/grade || exit\nbash /tmp/grade"));
    let stopping = Online { tiny, ..task }.only("downloads").verified();
    assert_eq!(stopping.passed("downloads").rules("downloads"), ["downloaded"]);
}

#[test]
fn a_solution_that_downloads_its_answer_is_told_from_one_that_downloads_its_input() {
    let warnings = |solution: &str, instruction: &str| {
        let task = Online::new().solution(solution);
        task.origin.serve("/file", "42");
        let tiny = task.tiny.tests(Tiny::PAYS_FOR_WORK).file("instruction.md", instruction);
        let verified = Online { tiny, ..task }.only("downloads").verified();
        let mut rules: Vec<_> = verified.passed("downloads").rules("downloads").into_iter().map(String::from).collect();
        rules.retain(|rule| rule != "downloaded");
        rules.sort();
        rules
    };
    let copies = format!("get http://{HOST}/file >/tmp/done");
    assert_eq!(warnings(&copies, "Make /tmp/done."), ["answer_downloaded", "unpinned_download"]);
    assert_eq!(warnings(&copies, &format!("Save http://{HOST}/file as /tmp/done.")), ["unpinned_download"]);
    assert_eq!(
        warnings(&format!("get http://{HOST}/file?v=1.2 >/tmp/in && rev /tmp/in >/tmp/done"), "Make it."),
        [""; 0]
    );
}
