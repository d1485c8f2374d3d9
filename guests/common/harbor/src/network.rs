//! `network_mode` and `allowed_hosts`.

use std::net::{IpAddr, Ipv6Addr};

use serde::Serialize;

use crate::Value;
use crate::fields::{Checked, Fields, one_of, string};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum NetworkMode {
    NoNetwork,
    #[default]
    Public,
    Allowlist,
}

impl NetworkMode {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::NoNetwork => "no-network",
            Self::Public => "public",
            Self::Allowlist => "allowlist",
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Network {
    pub mode: NetworkMode,
    /// Host names, `*.` patterns, addresses and address ranges, in lower case.
    pub allowed_hosts: Vec<String>,
}

impl Network {
    pub(crate) fn of_environment(fields: &mut Fields) -> Self {
        let modes = |value: &Value| {
            one_of(
                value,
                &[NetworkMode::Public, NetworkMode::NoNetwork, NetworkMode::Allowlist].map(|m| (m.as_str(), m)),
            )
        };
        let network = Self {
            mode: fields.get("network_mode", modes).unwrap_or_default(),
            allowed_hosts: fields.list("allowed_hosts", allowed_host).unwrap_or_default(),
        };
        if network.mode != NetworkMode::Allowlist && !network.allowed_hosts.is_empty() {
            fields.refuse("allowed_hosts", NEEDS_ALLOWLIST);
        }
        network
    }

    pub(crate) fn of_phase(fields: &mut Fields) -> Option<Self> {
        let network = Self::of_environment(fields);
        let stated = fields.has("network_mode");
        if !stated && fields.has("allowed_hosts") && network.allowed_hosts.is_empty() {
            fields.refuse("allowed_hosts", NEEDS_ALLOWLIST);
        }
        stated.then_some(network)
    }
}

const NEEDS_ALLOWLIST: &str = "needs `network_mode = \"allowlist\"` in the same table";

fn allowed_host(value: &Value) -> Checked<String> {
    let written = string(value)?;
    let host = written.trim().trim_end_matches('.').to_lowercase();
    let normal = if let Some((address, prefix)) = host.split_once('/') {
        address_range(address, prefix)
    } else if host.contains(':') {
        host.parse::<Ipv6Addr>().ok().map(|address| address.to_string())
    } else {
        let suffix = host.strip_prefix("*.").filter(|suffix| suffix.parse::<IpAddr>().is_err());
        suffix.unwrap_or(&host).split('.').all(is_label).then(|| host.clone())
    };
    normal.ok_or_else(|| {
        format!("must be a host name, `*.DOMAIN`, an address or an address range, with no scheme, port or path, not {written:?}")
    })
}

fn is_label(label: &str) -> bool {
    (1..=63).contains(&label.len())
        && !label.starts_with('-')
        && !label.ends_with('-')
        && label.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-')
}

/// A range whose address has no bits set beyond its prefix. An IPv4 prefix may be written as a mask.
fn address_range(address: &str, prefix: &str) -> Option<String> {
    let address: IpAddr = address.parse().ok()?;
    let (bits, width) = match address {
        IpAddr::V4(address) => (u128::from(address.to_bits()), 32_u32),
        IpAddr::V6(address) => (address.to_bits(), 128),
    };
    let length = match prefix.parse::<IpAddr>() {
        Ok(IpAddr::V4(mask)) if width == 32 => {
            let contiguous = |mask: &u32| mask.leading_ones() + mask.trailing_zeros() == 32;
            [mask.to_bits(), !mask.to_bits()].into_iter().find(contiguous)?.leading_ones()
        }
        _ => prefix.parse().ok().filter(|_| !prefix.starts_with('+'))?,
    };
    (bits.trailing_zeros() >= width.checked_sub(length)?).then(|| format!("{address}/{length}"))
}
