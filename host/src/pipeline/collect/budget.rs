//! Tracks the trials and the time that each component has spent on one task.

use std::cell::RefCell;
use std::collections::HashMap;
use std::time::Duration;

use programgen_model::policy::Budget;
use programgen_model::text::count;
use programgen_tree::Digest;

#[derive(Default)]
pub(super) struct Spending(RefCell<HashMap<Digest, Spent>>);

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

    /// Runs a trial for at most the time that is left.
    pub async fn run<T>(self, trial: impl Future<Output = T>) -> Result<T, String> {
        let left = self.time_left()?;
        let started = tokio::time::Instant::now();
        let ran = tokio::time::timeout(left, trial).await;
        self.spend(Spent { time: started.elapsed(), ..Spent::default() });
        ran.map_err(|_| self.out_of_time())
    }

    pub fn time_left(self) -> Result<Duration, String> {
        let left =
            Duration::from_secs(self.budget.max_seconds.into()).saturating_sub(self.spend(Spent::default()).time);
        if left.is_zero() { Err(self.out_of_time()) } else { Ok(left) }
    }

    fn out_of_time(self) -> String {
        format!(
            "its component's trials used up their budget of {} s; raise [planning] max_seconds",
            self.budget.max_seconds
        )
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
