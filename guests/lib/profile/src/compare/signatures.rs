//! Checks that the signatures in an instruction accept the calls that tests make.

use std::collections::{BTreeMap, BTreeSet};

use super::{Difference, Problem};
use crate::instruction::{Form, Instruction, Spelling};
use crate::javascript::DEFAULT;
use crate::program::{ScopeId, ScopeKind};
use crate::signature::{Arguments, Refusal, Signature};
use crate::usage::{Key, Symbol, Usage};
use crate::{ComponentKind, Language, Profile, language};

const CONSTRUCTORS: [&str; 3] = ["__init__", "__new__", "constructor"];

/// Returns the calls that no spelling in the instruction accepts, and how many signatures the instruction states.
pub fn compare(usage: &Usage, profile: &Profile, instruction: &Instruction) -> (Vec<Difference>, usize) {
    let spelling_index = SpellingIndex::new(usage, instruction);
    let mut differences = Vec::new();
    let mut stated = 0;
    let mut seen = BTreeSet::new();
    for ((key, symbol), component) in usage.symbols.iter().zip(&profile.components) {
        let Some(target) = symbol.target.filter(|target| symbol.certain && seen.insert(*target)) else { continue };
        if component.language.is_compiled() && component.signature.is_none() {
            continue;
        }
        let (spellings, own) = spelling_index.spellings(key, symbol, target);
        let Some((line, signature)) = own.into_iter().max_by_key(|(_, it)| it.parameters.len()) else { continue };
        stated += 1;
        // If the solution itself refuses a call, the test means that call to fail.
        let works = |call: &Arguments| usage.signature(target).is_none_or(|actual| actual.refusals(call).is_empty());
        let calls = usage.calls.get(&target).into_iter().flatten();
        let refused = calls.filter(|(call, _)| works(call) && !is_accepted(&spellings, call));
        let refused = refused.filter_map(|(call, place)| Some((place, reason(&spellings, signature, call)?)));
        if let Some((place, refusal)) = refused.min_by_key(|(place, _)| *place) {
            let what = component.describe();
            let name = spelling_index.name(key, target);
            let message = format!(
                "no signature that the instruction states for {what} accepts the call at {place}: line {line} has \
                 `{name}{signature}`, but {refusal}"
            );
            let difference = Difference::in_test(Problem::SignatureMismatch, place, message);
            differences.push(Difference { instruction_line: Some(line), ..difference });
        }
    }
    (differences, stated)
}

fn is_accepted(spellings: &[&Spelling], call: &Arguments) -> bool {
    spellings.iter().any(|spelling| match &spelling.form {
        Form::Declared(signature) => reason(spellings, signature, call).is_none(),
        Form::Sketched(signature) => signature
            .refusals(call)
            .iter()
            .all(|it| !matches!(it, Refusal::TooMany { .. }) || is_shown(spellings, it, call)),
        Form::Example(_) => false,
        Form::Unreadable => true,
    })
}

fn reason(spellings: &[&Spelling], signature: &Signature, call: &Arguments) -> Option<Refusal> {
    signature.refusals(call).into_iter().find(|refusal| !is_shown(spellings, refusal, call))
}

/// Whether another spelling shows that a call works, though a signature refuses it.
fn is_shown(spellings: &[&Spelling], refusal: &Refusal, call: &Arguments) -> bool {
    spellings.iter().any(|spelling| match (&spelling.form, refusal) {
        (Form::Example(example), Refusal::TooMany { given, .. }) => example.positional >= *given || example.unpacks,
        (Form::Example(example), Refusal::Keyword(name)) => example.keywords.contains(name),
        (Form::Example(example), Refusal::Missing(name)) => {
            example.positional <= call.positional && !example.keywords.contains(name) && !example.unpacks
        }
        _ => false,
    })
}

/// The instruction's spellings, and enough of the solution to tell which symbol each belongs to.
struct SpellingIndex<'a> {
    usage: &'a Usage<'a>,
    spellings: BTreeMap<(Language, String), Vec<Spelling>>,
    /// The solution's functions and classes, by name.
    namesakes: BTreeMap<&'a str, Vec<ScopeId>>,
    /// The names of the solution's modules and packages.
    modules: BTreeSet<&'a str>,
}

impl<'a> SpellingIndex<'a> {
    fn new(usage: &'a Usage<'a>, instruction: &Instruction) -> Self {
        let program = usage.resolver.program;
        let mut spelling_index =
            Self { usage, spellings: BTreeMap::new(), namesakes: BTreeMap::new(), modules: BTreeSet::new() };
        for (id, scope) in program.scopes.iter().enumerate().filter(|(id, _)| program.in_solution(*id)) {
            match scope.kind {
                ScopeKind::Module => {
                    spelling_index.modules.extend(program.file_of(id).path.split('/').map(language::stem))
                }
                _ => spelling_index.namesakes.entry(&scope.name).or_default().push(id),
            }
        }
        spelling_index.modules.extend(program.packages.values().flat_map(|package| {
            let file = &program.files[*package];
            [file.module.as_str(), program.scopes[file.scope].name.as_str()]
        }));
        spelling_index.modules.extend(program.manifests.values().filter_map(|manifest| manifest.get("name")?.as_str()));
        for language in Language::ALL {
            let symbols = usage.symbols.iter().filter(|(_, symbol)| program.files[symbol.file].language == *language);
            let mut names: BTreeSet<&str> =
                symbols.filter_map(|(key, it)| Some(spelling_index.name(key, it.target?))).collect();
            names.remove("");
            if !names.is_empty() {
                names.extend(CONSTRUCTORS);
                for spelling in instruction.spellings(*language, &names) {
                    spelling_index.spellings.entry((*language, spelling.name.clone())).or_default().push(spelling);
                }
            }
        }
        spelling_index
    }

