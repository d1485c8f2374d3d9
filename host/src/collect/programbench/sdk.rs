//! The consumer of an official folder: the steps by which the ProgramBench SDK grades a submission.
//!
//! It builds in one container, commits it, and runs each branch in a fresh one. Unlike the SDK it stays offline and
//! retries nothing, since a retry would hide the flakiness that `rerun` looks for. Reports are left where a Harbor
//! task's grader leaves them, at `verifier/branches/BRANCH/results.xml`.

use std::io;
use std::time::Duration;

use programgen_docker::{
    Container, ContainerSpec, Engine, Exec, Failure, Image, Membership, Output, Provided, Result, Run, VolumeMount,
};
use programgen_tree::{FIXED_MTIME, Tree};
use programgen_trial::{Cause, Network, Phase, Role, Step};

use super::submissions::WORKSPACE;

const COMPILE_LIMIT: Duration = Duration::from_secs(900);
const BRANCH_LIMIT: Duration = Duration::from_secs(3600);
const MAX_REPORT_BYTES: u64 = 128 << 20;
/// The SDK's default number of CPUs, which `pytest -n auto` follows.
const MAX_WORKERS: usize = 10;

const EMPTY_WORKSPACE: &str = "find . -mindepth 1 -maxdepth 1 -exec rm -rf {} +";
/// The names go through `xargs` as they do in the SDK, so that a name which slips past its guard slips past this one.
const PREPARE: &str = r#"
if [ -n "$GUARD" ]; then
  find "$PWD" -type f -exec sha256sum {} + | sed -En "s/^($GUARD)  //p" | xargs -I{} rm -fv {}
fi
rm -f executable || exit
[ -d .git ] && exit 0
for role in AUTHOR COMMITTER; do
  export "GIT_${role}_NAME=gold" "GIT_${role}_EMAIL=gold@local" "GIT_${role}_DATE=2000-01-01T00:00:00Z"
done
git -c init.defaultBranch=gold init -q && git add -A && git -c commit.gpgsign=false commit -q --allow-empty -m gold
"#;
const COMPILE: &str = "chmod +x compile.sh && (./compile.sh) && mv executable /opt/programgen-executable";
const RUN_BRANCH: &str = r"
rm -f executable eval/results.xml results.xml && mv /opt/programgen-executable executable && chmod +x executable || exit
sed -i 's/--timeout-method=thread/--timeout-method=signal/g' eval/run.sh
chmod +x eval/run.sh && ./eval/run.sh
";

pub struct Sdk {
    pub engine: Engine,
    pub image: Image,
    /// Each branch that isn't ignored, with its archive's path in `archives`.
    pub branches: Vec<(String, String)>,
    pub archives: Tree,
    pub guard_hashes: Vec<String>,
    pub allow_network: bool,
}

impl Sdk {
    /// Grades any workspace. `mount` is seen by `compile.sh` alone. Whatever goes wrong is part of the answer.
    pub async fn grade(&self, submission: &Tree, mount: Option<&Provided>) -> Run {
        let mut run = Run::default();
        run.trial.network = if self.allow_network { Network::Online } else { Network::Offline };
        run.trial.engine = Some(self.engine.version().to_string());
        let mut step = Step { verifier: "verifier".into(), ..Step::default() };
        let graded = async {
            match self.compile(submission, mount, &mut run, &mut step).await? {
                Some(compiled) => self.run_branches(&compiled, &mut run, &mut step).await,
                None => Ok(()),
            }
        };
        if let Err(failure) = Box::pin(graded).await {
            step.stopped = Some(run.stop("", failure));
        }
        run.trial.steps.push(step);
        run
    }

