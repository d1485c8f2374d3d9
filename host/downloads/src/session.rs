//! One trial's use of a recording: what it may ask for in each stage, and what it did ask for.

use std::collections::{BTreeMap, BTreeSet};
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::{Arc, Mutex};

use programgen_harbor::{Network, NetworkMode};
use programgen_trial::downloads::{Answer, Attempt, LOOKUP, Obstacle, Request, Stage, Unanswered};

use crate::download::Download;
use crate::message::Outgoing;
use crate::recorder::require_room;
use crate::{Recorder, hosts, locked};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    /// What the recording lacks is fetched, and added to it.
    Record,
    Replay,
}

/// Clones are the same session.
#[derive(Clone)]
pub struct Session {
    pub(crate) recorder: Arc<Recorder>,
    mode: Mode,
    /// Every request in this stage fails.
    cut_off: Option<Stage>,
    state: Arc<Mutex<State>>,
}

struct State {
    stage: Stage,
    network: Network,
    /// Whether the containers are online, so that they need the real addresses.
    is_online: bool,
    asked: BTreeMap<(Stage, Request), (usize, Download)>,
    /// The names that were given the relay's address, and have had no request since.
    unused: BTreeMap<String, Stage>,
    used: BTreeSet<String>,
    inherited: Vec<Attempt>,
}

impl Session {
    /// Nothing is allowed until a stage is entered.
    pub fn new(recorder: &Arc<Recorder>, mode: Mode, cut_off: Option<Stage>) -> Self {
        let state = State {
            stage: Stage::Environment,
            network: Network { mode: NetworkMode::NoNetwork, allowed_hosts: Vec::new() },
            is_online: false,
            asked: BTreeMap::new(),
            unused: BTreeMap::new(),
            used: BTreeSet::new(),
            inherited: Vec::new(),
        };
        Self { recorder: Arc::clone(recorder), mode, cut_off, state: Arc::new(Mutex::new(state)) }
    }

    /// The certificate that the containers must trust, as PEM.
    pub fn certificate(&self) -> String {
        self.recorder.authority.certificate()
    }

    pub fn ports(&self) -> Vec<u16> {
        self.recorder.ports()
    }

    /// From now on, requests belong to this stage and follow this policy of the task.
    pub fn enter(&self, stage: Stage, network: &Network) {
        let mut state = locked(&self.state);
        state.stage = stage;
        state.network.clone_from(network);
    }

    pub fn set_online(&self, is_online: bool) {
        locked(&self.state).is_online = is_online;
    }

    /// Takes over the attempts of the trial whose snapshot this one starts from.
    pub fn inherit(&self, attempts: &[Attempt]) {
        locked(&self.state).inherited = attempts.to_vec();
    }

    /// What the trial has asked for, in order.
    pub fn attempts(&self) -> Vec<Attempt> {
        let state = locked(&self.state);
        let mut asked: Vec<_> = state.asked.iter().collect();
        asked.sort_by_key(|(_, (place, _))| place);
        let asked = asked.into_iter().map(|((stage, request), (_, download))| {
            let mut answer = self.recorder.answer(download.outcome());
            if let Answer::Response(response) = &mut answer {
                response.headers.retain(|(name, _)| name == "location");
            }
            Attempt { stage: *stage, method: request.method.clone(), url: request.url.clone(), answer }
        });
        let unused = state.unused.iter().map(|(host, stage)| {
            let message = "no HTTP request followed, and programgen records only HTTP and HTTPS on their usual ports";
            let answer = Answer::Unanswered(Unanswered::new(Obstacle::Unsupported, message));
            Attempt { stage: *stage, method: LOOKUP.into(), url: self.recorder.secrets().mask(host), answer }
        });
        state.inherited.iter().cloned().chain(asked).chain(unused).collect()
    }

    /// Returns no address for a name that doesn't exist.
    pub(crate) async fn look_up(&self, host: &str, relay: Ipv4Addr) -> Vec<Ipv4Addr> {
        if locked(&self.state).is_online {
            let found = tokio::net::lookup_host((host, 0)).await.into_iter().flatten();
            return found
                .filter_map(|found| if let SocketAddr::V4(it) = found { Some(*it.ip()) } else { None })
                .collect();
        }
        if !self.recorder.is_outside(host) {
            return Vec::new();
        }
        let found = match self.require_allowed(host) {
            Ok(()) => self.recorder.look_up(host, self.mode).await,
            refused => refused,
        };
        if let Err(unanswered) = found {
            self.note(host, unanswered);
            return Vec::new();
        }
        let state = &mut *locked(&self.state);
        if !state.used.contains(host) {
            state.unused.insert(host.into(), state.stage);
        }
        vec![relay]
    }

    pub(crate) fn download(&self, request: Outgoing) -> Download {
        let key = request.key(self.recorder.secrets());
        let host = request.url.host_str().unwrap_or_default().to_owned();
        let download = match self.require_allowed(&host) {
            Err(refusal) => Download::ended(Err(refusal)),
            Ok(()) if !request.is_download() || self.recorder.secrets().are_in(&request.body) => {
                Download::ended(Err(Unanswered::new(Obstacle::Refused, "programgen forwards no upload")))
            }
            Ok(()) => self.recorder.download(&key, request, self.mode),
        };
        self.keep(&host, key, download.clone());
        download
    }

    /// Notes a failure that came before any request.
    pub(crate) fn note(&self, host: &str, unanswered: Unanswered) {
        let url = self.recorder.secrets().mask(host);
        let key = Request { url, method: LOOKUP.into(), headers: BTreeMap::new(), body: None, credential: false };
        self.keep(host, key, Download::ended(Err(unanswered)));
    }

    fn keep(&self, host: &str, key: Request, download: Download) {
        let state = &mut *locked(&self.state);
        let place = state.asked.len();
        let (key, download) = match require_room(place) {
            Ok(()) => {
                state.unused.remove(host);
                state.used.insert(host.into());
                (key, download)
            }
            // All further requests share one entry.
            Err(refusal) => {
                let url = "further addresses".into();
                let key =
                    Request { url, method: LOOKUP.into(), headers: BTreeMap::new(), body: None, credential: false };
                (key, Download::ended(Err(refusal)))
            }
        };
        state
            .asked
            .entry((state.stage, key))
            .and_modify(|(_, last)| *last = download.clone())
            .or_insert((place, download));
    }

    fn require_allowed(&self, host: &str) -> Result<(), Unanswered> {
        let state = locked(&self.state);
        hosts::require_allowed(&state.network, host)?;
        if self.cut_off == Some(state.stage) {
            return Err(Unanswered::new(Obstacle::Refused, "this trial makes downloads fail on purpose"));
        }
        Ok(())
    }
}
