//! Collects the need `review`: one conversation for each batch of tests, then one about the whole suite.

use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::Result;
use futures_util::StreamExt;
use programgen_tree::Trees;
use serde::Deserialize;
use serde_json::json;

use super::Collection;
use crate::review::{COMPONENT, Cache, FOLDER, Question, Reviewer, Screen, Session};

const DEFAULT_CONCURRENCY: u32 = 4;

#[derive(Deserialize)]
struct Plan {
    inputs: BTreeMap<String, String>,
    questions: Vec<Question>,
}

impl Collection<'_> {
    pub(super) async fn review(&self) -> Result<()> {
        match self.converse().await {
            Ok(()) => Ok(()),
            Err(error) => {
                let cause = programgen_tree::without_local_paths(&format!("{error:#}"));
                self.evidence.write(&format!("{FOLDER}/stopped.txt"), cause).map(drop)
            }
        }
    }

    async fn converse(&self) -> Result<()> {
        let host = self.host;
        let review = &self.settings.policy.review;
        let trees = self.trees();
        let reviewer = Reviewer::new(review)?;
        let Plan { inputs, questions } = host.tool(COMPONENT, "review-plan", review, &trees).await?;
        let cache =
            Cache::new(inputs, reviewer.identity(review), crate::BUILD, host.registry.named(COMPONENT)?.digest)?;
        self.evidence.write_json(&format!("{FOLDER}/key.json"), &cache)?;
        let budget = Duration::try_from_secs_f64(self.policy.agent.timeout_sec)?;
        let screen: Screen = Box::new(move |answer| {
            Box::pin(async move { host.tool(COMPONENT, "review-screen", &answer, &Trees::new()).await })
        });
        let session = Session::new(screen, &host.cancel, self.evidence, reviewer, cache, budget);

        let ask = async |question: &Question, of: &str| {
            let _step = host.progress.step(format!("reviewing {}{of}", question.name));
            session.ask(question).await
        };
        let of = format!(" ({} in all)", questions.len());
        let asking =
            futures_util::stream::iter(&questions).map(async |question| (&question.name, ask(question, &of).await));
        let ended: Vec<_> =
            asking.buffer_unordered(review.concurrency.unwrap_or(DEFAULT_CONCURRENCY) as usize).collect().await;
        let mut answers = BTreeMap::new();
        for (name, ended) in ended {
            if let Some(answer) = ended? {
                answers.insert(name, answer);
            }
        }
        if answers.len() == questions.len() {
            let answered = json!({"review": review, "answers": answers});
            if let Some(question) = host.tool(COMPONENT, "review-cross-suite", &answered, &trees).await? {
                ask(&question, "").await?;
            }
        }
        Ok(())
    }
}
