//! The keys, names, strings and paths that a grader's Python asks a submission for.
//!
//! Nothing is run, so the list is generous. Its users keep only what the solution supplies and the agent isn't told.

mod calls;
mod constants;
mod reader;

use std::collections::{BTreeMap, BTreeSet};

const MAX_SOURCE_BYTES: usize = 256 << 10;
const MAX_DEMANDS: usize = 5000;
const MAX_TEXT_BYTES: usize = 200;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Sort {
    /// As in `row["total"]` or `row.get("total")`.
    Key,
    /// A string that an assertion compares with, or looks for.
    Text,
    /// A name that is imported from this module.
    Import(String),
    Attribute,
    Flag,
    /// An absolute path that is read.
    Path,
}

/// A place in one of the grader's files.
#[derive(Clone, Copy, Debug)]
pub struct Place {
    pub file: usize,
    pub offset: usize,
}

#[derive(Default)]
pub struct Demands {
    /// Each demand, with the first place that makes it.
    pub all: BTreeMap<(Sort, String), Place>,
    /// The last name of each module that is imported, and of each package on the way.
    pub modules: BTreeMap<String, Place>,
    /// The keys of the grader's own dictionaries.
    pub own_keys: BTreeSet<String>,
    /// The keys that it uses only if they are there.
    pub optional_keys: BTreeSet<String>,
    /// Paths that it writes or can do without, and the commands that it runs.
    pub excused: BTreeSet<String>,
}

impl Demands {
    /// A file that doesn't parse demands nothing; `task-health` reports it.
    pub fn add_python(&mut self, file: usize, source: &str) {
        if source.len() <= MAX_SOURCE_BYTES {
            reader::read(self, source, file, None);
        }
    }

    fn add(&mut self, sort: Sort, text: &str, place: Place) {
        if text.len() <= MAX_TEXT_BYTES && self.all.len() < MAX_DEMANDS {
            self.all.entry((sort, text.into())).or_insert(place);
        }
    }
}
