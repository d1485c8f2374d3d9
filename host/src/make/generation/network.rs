//! The network that an imported task gives its agent.

use anyhow::{Result, ensure};
use programgen_harbor::TaskConfig;

/// With none of these flags the agent is offline, since it could otherwise download what it is to rebuild.
#[derive(Clone, Debug, clap::Args)]
#[group(multiple = false)]
pub struct AgentNetwork {
    /// Let the agent reach this host, such as its model's endpoint
    #[arg(long = "allow-host", value_name = "HOST")]
    pub allowed_hosts: Vec<String>,
    /// Give the agent the open network. Such a task is not closed-book, and `verify` fails it
    #[arg(long)]
    pub agent_online: bool,
    /// Give the agent no network [default]
    #[arg(long)]
    pub no_network: bool,
}

impl AgentNetwork {
    /// The lines for the `[environment]` table of task.toml.
    pub fn toml(&self) -> Result<String> {
        if self.allowed_hosts.is_empty() {
            return Ok(format!("network_mode = \"{}\"", if self.agent_online { "public" } else { "no-network" }));
        }
        for host in &self.allowed_hosts {
            let config = format!("[environment]\n{}", allowlist(std::slice::from_ref(host)));
            ensure!(
                TaskConfig::parse(config.as_bytes()).is_ok(),
                "--allow-host takes a host name, `*.DOMAIN` or an address, with no scheme, port or path, not {host:?}"
            );
        }
        Ok(allowlist(&self.allowed_hosts))
    }
}

fn allowlist(hosts: &[String]) -> String {
    format!("network_mode = \"allowlist\"\nallowed_hosts = {}", toml::Value::from(hosts.to_vec()))
}
