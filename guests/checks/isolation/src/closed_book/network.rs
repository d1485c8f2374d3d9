//! The agent can't download what it is to write.

use programgen_generation::Generation;
use programgen_harbor::{CONFIG_FILE, TaskConfig};
use programgen_network::{Networks, Reach, Setting, Summary};
use programgen_sdk::{Kind, Outcome, Report, Severity, Stop, Subject, text};

use super::hosts::{Serves, serves_software};

/// Reports each way to the network. Returns a clause that says which network the agent has.
pub fn check(subject: &Subject, report: &mut Report) -> Outcome {
    let task = subject.task()?;
    if subject.kind == Kind::Programbench && !task.is_file(CONFIG_FILE) {
        report.metric(Summary::METRIC, Summary::UNSTATED);
        report
            .add(NETWORK_UNSTATED.note("an official folder can't set the agent's network; run the agent without one"));
        return Ok("the folder leaves the agent's network to whoever runs it".into());
    }
    let config = TaskConfig::parse(&task.read(CONFIG_FILE)?).map_err(|error| Stop::unverified(error.to_string()))?;
    let networks = Networks::of(&task, &config, &config.plan(&|path| task.stat(path).is_ok()));
    let summary = networks.summary();
    report.metric(Summary::METRIC, &summary);

    let record = Generation::optional(subject).ok().flatten().and_then(|it| it.record.source.repository);
    let repository = record.as_deref().or_else(|| config.metadata.get("repository")?.as_str());
    // A plain Harbor task never promised to be closed-book.
    let severity = if subject.kind == Kind::Harbor { Severity::Warning } else { Severity::Error };
    let before = report.findings.len();
    for reach in &networks.agent {
        judge_agent(reach, repository, severity, report);
    }
    if report.findings.iter().skip(before).all(|finding| finding.rule == HOST_MAY_SERVE_SOFTWARE.id()) {
        warn_of_detours(&networks, repository, report);
    }
    Ok(match summary.mode {
        "no-network" => "the agent has no network".into(),
        "allowlist" => format!("the agent reaches only {}", text::some_of(&summary.allowed_hosts, 3)),
        _ => "the agent has the open network".into(),
    })
}

fn judge_agent(reach: &Reach, repository: Option<&str>, severity: Severity, report: &mut Report) {
    match reach {
        Reach::Nothing => {}
        Reach::Unknown(why) => report.unverified(format!("the agent's network is not known: {why}")),
        Reach::Everything(setting) => {
            let message = format!("the agent can download what it is to write: {}; {}", setting.text, mend(setting));
            report.add(setting.locate(AGENT_ONLINE.finding(severity, message)));
        }
        Reach::Hosts(hosts, setting) => {
            for host in hosts {
                let has = format!("{} lets the agent reach {host}", setting.text);
                let finding = match serves_software(host, repository) {
                    Some(Serves::Surely(why)) => {
                        let mend = "remove it, and install what the agent needs in the image";
                        HOST_SERVES_SOFTWARE.finding(severity, format!("{has}, {why}; {mend}"))
                    }
                    Some(Serves::Perhaps(why)) => HOST_MAY_SERVE_SOFTWARE.warning(format!("{has}, {why}")),
                    None => continue,
                };
                report.add(setting.locate(finding));
            }
        }
    }
}

fn mend(setting: &Setting) -> &'static str {
    if setting.is_in_config() {
        "set `network_mode = \"no-network\"` there, or \"allowlist\" with the model's endpoint in `allowed_hosts`"
    } else {
        "Harbor applies no `network_mode` of task.toml to a service with that key, so remove the key and close the \
         network in task.toml"
    }
}

