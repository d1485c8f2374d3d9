//! The file that a value comes from. It decides what the value's paths and variables mean.

use std::collections::BTreeMap;
use std::rc::Rc;

use programgen_model::paths;

use crate::variables::Lookup;

#[derive(Clone, Debug, Default)]
pub struct Origin {
    /// The file's path in the task.
    pub path: String,
    /// The folder that relative paths start from.
    pub folder: String,
    /// The context of a build that names none. For a file that is only extended, this is not `folder`.
    pub project_folder: String,
    /// The line of the first file that leads to this one. `None` in the first file itself.
    pub(super) entered_at: Option<u32>,
    /// The variable that stands for the first file's folder, and the way there from `folder`.
    pub(super) folder_variable: (String, String),
    /// The variables of the `.env` files that `include` brought in.
    pub(super) defaults: Rc<BTreeMap<String, String>>,
}

impl Origin {
    /// The value that a variable has in this file.
    pub fn variable(&self, name: &str, given: Lookup) -> Option<String> {
        match &self.folder_variable {
            (own, way) if own == name && !name.is_empty() => Some(way.clone()),
            _ => given(name).or_else(|| self.defaults.get(name).cloned()),
        }
    }

    /// A path that this file names, as a path of the task.
    pub fn locate(&self, path: &str) -> Option<String> {
        inside(&self.folder, path)
    }
}

/// A path that is relative to `folder`, as a path of the task. `None` if it leaves the task, or is a URL. Links are not
/// followed.
pub fn inside(folder: &str, path: &str) -> Option<String> {
    let is_relative = !path.starts_with(['/', '~']) && !path.contains([':', '\\']);
    paths::normalize(&paths::join(folder, path)).filter(|_| is_relative)
}

/// A relative path from one folder of the task to another. It starts with a dot, so that no mount takes it for the name
/// of a volume.
pub(super) fn way(from: &str, to: &str) -> String {
    if from == to {
        return ".".into();
    }
    let up = from.split('/').filter(|name| !name.is_empty()).map(|_| "..");
    ["."].into_iter().chain(up).chain([to]).collect::<Vec<_>>().join("/")
}
