//! A folder of pytest branches, packed into archives whose bytes depend on nothing but the files.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use flate2::Compression;
use flate2::write::GzEncoder;
use programgen_evidence::json;
use programgen_record::programbench::EXECUTABLE;
use programgen_tree::{Digest, Entry, EntryKind, FIXED_MTIME, Snapshot, Tree, decode_name, paths};

use crate::make::generation::is_left_out;

const SUITE_FLAG: &str = "--suite";
const MAX_CREDENTIAL_BYTES: u64 = 1 << 20;
const RUN_SCRIPT: &str = "eval/run.sh";
const CATEGORIES_FILE: &str = "categories.json";
/// Running a suite by hand leaves these behind.
const LEFTOVERS: [&str; 4] = ["__pycache__", ".pytest_cache", ".git", ".DS_Store"];

pub struct Suite {
    pub branches: BTreeMap<String, Tree>,
    pub categories: Option<BTreeMap<String, String>>,
    pub digest: Digest,
}

/// Reads a folder without its leftovers, and without credentials unless they are `included`. Fails on anything that
/// can't be copied faithfully.
pub fn read_folder(flag: &str, folder: &Path, included: &[PathBuf]) -> Result<Tree> {
    ensure!(folder.is_dir(), "{flag} {} is not a folder", folder.display());
    let snapshot =
        Snapshot::take(folder, &[".git"]).with_context(|| format!("can't read {flag} {}", folder.display()))?;
    if let Some(path) = snapshot.unreadable().first() {
        bail!("can't read {}", folder.join(path).display());
    }
    let tree = snapshot.tree().select("", |entry| !entry.path.split('/').any(|name| LEFTOVERS.contains(&name)))?;
    if let Some(entry) = tree.entries().find(|entry| entry.kind == EntryKind::Other) {
        bail!("{} is not a file, a folder or a link; remove it", folder.join(&entry.path).display());
    }
    let resolve =
        |path: &PathBuf| path.canonicalize().with_context(|| format!("can't find --include {}", path.display()));
    let included = included.iter().map(resolve).collect::<Result<Vec<_>>>()?;
    let real = folder.canonicalize()?;
    let is_credential = |entry: &Entry| {
        let name = decode_name(&entry.path);
        let start = || tree.read_at(&entry.path, 0, MAX_CREDENTIAL_BYTES).unwrap_or_default();
        entry.is_file()
            && !included.iter().any(|root| real.join(&name).starts_with(root))
            && is_left_out(&folder.join(&name).to_string_lossy(), &start(), flag == SUITE_FLAG)
    };
    Ok(tree.select("", |entry| !is_credential(entry))?)
}

/// Refuses a link that would lead nowhere once `tree` is in a task.
pub fn require_self_contained(tree: &Tree, folder: &Path) -> Result<()> {
    match tree.entries().find(|entry| tree.stat(&entry.path, true).is_err()) {
        Some(link) => bail!(
            "{} is a link to something that is not in {}; put the file itself there",
            folder.join(&link.path).display(),
            folder.display()
        ),
        None => Ok(()),
    }
}

impl Suite {
    pub fn read(folder: &Path, included: &[PathBuf]) -> Result<Self> {
        let tree = read_folder(SUITE_FLAG, folder, included)?;
        let shown = folder.display();
        ensure!(
            !tree.is_file(RUN_SCRIPT),
            "{shown} is a single branch; --suite takes the folder that holds the branches"
        );
        let top_level = || tree.entries().filter(|entry| !entry.path.contains('/') && !entry.path.starts_with('.'));
        let mut branches = BTreeMap::new();
        for Entry { path: name, .. } in top_level().filter(|entry| tree.is_dir(&entry.path)) {
            let is_plain = !name.contains(|letter: char| letter.is_control() || letter == '\\');
            ensure!(is_plain && decode_name(name).to_str() == Some(name), "{name:?} in {shown} can't name a branch");
            branches.insert(name.clone(), branch(&tree.subtree(name)?, &folder.join(name))?);
        }
        ensure!(!branches.is_empty(), "{shown} holds no branch: it needs a folder for each, with {RUN_SCRIPT}");
        let map = top_level().find(|entry| entry.path.eq_ignore_ascii_case(CATEGORIES_FILE));
        let categories = map.map(|map| json::parse(folder.join(&map.path).display(), &tree.read(&map.path)?));
        let digest =
            Digest::of(branches.iter().map(|(name, tree)| format!("{name}\0{}\0", tree.digest())).collect::<String>());
        Ok(Self { branches, categories: categories.transpose()?, digest })
    }
}

fn branch(tree: &Tree, folder: &Path) -> Result<Tree> {
    if !tree.is_file(RUN_SCRIPT) {
        let other = tree.entries().find(|entry| entry.path.eq_ignore_ascii_case(RUN_SCRIPT));
        let hint = other.map(|other| format!("; rename {}, since letter case matters", other.path));
        bail!("the branch {} has no {RUN_SCRIPT}{}", folder.display(), hint.unwrap_or_default());
    }
    let is_leftover =
        |path: &str| [EXECUTABLE, "eval/results.xml"].iter().any(|name| paths::below(name, path).is_some());
    let tree = tree.select("", |entry| !is_leftover(&entry.path))?;
    require_self_contained(&tree, folder)?;
    Ok(tree)
}

pub fn pack(branch: &Tree) -> Result<Vec<u8>> {
    // A shell would choke on a byte-order mark or a carriage return.
    let script = branch.read(RUN_SCRIPT)?;
    let script = programgen_tree::unicode(&script).context(RUN_SCRIPT)?.trim_start().replace("\r\n", "\n");
    let script_path = &branch.stat(RUN_SCRIPT, false)?.path;
    let place = |entry: &Entry| {
        let is_executable = !entry.is_file() || entry.mode & 0o100 != 0 || entry.path == *script_path;
        (entry.path.clone(), if is_executable { 0o755 } else { 0o644 })
    };
    let packed = GzEncoder::new(Vec::new(), Compression::default());
    Ok(branch.with_file(script_path, script.into()).write_tar(packed, FIXED_MTIME, place)?.finish()?)
}
