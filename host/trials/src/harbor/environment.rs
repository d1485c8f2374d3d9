//! A started environment: the service `main` and its sidecars.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::sync::Arc;
use std::time::{Duration, Instant};

use programgen_docker::{Container, ContainerSpec, Exec, Failure, Patience, Result, require_services_left_alone};
use programgen_dockerfiles::compose::Condition;
use programgen_downloads::Session;
use programgen_harbor::{Healthcheck, MAIN_SERVICE, NetworkMode, duration};
use programgen_tree::Tree;
use programgen_trial::downloads::Stage;
use programgen_trial::{Attachment, ContainerRole, Network};

use super::project::Project;
use super::startup::{self, Clock};
use super::{HarborRunner, conditions, specs, uploads};
use crate::gateway::{self, Gateway, Trust};
use crate::snapshots::Snapshot;
use crate::{Submission, rest};

/// Its containers, network and volumes are removed when it drops.
pub struct Environment {
    main: Container,
    sidecars: BTreeMap<String, Container>,
    role: ContainerRole,
    workdir: Option<String>,
    online: bool,
    _gateways: Vec<Gateway>,
    /// The user that [`Environment::bash`] runs as. `None` means the image's user.
    pub user: Option<String>,
}

impl Environment {
    /// An agent's container that has no sidecars.
    pub(crate) fn alone(main: Container) -> Self {
        Self {
            main,
            sidecars: BTreeMap::new(),
            role: ContainerRole::Agent,
            workdir: None,
            online: false,
            _gateways: Vec::new(),
            user: None,
        }
    }

    pub(super) async fn start(
        runner: &HarborRunner,
        container: &programgen_harbor::Container,
        role: ContainerRole,
        submission: &Submission,
        network: Network,
        from: Option<&Snapshot>,
    ) -> Result<Self> {
        let project = runner.project(container).await?;
        let config = &container.config;
        let online = network == Network::Online && config.network.mode != NetworkMode::NoNetwork;
        let mut specs = specs::of(runner, project, config, submission, network != Network::Offline).await?;
        let mut gateways = Vec::new();
        let mut trusts = BTreeMap::new();
        if let Some(session) = &submission.downloads {
            let stage = if role == ContainerRole::Agent { Stage::Environment } else { Stage::Verifier };
            session.enter(stage, &config.network);
            (gateways, trusts) = lead_to_recording(runner, project, &mut specs, session).await?;
        }
        if let (Some(snapshot), [main]) = (from, specs.as_mut_slice()) {
            main.image = snapshot.image.clone();
            main.hostname.clone_from(&snapshot.hostname);
            // The snapshot has the certificate, and the actions may have changed the bundles since.
            trusts.clear();
        }
        runner.say("starting containers");
        let up = bring_up(runner, project, specs, &trusts, role, online);
        let (mut sidecars, clock) =
            runner.engine.within(duration(config.build_timeout_sec), "starting the environment", up).await?;
        let main = sidecars.remove(MAIN_SERVICE).ok_or_else(|| Failure::invalid("no service `main`"))?;
        let workdir = config.workdir.clone().filter(|workdir| !workdir.is_empty());
        let environment = Self { main, sidecars, role, workdir, online, _gateways: gateways, user: None };
        gateway::reach_name_server(&environment.main).await?;
        conditions::impose(&submission.conditions, &environment.main).await?;
        if container.upload_folder && from.is_none() {
            environment.upload_to_workdir(&runner.task.subtree(&container.folder)?).await?;
        }
        environment.let_programs_run(project, clock).await?;
        if submission.downloads.is_some() {
            let unchecked = project.members.iter().filter(|member| member.needs_time());
            let sidecars: Vec<_> = unchecked.filter_map(|member| environment.sidecars.get(&member.name)).collect();
            rest::await_all(&sidecars, startup::LOOKS_AT_INSTALLERS, startup::FOR_INSTALLERS).await?;
        }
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
                if container.spec.may_go_online() {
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

/// Gives each service that may reach the outside a relay as its name server. Returns the relays, and what each service
/// must trust.
async fn lead_to_recording(
    runner: &HarborRunner,
    project: &Project,
    specs: &mut [ContainerSpec],
    session: &Session,
) -> Result<(Vec<Gateway>, BTreeMap<String, Arc<Trust>>)> {
    let mut gateways = BTreeMap::new();
    let mut trusts = BTreeMap::new();
    for (member, spec) in project.members.iter().zip(specs) {
        let Some((way_out, membership)) = member.service.way_out().zip(spec.network.as_mut()) else { continue };
        let gateway = match gateways.entry(&way_out.name) {
            Entry::Occupied(open) => open.into_mut(),
            Entry::Vacant(place) => {
                place.insert(Gateway::open(&runner.engine, &membership.network, &project.main()?.image, session).await?)
            }
        };
        membership.name_server = Some(gateway.address);
        // No certificate can be copied into a read-only container.
        if !spec.settings.read_only {
            let trust = runner.trust.of(&runner.engine, spec, session).await?;
            spec.env.extend(trust.env.clone());
            trusts.insert(member.name.clone(), trust);
        }
    }
    Ok((gateways.into_values().collect(), trusts))
}

/// Starts each service once its dependencies allow, then waits for all, as `docker compose up --wait` does.
async fn bring_up(
    runner: &HarborRunner,
    project: &Project,
    specs: Vec<ContainerSpec>,
    trusts: &BTreeMap<String, Arc<Trust>>,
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
        if let Some(trust) = trusts.get(&member.name) {
            trust.plant(&container).await?;
        }
        // Harbor makes /logs after the start. If no program runs that could notice, making it now is quicker.
        if member.name == MAIN_SERVICE && !member.runs_a_program() {
            container.upload(&logs, "/logs").await?;
        }
        if online && container.spec.may_go_online() {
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
