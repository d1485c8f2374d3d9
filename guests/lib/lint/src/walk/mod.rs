//! One pass over one function, which evaluates it on abstract values and notes what it asserts.

mod calls;
mod comparisons;
mod control;
mod expressions;
mod golden;
mod library;
mod statements;

use programgen_pytest::ast::Expr;
use programgen_pytest::{Function, Module, Span, TextRange};

use crate::analyzer::{Callable, Code, Scope, Summary};
use crate::facts::{Effects, Error, Handling};
use crate::value::{Form, Golden, Origin, Value};
use crate::{Analyzer, Assertion, Claim, Kind};

/// The limit on the combined nesting of expressions, blocks and calls. Anything deeper counts as an unknown assertion.
const MAX_DEPTH: u32 = 160;
/// A helper with more assertions than this has its repeats removed, so that layers of helpers don't multiply them.
const MAX_REPEATED_ASSERTIONS: usize = 16;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum FunctionRole {
    Test,
    /// A function that returns the test.
    Factory,
    Helper,
}

pub(crate) struct Walk<'a, 's> {
    analyzer: &'a mut Analyzer<'s>,
    module: &'s Module,
    function: Option<Function<'s>>,
    role: FunctionRole,
    scope: usize,
    /// How many of the scope's variables are parameters.
    parameters: usize,
    effects: Effects<'s>,
    result: Option<Value>,
    before_yield: Option<usize>,
    /// How many branches, loops and `try` or `with` blocks enclose the statement.
    nesting: u32,
    /// An earlier `return` or `continue` may skip the statement.
    skippable: bool,
    /// The statement runs only when someone asks for golden files to be rewritten.
    updating: bool,
    mentions_golden: bool,
    /// The conditions asserted so far, which may show that something is not empty.
    asserted: Vec<&'s Expr>,
}

