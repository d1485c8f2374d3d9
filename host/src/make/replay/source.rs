//! Compares the source checkout with the task. A commit is recorded only if something in the task confirms it.

use programgen_record::nl2repo::SOLUTION_PATCH;
use programgen_record::{FILE, Record};
use programgen_tree::Tree;

use super::manifest::Listed;
use crate::make::generation::Checkout;
use crate::pipeline::task::claims::{Claim, Claims, same_commit, same_repository};

const MANIFEST: &str = "the manifest";

/// Fills in the record's source. The error says why the task must not be replayed with this checkout.
pub fn confirm(listed: &Listed, task: &Tree, mut claims: Claims, record: &mut Record) -> Result<(), String> {
    let stated = claims.commits.first().map(|claim| claim.value.clone());
    claims.commits.extend(listed.commit.clone().map(|value| Claim { value, place: MANIFEST }));
    let checkout = listed.source.as_deref().and_then(Checkout::at);
    let head = checkout.as_ref().and_then(Checkout::head);
    let outcome = match (checkout.as_ref().zip(head.as_deref()), claims.commits.first()) {
        (Some((checkout, head)), _) => compare(checkout, head, task, &claims),
        (None, Some(claim)) if listed.source.is_some() => Err(format!(
            "{} has the commit {}, but git finds no commit in the source checkout",
            claim.place, claim.value
        )),
        (None, Some(claim)) => {
            Ok(Tie::Missing(format!("{}, unconfirmed: the manifest names no checkout", claim.place)))
        }
        (None, None) => Ok(Tie::Missing("nothing names a commit".into())),
    };

    let is_confirmed = matches!(outcome, Ok(Tie::Found(_)));
    let remote = checkout.filter(|_| is_confirmed).and_then(|checkout| checkout.origin());
    let remote = remote.map(|value| Claim { value, place: "the checkout's remote" });
    if let Some(claim) = claims.repositories.into_iter().next().or(remote) {
        record.derived_from.insert("source.repository".into(), claim.place.into());
        record.source.repository = Some(claim.value);
    }
    let (Ok(Tie::Found(origin) | Tie::Missing(origin)) | Err(origin)) = &outcome;
    record.derived_from.insert("source.commit".into(), origin.clone());
    if outcome.is_ok() {
        record.source.commit = head.filter(|_| is_confirmed).or(stated);
    }
    outcome.map(drop)
}

/// Whether anything shows that the task was made from the checkout's commit. The text goes into `derived_from`.
enum Tie {
    Found(String),
    Missing(String),
}

fn compare(checkout: &Checkout, head: &str, task: &Tree, claims: &Claims) -> Result<Tie, String> {
    if let Some(other) = claims.commits.iter().find(|claim| !same_commit(&claim.value, head)) {
        return Err(format!(
            "the source checkout is at the commit {head}, but {} has {}; check that commit out",
            other.place, other.value
        ));
    }
    let places: Vec<_> = claims.commits.iter().map(|claim| claim.place).collect();
    let agrees = Tie::Found(format!("the checkout, which agrees with {}", places.join(" and ")));
    if places.iter().any(|place| ![FILE, MANIFEST].contains(place)) {
        return Ok(agrees);
    }
    match task.read(SOLUTION_PATCH).ok().and_then(|patch| checkout.has_result_of(&patch)) {
        Some(true) => return Ok(Tie::Found(format!("the checkout, whose commit has the files of {SOLUTION_PATCH}"))),
        Some(false) => {
            return Err(format!(
                "the source checkout's commit {head} doesn't have the files that {SOLUTION_PATCH} writes; \
                 check out what the task was made from, or leave `source` out"
            ));
        }
        None if places.contains(&FILE) => return Ok(agrees),
        None => {}
    }
    let remotes = checkout.remotes();
    let is_remote = |claim: &Claim| remotes.iter().any(|remote| same_repository(&claim.value, remote));
    let is_named = claims.repositories.iter().any(is_remote);
    // A name without an owner may be the program's name and not a repository's, so it contradicts nothing.
    match (claims.repositories.iter().find(|claim| claim.value.contains('/')), remotes.first()) {
        _ if is_named && !places.is_empty() => Ok(agrees),
        (Some(claim), Some(remote)) if !is_named => {
            Err(format!("the source checkout is of {remote}, but {} has {}", claim.place, claim.value))
        }
        _ => Ok(Tie::Missing(format!("unconfirmed: nothing ties the checkout's commit {head} to the task"))),
    }
}
