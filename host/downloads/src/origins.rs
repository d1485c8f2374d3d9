//! The only code that reaches the network. It fetches from public addresses, and from the auditor's mirrors.

use std::collections::HashMap;
use std::error::Error;
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use hyper_util::client::proxy::matcher::Matcher;
use programgen_model::policy::Downloads;
use programgen_trial::downloads::{Obstacle, Request, Unanswered};
use reqwest::Client;
use url::{Host, Url};

use crate::download::Download;
use crate::message::{Head, Outgoing};
use crate::mirror::Mirror;
use crate::shelf::Shelves;
use crate::{address, hosts};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(20);
const SILENCE_TIMEOUT: Duration = Duration::from_secs(120);
/// The pauses before a failed request is tried again.
const PAUSES: [Duration; 2] = [Duration::from_millis(250), Duration::from_secs(1)];

#[derive(Clone, Copy)]
enum Route {
    Public,
    /// Through the proxy that the host's environment names.
    Proxy,
    Mirror,
}

/// The tasks of a batch share one of these, so that each body is fetched once and stored once.
pub struct Origins {
    allow_hosts: Vec<String>,
    pub(crate) max_bytes: u64,
    mirrors: Vec<Mirror>,
    proxies: Matcher,
    clients: [OnceLock<Result<Client, String>>; 3],
    pub(crate) fetched: Mutex<HashMap<Request, Download>>,
    pub(crate) shelves: Shelves,
}

impl Origins {
    /// The error names the setting that is invalid.
    pub fn new(policy: &Downloads) -> Result<Arc<Self>, String> {
        let host = |written: &String| {
            let pattern = written.trim().trim_end_matches('.').to_ascii_lowercase();
            let name = pattern.strip_prefix("*.").unwrap_or(&pattern);
            let is_name =
                !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-._".contains(&byte));
            is_name.then_some(pattern).ok_or_else(|| {
                format!("allow_hosts has {written:?}; write a host's name or `*.DOMAIN`, with no scheme, port or path")
            })
        };
        Ok(Arc::new(Self {
            allow_hosts: policy.allow_hosts.iter().map(host).collect::<Result<_, _>>()?,
            max_bytes: policy.max_mb.saturating_mul(1 << 20),
            mirrors: Mirror::all(&policy.mirror)?,
            proxies: Matcher::from_env(),
            clients: Default::default(),
            fetched: Mutex::default(),
            shelves: Shelves::default(),
        }))
    }

    pub(crate) fn mirrored(&self) -> impl Iterator<Item = &Url> {
        self.mirrors.iter().map(|mirror| &mirror.prefix)
    }

    /// With `has_secrets`, an empty list allows no host, since a request could carry a secret anywhere.
    pub(crate) fn require_listed(&self, host: &str, has_secrets: bool) -> Result<(), Unanswered> {
        let message = match self.allow_hosts.is_empty() {
            _ if hosts::is_listed(&self.allow_hosts, host) => return Ok(()),
            true if !has_secrets => return Ok(()),
            true => "a run with --env records only from the hosts in the policy's [downloads] allow_hosts",
            false => "the policy's [downloads] allow_hosts lacks that host",
        };
        Err(Unanswered::new(Obstacle::Refused, message))
    }

    /// Whether a fetch from this host could start.
    pub(crate) async fn look_up(&self, host: &str) -> Result<(), Unanswered> {
        if self.mirrored().any(|prefix| prefix.host_str() == Some(host)) {
            return Ok(());
        }
        let is_proxied = ["http", "https"].iter().any(|scheme| self.is_proxied(&format!("{scheme}://{host}/")));
        require_public(host, is_proxied).await
    }

    fn is_proxied(&self, url: &str) -> bool {
        url.parse().is_ok_and(|url| self.proxies.intercept(&url).is_some())
    }

