//! The HTTP client: the proxy that curl would use, and the system's certificates.

use std::time::Duration;

use anyhow::{Context, Result};
use reqwest::{ClientBuilder, NoProxy, Proxy, Url};

const CONNECT_LIMIT: Duration = Duration::from_secs(30);

/// `variable` reads the environment.
pub fn builder(url: &Url, variable: &dyn Fn(&str) -> Option<String>) -> Result<ClientBuilder> {
    #[allow(deprecated, reason = "it lacks post-quantum key exchange, but the other provider is a large C library")]
    let _already_installed = rustls::crypto::ring::default_provider().install_default();
    let builder = reqwest::Client::builder()
        // A redirect would take the key and the tests to another host.
        .redirect(reqwest::redirect::Policy::none())
        .connect_timeout(CONNECT_LIMIT)
        .user_agent(concat!("programgen/", env!("CARGO_PKG_VERSION")));
    Ok(match proxy(url, variable)? {
        Some(proxy) => builder.proxy(proxy),
        // Plain HTTP must work on a machine that has no certificates.
        None if url.scheme() == "http" => builder.no_proxy().tls_certs_only([]),
        None => builder.no_proxy(),
    })
}

/// Chooses the proxy as curl does. reqwest would prefer upper-case variables, so it is used only to match the hosts.
fn proxy(url: &Url, variable: &dyn Fn(&str) -> Option<String>) -> Result<Option<Proxy>> {
    let first = |names: &[&'static str]| {
        names.iter().find_map(|name| Some((*name, variable(name).filter(|value| !value.is_empty())?)))
    };
    let own: &[_] = if url.scheme() == "https" { &["https_proxy", "HTTPS_PROXY"] } else { &["http_proxy"] };
    let exempt = first(&["no_proxy", "NO_PROXY"]).map(|(_, hosts)| hosts).unwrap_or_default();
    let Some((name, address)) = first(own).or_else(|| first(&["all_proxy", "ALL_PROXY"])).filter(|_| exempt != "*")
    else {
        return Ok(None);
    };
    // reqwest would silently bypass a proxy of an unknown scheme. The error omits the address, which may have a
    // password.
    let is_known = address.split_once("://").is_none_or(|(scheme, _)| {
        ["http", "https", "socks4", "socks4a", "socks5", "socks5h"].contains(&scheme.to_lowercase().as_str())
    });
    let proxy = Proxy::all(address).ok().filter(|_| is_known);
    let proxy = proxy.with_context(|| format!("{name} is not the address of an HTTP or SOCKS proxy"))?;
    let hosts: Vec<_> = exempt.split([',', ' ']).map(|host| host.trim_end_matches('.')).collect();
    Ok(Some(proxy.no_proxy(NoProxy::from_string(&hosts.join(",")))))
}

#[cfg(test)]
mod tests {
    use std::io::Read;
    use std::net::{SocketAddr, TcpListener};
    use std::process::Command;
    use std::sync::mpsc::{Sender, channel};

    use super::*;

    /// Reports its name and the protocol of each connection, and then hangs up.
    fn listener(name: &'static str, arrivals: Sender<String>) -> SocketAddr {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let address = listener.local_addr().unwrap();
        std::thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                let mut first = [0];
                let is_socks = stream.read_exact(&mut first).is_ok() && first == [5];
                let _ = arrivals.send(format!("{name}{}", if is_socks { " by SOCKS" } else { "" }));
            }
        });
        address
    }

    #[tokio::test]
    async fn a_request_goes_where_curl_sends_it() {
        const NAME: &str = "api.corp.test";
        programgen_test_support::needs::program("curl");
        let (sender, arrivals) = channel();
        let [server, one, two] = ["server", "one", "two"].map(|name| listener(name, sender.clone()));
        for (scheme, host, variables, expected) in [
            ("https", NAME, "HTTPS_PROXY=http://ONE", "one"),
            ("https", NAME, "https_proxy=ONE;HTTPS_PROXY=TWO", "one"),
            ("https", NAME, "https_proxy=;HTTPS_PROXY=TWO", "two"),
            ("https", NAME, "http_proxy=ONE", "server"),
            ("http", NAME, "http_proxy=ONE;https_proxy=TWO", "one"),
            ("http", NAME, "HTTP_PROXY=ONE;HTTPS_PROXY=TWO", "server"),
            ("https", NAME, "HTTPS_PROXY=ONE;ALL_PROXY=socks5h://TWO", "one"),
            ("https", NAME, "ALL_PROXY=socks5h://TWO", "two by SOCKS"),
            ("http", NAME, "all_proxy=ONE;ALL_PROXY=TWO", "one"),
            ("https", NAME, "ALL_PROXY=ONE;NO_PROXY=corp.test", "server"),
            ("https", NAME, "HTTPS_PROXY=ONE;NO_PROXY=a.test, .CORP.test.", "server"),
            ("https", NAME, "HTTPS_PROXY=ONE;NO_PROXY=orp.test", "one"),
            ("https", NAME, "HTTPS_PROXY=ONE;no_proxy=corp.test;NO_PROXY=a.test", "server"),
            ("https", NAME, "HTTPS_PROXY=ONE;no_proxy=;NO_PROXY=corp.test", "server"),
            ("https", "127.0.0.1", "HTTPS_PROXY=ONE;NO_PROXY=*", "server"),
            ("https", "127.0.0.1", "HTTPS_PROXY=ONE;NO_PROXY=127.0.0.0/8", "server"),
            ("https", NAME, "HTTPS_PROXY=gopher://ONE", ""),
        ] {
            let settings = variables.replace("ONE", &one.to_string()).replace("TWO", &two.to_string());
            let settings: Vec<_> = settings.split(';').filter_map(|pair| pair.split_once('=')).collect();
            let url: Url = format!("{scheme}://{host}:{}/", server.port()).parse().unwrap();
            let arrived = || arrivals.try_iter().last().unwrap_or_default();

            let variable = |name: &str| Some(settings.iter().find(|(own, _)| *own == name)?.1.to_owned());
            if let Ok(builder) = builder(&url, &variable) {
                builder.resolve(NAME, server).build().unwrap().post(url.clone()).send().await.unwrap_err();
            }
            assert_eq!(arrived(), expected, "{scheme} with {variables}");

            let mut curl = Command::new("curl");
            curl.args(["-q", "--resolve", &format!("{NAME}:{}:127.0.0.1", server.port()), url.as_str()]).env_clear();
            curl.envs(std::env::var_os("PATH").map(|path| ("PATH", path))).envs(settings).output().unwrap();
            assert_eq!(arrived(), expected, "curl, {scheme} with {variables}");
        }
    }
}
