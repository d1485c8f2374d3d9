//! Tells a task that needs the network from one that is broken.

use programgen_trial::downloads::{Attempt, Obstacle, Stage};
use programgen_trial::{Cause, Network, Phase, TRIAL_FILE};

use crate::trials::log::{Line, Log};
use crate::trials::{FinishedTrial, describe_download};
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
/// A recording lists every request for a name, but never sees one for a bare address.
const UNRECORDED_SIGNS: &[&str] = &["network is unreachable"];
/// How tools say that there is no interface but loopback.
const NO_ADDRESS_SIGNS: &[&str] = &[
    "\"eth0\" does not exist",
    "eth0: error fetching interface",
    "no private ip address found",
    "no private ipv4 address found",
    "net/eth0",
];

/// A log line, or an unanswered request, that shows a failed attempt to reach the network.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct NetworkTrouble {
    pub path: String,
    pub line: u32,
    pub quote: String,
    /// Whether the submission made the attempt, so that `solution_network` would let it through.
    pub in_solution: bool,
    /// Whether the script was allowed a network, and still did not get through.
    pub online: bool,
    /// The request that got no answer. It has no line.
    pub request: Option<Attempt>,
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
        if let Some(request) = &self.request {
            report.add(NEEDS_NETWORK.warning(&self.quote).in_file(&self.path));
            let is_lacking = request.obstacle() == Some(Obstacle::NotRecorded);
            let advice =
                if is_lacking { "; record it anew, unless the task asks for something else each time" } else { "" };
            return Stop::unverified(format!("{}{advice}", self.quote));
        }
        if NO_ADDRESS_SIGNS.iter().any(|sign| self.quote.to_ascii_lowercase().contains(sign)) {
            let message = format!("the task looks for its container's own address: {}", self.quote);
            report.add(NEEDS_NETWORK.warning(message).in_file(&self.path).at_line(self.line));
            return Stop::unverified(
                "the container had only loopback, where Harbor's has an address; programgen gives it one, still \
                 offline, if a script of the task names `eth0`, even in a comment",
            );
        }
        let who = if self.in_solution { "the solution" } else { "the task" };
        let finding = NEEDS_NETWORK.warning(format!("{who} reaches for the network: {}", self.quote));
        report.add(finding.in_file(&self.path).at_line(self.line));
        if self.online {
            return Stop::unverified(format!("{who} needs a host that this machine's containers can't reach"));
        }
        let is_bare = UNRECORDED_SIGNS.iter().any(|sign| self.quote.to_ascii_lowercase().contains(sign));
        let (why, first) = match is_bare {
            true => ("it asks for a bare address, which programgen doesn't record", "put the files in its image"),
            false => ("no download was recorded", "verify a Harbor task without --offline"),
        };
        let other = if self.in_solution { "set `solution_network` in the policy" } else { "pass --allow-network" };
        Stop::unverified(format!("{who} needs the network, and {why}; {first}, or {other}"))
    }
}

impl FinishedTrial {
    /// The first sign that a script or a service failed to reach the network. The grader's logs are searched before the
    /// solution's, since `solution_network` doesn't help the grader.
    pub fn network_trouble(&self) -> Option<NetworkTrouble> {
        let replayed = self.trial.downloads.is_some();
        if let Some(request) = self.unanswered().next() {
            return Some(NetworkTrouble {
                path: self.path(TRIAL_FILE),
                line: 1,
                quote: describe_download(request),
                in_solution: request.stage == Stage::Agent,
                online: false,
                request: Some(request.clone()),
            });
        }
        let steps = || self.trial.steps.iter();
        let stopped = self.trial.first_stop().filter(|stopped| stopped.cause != Cause::BuildFailed);
        let of_environment = stopped.and_then(|stopped| stopped.log.as_ref()).map(|log| (log, false));
        let graders = steps().flat_map(|step| [&step.setup, &step.tests]).flatten().map(|phase| (phase, false));
        let solutions = steps().flat_map(|step| &step.solution).map(|phase| (phase, true));
        let logs = graders.chain(solutions).map(|(phase, own): (&Phase, bool)| (&phase.log, own));
        let has_address = self.trial.containers.iter().any(|container| !container.networks.is_empty());
        of_environment.into_iter().chain(logs).find_map(|(log, in_solution)| {
            let path = self.path(log);
            let online =
                self.trial.network == Network::Online || (in_solution && self.trial.network == Network::Solution);
            let signs = if replayed && !online { UNRECORDED_SIGNS } else { SIGNS };
            let signs = [signs, if has_address { &[] } else { NO_ADDRESS_SIGNS }].concat();
            let (line, quote) = NetworkTrouble::line_in(&self.tree.text(&path).ok()?, &signs)?;
            Some(NetworkTrouble { path, line, quote, in_solution, online, request: None })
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

    /// The solution or the grader needed a download that it didn't get.
    ///
    /// Trials run offline, on a recording of their downloads. Here nothing was recorded, the recording lacks a request,
    /// or the origin was down. The task may be sound, so the check is `unverified`.
    ///
    /// ### Example
    /// The run has `--offline`, and `tests/test.sh` installs its own test runner:
    ///
    /// ```bash
    /// pip install pytest
    /// ```
    ///
    /// ### Fix
    /// Remove the cause that the check names, or put the files in the image. For a protocol other than HTTP, set
    /// `solution_network = true` under `[controls]` in the policy, which puts the solution online. `--allow-network` puts
    /// the whole trial online, but makes the run diagnostic, so it earns no certificate.
    #[rule(id = "needs_network")]
    const NEEDS_NETWORK: Rule;
}
