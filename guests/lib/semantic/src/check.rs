//! `semantic-review`: works out a lower bound on the number of effective tests from the reviewer's retained answers.

use std::collections::{BTreeMap, BTreeSet};

use programgen_catalog::Suite;
use programgen_sdk::{Kind, Outcome, Report, Rule, Stop, Subject, text};

use crate::answer::shown;
use crate::batch::Exclusion;
use crate::candidates::{self, Excluded, Sorted};
use crate::cross::{self, CrossSuite};
use crate::dossier::Dossier;
use crate::question;
use crate::retained::Retained;

/// How many tests are named for each reason to exclude one.
const MAX_NAMED: usize = 50;
const ADVICE: &str = "raise `max_prompt_bytes` under [review]";

pub fn semantic_review(subject: &Subject, report: &mut Report) -> Outcome {
    if subject.kind == Kind::Harbor {
        return crate::harbor::semantic_review(subject, report);
    }
    let suite = Suite::open(subject)?;
    let active = suite.catalog.active_count();
    report.metric("active", active);
    report.metric("basis", "model-assisted, not a proof");
    let max_bytes = question::max_bytes(&subject.policy.review);
    let dossier = Dossier::load(&suite, &subject.task()?, &subject.generation()?, max_bytes)?;
    report.metric("batches", dossier.batches.len());

    let mut retained = Retained::new(subject.evidence()?);
    let mut reviewed = Vec::new();
    for (batch, question) in dossier.questions() {
        match question.map(|question| retained.answer(&question, |answer| batch.accept(answer), report)).transpose() {
            Ok(answer) => reviewed.push((batch, answer)),
            Err(stop) => report.stop(stop),
        }
    }
    report.metric("rejected_answers", retained.rejected);
    if reviewed.len() < dossier.batches.len() {
        return Ok(String::new());
    }

    let mut sorted = candidates::sort(&reviewed);
    let cross = CrossSuite::of(&sorted.candidates, &dossier.docs, max_bytes);
    let answer =
        cross.question(max_bytes).map(|question| retained.answer(&question, |text| cross.accept(text), report));
    report.metric("rejected_answers", retained.rejected);
    let answer = answer.transpose()?.unwrap_or_default();
    exclude_across(&mut sorted, &cross, &answer);

    let effective = answer.groups.len();
    let policy = &subject.policy.tests;
    let categories = witnessed_categories(&dossier, &cross, &answer, report);
    let capabilities = witnessed_capabilities(&cross, &answer, report);
    let too_large = sorted.excluded.iter().filter(|test| test.why == Exclusion::TooLarge).count();
    report.metric("effective", effective);
    report.metric("overruled", sorted.overruled);
    report_exclusions(&sorted.excluded, &suite, (effective as u64) < policy.min_active, report);

    // Tests that didn't fit the prompt were not reviewed. If they could make up a shortfall, the task isn't failed for
    // it.
    let mut require = |rule: Rule, have: usize, need: u64, unseen: usize, what: &str| {
        let message = format!("{have} {what}, and {need} needed");
        if ((have + unseen) as u64) < need {
            report.add(rule.error(format!("{message} ({active} tests are active; model-assisted)")));
        } else if (have as u64) < need {
            report.stop(Stop::unverified(format!("{message}, but not all fit the reviewer's prompt; {ADVICE}")));
        }
    };
    require(TOO_FEW_EFFECTIVE_TESTS, effective, policy.min_active, too_large, "effective cases were found");
    require(TOO_FEW_WITNESSED_CATEGORIES, categories, policy.min_categories, too_large, "categories have a witness");
    require(NO_CORE_CAPABILITY, capabilities, 1, too_large + cross.omitted_docs, "core capabilities have a witness");
    Ok(format!(
        "at least {} among {active} active tests, in {categories} witnessed categories (model-assisted, not a proof)",
        text::count(effective, "effective case")
    ))
}

/// Adds the candidates that the cross-suite review didn't see, or found to be duplicates.
fn exclude_across<'a>(sorted: &mut Sorted<'a>, cross: &'a CrossSuite, answer: &cross::Answer) {
    let mut first_of = BTreeMap::new();
    for group in &answer.groups {
        let ids = || group.iter().filter_map(|n| Some(cross.case(*n)?.id.as_str()));
        first_of.extend(ids().zip(ids().take(1).cycle()));
    }
    for candidate in &sorted.candidates {
        let (why, detail) = match first_of.get(candidate.case.id.as_str()) {
            None => (Exclusion::TooLarge, ""),
            Some(first) if *first != candidate.case.id => (Exclusion::Duplicate, *first),
            Some(_) => continue,
        };
        sorted.excluded.push(Excluded { case: candidate.case, body: candidate.body, why, detail });
    }
}

fn witnessed_categories(dossier: &Dossier, cross: &CrossSuite, answer: &cross::Answer, report: &mut Report) -> usize {
    let witnesses =
        answer.categories.iter().filter_map(|found| Some((&found.category, &cross.case(found.witness?)?.id)));
    let witnesses: BTreeMap<_, _> = witnesses.collect();
    let all: BTreeSet<_> =
        dossier.batches.iter().flat_map(|batch| &batch.tests).flat_map(|case| &case.category).collect();
    for category in all.into_iter().filter(|category| !witnesses.contains_key(category)).take(MAX_NAMED) {
        report.add(UNWITNESSED_CATEGORY.warning(format!("no effective test witnesses `{category}`")));
    }
    report.metric("witnessed_categories", witnesses.len());
    report.metric("witnesses", &witnesses);
    witnesses.len()
}

