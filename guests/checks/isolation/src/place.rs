//! The places where an agent could look: its container, the image's lower layers and uploaded folders.

use programgen_harbor::{CONFIG_FILE, Plan};
use programgen_inquiry::harbor_plan;
use programgen_inventory::agent_image;
use programgen_sdk::{Entry, FileError, Finding, Outcome, Report, Rule, Severity, Subject, Tree, paths};
use programgen_trial::image::{AgentImage, CONTAINER_HIDDEN_TREE, CONTAINER_TREE, HIDDEN_TREE};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Site {
    /// The agent's container.
    Image,
    /// A folder of the task that is copied to the working directory before this step, counted from 0.
    Upload(usize),
    /// A file that the image still has, but that the container can't see.
    LowerLayer,
}

/// A file that the agent could get at.
#[derive(Clone, Debug)]
pub struct Spot {
    pub site: Site,
    /// The name that a finding gives the file.
    pub label: String,
    /// The file's path within its [`Place`].
    pub path: String,
    /// The path of the file, or of the outermost archive around it.
    pub outer_path: String,
    pub in_archive: bool,
    /// For a lower layer, why the container lacks it.
    hidden_by: String,
}

impl Spot {
    /// A finding about this file. It is an error, unless only a lower layer has the file.
    pub fn finding(&self, rule: Rule, message: &str) -> Finding {
        let finding = match self.site {
            Site::Image => rule.error(message),
            Site::Upload(_) => rule.error(format!("{message}; it is uploaded to the agent's working directory")),
            Site::LowerLayer => {
                let message = format!("{message}; {}", self.hidden_by);
                LOWER_LAYER_LEAK.finding(Severity::Warning, message)
            }
        };
        finding.in_file(&self.label)
    }
}

pub struct Place {
    pub tree: Tree,
    pub site: Site,
    /// Sorted by path. The paths are relative to `root`.
    pub entries: Vec<Entry>,
    root: String,
    /// The archive whose contents this place is, if any.
    archive: Option<Spot>,
    hidden_by: String,
}

impl Place {
    fn new(tree: &Tree, root: &str, site: Site, archive: Option<Spot>) -> Result<Self, FileError> {
        let root = tree.stat(root)?.path;
        let mut entries = tree.walk(&root)?;
        if !root.is_empty() {
            entries
                .iter_mut()
                .for_each(|entry| entry.path = paths::below(&root, &entry.path).unwrap_or_default().into());
        }
        Ok(Self { tree: tree.clone(), site, entries, root, archive, hidden_by: String::new() })
    }

    /// How [`Self::tree`] names a path of this place.
    pub fn in_tree(&self, path: &str) -> String {
        paths::join(&self.root, path)
    }

    pub fn read(&self, path: &str) -> Result<Vec<u8>, FileError> {
        self.tree.read(&self.in_tree(path))
    }

    pub fn text(&self, path: &str) -> Result<String, FileError> {
        self.tree.text(&self.in_tree(path))
    }

    pub fn get(&self, path: &str) -> Option<&Entry> {
        self.entries.get(self.entries.binary_search_by(|entry| entry.path.as_str().cmp(path)).ok()?)
    }

    /// The entry that a path leads to, after links. `None` for a dangling link.
    pub fn resolve(&self, path: &str) -> Option<&Entry> {
        self.get(paths::below(&self.root, &self.tree.stat(&self.in_tree(path)).ok()?.path)?)
    }

    pub fn files(&self) -> impl Iterator<Item = &Entry> {
        self.entries.iter().filter(|entry| entry.is_file() && entry.size > 0)
    }

