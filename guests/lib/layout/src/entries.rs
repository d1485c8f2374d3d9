//! Links, special files and names that can't be packed or uploaded.

use std::collections::BTreeMap;

use programgen_sdk::paths::{self, Escape, Root};
use programgen_sdk::{Entry, EntryKind, Finding, Outcome, Report, Rule, Severity, Tree};

/// Checks every entry of any folder, and returns how many there are.
pub fn entries(task: &Tree, report: &mut Report) -> Outcome<usize> {
    weighed_entries(task, &|_| Some(Severity::Error), report)
}

/// `weigh` gives the severity of a fault at a path, or `None` if nothing ever reads that path.
pub(crate) fn weighed_entries(
    task: &Tree,
    weigh: &dyn Fn(&Entry) -> Option<Severity>,
    report: &mut Report,
) -> Outcome<usize> {
    let all = task.walk("")?;
    let targets: BTreeMap<_, _> =
        all.iter().filter_map(|entry| Some((entry.path.as_str(), entry.target.as_deref()?))).collect();
    let mut folder_links = BTreeMap::new();
    for entry in all.iter().filter(|entry| !entry.path.split('/').any(|name| name == ".git")) {
        let misencoded = is_misencoded(entry.name());
        let plain = entry.kind == EntryKind::Directory || entry.digest.is_some();
        let Some(severity) = (misencoded || !plain).then(|| weigh(entry)).flatten() else { continue };
        let mut add = |severity, rule, what: &str| report.add(fault(severity, rule, entry, what));
        if misencoded {
            add(severity, NAME_NOT_UTF8, "has a name that is not UTF-8, so it can't be hashed or packed; rename it");
        }
        let target = entry.target.as_deref().unwrap_or_default();
        match entry.kind {
            _ if plain => {}
            EntryKind::Link => {
                match paths::resolve(&entry.path, Root::Outside, true, |path| targets.get(path).copied()) {
                    Err(Escape::Outside) => {
                        add(
                            severity,
                            LINK_LEAVES_TASK,
                            &format!("is a link to {target}, outside the task; copy the file in"),
                        );
                    }
                    Err(Escape::Loop) => {
                        add(severity, LINK_LOOP, &format!("is a link to {target} that goes in a circle"))
                    }
                    Ok(resolved) => match task.stat(&resolved).map(|found| found.kind) {
                        Ok(EntryKind::Directory) => {
                            folder_links.extend([(entry.path.as_str(), (resolved, entry, severity))])
                        }
                        Ok(_) => {}
                        Err(_) => {
                            add(Severity::Warning, BROKEN_LINK, &format!("is a link to {target}, which doesn't exist"))
                        }
                    },
                }
            }
            EntryKind::Other => {
                add(severity, SPECIAL_FILE, "is a FIFO, socket or device, which can't be uploaded; remove it")
            }
            EntryKind::File | EntryKind::Directory => {
                add(
                    Severity::Warning,
                    UNREADABLE_FILE,
                    &format!("can't be read by this user (mode {:03o})", entry.mode),
                );
                report.unverified(format!("{} can't be read", entry.path));
            }
        }
    }
    for (_, entry, severity) in endless(folder_links).into_values() {
        report.add(fault(severity, LINK_LOOP, entry, "is a link to a folder through which a copy would never end"));
    }
    Ok(all.len())
}

fn fault(severity: Severity, rule: Rule, entry: &Entry, what: &str) -> Finding {
    rule.finding(severity, format!("{} {what}", entry.path)).in_file(&entry.path)
}

/// The host spells a stray byte as U+FFFD and two hexadecimal digits, and a real U+FFFD as three such bytes.
fn is_misencoded(name: &str) -> bool {
    name.contains('\u{fffd}') && name.replace("\u{fffd}EF\u{fffd}BF\u{fffd}BD", "").contains('\u{fffd}')
}

type FolderLinks<'a> = BTreeMap<&'a str, (String, &'a Entry, Severity)>;

/// Keeps only the links that lead in a circle. It repeatedly drops each link whose target folder contains no further
/// link.
fn endless(mut links: FolderLinks<'_>) -> FolderLinks<'_> {
    loop {
        let contains_link = |folder: &str| {
            let prefix = paths::join(folder, "");
            links.range::<&str, _>(prefix.as_str()..).next().is_some_and(|(path, _)| path.starts_with(&prefix))
        };
        let ends: Vec<_> =
            links.iter().filter(|(_, (folder, ..))| !contains_link(folder)).map(|(path, _)| *path).collect();
        if ends.is_empty() {
            return links;
        }
        for path in ends {
            links.remove(path);
        }
    }
}

programgen_sdk::rules! {
    pub const ENTRY_RULES: Rules;

    /// A symbolic link points outside the task.
    ///
    /// Its target differs from machine to machine, and no hash of the task covers it. Harbor refuses such links in
    /// tests, solutions and steps. Outside the folders that a trial reads, this is only a warning.
    ///
    /// ### Example
    /// `tests/data.csv` is a link to `../../shared/data.csv`.
    ///
    /// ### Fix
    /// Copy the file into the task, or make the link in the Dockerfile.
    #[rule(id = "link_leaves_task")]
    const LINK_LEAVES_TASK: Rule;

    /// Symbolic links go in a circle.
    ///
    /// A link leads back to itself, or to a folder that contains it. A recursive copy would never end, so Harbor
    /// refuses the task.
    ///
    /// ### Example
    /// `tests/all` is a link to `.`, its own folder.
    ///
    /// ### Fix
    /// Remove the link.
    #[rule(id = "link_loop")]
    const LINK_LOOP: Rule;

    /// A symbolic link points to nothing.
    ///
    /// Whatever reads the link fails. Usually its target was never committed.
    ///
    /// ### Example
    /// `tests/input.txt` is a link to `data/input.txt`, which `.gitignore` kept out of the repository.
    ///
    /// ### Fix
    /// Add the target, or remove the link.
    #[rule(id = "broken_link")]
    const BROKEN_LINK: Rule;

    /// The task contains a FIFO, a socket or a device.
    ///
    /// Such a file has no bytes to hash, and reading it can block an upload for ever.
    ///
    /// ### Example
    /// A test run left the socket `tests/server.sock` behind.
    ///
    /// ### Fix
    /// Remove it. If a test needs one, make it in `test.sh`.
    #[rule(id = "special_file")]
    const SPECIAL_FILE: Rule;

    /// A file's name is not UTF-8.
    ///
    /// Harbor can't hash or pack the file. The finding shows each stray byte as the character U+FFFD and two
    /// hexadecimal digits.
    ///
    /// ### Example
    /// `café.txt` came from an old ZIP file, so its `é` is the single byte E9.
    ///
    /// ### Fix
    /// Rename the file.
    #[rule(id = "name_not_utf8")]
    const NAME_NOT_UTF8: Rule;

    /// A file can't be read by the user who runs programgen.
    ///
    /// Its bytes can't be hashed, so the check is `unverified`.
    ///
    /// ### Example
    /// A container left a file in the task that root owns, with mode 0600.
    ///
    /// ### Fix
    /// Give the file read permission, or run programgen as its owner.
    #[rule(id = "unreadable_file")]
    const UNREADABLE_FILE: Rule;
}
