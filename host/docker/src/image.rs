use std::collections::HashMap;
use std::sync::{Arc, PoisonError};

use bollard::errors::Error::{DockerStreamError, JsonDataError};
use bollard::query_parameters::{CreateImageOptions, ListImagesOptions, TagImageOptions};
use bytes::Bytes;
use futures_util::{Stream, StreamExt, TryStreamExt};
use programgen_tree::Tree;
use programgen_trial::{Built, Cause};

use crate::failure::{Answer, explain, found, status};
use crate::health::HealthCheck;
use crate::registry::{PAUSES, is_busy, registry_of};
use crate::resource::Resource;
use crate::stream_end::without_leftover;
use crate::{Build, Engine, Failure, Result};

/// A run tags each image that it made in this repository, so that another run's clean-up can't remove the image.
pub(crate) const LEASE_REPOSITORY: &str = "programgen-lease";

/// An image in the engine. If programgen made it and didn't cache it, it is removed with its last handle and container.
#[derive(Clone)]
pub struct Image(pub(crate) Arc<Details>);

pub struct Details {
    /// `sha256:HEX`.
    pub id: String,
    /// The image's user. An empty name means root.
    pub user: String,
    pub workdir: String,
    /// Each as `NAME=VALUE`.
    pub env: Vec<String>,
    pub entrypoint: Vec<String>,
    pub size: u64,
    /// `None` unless it comes from a Dockerfile.
    pub build: Option<Built>,
    pub health: HealthCheck,
    pub(crate) lease: Option<Arc<Resource>>,
}

impl std::ops::Deref for Image {
    type Target = Details;

    fn deref(&self) -> &Details {
        &self.0
    }
}

impl Engine {
    /// Returns an image, and pulls it if the engine lacks it.
    pub async fn image(&self, reference: &str) -> Result<Image> {
        self.once(reference, async {
            if let Some(image) = self.local_image(reference).await? {
                return Ok(image);
            }
            self.pull(reference).await?;
            match self.local_image(reference).await? {
                Some(image) => Ok(image),
                None => Box::pin(self.complete(reference)).await,
            }
        })
        .await
    }

    /// Returns an image if the engine has all its layers. Nothing is pulled.
    pub async fn local_image(&self, reference: &str) -> Result<Option<Image>> {
        self.inspect(reference, None, None).await
    }

    /// The image as `docker save` writes it.
    pub fn save(&self, image: &Image) -> impl Stream<Item = Result<Bytes>> + Send + Unpin + use<> {
        let chunks = self.docker().export_image(&image.id).boxed();
        let state = (self.clone(), image.clone(), chunks);
        Box::pin(futures_util::stream::try_unfold(state, |(engine, image, mut chunks)| async move {
            let chunk = engine.call("save an image", chunks.try_next()).await?;
            Ok(chunk.map(|chunk| (chunk, (engine, image, chunks))))
        }))
    }

    pub(crate) async fn leased_image(&self, lease: Arc<Resource>) -> Result<Image> {
        self.built_image(lease, None).await
    }

    pub(crate) async fn built_image(&self, lease: Arc<Resource>, build: Option<Built>) -> Result<Image> {
        let image = self.inspect(&lease.name.clone(), Some(lease), build).await?;
        image.ok_or_else(|| Failure::new(Cause::EngineFailed, "Docker does not have the image that it was to make"))
    }

    async fn inspect(
        &self,
        reference: &str,
        lease: Option<Arc<Resource>>,
        build: Option<Built>,
    ) -> Result<Option<Image>> {
        if !is_reference(reference) {
            return Err(Failure::invalid(format!("`{reference}` is not the name of an image")));
        }
        let request = async {
            match found(self.docker().inspect_image(reference).await) {
                // An image that lacks a layer has `"RootFS": {}`, and a configuration that is not its own.
                Err(JsonDataError { message, .. }) if message.contains("missing field `Type`") => Ok(None),
                answer => answer,
            }
        };
        let Some(image) = self.call(&format!("look up the image {reference}"), request).await? else {
            return Ok(None);
        };
        let config = image.config.unwrap_or_default();
        Ok(Some(Image(Arc::new(Details {
            id: image.id.unwrap_or_default(),
            user: config.user.unwrap_or_default(),
            workdir: config.working_dir.filter(|workdir| !workdir.is_empty()).unwrap_or_else(|| "/".into()),
            env: config.env.unwrap_or_default(),
            entrypoint: config.entrypoint.unwrap_or_default(),
            size: image.size.and_then(|size| size.try_into().ok()).unwrap_or(0),
            build,
            health: config.healthcheck.map(HealthCheck::from).unwrap_or_default(),
            lease,
        }))))
    }

