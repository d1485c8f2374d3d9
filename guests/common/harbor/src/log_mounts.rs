//! The variables with which Compose files for earlier versions of Harbor mount its log folders.

/// Harbor sets these only when it is run with `--ek auto_mounting=true`.
pub const VARIABLES: [&str; 6] = [
    "HOST_VERIFIER_LOGS_PATH",
    "HOST_AGENT_LOGS_PATH",
    "HOST_ARTIFACTS_PATH",
    "ENV_VERIFIER_LOGS_PATH",
    "ENV_AGENT_LOGS_PATH",
    "ENV_ARTIFACTS_PATH",
];

/// The log variable that makes up a whole side of a `SOURCE:TARGET` mount. If it is unset, Compose refuses the empty
/// side.
pub fn variable_in(mount: &str) -> Option<&'static str> {
    mount.split(':').find_map(|side| {
        let name = side.strip_prefix("${").map_or(side.strip_prefix('$'), |inside| inside.strip_suffix('}'))?;
        VARIABLES.into_iter().find(|known| *known == name)
    })
}

/// Why such a mount stops a trial, and what to do.
pub fn complaint(variable: &str) -> String {
    format!(
        "Harbor 0.26.0 can't start a service that mounts ${{{variable}}}, since it sets that variable only with \
         `--ek auto_mounting=true`; remove the mount, as Harbor collects /logs by itself"
    )
}
