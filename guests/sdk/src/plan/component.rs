//! The glue between the SDK's plans and the WIT package.

pub use self::bindings::exports::programgen::plan::planner;
use super::{Action, File, Piece, PlannedTrial, Planner, Slice};

pub mod bindings {
    wit_bindgen::generate!({
        path: ["wit", "wit-plan"],
        world: "programgen:plan/plan",
        pub_export_macro: true,
        export_macro_name: "export_planner",
        with: { "programgen:check/types@1.0.0": crate::component::bindings::programgen::check::types },
    });
}

pub fn plan(
    planners: &[(&str, Planner)],
    request: planner::Request,
    round: u32,
) -> Result<Vec<planner::Trial>, String> {
    let planner = crate::component::exported(planners, &request.check)?;
    let trials = planner(&crate::component::subject(request)?, round).map_err(|stop| stop.to_string())?;
    Ok(trials.into_iter().map(trial).collect())
}

fn trial(PlannedTrial { name, actions, footprint, fresh, privilege }: PlannedTrial) -> planner::Trial {
    let privilege = privilege.map(|privilege| serde_json::json!(privilege).to_string());
    planner::Trial { name, actions: actions.into_iter().map(action).collect(), footprint, fresh, privilege }
}

fn action(action: Action) -> planner::Action {
    match action {
        Action::Solution => planner::Action::Solution,
        Action::Place(files) => planner::Action::Place(files.into_iter().map(file).collect()),
        Action::Remove(paths) => planner::Action::Remove(paths),
        Action::Run(script) => planner::Action::Run(script),
    }
}

fn file(File { path, mode, content }: File) -> planner::File {
    let piece = |piece| match piece {
        Piece::Bytes(bytes) => planner::Piece::Bytes(bytes),
        Piece::Copy(Slice { tree, path, offset, length }) => {
            planner::Piece::Copy(planner::Slice { tree, path, offset, length })
        }
    };
    planner::File { path, mode, content: content.into_iter().map(piece).collect() }
}
