//! The `programgen:plan` package, which a component may export beside its checks.

use programgen_trial::plan::{Action, File, Piece, PlannedTrial, Slice};

pub(crate) use self::bindings::PlanPre;
use self::bindings::exports::programgen::plan::planner;

mod bindings {
    wasmtime::component::bindgen!({
        path: ["wit", "wit-plan"],
        world: "programgen:plan/plan",
        exports: { default: async },
        with: { "programgen:check/types": crate::bindings::programgen::check::types },
    });
}

pub(crate) const INTERFACE: &str = "programgen:plan/planner@0.1.0";

pub(crate) fn trial(trial: planner::Trial) -> Result<PlannedTrial, String> {
    let planner::Trial { name, actions, footprint, fresh, privilege } = trial;
    let privilege = privilege.map(|json| serde_json::from_str(&json)).transpose();
    let privilege = privilege.map_err(|_| format!("the trial `{name}` asks for a privilege that does not exist"))?;
    Ok(PlannedTrial { name, actions: actions.into_iter().map(action).collect(), footprint, fresh, privilege })
}

fn action(action: planner::Action) -> Action {
    match action {
        planner::Action::Solution => Action::Solution,
        planner::Action::Place(files) => Action::Place(files.into_iter().map(file).collect()),
        planner::Action::Remove(paths) => Action::Remove(paths),
        planner::Action::Run(script) => Action::Run(script),
    }
}

fn file(planner::File { path, mode, content }: planner::File) -> File {
    let piece = |piece| match piece {
        planner::Piece::Bytes(bytes) => Piece::Bytes(bytes),
        planner::Piece::Copy(planner::Slice { tree, path, offset, length }) => {
            Piece::Copy(Slice { tree, path, offset, length })
        }
    };
    File { path, mode, content: content.into_iter().map(piece).collect() }
}