    /// The files below a folder, except empty ones.
    pub fn below<'a>(&'a self, folder: &str) -> impl Iterator<Item = &'a Entry> + use<'a> {
        let prefix = paths::join(folder, "");
        let rest = self.entries.iter().skip(self.entries.partition_point(|entry| entry.path < prefix));
        rest.take_while(move |entry| entry.path.starts_with(&prefix)).filter(|entry| entry.is_file() && entry.size > 0)
    }

    pub fn is_archive(&self) -> bool {
        self.archive.is_some()
    }

    pub fn spot(&self, path: &str) -> Spot {
        if let Some(archive) = &self.archive {
            return Spot {
                label: format!("{}!/{path}", archive.label),
                path: path.into(),
                in_archive: true,
                ..archive.clone()
            };
        }
        let label = if let Site::Upload(_) = self.site { self.in_tree(path) } else { format!("/{path}") };
        let hidden_by = self.hidden_by.clone();
        Spot { site: self.site, label, path: path.into(), outer_path: path.into(), in_archive: false, hidden_by }
    }

    /// Opens an archive or a compressed file as a place of its own.
    pub fn open(&self, path: &str) -> Result<Self, FileError> {
        Self::new(&self.tree.archive(&self.in_tree(path))?, "", self.site, Some(self.spot(path)))
    }
}

/// Harbor's plan for the task. `None` if the task has no `task.toml`.
pub fn plan(task: &Tree) -> Outcome<Option<Plan>> {
    task.is_file(CONFIG_FILE).then(|| harbor_plan(task)).transpose()
}

/// The agent's image, and the files of its container. If the container did not start, the image's files stand in.
pub fn container(subject: &Subject, report: &mut Report) -> Outcome<(AgentImage, Tree)> {
    let (image, tree) = agent_image(subject)?;
    if let Some(stopped) = &image.start_stopped {
        report.unverified(format!("what the agent's container makes at its start was not searched: {stopped}"));
    }
    let tree = if image.started { subject.open(CONTAINER_TREE)? } else { tree };
    Ok((image, tree))
}

/// Every place to search: the container if there is one, then uploads and lower layers.
pub fn all(subject: &Subject, container: Option<&(AgentImage, Tree)>, plan: Option<&Plan>) -> Outcome<Vec<Place>> {
    let mut places = Vec::new();
    places.extend(container.map(|(_, tree)| Place::new(tree, "", Site::Image, None)).transpose()?);
    let started = container.is_some_and(|(image, _)| image.started);
    if let Some(Plan { environment, steps, .. }) = plan {
        let first = environment.upload_folder.then_some((0, &environment.folder));
        let later = steps.iter().enumerate().filter_map(|(number, step)| Some((number, step.workdir_upload.as_ref()?)));
        // A started container already has the first step's uploads.
        for (number, folder) in first.into_iter().chain(later).filter(|(number, _)| *number > 0 || !started) {
            places.push(Place::new(&subject.task()?, folder, Site::Upload(number), None)?);
        }
    }
    let mut add_hidden = |name: &str, why: fn(&str) -> String| {
        let hidden = subject.open(name)?;
        for layer in hidden.list("")? {
            places.push(Place {
                hidden_by: why(&layer.path),
                ..Place::new(&hidden, &layer.path, Site::LowerLayer, None)?
            });
        }
        Outcome::Ok(())
    };
    if container.is_some() {
        add_hidden(HIDDEN_TREE, |layer| format!("a later layer hides it, but layer {layer} still holds it"))?;
    }
    if started {
        add_hidden(CONTAINER_HIDDEN_TREE, |_| "the container's start hides it, but the image still holds it".into())?;
    }
    Ok(places)
}

programgen_sdk::rules! {
    pub const RULES: Rules;

    /// A leaked file was deleted or replaced, but a lower layer of the image still contains it.
    ///
    /// The agent's container can't see the file, but anyone who pulls the image can.
    ///
    /// ### Example
    /// ```dockerfile
    /// COPY solution.py /tmp/
    /// RUN python /tmp/solution.py > /opt/data && rm /tmp/solution.py
    /// ```
    ///
    /// ### Fix
    /// Use a multi-stage build, or delete the file in the same `RUN` that made it.
    #[rule(id = "lower_layer_leak")]
    const LOWER_LAYER_LEAK: Rule;
}
