//! Writes Harbor's `dataset.toml`, which pins each task by its name and digest.

use std::fmt::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use programgen_evidence::files;
use programgen_evidence::format::{Format, task_config};
use programgen_tree::{Digest, Tree};
use serde::Deserialize;
use serde::de::IgnoredAny;
use toml::{Table, Value};

const FILE: &str = "dataset.toml";

/// Harbor runs this script for a dataset's own metrics.
const METRIC: &str = "metric.py";

/// Harbor's names start with an organisation. This one stands in if neither the user nor the source names any.
const NO_ORGANISATION: &str = "local";

/// The new dataset's file. It keeps what the source's file says of the dataset, but not its name or version, under
/// which a publisher would replace the source.
pub struct DatasetFile {
    name: String,
    source: PathBuf,
    /// All tables but `tasks` and `files`.
    tables: Table,
    files: Vec<String>,
}

#[derive(Default, Deserialize)]
struct Source {
    #[serde(default, rename = "tasks")]
    _tasks: IgnoredAny,
    #[serde(default)]
    files: Vec<SourceFile>,
    #[serde(flatten)]
    tables: Table,
}

#[derive(Deserialize)]
struct SourceFile {
    path: String,
}

/// A task as the file lists it.
pub struct Pin {
    name: String,
    digest: Digest,
}

impl DatasetFile {
    pub fn new(source: &Path, out: &Path, name: Option<&str>) -> Result<Self> {
        let path = source.join(FILE);
        let read = || toml::from_str::<Source>(&files::read_text(&path)?).map_err(anyhow::Error::from);
        let found = path.exists().then(read).transpose().with_context(|| format!("can't use {}", path.display()))?;
        // A file of this name without the table is not Harbor's.
        let is_harbors = |found: &Source| found.tables.get("dataset").is_some_and(Value::is_table);
        let Source { mut tables, files, .. } = found.filter(is_harbors).unwrap_or_default();

        let mut about = tables.get("dataset").and_then(Value::as_table).cloned().unwrap_or_default();
        let old_name = about.get("name").and_then(Value::as_str).filter(|name| is_package_name(name));
        let organisation = old_name.and_then(|name| name.split('/').next()).unwrap_or(NO_ORGANISATION);
        let folder = out.file_name().unwrap_or_default().to_string_lossy();
        let name = name.map_or_else(|| format!("{organisation}/{}", plain(&folder)), str::to_owned);
        about.insert("name".into(), name.as_str().into());
        about.remove("version");
        tables.insert("dataset".into(), about.into());

        let mut files: Vec<String> = files.into_iter().map(|file| file.path).collect();
        files.extend(source.join(METRIC).is_file().then(|| METRIC.into()));
        files.sort();
        files.dedup();
        for file in &files {
            let is_beside = !file.contains(['/', '\\']) && source.join(file).is_file();
            ensure!(is_beside, "{} lists {file:?}, which is not a file beside it", path.display());
        }
        Ok(Self { name, source: source.to_owned(), tables, files })
    }

    /// `None` if Harbor can't package the task. A task that states no name gets one from its folder.
    pub(super) fn pin(&self, task: &Tree, folder: &str) -> Option<Pin> {
        let config = task_config(task);
        let stated = config["task"]["name"].as_str().filter(|name| is_package_name(name));
        let organisation = self.name.split('/').next().unwrap_or_default();
        let name = stated.map_or_else(|| format!("{organisation}/{}", plain(folder)), str::to_owned);
        Some(Pin { name, digest: Format::CURRENT.harbor_digest(task)? })
    }

    /// Also copies the dataset's own files.
    pub(super) fn write(&self, folder: &Path, pins: &[Pin]) -> Result<()> {
        let mut text = toml::to_string(&self.tables)?;
        for Pin { name, digest } in pins {
            writeln!(text, "\n[[tasks]]\nname = \"{name}\"\ndigest = \"{digest}\"")?;
        }
        for file in &self.files {
            let bytes = files::read(&self.source.join(file))?;
            files::write(&folder.join(file), &bytes, 0o644, false)?;
            writeln!(text, "\n[[files]]\npath = {}\ndigest = \"{}\"", Value::from(file.as_str()), Digest::of(bytes))?;
        }
        files::write(&folder.join(FILE), text.as_bytes(), 0o644, false)
    }
}

/// Whether Harbor accepts this as the name of a task or a dataset: `ORGANISATION/NAME`.
pub fn is_package_name(name: &str) -> bool {
    name.split_once('/').is_some_and(|(organisation, own)| [organisation, own].iter().all(|half| plain(half) == *half))
}

/// Changes a text as little as it takes to be one half of a package's name.
fn plain(text: &str) -> String {
    let allowed = |letter: char| if letter.is_ascii_alphanumeric() || "._-".contains(letter) { letter } else { '-' };
    let name = text.replace('/', "__").chars().map(allowed).collect::<String>().replace("..", "--");
    if name.starts_with(|first: char| first.is_ascii_alphanumeric()) { name } else { format!("x{name}") }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_folder_gives_a_name_that_harbor_accepts() {
        let names = ["a.b_c-1", "hard/b", ".hidden", "caf\u{e9} \"x\"", "a...b", ""].map(plain);
        assert_eq!(names, ["a.b_c-1", "hard__b", "x.hidden", "caf---x-", "a--.b", "x"]);
        assert!(names.iter().all(|name| is_package_name(&format!("org/{name}"))));
        assert!(!["org", "org/", "/a", "org/a/b", "org/a..b", "org/.a"].into_iter().any(is_package_name));
    }
}
