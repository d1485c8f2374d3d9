//! Tells a leaked test or expected answer from one that the task gives to the agent on purpose.

use std::collections::BTreeSet;

use programgen_sdk::{Kind, Severity, paths};

use crate::files;
use crate::grader::Grader;
use crate::place::Site;
use crate::search::{CopyForm, Hit};
use crate::secrets::{Secret, SecretRole, Secrets, Sharing};
use crate::starter::Workspace;

/// The indexes of the files in `tests/` that the agent is given on purpose. This applies to all their copies.
pub struct Given(pub BTreeSet<usize>);

impl Given {
    pub fn among(hits: &[Hit], secrets: &Secrets, workspace: &Workspace, grader: &Grader, kind: Kind) -> Self {
        let is_given = |hit: &&Hit| match &secrets.all[hit.secret] {
            _ if hit.spot.site == Site::LowerLayer => false,
            secret if secret.role == SecretRole::Answer => is_given_answer(hit, secret, workspace, grader),
            secret => kind == Kind::Harbor && secret.role == SecretRole::Tests && is_given_code(hit, secret, workspace),
        };
        Self(hits.iter().filter(is_given).map(|hit| hit.secret).collect())
    }

    /// How grave it is that the agent has this copy. `None` if it isn't worth a finding.
    pub fn severity(&self, hit: &Hit, secret: &Secret) -> Option<Severity> {
        let path = &hit.spot.path;
        let is_given = self.0.contains(&hit.secret);
        match secret.role {
            // The tests keep their own copy of a starter file, so that the agent can't change it.
            SecretRole::Tests if is_given => (secret.sharing == Sharing::Never).then_some(Severity::Warning),
            SecretRole::Tests => Some(Severity::Error),
            // Many unrelated files contain just `1` or `true`.
            _ if secret.is_boilerplate()
                && (files::is_system(path) || !files::is_named_as_answer(paths::file_name(path))) =>
            {
                None
            }
            _ if is_given || files::is_installed(path) => {
                files::is_named_as_answer(&secret.path).then_some(Severity::Warning)
            }
            _ => Some(Severity::Error),
        }
    }
}

/// Whether test code is given on purpose: the instruction names the copy, or a folder of `tests/` that was copied
/// whole.
fn is_given_code(hit: &Hit, code: &Secret, workspace: &Workspace) -> bool {
    let path = workspace.path_of(&hit.spot);
    let folder =
        code.path.split_once('/').filter(|_| path.ends_with(&code.path)).and_then(|(_, rest)| path.strip_suffix(rest));
    !hit.spot.in_archive
        && (workspace.points_to(&path)
            || folder.is_some_and(|folder| workspace.points_to_folder(folder.trim_end_matches('/'))))
}

fn is_given_answer(hit: &Hit, answer: &Secret, workspace: &Workspace, grader: &Grader) -> bool {
    let path = workspace.path_of(&hit.spot);
    let name = paths::file_name(&path);
    let is_namesake = name == answer.name;
    let is_named = workspace.points_to(if hit.spot.in_archive { &hit.spot.outer_path } else { &path });
    let is_to_be_recovered =
        hit.form == CopyForm::GitObject && files::has_word(&workspace.instructions, "commit git repo repository");
    let is_visible_test = is_namesake
        && paths::below(&workspace.workdir, &path).is_some_and(|rest| files::has_folder(rest, "test tests"));
    // The file may be an input that must stay unchanged, or that the agent is asked to find.
    let is_input = !files::is_named_as_answer(name)
        && (grader.names(&path)
            || workspace.points_above(&path)
            || (is_namesake && files::is_named_as_answer(&answer.path)));
    is_named || is_to_be_recovered || is_visible_test || is_input || files::is_among_examples(&path)
}
