//! The state that is shared while a suite's functions are walked: objects, scopes and memoised summaries.

use std::collections::BTreeSet;
use std::rc::Rc;

use programgen_pytest::ast::{Expr, ExprLambda, Parameters};
use programgen_pytest::{Class, Function, Item, Module, Ranged, Span, Suite, Test};
use rustc_hash::FxHashMap;

use crate::Facts;
use crate::facts::Effects;
use crate::fixtures::FixtureSet;
use crate::value::{Form, Origin, Value};
use crate::walk::{FunctionRole, Walk};

/// A function is walked for at most this many different sets of arguments. After that, its arguments count as unknown.
const MAX_CONTEXTS: u32 = 256;

pub struct Analyzer<'s> {
    pub(crate) suite: &'s Suite,
    objects: Vec<Object<'s>>,
    object_ids: FxHashMap<ObjectKey, u32>,
    /// The variables of the functions that are being walked, and of finished functions that a closure refers to.
    pub(crate) scopes: Vec<Scope<'s>>,
    summaries: Vec<Rc<Summary<'s>>>,
    /// The summary of each call, keyed by the callee and then its arguments. `None` while the call is being walked.
    calls: FxHashMap<Box<[Value]>, Option<usize>>,
    contexts: FxHashMap<usize, u32>,
    globals: FxHashMap<(usize, &'s str), (Value, Option<usize>)>,
    members: FxHashMap<(Form, &'s str), (Value, Option<usize>)>,
    classes_in_sight: FxHashMap<usize, FxHashMap<&'s str, Class<'s>>>,
    mentions_golden: FxHashMap<usize, bool>,
    pub(crate) fixture_sets: FxHashMap<(usize, usize), FixtureSet<'s>>,
    /// The arguments of the calls being evaluated.
    pub(crate) arguments: Vec<Value>,
    pub(crate) depth: u32,
}

#[derive(Clone)]
pub(crate) enum Object<'s> {
    Callable(Callable<'s>),
    Class(Class<'s>),
    Instance(Class<'s>),
    Module(&'s str),
    External(&'s str),
    /// The values that a function returns together.
    Tuple(Rc<[Value]>),
}

#[derive(PartialEq, Eq, Hash)]
enum ObjectKey {
    Callable(usize, Option<usize>, Option<Value>, bool),
    Class(usize),
    Instance(usize),
    Named(usize),
    Tuple(Rc<[Value]>),
}

#[derive(Clone, Copy)]
pub(crate) struct Callable<'s> {
    pub code: Code<'s>,
    /// The scope that a nested function sees.
    pub enclosing: Option<usize>,
    pub receiver: Option<Value>,
    /// Whether some arguments were bound earlier, so that a call's arguments can't be matched to parameters.
    pub partial: bool,
}

#[derive(Clone, Copy)]
pub(crate) enum Code<'s> {
    Def(Function<'s>),
    Lambda(&'s Module, &'s ExprLambda),
}

#[derive(Default)]
pub(crate) struct Scope<'s> {
    pub variables: Vec<(&'s str, Value)>,
    pub enclosing: Option<usize>,
    pub captured: bool,
}

/// The result of walking one helper, fixture or constant.
pub(crate) struct Summary<'s> {
    pub span: Span<'s>,
    pub effects: Effects<'s>,
    pub result: Value,
    /// How many of the assertions precede the first `yield`.
    pub before_yield: usize,
}

impl<'s> Code<'s> {
    pub fn span(self) -> Span<'s> {
        match self {
            Self::Def(function) => function.span(),
            Self::Lambda(module, lambda) => module.span(lambda.range()),
        }
    }

    pub fn parameters(self) -> Option<&'s Parameters> {
        match self {
            Self::Def(function) => Some(&function.node.parameters),
            Self::Lambda(_, lambda) => lambda.parameters.as_deref(),
        }
    }

    fn identity(self) -> usize {
        match self {
            Self::Def(function) => address(function.node),
            Self::Lambda(_, lambda) => address(lambda),
        }
    }
}

impl<'s> From<Function<'s>> for Callable<'s> {
    fn from(function: Function<'s>) -> Self {
        Self { code: Code::Def(function), enclosing: None, receiver: None, partial: false }
    }
}

