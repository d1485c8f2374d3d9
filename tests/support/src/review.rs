//! A task that is ready for its semantic review.

use crate::programbench::{self, Size};
use crate::{Folder, Programgen, Scratch, Verification};

pub const CHECK: &str = "semantic-review";
pub const KEY: &str = "sk-test-0123456789";

/// A recorded task, and a policy that turns its review on.
pub struct Setup {
    pub scratch: Scratch,
    pub task: Folder,
}

impl Setup {
    /// `reviewer` is the body of `[review]`.
    pub fn new(size: Size, reviewer: &str) -> Self {
        let scratch = Scratch::new();
        let gates = match size {
            Size::Small => std::fs::read_to_string(programbench::small_policy()).unwrap(),
            Size::Full => "[tests]\n".into(),
        };
        scratch.write("policy.toml", format!("{gates}semantic_review = true\n[review]\n{reviewer}\n"));
        Self { task: programbench::task(&scratch, size), scratch }
    }

    pub fn configure(&self, lines: &str) -> &Self {
        self.scratch.append("policy.toml", &format!("{lines}\n"));
        self
    }

    pub fn verify(&self) -> Programgen {
        let call = Programgen::new(["verify", "--level", "quality", "--config"]).arg(self.scratch.join("policy.toml"));
        call.arg(&self.task).env("REVIEW_KEY", KEY)
    }

    #[track_caller]
    pub fn review(&self) -> Verification {
        self.verify().args(["--only", CHECK]).verified()
    }
}
