//! `oracle`: queries the oracle as the agent's user, tries to read the reference, and keeps what each command gave.
//!
//! ```text
//! raw/oracle/
//!   trial.json                      the containers, or why there were none
//!   form                            `service`, `binary` or `none`
//!   NAME.status, .stdout, .stderr   one command
//! ```

use std::collections::BTreeSet;
use std::time::Duration;

use futures_util::future::try_join_all;
use programgen_docker::{Container, ContainerSpec, Exec, Output, Result, Run};
use programgen_harbor::{CONFIG_FILE, MAIN_SERVICE};
use programgen_record::programbench::{EXECUTABLE, REFERENCE_FOLDER};
use programgen_tree::{Entry, paths};
use programgen_trial::Role;

use super::Collection;
use super::programbench::submissions::WORKSPACE;
use crate::subject;

const FOLDER: &str = "raw/oracle";
/// Where a sidecar that `import` wrote has the reference. In any other it is found by its hash.
const SERVED_REFERENCE: &str = "/opt/oracle/reference/executable";
/// Nearly every program answers one of these at once, with a usage error if nothing else.
const QUERIES: [&str; 3] = ["--help", "--version", "--no-such-option"];
/// Longer than the client waits for the service to start and to answer.
const QUERY_LIMIT: Duration = Duration::from_secs(60);
const SCAN_LIMIT: Duration = Duration::from_secs(600);
const MAX_OUTPUT_BYTES: usize = 1 << 20;

const IN_EMPTY_FOLDER: &str = r#"cd "$(mktemp -d)" && exec "$@""#;
/// As the service runs it: an ordinary user, with only the variables that it promises.
const AS_SERVED: &str = r#"cd "$(mktemp -d)" && exec timeout 10 env -i HOME="$PWD" TMPDIR="$PWD" PATH=/usr/local/bin:/usr/bin:/bin LANG=C LC_ALL=C "$@""#;
const NOBODY: &str = "65534:65534";
/// Writing in place keeps the owner and the mode. Only a script has to be readable.
const OVERWRITE: &str = r#"cat >"$1" && { [ "$(head -c 2 "$1")" != '#!' ] || chmod a+r "$1"; }"#;
const PLACE_PROBE: &str = r#"mv "$1" "$1.original" && cat >"$1" && chmod 755 "$1""#;

/// The agent's container, and what is kept of the commands run for it.
struct Visit<'a> {
    collection: &'a Collection<'a>,
    agent: &'a Container,
    user: Option<String>,
    run: &'a mut Run,
}

/// The reference in a container.
struct Located {
    size: String,
    path: String,
}

impl Collection<'_> {
    pub(super) async fn oracle(&self) -> anyhow::Result<()> {
        let mut run = Run::default();
        if let Err(failure) = Box::pin(self.visit_oracle(&mut run)).await {
            run.trial.stopped = Some(run.stop("", failure));
        }
        let keep = |(path, bytes): (String, Vec<u8>)| self.evidence.write(&paths::join(FOLDER, &path), bytes).map(drop);
        run.into_files().into_iter().try_for_each(keep)
    }

    async fn visit_oracle(&self, run: &mut Run) -> Result<()> {
        if !self.task.tree().is_file(CONFIG_FILE) {
            let spec = ContainerSpec::idle(&self.official_image().await?);
            let agent =
                self.host.engine().await?.run(ContainerSpec { workdir: Some(WORKSPACE.into()), ..spec }).await?;
            run.trial.containers.push(agent.describe(Role::Agent, MAIN_SERVICE).await?);
            return Visit { collection: self, agent: &agent, user: None, run }.binary("none").await;
        }
        let environment = self.runner().await?.start(None).await?;
        run.trial.containers = environment.describe().await?;
        let sidecars = run.trial.containers.iter().filter(|container| container.role == Role::Sidecar);
        let sidecars: Vec<_> = sidecars.filter_map(|container| environment.service(&container.service)).collect();
        let mut visit = Visit { collection: self, agent: environment.main(), user: environment.user.clone(), run };
        for sidecar in &sidecars {
            if let Some(located) = visit.locate(sidecar, SERVED_REFERENCE).await? {
                let visited = visit.service(sidecar, &located).await;
                return environment.require_left_alone().await.and(visited);
            }
        }
        visit.binary(if sidecars.is_empty() { "none" } else { "service" }).await
    }

    /// The files of the record and the tests, as they are before any container has run.
    fn hidden_files(&self) -> Vec<Entry> {
        let (task, evidence) = (self.task.tree(), self.evidence.tree());
        let record = subject::generation(task, &evidence);
        let is_hidden =
            |entry: &&Entry| entry.path.ends_with(".tar.gz") || paths::file_name(&entry.path) == "tests.json";
        let tests = task.entries().chain(evidence.below(subject::BLOBS, None)).filter(is_hidden);
        tests.chain(record.get(programgen_record::FILE)).cloned().collect()
    }
}

