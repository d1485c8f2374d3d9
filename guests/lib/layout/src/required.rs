//! Reports a required file that is missing, with the likely cause.

use programgen_sdk::{EntryKind, FileError, Finding, Report, Tree, paths};

/// Whether `path` is a file. If not, an error names the cause; `need` says who needs it, or what to add.
pub fn require_file(task: &Tree, path: &str, need: &str, report: &mut Report) -> bool {
    let finding = match task.stat(path) {
        Ok(entry) if entry.is_file() => return true,
        Ok(entry) if entry.kind == EntryKind::Directory => missing(path, "is a folder, not a file", need),
        Ok(_) => missing(path, "is a FIFO, socket or device, not a file", need),
        Err(FileError::Outside(_)) => missing(path, "lies behind a link that leaves the task or loops", need),
        Err(_) if task.stat_link(path).is_ok() => missing(path, "is a link to nothing", need),
        Err(_) => match other_spelling(task, path) {
            Some(found) => MISNAMED_FILE.error(format!("{found} must be named exactly {path}; {need}")).in_file(found),
            None => missing(path, "is missing", need),
        },
    };
    report.add(finding);
    false
}

fn missing(path: &str, cause: &str, need: &str) -> Finding {
    MISSING_FILE.error(format!("{path} {cause}; {need}")).in_file(path)
}

/// An existing path that differs only in letter case, in spaces around a name, or by the `.txt` that an editor added.
pub(crate) fn other_spelling(task: &Tree, path: &str) -> Option<String> {
    let mut found = String::new();
    for name in path.split('/') {
        let exact = paths::join(&found, name);
        found = if task.stat(&exact).is_ok() {
            exact
        } else {
            let alike =
                |other: &str| [name, &format!("{name}.txt")].iter().any(|name| other.trim().eq_ignore_ascii_case(name));
            task.list(&found).ok()?.into_iter().find(|entry| alike(entry.name()))?.path
        };
    }
    (found != path).then_some(found)
}

programgen_sdk::rules! {
    pub(crate) const RULES: Rules;

    /// A file that the runner needs is missing.
    ///
    /// The runner refuses to start without it. A folder, a special file or a link that leads nowhere doesn't count as
    /// the file.
    ///
    /// ### Example
    /// The task has no `tests/test.sh`.
    ///
    /// ### Fix
    /// Add the file, under exactly the name in the finding.
    #[rule(id = "missing_file")]
    const MISSING_FILE: Rule;

    /// A file has nearly the name that the runner looks for.
    ///
    /// The runner doesn't find it. This is an error if the file is required, and a warning if the runner goes on
    /// without it.
    ///
    /// ### Example
    /// `Test.sh` works on a case-insensitive disk and nowhere else. Harbor reads `docker-compose.yaml`, but not
    /// `docker-compose.yml`.
    ///
    /// ### Fix
    /// Rename the file. In Git, use `git mv`.
    #[rule(id = "misnamed_file")]
    pub(crate) const MISNAMED_FILE: Rule;
}
