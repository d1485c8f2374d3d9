//! Places and removes files with the agent's rights.
//!
//! The engine uploads as root. So files are uploaded to the scratch folder, `/submission`, and the agent copies them
//! from there.

mod laying;

use std::collections::BTreeMap;
use std::io::Cursor;

use programgen_docker::{Container, Exec, Result};
use programgen_tree::{Digest, Entry, Reader, Root, Tree, TreeError, decode_name, paths};
use programgen_trial::plan::SCRATCH_FOLDER;

use crate::PlacedFile;

/// The folder, inside the scratch folder, from which the agent copies.
const STAGE: &str = ".staged";
const SCRIPT: &str = "place.sh";
/// Keeps each command well below the kernel's limit on arguments.
const FILES_PER_COMMAND: usize = 200;

/// Uploads the files, and returns the script with which the agent copies them.
///
/// Returns `None` if there is nothing to copy, because every file belongs in the scratch folder.
pub(crate) async fn stage(container: &Container, files: &[PlacedFile]) -> Result<Option<String>> {
    let mut uploads: BTreeMap<String, PlacedFile> = BTreeMap::new();
    let mut groups: BTreeMap<(String, u32), Vec<&PlacedFile>> = BTreeMap::new();
    for file in files {
        match paths::below(SCRATCH_FOLDER, &file.path) {
            Some(path) => drop(uploads.insert(path.to_owned(), file.clone())),
            None => groups.entry((folder_of(&file.path), file.mode)).or_default().push(file),
        }
    }
    let commands =
        groups.iter().flat_map(|(place, files)| files.chunks(FILES_PER_COMMAND).map(move |some| (place, some)));
    let mut script = String::new();
    for (number, ((folder, mode), files)) in commands.enumerate() {
        let (mut staged, mut placed) = (String::new(), String::new());
        for file in files {
            let path = format!("{STAGE}/{number}/{}", paths::file_name(&file.path));
            staged += &format!(" {}", quote(&paths::join(SCRATCH_FOLDER, &path)));
            placed += &format!(" {}", quote(&file.path));
            uploads.insert(path, PlacedFile { mode: 0o644, ..(*file).clone() });
        }
        // A failed `chmod` is ignored: the agent may be able to write a file that it doesn't own.
        let folder = quote(folder);
        script += &format!("mkdir -p -- {folder} && cp -f --{staged} {folder} || status=1\n");
        script += &format!("chmod {mode:o} --{placed} 2>/dev/null\n");
    }
    let path = format!("{STAGE}/{SCRIPT}");
    let mut tree = lazy_tree(uploads);
    if !script.is_empty() {
        tree = tree.with_file(&path, format!("status=0\n{script}exit $status\n").into_bytes());
    }
    container.upload(&tree, SCRATCH_FOLDER).await?;
    Ok((!script.is_empty()).then(|| format!("bash {SCRATCH_FOLDER}/{path}")))
}

/// The folder of the uploaded copies, which a grader must not find.
pub(crate) fn stage_folder() -> String {
    paths::join(SCRATCH_FOLDER, STAGE)
}

pub(crate) async fn unstage(container: &Container) -> Result<()> {
    let remove = Exec::new(["rm", "-rf", &stage_folder()]).as_root();
    container.require("removing the uploaded files", remove).await.map(drop)
}

/// A script that removes files or folders.
pub(crate) fn removal(paths: &[String]) -> String {
    paths.iter().fold("rm -rf --".into(), |script, path| format!("{script} {}", quote(path)))
}

/// Quotes a tree's path as one word of bash. Bytes that aren't UTF-8 are restored first.
fn quote(path: &str) -> String {
    let name = decode_name(path);
    let byte = |byte: &u8| match *byte {
        b' '..=b'~' if !matches!(byte, b'\'' | b'\\') => char::from(*byte).to_string(),
        other => format!("\\x{other:02x}"),
    };
    format!("$'{}'", name.as_os_str().as_encoded_bytes().iter().map(byte).collect::<String>())
}

/// Returns a path's folder, with a `/` at its end.
fn folder_of(path: &str) -> String {
    path.rfind('/').map_or("./", |at| &path[..=at]).to_owned()
}

fn lazy_tree(files: BTreeMap<String, PlacedFile>) -> Tree {
    // Nothing compares these digests, so the bytes aren't read for them.
    let entry = |(path, file): (&String, &PlacedFile)| Entry {
        mode: file.mode,
        ..Entry::file(path, file.size(), Digest::of(""))
    };
    let entries: Vec<Entry> = files.iter().map(entry).collect();
    Tree::new(entries, Root::Outside, move |entry: &Entry| -> std::result::Result<Box<dyn Reader>, TreeError> {
        let bytes = files.get(&entry.path).map(PlacedFile::read).transpose();
        Ok(Box::new(Cursor::new(bytes.map_err(|error| TreeError::unreadable(&entry.path, error))?.unwrap_or_default())))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_name_is_one_word() {
        let name = b"-it's $(a) \\ \"b\"\n\xff\xc3\xa9";
        let script = format!("printf %s {}", quote(&programgen_tree::encode_name(name)));
        assert_eq!(std::process::Command::new("bash").args(["-c", &script]).output().unwrap().stdout, name);
    }
}
