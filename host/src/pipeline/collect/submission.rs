//! Turns a planned trial into a submission, by finding the files that it copies from.

use programgen_docker::{Failure, Result};
use programgen_tree::{Tree, Trees, paths};
use programgen_trial::plan::{self, Conditions, File, Piece, PlannedTrial, Privilege, SCRATCH_FOLDER, Slice};
use programgen_trials::{Action, Part, PlacedFile, Submission};

/// The most bytes that one trial may place.
pub const MAX_PLACED_BYTES: u64 = 8 << 30;
/// The most bytes in one placed file. Each file is read into memory whole.
pub const MAX_FILE_BYTES: u64 = 2 << 30;

/// The submission has no mount. A mount is a privilege, which only the caller can grant.
pub fn resolve(planned: &PlannedTrial, trees: &Trees) -> Result<Submission> {
    let mut placed_bytes = 0_u64;
    let mut file = |file: &File| {
        let parts = file.content.iter().map(|piece| part(piece, trees)).collect::<Result<_>>()?;
        let file = PlacedFile { path: file.path.clone(), mode: file.mode, parts };
        placed_bytes = placed_bytes.saturating_add(file.size());
        if file.size() > MAX_FILE_BYTES || placed_bytes > MAX_PLACED_BYTES {
            let (one, all) = (MAX_FILE_BYTES >> 30, MAX_PLACED_BYTES >> 30);
            return Err(Failure::unsupported(format!(
                "a trial that places more than {one} GiB in a file or {all} GiB in all"
            )));
        }
        Ok(file)
    };
    let action = |action: &plan::Action| {
        Ok(match action {
            plan::Action::Solution => Action::Solution,
            plan::Action::Place(files) => Action::Place(files.iter().map(&mut file).collect::<Result<_>>()?),
            plan::Action::Remove(paths) => Action::Remove(paths.clone()),
            plan::Action::Run(script) => Action::Run(script.clone()),
        })
    };
    let actions = planned.actions.iter().map(action).collect::<Result<_>>()?;
    let conditions = match planned.privilege {
        Some(Privilege::Under(conditions)) => conditions,
        _ => Conditions::default(),
    };
    let fresh = planned.fresh || conditions.strain_the_solution();
    Ok(Submission { actions, footprint: planned.footprint, fresh, conditions, ..Submission::default() })
}

fn part(piece: &Piece, trees: &Trees) -> Result<Part> {
    let Slice { tree, path, offset, length } = match piece {
        Piece::Bytes(bytes) => return Ok(Part::Bytes(bytes.clone().into())),
        Piece::Copy(slice) => slice,
    };
    let tree = trees
        .get(tree)
        .cloned()
        .ok_or_else(|| Failure::invalid(format!("there is no tree `{tree}` to copy from")))??;
    let size = tree.stat(path, true)?.size;
    let offset = size.min(*offset);
    Ok(Part::Copy { tree, path: path.clone(), offset, length: length.unwrap_or(u64::MAX).min(size - offset) })
}

/// Every file that a trial places.
pub(super) fn files(planned: &PlannedTrial) -> impl Iterator<Item = &File> {
    planned.actions.iter().flat_map(|action| match action {
        plan::Action::Place(files) => files.as_slice(),
        _ => &[],
    })
}

/// Returns the files whose bytes are all in the plan, for the evidence. Files that copy from a tree are left out.
pub(super) fn spelled_out(planned: &PlannedTrial) -> Tree {
    let whole = |file: &File| {
        let bytes = file.content.iter().map(|piece| match piece {
            Piece::Bytes(bytes) => Some(bytes.as_slice()),
            Piece::Copy(_) => None,
        });
        let path = paths::below(SCRATCH_FOLDER, &file.path).unwrap_or(file.path.trim_start_matches('/'));
        Some((paths::normalize(path)?, file.mode, bytes.collect::<Option<Vec<_>>>()?.concat()))
    };
    let files: Vec<_> = files(planned).filter_map(whole).collect();
    // A later action may put a folder where an earlier one put a file.
    let folders: std::collections::BTreeSet<String> =
        files.iter().flat_map(|(path, ..)| path.match_indices('/').map(|(at, _)| path[..at].to_owned())).collect();
    Tree::from_files(files.into_iter().filter(|(path, ..)| !folders.contains(path)))
}
