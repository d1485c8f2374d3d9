//! Carries an agent's artifacts to a separate verifier.

use programgen_docker::{Container, Exec, Result, blocking};
use programgen_harbor::{Artifact, CollectHook, MAIN_SERVICE, StepPlan, duration};
use programgen_tree::{Entry, EntryKind, Root, Tree, TreeError, paths};

use super::Environment;

/// Whatever an agent leaves in this folder is an artifact, even if the task doesn't list it.
pub(super) const DEFAULT_FOLDER: &str = "/logs/artifacts";
const MAX_ARTIFACT_BYTES: u64 = 4 << 30;

#[derive(Default)]
pub(super) struct Collected {
    found: Vec<Found>,
    pub missing: Vec<String>,
}

struct Found {
    /// The folder in which the files belong.
    folder: String,
    files: Tree,
    /// Whether the artifact is the whole of `folder`, and not one file in it.
    whole: bool,
}

/// Runs the step's hooks and, for a separate verifier, takes its artifacts: from `main` first, then from the sidecars.
pub(super) async fn collect(environment: &Environment, step: &StepPlan, is_last: bool) -> Result<Collected> {
    let separate = step.verifier.separate.is_some();
    let mut collected = Collected::default();
    let mut claimed: Vec<&Artifact> = Vec::new();
    for of_main in [true, false] {
        let in_turn = |service: &str| (service == MAIN_SERVICE) == of_main;
        let hooks: Vec<_> = step.verifier.collect.iter().filter(|hook| in_turn(&hook.service)).collect();
        let artifacts: Vec<_> = step.artifacts.iter().filter(|one| separate && in_turn(&one.service)).collect();
        if !of_main && separate && is_last && hooks.len() + artifacts.len() > 0 {
            // A process that the agent left running must not change a sidecar while its artifacts are taken.
            environment.main().kill().await?;
        }
        for hook in hooks {
            run_hook(environment, hook).await?;
        }
        for artifact in artifacts {
            if claimed.iter().any(|earlier| earlier.collides_with(artifact)) {
                continue;
            }
            claimed.push(artifact);
            let found = match environment.service(&artifact.service) {
                Some(container) => fetch(container, artifact).await?,
                None => None,
            };
            match found {
                Some(found) => collected.found.push(found),
                None => collected.missing.push(artifact.source.clone()),
            }
        }
    }
    Ok(collected)
}

/// Runs a collect hook. Like Harbor, this ignores the hook's exit status.
async fn run_hook(environment: &Environment, hook: &CollectHook) -> Result<()> {
    let Some(container) = environment.service(&hook.service) else { return Ok(()) };
    let exec = match hook.service.as_str() {
        MAIN_SERVICE => environment.bash(&hook.command),
        _ => Exec::new(["sh", "-c", &hook.command]),
    };
    let limit = duration(hook.timeout_sec);
    match container.exec(Exec { user: hook.user.clone(), ..exec }.timeout(limit)).await {
        Ok(output) if output.exit_code.is_none() => {
            Err(super::unlike_harbor(programgen_docker::timed_out("a collect hook", limit), "grades without it"))
        }
        Err(failure) if failure.cause != programgen_trial::Cause::ContainerFailed => Err(failure),
        _ => Ok(()),
    }
}

async fn fetch(container: &Container, artifact: &Artifact) -> Result<Option<Found>> {
    let source = format!("/{}", artifact.source.trim_matches('/'));
    let folder = match artifact.exclude.as_slice() {
        [] => container.download_folder(&source, MAX_ARTIFACT_BYTES).await?,
        patterns => packed_without(container, &source, patterns).await?,
    };
    if let Some(files) = folder {
        return Ok(Some(Found { folder: source, files: harmless(&files), whole: true }));
    }
    let file =
        container.download(&source, MAX_ARTIFACT_BYTES).await?.filter(|one| one.is_file(paths::file_name(&source)));
    Ok(file.map(|file| Found { folder: format!("{}/", paths::parent(&source)), files: harmless(&file), whole: false }))
}

/// Downloads a folder without the excluded files. The patterns are in `tar`'s syntax, so the container's `tar` packs
/// it.
async fn packed_without(container: &Container, folder: &str, patterns: &[String]) -> Result<Option<Tree>> {
    let name = format!("artifact-{}.tar", container.engine().unique());
    let path = format!("/tmp/{name}");
    let words =
        ["tar", "cf", &path].map(String::from).into_iter().chain(patterns.iter().map(|one| format!("--exclude={one}")));
    let packed = container.exec(Exec::new(words.chain(["-C", folder, "."].map(String::from))).as_root()).await?;
    // tar exits with 1 if a file changed while it was read, which is harmless.
    let downloaded = if matches!(packed.exit_code, Some(0 | 1)) {
        container.download(&path, MAX_ARTIFACT_BYTES).await?
    } else {
        None
    };
    container.exec(Exec::new(["rm", "-f", &path]).as_root()).await?;
    Ok(blocking(move || downloaded.map(|downloaded| downloaded.archive(&name)).transpose()).await??)
}

/// Drops links that lead out and resets unusual modes, as Python's `data` filter for tar files does.
fn harmless(files: &Tree) -> Tree {
    let stays =
        |entry: &&Entry| entry.target.is_none() || !matches!(files.stat(&entry.path, true), Err(TreeError::Outside(_)));
    let entries: Vec<_> =
        files.entries().filter(stays).map(|entry| Entry { mode: plain_mode(entry), ..entry.clone() }).collect();
    let files = files.clone();
    Tree::new(entries, Root::Outside, move |entry: &Entry| files.open(&entry.path))
}

fn plain_mode(entry: &Entry) -> u32 {
    match entry.kind {
        EntryKind::Directory => 0o755,
        EntryKind::File if entry.mode & 0o100 != 0 => entry.mode & 0o755 | 0o600,
        EntryKind::File => entry.mode & 0o644 | 0o600,
        EntryKind::Link | EntryKind::Other => entry.mode,
    }
}

impl Collected {
    /// Puts each artifact back at its path. A folder is emptied first.
    pub async fn restore(&self, verifier: &Environment) -> Result<()> {
        for Found { folder, files, whole } in &self.found {
            // The verifier already has this folder, and it is empty.
            if folder == DEFAULT_FOLDER && files.entries().next().is_none() {
                continue;
            }
            let quoted = quote(folder);
            let make = if *whole { empty_folder(&quoted) } else { format!("mkdir -p {quoted}") };
            verifier.tidy(&format!("making room for {folder}"), &format!("{make} && chmod 777 {quoted}")).await?;
            verifier.main().upload(files, folder).await?;
        }
        Ok(())
    }
}

/// A command that leaves an empty folder at a quoted path, whatever was there. It may be a mount point.
pub(super) fn empty_folder(path: &str) -> String {
    format!(
        "if [ -d {path} ] && [ ! -L {path} ]; then rm -rf -- {path}/{{*,.[!.]*,..?*}}; else rm -f {path} && mkdir -p {path}; fi"
    )
}

/// Like [`empty_folder`], but anyone may write to the folder.
pub(super) fn empty_open_folder(path: &str) -> String {
    format!("{} && chmod 777 {path}", empty_folder(path))
}

pub(super) fn quote(word: &str) -> String {
    shlex::try_quote(&word.replace('\0', "")).map(Into::into).unwrap_or_default()
}
