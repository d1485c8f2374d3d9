//! Adds the answers that no file of the task holds: what the solution wrote, and what the grader spells out.

use std::collections::BTreeSet;
use std::rc::Rc;

use programgen_inquiry::{is_installed_or_cached, paths_named_in};
use programgen_sdk::trials::{Change, Footprint, PathChange};
use programgen_sdk::{Entry, Tree, paths, text};

use super::strength::{Strength, Vocabulary};
use crate::gold::Gold;
use crate::grader::Grader;
use crate::secrets::{Secret, SecretRole, Secrets};
use crate::{files, shell};

const BUILD_FOLDERS: &str = "build dist target";
const MAX_OUTPUTS: usize = 1000;
/// The evidence keeps each output that is read. The rest are sought by their digests.
const MAX_READ_OUTPUTS: usize = 32;
const MAX_OUTPUT_BYTES: u64 = 1 << 20;
const READ_BUDGET_BYTES: u64 = 4 << 20;
const MAX_LITERALS: usize = 256;
/// The lengths of an answer that is also sought inside other text.
const QUOTABLE_BYTES: std::ops::RangeInclusive<usize> = 12..=4096;
const MAX_QUOTABLE: usize = 64;

struct Written<'a> {
    step: usize,
    path: &'a str,
    /// The file itself, or the image's file to which it is a link.
    file: Entry,
    tree: &'a Tree,
    is_graded: bool,
}

/// Adds the files that the solution wrote, if the instruction or the grader names them or they are changed code.
pub fn outputs(gold: &Gold, instruction: &str, grader: &Grader, image: Option<&Tree>, secrets: &mut Secrets) {
    let named = paths_named_in(instruction);
    let mut written = Vec::new();
    for (step, footprint) in gold.footprints.iter().enumerate() {
        for change @ PathChange { path, .. } in &footprint.changes {
            // Of the many files that a package manager or a build writes, only one that is named in full can be the work.
            let is_generated = is_installed_or_cached(path) || files::has_folder(path, BUILD_FOLDERS);
            let is_asked = named.iter().any(|it| (it.is_absolute() || !is_generated) && it.covers(path));
            let is_mended = !is_generated && change.change == Change::Changed && files::has_code_name(path);
            // Deep in a project, a file may have a name such as `util.py` in common with the grader by chance.
            let is_prominent = is_asked || is_mended || (!is_generated && path.matches('/').count() <= 1);
            let is_graded = grader.names(path) || (is_prominent && grader.mentions(path));
            if (is_graded || is_mended || is_asked) && !files::has_boilerplate_name(path) {
                let content = content_of(change, footprint, image);
                written.extend(content.map(|(tree, file)| Written { step, path, file, tree, is_graded }));
            }
        }
    }
    written.sort_by_key(|it| (!it.is_graded, it.file.size));

    let vocabulary = Vocabulary::of(instruction);
    let mut budget = READ_BUDGET_BYTES;
    for (number, Written { step, path, file, tree, is_graded }) in written.into_iter().take(MAX_OUTPUTS).enumerate() {
        let Some(digest) = file.digest else { continue };
        let known = secrets.with_digest(&digest).and_then(|known| secrets.all[known].bytes.clone());
        let bytes = known.or_else(|| {
            let is_affordable = number < MAX_READ_OUTPUTS && file.size <= MAX_OUTPUT_BYTES;
            budget = budget.checked_sub(file.size).filter(|_| is_affordable)?;
            tree.read(&file.path).ok().map(Rc::from)
        });
        let output = Secret {
            name: paths::file_name(path).into(),
            path: path.into(),
            step,
            size: Some(file.size),
            strength: bytes.as_ref().map_or(Strength::of_size(file.size), |bytes| vocabulary.strength(bytes)),
            bytes,
            ..Secret::by_digest(
                format!("the /{path} that the solution writes"),
                SecretRole::Output { is_graded },
                digest,
            )
        };
        if !(output.is_code() && output.is_boilerplate()) {
            add(output, true, secrets);
        }
    }
}

/// `None` if the path has no content, or the same as before.
fn content_of<'a>(change: &PathChange, footprint: &'a Footprint, image: Option<&'a Tree>) -> Option<(&'a Tree, Entry)> {
    let (tree, path) = match &change.now.as_ref()?.target {
        Some(target) => (image?, shell::resolve(paths::parent(&change.path), target)?),
        None => (&footprint.tree, change.path.clone()),
    };
    let file = tree.stat(&path).ok().filter(|file| file.is_file() && file.size > 0)?;
    let before = image.and_then(|image| image.stat(&change.path).ok());
    before.is_none_or(|before| before.digest != file.digest).then_some((tree, file))
}

/// Adds the values that the grader spells out. Call it after [`outputs`].
pub fn literals(grader: &Grader, instruction: &str, has_gold: bool, secrets: &mut Secrets) {
    let vocabulary = Vocabulary::of(instruction);
    let outputs = secrets.all.iter().filter(|secret| matches!(secret.role, SecretRole::Output { .. }));
    let outputs: Vec<_> =
        outputs.filter_map(|secret| Some(text::decode(secret.bytes.as_ref()?).into_owned())).collect();
    let mut seen = BTreeSet::new();
    let mut rated: Vec<_> = (grader.literals.iter())
        .filter(|literal| !literal.text.starts_with('/') && seen.insert(&literal.text))
        // A value that is a whole output is judged as that, with what is known of how the solution got it.
        .filter(|literal| !outputs.iter().any(|output| output.trim() == literal.text.trim()))
        .map(|literal| (vocabulary.strength(literal.text.as_bytes()), literal))
        .filter(|(strength, _)| *strength > Strength::Common)
        .collect();
    rated.sort_by_key(|(strength, _)| std::cmp::Reverse(*strength));
    for (strength, literal) in rated.into_iter().take(MAX_LITERALS) {
        let origin = format!("the value that line {} of {} expects", literal.line, literal.source);
        let name = if literal.is_string { "value" } else { "value.json" };
        let secret = Secret::new(origin, name, SecretRole::Literal, literal.text.as_bytes().into());
        // A sentence may be a starter program's message. A code that the solution didn't write is an input's.
        let is_quotable = !literal.text.trim().contains(char::is_whitespace)
            && literal.text.contains(|letter: char| letter.is_ascii_digit())
            && (!has_gold || outputs.iter().any(|output| output.contains(&literal.text)));
        add(Secret { path: String::new(), strength, ..secret }, is_quotable, secrets);
    }
}

fn add(secret: Secret, may_be_quoted: bool, secrets: &mut Secrets) {
    let is_telling = may_be_quoted && secret.strength == Strength::Distinctive && !secret.is_code();
    let content = secret.bytes.as_deref().filter(|_| is_telling).and_then(|bytes| str::from_utf8(bytes).ok());
    let content = content.map(|it| it.trim_start_matches('\u{feff}').trim().replace("\r\n", "\n"));
    if let Some(content) =
        content.filter(|it| QUOTABLE_BYTES.contains(&it.len()) && secrets.quotable.len() < MAX_QUOTABLE)
    {
        secrets.quotable.push((content, secrets.all.len()));
    }
    secrets.push(secret);
}
