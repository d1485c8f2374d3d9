//! Reads a folder of evidence back, and compares it with its receipt.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use programgen_model::text;
use programgen_tree::{Digest, Entry, Reader, Root, Snapshot, Tree, TreeError};

use super::{RECEIPT, RESULT, Receipt, attempts, receipt};
use crate::difference::{Difference, compare};
use crate::json;
use crate::result::TaskResult;

/// One attempt's evidence, hashed again.
pub struct Sealed {
    pub path: PathBuf,
    /// The attempt's regular files. Every mode is 644, since evidence doesn't record modes.
    pub tree: Tree,
    /// Links and special files, which evidence never has.
    strays: Vec<String>,
}

impl Sealed {
    pub fn open(path: &Path) -> Result<Self> {
        let found = Snapshot::take(path, &[attempts::FOLDER])?.tree().clone();
        let plain = |entry: &Entry| Entry { mode: 0o644, ..entry.clone() };
        let files: Vec<Entry> = found.entries().filter(|entry| entry.is_file()).map(plain).collect();
        let strays = found.entries().filter(|entry| !entry.is_file() && !entry.is_dir());
        let strays = strays.map(|entry| entry.path.clone()).collect();
        let content = move |entry: &Entry| -> Result<Box<dyn Reader>, TreeError> { found.open(&entry.path) };
        Ok(Self { path: path.to_owned(), tree: Tree::new(files, Root::Outside, content), strays })
    }

    /// The result, if the folder's files are exactly those of its receipt.
    pub fn intact_result(&self) -> Result<TaskResult> {
        let differences = self.differences(&self.receipt()?);
        ensure!(differences.is_empty(), "its evidence differs from its receipt: {}", text::some_of(differences, 3));
        let result = self.result()?;
        ensure!(result.is_consistent(), "its status does not follow from its checks");
        Ok(result)
    }

    /// Reads the receipt. No other file has its hash, so its bytes must be exactly what programgen would write.
    pub fn receipt(&self) -> Result<Receipt> {
        let bytes = self.tree.read(RECEIPT).context("the evidence is incomplete")?;
        let receipt: Receipt = json::parse(RECEIPT, &bytes)?;
        ensure!(receipt.schema == receipt::SCHEMA, "{RECEIPT} has the unknown format {:?}", receipt.schema);
        ensure!(json::pretty(&receipt)? == bytes, "{RECEIPT} was edited: it is not as programgen writes it");
        Ok(receipt)
    }

    pub fn result(&self) -> Result<TaskResult> {
        json::read(&self.tree, RESULT)
    }

    /// The digest of each file but the receipt; `None` for one that can't be read.
    pub fn digests(&self) -> BTreeMap<String, Option<Digest>> {
        let files = self.tree.entries().filter(|entry| entry.is_file() && entry.path != RECEIPT);
        files.map(|entry| (entry.path.clone(), entry.digest)).collect()
    }

    pub fn differences(&self, receipt: &Receipt) -> Vec<Difference> {
        let listed = receipt.evidence.iter().map(|(path, digest)| (path.clone(), Some(*digest))).collect();
        let mut found = compare("evidence file", &listed, &self.digests());
        found.extend(
            self.strays.iter().map(|path| Difference::new("evidence file", path, "is a link or a special file")),
        );
        found
    }
}
