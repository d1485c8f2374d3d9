//! Makes a task from a program, its documentation and a pytest suite. No test runs: `record` does the measuring.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use programgen_evidence::files;
use programgen_harbor::CONFIG_FILE;
use programgen_model::Kind;
use programgen_record::Record;
use programgen_record::programbench::{EXECUTABLE, LIBRARY_FOLDER, Measured, REFERENCE_FOLDER};
use programgen_tree::{Digest, Tree, paths};
use serde_json::json;

use super::libraries::{self, Executable, ImageSource, Libraries, Program, Search, Source};
use super::suite::{self, Suite};
use super::{ARCHIVE_ENDING, ARCHIVE_FOLDER, CATEGORIES, reference_mode};
use crate::make::generation::{AgentNetwork, Stage, digests, require_commit, require_image_name, task_name};

/// The grader's own limits, and some time for its housekeeping.
const COMPILE_SECONDS: usize = 900 + 120;
const BRANCH_SECONDS: usize = 1800;

/// Succeeds in an image that can run the oracle's service.
const HAS_PYTHON: &str = "python3 -c 'import sys; sys.exit(sys.version_info < (3, 8))'";

/// The files that every task gets, each with its template. A file that starts with `#!` is made executable.
const TEMPLATES: &[(&str, &str)] = &[
    (CONFIG_FILE, include_str!("template/task.toml")),
    ("instruction.md", include_str!("template/instruction.md")),
    ("environment/.dockerignore", include_str!("template/agent.dockerignore")),
    ("environment/Dockerfile", include_str!("template/agent.Dockerfile")),
    ("environment/client.py", include_str!("template/client.py")),
    ("environment/docker-compose.yaml", include_str!("template/agent.compose.yaml")),
    ("environment/oracle/Dockerfile", include_str!("template/oracle.Dockerfile")),
    ("environment/oracle/seal.py", include_str!("template/seal.py")),
    ("environment/oracle/service.py", include_str!("template/service.py")),
    ("tests/Dockerfile", include_str!("template/verifier.Dockerfile")),
    ("tests/docker-compose.yaml", include_str!("template/verifier.compose.yaml")),
    ("tests/grade.py", include_str!("template/grade.py")),
    ("tests/test.sh", include_str!("template/test.sh")),
];

#[derive(Clone, Debug, clap::Args)]
pub struct Import {
    /// The program that the agent is to rebuild: a file here, or else a path in --reference-image
    #[arg(long, value_name = "FILE")]
    pub reference: PathBuf,
    /// An image in which the program runs. Its libraries come from there, and the oracle is built on it
    #[arg(long, value_name = "REF")]
    pub reference_image: Option<String>,
    /// Count this library as the program's own, which no image may offer
    #[arg(long = "own-library", value_name = "NAME")]
    pub own_libraries: Vec<String>,
    /// Count this library as a general one, which an image may offer
    #[arg(long = "general-library", value_name = "NAME")]
    pub general_libraries: Vec<String>,
    /// A file or folder that the program needs beside it at run time
    #[arg(long = "companion", value_name = "PATH")]
    pub companions: Vec<PathBuf>,
    /// A folder for each branch of tests, each with eval/run.sh
    #[arg(long, value_name = "DIR")]
    pub suite: PathBuf,
    /// The documentation that the agent gets
    #[arg(long, value_name = "DIR")]
    pub docs: PathBuf,
    /// An image with bash, util-linux, Python, pytest and the agent's compilers
    #[arg(long, value_name = "REF")]
    pub base_image: String,
    /// The folder to write the task to
    #[arg(long, value_name = "TASK")]
    pub out: PathBuf,
    /// Where the program's source is, for the record
    #[arg(long, value_name = "OWNER/NAME")]
    pub repository: Option<String>,
    /// The commit that the program was built from, for the record
    #[arg(long, value_name = "HASH")]
    pub commit: Option<String>,
    /// The language that the program is written in, for the record
    #[arg(long, value_name = "NAME")]
    pub language: Option<String>,
    /// A file or folder among the docs, the suite or the companions to take, though it looks like a credential
    #[arg(long, value_name = "PATH")]
    pub include: Vec<PathBuf>,
    #[command(flatten)]
    pub network: AgentNetwork,
    /// Replace what an earlier import wrote at --out
    #[arg(long)]
    pub force: bool,
}

