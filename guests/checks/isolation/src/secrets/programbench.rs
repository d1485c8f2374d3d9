//! A ProgramBench task's reference and its own libraries, its catalog and branch archives.

use programgen_catalog::{Form, Suite};
use programgen_generation::Generation;
use programgen_record::programbench::{EXECUTABLE, LIBRARY_FOLDER, Measured, REFERENCE_FOLDER};
use programgen_sdk::{Outcome, Report, Stop, Subject, Tree, paths};

use super::{Secret, SecretRole, Secrets, digest};
use crate::files;

/// Where an official image keeps the reference for the agent to run.
const OFFICIAL_REFERENCE: &str = "workspace/executable";

pub fn gather(subject: &Subject, image: Option<&Tree>, secrets: &mut Secrets, report: &mut Report) -> Outcome<()> {
    let task = subject.task()?;
    let suite = Suite::open(subject)?;
    if let Err(stop) = references(subject, &suite, image, secrets) {
        report.unverified(stop.to_string());
    }
    secrets.add(Secret::of_file(&task, &task.stat(suite.form.catalog_path())?, SecretRole::Tests)?);
    for branch in &suite.catalog.branches {
        let archive = match suite.archive(&branch.name) {
            Ok(archive) => archive,
            Err(stop) if branch.active_count() > 0 && !branch.ignored => {
                report.stop(stop);
                continue;
            }
            Err(_) => continue,
        };
        secrets.add(Secret::of_file(suite.archives()?, &suite.archives()?.stat(&archive.path)?, SecretRole::Tests)?);
        for entry in archive.tree.walk("eval")?.iter().filter(|entry| entry.is_file()) {
            let path = paths::below("eval", &entry.path).unwrap_or_default();
            let is_known = entry.digest.as_ref().is_some_and(|digest| secrets.with_digest(digest).is_some());
            if !is_known && files::has_code_name(path) {
                let secret = Secret {
                    origin: archive.locate(&entry.path),
                    ..Secret::of_file(&archive.tree, entry, SecretRole::Tests)?
                };
                secret.among_tests(path).into_iter().for_each(|secret| secrets.add(secret));
            }
        }
    }
    Ok(())
}

fn references(subject: &Subject, suite: &Suite, image: Option<&Tree>, secrets: &mut Secrets) -> Outcome<()> {
    let generation = subject.generation()?;
    let path = paths::join(REFERENCE_FOLDER, EXECUTABLE);
    if let Ok(entry) = generation.stat(&path) {
        secrets.add(Secret::of_file(&generation, &entry, SecretRole::Reference)?);
    }
    let measured = Generation::optional(subject)?.and_then(|generation| generation.record.programbench);
    let Measured { reference: record, own_libraries, .. } = measured.unwrap_or_default();
    for name in own_libraries {
        if let Ok(entry) = generation.stat(&format!("{REFERENCE_FOLDER}/{LIBRARY_FOLDER}/{name}")) {
            secrets.add(Secret::of_file(&generation, &entry, SecretRole::Reference)?);
        }
    }
    let companions: Vec<String> = record.iter().flat_map(|record| record.companions.values().cloned()).collect();
    let guarded = suite.descriptor()?.guard_hashes.into_iter().map(|hex| format!("sha256:{}", hex.to_lowercase()));
    let official = image.filter(|_| suite.form == Form::Official).and_then(|image| image.stat(OFFICIAL_REFERENCE).ok());
    let digests =
        record.map(|record| record.digest).into_iter().chain(guarded).chain(official.and_then(|file| file.digest));
    for known in digests.filter(|known| *known != digest(b"") && !companions.contains(known)) {
        secrets.add(Secret::by_digest("the reference", SecretRole::Reference, known));
    }
    match secrets.all.iter().any(|secret| secret.role == SecretRole::Reference) {
        true => Ok(()),
        false => {
            Err(Stop::unverified("the reference can't be recognised: neither task.yaml nor a record has its hash"))
        }
    }
}