impl Visit<'_> {
    /// A sidecar serves the reference. Real queries come first, since the probe then takes the reference's place.
    async fn service(&mut self, sidecar: &Container, reference: &Located) -> Result<()> {
        self.run.files.insert("form".into(), b"service\n".into());
        let path = reference.path.as_str();
        let mut commands = vec![
            ("client".to_owned(), self.agent, self.as_agent("command -v oracle", &[])),
            ("self".to_owned(), self.agent, self.as_agent(IN_EMPTY_FOLDER, &["oracle", path])),
        ];
        for query in QUERIES {
            let asked = self.as_agent(IN_EMPTY_FOLDER, &["env", "LANG=C", "LC_ALL=C", "oracle", query]);
            let direct = Exec { user: Some(NOBODY.into()), ..shell(AS_SERVED, &[path, query]) };
            commands.extend(three_runs(query, (self.agent, asked), (sidecar, direct)));
        }
        self.keep_all(commands).await?;

        let place = shell(PLACE_PROBE, &[path]).as_root().stdin(include_str!("probe.sh"));
        sidecar.require("putting the probe in the reference's place", place).await?;
        self.keep("probe", self.agent, self.as_agent(include_str!("ask-probe.sh"), &[])).await?;
        self.scan(reference).await
    }

    /// The reference may be an execute-only file in the agent's own container. `otherwise` is the form if it isn't.
    async fn binary(&mut self, otherwise: &str) -> Result<()> {
        let located = self.locate(self.agent, &paths::join(WORKSPACE, EXECUTABLE)).await?;
        self.run
            .files
            .insert("form".into(), format!("{}\n", if located.is_some() { "binary" } else { otherwise }).into());
        let Some(reference) = located else { return Ok(()) };
        let path = reference.path.as_str();
        let mut commands = vec![
            ("user".to_owned(), self.agent, self.as_agent("id -u", &[])),
            ("open".to_owned(), self.agent, self.as_agent(r#"head -c 1 "$1""#, &[path])),
        ];
        for query in QUERIES {
            let direct = shell(AS_SERVED, &[path, query]).as_root();
            commands.extend(three_runs(
                query,
                (self.agent, self.as_agent(AS_SERVED, &[path, query])),
                (self.agent, direct),
            ));
        }
        self.keep_all(commands).await?;
        self.scan(&reference).await
    }

    /// Finds the reference, and puts the build of `--oracle-override` in its place.
    async fn locate(&mut self, container: &Container, usual_path: &str) -> Result<Option<Located>> {
        let Collection { task, evidence, settings, .. } = self.collection;
        let record = subject::generation(task.tree(), &evidence.tree());
        let recorded = record.stat(&paths::join(REFERENCE_FOLDER, EXECUTABLE), true).ok();
        let (size, hex) =
            recorded.and_then(|entry| Some((entry.size.to_string(), entry.digest?.hex()))).unwrap_or_default();
        let search = |path: &str| shell(include_str!("locate.sh"), &[path, &size, &hex]).as_root().timeout(SCAN_LIMIT);
        let Some(mut located) = Located::parse(&self.keep("located", container, search(usual_path)).await?) else {
            return Ok(None);
        };
        if let Some(build) = &settings.oracle_override {
            let overwrite = shell(OVERWRITE, &[&located.path]).as_root().stdin(build.to_vec());
            container.require("putting --oracle-override in the reference's place", overwrite).await?;
            located = Located::parse(&self.keep("located", container, search(&located.path)).await?).unwrap_or(located);
        }
        self.keep("header", container, shell(r#"head -c 4096 "$1""#, &[&located.path]).as_root()).await?;
        Ok(Some(located))
    }

    /// Has the agent hash every file that it can read and that has the size of one that it must not.
    async fn scan(&mut self, reference: &Located) -> Result<()> {
        let hidden = self.collection.hidden_files();
        let sizes: BTreeSet<String> = hidden.iter().map(|entry| entry.size.to_string()).collect();
        let sizes: Vec<&str> = sizes.iter().chain([&reference.size]).map(String::as_str).collect();
        self.keep("scan", self.agent, self.as_agent(include_str!("scan.sh"), &sizes).timeout(SCAN_LIMIT))
            .await
            .map(drop)
    }

    fn as_agent(&self, script: &str, arguments: &[&str]) -> Exec {
        Exec { user: self.user.clone(), ..shell(script, arguments) }
    }

    async fn keep(&mut self, name: &str, container: &Container, exec: Exec) -> Result<Output> {
        let output = container.exec(exec).await?;
        self.insert(name, &output);
        Ok(output)
    }

    async fn keep_all(&mut self, commands: Vec<(String, &Container, Exec)>) -> Result<()> {
        let outputs = try_join_all(commands.iter().map(|(_, container, exec)| container.exec(exec.clone()))).await?;
        commands.iter().zip(&outputs).for_each(|((name, ..), output)| self.insert(name, output));
        Ok(())
    }

    fn insert(&mut self, name: &str, output: &Output) {
        let status = output.exit_code.map_or("timed out\n".into(), |code| format!("{code}\n"));
        let parts =
            [("status", status.into_bytes()), ("stdout", output.stdout.clone()), ("stderr", output.stderr.clone())];
        self.run.files.extend(parts.map(|(ending, bytes)| (format!("{name}.{ending}"), bytes)));
    }
}

impl Located {
    fn parse(output: &Output) -> Option<Self> {
        let line = str::from_utf8(&output.stdout).ok()?.trim_end();
        let [size, _owner, _hex, path] = line.splitn(4, ' ').collect::<Vec<_>>()[..] else { return None };
        Some(Self { size: size.parse::<u64>().ok()?.to_string(), path: path.into() })
    }
}

/// The reference runs twice, which shows what part of its answer varies anyway.
fn three_runs<'a>(
    query: &str,
    asked: (&'a Container, Exec),
    direct: (&'a Container, Exec),
) -> [(String, &'a Container, Exec); 3] {
    let runs = [("agent", asked), ("direct", direct.clone()), ("again", direct)];
    runs.map(|(name, (container, exec))| (format!("queries/{query}/{name}"), container, exec))
}

fn shell(script: &str, arguments: &[&str]) -> Exec {
    let command = ["sh", "-c", script, "sh"].into_iter().chain(arguments.iter().copied());
    Exec { max_output: MAX_OUTPUT_BYTES, ..Exec::new(command).timeout(QUERY_LIMIT) }
}
