//! The tool with which `record` makes a catalog from the reports of gold, rerun and dummy.

use std::collections::{BTreeMap, BTreeSet};

use programgen_catalog::{Branch, BranchRecount, Catalog, Form, Measured, RecordedControl, Suite};
use programgen_sdk::{Outcome, Stop, Tree};
use programgen_tools::Open;
use serde::Serialize;
use serde_json::{Value, json};

const GOLD_FAIL: &str = "gold_fail";
const GOLD_FLAKY: &str = "gold_flaky";
const DUMMY_PASS: &str = "dummy_pass";

#[derive(Debug, Serialize)]
pub struct Answer {
    /// The new `tests.json`.
    pub catalog: Value,
    pub listed: usize,
    pub active: usize,
    /// How many tests are ignored for each reason.
    pub ignored: BTreeMap<String, usize>,
    /// The branches in which gold reported no test.
    pub silent_branches: Vec<String>,
}

/// Makes a catalog from the trees `task` and `generation`. A test that a person ignored in the old catalog stays
/// ignored.
pub fn from_runs(open: Open, measured: Measured) -> Outcome<Answer> {
    let task = open("task")?;
    let generation = open("generation")?;
    let has_catalog = task.is_file(Form::Harbor.catalog_path());
    let previous = if has_catalog { Suite::read(task, None)?.catalog } else { Catalog::default() };
    let mut branches = BTreeMap::new();
    let mut ignored = BTreeMap::<String, usize>::new();
    let mut silent_branches = Vec::new();
    for name in measured.archives.keys() {
        let before = previous.branches.iter().find(|branch| branch.name == *name).cloned().unwrap_or_default();
        let mut reasons = reasons_given(&before);
        let tests = if before.ignored { before.tests } else { measure(name, &measured, &generation, &mut reasons)? };
        if tests.is_empty() && !before.ignored {
            silent_branches.push(name.clone());
        }
        let mut ignored_tests = Vec::new();
        for (test, ids) in tests.iter().filter_map(|test| reasons.get_key_value(test)) {
            ids.iter().for_each(|id| *ignored.entry(id.clone()).or_default() += 1);
            ignored_tests
                .push(json!({"name": test, "reasons": ids.iter().map(|id| json!({"id": id})).collect::<Vec<_>>()}));
        }
        let is_ignored = before.ignored;
        let why = before.ignore_reason;
        branches.insert(
            name,
            json!({"ignored": is_ignored, "ignore_reason": why, "tests": tests, "ignored_tests": ignored_tests}),
        );
    }
    let catalog = json!({"branches": branches});
    let parsed = parse(&catalog)?;
    Ok(Answer { catalog, listed: parsed.listed_count(), active: parsed.active_count(), ignored, silent_branches })
}

type Reasons = BTreeMap<String, BTreeSet<String>>;

/// The tests that a person ignored, as opposed to an earlier measurement.
fn reasons_given(branch: &Branch) -> Reasons {
    let given = branch.ignored_tests.iter().filter_map(|test| {
        let ids = test.reasons.iter().map(|reason| reason.id.clone());
        let kept: BTreeSet<_> =
            ids.filter(|id| branch.ignored || ![GOLD_FAIL, GOLD_FLAKY, DUMMY_PASS].contains(&id.as_str())).collect();
        (!kept.is_empty() || test.reasons.is_empty()).then(|| (test.name.clone(), kept))
    });
    given.collect()
}

