//! The pipeline, the sandbox and what is sealed.

mod audit;
mod batch;
mod certificates;
mod clones;
mod datasets;
mod evidence;
mod fail_fast;
mod faults;
mod frozen;
mod merge;
mod planning;
mod sandbox;
mod third_party;
mod waivers;

use std::path::Path;

use programgen_test_support::{Folder, Output, Programgen, repository, run, sound_task as task};

/// Packs the misbehaving guest as `probe.wasm`, with a quality check `probe-NAME` for each name.
fn probe(scratch: &Folder, names: &[&str]) {
    let checks: String =
        names.iter().map(|name| format!("[[check]]\nid = 'probe-{name}'\nlevel = 'quality'\n")).collect();
    pack(scratch, &format!("name = 'probe'\n{checks}")).exits(0);
}

fn pack(scratch: &Folder, declaration: &str) -> Output {
    scratch.write("checks.toml", declaration);
    let module = repository().join("fixtures/components/probe.wasm");
    Programgen::new(["checks", "pack", "--force", "--out", "probe.wasm"]).arg(module).current_dir(scratch).run()
}

fn sha256(path: &Path) -> String {
    programgen_tree::Digest::of(std::fs::read(path).unwrap()).to_string()
}

/// Every path below a folder, with its kind, mode and digest.
fn listing(folder: &Path) -> Vec<programgen_tree::Entry> {
    let snapshot = programgen_tree::Snapshot::take(folder, &[]).unwrap();
    snapshot.tree().entries().map(|entry| programgen_tree::Entry { modified: None, ..entry.clone() }).collect()
}
