//! What a trial asked of the recorded downloads, and whether a missing answer may explain its score.

use std::collections::BTreeSet;

use programgen_trial::downloads::{Answer, Attempt, LOOKUP, Obstacle, Stage};

use crate::trials::FinishedTrial;
use crate::{Outcome, Stop, Subject};

/// With these statuses, an origin or a firewall turns away this machine, and may serve another.
const TURNED_AWAY: [u16; 3] = [401, 403, 451];
/// npm posts its list of packages here, and goes on whatever the answer.
const NPM_AUDIT: &str = "/-/npm/v1/security/";

impl FinishedTrial {
    /// The trial's requests, in order. There are none if it ran without a recording.
    pub fn downloads(&self) -> &[Attempt] {
        self.trial.downloads.as_deref().unwrap_or_default()
    }

    /// The requests that might have had another answer online. One that the task itself forbids is not among them.
    pub fn unanswered(&self) -> impl Iterator<Item = &Attempt> {
        let succeeded = |attempt: &&Attempt| attempt.response().is_some_and(|response| response.status < 400);
        let served: BTreeSet<&str> = self.downloads().iter().filter(succeeded).map(|it| it.url.as_str()).collect();
        self.downloads().iter().filter(move |attempt| match &attempt.answer {
            Answer::Response(response) => TURNED_AWAY.contains(&response.status) && !served.contains(&*attempt.url),
            Answer::Unanswered(why) => why.cause != Obstacle::Forbidden && !attempt.url.contains(NPM_AUDIT),
        })
    }

    /// Stops if a low score may come from an unanswered request. A request doesn't count if gold earned its full score
    /// without the answer.
    pub fn require_answered(&self, subject: &Subject) -> Outcome<()> {
        if self.unanswered().next().is_none() {
            return Ok(());
        }
        let policy = &subject.policy.controls;
        let has_passed = |gold: &Self| gold.grade(policy).is_ok_and(|grade| grade.score.lowest() >= policy.min_gold);
        let gold = Self::load(subject, "gold").ok().filter(has_passed);
        let needless: BTreeSet<_> = gold.iter().flat_map(Self::unanswered).map(|it| (it.stage, &it.url)).collect();
        let needed = self.unanswered().find(|attempt| !needless.contains(&(attempt.stage, &attempt.url)));
        needed.map_or(Ok(()), |attempt| Err(Stop::Unverified(describe_download(attempt))))
    }
}

/// Says who made a request, and what became of it.
pub fn describe_download(attempt: &Attempt) -> String {
    let verb = if attempt.method == LOOKUP { "looked up" } else { "asked for" };
    let outcome = match &attempt.answer {
        Answer::Response(response) => format!("the origin answered {}", response.status),
        Answer::Unanswered(why) => why.message.clone(),
    };
    format!("{} {verb} {}, but {outcome}", asker(attempt.stage), attempt.url)
}

pub fn asker(stage: Stage) -> &'static str {
    match stage {
        Stage::Environment => "the environment",
        Stage::Agent => "the solution",
        Stage::Verifier => "the grader",
    }
}
