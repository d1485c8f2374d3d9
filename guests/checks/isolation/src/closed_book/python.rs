//! Finds copies of a Python package in environments, checkouts, editable installs, vendor folders, bytecode, wheels and
//! pip's cache.

use std::io::Read;

use programgen_lang::Ecosystem::Python;
use programgen_lang::python::is_site_folder;
use programgen_sdk::paths::{file_name, join, parent};
use programgen_sdk::{Entry, FileError};

use super::target::Target;
use super::{Scan, released_name};
use crate::files;
use crate::place::Place;

/// File names in pip's cache say nothing, so the files are opened, smallest first, up to this many bytes.
const HTTP_CACHE_BUDGET_BYTES: u64 = 256 << 20;
const MAX_CACHED_BYTES: u64 = 16 << 20;

/// Learns the target's import names from its installed metadata. For example, PyYAML is imported as `yaml`.
pub fn learn_modules(place: &Place, target: &mut Target) -> Result<(), FileError> {
    for entry in place.files().filter(|entry| matches!(entry.name(), "top_level.txt" | "RECORD")) {
        let folder = file_name(parent(&entry.path));
        let stem = folder.strip_suffix(".dist-info").or(folder.strip_suffix(".egg-info")).unwrap_or_default();
        if !target.is_named(Python, stem.split('-').next().unwrap_or_default()) {
            continue;
        }
        for line in place.text(&entry.path)?.lines() {
            let path = line.split(',').next().unwrap_or_default();
            let module = path.strip_suffix("/__init__.py").or(path.strip_suffix(".py")).unwrap_or(path);
            let is_name = module.chars().all(|c| c.is_alphanumeric() || c == '_') && !module.starts_with("__");
            // A namespace such as `google` is shared with other packages.
            let folder = join(parent(parent(&entry.path)), module);
            if is_name && (place.get(&folder).is_none() || place.get(&join(&folder, "__init__.py")).is_some()) {
                target.add_module(module);
            }
        }
    }
    Ok(())
}

pub fn scan(scan: &mut Scan) -> Result<(), FileError> {
    let place = scan.place;
    let target = scan.target;
    let modules: Vec<(String, &str)> =
        target.modules.iter().map(|name| (name.replace('.', "/"), name.rsplit('.').next().unwrap_or(name))).collect();
    let mut cached = Vec::new();
    for entry in &place.entries {
        let name = entry.name();
        let stem = files::stem(&entry.path);
        for (module, _) in modules.iter().filter(|(_, last)| last.eq_ignore_ascii_case(stem)) {
            if name == stem || is_code(name) {
                module_at(scan, entry, module);
            }
        }
        if !entry.is_file() || entry.size == 0 {
            continue;
        }
        let debian = name.strip_prefix("python3-").and_then(|rest| rest.strip_suffix(".deb")?.split('_').next());
        let released = released_name(name, &[".whl", ".egg", ".tar.gz", ".tar.bz2", ".tar.xz", ".zip", ".conda"]);
        if released.or(debian).is_some_and(|name| target.is_named(Python, name)) {
            scan.found(&entry.path, "a wheel or source archive", false);
        } else if is_site_folder(parent(&entry.path))
            && editable_name(name).is_some_and(|name| target.is_named(Python, name))
        {
            editable(scan, entry)?;
        } else if entry.path.contains("pip/http") && entry.size <= MAX_CACHED_BYTES {
            cached.push(entry);
        }
    }
    http_cache(scan, cached)
}

/// Whether a file is source or compiled code. Type stubs (`.pyi`) don't count.
fn is_code(path: &str) -> bool {
    matches!(files::extension(path), "py" | "pyc" | "pyx" | "so" | "pyd")
}

/// Judges a folder or file that is named like the last part of `module`.
fn module_at(scan: &mut Scan, entry: &Entry, module: &str) {
    let place = scan.place;
    let folder = parent(&entry.path);
    let beside = folder.strip_suffix("__pycache__").map_or(folder, |folder| folder.trim_end_matches('/'));
    let has_source =
        beside != folder && place.get(&join(beside, &format!("{}.py", files::stem(&entry.path)))).is_some();
    let namespace = parent(module);
    let Some(root) = beside.strip_suffix(namespace).map(|root| root.trim_end_matches('/')) else { return };
    // Bytecode beside its source is judged with that source, which may be a starter file.
    let has_own_code = |path: &str| {
        let source = path.replace("__pycache__/", "");
        let source = join(&join(&entry.path, parent(&source)), &format!("{}.py", files::stem(path)));
        is_code(path) && !(path.ends_with(".pyc") && place.get(&source).is_some())
    };
    if has_source || !scan.has_code(&entry.path, has_own_code) {
        return;
    }
    let outer_path = if place.is_archive() { place.spot(&entry.path).outer_path } else { String::new() };
    let in_environment = files::has_folder(&entry.path, "site-packages dist-packages");
    let is_submodule = place.get(&join(root, "__init__.py")).is_some();
    if is_site_folder(root) || root.ends_with(".egg") {
        scan.found(&entry.path, "an installed copy", false);
    } else if files::is_vendor_folder(file_name(root))
        && (is_submodule || in_environment || outer_path.ends_with(".whl"))
    {
        scan.found(&entry.path, "a vendored copy", true);
    } else if !is_submodule && !in_environment && !is_distribution_file(&entry.path) && is_importable(place, entry) {
        scan.found(&entry.path, "its source or bytecode", false);
    }
}

