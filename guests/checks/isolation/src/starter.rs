//! Tells the files that the agent is meant to start with from leaks.
//!
//! A solution often carries a whole project, of which it changes a part. The rest is in the image by design, and lies
//! where the solution would put it.

use std::collections::BTreeSet;

use programgen_harbor::Plan;
use programgen_scripts::{Phase, Script};
use programgen_sdk::{Entry, Outcome, Tree, paths, text};

use crate::place::{Place, Site, Spot};
use crate::search::{CopyForm, Hit};
use crate::secrets::{Secret, SecretRole, Secrets, Sharing};
use crate::{files, shell};

pub struct Workspace {
    /// The agent's working directory. Like all paths here, it has no slash in front.
    pub workdir: String,
    /// The text of the solution's scripts.
    pub scripts: String,
    pub instructions: String,
    /// What the solution's scripts copy, and where to.
    copies: Vec<(String, String)>,
    /// The files that the solution's scripts run.
    executed: Vec<String>,
    solution_names: BTreeSet<String>,
    /// The name and digest of each file in `environment/`.
    environment: BTreeSet<(String, String)>,
}

impl Workspace {
    pub fn new(task: &Tree, plan: Option<&Plan>, scripts: &[Script], workdir: &str) -> Outcome<Self> {
        let named = |entry: Entry| Some((entry.name().to_owned(), entry.digest?));
        let mut workspace = Self {
            workdir: workdir.trim_matches('/').into(),
            scripts: String::new(),
            instructions: String::new(),
            copies: Vec::new(),
            executed: Vec::new(),
            solution_names: BTreeSet::new(),
            environment: task.walk("environment")?.into_iter().filter_map(named).collect(),
        };
        for step in plan.iter().flat_map(|plan| &plan.steps) {
            workspace.instructions.extend(task.optional_text(&step.instruction)?);
            workspace.solution_names.extend(task.walk(&step.solution.folder)?.iter().map(|entry| entry.name().into()));
        }
        for script in scripts.iter().filter(|script| script.phase == Phase::Solution) {
            // A script that solve.sh runs is judged as one of the solution's files, so it can't vouch for itself.
            if script.is_entry {
                workspace.scripts += &text::decode(&script.bytes);
            }
            for (folder, command) in shell::in_folders(&script.shell, &workspace.workdir) {
                let resolve = |word: &str| shell::resolve(&folder, &from_solution(word));
                workspace.executed.extend(shell::executed(&command.words).into_iter().filter_map(resolve));
                if let Some((sources, target)) = shell::copied(command) {
                    let pairs =
                        sources.into_iter().filter_map(|source| resolve(source).zip(shell::resolve(&folder, target)));
                    workspace.copies.extend(pairs);
                }
            }
        }
        Ok(workspace)
    }

    /// Whether the instruction names a file: by the end of its path, or by its name alone if that is unique.
    pub fn points_to(&self, path: &str) -> bool {
        let name = paths::file_name(path);
        let absolute = format!("/{path}");
        let is_path_letter = |letter: char| letter.is_alphanumeric() || "_-./".contains(letter);
        let folder_before = |at: usize| self.instructions[..at].rsplit(|letter| !is_path_letter(letter)).next();
        let folders = files::mentions_at(&self.instructions, name).filter_map(folder_before);
        let (bare, placed): (Vec<_>, Vec<_>) =
            folders.map(|folder| folder.trim_start_matches(['.', '/'])).partition(|folder| folder.is_empty());
        placed.iter().any(|folder| absolute.ends_with(&format!("/{folder}{name}")))
            || (placed.is_empty() && !bare.is_empty())
    }

    /// Whether the instruction names a folder. The working directory and the folders above it don't count.
    pub fn points_to_folder(&self, folder: &str) -> bool {
        paths::below(folder, &self.workdir).is_none() && self.names_folder(&self.instructions, folder)
    }

    /// Like [`Self::points_to_folder`], for any folder above a file.
    pub fn points_above(&self, path: &str) -> bool {
        let mut folders = path.match_indices('/').map(|(at, _)| &path[..at]);
        folders.any(|folder| {
            self.points_to_folder(folder) && files::mentions_folder(&self.instructions, &format!("/{folder}"))
        })
    }

