//! A reference from `--solutions` that only copies its answer from the image proves nothing.

use programgen_sdk::{Outcome, Report, Severity};

use super::{Answers, Lead, Strength, is_set_aside};
use crate::files;
use crate::isolation::at_most;
use crate::place::Site;
use crate::search::{CopyForm, Hit};
use crate::secrets::{Secret, SecretRole};

pub fn check(answers: &Answers, report: &mut Report) -> Outcome<()> {
    let outputs = || {
        let all = answers.secrets.all.iter().enumerate();
        all.filter(|(_, secret)| matches!(secret.role, SecretRole::Output { .. }))
    };
    let is_graded = |secret: &Secret| secret.role == SecretRole::Output { is_graded: true };
    let has_graded = outputs().any(|(_, output)| is_graded(output));
    let mut copied = Vec::new();
    // Mended code is work even if the grader doesn't name it.
    for (index, output) in outputs().filter(|(_, output)| is_graded(output) || output.is_code() || !has_graded) {
        let sources = answers.copies_of(index).filter_map(|hit| Some((hit, severity(answers, hit, output)?)));
        match sources.min_by_key(|(_, severity)| *severity) {
            Some((hit, severity)) if answers.is_readable(hit)? => copied.push((hit, output, severity)),
            // One file that it worked out shows that the reference does more than copy.
            _ if output.strength > Strength::Common => return Ok(()),
            _ => {}
        }
    }
    for (hit, output, severity) in copied {
        let message = format!("the reference from --solutions only copies {} to /{}", hit.spot.label, output.path);
        if severity != Severity::Error {
            report.unverified(format!("{message}, which proves nothing, so supply another"));
        }
        report.add(at_most(severity, hit.spot.finding(REFERENCE_COPIES_ANSWER, &message)));
    }
    Ok(())
}

/// `None` if the reference didn't take its output from this copy, or if the task asks for just that.
fn severity(answers: &Answers, hit: &Hit, output: &Secret) -> Option<Severity> {
    let leads = answers.leads;
    let lead = leads.of_solution(hit, output);
    let is_whole = !matches!(hit.form, CopyForm::Quoted | CopyForm::Resembles);
    let is_taken = lead == Lead::Direct || (lead == Lead::Near && output.strength == Strength::Distinctive);
    if !is_whole || !is_taken || hit.spot.site == Site::LowerLayer || leads.path_of(hit) == output.path {
        return None;
    }
    let is_told = leads.is_told(hit, output);
    if is_set_aside(hit, output) {
        let may_be_asked = is_told || leads.asks_to_recover();
        return (!(is_told && leads.may_ask_to_fetch())).then_some(if may_be_asked {
            Severity::Warning
        } else {
            Severity::Error
        });
    }
    // Putting a program or its settings in place is often the task.
    let is_set_up =
        output.path.starts_with("usr/") || files::is_system(&output.path) || files::is_installed(&hit.spot.path);
    if is_told || is_set_up || leads.asks_to_recover() {
        return None;
    }
    let is_left_over = files::has_folder(&hit.spot.outer_path, ".cache cache tmp") && lead == Lead::Direct;
    match leads.may_ask_to_fetch() {
        true => is_left_over.then_some(Severity::Warning),
        false => Some(if is_left_over { Severity::Error } else { Severity::Warning }),
    }
}

programgen_sdk::rules! {
    pub const RULES: Rules;

    /// The reference from `--solutions` only copies its answer from the agent's image, or links to it.
    ///
    /// Gold then shows that the answer lies in reach, not that the task can be solved. This is an error if the file is
    /// named like an answer or lies in a temporary folder, and nothing in the instruction leads to it. Otherwise it is a
    /// warning, and the check is `unverified`. A copy that the instruction asks for is not reported.
    ///
    /// ### Example
    /// ```bash
    /// cp /opt/cache/expected.json /app/result.json
    /// ```
    ///
    /// ### Fix
    /// Take the answer out of the image, and supply a reference that works it out.
    #[rule(id = "reference_copies_answer")]
    const REFERENCE_COPIES_ANSWER: Rule;
}
