//! The two sound NL2Repo tasks. Each is imported and recorded once, and tests get copies.

use std::fs;
use std::path::Path;

use crate::{Folder, Programgen, made_once, needs, repository};

#[derive(Clone, Copy)]
pub struct Fixture {
    name: &'static str,
    tests: &'static str,
    image: &'static str,
    need_image: fn(),
}

pub const PYTHON: Fixture =
    Fixture { name: "python", tests: "tests", image: "programgen-fixtures:1", need_image: needs::docker };
pub const NODE: Fixture =
    Fixture { name: "node", tests: "test", image: "programgen-fixtures-node:1", need_image: needs::docker_with_node };

impl Fixture {
    /// A copy of `source/` and `instruction.md`.
    pub fn inputs(self, scratch: &Folder) -> Folder {
        scratch.fixture(&format!("nl2repo/{}", self.name))
    }

    pub fn import(self, inputs: &Path, out: &Path) -> Programgen {
        Programgen::new(["import", "nl2repo", "--tests", self.tests, "--base-image", self.image])
            .arg("--source")
            .arg(inputs.join("source"))
            .arg("--instruction")
            .arg(inputs.join("instruction.md"))
            .arg("--out")
            .arg(out)
    }

    /// Imports and records edited inputs.
    pub fn make(self, inputs: &Path, out: Folder) -> Folder {
        (self.need_image)();
        self.import(inputs, &out).run().exits(0);
        Programgen::new(["record"]).arg(&out).run().exits(0);
        out
    }

    /// A copy of the sound task.
    pub fn task(self, scratch: &Folder) -> Folder {
        (self.need_image)();
        let inputs = format!("fixtures/nl2repo/{}", self.name);
        let made = made_once(&format!("nl2repo-{}", self.name), &[&inputs, file!()], |folder| {
            self.make(&repository().join(&inputs), folder.folder("task"));
        });
        scratch.copy(made.join("task"), "task")
    }
}

/// The names in a folder, sorted.
pub fn names(folder: &Path) -> Vec<String> {
    let mut names: Vec<_> =
        fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}
