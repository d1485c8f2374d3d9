//! A submission that has every name of the profile and no behaviour.

mod compiled;
mod go;
mod rust;

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use programgen_model::paths;

use crate::javascript::DEFAULT;
use crate::program::{File, FileId, Program, ScopeId, ScopeKind, SourceRole};
use crate::resolve::Resolver;
use crate::sources::Workspace;
use crate::usage::Usage;
use crate::{ComponentKind, Files, Language, language, sources};

/// These files say how the package is found and how its tests run, so the stub copies them from the solution.
const SETTINGS: [&str; 7] =
    ["package.json", "pyproject.toml", "pytest.ini", "setup.cfg", "setup.py", "tox.ini", "tsconfig.json"];
/// How the names of the files begin that a build reads for the package's metadata.
const METADATA: [&str; 7] = ["change", "history", "licen", "manifest.in", "readme", "requirements", "version"];
/// How deep members of members are written.
const MAX_DEPTH: usize = 3;

/// A name, and what it stands for.
struct Item<'a> {
    name: &'a str,
    callable: bool,
    is_class: bool,
    members: Vec<Item<'a>>,
}

/// The stub's files, by their path in the workspace.
pub fn stub(solution: &Files, tests: &Files) -> Files {
    let program = sources::load(solution, tests);
    let has_scripts = program.files.iter().any(|file| !file.language.is_compiled());
    let scripts = if has_scripts { scripts(&program, solution) } else { BTreeMap::new() };
    let mut files: Files = scripts.into_iter().map(|(path, text)| (path, text.into_bytes())).collect();
    for language in [Language::Go, Language::Rust] {
        if program.files.iter().any(|file| file.language == language && file.role == SourceRole::Test) {
            files.extend(compiled::stub(&Workspace { solution, tests }, language));
        }
    }
    files
}

/// The source with some of its ranges replaced. Ranges that overlap an earlier one are skipped.
fn edited(source: &str, mut edits: Vec<(Range<usize>, &str)>) -> String {
    edits.sort_by_key(|(range, _)| range.start);
    let mut text = String::new();
    let mut copied = 0;
    for (range, replacement) in edits {
        if let Some(kept) = source.get(copied..range.start) {
            text.extend([kept, replacement]);
            copied = range.end;
        }
    }
    text + source.get(copied..).unwrap_or_default()
}

/// The stub's Python and JavaScript, which is written from the profile.
fn scripts(program: &Program, solution: &Files) -> BTreeMap<String, String> {
    let resolver = Resolver::new(program);
    let usage = Usage::of(&resolver);

    let mut modules: BTreeMap<FileId, Vec<Item>> = BTreeMap::new();
    for (key, symbol) in &usage.symbols {
        let items = modules.entry(symbol.file).or_default();
        if key.owner.is_none() && symbol.kind != ComponentKind::Module {
            items.push(item(&usage, &key.name, symbol.target, 0));
        }
    }
    // Classes that tests only get from calls.
    let named: BTreeSet<ScopeId> = usage.symbols.values().filter_map(|symbol| symbol.target).collect();
    let receivers: BTreeSet<ScopeId> = usage.symbols.values().flat_map(|symbol| symbol.receivers.clone()).collect();
    for class in receivers.difference(&named).filter(|class| program.in_solution(**class)) {
        let scope = &program.scopes[*class];
        let items = modules.entry(program.scopes[*class].file).or_default();
        if !scope.name.is_empty() && items.iter().all(|item| item.name != scope.name) {
            items.push(item(&usage, &scope.name, Some(*class), 0));
        }
    }

    let is_metadata =
        |path: &str| !path.contains('/') && METADATA.iter().any(|start| path.to_lowercase().starts_with(start));
    let is_needed =
        |path: &str| SETTINGS.contains(&paths::file_name(path)) || (is_metadata(path) && Language::of(path).is_none());
    let settings = solution.iter().filter(|(path, _)| is_needed(path));
    let mut files: BTreeMap<_, _> =
        settings.map(|(path, bytes)| (path.clone(), String::from_utf8_lossy(bytes).into())).collect();
    for (id, items) in &modules {
        let file = &program.files[*id];
        match file.language {
            Language::Go | Language::Rust => {}
            Language::JavaScript => drop(files.insert(file.path.clone(), javascript(file, items))),
            Language::Python => {
                let folder = resolver.python.folder(*id);
                let path = folder.map_or_else(|| file.path.clone(), |folder| paths::join(folder, "__init__.py"));
                let submodules = modules.keys().map(|other| {
                    (other, language::stem(resolver.python.folder(*other).unwrap_or(&program.files[*other].path)))
                });
                let submodules =
                    submodules.filter(|(other, name)| resolver.python.submodule(*id, name) == Some(**other));
                let imports: String = submodules.map(|(_, name)| format!("from . import {name}\n")).collect();
                files.insert(path, imports + &python(items, ""));
            }
        }
    }
    for package in solution.keys().filter(|path| paths::file_name(path) == "__init__.py") {
        if files.keys().any(|path| paths::below(paths::parent(package), path).is_some()) {
            files.entry(package.clone()).or_default();
        }
    }
    files
}

