//! Gathers the secrets in `solution/` and `tests/`, at a task's root and in its steps.

use programgen_harbor::Plan;
use programgen_scripts::{Command, Shell};
use programgen_sdk::{Entry, Kind, Outcome, Tree, paths, text};

use super::{Secret, SecretRole, Secrets, Sharing};
use crate::grader::Grader;
use crate::{files, shell};

const EMPTY_BLOB: &str = "e69de29bb2d1d6434b8b29ae775ad8c2e48c5391";

pub fn gather(task: &Tree, plan: &Plan, grader: &Grader, kind: Kind, secrets: &mut Secrets) -> Outcome<()> {
    let mut owners = vec![(String::new(), usize::MAX)];
    let steps = plan.steps.iter().enumerate();
    owners.extend(steps.filter_map(|(number, step)| Some((format!("steps/{}", step.name.as_ref()?), number))));
    for (owner, step) in &owners {
        for (path, entry) in files_in(task, &paths::join(owner, "solution"))? {
            let secret =
                Secret { step: *step, path: path.clone(), ..Secret::of_file(task, &entry, SecretRole::Solution)? };
            add_solution(secret, &path, kind, secrets);
        }
    }
    for (owner, step) in &owners {
        for (path, entry) in files_in(task, &paths::join(owner, "tests"))? {
            if grader.expects(&format!("tests/{path}")) && !files::has_code_name(&path) {
                secrets.add(Secret { step: *step, path, ..Secret::of_file(task, &entry, SecretRole::Answer)? });
            } else if files::has_code_name(&path) || files::is_named_as_answer(&path) || entry.mode & 0o100 != 0 {
                let secret = Secret { step: *step, ..Secret::of_file(task, &entry, SecretRole::Tests)? };
                secret.among_tests(&path).into_iter().for_each(|secret| secrets.add(secret));
            }
        }
    }
    Ok(())
}

/// Each file below a folder, with its path relative to that folder. Links are followed.
fn files_in(task: &Tree, folder: &str) -> Outcome<Vec<(String, Entry)>> {
    let Ok(root) = task.stat(folder) else { return Ok(Vec::new()) };
    let resolved = |entry: Entry| {
        // A link into `environment/` shows that the author shares the file on purpose.
        let file = task.stat(&entry.path).ok().filter(|file| file.is_file() && !file.path.starts_with("environment/"));
        Some((paths::below(&root.path, &entry.path)?.to_owned(), file?))
    };
    Ok(task.walk(&root.path)?.into_iter().filter_map(resolved).collect())
}

fn add_solution(secret: Secret, path: &str, kind: Kind, secrets: &mut Secrets) {
    let is_script = files::stem(path) == "solve" && !path.contains('/');
    let is_patch = matches!(files::extension(path), "patch" | "diff");
    let sharing = match secret.is_code() {
        _ if secret.is_boilerplate() => return,
        _ if is_script || is_patch || files::is_named_as_answer(path) => Sharing::Never,
        true => Sharing::Starter,
        false => Sharing::Input,
    };
    let bytes = secret.bytes.clone();
    let origin = secret.origin.clone();
    let step = secret.step;
    let digest = secret.digest.clone();
    secrets.add(Secret { sharing, ..secret });
    let Some(bytes) = bytes.filter(|_| kind == Kind::Harbor && (is_script || is_patch)) else { return };
    let script = text::decode(&bytes);
    if let Some(index) = secrets.with_digest(&digest) {
        secrets.patched.extend(patched_blobs(&script).map(|id| (id.to_owned(), index)));
    }
    secrets.script_edits |= is_script && Shell::parse(&script, 1).commands.iter().any(edits_files);
    for document in shell::here_documents(&script) {
        let bytes = document.body.as_bytes().into();
        let written = match (document.interpreter, document.target) {
            (Some(ending), _) => {
                Secret::new(format!("the program inside {origin}"), &format!("-.{ending}"), SecretRole::Solution, bytes)
            }
            (None, Some(target)) => {
                let written =
                    Secret::new(format!("the {target} that {origin} writes"), target, SecretRole::Solution, bytes);
                Secret { sharing: Sharing::Starter, ..written }
            }
            (None, None) => continue,
        };
        let is_code = written.is_code() && !written.is_boilerplate();
        secrets.script_edits |= !is_code || document.interpreter.is_some();
        if is_code {
            secrets.add(Secret { step, ..written });
        }
    }
}

fn edits_files(command: &Command) -> bool {
    let has_flag = |letter| command.arguments().iter().any(|word| word.starts_with('-') && word.contains(letter));
    match command.program() {
        "sed" | "perl" => has_flag('i'),
        "git" => command.has(&["apply", "am", "cherry-pick", "revert"]),
        program => ["patch", "ed", "ex"].contains(&program),
    }
}

/// The second ID of each `index OLD..NEW` line.
fn patched_blobs(patch: &str) -> impl Iterator<Item = &str> {
    let ids = patch.lines().filter_map(|line| line.strip_prefix("index ")?.split_once("..")?.1.split(' ').next());
    ids.filter(|id| id.len() >= 7 && id.bytes().all(|digit| digit.is_ascii_hexdigit()) && !EMPTY_BLOB.starts_with(id))
        .filter(|id| !id.starts_with("0000000"))
}
