//! Asks git how a checkout differs from a commit. Nothing in the repository is written.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::fs::{self, File};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

use crate::system::git::{self, Filters, fields, output};
use crate::system::text::one_line;

/// Every path is absolute, and has no link among its folders.
#[derive(Default)]
pub struct Differences {
    /// What was edited, added or deleted, whether committed or not. Files that git ignores are left out.
    pub paths: BTreeSet<PathBuf>,
    /// The folders that the commit has, also in the submodules that could be compared.
    pub committed: BTreeSet<PathBuf>,
}

/// The top of the checkout that a folder is in.
pub fn checkout_of(folder: &Path) -> Result<PathBuf> {
    let top = line(folder, &["--show-toplevel"]);
    Ok(top.with_context(|| format!("{} is not in a git checkout", folder.display()))?.canonicalize()?)
}

/// The hash of the commit that a branch, a tag or any other name of git stands for.
pub fn commit_named(top: &Path, name: &str) -> Result<String> {
    if let Ok(hash) = line(top, &["--verify", "--end-of-options", &format!("{name}^{{commit}}")]) {
        return Ok(hash.display().to_string());
    }
    let advice = match line(top, &["--is-shallow-repository"])? == Path::new("true") {
        true => "the clone is shallow, so fetch that commit, or all history with `git fetch --unshallow`",
        false => "name one branch, tag or hash, and fetch it if it is only on a remote",
    };
    bail!("{name:?} is not a commit of the repository in {}; {advice}", top.display())
}

impl Differences {
    pub fn since(top: &Path, commit: &str) -> Result<Self> {
        let mut paths: BTreeSet<PathBuf> = fields(&edited(top, commit)?).map(|path| below(top, path)).collect();
        let list = ["--work-tree=.", "ls-files", "-z", "-v", "--cached", "--others", "--exclude-standard"];
        for entry in fields(&output(git::command(top).args(list))?) {
            let [tag, _, path @ ..] = entry else { continue };
            // Git doesn't look at a file that is marked `assume-unchanged` or `skip-worktree`, so it may differ.
            let may_differ = match tag {
                b'H' => false,
                b'S' => below(top, path).symlink_metadata().is_ok(),
                _ => true,
            };
            paths.extend(may_differ.then(|| below(top, path)));
        }
        let mut differences = Self { paths, committed: BTreeSet::from([top.to_owned()]) };
        for entry in fields(&output(git::command(top).args(["ls-tree", "-r", "-d", "-z", "--full-tree", commit]))?) {
            let mut parts = entry.splitn(4, |byte| b" \t".contains(byte)).skip(1);
            match (parts.next(), parts.next(), parts.next()) {
                (Some(b"tree"), _, Some(path)) => _ = differences.committed.insert(below(top, path)),
                (Some(b"commit"), Some(hash), Some(path)) => differences.add_submodule(top, &below(top, path), hash),
                _ => {}
            }
        }
        Ok(differences)
    }

    /// Git would compare a submodule with that one's filters on, so it is compared here.
    fn add_submodule(&mut self, top: &Path, folder: &Path, commit: &[u8]) {
        let is_inside = folder != top && folder.starts_with(top) && folder.canonicalize().is_ok_and(|it| it == folder);
        if !is_inside || !folder.join(super::GIT_FOLDER).exists() {
            return;
        }
        match Self::since(folder, &String::from_utf8_lossy(commit)) {
            Ok(inner) => {
                self.paths.extend(inner.paths);
                self.committed.extend(inner.committed);
            }
            Err(error) => {
                let warning = format!("all of the submodule {} counts as changed: {error:#}", folder.display());
                tracing::warn!("{}", one_line(&warning));
            }
        }
    }
}

/// Lists the tracked files whose content or mode is not the commit's. A rename gives both names.
fn edited(top: &Path, commit: &str) -> Result<Vec<u8>> {
    // `git diff` rewrites the index unless that is locked, so it gets a locked copy.
    let scratch = tempfile::tempdir()?;
    let copy = scratch.path().join("index");
    let index = top.join(line(top, &["--git-path", "index"])?);
    if let Some(original) = index.metadata().ok().filter(fs::Metadata::is_file) {
        fs::copy(&index, &copy)?;
        // Git reads a file again if it is as new as the index.
        File::open(&copy)?.set_modified(original.modified()?)?;
    }
    File::create(copy.with_extension("lock"))?;
    let mut diff = git::without_filters(top, Filters::All)?;
    diff.env("GIT_INDEX_FILE", copy).args(["-c", "diff.autoRefreshIndex=true", "--work-tree=.", "diff", "-z"]);
    diff.args(["--name-only", "--no-renames", "--no-ext-diff", "--no-textconv", "--ignore-submodules=all"]);
    output(diff.args([commit, "--"]))
}

fn line(folder: &Path, question: &[&str]) -> Result<PathBuf> {
    let answer = output(git::command(folder).arg("rev-parse").args(question))?;
    Ok(OsStr::from_bytes(answer.strip_suffix(b"\n").unwrap_or(&answer)).into())
}

fn below(top: &Path, path: &[u8]) -> PathBuf {
    top.join(OsStr::from_bytes(path))
}