fn item<'a>(usage: &'a Usage, name: &'a str, target: Option<ScopeId>, depth: usize) -> Item<'a> {
    let kind = target.map(|target| usage.resolver.program.scopes[target].kind);
    let lineage = target.filter(|_| depth < MAX_DEPTH).map(|target| usage.resolver.lineage(target).scopes);
    let members: BTreeMap<&str, Option<ScopeId>> = (usage.symbols.iter())
        .filter(|(_, symbol)| lineage.iter().flatten().any(|scope| symbol.receivers.contains(scope)))
        .map(|(key, symbol)| (key.name.as_str(), symbol.target))
        .collect();
    let members = members.into_iter().map(|(name, target)| item(usage, name, target, depth + 1)).collect();
    Item { name, callable: kind == Some(ScopeKind::Function), is_class: kind == Some(ScopeKind::Class), members }
}

fn python(items: &[Item], indent: &str) -> String {
    let write = |item: &Item| match item {
        Item { name, is_class: true, members, .. } => {
            let members = python(members, &format!("{indent}    "));
            format!("{indent}class {name}:\n{indent}    def __init__(*args, **kwargs): pass\n{members}")
        }
        Item { name, callable: true, .. } => format!("{indent}def {name}(*args, **kwargs): pass\n"),
        Item { name, .. } => format!("{indent}{name} = None\n"),
    };
    let is_identifier = |item: &&Item| item.name.chars().all(|letter| letter.is_alphanumeric() || letter == '_');
    items.iter().filter(is_identifier).map(write).collect()
}

fn javascript(file: &File, items: &[Item]) -> String {
    let mut source = String::from(
        "// @ts-nocheck\n\
         function stub(members) {\n  \
           function nothing() {}\n  \
           const descriptors = Object.getOwnPropertyDescriptors(members);\n  \
           Object.defineProperties(nothing.prototype, descriptors);\n  \
           return Object.defineProperties(nothing, descriptors);\n\
         }\n",
    );
    let (default, named): (Vec<&Item>, Vec<&Item>) = items.iter().partition(|item| item.name == DEFAULT);
    for (index, item) in default.into_iter().chain(named).enumerate() {
        let name = quoted(item.name);
        let value = value(item);
        source += &match (file.es_module, item.name) {
            (true, DEFAULT) => format!("export default {value};\n"),
            (true, name) => format!("const item{index} = {value};\nexport {{ item{index} as {name} }};\n"),
            (false, DEFAULT) => format!("module.exports = {value};\nmodule.exports.default = module.exports;\n"),
            (false, _) => format!("module.exports[{name}] = {value};\n"),
        };
    }
    source
}

fn value(item: &Item) -> String {
    let members: Vec<_> =
        item.members.iter().map(|member| format!("{}: {}", quoted(member.name), value(member))).collect();
    match item.callable || item.is_class {
        true => format!("stub({{{}}})", members.join(", ")),
        false if members.is_empty() => "undefined".into(),
        false => format!("{{{}}}", members.join(", ")),
    }
}

fn quoted(name: &str) -> String {
    serde_json::Value::from(name).to_string()
}
