//! The flags of `import nl2repo`.

use std::path::PathBuf;

use crate::make::generation::AgentNetwork;

#[derive(Clone, Debug, clap::Args)]
pub struct Import {
    /// The repository that the agent is to rebuild [default: a clone of --repository]
    #[arg(long, value_name = "DIR", required_unless_present = "repository")]
    pub source: Option<PathBuf>,
    /// Where the repository is: a git address, or OWNER/NAME on GitHub
    #[arg(long, value_name = "URL")]
    pub repository: Option<String>,
    /// The commit to clone, or that --source is
    #[arg(long, value_name = "HASH")]
    pub commit: Option<String>,
    /// What the agent is told: a file, or a task's folder from NL2RepoBench
    #[arg(long, value_name = "PATH")]
    pub instruction: PathBuf,
    /// The files and folders to hide and grade with, relative to the source [default: those named like tests]
    #[arg(long, value_name = "PATH", num_args = 1..)]
    pub tests: Vec<String>,
    /// An image with bash, git, the runtime, the test runner and the package's dependencies [default: write one]
    #[arg(long, value_name = "REF")]
    pub base_image: Option<String>,
    /// The image that the written environment starts from [default: the language's official one]
    #[arg(long, value_name = "REF", conflicts_with = "base_image")]
    pub runtime_image: Option<String>,
    /// A further package for the written environment, such as `numpy<2`
    #[arg(long = "dependency", value_name = "PACKAGE", conflicts_with = "base_image")]
    pub dependencies: Vec<String>,
    /// The folder to write the task to
    #[arg(long, value_name = "TASK")]
    pub out: PathBuf,
    /// The package's published name [default: from its manifest]
    #[arg(long, value_name = "NAME")]
    pub package: Option<String>,
    /// The number of tests that the task claims, for `verify` to confirm [default: as measured]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    pub expect_tests: Option<u32>,
    /// The test runner [default: from the manifest and the tests]
    #[arg(long)]
    pub runner: Option<Runner>,
    /// An extra argument for the test runner
    #[arg(long = "runner-arg", value_name = "ARG", allow_hyphen_values = true)]
    pub runner_arguments: Vec<String>,
    /// A bash command that builds and installs a submission, offline [default: as its manifest says]
    #[arg(long, value_name = "COMMAND")]
    pub build_command: Option<String>,
    /// A file or folder of the source to leave out
    #[arg(long, value_name = "PATH")]
    pub exclude: Vec<String>,
    /// A file or folder of the source to take, though it looks like a credential
    #[arg(long, value_name = "PATH")]
    pub include: Vec<String>,
    #[command(flatten)]
    pub network: AgentNetwork,
    /// Replace what an earlier import wrote at --out
    #[arg(long)]
    pub force: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum, serde::Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Runner {
    Pytest,
    Mocha,
    Jest,
    Vitest,
    NodeTest,
    /// Files that print TAP when Node runs them, as with tape
    Tap,
    Go,
    Cargo,
}
