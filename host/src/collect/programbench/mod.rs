//! The controls of a ProgramBench task. Each is a workspace that goes through the task's consumer: its own
//! `tests/test.sh`, or the SDK's steps for an official folder.

mod reference;
pub mod sdk;
pub mod submissions;

use programgen_docker::{Failure, Image, Provided, Result, Run, Submission, Work};
use programgen_record::programbench::{REFERENCE_FILE, REFERENCE_MOUNT, Reference};
use programgen_tree::{Tree, paths};
use programgen_trial::Cause;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use self::sdk::Sdk;
use super::Collection;

const COMPONENT: &str = "programbench";

/// What the component reads from the catalog, the descriptor and the record.
#[derive(Deserialize)]
struct Plan {
    official: bool,
    /// For an official folder, each graded branch with its archive's path.
    branches: Vec<(String, String)>,
    /// The most active tests in one branch.
    largest_branch: usize,
    guard_hashes: Vec<String>,
    reference: Option<Reference>,
}

/// Grades workspaces for one task.
pub struct Consumer<'a> {
    collection: &'a Collection<'a>,
    plan: Plan,
}

impl Collection<'_> {
    /// Runs one of `gold`, `rerun`, `dummy`, `empty`, `hash-guard` and `denominator`.
    pub(super) async fn programbench_control(&self, name: &str) -> Run {
        let mut found = None;
        let ran = async { self.programbench_consumer().await?.control(name, &mut found).await };
        let mut run = Box::pin(ran).await.unwrap_or_else(Run::from);
        run.files
            .extend(found.and_then(|found| Some((REFERENCE_FILE.into(), serde_json::to_vec_pretty(&found).ok()?))));
        run
    }

    pub async fn programbench_consumer(&self) -> Result<Consumer<'_>> {
        Ok(Consumer { collection: self, plan: self.ask_programbench("plan", &()).await? })
    }

    /// Whether the task is a folder as ProgramBench publishes it, and not one in Harbor's form.
    pub fn is_official_programbench(&self) -> bool {
        self.kind == programgen_model::Kind::Programbench && !self.task.tree().is_file("task.toml")
    }

    /// The name that the SDK gives an official folder's image, unless `--image` names another.
    pub fn official_image_name(&self) -> String {
        let organisation = std::env::var("PROGRAMBENCH_DOCKER_ORG").unwrap_or_else(|_| "programbench".into());
        let task = paths::file_name(&self.task.path.name).replace("__", "_1776_");
        self.settings.options.image.clone().unwrap_or(format!("{organisation}/{task}:task_cleanroom_v6"))
    }

    pub async fn official_image(&self) -> Result<Image> {
        self.host.engine().await?.image(&self.official_image_name()).await
    }

    async fn ask_programbench<R: DeserializeOwned + Send + 'static>(
        &self,
        operation: &'static str,
        arguments: &impl Serialize,
    ) -> Result<R> {
        let answer = self.host.tool(COMPONENT, operation, arguments, &self.trees()).await;
        answer.map_err(|error| Failure::new(Cause::InvalidTask, format!("{error:#}")))
    }
}

impl Consumer<'_> {
    pub fn is_official(&self) -> bool {
        self.plan.official
    }

    /// Grades any files as the submitted workspace. Whatever goes wrong is part of the answer.
    pub async fn grade(&self, workspace: &Tree, mount: Option<Provided>) -> Run {
        let graded = async {
            if self.plan.official {
                return Ok(self.sdk().await?.grade(workspace, mount.as_ref()).await);
            }
            // Doing nothing leaves the image's workspace as it is, which is more than an emptied one has to offer.
            let work = match workspace.entries().next() {
                None => Work::Nothing,
                Some(_) => Work::Script { files: submissions::as_solution(workspace)?, script: "solve.sh".into() },
            };
            Ok::<_, Failure>(self.collection.trial(Submission { work, mount }).await)
        };
        Box::pin(graded).await.unwrap_or_else(Run::from)
    }

    async fn control(&self, name: &str, found: &mut Option<Reference>) -> Result<Run> {
        let (workspace, mount) = match name {
            "gold" | "rerun" => {
                let files = self.reference(self.collection.settings.oracle_override.as_deref(), found).await?;
                (submissions::gold(), Some(Provided { files, target: REFERENCE_MOUNT.into() }))
            }
            "dummy" => (submissions::dummy(), None),
            "empty" => (Tree::empty(), None),
            "hash-guard" => (submissions::hash_guard(&self.reference(None, found).await?)?, None),
            "denominator" => {
                let calls = (self.plan.largest_branch / 2).max(1);
                (submissions::partial(&self.reference(None, found).await?, calls)?, None)
            }
            _ => return Err(Failure::new(Cause::Unsupported, format!("a programbench task has no {name} control"))),
        };
        Ok(self.grade(&workspace, mount).await)
    }

    async fn sdk(&self) -> Result<Sdk> {
        let Collection { host, task, settings, .. } = self.collection;
        let blobs = self.collection.trees().remove("blobs").transpose()?;
        Ok(Sdk {
            engine: host.engine().await?,
            image: self.collection.official_image().await?,
            branches: self.plan.branches.clone(),
            archives: blobs.unwrap_or_else(|| task.tree().clone()),
            guard_hashes: self.plan.guard_hashes.clone(),
            allow_network: settings.options.allow_network,
        })
    }
}
