//! The task's own tests and solution: which files are copies of them, and who still needs those copies.

use std::collections::{BTreeMap, BTreeSet};

use programgen_harbor::Plan;
use programgen_sdk::{Entry, EntryKind, Outcome, Tree, paths};

use super::{Leak, summary};
use crate::{Fix, Text, decline, mentions, shell_word};

/// A larger file is data, and is not searched for names.
const MAX_SOURCE_BYTES: u64 = 1 << 20;

pub struct Private<'a> {
    task: &'a Tree,
    instructions: String,
    sides: Vec<Side>,
}

/// The grader or the solution of one step.
struct Side {
    script: String,
    /// Where the container has its files.
    mount: &'static str,
    /// Whether it runs in the agent's container.
    is_with_agent: bool,
    /// Each file, with its path below the mount.
    files: Vec<(Entry, String)>,
    /// The text of all its files.
    text: String,
}

impl Side {
    fn of(task: &Tree, script: &str, folders: &[String], mount: &'static str, is_with_agent: bool) -> Outcome<Self> {
        let mut side = Self { script: script.into(), mount, is_with_agent, files: Vec::new(), text: String::new() };
        for folder in folders.iter().map(String::as_str).chain([paths::parent(script)]).collect::<BTreeSet<_>>() {
            for file in task.walk(folder)?.into_iter().filter(|file| file.is_file() && file.size > 0) {
                if file.size <= MAX_SOURCE_BYTES {
                    side.text.extend([task.text(&file.path)?.as_str(), "\n"]);
                }
                let inside = paths::below(folder, &file.path).unwrap_or_default().to_owned();
                side.files.push((file, inside));
            }
        }
        Ok(side)
    }

    fn original(&self, copy: &Entry) -> Option<&(Entry, String)> {
        let same = || self.files.iter().filter(|(file, _)| file.digest == copy.digest);
        same().find(|(file, _)| file.name() == copy.name()).or_else(|| same().next())
    }

    /// Whether it names the copy or the copy's folder, other than by the path of its own files.
    fn names(&self, leak: &Leak) -> bool {
        let text = self.text.as_str();
        let start_of_path =
            |at: usize| text[..at].rsplit(|it: char| it.is_whitespace() || "\"'`=(".contains(it)).next();
        let is_own = |at: usize, name: &str| {
            paths::below(self.mount, &format!("{}{name}", start_of_path(at).unwrap_or_default())).is_some()
        };
        let name = leak.file.name();
        let folder = paths::file_name(&leak.cover);
        let is_path = |at: &usize| text[..*at].ends_with('/') || text[at + folder.len()..].starts_with('/');
        mentions(text, name).any(|at| !is_own(at, name))
            || mentions(text, folder).filter(is_path).any(|at| !is_own(at, folder))
    }
}

impl<'a> Private<'a> {
    pub fn of(task: &'a Tree, plan: &Plan) -> Outcome<Self> {
        let mut private = Self { task, instructions: String::new(), sides: Vec::new() };
        for step in &plan.steps {
            private.instructions += &task.optional_text(&step.instruction)?.unwrap_or_default();
            if let Some(script) = &step.verifier.script {
                private.sides.push(Side::of(
                    task,
                    script,
                    &step.verifier.uploads,
                    "/tests",
                    step.verifier.separate.is_none(),
                )?);
            }
            if let Some(script) = &step.solution.script {
                private.sides.push(Side::of(task, script, &[], "/solution", true)?);
            }
        }
        Ok(private)
    }

    pub fn original(&self, copy: &Entry) -> Option<&Entry> {
        self.sides.iter().find_map(|side| side.original(copy)).map(|(file, _)| file)
    }

