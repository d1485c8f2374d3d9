//! `contract`: the tests that are collected, the tests that ran and the tests that are scored are the same.

use std::collections::BTreeSet;

use programgen_generation::Generation;
use programgen_harbor::{CONFIG_FILE, TaskConfig, Value};
use programgen_record::FILE;
use programgen_record::nl2repo::{DENOMINATOR, Denominator, Role};
use programgen_reports::TestOutcome;
use programgen_sdk::{Finding, Outcome, Report, Stop, Subject, Tree, text};

use crate::raw::{Enumeration, TestRun};
use crate::recorded::retained;

const COUNT_KEY: &str = "expected_test_count";

pub fn check(subject: &Subject, report: &mut Report) -> Outcome {
    let generation = Generation::load(subject)?;
    let measured = generation.nl2repo()?;
    let run = TestRun::parse(&retained(&generation, Role::Measurement, report)?)?;
    if !run.names_all() {
        return Err(Stop::unverified(format!("{} counts tests without naming them; keep a JUnit report", run.path)));
    }
    let listing = retained(&generation, Role::Enumeration, report)?;
    let enumeration = Enumeration::parse(&listing, &run)?;

    let mut enumerated = BTreeSet::new();
    for id in enumeration.ids.iter().filter(|id| !enumerated.insert(*id)) {
        let message = format!("two collected tests share the ID {id}, so a report can't tell them apart");
        report.add(Finding::error("duplicate_test_id", message).in_file(&listing.path).for_test(id));
    }
    for file in &enumeration.errors {
        report.add(Finding::error("collection_error", format!("{file} could not be collected")).in_file(&listing.path));
    }
    let ran = run.outcomes.keys().collect();
    name_each(report, "not_measured", &run.path, (&enumerated, &ran), "is collected, but has no outcome");
    name_each(report, "not_enumerated", &listing.path, (&ran, &enumerated), "has an outcome, but is not collected");

    let (skips, listed_skips) =
        (run.ids_with(TestOutcome::Skipped).collect(), measured.reference_skips.iter().collect());
    name_each(
        report,
        "skip_list_mismatch",
        FILE,
        (&skips, &listed_skips),
        "is skipped by the reference, but not listed",
    );
    name_each(report, "skip_list_mismatch", FILE, (&listed_skips, &skips), "is listed as skipped, but was not");
    for id in &skips {
        let message = format!("the reference skips {id}, so it is not scored");
        report.add(Finding::note("reference_skip", message).in_file(&run.path).for_test(*id));
    }

    let scored = enumeration.scored(&run);
    let task = subject.task()?;
    let sum = format!(
        "{} are collected and the reference skips {}, which leaves {}",
        enumerated.len(),
        skips.len(),
        scored.len()
    );
    let declarations = declarations(&task, measured.declared_tests);
    if declarations.is_empty() {
        report.unverified(format!("neither {FILE} nor {CONFIG_FILE} declares a number of tests"));
    }
    for (path, line, declared) in
        declarations.into_iter().filter(|(.., declared)| *declared != scored.len().to_string())
    {
        let finding =
            Finding::error("count_mismatch", format!("{path} declares {declared} tests, but {sum}")).in_file(path);
        report.add(Finding { line, ..finding });
    }
    if scored.is_empty() {
        report.add(
            Finding::error("no_tests_measured", format!("there is no test to score: {sum}")).in_file(&listing.path),
        );
    }
    check_denominator(&task, &scored, report)?;

    report.metric("enumerated", enumerated.len());
    report.metric("measured", ran.len());
    report.metric("reference_skips", skips.len());
    report.metric("declared", measured.declared_tests);
    Ok(format!("{} collected, measured and declared", text::count(scored.len(), "test")))
}

/// Reports each ID of the first set that the second lacks.
fn name_each(report: &mut Report, rule: &str, path: &str, sets: (&BTreeSet<&String>, &BTreeSet<&String>), fault: &str) {
    for id in sets.0.difference(sets.1) {
        report.add(Finding::error(rule, format!("{id} {fault}")).in_file(path).for_test(*id));
    }
}

/// Each place that states the count: its file, its line and the count as written.
fn declarations(task: &Tree, recorded: Option<u64>) -> Vec<(&'static str, Option<u32>, String)> {
    let config = TaskConfig::read(&task.read(CONFIG_FILE).unwrap_or_default()).config;
    let stated = config.metadata.get(COUNT_KEY).map(|value| match value {
        Value::Integer(count) => count.to_string(),
        Value::Float(count) => count.to_string(),
        other => other.as_str().unwrap_or("no number of").trim().to_owned(),
    });
    let stated = stated.map(|count| (CONFIG_FILE, config.line_of(&format!("metadata.{COUNT_KEY}")), count));
    stated.into_iter().chain(recorded.map(|count| (FILE, None, count.to_string()))).collect()
}

/// Only a grader that `import` wrote has this list. Any other is held to its reward by `gold` and `dummy`.
fn check_denominator(task: &Tree, scored: &BTreeSet<String>, report: &mut Report) -> Outcome<()> {
    let Some(source) = task.optional_text(DENOMINATOR)? else { return Ok(()) };
    if let Err(cause) = programgen_sdk::text::utf8(&task.read(DENOMINATOR)?) {
        let message = format!("{DENOMINATOR} {cause}, which the grader can't read; save it as UTF-8");
        return Err(Finding::error("denominator_mismatch", message).in_file(DENOMINATOR).at_line(cause.line).into());
    }
    let Ok(fields) = serde_json::from_str::<serde_json::Value>(&source) else {
        return Err(Finding::error("denominator_mismatch", format!("{DENOMINATOR} is not JSON"))
            .in_file(DENOMINATOR)
            .into());
    };
    if let Ok(Denominator { tests, .. }) = serde_json::from_value(fields) {
        let (graded, scored) = (tests.iter().collect(), scored.iter().collect());
        name_each(report, "denominator_mismatch", DENOMINATOR, (&scored, &graded), "is left out by the grader");
        name_each(
            report,
            "denominator_mismatch",
            DENOMINATOR,
            (&graded, &scored),
            "is scored, but the reference does not run it",
        );
    }
    Ok(())
}
