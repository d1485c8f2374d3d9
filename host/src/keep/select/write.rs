//! Writes the selected tasks, their certificates and the lists beside them.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use anyhow::{Context, Result, anyhow, bail};
use programgen_evidence::{files, places, seal};
use programgen_tree::{Entry, Tree, decode_name, paths};
use rayon::prelude::*;

use super::candidate::Candidate;
use super::dataset_file::Pin;
use super::{Choice, DatasetFile, Selector};
use crate::pipeline::task::{Task, TaskPath, VERIFICATION_FOLDER};

pub const DROPPED: &str = "dropped.jsonl";

/// The references of tasks that have no solution, as `--solutions` takes them. No tool looks for tasks in a hidden folder.
pub const SOLUTIONS: &str = ".solutions";

/// A certificate, its signature, and the manifest that is its subject.
const CERTIFICATE_FILES: [&str; 3] = [seal::CERTIFICATE, seal::SIGNATURE, seal::MANIFEST];

pub struct Layout {
    pub dataset_file: DatasetFile,
    /// Whether `a/b` is written as `a__b`.
    pub flatten: bool,
}

/// How many of the selected tasks are of each sort that the user should hear of.
#[derive(Default)]
pub struct Written {
    pub uncertified: usize,
    pub with_reference: usize,
    pub not_for_harbor: usize,
    pub nested: usize,
}

struct Copied {
    pin: Option<Pin>,
    is_certified: bool,
    has_reference: bool,
}

impl Layout {
    fn place(&self, name: &str) -> String {
        if self.flatten { name.replace('/', "__") } else { name.to_owned() }
    }
}

impl Selector<'_> {
    /// The folder `out` appears whole or not at all.
    pub fn write(&self, choices: &[Choice], layout: &Layout, out: &Path) -> Result<Written> {
        let (dropped, selected): (Vec<&Choice>, Vec<&Choice>) = choices.iter().partition(|it| it.dropped.is_some());
        let selected: BTreeSet<&String> = selected.into_iter().map(|choice| &choice.task).collect();
        let mut by_place = BTreeMap::new();
        for task in self.dataset.tasks.iter().filter(|task| selected.contains(&task.name)) {
            if let Some(other) = by_place.insert(layout.place(&task.name), task) {
                bail!("--flatten gives {} and {} the same name; rename one of them", other.name, task.name);
            }
        }
        files::create_folder_with(out, |folder| {
            let bar = self.host.progress.bar("{bar:30} {pos} of {len} tasks copied", by_place.len() as u64);
            let copy = |(place, task): (&String, &&TaskPath)| {
                bar.inc(1);
                self.copy(task, layout, folder, place).with_context(|| format!("can't copy {}", task.name))
            };
            let copied: Result<Vec<Copied>> = by_place.par_iter().map(copy).collect();
            bar.finish_and_clear();
            let copied = copied?;
            let written = Written {
                uncertified: copied.iter().filter(|task| !task.is_certified).count(),
                with_reference: copied.iter().filter(|task| task.has_reference).count(),
                not_for_harbor: copied.iter().filter(|task| task.pin.is_none()).count(),
                nested: by_place.keys().filter(|place| place.contains('/')).count(),
            };
            let pins: Vec<Pin> = copied.into_iter().filter_map(|task| task.pin).collect();
            if !pins.is_empty() {
                layout.dataset_file.write(folder, &pins)?;
            }
            let lines: Result<String> = dropped.iter().map(|choice| Ok(choice.to_json()? + "\n")).collect();
            files::write(&folder.join(DROPPED), lines?.as_bytes(), 0o644, false)?;
            Ok(written)
        })
    }

    /// Reads the task and its evidence again, since there is no room to keep all of them open.
    fn copy(&self, path: &TaskPath, layout: &Layout, folder: &Path, place: &str) -> Result<Copied> {
        let reopened = Candidate::find(self.runs, Task::open(path.clone())?).and_then(|candidate| {
            self.filter.admit(&candidate.result)?;
            Ok((candidate.as_verified()?, candidate))
        });
        let (tree, candidate) = reopened.map_err(|dropped| anyhow!("{}", dropped.reason))?;
        let own = folder.join(decode_name(place));
        files::write_tree(&tree, &own)?;

        // Neither Harbor's digest nor ours covers this folder, and no container gets it.
        let evidence = &candidate.sealed.tree;
        let is_certified = candidate.result.certificate.is_some();
        if is_certified {
            let documents = evidence.select("", |entry| CERTIFICATE_FILES.contains(&entry.path.as_str()))?;
            files::write_tree(&documents, &own.join(VERIFICATION_FOLDER))?;
        }
        let reference = evidence.subtree(places::SOLUTION).ok();
        if let Some(reference) = &reference {
            files::write_tree(&with_runnable_scripts(reference), &folder.join(SOLUTIONS).join(decode_name(place)))?;
        }
        Ok(Copied { pin: layout.dataset_file.pin(&tree, place), is_certified, has_reference: reference.is_some() })
    }
}

/// Evidence keeps no modes.
fn with_runnable_scripts(files: &Tree) -> Tree {
    let runnable =
        |entry: &Entry| Entry { mode: if entry.path.ends_with(".sh") { 0o755 } else { entry.mode }, ..entry.clone() };
    let source = files.clone();
    Tree::new(files.entries().map(runnable), paths::Root::Outside, move |entry: &Entry| source.open(&entry.path))
}
