//! Writes a recorded task as an official folder, which the ProgramBench SDK can grade.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use programgen_evidence::{files, json};
use programgen_harbor::CONFIG_FILE;
use programgen_model::task::Form;
use programgen_model::text::count;
use programgen_record::programbench::{EXECUTABLE, LIBRARY_FOLDER, REFERENCE_FOLDER};
use programgen_tree::{Tree, paths};
use serde::Deserialize;
use serde_json::Value;

use super::{ARCHIVE_ENDING, ARCHIVE_FOLDER, CATALOG, derive, reference_mode};
use crate::make::generation::{read_record, task_name};
use crate::pipeline::task::{Task, discover};

const DOCKERFILE: &str = "Dockerfile";
/// The line that puts the tests into the verifier's image. The SDK brings them in by itself.
const COPY_TESTS: &str = "COPY . /tests";
/// What `tests/` has for the grader, as opposed to what its Dockerfile may need.
const GRADER_FILES: [&str; 6] = ["branches", "docker-compose.yaml", "grade.py", "task.yaml", "test.sh", "tests.json"];

#[derive(Clone, Debug, clap::Args)]
pub struct Export {
    /// A ProgramBench task that is imported and recorded
    #[arg(value_name = "TASK")]
    pub task: PathBuf,
    /// The folder of tasks to add it to, as OWNER__NAME.COMMIT
    #[arg(long, value_name = "DIR")]
    pub out: PathBuf,
}

pub struct Exported {
    pub folder: PathBuf,
    /// The name under which the SDK looks for the image.
    pub image: String,
    pub summary: String,
}

#[derive(Deserialize)]
struct Descriptor {
    repository: Option<String>,
    commit: Option<String>,
}

impl Export {
    pub fn run(self) -> Result<Exported> {
        let opened = Task::open(discover::single(&self.task)?)?;
        let (task, shown) = (opened.tree(), self.task.display());
        ensure!(
            task.is_file(CONFIG_FILE) && task.is_file(Form::Harbor.descriptor_path()),
            "{shown} is not a ProgramBench task in Harbor's form, which `programgen import programbench` makes"
        );
        ensure!(task.is_file(CATALOG), "{shown} has no {CATALOG}; run `programgen record` on it first");
        ensure!(
            !files::resolve(&self.out)?.starts_with(files::resolve(&self.task)?),
            "--out is inside {shown}, and would change it; choose another folder"
        );
        let descriptor = task.text(Form::Harbor.descriptor_path())?;
        let id = instance_id(&descriptor, task)?;
        let catalog: Value = json::read(task, CATALOG)?;

        let mut written = archives(task, &catalog)?;
        let branches = count(written.len(), "branch archive");
        let catalog = serde_json::to_string_pretty(&catalog)? + "\n";
        for (path, text) in [(Form::Official.descriptor_path(), descriptor), (Form::Official.catalog_path(), catalog)] {
            written.push((path.into(), 0o644, text.into()));
        }
        written.extend(image(task)?);
        let folder = self.out.join(&id);
        files::create_folder_with(&folder, |staged| files::write_tree(&Tree::from_files(written), staged))?;
        let image = format!("programbench/{}:task_cleanroom_v6", id.replace("__", "_1776_"));
        Ok(Exported { folder, image, summary: format!("{id}, with {branches}") })
    }
}

type Files = Vec<(String, u32, Vec<u8>)>;

/// Names the task as ProgramBench does. The name becomes a part of an image's, so it has only what Docker allows there.
fn instance_id(descriptor: &str, task: &Tree) -> Result<String> {
    let path = Form::Harbor.descriptor_path();
    let Descriptor { repository, commit } =
        serde_saphyr::from_str(descriptor).with_context(|| format!("{path} is malformed"))?;
    let repository = repository.unwrap_or_default();
    let mut parts = repository.trim_end_matches('/').trim_end_matches(".git").rsplit(['/', ':']);
    let (name, owner) = (parts.next().unwrap_or_default(), parts.next().unwrap_or("local"));
    let reference = task.stat(&paths::join(REFERENCE_FOLDER, EXECUTABLE), true).ok().and_then(|file| file.digest);
    let version = commit.or(reference.map(|digest| digest.hex())).with_context(|| format!("{path} has no `commit`"))?;
    let version = task_name(&version.chars().take(7).collect::<String>());
    Ok(format!("{}__{}.{version}", task_name(owner), task_name(name)).to_ascii_lowercase())
}

/// The archive of each branch that isn't ignored.
fn archives(task: &Tree, catalog: &Value) -> Result<Files> {
    let branches = catalog["branches"].as_object().with_context(|| format!("{CATALOG} has no `branches`"))?;
    let recorded = read_record(task)?.and_then(|record| record.programbench).map(|measured| measured.archives);
    let present = derive::archives(task);
    let mut archives = Vec::new();
    for name in branches.iter().filter(|(_, branch)| branch["ignored"] != true).map(|(name, _)| name) {
        let path = format!("{ARCHIVE_FOLDER}/{name}{ARCHIVE_ENDING}");
        let digest = present.get(name).with_context(|| format!("{CATALOG} lists `{name}`, but {path} is missing"))?;
        ensure!(
            recorded.as_ref().is_none_or(|recorded| recorded.get(name) == Some(digest)),
            "{CATALOG} was not made from {path} as it is now; run `programgen record --force` first"
        );
        archives.push((
            format!("{}/{name}{ARCHIVE_ENDING}", Form::Official.archive_folder()),
            0o644,
            task.read(&path)?,
        ));
    }
    ensure!(!archives.is_empty(), "{CATALOG} has no branch that isn't ignored");
    Ok(archives)
}

/// The build context of the one image that ProgramBench has: the verifier's, with the agent's files and no tests.
fn image(task: &Tree) -> Result<Files> {
    let mut context = Vec::new();
    let mut copy = |from: &str, to: &str, keep: &dyn Fn(&str) -> bool| {
        for entry in task.below(from, None).filter(|entry| task.is_file(&entry.path)) {
            if let Some(path) = paths::below(from, &entry.path).filter(|path| keep(path)) {
                let mode = if task.stat(&entry.path, true)?.mode & 0o100 == 0 { 0o644 } else { 0o755 };
                context.push((paths::join(to, path), mode, task.read(&entry.path)?));
            }
        }
        anyhow::Ok(())
    };
    let is_graders = |path: &str| GRADER_FILES.iter().any(|name| paths::below(name, path).is_some());
    copy("tests", "image", &|path| path != DOCKERFILE && !is_graders(path))?;
    copy("environment/docs", "image/workspace/docs", &|_| true)?;
    if task.is_dir(&paths::join(REFERENCE_FOLDER, LIBRARY_FOLDER)) {
        tracing::warn!(
            "the image gets no reference, since whoever runs it there could read its private libraries; the image can \
             grade submissions, but an agent needs the task's own oracle"
        );
    } else {
        copy(REFERENCE_FOLDER, "image/workspace", &|_| true)?;
    }
    let start = task.read_at(&paths::join(REFERENCE_FOLDER, EXECUTABLE), 0, 2).unwrap_or_default();
    let ending = include_str!("template/cleanroom.Dockerfile").replace("@REFERENCE_MODE@", reference_mode(&start));
    let verifier = task.text(&paths::join("tests", DOCKERFILE))?;
    let kept: Vec<_> = verifier.lines().filter(|line| line.trim() != COPY_TESTS).collect();
    context.push((paths::join("image", DOCKERFILE), 0o644, format!("{}\n{ending}", kept.join("\n")).into()));
    Ok(context)
}