/// The reference as a task carries it.
struct Build {
    /// The executable, its companions and its private libraries.
    files: Tree,
    /// The executable's digest, and its mode in the oracle.
    digest: Digest,
    mode: &'static str,
    companions: usize,
    libraries: Libraries,
    oracle_image: String,
}

impl Import {
    /// Imports the task, and returns a summary for the user.
    pub fn run(self) -> Result<String> {
        require_image_name(&self.base_image)?;
        require_commit(self.commit.as_deref())?;
        let network = self.network.toml()?;
        if let Some(image) = &self.reference_image {
            ensure!(require_image_name(image).is_ok(), "--reference-image `{image}` is not an image's name");
        }
        let program = self.reference.file_name().unwrap_or_default().to_string_lossy();
        let suite = Suite::read(&self.suite, &self.include)?;
        let Build { files: build, digest, mode, companions, libraries, oracle_image } = self.read_build(&program)?;
        let private = libraries.private.iter().map(|library| Digest::of(&library.bytes));
        let guarded: Vec<_> = [digest].into_iter().chain(private).collect();
        let docs = self.read_docs(&guarded)?;

        let inputs = [&self.reference, &self.suite, &self.docs].into_iter().chain(&self.companions);
        let stage = Stage::new_task(&self.out, self.force, &inputs.map(PathBuf::as_path).collect::<Vec<_>>())?;
        let may_have_builds = self.reference_image.is_some() || !libraries.private.is_empty();
        let seal = format!("RUN {}\n", json!(["python3", "-I", "/opt/oracle/seal.py", program]));
        let blanks = [
            ("@BASE_IMAGE@", self.base_image.clone()),
            ("@ORACLE_IMAGE@", oracle_image),
            ("@NAME@", task_name(&program)),
            ("@NETWORK@", network),
            ("@REFERENCE_MODE@", mode.into()),
            ("@VERIFIER_SECONDS@", (COMPILE_SECONDS + BRANCH_SECONDS * suite.branches.len()).to_string()),
            ("@SEAL@\n", if may_have_builds { seal } else { String::new() }),
        ];
        for (path, template) in TEMPLATES {
            let text = blanks.iter().fold((*template).to_owned(), |text, (blank, value)| text.replace(blank, value));
            if text.starts_with("#!") { stage.write_executable(path, text)? } else { stage.write(path, text)? }
        }
        stage.write("tests/task.yaml", self.descriptor(&program, &guarded))?;
        stage.write_tree("environment/docs", &docs)?;
        stage.write_tree("environment/oracle/reference", &build)?;
        stage.write_tree(REFERENCE_FOLDER, &build)?;
        for (name, branch) in &suite.branches {
            stage.write(&format!("{ARCHIVE_FOLDER}/{name}{ARCHIVE_ENDING}"), suite::pack(branch)?)?;
        }
        if let Some(categories) = &suite.categories {
            stage.write_json(CATEGORIES, categories)?;
        }

        let mut record = Record::new(Kind::Programbench, None);
        let reference = digests(&build, &[""]);
        let docs = docs.digest();
        record.inputs = serde_json::from_value(json!({
            "base_image": self.base_image, "docs": docs, "program": program, "reference": reference, "suite": suite.digest,
        }))?;
        record.inputs.extend(self.reference_image.as_ref().map(|image| ("reference_image".into(), json!(image))));
        record.source.tree = Some(Digest::of(format!("{}{docs}{}", build.digest(), suite.digest)).to_string());
        (record.source.repository, record.source.commit) = (self.repository.clone(), self.commit.clone());
        let own = libraries.private.iter().filter(|library| library.claim.is_some());
        record.programbench = Some(Measured {
            own_libraries: own.map(|library| library.name.clone()).collect(),
            general_libraries: libraries.general.iter().cloned().collect(),
            ..super::derive(&stage.tree()?)?
        });
        stage.commit_task(&mut record)?;
        libraries.report();
        let branches = suite.branches.keys().map(String::as_str).collect::<Vec<_>>().join(", ");
        let private = match libraries.private.len() {
            0 => String::new(),
            1 => ", 1 private library".into(),
            many => format!(", {many} private libraries"),
        };
        let companions = programgen_model::text::count(companions, "companion");
        Ok(format!("{program}, with {companions}{private} and the tests of {branches}"))
    }

