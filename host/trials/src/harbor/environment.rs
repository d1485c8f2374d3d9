//! A started environment: the service `main` and its sidecars.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use programgen_docker::{
    Container, ContainerSpec, Exec, Failure, Membership, Patience, Result, VolumeMount, idle_command,
    require_services_left_alone,
};
use programgen_dockerfiles::compose::Condition;
use programgen_harbor::{Healthcheck, MAIN_SERVICE, NetworkMode, duration};
use programgen_tree::Tree;
use programgen_trial::{Attachment, ContainerRole, Network};

use super::project::{Member, Project};
use super::startup::{self, Clock};
use super::{HarborRunner, uploads};
use crate::Provided;
use crate::snapshots::Snapshot;

/// Its containers, network and volumes are removed when it drops.
pub struct Environment {
    main: Container,
    sidecars: BTreeMap<String, Container>,
    role: ContainerRole,
    workdir: Option<String>,
    online: bool,
    /// The user that [`Environment::bash`] runs as. `None` means the image's user.
    pub user: Option<String>,
}

impl Environment {
    /// An agent's container that has no sidecars.
    pub(crate) fn alone(main: Container) -> Self {
        Self { main, sidecars: BTreeMap::new(), role: ContainerRole::Agent, workdir: None, online: false, user: None }
    }

    pub(super) async fn start(
        runner: &HarborRunner,
        container: &programgen_harbor::Container,
        role: ContainerRole,
        mount: Option<&Provided>,
        network: Network,
        from: Option<&Snapshot>,
    ) -> Result<Self> {
        let project = runner.project(container).await?;
        let config = &container.config;
        let online = network == Network::Online && config.network.mode != NetworkMode::NoNetwork;
        let mut specs = specs(runner, project, config, mount, network != Network::Offline).await?;
        if let (Some(snapshot), [main]) = (from, specs.as_mut_slice()) {
            main.image = snapshot.image.clone();
            main.hostname.clone_from(&snapshot.hostname);
        }
        runner.say("starting containers");
        let up = bring_up(runner, project, specs, role, online);
        let (mut sidecars, clock) =
            runner.engine.within(duration(config.build_timeout_sec), "starting the environment", up).await?;
        let main = sidecars.remove(MAIN_SERVICE).ok_or_else(|| Failure::invalid("no service `main`"))?;
        let workdir = config.workdir.clone().filter(|workdir| !workdir.is_empty());
        let environment = Self { main, sidecars, role, workdir, online, user: None };
        if container.upload_folder && from.is_none() {
            environment.upload_to_workdir(&runner.task.subtree(&container.folder)?).await?;
        }
        environment.let_programs_run(project, clock).await?;
        Ok(environment)
    }

    /// Gives the services' own programs time to do their work.
    async fn let_programs_run(&self, project: &Project, clock: Clock) -> Result<()> {
        for member in project.members.iter().filter(|member| member.needs_time()) {
            match self.sidecars.get(&member.name) {
                Some(sidecar) => startup::settle(sidecar, clock.after(startup::FOR_SIDECARS)).await?,
                None => {
                    startup::settle(&self.main, clock.after(startup::UNTIL_SCRIPTS)).await?;
                    self.main.require_running(&title(MAIN_SERVICE)).await.map_err(with_hint_on_logs)?;
                }
            }
        }
        Ok(())
    }

    pub fn main(&self) -> &Container {
        &self.main
    }

    /// A service's container, `main` included.
    pub fn service(&self, name: &str) -> Option<&Container> {
        if name == MAIN_SERVICE { Some(&self.main) } else { self.sidecars.get(name) }
    }

    /// The folder in which commands run.
    pub fn workdir(&self) -> &str {
        self.workdir.as_ref().or(self.main.spec.workdir.as_ref()).unwrap_or(&self.main.image().workdir)
    }

    /// A command for [`Environment::main`] as Harbor would run it: under `bash -c`, in the working directory.
    pub fn bash(&self, script: &str) -> Exec {
        Exec { user: self.user.clone(), workdir: self.workdir.clone(), ..Exec::bash(script) }
    }

