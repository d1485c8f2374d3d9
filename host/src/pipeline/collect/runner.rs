//! Chooses how a task runs. That follows from its form, not from its kind.

use std::sync::{Arc, Mutex, PoisonError};

use programgen_docker::Result;
use programgen_model::Policy;
use programgen_model::task::Form;
use programgen_tree::{Tree, paths};
use programgen_trials::{HarborRunner, OfficialRunner, Options, Runner};

use super::Collection;
use crate::pipeline::host::Host;
use crate::pipeline::settings::Settings;

impl Collection<'_> {
    /// Returns this task's runner. All trials share it, so each image is built once.
    pub(super) async fn runner(&self) -> Result<&dyn Runner> {
        let runner = self.runner.get_or_init(|| self.runner_for(self.task.tree())).await;
        runner.as_deref().map_err(Clone::clone)
    }

    pub(super) async fn runner_for(&self, task: &Tree) -> Result<Box<dyn Runner>> {
        if !self.is_official_programbench() {
            let options = Options {
                outside_solution: self.external.solution.clone(),
                watch_network: self.downloads.is_some(),
                ..self.host.trial_options(&self.task.path.name, self.settings, self.policy)
            };
            return Ok(Box::new(HarborRunner::new(self.host.engine().await?, task.clone(), options)?));
        }
        Ok(Box::new(OfficialRunner {
            engine: self.host.engine().await?,
            image_name: self.official_image_name(),
            suite: self.ask_programbench("official-suite", &()).await,
            archives: self.trees().remove("blobs").transpose()?.unwrap_or_else(|| task.clone()),
            allow_network: self.settings.options.allow_network,
        }))
    }

    /// Whether the task is a folder as ProgramBench publishes it, and not one in Harbor's form.
    pub(super) fn is_official_programbench(&self) -> bool {
        self.run.task.kind == programgen_model::Kind::Programbench
            && Form::of(|path| self.task.tree().is_file(path)) == Form::Official
    }

    /// The name that the SDK gives an official folder's image, unless `--image` names another.
    fn official_image_name(&self) -> String {
        let organisation = std::env::var("PROGRAMBENCH_DOCKER_ORG").unwrap_or_else(|_| "programbench".into());
        let task = paths::file_name(&self.task.path.name).replace("__", "_1776_");
        self.settings.options.image.clone().unwrap_or(format!("{organisation}/{task}:task_cleanroom_v6"))
    }
}

impl Host {
    /// Makes a runner for a Harbor task. `policy` is the task's effective policy, and `name` labels its progress.
    pub(crate) async fn harbor_runner(
        self: &Arc<Self>,
        name: &str,
        task: &Tree,
        settings: &Settings,
        policy: &Policy,
    ) -> Result<HarborRunner> {
        HarborRunner::new(self.engine().await?, task.clone(), self.trial_options(name, settings, policy))
    }

    fn trial_options(self: &Arc<Self>, name: &str, settings: &Settings, policy: &Policy) -> Options {
        let host = Arc::downgrade(self);
        let name = name.to_owned();
        let shown = Mutex::new((Vec::new(), None));
        // Parallel trials pass through the same stages, so each stage is shown only the first time.
        let progress = move |doing: &str| {
            let (said, current) = &mut *shown.lock().unwrap_or_else(PoisonError::into_inner);
            if let Some(host) = host.upgrade().filter(|_| !said.contains(&doing.to_owned())) {
                said.push(doing.to_owned());
                *current = Some(host.progress.step(format!("{name}: {doing}")));
            }
        };
        Options {
            env: settings.env.clone(),
            build_args: settings.build_args.clone(),
            image: settings.options.image.clone(),
            solution: settings.solution.clone(),
            allow_network: settings.options.allow_network,
            solution_network: policy.controls.solution_network,
            cache_images: self.docker.caches_images(),
            rebuild: settings.rebuild,
            progress: Some(Arc::new(progress)),
            ..Options::default()
        }
    }
}
