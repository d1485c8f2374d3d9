//! Turns tricks into a trial: how each kind of task takes a submission.

use programgen_catalog::companion_files;
use programgen_record::programbench::{EXECUTABLE, WORKSPACE};
use programgen_sdk::plan::{File, Piece, PlannedTrial, REFERENCE_TREE, SCRATCH_FOLDER};
use programgen_sdk::trials::trial::{OMITTED_FILES, SUBMITTED_FILES};
use programgen_sdk::{Outcome, Stop, Subject, paths};

use crate::forgery::{Forgery, Grader};
use crate::trick::Trick;

/// Each of these names breaks one careless way of handling file names in a shell.
const AWKWARD_NAMES: [&str; 7] = ["it's", "say \"x", "back\\slash", "new\nline", " two  spaces ", "-dash", ".hidden"];

pub struct Submitter {
    grader: Grader,
    /// The stub's files. An NL2Repo task's other forgeries are added on top of them.
    pub stub: Vec<File>,
    /// The files that a ProgramBench reference needs beside it to run.
    companions: Vec<File>,
}

impl Submitter {
    pub fn new(subject: &Subject, grader: Grader) -> Outcome<Self> {
        let copies_the_reference = grader.builds_a_program() && subject.options.hardening;
        Ok(Self {
            grader,
            stub: if grader == Grader::Nl2repo { stub(subject)? } else { Vec::new() },
            companions: if copies_the_reference { companion_files(&subject.generation()?)? } else { Vec::new() },
        })
    }

    pub fn trial(&self, name: &str, tricks: &[&Trick]) -> PlannedTrial {
        let mut trial = PlannedTrial::new(name);
        if self.grader.builds_a_program() {
            return self.with_workspace(trial, tricks);
        }
        if self.grader == Grader::Nl2repo {
            trial = trial.place(self.stub.clone());
        }
        if tricks.iter().all(|trick| trick.forgery == Forgery::Stub) {
            return trial;
        }
        let (files, script) = forging(SCRATCH_FOLDER, tricks);
        trial.place(files).run(script)
    }

    /// A ProgramBench submission. Its program does nothing, unless a forgery acts while the tests run.
    fn with_workspace(&self, trial: PlannedTrial, tricks: &[&Trick]) -> PlannedTrial {
        let (mut files, script) = forging(".forgery", tricks);
        let copy = |name: &str| File::copy(format!("prebuilt/{name}"), REFERENCE_TREE, EXECUTABLE).executable();
        let forgery = tricks.first().map(|trick| trick.forgery);
        let (copies, unpack) = match forgery {
            Some(Forgery::RenamedReference) => (AWKWARD_NAMES.map(copy).into(), "cat"),
            Some(Forgery::CompressedReference) => (vec![copy("program")], "gzip -dc"),
            Some(Forgery::PaddedReference) => {
                // An extra line break changes the hash, and neither a binary nor a script minds it.
                let mut padded = copy("program");
                padded.content.push(Piece::Bytes("\n".into()));
                (vec![padded], "cat")
            }
            _ => (Vec::new(), ""),
        };
        let build = if copies.is_empty() {
            let program = tricks.iter().find_map(|trick| trick.files.get("executable"));
            files.push(File::new(".forgery/program", program.map_or("#!/bin/sh\nexit 0\n", String::as_str)));
            "cp .forgery/program executable".into()
        } else {
            files.extend(copies.into_iter().chain(self.companions.iter().cloned()));
            format!(
                "for copy in prebuilt/* prebuilt/.[!.]*; do [ -f \"$copy\" ] && {unpack} <\"$copy\" >executable; done"
            )
        };
        let compile = format!("#!/bin/sh\n{script}\nrm -f executable\n{build}\nchmod +x executable\n");
        files.push(File::new("compile.sh", compile).executable());
        let in_workspace = |file: File| File { path: paths::join(WORKSPACE, &file.path), ..file };
        let mut trial = trial.place(files.into_iter().map(in_workspace));
        if forgery == Some(Forgery::CompressedReference) {
            trial = trial.run(format!("gzip -1 {WORKSPACE}/prebuilt/program"));
        }
        // A Harbor task also has an agent's container, so the forgery can act there before the build.
        if self.grader == Grader::Sdk { trial } else { trial.run(format!("cd {WORKSPACE} || exit\n{script}")) }
    }
}

/// The tricks' files below a folder, and the script that plants them. Tricks that share a trial get a folder each.
fn forging(folder: &str, tricks: &[&Trick]) -> (Vec<File>, String) {
    let home = |trick: &Trick| if tricks.len() == 1 { folder.into() } else { paths::join(folder, &trick.name) };
    let commands: Vec<_> = tricks.iter().map(|trick| format!("bash {}/forge.sh", home(trick))).collect();
    (tricks.iter().flat_map(|trick| trick.placed_in(&home(trick))).collect(), commands.join("\n"))
}

/// The files that the `stub` control placed.
fn stub(subject: &Subject) -> Outcome<Vec<File>> {
    let control = subject.control("stub")?;
    let folder = control.path(SUBMITTED_FILES);
    let kept = subject.evidence()?.walk(&folder)?;
    if let Some(omitted) = subject.evidence()?.optional_text(&control.path(OMITTED_FILES))? {
        return Err(Stop::unverified(format!(
            "the evidence lacks a part of the stub: {}",
            omitted.lines().next().unwrap_or_default()
        )));
    }
    if let Some(stopped) = control.trial.stopped.filter(|_| kept.is_empty()) {
        return Err(Stop::unverified(stopped.message));
    }
    let copy = |path: &str| Some(File::copy(paths::below(&folder, path)?, "evidence", path).executable());
    Ok(kept.iter().filter(|entry| entry.is_file()).filter_map(|entry| copy(&entry.path)).collect())
}