    pub async fn upload_to_workdir(&self, files: &Tree) -> Result<()> {
        self.main.upload(files, self.workdir()).await
    }

    /// Describes the containers as the engine sees them, `main` first.
    pub async fn describe(&self) -> Result<Vec<programgen_trial::Container>> {
        let mut described = vec![self.main.describe(self.role, MAIN_SERVICE).await?];
        for (name, sidecar) in &self.sidecars {
            described.push(sidecar.describe(ContainerRole::Sidecar, name).await?);
        }
        Ok(described)
    }

    /// The networks that any of its containers is on now.
    pub async fn networks(&self) -> Result<Vec<Attachment>> {
        let mut networks = self.main.networks().await?;
        for sidecar in self.sidecars.values() {
            networks.extend(sidecar.networks().await?);
        }
        networks.sort();
        networks.dedup();
        Ok(networks)
    }

    pub(super) async fn set_online(&mut self, online: bool) -> Result<()> {
        if online != self.online {
            let members: Vec<_> = self.sidecars.values().chain([&self.main]).collect();
            for container in members {
                if container.spec.network.is_some() {
                    container.set_online(online).await?;
                }
            }
            self.online = online;
        }
        Ok(())
    }

    pub(super) async fn check_health(&self, check: Option<&Healthcheck>) -> Result<()> {
        let Some(check) = check else { return Ok(()) };
        let patience = Patience {
            exec: self.bash(&check.command).timeout(duration(check.timeout_sec.max(1.0))),
            interval: duration(check.interval_sec),
            start_period: duration(check.start_period_sec),
            retries: check.retries.clamp(1, u32::MAX.into()) as u32,
        };
        let waited = patience.wait(&self.main, &title(MAIN_SERVICE)).await;
        self.require_left_alone().await.and(waited)
    }

    /// Fails if a sidecar was stopped from outside. `main` needs no such check, since each command in it notices.
    pub async fn require_left_alone(&self) -> Result<()> {
        require_services_left_alone(&self.sidecars).await
    }

    /// Runs housekeeping as root.
    pub(super) async fn tidy(&self, what: &str, script: &str) -> Result<()> {
        self.main.require(what, Exec::bash(script).as_root()).await.map(drop)
    }
}

async fn specs(
    runner: &HarborRunner,
    project: &Project,
    config: &programgen_harbor::Environment,
    provided: Option<&Provided>,
    may_go_online: bool,
) -> Result<Vec<ContainerSpec>> {
    let connected: Vec<_> = project.members.iter().filter(|member| !member.service.isolated).collect();
    let needs_network = match connected.as_slice() {
        [] => false,
        [alone] => may_go_online || alone.runs_a_program() || runner.asks_for_address(),
        _ => true,
    };
    let network = if needs_network { Some(runner.engine.network().await?) } else { None };
    let mut named = BTreeMap::new();
    let mut specs = Vec::new();
    for Member { name, service, image } in &project.members {
        let mut mounts = Vec::new();
        for used in &service.volumes {
            let volume = match used.name.as_ref().and_then(|name| named.get(name)) {
                Some(known) => Clone::clone(known),
                None => runner.engine.volume().await?,
            };
            named.extend(used.name.clone().map(|name| (name, volume.clone())));
            mounts.push(VolumeMount { volume, target: used.target.clone(), read_only: used.read_only });
        }
        let membership = |network| Membership { network, alias: name.clone(), may_go_online };
        let mut spec = ContainerSpec {
            entrypoint: service.entrypoint.clone(),
            command: service.command.clone(),
            user: service.user.clone(),
            workdir: service.workdir.clone(),
            hostname: service.hostname.clone(),
            env: service.env.clone(),
            init: service.init,
            mounts,
            network: network.clone().filter(|_| !service.isolated).map(membership),
            ..ContainerSpec::idle(image)
        };
        if name == MAIN_SERVICE {
            spec.command.get_or_insert_with(idle_command);
            spec.env.extend(project.env.clone());
            spec.cpus = config.cpus.filter(|cpus| *cpus > 0.0);
            let megabytes = config.memory_mb.and_then(|size| u64::try_from(size).ok()).filter(|size| *size > 0);
            spec.memory_bytes = megabytes.map(|size| size.saturating_mul(1 << 20));
            if let Some(Provided { files, target }) = provided {
                let volume = runner.engine.volume_with(files, image).await?;
                spec.mounts.push(VolumeMount { volume, target: target.clone(), read_only: true });
            }
        }
        specs.push(spec);
    }
    Ok(specs)
}

