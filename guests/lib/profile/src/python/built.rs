//! Modules that have no Python source, because installing the package makes them: extensions and generated files.

use std::collections::BTreeSet;

use programgen_model::paths;

use super::Modules;
use crate::program::{Builder, Expression, Program, SourceRole, UNKNOWN};
use crate::sources::Workspace;
use crate::{Language, language};

/// A file with one of these extensions in a package can be built into a module of the same name.
const BUILT_FROM: &[&str] = &["c", "cc", "cpp", "cxx", "in", "pyx", "so"];

/// Adds each such module under the path that its source would have. It may have any name, besides those in its `.pyi`.
pub fn add_built_modules(program: &mut Program, workspace: &Workspace) {
    let mut built = BTreeSet::new();
    for path in workspace.paths().filter(|(_, role)| *role == SourceRole::Solution).map(|(path, _)| path) {
        let module = paths::join(paths::parent(path), language::stem(path));
        let extension = language::extension(path);
        let in_package = || program.by_path.contains_key(&paths::join(paths::parent(path), "__init__.py"));
        if matches!(extension, "pyi" | "pyx") || (BUILT_FROM.contains(&extension) && in_package()) {
            built.insert(module);
        }
    }
    built.extend(imported_by_the_solution(program));
    let modules = Modules::new(program);
    built.extend(declared_extensions(workspace).iter().map(|name| modules.path_for(name)));

    for module in built {
        let path = format!("{module}.py");
        if program.by_path.contains_key(&path) || program.by_path.contains_key(&paths::join(&module, "__init__.py")) {
            continue;
        }
        let declarations = workspace.text(&format!("{module}.pyi")).unwrap_or_default();
        let file = program.files.len();
        super::lower(
            Builder::new(program, &path, Language::Python, SourceRole::Solution, &declarations),
            &declarations,
        );
        program.files[file].problem = None;
        program.files[file].is_built = true;
        program.scopes[program.files[file].scope].inherits.push(UNKNOWN);
    }
}

/// The modules that the solution imports from its own packages, though they have no file.
fn imported_by_the_solution(program: &Program) -> Vec<String> {
    let modules = Modules::new(program);
    let missing = program.nodes_of(SourceRole::Solution).filter_map(|(_, node)| {
        let Expression::Import(import) = &node.expression else { return None };
        if program.files[node.file].language != Language::Python || modules.find(node.file, import).is_some() {
            return None;
        }
        let (package, name) = import.split_at(import.rfind('.')? + 1);
        let package = if package.chars().all(|letter| letter == '.') { package } else { package.trim_end_matches('.') };
        let package =
            modules.find(node.file, package).filter(|it| paths::file_name(&program.files[*it].path) == "__init__.py");
        Some(paths::join(modules.folder(package?)?, name)).filter(|_| !name.is_empty())
    });
    missing.collect()
}

/// The dotted names of the extensions that `setup.py` or maturin builds.
fn declared_extensions(workspace: &Workspace) -> Vec<String> {
    let setup = workspace.text("setup.py").unwrap_or_default();
    let in_setup = setup.split("Extension(").skip(1).filter_map(|arguments| {
        let first = arguments.trim_start().trim_start_matches("name").trim_start_matches([' ', '=']);
        first.strip_prefix(['"', '\''])?.split(['"', '\'']).next().map(str::to_owned)
    });
    let setting = |file: &str, pointer: &str| {
        let document: serde_json::Value = toml::from_str(&workspace.text(file).ok()?).ok()?;
        Some(document.pointer(pointer)?.as_str()?.replace('-', "_"))
    };
    let in_maturin =
        setting("pyproject.toml", "/build-system/build-backend").filter(|it| it == "maturin").and_then(|_| {
            let crate_name = || setting("Cargo.toml", "/lib/name").or_else(|| setting("Cargo.toml", "/package/name"));
            setting("pyproject.toml", "/tool/maturin/module-name").or_else(crate_name)
        });
    let is_name = |name: &String| {
        name.split('.').all(|part| !part.is_empty() && part.chars().all(|it| it.is_alphanumeric() || it == '_'))
    };
    in_setup.chain(in_maturin).filter(is_name).collect()
}
