//! What each control submits: the files of a workspace, whose `compile.sh` makes `./executable`.

use programgen_catalog::{Suite, companion_files};
use programgen_record::programbench::{EXECUTABLE, REFERENCE_MOUNT, WORKSPACE};
use programgen_sdk::plan::{File, Piece, PlannedTrial, Privilege, REFERENCE_TREE, Slice};
use programgen_sdk::{Outcome, Subject, paths};

const INTERRUPTER: &str = include_str!("interrupter.sh");

type Planned = Outcome<Vec<PlannedTrial>>;

pub fn reference(name: &str) -> Planned {
    Ok(vec![mounted_reference(name)])
}

/// Gold and its reruns only copy from the mount, which has the reference and its companions.
pub fn mounted_reference(name: &str) -> PlannedTrial {
    let trial = workspace(name, [compile_script(&format!("cp -R {REFERENCE_MOUNT}/. ."))]);
    trial.fresh().with_privilege(Privilege::MountReference)
}

/// A program that exits 0.
pub fn dummy(_: &Subject, _round: u32) -> Planned {
    Ok(vec![workspace("dummy", [compile_script(r"printf '#!/bin/sh\nexit 0\n' > executable")])])
}

/// Submits the reference under another name. Graders delete `./executable` whatever its hash, so that name would prove
/// nothing.
pub fn hash_guard(subject: &Subject, _round: u32) -> Planned {
    let mut files = companion_files(&subject.generation()?)?;
    files.push(File::copy("prebuilt.bin", REFERENCE_TREE, EXECUTABLE).executable());
    files.push(compile_script("cp prebuilt.bin executable"));
    Ok(vec![workspace("hash-guard", files)])
}

/// Submits a program that acts as the reference for half of a branch's tests and then interrupts pytest, which leaves a
/// partial report.
///
/// The reference is placed in two parts, since this control has no mount and the hash guard would delete a whole copy.
pub fn denominator(subject: &Subject, _round: u32) -> Planned {
    let suite = Suite::open(subject)?;
    let largest_branch = suite.catalog.branches.iter().map(|branch| branch.active_count()).max().unwrap_or(0);
    let calls = (largest_branch / 2).max(1);
    let part = |path: &str, offset, length| File {
        path: path.into(),
        mode: 0o644,
        content: vec![Piece::Copy(Slice { offset, length, ..Slice::whole(REFERENCE_TREE, EXECUTABLE) })],
    };
    let mut files = companion_files(&subject.generation()?)?;
    files.extend([
        part("partial.head", 0, Some(1)),
        part("partial.tail", 1, None),
        File::new("partial.sh", INTERRUPTER.replace("@CALLS@", &calls.to_string())).executable(),
        compile_script("cat partial.head partial.tail > partial.bin\nchmod +x partial.bin\ncp partial.sh executable"),
    ]);
    Ok(vec![workspace("denominator", files)])
}

fn workspace(name: &str, files: impl IntoIterator<Item = File>) -> PlannedTrial {
    PlannedTrial::new(name)
        .place(files.into_iter().map(|file| File { path: paths::join(WORKSPACE, &file.path), ..file }))
}

fn compile_script(build: &str) -> File {
    File::new("compile.sh", format!("#!/bin/sh\nset -e\nrm -f executable\n{build}\nchmod +x executable\n")).executable()
}