    /// The image that holds the built executable, unless the build failed.
    async fn compile(
        &self,
        submission: &Tree,
        mount: Option<&Provided>,
        run: &mut Run,
        step: &mut Step,
    ) -> Result<Option<Image>> {
        let mut spec = self.spec(&self.image);
        if let Some(Provided { files, target }) = mount {
            let volume = self.engine.volume_with(files, &self.image).await?;
            spec.mounts.push(VolumeMount { volume, target: target.clone(), read_only: true });
        }
        let container = self.engine.run(spec).await?;
        let described = container.describe(Role::Agent, "main").await?;
        let networks = described.networks.clone();
        run.trial.containers.push(described);

        let packed = pack(submission)
            .map_err(|error| Failure::new(Cause::HostFailed, format!("could not pack the submission: {error}")))?;
        let unpack = Exec::bash(&format!("{EMPTY_WORKSPACE}; tar -xf -")).stdin(packed);
        container.require("unpacking the submission", unpack).await?;
        let mut prepare = login_shell(PREPARE);
        prepare.env.insert("GUARD".into(), self.guard_hashes.join("|"));
        let prepared = container.require("seeding the workspace's git repository", prepare).await?;

        let built = container.exec(login_shell(COMPILE).timeout(COMPILE_LIMIT)).await?;
        run.files.insert("solution.log".into(), [prepared.combined(), built.combined()].concat());
        step.solution = Some(Phase { networks, ..phase("compile.sh", "solution.log", &built) });
        match built.exit_code {
            Some(0) => container.commit().await.map(Some),
            Some(_) => Ok(None),
            None => Err(timed_out("compile.sh", COMPILE_LIMIT)),
        }
    }

    async fn run_branches(&self, compiled: &Image, run: &mut Run, step: &mut Step) -> Result<()> {
        let tests = step.tests.insert(phase("eval/run.sh", "tests.log", &Output::default()));
        for (branch, path) in &self.branches {
            let archive = self.archives.read_at(path, 0, u64::MAX)?;
            let container = self.start_branch(compiled).await?;
            let described = container.describe(Role::Verifier, branch).await?;
            tests.networks.clone_from(&described.networks);
            run.trial.containers.push(described);
            container.require(&format!("unpacking {path}"), Exec::new(["tar", "-xzf", "-"]).stdin(archive)).await?;

            let output = container.exec(login_shell(RUN_BRANCH).timeout(BRANCH_LIMIT)).await?;
            let log = run.files.entry(tests.log.clone()).or_default();
            log.extend(format!("--- branch {branch}\n").into_bytes().into_iter().chain(output.combined()));
            tests.seconds += output.elapsed.as_secs_f64();
            tests.exit_code = output.exit_code;
            if output.exit_code.is_none() {
                return Err(timed_out(&format!("the branch `{branch}`"), BRANCH_LIMIT));
            }
            let report = container.read_file(&format!("{WORKSPACE}/eval/results.xml"), MAX_REPORT_BYTES).await?;
            run.files.extend(report.map(|xml| (format!("verifier/branches/{branch}/results.xml"), xml)));
        }
        Ok(())
    }

    async fn start_branch(&self, compiled: &Image) -> Result<Container> {
        let mut spec = self.spec(compiled);
        if self.allow_network {
            let network = self.engine.network().await?;
            spec.network = Some(Membership { network, alias: "main".into(), may_go_online: true });
        }
        let container = self.engine.run(spec).await?;
        if self.allow_network {
            container.set_online(true).await?;
        }
        Ok(container)
    }

    fn spec(&self, image: &Image) -> ContainerSpec {
        let workers = std::thread::available_parallelism().map_or(1, usize::from).min(MAX_WORKERS);
        let env = [
            ("PYTEST_ADDOPTS", "--max-worker-restart=4".into()),
            ("PYTEST_XDIST_AUTO_NUM_WORKERS", workers.to_string()),
        ];
        ContainerSpec {
            workdir: Some(WORKSPACE.into()),
            env: env.map(|(name, value)| (name.to_owned(), value)).into(),
            init: true,
            ..ContainerSpec::idle(image)
        }
    }
}

fn login_shell(script: &str) -> Exec {
    Exec::new(["bash", "-lc", script])
}

fn phase(script: &str, log: &str, output: &Output) -> Phase {
    Phase {
        script: format!("{WORKSPACE}/{script}"),
        exit_code: output.exit_code,
        seconds: output.elapsed.as_secs_f64(),
        log: log.into(),
        ..Phase::default()
    }
}

fn timed_out(what: &str, limit: Duration) -> Failure {
    Failure::new(Cause::TimedOut, format!("{what} did not end within the SDK's {} s", limit.as_secs()))
}

/// A tar file for the container's own `tar`, so that the files belong to the image's user, as under the SDK.
fn pack(files: &Tree) -> io::Result<Vec<u8>> {
    files.write_tar(Vec::new(), FIXED_MTIME, |entry| (entry.path.clone(), entry.mode))
}