/// Lists the tests that the reference's runs reported. Adds a reason to ignore each test that can't tell a good program
/// from a bad one.
fn measure(branch: &str, measured: &Measured, generation: &Tree, reasons: &mut Reasons) -> Outcome<Vec<String>> {
    let report = |control| match measured.runs.get(&control).and_then(|run| run.reports.get(branch)) {
        Some(Some(path)) => generation.text(path),
        _ => Ok(String::new()),
    };
    let reports = [report(RecordedControl::Gold)?, report(RecordedControl::Rerun)?, report(RecordedControl::Dummy)?];
    let unlisted = Branch::default();
    let ids = reports.iter().take(2).flat_map(|xml| BranchRecount::of_report(&unlisted, "", xml).unknown);
    let tests: Vec<String> = ids.collect::<BTreeSet<_>>().into_iter().collect();

    for listed in &parse(&json!({"branches": {branch: {"tests": tests}}}))?.branches {
        let [gold, rerun, dummy] = reports.each_ref().map(|xml| BranchRecount::of_report(listed, "", xml).outcomes);
        for (((test, gold), rerun), dummy) in listed.active().zip(gold).zip(rerun).zip(dummy) {
            let found = [
                (GOLD_FAIL, !gold.passed() && !rerun.passed()),
                (GOLD_FLAKY, gold.passed() != rerun.passed()),
                (DUMMY_PASS, dummy.passed()),
            ];
            for (id, _) in found.into_iter().filter(|(_, applies)| *applies) {
                reasons.entry(test.to_owned()).or_default().insert(id.into());
            }
        }
    }
    Ok(tests)
}

fn parse(catalog: &Value) -> Outcome<Catalog> {
    Catalog::parse(&catalog.to_string()).map_err(|error| Stop::unverified(error.message))
}

#[cfg(test)]
mod tests {
    use programgen_record::programbench::RecordedRun;
    use programgen_sdk::testing::MemoryTree;

    use super::*;

    /// Each run has a character for each of the tests `a` to `e`: `+` passed, `-` failed, and a space is missing.
    fn catalog(runs: [&str; 3], task: MemoryTree) -> Answer {
        let mut measured = Measured { archives: [("main".into(), String::new())].into(), ..Measured::default() };
        let mut generation = MemoryTree::new();
        for (control, outcomes) in RecordedControl::ALL.iter().zip(runs) {
            let cases = ('a'..).zip(outcomes.chars()).filter(|(_, sign)| *sign != ' ').map(|(name, sign)| {
                format!(
                    "<testcase classname='t' name='{name}'>{}</testcase>",
                    if sign == '-' { "<failure/>" } else { "" }
                )
            });
            let path = control.report_path("main");
            generation = generation.file(&path, format!("<testsuite>{}</testsuite>", cases.collect::<String>()));
            measured.runs.insert(*control, RecordedRun { reports: [("main".into(), Some(path))].into(), log: None });
        }
        let open = |name: &str| Ok(if name == "task" { task.clone() } else { generation.clone() }.into());
        from_runs(&open, measured).unwrap()
    }

    fn ignores(answer: &Answer) -> Vec<String> {
        let parsed = parse(&answer.catalog).unwrap();
        let tests = parsed.branches[0].ignored_tests.iter();
        tests.flat_map(|test| test.reasons.iter().map(|reason| format!("{} {}", test.name, reason.id))).collect()
    }

    #[test]
    fn each_reason_follows_from_the_three_runs() {
        let answer = catalog(["+-++ ", "+--++", "---+--"], MemoryTree::new());
        assert_eq!(ignores(&answer), ["t.b gold_fail", "t.c gold_flaky", "t.d dummy_pass", "t.e gold_flaky"]);
        assert_eq!((answer.listed, answer.active), (5, 1));
    }

    #[test]
    fn a_persons_ignores_outlive_a_new_measurement_and_the_old_ones_do_not() {
        let ignored =
            json!([{"name": "t.a", "reasons": [{"id": "slow"}]}, {"name": "t.b", "reasons": [{"id": GOLD_FAIL}]}]);
        let before = json!({"branches": {"main": {"tests": ["t.a", "t.b"], "ignored_tests": ignored}}});
        let answer = catalog(["++", "++", "--"], MemoryTree::new().file("tests/tests.json", before.to_string()));
        assert_eq!((ignores(&answer), answer.active), (vec!["t.a slow".to_owned()], 1));
    }

    #[test]
    fn a_branch_that_reports_nothing_is_named() {
        assert_eq!(catalog(["", "", "-"], MemoryTree::new()).silent_branches, ["main"]);
    }
}
