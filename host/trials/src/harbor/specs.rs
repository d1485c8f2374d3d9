//! Makes an environment's networks and volumes, and describes each service's container.

use std::collections::{BTreeMap, BTreeSet};

use programgen_docker::{ContainerSpec, Membership, PrivateNetwork, Result, Volume, VolumeMount, idle_command};
use programgen_harbor::MAIN_SERVICE;
use programgen_tree::Tree;

use super::project::{Member, Project};
use super::{HarborRunner, uploads};
use crate::compose::{NetworkUse, Source};
use crate::{Provided, Submission};

/// One spec for each of the project's members, in their order.
pub(super) async fn of(
    runner: &HarborRunner,
    project: &Project,
    config: &programgen_harbor::Environment,
    submission: &Submission,
    may_go_online: bool,
) -> Result<Vec<ContainerSpec>> {
    let networks = networks(runner, project, may_go_online || submission.downloads.is_some()).await?;
    let volumes = shared_volumes(runner, project).await?;
    let mut specs = Vec::new();
    for member @ Member { name, service, image } in &project.members {
        let mut mounts = Vec::new();
        for used in &service.volumes {
            let volume = match &used.source {
                Some(source) => volumes.get(source).cloned(),
                None => Some(runner.engine.volume().await?),
            };
            mounts.extend(volume.map(|volume| VolumeMount {
                volume,
                target: used.target.clone(),
                read_only: used.read_only,
            }));
        }
        let mut memberships = memberships(member, &networks, may_go_online).into_iter();
        let mut spec = ContainerSpec {
            entrypoint: service.entrypoint.clone(),
            command: service.command.clone(),
            user: service.user.clone(),
            workdir: service.workdir.clone(),
            hostname: service.hostname.clone(),
            env: service.env.clone(),
            init: service.init,
            cpus: service.cpus,
            memory_bytes: service.memory_bytes,
            settings: service.settings.clone(),
            mounts,
            network: memberships.next(),
            further_networks: memberships.collect(),
            ..ContainerSpec::idle(image)
        };
        if name == MAIN_SERVICE {
            spec.command.get_or_insert_with(idle_command);
            spec.env.extend(project.env.clone());
            spec.cpus = spec.cpus.or(config.cpus.filter(|cpus| *cpus > 0.0));
            let megabytes = config.memory_mb.and_then(|size| u64::try_from(size).ok()).filter(|size| *size > 0);
            spec.memory_bytes = spec.memory_bytes.or(megabytes.map(|size| size.saturating_mul(1 << 20)));
            if let Some(percent) = submission.conditions.memory_percent {
                spec.memory_bytes = spec.memory_bytes.map(|bytes| (bytes / 100).saturating_mul(percent.into()));
            }
            if let Some(Provided { files, target }) = &submission.mount {
                let volume = runner.engine.volume_with(files, image).await?;
                spec.mounts.push(VolumeMount { volume, target: target.clone(), read_only: true });
            }
        }
        specs.push(spec);
    }
    Ok(specs)
}

/// A private network for each of the task's, by name. A lone container that would not notice gets none.
async fn networks<'a>(
    runner: &HarborRunner,
    project: &'a Project,
    is_needed: bool,
) -> Result<BTreeMap<&'a str, PrivateNetwork>> {
    let connected: Vec<_> = project.members.iter().filter(|member| !member.service.networks.is_empty()).collect();
    let mut networks = BTreeMap::new();
    if let [alone] = connected.as_slice() {
        let has_aliases = alone.service.networks.iter().any(|network| !network.aliases.is_empty());
        if !(is_needed || has_aliases || alone.runs_a_program() || runner.asks_for_address()) {
            return Ok(networks);
        }
    }
    let used = connected.iter().flat_map(|member| &member.service.networks);
    for name in used.map(|network| network.name.as_str()).collect::<BTreeSet<_>>() {
        networks.insert(name, runner.engine.network().await?);
    }
    Ok(networks)
}

/// A service's networks. Its way out comes first.
fn memberships(member: &Member, networks: &BTreeMap<&str, PrivateNetwork>, may_go_online: bool) -> Vec<Membership> {
    let mut used: Vec<_> = member.service.networks.iter().collect();
    used.sort_by_key(|network| network.is_internal);
    let membership = |used: &NetworkUse| {
        Some(Membership {
            network: networks.get(used.name.as_str())?.clone(),
            aliases: [&member.name].into_iter().chain(&used.aliases).cloned().collect(),
            may_go_online: may_go_online && !used.is_internal,
            name_server: None,
        })
    };
    used.into_iter().filter_map(membership).collect()
}

/// A volume for each source that a service mounts, unless a plain folder does as well.
async fn shared_volumes<'a>(runner: &HarborRunner, project: &'a Project) -> Result<BTreeMap<&'a Source, Volume>> {
    let mut uses = BTreeMap::<&Source, usize>::new();
    for source in project.members.iter().flat_map(|member| &member.service.volumes).flat_map(|used| &used.source) {
        *uses.entry(source).or_default() += 1;
    }
    let main = project.main()?;
    let mut volumes = BTreeMap::new();
    let mut copied = Vec::new();
    for (source, count) in uses {
        match source {
            Source::Named(_) => _ = volumes.insert(source, runner.engine.volume().await?),
            Source::OfTask(path) => copied.push((source, (runner.task.clone(), path.clone()))),
            Source::Absent(_) => copied.push((source, (Tree::empty(), String::new()))),
            // Only `main` has the folder, and nothing runs there before it is made.
            Source::Logs(_) if count == 1 && !main.runs_a_program() => {}
            Source::Logs(_) => copied.push((source, (uploads::open_folders(&["logs"]), "logs".into()))),
        }
    }
    let (sources, originals): (Vec<_>, Vec<_>) = copied.into_iter().unzip();
    volumes.extend(sources.into_iter().zip(runner.engine.copies(&originals, &main.image).await?));
    Ok(volumes)
}