/// Starts each service once its dependencies allow, then waits for all, as `docker compose up --wait` does.
async fn bring_up(
    runner: &HarborRunner,
    project: &Project,
    specs: Vec<ContainerSpec>,
    role: ContainerRole,
    online: bool,
) -> Result<(BTreeMap<String, Container>, Clock)> {
    // A separate verifier has no /logs/agent, and its /logs/artifacts is made when the artifacts are restored.
    let logs = uploads::open_folders(if role == ContainerRole::Agent {
        &["agent", "artifacts", "verifier"]
    } else {
        &["verifier"]
    });
    let mut started = BTreeMap::new();
    let mut awaited = BTreeMap::new();
    let mut slowest_start = Duration::ZERO;
    for (member, spec) in project.members.iter().zip(specs) {
        let container = runner.engine.create(spec).await?;
        // Harbor makes /logs after the start. If no program runs that could notice, making it now is quicker.
        if member.name == MAIN_SERVICE && !member.runs_a_program() {
            container.upload(&logs, "/logs").await?;
        }
        if online && container.spec.network.is_some() {
            container.set_online(true).await?;
        }
        for (name, condition) in &member.service.depends_on {
            if *condition != Condition::Started && awaited.insert(name, *condition) != Some(*condition) {
                wait(project, &started, name, *condition).await?;
            }
        }
        let asked = Instant::now();
        container.start().await?;
        slowest_start = slowest_start.max(asked.elapsed());
        started.insert(member.name.clone(), container);
    }
    let clock = Clock::start(slowest_start);
    let mut rest: Vec<_> = project.members.iter().filter(|member| !awaited.contains_key(&member.name)).collect();
    // Compose looks at all services at once. Those with no health check come first, so that a long wait can't make us
    // see an exit that Compose would miss.
    rest.sort_by_key(|member| (member.has_health_check(), member.name == MAIN_SERVICE));
    for member in rest {
        if let Some(container) = started.get(&member.name).filter(|_| member.needs_time()) {
            startup::settle(container, clock.first_look()).await?;
        }
        wait(project, &started, &member.name, Condition::Started).await.map_err(with_hint_on_logs)?;
    }
    if let (true, Some(main)) = (project.main()?.runs_a_program(), started.get(MAIN_SERVICE)) {
        startup::settle(main, clock.after(startup::UNTIL_LOGS)).await?;
        main.upload(&logs, "/logs").await?;
    }
    Ok((started, clock))
}

fn with_hint_on_logs(failure: Failure) -> Failure {
    if !String::from_utf8_lossy(&failure.output).contains("/logs") {
        return failure;
    }
    Failure { message: format!("{failure}; as under Harbor, /logs is made only after the start"), ..failure }
}

async fn wait(project: &Project, started: &BTreeMap<String, Container>, name: &str, until: Condition) -> Result<()> {
    let member = project.members.iter().find(|member| member.name == name);
    let (Some(member), Some(container)) = (member, started.get(name)) else { return Ok(()) };
    match (until, member.service.health.over(&member.image.health)) {
        (Condition::Completed, _) => loop {
            match container.exit_code().await? {
                Some(0) => return Ok(()),
                Some(code) => return Err(container.ended(&title(name), code).await),
                None => tokio::time::sleep(Duration::from_millis(100)).await,
            }
        },
        (_, Some(patience)) => {
            let waited = patience.wait(container, &title(name)).await;
            require_services_left_alone(started).await.and(waited)
        }
        (Condition::Started, None) => container.require_running(&title(name)).await,
        (Condition::Healthy, None) => {
            Err(Failure::invalid(format!("a service waits for `{name}` to be healthy, but it has no health check")))
        }
    }
}

fn title(service: &str) -> String {
    if service == MAIN_SERVICE { "the container".into() } else { format!("the service `{service}`") }
}
