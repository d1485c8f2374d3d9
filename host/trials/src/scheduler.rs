//! Decides when a task's trials run. Only a few run at a time, and equal trials run once.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use programgen_tree::Digest;
use tokio::sync::{OwnedMutexGuard, Semaphore};

use crate::Submission;

/// How many of a task's trials run side by side. A batch reserves memory for this many.
pub const TRIALS_AT_ONCE: usize = 3;

type Slot<T> = Arc<tokio::sync::Mutex<Option<T>>>;

/// `T` is a finished trial's outcome, which is kept for later trials with the same key.
pub struct Scheduler<T> {
    turns: Semaphore,
    by_key: Mutex<HashMap<Digest, Slot<T>>>,
}

pub enum Ran<T> {
    Now,
    /// An equal trial ran, and this is what it returned.
    Before(T),
}

impl<T> Default for Scheduler<T> {
    fn default() -> Self {
        Self { turns: Semaphore::new(TRIALS_AT_ONCE), by_key: Mutex::default() }
    }
}

impl<T: Clone> Scheduler<T> {
    /// Runs `work` once fewer than [`TRIALS_AT_ONCE`] others are running.
    pub async fn in_turn<R>(&self, work: impl Future<Output = R>) -> R {
        let _turn = self.turns.acquire().await;
        work.await
    }

    /// Runs a trial in its turn, unless one with this key has run or is running. A fresh trial always runs.
    ///
    /// A trial that ends in an error is not remembered, so the next one with its key runs.
    pub async fn once<E>(
        &self,
        key: Digest,
        submission: &Submission,
        trial: impl Future<Output = Result<T, E>>,
    ) -> Result<Ran<T>, E> {
        let slot = Arc::clone(self.by_key.lock().unwrap_or_else(PoisonError::into_inner).entry(key).or_default());
        let mut slot: Option<OwnedMutexGuard<_>> = if submission.fresh {
            slot.try_lock_owned().ok().filter(|slot| slot.is_none())
        } else {
            Some(slot.lock_owned().await)
        };
        if let Some(earlier) = slot.as_deref().cloned().flatten() {
            return Ok(Ran::Before(earlier));
        }
        let _turns = self.turns.acquire_many(if submission.conditions.alone { TRIALS_AT_ONCE as u32 } else { 1 }).await;
        let ran = trial.await?;
        if let Some(slot) = &mut slot {
            **slot = Some(ran);
        }
        Ok(Ran::Now)
    }
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use futures_util::future::join_all;

    use super::*;

    #[tokio::test]
    async fn equal_trials_run_once_unless_they_are_fresh_or_the_first_fails() {
        let scheduler = Scheduler::default();
        let runs = Cell::new(0);
        let run = async |(key, fresh, fails): (&str, bool, bool)| {
            let trial = async {
                tokio::task::yield_now().await;
                runs.set(runs.get() + 1);
                if fails { Err(()) } else { Ok(runs.get()) }
            };
            let submission = Submission { fresh, ..Submission::default() };
            scheduler.once(Digest::of(key), &submission, trial).await.map(|ran| matches!(ran, Ran::Now))
        };
        let trials =
            [("a", true, false), ("a", true, false), ("a", false, false), ("b", false, true), ("b", false, false)];
        assert_eq!(join_all(trials.map(&run)).await, [Ok(true), Ok(true), Ok(false), Err(()), Ok(true)]);
        assert_eq!(runs.get(), 4);
    }
}
