//! The network that an agent gets under Harbor: what task.toml says for each phase and step, and what the Compose file
//! makes of that.

mod project;
mod wiring;

use std::collections::BTreeSet;

use programgen_harbor::{CONFIG_FILE, Network, NetworkMode, Plan, TaskConfig};
use programgen_sdk::{Finding, Tree};
pub use project::load_compose;
use serde::Serialize;

use crate::wiring::Wiring;

/// The place in a task that decides a network.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Setting {
    /// A clause that says what is written there.
    pub text: String,
    pub path: String,
    pub line: Option<u32>,
}

impl Setting {
    pub fn is_in_config(&self) -> bool {
        self.path == CONFIG_FILE
    }

    /// Points a finding at this place.
    pub fn locate(&self, finding: Finding) -> Finding {
        Finding { line: self.line, ..finding.in_file(&self.path) }
    }
}

/// What a container can reach in one phase.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Reach {
    Nothing,
    /// Never empty.
    Hosts(Vec<String>, Setting),
    Everything(Setting),
    /// The task's files don't show it, for this reason.
    Unknown(String),
}

/// A task's networks. A list has each different value of the steps once.
#[derive(Clone, Debug)]
pub struct Networks {
    /// While the agent works.
    pub agent: Vec<Reach>,
    /// The agent's container, before and after the agent works.
    pub between_phases: Reach,
    pub grader: Vec<Reach>,
    /// The Compose services that have the open network, and that an agent without one can reach.
    pub bridges: Vec<(String, Setting)>,
}

/// The widest network that the agent has in any step. The certificate repeats it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Summary {
    /// One of Harbor's three words, or `unknown` or `unstated`.
    pub mode: &'static str,
    pub allowed_hosts: BTreeSet<String>,
}

impl Summary {
    /// The name of the metric.
    pub const METRIC: &str = "agent_network";
    /// For an official ProgramBench folder, which leaves the network to whoever runs the agent.
    pub const UNSTATED: Self = Self { mode: "unstated", allowed_hosts: BTreeSet::new() };
}

impl Networks {
    pub fn of(task: &Tree, config: &TaskConfig, plan: &Plan) -> Self {
        let is_restricted = |network: &Network| network.mode != NetworkMode::Public;
        let baseline = &plan.environment.config.network;
        let shared = plan.steps.iter().map(|step| &step.verifier).filter(|verifier| verifier.separate.is_none());
        let mut phases = plan.steps.iter().map(|step| &step.agent.network).chain(shared.map(|it| &it.network));
        let wired = wiring::of(task, &plan.environment, is_restricted(baseline) || phases.any(is_restricted));

        let between_phases = reach(&wired.main, baseline, config, "environment");
        let mut networks = Self { agent: Vec::new(), between_phases, grader: Vec::new(), bridges: wired.bridges };
        for (index, step) in plan.steps.iter().enumerate() {
            // The most specific table that has the key decides.
            let table = |role: &str, key: &str| {
                let tables = [format!("steps[{index}].{role}"), role.to_owned()];
                tables.into_iter().find(|table| config.sets(&format!("{table}{key}")))
            };
            let of_agent = table("agent", ".network_mode").unwrap_or("environment".into());
            add(&mut networks.agent, reach(&wired.main, &step.agent.network, config, &of_agent));

            let verifier = &step.verifier;
            let separate = verifier.separate.as_ref();
            let own_wiring = separate.map(|container| {
                let has_filter = is_restricted(&container.config.network) || is_restricted(&verifier.network);
                wiring::of(task, container, has_filter).main
            });
            let of_grader =
                table("verifier", ".network_mode").or_else(|| separate.and(table("verifier.environment", "")));
            let of_grader = of_grader.unwrap_or("environment".into());
            let wiring = own_wiring.as_ref().unwrap_or(&wired.main);
            add(&mut networks.grader, reach(wiring, &verifier.network, config, &of_grader));
        }
        networks
    }

    pub fn summary(&self) -> Summary {
        let rank = |reach: &Reach| match reach {
            Reach::Nothing => (0, NetworkMode::NoNetwork.as_str()),
            Reach::Hosts(..) => (1, NetworkMode::Allowlist.as_str()),
            Reach::Unknown(_) => (2, "unknown"),
            Reach::Everything(_) => (3, NetworkMode::Public.as_str()),
        };
        let hosts = self.agent.iter().flat_map(|reach| match reach {
            Reach::Hosts(hosts, _) => hosts.as_slice(),
            _ => &[],
        });
        let mode = self.agent.iter().map(rank).max().map_or("unknown", |(_, mode)| mode);
        Summary { mode, allowed_hosts: hosts.cloned().collect() }
    }
}

fn add(reaches: &mut Vec<Reach>, reach: Reach) {
    if !reaches.contains(&reach) {
        reaches.push(reach);
    }
}

/// `table` is the table of task.toml that `policy` comes from.
fn reach(wiring: &Wiring, policy: &Network, config: &TaskConfig, table: &str) -> Reach {
    let field = |key: &str| format!("{table}.{key}");
    let at = |key: &str, text| Setting { text, path: CONFIG_FILE.into(), line: config.line_of(&field(key)) };
    match (wiring, policy.mode) {
        (Wiring::Open(setting), _) => Reach::Everything(setting.clone()),
        (Wiring::Unknown(why), _) => Reach::Unknown(why.clone()),
        (Wiring::Closed, _) | (Wiring::ByPolicy, NetworkMode::NoNetwork) => Reach::Nothing,
        (Wiring::ByPolicy, NetworkMode::Allowlist) if policy.allowed_hosts.is_empty() => Reach::Nothing,
        (Wiring::ByPolicy, NetworkMode::Allowlist) => {
            Reach::Hosts(policy.allowed_hosts.clone(), at("allowed_hosts", format!("`{}`", field("allowed_hosts"))))
        }
        (Wiring::ByPolicy, NetworkMode::Public) => Reach::Everything(if config.sets(&field("network_mode")) {
            at("network_mode", format!("`{}` is \"public\"", field("network_mode")))
        } else if config.sets(&field("allow_internet")) && !config.sets(&field("allowed_hosts")) {
            at("allow_internet", format!("`{}` is true", field("allow_internet")))
        } else {
            at("network_mode", format!("`{}` is not set, and its default is \"public\"", field("network_mode")))
        }),
    }
}
