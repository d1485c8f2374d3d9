//! A task's secrets: the files that its agent must not see.

mod harbor;
mod nl2repo;
mod programbench;

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::rc::Rc;

pub use nl2repo::solution_code;
use programgen_harbor::Plan;
use programgen_record::{FILE, FOLDER};
use programgen_sdk::{Entry, Kind, Outcome, Report, Stop, Subject, Tree, paths};
use sha2::{Digest, Sha256};

use crate::answers::Strength;
use crate::grader::Grader;
use crate::{files, git};

/// A larger file is known by its digest alone.
const MAX_LOADED_BYTES: u64 = 4 << 20;
/// A larger text is not searched for with other line endings.
const MAX_RESPELLED_BYTES: usize = 256 << 10;
/// A smaller retained file, such as `{}` or a timing, gives nothing away.
const MIN_RECORD_BYTES: u64 = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SecretRole {
    Reference,
    Solution,
    Tests,
    Record,
    /// An expected result among the tests. Its name shows that, or the way that the grader uses it.
    Answer,
    /// A file that the solution wrote in gold. It is graded if the grader names it.
    Output {
        is_graded: bool,
    },
    /// A value that the grader spells out and compares a result with.
    Literal,
}

impl SecretRole {
    /// Whether the secret is no file of the task.
    pub fn is_inferred(self) -> bool {
        matches!(self, Self::Output { .. } | Self::Literal)
    }
}

/// Why the agent may rightly have a copy.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sharing {
    Never,
    /// The file may be code that the agent starts with.
    Starter,
    /// The file may be input data.
    Input,
}

pub struct Secret {
    /// The name that a message gives the secret.
    pub origin: String,
    pub name: String,
    /// The path below `solution/` or `tests/`. If a script writes the file, the path as that script spells it.
    pub path: String,
    pub role: SecretRole,
    pub sharing: Sharing,
    pub strength: Strength,
    /// The last step that uses the file, counted from 0. After that step it is no secret.
    pub step: usize,
    pub digest: String,
    /// Unknown for a reference that is known by its digest alone.
    pub size: Option<u64>,
    pub bytes: Option<Rc<[u8]>>,
}

impl Secret {
    pub fn new(origin: impl Into<String>, path: &str, role: SecretRole, bytes: Rc<[u8]>) -> Self {
        let name = paths::file_name(path).to_owned();
        let size = Some(bytes.len() as u64);
        Self {
            name,
            path: path.into(),
            size,
            bytes: Some(Rc::clone(&bytes)),
            ..Self::by_digest(origin, role, digest(&bytes))
        }
    }

    pub fn by_digest(origin: impl Into<String>, role: SecretRole, digest: String) -> Self {
        let origin = origin.into();
        let name = String::new();
        let sharing = Sharing::Never;
        Self {
            origin,
            name,
            path: String::new(),
            role,
            sharing,
            strength: Strength::Distinctive,
            step: usize::MAX,
            digest,
            size: None,
            bytes: None,
        }
    }

    pub fn of_file(tree: &Tree, entry: &Entry, role: SecretRole) -> Outcome<Self> {
        let unreadable = || Stop::unverified(format!("{} can't be read", entry.path));
        let known = Self::by_digest(&entry.path, role, entry.digest.clone().ok_or_else(unreadable)?);
        let bytes = (entry.size <= MAX_LOADED_BYTES).then(|| tree.read(&entry.path)).transpose()?;
        Ok(Self { name: entry.name().into(), size: Some(entry.size), bytes: bytes.map(Rc::from), ..known })
    }

    pub fn is_code(&self) -> bool {
        files::is_code(&self.name, self.bytes.as_deref().unwrap_or_default())
    }

    pub fn is_boilerplate(&self) -> bool {
        self.bytes.as_ref().is_some_and(|bytes| files::is_boilerplate(&self.name, bytes))
    }

    /// Classifies a file of the tests as code or as an answer. `None` for other data, which is no secret. `path` is
    /// relative to the folder of tests.
    fn among_tests(self, path: &str) -> Option<Self> {
        let is_test = files::is_named_as_test(path);
        let role = match self.is_code() && (is_test || !files::is_in_data_folder(path)) {
            _ if files::has_boilerplate_name(path) => return None,
            true if self.is_boilerplate() => return None,
            true => SecretRole::Tests,
            false => files::is_named_as_answer(path).then_some(SecretRole::Answer)?,
        };
        let sharing = if is_test || role == SecretRole::Answer { Sharing::Never } else { Sharing::Starter };
        Some(Self { role, sharing, path: path.into(), ..self })
    }

