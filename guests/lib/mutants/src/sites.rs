//! The places in a file that can be changed. Each language's reader reports them here, and only those that the solution
//! wrote are kept.

use std::ops::Range;

use crate::edit::{Edit, Rewrite};
use crate::lines::Lines;
use crate::{Fault, Mutant, harmless, swaps};

/// Bounds the memory that a generated file takes.
const MAX_CHANGES: usize = 20_000;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Priority {
    /// It disables one branch, which only a test of that case notices.
    Branch,
    Ordinary,
    /// It repeats another mutant, or is likely to fail trivially, to hang or to be harmless.
    Late,
}

pub struct Change {
    pub mutant: Mutant,
    pub priority: Priority,
    pub line: usize,
    pub function: Option<usize>,
}

pub struct Function {
    pub span: Range<usize>,
    /// Makes it do nothing. `None` if it does nothing already, or if that wouldn't compile.
    pub stub: Option<Edit>,
    /// Makes it count its calls.
    pub counting: Vec<Edit>,
    pub is_harmless: bool,
}

/// How a language forces and negates a condition.
#[derive(Clone, Copy)]
pub struct Logic {
    pub never: Rewrite,
    pub always: Rewrite,
    pub not: Rewrite,
}

/// What a condition decides.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Decides {
    OneBranch,
    TwoBranches,
    /// Forcing or negating this would only make the grader wait.
    Loop,
}

/// What holds for the code that is being read.
#[derive(Clone, Copy, Default)]
pub struct Context {
    pub function: Option<usize>,
    pub is_harmless: bool,
    pub is_late: bool,
}

pub struct Sites<'a> {
    pub source: &'a str,
    pub lines: Lines,
    /// The first place at which code may be inserted.
    pub start: usize,
    pub context: Context,
    pub functions: Vec<Function>,
    pub changes: Vec<Change>,
    /// What removes the behaviour outside functions.
    pub removals: Vec<Edit>,
    /// What defines the function that counts calls.
    pub crash_support: Vec<Edit>,
    /// What goes with every mutant of the whole file.
    pub preamble: Option<Edit>,
    /// The last condition, if inverting its comparison would repeat its negation.
    negated: Range<usize>,
    /// The last condition, if its boundary makes no difference.
    without_boundary: Range<usize>,
}

impl<'a> Sites<'a> {
    pub fn new(source: &'a str, before: Option<&str>) -> Self {
        let has_shebang = source.starts_with("#!") && !source.starts_with("#![");
        Self {
            source,
            lines: Lines::new(source, before),
            start: source.split_inclusive('\n').next().filter(|_| has_shebang).map_or(0, str::len),
            context: Context::default(),
            functions: Vec::new(),
            changes: Vec::new(),
            removals: Vec::new(),
            crash_support: Vec::new(),
            preamble: None,
            negated: 0..0,
            without_boundary: 0..0,
        }
    }

    pub fn text(&self, span: Range<usize>) -> &'a str {
        self.source.get(span).unwrap_or_default()
    }

    /// Makes a function the context. The caller restores the one that is returned.
    pub fn enter(&mut self, mut function: Function) -> Context {
        let outer = self.context;
        function.is_harmless |= outer.is_harmless;
        self.context = Context { function: None, is_harmless: function.is_harmless, is_late: false };
        if self.lines.any_written(&function.span) {
            self.context.function = Some(self.functions.len());
            self.functions.push(function);
        }
        outer
    }

    pub fn remove(&mut self, span: Range<usize>, replacement: &str) {
        if self.lines.any_written(&span) {
            self.removals.push(Edit::replace(span, replacement));
        }
    }

    pub fn condition(&mut self, test: Range<usize>, branch: Range<usize>, decides: Decides, logic: Logic) {
        let text = self.text(test.clone());
        if swaps::constant(text).is_some() {
            return;
        }
        let mut offer = |rewrite: Rewrite, priority| {
            self.change(Fault::ConditionChanged, test.clone(), rewrite.edits(&test), priority);
        };
        if decides == Decides::Loop {
            return offer(logic.never, Priority::Ordinary);
        }
        offer(logic.never, Priority::Branch);
        offer(logic.not, Priority::Ordinary);
        offer(logic.always, if decides == Decides::TwoBranches { Priority::Branch } else { Priority::Ordinary });
        if harmless::keeps_extreme(text, self.text(branch)) {
            self.without_boundary = test.clone();
        }
        if ![" and ", " or ", "&&", "||"].iter().any(|joint| text.contains(joint)) {
            self.negated = test;
        }
    }

    pub fn statement(&mut self, span: Range<usize>, drop: Rewrite, priority: Priority) {
        let edits = drop.edits(&span);
        self.change(Fault::StatementDropped, span, edits, priority);
    }

    /// Changes the operator in the gap between two operands.
    pub fn operator(&mut self, gap: Range<usize>) {
        let is_padding = |letter: char| letter.is_whitespace() || matches!(letter, '(' | ')' | '\\');
        let rest = self.text(gap.clone()).trim_start_matches(is_padding);
        let start = gap.end - rest.len();
        let operator = rest.trim_end_matches(is_padding);
        let boundary = swaps::boundary(operator).filter(|_| !self.without_boundary.contains(&start));
        for other in boundary.into_iter().chain(swaps::counterpart(operator)) {
            self.swap(Fault::OperatorChanged, start..start + operator.len(), other);
        }
        if let Some(inverse) = swaps::inverse(operator) {
            self.invert(start..start + operator.len(), inverse);
        }
    }

    pub fn invert(&mut self, comparison: Range<usize>, inverse: &str) {
        if !self.negated.contains(&comparison.start) {
            self.swap(Fault::OperatorChanged, comparison, inverse);
        }
    }

    pub fn constant(&mut self, literal: Range<usize>) {
        if let Some(other) = swaps::constant(self.text(literal.clone())) {
            self.swap(Fault::ConstantChanged, literal, &other);
        }
    }

    pub fn swap(&mut self, fault: Fault, span: Range<usize>, text: &str) {
        self.change(fault, span.clone(), vec![Edit::replace(span, text)], Priority::Ordinary);
    }

    fn change(&mut self, fault: Fault, span: Range<usize>, edits: Vec<Edit>, priority: Priority) {
        if self.context.is_harmless || self.changes.len() >= MAX_CHANGES || !self.lines.all_written(&span) {
            return;
        }
        self.changes.push(Change {
            priority: if self.context.is_late { Priority::Late } else { priority },
            line: self.lines.number(span.start),
            function: self.context.function,
            mutant: Mutant { fault, span, edits },
        });
    }

    pub fn no_behaviour(&self) -> Option<Vec<Edit>> {
        let stubs = self.functions.iter().filter_map(|function| function.stub.as_ref());
        let edits: Vec<_> = self.removals.iter().chain(stubs).collect();
        (!edits.is_empty()).then(|| self.preamble.iter().chain(edits).cloned().collect())
    }

    pub fn crash(&self) -> Option<Vec<Edit>> {
        let functions = self.functions.iter().filter(|function| !function.is_harmless);
        let edits: Vec<_> = functions.flat_map(|function| &function.counting).collect();
        (!edits.is_empty()).then(|| self.preamble.iter().chain(edits).chain(&self.crash_support).cloned().collect())
    }
}
