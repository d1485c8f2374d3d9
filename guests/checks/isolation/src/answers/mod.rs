//! Judges the copies of what the solution wrote, and of the values that the grader spells out.
//!
//! Unlike a file in `tests/`, such an answer may rightly come from the image: many tasks ask to copy, restore or find
//! something. So a copy is an error only if nothing suggests that.

pub mod gather;
mod leads;
mod outside;
mod strength;

use std::collections::BTreeSet;

pub use leads::{Lead, Leads};
use programgen_inquiry::User;
use programgen_sdk::{Kind, Outcome, Report, Rules, Severity, Tree, paths};
use programgen_trial::image::AgentImage;
pub use strength::Strength;

use crate::gold::Gold;
use crate::grader::Grader;
use crate::isolation::at_most;
use crate::place::Site;
use crate::search::{CopyForm, Hit};
use crate::secrets::{Secret, SecretRole, Secrets};
use crate::{archives, files};

pub const RULES: Rules = Rules::All(&[OWN_RULES, outside::RULES]);
/// More warnings of one sort say nothing new.
const MAX_WARNINGS: usize = 5;

pub struct Answers<'a> {
    pub kind: Kind,
    pub secrets: &'a Secrets,
    pub hits: &'a [Hit],
    pub leads: &'a Leads<'a>,
    pub grader: &'a Grader,
    pub gold: Option<&'a Gold>,
    pub container: Option<&'a (AgentImage, Tree)>,
}

impl Answers<'_> {
    /// Call it after the other secrets are judged: a file that has a finding gets another only if that is graver.
    pub fn check(&self, report: &mut Report) -> Outcome<()> {
        if self.gold.is_some_and(|gold| gold.is_outside) {
            outside::check(self, report)?;
        }
        let mut reported: BTreeSet<_> = report.findings.iter().map(|it| (it.path.clone(), it.severity)).collect();
        let mut warnings = 0;
        for (index, answer) in self.secrets.all.iter().enumerate().filter(|(_, secret)| secret.role.is_inferred()) {
            for hit in self.copies_of(index) {
                let Some(severity) = self.severity(hit, answer) else { continue };
                let is_error = severity == Severity::Error && hit.spot.site != Site::LowerLayer;
                let has = |severity| reported.contains(&(hit.spot.label.clone(), severity));
                let is_old = has(Severity::Error) || (!is_error && (has(Severity::Warning) || hit.secret != index));
                if is_old || (!is_error && warnings == MAX_WARNINGS) || !self.is_readable(hit)? {
                    continue;
                }
                let doubt = if severity == Severity::Error { "" } else { "; the task may give it on purpose" };
                let message = format!("{}{doubt}", hit.describe_as(answer));
                let finding = at_most(severity, hit.spot.finding(ANSWER_IN_REACH, &message));
                reported.insert((finding.path.clone(), finding.severity));
                warnings += usize::from(!is_error);
                report.add(finding);
            }
        }
        Ok(())
    }

    /// A digest leads to only one secret, so the copies of an equal answer count too.
    fn copies_of(&self, index: usize) -> impl Iterator<Item = &Hit> {
        let is_answer = |twin: &usize| {
            let role = self.secrets.all[*twin].role;
            role == SecretRole::Answer || role.is_inferred()
        };
        let twin = self.secrets.with_digest(&self.secrets.all[index].digest).filter(is_answer);
        self.hits.iter().filter(move |hit| hit.secret == index || Some(hit.secret) == twin)
    }

    fn severity(&self, hit: &Hit, answer: &Secret) -> Option<Severity> {
        let path = self.leads.path_of(hit);
        let is_set_aside = is_set_aside(hit, answer);
        let is_literal = answer.role == SecretRole::Literal;
        if (answer.strength < Strength::Distinctive && !is_set_aside)
            || (is_literal && self.grader.names(&path))
            || self.is_starting_point(hit, answer)
        {
            return None;
        }
        let is_told = self.leads.is_told(hit, answer);
        let lead = self.leads.of_solution(hit, answer);
        let is_fetched = lead > Lead::None && self.leads.may_ask_to_fetch();
        let is_whole = !matches!(hit.form, CopyForm::Quoted | CopyForm::Resembles);
        let may_be_error = is_whole
            && !is_told
            && self.kind == Kind::Harbor
            && !files::is_among_examples(&hit.spot.path)
            && match answer.role {
                SecretRole::Output { is_graded } => is_graded && answer.strength > Strength::Common,
                _ => answer.strength == Strength::Distinctive && !self.leads.asks_to_recover(),
            };
        if is_set_aside {
            return Some(if may_be_error && !is_fetched { Severity::Error } else { Severity::Warning });
        }
        let is_input = match lead {
            Lead::Direct => true,
            Lead::Near => is_told || self.leads.asks_to_recover(),
            Lead::None => is_told && (is_literal || !is_whole),
        };
        let may_be_sought =
            self.leads.asks_to_recover() || (self.leads.may_ask_to_fetch() && self.leads.is_stated(answer));
        let may_be_systems = files::is_system(&path) && !path.starts_with("var/");
        let is_certain = may_be_error && !is_literal && lead == Lead::None && !may_be_sought && !may_be_systems;
        (!is_input).then_some(if is_certain { Severity::Error } else { Severity::Warning })
    }

    /// Whether the copy belongs to a package or to the system, or is a file that the solution starts from.
    fn is_starting_point(&self, hit: &Hit, answer: &Secret) -> bool {
        let path = self.leads.path_of(hit);
        let digest = |path: &str| self.container?.1.stat(path).ok()?.digest;
        let is_old_version =
            hit.spot.site == Site::Image && digest(&path).is_some() && digest(&path) == digest(&answer.path);
        archives::is_packaged(&path)
            || (files::is_system(&path) && (answer.role == SecretRole::Literal || files::is_system(&answer.path)))
            || is_old_version
            || self.leads.is_touched(hit)
    }

    fn is_readable(&self, hit: &Hit) -> Outcome<bool> {
        let Some(container) = self.container.filter(|_| hit.spot.site == Site::Image) else { return Ok(true) };
        Ok(User::all(container)?.iter().any(|user| user.can_read(&container.1, &hit.spot.outer_path)))
    }
}

