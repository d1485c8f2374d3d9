//! Runs an official ProgramBench folder, by the steps with which the ProgramBench SDK grades a submission.
//!
//! It builds in one container, commits it, and runs each branch in a fresh one. Unlike the SDK it stays offline and
//! retries nothing, since a retry would hide the flakiness that `rerun` looks for. Reports are left where a Harbor
//! task's grader leaves them, at `verifier/branches/BRANCH/results.xml`.

use std::time::Duration;

use futures_util::future::LocalBoxFuture;
use programgen_docker::{
    Bases, Container, ContainerSpec, Engine, Exec, Failure, Image, Membership, Output, Result, VolumeMount,
};
use programgen_record::programbench::WORKSPACE;
use programgen_tree::Tree;
use programgen_trial::{ActionRun, Cause, ContainerRole, Network, Phase, Step};

use crate::footprint::{Store, Tracker};
use crate::{Action, Agent, Environment, Halted, Provided, Runner, Submission, TrialEvidence, placing};

const COMPILE_LIMIT: Duration = Duration::from_secs(900);
const BRANCH_LIMIT: Duration = Duration::from_secs(3600);
const MAX_REPORT_BYTES: u64 = 128 << 20;
/// The SDK's default number of CPUs, which `pytest -n auto` follows.
const MAX_WORKERS: usize = 10;

const EMPTY_WORKSPACE: &str = "find . -mindepth 1 -maxdepth 1 -exec rm -rf {} +";
/// Prepares the workspace. Like the SDK, it passes names through `xargs`, so the same names slip past the hash guard.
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

pub struct OfficialRunner {
    pub engine: Engine,
    pub image_name: String,
    /// If this is an error, no trial can run, but the image can still be indexed.
    pub suite: Result<OfficialSuite>,
    /// The tree that has the branches' archives.
    pub archives: Tree,
    pub allow_network: bool,
}

#[derive(Clone, serde::Deserialize)]
pub struct OfficialSuite {
    /// Each branch that isn't ignored, with its archive's path.
    pub branches: Vec<(String, String)>,
    pub guard_hashes: Vec<String>,
}

impl Runner for OfficialRunner {
    fn agent(&self) -> LocalBoxFuture<'_, Result<Agent>> {
        Box::pin(async {
            let image = self.engine.image(&self.image_name).await?;
            Ok(Agent { users: vec![image.user.clone()], workdir: image.workdir.clone(), image })
        })
    }

    fn start(&self) -> LocalBoxFuture<'_, Result<Environment>> {
        Box::pin(async {
            let spec =
                ContainerSpec { workdir: Some(WORKSPACE.into()), ..ContainerSpec::idle(&self.agent().await?.image) };
            Ok(Environment::alone(self.engine.run(spec).await?))
        })
    }

    fn start_and_halt(&self, _: Option<programgen_downloads::Session>) -> LocalBoxFuture<'_, Result<Option<Halted>>> {
        Box::pin(async { Ok(None) })
    }

    /// The actions start in an emptied workspace. Only `compile.sh` sees the submission's mount.
    fn run<'a>(&'a self, submission: &'a Submission) -> LocalBoxFuture<'a, TrialEvidence> {
        Box::pin(async {
            let (suite, image) =
                match async { Ok::<_, Failure>((self.suite.clone()?, self.agent().await?.image)) }.await {
                    Ok(ready) => ready,
                    Err(failure) => return failure.into(),
                };
            let mut evidence = TrialEvidence::default();
            evidence.trial.network = if self.allow_network { Network::Online } else { Network::Offline };
            evidence.trial.engine = Some(self.engine.version().to_string());
            let mut step = Step { verifier: "verifier".into(), ..Step::default() };
            let graded = async {
                match self.compile(&suite, &image, submission, &mut evidence, &mut step).await? {
                    Some(compiled) => self.run_branches(&suite, &compiled, &mut evidence, &mut step).await,
                    None => Ok(()),
                }
            };
            if let Err(failure) = Box::pin(graded).await {
                step.stopped = Some(evidence.stop("", failure));
            }
            evidence.trial.steps.push(step);
            evidence
        })
    }

    fn bases(&self) -> Bases {
        Bases { names: [self.image_name.clone()].into(), incomplete: false }
    }
}

