//! Small faults for a solution's source code.
//!
//! A reader for each kind of syntax notes the places that can be changed. They are then put in an order whose every
//! beginning is a fair sample, since a check can afford to grade only a few.

mod build_errors;
mod edit;
mod harmless;
mod javascript;
mod lines;
mod nesting;
mod order;
mod python;
mod shell;
mod sites;
mod swaps;
mod syntax;
mod tokens;

use std::ops::Range;

pub use build_errors::shows_build_error;
use programgen_model::word_enum;

use crate::edit::Edit;
use crate::sites::Sites;
use crate::syntax::Syntax;

/// What a [`Fault::CrashPartway`] prints when it strikes.
pub const CRASH_MARK: &str = "programgen: planned crash";
/// The file in which a [`Fault::CrashPartway`] counts calls, with one byte for each.
pub const CRASH_COUNTER: &str = "/tmp/programgen-calls";
const CALLS_BEFORE_CRASH: u32 = 4;
const BOM: &str = "\u{feff}";

word_enum! {
    /// From the harshest to the mildest.
    pub enum Fault {
        NoBehaviour = "no-behaviour",
        CrashPartway = "crash-partway",
        BodyStubbed = "body-stubbed",
        ConditionChanged = "condition-changed",
        StatementDropped = "statement-dropped",
        OperatorChanged = "operator-changed",
        ConstantChanged = "constant-changed",
    }
}

/// One fault in one place.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Mutant {
    pub fault: Fault,
    /// The bytes of the source that it concerns.
    pub span: Range<usize>,
    edits: Vec<Edit>,
}

/// A source file, and the places in it that can be changed.
pub struct Code<'a> {
    /// The file's byte-order mark, if any. Edits count bytes from after it.
    bom: &'a str,
    syntax: Syntax,
    sites: Sites<'a>,
}

impl<'a> Code<'a> {
    /// `None` unless the name or the first line shows source code. `before` is the file as the solution found it.
    pub fn read(path: &str, source: &'a str, before: Option<&str>) -> Option<Self> {
        let (bom, text) = source.split_at(if source.starts_with(BOM) { BOM.len() } else { 0 });
        let syntax = Syntax::of(path, text)?;
        let mut sites = Sites::new(text, before.map(|before| before.trim_start_matches(BOM)));
        syntax.read(&mut sites)?;
        Some(Self { bom, syntax, sites })
    }

    /// The source, made to fail as soon as it is built, loaded or run.
    pub fn failing_at_once(&self) -> String {
        let failure = Edit::line_at(self.sites.source, self.sites.start, self.syntax.failure());
        let failing = edit::apply(self.sites.source, &[failure]).unwrap_or_default();
        [self.bom, &failing].concat()
    }

    /// Every mutant of the lines that the solution wrote. `NoBehaviour` is first, and every beginning of the list is
    /// varied in its faults and lines.
    pub fn mutants(&self, seed: u64) -> Vec<Mutant> {
        let whole_file = [(Fault::NoBehaviour, self.sites.no_behaviour()), (Fault::CrashPartway, self.sites.crash())];
        let whole_file = whole_file.into_iter().filter_map(|(fault, edits)| {
            Some(Mutant { fault, span: 0..self.bom.len() + self.sites.source.len(), edits: edits? })
        });
        let local = order::interleave(&self.sites, seed).into_iter().map(|mutant| Mutant {
            span: mutant.span.start + self.bom.len()..mutant.span.end + self.bom.len(),
            ..mutant
        });
        whole_file.chain(local).collect()
    }

    /// The source with this fault. `None` if that doesn't parse.
    pub fn apply(&self, mutant: &Mutant) -> Option<String> {
        let changed = edit::apply(self.sites.source, &mutant.edits)?;
        (changed != self.sites.source && self.syntax.accepts(&changed)).then(|| [self.bom, &changed].concat())
    }
}
