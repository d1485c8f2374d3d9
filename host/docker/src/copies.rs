//! Volumes that stand in for bind mounts, so that a container changes only its own copy of a file or a folder.

use futures_util::future::try_join_all;
use programgen_tree::{Entry, Root, Tree, paths};
use programgen_trial::Cause;

use crate::network::Filling;
use crate::{ContainerSpec, Engine, Failure, Image, Result, Volume, VolumeMount};

const STAGE: &str = "/programgen-copies";
/// The name of a copy while it is uploaded. A file keeps it in its volume.
const COPY: &str = "copy";

impl Engine {
    /// Makes a volume for each file or folder, given by its tree and its path there. The copies belong to root. Any
    /// image will do, since its container is never started.
    pub async fn copies(&self, originals: &[(Tree, String)], image: &Image) -> Result<Vec<Volume>> {
        if originals.is_empty() {
            return Ok(Vec::new());
        }
        let volumes = try_join_all(originals.iter().map(|_| self.volume())).await?;
        let mut mounts = Vec::new();
        for (index, (volume, (tree, path))) in volumes.into_iter().zip(originals).enumerate() {
            // A folder's volume is mounted at the copy itself, so that its root gets the folder's mode.
            let target = format!("{STAGE}/{index}/{}", if tree.is_dir(path) { COPY } else { "" });
            mounts.push(VolumeMount {
                volume: Volume { filling: Filling::Folder, ..volume },
                target,
                read_only: false,
            });
        }
        let stage = self.create(ContainerSpec { mounts: mounts.clone(), ..ContainerSpec::idle(image) }).await?;
        let mut copies = Vec::new();
        for (index, (VolumeMount { volume, .. }, (tree, path))) in mounts.into_iter().zip(originals).enumerate() {
            stage.upload(&renamed(tree, path)?, &format!("{STAGE}/{index}")).await?;
            copies.push(if tree.is_dir(path) { volume } else { self.only_file_of(volume).await? });
        }
        Ok(copies)
    }

    /// Engines before Docker 26 can't mount one file of a volume, but all can bind it from where they keep the volume.
    /// No container gets the volume's folder, so none can put a link in the file's place.
    async fn only_file_of(&self, volume: Volume) -> Result<Volume> {
        let kept = self.call("inspect a volume", self.docker().inspect_volume(&volume.resource.name)).await?;
        if !kept.mountpoint.starts_with('/') {
            return Err(Failure::new(Cause::EngineFailed, "Docker does not say where it keeps a volume"));
        }
        Ok(Volume { filling: Filling::File { place: paths::join(&kept.mountpoint, COPY) }, ..volume })
    }
}

/// A tree that has only this file or folder, under the name [`COPY`].
fn renamed(tree: &Tree, path: &str) -> Result<Tree> {
    let top = tree.stat(path, true)?;
    let moved =
        |entry: &Entry| Some(Entry { path: paths::join(COPY, paths::below(&top.path, &entry.path)?), ..entry.clone() });
    let entries = tree.below(&top.path, None).filter_map(moved).chain([Entry { path: COPY.into(), ..top.clone() }]);
    let (whole, original) = (tree.clone(), top.path.clone());
    Ok(Tree::new(entries, Root::Outside, move |entry: &Entry| {
        whole.open(&paths::join(&original, paths::below(COPY, &entry.path).unwrap_or_default()))
    }))
}
