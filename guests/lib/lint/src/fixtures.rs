//! A test as pytest runs it: with its fixtures, its set-up and tear-down methods, and its decorators.

use programgen_pytest::{Fixture, Function, Test};

use crate::analyzer::{Callable, Object, address};
use crate::value::{Form, Origin, Value};
use crate::walk::{FunctionRole, Walk};
use crate::{Analyzer, Assertion, Facts, Kind};

const SET_UP: [&str; 4] = ["setUp", "setup_method", "setUpClass", "setup_class"];
const TEAR_DOWN: [&str; 2] = ["tearDown", "teardown_method"];
/// The longest chain of fixtures that is followed, where each asks for the next.
const MAX_FIXTURE_DEPTH: u32 = 32;

/// The fixtures that a module or class can see, and what each gave when it was first asked for.
pub(crate) struct FixtureSet<'s> {
    fixtures: Vec<(Fixture<'s>, Option<Provided>)>,
    /// The value of `self`, in a class.
    receiver: Option<Value>,
    /// What runs around every test, asked for or not.
    automatic: Vec<(usize, Counted)>,
}

#[derive(Clone)]
struct Provided {
    value: Value,
    /// The summaries of this fixture and of the fixtures that it asks for.
    summaries: Vec<usize>,
}

/// Which of a fixture's assertions count for the test. A set-up that all tests share says nothing about any single
/// test.
#[derive(Clone, Copy, PartialEq)]
enum Counted {
    All,
    AfterYield,
    None,
}

impl<'s> Analyzer<'s> {
    pub fn facts(&mut self, test: &Test<'s>) -> Facts<'s> {
        let key = (address(test.module), test.classes.last().map_or(0, |class| class.identity()));
        let mut set = self.fixture_sets.remove(&key).unwrap_or_else(|| self.fixture_set(test));
        let mut requested = Vec::new();
        let mut arguments = Vec::from_iter(set.receiver.filter(|_| !test.function.is_decorated("staticmethod")));
        let receivers = arguments.len();
        for parameter in test.function.node.parameters.iter_non_variadic_params().skip(receivers) {
            let name = parameter.name().as_str();
            arguments.push(if test.made_by.is_some() || test.parametrised().any(|given| given == name) {
                Value::new(Form::Unknown, Origin::Fixed)
            } else {
                self.provide(&mut set, name, 0, 0, &mut requested)
            });
        }
        for name in test.used_fixtures() {
            self.provide(&mut set, name, 0, 0, &mut requested);
        }
        let role = if test.made_by.is_some() { FunctionRole::Factory } else { FunctionRole::Test };
        let mut effects = Walk::call(self, test.function.into(), &arguments, role).effects;

        let mut set_up_can_fail = false;
        let requested = requested.into_iter().map(|index| (index, Counted::All));
        for (index, counted) in requested.chain(set.automatic.iter().copied()) {
            let Some(summary) = self.summary(index) else { continue };
            set_up_can_fail |= summary.effects.assertions.iter().any(Assertion::can_fail);
            let (set_up, tear_down) = summary.effects.assertions.split_at(summary.before_yield);
            // That an input exists is a precondition, not a result.
            let set_up = set_up.iter().filter(|found| counted == Counted::All && found.claim.kind != Kind::FileExists);
            let counted = set_up.chain(tear_down.iter().filter(|_| counted != Counted::None));
            let via = test.function.name_span();
            effects.assertions.extend(counted.map(|found| Assertion { via, own: false, ..*found }));
            effects.writes_golden = effects.writes_golden.or(summary.effects.writes_golden);
            effects.uses.push(index);
        }
        self.fixture_sets.insert(key, set);
        Facts { function: test.function, effects, set_up_can_fail }
    }

    fn fixture_set(&mut self, test: &Test<'s>) -> FixtureSet<'s> {
        let fixtures = self.suite.fixtures(test.module, &test.classes);
        let receiver = test.classes.last().map(|class| self.intern(Object::Instance(*class)));
        let automatic: Vec<_> = fixtures.iter().filter(|fixture| fixture.autouse).map(|fixture| fixture.name).collect();
        let fixtures = fixtures.into_iter().map(|fixture| (fixture, None)).collect();
        let mut set = FixtureSet { fixtures, receiver, automatic: Vec::new() };
        let mut summaries = Vec::new();
        for name in automatic {
            self.provide(&mut set, name, 0, 0, &mut summaries);
        }
        set.automatic.extend(summaries.into_iter().map(|index| (index, Counted::AfterYield)));
        let methods =
            SET_UP.map(|name| (name, Counted::None)).into_iter().chain(TEAR_DOWN.map(|name| (name, Counted::All)));
        for (name, counted) in methods {
            let Some((method, _)) = receiver.map(|receiver| self.member(receiver, name)) else { break };
            if let Some(&Object::Callable(callable)) = self.object(method) {
                let key = [method].into_iter().chain(callable.receiver).collect();
                set.automatic.extend(self.summarise(callable, key, FunctionRole::Helper).map(|index| (index, counted)));
            }
        }
        set
    }

    /// The value of the nearest fixture with this name, searching from position `from`. Adds the fixtures that run for
    /// it to `summaries`.
    fn provide(
        &mut self,
        set: &mut FixtureSet<'s>,
        name: &str,
        from: usize,
        depth: u32,
        summaries: &mut Vec<usize>,
    ) -> Value {
        let mut candidates = set.fixtures.iter_mut().enumerate().skip(from);
        let Some((position, (fixture, slot))) = candidates.find(|(_, (fixture, _))| fixture.name == name) else {
            return Value::UNKNOWN;
        };
        let provided = match slot {
            Some(provided) => provided.clone(),
            None if depth == MAX_FIXTURE_DEPTH => return Value::UNKNOWN,
            None => {
                *slot = Some(Provided { value: Value::UNKNOWN, summaries: Vec::new() });
                let function = fixture.function;
                let provided = self.run_fixture(set, function, (name, position), depth);
                set.fixtures.iter_mut().skip(position).take(1).for_each(|(_, slot)| *slot = Some(provided.clone()));
                provided
            }
        };
        for index in provided.summaries {
            if !summaries.contains(&index) {
                summaries.push(index);
            }
        }
        provided.value
    }

    fn run_fixture(
        &mut self,
        set: &mut FixtureSet<'s>,
        function: Function<'s>,
        own: (&str, usize),
        depth: u32,
    ) -> Provided {
        let callable = Callable::from(function);
        let mut key = vec![self.intern(Object::Callable(callable))];
        let mut summaries = Vec::new();
        for parameter in function.node.parameters.iter_non_variadic_params() {
            key.push(match parameter.name().as_str() {
                "self" => set.receiver.unwrap_or(Value::UNKNOWN),
                // A fixture that asks for its own name gets the one that it overrides.
                name => self.provide(set, name, if name == own.0 { own.1 + 1 } else { 0 }, depth + 1, &mut summaries),
            });
        }
        let index = self.summarise(callable, key, FunctionRole::Helper);
        summaries.extend(index);
        let summary = index.and_then(|index| self.summary(index));
        Provided { value: summary.map_or(Value::UNKNOWN, |summary| summary.result.unsettled()), summaries }
    }
}
