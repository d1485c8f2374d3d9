//! What `docker login` stored, in `config.json` or with a credential helper.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use bollard::BollardRequest;
use bollard::auth::DockerCredentials;
use docker_credential::{CredentialRetrievalError, DockerCredential};
use serde_json::Value;
use tokio::sync::{Mutex, oneshot};

use crate::registry::HUB;

/// The name under which `docker login` stores the default registry.
const HUB_KEY: &str = "https://index.docker.io/v1/";
/// A helper may be waiting for a passphrase that nobody will type.
const HELPER_TIMEOUT: Duration = Duration::from_secs(60);
/// How long a login is cached. Helpers are slow, but their tokens can expire during a long batch.
const KEPT_FOR: Duration = Duration::from_secs(300);

#[derive(Clone)]
pub(crate) enum Login {
    Anonymous,
    Found(Box<DockerCredentials>),
    /// The login could not be read, for this reason. A public image is still pulled.
    Unreadable(String),
}

pub(crate) struct Logins {
    config: String,
    known: Mutex<HashMap<String, (Instant, Login)>>,
}

impl Login {
    pub fn credentials(&self) -> Option<DockerCredentials> {
        match self {
            Self::Found(credentials) => Some(*credentials.clone()),
            Self::Anonymous | Self::Unreadable(_) => None,
        }
    }
}

impl Logins {
    pub fn new(config: &Value) -> Self {
        let mut config = config.as_object().cloned().unwrap_or_default();
        config.retain(|_, value| value != "");
        Self { config: Value::from(config).to_string(), known: Mutex::default() }
    }

    pub async fn of(&self, registry: &str) -> Login {
        let mut known = self.known.lock().await;
        if let Some((_, login)) = known.get(registry).filter(|(read, _)| read.elapsed() < KEPT_FOR) {
            return login.clone();
        }
        let server = if registry == HUB { HUB_KEY } else { registry }.to_owned();
        let config = self.config.clone();
        let (sender, answer) = oneshot::channel();
        // This is a plain thread, because the runtime would wait for a stuck helper when the process ends.
        let started = std::thread::Builder::new().spawn(move || sender.send(read(&config, server)).is_ok());
        let login = match (started, tokio::time::timeout(HELPER_TIMEOUT, answer).await) {
            (Err(error), _) => Login::Unreadable(error.to_string()),
            (_, Ok(Ok(login))) => login,
            _ => Login::Unreadable(format!("its credential helper gave no answer in {} s", HELPER_TIMEOUT.as_secs())),
        };
        known.insert(registry.into(), (Instant::now(), login.clone()));
        login
    }
}

fn read(config: &str, server: String) -> Login {
    use CredentialRetrievalError::{HelperCommunicationError, HelperFailure, NoCredentialConfigured};
    let found = docker_credential::get_credential_from_reader(config.as_bytes(), &server);
    let mut credentials = DockerCredentials { serveraddress: Some(server), ..Default::default() };
    match found {
        Ok(DockerCredential::IdentityToken(token)) => credentials.identitytoken = Some(token),
        Ok(DockerCredential::UsernamePassword(user, password)) => {
            (credentials.username, credentials.password) = (Some(user), Some(password));
        }
        Err(NoCredentialConfigured) => return Login::Anonymous,
        Err(HelperFailure { stdout, .. }) if stdout.contains("credentials not found") => return Login::Anonymous,
        // The helper's output is left out: it may contain a secret, and this message reaches the evidence.
        Err(HelperFailure { helper, .. }) => return Login::Unreadable(format!("`{helper} get` failed")),
        Err(HelperCommunicationError) => {
            return Login::Unreadable("the credential helper that config.json names does not start".into());
        }
        Err(error) => return Login::Unreadable(error.to_string()),
    }
    Login::Found(credentials.into())
}

/// bollard encodes the login header in standard base64. The engine expects URL-safe base64, and ignores a login
/// otherwise.
pub(crate) fn mend_login_header(mut request: BollardRequest) -> BollardRequest {
    if let Some(header) = request.headers_mut().get_mut("X-Registry-Auth")
        && let Ok(text) = header.to_str()
        && let Ok(mended) = text.replace('+', "-").replace('/', "_").parse()
    {
        *header = mended;
    }
    request
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[tokio::test]
    async fn a_login_goes_to_its_own_registry_alone() {
        let logins = Logins::new(&json!({
            "auths": {HUB_KEY: {"auth": "aHViOnA6dw=="}, "one.test:5000": {"identitytoken": "token"}},
            "credHelpers": {"two.test": "programgen-absent"},
            "credsStore": "",
        }));
        let hub = logins.of(HUB).await.credentials().unwrap();
        assert_eq!((hub.username.as_deref(), hub.password.as_deref()), (Some("hub"), Some("p:w")));
        assert_eq!(logins.of("one.test:5000").await.credentials().unwrap().identitytoken.as_deref(), Some("token"));
        assert!(matches!(logins.of("one.test").await, Login::Anonymous));
        assert!(matches!(logins.of("two.test").await, Login::Unreadable(why) if why.contains("does not start")));
    }
}
