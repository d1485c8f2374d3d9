//! `cohort status` on histories that were changed afterwards.

use super::Site;

const LOG: &str = "cohort/cohort.jsonl";

fn three_lines() -> (Site, Vec<String>) {
    let site = Site::new();
    site.add("good0", &[]).exits(0);
    site.replace("bad", "good1", &[]).exits(0);
    site.add("good2", &[]).exits(0);
    let lines = site.0.read(LOG).lines().map(|line| format!("{line}\n")).collect();
    (site, lines)
}

#[test]
fn an_edited_removed_or_cut_line_is_found() {
    let (site, lines) = three_lines();
    let head = site.status(&["--format", "json"]).json_lines()[0]["head"].as_str().unwrap().to_owned();
    site.0.replace(LOG, "can't be built", "is too hard");
    site.status(&[]).exits(1).says("cohort.jsonl:2: the line was edited");
    site.add("good3", &[]).exits(1).says("cohort.jsonl:2");
    site.0.write(LOG, [&*lines[0], &lines[2]].concat());
    site.status(&[]).exits(1).says("cohort.jsonl:2: the line does not follow");
    site.0.write(LOG, lines[..2].concat());
    site.status(&["--head", &head]).exits(1).says("cut or rewritten");

    site.0.write(LOG, format!("\u{feff}{}", lines.concat().replace('\n', "\r\n\r\n").trim_end()));
    site.add("good3", &[]).exits(0);
    site.status(&["--head", &head]).exits(0).says("4 accepted tasks");
}

#[test]
fn every_task_and_document_is_checked_again() {
    let (site, _) = three_lines();
    site.0.remove("evidence/good2");
    site.status(&[]).exits(3).says("cohort.jsonl:3: good2: it can't be audited again");
    site.0.append("bad/instruction.md", "edited").remove("cohort/documents");
    site.status(&[])
        .exits(1)
        .says("cohort.jsonl:2: bad: the evidence does not audit clean")
        .says("what was kept of good0");
}
