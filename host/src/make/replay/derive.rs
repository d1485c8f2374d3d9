//! Derives one task's external record. It has only the files that were kept, and figures computed from them.

use std::path::Path;

use anyhow::{Result, ensure};
use programgen_evidence::format::Traits;
use programgen_evidence::json;
use programgen_model::Kind;
use programgen_record::nl2repo::{DENOMINATOR, Denominator, Derived};
use programgen_record::{FILE, FOLDER, Record, SCHEMA};
use programgen_tree::{Tree, Trees, decode_name};
use serde_json::{Map, Value};

use super::manifest::Listed;
use super::state::State;
use super::{inputs, roles, source};
use crate::make::generation::{Place, Stage, digests};
use crate::make::{nl2repo, programbench};
use crate::pipeline::host::Host;
use crate::pipeline::task::claims;
use crate::system::text::one_line;

const SUMMED_UP: &str = "summed up at replay from the kept files; nothing was run";

/// Writes `generation.json` and `generation/` into a folder. If the task must not be replayed, returns the reason.
pub fn derive(host: &Host, task: &Tree, listed: &Listed, folder: &Path) -> Result<Option<String>> {
    let mut state = State::read(listed.state.as_deref(), task)?;
    for (role, path) in listed.files.iter().filter(|(role, _)| role.eq_ignore_ascii_case(roles::RECORD)) {
        state.assign(&state.locate(role, path)?, FILE);
    }
    let original = state.files.get(FILE).map(|kept| anyhow::Ok((FILE.into(), 0o644, kept.tree.read(&kept.path)?)));
    let original = Tree::from_files(original.transpose()?);
    let kind = Traits::of(task, &original).kind;
    let mut record = state.json(FILE)?.unwrap_or_else(|| Record::new(kind, None));
    ensure!(record.schema == SCHEMA, "the kept {FILE} has the format {}; this version reads {SCHEMA}", record.schema);
    record.derived_from.extend(state.files.get(FILE).map(|kept| (FILE.to_owned(), kept.origin())));

    let roles = roles::assign(&mut state, &listed.files, &record)?;
    fill_parts(&state, &mut record)?;
    std::fs::create_dir_all(folder)?;
    let stage = Stage::update(Place::empty(folder.to_owned()))?;
    let wanted: Vec<_> = state.files.iter().filter(|(place, _)| roles::is_wanted(place, &record, &roles)).collect();
    for (place, kept) in wanted {
        let copy = stage.path().join(decode_name(place));
        copy.parent().map_or(Ok(()), std::fs::create_dir_all)?;
        std::io::copy(&mut kept.tree.open(&kept.path)?, &mut std::fs::File::create(copy)?)?;
        record.derived_from.insert(place.clone(), kept.origin());
    }

    // A measurement in the original record stays unchanged, so that the checks can compare it with the kept files.
    let retained = stage.tree()?;
    match record.kind {
        Kind::Nl2repo if record.files.is_empty() => sum_up_nl2repo(host, task, &retained, roles, &mut record)?,
        Kind::Nl2repo => record.nl2repo.get_or_insert_default().roles = roles,
        Kind::Programbench if record.programbench.as_ref().is_none_or(|measured| measured.runs.is_empty()) => {
            let kept = programbench::derive(&retained)?;
            let stated = record.programbench.take().unwrap_or_default();
            let categories = if kept.categories.is_empty() { stated.categories } else { kept.categories };
            let reference = stated.reference.or(kept.reference);
            record.programbench =
                Some(programgen_record::programbench::Measured { reference, categories, runs: kept.runs, ..stated });
            record.derived_from.insert("programbench".into(), SUMMED_UP.into());
        }
        _ => {}
    }
    record.files = digests(&retained, &[FOLDER]).into_iter().chain(record.files).collect();
    let refusal = source::confirm(listed, task, claims::source(task, &original), &mut record).err();
    if let Some(objection) = inputs::objection(&record, task, &retained).filter(|_| !record.inputs.is_empty()) {
        let warning = format!("the inputs that were kept for {} are not used: {objection}", listed.task.display());
        tracing::warn!("{}", one_line(&warning));
        record.inputs.clear();
        record.derived_from.insert("inputs".into(), format!("not used: {objection}"));
    }
    stage.write_json(FILE, &record)?;
    stage.commit().map(|()| refusal)
}

/// Fills in the parts that the original record lacks, from the state's files.
fn fill_parts(state: &State, record: &mut Record) -> Result<()> {
    let [configuration, implementation, inputs] = roles::PARTS.map(roles::json_file);
    let lacking = [record.configuration.is_none(), record.implementation.is_empty(), record.inputs.is_empty()];
    for (part, _) in roles::PARTS.iter().zip(lacking).filter(|(_, lacks)| *lacks) {
        record
            .derived_from
            .extend(state.files.get(&roles::json_file(part)).map(|kept| ((*part).to_owned(), kept.origin())));
    }
    if record.configuration.is_none() {
        let settings: Option<Map<String, Value>> = state.json(&configuration)?;
        record.configuration = settings.filter(|settings| !settings.is_empty()).map(Value::Object);
    }
    if record.implementation.is_empty() {
        record.implementation = state.json(&implementation)?.unwrap_or_default();
    }
    if record.inputs.is_empty() {
        record.inputs = state.json(&inputs)?.unwrap_or_default();
    }
    Ok(())
}

/// Unlike `record`, this makes no profile and hashes no file of the task. Either would pass off today's data as
/// original.
fn sum_up_nl2repo(
    host: &Host,
    task: &Tree,
    retained: &Tree,
    roles: std::collections::BTreeMap<String, String>,
    record: &mut Record,
) -> Result<()> {
    let mut measured = nl2repo::stated(task, record.nl2repo.take()).unwrap_or_default();
    measured.roles = roles;
    let scored = json::read::<Denominator>(task, DENOMINATOR).ok().map(|denominator| denominator.tests.len() as u64);
    let declared = [(measured.declared_tests, "task: task.toml".to_owned()), (scored, format!("task: {DENOMINATOR}"))];
    if let Some((count, origin)) = declared.into_iter().find(|(count, _)| count.is_some()) {
        measured.declared_tests = count;
        record.derived_from.insert("nl2repo.declared_tests".into(), origin);
    }
    record.nl2repo = Some(measured);
    let trees = Trees::from([("task".into(), Ok(task.clone())), ("generation".into(), Ok(retained.clone()))]);
    let Derived { measured, .. } = host.tool_blocking(nl2repo::COMPONENT, "derive", record, &trees)?;
    record.nl2repo = Some(measured);
    record.derived_from.insert("nl2repo".into(), SUMMED_UP.into());
    Ok(())
}
