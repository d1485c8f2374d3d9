//! Tells public addresses from those that a task must never make the host reach.

use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};

use programgen_trial::downloads::{Obstacle, Unanswered};
use reqwest::dns::{Addrs, Name, Resolve, Resolving};

/// Resolves a host, and refuses it if any of its addresses is not public.
pub async fn resolve(host: &str) -> Result<Vec<SocketAddr>, Unanswered> {
    let found = tokio::net::lookup_host((host.trim_matches(['[', ']']), 0)).await;
    let no_address = |_| Unanswered::new(Obstacle::OriginDown, "this machine finds no address for the host");
    let addresses: Vec<SocketAddr> = found.map_err(no_address)?.collect();
    let own = own_addresses().map_err(|error| {
        Unanswered::new(Obstacle::ProxyFailed, format!("this machine's own addresses can't be listed: {error}"))
    })?;
    if addresses.iter().any(|address| !is_public(address.ip(), &own)) {
        let message = "the host has an address that is not public; only a [downloads] mirror may have one";
        return Err(Unanswered::new(Obstacle::Refused, message));
    }
    Ok(addresses)
}

/// Checks the very addresses that a connection is made to, so a name can't pass a check and then resolve anew.
pub struct PublicOnly;

impl Resolve for PublicOnly {
    fn resolve(&self, name: Name) -> Resolving {
        Box::pin(async move {
            let addresses = resolve(name.as_str()).await.map_err(|refusal| refusal.message)?;
            Ok(Box::new(addresses.into_iter()) as Addrs)
        })
    }
}

fn own_addresses() -> io::Result<Vec<IpAddr>> {
    Ok(if_addrs::get_if_addrs()?.iter().map(if_addrs::Interface::ip).collect())
}

pub fn is_public(address: IpAddr, own: &[IpAddr]) -> bool {
    !own.contains(&address)
        && match address {
            IpAddr::V4(address) => is_public_v4(address),
            IpAddr::V6(address) => match embedded(address) {
                Some(inner) => is_public(inner.into(), own),
                // Only 2000::/3 is global, and Teredo's part of it is a tunnel to any IPv4 address.
                None => matches!(address.segments(), [0x2000..=0x3fff, ..]) && address.segments()[..2] != [0x2001, 0],
            },
        }
}

fn is_public_v4(address: Ipv4Addr) -> bool {
    let is_reserved = matches!(address.octets(), [0 | 224.., ..] | [100, 64..=127, ..] | [192, 0, 0, _]);
    !(is_reserved || address.is_loopback() || address.is_private() || address.is_link_local())
}

/// The IPv4 address that a mapped, NAT64 or 6to4 address leads to.
fn embedded(address: Ipv6Addr) -> Option<Ipv4Addr> {
    match address.segments() {
        [0, 0, 0, 0, 0, 0xffff, high, low] | [0x64, 0xff9b, 0, 0, 0, 0, high, low] | [0x2002, high, low, ..] => {
            Some(Ipv4Addr::from(u32::from(high) << 16 | u32::from(low)))
        }
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_public_addresses_that_are_not_this_machines_are_public() {
        let own = ["198.51.100.7".parse().unwrap()];
        let inside = "127.0.0.1 127.9.9.9 0.0.0.0 10.0.0.1 172.17.0.1 192.168.1.1 100.64.0.1 100.127.255.255 169.254.1.1 \
            192.0.0.9 224.0.0.1 255.255.255.255 198.51.100.7 :: ::1 fe80::1 fd00::1 ff02::1 ::ffff:127.0.0.1 ::7f00:1 \
            ::ffff:198.51.100.7 64:ff9b::a00:1 2002:c0a8:101::1 2001::1";
        for address in inside.split_whitespace() {
            assert!(!is_public(address.parse().unwrap(), &own), "{address}");
        }
        for address in "198.51.100.8 100.128.0.1 172.32.0.1 2001:db8::1 64:ff9b::c633:6408".split(' ') {
            assert!(is_public(address.parse().unwrap(), &own), "{address}");
        }
    }
}
