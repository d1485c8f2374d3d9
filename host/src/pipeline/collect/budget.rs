//! Tracks the trials and the time that each component has spent on one task.

use std::cell::RefCell;
use std::collections::HashMap;
use std::time::{Duration, Instant};

use programgen_model::policy::Budget;
use programgen_model::text::count;
use programgen_tree::Digest;

#[derive(Default)]
pub(super) struct Spending(RefCell<HashMap<Digest, Spent>>);

/// How often a running trial looks at the time that is left, which trials beside it use up too.
const TICK: Duration = Duration::from_millis(100);

#[derive(Clone, Copy, Default)]
struct Spent {
    trials: usize,
    time: Duration,
}

/// One component's budget. When a method fails, its error is the reason why the check is unverified.
#[derive(Clone, Copy)]
pub(super) struct Allowance<'a> {
    pub spending: &'a Spending,
    pub component: Digest,
    pub budget: Budget,
}

impl Allowance<'_> {
    /// Charges a round of trials to the budget. A round that doesn't fit whole is refused.
    pub fn take_trials(self, trials: usize) -> Result<(), String> {
        let total = self.spend(Spent::default()).trials + trials;
        if total > self.budget.max_trials as usize {
            let planned = count(total, "trial");
            let most = self.budget.max_trials;
            return Err(format!(
                "its component planned {planned}, and its budget is {most}; raise [planning] max_trials"
            ));
        }
        self.spend(Spent { trials, ..Spent::default() });
        Ok(())
    }

    /// Runs a trial until it ends, or until the component's time is used up.
    pub async fn run<T>(self, trial: impl Future<Output = T>) -> Result<T, String> {
        let mut trial = std::pin::pin!(trial);
        loop {
            self.require_time()?;
            let started = Instant::now();
            let ended = tokio::time::timeout(TICK, &mut trial).await;
            self.spend(Spent { time: started.elapsed(), ..Spent::default() });
            if let Ok(ended) = ended {
                return Ok(ended);
            }
        }
    }

    pub fn require_time(self) -> Result<(), String> {
        match self.budget.max_seconds {
            Some(most) if self.spend(Spent::default()).time >= Duration::from_secs(most.into()) => {
                Err(format!("its component's trials used up their budget of {most} s; raise [planning] max_seconds"))
            }
            _ => Ok(()),
        }
    }

    /// Returns the new total.
    fn spend(self, more: Spent) -> Spent {
        let mut all = self.spending.0.borrow_mut();
        let spent = all.entry(self.component).or_default();
        spent.trials += more.trials;
        spent.time += more.time;
        *spent
    }
}
