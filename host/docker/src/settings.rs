//! The settings of a container that few tasks change. None gives a privilege, or anything of the host.

use std::collections::BTreeMap;
use std::net::IpAddr;

use bollard::models::{ContainerCreateBody, ResourcesUlimits, RestartPolicy, RestartPolicyNameEnum};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Settings {
    /// It can only lower the limit that every container has.
    pub max_processes: Option<i64>,
    /// -1 is no limit.
    pub memory_and_swap_bytes: Option<i64>,
    /// The size of `/dev/shm`.
    pub shared_memory_bytes: Option<i64>,
    pub ulimits: BTreeMap<String, Ulimit>,
    /// The mount options of each tmpfs, by its path.
    pub tmpfs: BTreeMap<String, String>,
    /// Whether the image's files can't be changed.
    pub read_only: bool,
    /// More lines for `/etc/hosts`.
    pub hosts: Vec<(String, IpAddr)>,
    /// These are ignored on a network that never goes online, where no name server outside is asked.
    pub name_servers: Vec<IpAddr>,
    pub search_domains: Vec<String>,
    pub resolver_options: Vec<String>,
    pub domain: Option<String>,
    pub restart: Restart,
    pub tty: bool,
    pub open_stdin: bool,
    /// More groups for the container's user.
    pub groups: Vec<String>,
    pub dropped_capabilities: Vec<String>,
    pub no_new_privileges: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Ulimit {
    pub soft: i64,
    pub hard: i64,
}

/// When the engine starts a container again after its first process has ended.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Restart {
    #[default]
    Never,
    /// `None` is any number of times.
    OnFailure {
        times: Option<u32>,
    },
    Always,
}

impl Settings {
    pub(crate) fn add_to(&self, mut request: ContainerCreateBody) -> ContainerCreateBody {
        let listed = |items: &[String]| (!items.is_empty()).then(|| items.to_vec());
        let ulimit = |(name, limit): (&String, &Ulimit)| ResourcesUlimits {
            name: Some(name.clone()),
            soft: Some(limit.soft),
            hard: Some(limit.hard),
        };
        request.domainname.clone_from(&self.domain);
        request.tty = Some(self.tty);
        request.open_stdin = Some(self.open_stdin);
        let host = request.host_config.get_or_insert_default();
        host.pids_limit = host.pids_limit.into_iter().chain(self.max_processes).min();
        host.memory_swap = self.memory_and_swap_bytes;
        host.shm_size = self.shared_memory_bytes;
        host.ulimits = Some(self.ulimits.iter().map(ulimit).collect());
        host.tmpfs = Some(self.tmpfs.clone().into_iter().collect());
        host.readonly_rootfs = Some(self.read_only);
        host.extra_hosts.get_or_insert_default().extend(self.hosts.iter().map(|(name, ip)| format!("{name}:{ip}")));
        let name_servers: Vec<_> = self.name_servers.iter().map(IpAddr::to_string).collect();
        host.dns = host.dns.take().or_else(|| listed(&name_servers));
        host.dns_search = listed(&self.search_domains).or(host.dns_search.take());
        host.dns_options = listed(&self.resolver_options);
        host.restart_policy = self.restart.policy();
        host.group_add = listed(&self.groups);
        host.cap_drop = listed(&self.dropped_capabilities);
        host.security_opt = self.no_new_privileges.then(|| vec!["no-new-privileges".into()]);
        request
    }
}

impl Restart {
    fn policy(self) -> Option<RestartPolicy> {
        let (name, times) = match self {
            Self::Never => return None,
            Self::OnFailure { times } => (RestartPolicyNameEnum::ON_FAILURE, times),
            // Unlike `always`, this leaves a container that we killed at rest when the engine starts again.
            Self::Always => (RestartPolicyNameEnum::UNLESS_STOPPED, None),
        };
        Some(RestartPolicy { name: Some(name), maximum_retry_count: times.map(i64::from) })
    }
}
