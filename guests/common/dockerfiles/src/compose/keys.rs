//! The keys with which a trial runs, for each part of a Compose file.

use super::{Error, Field};

pub const TOP: &[&str] = &["name", "networks", "services", "version", "volumes"];

const SERVICE: &str = "build cap_drop command container_name cpus depends_on deploy dns dns_opt dns_search domainname \
    entrypoint env_file environment extra_hosts group_add healthcheck hostname image init links mem_limit memswap_limit \
    network_mode networks pids_limit platform profiles read_only restart scale security_opt shm_size stdin_open tmpfs \
    tty ulimits user volumes working_dir";

/// Keys of a service that change nothing which a container or a grader can see. No port is ever published.
const WITHOUT_EFFECT: &str =
    "attach cpu_shares develop expose labels logging mem_reservation ports pull_policy stop_grace_period stop_signal";

/// Keys of a service that are refused unless they are false or empty.
const UNLESS_OFF: [&str; 3] = ["cap_add", "devices", "privileged"];

pub const BUILD: &[&str] = &["args", "cache_from", "context", "dockerfile", "labels", "tags", "target"];
pub const DEPENDENCY: &[&str] = &["condition", "required", "restart"];
pub const HEALTHCHECK: &[&str] =
    &["disable", "interval", "retries", "start_interval", "start_period", "test", "timeout"];

pub const DEPLOY: &[&str] = &["labels", "replicas", "resources", "restart_policy"];
pub const RESOURCES: &[&str] = &["limits", "reservations"];
pub const LIMITS: &[&str] = &["cpus", "memory", "pids"];
pub const RESERVATIONS: &[&str] = &["cpus", "memory"];
pub const RESTART_POLICY: &[&str] = &["condition", "delay", "max_attempts", "window"];

pub const VOLUME: &[&str] = &["driver", "external", "labels", "name"];
pub const MOUNT: &[&str] = &["bind", "consistency", "read_only", "source", "target", "tmpfs", "type"];
pub const BIND: &[&str] = &["create_host_path", "selinux"];
pub const TMPFS: &[&str] = &["mode", "size"];

pub const NETWORK: &[&str] = &["attachable", "driver", "enable_ipv6", "external", "internal", "labels", "name"];
pub const NETWORK_USE: &[&str] = &["aliases", "priority"];

/// The paths of a service's keys that don't run.
pub fn refused_in(service: &Field) -> Result<Vec<String>, Error> {
    let is_off = |key: &&str| {
        let value = service.get(key);
        if value.is_list() { value.items().is_ok_and(|items| items.is_empty()) } else { value.flag() == Ok(false) }
    };
    service.other_keys(&of_service().chain(UNLESS_OFF.into_iter().filter(is_off)).collect::<Vec<_>>())
}

/// Whether a service's key is refused whatever its value.
pub fn never_runs(key: &str) -> bool {
    !key.starts_with("x-") && !of_service().chain(UNLESS_OFF).any(|known| known == key)
}

fn of_service() -> impl Iterator<Item = &'static str> {
    SERVICE.split_whitespace().chain(WITHOUT_EFFECT.split_whitespace())
}
