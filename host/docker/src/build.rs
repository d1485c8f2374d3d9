//! Builds images with BuildKit.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use bollard::query_parameters::{BuildImageOptions, BuilderVersion};
use programgen_dockerfiles::dockerfile::Dockerfile;
use programgen_tree::{Digest, Tree};
use programgen_trial::{Built, Cause};

use crate::failure::{explain, found, status};
use crate::image::{is_reference, tag_options};
use crate::registry::{PAUSES, is_busy, registry_of};
use crate::resource::{self, Kind, Resource};
use crate::session::Session;
use crate::transfer::Parcel;
use crate::{Engine, Failure, Image, Result, dockerfile, dockerignore};

/// The repository of cached images. Each tag is a digest of the build's inputs.
pub const CACHE_REPOSITORY: &str = "programgen-cache";
const CACHED_IMAGES: usize = 16;
const TRIES_TO_KEEP_A_TAG: u32 = 3;

/// What an image is built from.
#[derive(Clone)]
pub struct Build {
    /// The context before `.dockerignore` is applied.
    pub context: Tree,
    /// The Dockerfile's path in the context.
    pub dockerfile: String,
    pub args: BTreeMap<String, String>,
    pub target: Option<String>,
    pub timeout: Duration,
    /// Leave the image in the engine for later runs.
    pub cache: bool,
    /// Run every step, whatever is cached.
    pub rebuild: bool,
}

impl Build {
    pub fn new(context: Tree) -> Self {
        let timeout = Duration::from_secs(600);
        Self {
            context,
            dockerfile: "Dockerfile".into(),
            args: BTreeMap::new(),
            target: None,
            timeout,
            cache: false,
            rebuild: false,
        }
    }
}

impl Engine {
    /// Builds an image, unless one from the same files, arguments and base images is in use or cached.
    pub async fn build(&self, build: &Build) -> Result<Image> {
        let text = build.context.text(&build.dockerfile)?;
        let context = dockerignore::apply(&build.context, &build.dockerfile)?;
        let bases = self.base_ids(&text).await?;
        let files: Vec<_> = context.entries().collect();
        let args = self.0.proxies.added_to(&build.args, &[]);
        let inputs = serde_json::json!([files, build.dockerfile, args, build.target, bases]);
        let key = Digest::of(inputs.to_string()).hex();
        let cached = bases.map(|_| format!("{CACHE_REPOSITORY}:{key}"));
        self.once(&format!("{key} {}", build.rebuild), async {
            let lease = Resource::reserve(self, Kind::Tag, Vec::new());
            if let Some(cached) = cached.as_ref().filter(|_| build.rebuild) {
                // This fails if a container uses the image. The tag is then replaced below.
                let _ = self.interruptible(resource::remove(self.docker(), Kind::Tag, cached)).await?;
            } else if let Some(cached) = cached.clone() {
                let tag = |docker: bollard::Docker, name: String| async move {
                    found(docker.tag_image(&cached, Some(tag_options(&name))).await)
                };
                if matches!(lease.request(tag).await?, Ok(Some(())))
                    && let Ok(image) = self.built_image(Arc::clone(&lease), Some(Built::Cached)).await
                {
                    return Ok(image);
                }
            }
            // Two tasks can build the same image. An engine that is removing it for one may take the other's new tag too.
            let mut tries = 0;
            loop {
                let built = self.run_build(build, context.clone(), &text, &lease).await?;
                drop(self.interruptible(self.0.untagging.write()).await?);
                let keep = async {
                    if let Some(cached) = cached.as_ref().filter(|_| build.cache) {
                        self.call("cache an image", self.cache(&lease.name, cached)).await?;
                    }
                    self.built_image(Arc::clone(&lease), Some(built)).await
                };
                let kept = keep.await;
                tries += 1;
                if kept.is_ok() || tries == TRIES_TO_KEEP_A_TAG || self.local_image(&lease.name).await?.is_some() {
                    return kept;
                }
            }
        })
        .await
    }

