//! The semantic review, against scripted reviewers on loopback. Docker only records the tasks.

mod bounds;
mod cache;
mod cheats;
mod command;
mod script;
mod server;
mod sound;

use programgen_test_support::Verification;
use programgen_test_support::programbench::Size;
use programgen_test_support::review::{CHECK, KEY, Setup};

fn small_setup(server: &server::Server) -> Setup {
    Setup::new(Size::Small, &server.table())
}

/// All that a run kept of its review, as one text.
fn transcripts(run: &Verification) -> String {
    let kept = run.result["hashes"]["evidence"].as_object().unwrap().keys();
    kept.filter(|path| path.starts_with("raw/review/")).map(|path| run.evidence.read(path)).collect()
}
