//! Where a task of either form keeps its files.

use programgen_sdk::{FileError, Finding, Outcome, Rule, Stop, Subject, Tree, paths};

use crate::{Catalog, Descriptor, Form, SyntaxError};

/// The script in each archive that runs its tests.
pub const RUN_SCRIPT: &str = "eval/run.sh";

/// Reads `task.yaml`. A missing or malformed file is a finding.
pub fn read_descriptor(task: &Tree, form: Form) -> Outcome<Descriptor> {
    parse_file(task, form.descriptor_path(), INVALID_DESCRIPTOR, Descriptor::parse)
}

/// A task's catalog, with the way to its other files.
///
/// The `read_` methods stop with a finding, for the check that reports that file's faults. The others stop as
/// unverified, so that one broken file fails one check.
pub struct Suite {
    pub form: Form,
    pub catalog: Catalog,
    task: Tree,
    /// The tree that contains [`Form::archive_folder`], if this run has it.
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
        let catalog = parse_file(&task, form.catalog_path(), INVALID_CATALOG, Catalog::parse)?;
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
        let archives = self.archives()?;
        let path = self.form.archive_path(branch);
        let opened = archives.stat(&path).and_then(|entry| {
            let tree = archives.archive(&path)?;
            let head = archives.read_at(&path, 0, 4)?;
            // The host can open other kinds of archive, but the evaluator runs `tar -xz`.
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
            Err(FileError::NotFound(_)) => {
                MISSING_ARCHIVE.error(format!("the catalog lists the branch `{branch}`, but {path} is missing"))
            }
            Err(error) => BROKEN_ARCHIVE.error(format!("the branch `{branch}` can't be unpacked: {error}")),
        };
        Err(finding.in_file(path).into())
    }
}

fn parse_file<T>(task: &Tree, path: &str, rule: Rule, parse: fn(&str) -> Result<T, SyntaxError>) -> Outcome<T> {
    let Some(text) = task.optional_text(path)? else {
        let siblings = task.list(paths::parent(path))?;
        let message = match siblings.iter().find(|entry| entry.path != path && entry.path.eq_ignore_ascii_case(path)) {
            Some(other) => format!("{path} is missing; rename {}, since letter case matters", other.path),
            None => format!("{path} is missing"),
        };
        return Err(MISSING_SUITE_FILE.error(message).in_file(path).into());
    };
    parse(&text).map_err(|SyntaxError { message, line }| {
        Finding { line, ..rule.error(format!("{path} is invalid: {message}")).in_file(path) }.into()
    })
}

fn reported_by(check: &'static str) -> impl Fn(Stop) -> Stop {
    move |stop| match stop {
        Stop::Failed(finding) => Stop::Unverified(format!("{} (see `{check}`)", finding.message)),
        unverified => unverified,
    }
}

programgen_sdk::rules! {
    pub const FILE_RULES: Rules;

    /// `tests.json` or `task.yaml` is missing.
    ///
    /// A ProgramBench grader needs both. `tests.json` is the catalog, which lists the tests that the score is divided
    /// by. `task.yaml` lists the hashes of files that may not be submitted.
    ///
    /// ### Example
    /// The catalog is named `Tests.json`.
    ///
    /// ### Fix
    /// Put both files at the root of an official ProgramBench folder, or in `tests/` of a Harbor task.
    /// `programgen record` writes a Harbor task's catalog.
    #[rule(id = "missing_suite_file")]
    const MISSING_SUITE_FILE: Rule;

    /// `tests.json` is not a valid catalog of tests.
    ///
    /// The grader can't tell which tests count. The file must be JSON with an object `branches`. Each branch needs a
    /// list `tests`, and a name that occurs once and can be a file name.
    ///
    /// ### Example
    /// The branch is a list, not an object with `tests`:
    ///
    /// ```json
    /// {"branches": {"main": ["test_cli.test_help"]}}
    /// ```
    ///
    /// ### Fix
    /// Correct the file at the line and column in the message:
    ///
    /// ```json
    /// {"branches": {"main": {"tests": ["test_cli.test_help"]}}}
    /// ```
    #[rule(id = "invalid_catalog")]
    const INVALID_CATALOG: Rule;

    /// `task.yaml` is not valid.
    ///
    /// The grader can't read it. It must be a YAML mapping in which `eval_clean_hashes`, if present, is a list.
    ///
    /// ### Example
    /// The hash is not in a list:
    ///
    /// ```yaml
    /// eval_clean_hashes: HASH
    /// ```
    ///
    /// ### Fix
    /// Correct the file at the line and column in the message: here, `eval_clean_hashes: [HASH]`.
    #[rule(id = "invalid_descriptor")]
    const INVALID_DESCRIPTOR: Rule;
}

programgen_sdk::rules! {
    pub const ARCHIVE_RULES: Rules;

    /// A branch of the catalog has no archive.
    ///
    /// Each branch of `tests.json` is a set of tests in an archive of its own. Without the archive the grader can't run
    /// them, so no submission can pass them.
    ///
    /// ### Example
    /// The catalog lists the branch `cli`, and there is no `tests/branches/cli.tar.gz`.
    ///
    /// ### Fix
    /// Put the archive at `tests/branches/BRANCH.tar.gz`, or mark the branch `ignored`. For an official ProgramBench
    /// folder, the archive belongs at `BLOBS/TASK/tests/BRANCH.tar.gz`, where `BLOBS` is the folder given to `--blobs`.
    #[rule(id = "missing_archive")]
    pub const MISSING_ARCHIVE: Rule;

    /// A branch's archive can't be unpacked safely.
    ///
    /// The grader unpacks it into the workspace with `tar -xz`. The archive is cut short, is not compressed with gzip,
    /// expands past the size limit, or has a member that would land outside the workspace.
    ///
    /// ### Example
    /// The archive has a member named `../run.sh`.
    ///
    /// ### Fix
    /// Pack it again from the branch's folder: `tar -czf BRANCH.tar.gz -C FOLDER .`
    #[rule(id = "broken_archive")]
    const BROKEN_ARCHIVE: Rule;
}
