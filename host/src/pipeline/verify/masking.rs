//! Chooses how to mask secret values in the evidence without changing a verdict.
//!
//! Files that contain a secret stay in memory until the mask is chosen. The result records the verdicts on the masked
//! files, so that an audit can repeat them.

use std::collections::BTreeMap;

use anyhow::Result;
use programgen_evidence::mask::{Mask, Style};
use programgen_evidence::result::CheckResult;
use programgen_evidence::writer::Evidence;
use programgen_model::Status;
use programgen_sandbox::Reads;
use programgen_tree::{Entry, Tree, paths};
use programgen_trial::image;

use crate::pipeline::judge::Judged;

/// The folders into which runtimes and packages are installed.
const PACKAGE_FOLDERS: [&str; 5] = ["bin", "dist-packages", "lib", "node_modules", "site-packages"];
/// The error of a run in which no mask kept every plan and verdict.
pub const CHANGED: &str = "masking a value of --env or --build-arg changes a verdict, so no evidence can show it; \
    if the value is no secret, write it in the task, for example as the variable's default";

/// Chooses a mask and writes the withheld files under it. Returns the verdicts, and the evidence as the checks saw it.
pub fn settle(
    task: &Tree,
    evidence: &Evidence,
    read_by_planners: &BTreeMap<String, Reads>,
    judge: impl Fn(&Evidence) -> Vec<Judged>,
) -> Result<(Vec<Judged>, Evidence)> {
    let secrets = evidence.secrets();
    let unmasked = judge(evidence);
    let reads = unmasked.iter().map(|judged| &judged.reads).chain(read_by_planners.values());
    let (judged, seen) = if evidence.withholds_any() || read_a_secret(&secrets, reads, evidence) {
        closest(candidates(&secrets, task, evidence).map(|mask| evidence.masked_by(mask)), &unmasked, judge)
    } else {
        (unmasked, evidence.clone())
    };
    seen.release()?;
    Ok((judged, seen))
}

/// Lists the masks to try, best first.
///
/// The last masks leave a value visible if it is public anyway: the task spells it out, or it is in the path of an
/// installed package, as `python3.12` is.
fn candidates(secrets: &Mask, task: &Tree, evidence: &Evidence) -> impl Iterator<Item = Mask> {
    let fewer = std::iter::once_with(move || {
        let image = evidence.lent().remove(image::TREE).and_then(Result::ok).unwrap_or_else(Tree::empty);
        let is_package = |entry: &&Entry| PACKAGE_FOLDERS.contains(&paths::file_name(paths::parent(&entry.path)));
        let installed: String = image.entries().filter(is_package).flat_map(|entry| ["/", &entry.path, "\n"]).collect();
        secrets.without_words_of(task).without_words_in(installed.as_bytes())
    });
    let masks = [secrets.clone()].into_iter().chain(fewer.filter(|fewer| fewer.len() < secrets.len()));
    masks.flat_map(|mask| [Style::Named, Style::Filled].map(|style| mask.in_style(style)))
}

fn closest(
    views: impl Iterator<Item = Evidence>,
    unmasked: &[Judged],
    judge: impl Fn(&Evidence) -> Vec<Judged>,
) -> (Vec<Judged>, Evidence) {
    let mut tried = Vec::new();
    for view in views {
        let judged = judge(&view);
        let pairs = || unmasked.iter().zip(&judged).map(|(real, masked)| (&real.result, &masked.result));
        let other_statuses = pairs().filter(|(real, masked)| real.status != masked.status).count();
        let is_exact = other_statuses == 0 && pairs().all(|(real, masked)| has_same_details(real, masked));
        tried.push(((other_statuses, !is_exact), judged, view));
        if is_exact {
            break;
        }
    }
    tried.sort_by_key(|(distance, ..)| *distance);
    let (_, mut judged, view) = tried.swap_remove(0);
    for (real, Judged { result, .. }) in unmasked.iter().zip(&mut judged) {
        if real.result.status != result.status {
            result.status = Status::Unverified;
            result.reason = CHANGED.into();
            result.metrics.clear();
            result.findings.clear();
        }
    }
    (judged, view)
}

/// Compares rules and numbers only. Messages may differ, since they can quote a secret value.
fn has_same_details(real: &CheckResult, masked: &CheckResult) -> bool {
    let mut numbers = real.metrics.iter().filter(|(_, metric)| metric.is_number());
    real.findings.iter().map(|finding| &finding.rule).eq(masked.findings.iter().map(|finding| &finding.rule))
        && numbers.all(|(name, number)| masked.metrics.get(name) == Some(number))
}

/// Whether a check or a planner read a file of an image or a footprint that contains a secret value.
fn read_a_secret<'a>(secrets: &Mask, reads: impl Iterator<Item = &'a Reads>, evidence: &Evidence) -> bool {
    let lent = evidence.lent();
    let contains_secret =
        |tree: &Tree, path| tree.read_at(path, 0, u64::MAX).is_ok_and(|bytes| secrets.is_in_file(&bytes));
    !secrets.is_empty()
        && reads.flatten().any(|(name, paths)| match lent.get(name) {
            Some(Ok(tree)) => paths.iter().any(|path| contains_secret(tree, path)),
            _ => false,
        })
}
