//! What may enter a cohort. Writers and `status` apply the same rules, to the documents that the cohort keeps.

use std::collections::BTreeMap;

use programgen_model::text;
use programgen_tree::Digest;
use serde::Deserialize;

use super::event::{Event, Kept};

/// The parts of a `result.json` that the rules need. They are plain text, so that any release's results can be read.
#[derive(Deserialize)]
pub struct Verdict {
    level: String,
    status: String,
    diagnostic: bool,
    #[serde(default)]
    diagnostic_reasons: Vec<String>,
    certificate: Option<String>,
    checks: Vec<Check>,
}

#[derive(Deserialize)]
struct Check {
    id: String,
    level: String,
    status: String,
}

impl Verdict {
    fn checks(&self, level: Option<&str>, status: &str) -> Vec<&str> {
        let wanted = |check: &&Check| level.is_none_or(|level| check.level == level) && check.status == status;
        self.checks.iter().filter(wanted).map(|check| check.id.as_str()).collect()
    }

    pub fn failed_quality_checks(&self) -> Vec<&str> {
        self.checks(Some("quality"), "failed")
    }

    fn not_diagnostic(&self, task: &Kept) -> Result<(), String> {
        let why = text::some_of(&self.diagnostic_reasons, 3);
        if self.diagnostic { Err(format!("the result of {} is diagnostic ({why})", task.name)) } else { Ok(()) }
    }

    pub fn certifies(&self, task: &Kept) -> Result<(), String> {
        self.not_diagnostic(task)?;
        if self.certificate.as_deref() == Some("production") && task.certificate.is_some() {
            return Ok(());
        }
        Err(format!("{} has no production certificate: it is {} at the level {}", task.name, self.status, self.level))
    }

    pub fn condemns(&self, task: &Kept) -> Result<(), String> {
        self.not_diagnostic(task)?;
        if !self.failed_quality_checks().is_empty() {
            return Ok(());
        }
        let why = match (self.checks(None, "failed"), self.checks(Some("quality"), "unverified")) {
            (failed, _) if !failed.is_empty() => format!("it failed only {}", text::some_of(failed, 5)),
            (_, unverified) if !unverified.is_empty() => format!(
                "{} did not run to a verdict, and a time-out or an unexecuted check shows no fault of the task",
                text::some_of(unverified, 5)
            ),
            _ => "it passed them all".into(),
        };
        Err(format!("none of the quality checks of {} is failed: {why}", task.name))
    }
}

/// The tasks that are in the cohort after some events, and the tasks that were replaced.
#[derive(Default)]
pub struct Roll<'a> {
    /// The members by payload, each with the position of the event that accepted it.
    members: BTreeMap<Digest, (usize, &'a Kept)>,
    /// The replacement of each original, by the original's payload.
    replaced: BTreeMap<Digest, &'a Kept>,
    events: usize,
}

impl<'a> Roll<'a> {
    /// Applies an event, or says why not. A replaced task need not be a member, since most old tasks were never
    /// certified.
    pub fn apply(&mut self, event: &'a Event) -> Result<(), String> {
        let accepted = event.accepted();
        if let Event::Replace { original, reason, .. } = event {
            if reason.trim().is_empty() {
                return Err("a replacement needs a reason".into());
            } else if original.payload == accepted.payload {
                return Err(format!(
                    "{} has the same bytes as the original; a replacement must be another task",
                    accepted.name
                ));
            } else if let Some(earlier) = self.replaced.get(&original.payload) {
                return Err(format!("{} was already replaced, by {}", original.name, earlier.name));
            }
        }
        if let Some((_, member)) = self.members.get(&accepted.payload) {
            return Err(format!("{} is already in the cohort, as {}", accepted.name, member.name));
        } else if let Some(successor) = self.replaced.get(&accepted.payload) {
            return Err(format!("{} failed a quality check and was replaced by {}", accepted.name, successor.name));
        }
        if let Some(original) = event.original() {
            self.members.remove(&original.payload);
            self.replaced.insert(original.payload, accepted);
        }
        self.members.insert(accepted.payload, (self.events, accepted));
        self.events += 1;
        Ok(())
    }

    /// Lists the members in the order in which they were accepted.
    pub fn members(&self) -> Vec<&'a Kept> {
        self.members.values().copied().collect::<BTreeMap<_, _>>().into_values().collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A task that passes under one policy can fail under a stricter one, so one payload can have both results.
    fn task(name: &str) -> Kept {
        let digest = Digest::of(name);
        let kept = serde_json::json!({"name": name, "kind": "", "payload": digest, "task": "", "evidence": "", "result": digest});
        serde_json::from_value(kept).unwrap()
    }

    fn replace(original: &str, accepted: &str) -> Event {
        Event::Replace { original: task(original), reason: "too few tests".into(), accepted: task(accepted) }
    }

    #[test]
    fn a_task_cannot_replace_itself() {
        assert!(Roll::default().apply(&replace("a", "a")).unwrap_err().contains("must be another task"));
    }

    #[test]
    fn a_replaced_member_leaves_and_cannot_return() {
        let add = Event::Add { accepted: task("a") };
        let replaced = replace("a", "b");
        let mut roll = Roll::default();
        assert_eq!((roll.apply(&add), roll.apply(&replaced)), (Ok(()), Ok(())));
        assert_eq!(roll.members(), [&task("b")]);
        assert!(roll.apply(&add).unwrap_err().contains("was replaced by b"));
    }
}