/// Reports the ways by which an agent that is itself offline could still have something downloaded.
fn warn_of_detours(networks: &Networks, repository: Option<&str>, report: &mut Report) {
    let opening = |reach: &Reach| match reach {
        Reach::Everything(setting) => Some(setting.clone()),
        Reach::Hosts(hosts, setting) => {
            let host =
                hosts.iter().find(|host| matches!(serves_software(host, repository), Some(Serves::Surely(_))))?;
            Some(Setting { text: format!("{} has {host}", setting.text), ..setting.clone() })
        }
        Reach::Nothing | Reach::Unknown(_) => None,
    };
    let mut warn = |who: &str, setting: &Setting| {
        let message = format!("{who} can download what the agent is to write: {}", setting.text);
        report.add(setting.locate(NETWORK_DETOUR.warning(message)));
    };
    let of_grader: Vec<Setting> = networks.grader.iter().filter_map(opening).collect();
    for setting in &of_grader {
        warn("a submission, while the grader runs it,", setting);
    }
    if let Some(setting) = opening(&networks.between_phases).filter(|setting| !of_grader.contains(setting)) {
        warn("a process that the agent leaves running", &setting);
    }
    for (name, setting) in &networks.bridges {
        warn(&format!("the service `{name}`, which the agent can reach,"), setting);
    }
}

programgen_sdk::rules! {
    pub const RULES: Rules;

    /// The agent has the open network.
    ///
    /// It can download the package or the program that it is to write, and one `pip install` then earns a full score.
    /// Harbor's default is the open network. A step's `[steps.agent]` overrides `[agent]`, which overrides
    /// `[environment]`. If the Compose file gives the service `main` a `networks` or `network_mode` key, Harbor applies
    /// none of these, and that key decides. For a plain Harbor task under `--target-package`, this is a warning.
    ///
    /// ### Example
    /// `task.toml` has no `network_mode`.
    ///
    /// ### Fix
    /// Set `network_mode = "no-network"` under `[environment]`, or allow only the model's endpoint:
    ///
    /// ```toml
    /// [environment]
    /// network_mode = "allowlist"
    /// allowed_hosts = ["api.model.example"]
    /// ```
    #[rule(id = "agent_online")]
    const AGENT_ONLINE: Rule;

    /// The agent may reach a package registry or a code host.
    ///
    /// It can download what it is to write from there. The rule covers the well-known public hosts and the host of the
    /// task's own repository. It also covers a pattern or a range of addresses that includes a well-known host.
    ///
    /// ### Example
    /// `allowed_hosts` has `pypi.org`, `*.org` or `0.0.0.0/0`.
    ///
    /// ### Fix
    /// Remove the entry, and install what the agent needs in the image. If you know that the host doesn't have the
    /// target, waive this rule. The run can still be certified, and the certificate lists the waiver.
    #[rule(id = "host_serves_software", waivable = true)]
    const HOST_SERVES_SOFTWARE: Rule;

    /// The agent may reach a host that could have what it is to write.
    ///
    /// The entry is named like a mirror, is a service on which anyone can publish files, or is a wide range of public
    /// addresses. programgen can't see what is there.
    ///
    /// ### Example
    /// `allowed_hosts` has `pypi.corp.example` or `*.amazonaws.com`.
    ///
    /// ### Fix
    /// Name the exact hosts that the agent needs, and make sure that none serves the target.
    #[rule(id = "host_may_serve_software")]
    const HOST_MAY_SERVE_SOFTWARE: Rule;

    /// The agent is offline, but it can have something else download for it.
    ///
    /// The grader runs the submission's code, with the grader's network. When the agent ends, its container goes back
    /// to the network of `[environment]`. A Compose service with a way out may pass requests on.
    ///
    /// ### Example
    /// Only `[agent]` has `network_mode = "no-network"`, so a submission can download the package when it is imported.
    ///
    /// ### Fix
    /// Close the network under `[environment]`, open it for no phase, and keep sidecars on `internal` networks.
    #[rule(id = "network_detour")]
    const NETWORK_DETOUR: Rule;

    /// An official ProgramBench folder doesn't say which network the agent has.
    ///
    /// The format has no place for it, so such a folder gets `closed-book` only under `--target-package`, and then only
    /// its image is judged. The certificate gives the network as `unstated`.
    ///
    /// ### Example
    /// The task is a folder with `task.yaml` and `tests.json`.
    ///
    /// ### Fix
    /// Start the agent's container with no network, such as with `docker run --network none`.
    #[rule(id = "network_unstated")]
    const NETWORK_UNSTATED: Rule;
}