    /// Reads the reference with all that it needs. Only this step may use Docker.
    fn read_build(&self, program: &str) -> Result<Build> {
        let host = OnceCell::new();
        let base_image = ImageSource::new("--base-image", &self.base_image, &host);
        let reference_image =
            self.reference_image.as_ref().map(|name| ImageSource::new("--reference-image", name, &host));
        let executable = self.read_reference(reference_image.as_ref())?;
        let mut files = self.read_companions(executable.source)?;
        let repository = self.repository.as_deref().map(paths::file_name);
        let libraries = Search {
            executable: &executable,
            program: Program {
                names: [program].into_iter().chain(repository).map(str::to_owned).collect(),
                package: None,
                own: self.own_libraries.clone(),
                general: self.general_libraries.clone(),
            },
            companions: &files,
            base_image: &base_image,
            reference_image: reference_image.as_ref(),
        }
        .run()?;
        // An ordinary companion is open to queries, so no library may stay one.
        files.retain(|_, (_, bytes)| libraries.private.iter().all(|library| library.bytes != *bytes));
        let companions = files.len();
        let (digest, mode) = (Digest::of(&executable.bytes), reference_mode(&executable.bytes));
        let is_native = !executable.bytes.starts_with(b"#!");
        files.insert(EXECUTABLE.into(), (0o755, executable.bytes));
        for library in &libraries.private {
            files.insert(paths::join(LIBRARY_FOLDER, &library.name), (0o644, library.bytes.clone()));
        }
        let files = Tree::from_files(files.into_iter().map(|(name, (mode, bytes))| (name, mode, bytes)));
        if is_native && base_image.is_started() {
            libraries::require_loading(&files, &base_image)?;
            libraries.warn_if_offered(&base_image)?;
        }
        let mut oracle_image = &self.base_image;
        if let Some((name, image)) = self.reference_image.as_ref().zip(reference_image.as_ref()) {
            match image.shell(HAS_PYTHON, &[])?.succeeded() {
                true => oracle_image = name,
                false => tracing::warn!("{name} has no Python 3.8 for the oracle, so that is built on the base image"),
            }
        }
        Ok(Build { files, digest, mode, companions, libraries, oracle_image: oracle_image.clone() })
    }

