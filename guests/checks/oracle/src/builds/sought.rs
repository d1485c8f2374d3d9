//! What marks a build of the reference or of its own libraries: its messages, and the functions that the program calls.

use std::collections::BTreeSet;

use programgen_catalog::record;
use programgen_record::programbench::libraries::{is_named_after, project, stem};
use programgen_record::programbench::{EXECUTABLE, LIBRARY_FOLDER, REFERENCE_FOLDER};
use programgen_sdk::{Entry, Outcome, Subject, Tree, paths};
use serde::Serialize;

use crate::elf::Contents;

/// A larger file is sought only by its name and its digest.
const MAX_READ_BYTES: u64 = 64 << 20;
const MAX_TEXTS: usize = 2000;
const MAX_SYMBOLS: usize = 500;
/// `builds.py` counts a file's texts by the same rule.
const TEXT_BYTES: std::ops::RangeInclusive<usize> = 12..=200;

/// The question for `builds.py`.
#[derive(Serialize)]
pub struct Sought {
    /// A file with one of these words in its path is always read.
    pub names: BTreeSet<String>,
    /// Whether all other native files are read too.
    pub under_any_name: bool,
    /// The reference comes first.
    pub originals: Vec<Original>,
}

#[derive(Default, Serialize)]
pub struct Original {
    pub name: String,
    pub is_library: bool,
    /// Empty if the task doesn't carry the file.
    pub digest: String,
    pub size: u64,
    pub texts: Vec<String>,
    /// `texts` has one in so many of the file's texts.
    pub stride: usize,
    pub symbols: Vec<String>,
}

impl Sought {
    /// `None` unless the record has the name and the bytes of a native reference.
    pub fn of(subject: &Subject) -> Outcome<Option<Self>> {
        let generation = subject.generation()?;
        let Some(record) = record(&generation)? else { return Ok(None) };
        let path = paths::join(REFERENCE_FOLDER, EXECUTABLE);
        let program = record.inputs.get("program").and_then(|name| name.as_str());
        let (Some(program), Ok(file)) = (program, generation.stat(&path)) else { return Ok(None) };
        if generation.read_at(&path, 0, 4)? != b"\x7fELF" {
            return Ok(None);
        }
        let executable = contents(&generation, &file)?;
        let measured = record.programbench.clone().unwrap_or_default();
        let mut own = measured.own_libraries;
        // Once a task carries a library, `import` has said whose it is.
        let is_carried = |name: &str| generation.is_file(&library_path(name));
        let is_general = |name: &str| measured.general_libraries.contains(name) || is_carried(name);
        own.extend(executable.needed.iter().filter(|name| is_named_after(name, program) && !is_general(name)).cloned());

        let mut originals = vec![Original::of(program, &file, &executable, &BTreeSet::new())];
        for name in own {
            let original = match generation.stat(&library_path(&name)) {
                Ok(file) => {
                    let library = contents(&generation, &file)?;
                    let called: BTreeSet<_> = library.defined.intersection(&executable.undefined).cloned().collect();
                    Original::of(&name, &file, &library, if called.is_empty() { &library.defined } else { &called })
                }
                Err(_) => Original { name, ..Original::default() },
            };
            originals.push(Original { is_library: true, ..original });
        }
        let libraries = originals.iter().filter(|original| original.is_library);
        let names = libraries.map(|library| stem(&library.name).to_lowercase()).chain([project(program)]);
        let names = names.filter(|name| !name.is_empty()).collect();
        Ok(Some(Self { names, under_any_name: originals.len() > 1, originals }))
    }
}

fn library_path(name: &str) -> String {
    format!("{REFERENCE_FOLDER}/{LIBRARY_FOLDER}/{name}")
}

fn contents(generation: &Tree, file: &Entry) -> Outcome<Contents> {
    let bytes = if file.size <= MAX_READ_BYTES { generation.read(&file.path)? } else { Vec::new() };
    Ok(Contents::of(&bytes).unwrap_or_default())
}

impl Original {
    fn of(name: &str, file: &Entry, contents: &Contents, symbols: &BTreeSet<String>) -> Self {
        let runs = contents.constants.split(|byte| !matches!(byte, b'\t' | b'\n' | b' '..=b'~'));
        let texts: BTreeSet<_> = runs.filter(|run| TEXT_BYTES.contains(&run.len()) && run.contains(&b' ')).collect();
        let stride = texts.len().div_ceil(MAX_TEXTS).max(1);
        Self {
            name: name.into(),
            is_library: false,
            digest: file.digest.clone().unwrap_or_default(),
            size: file.size,
            texts: texts.into_iter().step_by(stride).map(|text| String::from_utf8_lossy(text).into_owned()).collect(),
            stride,
            symbols: symbols.iter().step_by(symbols.len().div_ceil(MAX_SYMBOLS).max(1)).cloned().collect(),
        }
    }
}
