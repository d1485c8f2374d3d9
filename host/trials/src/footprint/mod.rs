//! Captures what a trial's actions added, changed and removed in the agent's container.
//!
//! The engine lists how a container differs from its image. That list omits volumes, and includes changes from before
//! the actions. So the listed paths and the volumes are read before and after the actions, and the two readings are
//! compared.

mod reading;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, OnceLock};

use programgen_docker::{Changed, Container, Failure, Result};
use programgen_tree::{Content, Entry, Reader, Tree, TreeError, encode_name, paths};
use programgen_trial::footprint::{Change, Footprint, Metadata, PathChange, PathKind};
use programgen_trial::{Cause, ContainerRole, MountKind};
use tempfile::TempDir;

use self::reading::Reading;

/// The most changes that a footprint can have.
const MAX_CHANGES: usize = 100_000;
/// The paths that the host itself creates to run the actions. A footprint leaves them out.
const OURS: [&str; 3] = ["logs/agent/action.txt", "logs/agent/oracle.txt", "submission"];
const SOLUTION_FOLDER: &str = "solution";

/// A footprint, with the bytes of its files in a temporary folder.
#[derive(Clone)]
pub struct Captured {
    /// The index of the step in which it was captured, from 0.
    pub step: usize,
    pub footprint: Arc<Footprint>,
    store: Option<Arc<TempDir>>,
}

/// A temporary folder for the bytes of footprints. Each file is named by its hash, so trials that write the same share it.
#[derive(Default)]
pub(crate) struct Store(OnceLock<Result<Arc<TempDir>>>);

impl Store {
    fn folder(&self) -> Result<Arc<TempDir>> {
        let make = || TempDir::new().map(Arc::new).map_err(|error| Failure::host("make a temporary folder", error));
        self.0.get_or_init(make).clone()
    }
}

impl Content for Captured {
    fn open(&self, entry: &Entry) -> std::result::Result<Box<dyn Reader>, TreeError> {
        let place = self.store.as_ref().zip(entry.digest).map(|(store, digest)| store.path().join(digest.hex()));
        Ok(Box::new(
            std::fs::File::open(place.unwrap_or_default())
                .map_err(|error| TreeError::unreadable(&entry.path, error))?,
        ))
    }
}

/// Remembers a container's state from before the actions. Paths have no `/` in front.
#[derive(Clone)]
pub(crate) struct Tracker {
    listed: BTreeMap<String, Listed>,
    volumes: Vec<String>,
    before: Arc<Before>,
}

/// A path that the engine listed as changed, in this container or in the container whose snapshot it started from.
#[derive(Clone, Copy)]
struct Listed {
    in_image: bool,
    deleted: bool,
}

#[derive(Default)]
struct Before {
    found: BTreeMap<String, Metadata>,
    /// The paths that the engine listed before the actions. Any of them that is not in `found` was absent then.
    listed: BTreeSet<String>,
}

impl Tracker {
    pub async fn begin(container: &Container) -> Result<Self> {
        let mounts = container.describe(ContainerRole::Agent, "").await?.mounts.into_iter();
        let volumes = mounts.filter(|mount| mount.kind == MountKind::Volume).map(|mount| relative(&mount.target));
        let empty = Self { listed: BTreeMap::new(), volumes: volumes.collect(), before: Arc::default() };
        let tracker = Arc::new(match container.only_uploaded_folders().filter(|_| empty.volumes.is_empty()) {
            Some(folders) => {
                let added = |path: &str| (path.to_owned(), Listed { in_image: false, deleted: false });
                Self { listed: folders.iter().flat_map(|folder| with_folders(folder)).map(added).collect(), ..empty }
            }
            None => Self::with_changes(Ok(empty), container).await?,
        });
        let found = Reading::of(container, &tracker, None).await?;
        let before = Arc::new(Before { found, listed: tracker.listed.keys().cloned().collect() });
        Ok(Self { before, ..Arc::unwrap_or_clone(tracker) })
    }

