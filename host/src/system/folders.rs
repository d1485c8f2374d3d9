//! The user's own folders, by the XDG rules.

use std::path::PathBuf;

/// The folder for what can be made again: compiled code, image contents and reviews.
pub fn cache() -> Option<PathBuf> {
    folder("XDG_CACHE_HOME", ".cache")
}

/// The folder for what can't be made again, such as the components that earlier runs used.
pub fn data() -> Option<PathBuf> {
    folder("XDG_DATA_HOME", ".local/share")
}

pub fn config() -> Option<PathBuf> {
    folder("XDG_CONFIG_HOME", ".config")
}

/// A relative path is ignored: it could point into the task.
fn folder(variable: &str, under_home: &str) -> Option<PathBuf> {
    let named = std::env::var_os(variable).map(PathBuf::from).filter(|path| path.is_absolute());
    let default = || std::env::home_dir().filter(|home| home.is_absolute()).map(|home| home.join(under_home));
    Some(named.or_else(default)?.join("programgen"))
}
