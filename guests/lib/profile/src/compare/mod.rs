//! Compares an instruction with what the tests use.

mod described;
mod imports;
mod signatures;

use std::collections::{BTreeMap, BTreeSet};

use crate::instruction::Instruction;
use crate::resolve::Resolver;
use crate::scored::Unscored;
use crate::usage::Usage;
use crate::{Component, Files, Language, Place, Profile, sources};

pub struct Comparison {
    pub profile: Profile,
    pub differences: Vec<Difference>,
    /// How many of the profile's signatures the instruction states.
    pub stated_signatures: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Problem {
    NameMissing,
    SignatureMismatch,
    UncertainName,
    KeywordMissing,
    ImportPathDiffers,
    ImportNotInSolution,
    OnlyNames,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Difference {
    pub problem: Problem,
    pub test: Option<Place>,
    pub instruction_line: Option<u32>,
    pub message: String,
}

/// `starter` has the files that the agent's workspace starts with. Every test counts as scored.
pub fn compare(solution: &Files, tests: &Files, starter: &Files, instruction: &str) -> Comparison {
    compare_scored(solution, tests, starter, instruction, &[])
}

/// Like [`compare`], but a name is required only if one of the tests with the ids in `scored` uses it.
pub fn compare_scored(
    solution: &Files,
    tests: &Files,
    starter: &Files,
    instruction: &str,
    scored: &[String],
) -> Comparison {
    let instruction = Instruction::read(instruction, starter);
    let mut program = sources::load(solution, tests);
    let shown = imports::add(&mut program, &instruction);
    let resolver = Resolver::new(&program);
    let whole_profile = Profile::of(&Usage::of(&resolver));
    Unscored::of(&resolver, scored).guard(&mut program);
    let resolver = Resolver::new(&program);
    let usage = Usage::of(&resolver);
    let profile = Profile::of(&usage);

    let (mut differences, stated_signatures) = signatures::compare(&usage, &profile, &instruction);
    differences.extend(names(&usage, &profile, &instruction));
    differences.extend(keywords(&usage, &profile, &instruction));
    differences.extend(imports::compare(&usage, &instruction, &shown));
    differences.extend(described::compare(&usage, &instruction));
    differences.sort();
    differences.dedup();
    Comparison { profile: Profile { gaps: profile.gaps, ..whole_profile }, differences, stated_signatures }
}

impl Difference {
    fn in_test(problem: Problem, place: &Place, message: String) -> Self {
        Self { problem, test: Some(place.clone()), instruction_line: None, message }
    }
}

/// One difference for each word that is missing, at its first certain use.
fn names(usage: &Usage, profile: &Profile, instruction: &Instruction) -> Vec<Difference> {
    let mut missing: BTreeMap<&str, &Component> = BTreeMap::new();
    for (symbol, component) in usage.symbols.values().zip(&profile.components) {
        // An agent that is told to extend `str` gets all its methods.
        if !symbol.certain && symbol.base.as_ref().is_some_and(|base| instruction.mentions(base)) {
            continue;
        }
        // Cargo turns the hyphens of a package's name into underscores.
        let is_crate = component.language == Language::Rust && component.name.is_empty();
        let is_given =
            |word: &str| instruction.mentions(word) || (is_crate && instruction.mentions(&word.replace('_', "-")));
        for word in symbol.words.iter().filter(|word| !is_given(word)) {
            let best = missing.entry(word).or_insert(component);
            if (!component.certain, &component.first_use) < (!best.certain, &best.first_use) {
                *best = component;
            }
        }
    }
    let difference = |(word, component): (&str, &Component)| {
        let place = &component.first_use;
        let what = component.describe();
        let (problem, verb) = match component.certain {
            true => (Problem::NameMissing, "uses"),
            false => (Problem::UncertainName, "may use"),
        };
        let is_helper = component.module.split(['.', '/']).any(|folder| matches!(folder, "test" | "tests"));
        let hint = if is_helper { "; if that helps the tests, it belongs with the hidden tests" } else { "" };
        let message = format!("the instruction never names `{word}`, but {place} {verb} {what}{hint}");
        Difference::in_test(problem, place, message)
    };
    missing.into_iter().map(difference).collect()
}

fn keywords(usage: &Usage, profile: &Profile, instruction: &Instruction) -> Vec<Difference> {
    let mut differences = Vec::new();
    let mut seen = BTreeSet::new();
    for (symbol, component) in usage.symbols.values().zip(&profile.components) {
        for (call, place) in symbol.target.and_then(|target| usage.calls.get(&target)).into_iter().flatten() {
            for keyword in usage.keywords(call).filter(|keyword| !instruction.mentions(keyword)) {
                if seen.insert((symbol.target, keyword)) {
                    let what = component.describe();
                    let message = format!("the instruction never names `{keyword}`, but {place} passes it to {what}");
                    differences.push(Difference::in_test(Problem::KeywordMissing, place, message));
                }
            }
        }
    }
    differences
}