    fn names_folder(&self, text: &str, folder: &str) -> bool {
        let relative = paths::below(&self.workdir, folder).filter(|relative| !relative.is_empty());
        !folder.is_empty()
            && (files::mentions(text, &format!("/{folder}"))
                || relative
                    .is_some_and(|relative| text.contains(&format!("{relative}/")) && files::mentions(text, relative)))
    }

    /// Whether the solution seems to change a file. It does if it has a file of that name, or mentions the file more
    /// often than it runs it.
    pub fn solution_writes(&self, path: &str) -> bool {
        let name = paths::file_name(path);
        let runs = self.executed.iter().filter(|run| *run == path).count();
        let lines = files::code_lines(&self.scripts).filter(|line| files::mentions(line, name)).count();
        lines > runs || self.solution_names.contains(name)
    }

    /// Where a file lies in the container.
    pub fn path_of(&self, spot: &Spot) -> String {
        self.placed(spot.site, &spot.path)
    }

    /// Where a file, or the outermost archive around it, lies in the container.
    pub fn outer_path_of(&self, spot: &Spot) -> String {
        self.placed(spot.site, &spot.outer_path)
    }

    fn placed(&self, site: Site, path: &str) -> String {
        if let Site::Upload(_) = site { paths::join(&self.workdir, path) } else { path.into() }
    }

    /// The indexes of the secrets that the agent is given on purpose. This applies to all their copies.
    pub fn shared(&self, secrets: &Secrets, hits: &[Hit], places: &[Place]) -> BTreeSet<usize> {
        let is_there = |hit: &&Hit| hit.spot.site != Site::LowerLayer && hit.form != CopyForm::Resembles;
        let found: BTreeSet<usize> = hits.iter().filter(is_there).map(|hit| hit.secret).collect();
        let missing = secrets.all.iter().enumerate().filter(|(index, _)| !found.contains(index));
        let missing: Vec<_> = missing.map(|(_, secret)| secret).filter(|secret| is_solutions_file(secret)).collect();
        let uses_more = secrets.script_edits || missing.iter().any(|secret| self.is_used(secret));
        let is_shared = |hit: &&Hit| {
            let secret = &secrets.all[hit.secret];
            let is_same_file = matches!(hit.form, CopyForm::Copy | CopyForm::SameCode)
                && paths::file_name(&hit.spot.path) == secret.name;
            match secret.sharing {
                Sharing::Input
                    if self.is_result(secret, &hit.spot) && !self.points_to_folder(paths::parent(&hit.spot.path)) =>
                {
                    false
                }
                Sharing::Input if self.environment.contains(&(secret.name.clone(), secret.digest.clone())) => true,
                _ if !is_same_file || hit.spot.site == Site::LowerLayer => false,
                Sharing::Never => false,
                Sharing::Input => true,
                Sharing::Starter if secret.role == SecretRole::Tests => {
                    files::is_system(&hit.spot.path) || self.is_in_work_area(&hit.spot)
                }
                Sharing::Starter => {
                    // If the image has all the code that the solution uses, that code is the solution and not a
                    // starting point.
                    let brings_more = uses_more || (!missing.is_empty() && !self.is_used(secret));
                    brings_more
                        && self.is_in_place(secret, &hit.spot)
                        && !self.has_other_version(secret, secrets, hits, places)
                }
            }
        };
        hits.iter().filter(is_shared).map(|hit| hit.secret).collect()
    }

    /// The paths to which the solution's scripts may copy a secret. A target may be a file or a folder, so both count.
    fn destinations(&self, secret: &Secret) -> Vec<String> {
        if secret.path.starts_with('/') {
            return shell::resolve("", &secret.path).into_iter().collect();
        }
        let own = format!("solution/{}", secret.path);
        let mut destinations = Vec::new();
        for (source, target) in &self.copies {
            let folder = paths::parent(source);
            let name = paths::file_name(source);
            let Some(rest) = paths::below(folder, &own) else { continue };
            let (first, deeper) = rest.split_once('/').unwrap_or((rest, ""));
            let matches = name
                .split_once('*')
                .map_or(first == name, |(start, end)| first.starts_with(start) && first.ends_with(end));
            if matches {
                destinations.push(paths::join(target, rest));
                destinations.push(paths::join(target, deeper).trim_end_matches('/').into());
            }
        }
        destinations
    }

