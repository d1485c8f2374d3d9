//! Finds the mistakes in a check's declaration that would otherwise show only when it runs on a task.

use anyhow::{Result, bail, ensure};
use programgen_evidence::format::Traits;
use programgen_evidence::run::Run;
use programgen_model::text::some_of;
use programgen_model::{CheckDeclaration, Level, Policy, RunOptions};
use programgen_sandbox::NOT_EXPORTED;
use programgen_tree::{Tree, Trees};

use crate::pipeline::judge;
use crate::pipeline::plan::Need;
use crate::pipeline::registry::{Component, Registry};

/// `registry` has the built-in components.
pub fn require_fit(component: &Component, registry: &Registry) -> Result<()> {
    for check in &component.declaration.checks {
        require_known_needs(check, registry)?;
        require_exported(check, component, registry)?;
    }
    Ok(())
}

fn require_known_needs(check: &CheckDeclaration, registry: &Registry) -> Result<()> {
    let id = &check.id;
    let level = check.level;
    for text in &check.needs {
        let Some(need) = Need::parse(text, registry) else {
            let known = Need::public(registry);
            let distance = |need: &&String| {
                if need.ends_with(&format!(":{text}")) { 0 } else { strsim::damerau_levenshtein(need, text) }
            };
            let hint = match known.iter().min_by_key(distance) {
                Some(nearest) if distance(&nearest) <= 2 => format!("perhaps `{nearest}`"),
                _ => format!("a check can need {}", some_of(&known, usize::MAX)),
            };
            bail!("`{id}` needs `{text}`, which does not exist; {hint}");
        };
        ensure!(
            level == Level::Full || !need.takes_containers(),
            "`{id}` has the level {level}, but `{text}` takes containers, which run only at the level full"
        );
    }
    ensure!(
        level == Level::Full || !check.plans,
        "`{id}` has the level {level}, but its trials take containers, which run only at the level full"
    );
    Ok(())
}

/// Calls the check and its planner on an empty task. Any answer is fine, except that the id is not exported.
fn require_exported(check: &CheckDeclaration, component: &Component, registry: &Registry) -> Result<()> {
    let empty = Tree::empty();
    let options = RunOptions { kind: check.kinds.first().copied(), ..RunOptions::default() };
    let run = Run::new("task", &Traits::of(&empty, &empty), Level::Full, &Policy::default(), &options)?;
    let request = judge::request(&run, component, check.id.clone());
    let guest = registry.guest(component)?;
    let id = &check.id;
    let is_unknown = |reason: Option<String>| reason.is_some_and(|reason| reason.contains(NOT_EXPORTED));
    ensure!(
        !is_unknown(guest.run(&request, &Trees::new()).answer.ok().and_then(|verdict| verdict.progress.err())),
        "`{id}` is declared, but the component does not export it; use the same id in checks.toml and in the code"
    );
    ensure!(
        !check.plans || !is_unknown(guest.plan(&request, 0, &Trees::new()).answer.ok().and_then(Result::err)),
        "`{id}` has `plans = true`, but the component does not export a planner for it"
    );
    Ok(())
}