impl<'a, 's> Walk<'a, 's> {
    /// Walks a function, given a value for each parameter that is not variadic.
    pub fn call(
        analyzer: &'a mut Analyzer<'s>,
        callable: Callable<'s>,
        arguments: &[Value],
        role: FunctionRole,
    ) -> Summary<'s> {
        let span = callable.code.span();
        let mut walk = Self::new(analyzer, span.module, callable.enclosing, role);
        if let Some(parameters) = callable.code.parameters() {
            let values = arguments.iter().copied().chain(std::iter::repeat(Value::UNKNOWN));
            for (parameter, value) in parameters.iter_non_variadic_params().zip(values) {
                walk.assign(parameter.name(), value);
            }
            for rest in parameters.vararg.iter().chain(&parameters.kwarg) {
                walk.assign(rest.name(), Value::UNKNOWN);
            }
            walk.parameters = parameters.len();
        }
        match callable.code {
            Code::Lambda(_, lambda) => walk.result = Some(walk.value(&lambda.body)),
            Code::Def(function) => {
                walk.function = Some(function);
                walk.block(function.statements());
                match (role, walk.result) {
                    (FunctionRole::Test, _) => function.decorators().for_each(|decorator| walk.decorator(decorator)),
                    (FunctionRole::Factory, Some(test)) => walk.escape(test, function.node.name.range),
                    _ => {}
                }
            }
        }
        walk.finish(span)
    }

    /// Evaluates the expression that a module or class assigns to a name.
    pub fn constant(analyzer: &'a mut Analyzer<'s>, expression: &'s Expr, statement: Span<'s>) -> Summary<'s> {
        let mut walk = Self::new(analyzer, statement.module, None, FunctionRole::Helper);
        walk.result = Some(walk.value(expression));
        // A call at import time asserts nothing for any test. Functions in a table still count, since tests call them.
        if expression.is_call_expr() {
            walk.effects.assertions.clear();
        }
        walk.finish(statement)
    }

    fn new(analyzer: &'a mut Analyzer<'s>, module: &'s Module, enclosing: Option<usize>, role: FunctionRole) -> Self {
        analyzer.scopes.push(Scope { variables: Vec::with_capacity(8), enclosing, captured: false });
        Self {
            scope: analyzer.scopes.len() - 1,
            mentions_golden: analyzer.mentions_golden(module),
            analyzer,
            module,
            function: None,
            role,
            parameters: 0,
            effects: Effects::default(),
            result: None,
            before_yield: None,
            nesting: 0,
            skippable: false,
            updating: false,
            asserted: Vec::new(),
        }
    }

    fn finish(mut self, span: Span<'s>) -> Summary<'s> {
        let is_last = self.analyzer.scopes.len() == self.scope + 1;
        self.analyzer.scopes.pop_if(|scope| is_last && !scope.captured);
        let assertions = &mut self.effects.assertions;
        let mut before_yield = self.before_yield.unwrap_or(usize::MAX).min(assertions.len());
        if self.role == FunctionRole::Helper {
            let mut tear_down = assertions.split_off(before_yield);
            drop_noise(assertions);
            drop_noise(&mut tear_down);
            before_yield = assertions.len();
            assertions.append(&mut tear_down);
        }
        Summary { span, effects: self.effects, result: self.result.unwrap_or(Value::UNKNOWN), before_yield }
    }

    /// Runs a step one level deeper, unless that is too deep.
    #[inline]
    fn descend<T>(&mut self, range: impl FnOnce() -> TextRange, step: impl FnOnce(&mut Self) -> T) -> Option<T> {
        if self.analyzer.depth == MAX_DEPTH {
            self.record(Kind::Opaque.into(), Value::UNKNOWN, range(), Error::Assertion);
            return None;
        }
        self.analyzer.depth += 1;
        let result = step(self);
        self.analyzer.depth -= 1;
        Some(result)
    }

    fn source(&self, range: TextRange) -> &'s str {
        self.module.span(range).text()
    }

    fn local(&self, name: &str) -> Option<Value> {
        let mut scope = self.analyzer.scopes.get(self.scope);
        while let Some(Scope { variables, enclosing, .. }) = scope {
            if let Some((_, value)) = variables.iter().find(|(known, _)| *known == name) {
                return Some(*value);
            }
            scope = enclosing.and_then(|index| self.analyzer.scopes.get(index));
        }
        None
    }

    fn assign(&mut self, name: &'s str, value: Value) {
        let Some(scope) = self.analyzer.scopes.get_mut(self.scope) else { return };
        let certain = self.nesting == 0;
        match scope.variables.iter_mut().find(|(known, _)| *known == name) {
            Some((_, earlier)) if certain => *earlier = value,
            Some((_, earlier)) => *earlier = earlier.or(value).unsettled(),
            None => scope.variables.push((name, if certain { value } else { value.unsettled() })),
        }
    }

    /// Forgets which variables are constants, since a loop or a nested function may assign them again.
    fn unsettle(&mut self) {
        if let Some(scope) = self.analyzer.scopes.get_mut(self.scope) {
            scope.variables.iter_mut().skip(self.parameters).for_each(|(_, value)| *value = value.unsettled());
        }
    }

    /// Notes an assertion about a value.
    fn record(&mut self, claim: Claim, about: Value, range: TextRange, error: Error) {
        let Some(claim) = self.settle(claim, about) else { return };
        let place = self.module.span(range);
        self.effects.assertions.push(Assertion {
            claim,
            place,
            via: place,
            own: true,
            conditional: self.skippable && claim.kind != Kind::Failure,
            in_loop: false,
            handling: Handling::Propagates,
            error,
            origin: about.origin,
            golden: about.golden != Golden::No,
        });
    }

    /// Adjusts a claim to where it stands in the function. `None` if it is only a precondition.
    fn settle(&self, claim: Claim, about: Value) -> Option<Claim> {
        Some(match (claim.kind, claim.negated) {
            (Kind::Trivial, true) => Kind::Failure.into(),
            // The program's behaviour may decide whether this assertion is reached.
            (Kind::Constant, _) if self.nesting > 0 || self.skippable => Kind::Vague.into(),
            (Kind::LengthBound, true) => Kind::Empty.into(),
            (Kind::Empty, true) => Kind::LengthBound.into(),
            (Kind::FileExists, false) if self.role == FunctionRole::Helper && about.origin <= Origin::Fixed => {
                return None;
            }
            _ => claim,
        })
    }

    fn assert(&mut self, value: Value, negate: bool, range: TextRange) {
        self.record(value.claim().negated_if(negate), value, range, Error::Assertion);
    }

    /// Adds the effects of a helper or constant to this walk, and returns its value.
    fn absorb(&mut self, summary: Option<usize>, range: TextRange) -> Value {
        let Some((index, summary)) = summary.and_then(|index| Some((index, self.analyzer.summary(index)?))) else {
            return Value::UNKNOWN;
        };
        let via = self.module.span(range);
        let skippable = self.skippable;
        self.effects.assertions.extend(summary.effects.assertions.iter().map(|found| Assertion {
            via,
            own: false,
            conditional: found.conditional || skippable && found.claim.kind != Kind::Failure,
            ..*found
        }));
        self.effects.reads_file |= summary.effects.reads_file;
        if !self.updating {
            self.effects.writes_golden = self.effects.writes_golden.or(summary.effects.writes_golden);
        }
        if self.effects.uses.last() != Some(&index) {
            self.effects.uses.push(index);
        }
        summary.result
    }

    /// The assertions from index `start` on.
    fn since(&mut self, start: usize) -> &mut [Assertion<'s>] {
        self.effects.assertions.get_mut(start..).unwrap_or_default()
    }

    fn returns(&mut self, value: Value) {
        self.result = Some(match self.result {
            Some(earlier) if value.form != Form::None || earlier.form != Form::None => earlier.or(value).unsettled(),
            _ if self.nesting > 0 => value.unsettled(),
            _ => value,
        });
    }
}

/// Drops a helper's repeats, and the errors that it raises for reasons other than the program's behaviour.
fn drop_noise(assertions: &mut Vec<Assertion>) {
    assertions.retain(|found| found.error != Error::Other || found.origin == Origin::Program);
    if assertions.len() > MAX_REPEATED_ASSERTIONS {
        let mut seen = std::collections::BTreeSet::new();
        assertions.retain(|found| {
            let context = (found.conditional, found.in_loop, found.handling, found.golden, found.origin);
            seen.insert((found.place.range.start(), found.place.path(), found.claim, context))
        });
    }
}
