//! Tells a repository's committed build output, such as `dist/`, from the source that it was made of.

use std::collections::BTreeSet;

use programgen_model::language::Language;
use programgen_model::paths;

/// The folders to which JavaScript's tools write.
const OUTPUT_FOLDERS: &[&str] = &["build", "cjs", "dist", "es", "esm", "out", "umd"];
const MARKS: &[&str] = &[".bundle.", ".min.", ".umd.", "-min."];
/// A package's folders that have its source.
const SOURCE_FOLDERS: &[&str] = &["lib", "source", "src"];

/// The files among `all` that a build made from others among them. A package whose only code is in `dist/` has none.
pub fn bundles<'a>(all: impl IntoIterator<Item = &'a str>) -> BTreeSet<&'a str> {
    let all: BTreeSet<&str> = all.into_iter().collect();
    let packages: BTreeSet<&str> = all.iter().filter_map(|path| package_with_source(path)).collect();
    let is_bundle = |path: &&str| match Language::of(path) {
        Some(Language::PYTHON) => is_setuptools_copy(path, &all),
        Some(Language::JAVASCRIPT) => is_in_output_folder(path, &packages) || is_compiled(path, &all),
        _ => false,
    };
    all.iter().copied().filter(is_bundle).collect()
}

/// The folder of the package whose source a file is, if it lies where such source does.
fn package_with_source(path: &str) -> Option<&str> {
    if !Language::JAVASCRIPT.is_source(path) {
        return None;
    }
    let in_source_folder = folders(path).find(|folder| SOURCE_FOLDERS.contains(&paths::file_name(folder)));
    let is_entry = paths::file_name(path).starts_with("index.");
    in_source_folder.or(is_entry.then_some(path)).map(paths::parent)
}

/// The folders above a path, outermost first.
fn folders(path: &str) -> impl Iterator<Item = &str> {
    path.match_indices('/').map(|(end, _)| &path[..end])
}

fn is_in_output_folder(path: &str, packages: &BTreeSet<&str>) -> bool {
    // `src/build/` is source like any other.
    let mut outside_source = folders(path).take_while(|folder| !SOURCE_FOLDERS.contains(&paths::file_name(folder)));
    outside_source.any(|it| OUTPUT_FOLDERS.contains(&paths::file_name(it)) && packages.contains(paths::parent(it)))
}

/// Whether a file is minified, has a source map, or has a namesake that compiles to it.
fn is_compiled(path: &str, all: &BTreeSet<&str>) -> bool {
    let bare = path.rsplit_once('.').map_or(path, |(bare, _)| bare);
    let has = |bare: &str, language: Language| {
        language.extensions.iter().any(|extension| all.contains(format!("{bare}.{extension}").as_str()))
    };
    let in_src = folders(bare).find(|folder| paths::file_name(folder) == "lib");
    let in_src = in_src.map(|lib| paths::join(paths::parent(lib), "src") + &bare[lib.len()..]);
    MARKS.iter().any(|mark| paths::file_name(path).contains(mark))
        || all.contains(format!("{path}.map").as_str())
        || has(bare, Language::TYPESCRIPT)
        || in_src.is_some_and(|bare| has(&bare, Language::TYPESCRIPT) || has(&bare, Language::JAVASCRIPT))
}

/// As `build/lib/a/b.py` is of `a/b.py` or `src/a/b.py`.
fn is_setuptools_copy(path: &str, all: &BTreeSet<&str>) -> bool {
    let Some(build) = folders(path).find(|folder| paths::file_name(folder) == "build") else { return false };
    let copied = paths::below(build, path).and_then(|rest| rest.strip_prefix("lib")?.split_once('/'));
    copied.is_some_and(|(_, module)| {
        ["", "src/"]
            .iter()
            .any(|root| all.contains(paths::join(paths::parent(build), &format!("{root}{module}")).as_str()))
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_what_was_built_from_other_files_is_a_bundle() {
        let cases = [
            ("src/index.js dist/a.js dist/lib/b.cjs esm/index.mjs", "dist/a.js dist/lib/b.cjs esm/index.mjs"),
            ("app/packages/a/index.ts app/packages/a/dist/index.js b/dist/c.js", "app/packages/a/dist/index.js"),
            ("src/a.ts lib/a.js lib/own.js b.ts b.js", "b.js lib/a.js"),
            ("a.js a.min.js b.js b.js.map", "a.min.js b.js"),
            ("src/pkg/a.py build/lib/pkg/a.py build/lib/own.py build/env.py dist/a.py", "build/lib/pkg/a.py"),
            ("dist/index.js dist/index.d.ts test/a.js", ""),
            ("src/index.js src/build/a.js src/dist/b.js", ""),
        ];
        for (all, expected) in cases {
            assert_eq!(Vec::from_iter(super::bundles(all.split(' '))).join(" "), expected, "{all}");
        }
    }
}
