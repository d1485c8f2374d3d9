//! Finds the components that a result names. Reports those that the auditor doesn't trust, and checks that are missing.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::Result;
use programgen_evidence::format::Traits;
use programgen_model::Switch;
use programgen_tree::Digest;

use super::{Audit, Auditor, Recorded};
use crate::pipeline::registry::lock::{Lock, Locked};
use crate::pipeline::registry::{Component, Registry, store};
use crate::pipeline::subject;

pub(super) fn components(
    auditor: &Auditor,
    recorded: &Recorded,
    stores: &[PathBuf],
    audit: &mut Audit,
) -> Result<Registry> {
    let own = Lock::of(&auditor.host.registry, Path::new("."))?;
    let mut releases = Lock::releases()?;
    releases.push(own.clone());
    let pinned = |digest| releases.iter().chain(&auditor.lock).find_map(|lock| lock.pins(digest));

    let used: BTreeSet<Digest> = recorded.result.checks.iter().map(|check| check.component).collect();
    let mut components = Vec::new();
    for digest in used.iter().copied() {
        let ids = recorded.result.checks.iter().filter(|check| check.component == digest).map(|check| &check.id);
        let ids = programgen_model::text::some_of(ids, 12);
        if pinned(digest).is_none() {
            audit.unverified.push(format!(
                "the component {digest} ({ids}) is not trusted: it is in no release of programgen and not in your lock"
            ));
        }
        match find(auditor, digest, stores) {
            Some(mut component) => {
                let claimed =
                    recorded.result.checks.iter().any(|check| check.component == digest && !check.third_party);
                component.built_in = pinned(digest).map_or(claimed, |locked| locked.built_in);
                components.push(component);
            }
            None => audit.unverified.push(format!(
                "the component {digest} ({ids}) is missing: it is not in this programgen, the bundle or your store"
            )),
        }
    }

    // Evidence must have the checks of the release that made it, but not checks that were added since.
    let built_in = |digest: &&Digest| pinned(**digest).is_some_and(|locked| locked.built_in);
    let made_it = |lock: &&Lock| used.iter().filter(built_in).all(|digest| lock.pins(*digest).is_some());
    let mut makers: Vec<&Lock> = releases.iter().chain(&auditor.lock).filter(made_it).collect();
    if makers.is_empty() {
        makers.push(&own);
        audit.unverified.push("its built-in components don't all come from one release".into());
    }
    let by_release =
        makers.iter().map(|lock| absent(recorded, lock.components.iter().filter(|locked| locked.built_in)));
    let mut missing = by_release.min_by_key(BTreeSet::len).unwrap_or_default();
    let auditors = own.components.iter().chain(auditor.lock.iter().flat_map(|lock| &lock.components));
    missing.extend(absent(recorded, auditors.filter(|locked| !locked.built_in)));
    let registry = Registry::of(components);
    missing.extend(absent(recorded, Lock::of(&registry, Path::new("."))?.components.iter()));
    audit.unverified.extend(missing.into_iter().map(|id| format!("the required check {id} is absent from the result")));
    Ok(registry)
}

/// Finds a component by its digest: in the registry, through the lock, or in a store.
pub(crate) fn find(auditor: &Auditor, digest: Digest, stores: &[PathBuf]) -> Option<Component> {
    if let Some(own) = auditor.host.registry.components().iter().find(|component| component.digest == digest) {
        return Some(own.clone());
    }
    let locked =
        auditor.lock.as_ref().and_then(|lock| programgen_evidence::files::read(lock.pins(digest)?.path.as_ref()?).ok());
    Component::new(locked.filter(|wasm| Digest::of(wasm) == digest).or_else(|| store::find(stores, digest))?).ok()
}

/// Lists the checks of these components that apply to the task, but that the result lacks or took from another
/// component.
fn absent<'a>(recorded: &Recorded, components: impl Iterator<Item = &'a Locked>) -> BTreeSet<String> {
    let Recorded { task, sealed, result, run } = *recorded;
    // The task's own files decide these two, so that a run can't leave a check out by misstating them.
    let traits = Traits::of(task, &subject::generation(task, &sealed.tree));
    let mut switches = run.switches();
    switches.retain(|switch| *switch != Switch::OfficialFolder || traits.is_official);
    switches.extend(traits.semantic_review.then_some(Switch::SemanticReview));
    let mut missing = BTreeSet::new();
    for locked in components {
        for check in locked.checks.iter().filter(|check| check.applies(run.task.kind, &switches)) {
            if result.check(&check.id).is_none_or(|listed| listed.component != locked.digest) {
                missing.insert(check.id.clone());
            }
        }
    }
    missing
}