    /// Adds the changes that the engine lists now.
    ///
    /// Call this before a capture. Also call it before a snapshot: a container that starts from the snapshot won't
    /// list them.
    pub async fn with_changes(tracker: Result<Self>, container: &Container) -> Result<Self> {
        let mut tracker = tracker?;
        for change in container.changes().await? {
            let path = relative(&change.path);
            if !is_ours(&path) {
                let first = Listed { in_image: change.how != Changed::Added, deleted: false };
                tracker.listed.entry(path).or_insert(first).deleted = change.how == Changed::Deleted;
            }
        }
        Ok(tracker)
    }

    /// Captures the footprint of the listed changes. If that fails, the footprint records the cause and the trial goes on.
    ///
    /// It leaves out the uploaded `solution`, but not the rest of its folder: some tasks ask for their answer there.
    pub async fn capture(
        tracker: Result<Self>,
        container: &Container,
        store: &Store,
        step: usize,
        solution: Option<&Tree>,
    ) -> Captured {
        let is_uploaded = |path: &str| {
            let rest = paths::below(SOLUTION_FOLDER, path).zip(solution);
            rest.is_some_and(|(rest, files)| rest.is_empty() || files.get(rest).is_some())
        };
        let captured = async {
            let tracker = Arc::new(tracker?);
            // The engine also lists the folders above each change, so this only spares reading what is plainly too much.
            if tracker.listed.len() - tracker.before.listed.len() > 2 * MAX_CHANGES {
                return Err(too_many_changes());
            }
            let store = store.folder()?;
            let mut changes = tracker.compare(Reading::of(container, &tracker, Some(Arc::clone(&store))).await?);
            changes.retain(|change| !is_uploaded(&change.path));
            if changes.len() > MAX_CHANGES { Err(too_many_changes()) } else { Ok((changes, store)) }
        };
        let (footprint, store) = match Box::pin(captured).await {
            Ok((changes, store)) => (Footprint { stopped: None, changes }, Some(store)),
            Err(failure) => (Footprint { stopped: Some(failure.into()), changes: Vec::new() }, None),
        };
        Captured { step, footprint: Arc::new(footprint), store }
    }

    fn compare(&self, mut after: BTreeMap<String, Metadata>) -> Vec<PathChange> {
        let paths: BTreeSet<String> =
            self.listed.keys().chain(self.before.found.keys()).chain(after.keys()).cloned().collect();
        let change = |path: String| {
            let (before, now) = (self.before.found.get(&path), after.remove(&path));
            let as_in_image =
                !self.before.listed.contains(&path) && self.listed.get(&path).is_some_and(|it| it.in_image);
            let is_folder = |metadata: &Metadata| metadata.kind == PathKind::Directory;
            let change = match (before.is_some() || as_in_image, &now) {
                (false, None) => return None,
                (false, Some(_)) => Change::Added,
                (true, None) => Change::Removed,
                (true, Some(now)) if before == Some(now) || (is_folder(now) && before.is_none_or(is_folder)) => {
                    return None;
                }
                (true, Some(_)) => Change::Changed,
            };
            Some(PathChange { path, change, now })
        };
        paths.into_iter().filter_map(change).collect()
    }

    fn is_deleted(&self, path: &str) -> bool {
        with_folders(path).any(|place| self.listed.get(place).is_some_and(|listed| listed.deleted))
    }

    fn is_watched(&self, path: &str) -> bool {
        let in_volume = || self.volumes.iter().any(|volume| paths::below(volume, path).is_some());
        self.listed.contains_key(path) || (in_volume() && !is_ours(path))
    }
}

/// The path, and each folder above it.
fn with_folders(path: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(path), |path| Some(paths::parent(path)).filter(|folder| !folder.is_empty()))
}

fn relative(path: &str) -> String {
    encode_name(path.trim_matches('/').as_bytes())
}

fn is_ours(path: &str) -> bool {
    OURS.iter().any(|ours| paths::below(ours, path).is_some())
}

fn too_many_changes() -> Failure {
    Failure::new(Cause::OutputLimit, format!("more than {MAX_CHANGES} paths changed"))
}
