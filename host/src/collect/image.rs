//! `image`: `raw/image/` keeps the index of the agent's image, or the reason why there is none.

use anyhow::Result;
use programgen_docker::{Failure, Image};
use programgen_trial::Cause;
use programgen_trial::image::{AgentImage, IMAGE_FILE, INDEX_FILE};

use super::Collection;
use crate::image::{self, Indexed};

impl Collection<'_> {
    pub(super) async fn image(&self) -> Result<()> {
        let described = match Box::pin(self.index_agent_image()).await {
            Ok((described, Indexed { encoded, trees })) => {
                self.evidence.write(INDEX_FILE, encoded)?;
                self.evidence.lend(trees);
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
        let indexed = image::index(self.host, &self.host.engine().await?, &image).await.map_err(|error| {
            let from_engine =
                error.chain().find_map(|cause| cause.downcast_ref::<std::io::Error>()?.get_ref()?.downcast_ref());
            Failure::new(from_engine.map_or(Cause::HostFailed, |failure: &Failure| failure.cause), format!("{error:#}"))
        })?;
        Ok((AgentImage { stopped: None, id: image.id.clone(), users, workdir }, indexed))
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
