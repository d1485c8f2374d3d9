//! Which build may stand for the reference. The host asks before it runs one, and the checks ask again afterwards.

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
    Ok(objection(&suite, &open("generation")?, &found, overridden)?.filter(Finding::fails).map(|error| error.message))
}

/// An error if a file has another hash than the task binds it to, and a warning if nothing binds it.
pub fn objection(suite: &Suite, generation: &Tree, found: &Reference, overridden: bool) -> Outcome<Option<Finding>> {
    let refuse = |why: String| {
        Finding::error("reference_refused", format!("{why}; to try another build, pass it to --oracle-override"))
    };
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
        Some(Finding::warning("reference_unbound", message))
    } else {
        Some(refuse(format!("the image's executable is {}, which `eval_clean_hashes` doesn't list", found.digest)))
    })
}
