//! The semantic review, against scripted reviewers on loopback.
#![allow(clippy::unwrap_used)]

mod bounds;
mod cache;
mod cheats;
mod command;
mod script;
mod server;
mod sound;
mod tls;

use programgen_test_support::programbench::{self, Size};
use programgen_test_support::{Folder, Programgen, Scratch, Verification};

const CHECK: &str = "semantic-review";
const KEY: &str = "sk-test-0123456789";

/// A recorded task, and a policy that turns its review on.
struct Setup {
    scratch: Scratch,
    task: Folder,
}

impl Setup {
    /// `reviewer` is the body of `[review]`.
    fn new(size: Size, reviewer: &str) -> Option<Self> {
        programbench::available().then(|| {
            let scratch = Scratch::new();
            let gates = match size {
                Size::Small => std::fs::read_to_string(programbench::small_policy()).unwrap(),
                Size::Full => "[tests]\n".into(),
            };
            scratch.write("policy.toml", format!("{gates}semantic_review = true\n[review]\n{reviewer}\n"));
            Self { task: programbench::task(&scratch, size), scratch }
        })
    }

    fn small(server: &server::Server) -> Option<Self> {
        Self::new(Size::Small, &server.table())
    }

    fn configure(&self, lines: &str) -> &Self {
        self.scratch.append("policy.toml", &format!("{lines}\n"));
        self
    }

    fn verify(&self) -> Programgen {
        let call = Programgen::new(["verify", "--level", "quality", "--config"]).arg(self.scratch.join("policy.toml"));
        call.arg(&self.task).env("REVIEW_KEY", KEY)
    }

    #[track_caller]
    fn review(&self) -> Verification {
        self.verify().args(["--only", CHECK]).verified()
    }
}

/// All that a run kept of its review, as one text.
fn transcripts(run: &Verification) -> String {
    let kept = run.result["hashes"]["evidence"].as_object().unwrap().keys();
    kept.filter(|path| path.starts_with("raw/review/")).map(|path| run.evidence.read(path)).collect()
}