impl OfficialRunner {
    /// Runs the actions and `compile.sh`. Returns an image with the built executable, or `None` if the build failed.
    async fn compile(
        &self,
        suite: &OfficialSuite,
        image: &Image,
        submission: &Submission,
        evidence: &mut TrialEvidence,
        step: &mut Step,
    ) -> Result<Option<Image>> {
        let mut spec = self.spec(image);
        if let Some(Provided { files, target }) = &submission.mount {
            let volume = self.engine.volume_with(files, image).await?;
            spec.mounts.push(VolumeMount { volume, target: target.clone(), read_only: true });
        }
        let container = self.engine.run(spec).await?;
        let described = container.describe(ContainerRole::Agent, "main").await?;
        let networks = described.networks.clone();
        evidence.trial.containers.push(described);

        container.exec(Exec::bash(EMPTY_WORKSPACE)).await?;
        let tracker = if submission.footprint { Some(Tracker::begin(&container).await) } else { None };
        let mut log = Vec::new();
        for action in &submission.actions {
            let output = perform(&container, action).await?;
            log.extend(output.combined());
            step.actions.push(ActionRun {
                exit_code: output.exit_code,
                seconds: output.elapsed.as_secs_f64(),
                from_snapshot: false,
                incomplete: action.is_on_files() && !output.succeeded(),
            });
            output.exit_code.ok_or_else(|| timed_out("the planned script", COMPILE_LIMIT))?;
        }
        if let Some(tracker) = tracker {
            let tracker = Tracker::with_changes(tracker, &container).await;
            evidence.footprints.push(Tracker::capture(tracker, &container, &Store::default(), 0, None).await);
        }

        let mut prepare = login_shell(PREPARE);
        prepare.env.insert("GUARD".into(), suite.guard_hashes.join("|"));
        let prepared = container.require("seeding the workspace's git repository", prepare).await?;
        let built = container.exec(login_shell(COMPILE).timeout(COMPILE_LIMIT)).await?;
        evidence.files.insert("solution.log".into(), [log, prepared.combined(), built.combined()].concat());
        step.solution = Some(Phase { networks, ..phase("compile.sh", "solution.log", &built) });
        match built.exit_code {
            Some(0) => container.commit().await.map(Some),
            Some(_) => Ok(None),
            None => Err(timed_out("compile.sh", COMPILE_LIMIT)),
        }
    }

    async fn run_branches(
        &self,
        suite: &OfficialSuite,
        compiled: &Image,
        evidence: &mut TrialEvidence,
        step: &mut Step,
    ) -> Result<()> {
        let tests = step.tests.insert(phase("eval/run.sh", "tests.log", &Output::default()));
        for (branch, path) in &suite.branches {
            let archive = self.archives.read_at(path, 0, u64::MAX)?;
            let container = self.start_branch(compiled).await?;
            let described = container.describe(ContainerRole::Verifier, branch).await?;
            tests.networks.clone_from(&described.networks);
            evidence.trial.containers.push(described);
            container.require(&format!("unpacking {path}"), Exec::new(["tar", "-xzf", "-"]).stdin(archive)).await?;

            let output = container.exec(login_shell(RUN_BRANCH).timeout(BRANCH_LIMIT)).await?;
            let log = evidence.files.entry(tests.log.clone()).or_default();
            log.extend(format!("--- branch {branch}\n").into_bytes().into_iter().chain(output.combined()));
            tests.seconds += output.elapsed.as_secs_f64();
            tests.exit_code = output.exit_code;
            if output.exit_code.is_none() {
                return Err(timed_out(&format!("the branch `{branch}`"), BRANCH_LIMIT));
            }
            let report = container.read_file(&format!("{WORKSPACE}/eval/results.xml"), MAX_REPORT_BYTES).await?;
            evidence.files.extend(report.map(|xml| (format!("verifier/branches/{branch}/results.xml"), xml)));
        }
        Ok(())
    }

    async fn start_branch(&self, compiled: &Image) -> Result<Container> {
        let mut spec = self.spec(compiled);
        if self.allow_network {
            let network = self.engine.network().await?;
            spec.network =
                Some(Membership { network, aliases: vec!["main".into()], may_go_online: true, name_server: None });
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

async fn perform(container: &Container, action: &Action) -> Result<Output> {
    match action {
        Action::Solution => Err(Failure::new(Cause::NoSolution, "an official ProgramBench folder has no solution")),
        Action::Run(script) => container.exec(Exec::bash(script).timeout(COMPILE_LIMIT)).await,
        Action::Remove(paths) => container.exec(Exec::bash(&placing::removal(paths))).await,
        Action::Place(files) => {
            let script = placing::stage(container, files).await?.unwrap_or_default();
            let output = container.require("unpacking the submission", Exec::bash(&script)).await?;
            placing::unstage(container).await.map(|()| output)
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
