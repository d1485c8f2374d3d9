//! Files are written beside their destination and moved in at the end, so that a failure leaves nothing behind.

use std::collections::BTreeSet;
use std::fs::{self, Permissions};
use std::io;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use programgen_harbor::CONFIG_FILE;
use programgen_model::text;
use programgen_record::nl2repo::DENOMINATOR;
use programgen_record::{FILE, FOLDER, Record};
use programgen_tree::{EntryKind, Snapshot, Tree, decode_name, paths};
use tempfile::TempDir;

use super::place::{Place, retained_files, unchanged};
use super::read_record;
use crate::pipeline::task::VERIFICATION_FOLDER;
use crate::system::text::one_line;

/// Files on their way into a task. Dropping it discards them.
pub struct Stage {
    /// This folder has `new/` and, during the move, `old/`.
    scratch: TempDir,
    place: Place,
    /// This field comes after `scratch`, which must drop first.
    _made: Option<RemovedIfEmpty>,
}

struct RemovedIfEmpty(PathBuf);

impl Drop for RemovedIfEmpty {
    fn drop(&mut self) {
        let _ = fs::remove_dir(&self.0);
    }
}

impl Stage {
    /// Stages a whole task. `force` lets it replace a task, but never another kind of folder or a folder that contains
    /// an input.
    pub fn new_task(out: &Path, force: bool, inputs: &[&Path]) -> Result<Self> {
        let shown = out.display();
        let destination = out.canonicalize().or_else(|_| std::path::absolute(out)).context("--out is not a path")?;
        let is_empty = fs::read_dir(&destination).is_ok_and(|mut entries| entries.next().is_none());
        if destination.symlink_metadata().is_err() || is_empty {
            let beside = destination.ancestors().find(|folder| folder.exists()).map(Path::to_owned);
            return Self::new(
                &beside.with_context(|| format!("{shown} has no parent folder"))?,
                Place::empty(destination),
            );
        }
        ensure!(force, "{shown} already exists; choose another --out, or replace it with --force");
        ensure!(destination.join(CONFIG_FILE).is_file(), "{shown} is not a task, so --force won't replace it");
        let inside = |input: &&&Path| input.canonicalize().is_ok_and(|input| input.starts_with(&destination));
        if let Some(input) = inputs.iter().find(inside) {
            bail!("replacing {shown} could delete {}; copy that elsewhere first", input.display());
        }
        let present = Snapshot::take(&destination, &[".git", VERIFICATION_FOLDER])?.tree().clone();
        let mut outdated = BTreeSet::new();
        if let Ok(Some(record)) = read_record(&present) {
            outdated.extend(retained_files(&record, &present));
            outdated.extend(unchanged(&record.imported_files, &present));
            // `record` made this list of tests, and the tests are about to be replaced.
            outdated.extend(unchanged(record.measured_files.get_key_value(DENOMINATOR), &present));
        }
        Self::update(Place { folder: destination, present, outdated, force })
    }

    /// Stages files for a folder that exists.
    pub fn update(place: Place) -> Result<Self> {
        // This folder is not hashed, so staging there doesn't change the task, even after a crash.
        let beside = place.folder.join(VERIFICATION_FOLDER);
        let made = fs::create_dir(&beside).is_ok().then(|| RemovedIfEmpty(beside.clone()));
        Ok(Self { _made: made, ..Self::new(&beside, place)? })
    }

    fn new(beside: &Path, place: Place) -> Result<Self> {
        let unwritable = || format!("can't write in {}", beside.display());
        let scratch = tempfile::Builder::new().prefix(".programgen-").tempdir_in(beside).with_context(unwritable)?;
        let stage = Self { scratch, place, _made: None };
        fs::create_dir(stage.path()).with_context(unwritable)?;
        Ok(stage)
    }

    /// The folder with the staged files.
    pub fn path(&self) -> PathBuf {
        self.scratch.path().join("new")
    }

    /// What has been staged so far.
    pub fn tree(&self) -> Result<Tree> {
        Ok(Snapshot::take(&self.path(), &[])?.tree().clone())
    }

    pub fn write(&self, path: &str, bytes: impl AsRef<[u8]>) -> Result<()> {
        self.write_with_mode(path, 0o644, &mut bytes.as_ref())
    }

    pub fn write_executable(&self, path: &str, bytes: impl AsRef<[u8]>) -> Result<()> {
        self.write_with_mode(path, 0o755, &mut bytes.as_ref())
    }

    pub fn write_json(&self, path: &str, value: &impl serde::Serialize) -> Result<()> {
        self.write(path, serde_json::to_string_pretty(value)? + "\n")
    }

