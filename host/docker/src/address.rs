//! Finds the engine that the `docker` command would use.

use programgen_tree::Digest;
use programgen_trial::Cause;
use serde_json::Value;

use crate::client::{ClientSettings, variable};
use crate::{Failure, Result};

const DEFAULT: &str = "unix:///var/run/docker.sock";

/// `DOCKER_HOST`, else the current context's endpoint, else the default socket.
pub fn engine_address() -> Result<String> {
    let client = ClientSettings::of_user();
    variable("DOCKER_HOST").map_or_else(|| context_address(client, variable("DOCKER_CONTEXT").as_deref()), Ok)
}

fn context_address(client: &ClientSettings, chosen: Option<&str>) -> Result<String> {
    let name = chosen.or(client.config["currentContext"].as_str()).unwrap_or_default();
    if matches!(name, "" | "default") {
        return Ok(DEFAULT.into());
    }
    let meta = std::fs::read(client.folder.join("contexts/meta").join(Digest::of(name).hex()).join("meta.json"));
    let meta: Value = meta.ok().and_then(|bytes| serde_json::from_slice(&bytes).ok()).unwrap_or_default();
    meta["Endpoints"]["docker"]["Host"].as_str().map(str::to_owned).ok_or_else(|| {
        let source = if chosen.is_some() { "DOCKER_CONTEXT" } else { "Docker's config.json" };
        let advice = "`docker context ls` shows those that there are";
        Failure::new(Cause::NoDocker, format!("{source} names the context `{name}`, which was not found; {advice}"))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_current_context_names_the_engine_unless_another_is_chosen() {
        let folder = tempfile::tempdir().unwrap();
        let meta = folder.path().join("contexts/meta").join(Digest::of("desktop").hex());
        std::fs::create_dir_all(&meta).unwrap();
        std::fs::write(folder.path().join("config.json"), r#"{"currentContext": "desktop"}"#).unwrap();
        let client = ClientSettings::read(folder.path().into());
        assert!(context_address(&client, None).unwrap_err().message.contains("config.json names the context"));

        std::fs::write(meta.join("meta.json"), r#"{"Endpoints": {"docker": {"Host": "unix:///d.sock"}}}"#).unwrap();
        assert_eq!(context_address(&client, None).unwrap(), "unix:///d.sock");
        assert_eq!(context_address(&client, Some("default")).unwrap(), DEFAULT);
        assert!(context_address(&client, Some("desktpo")).unwrap_err().message.contains("DOCKER_CONTEXT names"));
    }
}
