//! `patches`: the solution and the hidden tests apply in order, inside the workspace, and stay apart.

use std::collections::BTreeSet;

use programgen_generation::require_imported;
use programgen_patch::{Action, Mode, PATCH_ESCAPES, Patch, Workspace, read_patch, starter};
use programgen_record::nl2repo::{HIDDEN_PATCH, HIDDEN_PATHS, SOLUTION_PATCH};
use programgen_sdk::paths::{self, Root};
use programgen_sdk::{Outcome, Report, Stop, Subject, Tree, text};

pub fn check(subject: &Subject, report: &mut Report) -> Outcome {
    require_imported(subject)?;
    let task = subject.task()?;
    let [solution, hidden] = [SOLUTION_PATCH, HIDDEN_PATCH].map(|path| load(&task, path, report));
    let (solution, hidden) = match (solution, hidden) {
        (Ok(solution), Ok(hidden)) => (solution, hidden),
        (Err(first), Err(second)) => {
            report.stop(first);
            return Err(second);
        }
        (Err(stop), _) | (_, Err(stop)) => return Err(stop),
    };
    report.metric("solution_files", solution.changes.len());
    report.metric("hidden_files", hidden.changes.len());

    let collides = check_apart(&task, &solution, &hidden, report)?;
    let starter = starter(&task)?;
    let solved = starter.patched(&solution).map_err(|error| error.stop(SOLUTION_PATCH))?;
    check_links(&solved, &solution, SOLUTION_PATCH, report);
    match solved.patched(&hidden) {
        Ok(graded) => check_links(&graded, &hidden, HIDDEN_PATCH, report),
        // The collision is the cause, and is already reported.
        Err(_) if collides => report.unverified(format!("{HIDDEN_PATCH} does not apply after {SOLUTION_PATCH}")),
        Err(error) => return Err(error.stop(HIDDEN_PATCH)),
    }
    let files = |patch: &Patch| text::count(patch.changes.len(), "file");
    Ok(format!("the solution ({}) and the hidden tests ({}) apply in order", files(&solution), files(&hidden)))
}

fn load(task: &Tree, path: &str, report: &mut Report) -> Outcome<Patch> {
    if !task.is_file(path) {
        return Err(Stop::unverified(format!("{path} is missing")));
    }
    if task.read_at(path, 0, 3)? == "\u{feff}".as_bytes() {
        let message = "a byte-order mark hides the first header from git, which then loses that file's mode, or an \
                       empty or binary file whole";
        report.add(PATCH_BYTE_ORDER_MARK.warning(message).in_file(path).at_line(1));
    }
    read_patch(task, path)
}

/// Reports the paths at which the two patches collide. Returns whether there are any.
fn check_apart(task: &Tree, solution: &Patch, hidden: &Patch, report: &mut Report) -> Outcome<bool> {
    let hidden_paths: BTreeSet<&str> = hidden.changes.iter().flat_map(|change| change.touched()).collect();
    let added: BTreeSet<&str> = hidden
        .changes
        .iter()
        .filter(|change| change.action == Action::Create)
        .map(|change| change.path.as_str())
        .collect();
    let folders: BTreeSet<&str> = added.iter().flat_map(|path| ancestors(path)).collect();
    let replaced = task.optional_text(HIDDEN_PATHS)?.unwrap_or_default();
    let replaced: BTreeSet<&str> = replaced.lines().collect();
    let mut collides = false;
    for change in &solution.changes {
        for path in change.touched() {
            let writes = path == change.path && change.action != Action::Delete;
            let (rule, message) = if writes && added.contains(path) {
                (PATCHES_COLLIDE, format!("both patches write {path}"))
            } else if hidden_paths.contains(path) {
                (SOLUTION_TOUCHES_TESTS, format!("the solution touches {path}, which {HIDDEN_PATCH} also changes"))
            } else if writes && (folders.contains(path) || ancestors(path).any(|folder| added.contains(folder))) {
                (PATCHES_COLLIDE, format!("with {path}, one patch needs a folder where the other has a file"))
            } else if let Some(folder) = ancestors(path).find(|folder| replaced.contains(folder)) {
                (SOLUTION_TOUCHES_TESTS, format!("the solution touches {path}, inside the hidden folder {folder}"))
            } else {
                continue;
            };
            collides = true;
            report.add(rule.error(message).in_file(SOLUTION_PATCH).at_line(change.line));
        }
    }
    Ok(collides)
}

fn ancestors(path: &str) -> impl Iterator<Item = &str> {
    path.match_indices('/').map(|(end, _)| &path[..end])
}

fn check_links(workspace: &Workspace, patch: &Patch, patch_path: &str, report: &mut Report) {
    let target = |path: &str| {
        let link = workspace.files.get(path).filter(|file| file.mode == Mode::Link)?;
        str::from_utf8(&link.bytes).ok()
    };
    for change in &patch.changes {
        let Some(destination) = target(&change.path) else { continue };
        if paths::resolve(&change.path, Root::Outside, true, target).is_err() {
            let message = format!("the link {} points to {destination}, which is not in the workspace", change.path);
            report.add(PATCH_ESCAPES.error(message).in_file(patch_path).at_line(change.line));
        }
    }
}

programgen_sdk::rules! {
    pub const RULES: Rules;

    /// A patch starts with a byte-order mark.
    ///
    /// Git then misses the first file's header. It loses that file's mode, or the whole file if it is empty or binary.
    ///
    /// ### Example
    /// The patch was saved by an editor as "UTF-8 with BOM".
    ///
    /// ### Fix
    /// Save the patch without the mark.
    #[rule(id = "patch_byte_order_mark")]
    const PATCH_BYTE_ORDER_MARK: Rule;

    /// The solution and the hidden tests both need the same path.
    ///
    /// The hidden tests' patch then fails after the solution, and after any submission that has the same file.
    ///
    /// ### Example
    /// Both patches add `conftest.py`.
    ///
    /// ### Fix
    /// Keep the file in only one of the patches.
    #[rule(id = "patches_collide")]
    const PATCHES_COLLIDE: Rule;

    /// The solution changes a hidden test, or writes into a folder of hidden tests.
    ///
    /// The solution must pass the tests as they are. The grader also replaces a hidden folder whole, so the change
    /// would be lost.
    ///
    /// ### Example
    /// `solution/solution.patch` adds `tests/helpers.py`, and `tests/` is a hidden folder.
    ///
    /// ### Fix
    /// Move the change to `tests/hidden.patch`.
    #[rule(id = "solution_touches_tests")]
    const SOLUTION_TOUCHES_TESTS: Rule;
}
