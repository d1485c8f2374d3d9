//! The files that a grader's shell script uses.

use programgen_scripts::Script;
use programgen_sdk::{paths, text};

use super::python::{self, Origin};
use super::{EXPECTED_WORDS, FileAction, Grader, Use, literals};
use crate::{files, shell};

const READERS: &str = "awk cat cmp comm cut diff grep head jq md5sum sed sha1sum sha256sum sort tail tr";
const COMPARERS: &str = "awk cmp comm diff grep jq md5sum sha1sum sha256sum";

/// Adds the files that a script uses to `grader`. Returns the folder in which the script runs its last test.
pub fn read(script: &Script, workdir: &str, grader: &mut Grader) -> String {
    let source = text::decode(&script.bytes);
    let lines: Vec<&str> = source.lines().collect();
    let mut test_folder = workdir.to_owned();
    grader.add_words(&source);
    grader.literals.extend(literals::in_script(script));
    let search_path = script.shell.variables.get("PYTHONPATH").into_iter().flat_map(|folders| folders.split(':'));
    let is_apart =
        |folder: &&str| folder.strip_prefix('/').is_some_and(|folder| paths::below(workdir, folder).is_none());
    grader.import_folders.extend(search_path.filter(is_apart).map(str::to_owned));
    for (folder, command) in shell::in_folders(&script.shell, workdir) {
        let mut add = |action, word: &str| {
            let used = |path| Use { action, path, source: script.path.clone(), line: command.line };
            grader.uses.extend(shell::resolve(&folder, word).map(used));
        };
        let program = command.program();
        let operands = shell::operands(&command.words);
        let executed = shell::executed(&command.words);
        executed.iter().for_each(|word| add(FileAction::Run, word));
        if files::is_one_of(READERS, program) {
            let line = lines.get(command.line as usize - 1).copied().unwrap_or_default();
            let is_expected = program == "cat" && assigns_expected(line);
            operands.iter().for_each(|word| add(if is_expected { FileAction::Expect } else { FileAction::Read }, word));
        } else if executed.iter().any(|word| word.starts_with("/tests/")) {
            operands.iter().for_each(|word| add(FileAction::Read, word));
        }
        if let ("cmp" | "diff", [.., one, other]) = (program, operands.as_slice()) {
            for (word, against) in [(one, other), (other, one)] {
                shell::resolve(&folder, against)
                    .into_iter()
                    .for_each(|against| add(FileAction::Compare(against), word));
            }
        } else if let Some((sources, target)) = shell::copied(command) {
            sources.iter().for_each(|source| add(FileAction::Write, &paths::join(target, paths::file_name(source))));
            if !files::extension(target).is_empty() {
                add(FileAction::Write, target);
            }
        } else if ["rm", "tee"].contains(&program) {
            operands.iter().for_each(|word| add(FileAction::Write, word));
        }
        let is_python = shell::interpreted_ending(program) == Some("py");
        if let Some(code) = command.words.iter().skip_while(|word| *word != "-c").nth(1).filter(|_| is_python) {
            let origin = Origin { source: &script.path, first_line: command.line, own_path: "", folder: &folder };
            python::read(code, &origin, grader);
            grader.judges_itself = true;
        }
        grader.copies_files |= files::is_one_of("cp install mv rsync tar", program);
        grader.judges_itself |= files::is_one_of(COMPARERS, program);
        if is_python || command.has(&["pytest"]) {
            test_folder = folder;
        }
    }
    for (sign, action) in [('<', FileAction::Read), ('>', FileAction::Write)] {
        for (line, word) in shell::redirections(&source, sign) {
            let name = word.trim_matches(['$', '{', '}']);
            let word = script.shell.variables.get(name).filter(|_| word.starts_with('$')).map_or(word, String::as_str);
            let is_expected = sign == '<' && assigns_expected(lines[line as usize - 1]);
            let action = if is_expected { FileAction::Expect } else { action.clone() };
            let used = |path| Use { action, path, source: script.path.clone(), line };
            grader.uses.extend(shell::resolve(workdir, word).filter(|path| !path.is_empty()).map(used));
        }
    }
    for document in shell::here_documents(&source) {
        grader.judges_itself |= document.interpreter.is_some();
        if document.interpreter == Some("py") || document.target.is_some_and(|target| target.ends_with(".py")) {
            let origin = Origin { source: &script.path, first_line: document.line, own_path: "", folder: &test_folder };
            python::read(&document.body, &origin, grader);
        }
    }
    test_folder
}

/// Whether a line is like `expected=$(cat FILE)` or `expected=$(<FILE)`.
fn assigns_expected(line: &str) -> bool {
    line.split_once('=').is_some_and(|(name, value)| {
        let value = value.trim_start_matches('"');
        files::has_word(name, EXPECTED_WORDS)
            && ["$(cat ", "$(<"].iter().any(|start| value.starts_with(start))
            && !value.contains('|')
    })
}
