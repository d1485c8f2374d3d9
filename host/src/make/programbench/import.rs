//! Makes a task from a program, its documentation and a pytest suite. Nothing runs: `record` does the measuring.

use std::collections::BTreeMap;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use programgen_evidence::files;
use programgen_harbor::CONFIG_FILE;
use programgen_model::Kind;
use programgen_record::Record;
use programgen_record::programbench::{EXECUTABLE, REFERENCE_FOLDER};
use programgen_tree::{Digest, Tree, paths};
use serde_json::json;

use super::suite::{self, Suite};
use super::{ARCHIVE_ENDING, ARCHIVE_FOLDER, CATEGORIES};
use crate::make::generation::{Stage, digests, require_image_name, task_name};

/// The grader's own limits, and some time for its housekeeping.
const COMPILE_SECONDS: usize = 900 + 120;
const BRANCH_SECONDS: usize = 1800;

/// The files that every task gets, each with its template. A file that starts with `#!` is made executable.
const TEMPLATES: &[(&str, &str)] = &[
    (CONFIG_FILE, include_str!("template/task.toml")),
    ("instruction.md", include_str!("template/instruction.md")),
    ("environment/.dockerignore", include_str!("template/agent.dockerignore")),
    ("environment/Dockerfile", include_str!("template/agent.Dockerfile")),
    ("environment/client.py", include_str!("template/client.py")),
    ("environment/docker-compose.yaml", include_str!("template/agent.compose.yaml")),
    ("environment/oracle/Dockerfile", include_str!("template/oracle.Dockerfile")),
    ("environment/oracle/service.py", include_str!("template/service.py")),
    ("tests/Dockerfile", include_str!("template/verifier.Dockerfile")),
    ("tests/docker-compose.yaml", include_str!("template/verifier.compose.yaml")),
    ("tests/grade.py", include_str!("template/grade.py")),
    ("tests/test.sh", include_str!("template/test.sh")),
];

#[derive(Clone, Debug, clap::Args)]
pub struct Import {
    /// The program that the agent is to rebuild, built for the base image
    #[arg(long, value_name = "FILE")]
    pub reference: PathBuf,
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
    /// Ask Harbor to keep the agent offline; the oracle and the verifier always are
    #[arg(long)]
    pub no_network: bool,
    /// Replace what an earlier import wrote at --out
    #[arg(long)]
    pub force: bool,
}

impl Import {
    /// Imports the task, and returns a summary for the user.
    pub fn run(self) -> Result<String> {
        require_image_name(&self.base_image)?;
        let is_hash = |hash: &String| hash.len() >= 7 && hash.bytes().all(|digit| digit.is_ascii_hexdigit());
        ensure!(self.commit.as_ref().is_none_or(is_hash), "--commit takes a hash of at least 7 hex digits");
        let executable = self.read_reference()?;
        let digest = Digest::of(&executable);
        let is_script = executable.starts_with(b"#!");
        let mut build = self.read_companions()?;
        let companions = build.len();
        build.insert(EXECUTABLE.into(), (0o755, executable));
        let build = Tree::from_files(build.into_iter().map(|(name, (mode, bytes))| (name, mode, bytes)));
        let suite = Suite::read(&self.suite, &self.include)?;
        let docs = self.read_docs(digest)?;

        let inputs = [&self.reference, &self.suite, &self.docs].into_iter().chain(&self.companions);
        let stage = Stage::new_task(&self.out, self.force, &inputs.map(PathBuf::as_path).collect::<Vec<_>>())?;
        let program = self.reference.file_name().unwrap_or_default().to_string_lossy();
        let blanks = [
            ("@BASE_IMAGE@", self.base_image.clone()),
            ("@NAME@", task_name(&program)),
            ("@NETWORK@", if self.no_network { "no-network" } else { "public" }.into()),
            ("@REFERENCE_MODE@", if is_script { "0555" } else { "0111" }.into()),
            ("@VERIFIER_SECONDS@", (COMPILE_SECONDS + BRANCH_SECONDS * suite.branches.len()).to_string()),
        ];
        for (path, template) in TEMPLATES {
            let text = blanks.iter().fold((*template).to_owned(), |text, (blank, value)| text.replace(blank, value));
            if text.starts_with("#!") { stage.write_executable(path, text)? } else { stage.write(path, text)? }
        }
        stage.write("tests/task.yaml", self.descriptor(&program, digest))?;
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
        record.source.tree = Some(Digest::of(format!("{}{docs}{}", build.digest(), suite.digest)).to_string());
        (record.source.repository, record.source.commit) = (self.repository.clone(), self.commit.clone());
        record.programbench = Some(super::derive(&stage.tree()?)?);
        stage.commit_task(&mut record)?;
        let branches = suite.branches.keys().map(String::as_str).collect::<Vec<_>>().join(", ");
        Ok(format!(
            "{program}, with {} and the tests of {branches}",
            programgen_model::text::count(companions, "companion")
        ))
    }

