//! Where a task of either form keeps its files.

use programgen_sdk::{FileError, Finding, Outcome, Stop, Subject, Tree, paths};

use crate::{Catalog, Descriptor, Form, SyntaxError};

/// The script in each archive that runs its tests.
pub const RUN_SCRIPT: &str = "eval/run.sh";

/// `task.yaml`. A missing or malformed one is a finding.
pub fn read_descriptor(task: &Tree, form: Form) -> Outcome<Descriptor> {
    parse_file(task, form.descriptor_path(), "invalid_descriptor", Descriptor::parse)
}

/// A task's catalog, with the way to its other files.
///
/// The `read_` methods stop with a finding, for the check that reports that file's faults. The others stop as
/// unverified, so that one broken file fails one check.
pub struct Suite {
    pub form: Form,
    pub catalog: Catalog,
    task: Tree,
    /// The tree that holds [`Form::archive_folder`], if this run has it.
    archives: Option<Tree>,
}

/// One branch's tests.
pub struct Archive {
    pub tree: Tree,
    pub path: String,
    pub digest: String,
}

impl Archive {
    /// How a finding names a member.
    pub fn locate(&self, member: &str) -> String {
        format!("{}!/{member}", self.path)
    }
}

impl Suite {
    pub fn open(subject: &Subject) -> Outcome<Self> {
        Self::read(subject.task()?, subject.open("blobs").ok()).map_err(reported_by("layout"))
    }

    pub fn read(task: Tree, blobs: Option<Tree>) -> Outcome<Self> {
        let form = Form::of(|path| task.is_file(path));
        let catalog = parse_file(&task, form.catalog_path(), "invalid_catalog", Catalog::parse)?;
        let has_own = || catalog.branches.iter().any(|branch| task.is_file(&form.archive_path(&branch.name)));
        let archives = match form {
            Form::Harbor => Some(task.clone()),
            Form::Official => blobs.or_else(|| has_own().then(|| task.clone())),
        };
        Ok(Self { form, catalog, task, archives })
    }

    pub fn descriptor(&self) -> Outcome<Descriptor> {
        read_descriptor(&self.task, self.form).map_err(reported_by("layout"))
    }

    /// The tree in which [`Form::archive_path`] leads to an archive.
    pub fn archives(&self) -> Outcome<&Tree> {
        self.archives.as_ref().ok_or_else(|| {
            Stop::unverified("the branch archives are not here; pass --blobs DIR, which holds TASK/tests/BRANCH.tar.gz")
        })
    }

    pub fn archive(&self, branch: &str) -> Outcome<Archive> {
        self.read_archive(branch).map_err(reported_by("sdk-health"))
    }

    pub fn read_archive(&self, branch: &str) -> Outcome<Archive> {
        let (archives, path) = (self.archives()?, self.form.archive_path(branch));
        let opened = archives.stat(&path).and_then(|entry| {
            let (tree, head) = (archives.archive(&path)?, archives.read_at(&path, 0, 4)?);
            // The host opens these, but the evaluator runs `tar -xz`.
            match head.as_slice() {
                [0xfd, b'7', b'z', b'X'] | [b'B', b'Z', b'h', _] | [0x28, 0xb5, 0x2f, 0xfd] => {
                    Err(FileError::Corrupt(format!("{path} is not compressed with gzip")))
                }
                _ => Ok((tree, entry.digest)),
            }
        });
        let finding = match opened {
            Ok((tree, digest)) => return Ok(Archive { tree, path, digest: digest.unwrap_or_default() }),
            Err(FileError::Unavailable(reason)) => return Err(Stop::Unverified(reason)),
            Err(FileError::NotFound(_)) => Finding::error(
                "missing_archive",
                format!("the catalog lists the branch `{branch}`, but {path} is missing"),
            ),
            Err(error) => Finding::error("broken_archive", format!("the branch `{branch}` can't be unpacked: {error}")),
        };
        Err(finding.in_file(path).into())
    }
}

fn parse_file<T>(task: &Tree, path: &str, rule: &str, parse: fn(&str) -> Result<T, SyntaxError>) -> Outcome<T> {
    let Some(text) = task.optional_text(path)? else {
        let siblings = task.list(paths::parent(path))?;
        let message = match siblings.iter().find(|entry| entry.path != path && entry.path.eq_ignore_ascii_case(path)) {
            Some(other) => format!("{path} is missing; rename {}, since letter case matters", other.path),
            None => format!("{path} is missing"),
        };
        return Err(Finding::error("missing_suite_file", message).in_file(path).into());
    };
    parse(&text).map_err(|SyntaxError { message, line }| {
        Finding { line, ..Finding::error(rule, format!("{path} is invalid: {message}")).in_file(path) }.into()
    })
}

fn reported_by(check: &'static str) -> impl Fn(Stop) -> Stop {
    move |stop| match stop {
        Stop::Failed(finding) => Stop::Unverified(format!("{} (see `{check}`)", finding.message)),
        unverified => unverified,
    }
}
