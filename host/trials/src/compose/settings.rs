//! A service's limits, its name resolution, and the other keys that go to the engine as they are.

use std::collections::BTreeMap;
use std::net::IpAddr;

use programgen_docker::{Restart, Settings, Ulimit};
use programgen_dockerfiles::compose::{self, Field};
use programgen_harbor::MAIN_SERVICE;

use super::keys;
use super::refusal::{Refusal, allow_only, allow_values};

/// Linux's limits, without `nice` and `rtprio`. Raising those lets a process take the CPU from the host's.
const ULIMITS: &str = "as core cpu data fsize locks memlock msgqueue nofile nproc rss rttime sigpending stack";

/// The limits in `deploy`, or else in `cpus` and `mem_limit`. Zero is no limit.
pub(super) fn cpus_and_memory(service: &Field) -> Result<(Option<f64>, Option<u64>), Refusal> {
    let limits = limits(service)?;
    let cpus = |field: Field| match field.number::<f64>()? {
        Some(cpus) if !cpus.is_finite() || cpus < 0.0 => Err(field.invalid("must be a number of CPUs")),
        cpus => Ok(cpus.filter(|cpus| *cpus > 0.0)),
    };
    let memory = |field: Field| field.bytes().map(|bytes| bytes.filter(|bytes| *bytes > 0));
    Ok((
        cpus(limits.get("cpus"))?.or(cpus(service.get("cpus"))?),
        memory(limits.get("memory"))?.or(memory(service.get("mem_limit"))?),
    ))
}

/// Every setting but `tmpfs`.
pub(super) fn read(name: &str, service: &Field) -> Result<Settings, Refusal> {
    let read_only = service.get("read_only");
    if name == MAIN_SERVICE && read_only.flag()? {
        return Err(Refusal::unsupported(format!("`{}: true`, since the tests can't be copied there", read_only.path)));
    }
    for copies in [service.get("scale"), service.get("deploy").get("replicas")] {
        allow_values(&copies, &["1"])?;
    }
    let processes: Option<i64> = limits(service)?.get("pids").number()?.or(service.get("pids_limit").number()?);
    Ok(Settings {
        max_processes: processes.filter(|count| *count > 0),
        memory_and_swap_bytes: memory_and_swap(&service.get("memswap_limit"))?,
        shared_memory_bytes: service.get("shm_size").bytes()?.and_then(|bytes| bytes.try_into().ok()),
        ulimits: ulimits(&service.get("ulimits"))?,
        tmpfs: BTreeMap::new(),
        read_only: read_only.flag()?,
        hosts: hosts(&service.get("extra_hosts"))?,
        name_servers: name_servers(&service.get("dns"))?,
        search_domains: service.get("dns_search").texts()?,
        resolver_options: service.get("dns_opt").texts()?,
        domain: service.get("domainname").text()?,
        restart: restart(service)?,
        tty: service.get("tty").flag()?,
        open_stdin: service.get("stdin_open").flag()?,
        groups: service.get("group_add").texts()?,
        dropped_capabilities: service.get("cap_drop").texts()?,
        no_new_privileges: no_new_privileges(&service.get("security_opt"))?,
    })
}

/// `deploy.resources.limits`, once the keys around it are known to run.
fn limits<'a>(service: &Field<'a>) -> Result<Field<'a>, Refusal> {
    let deploy = service.get("deploy");
    let resources = deploy.get("resources");
    let limits = resources.get("limits");
    allow_only(&deploy, keys::DEPLOY)?;
    allow_only(&resources, keys::RESOURCES)?;
    allow_only(&resources.get("reservations"), keys::RESERVATIONS)?;
    allow_only(&limits, keys::LIMITS)?;
    Ok(limits)
}

fn memory_and_swap(field: &Field) -> Result<Option<i64>, Refusal> {
    if field.text()?.as_deref() == Some("-1") {
        return Ok(Some(-1));
    }
    Ok(field.bytes()?.and_then(|bytes| bytes.try_into().ok()))
}

fn ulimits(field: &Field) -> Result<BTreeMap<String, Ulimit>, Refusal> {
    allow_only(field, &ULIMITS.split_whitespace().collect::<Vec<_>>())?;
    let mut ulimits = BTreeMap::new();
    for (name, limit) in field.members()?.into_iter().filter(|(name, _)| !name.starts_with("x-")) {
        let side = |key| if limit.is_map() { limit.get(key).number() } else { limit.number() };
        let (soft, hard) = side("soft")?.zip(side("hard")?).ok_or_else(|| limit.invalid("needs `soft` and `hard`"))?;
        ulimits.insert(name, Ulimit { soft, hard });
    }
    Ok(ulimits)
}

fn hosts(field: &Field) -> Result<Vec<(String, IpAddr)>, Refusal> {
    let mut hosts = Vec::new();
    for (name, address) in compose::extra_hosts(field)? {
        if address == "host-gateway" {
            return Err(Refusal::unsupported(format!("a name for the host (`{}: {name}=host-gateway`)", field.path)));
        } else if name.is_empty() || name.contains(|letter: char| letter == ':' || letter.is_control()) {
            return Err(field.invalid(&format!("has {name:?}, which is not a host name")).into());
        }
        hosts.push((name, ip_address(field, &address)?));
    }
    Ok(hosts)
}

fn name_servers(field: &Field) -> Result<Vec<IpAddr>, Refusal> {
    field.texts()?.iter().filter(|text| !text.is_empty()).map(|text| ip_address(field, text)).collect()
}

fn ip_address(field: &Field, text: &str) -> Result<IpAddr, Refusal> {
    text.parse().map_err(|_| field.invalid(&format!("has `{text}`, which is not an IP address")).into())
}

/// `deploy.restart_policy`, or else `restart`.
fn restart(service: &Field) -> Result<Restart, Refusal> {
    let policy = service.get("deploy").get("restart_policy");
    allow_only(&policy, keys::RESTART_POLICY)?;
    let field = if policy.has_value() { policy.get("condition") } else { service.get("restart") };
    let text = field.text()?.unwrap_or_default();
    let unknown = || field.invalid(&format!("has the unknown value `{text}`"));
    Ok(match text.split_once(':').unwrap_or((&text, "")) {
        ("" | "no" | "none", "") => Restart::Never,
        ("always" | "any" | "unless-stopped", "") => Restart::Always,
        ("on-failure", "") => Restart::OnFailure { times: policy.get("max_attempts").count()? },
        ("on-failure", times) => Restart::OnFailure { times: Some(times.parse().map_err(|_| unknown())?) },
        _ => return Err(unknown().into()),
    })
}

/// The one item of `security_opt` that takes a power away. The others may give one.
fn no_new_privileges(field: &Field) -> Result<bool, Refusal> {
    let mut is_on = false;
    for option in field.texts()? {
        is_on = match option.strip_prefix("no-new-privileges") {
            Some("" | ":true" | "=true") => true,
            Some(":false" | "=false") => false,
            _ => return Err(Refusal::of_value(field, &option)),
        };
    }
    Ok(is_on)
}
