//! The lifetime of what programgen makes in an engine.

use std::collections::HashMap;
use std::sync::Arc;

use bollard::Docker;
use bollard::query_parameters::{
    ListContainersOptions, ListNetworksOptions, ListVolumesOptions, RemoveContainerOptions, RemoveImageOptions,
    RemoveVolumeOptions,
};
use futures_util::future::OptionFuture;
use tokio::sync::RwLock;

use crate::failure::{Answer, explain, found};
use crate::image::LEASE_REPOSITORY;
use crate::{Engine, Failure, OWNER_LABEL, Result};

#[derive(Clone, Copy, Debug)]
pub(crate) enum Kind {
    Container,
    Network,
    Volume,
    /// Removing an image's last tag removes the image.
    Tag,
}

/// Removes a Docker object when it drops.
pub(crate) struct Resource {
    pub engine: Engine,
    pub name: String,
    kind: Kind,
    /// The objects that this one uses. The engine refuses to remove them first.
    uses: Vec<Arc<Resource>>,
}

impl Resource {
    /// Names an object that is about to be made.
    pub fn reserve(engine: &Engine, kind: Kind, uses: Vec<Arc<Self>>) -> Arc<Self> {
        let name = match kind {
            Kind::Tag => format!("{LEASE_REPOSITORY}:{}.{}", engine.0.owner, engine.unique()),
            _ => format!("programgen-{}", engine.unique()),
        };
        Arc::new(Self { engine: engine.clone(), name, kind, uses })
    }

    /// Sends a request that makes or changes the object. The engine finishes such a request even if we stop waiting,
    /// so removal waits for its answer.
    pub async fn request<T, F>(self: &Arc<Self>, send: impl FnOnce(Docker, String) -> F) -> Result<Answer<T>>
    where
        T: Send + 'static,
        F: Future<Output = Answer<T>> + Send + 'static,
    {
        let request = send(self.engine.docker().clone(), self.name.clone());
        let resource = Arc::clone(self);
        let sent = async {
            let answer = self.engine.0.background.spawn(async move {
                let answer = request.await;
                drop(resource);
                answer
            });
            answer.await
        };
        self.engine.interruptible(sent).await?.map_err(|error| Failure::host("wait for Docker", error))
    }
}

impl Drop for Resource {
    fn drop(&mut self) {
        let docker = self.engine.docker().clone();
        let kind = self.kind;
        let name = std::mem::take(&mut self.name);
        let uses = std::mem::take(&mut self.uses);
        let untagging = matches!(kind, Kind::Tag).then(|| Arc::clone(&self.engine.0.untagging));
        let removal = async move {
            let _under_way = OptionFuture::from(untagging.map(RwLock::read_owned)).await;
            if let Err(error) = remove(&docker, kind, &name).await {
                tracing::warn!("Docker could not remove {name}: {}", explain(&error));
            }
            drop(uses);
        };
        self.engine.0.background.spawn_on(removal, &self.engine.0.runtime);
    }
}

pub(crate) async fn remove(docker: &Docker, kind: Kind, name: &str) -> Answer<()> {
    let removed = match kind {
        Kind::Container => {
            docker.remove_container(name, Some(RemoveContainerOptions { v: true, force: true, link: false })).await
        }
        Kind::Network => docker.remove_network(name).await,
        Kind::Volume => docker.remove_volume(name, None::<RemoveVolumeOptions>).await,
        Kind::Tag => {
            let options = RemoveImageOptions { noprune: true, ..Default::default() };
            docker.remove_image(name, Some(options), None).await.map(drop)
        }
    };
    found(removed).map(drop)
}

impl Engine {
    /// Starts [`Engine::sweep`] in the background. Only [`Engine::settle`] waits for it.
    pub fn sweep_in_background(&self) {
        let engine = self.clone();
        self.0.background.spawn(async move {
            match engine.sweep().await {
                Ok(removed) => tracing::debug!("removed {removed} Docker objects that killed runs had left"),
                Err(failure) => tracing::debug!("{failure}"),
            }
        });
    }

    /// Removes the objects that killed programgen processes of this user and machine left behind. Returns their number.
    pub async fn sweep(&self) -> Result<usize> {
        let docker = self.docker();
        let filters = || Some(HashMap::from([("label".to_owned(), vec![OWNER_LABEL.to_owned()])]));
        let listings = async {
            tokio::try_join!(
                docker.list_containers(Some(ListContainersOptions {
                    all: true,
                    filters: filters(),
                    ..Default::default()
                })),
                docker.list_networks(Some(ListNetworksOptions { filters: filters() })),
                docker.list_volumes(Some(ListVolumesOptions { filters: filters() })),
                self.tags(LEASE_REPOSITORY),
            )
        };
        let (containers, networks, volumes, tags) = self.call("list what earlier runs left", listings).await?;
        let owned = |kind, name: Option<String>, labels: Option<HashMap<String, String>>| {
            Some((kind, name?, labels?.remove(OWNER_LABEL)?))
        };
        let volumes = volumes.volumes.unwrap_or_default();
        let all: Vec<_> = (containers.into_iter().map(|one| owned(Kind::Container, one.id, one.labels)))
            .chain(networks.into_iter().map(|one| owned(Kind::Network, one.id, one.labels)))
            .chain(volumes.into_iter().map(|one| owned(Kind::Volume, Some(one.name), Some(one.labels))))
            .chain(tags.into_iter().map(|tag| Some((Kind::Tag, tag.clone(), tag.split_once(':')?.1.to_owned()))))
            .flatten()
            .collect();
        let mut removed = 0;
        for (kind, name, owner) in all {
            // Another run may be sweeping the same things.
            if self.0.owner.outlived(&owner) && self.interruptible(remove(docker, kind, &name)).await?.is_ok() {
                removed += 1;
            }
        }
        Ok(removed)
    }
}
