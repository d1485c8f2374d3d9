//! Turns BuildKit's events into a plain log, and notes what was cached and which step failed.

use std::collections::HashMap;

use bollard::models::{BuildInfo, BuildInfoAux};
use programgen_trial::Built;

use crate::capped::Capped;
use crate::transfer::MAX_LOG_BYTES;

pub(crate) struct Log {
    pub text: Capped,
    pub built: Built,
    steps: HashMap<String, usize>,
    failed_step: String,
    /// The images that steps have asked for.
    images: Vec<String>,
}

impl Log {
    pub fn new() -> Self {
        let text = Capped::new(MAX_LOG_BYTES);
        Self { text, built: Built::Fresh, steps: HashMap::new(), failed_step: String::new(), images: Vec::new() }
    }

    pub fn note(&mut self, event: BuildInfo) {
        let line = event.stream.unwrap_or_default();
        self.text.push(line.as_bytes());
        // Podman reports a cached step in this form.
        if line.starts_with("--> Using cache") {
            self.built = Built::Cached;
        }
        let Some(BuildInfoAux::BuildKit(status)) = event.aux else { return };
        let can_go_stale = |step: &str| ["RUN ", "ADD "].iter().any(|verb| action(step).starts_with(verb));
        if status.vertexes.iter().any(|step| step.cached && can_go_stale(&step.name)) {
            self.built = Built::Cached;
        }
        for step in status.vertexes.iter().filter(|step| step.started.is_some()) {
            let next = self.steps.len() + 1;
            let number = *self.steps.entry(step.digest.clone()).or_insert(next);
            if number == next {
                self.text.push(format!("#{number} {}\n", step.name).as_bytes());
                self.images.extend(wanted_image(&step.name).map(str::to_owned));
            }
            if !step.error.is_empty() && !step.error.contains("context canceled") {
                self.text.push(format!("#{number} ERROR: {}\n", step.error).as_bytes());
                self.failed_step.clone_from(&step.name);
            }
        }
        status.logs.iter().for_each(|log| self.text.push(&log.msg));
    }

    /// The image that could not be fetched, if that is why the build ended with this error.
    pub fn unfetched_image(&self, error: &str) -> Option<String> {
        // The containerd store fetches an image's layers only in the first step that needs them.
        let in_later_step = || {
            let is_named = |image: &&String| error.contains(crate::registry::registry_of(image));
            self.images.iter().find(is_named).or(self.images.first()).filter(|_| error.contains("httpReadSeeker"))
        };
        wanted_image(&self.failed_step).map(str::to_owned).or_else(|| in_later_step().cloned())
    }
}

/// Returns a step's name without its prefix, such as `[2/3] `.
fn action(step: &str) -> &str {
    step.strip_prefix('[').and_then(|rest| rest.split_once("] ")).map_or(step, |(_, action)| action)
}

/// The image that a step fetches, if that is what it does.
fn wanted_image(step: &str) -> Option<&str> {
    let starts = ["load metadata for ", "resolve image config for ", "FROM "];
    let name = starts.into_iter().find_map(|start| action(step).strip_prefix(start))?;
    Some(name.trim_start_matches("docker-image://"))
}
