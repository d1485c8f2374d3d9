//! Compares a task's files, links and modes with those that its receipt lists.

use programgen_evidence::difference::{Difference, compare};
use programgen_evidence::manifest::Inventory;
use programgen_model::text::some_of;
use programgen_tree::{Entry, Tree, paths};

use super::Audit;

const GROUP_WRITE: u32 = 0o020;
/// A folder inherits this bit from the one in which it is made.
const SET_GROUP_ID: u32 = 0o2000;

/// Reports each difference. Returns the task with its recorded modes, so that a changed mode is reported only once.
pub(super) fn check(recorded: &Inventory, task: &Tree, audit: &mut Audit) -> Tree {
    let found = Inventory::of(task);
    audit.differences.extend(compare("task file", &recorded.files, &found.files));
    audit.differences.extend(compare("task link", &recorded.links, &found.links));

    let recorded_mode = |entry: &Entry| {
        let (kind, mode) = recorded.permissions.get(&entry.path)?.split_at_checked(1)?;
        found.permissions.get(&entry.path).filter(|own| own.starts_with(kind))?;
        u32::from_str_radix(mode, 8).ok()
    };
    let entries =
        task.entries().map(|entry| Entry { mode: recorded_mode(entry).unwrap_or(entry.mode), ..entry.clone() });
    let source = task.clone();
    let as_recorded = Tree::new(entries, paths::Root::Outside, move |entry: &Entry| source.open(&entry.path));

    // The remaining differences are entries that were added, removed or changed in kind. Files were reported above.
    let other = compare("task entry", &recorded.permissions, &Inventory::of(&as_recorded).permissions);
    let is_named = |path: &str| recorded.files.contains_key(path) != found.files.contains_key(path);
    for mut difference in other.into_iter().filter(|difference| !is_named(&difference.name)) {
        let inside = paths::join(&difference.name, "");
        let next = recorded.permissions.range(inside.clone()..).next();
        if task.get(&difference.name).is_none() && next.is_none_or(|(path, _)| !path.starts_with(&inside)) {
            difference.how += "; git keeps no empty folder, so a clone lacks it";
        }
        audit.differences.push(difference);
    }
    check_modes(&as_recorded, task, audit);
    as_recorded
}

fn check_modes(recorded: &Tree, found: &Tree, audit: &mut Audit) {
    let changed = recorded.entries().zip(found.entries()).filter(|(before, now)| before.mode != now.mode);
    let (harmless, changed): (Vec<_>, Vec<_>) = changed.partition(|(before, now)| essence(before) == essence(now));
    let names = |pairs: &[(&Entry, &Entry)]| some_of(pairs.iter().map(|(entry, _)| &entry.path), 3);
    if !harmless.is_empty() {
        audit.notes.push(format!(
            "{} differ only in the group's write bit or a folder's setgid bit, as after a clone under umask 002; \
             the recorded modes were used",
            names(&harmless)
        ));
    }
    let executable_alike = changed.iter().all(|(before, now)| (before.mode ^ now.mode) & 0o100 == 0);
    let cloned_under = (!changed.is_empty() && executable_alike).then(|| umask_of(found)).flatten();
    if let Some((now, then)) = cloned_under.and_then(|now| Some((now, umask_of(recorded)?))) {
        let how = format!(
            "changed: this copy was made under umask {now:03o}, and the verified one under umask {then:03o}; \
             run `umask {then:03o}` and clone or unpack it again"
        );
        return audit.differ("task mode", &names(&changed), how);
    }
    for (before, now) in &changed {
        let letter = if now.is_dir() { 'd' } else { 'f' };
        let how = format!("changed: recorded {letter}{:04o}, found {letter}{:04o}", before.mode, now.mode);
        audit.differences.push(Difference::new("task mode", &now.path, how));
    }
    if cloned_under.is_some() {
        audit.notes.push("git keeps no mode but the executable bit; copy the task with `cp -a` or `tar -p`".into());
    }
}

/// Returns an entry's mode without the bits that a harmless copy can change.
fn essence(entry: &Entry) -> u32 {
    entry.mode & !GROUP_WRITE & !if entry.is_dir() { SET_GROUP_ID } else { 0 }
}

/// The umask under which git would give every file and folder the mode that it has, if there is one.
fn umask_of(task: &Tree) -> Option<u32> {
    let explains = |umask: u32, entry: &Entry| {
        let asked = if entry.mode & 0o100 != 0 { 0o777 } else { 0o666 };
        entry.target.is_some() || entry.mode & 0o777 == asked & !umask
    };
    (0..=0o077).rev().find(|umask| task.entries().all(|entry| explains(*umask, entry)))
}
