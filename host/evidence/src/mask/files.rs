//! Masks whole files, which may be compressed, and the trees of an image.

use std::collections::BTreeMap;
use std::io::{Cursor, Read};
use std::sync::{Arc, Mutex, PoisonError};

use flate2::Compression;
use flate2::read::{GzEncoder, MultiGzDecoder};
use programgen_tree::{ArchiveFormats, Entry, Reader, Root, Tree, TreeError, paths};
use programgen_trial::TRIAL_FILE;
use programgen_trial::image::IMAGE_FILE;
use serde_json::Value;

use super::{Mask, Style};

const MAX_NESTING: usize = 4;
const MAX_INFLATED_BYTES: u64 = 1 << 30;
const LEFT_OUT: &str = "[programgen left this archive out: it holds a value of --env or --build-arg]\n";

impl Mask {
    /// Whether a file contains a secret value. Archives and compressed files are searched inside.
    pub fn is_in_file(&self, bytes: &[u8]) -> bool {
        !self.is_empty() && self.is_within(bytes, MAX_NESTING)
    }

    /// Masks a path in the evidence. Paths under `raw/image/` stay, since the host chose them and must find them again.
    pub fn path(&self, path: &str) -> String {
        if is_about_image(path) { path.into() } else { self.text(path) }
    }

    /// Masks a file of the evidence. Returns `None` if the file contains no secret value.
    pub fn file(&self, path: &str, bytes: &[u8]) -> Option<Vec<u8>> {
        if !self.is_in_file(bytes) {
            return None;
        }
        // A single gzipped file is masked and packed again. Any other packed file is replaced by a note.
        let Some(inflated) = inflate(bytes).filter(|_| members(bytes, ArchiveFormats::GzipAndZip).is_none()) else {
            return members(bytes, ArchiveFormats::All)
                .map_or_else(|| self.plain_file(path, bytes), |_| Some(LEFT_OUT.into()));
        };
        let masked = if self.is_in(&inflated) { self.plain_file(path, &inflated)? } else { LEFT_OUT.into() };
        let mut deflated = Vec::new();
        let read = GzEncoder::new(masked.as_slice(), Compression::fast()).read_to_end(&mut deflated);
        Some(read.map_or(LEFT_OUT.into(), |_| deflated))
    }

    /// Masks the names and contents of an image or a footprint. Each file keeps its real size and digest.
    pub fn image(&self, image: &Tree) -> Tree {
        if self.is_empty() {
            return image.clone();
        }
        let mut entries = Vec::new();
        let mut real_paths = BTreeMap::new();
        for entry in image.entries() {
            let path = self.text(&entry.path);
            if path != entry.path {
                real_paths.insert(path.clone(), entry.path.clone());
            }
            entries.push(Entry { path, target: entry.target.as_deref().map(|to| self.text(to)), ..entry.clone() });
        }
        let mask = self.in_style(Style::Filled);
        let image = image.clone();
        let stand_ins = Mutex::new(BTreeMap::<String, Option<Arc<[u8]>>>::new());
        Tree::new(entries, Root::Inside, move |entry: &Entry| -> Result<Box<dyn Reader>, TreeError> {
            let path = real_paths.get(&entry.path).unwrap_or(&entry.path);
            let mut stand_ins = stand_ins.lock().unwrap_or_else(PoisonError::into_inner);
            if !stand_ins.contains_key(path) {
                let bytes = image.read_at(path, 0, entry.size)?;
                stand_ins.insert(path.clone(), mask.stand_in(&bytes).map(Arc::from));
            }
            match stand_ins.get(path).cloned().flatten() {
                Some(bytes) => Ok(Box::new(Cursor::new(bytes))),
                None => image.open(path),
            }
        })
    }

    /// Masks a file without changing its size. A packed file becomes zeros, which read as an empty archive.
    fn stand_in(&self, bytes: &[u8]) -> Option<Vec<u8>> {
        let is_packed = || members(bytes, ArchiveFormats::All).is_some() || inflate(bytes).is_some();
        self.is_in_file(bytes).then(|| self.replace(bytes).filter(|_| !is_packed()).unwrap_or(vec![0; bytes.len()]))
    }

    fn is_within(&self, bytes: &[u8], nesting: usize) -> bool {
        let is_in_unpacked = |bytes: &[u8]| self.is_within(bytes, nesting - 1);
        let is_in_member = |archive: &Tree, entry: &Entry| {
            self.is_in(entry.path.as_bytes())
                || (entry.is_file() && archive.read(&entry.path).is_ok_and(|bytes| is_in_unpacked(&bytes)))
        };
        self.is_in(bytes)
            || (nesting > 0
                && match members(bytes, ArchiveFormats::All) {
                    Some(archive) => archive.entries().any(|entry| is_in_member(&archive, entry)),
                    None => inflate(bytes).is_some_and(|bytes| is_in_unpacked(&bytes)),
                })
    }

