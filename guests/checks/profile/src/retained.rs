//! Compares the retained profile with the profile that the patches give now.

use std::collections::BTreeMap;

use programgen_generation::Generation;
use programgen_profile::{Component, Profile, REVISION, SCHEMA};
use programgen_record::nl2repo::FileRole;
use programgen_sdk::{Outcome, Report, Stop, Subject, text};

pub fn compare(subject: &Subject, current: &Profile, report: &mut Report) -> Outcome<()> {
    #[derive(serde::Deserialize)]
    struct Versioned {
        schema: String,
    }
    let file = Generation::load(subject)?.role(FileRole::Profile)?;
    let Versioned { schema } = file.json()?;
    if schema != SCHEMA {
        return Err(Stop::unverified(format!(
            "{} has the schema `{schema}`; this version reads `{SCHEMA}`",
            file.path
        )));
    }
    let retained: Profile = file.json()?;
    let (before, now) = (by_name(&retained), by_name(current));

    let mut differences = Vec::new();
    let mut stale = |message: String| differences.push(message);
    for (name, component) in &now {
        let what = component.describe();
        let place = &component.first_use;
        match before.get(name).map(|old| (shape(old), shape(component))) {
            None => stale(format!("the retained profile lacks {what}, which {place} uses")),
            Some((old, new)) if old != new => stale(format!("{what} was retained as {old}, but is now {new}")),
            Some(_) => {}
        }
    }
    // A name may only seem to be gone, because its file can't be read now.
    for (_, gone) in before.iter().filter(|(name, _)| !now.contains_key(name) && current.gaps.is_empty()) {
        stale(format!("the retained profile has {}, which the hidden tests don't use", gone.describe()));
    }
    if retained.revision == REVISION {
        differences.into_iter().for_each(|message| report.add(PROFILE_STALE.error(message).in_file(&file.path)));
    } else if let Some(first) = differences.first() {
        let message = format!(
            "another release of programgen made the retained profile, and it has {} from today's; the first: {first}",
            text::count(differences.len(), "difference")
        );
        report.add(PROFILE_STALE.warning(message).in_file(&file.path));
    }
    Ok(())
}

fn by_name(profile: &Profile) -> BTreeMap<(&str, &str), &Component> {
    profile.components.iter().map(|it| ((it.module.as_str(), it.name.as_str()), it)).collect()
}

/// The parts of a component that must stay the same. Line numbers may change.
fn shape(component: &Component) -> String {
    let mut shape = format!("{}{}", component.kind, component.signature.as_deref().unwrap_or_default());
    if !component.keywords.is_empty() {
        shape += &format!(" called with {}", Vec::from_iter(component.keywords.iter().cloned()).join(", "));
    }
    format!("`{shape}`")
}

programgen_sdk::rules! {
    pub const RULES: Rules;

    /// The recorded profile no longer matches the solution and the hidden tests.
    ///
    /// The profile lists the names and signatures of the solution that the hidden tests use. One of the two patches
    /// changed after the task was recorded, so the record describes another task.
    ///
    /// It is only a warning if another release made the record, since that release may have traced names differently.
    /// The instruction is always compared with the profile that the patches give now.
    ///
    /// ### Example
    /// `tests/hidden.patch` gained a test of a function that no test used before.
    ///
    /// ### Fix
    /// Run `programgen record --force`.
    #[rule(id = "profile_stale")]
    const PROFILE_STALE: Rule;
}
