//! `image`: `raw/image/` keeps the index of the agent's image and of its started container, or why there is none.

use anyhow::Result;
use programgen_docker::{Failure, Image};
use programgen_tree::Tree;
use programgen_trial::Cause;
use programgen_trial::image::{AgentImage, CONTAINER_INDEX_FILE, IMAGE_FILE, INDEX_FILE, TREE};

use super::Collection;
use crate::image::{self, Indexed};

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
        let (image, mut users, workdir) = self.agent_setting().await?;
        users.sort();
        users.dedup();
        let indexed = image::index(self.host, &self.host.engine().await?, &image).await.map_err(failure_of)?;
        Ok((AgentImage { id: image.id.clone(), users, workdir, ..AgentImage::default() }, indexed))
    }

    /// `None` if the container would hold just what the image does.
    async fn index_agent_container(&self, image: &Tree) -> Result<Option<Indexed>, Failure> {
        if self.is_official_programbench() || !self.runner().await?.changes_at_start().await? {
            return Ok(None);
        }
        let read = async {
            let container = self.runner().await?.start_and_halt(self.task.tree()).await?;
            image::index_container(&container, image).await.map_err(failure_of)
        };
        self.turns.take(read).await.map(Some)
    }

    fn keep_index(&self, file: &str, Indexed { encoded, trees }: Indexed) -> Result<()> {
        self.evidence.lend(trees);
        self.evidence.write(file, encoded).map(drop)
    }

    /// The agent's image, its user in each step, and its working directory.
    async fn agent_setting(&self) -> Result<(Image, Vec<String>, String), Failure> {
        if self.is_official_programbench() {
            let image = self.official_image().await?;
            return Ok((image.clone(), vec![image.user.clone()], image.workdir.clone()));
        }
        let runner = self.runner().await?;
        let (user, workdir) = runner.agent_defaults().await?;
        let users = runner.plan().steps.iter().map(|step| step.agent.user.as_ref().unwrap_or(&user).clone()).collect();
        Ok((runner.agent_image().await?, users, workdir))
    }
}

/// Keeps the cause, if the engine gave the error.
fn failure_of(error: anyhow::Error) -> Failure {
    let from_engine = error.chain().find_map(|cause| cause.downcast_ref::<std::io::Error>()?.get_ref()?.downcast_ref());
    Failure::new(from_engine.map_or(Cause::HostFailed, |failure: &Failure| failure.cause), format!("{error:#}"))
}