/// Addresses serve as keys only. No result depends on their order.
pub(crate) fn address<T: ?Sized>(value: &T) -> usize {
    std::ptr::from_ref(value).addr()
}

impl<'s> Analyzer<'s> {
    pub fn new(suite: &'s Suite) -> Self {
        Self {
            suite,
            objects: Vec::new(),
            object_ids: FxHashMap::default(),
            scopes: Vec::new(),
            summaries: Vec::new(),
            calls: FxHashMap::default(),
            contexts: FxHashMap::default(),
            globals: FxHashMap::default(),
            members: FxHashMap::default(),
            classes_in_sight: FxHashMap::default(),
            mentions_golden: FxHashMap::default(),
            fixture_sets: FxHashMap::default(),
            arguments: Vec::new(),
            depth: 0,
        }
    }

    /// The helpers, fixtures and constants that a test uses, directly or not, by path and position.
    pub fn reach(&mut self, test: &Test<'s>, facts: &Facts) -> Vec<Span<'s>> {
        let mut seen = BTreeSet::new();
        let mut next = facts.effects.uses.clone();
        // Decorators name the tables that parameters come from.
        let own = test.function.decorators().map(|decorator| (test.function.module, decorator));
        let outer = test.classes.iter().flat_map(|class| class.decorators().map(|decorator| (class.module, decorator)));
        for (module, decorator) in own.chain(outer) {
            next.extend(Walk::constant(self, decorator, module.span(decorator.range())).effects.uses);
        }
        let mut spans = Vec::new();
        while let Some(index) = next.pop() {
            if let Some(summary) = self.summaries.get(index).filter(|_| seen.insert(index)) {
                spans.push(summary.span);
                next.extend(&summary.effects.uses);
            }
        }
        spans.sort_by_key(|span| (span.path(), span.range.start(), std::cmp::Reverse(span.range.end())));
        spans.dedup_by(|inner, outer| outer.contains(inner));
        spans
    }

    pub(crate) fn summary(&self, index: usize) -> Option<Rc<Summary<'s>>> {
        self.summaries.get(index).cloned()
    }

