//! The `docker` command's own settings, in `DOCKER_CONFIG` or `~/.docker`.

use std::path::PathBuf;
use std::sync::OnceLock;
use std::{env, fs, io};

use serde_json::Value;

#[derive(Default)]
pub(crate) struct ClientSettings {
    pub folder: PathBuf,
    /// `config.json`; null if there is none.
    pub config: Value,
}

impl ClientSettings {
    pub fn of_user() -> &'static Self {
        static SETTINGS: OnceLock<ClientSettings> = OnceLock::new();
        let folder = variable("DOCKER_CONFIG").map(PathBuf::from).or_else(|| Some(env::home_dir()?.join(".docker")));
        SETTINGS.get_or_init(|| folder.map(Self::read).unwrap_or_default())
    }

    /// Like `docker`, it warns of a file that it can't read, and goes on without it.
    pub fn read(folder: PathBuf) -> Self {
        let file = folder.join("config.json");
        let config = fs::read(&file).and_then(|bytes| match bytes.trim_ascii() {
            [] => Ok(Value::Null),
            json => Ok(serde_json::from_slice(json)?),
        });
        let config = config.unwrap_or_else(|error| {
            if error.kind() != io::ErrorKind::NotFound {
                tracing::warn!(
                    "{} can't be read, so its context, logins and proxies are unused: {error}",
                    file.display()
                );
            }
            Value::Null
        });
        Self { folder, config }
    }
}

/// An empty variable counts as unset.
pub(crate) fn variable(name: &str) -> Option<String> {
    env::var(name).ok().filter(|value| !value.is_empty())
}
