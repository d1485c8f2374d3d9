//! Finds each crate's root from `Cargo.toml`, and follows `mod` to its other files.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use programgen_model::paths;
use serde_json::Value;

use super::{Lowering, offset, parse, word};
use crate::program::{Builder, Expression, FileId, NodeId, Program, ScopeId, SourceRole};
use crate::sources::Workspace;
use crate::{Language, language};

/// What the files of all crates share while they are read.
#[derive(Default)]
pub struct Crates {
    /// The role of every Rust file, and its module once it has one.
    files: BTreeMap<String, (SourceRole, Option<FileId>)>,
    pending: VecDeque<Module>,
    /// The crate that exports each macro.
    pub macros: BTreeMap<String, FileId>,
    /// The module around each module.
    pub parents: BTreeMap<ScopeId, ScopeId>,
    /// The features that are on by default.
    pub features: BTreeSet<String>,
}

#[derive(Clone)]
pub struct Module {
    pub file: FileId,
    /// Where the files of its submodules are.
    folder: String,
    is_inline: bool,
    /// Whether the module may not be compiled at all.
    is_optional: bool,
}

pub fn add(program: &mut Program, workspace: &Workspace) {
    let is_rust = |path: &str| Language::of(path) == Some(Language::Rust);
    if !workspace.tests.keys().any(|path| is_rust(path)) {
        return;
    }
    let files = workspace.paths().filter(|(path, _)| is_rust(path));
    let mut crates =
        Crates { files: files.map(|(path, role)| (path.into(), (role, None))).collect(), ..Crates::default() };
    let mut tests = Vec::new();
    let manifests = workspace.paths().filter(|(path, _)| paths::file_name(path) == "Cargo.toml");
    for (path, role) in manifests.filter(|(path, _)| !path.split('/').any(|name| name == "vendor")) {
        match workspace.text(path).and_then(|text| toml::from_str(&text).map_err(|error| error.message().into())) {
            Ok(manifest) => tests.extend(crates.add_package(program, paths::parent(path), &manifest, role)),
            Err(problem) if !path.contains('/') => {
                program.gaps.insert(format!("{path} is not valid TOML: {problem}"));
            }
            Err(_) => {}
        }
    }
    // The solution comes first, so that its macros are known when a test calls one.
    crates.lower_pending(program, workspace);
    for (path, is_optional) in tests {
        crates.add_root(program, &path, "crate", is_optional);
    }
    crates.lower_pending(program, workspace);
    // What is left is data, unless `include!` or a macro brings it in.
    let unreached = crates.files.iter().filter(|(_, known)| matches!(known, (SourceRole::Test, None)));
    for path in unreached.map(|(path, _)| path.clone()).collect::<Vec<_>>() {
        if workspace.nearest(&path, "Cargo.toml").is_some() && workspace.text(&path).is_ok_and(|it| parse(&it).is_ok())
        {
            crates.add_root(program, &path, "crate", true);
            crates.lower_pending(program, workspace);
        }
    }
}

impl Crates {
    /// Adds a package's library and program. Returns the roots of its tests, and whether each needs a feature.
    fn add_package(
        &mut self,
        program: &mut Program,
        folder: &str,
        manifest: &Value,
        role: SourceRole,
    ) -> Vec<(String, bool)> {
        let text = |pointer: &str| manifest.pointer(pointer).and_then(Value::as_str);
        let list = |pointer: &str| manifest.pointer(pointer).and_then(Value::as_array).into_iter().flatten();
        let Some(name) = text("/lib/name").or(text("/package/name")) else { return Vec::new() };
        let name = name.replace('-', "_");
        let located = |path: &str| paths::normalize(&paths::join(folder, path)).unwrap_or_default();
        if let Some(root) = self.add_root(program, &located(text("/lib/path").unwrap_or("src/lib.rs")), &name, false) {
            program.packages.entry(name.clone()).or_insert(root);
        }
        self.add_root(program, &located("src/main.rs"), &name, false);
        if role == SourceRole::Test {
            program.given_names.insert(name);
        }
        let mut wanted = vec!["default"];
        let mut seen = BTreeSet::new();
        while let Some(feature) = wanted.pop() {
            if seen.insert(feature) {
                wanted.extend(list(&format!("/features/{feature}")).filter_map(Value::as_str));
            }
        }
        self.features.extend(seen.into_iter().map(str::to_owned));

        let declared = list("/test").filter_map(|test| {
            let default = format!("tests/{}.rs", test.get("name")?.as_str()?);
            let path = test.get("path").and_then(Value::as_str).unwrap_or(&default);
            Some((located(path), test.get("required-features").is_some()))
        });
        let tests = located("tests");
        let is_root = |rest: &str| rest.split_once('/').is_none_or(|(_, name)| name == "main.rs");
        let found = self.files.keys().filter(|path| paths::below(&tests, path).is_some_and(is_root));
        declared.chain(found.map(|path| (path.clone(), false))).collect()
    }