    /// The files below `root` to withhold. A folder that has a copy of `test.sh` or `solve.sh` mirrors the private
    /// files, so its other copies go too. Elsewhere, a file that the instruction names stays.
    /// So does any that the build needs.
    pub(super) fn leaks(
        &self,
        root: &str,
        leaked: &BTreeSet<String>,
        is_needed: impl Fn(&str) -> bool,
        landings: impl Fn(&str) -> Vec<String>,
    ) -> Outcome<Vec<Leak>> {
        let mut files = self.task.walk(root)?;
        files.retain(|file| file.kind != EntryKind::Directory);
        let is_script =
            |file: &Entry| self.original(file).is_some_and(|it| self.sides.iter().any(|side| side.script == it.path));
        let mirrors: BTreeSet<&str> = (files.iter().filter(|file| leaked.contains(&file.path) && is_script(file)))
            .map(|script| paths::parent(&script.path))
            .filter(|folder| *folder != root)
            .collect();
        let is_withheld = |file: &Entry| match mirrors.iter().any(|folder| paths::below(folder, &file.path).is_some()) {
            true => leaked.contains(&file.path) || self.original(file).is_some(),
            false => leaked.contains(&file.path) && mentions(&self.instructions, file.name()).next().is_none(),
        };
        let (withheld, kept): (Vec<&Entry>, Vec<&Entry>) =
            files.iter().partition(|file| is_withheld(file) && !is_needed(&file.path));
        if withheld.is_empty() {
            return Err(decline(match leaked.first() {
                Some(path) => format!("the instruction names {}, so the agent may need it", paths::file_name(path)),
                None => "the file is not simply copied from the task's folder, or may be shared on purpose".into(),
            }));
        }
        let folders_above =
            |path: &'_ str| path.match_indices('/').map(|(at, _)| path[..at].to_owned()).collect::<Vec<_>>();
        let relative = |file: &Entry| paths::below(root, &file.path).unwrap_or_default().to_owned();
        let in_use: BTreeSet<String> = kept.iter().flat_map(|file| folders_above(&relative(file))).collect();
        let leak = |file: &Entry| {
            let relative = relative(file);
            let cover = folders_above(&relative).into_iter().find(|folder| !in_use.contains(folder));
            let cover = cover.unwrap_or_else(|| relative.clone());
            Leak { file: file.clone(), landings: landings(&relative), relative, cover }
        };
        Ok(withheld.into_iter().map(leak).collect())
    }

    /// Has each script first put back the copies of its own files that it uses.
    pub(super) fn restore(&self, leaks: &[Leak], place: &str) -> Outcome<Fix> {
        let mut commands: BTreeMap<&str, BTreeSet<String>> = BTreeMap::new();
        for side in self.sides.iter().filter(|side| side.is_with_agent) {
            let is_grader = side.mount == "/tests";
            // A grader that never names its own folder finds its tests in the working directory.
            let has_only_copies = is_grader && mentions(&side.text, side.mount).next().is_none();
            for leak in leaks {
                let name = leak.file.name();
                let Some((original, inside)) = side.original(&leak.file) else {
                    let is_used = mentions(&side.text, name).next().is_some()
                        && !side.files.iter().any(|(it, _)| it.name() == name);
                    if is_grader && is_used && mentions(&self.instructions, name).next().is_none() {
                        return Err(decline(format!(
                            "the grader may use {}, and has no copy of its own",
                            leak.file.path
                        )));
                    }
                    continue;
                };
                if original.path == side.script || !(has_only_copies || side.names(leak)) {
                    continue;
                } else if leak.landings.is_empty() {
                    return Err(decline(format!("{} uses {name}, whose place in {place} is not known", side.script)));
                }
                let source = shell_word(&format!("{}/{inside}", side.mount));
                let mode = leak.file.mode & 0o777;
                // The upload of the side's own files replaces what was below the mount.
                let landings = leak.landings.iter().filter(|it| **it != format!("{}/{inside}", side.mount));
                let command =
                    |landing: &String| format!("install -D -m {mode:o} {source} {} || exit 1\n", shell_word(landing));
                commands.entry(&side.script).or_default().extend(landings.map(command));
            }
        }
        let mut fix = Fix { withholds_copies: true, ..Fix::new(summary(leaks, place)) };
        for (path, commands) in commands.into_iter().filter(|(_, commands)| !commands.is_empty()) {
            let source = Text::read_script(self.task, path)?;
            let mut script = Text::new(&source);
            let start = if source.starts_with("#!") { script.line_around(0).end } else { 0 };
            let commands = String::from_iter(commands);
            script.insert(
                start,
                format!("# The agent must not see these files, so they are put in place only now.\n{commands}"),
            );
            script.save(&mut fix, self.task, path);
        }
        Ok(fix)
    }
}
