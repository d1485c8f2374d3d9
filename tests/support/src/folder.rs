use std::ffi::OsStr;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;

pub fn repository() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).unwrap().to_owned()
}

/// Copies the sound Harbor task to a path in a folder.
pub fn sound_task(folder: &Folder, path: &str) -> Folder {
    folder.copy(repository().join("fixtures/harbor/sound"), path)
}

/// A folder that a test edits. Each method takes a path inside it.
#[derive(Clone, Debug)]
pub struct Folder(pub PathBuf);

impl Folder {
    pub fn write(&self, path: &str, bytes: impl AsRef<[u8]>) -> &Self {
        fs::create_dir_all(self.join(path).parent().unwrap()).unwrap();
        fs::write(self.join(path), bytes).unwrap();
        self
    }

    pub fn script(&self, path: &str, text: &str) -> &Self {
        self.write(path, text).chmod(path, 0o755)
    }

    pub fn append(&self, path: &str, text: &str) -> &Self {
        self.write(path, self.read(path) + text)
    }

    /// Replaces the first `old`, which must be there.
    #[track_caller]
    pub fn replace(&self, path: &str, old: &str, new: &str) -> &Self {
        let text = self.read(path);
        assert!(text.contains(old), "{path} does not hold {old:?}");
        self.write(path, text.replacen(old, new, 1))
    }

    pub fn edit_json(&self, path: &str, edit: impl FnOnce(&mut serde_json::Value)) -> &Self {
        let mut value = self.json(path);
        edit(&mut value);
        self.write(path, format!("{value:#}\n"))
    }

    pub fn chmod(&self, path: &str, mode: u32) -> &Self {
        fs::set_permissions(self.join(path), fs::Permissions::from_mode(mode)).unwrap();
        self
    }

    pub fn link(&self, path: &str, target: impl AsRef<Path>) -> &Self {
        std::os::unix::fs::symlink(target, self.join(path)).unwrap();
        self
    }

    pub fn remove(&self, path: &str) -> &Self {
        fs::remove_file(self.join(path)).or_else(|_| fs::remove_dir_all(self.join(path))).unwrap();
        self
    }

    #[track_caller]
    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.join(path)).unwrap_or_else(|error| panic!("{path}: {error}"))
    }

    #[track_caller]
    pub fn json(&self, path: &str) -> serde_json::Value {
        serde_json::from_str(&self.read(path)).unwrap()
    }

    pub fn folder(&self, path: &str) -> Self {
        Self(self.join(path))
    }

    /// Copies a folder in, with its modes and links.
    pub fn copy(&self, source: impl AsRef<Path>, path: &str) -> Self {
        fs::create_dir_all(self.join(path).parent().unwrap()).unwrap();
        assert!(Command::new("cp").arg("-a").arg(source.as_ref()).arg(self.join(path)).status().unwrap().success());
        let _ = fs::remove_dir_all(self.join(path).join(".programgen-verification"));
        self.folder(path)
    }

    /// Copies in a folder of `fixtures/`, under its own name.
    pub fn fixture(&self, name: &str) -> Self {
        self.copy(repository().join("fixtures").join(name), name.rsplit('/').next().unwrap())
    }
}

impl std::ops::Deref for Folder {
    type Target = Path;

    fn deref(&self) -> &Path {
        &self.0
    }
}

impl AsRef<Path> for Folder {
    fn as_ref(&self) -> &Path {
        &self.0
    }
}

impl AsRef<OsStr> for Folder {
    fn as_ref(&self) -> &OsStr {
        self.0.as_os_str()
    }
}

/// A temporary [`Folder`].
pub struct Scratch {
    folder: Folder,
    _guard: tempfile::TempDir,
}

impl Scratch {
    pub fn new() -> Self {
        let guard = tempfile::tempdir().unwrap();
        Self { folder: Folder(guard.path().to_owned()), _guard: guard }
    }
}

impl Default for Scratch {
    fn default() -> Self {
        Self::new()
    }
}

impl std::ops::Deref for Scratch {
    type Target = Folder;

    fn deref(&self) -> &Folder {
        &self.folder
    }
}
