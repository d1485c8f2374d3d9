//! For tests that need a Docker engine.

use std::process::Command;

use crate::Output;

/// Runs the `docker` command, which must succeed, and returns the lines that it prints.
#[track_caller]
pub fn docker(arguments: &[&str]) -> Vec<String> {
    let output = Output::from(Command::new("docker").args(arguments).output().unwrap());
    output.exits(0).stdout.lines().map(str::to_owned).collect()
}

/// The containers, networks, volumes and image tags that the programgen process with this ID has in the engine.
pub fn made_by(process: u32) -> Vec<String> {
    let format = "{{.Label \"programgen.owner\"}} ";
    let listings = [
        (&["ps", "--all"][..], "container {{.ID}}"),
        (&["network", "ls"], "network {{.ID}}"),
        (&["volume", "ls"], "volume {{.Name}}"),
    ];
    let labelled = listings
        .into_iter()
        .flat_map(|(list, what)| docker(&[list, &["--format", &format!("{format}{what}")]].concat()));
    let tags = docker(&["images", "programgen-lease", "--format", "{{.Tag}} image {{.ID}}"]);
    let own = |line: &String| line.split('.').nth(1) == Some(&process.to_string());
    labelled.chain(tags).filter(own).filter_map(|line| Some(line.split_once(' ')?.1.to_owned())).collect()
}