    fn read_reference<'a>(&self, image: Option<&'a ImageSource<'a>>) -> Result<Executable<'a>> {
        let executable = match image.filter(|_| self.reference.is_absolute() && !self.reference.exists()) {
            Some(image) => {
                let source = Source::Image(image);
                let real = image.shell(r#"[ -f "$1" ] && readlink -f "$1""#, &[&self.reference.to_string_lossy()])?;
                let shown = self.reference.display();
                ensure!(real.succeeded(), "--reference {shown} is a file neither on this machine nor in {source}");
                let path = String::from_utf8_lossy(&real.stdout).trim_end_matches('\n').to_owned();
                Executable { bytes: source.read(&path).context("--reference")?, source, path }
            }
            None => Executable {
                bytes: files::read(&self.reference).context("--reference")?,
                source: Source::Machine,
                path: self.reference.canonicalize()?.to_string_lossy().into_owned(),
            },
        };
        let bytes = &executable.bytes;
        let shown = self.reference.display();
        let first_line = bytes.split(|byte| *byte == b'\n').next().unwrap_or_default();
        match bytes.as_slice() {
            [0x7f, b'E', b'L', b'F', ..] => Ok(executable),
            [b'#', b'!', ..] if !first_line.ends_with(b"\r") => Ok(executable),
            [b'#', b'!', ..] | [0xef, 0xbb, 0xbf, b'#', b'!', ..] => {
                bail!("--reference {shown} has a byte-order mark or CRLF line ends, so Linux can't start it")
            }
            _ => bail!("--reference {shown} is neither a Linux executable nor a script that starts with `#!`"),
        }
    }

    /// Reads each companion's mode and bytes, by its path from the executable's folder. Links are followed.
    fn read_companions(&self, reference: Source) -> Result<BTreeMap<String, (u32, Vec<u8>)>> {
        let mut found = BTreeMap::new();
        for companion in &self.companions {
            let name = self.companion_name(companion, reference)?;
            let mut add = |path: String, file| {
                let is_reserved =
                    [EXECUTABLE, LIBRARY_FOLDER, "compile.sh"].iter().any(|name| paths::below(name, &path).is_some());
                ensure!(!is_reserved, "a companion can't be called `{path}`, which the grader uses; rename it");
                let other = found.insert(path.clone(), file).filter(|other| found.get(&path) != Some(other));
                ensure!(other.is_none(), "two different companions would both be `{path}`");
                Ok(())
            };
            if !companion.is_dir() {
                let bytes = files::read(companion).context("--companion")?;
                add(name, (companion.metadata()?.permissions().mode(), bytes))?;
                continue;
            }
            let tree = suite::read_folder("--companion", companion, &self.include)?;
            suite::require_self_contained(&tree, companion)?;
            for entry in tree.entries().filter(|entry| !entry.is_dir()) {
                let file = tree.stat(&entry.path, true)?;
                ensure!(
                    file.is_file(),
                    "{} is a link to a folder; put the folder itself there",
                    companion.join(&entry.path).display()
                );
                add(paths::join(&name, &entry.path), (file.mode, tree.read(&entry.path)?))?;
            }
        }
        Ok(found)
    }

    /// Names a companion by its path from the reference's folder, or by its file name if it is elsewhere.
    fn companion_name(&self, companion: &Path, source: Source) -> Result<String> {
        let place = |path: &Path| {
            let path = std::path::absolute(path).ok()?;
            Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?))
        };
        let shown = companion.display();
        let reference = if matches!(source, Source::Machine) { place(&self.reference) } else { Some(PathBuf::new()) };
        let (own, reference) =
            place(companion).zip(reference).with_context(|| format!("can't find --companion {shown}"))?;
        let beside = reference.parent().and_then(|folder| own.strip_prefix(folder).ok());
        ensure!(!reference.starts_with(&own), "--companion {shown} holds the reference; name the files that it needs");
        let name = beside.or(own.file_name().map(Path::new)).and_then(Path::to_str);
        name.map(str::to_owned).with_context(|| format!("the name of --companion {shown} is not UTF-8"))
    }

    fn read_docs(&self, private: &[Digest]) -> Result<Tree> {
        let docs = suite::read_folder("--docs", &self.docs, &self.include)?;
        suite::require_self_contained(&docs, &self.docs)?;
        let shown = self.docs.display();
        ensure!(
            docs.entries().any(|entry| entry.is_file()),
            "--docs {shown} holds no file, so the agent would be told nothing"
        );
        if let Some(copy) = docs.entries().find(|entry| entry.digest.is_some_and(|digest| private.contains(&digest))) {
            bail!(
                "{} in --docs {shown} is the reference itself or a library of it, which the agent must not get",
                copy.path
            );
        }
        let (docs_folder, suite) = (self.docs.canonicalize()?, self.suite.canonicalize()?);
        ensure!(!suite.starts_with(docs_folder), "--docs {shown} holds the suite, which the agent must not get");
        Ok(docs)
    }

    /// Values are written as JSON strings. That is valid YAML, and keeps a hash of digits from being read as a number.
    fn descriptor(&self, program: &str, guarded: &[Digest]) -> String {
        let repository = Some(self.repository.clone().unwrap_or(program.into()));
        let stated = [("repository", &repository), ("commit", &self.commit), ("language", &self.language)];
        let lines = stated.into_iter().filter_map(|(key, value)| Some(format!("{key}: {}\n", json!(value.as_ref()?))));
        let hashes = guarded.iter().map(|digest| format!("- \"{}\"\n", digest.hex()));
        lines.chain(["eval_clean_hashes:\n".into()]).chain(hashes).collect()
    }
}