fn witnessed_capabilities(cross: &CrossSuite, answer: &cross::Answer, report: &mut Report) -> usize {
    let mut witnesses = BTreeMap::new();
    for found in answer.core_capabilities.iter().take(MAX_NAMED) {
        match found.witness.and_then(|n| cross.case(n)) {
            Some(case) => drop(witnesses.insert(shown(&found.capability), &case.id)),
            None => {
                let message = format!("no effective test witnesses `{}`", shown(&found.capability));
                report.add(UNWITNESSED_CAPABILITY.warning(message).in_file(&found.path));
            }
        }
    }
    report.metric("core_capabilities", &witnesses);
    witnesses.len()
}

/// Counts the tests that add nothing. With `name_them`, which is set if too few tests count, it also names some.
fn report_exclusions(excluded: &[Excluded], suite: &Suite, name_them: bool, report: &mut Report) {
    let mut counts = BTreeMap::<Exclusion, usize>::new();
    for Excluded { case, body, why, detail } in excluded {
        let count = counts.entry(*why).or_default();
        *count += 1;
        if *count > MAX_NAMED || !name_them && *why != Exclusion::TooLarge {
            continue;
        }
        let reason = match why {
            Exclusion::NotValidated => "its recorded runs don't validate it",
            Exclusion::Unresolved => "it has no definition that can be read",
            Exclusion::TooLarge => "it is unresolved, since it didn't fit the reviewer's prompt",
            Exclusion::Constant => "its assertions don't depend on the program",
            Exclusion::Coarse => "its assertions are coarse",
            Exclusion::Unknown => "what it checks is unknown",
            Exclusion::Duplicate => "it checks the same as another",
        };
        let detail = if detail.is_empty() { String::new() } else { format!(" ({})", shown(detail)) };
        let mut finding = INEFFECTIVE_TEST.note(format!("the test adds nothing: {reason}{detail}"));
        if let Some((source, (branch, member))) = body.and_then(|source| Some((source, source.path.split_once('/')?))) {
            finding = finding.in_file(format!("{}!/{member}", suite.form.archive_path(branch))).at_line(source.line);
        }
        report.add(finding.for_test(&case.id));
    }
    report.metric("excluded", counts);
}

programgen_sdk::rules! {
    pub(crate) const RULES: Rules;

    /// The review finds fewer than `min_active` effective tests.
    ///
    /// Tests that are coarse or repeat each other make a suite look larger than it is. A test is effective if the
    /// recorded runs validate it and the reviewing model cited a precise assertion in it. A group of duplicates counts
    /// once. `metrics.excluded` says why the other tests add nothing, and notes name them.
    ///
    /// ### Example
    /// `min_active` is 200. Of 250 tests, 100 check the same error message with different file names.
    ///
    /// ### Fix
    /// Add tests of other behaviours, or make coarse tests exact. `programgen repair` can hand these findings to a
    /// command.
    #[rule(id = "too_few_effective_tests")]
    const TOO_FEW_EFFECTIVE_TESTS: Rule;

    /// Fewer than `min_categories` categories have an effective test.
    ///
    /// An effective test is a validated one with a precise assertion. A category covers nothing if its tests are all
    /// coarse, or all repeat another category's.
    ///
    /// ### Example
    /// `min_categories` is 10 and the suite has 10 categories, but the tests in two of them check only the exit status.
    ///
    /// ### Fix
    /// Add an exact test to each category that `unwitnessed_category` names.
    #[rule(id = "too_few_witnessed_categories")]
    const TOO_FEW_WITNESSED_CATEGORIES: Rule;

    /// No effective test checks a main behaviour that the program's documentation names.
    ///
    /// An effective test is a validated one with a precise assertion. Without one for a main behaviour, a submission
    /// can score well and not do the program's job.
    ///
    /// ### Example
    /// The suite of a sorting tool tests only its help text and its error messages.
    ///
    /// ### Fix
    /// Add exact tests of what the program is for.
    #[rule(id = "no_core_capability")]
    const NO_CORE_CAPABILITY: Rule;

    /// A category has no effective test.
    ///
    /// An effective test is a validated one with a precise assertion. Without one, the category doesn't count towards
    /// `min_categories`.
    ///
    /// ### Example
    /// Every test in the category `colour` checks only that the output is not empty.
    ///
    /// ### Fix
    /// Give the category an exact test of a behaviour that no other category covers.
    #[rule(id = "unwitnessed_category")]
    const UNWITNESSED_CATEGORY: Rule;

    /// A main behaviour that the program's documentation names has no effective test.
    ///
    /// An effective test is a validated one with a precise assertion. Without one, a submission could leave the
    /// behaviour out and lose no score.
    ///
    /// ### Example
    /// The README says that the tool sorts and merges files, and no test merges any.
    ///
    /// ### Fix
    /// Add an exact test of that behaviour.
    #[rule(id = "unwitnessed_capability")]
    const UNWITNESSED_CAPABILITY: Rule;

    /// A test adds nothing to the count of effective tests.
    ///
    /// The finding gives the reason. The test stays in the catalog and in the score. These notes appear when the count
    /// falls short of `min_active`, and for tests that didn't fit the reviewer's prompt.
    ///
    /// ### Example
    /// The test checks the same behaviour as another, with a different file name.
    ///
    /// ### Fix
    /// Make the test exact, or have it check something that no other test does.
    #[rule(id = "ineffective_test")]
    const INEFFECTIVE_TEST: Rule;
}
