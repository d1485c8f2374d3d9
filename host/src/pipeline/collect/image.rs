//! Collects the need `image`. `raw/image/` gets the indexes of the agent's image and its started container, or the
//! reason why there are none.

use anyhow::Result;
use programgen_docker::Failure;
use programgen_tree::Tree;
use programgen_trial::Cause;
use programgen_trial::image::{AgentImage, CONTAINER_INDEX_FILE, IMAGE_FILE, INDEX_FILE, TREE};
use programgen_trials::Agent;

use super::Collection;
use crate::image;
use crate::image::Indexed;

impl Collection<'_> {
    pub(super) async fn image(&self) -> Result<()> {
        let described = match Box::pin(self.index_agent_image()).await {
            Ok((mut described, image)) => {
                if let Some(Ok(tree)) = image.trees.get(TREE) {
                    match Box::pin(self.index_agent_container(tree)).await {
                        Ok(None) => {}
                        Ok(Some(container)) => {
                            self.keep_index(CONTAINER_INDEX_FILE, container)?;
                            described.started = true;
                        }
                        Err(failure) => described.start_stopped = Some(failure.into()),
                    }
                }
                self.keep_index(INDEX_FILE, image)?;
                described
            }
            Err(failure) => AgentImage { stopped: Some(failure.into()), ..AgentImage::default() },
        };
        self.evidence.write_json(IMAGE_FILE, &described).map(drop)
    }

    async fn index_agent_image(&self) -> Result<(AgentImage, Indexed), Failure> {
        let Agent { image, mut users, workdir } = self.runner().await?.agent().await?;
        users.sort();
        users.dedup();
        let indexed =
            image::index(&self.host.progress, &self.host.engine().await?, &image).await.map_err(failure_of)?;
        Ok((AgentImage { id: image.id.clone(), users, workdir, ..AgentImage::default() }, indexed))
    }

    /// Returns `None` if starting the container would change no file of the image.
    async fn index_agent_container(&self, image: &Tree) -> Result<Option<Indexed>, Failure> {
        let read = async {
            let Some(container) = self.start_and_halt().await? else { return Ok(None) };
            image::index_container(&container, image).await.map(Some).map_err(failure_of)
        };
        self.scheduler.in_turn(read).await
    }

    fn keep_index(&self, file: &str, Indexed { encoded, trees }: Indexed) -> Result<()> {
        self.evidence.lend(trees);
        self.evidence.write(file, encoded).map(drop)
    }
}

/// Converts an error to a [`Failure`]. An error from the engine keeps its cause.
fn failure_of(error: anyhow::Error) -> Failure {
    let from_engine = error.chain().find_map(|cause| cause.downcast_ref::<std::io::Error>()?.get_ref()?.downcast_ref());
    Failure::new(from_engine.map_or(Cause::HostFailed, |failure: &Failure| failure.cause), format!("{error:#}"))
}