    fn add_root(&mut self, program: &mut Program, path: &str, name: &str, is_optional: bool) -> Option<FileId> {
        let (role, known) = self.files.get_mut(path).filter(|(_, known)| known.is_none())?;
        let file = *known.insert(program.add_file(path, Language::Rust, *role));
        program.files[file].module = name.to_owned();
        let folder = paths::parent(path).to_owned();
        self.pending.push_back(Module { file, folder, is_inline: false, is_optional });
        Some(file)
    }

    fn lower_pending(&mut self, program: &mut Program, workspace: &Workspace) {
        while let Some(module) = self.pending.pop_front() {
            let text = workspace.text(&program.files[module.file].path);
            match text.and_then(|text| Ok((parse(&text)?, text))) {
                Ok((tree, text)) => {
                    let mut out = Builder::resume(program, module.file, &text);
                    out.guarded = module.is_optional;
                    let mut lowering = Lowering { out, crates: self, module };
                    lowering.out.guarded |= lowering.is_conditional(&tree.attrs);
                    tree.items.iter().for_each(|item| lowering.item(item));
                }
                Err(problem) => program.files[module.file].problem = Some(problem),
            }
        }
    }
}

impl Lowering<'_> {
    /// Adds the module that `mod` declares, and returns its scope. `None` if its file is missing.
    pub(super) fn submodule(&mut self, item: &syn::ItemMod) -> Option<ScopeId> {
        let name = word(&item.ident);
        let here = self.out.this_file().path.clone();
        let stated = stated_path(&item.attrs).and_then(|path| {
            paths::normalize(&paths::join(
                if self.module.is_inline { &self.module.folder } else { paths::parent(&here) },
                &path,
            ))
        });
        let folder = paths::join(&self.module.folder, &name);
        let Some((_, items)) = &item.content else {
            let candidates =
                stated.clone().map_or_else(|| vec![format!("{folder}.rs"), format!("{folder}/mod.rs")], |it| vec![it]);
            let path = candidates.into_iter().find(|path| self.crates.files.contains_key(path))?;
            let (role, known) = self.crates.files[&path];
            let file = known.unwrap_or_else(|| {
                let owns_its_folder = stated.is_some() || language::stem(&path) == "mod";
                let folder = if owns_its_folder { paths::parent(&path).to_owned() } else { folder };
                let module = self.new_module(&path, role, &name, folder, false);
                let file = module.file;
                self.crates.files.insert(path, (role, Some(file)));
                self.crates.pending.push_back(module);
                file
            });
            return Some(self.out.program.files[file].scope);
        };
        let role = self.out.this_file().role;
        let inner = self.new_module(&here, role, &name, stated.unwrap_or(folder), true);
        let scope = self.out.program.files[inner.file].scope;
        let outer_scope = std::mem::replace(&mut self.out.scope, scope);
        self.out.file = inner.file;
        let outer = std::mem::replace(&mut self.module, inner);
        items.iter().for_each(|item| self.item(item));
        (self.out.file, self.out.scope) = (outer.file, outer_scope);
        self.module = outer;
        Some(scope)
    }

    fn new_module(&mut self, path: &str, role: SourceRole, name: &str, folder: String, is_inline: bool) -> Module {
        let program = &mut *self.out.program;
        let file = program.add_file(path, Language::Rust, role);
        program.files[file].module = format!("{}::{name}", program.files[self.module.file].module);
        program.files[file].package = program.files[self.module.file].package;
        self.crates.parents.insert(program.files[file].scope, program.files[self.module.file].scope);
        Module { file, folder, is_inline, is_optional: self.out.guarded }
    }

    /// The root of another crate of the workspace.
    pub(super) fn other_crate(&mut self, name: &syn::Ident) -> Option<NodeId> {
        let own = self.out.this_file().package;
        self.out.program.packages.get(&word(name)).filter(|root| **root != own)?;
        Some(self.out.node_at(Expression::Import(word(name)), offset(name)))
    }
}

fn stated_path(attributes: &[syn::Attribute]) -> Option<String> {
    let attribute = attributes.iter().find(|attribute| attribute.path().is_ident("path"))?;
    match &attribute.meta.require_name_value().ok()?.value {
        syn::Expr::Lit(syn::ExprLit { lit: syn::Lit::Str(path), .. }) => Some(path.value()),
        _ => None,
    }
}
