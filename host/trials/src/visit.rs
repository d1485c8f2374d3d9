//! A visit finds a ProgramBench task's reference build in fresh containers, and runs a component's probes beside it.
//!
//! ```text
//! trial.json                      the containers, or why there were none
//! form                            `service`, `binary` or `none`
//! located.stdout                  the reference's size, owner, SHA-256 and path
//! header.stdout                   its first bytes
//! NAME.status, .stdout, .stderr   one probe
//! ```

use std::time::Duration;

use futures_util::future::try_join_all;
use programgen_docker::{Container, Exec, Output, Result};
use programgen_record::programbench::{EXECUTABLE, WORKSPACE};
use programgen_tree::{Digest, paths};
use programgen_trial::ContainerRole;
use programgen_trial::plan::{Probe, Vantage};

use crate::{Environment, Runner, TrialEvidence};

/// The reference's path in a sidecar that `import` wrote. In other sidecars, the reference is found by its hash.
const SERVED_REFERENCE: &str = "/opt/oracle/reference/executable";
const NOBODY: &str = "65534:65534";
const MAX_OUTPUT_BYTES: usize = 1 << 20;
/// Writing in place keeps the owner and the mode. A script is also made readable, since it can't run otherwise.
const OVERWRITE: &str = r#"cat >"$1" && { [ "$(head -c 2 "$1")" != '#!' ] || chmod a+r "$1"; }"#;

pub struct SoughtReference<'a> {
    /// The reference's size and digest, if the task's record has them.
    pub recorded: Option<(u64, Digest)>,
    /// The file given to `--oracle-override`, which replaces the reference.
    pub stand_in: Option<&'a [u8]>,
}

struct Visit<'a> {
    sought: SoughtReference<'a>,
    evidence: TrialEvidence,
}

/// Runs the groups of probes in order, and the probes of a group at once. A failure is recorded in the evidence.
pub async fn visit(runner: &dyn Runner, sought: SoughtReference<'_>, groups: &[Vec<Probe>]) -> TrialEvidence {
    let mut visit = Visit { sought, evidence: TrialEvidence::default() };
    let visited = async {
        let environment = runner.start().await?;
        let probed = visit.probe(&environment, groups).await;
        environment.require_left_alone().await.and(probed)
    };
    if let Err(failure) = Box::pin(visited).await {
        visit.evidence.trial.stopped = Some(visit.evidence.stop("", failure));
    }
    visit.evidence
}

impl Visit<'_> {
    async fn probe(&mut self, environment: &Environment, groups: &[Vec<Probe>]) -> Result<()> {
        self.evidence.trial.containers = environment.describe().await?;
        let (form, with_reference) = self.find(environment).await?;
        self.evidence.files.insert("form".into(), format!("{form}\n").into());
        let Some(with_reference) = with_reference else { return Ok(()) };
        let run = |probe: &Probe| {
            let (container, user) = match probe.vantage {
                Vantage::Agent => (environment.main(), environment.user.clone()),
                Vantage::Root => (with_reference, Some("0".into())),
                Vantage::Nobody => (with_reference, Some(NOBODY.into())),
            };
            let exec = shell(&probe.script, &probe.arguments).timeout(Duration::from_secs(probe.max_seconds));
            container.exec(Exec { user, stdin: probe.stdin.clone().map(Into::into), ..exec })
        };
        for group in groups {
            let outputs = try_join_all(group.iter().map(run)).await?;
            group.iter().zip(&outputs).for_each(|(probe, output)| self.keep(&probe.name, output));
        }
        Ok(())
    }

    /// Returns the oracle's form (`service`, `binary` or `none`), and the container that has the reference.
    async fn find<'e>(&mut self, environment: &'e Environment) -> Result<(&'static str, Option<&'e Container>)> {
        let sidecars =
            self.evidence.trial.containers.iter().filter(|container| container.role == ContainerRole::Sidecar);
        let sidecars: Vec<_> = sidecars.filter_map(|container| environment.service(&container.service)).collect();
        for sidecar in &sidecars {
            if self.locate(sidecar, SERVED_REFERENCE).await? {
                return Ok(("service", Some(sidecar)));
            }
        }
        if self.locate(environment.main(), &paths::join(WORKSPACE, EXECUTABLE)).await? {
            return Ok(("binary", Some(environment.main())));
        }
        Ok((if sidecars.is_empty() { "none" } else { "service" }, None))
    }

    /// Returns whether the container has the reference. If it does, `--oracle-override` is written over the reference.
    async fn locate(&mut self, container: &Container, usual_path: &str) -> Result<bool> {
        let Some(path) = self.search(container, usual_path).await? else { return Ok(false) };
        if let Some(build) = self.sought.stand_in {
            let overwrite = shell(OVERWRITE, &[&path]).as_root().stdin(build.to_vec());
            container.require("putting --oracle-override in the reference's place", overwrite).await?;
            self.search(container, &path).await?;
        }
        let header = container.exec(shell(r#"head -c 4096 "$1""#, &[&path]).as_root()).await?;
        self.keep("header", &header);
        Ok(true)
    }

    async fn search(&mut self, container: &Container, usual_path: &str) -> Result<Option<String>> {
        let (size, hex) =
            self.sought.recorded.map(|(size, digest)| (size.to_string(), digest.hex())).unwrap_or_default();
        let output = container.exec(shell(include_str!("locate.sh"), &[usual_path, &size, &hex]).as_root()).await?;
        self.keep("located", &output);
        Ok(String::from_utf8_lossy(&output.stdout).trim_end().splitn(4, ' ').nth(3).map(str::to_owned))
    }

    fn keep(&mut self, name: &str, output: &Output) {
        let status = output.exit_code.map_or("timed out\n".into(), |code| format!("{code}\n"));
        let parts =
            [("status", status.into_bytes()), ("stdout", output.stdout.clone()), ("stderr", output.stderr.clone())];
        self.evidence.files.extend(parts.map(|(ending, bytes)| (format!("{name}.{ending}"), bytes)));
    }
}

fn shell(script: &str, arguments: &[impl AsRef<str>]) -> Exec {
    let command = ["sh", "-c", script, "sh"].into_iter().chain(arguments.iter().map(AsRef::as_ref));
    Exec { max_output: MAX_OUTPUT_BYTES, ..Exec::new(command) }
}