    pub(crate) fn object(&self, value: Value) -> Option<&Object<'s>> {
        let Form::Object(index) = value.form else { return None };
        self.objects.get(index as usize)
    }

    pub(crate) fn intern(&mut self, object: Object<'s>) -> Value {
        let key = match &object {
            Object::Callable(Callable { code, enclosing, receiver, partial }) => {
                ObjectKey::Callable(code.identity(), *enclosing, *receiver, *partial)
            }
            Object::Class(class) => ObjectKey::Class(class.identity()),
            Object::Instance(class) => ObjectKey::Instance(class.identity()),
            Object::Module(name) | Object::External(name) => ObjectKey::Named(address(*name)),
            Object::Tuple(values) => ObjectKey::Tuple(values.clone()),
        };
        let index = *self.object_ids.entry(key).or_insert_with(|| {
            self.objects.push(object);
            self.objects.len() as u32 - 1
        });
        Value::new(Form::Object(index), Origin::Unknown)
    }

    /// Walks a function, unless it was already walked with the same values. `key` is the callee, then a value for each
    /// parameter. A recursive call has no summary.
    pub(crate) fn summarise(
        &mut self,
        callable: Callable<'s>,
        mut key: Vec<Value>,
        role: FunctionRole,
    ) -> Option<usize> {
        if let Some(known) = self.calls.get(key.as_slice()) {
            return *known;
        }
        let contexts = self.contexts.entry(callable.code.identity()).or_default();
        *contexts += 1;
        if *contexts > MAX_CONTEXTS {
            key.iter_mut().skip(1 + usize::from(callable.receiver.is_some())).for_each(|value| *value = Value::UNKNOWN);
            if let Some(known) = self.calls.get(key.as_slice()) {
                return *known;
            }
        }
        self.calls.insert(key.as_slice().into(), None);
        let summary = Walk::call(self, callable, key.get(1..).unwrap_or_default(), role);
        let index = self.keep(summary);
        self.calls.insert(key.into(), Some(index));
        Some(index)
    }

    /// The value of a name at the top of a module, with the summary of the statement that assigns it.
    pub(crate) fn global(&mut self, module: &'s Module, name: &'s str) -> (Value, Option<usize>) {
        let key = (address(module), name);
        if let Some(known) = self.globals.get(&key) {
            return *known;
        }
        self.globals.insert(key, (Value::UNKNOWN, None));
        let found = self.value_of(self.suite.global(module, name), None);
        self.globals.insert(key, found);
        found
    }

    /// Like `global`, for a name in a module, class or instance of the suite.
    pub(crate) fn member(&mut self, owner: Value, name: &'s str) -> (Value, Option<usize>) {
        let (item, receiver) = match self.object(owner) {
            Some(Object::Module(stem)) => (Item::Module(stem), None),
            Some(Object::Class(class) | Object::Instance(class)) => {
                (Item::Class(*class), Some(Value::new(owner.form, Origin::Unknown)))
            }
            _ => return (Value::UNKNOWN, None),
        };
        if let Some(known) = self.members.get(&(owner.form, name)) {
            return *known;
        }
        self.members.insert((owner.form, name), (Value::UNKNOWN, None));
        let found = self.value_of(self.suite.member(item, name), receiver);
        self.members.insert((owner.form, name), found);
        found
    }

    pub(crate) fn value_of(&mut self, item: Option<Item<'s>>, receiver: Option<Value>) -> (Value, Option<usize>) {
        let object = match item {
            None => return (Value::UNKNOWN, None),
            Some(Item::Value(expression, statement)) => return self.constant(expression, statement),
            Some(Item::Function(function)) => {
                let on_class = matches!(receiver.and_then(|receiver| self.object(receiver)), Some(Object::Class(_)));
                let binds = if on_class { function.is_decorated("classmethod") } else { true };
                let receiver = receiver.filter(|_| binds && !function.is_decorated("staticmethod"));
                Object::Callable(Callable { receiver, ..function.into() })
            }
            Some(Item::Class(class)) => Object::Class(class),
            Some(Item::Module(stem)) => Object::Module(stem),
            Some(Item::External(name)) => Object::External(name),
        };
        (self.intern(object), None)
    }

    /// Finds a class that the module can see and that has a method of this name. It is a guess for a receiver of
    /// unknown type.
    pub(crate) fn class_with_method(&mut self, module: &'s Module, name: &str) -> Option<Class<'s>> {
        let suite = self.suite;
        let methods = self.classes_in_sight.entry(address(module)).or_insert_with(|| {
            let modules = std::iter::once(module).chain(suite.conftests(module));
            let mut methods = FxHashMap::default();
            for class in modules.flat_map(|module| suite.visible_classes(module)) {
                for method in class.methods().filter(|method| !method.name().starts_with("test")) {
                    methods.entry(method.name()).or_insert(class);
                }
            }
            methods
        });
        methods.get(name).copied()
    }

    /// Whether a module mentions golden files at all. Most don't, and then their names and strings need no search.
    pub(crate) fn mentions_golden(&mut self, module: &Module) -> bool {
        let has = |word: &str| memchr::memmem::find(module.source.as_bytes(), word.as_bytes()).is_some();
        *self.mentions_golden.entry(address(module)).or_insert_with(|| has("olden") || has("GOLDEN"))
    }

    fn constant(&mut self, expression: &'s Expr, statement: Span<'s>) -> (Value, Option<usize>) {
        let summary = Walk::constant(self, expression, statement);
        (summary.result.unsettled(), Some(self.keep(summary)))
    }

    fn keep(&mut self, summary: Summary<'s>) -> usize {
        self.summaries.push(Rc::new(summary));
        self.summaries.len() - 1
    }
}