    /// In the host's own documents only strings are masked. A match in a key, a size or a digest is a coincidence.
    fn plain_file(&self, path: &str, bytes: &[u8]) -> Option<Vec<u8>> {
        let is_in = |folder| paths::below(folder, path).is_some();
        let is_ours = is_about_image(path)
            || is_in(programgen_trial::footprint::FOLDER)
            || is_in(crate::plans::FOLDER)
            || (paths::file_name(path) == TRIAL_FILE && !path.contains("verifier/"));
        let Some(mut document) = is_ours.then(|| serde_json::from_slice(bytes).ok()).flatten() else {
            return self.replace(bytes);
        };
        self.strings(&mut document).then(|| format!("{document}\n").into_bytes())
    }

    /// Masks every string in a document. Returns whether any string changed.
    fn strings(&self, document: &mut Value) -> bool {
        match document {
            Value::String(text) if !text.starts_with("sha256:") && self.is_in(text.as_bytes()) => {
                *text = self.text(text);
                true
            }
            Value::Array(items) => items.iter_mut().fold(false, |changed, item| self.strings(item) | changed),
            Value::Object(fields) => fields.values_mut().fold(false, |changed, field| self.strings(field) | changed),
            _ => false,
        }
    }
}

fn is_about_image(path: &str) -> bool {
    paths::below(paths::parent(IMAGE_FILE), path).is_some()
}

fn members(bytes: &[u8], formats: ArchiveFormats) -> Option<Tree> {
    let archive = Tree::from_files([("file".into(), 0o644, bytes.to_vec())]).archive_among("file", formats).ok()?;
    archive.entries().next().is_some().then(|| archive.clone())
}

/// As much as can be read of a gzip file, which may have been cut short.
fn inflate(bytes: &[u8]) -> Option<Vec<u8>> {
    let mut inflated = Vec::new();
    let _ = MultiGzDecoder::new(bytes).take(MAX_INFLATED_BYTES).read_to_end(&mut inflated);
    (!inflated.is_empty()).then_some(inflated)
}

#[cfg(test)]
mod tests {
    use programgen_trial::image::INDEX_FILE;

    use super::super::tests::{TOKEN, mask_of};
    use super::*;

    fn gzip(bytes: &[u8]) -> Vec<u8> {
        let mut packed = Vec::new();
        GzEncoder::new(bytes, Compression::best()).read_to_end(&mut packed).unwrap();
        packed
    }

    fn archive_of(text: &str) -> Vec<u8> {
        let files = Tree::from_files([("a".into(), 0o644, text.repeat(9).into())]);
        gzip(&files.write_tar(Vec::new(), 0, |entry| (entry.path.clone(), entry.mode)).unwrap())
    }

    #[test]
    fn packed_files_are_searched() {
        let mask = mask_of("V", TOKEN);
        let log = mask.file("a.log.gz", &gzip(format!("{TOKEN} {TOKEN}").as_bytes())).unwrap();
        assert_eq!(inflate(&log).unwrap(), b"[value of V] [value of V]");
        assert_eq!(mask.file("a.tgz", &archive_of(TOKEN)).unwrap(), LEFT_OUT.as_bytes());
        assert_eq!(mask.file("a.tgz", &archive_of("harmless")), None);
    }

    #[test]
    fn sizes_and_digests_in_an_index_are_no_values() {
        let index = |name: &str| format!("[\"{name}\",73914628,\"sha256:73914628\"]\n");
        let mask = mask_of("V", "73914628");
        assert_eq!(mask.file(INDEX_FILE, &gzip(index("plain").as_bytes())), None);
        let masked = mask.file(INDEX_FILE, &gzip(index("73914628").as_bytes())).unwrap();
        assert_eq!(inflate(&masked).unwrap(), index("[value of V]").as_bytes());
    }

    #[test]
    fn an_images_files_keep_their_sizes_and_digests() {
        let files = [(format!("app/{TOKEN}"), format!("A={TOKEN};").into()), ("a.tgz".into(), archive_of(TOKEN))];
        let real = Tree::from_files(files.map(|(path, bytes)| (path, 0o644, bytes)));
        let masked = mask_of("V", TOKEN).image(&real);
        assert_eq!(masked.text("app/[value of V]").unwrap(), format!("A={};", "x".repeat(TOKEN.len())));
        assert_eq!(masked.get("a.tgz"), real.get("a.tgz"));
        assert!(masked.read("a.tgz").unwrap().iter().all(|byte| *byte == 0));
    }
}
