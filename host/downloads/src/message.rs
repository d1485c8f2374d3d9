//! Chooses what of a request is forwarded and matched on, and what of a response is kept.

use bytes::Bytes;
use hyper::header::{HeaderName, HeaderValue};
use hyper::{HeaderMap, Method};
use programgen_tree::Digest;
use programgen_trial::downloads::Request;
use url::Url;

use crate::secrets::{Secrets, hide_in_url, is_credential};

/// These headers choose a response. Conditional ones are dropped, so that every recorded response is whole.
const MATCHED: [&str; 5] = ["accept", "content-encoding", "content-type", "git-protocol", "range"];
const CREDENTIALS: [&str; 4] = ["authorization", "cookie", "private-token", "x-api-key"];
/// These headers describe one connection, one moment or the path to the origin.
const NOT_KEPT: &str = "age alt-svc connection date keep-alive proxy-connection strict-transport-security trailer \
    transfer-encoding upgrade via";
/// A response's header may hold a credential if its name has one of these words.
const CREDENTIAL_WORDS: [&str; 6] = ["auth", "cookie", "key", "secret", "session", "token"];

/// A request as it goes to the origin.
pub struct Outgoing {
    pub method: Method,
    pub url: Url,
    pub headers: HeaderMap,
    pub body: Bytes,
}

impl Outgoing {
    /// Keeps only the headers that a download needs, since any other could carry an upload.
    pub fn new(method: Method, url: Url, sent: &HeaderMap, body: Bytes) -> Self {
        let names = MATCHED.into_iter().chain(CREDENTIALS).chain(["user-agent"]);
        let headers = names.filter_map(|name| Some((HeaderName::from_static(name), sent.get(name)?.clone())));
        Self { method, url, headers: headers.collect(), body }
    }

    /// A recorded request, to be sent again. `None` if the recording has no request that the proxy could have sent.
    pub fn again(request: &Request, url: &str, body: Bytes) -> Option<Self> {
        let agent = concat!("programgen/", env!("CARGO_PKG_VERSION"));
        let headers = request.headers.iter().map(|(name, value)| (name.as_str(), value.as_str()));
        // Some hosts of git answer only to git.
        let is_git = url.ends_with("git-upload-pack");
        let headers = header_map(headers.chain([("user-agent", if is_git { "git/2" } else { agent })]));
        let outgoing = Self::new(request.method.parse().ok()?, url.parse().ok()?, &headers, body);
        Some(outgoing).filter(Self::is_download)
    }

    pub fn is_download(&self) -> bool {
        match self.method {
            Method::GET | Method::HEAD => self.body.is_empty(),
            Method::POST => {
                crate::git::is_addressed(&self.url, &self.headers) && crate::git::is_fetch(&self.headers, &self.body)
            }
            _ => false,
        }
    }

    pub fn key(&self, secrets: &dyn Secrets) -> Request {
        let text = |name: &str| Some((name.to_owned(), secrets.mask(self.headers.get(name)?.to_str().ok()?)));
        let url = hide_in_url(self.url.as_str(), secrets);
        Request {
            credential: !self.credentials().is_empty() || url != self.url.as_str(),
            url,
            method: self.method.to_string(),
            headers: MATCHED.into_iter().filter_map(text).filter(|(_, value)| value != "*/*").collect(),
            body: (!self.body.is_empty()).then(|| Digest::of(&self.body).to_string()),
        }
    }

    /// The credentials in the headers and the query, without a scheme such as `Bearer`.
    pub fn credentials(&self) -> Vec<String> {
        let headers = CREDENTIALS.into_iter().filter_map(|name| self.headers.get(name));
        let last_word =
            |value: &HeaderValue| String::from_utf8_lossy(value.as_bytes()).rsplit(' ').next().map(String::from);
        let in_query = self.url.query_pairs().filter(|(name, _)| is_credential(name)).map(|(_, value)| value.into());
        headers.filter_map(last_word).chain(in_query).collect()
    }
}

/// A response's status and headers.
#[derive(Clone)]
pub struct Head {
    pub status: u16,
    pub headers: Vec<(String, String)>,
}

impl Head {
    pub fn new(status: u16, received: &HeaderMap) -> Self {
        let is_kept = |name: &str| {
            name == "www-authenticate"
                || !(NOT_KEPT.split_whitespace().any(|dropped| dropped == name)
                    || CREDENTIAL_WORDS.iter().any(|word| name.contains(word)))
        };
        let headers = received.iter().filter(|(name, _)| is_kept(name.as_str()));
        let text = |(name, value): (&HeaderName, &HeaderValue)| {
            (name.to_string(), String::from_utf8_lossy(value.as_bytes()).into_owned())
        };
        Self { status, headers: headers.map(text).collect() }
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.iter().find(|(own, _)| own == name).map(|(_, value)| value.as_str())
    }

    /// The headers as a recording keeps them.
    pub fn hidden(&self, secrets: &dyn Secrets) -> Vec<(String, String)> {
        let hide = |(name, value): &(String, String)| {
            (name.clone(), if name == "location" { hide_in_url(value, secrets) } else { secrets.mask(value) })
        };
        self.headers.iter().map(hide).collect()
    }
}

/// Leaves out what is no valid header.
pub fn header_map<'a>(pairs: impl Iterator<Item = (&'a str, &'a str)>) -> HeaderMap {
    let parse =
        |(name, value): (&str, &str)| Some((name.parse().ok()?, HeaderValue::from_bytes(value.as_bytes()).ok()?));
    pairs.filter_map(parse).collect::<Vec<(HeaderName, _)>>().into_iter().collect()
}
