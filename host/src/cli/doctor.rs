//! `programgen doctor`: what works on this machine, and what to do about the rest.

use std::path::{Path, PathBuf};

use anyhow::Result;
use indicatif::HumanBytes;
use programgen_docker::{Engine, Machine, Probe, Version};
use serde::Serialize;

use super::{Exit, PlainFormat};
use crate::pipeline::host::Host;
use crate::pipeline::policy;
use crate::show::to_stdout;
use crate::system::folders;
use crate::system::text::one_line;

#[derive(clap::Args)]
pub struct Arguments {
    /// The policy to check [default: programgen/config.toml in your configuration folder]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,

    #[arg(long, value_enum, default_value_t)]
    format: PlainFormat,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
enum State {
    Ok,
    /// Verification works, with a limit.
    Warning,
    /// Something can't be verified here.
    Problem,
}

#[derive(Serialize)]
struct Item {
    id: &'static str,
    state: State,
    detail: String,
    advice: Option<&'static str>,
}

impl Item {
    fn ok(id: &'static str, detail: impl ToString) -> Self {
        Self { id, state: State::Ok, detail: detail.to_string(), advice: None }
    }

    fn warning(id: &'static str, detail: impl ToString, advice: &'static str) -> Self {
        Self { state: State::Warning, advice: Some(advice), ..Self::ok(id, detail) }
    }

    fn problem(id: &'static str, detail: impl ToString, advice: &'static str) -> Self {
        Self { state: State::Problem, ..Self::warning(id, detail, advice) }
    }
}

impl Arguments {
    pub fn run(self) -> Result<Exit> {
        let host = Host::new()?;
        host.cancel_on_signals()?;
        let checks = host.registry.check_ids().len();
        let mut items = vec![Item::ok("programgen", format!("{}, with {checks} checks", crate::VERSION))];
        items.extend(host.block_on(docker(&host)));
        items.extend([helpers(host.block_on(architecture(&host)).as_deref()), cache(), policy(self.config.as_deref())]);
        let ready = items.iter().all(|item| item.state != State::Problem);
        to_stdout(|out| match self.format {
            PlainFormat::Json => writeln!(out, "{}", serde_json::json!({"ready": ready, "items": items})),
            PlainFormat::Human => items.iter().try_for_each(|item| {
                let state = match item.state {
                    State::Ok => "ok",
                    State::Warning => "warning",
                    State::Problem => "problem",
                };
                writeln!(out, "{state:8} {:11} {}", item.id, one_line(&item.detail))?;
                item.advice.map_or(Ok(()), |advice| writeln!(out, "{:20} {advice}", ""))
            }),
        })?;
        Ok(if ready { Exit::Passed } else { Exit::Unverified })
    }
}

async fn docker(host: &Host) -> Vec<Item> {
    let engine = match host.engine().await {
        Ok(engine) => engine,
        Err(failure) => {
            return vec![Item::problem("engine", failure, "Levels layout and quality work without it; full does not.")];
        }
    };
    let version = engine.version();
    let (major, minor) = version.api;
    let platform = format!("{}/{}", version.os, version.architecture);
    let mut items =
        vec![Item::ok("engine", format!("{version} (API {major}.{minor}, {platform}) at {}", engine.address()))];
    match Probe::build(&engine).await {
        Ok(probe) => {
            items.push(builder(version));
            items.extend(trial_runs(&probe).await);
        }
        Err(failure) => {
            items.push(Item::problem("buildkit", failure, "Only tasks with a prebuilt `docker_image` can run."))
        }
    }
    items.push(machine(&engine).await);
    items
}

fn builder(version: &Version) -> Item {
    if version.is_podman {
        let advice = "A build that fails is unverified, since Docker may build it.";
        Item::warning("buildkit", "Podman builds images, but without BuildKit", advice)
    } else if version.has_modern_syntax() {
        Item::ok("buildkit", "builds images")
    } else {
        let advice = "Tasks that use them are unverified. Docker 23 has both.";
        Item::warning("buildkit", "builds images, but has no here-documents or COPY --link", advice)
    }
}

async fn trial_runs(probe: &Probe) -> Vec<Item> {
    if !probe.can_run() {
        return vec![Item::warning("container", "not tried on this architecture", "Verify a task to try one.")];
    }
    let (step, offline, connected) =
        tokio::join!(probe.run_step(), probe.run_container(false), probe.run_container(true));
    let step = match step {
        Ok(()) => Item::ok("run-step", "a build runs commands"),
        Err(failure) => Item::problem(
            "run-step",
            failure,
            "Tasks with a RUN step are unverified. Check the engine's bridge and runtime.",
        ),
    };
    let offline = match offline {
        Ok(warnings) if warnings.is_empty() => Item::ok("container", "runs offline, with limits"),
        Ok(warnings) => Item::warning("container", warnings.join(" "), "A task's limits may not be enforced."),
        Err(failure) => Item::problem("container", failure, "No control can run. Check the engine's runtime."),
    };
    let connected = match connected {
        Ok(_) => Item::ok("network", "a container runs on a private network"),
        Err(failure) => Item::problem("network", failure, "Tasks that need a network of their own are unverified."),
    };
    vec![step, offline, connected]
}

async fn machine(engine: &Engine) -> Item {
    let Machine { cpus, memory_bytes, warnings } = match engine.machine().await {
        Ok(machine) => machine,
        Err(failure) => return Item::warning("machine", failure, "Batches are sized by this machine instead."),
    };
    let size = [cpus.map(|cpus| format!("{cpus} CPUs")), memory_bytes.map(|bytes| HumanBytes(bytes).to_string())];
    let size = size.into_iter().flatten().collect::<Vec<_>>().join(", ");
    if warnings.is_empty() {
        return Item::ok("machine", size);
    }
    Item::warning("machine", format!("{size}; {}", warnings.join("; ")), "These are the engine's own warnings.")
}

async fn architecture(host: &Host) -> Option<String> {
    Some(host.engine().await.ok()?.version().architecture.clone())
}

/// The two Linux programs that go into containers must suit the engine's processor, which need not be this machine's.
fn helpers(engine: Option<&str>) -> Item {
    let helpers = [("the relay", programgen_downloads::RELAY_PROGRAM), ("the clock", programgen_trials::CLOCK)];
    let fault = |(name, program): (&str, &[u8])| match (processor_of(program), engine) {
        (None, _) if program.is_empty() => Some(format!("{name} is missing from this build")),
        (Some(own), Some(engine)) if own != engine => Some(format!("{name} is for {own}, and the engine is {engine}")),
        _ => None,
    };
    let faults: Vec<String> = helpers.into_iter().filter_map(fault).collect();
    if faults.is_empty() {
        return Item::ok("helpers", "can record downloads and move the date");
    }
    let advice =
        "Downloads need the relay, and a later date needs the clock. Install the wheel for the engine's processor.";
    Item::warning("helpers", faults.join("; "), advice)
}

/// Docker's name for the machine in an ELF header.
fn processor_of(program: &[u8]) -> Option<&'static str> {
    match program.get(18..20)? {
        [62, 0] => Some("amd64"),
        [183, 0] => Some("arm64"),
        _ => None,
    }
}