    /// Sends one request, and follows no redirect: the client does, so each target is checked as a new request.
    pub(crate) async fn fetch(&self, request: &Outgoing) -> Result<(Head, reqwest::Response), Unanswered> {
        let mirrored = self.mirrors.iter().find_map(|mirror| Some((mirror, mirror.locate(&request.url)?)));
        let url = mirrored.as_ref().map_or(&request.url, |(_, url)| url);
        let route = match (&mirrored, self.is_proxied(&crate::without_login(url.as_str()))) {
            (Some(_), is_proxied) if !is_proxied || is_on_own_network(url) => Route::Mirror,
            (_, true) => Route::Proxy,
            (_, false) => Route::Public,
        };
        if mirrored.is_none() {
            require_public(url.host_str().unwrap_or_default(), matches!(route, Route::Proxy)).await?;
        }
        let client = self.client(route)?;
        let mut pauses = PAUSES.into_iter();
        let response = loop {
            let mut sending = client.request(request.method.clone(), url.clone()).headers(request.headers.clone());
            if !request.body.is_empty() {
                sending = sending.body(request.body.clone());
            }
            let trouble = match sending.send().await {
                Ok(response) if !matches!(response.status().as_u16(), 407 | 408 | 429 | 500..) => break response,
                Ok(response) => {
                    Unanswered::new(Obstacle::OriginDown, format!("the origin answers {}", response.status()))
                }
                Err(error) => origin_down(error),
            };
            tokio::time::sleep(pauses.next().ok_or(trouble)?).await;
        };
        let mut head = Head::new(response.status().as_u16(), response.headers());
        if let Some((mirror, url)) = mirrored {
            for (_, location) in head.headers.iter_mut().filter(|(name, _)| name == "location") {
                let target = url.join(location).ok().and_then(|to| crate::without_login(to.as_str()).parse().ok());
                if let Some(public) = target.and_then(|target| mirror.publish(&target)) {
                    *location = public.into();
                }
            }
        }
        Ok((head, response))
    }

    fn client(&self, route: Route) -> Result<&Client, Unanswered> {
        let make = || {
            let _already_installed = crate::cryptography().install_default();
            let builder = Client::builder()
                .redirect(reqwest::redirect::Policy::none())
                .connect_timeout(CONNECT_TIMEOUT)
                .read_timeout(SILENCE_TIMEOUT);
            let builder = match route {
                Route::Public => builder.no_proxy().dns_resolver(address::PublicOnly),
                Route::Proxy => builder,
                Route::Mirror => builder.no_proxy(),
            };
            builder.build().map_err(|error| format!("no HTTP client can be made: {}", root_cause(&error)))
        };
        let client = self.clients[route as usize].get_or_init(make);
        client.as_ref().map_err(|message| Unanswered::new(Obstacle::ProxyFailed, message))
    }
}

/// Behind a proxy, a machine may be unable to resolve outside names. The proxy then resolves them.
async fn require_public(host: &str, is_proxied: bool) -> Result<(), Unanswered> {
    match address::resolve(host).await {
        Err(failure) if failure.cause == Obstacle::OriginDown && is_proxied && !hosts::is_local(host) => Ok(()),
        resolved => resolved.map(drop),
    }
}

fn is_on_own_network(url: &Url) -> bool {
    match url.host() {
        Some(Host::Ipv4(own)) => !address::is_public(own.into(), &[]),
        Some(Host::Ipv6(own)) => !address::is_public(own.into(), &[]),
        Some(Host::Domain(name)) => hosts::is_local(name),
        None => false,
    }
}

/// The message leaves out the URL, which may be a mirror's and have a login.
pub(crate) fn origin_down(error: reqwest::Error) -> Unanswered {
    Unanswered::new(Obstacle::OriginDown, format!("the origin is down: {}", root_cause(&error.without_url())))
}

fn root_cause(error: &(dyn Error + 'static)) -> String {
    std::iter::successors(Some(error), |error| (*error).source()).last().unwrap_or(error).to_string()
}
