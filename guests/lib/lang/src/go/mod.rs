//! Go: `go.mod`, the module cache and vendored modules.

use programgen_sdk::paths::{below, join, parent};
use programgen_sdk::{Entry, FileError, Tree};

use crate::declared::Manifest;
use crate::installed::value_after;
use crate::{Readers, Release};

pub(crate) const READERS: Readers = Readers { manifests: &[("go.mod", go_mod)], package, runtime };

/// Where `import nl2repo` puts a repository's vendored modules.
const VENDOR: &str = "usr/local/lib/go-vendor";

fn go_mod(text: &str, manifest: &mut Manifest) -> Result<(), String> {
    let mut block = None;
    let mut directives = Vec::new();
    for line in text.lines() {
        let (code, comment) = line.split_once("//").unwrap_or((line, ""));
        let words: Vec<&str> = code.split_whitespace().map(|word| word.trim_matches('"')).collect();
        match (block, words.as_slice()) {
            (_, [")"]) => block = None,
            (None, [verb, "("]) => block = Some(*verb),
            (Some(verb), &[module, ref rest @ ..]) | (None, &[verb, module, ref rest @ ..]) => {
                directives.push((verb, module, rest.first().copied(), comment.contains("indirect")));
            }
            _ => {}
        }
    }
    for (verb, module, version, indirect) in &directives {
        let replaced = directives.iter().any(|(verb, other, ..)| *verb == "replace" && other == module);
        match *verb {
            "module" => manifest.publishes(Some(module)),
            "require" if !replaced => manifest.needs(module, *version, *indirect),
            _ => {}
        }
    }
    Ok(())
}

fn package(image: &Tree, entry: &Entry) -> Result<Option<Release>, FileError> {
    let Some(module) = below(VENDOR, &entry.path).filter(|_| !entry.is_file()) else {
        return Ok(cached_module(&entry.path));
    };
    let listed = image.optional_text(&join(VENDOR, "modules.txt"))?.unwrap_or_default();
    let version = value_after(&listed, &format!("# {module} v"));
    Ok(version.and_then(|rest| Some((module.to_owned(), format!("v{}", rest.split(' ').next()?)))))
}

/// The module whose folder or archive in Go's cache has exactly this path.
pub fn cached_module(path: &str) -> Option<Release> {
    let (_, rest) = path.split_once("pkg/mod/")?;
    let (module, version) = match rest.strip_prefix("cache/download/") {
        Some(download) => download.strip_suffix(".zip")?.split_once("/@v/")?,
        None => rest.split_once('@').filter(|(_, version)| !version.contains('/'))?,
    };
    // The cache spells a capital as `!` and the small letter.
    let mut parts = module.split('!');
    let first = parts.next()?.to_owned();
    let capitalised = parts.flat_map(|part| {
        part.chars().enumerate().map(|(index, letter)| if index == 0 { letter.to_ascii_uppercase() } else { letter })
    });
    Some((first.chars().chain(capitalised).collect(), version.into()))
}

fn runtime(image: &Tree, entry: &Entry) -> Result<Option<String>, FileError> {
    if entry.name() != "VERSION" || !image.is_dir(&join(parent(&entry.path), "src/runtime")) {
        return Ok(None);
    }
    Ok(value_after(&image.text(&entry.path)?, "go"))
}
