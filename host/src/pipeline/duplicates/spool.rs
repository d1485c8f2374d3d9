//! Lines in a temporary file, so that a large dataset's fingerprints are in memory only once: in the component.

use std::fs::File;
use std::io::{self, Write};

use anyhow::{Result, anyhow};
use programgen_tree::{Digest, Entry, Reader, Root, Tree, TreeError};

/// The file is made for the first line. An error is kept until the lines are asked for.
#[derive(Default)]
pub struct Spool(Option<io::Result<File>>);

impl Spool {
    pub fn add_line(&mut self, line: &str) {
        let file = self.0.take().unwrap_or_else(tempfile::tempfile);
        self.0 = Some(file.and_then(|mut file| file.write_all(format!("{line}\n").as_bytes()).map(|()| file)));
    }

    /// A tree whose one file has the lines.
    pub fn tree(&self, name: &str) -> Result<Tree> {
        let Some(file) = &self.0 else { return Ok(Tree::empty()) };
        let file = file.as_ref().map_err(|error| anyhow!("can't write a temporary file: {error}"))?.try_clone()?;
        // A file needs a digest to be readable, and nothing compares this one.
        let entry = Entry::file(name, file.metadata()?.len(), Digest::of(name));
        Ok(Tree::new([entry], Root::Outside, move |entry: &Entry| -> Result<Box<dyn Reader>, TreeError> {
            Ok(Box::new(file.try_clone().map_err(|error| TreeError::unreadable(&entry.path, error))?))
        }))
    }
}
