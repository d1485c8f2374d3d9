//! A copy of the small official folder in `tests/programbench/official`, with its archives packed.

use std::process::Command;

use crate::{Folder, Programgen, Scratch, Verification, docker, needs, repository};

const NAME: &str = "example__shout.0a1b2c3";

pub struct Official {
    pub task: Folder,
    /// Holds `image/` and `branches/`.
    pub sources: Folder,
    /// `BLOBS/TASK/tests`.
    pub archives: Folder,
    image: Option<String>,
    scratch: Scratch,
}

impl Official {
    pub fn new() -> Self {
        let scratch = Scratch::new();
        let sources = scratch.copy(repository().join("tests/programbench/official"), "tâches 1");
        let archives = scratch.folder(&format!("blobs/{NAME}/tests"));
        std::fs::create_dir_all(&archives).unwrap();
        let official = Self { task: sources.folder(NAME), sources, archives, image: None, scratch };
        official.pack("letters", &[]);
        official.pack("settings", &[]);
        official
    }

    /// With an image under the name that the SDK looks for.
    pub fn with_image() -> Self {
        needs::docker();
        let mut official = Self::new();
        let image = format!("{}/example_1776_shout.0a1b2c3:task_cleanroom_v6", official.organisation());
        docker(&["build", "--quiet", "--tag", &image, official.sources.join("image").to_str().unwrap()]);
        official.image = Some(image);
        official
    }

    pub fn pack(&self, branch: &str, options: &[&str]) {
        let mut tar = Command::new("tar");
        tar.current_dir(self.sources.join("branches").join(branch)).args(options);
        assert!(
            tar.arg("-czf").arg(self.archives.join(format!("{branch}.tar.gz"))).arg("eval").status().unwrap().success()
        );
    }

    pub fn verify(&self, flags: &[&str]) -> Verification {
        self.command("verify").args(flags).verified()
    }

    /// A command on this task, which finds its archives and its image.
    pub fn command(&self, name: &str) -> Programgen {
        let call = Programgen::new([name]).arg(&self.task).arg("--blobs").arg(self.scratch.join("blobs"));
        call.env("PROGRAMBENCH_DOCKER_ORG", self.organisation())
    }

    fn organisation(&self) -> String {
        let unique = self.scratch.file_name().unwrap().to_string_lossy().to_lowercase();
        format!("programgen-test-{}", unique.trim_start_matches('.'))
    }
}

impl Default for Official {
    fn default() -> Self {
        Self::new()
    }
}

impl Drop for Official {
    fn drop(&mut self) {
        if let Some(image) = &self.image {
            // Other tests' tags share the layers.
            let _ = Command::new("docker").args(["rmi", "--no-prune", image]).output();
        }
    }
}
