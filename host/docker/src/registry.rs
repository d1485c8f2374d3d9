//! Finds an image's registry and explains its errors. Only the engine talks to a registry.

use std::collections::{BTreeSet, HashMap};
use std::time::Duration;

use bollard::auth::DockerCredentials;
use programgen_dockerfiles::dockerfile::Dockerfile;
use programgen_trial::Cause;

use crate::login::Login;
use crate::{Engine, Failure, Result, dockerfile};

/// The default registry, under the name that BuildKit uses when it asks for a login.
pub(crate) const HUB: &str = "registry-1.docker.io";

/// The waits before each further try at a busy registry.
pub(crate) const PAUSES: [Duration; 3] = [Duration::from_secs(1), Duration::from_secs(3), Duration::from_secs(9)];

pub(crate) fn registry_of(reference: &str) -> &str {
    match reference.split_once('/') {
        Some(("docker.io" | "index.docker.io", _)) => HUB,
        Some((first, _)) if first.contains(['.', ':']) || first == "localhost" => first,
        _ => HUB,
    }
}

/// Whether a registry answered 429 or 5xx. The engine passes that on as text alone.
pub(crate) fn is_busy(said: &str) -> bool {
    let mut words = said.split_whitespace().map(|word| word.trim_matches([':', ',', '(', ')']));
    words.any(|word| word == "toomanyrequests" || matches!(word.parse(), Ok(429 | 500..=599_u16)))
}

fn wants_login(said: &str) -> bool {
    let said = said.to_lowercase();
    ["unauthorized", "authoriz", "denied", "forbidden", "no basic auth"].iter().any(|word| said.contains(word))
}

impl Engine {
    /// Lists the registries of the images that a Dockerfile names without a variable and that the engine lacks.
    pub(crate) async fn registries(&self, text: &str) -> BTreeSet<String> {
        let mut registries = BTreeSet::new();
        for reference in dockerfile::outside_images(&Dockerfile::parse(text.as_bytes())).unwrap_or_default() {
            if !matches!(self.local_image(&reference).await, Ok(Some(_))) {
                registries.insert(registry_of(&reference).to_owned());
            }
        }
        registries
    }

    pub(crate) async fn logins(&self, registries: &BTreeSet<String>) -> Result<HashMap<String, DockerCredentials>> {
        let mut logins = HashMap::new();
        for registry in registries {
            let login = self.interruptible(self.0.logins.of(registry)).await?;
            logins.extend(login.credentials().map(|credentials| (registry.clone(), credentials)));
        }
        Ok(logins)
    }

    /// Makes the failure for an image that could not be pulled. `title` names the image, and `said` is the engine's
    /// error.
    pub(crate) async fn unavailable(&self, title: &str, reference: &str, said: &str) -> Failure {
        let fetch = format!("fetch it with `docker pull {reference}` or `docker load`");
        let advice = match self.0.logins.of(registry_of(reference)).await {
            Login::Unreadable(why) => format!("the login for its registry was not used: {why}"),
            _ if is_busy(said) => format!("its registry is busy after {} tries; try again later", PAUSES.len() + 1),
            Login::Anonymous if wants_login(said) => format!("check its name, run `docker login`, or {fetch}"),
            Login::Found(_) if wants_login(said) => "check its name, and that your login may read it".into(),
            _ => fetch,
        };
        let message = format!("{title} {reference} is not here and can't be pulled ({said}); {advice}");
        Failure::new(Cause::ImageUnavailable, message)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_first_part_like_a_host_names_a_registry() {
        for reference in ["python:3.12", "team/tool:1.0", "docker.io/library/debian", "a@sha256:00"] {
            assert_eq!(registry_of(reference), HUB);
        }
        assert_eq!(["a.test/b/c", "a:1/b", "localhost/b"].map(registry_of), ["a.test", "a:1", "localhost"]);
    }

    #[test]
    fn a_status_is_told_from_a_port_or_a_tag() {
        let busy = [
            "unexpected status from HEAD request to https://a.test/v2/b/manifests/1: 429 Too Many Requests",
            "toomanyrequests: slow down",
            "received unexpected HTTP status: 503 Service Unavailable",
            "error parsing HTTP 429 response body: unexpected end of JSON input",
        ];
        assert!(busy.into_iter().all(is_busy));
        assert!(!["a.test:500/b:503: not found", "status: 401 Unauthorized"].into_iter().any(is_busy));
    }
}