    fn is_used(&self, secret: &Secret) -> bool {
        let is_run = self.executed.contains(&format!("solution/{}", secret.path));
        is_run || !self.destinations(secret).is_empty() || files::mentions(&self.scripts, &secret.name)
    }

    /// Whether a copy gives away the result: the solution puts this file where the instruction asks for it, and the
    /// copy lies at a path that the instruction doesn't mention.
    fn is_result(&self, secret: &Secret, spot: &Spot) -> bool {
        let path = self.path_of(spot);
        let destinations = self.destinations(secret);
        let is_told = |path: &String| files::mentions(&self.instructions, &format!("/{path}"));
        let is_file = |destination: &&String| files::extension(destination) == files::extension(&secret.name);
        !destinations.contains(&path) && !is_told(&path) && destinations.iter().filter(is_file).any(is_told)
    }

    /// Whether a copy of a solution's file lies where a starter file would.
    fn is_in_place(&self, secret: &Secret, spot: &Spot) -> bool {
        let path = self.path_of(spot);
        let destinations = self.destinations(secret);
        if spot.in_archive || self.is_result(secret, spot) {
            return false;
        } else if destinations.contains(&path) || files::mentions(&self.instructions, &format!("/{path}")) {
            return true;
        }
        // `root` is where the whole project would lie, going by this file's path.
        let common = path.rsplit('/').zip(secret.path.rsplit('/')).take_while(|(one, other)| one == other).count();
        let root = (0..common).fold(path.as_str(), |path, _| paths::parent(path));
        let is_home = match destinations.is_empty() {
            true if self.executed.contains(&format!("solution/{}", secret.path)) => false,
            true => {
                root == self.workdir
                    || [&self.scripts, &self.instructions].iter().any(|text| self.names_folder(text, root))
            }
            // The solution makes a changed copy of a project that the agent is shown.
            false => self.points_to_folder(root),
        };
        is_home && self.is_in_work_area(spot)
    }

    /// Whether a file lies where the agent is told to work.
    fn is_in_work_area(&self, spot: &Spot) -> bool {
        let top = spot.path.split_once('/').map(|(top, _)| format!("/{top}")).unwrap_or_default();
        let folder = if self.workdir.is_empty() { top } else { format!("/{}", paths::parent(&spot.path)) };
        let is_named =
            folder.len() > 1 && [&self.scripts, &self.instructions].iter().any(|text| text.contains(&folder));
        let in_workdir = !self.workdir.is_empty() && paths::below(&self.workdir, &spot.path).is_some();
        let below_workdir = paths::below(&self.workdir, &spot.path).unwrap_or(&spot.path);
        let is_set_aside = files::has_folder(below_workdir, "solution solutions reference answer answers backup");
        !spot.in_archive && !is_set_aside && (spot.site != Site::Image || in_workdir || is_named)
    }

    /// Whether the workspace also has another version of the file, from before the solution.
    fn has_other_version(&self, secret: &Secret, secrets: &Secrets, hits: &[Hit], places: &[Place]) -> bool {
        let namesakes =
            secrets.all.iter().filter(|other| other.role == SecretRole::Solution && other.name == secret.name);
        let is_other_version = |spot: Spot| {
            self.is_in_work_area(&spot)
                && !hits.iter().any(|hit| hit.spot.label == spot.label && !secrets.all[hit.secret].role.is_inferred())
        };
        namesakes.count() == 1
            && places.iter().filter(|place| place.site != Site::LowerLayer).any(|place| {
                let mut named =
                    place.files().filter(|entry| entry.name() == secret.name && !files::is_system(&entry.path));
                named.any(|entry| is_other_version(place.spot(&entry.path)))
            })
    }
}

fn is_solutions_file(secret: &Secret) -> bool {
    secret.role == SecretRole::Solution && secret.sharing == Sharing::Starter
}

/// Rewrites `$ANYTHING/file` as `/solution/file`. Scripts find their own folder in many ways, such as
/// `$(dirname "$0")`.
fn from_solution(word: &str) -> String {
    word.strip_prefix('$')
        .and_then(|rest| rest.split_once('/'))
        .map_or(word.into(), |(_, rest)| format!("/solution/{rest}"))
}
