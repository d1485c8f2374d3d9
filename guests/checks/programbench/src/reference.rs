//! Decides which build may stand for the reference. The host asks before it runs a build, and the checks ask again
//! afterwards.

use programgen_catalog::{Suite, measured};
use programgen_record::programbench::{EXECUTABLE, Reference};
use programgen_sdk::{Finding, Outcome, Tree};
use programgen_tools::Open;
use serde_json::Value;

/// The build that the record binds, if there is a record.
pub fn recorded(open: Open, _: Value) -> Outcome<Option<Reference>> {
    Ok(measured(&open("generation")?)?.and_then(|measured| measured.reference))
}

/// Why the host may not run these files, if it may not. The flag says that `--oracle-override` gave the executable.
pub fn refusal(open: Open, (found, overridden): (Reference, bool)) -> Outcome<Option<String>> {
    let suite = Suite::read(open("task")?, None)?;
    Ok(check_hashes(&suite, &open("generation")?, &found, overridden)?
        .filter(Finding::fails)
        .map(|error| error.message))
}

/// Returns an error if a file's hash differs from the hash that the task states, and a warning if the task states none.
pub fn check_hashes(suite: &Suite, generation: &Tree, found: &Reference, overridden: bool) -> Outcome<Option<Finding>> {
    let refuse =
        |why: String| REFERENCE_REFUSED.error(format!("{why}; to try another build, pass it to --oracle-override"));
    if let Some(bound) = measured(generation)?.and_then(|measured| measured.reference) {
        let mut files = bound.files().filter(|(name, _)| !(overridden && *name == EXECUTABLE));
        return Ok(files.find_map(|(name, digest)| {
            let actual = if name == EXECUTABLE { Some(&found.digest) } else { found.companions.get(name) };
            let actual = actual.map_or("missing", String::as_str);
            (!actual.eq_ignore_ascii_case(digest))
                .then(|| refuse(format!("the reference's `{name}` is {actual}, but the record binds it to {digest}")))
        }));
    }
    let descriptor = suite.descriptor()?;
    Ok(if overridden || descriptor.guards(&found.digest) {
        None
    } else if descriptor.guard_hashes.is_empty() {
        let message = format!("no record and no guard hash binds the image's executable, {}", found.digest);
        Some(REFERENCE_UNBOUND.warning(message))
    } else {
        Some(refuse(format!("the image's executable is {}, which `eval_clean_hashes` doesn't list", found.digest)))
    })
}

programgen_sdk::rules! {
    pub const RULES: Rules;

    /// The reference program has another hash than the task gives for it.
    ///
    /// The tests were validated against other bytes, so programgen did not run this build. The expected hash comes from
    /// the generation record or, if that has none, from `eval_clean_hashes`.
    ///
    /// ### Example
    /// The reference was compiled again after the task was recorded.
    ///
    /// ### Fix
    /// Restore the recorded build, or run `programgen record --force`. To try another build in a diagnostic run, pass
    /// `--oracle-override FILE`.
    #[rule(id = "reference_refused")]
    const REFERENCE_REFUSED: Rule;

    /// The task gives no hash for the reference program in its image.
    ///
    /// The controls ran whatever executable the image contains. Another image with the same name may contain another
    /// one.
    ///
    /// ### Example
    /// An official ProgramBench folder has no generation record, and its `eval_clean_hashes` is empty.
    ///
    /// ### Fix
    /// Add the executable's SHA-256 to `eval_clean_hashes` in `task.yaml`.
    #[rule(id = "reference_unbound")]
    const REFERENCE_UNBOUND: Rule;
}