    fn read_reference(&self) -> Result<Vec<u8>> {
        let bytes = files::read(&self.reference).context("--reference")?;
        let shown = self.reference.display();
        let first_line = bytes.split(|byte| *byte == b'\n').next().unwrap_or_default();
        match bytes.as_slice() {
            [0x7f, b'E', b'L', b'F', ..] => Ok(bytes),
            [b'#', b'!', ..] if !first_line.ends_with(b"\r") => Ok(bytes),
            [b'#', b'!', ..] | [0xef, 0xbb, 0xbf, b'#', b'!', ..] => {
                bail!("--reference {shown} has a byte-order mark or CRLF line ends, so Linux can't start it")
            }
            _ => bail!("--reference {shown} is neither a Linux executable nor a script that starts with `#!`"),
        }
    }

    /// Reads each companion's mode and bytes, by its path from the executable's folder. Links are followed.
    fn read_companions(&self) -> Result<BTreeMap<String, (u32, Vec<u8>)>> {
        let mut found = BTreeMap::new();
        for companion in &self.companions {
            let name = self.companion_name(companion)?;
            let mut add = |path: String, file| {
                let is_reserved = [EXECUTABLE, "compile.sh"].iter().any(|name| paths::below(name, &path).is_some());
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
    fn companion_name(&self, companion: &Path) -> Result<String> {
        let place = |path: &Path| {
            let path = std::path::absolute(path).ok()?;
            Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?))
        };
        let shown = companion.display();
        let (own, reference) =
            place(companion).zip(place(&self.reference)).with_context(|| format!("can't find --companion {shown}"))?;
        let beside = reference.parent().and_then(|folder| own.strip_prefix(folder).ok());
        ensure!(!reference.starts_with(&own), "--companion {shown} holds the reference; name the files that it needs");
        let name = beside.or(own.file_name().map(Path::new)).and_then(Path::to_str);
        name.map(str::to_owned).with_context(|| format!("the name of --companion {shown} is not UTF-8"))
    }

    fn read_docs(&self, reference: Digest) -> Result<Tree> {
        let docs = suite::read_folder("--docs", &self.docs, &self.include)?;
        suite::require_self_contained(&docs, &self.docs)?;
        let shown = self.docs.display();
        ensure!(
            docs.entries().any(|entry| entry.is_file()),
            "--docs {shown} holds no file, so the agent would be told nothing"
        );
        if let Some(copy) = docs.entries().find(|entry| entry.digest == Some(reference)) {
            bail!("{} in --docs {shown} is the reference itself, which the agent must not get", copy.path);
        }
        let (docs_folder, suite) = (self.docs.canonicalize()?, self.suite.canonicalize()?);
        ensure!(!suite.starts_with(docs_folder), "--docs {shown} holds the suite, which the agent must not get");
        Ok(docs)
    }

    /// Values are written as JSON strings. That is valid YAML, and keeps a hash of digits from being read as a number.
    fn descriptor(&self, program: &str, reference: Digest) -> String {
        let repository = Some(self.repository.clone().unwrap_or(program.into()));
        let stated = [("repository", &repository), ("commit", &self.commit), ("language", &self.language)];
        let lines = stated.into_iter().filter_map(|(key, value)| Some(format!("{key}: {}\n", json!(value.as_ref()?))));
        format!("{}eval_clean_hashes:\n- \"{}\"\n", lines.collect::<String>(), reference.hex())
    }
}
