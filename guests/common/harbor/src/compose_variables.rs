//! The variables that Harbor gives Compose, and those that Compose files for its earlier versions expect.

use crate::{Environment, MAIN_SERVICE};

/// Stands for the folder of the task's Compose file.
pub const CONTEXT_DIR: &str = "CONTEXT_DIR";

/// The variables of Harbor's own templates that it may leave unset. Compose then takes them to be empty.
pub const MAY_BE_UNSET: [&str; 3] = ["CPUS", "MEMORY", "TEST_DIR"];

/// A variable that Harbor sets, whatever the task or the host says. [`CONTEXT_DIR`] and the logs' are not among them.
pub fn of_environment(config: &Environment, name: &str) -> Option<String> {
    match name {
        "MAIN_IMAGE_NAME" => Some(MAIN_SERVICE.to_owned()),
        "PREBUILT_IMAGE_NAME" => config.docker_image.clone(),
        "CPUS" => config.cpus.map(|cpus| cpus.to_string()),
        "MEMORY" => config.memory_mb.map(|megabytes| format!("{megabytes}M")),
        _ => None,
    }
}

/// A folder below `/logs`. Harbor sets its variables only when it is run with `--ek auto_mounting=true`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct LogFolder {
    name: &'static str,
    host_variable: &'static str,
    container_variable: &'static str,
}

impl LogFolder {
    const ALL: [Self; 3] = [
        Self { name: "agent", host_variable: "HOST_AGENT_LOGS_PATH", container_variable: "ENV_AGENT_LOGS_PATH" },
        Self { name: "artifacts", host_variable: "HOST_ARTIFACTS_PATH", container_variable: "ENV_ARTIFACTS_PATH" },
        Self {
            name: "verifier",
            host_variable: "HOST_VERIFIER_LOGS_PATH",
            container_variable: "ENV_VERIFIER_LOGS_PATH",
        },
    ];

    /// Its path in the container of `main`.
    pub fn path(self) -> String {
        format!("/logs/{}", self.name)
    }

    /// What stands in for its path on the host. Nothing is ever mounted from there.
    fn source(self) -> String {
        format!("/harbor-trial/{}", self.name)
    }

    /// The value of one of the folders' variables.
    pub fn variable(name: &str) -> Option<String> {
        Self::ALL.into_iter().find_map(|folder| {
            let of_host = (name == folder.host_variable).then(|| folder.source());
            of_host.or_else(|| (name == folder.container_variable).then(|| folder.path()))
        })
    }

    /// The folder that a mount's source stands for, once [`LogFolder::variable`] has filled it in.
    pub fn of_source(source: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|folder| folder.source() == source.trim_end_matches('/'))
    }

    /// The folders' variable that makes up a whole side of a `SOURCE:TARGET` mount. If it is unset, Compose refuses the
    /// empty side.
    pub fn variable_in(mount: &str) -> Option<&str> {
        mount.split(':').find_map(|side| {
            let name = side.strip_prefix("${").map_or(side.strip_prefix('$'), |inside| inside.strip_suffix('}'))?;
            Self::variable(name).map(|_| name)
        })
    }
}
