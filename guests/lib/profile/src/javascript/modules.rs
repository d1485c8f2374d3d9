//! Which file a JavaScript import leads to.

use programgen_model::paths;
use serde_json::Value;

use crate::language::{self, Language};
use crate::program::{FileId, Program};
use crate::sources::folders_above;

const EXTENSIONS: [&str; 8] = ["js", "ts", "cjs", "mjs", "tsx", "jsx", "mts", "cts"];
/// The folders to which a build writes the compiled `src`.
const BUILD_FOLDERS: [&str; 7] = ["dist", "build", "lib", "out", "esm", "cjs", "es"];

pub fn is_relative(specifier: &str) -> bool {
    matches!(specifier.split('/').next(), Some("." | ".."))
}

/// The path in the workspace that a relative import names.
pub fn target(program: &Program, from: FileId, specifier: &str) -> Option<String> {
    paths::normalize(&paths::join(paths::parent(&program.files[from].path), specifier))
}

pub fn find(program: &Program, from: FileId, specifier: &str) -> Option<FileId> {
    if is_relative(specifier) {
        let path = target(program, from, specifier)?;
        return file(program, &path).or_else(|| entry(program, &path)).or_else(|| source(program, &path));
    }
    program.manifests.iter().find_map(|(folder, manifest)| {
        if specifier.starts_with('#') {
            return mapped(program, folder, manifest.get("imports")?, specifier);
        }
        match paths::below(manifest.get("name")?.as_str().filter(|name| !name.is_empty())?, specifier)? {
            "" => entry(program, folder),
            rest => (manifest.get("exports").and_then(|map| mapped(program, folder, map, &format!("./{rest}"))))
                .or_else(|| source(program, &paths::join(folder, rest))),
        }
    })
}

/// The name of the package that a bare import asks for, if it is one of the solution's.
pub fn package<'a>(program: &'a Program, specifier: &str) -> Option<&'a str> {
    let mut names = program.manifests.values().filter_map(|manifest| manifest.get("name")?.as_str());
    names.find(|name| !name.is_empty() && paths::below(name, specifier).is_some())
}

/// What importing a package's folder gives.
pub fn entry(program: &Program, folder: &str) -> Option<FileId> {
    let declared = program.manifests.get(folder).and_then(|manifest| {
        let exported = manifest.get("exports").map(|exports| exports.get(".").unwrap_or(exports));
        let fields = exported.into_iter().chain(["main", "module"].iter().filter_map(|field| manifest.get(field)));
        fields.into_iter().find_map(|field| first_target(program, folder, field, ""))
    });
    declared.or_else(|| file(program, &paths::join(folder, "index")))
}

/// Looks a subpath up in `exports` or `imports`.
fn mapped(program: &Program, folder: &str, map: &Value, subpath: &str) -> Option<FileId> {
    map.as_object()?.iter().find_map(|(pattern, targets)| {
        let wildcard = match pattern.split_once('*') {
            Some((before, after)) => subpath.strip_prefix(before)?.strip_suffix(after)?,
            None => (pattern == subpath).then_some("")?,
        };
        first_target(program, folder, targets, wildcard)
    })
}

fn first_target(program: &Program, folder: &str, targets: &Value, wildcard: &str) -> Option<FileId> {
    match targets {
        Value::String(path) => source(program, &paths::normalize(&paths::join(folder, &path.replace('*', wildcard)))?),
        Value::Array(all) => all.iter().find_map(|target| first_target(program, folder, target, wildcard)),
        Value::Object(conditions) => ["node", "import", "require", "default"]
            .iter()
            .find_map(|condition| first_target(program, folder, conditions.get(*condition)?, wildcard)),
        _ => None,
    }
}

/// The file or folder at a path, or the source that a build would make it from.
fn source(program: &Program, path: &str) -> Option<FileId> {
    let at = |path: &str| file(program, path).or_else(|| file(program, &paths::join(path, "index")));
    at(path).or_else(|| {
        let mut names: Vec<&str> =
            path.split('/').map(|it| if BUILD_FOLDERS.contains(&it) { "src" } else { it }).collect();
        names.dedup();
        at(&names.join("/")).or_else(|| bundled_source(program, path))
    })
}

/// A bundle has a whole package in one file, so it stands for that package's main source file.
fn bundled_source(program: &Program, path: &str) -> Option<FileId> {
    let endings = ["", ".js", "/index.js"];
    let bundle = endings.iter().find_map(|ending| program.bundles.get(&format!("{path}{ending}")))?;
    let package = folders_above(bundle).find(|folder| program.manifests.contains_key(*folder)).unwrap_or_default();
    let manifest = program.manifests.get(package);
    let field = |name: &str| manifest?.get(name)?.as_str();
    let stems = [language::stem(bundle), "index", "main", field("name").map_or("", paths::file_name)];
    let guessed =
        ["src", "source", "lib", ""].into_iter().flat_map(|folder| stems.map(|stem| paths::join(folder, stem)));
    let mut candidates = field("source").map(str::to_owned).into_iter().chain(guessed);
    candidates.find_map(|candidate| file(program, &paths::normalize(&paths::join(package, &candidate))?))
}

/// TypeScript imports `a.ts` as `a.js`.
fn file(program: &Program, path: &str) -> Option<FileId> {
    let bare = path.rsplit_once('.').filter(|_| EXTENSIONS.contains(&language::extension(path)));
    let bare = bare.map_or(path, |(bare, _)| bare);
    let candidates = [path.to_owned()].into_iter().chain(EXTENSIONS.map(|extension| format!("{bare}.{extension}")));
    let mut files = candidates.filter_map(|candidate| program.by_path.get(&candidate).copied());
    files.find(|file| program.files[*file].language == Language::JavaScript)
}
