//! Python: its manifests, and the folders that pip and Debian install into.

mod manifests;

use programgen_sdk::paths::{file_name, join, parent};
use programgen_sdk::{Entry, FileError, Tree};

use crate::installed::value_after;
use crate::{Readers, Release};

pub(crate) const READERS: Readers = Readers {
    manifests: &[
        ("pyproject.toml", manifests::pyproject),
        ("setup.cfg", manifests::setup_cfg),
        ("setup.py", manifests::setup_py),
        ("requirements.txt", manifests::requirements),
    ],
    package,
    runtime,
};

/// Whether Python imports from a folder of this name.
pub fn is_site_folder(path: &str) -> bool {
    matches!(file_name(path), "site-packages" | "dist-packages")
}

fn package(image: &Tree, entry: &Entry) -> Result<Option<Release>, FileError> {
    let stem = [".dist-info", ".egg-info", ".egg", ".egg-link"].iter().find_map(|end| entry.name().strip_suffix(end));
    let Some(stem) = stem.filter(|_| is_site_folder(parent(&entry.path))) else { return Ok(None) };
    let mut parts = stem.split('-');
    if let (Some(name), Some(version)) = (parts.next(), parts.next().filter(|part| part.starts_with(char::is_numeric)))
    {
        return Ok(Some((name.into(), version.into())));
    }
    // Debian leaves the version out of some names.
    let metadata = if entry.is_file() { entry.path.clone() } else { join(&entry.path, "PKG-INFO") };
    let version = image.optional_text(&metadata)?.and_then(|text| value_after(&text, "Version:"));
    Ok(Some((stem.into(), version.unwrap_or_default())))
}

fn runtime(_: &Tree, entry: &Entry) -> Result<Option<String>, FileError> {
    let version = file_name(parent(&entry.path)).strip_prefix("python");
    Ok(version.filter(|_| entry.name() == "os.py").map(str::to_owned))
}