    async fn pull(&self, reference: &str) -> Result<()> {
        // Without a tag, the engine would pull every tag of the repository.
        let bare = !reference.rsplit('/').next().is_some_and(|name| name.contains(':'));
        let from_image = Some(reference.to_owned());
        let tag = bare.then(|| "latest".to_owned());
        let options = CreateImageOptions { from_image, tag, ..Default::default() };
        let login = self.interruptible(self.0.logins.of(registry_of(reference))).await?;
        let mut pauses = PAUSES.into_iter();
        loop {
            let pull = self.docker().create_image(Some(options.clone()), None, login.credentials());
            let said =
                match without_leftover(self.interruptible(pull.try_for_each(|_| std::future::ready(Ok(())))).await?) {
                    Ok(()) => return Ok(()),
                    Err(DockerStreamError { error }) => error,
                    Err(refused) if status(&refused).is_some() => explain(&refused),
                    Err(lost) => return Err(Failure::engine("pull an image", &lost)),
                };
            match pauses.next().filter(|_| is_busy(&said)) {
                Some(pause) => self.interruptible(tokio::time::sleep(pause)).await?,
                None => return Err(self.unavailable("the image", reference, &said).await),
            }
        }
    }

    /// Fetches layers that a pull skipped, by building on the image.
    ///
    /// The containerd store skips a layer that is already unpacked, even if its compressed bytes differ. Such an image
    /// runs, but can't be inspected or saved.
    async fn complete(&self, reference: &str) -> Result<Image> {
        let dockerfile = ("Dockerfile".to_owned(), 0o644, format!("FROM {reference}\n").into_bytes());
        let built = self.build(&Build::new(Tree::from_files([dockerfile]))).await;
        self.local_image(reference).await?.ok_or_else(|| {
            let why = built.err().map(|failure| format!(" ({failure})")).unwrap_or_default();
            let message = format!("the engine pulled {reference}, but does not hold all its layers{why}");
            Failure::new(Cause::ImageUnavailable, message)
        })
    }

    /// Runs `make` unless an image that it made under this key is still in use.
    pub(crate) async fn once(&self, key: &str, make: impl Future<Output = Result<Image>>) -> Result<Image> {
        let slot = {
            let mut slots = self.0.images.lock().unwrap_or_else(PoisonError::into_inner);
            slots.retain(|_, slot| {
                Arc::strong_count(slot) > 1 || slot.try_lock().is_ok_and(|image| image.strong_count() > 0)
            });
            Arc::clone(slots.entry(key.into()).or_default())
        };
        let mut slot = slot.lock().await;
        if let Some(details) = slot.upgrade() {
            return Ok(Image(details));
        }
        make.await.inspect(|image| *slot = Arc::downgrade(&image.0))
    }

    /// Lists a repository's tags as `REPOSITORY:TAG`, newest image first.
    pub(crate) async fn tags(&self, repository: &str) -> Answer<Vec<String>> {
        let filters = Some(HashMap::from([("reference".to_owned(), vec![repository.to_owned()])]));
        let mut images = self.docker().list_images(Some(ListImagesOptions { filters, ..Default::default() })).await?;
        images.sort_by_key(|image| std::cmp::Reverse(image.created));
        let ours = |tag: &String| tag.split_once(':').is_some_and(|(name, _)| name == repository);
        Ok(images.into_iter().flat_map(|image| image.repo_tags).filter(ours).collect())
    }
}

pub(crate) fn tag_options(name: &str) -> TagImageOptions {
    let (repo, tag) = name.split_once(':').unzip();
    TagImageOptions { repo: repo.map(str::to_owned), tag: tag.map(str::to_owned) }
}

/// Whether a text is safe as an image's name. The name goes into a URL, where `..` or `?` would address something else.
pub(crate) fn is_reference(text: &str) -> bool {
    let allowed = |c: char| c.is_ascii_alphanumeric() || "._-:@".contains(c);
    text.split('/').all(|part| part.starts_with(|c: char| c.is_ascii_alphanumeric()) && part.chars().all(allowed))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reference_can_only_name_an_image() {
        assert!(["debian", "host:5000/a/b_c:1.2-x", "a@sha256:00"].into_iter().all(is_reference));
        assert!(!["", "../containers/x", "a/../b", "a?all=1", "a b", "a//b", "a#b"].into_iter().any(is_reference));
    }
}