/// Whether the copy is named like an answer. The names that it shares with the answer's own path don't count.
fn is_set_aside(hit: &Hit, answer: &Secret) -> bool {
    let is_own = |name: &str| answer.path.split('/').any(|own| own == name);
    let mut names = hit.spot.label.split('/').filter(|name| !is_own(name));
    names.any(files::is_set_aside) || (answer.strength == Strength::Short && is_answers_namesake(hit, answer))
}

fn is_answers_namesake(hit: &Hit, answer: &Secret) -> bool {
    paths::file_name(&hit.spot.path) == answer.name && files::is_set_aside(&answer.name)
}

programgen_sdk::rules! {
    const OWN_RULES: Rules;

    /// The agent can read what the solution writes, or a value that the grader expects.
    ///
    /// An agent can copy that file and solve nothing. The copy may have the same bytes, the same data in another layout,
    /// or the same code in compiled form.
    ///
    /// A file that the solution copies, moves or unpacks is no leak, and neither is an installed package or a common
    /// answer such as `true`. The finding is only a warning if the task may give the file on purpose: the instruction
    /// names it or asks to recover something, it lies among examples, or the answer is only a part of it.
    ///
    /// ### Example
    /// The Dockerfile tries the task's pipeline once, which leaves the result in `/tmp/last-run`.
    ///
    /// ### Fix
    /// Remove the file in the same `RUN` that makes it, or make it in a build stage of its own.
    ///
    /// ### Automatic fix
    /// For an error, `programgen fix` leaves a file that comes straight from `environment/` out of the image.
    #[rule(id = "answer_in_reach")]
    pub const ANSWER_IN_REACH: Rule;
}
