//! Networks and volumes.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use bollard::models::{NetworkCreateRequest, VolumeCreateRequest};
use programgen_tree::Tree;

use crate::failure::explain;
use crate::resource::{Kind, Resource};
use crate::{ContainerSpec, Engine, Failure, Image, Result, VolumeMount};

/// How long a trial may wait for a network. An engine has addresses for only about thirty.
const ADDRESS_WAIT: Duration = Duration::from_secs(600);

/// A network on which containers reach each other and nothing else.
#[derive(Clone)]
pub struct PrivateNetwork(pub(crate) Arc<Resource>, Arc<Mutex<Vec<String>>>);

impl PrivateNetwork {
    /// The names by which its containers reach each other.
    pub(crate) fn aliases(&self) -> MutexGuard<'_, Vec<String>> {
        self.1.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[derive(Clone)]
pub struct Volume {
    pub(crate) resource: Arc<Resource>,
    pub(crate) filling: Filling,
}

/// What a volume starts with.
#[derive(Clone, PartialEq)]
pub(crate) enum Filling {
    /// What the first container's image has at the mount point.
    OfImage,
    /// Files that the host provides for one trial, and that are not the task's.
    Provided,
    /// A copy of a folder.
    Folder,
    /// A copy of one file, which is mounted from this place among the engine's own files.
    File { place: String },
}

impl Engine {
    pub async fn network(&self) -> Result<PrivateNetwork> {
        let resource = Resource::reserve(self, Kind::Network, Vec::new());
        let request = NetworkCreateRequest {
            name: resource.name.clone(),
            internal: Some(true),
            enable_ipv6: Some(false),
            // An internal network still reaches the host, unless its bridge has no address.
            options: Some(HashMap::from([("com.docker.network.bridge.inhibit_ipv4".into(), "true".into())])),
            labels: Some(self.labels()),
            ..Default::default()
        };
        self.within(ADDRESS_WAIT, "waiting for Docker to have addresses for a network", async {
            loop {
                let request = request.clone();
                match resource.request(|docker, _| async move { docker.create_network(request).await }).await? {
                    Ok(_) => return Ok(PrivateNetwork(Arc::clone(&resource), Arc::default())),
                    Err(error) if explain(&error).contains("address pool") => {}
                    Err(error) => return Err(Failure::engine("create a network", &error)),
                }
                tokio::time::sleep(Duration::from_secs(1)).await;
            }
        })
        .await
    }

    /// Makes an empty volume. Docker fills it with what the first container's image has at the mount point.
    pub async fn volume(&self) -> Result<Volume> {
        let resource = Resource::reserve(self, Kind::Volume, Vec::new());
        let request = VolumeCreateRequest {
            name: Some(resource.name.clone()),
            labels: Some(self.labels()),
            ..Default::default()
        };
        let answer = resource.request(|docker, _| async move { docker.create_volume(request).await }).await?;
        answer.map_err(|error| Failure::engine("create a volume", &error))?;
        Ok(Volume { resource, filling: Filling::OfImage })
    }

    /// Makes a volume with `files`, owned by root. Any image will do, since its container is never started.
    pub async fn volume_with(&self, files: &Tree, image: &Image) -> Result<Volume> {
        const TARGET: &str = "/programgen-volume";
        let volume = Volume { filling: Filling::Provided, ..self.volume().await? };
        let mount = VolumeMount { volume: volume.clone(), target: TARGET.into(), read_only: false };
        let spec = ContainerSpec { mounts: vec![mount], ..ContainerSpec::idle(image) };
        self.create(spec).await?.upload(files, TARGET).await?;
        Ok(volume)
    }
}
