//! What a cohort refuses. A refusal exits 1 and writes nothing.

use programgen_test_support::Output;

use super::{SOURCES, Site, break_quality};

#[track_caller]
fn refused(site: &Site, output: Output, why: &str) {
    output.exits(1).says("refused").says(why);
    assert!(!site.0.join("cohort").exists());
}

#[test]
fn an_original_must_have_failed_a_quality_check() {
    let site = Site::new();
    refused(&site, site.replace("good0", "good1", &[]), "it passed them all");

    site.verify("unexecuted", &["--level", "layout"], break_quality).exits(0);
    refused(
        &site,
        site.replace("unexecuted", "good1", &[]),
        "task-health, assertion-lint, fingerprint did not run to a verdict",
    );

    let slow = site.verify("slow", &[], |task| {
        task.replace("task.toml", "[verifier]\ntimeout_sec = 120", "[verifier]\ntimeout_sec = 1");
        task.replace("tests/test.sh", "\n", "\nsleep 600\n");
    });
    slow.exits(3);
    refused(&site, site.replace("slow", "good1", &[]), "none of the quality checks of slow is failed");

    site.verify("unsolved", &[], |task| _ = task.script("solution/solve.sh", "#!/bin/bash\necho nothing\n")).exits(1);
    refused(&site, site.replace("unsolved", "good1", &[]), "it failed only gold");
}

#[test]
fn a_diagnostic_result_counts_on_neither_side() {
    let site = Site::new();
    site.verify("tried", &["--level", "quality", "--only", "task-health"], break_quality).exits(1);
    refused(&site, site.replace("tried", "good1", &[]), "is diagnostic");
    site.verify("forced", &["--kind", "harbor"], |_| {}).exits(0);
    refused(&site, site.replace("bad", "forced", &[]), "is diagnostic");
    refused(&site, site.add("forced", &[]), "is diagnostic");
}

#[test]
fn an_accepted_task_needs_a_production_certificate_of_its_own() {
    let site = Site::new();
    site.verify("quality", &["--level", "quality"], |_| {}).exits(0);
    refused(&site, site.add("quality", &[]), "no production certificate");
    refused(&site, site.replace("bad", "quality", &[]), "no production certificate");
    refused(&site, site.add("bad", &[]), "no production certificate");
    site.0.remove("evidence/quality").copy(site.0.join("evidence/good0"), "evidence/quality");
    refused(&site, site.replace("bad", "quality", &[]), "does not audit clean");
}

#[test]
fn evidence_must_audit_clean_on_both_sides() {
    let site = Site::new();
    site.0.replace("evidence/good0/result.json", "\"status\": \"passed\"", "\"status\": \"failed\"");
    refused(&site, site.replace("good0", "good1", &[]), "does not audit clean");
    site.0.append("good1/tests/test.sh", "# edited\n");
    refused(&site, site.replace("bad", "good1", &[]), "tests/test.sh");
}

#[test]
fn a_replacement_needs_a_reason_and_both_sources() {
    let site = Site::new();
    refused(&site, site.replace("bad", "good0", &["--reason", " "]), "needs a reason");
    refused(&site, site.replace_with("bad", "good0", &[]), "pass --original-repository and --original-commit");
    refused(
        &site,
        site.replace_with("bad", "good0", SOURCES[..3].as_flattened()),
        "good0 states no commit; pass --commit",
    );
    refused(&site, site.replace("bad", "good0", &["--repository", " "]), "good0 states no repository");
}

#[test]
fn nothing_is_accepted_or_replaced_twice() {
    let site = Site::new();
    site.replace("bad", "good0", &[]).exits(0);
    let log = site.0.read("cohort/cohort.jsonl");
    site.add("good0", &[]).exits(1).says("already in the cohort");
    site.replace("bad", "good1", &[]).exits(1).says("already replaced, by good0");
    assert_eq!(site.0.read("cohort/cohort.jsonl"), log);
}

#[test]
fn a_stated_commit_cannot_be_overruled() {
    let site = Site::new();
    let stated = |task: &programgen_test_support::Folder| {
        break_quality(task.append("task.toml", "[metadata]\ncommit = \"0123abc\"\n"));
    };
    site.verify("stated", &["--level", "quality"], stated).exits(1);
    refused(&site, site.replace("stated", "good0", &["--original-commit", "fffffff"]), "0123abc in task.toml");
    let others = [SOURCES[0], SOURCES[2], SOURCES[3]];
    site.replace_with("stated", "good0", others.as_flattened()).exits(0).says("stated (harbor, a/old, 0123abc)");
}

#[test]
fn a_folder_of_other_files_is_not_made_a_cohort() {
    let site = Site::new();
    site.0.write("cohort/notes.txt", "mine");
    site.add("good0", &[]).exits(2).says("holds other files");
    site.status(&[]).exits(2).says("is not a cohort");
}
