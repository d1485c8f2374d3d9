//! The dossier is everything that a review is about: the active tests in batches, their sources and outcomes, and the
//! documentation.

use std::collections::{BTreeMap, BTreeSet};

use programgen_catalog::{Categories, Recorded, Validation, measured};
use programgen_lint::{Analyzer, Assertion, Grade, Kind, violations};
use programgen_pytest::{Ranged, Span, Suite, TestId};
use programgen_sdk::{Outcome, Tree};

use crate::batch::{self, Batch, Case, Exclusion, Outcomes, Source};
use crate::data_files::{self, DataFile, DataFiles};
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
            let mut data = DataFiles::new(&branch.name, &archive.tree)?;
            while let Some(validation) = tests.next_if(|next| next.test.branch == branch.name) {
                let category = categories.of(validation.test).map(str::to_lowercase);
                let id = validation.test.name;
                let (case, sources) = describe(&suite, &mut analyzer, validation, category);
                let files = if case.excluded.is_none() { data.of(id, &sources)? } else { Vec::new() };
                packer.add(case, sources, files);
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
        files: Vec::new(),
        files_omitted: false,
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
    /// The data files of each waiting test.
    files: Vec<Vec<DataFile>>,
    batches: Vec<Batch>,
}

impl Packer {
    fn add(&mut self, case: Case, sources: Vec<Source>, files: Vec<DataFile>) {
        self.waiting.push((Case { files_omitted: !files.is_empty(), ..case }, sources));
        self.files.push(files);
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
        let room = self.room.saturating_sub(used).min(data_files::MAX_BATCH_BYTES);
        add_files(&mut batch, &std::mem::take(&mut self.files), room);
        self.batches.push(batch);
    }
}

/// Fills the room that the sources leave. Every test gets its first file before any gets its second.
fn add_files(batch: &mut Batch, of_tests: &[Vec<DataFile>], mut room: usize) {
    /// More than a position takes in a test's list, with the list's key.
    const POSITION_BYTES: usize = 16;
    for turn in 0..of_tests.iter().map(Vec::len).max().unwrap_or(0) {
        for (case, files) in batch.tests.iter_mut().zip(of_tests).filter(|(case, _)| case.body.is_some()) {
            let Some(file) = files.get(turn) else { continue };
            let known = batch.files.iter().position(|other| other.path == file.path);
            let cost = POSITION_BYTES + if known.is_some() { 0 } else { question::size(file) };
            let Some(left) = room.checked_sub(cost) else { continue };
            room = left;
            case.files.push(known.unwrap_or(batch.files.len()));
            case.files_omitted = case.files.len() < files.len();
            batch.files.extend(known.is_none().then(|| file.clone()));
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    /// Two tests, each with a small file and a large one.
    fn packed(room: usize) -> Batch {
        let mut packer = Packer { room, ..Packer::default() };
        for name in ["a", "b"] {
            let outcomes = json!({"gold": "passed", "rerun": "passed", "dummy": "failed"});
            let case = json!({"id": name, "outcomes": outcomes, "helpers": [], "assertions": ["assert out == golden"]});
            let source = Source { path: format!("{name}.py"), line: 1, text: "assert out == golden".into() };
            let file = |path: String, text: String| DataFile { path, bytes: 0, text: Some(text), truncated: false };
            let files = vec![
                file(format!("{name}.out"), format!("{name}: assert out == golden")),
                file(format!("{name}.in"), "x".repeat(1000)),
            ];
            packer.add(serde_json::from_value(case).unwrap(), vec![source], files);
        }
        packer.finish().remove(0)
    }

    #[test]
    fn files_share_the_room_that_sources_leave() {
        for (room, shown) in
            [(10_000, [(2, false), (2, false)]), (2_000, [(2, false), (1, true)]), (560, [(0, true); 2])]
        {
            let batch = packed(room);
            assert!(question::size(&batch) <= room && batch.tests.iter().all(|case| case.excluded.is_none()));
            let found: Vec<_> = batch.tests.iter().map(|case| (case.files.len(), case.files_omitted)).collect();
            assert_eq!(found, shown, "{room}");
        }
    }

    #[test]
    fn a_tests_own_file_may_be_cited_but_asserts_nothing() {
        let batch = packed(10_000);
        let rules = |paths: &[&str]| {
            let citations: Vec<_> =
                paths.iter().map(|path| json!({"path": path, "quote": "assert out == golden"})).collect();
            let outcomes = &batch.tests[0].outcomes;
            let first = json!({"id": "a", "verdict": "effective", "behaviour": "b", "outcomes": outcomes, "citations": citations});
            let answer = json!({"tests": [first, {"id": "b", "verdict": "unknown", "outcomes": outcomes}]});
            let problems = batch.accept(&answer.to_string()).err().unwrap_or_default();
            problems.0.iter().map(|problem| problem.rule.id()).collect::<Vec<_>>()
        };
        assert_eq!(rules(&["a.py", "a.out"]), [""; 0]);
        assert_eq!(rules(&["a.py", "b.out"]), ["foreign_citation"]);
        assert_eq!(rules(&["a.out"]), ["uncited_assertion"]);
    }
}
