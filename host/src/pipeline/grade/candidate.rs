//! What a submission's folder means for a task: files for the workspace, or a script that does the work.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use programgen_harbor::{CONFIG_FILE, Plan, TaskConfig};
use programgen_model::{Kind, text};
use programgen_record::programbench::WORKSPACE;
use programgen_tree::{EntryKind, Snapshot, Tree};
use programgen_trials::{Action, Submission};
use serde::Serialize;

use crate::pipeline::collect::submission::{MAX_FILE_BYTES, MAX_PLACED_BYTES};

const SCRIPT: &str = "solve.sh";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Form {
    /// Lay the folder's files over the working directory
    Files,
    /// Run the folder's solve.sh, as the task's own solution is run
    Script,
}

/// A submission as the user names it.
pub struct Candidate {
    pub folder: PathBuf,
    /// `None` leaves it to the folder's contents.
    pub form: Option<Form>,
    /// Where the files go, if not to the working directory.
    pub into: Option<String>,
    /// Whether that folder is emptied first.
    pub replace: bool,
}

/// A hashed submission, ready to run.
pub(super) struct Loaded {
    pub files: Tree,
    pub form: Form,
    pub submission: Submission,
}

impl Candidate {
    pub(super) fn load(&self, task: &Tree, kind: Kind) -> Result<Loaded> {
        let files = self.hash()?;
        // A task.toml that can't be read is the task's fault, which the runner reports.
        let config = task.read(CONFIG_FILE).ok().and_then(|bytes| TaskConfig::parse(&bytes).ok());
        let plan = config.map(|config| config.plan(&|path| task.stat(path, true).is_ok()));
        let steps: Vec<&str> = plan.iter().flat_map(|plan| &plan.steps).filter_map(|it| it.name.as_deref()).collect();
        let has_script = files.is_file(SCRIPT) || steps.iter().any(|step| files.is_file(&format!("{step}/{SCRIPT}")));
        let form = match self.form {
            Some(form) => form,
            None if !has_script || self.into.is_some() || self.replace => Form::Files,
            None => form_of_script(task, plan.as_ref(), kind, &files)?,
        };
        let submission = match form {
            Form::Files => self.laid(&files, &steps, kind)?,
            Form::Script => {
                ensure!(has_script, "{} has no {SCRIPT}", self.folder.display());
                ensure!(self.into.is_none() && !self.replace, "--into and --replace are for files, not for a script");
                Submission::solution()
            }
        };
        Ok(Loaded { files, form, submission })
    }

    fn hash(&self) -> Result<Tree> {
        let shown = self.folder.display();
        ensure!(self.folder.is_dir(), "the submission {shown} is not a folder; unpack an archive first");
        let snapshot = Snapshot::take(&self.folder, &[]).context("the submission can't be read")?;
        let unreadable = snapshot.unreadable();
        ensure!(unreadable.is_empty(), "these files of the submission can't be read: {}", text::some_of(unreadable, 5));
        let files = snapshot.tree().clone();
        let sizes = || files.entries().filter(|entry| entry.is_file()).map(|entry| entry.size);
        ensure!(
            sizes().all(|size| size <= MAX_FILE_BYTES) && sizes().sum::<u64>() <= MAX_PLACED_BYTES,
            "the submission has more than {} GiB in a file or {} GiB in all",
            MAX_FILE_BYTES >> 30,
            MAX_PLACED_BYTES >> 30
        );
        for special in files.entries().filter(|entry| entry.kind == EntryKind::Other) {
            tracing::warn!("{:?} of the submission is a special file, and is left out", special.path);
        }
        Ok(files)
    }

    /// If the folder has only subfolders that are named after steps, each step gets its own. Else each step gets all.
    fn laid(&self, files: &Tree, steps: &[&str], kind: Kind) -> Result<Submission> {
        let usual = if kind == Kind::Programbench { WORKSPACE } else { "." };
        let lay = |files: &Tree| Action::laying(files, self.into.as_deref().unwrap_or(usual), self.replace);
        let mut submission = Submission { fresh: true, ..Submission::default() };
        let mut top = files.entries().filter(|entry| !entry.path.is_empty() && !entry.path.contains('/')).peekable();
        if top.peek().is_none() || !top.all(|entry| entry.is_dir() && steps.contains(&entry.path.as_str())) {
            return Ok(Submission { actions: lay(files), ..submission });
        }
        for (index, step) in steps.iter().enumerate().filter(|(_, step)| files.is_dir(step)) {
            submission.actions.extend(lay(&files.subtree(step)?));
            submission.steps.resize(submission.actions.len(), index);
        }
        Ok(submission)
    }
}

/// The form of a folder that has a `solve.sh`. That may also be a file which the task asks for.
fn form_of_script(task: &Tree, plan: Option<&Plan>, kind: Kind, files: &Tree) -> Result<Form> {
    if kind == Kind::Programbench && (files.is_file("compile.sh") || !task.is_file(CONFIG_FILE)) {
        return Ok(Form::Files);
    }
    let mut instructions = plan.iter().flat_map(|plan| &plan.steps).filter_map(|it| task.text(&it.instruction).ok());
    ensure!(
        !instructions.any(|instruction| instruction.contains(SCRIPT)),
        "the submission has a {SCRIPT}, and the instruction names one; pass `--as files` to hand it in, or \
         `--as script` to run it"
    );
    Ok(Form::Script)
}
