//! The rules that a plan must follow. A round that breaks a rule is refused whole.

use std::collections::BTreeSet;

use programgen_tree::{Trees, paths};
use programgen_trial::plan::{Action, File, Piece, PlannedTrial, Privilege, REFERENCE_TREE, SCRATCH_FOLDER};

const MAX_NAME_BYTES: usize = 64;
const MAX_ACTIONS: usize = 64;
const MAX_FILES: usize = 100_000;
const MAX_PATH_BYTES: usize = 4096;
/// A script, or a list of paths to remove, becomes one argument of a command. Linux limits an argument to 128 KiB, and
/// quoting can make a path four times as long.
const MAX_SCRIPT_BYTES: usize = 100_000;
const MAX_REMOVAL_BYTES: usize = 25_000;

pub(super) struct Rules {
    pub built_in: bool,
    pub is_control: bool,
    /// The names of the trials that were planned so far.
    pub names: BTreeSet<String>,
}

impl Rules {
    /// The error says what is wrong with the round.
    pub fn check(mut self, trials: &[PlannedTrial], trees: &Trees) -> Result<(), String> {
        if self.is_control && trials.len() != 1 {
            return Err("a control is exactly one trial".into());
        }
        for trial in trials {
            let name = &trial.name;
            let is_plain = |byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-' | b'_');
            if name.is_empty() || name.len() > MAX_NAME_BYTES || !name.bytes().all(is_plain) {
                return Err(format!(
                    "{:?} can't name a trial; use up to {MAX_NAME_BYTES} of a-z, 0-9, `-` and `_`",
                    shorten(name)
                ));
            }
            if !self.names.insert(name.clone()) {
                return Err(format!("two trials are named `{name}`; return no trial once all are planned"));
            }
            self.check_trial(trial, trees).map_err(|fault| format!("the trial `{name}` {fault}"))?;
        }
        Ok(())
    }

    fn check_trial(&self, trial: &PlannedTrial, trees: &Trees) -> Result<(), String> {
        match trial.privilege {
            Some(_) if !self.built_in => return Err("asks for a privilege, which only built-in components have".into()),
            Some(Privilege::MountReference) if !self.is_control && !trial.fresh => {
                return Err("mounts the reference, which only a control or a fresh rerun may".into());
            }
            _ if trial.actions.len() > MAX_ACTIONS => return Err(format!("has more than {MAX_ACTIONS} actions")),
            _ => {}
        }
        trial.actions.iter().try_for_each(|action| match action {
            Action::Run(script) if script.len() > MAX_SCRIPT_BYTES || script.contains('\0') => {
                Err(format!("runs a script with a NUL or more than {MAX_SCRIPT_BYTES} bytes; place it below {SCRATCH_FOLDER} and run it there"))
            }
            Action::Remove(paths) if paths.iter().map(|path| path.len() + 1).sum::<usize>() > MAX_REMOVAL_BYTES => {
                Err(format!("removes paths of more than {MAX_REMOVAL_BYTES} bytes in one action; use several"))
            }
            Action::Remove(paths) => paths.iter().try_for_each(|path| check_path(path.trim_end_matches('/'))),
            Action::Place(files) => self.check_files(files, trees),
            Action::Solution | Action::Run(_) => Ok(()),
        })
    }

    fn check_files(&self, files: &[File], trees: &Trees) -> Result<(), String> {
        if files.len() > MAX_FILES {
            return Err(format!("places more than {MAX_FILES} files in one action"));
        }
        let places: BTreeSet<&str> = files.iter().map(|file| file.path.as_str()).collect();
        for File { path, mode, content } in files {
            check_path(path)?;
            if *mode > 0o777 {
                return Err(format!("gives {path} the mode {mode:o}; the most is 777 in octal"));
            }
            let is_in_a_file = path.match_indices('/').any(|(at, _)| places.contains(&path[..at]));
            if places.len() < files.len() || is_in_a_file || path == SCRATCH_FOLDER {
                return Err("places two things at one path in one action".into());
            }
            for piece in content {
                let Piece::Copy(slice) = piece else { continue };
                let is_there = match trees.get(&slice.tree) {
                    Some(Ok(tree)) => tree.is_file(&slice.path),
                    _ => self.built_in && slice.tree == REFERENCE_TREE,
                };
                if !is_there {
                    return Err(format!(
                        "copies {:?}, which is no file in a tree {:?} that it can open",
                        shorten(&slice.path),
                        shorten(&slice.tree)
                    ));
                }
            }
        }
        Ok(())
    }
}

/// Refuses `.` and `..`, which could disguise whether a path is in the scratch folder, where the host writes as root.
fn check_path(path: &str) -> Result<(), String> {
    let relative = path.strip_prefix('/').unwrap_or(path);
    let is_plain = !relative.is_empty()
        && path.len() <= MAX_PATH_BYTES
        && !path.contains('\0')
        && paths::normalize(relative).as_deref() == Some(relative);
    is_plain
        .then_some(())
        .ok_or_else(|| format!("names the path {:?}; write it without `.`, `..` or `//`", shorten(path)))
}

fn shorten(text: &str) -> String {
    text.chars().take(200).collect()
}

#[cfg(test)]
mod tests {
    use programgen_tree::Tree;

    use super::*;

    fn refusal(built_in: bool, trial: PlannedTrial) -> String {
        let trees = Trees::from([("task".into(), Ok(Tree::from_files([("a".into(), 0o644, Vec::new())])))]);
        Rules { built_in, is_control: false, names: ["earlier".into()].into() }
            .check(&[trial], &trees)
            .err()
            .unwrap_or_default()
    }

    #[test]
    fn each_faulty_plan_is_refused_by_name() {
        let trial = || PlannedTrial::new("t");
        let placing = |path: &str| trial().place([File::new(path, "")]);
        for (planned, cause) in [
            (PlannedTrial::new("../gold"), "can't name a trial"),
            (PlannedTrial::new("earlier"), "two trials are named `earlier`"),
            (trial().with_privilege(Privilege::WithoutFile("a".into())), "only built-in components"),
            (trial().place([File::copy("x", REFERENCE_TREE, "executable")]), "no file in a tree \"reference\""),
            (trial().place([File::copy("x", "task", "b")]), "copies \"b\""),
            (placing("/submission/../etc/passwd"), "without `.`, `..`"),
            (placing("//submission/x"), "without `.`, `..`"),
            (trial().remove(["/"]), "without `.`, `..`"),
            (trial().place([File::new("a", ""), File::new("a/b", "")]), "two things at one path"),
            (trial().place([File { mode: 0o4755, ..File::new("/submission/sh", "") }]), "the mode 4755"),
            (trial().run("a\0"), "a NUL"),
        ] {
            assert!(refusal(false, planned.clone()).contains(cause), "{planned:?}");
        }
        assert!(refusal(true, trial().with_privilege(Privilege::MountReference)).contains("only a control or"));
        assert_eq!(refusal(false, placing("/a b/c").remove(["d/"]).place([File::copy("x", "task", "a")])), "");
    }
}
