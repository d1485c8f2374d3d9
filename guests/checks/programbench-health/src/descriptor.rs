//! Compares `task.yaml` with the record.

use programgen_catalog::{Suite, record};
use programgen_sdk::{Outcome, Report, Stop, Subject};

pub fn check(subject: &Subject, suite: &Suite, report: &mut Report) -> Outcome<()> {
    let descriptor = suite.descriptor()?;
    let path = suite.form.descriptor_path();
    report.metric("guard_hashes", descriptor.guard_hashes.len());
    let keys =
        [("repository", &descriptor.repository), ("commit", &descriptor.commit), ("language", &descriptor.language)];
    let blank = keys.iter().filter(|(_, value)| value.as_deref().unwrap_or_default().trim().is_empty());
    let blank: Vec<&str> = blank.map(|(key, _)| *key).collect();
    if !blank.is_empty() {
        let message = format!("{path} doesn't say where the program comes from: it has no {}", blank.join(", no "));
        report.add(INCOMPLETE_DESCRIPTOR.warning(message).in_file(path));
    }
    if descriptor.guard_hashes.is_empty() {
        let message = "`eval_clean_hashes` lists no hash, so it can't hold the reference's";
        report.add(REFERENCE_NOT_GUARDED.error(message).in_file(path));
    }

    let record = record(&subject.generation()?)?;
    if let (Some(stated), Some(recorded)) = (&descriptor.commit, record.as_ref().and_then(|r| r.source.commit.as_ref()))
        && !stated.chars().zip(recorded.chars()).all(|(one, other)| one.eq_ignore_ascii_case(&other))
    {
        let message = format!("{path} names the commit {stated}, but the record was made from {recorded}");
        report.add(COMMIT_MISMATCH.error(message).in_file(path));
    }
    let Some(reference) = record.and_then(|record| record.programbench?.reference) else {
        return Err(Stop::unverified("no record names the reference's hash, so it wasn't sought in the guard list"));
    };
    if !descriptor.guard_hashes.is_empty() && !descriptor.guards(&reference.digest.to_ascii_lowercase()) {
        let message = format!("`eval_clean_hashes` doesn't list the reference's hash, {}", reference.digest);
        report.add(REFERENCE_NOT_GUARDED.error(message).in_file(path));
    }
    for (name, digest) in reference.libraries().filter(|(_, digest)| !descriptor.guards(&digest.to_ascii_lowercase())) {
        let message = format!("`eval_clean_hashes` doesn't list the hash of the private library {name}, {digest}");
        report.add(REFERENCE_NOT_GUARDED.error(message).in_file(path));
    }
    Ok(())
}

programgen_sdk::rules! {
    pub const RULES: Rules;

    /// `eval_clean_hashes` in `task.yaml` doesn't list the hash of the reference program, or of a private library.
    ///
    /// The grader deletes each submitted file whose hash is in that list. Without the reference's hash, a submission
    /// that contains the reference itself gets the full score.
    ///
    /// ### Example
    /// The reference was rebuilt, and the list still has the old build's hash.
    ///
    /// ### Fix
    /// Add the hash that `sha256sum` prints for the reference to `eval_clean_hashes`.
    #[rule(id = "reference_not_guarded")]
    const REFERENCE_NOT_GUARDED: Rule;

    /// `task.yaml` and the generation record name different commits.
    ///
    /// The tests were validated against another version of the program than the task claims.
    ///
    /// ### Example
    /// `task.yaml` has `commit: 4f2a9c1`, and the record was made from `b81d03e`.
    ///
    /// ### Fix
    /// Correct `commit`, or record the task again from that commit.
    #[rule(id = "commit_mismatch")]
    const COMMIT_MISMATCH: Rule;

    /// `task.yaml` lacks `repository`, `commit` or `language`.
    ///
    /// Grading doesn't need them, but nobody can rebuild the reference program without them.
    ///
    /// ### Example
    /// `task.yaml` has only `eval_clean_hashes`.
    ///
    /// ### Fix
    /// Add the missing keys.
    #[rule(id = "incomplete_descriptor")]
    const INCOMPLETE_DESCRIPTOR: Rule;
}