    /// Identifies the images that a Dockerfile takes from outside. Returns `None` if only a build can tell its inputs.
    async fn base_ids(&self, text: &str) -> Result<Option<Vec<String>>> {
        let file = Dockerfile::parse(text.as_bytes());
        let Some(references) = dockerfile::outside_images(&file).filter(|_| file.fault.is_none()) else {
            return Ok(None);
        };
        let mut ids = Vec::new();
        for reference in references {
            if reference.contains("@sha256:") {
                ids.push(reference);
            } else if is_reference(&reference)
                && let Ok(Some(image)) = self.local_image(&reference).await
            {
                ids.push(image.id.clone());
            } else {
                return Ok(None);
            }
        }
        Ok(Some(ids))
    }

    async fn cache(&self, image: &str, tag: &str) -> crate::failure::Answer<()> {
        for old in self.tags(CACHE_REPOSITORY).await?.iter().skip(CACHED_IMAGES - 1) {
            // This fails if a container still uses the image. A later run removes it.
            let _ = resource::remove(self.docker(), Kind::Tag, old).await;
        }
        self.docker().tag_image(image, Some(tag_options(tag))).await
    }

    /// Builds until it works, or until another try can't help.
    async fn run_build(&self, build: &Build, context: Tree, text: &str, lease: &Arc<Resource>) -> Result<Built> {
        let mut registries = self.registries(text).await;
        let mut pauses = PAUSES.into_iter();
        loop {
            let logins = self.logins(&registries).await?;
            let session = Session {
                lease: Arc::clone(lease),
                options: self.options(build, lease),
                logins,
                timeout: build.timeout,
            };
            let (chunks, packing) = Parcel::new(context.clone(), "").stream();
            let (mut log, ended) = session.run(chunks).await?;
            let error = match ended {
                Ok(Ok(())) => return packing.finish().await.map(|()| log.built),
                Ok(Err(error)) => error,
                Err(failure) => return Err(failure.with_output(log.text.finish())),
            };
            packing.finish().await?;
            let said = explain(&error);
            let base = log.unfetched_image(&said);
            // A variable in `FROM` may hide a registry. If there is a login for it, try again with that login.
            if let Some(registry) = base.as_deref().map(registry_of)
                && registries.insert(registry.to_owned())
                && self.logins(&registries).await?.contains_key(registry)
            {
                continue;
            }
            // Builds share steps, so a step may have used the session of another build that has ended.
            let may_pass = (base.is_some() && is_busy(&said)) || said.contains("no active session");
            if let Some(pause) = pauses.next().filter(|_| may_pass) {
                self.interruptible(tokio::time::sleep(pause)).await?;
                continue;
            }
            log.text.push(format!("{said}\n").as_bytes());
            let failure = match base.filter(|_| !said.contains("no space left on device")) {
                Some(image) => self.unavailable("the base image", &image, &said).await,
                None => self.diagnose(&error, text),
            };
            return Err(failure.with_output(log.text.finish()));
        }
    }

    fn options(&self, build: &Build, lease: &Resource) -> BuildImageOptions {
        BuildImageOptions {
            dockerfile: build.dockerfile.clone(),
            t: Some(lease.name.clone()),
            buildargs: Some(self.0.proxies.added_to(&build.args, &[]).into_iter().collect()),
            target: build.target.clone().unwrap_or_default(),
            nocache: build.rebuild,
            version: BuilderVersion::BuilderBuildKit,
            session: Some(self.unique()),
            forcerm: true,
            ..Default::default()
        }
    }

    fn diagnose(&self, error: &bollard::errors::Error, text: &str) -> Failure {
        let said = explain(error);
        let in_stream = matches!(error, bollard::errors::Error::DockerStreamError { .. });
        if (!in_stream && status(error) != Some(400)) || said.contains("no space left on device") {
            Failure::engine("build the image", error)
        } else if self.version().is_podman {
            let message = format!("{} could not build the image, which Docker may: {said}", self.version());
            Failure::new(Cause::Unsupported, message)
        } else if let Some(syntax) = dockerfile::newer_syntax(text, &said, self.version().has_modern_syntax()) {
            let message =
                format!("Docker {} is too old for {syntax} in a Dockerfile; upgrade it", self.version().engine);
            Failure::new(Cause::EngineTooOld, message)
        } else {
            Failure::new(Cause::BuildFailed, format!("the image does not build: {said}"))
        }
    }
}