    /// The same text with other line endings or without a byte-order mark, as an editor or git may save it.
    fn respellings(&self) -> Vec<Vec<u8>> {
        let small = self.bytes.as_deref().filter(|bytes| bytes.len() <= MAX_RESPELLED_BYTES);
        let Some(text) = small.and_then(|bytes| str::from_utf8(bytes).ok()) else { return Vec::new() };
        let plain = text.trim_start_matches('\u{feff}').replace("\r\n", "\n");
        let bare = plain.trim_end_matches('\n');
        let spellings = [plain.replace('\n', "\r\n"), format!("{bare}\n"), bare.to_owned()];
        spellings.into_iter().filter(|spelling| spelling != text).map(String::into_bytes).collect()
    }
}

pub fn digest(bytes: &[u8]) -> String {
    format!("sha256:{:x}", Sha256::digest(bytes))
}

/// Secrets are referred to by their position in `all`.
#[derive(Default)]
pub struct Secrets {
    pub all: Vec<Secret>,
    /// The abbreviated git ID of each file after a solution's patch, with the index of that patch.
    pub patched: Vec<(String, usize)>,
    /// Whether the solution's script edits files or contains a program, beyond copying and running its code.
    pub script_edits: bool,
    /// The text of each answer that is also sought inside other text, with its index.
    pub quotable: Vec<(String, usize)>,
    by_digest: BTreeMap<String, usize>,
    git_ids: [OnceCell<Vec<(String, usize)>>; 2],
}

impl Secrets {
    /// Gathers a task's secrets. A part that can't be read is reported, and the rest is still gathered.
    pub fn of(
        subject: &Subject,
        plan: Option<&Plan>,
        grader: &Grader,
        image: Option<&Tree>,
        report: &mut Report,
    ) -> Outcome<Self> {
        let mut secrets = Self::default();
        let task = subject.task()?;
        let own = match subject.kind {
            Kind::Harbor => Ok(()),
            Kind::Nl2repo => nl2repo::gather(&task, &mut secrets),
            Kind::Programbench => programbench::gather(subject, image, &mut secrets, report),
        };
        let folders = plan.map_or(Ok(()), |plan| harbor::gather(&task, plan, grader, subject.kind, &mut secrets));
        let record = secrets.gather_record(&subject.generation()?);
        [own, folders, record].into_iter().filter_map(Result::err).for_each(|stop| report.stop(stop));
        Ok(secrets)
    }

    /// Adds a secret. If two secrets have the same bytes, the first stands for both.
    pub fn add(&mut self, secret: Secret) {
        if let Some(known) = self.by_digest.get(&secret.digest).and_then(|known| self.all.get_mut(*known)) {
            let step = known.step.max(secret.step);
            // If the tests expect data that the solution carries, that data is an answer and not an input.
            if known.sharing == Sharing::Input && secret.role == SecretRole::Answer {
                *known = secret;
            }
            known.step = step;
        } else if secret.size != Some(0) {
            self.push(secret);
        }
    }

    /// Adds a secret even if another has the same bytes. Their digest still leads to the first.
    pub fn push(&mut self, secret: Secret) {
        for digest in secret.respellings().iter().map(|bytes| digest(bytes)).chain([secret.digest.clone()]) {
            self.by_digest.entry(digest).or_insert(self.all.len());
        }
        self.all.push(secret);
    }

    /// The secrets that are files of the task.
    pub fn private_files(&self) -> impl Iterator<Item = &Secret> {
        self.all.iter().filter(|secret| !secret.role.is_inferred())
    }

    /// The size of the largest private file. One that is known only by its digest may have any size.
    pub fn largest(&self) -> u64 {
        self.private_files().map(|secret| secret.size.unwrap_or(u64::MAX)).max().unwrap_or(0)
    }

    pub fn with_digest(&self, digest: &str) -> Option<usize> {
        self.by_digest.get(digest).copied()
    }

    /// The ID that git gives each secret whose bytes are known.
    pub fn git_ids(&self, format: git::Format) -> &[(String, usize)] {
        self.git_ids[format as usize].get_or_init(|| {
            let mut ids = Vec::new();
            for (index, secret) in self.all.iter().enumerate() {
                let respelled = secret.respellings();
                let spellings = secret.bytes.as_deref().into_iter().chain(respelled.iter().map(Vec::as_slice));
                ids.extend(spellings.map(|bytes| (format.id("blob", bytes), index)));
            }
            ids
        })
    }

    fn gather_record(&mut self, tree: &Tree) -> Outcome<()> {
        let retained = tree.walk(FOLDER)?.into_iter().filter(|entry| {
            // The reference's libraries and data are no secrets, since an image may have them anyway.
            paths::below(programgen_record::programbench::REFERENCE_FOLDER, &entry.path).is_none()
        });
        for entry in tree.stat(FILE).into_iter().chain(retained) {
            if entry.is_file() && entry.size >= MIN_RECORD_BYTES {
                self.add(Secret::of_file(tree, &entry, SecretRole::Record)?);
            }
        }
        Ok(())
    }
}
