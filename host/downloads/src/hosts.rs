//! Decides which hosts a trial may ask for.

use programgen_harbor::{Network, NetworkMode};
use programgen_trial::downloads::{Obstacle, Unanswered};

/// Names with these endings, or with no dot, mean nothing outside a machine's own network.
const LOCAL_ENDINGS: [&str; 7] = [".arpa", ".internal", ".invalid", ".lan", ".local", ".localdomain", ".localhost"];

pub fn is_local(host: &str) -> bool {
    !host.contains('.') || LOCAL_ENDINGS.iter().any(|ending| host.ends_with(ending))
}

/// `*.DOMAIN` matches the names below the domain, but not the domain itself.
pub fn is_listed(patterns: &[String], host: &str) -> bool {
    patterns.iter().any(|pattern| pattern.strip_prefix('*').map_or(pattern == host, |ending| host.ends_with(ending)))
}

/// Applies the task's own policy for one stage of a trial.
pub fn require_allowed(network: &Network, host: &str) -> Result<(), Unanswered> {
    let is_address = |entry: &String| entry.contains([':', '/']) || entry.parse::<std::net::Ipv4Addr>().is_ok();
    let (cause, message) = match network.mode {
        NetworkMode::Public => return Ok(()),
        NetworkMode::Allowlist if is_listed(&network.allowed_hosts, host) => return Ok(()),
        // The host may have one of the listed addresses, so this shows no fault of the task.
        NetworkMode::Allowlist if network.allowed_hosts.iter().any(is_address) => {
            (Obstacle::Refused, "`allowed_hosts` in task.toml lacks the name, and programgen matches no addresses")
        }
        NetworkMode::Allowlist => (Obstacle::Forbidden, "`allowed_hosts` in task.toml lacks that host"),
        NetworkMode::NoNetwork => (Obstacle::Forbidden, "task.toml gives it no network"),
    };
    Err(Unanswered::new(cause, message))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pattern_matches_whole_labels() {
        let patterns = ["a.test".to_owned(), "*.b.test".to_owned()];
        assert!(["a.test", "x.b.test", "y.x.b.test"].iter().all(|host| is_listed(&patterns, host)));
        assert!(!["x.a.test", "b.test", "xb.test", "a.test.evil"].iter().any(|host| is_listed(&patterns, host)));
    }
}