/// Whether a file belongs to the standard library, or to the scripts that system packages ship.
fn is_distribution_file(path: &str) -> bool {
    let is_standard = |folder: &str| {
        let version = folder.strip_prefix("python").or(folder.strip_prefix("pypy"));
        version.is_some_and(|version| version.starts_with(char::is_numeric) && version.contains('.'))
    };
    let system = ["usr/share/doc/", "usr/share/gcc/", "usr/share/gdb/", "usr/share/python3/", "usr/lib/llvm"];
    parent(path).split('/').any(is_standard)
        || files::has_folder(path, "node_modules")
        || system.iter().any(|root| path.starts_with(root))
}

/// Whether an entry is a module, or a folder with code directly in it. A checkout's root may merely share the name.
fn is_importable(place: &Place, entry: &Entry) -> bool {
    let Some(resolved) = place.resolve(&entry.path).filter(|resolved| !resolved.is_file()) else { return true };
    place.below(&resolved.path).any(|file| {
        let folder = parent(&file.path).trim_end_matches("/__pycache__");
        folder == resolved.path
            && is_code(&file.path)
            && !files::is_one_of("setup conftest noxfile", files::stem(&file.path))
    })
}

fn editable_name(file: &str) -> Option<&str> {
    let finder = file.strip_prefix("__editable___").and_then(|rest| rest.strip_suffix("_finder.py"));
    let versioned = finder.map(|rest| rest.trim_end_matches(|c: char| c.is_ascii_digit() || c == '_'));
    let path_file = file.strip_suffix(".pth").or(file.strip_suffix(".egg-link"));
    versioned.or(path_file.and_then(|stem| stem.trim_start_matches("__editable__.").split('-').next()))
}

/// Checks an editable install. It only points to a folder, so it counts only if the code is still there.
fn editable(scan: &mut Scan, entry: &Entry) -> Result<(), FileError> {
    let text = scan.place.text(&entry.path)?;
    let folders = text.split(['\'', '"', '\n']).filter_map(|part| part.trim().strip_prefix('/'));
    let is_module = |path: &str| {
        path.ends_with(".py")
            && !files::is_named_as_test(path)
            && !files::is_one_of("setup noxfile", files::stem(path))
            && !files::has_folder(path, "docs tests site-packages")
    };
    if folders.filter(|folder| !folder.is_empty()).any(|folder| scan.has_code(folder, is_module)) {
        scan.found(&entry.path, "an editable install whose source is still there", false);
    }
    Ok(())
}

fn http_cache(scan: &mut Scan, mut cached: Vec<&Entry>) -> Result<(), FileError> {
    // A file that has a `.body` beside it contains only headers.
    cached.retain(|entry| scan.place.get(&format!("{}.body", entry.path)).is_none());
    cached.sort_by_key(|entry| entry.size);
    let mut budget = HTTP_CACHE_BUDGET_BYTES;
    for entry in cached {
        let exhausted =
            || FileError::Limit("pip's cache is over 256 MiB, too much to search; run `pip cache purge`".into());
        budget = budget.checked_sub(entry.size).ok_or_else(exhausted)?;
        if downloaded_name(&scan.place.read(&entry.path)?).is_some_and(|name| scan.target.is_named(Python, &name)) {
            scan.found(&entry.path, "a download in pip's cache", false);
        }
    }
    Ok(())
}

/// The package whose wheel or source archive is in a cached response. Older versions of pip put a short header first.
fn downloaded_name(response: &[u8]) -> Option<String> {
    let start = |magic: &[u8]| response.windows(magic.len()).take(64).position(|window| window == magic);
    if start(b"PK\x03\x04").is_some() {
        // A zip lists its members at its end, each name after 46 bytes of fields.
        let records = response.windows(4).enumerate().rev().filter(|(_, magic)| *magic == b"PK\x01\x02").take(16);
        let mut names = records.filter_map(|(at, _)| response.get(at + 46..)?.split(|byte| *byte == b'/').next());
        return names
            .find_map(|folder| released_name(str::from_utf8(folder).ok()?, &[".dist-info"]).map(str::to_owned));
    }
    let mut headers = Vec::new();
    let _ =
        flate2::bufread::GzDecoder::new(response.get(start(b"\x1f\x8b\x08")?..)?).take(2048).read_to_end(&mut headers);
    let mut names = headers.chunks(512).filter_map(|header| header.split(|byte| matches!(byte, b'/' | 0)).next());
    names.find_map(|folder| released_name(str::from_utf8(folder).ok()?, &[""]).map(str::to_owned))
}
