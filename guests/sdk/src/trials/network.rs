//! Tells a task that needs the network from one that is broken.

use programgen_trial::{Cause, Network, Phase};

use crate::trials::FinishedTrial;
use crate::trials::log::{Line, Log};
use crate::{Report, Stop};

/// How common tools say that they are offline, in lower case.
pub(super) const SIGNS: &[&str] = &[
    "could not resolve '",
    "could not resolve host",
    "could not resolve proxy",
    "couldn't resolve host",
    "dial tcp: lookup",
    "eai_again",
    "failed to lookup address information",
    "getaddrinfo enotfound",
    "name or service not known",
    "network is unreachable",
    "server misbehaving",
    "temporary error (try again later)",
    "temporary failure in name resolution",
    "temporary failure resolving",
    "unable to resolve host address",
    "unknownhostexception",
    "wget: bad address",
];
/// How tools say that there is no interface but loopback.
const NO_ADDRESS_SIGNS: &[&str] = &[
    "\"eth0\" does not exist",
    "eth0: error fetching interface",
    "no private ip address found",
    "no private ipv4 address found",
    "net/eth0",
];

/// A log line that shows a failed attempt to reach the network.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct NetworkTrouble {
    pub path: String,
    pub line: u32,
    pub quote: String,
    /// Whether the submission made the attempt, so that `solution_network` would let it through.
    pub in_solution: bool,
    /// Whether the script was allowed a network, and still did not get through.
    pub online: bool,
}

impl NetworkTrouble {
    pub fn shows_in(log: &Log) -> bool {
        first_sign(log, SIGNS).is_some()
    }

    fn line_in(text: &str, signs: &[&str]) -> Option<(u32, String)> {
        first_sign(&Log::new(text), signs).map(|line| (line.number(), line.quote()))
    }

    /// Reports the line, and says how the task can still be tried.
    pub fn stop(&self, report: &mut Report) -> Stop {
        if NO_ADDRESS_SIGNS.iter().any(|sign| self.quote.to_ascii_lowercase().contains(sign)) {
            let message = format!("the task looks for its container's own address: {}", self.quote);
            report.add(NEEDS_NETWORK.warning(message).in_file(&self.path).at_line(self.line));
            return Stop::unverified(
                "the container had only loopback, where Harbor's has an address; programgen gives it one, still \
                 offline, if a script of the task names `eth0`, even in a comment",
            );
        }
        let (who, way) = if self.in_solution {
            ("the solution", "set `solution_network = true` under [controls] in the policy, or pass --allow-network")
        } else {
            ("the task", "put what it fetches into its image, or pass --allow-network for a diagnostic run")
        };
        let finding = NEEDS_NETWORK.warning(format!("{who} reaches for the network: {}", self.quote));
        report.add(finding.in_file(&self.path).at_line(self.line));
        if self.online {
            return Stop::unverified(format!("{who} needs a host that this machine's containers can't reach"));
        }
        Stop::unverified(format!("{who} needs the network, so it can't be replayed offline; {way}"))
    }
}

impl FinishedTrial {
    /// The first sign that a script or a service failed to reach the network. The grader's logs are searched before the
    /// solution's, since `solution_network` doesn't help the grader.
    pub fn network_trouble(&self) -> Option<NetworkTrouble> {
        let steps = || self.trial.steps.iter();
        let stopped = self.trial.first_stop().filter(|stopped| stopped.cause != Cause::BuildFailed);
        let of_environment = stopped.and_then(|stopped| stopped.log.as_ref()).map(|log| (log, false));
        let graders = steps().flat_map(|step| [&step.setup, &step.tests]).flatten().map(|phase| (phase, false));
        let solutions = steps().flat_map(|step| &step.solution).map(|phase| (phase, true));
        let logs = graders.chain(solutions).map(|(phase, own): (&Phase, bool)| (&phase.log, own));
        let has_address = self.trial.containers.iter().any(|container| !container.networks.is_empty());
        let signs = [SIGNS, if has_address { &[] } else { NO_ADDRESS_SIGNS }].concat();
        of_environment.into_iter().chain(logs).find_map(|(log, in_solution)| {
            let path = self.path(log);
            let (line, quote) = NetworkTrouble::line_in(&self.tree.text(&path).ok()?, &signs)?;
            let online =
                self.trial.network == Network::Online || (in_solution && self.trial.network == Network::Solution);
            Some(NetworkTrouble { path, line, quote, in_solution, online })
        })
    }
}

/// `apt-get update` only warns when it is offline. That has no effect unless apt then fails to install something.
fn first_sign<'a>(log: &'a Log, signs: &'a [&str]) -> Option<Line<'a>> {
    const OF_APT: &[&str] = &["resolving '", "resolve '", "w: failed to fetch"];
    let apt_went_on = log.has(&["w: some index files failed"]) && !log.has(&["\ne: "]);
    let is_harmless = |line: &Line| apt_went_on && OF_APT.iter().any(|words| line.lower().contains(words));
    log.lines_with(signs).filter(|line| !is_harmless(line)).min_by_key(|line| line.at)
}

crate::rules! {
    pub(super) const RULES: Rules;

    /// The solution or the grader uses the network during a trial.
    ///
    /// Trials run offline, so this one can't be completed and the check is `unverified`. The task may be sound, but
    /// what it downloads can change or disappear.
    ///
    /// ### Example
    /// `tests/test.sh` installs its own test runner:
    ///
    /// ```bash
    /// pip install pytest
    /// ```
    ///
    /// ### Fix
    /// Install it in the image instead. If only the solution needs the network, set `solution_network = true` under
    /// `[controls]` in the policy; grading then stays offline. `--allow-network` puts the whole trial online, but makes
    /// the run diagnostic, so it earns no certificate.
    #[rule(id = "needs_network")]
    const NEEDS_NETWORK: Rule;
}
