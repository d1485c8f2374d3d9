//! The steps of `record` that are the same for every kind of task.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::{Result, bail, ensure};
use programgen_evidence::mask::Style;
use programgen_model::Kind;
use programgen_record::{FILE, FOLDER, Record};
use programgen_trial::{Cause, Stopped};
use programgen_trials::TrialEvidence;

use super::place::{Place, retained_files};
use super::{Stage, read_record};
use crate::pipeline::host::Host;
use crate::pipeline::settings::Settings;
use crate::pipeline::task::Task;

/// A task that is about to be measured.
pub struct Recording {
    pub host: Arc<Host>,
    pub task: Task,
    /// These settings have the task's effective policy.
    pub settings: Settings,
    pub force: bool,
}

impl Recording {
    /// Reads the task's present record. Fails if it already has a measurement, unless `force` is set.
    pub fn previous(&self, is_measured: impl Fn(&Record) -> bool) -> Result<Option<Record>> {
        let record = match read_record(self.task.tree()) {
            Err(_) if self.force => None,
            other => other?,
        };
        let shown = self.task.path.root.display();
        ensure!(
            self.force || !record.as_ref().is_some_and(is_measured),
            "{shown} is already recorded; replace {FILE} and its files in {FOLDER}/ with --force"
        );
        Ok(record)
    }

    /// Starts a record with this policy, the fingerprints of `components`, and the previous record's inputs and source.
    pub fn begin(&self, kind: Kind, previous: Option<&Record>, components: &[&str]) -> Result<Record> {
        let mut record = Record::new(kind, Some(&self.settings.policy));
        // These can name files and programs of this machine, and no measurement depends on them.
        if let Some(configuration) = record.configuration.as_mut().and_then(|policy| policy.as_object_mut()) {
            configuration.retain(|table, _| !["check", "review", "waive"].contains(&table.as_str()));
        }
        record.implementation = fingerprints(&self.host, components)?;
        if let Some(previous) = previous {
            (record.inputs, record.source) = (previous.inputs.clone(), previous.source.clone());
            record.imported_files.clone_from(&previous.imported_files);
        }
        Ok(record)
    }

    /// Masks the secret values in a trial's files. If the trial did not end, returns a [`Stopped`] error.
    pub fn finished(&self, evidence: TrialEvidence) -> Result<TrialEvidence> {
        if let Some(stopped) = evidence.trial.first_stop() {
            let stopped = super::stopped::with_log(&evidence, stopped, self.settings.secrets()?);
            return Err(stopped.into());
        }
        // A value that the task spells out is not masked, since tests may be named after it.
        let of_logs = self.settings.secrets()?.without_words_of(self.task.tree());
        let of_reports = of_logs.in_style(Style::Filled);
        let mask = |(path, bytes): (String, Vec<u8>)| {
            let mask = if path.ends_with(".log") { &of_logs } else { &of_reports };
            (of_logs.path(&path), mask.file(&path, &bytes).unwrap_or(bytes))
        };
        Ok(TrialEvidence { files: evidence.files.into_iter().map(mask).collect(), ..evidence })
    }

    /// Calls `measure`, which stages its files. Then moves them in, unless the task changed meanwhile.
    pub fn write<T>(&self, measure: impl FnOnce(&Stage) -> Result<T>) -> Result<T> {
        let folder = self.task.path.root.clone();
        let present = self.task.tree().clone();
        let previous = read_record(&present).ok().flatten();
        let outdated = previous.map(|record| retained_files(&record, &present)).unwrap_or_default();
        let stage = Stage::update(Place { folder, present, outdated, force: self.force })?;
        let measured = measure(&stage)?;
        if self.host.cancel.is_cancelled() {
            return Err(Stopped::new(Cause::Interrupted, "interrupted").into());
        }
        if let Some(change) = self.task.change() {
            bail!("{change}; nothing was recorded");
        }
        stage.commit()?;
        Ok(measured)
    }
}

/// Returns the version and the digests that identify this program and the named components.
pub fn fingerprints(host: &Host, components: &[&str]) -> Result<BTreeMap<String, String>> {
    let mut prints =
        BTreeMap::from([("version".into(), crate::VERSION.into()), ("verifier".into(), crate::BUILD.into())]);
    for name in components {
        prints.insert(format!("component:{name}"), host.registry.named(name)?.digest.to_string());
    }
    Ok(prints)
}
