//! Compares the imports that the instruction shows with the solution and with the tests' imports.

use std::collections::{BTreeMap, BTreeSet};

use super::{Difference, Problem};
use crate::instruction::Instruction;
use crate::javascript::{self, DEFAULT};
use crate::program::{Expression, FileId, Program, ScopeId, SourceRole};
use crate::resolve::Value;
use crate::usage::Usage;
use crate::{Language, sources};

/// Adds each statement as a file at the workspace's root. Returns their lines in the instruction.
pub fn add(program: &mut Program, instruction: &Instruction) -> BTreeMap<FileId, u32> {
    let mut lines = BTreeMap::new();
    let mut seen = BTreeSet::new();
    for shown in instruction.imports().into_iter().filter(|shown| seen.insert(shown.statement.clone())) {
        let file = program.files.len();
        sources::add(program, "instruction.ts", shown.language, SourceRole::Instruction, &shown.statement);
        if program.files[file].problem.is_none() {
            lines.insert(file, shown.line);
        }
    }
    lines
}

pub fn compare(usage: &Usage, instruction: &Instruction, lines: &BTreeMap<FileId, u32>) -> Vec<Difference> {
    let resolver = usage.resolver;
    let program = usage.resolver.program;
    let mut lacking: BTreeMap<String, u32> = BTreeMap::new();
    let mut shown_from: BTreeMap<&str, BTreeSet<FileId>> = BTreeMap::new();
    for (_, node) in program.nodes_of(SourceRole::Instruction) {
        let Some(line) = lines.get(&node.file).map(|first| first.saturating_add(node.line - 1)) else { continue };
        match &node.expression {
            Expression::Import(specifier) if lacks_module(usage, node.file, specifier) => {
                lacking.entry(format!("of `{specifier}`, which the solution lacks")).or_insert(line);
            }
            Expression::Member { owner, name, imported: true } if name != DEFAULT && !is_placeholder(name) => {
                let Expression::Import(specifier) = &program.nodes[*owner].expression else { continue };
                let Some(file) = resolver.import(node.file, specifier) else { continue };
                let module = program.files[file].scope;
                shown_from.entry(name).or_default().insert(file);
                if program.in_solution(module) && !specifier.starts_with("..") && lacks_name(usage, module, name) {
                    lacking.entry(format!("of `{name}` from `{specifier}`, which has no such name")).or_insert(line);
                }
            }
            _ => {}
        }
    }

    let lacks = |(what, line): (String, u32)| Difference {
        problem: Problem::ImportNotInSolution,
        test: None,
        instruction_line: Some(line),
        message: format!("the instruction shows an import {what}"),
    };
    let mut differences: Vec<Difference> = lacking.into_iter().map(lacks).collect();
    for (key, symbol) in usage.symbols.iter().filter(|(_, symbol)| symbol.imported && symbol.certain) {
        if let Some(shown) = shown_from.get(key.name.as_str()).filter(|shown| !shown.contains(&symbol.file))
            && let Some(other) = shown.first().map(|file| usage.module_name(*file))
            && !instruction.mentions(&format!("{}.{}", key.module, key.name))
        {
            let place = &symbol.first_use;
            let name = &key.name;
            let module = &key.module;
            let message =
                format!("{place} imports `{name}` from `{module}`, but the instruction has it from `{other}`");
            differences.push(Difference::in_test(Problem::ImportPathDiffers, place, message));
        }
    }
    differences
}

/// As in `from package import xxx`.
fn is_placeholder(name: &str) -> bool {
    name.len() > 2 && name.chars().all(|letter| letter.eq_ignore_ascii_case(&'x'))
}

/// Whether an import names a part of the solution's package that doesn't exist.
fn lacks_module(usage: &Usage, from: FileId, specifier: &str) -> bool {
    let resolver = usage.resolver;
    let program = usage.resolver.program;
    let ours = match program.files[from].language {
        Language::Python => {
            let package = specifier.split_once('.').and_then(|(package, _)| resolver.python.find(from, package));
            package.is_some_and(|file| {
                program.files[file].role == SourceRole::Solution && resolver.python.folder(file).is_some()
            })
        }
        Language::JavaScript => {
            javascript::modules::package(program, specifier).is_some() && !specifier.ends_with(".json")
        }
        Language::Go | Language::Rust => false,
    };
    ours && resolver.import(from, specifier).is_none()
}

/// Whether a module lacks a name. False if the module could make the name at run time.
fn lacks_name(usage: &Usage, module: ScopeId, name: &str) -> bool {
    let resolver = usage.resolver;
    let program = usage.resolver.program;
    let has = |name: &str| !resolver.members(Value::Definition(module), name).is_empty();
    !has(name) && !has("__getattr__") && !resolver.lineage(module).open && program.file_of(module).problem.is_none()
}
