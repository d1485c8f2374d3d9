//! Trials that start with the same actions share a snapshot of the container after them.
//!
//! The first trial to get there runs those actions and commits its container. The others wait, and start from that
//! image. If an image can't carry what the actions did, such as a running service, each trial runs them itself.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::{Arc, Mutex, PoisonError};

use programgen_docker::{Image, Result};
use programgen_tree::Digest;
use programgen_trial::Step;
use programgen_trial::downloads::Attempt;
use tokio::sync::OwnedMutexGuard;

use crate::footprint::Tracker;
use crate::{Action, Submission};

/// An image of a container after some actions, with the trial's evidence up to that point.
pub(crate) struct Snapshot {
    pub image: Image,
    pub hostname: Option<String>,
    pub step: Step,
    pub files: BTreeMap<String, Vec<u8>>,
    pub tracker: Result<Tracker>,
    /// What the actions asked of the recording, if they ran with one.
    pub downloads: Option<Vec<Attempt>>,
}

#[derive(Default)]
pub(crate) enum Slot {
    #[default]
    Empty,
    Taken(Arc<Snapshot>),
    /// The actions ran, and left state that an image can't carry.
    Impossible,
}

#[derive(Default)]
pub(crate) struct Snapshots(Mutex<Expected>);

/// The trials that were announced. Each is a list of the keys of its actions.
#[derive(Default)]
struct Expected {
    whole: HashSet<Vec<Digest>>,
    /// A slot for each list of first actions that is worth a snapshot.
    slots: HashMap<Vec<Digest>, Arc<tokio::sync::Mutex<Slot>>>,
}

/// The snapshot that a trial starts from, and the snapshots that it must take.
#[derive(Default)]
pub(crate) struct Claim {
    pub start: Option<Arc<Snapshot>>,
    /// The slots to fill, by the number of actions before each. Other trials wait until a slot's guard drops.
    pub to_take: BTreeMap<usize, OwnedMutexGuard<Slot>>,
}

impl Snapshots {
    pub fn expect(&self, submission: &Submission) {
        if !may_share(submission) {
            return;
        }
        let keys = submission.action_keys();
        let expected = &mut *self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let others = expected.whole.iter().filter(|other| **other != keys);
        let shared = others.map(|other| other.iter().zip(&keys).take_while(|(its, own)| its == own).count());
        // A leading solution always gets a snapshot. Later rounds often build on it, and must see the same files.
        let solution = matches!(submission.actions.first(), Some(Action::Solution)).then_some(1);
        for length in shared.chain(solution) {
            // Placing files again is quicker than a snapshot.
            let is_slow = |action: &Action| matches!(action, Action::Solution | Action::Run(_));
            if let Some(last) = submission.actions[..length].iter().rposition(is_slow) {
                expected.slots.entry(keys[..=last].to_vec()).or_default();
            }
        }
        expected.whole.insert(keys);
    }

    /// Claims a trial's snapshots. Waits while another trial takes a snapshot that this trial can use.
    pub async fn claim(&self, submission: &Submission) -> Claim {
        let mut claim = Claim::default();
        let keys = if may_share(submission) { submission.action_keys() } else { Vec::new() };
        // Every trial locks the shorter lists first, so two trials can't deadlock.
        for length in 1..=keys.len() {
            let slot = self.0.lock().unwrap_or_else(PoisonError::into_inner).slots.get(&keys[..length]).cloned();
            let Some(slot) = slot else { continue };
            let slot = slot.lock_owned().await;
            match &*slot {
                // Only a container that began with the recording trusts its certificate.
                Slot::Taken(snapshot) if snapshot.downloads.is_some() != submission.downloads.is_some() => {}
                Slot::Taken(snapshot) => claim = Claim { start: Some(Arc::clone(snapshot)), ..Claim::default() },
                Slot::Impossible => {}
                Slot::Empty => drop(claim.to_take.insert(length, slot)),
            }
        }
        claim
    }
}

fn may_share(submission: &Submission) -> bool {
    !submission.fresh && submission.mount.is_none()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A letter stands for an action: `s` is the solution, `x` removes a file, and any other runs a script.
    fn submission(letters: &str) -> Submission {
        let action = |letter| match letter {
            's' => Action::Solution,
            'x' => Action::Remove(vec!["x".into()]),
            other => Action::Run(other.into()),
        };
        Submission { actions: letters.chars().map(action).collect(), ..Submission::default() }
    }

    #[tokio::test]
    async fn a_snapshot_follows_the_solution_and_each_slow_start_that_two_trials_share() {
        let snapshots = Snapshots::default();
        ["sab", "sac", "dxe", "dxf", "xg", "xh", "i", "i"]
            .iter()
            .for_each(|letters| snapshots.expect(&submission(letters)));
        for (letters, expected) in [("sab", &[1, 2][..]), ("dxe", &[1]), ("xg", &[]), ("i", &[])] {
            let claim = snapshots.claim(&submission(letters)).await;
            assert!(claim.to_take.keys().eq(expected), "{letters}");
        }
        assert!(snapshots.claim(&Submission::solution()).await.to_take.is_empty());
    }
}
