//! Keeps private files out of the agent's container, without taking them from the grader or the solution.

mod copies;
mod private;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;

pub use copies::Copies;
use programgen_dockerfiles::dockerignore;
use programgen_harbor::Plan;
use programgen_sdk::{Entry, Outcome, Tree, paths, text};

use self::private::Private;
use crate::{Fix, Text, decline};

/// A file that is to be withheld.
struct Leak {
    file: Entry,
    /// Its path below the build's context or the uploaded folder.
    relative: String,
    /// The outermost folder, as a relative path, of which every file is withheld. Without one, the file's own path.
    cover: String,
    /// Where the container had it. Empty if that is not known.
    landings: Vec<String>,
}

/// Leaves files of the task out of the build of the agent's image.
pub fn from_image(
    task: &Tree,
    plan: &Plan,
    dockerfile: &str,
    context: &str,
    leaked: &BTreeSet<String>,
) -> Outcome<Fix> {
    if plan.steps.iter().filter_map(|step| step.verifier.separate.as_ref()).any(|it| it.folder == context) {
        return Err(decline("the verifier's image is built from the same files"));
    }
    let source = Text::read(task, dockerfile)?;
    let copies = Copies::parse(&source);
    let private = Private::of(task, plan)?;
    let use_of = |file: &str, name: &str| {
        copies.line_that_names(file, name).map(|line| decline(format!("{dockerfile}:{line} may use {name}")))
    };
    let use_of_file = |path: &str| use_of(paths::below(context, path)?, paths::file_name(path));
    let leaks = private.leaks(context, leaked, |path| use_of_file(path).is_some(), |file| copies.landings(file));
    let leaks = leaks.map_err(|reason| leaked.iter().find_map(|path| use_of_file(path)).unwrap_or(reason))?;
    if let Some(reason) = leaks.iter().find_map(|leak| use_of(&leak.relative, paths::file_name(&leak.cover))) {
        return Err(reason);
    }
    let mut fix = private.restore(&leaks, "the image")?;

    let hidden: BTreeSet<&str> = leaks.iter().map(|leak| leak.relative.as_str()).collect();
    let files = task.walk(context)?;
    let relative = files.iter().filter(|it| it.kind != programgen_sdk::EntryKind::Directory);
    let relative = relative.filter_map(|file| paths::below(context, &file.path));
    let kept: Vec<&str> = relative.filter(|path| !hidden.contains(path)).collect();
    let mut edited = Text::new(&source);
    let still_copied = copies.drop_emptied(&mut edited, &hidden, &kept);
    edited.save(&mut fix, task, dockerfile);
    let covers = leaks.iter().filter(|leak| still_copied.contains(leak.relative.as_str())).map(|leak| &*leak.cover);
    ignore(task, dockerignore::candidates(context, dockerfile), &covers.collect(), &mut fix)?;
    Ok(fix)
}

/// Removes copies of private files from a folder that is uploaded to the agent's working directory.
pub fn from_upload(task: &Tree, plan: &Plan, folder: &str, leaked: &BTreeSet<String>) -> Outcome<Fix> {
    let private = Private::of(task, plan)?;
    let leaks = private.leaks(folder, leaked, |_| false, |relative| vec![format!("./{relative}")])?;
    if let Some(leak) =
        leaks.iter().find(|leak| private.original(&leak.file).is_none_or(|it| it.path == leak.file.path))
    {
        return Err(decline(format!("the task has no other copy of {}", leak.file.path)));
    }
    let mut fix = private.restore(&leaks, "the agent's folder")?;
    fix.files.extend(leaks.into_iter().map(|leak| (leak.file.path, None)));
    Ok(fix)
}

fn summary(leaks: &[Leak], place: &str) -> String {
    let covers: BTreeSet<&str> = leaks.iter().map(|leak| leak.cover.as_str()).collect();
    format!("keep {} out of {place}", text::some_of(covers, 5))
}

/// Adds paths to the ignore file that Docker reads, or else makes the usual one.
fn ignore(task: &Tree, candidates: [String; 2], covers: &BTreeSet<&str>, fix: &mut Fix) -> Outcome<()> {
    if covers.is_empty() {
        return Ok(());
    }
    let [own, usual] = candidates;
    let path = if task.is_file(&own) { own } else { usual };
    let earlier = task.is_file(&path).then(|| Text::read(task, &path)).transpose()?;
    let mut lines = vec!["# The agent must not see these.".to_owned()];
    lines.extend(covers.iter().map(|cover| pattern(cover)));
    lines.extend(earlier.is_none().then(|| ".dockerignore".into()));
    let mut text = earlier.unwrap_or_default();
    let line_end = if text.contains("\r\n") { "\r\n" } else { "\n" };
    if !text.is_empty() && !text.ends_with('\n') {
        text += line_end;
    }
    text.extend(lines.iter().flat_map(|line| [line, line_end]));
    fix.write(task, &path, text);
    Ok(())
}

/// A line of `.dockerignore` that matches one path.
fn pattern(path: &str) -> String {
    let mut pattern = String::from(if path.starts_with(['!', '#', ' ']) { "/" } else { "" });
    for letter in path.chars() {
        pattern.extend("*?[]\\".contains(letter).then_some('\\').into_iter().chain([letter]));
    }
    pattern
}
