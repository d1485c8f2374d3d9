//! Groups Go files into packages, and links their imports.

use std::collections::BTreeMap;

use gosyn::ast;
use programgen_model::paths;

use super::{Lowering, parse};
use crate::program::{Builder, Expression, FileId, Program, SourceRole};
use crate::sources::Workspace;
use crate::{Language, language};

/// How a test inside a package imports that package.
pub const OWN_PACKAGE: &str = ".";
/// A test file whose name ends in one of these isn't built for Linux on every processor.
const PLATFORMS: &[&str] =
    &["386", "amd64", "arm", "arm64", "darwin", "freebsd", "js", "netbsd", "openbsd", "plan9", "wasm", "windows"];

struct Source<'a> {
    path: &'a str,
    role: SourceRole,
    text: String,
    tree: ast::File,
}

/// The folder and the name of a package. The files that tests add to it are kept apart.
type PackageKey<'a> = (&'a str, &'a str, SourceRole);

/// Whether `go test ./...` looks at a file.
fn is_built(path: &str) -> bool {
    let is_skipped = |name: &str| matches!(name, "testdata" | "vendor") || name.starts_with(['.', '_']);
    Language::of(path) == Some(Language::Go) && !path.split('/').any(is_skipped)
}

pub fn add(program: &mut Program, workspace: &Workspace) {
    if !workspace.tests.keys().any(|path| is_built(path) && path.ends_with("_test.go")) {
        return;
    }
    let sources = parse_all(program, workspace);
    let mut packages: BTreeMap<PackageKey, FileId> = BTreeMap::new();
    for Source { path, role, tree, .. } in &sources {
        packages.entry((paths::parent(path), &tree.pkg_name.name, *role)).or_insert_with(|| {
            let package = add_file(program, workspace, path, *role);
            program.scopes[program.files[package].scope].name.clone_from(&tree.pkg_name.name);
            package
        });
    }
    for ((folder, name, role), package) in &packages {
        let import_path = program.files[*package].module.clone();
        let in_solution = packages.get(&(*folder, *name, SourceRole::Solution)).filter(|_| *role == SourceRole::Test);
        if let Some(in_solution) = in_solution {
            // Tests outside a package also see what the tests inside it export.
            let (tests, solution) = (program.files[*package].scope, program.files[*in_solution].scope);
            let added = Builder::resume(program, *in_solution, "").node(Expression::Definition(tests));
            program.scopes[solution].inherits.push(added);
        } else if *name != "main" && !name.ends_with("_test") {
            program.packages.entry(import_path).or_insert(*package);
        }
    }
    for source in &sources {
        let key = |role| (paths::parent(source.path), source.tree.pkg_name.name.as_str(), role);
        let tested = packages.get(&key(SourceRole::Solution)).filter(|_| source.role == SourceRole::Test);
        lower(program, workspace, source, packages[&key(source.role)], tested.copied());
    }
}

fn parse_all<'a>(program: &mut Program, workspace: &Workspace<'a>) -> Vec<Source<'a>> {
    let mut sources = Vec::new();
    for (path, role) in workspace.paths().filter(|(path, _)| is_built(path)) {
        let parsed = workspace.text(path).and_then(|text| Ok((parse(&text)?, text)));
        match parsed {
            Ok((_, text)) if constraint(&text) == Some("ignore") => {}
            Ok((tree, text)) => sources.push(Source { path, role, text, tree }),
            Err(problem) => {
                let file = add_file(program, workspace, path, role);
                program.files[file].problem = Some(problem);
            }
        }
    }
    sources
}

fn add_file(program: &mut Program, workspace: &Workspace, path: &str, role: SourceRole) -> FileId {
    let file = program.add_file(path, Language::Go, role);
    let folder = paths::parent(path);
    let module = workspace.nearest(path, "go.mod").and_then(|(root, text)| {
        let name = text.lines().find_map(|line| line.trim().strip_prefix("module"))?.split_whitespace().next()?;
        let name = name.trim_matches('"');
        program.go_modules.insert(name.to_owned());
        Some(paths::join(name, paths::below(root, folder)?).trim_end_matches('/').to_owned())
    });
    program.files[file].module = module.unwrap_or_else(|| folder.to_owned());
    file
}

fn lower(program: &mut Program, workspace: &Workspace, source: &Source, package: FileId, tested: Option<FileId>) {
    let file = add_file(program, workspace, source.path, source.role);
    program.files[file].package = tested.unwrap_or(package);
    let package = program.files[package].scope;
    let one_byte_each: String =
        source.text.chars().map(|letter| if letter.is_ascii() { letter } else { '?' }).collect();
    let mut out = Builder::resume(program, file, &one_byte_each);
    out.current().parent = Some(package);
    let platform = language::stem(source.path).trim_end_matches("_test").rsplit_once('_');
    out.guarded = constraint(&source.text).is_some() || platform.is_some_and(|(_, word)| PLATFORMS.contains(&word));
    if tested.is_some() {
        let own = out.node_at(Expression::Import(OWN_PACKAGE.into()), source.tree.pkg_name.pos);
        out.current().inherits.push(own);
    }
    for import in &source.tree.imports {
        let path = import.path.value.trim_matches(['"', '`']);
        let value = out.node_at(Expression::Import(path.to_owned()), import.path.pos);
        let declared = out.program.packages.get(path).map(|it| &out.program.scopes[out.program.files[*it].scope].name);
        let imports_itself = declared.is_some() && source.role == SourceRole::Solution;
        let name = import.name.as_ref().map(|name| &name.name).or(declared);
        match name.map_or(paths::file_name(path), String::as_str).to_owned().as_str() {
            "." => out.current().inherits.push(value),
            name => out.bind(name, value),
        }
        out.program.imports_own_module |= imports_itself;
    }
    let mut lowering = Lowering { out, package };
    source.tree.decl.iter().for_each(|declaration| lowering.declaration(declaration));
}

/// The condition under which a file is built.
fn constraint(source: &str) -> Option<&str> {
    let mut header = source.lines().take_while(|line| !line.starts_with("package "));
    header.find_map(|line| line.strip_prefix("//go:build ").or(line.strip_prefix("// +build "))).map(str::trim)
}
