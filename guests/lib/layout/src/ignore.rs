//! Reads a task's `.harborignore` files.

use programgen_harbor::ignore::{HARBORIGNORE, HarborIgnore};
use programgen_sdk::{Entry, FileError, Report, Tree, paths};

/// What Harbor leaves out when it uploads tests and solutions. Reports an ignore file that Harbor would refuse.
pub(crate) fn of_uploads(task: &Tree, entries: &[Entry], report: &mut Report) -> Result<HarborIgnore, FileError> {
    let files = entries.iter().filter(|entry| {
        entry.name() == HARBORIGNORE
            && HarborIgnore::applies_in(paths::parent(&entry.path))
            && task.is_file(&entry.path)
    });
    let files = files.map(|entry| Ok((entry.path.clone(), task.read(&entry.path)?)));
    Ok(HarborIgnore::new(files.collect::<Result<_, FileError>>()?).unwrap_or_else(|(path, fault)| {
        let message = format!("Harbor refuses {path}: {fault}");
        report.add(INVALID_HARBORIGNORE.error(message).in_file(path).at_line(fault.line));
        HarborIgnore::default()
    }))
}

programgen_sdk::rules! {
    pub(crate) const RULES: Rules;

    /// Harbor can't read a `.harborignore` file.
    ///
    /// Harbor stops before it uploads anything. The file must be UTF-8. No line may be a lone `!`, end a name with a
    /// backslash, or have a backwards range.
    ///
    /// ### Example
    /// ```text
    /// data/[z-a].csv
    /// ```
    ///
    /// ### Fix
    /// Correct the line that the finding gives: here, `data/[a-z].csv`.
    #[rule(id = "invalid_harborignore")]
    const INVALID_HARBORIGNORE: Rule;
}
