//! How long to wait after a failed attempt, and when to stop trying.

use std::time::Duration;

/// How often a reviewer that can't be reached is tried.
const MAX_TRIES: u32 = 3;
/// How often a busy reviewer is tried while it answers no other question. That takes about five minutes, which outlasts
/// any per-minute rate limit.
const MAX_BUSY_TRIES: u32 = 12;
const FIRST_WAIT: Duration = Duration::from_millis(500);
const LONGEST_WAIT: Duration = Duration::from_secs(60);

/// Counts the attempts of one submission. Each method returns the pause before the next attempt, or `None` to give up.
#[derive(Default)]
pub struct Patience {
    last_wait: Duration,
    tries: u32,
    busy_tries: u32,
    answers_seen: u64,
}

impl Patience {
    pub fn after_no_response(&mut self) -> Option<Duration> {
        self.tries += 1;
        (self.tries < MAX_TRIES).then(|| self.longer_wait())
    }

    /// `answers` is how many the reviewer has given so far, to any question.
    pub fn after_busy(&mut self, asked: Option<Duration>, answers: u64) -> Option<Duration> {
        let has_answered = std::mem::replace(&mut self.answers_seen, answers) != answers;
        self.busy_tries = if has_answered { 1 } else { self.busy_tries + 1 };
        (self.busy_tries < MAX_BUSY_TRIES).then(|| self.longer_wait().max(asked.unwrap_or_default()))
    }

    fn longer_wait(&mut self) -> Duration {
        self.last_wait = (self.last_wait * 2).clamp(FIRST_WAIT, LONGEST_WAIT);
        self.last_wait
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_busy_server_is_waited_for_only_while_it_answers_someone() {
        let mut patience = Patience::default();
        let waited: Duration = (0..100).map_while(|_| patience.after_busy(None, 0)).sum();
        assert_eq!(waited, Duration::from_millis(303_500));

        let mut patience = Patience::default();
        let asked = Some(Duration::from_secs(90));
        assert!((0..100).all(|attempt| patience.after_busy(asked, attempt / 10) == asked));
    }
}
