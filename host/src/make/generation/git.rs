//! What git knows about a source folder.

use std::path::{Path, PathBuf};
use std::process::Command;

use programgen_tree::{decode_name, encode_name};

use crate::system::git::{self, Filters};

/// A folder in which git tracks files.
pub struct Checkout {
    folder: PathBuf,
}

impl Checkout {
    /// Returns `None` if git is missing, or tracks no file in this folder.
    pub fn at(folder: &Path) -> Option<Self> {
        let checkout = Self { folder: folder.to_owned() };
        checkout.git(&["ls-files"]).is_some_and(|listing| !listing.is_empty()).then_some(checkout)
    }

    pub fn head(&self) -> Option<String> {
        self.line(&["rev-parse", "--quiet", "--verify", "HEAD"])
    }

    pub fn nearest_tag(&self) -> Option<String> {
        self.line(&["describe", "--tags", "--abbrev=0"])
    }

    pub fn origin(&self) -> Option<String> {
        public_url(&self.line(&["config", "--get", "remote.origin.url"])?)
    }

    /// The address of each remote that has a public one.
    pub fn remotes(&self) -> Vec<String> {
        let settings = self.line(&["config", "--get-regexp", r"^remote\..*\.url$"]).unwrap_or_default();
        settings.lines().filter_map(|setting| public_url(setting.split_once(' ')?.1)).collect()
    }

    /// The files that are not as `HEAD` has them: edited, deleted or new. `None` if git can't tell.
    pub fn changes(&self) -> Option<Vec<String>> {
        let mut status = git::without_filters(&self.folder, Filters::OfRepository).ok()?;
        // Git would look into a submodule with that one's filters on.
        status.args(["status", "--ignore-submodules=dirty", "--porcelain", "-z", "--untracked-files=all"]);
        status.args(["--no-renames", "--", "."]);
        let listing = output(&mut status)?;
        let prefix = self.line(&["rev-parse", "--show-prefix"])?;
        let path = |line: &[u8]| Some(encode_name(line.get(3..)?.strip_prefix(prefix.as_bytes())?));
        Some(listing.split(|byte| *byte == 0).filter_map(path).collect())
    }

    /// Whether `HEAD` already contains what a patch adds. Returns `None` if git can't read the patch. Nothing is
    /// changed.
    pub fn has_result_of(&self, patch: &[u8]) -> Option<bool> {
        let scratch = tempfile::tempdir().ok()?;
        let index = scratch.path().join("index");
        let file = scratch.path().join("patch");
        std::fs::write(&file, patch).ok()?;
        output(self.command().env("GIT_INDEX_FILE", &index).args(["read-tree", "HEAD:./"]))?;
        // Run from the top, because in a subfolder git would skip the patch's files.
        let top = self.line(&["rev-parse", "--show-cdup"])?;
        let apply = |flags: &[&str]| {
            output(self.command().env("GIT_INDEX_FILE", &index).args(["-C", &top, "apply"]).args(flags).arg(&file))
        };
        apply(&["--numstat", "--whitespace=nowarn"]).filter(|files| !files.is_empty())?;
        Some(apply(&["--cached", "--check", "--reverse", "--ignore-whitespace", "--whitespace=nowarn"]).is_some())
    }

    /// The files that git tracks or would add. A submodule is listed as its folder.
    pub fn files(&self) -> Option<Vec<PathBuf>> {
        let listing = self.git(&["ls-files", "-z", "--cached", "--others", "--exclude-standard"])?;
        let names = listing.split(|byte| *byte == 0).filter(|name| !name.is_empty());
        Some(names.map(|name| decode_name(&encode_name(name))).collect())
    }

    fn line(&self, arguments: &[&str]) -> Option<String> {
        Some(String::from_utf8(self.git(arguments)?).ok()?.trim_end_matches('\n').to_owned())
    }

    fn git(&self, arguments: &[&str]) -> Option<Vec<u8>> {
        output(self.command().args(arguments))
    }

    fn command(&self) -> Command {
        git::command(&self.folder)
    }
}

fn output(command: &mut Command) -> Option<Vec<u8>> {
    git::output(command).ok()
}

/// Returns a remote's address without its credentials, or `None` for a local path.
pub fn public_url(url: &str) -> Option<String> {
    match url.split_once("://") {
        Some(("file", _)) => None,
        Some((scheme, rest)) => {
            let (authority, path) = rest.split_once('/')?;
            Some(format!("{scheme}://{}/{}", authority.rsplit('@').next()?, path.split('?').next()?))
        }
        None => url.split_once(':').filter(|(host, _)| !host.contains('/')).map(|_| url.to_owned()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_remote_is_recorded_without_credentials_or_local_paths() {
        assert_eq!(public_url("https://me:secret@example.org/a/b.git").unwrap(), "https://example.org/a/b.git");
        assert_eq!(public_url("git@example.org:a/b").unwrap(), "git@example.org:a/b");
        assert_eq!((public_url("/home/me/b"), public_url("file:///home/me/b")), (None, None));
    }
}
