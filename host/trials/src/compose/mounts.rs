//! A service's `volumes` and `tmpfs`. A path of the task is mounted as a copy, and any other path is refused.

use std::collections::{BTreeMap, BTreeSet};

use programgen_dockerfiles::compose::{self, Field};
use programgen_harbor::MAIN_SERVICE;
use programgen_harbor::compose_variables::LogFolder;
use programgen_tree::paths::{self, Root};
use programgen_tree::{Tree, TreeError};

use super::refusal::{Refusal, allow_only, allow_values};
use super::{Context, Service, keys};

const MAX_MOUNTS: usize = 64;

/// The options after a mount's target. All but the first two matter only for the host's own files.
const MOUNT_OPTIONS: &[&str] = &["ro", "rw", "z", "Z", "cached", "consistent", "delegated"];
const TMPFS_OPTIONS: &[&str] =
    &["exec", "gid", "mode", "noatime", "nodev", "noexec", "nosuid", "nr_inodes", "ro", "rw", "size", "suid", "uid"];
/// The folders of `main` that a trial copies files to or from. The engine can't do that in a tmpfs.
const COPIED_FOLDERS: &[&str] = &["/logs/agent", "/logs/artifacts", "/logs/verifier", "/solution", "/tests"];

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct VolumeUse {
    /// Mounts with equal sources share their files. `None` is an anonymous volume, which only this mount has.
    pub source: Option<Source>,
    pub target: String,
    pub read_only: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Source {
    Named(String),
    /// A file or a folder of the task, by its path without links.
    OfTask(String),
    /// A path that the task lacks. Compose makes an empty folder there.
    Absent(String),
    Logs(LogFolder),
}

/// The options of each tmpfs, by its path.
type Tmpfs = BTreeMap<String, String>;

pub(super) fn read(service: &Field, context: &Context) -> Result<(Vec<VolumeUse>, Tmpfs), Refusal> {
    let (items, listed) = (service.get("volumes").items()?, service.get("tmpfs").one_or_many()?);
    if items.len() + listed.len() > MAX_MOUNTS {
        return Err(Refusal::unsupported(format!("more than {MAX_MOUNTS} mounts in `{}`", service.path)));
    }
    // Of two mounts with one target, Compose keeps the later.
    let mut by_target = BTreeMap::new();
    for field in items {
        let mount = compose::Volume::read(&field)?;
        by_target.insert(target(&field, &mount.target)?, (field, mount));
    }
    let mut volumes = Vec::new();
    let mut tmpfs = Tmpfs::new();
    for (target, (field, mount)) in by_target {
        if field.is_map() {
            allow_only(&field, keys::MOUNT)?;
            allow_only(&field.get("bind"), keys::BIND)?;
            allow_values(&field.get("type"), &["bind", "tmpfs", "volume"])?;
        } else if mount.options.iter().flat_map(|all| all.split(',')).any(|option| !MOUNT_OPTIONS.contains(&option)) {
            return Err(Refusal::unsupported(format!("the mount options of `{}`", field.path)));
        }
        if field.get("type").text()?.as_deref() == Some("tmpfs") {
            tmpfs.insert(target, tmpfs_options(&field.get("tmpfs"), mount.is_read_only)?);
        } else {
            volumes.push(VolumeUse { source: source(&field, &mount, context)?, target, read_only: mount.is_read_only });
        }
    }
    for field in listed {
        let text = field.text()?.unwrap_or_default();
        let (path, options) = text.split_once(':').unwrap_or((&text, ""));
        let mut names = options.split_terminator(',').filter_map(|option| option.split('=').next());
        if let Some(name) = names.find(|name| !TMPFS_OPTIONS.contains(name)) {
            return Err(Refusal::unsupported(format!("the tmpfs option `{name}` of `{}`", field.path)));
        }
        let path = target(&field, path)?;
        let is_taken = volumes.iter().any(|volume| volume.target == path);
        if is_taken || tmpfs.entry(path.clone()).or_insert_with(|| options.to_owned()) != options {
            return Err(field.invalid(&format!("mounts {path}, which is mounted already")).into());
        }
    }
    Ok((volumes, tmpfs))
}

/// A path in the container, without `.`, `..` and doubled slashes.
fn target(field: &Field, written: &str) -> Result<String, Refusal> {
    match paths::resolve(written, Root::Inside, false, |_| None) {
        Ok(path) if written.starts_with('/') && !path.is_empty() => Ok(format!("/{path}")),
        _ => Err(field.invalid("needs an absolute path in the container, other than /").into()),
    }
}

/// The options of a tmpfs in the long spelling, as the short one has them.
fn tmpfs_options(field: &Field, is_read_only: bool) -> Result<String, Refusal> {
    allow_only(field, keys::TMPFS)?;
    let size = field.get("size").bytes()?.map(|size| format!("size={size}"));
    let mode = field.get("mode").count()?.map(|mode| format!("mode={mode:o}"));
    Ok([size, mode, is_read_only.then(|| "ro".to_owned())].into_iter().flatten().collect::<Vec<_>>().join(","))
}

fn source(field: &Field, mount: &compose::Volume, context: &Context) -> Result<Option<Source>, Refusal> {
    match &mount.source {
        None if mount.is_bind => Err(field.invalid("needs a `source`").into()),
        None => Ok(None),
        Some(path) if mount.is_bind => bound(field, path, context.task).map(Some),
        Some(name) => named(field, name, context).map(Some),
    }
}

fn named(field: &Field, name: &str, context: &Context) -> Result<Source, Refusal> {
    let declared = context.root.get("volumes").members()?;
    let undeclared = || field.invalid(&format!("uses the volume `{name}`, which `volumes` does not declare"));
    let volume = declared.get(name).ok_or_else(undeclared)?;
    allow_only(volume, keys::VOLUME)?;
    allow_values(&volume.get("driver"), &["local"])?;
    let external = volume.get("external");
    if external.is_map() || external.flag()? {
        return Err(Refusal::of_value(&external, "true"));
    }
    Ok(Source::Named(name.to_owned()))
}

fn bound(field: &Field, written: &str, task: &Tree) -> Result<Source, Refusal> {
    if let Some(folder) = LogFolder::of_source(written) {
        return Ok(Source::Logs(folder));
    }
    let of_host = |why: &str| Refusal::unsupported(format!("a mount from the host (`{}`): {why}", field.path));
    let path = field.origin.locate(written).ok_or_else(|| of_host(&format!("{written} is outside the task")))?;
    let leaves = |link: &str| of_host(&format!("{link} is behind a link that leaves the task"));
    let entry = match task.stat(&path, true) {
        Ok(entry) => entry,
        Err(TreeError::NotFound(_)) if !field.is_map() || field.get("bind").get("create_host_path").flag()? => {
            return Ok(Source::Absent(path));
        }
        Err(TreeError::NotFound(_)) => {
            return Err(field.invalid(&format!("mounts {path}, which does not exist")).into());
        }
        Err(_) => return Err(leaves(&path)),
    };
    for member in [entry].into_iter().chain(task.below(&entry.path, None)) {
        match task.stat(&member.path, true) {
            Err(TreeError::Outside(_)) => return Err(leaves(&member.path)),
            Ok(found) if !found.is_file() && !found.is_dir() => {
                return Err(of_host(&format!("{} is a FIFO, socket or device", member.path)));
            }
            _ => {}
        }
    }
    Ok(Source::OfTask(entry.path.clone()))
}

/// Settles the mounts of `main`, which depend on those of the other services.
pub(super) fn finish(services: &mut BTreeMap<String, Service>) -> Result<(), Refusal> {
    let mut logs = BTreeSet::new();
    for volume in services.values().flat_map(|service| &service.volumes) {
        if let Some(Source::Logs(folder)) = volume.source {
            logs.insert(folder);
        }
    }
    let Some(main) = services.get_mut(MAIN_SERVICE) else { return Ok(()) };
    // Harbor mounts each log folder into `main` itself, after the task's own mounts.
    for folder in logs {
        main.volumes.retain(|volume| volume.target != folder.path());
        main.volumes.push(VolumeUse { source: Some(Source::Logs(folder)), target: folder.path(), read_only: false });
    }
    let is_copied = |tmpfs: &&String| COPIED_FOLDERS.iter().any(|folder| paths::below(tmpfs, folder).is_some());
    match main.settings.tmpfs.keys().find(is_copied) {
        Some(path) => {
            Err(Refusal::unsupported(format!("a tmpfs at {path} in `main`, since Docker can't copy files there")))
        }
        None => Ok(()),
    }
}