    /// A default export goes by the name that it was defined with, or else by its package's.
    fn name(&self, key: &'a Key, target: ScopeId) -> &'a str {
        let program = self.usage.resolver.program;
        let package = || program.manifests.get("")?.get("name")?.as_str();
        match (key.name.as_str(), program.scopes[target].name.as_str()) {
            (name, _) if program.file_of(target).language.is_compiled() => name,
            (DEFAULT, "" | DEFAULT) => package().unwrap_or_default(),
            (DEFAULT, name) | (name, _) => name,
        }
    }

    /// The spellings that may belong to a symbol, and the signatures that certainly do, with their lines.
    fn spellings(&self, key: &'a Key, symbol: &Symbol, target: ScopeId) -> (Vec<&Spelling>, Vec<(u32, &Signature)>) {
        let resolver = self.usage.resolver;
        let program = self.usage.resolver.program;
        let named = |name: &str| self.spellings.get(&(program.files[symbol.file].language, name.to_owned()));
        let family = |scopes: &mut dyn Iterator<Item = ScopeId>| -> BTreeSet<&str> {
            scopes.flat_map(|it| resolver.lineage(it).scopes).map(|it| program.scopes[it].name.as_str()).collect()
        };
        let name = self.name(key, target);
        let owners = family(&mut symbol.receivers.iter().copied());
        let mut possible = Vec::new();
        let mut own = Vec::new();
        for spelling in named(name).into_iter().flatten() {
            let owner = self.owner(spelling);
            if owner.is_none_or(|owner| owners.contains(owner) || owner == name) {
                possible.push(spelling);
                own.extend(Some(spelling).filter(|_| owner.is_some() || self.fits_best(spelling, symbol, target)));
            }
        }
        if symbol.kind == ComponentKind::Class {
            let classes = family(&mut std::iter::once(target));
            for spelling in CONSTRUCTORS.iter().filter_map(|name| named(name)).flatten() {
                let owner = self.owner(spelling);
                possible.extend(Some(spelling).filter(|_| owner.is_none_or(|owner| classes.contains(owner))));
                own.extend(Some(spelling).filter(|_| owner == Some(name)));
            }
        }
        (possible, own.into_iter().filter_map(|spelling| Some((spelling.line, stated(spelling)?))).collect())
    }

    /// The class that a spelling is given for, if it says so.
    fn owner<'s>(&self, spelling: &'s Spelling) -> Option<&'s str> {
        let scopes = &self.usage.resolver.program.scopes;
        let is_class = |name: &&str| {
            let mut definitions = self.namesakes.get(name).into_iter().flatten();
            let is_constructor = name.starts_with(char::is_uppercase);
            definitions.any(|it| is_constructor || scopes[*it].kind == ScopeKind::Class) && !self.modules.contains(name)
        };
        spelling.class.as_deref().or(spelling.qualifier.as_deref().filter(is_class))
    }

    /// Whether a spelling that names no class belongs to this symbol. A call doesn't, nor does a spelling that fits a
    /// namesake better.
    fn fits_best(&self, spelling: &Spelling, symbol: &Symbol, target: ScopeId) -> bool {
        let Some(signature) = stated(spelling) else { return false };
        let actual = self.usage.signature(target);
        if let Form::Sketched(_) = spelling.form {
            let on_a_variable = spelling.qualifier.as_deref().is_some_and(|it| !self.modules.contains(it));
            // `connect(retries=3)` only shows one keyword, unless `retries` is the signature's first parameter.
            let first = signature.parameters.first().filter(|first| first.optional).map(|first| first.name.as_str());
            if on_a_variable || (first.is_some() && first != actual.and_then(|actual| actual.names().next())) {
                return false;
            }
        }
        let likeness = |other: &Signature| signature.names().filter(|name| other.names().any(|it| it == *name)).count();
        let ours = actual.map_or(0, likeness);
        let rivals = self.namesakes.get(spelling.name.as_str()).into_iter().flatten().filter(|it| **it != target);
        let mut rivals = rivals.filter_map(|rival| self.usage.signature(*rival)).filter(|rival| Some(*rival) != actual);
        rivals.all(|rival| likeness(rival) < ours) && (symbol.kind == ComponentKind::Method || !spelling.has_receiver)
    }
}

fn stated(spelling: &Spelling) -> Option<&Signature> {
    match &spelling.form {
        Form::Declared(signature) | Form::Sketched(signature) => Some(signature),
        Form::Example(_) | Form::Unreadable => None,
    }
}
