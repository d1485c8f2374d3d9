//! Small builds and containers that test what an engine can do. They need no base image, and so no registry.

use std::time::Duration;

use bollard::errors::Error::DockerContainerWaitError;
use futures_util::StreamExt;
use programgen_tree::Tree;

use crate::{Build, ContainerSpec, Engine, Failure, Image, Membership, Result};

const LIMIT: Duration = Duration::from_secs(120);
/// Only BuildKit has `--chmod`.
const DOCKERFILE: &str = "FROM scratch\nCOPY --chmod=755 exit /programgen-doctor\n";
const PROGRAM: &str = "/programgen-doctor";

/// For each architecture: Docker's name, ELF's number, and machine code for `exit(0)`.
const EXITS: [(&str, u16, &[u8]); 2] = [
    // xor edi, edi; mov eax, 60; syscall
    ("amd64", 62, &[0x31, 0xff, 0xb8, 0x3c, 0, 0, 0, 0x0f, 0x05]),
    // mov x0, 0; mov x8, 93; svc 0
    ("arm64", 183, &[0, 0, 0x80, 0xd2, 0xa8, 0x0b, 0x80, 0xd2, 0x01, 0, 0, 0xd4]),
];

/// An image that has one program, which ends at once.
pub struct Probe {
    engine: Engine,
    program: Option<Vec<u8>>,
    image: Image,
}

impl Probe {
    /// Builds the image, with no `RUN` step.
    pub async fn build(engine: &Engine) -> Result<Self> {
        let known = EXITS.iter().find(|(name, ..)| *name == engine.version().architecture);
        let program = known.map(|(_, machine, code)| executable(*machine, code));
        let image = engine.build(&recipe(DOCKERFILE, program.clone().unwrap_or_default())).await?;
        Ok(Self { engine: engine.clone(), program, image })
    }

    /// Whether there is a program for the engine's architecture.
    pub fn can_run(&self) -> bool {
        self.program.is_some()
    }

    /// Runs the program in a `RUN` step, which has a network as a task's does.
    pub async fn run_step(&self) -> Result<()> {
        let build = recipe(&format!("{DOCKERFILE}RUN [\"{PROGRAM}\"]\n"), self.program.clone().unwrap_or_default());
        self.engine.build(&Build { rebuild: true, ..build }).await.map(drop)
    }

    /// Runs the program in a container with limits, offline or on a private network. Returns the engine's warnings.
    pub async fn run_container(&self, on_network: bool) -> Result<Vec<String>> {
        let run = async {
            let network = if on_network { Some(self.engine.network().await?) } else { None };
            let spec = ContainerSpec {
                command: Some(vec![PROGRAM.into()]),
                cpus: Some(1.0),
                memory_bytes: Some(64 << 20),
                network: network.map(|network| Membership {
                    network,
                    aliases: vec!["main".into()],
                    may_go_online: false,
                    name_server: None,
                }),
                ..ContainerSpec::idle(&self.image)
            };
            let container = self.engine.run(spec).await?;
            match self.engine.docker().wait_container(container.name(), None).boxed().next().await {
                Some(Err(DockerContainerWaitError { code, .. })) => Err(container.ended("the container", code).await),
                Some(Err(error)) => Err(Failure::engine("wait for a container", &error)),
                _ => Ok(container.warnings.clone()),
            }
        };
        self.engine.within(LIMIT, "running a container", run).await
    }
}

fn recipe(dockerfile: &str, program: Vec<u8>) -> Build {
    let files = [("Dockerfile".to_owned(), 0o644, dockerfile.into()), ("exit".to_owned(), 0o755, program)];
    Build { timeout: LIMIT, ..Build::new(Tree::from_files(files)) }
}

/// A static 64-bit ELF file: its header, one segment that maps the whole file, and the code.
fn executable(machine: u16, code: &[u8]) -> Vec<u8> {
    const ADDRESS: u64 = 0x40_0000;
    const HEADER_BYTES: u16 = 64;
    const SEGMENT_BYTES: u16 = 56;
    let code_start = u64::from(HEADER_BYTES + SEGMENT_BYTES);
    let size = code_start + code.len() as u64;
    let mut file = b"\x7fELF\x02\x01\x01\0\0\0\0\0\0\0\0\0".to_vec();
    // An executable, of format version 1.
    file.extend([2, machine, 1, 0].into_iter().flat_map(u16::to_le_bytes));
    // Where the code starts, where the segment is described, and no sections.
    file.extend([ADDRESS + code_start, HEADER_BYTES.into(), 0].into_iter().flat_map(u64::to_le_bytes));
    file.extend([0, 0, HEADER_BYTES, SEGMENT_BYTES, 1, 0, 0, 0].into_iter().flat_map(u16::to_le_bytes));
    // The segment is loaded, and may be read and run.
    file.extend([1, 0b101].into_iter().flat_map(u32::to_le_bytes));
    file.extend([0, ADDRESS, ADDRESS, size, size, 0x1_0000].into_iter().flat_map(u64::to_le_bytes));
    file.extend(code);
    file
}