fn cache() -> Item {
    const ADVICE: &str = "Checks are compiled again on every run. Set XDG_CACHE_HOME to a folder of your own.";
    let Some(folder) = folders::cache() else { return Item::warning("cache", "there is no home folder", ADVICE) };
    let nearest = folder.ancestors().find(|folder| folder.exists()).unwrap_or(&folder);
    match tempfile::tempfile_in(nearest) {
        Ok(_) => Item::ok("cache", folder.display()),
        Err(error) => Item::warning("cache", format!("{} can't be written: {error}", folder.display()), ADVICE),
    }
}

fn policy(named: Option<&Path>) -> Item {
    let source = policy::policy_file(named).map_or("the defaults".into(), |file| file.display().to_string());
    match policy::load_policy(named)
        .map(|policy| programgen_evidence::format::policy::lowered_gates(&serde_json::json!(policy)))
    {
        Err(error) => Item::problem("policy", format!("{error:#}"), "Nothing is verified until the file is fixed."),
        Ok(lowered) if lowered.is_empty() => Item::ok("policy", source),
        Ok(lowered) => {
            Item::warning("policy", format!("{source}: {}", lowered.join("; ")), "Runs under it are never certified.")
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn helpers_for_another_processor_are_a_warning() {
        let own = if cfg!(target_arch = "aarch64") { "arm64" } else { "amd64" };
        assert!(helpers(Some(own)).state == State::Ok);
        assert!(helpers(Some("s390x")).detail.contains(&format!("the relay is for {own}, and the engine is s390x")));
    }
}