    /// Copies a tree's files and links below `folder`.
    pub fn write_tree(&self, folder: &str, tree: &Tree) -> Result<()> {
        for entry in tree.entries() {
            let path = paths::join(folder, &entry.path);
            match (entry.kind, &entry.target) {
                (EntryKind::File, _) => {
                    let mode = if entry.mode & 0o100 == 0 { 0o644 } else { 0o755 };
                    self.write_with_mode(&path, mode, &mut tree.open(&entry.path)?)?;
                }
                (EntryKind::Link, Some(target)) => {
                    symlink(decode_name(target), self.place(&path)?).with_context(|| format!("can't write {path}"))?;
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// Writes `generation.json`, with the digest of every file staged under `generation/`.
    pub fn write_record(&self, record: &mut Record) -> Result<()> {
        record.files = super::digests(&self.tree()?, &[FOLDER]);
        self.write_json(FILE, record)
    }

    /// Ends an import: writes the record, with the digest of all that was staged, and moves the task in.
    pub fn commit_task(self, record: &mut Record) -> Result<()> {
        let staged = self.tree()?;
        let outside = staged.entries().filter(|entry| paths::below(FOLDER, &entry.path).is_none());
        let digest = |path: &String| Some((path.clone(), staged.stat(path, true).ok()?.digest?.to_string()));
        record.imported_files = outside.filter_map(|entry| digest(&entry.path)).collect();
        self.write_record(record)?;
        let present = self.place.present.clone();
        let leaving = self.place.leaving(&self.tree()?)?;
        self.commit()?;
        let kept: Vec<_> =
            present.entries().filter(|entry| !entry.is_dir() && !leaving.contains(&entry.path)).collect();
        if !kept.is_empty() {
            let kept = one_line(&text::some_of(kept.iter().map(|entry| &entry.path), 8));
            tracing::warn!("no import wrote these as they are, so they stay in the task: {kept}");
        }
        Ok(())
    }

    fn write_with_mode(&self, path: &str, mode: u32, bytes: &mut dyn io::Read) -> Result<()> {
        let place = self.place(path)?;
        let written = fs::File::create(&place).and_then(|mut file| {
            io::copy(bytes, &mut file)?;
            file.set_permissions(Permissions::from_mode(mode))
        });
        written.with_context(|| format!("can't write {path} for {}", self.place.folder.display()))
    }

    fn place(&self, path: &str) -> Result<PathBuf> {
        let inside = paths::normalize(path).with_context(|| format!("`{path}` is not a path inside the task"))?;
        let place = self.path().join(decode_name(&inside));
        create_parent(&place).with_context(|| format!("can't write {path}"))?;
        Ok(place)
    }

    /// Moves all staged files in, or none. Only outdated and replaced files are removed.
    pub fn commit(self) -> Result<()> {
        let new = self.path();
        let old = self.scratch.path().join("old");
        let folder = &self.place.folder;
        let staged = self.tree()?;
        let leaving = self.place.leaving(&staged)?;
        let mut moves = Vec::new();
        if folder.symlink_metadata().is_err() {
            moves.push((new, folder.clone()));
        } else {
            // The record is removed first and added last, so that it never describes the wrong files.
            let mut out: Vec<&str> = leaving.iter().map(String::as_str).collect();
            out.sort_by_key(|path| *path != FILE);
            let mut into: Vec<&str> = staged.entries().filter(|new| !new.is_dir()).map(|new| &*new.path).collect();
            into.sort_by_key(|path| *path == FILE);
            moves.extend(out.into_iter().map(decode_name).map(|name| (folder.join(&name), old.join(&name))));
            moves.extend(into.into_iter().map(decode_name).map(|name| (new.join(&name), folder.join(&name))));
        }
        let mut done = Vec::new();
        for (from, to) in moves.iter().filter(|(from, _)| from.symlink_metadata().is_ok()) {
            if let Err(error) = create_parent(to).and_then(|()| fs::rename(from, to)) {
                let context = format!("can't write {}", folder.display());
                if done.iter().rev().try_for_each(|(from, to)| fs::rename(to, from)).is_err() {
                    bail!("{context}: {error}; what it held is in {}", self.scratch.keep().display());
                }
                return Err(error).context(context);
            }
            done.push((from, to));
        }
        for path in leaving.iter().map(|path| folder.join(decode_name(path))) {
            // Remove the folders that are now empty. The first folder that isn't empty ends the loop.
            let _ = path.ancestors().skip(1).take_while(|above| above != folder).try_for_each(fs::remove_dir);
        }
        Ok(())
    }
}

fn create_parent(path: &Path) -> io::Result<()> {
    path.parent().map_or(Ok(()), fs::create_dir_all)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn names(folder: &Path) -> Vec<String> {
        let snapshot = Snapshot::take(folder, &[]).unwrap();
        snapshot.tree().entries().filter(|entry| entry.is_file()).map(|entry| entry.path.clone()).collect()
    }

    fn import(folder: &Path, files: &[&str]) -> Result<()> {
        let stage = Stage::new_task(folder, true, &[]).unwrap();
        files.iter().for_each(|file| stage.write(file, "imported").unwrap());
        stage.commit_task(&mut Record::new(programgen_model::Kind::Nl2repo, None))
    }

    fn add(folder: &Path, files: &[&str]) {
        for file in files.iter().map(|file| folder.join(file)) {
            create_parent(&file).and_then(|()| fs::write(file, "the user's")).unwrap();
        }
    }

    #[test]
    fn a_stage_that_is_dropped_leaves_nothing() {
        let root = tempfile::tempdir().unwrap();
        Stage::new_task(&root.path().join("a/b"), false, &[]).unwrap().write("task.toml", "").unwrap();
        assert_eq!(fs::read_dir(root.path()).unwrap().count(), 0);
    }

    #[test]
    fn force_replaces_only_a_task_and_only_what_was_imported() {
        let root = tempfile::tempdir().unwrap();
        let task = root.path().join("task");
        import(&task, &["task.toml", "a/stale", "b/file", "c", "edited", "generation/stale"]).unwrap();
        let theirs = [".git/HEAD", ".programgen-verification/runs/1", "edited", "generation/notes", "tests/own"];
        add(&task, &theirs);
        let refusal =
            |out: &Path, force, inputs: &[&Path]| Stage::new_task(out, force, inputs).err().unwrap().to_string();
        assert!(refusal(&task, false, &[]).contains("already exists"));
        assert!(refusal(root.path(), true, &[]).contains("is not a task"));
        assert!(refusal(&task, true, &[&task.join("edited")]).contains("could delete"));
        let before = names(&task);
        assert!(import(&task, &["tests"]).unwrap_err().to_string().contains("is a folder"));
        assert!(import(&task, &["edited/below"]).unwrap_err().to_string().contains("must be a folder"));
        assert_eq!(names(&task), before);

        import(&task, &["task.toml", "b", "c/file"]).unwrap();
        let mut expected = [theirs.as_slice(), &["b", "c/file", "generation.json", "task.toml"]].concat();
        expected.sort_unstable();
        assert_eq!(names(&task), expected);
        assert!(!task.join("a").exists());
    }

    #[test]
    fn a_record_can_have_nothing_outside_its_task_removed() {
        let root = tempfile::tempdir().unwrap();
        let task = root.path().join("task");
        add(root.path(), &["outside/file", "task/task.toml"]);
        symlink("../outside", task.join("link")).unwrap();
        let mut record = Record::new(programgen_model::Kind::Nl2repo, None);
        let digest = programgen_tree::Digest::of("the user's").to_string();
        record.imported_files = ["../outside/file", "link/file"].map(|path| (path.into(), digest.clone())).into();
        fs::write(task.join(FILE), serde_json::to_vec(&record).unwrap()).unwrap();
        import(&task, &["task.toml"]).unwrap();
        assert!(import(&task, &["link/file"]).is_err());
        assert_eq!(fs::read_to_string(root.path().join("outside/file")).unwrap(), "the user's");
    }

    #[test]
    fn an_update_is_whole_or_undone_and_writes_over_no_file_unasked() {
        let root = tempfile::tempdir().unwrap();
        let task = root.path();
        add(task, &["generation.json", "generation/notes", "generation/stale"]);
        let present = Snapshot::take(task, &[]).unwrap().tree().clone();
        add(task, &["tests/late"]);
        let update = |extra: &str| {
            let outdated = ["generation/stale".into()].into();
            let place = Place { folder: task.into(), present: present.clone(), outdated, force: false };
            let stage = Stage::update(place).unwrap();
            ["generation.json", "generation/fresh", extra].iter().for_each(|file| stage.write(file, "new").unwrap());
            stage.commit()
        };
        assert!(update("tests/late/below-a-file").is_err());
        assert!(update("generation/notes").unwrap_err().to_string().contains("--force"));
        assert_eq!(names(task), ["generation.json", "generation/notes", "generation/stale", "tests/late"]);
        update("tests/added").unwrap();
        assert_eq!(
            names(task),
            ["generation.json", "generation/fresh", "generation/notes", "tests/added", "tests/late"]
        );
    }
}
