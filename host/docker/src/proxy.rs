//! The `proxies` of Docker's `config.json`. Builds get them, and so do containers while they are online.

use std::collections::BTreeMap;
use std::net::IpAddr;
use std::sync::atomic::Ordering;

use serde_json::Value;

use crate::client::ClientSettings;
use crate::{Container, engine_address};

const KEYS: [(&str, &str); 4] =
    [("httpProxy", "HTTP_PROXY"), ("httpsProxy", "HTTPS_PROXY"), ("ftpProxy", "FTP_PROXY"), ("allProxy", "ALL_PROXY")];
const NO_PROXY: &str = "NO_PROXY";
/// These hosts bypass the proxy. It couldn't reach a server that a task starts for itself, and the task would be
/// blamed.
const LOOPBACK: &str = "localhost,127.0.0.1,::1";

pub(crate) struct Proxies {
    addresses: Vec<(&'static str, String)>,
    direct: String,
}

impl Proxies {
    /// Reads the proxies for the engine at this address, or else the default proxies.
    pub fn new(config: &Value, engine: &str) -> Self {
        let chosen = config["proxies"].get(engine).unwrap_or(&config["proxies"]["default"]);
        let set = |key: &str| chosen[key].as_str().filter(|value| !value.is_empty());
        Self {
            addresses: KEYS.iter().filter_map(|(key, name)| Some((*name, set(key)?.to_owned()))).collect(),
            direct: set("noProxy").into_iter().chain([LOOPBACK]).collect::<Vec<_>>().join(","),
        }
    }

    /// Adds the proxy variables that `own` doesn't set. `peers` are more hosts that bypass the proxy.
    pub fn added_to(&self, own: &BTreeMap<String, String>, peers: &[String]) -> BTreeMap<String, String> {
        let mut all = own.clone();
        let direct = [std::slice::from_ref(&self.direct), peers].concat().join(",");
        let direct = (!self.addresses.is_empty()).then_some((NO_PROXY, direct));
        for (name, value) in self.addresses.iter().cloned().chain(direct) {
            let spellings = [name.to_owned(), name.to_lowercase()];
            if !spellings.iter().any(|spelling| own.contains_key(spelling)) {
                all.extend(spellings.map(|spelling| (spelling, value.clone())));
            }
        }
        all
    }

    /// Lists each proxy address with its variable's name. Parts that programs print alone, such as the password, are
    /// listed too.
    fn secrets(&self) -> Vec<(String, String)> {
        let mut secrets = Vec::new();
        for (name, address) in &self.addresses {
            let authority = address.split_once("://").map_or(address.as_str(), |(_, rest)| rest).trim_end_matches('/');
            let (login, server) = authority.rsplit_once('@').unwrap_or(("", authority));
            let password = login.split_once(':').map_or("", |(_, password)| password);
            let host = server.rsplit_once(':').map_or(server, |(host, _)| host);
            let is_loopback = host == "localhost" || host.parse().is_ok_and(|ip: IpAddr| ip.is_loopback());
            let parts = [address.as_str(), login, password, server, if is_loopback { "" } else { host }];
            secrets.extend(parts.into_iter().filter(|part| !part.is_empty()).map(|part| (*name, part)));
        }
        secrets.extend((!self.addresses.is_empty() && self.direct != LOOPBACK).then_some((NO_PROXY, &*self.direct)));
        secrets.into_iter().map(|(name, value)| (name.to_owned(), value.to_owned())).collect()
    }
}

/// Lists the texts in the user's proxy settings that must stay out of evidence, as pairs of a name and a text.
pub fn proxy_secrets() -> Vec<(String, String)> {
    Proxies::new(&ClientSettings::of_user().config, &engine_address().unwrap_or_default()).secrets()
}

impl Container {
    /// A command's variables, with the proxies while the container is online.
    pub(crate) fn with_proxies(&self, own: &BTreeMap<String, String>) -> BTreeMap<String, String> {
        if !self.online.load(Ordering::Relaxed) {
            return own.clone();
        }
        let peers = self.spec.memberships().flat_map(|member| member.network.aliases().clone());
        let peers: Vec<_> = peers.chain(self.spec.settings.hosts.iter().map(|(name, _)| name.clone())).collect();
        let stated = self.spec.env.clone().into_iter().chain(own.clone()).collect();
        let mut all = self.engine().0.proxies.added_to(&stated, &peers);
        all.retain(|name, _| own.contains_key(name) || !stated.contains_key(name));
        all
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn an_engines_own_proxies_come_first_and_a_tasks_own_are_kept() {
        let config = json!({"proxies": {
            "default": {"httpProxy": "http://a.test:1", "httpsProxy": "http://b.test:2", "noProxy": ".inside"},
            "tcp://far:1": {},
        }});
        let own = BTreeMap::from([("https_proxy".to_owned(), "own".to_owned())]);
        assert_eq!(Proxies::new(&config, "tcp://far:1").added_to(&own, &[]), own);
        let all = Proxies::new(&config, "unix:///near").added_to(&own, &["web".into()]);
        assert_eq!(Vec::from_iter(all.keys()), ["HTTP_PROXY", "NO_PROXY", "http_proxy", "https_proxy", "no_proxy"]);
        assert_eq!((&*all["https_proxy"], &*all["no_proxy"]), ("own", ".inside,localhost,127.0.0.1,::1,web"));
    }

    #[test]
    fn the_parts_of_an_address_are_secrets_unless_every_machine_has_them() {
        let secrets = |address: &str| {
            let proxies = Proxies::new(&json!({"proxies": {"default": {"allProxy": address}}}), "");
            Vec::from_iter(proxies.secrets().into_iter().map(|(_, value)| value))
        };
        assert_eq!(secrets("socks5://u:p@a.test:1/"), ["socks5://u:p@a.test:1/", "u:p", "p", "a.test:1", "a.test"]);
        assert_eq!(secrets("http://127.0.0.1:1"), ["http://127.0.0.1:1", "127.0.0.1:1"]);
    }
}
