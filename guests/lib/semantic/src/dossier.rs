//! The dossier is everything that a review is about: the active tests in batches, their sources and outcomes, and the
//! documentation.

use std::collections::{BTreeMap, BTreeSet};

use programgen_catalog::{Categories, Recorded, Validation, measured};
use programgen_lint::{Analyzer, Assertion, Grade, Kind, violations};
use programgen_pytest::{Ranged, Span, Suite, TestId};
use programgen_sdk::{Outcome, Tree};

use crate::batch::{self, Batch, Case, Exclusion, Outcomes, Source};
use crate::digest;
use crate::docs::{self, Document};
use crate::question::{self, Question};

/// How many of a test's precise assertions are offered for citing.
const MAX_ASSERTIONS: usize = 8;

pub struct Dossier {
    pub batches: Vec<Batch>,
    pub docs: Vec<Document>,
    /// The digests that a cached review must match. They leave out times and the runner's console.
    pub inputs: BTreeMap<&'static str, String>,
    pub max_bytes: usize,
}

impl Dossier {
    pub fn load(task: &programgen_catalog::Suite, files: &Tree, generation: &Tree, max_bytes: usize) -> Outcome<Self> {
        let recorded = Recorded::load(task, generation)?;
        let measured = measured(generation)?;
        let categories = Categories::new(measured.as_ref());
        let docs = docs::load(files, generation)?;

        let mut packer = Packer { room: question::room(max_bytes, batch::INSTRUCTIONS), ..Packer::default() };
        let mut archives = Vec::new();
        let mut tests = recorded.tests().peekable();
        for branch in task.catalog.active_branches() {
            let archive = task.archive(&branch.name)?;
            let suite = Suite::open(&archive.tree)?;
            let mut analyzer = Analyzer::new(&suite);
            while let Some(validation) = tests.next_if(|next| next.test.branch == branch.name) {
                let category = categories.of(validation.test).map(str::to_lowercase);
                packer.add(describe(&suite, &mut analyzer, validation, category));
            }
            archives.extend([archive.path, archive.digest]);
        }
        let batches = packer.finish();

        let cases = || batches.iter().flat_map(|batch| &batch.tests);
        let outcomes =
            cases().flat_map(|Case { id, outcomes, .. }| [id, &outcomes.gold, &outcomes.rerun, &outcomes.dummy]);
        let inputs = BTreeMap::from([
            ("archives", digest(archives)),
            ("catalog", files.stat(task.form.catalog_path())?.digest.unwrap_or_default()),
            ("outcomes", digest(outcomes)),
            ("categories", digest(cases().map(|case| case.category.as_deref().unwrap_or_default()))),
            ("docs", digest(docs.iter().flat_map(|document| [&document.path, &document.text]))),
        ]);
        Ok(Self { batches, docs, inputs, max_bytes })
    }

    /// Each batch, with its question if it has one.
    pub fn questions(&self) -> impl Iterator<Item = (&Batch, Option<Question>)> {
        self.batches.iter().zip(1..).map(|(batch, number)| {
            let question = batch.is_asked().then(|| Question {
                name: format!("batch-{number:03}"),
                instructions: batch::INSTRUCTIONS,
                data: question::json(batch),
                max_bytes: self.max_bytes,
            });
            (batch, question)
        })
    }
}

/// A test, and its sources with its own body first.
fn describe<'s>(
    suite: &'s Suite,
    analyzer: &mut Analyzer<'s>,
    validation: Validation,
    category: Option<String>,
) -> (Case, Vec<Source>) {
    let Validation { test: id, gold, rerun, dummy } = validation;
    let mut case = Case {
        id: id.to_string(),
        category,
        outcomes: Outcomes { gold: gold.to_string(), rerun: rerun.to_string(), dummy: dummy.to_string() },
        body: None,
        helpers: Vec::new(),
        assertions: Vec::new(),
        excluded: Some(Exclusion::Unresolved),
        fingerprint: String::new(),
    };
    let Ok(test) = suite.find(id.name) else { return (case, Vec::new()) };
    let facts = analyzer.facts(&test);
    let mut seen = BTreeSet::new();
    let precise = facts.assertions().iter().filter(|found| found.is_precise()).map(|found| found.place.text());
    case.assertions = precise.filter(|text| seen.insert(*text)).take(MAX_ASSERTIONS).map(str::to_owned).collect();
    let is_opaque = |found: &Assertion| found.claim.kind == Kind::Opaque;
    case.excluded = if !validation.is_validated() {
        Some(Exclusion::NotValidated)
    } else if violations(&facts).any(|(rule, _)| rule.grade == Grade::Vacuous) {
        Some(Exclusion::Constant)
    } else if case.assertions.is_empty() {
        Some(if facts.assertions().iter().any(is_opaque) { Exclusion::Unknown } else { Exclusion::Coarse })
    } else {
        None
    };

    let body = test.function.span();
    let mut helpers = analyzer.reach(&test, &facts);
    helpers.retain(|helper| !body.contains(helper));
    helpers.extend(test.made_by);
    // Names, docstrings and comments between statements are left out, since copies differ in just those.
    let statements = test.function.statements().iter().map(Ranged::range);
    let code =
        test.function.decorators().map(Ranged::range).chain(statements).map(|range| body.module.span(range).text());
    let parameters = TestId::parse(id.name).parameters;
    case.fingerprint = digest(code.chain(helpers.iter().map(Span::text)).chain(parameters));

    let spans = [body].into_iter().chain(helpers).chain(test.classes.iter().map(|class| class.header()));
    let source = |span: Span| Source {
        path: format!("{}/{}", id.branch, span.path()),
        line: span.line(),
        text: span.text().into(),
    };
    (case, spans.map(source).collect())
}

/// Fills batches in the catalog's order.
#[derive(Default)]
struct Packer {
    room: usize,
    waiting: Vec<(Case, Vec<Source>)>,
    batches: Vec<Batch>,
}

impl Packer {
    fn add(&mut self, test: (Case, Vec<Source>)) {
        self.waiting.push(test);
        if self.waiting.len() == batch::SIZE {
            self.pack();
        }
    }

    fn finish(mut self) -> Vec<Batch> {
        if !self.waiting.is_empty() {
            self.pack();
        }
        self.batches
    }

    /// Every test's ID goes into the batch. A test's sources go in only if all of them fit.
    fn pack(&mut self) {
        let bare = |case: &Case| Case {
            assertions: Vec::new(),
            excluded: case.excluded.or(Some(Exclusion::TooLarge)),
            ..case.clone()
        };
        let mut batch = Batch::default();
        let mut used =
            question::size(&batch) + self.waiting.iter().map(|(case, _)| question::size(&bare(case))).sum::<usize>();
        for (mut case, sources) in self.waiting.drain(..) {
            let known = batch.sources.len();
            let mut positions = sources.into_iter().map(|source| {
                batch.sources.iter().position(|other| *other == source).unwrap_or_else(|| {
                    batch.sources.push(source);
                    batch.sources.len() - 1
                })
            });
            let without = bare(&case);
            (case.body, case.helpers) = (positions.next(), positions.collect());
            let added: usize = batch.sources.iter().skip(known).map(question::size).sum();
            let with = used + added + question::size(&case) - question::size(&without);
            if with <= self.room {
                used = with;
                batch.tests.push(case);
            } else {
                batch.sources.truncate(known);
                batch.tests.push(without);
            }
        }
        self.batches.push(batch);
    }
}
