//! The rules that have a fix. A built-in component says so on the rule's page.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Result, bail, ensure};
use programgen_evidence::result::{CheckResult, TaskResult};
use programgen_model::text::some_of;
use programgen_model::{Finding, Level, RuleDeclaration};
use programgen_tree::Digest;

use crate::pipeline::registry::{Check, Component, Registry};

const HEADING: &str = "\n### Automatic fix\n";

/// A rule of one component.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Target {
    pub rule: String,
    pub component: Digest,
}

/// The rules whose fixes a run may apply.
pub struct Fixable {
    level: Level,
    /// Each with the checks that report it at this level.
    targets: BTreeMap<Target, Vec<String>>,
}

impl Fixable {
    /// Takes the rules in `only`, or all if that is empty, but none in `except`.
    pub fn choose(registry: &Registry, level: Level, only: &[String], except: &[String]) -> Result<Self> {
        let known: BTreeSet<&String> = with_fixes(registry).map(|(_, rule)| &rule.id).collect();
        if let Some(unknown) = only.iter().chain(except).find(|id| !known.contains(id)) {
            bail!("there is no fix for `{unknown}`; these rules have one: {}", some_of(known, usize::MAX));
        }
        let mut targets = BTreeMap::new();
        for (component, rule) in with_fixes(registry) {
            let checks =
                component.declaration.checks.iter().filter(|it| it.level <= level && rule.checks.contains(&it.id));
            let checks: Vec<String> = checks.map(|check| check.id.clone()).collect();
            if !checks.is_empty() && (only.is_empty() || only.contains(&rule.id)) && !except.contains(&rule.id) {
                targets.insert(Target { rule: rule.id.clone(), component: component.digest }, checks);
            }
        }
        if let Some(deeper) = only.iter().find(|id| !except.contains(id) && !targets.keys().any(|it| it.rule == **id)) {
            bail!("no check of level {level} reports `{deeper}`; name a deeper level with --level");
        }
        ensure!(!targets.is_empty(), "no rule that has a fix is left at level {level}");
        Ok(Self { level, targets })
    }

    /// The checks that report these rules, and the gates of the same level, on whose verdicts a fix may rely.
    pub(super) fn checks_to_survey(&self, registry: &Registry) -> Vec<String> {
        let checks = registry.checks();
        let reports = |check: &&Check| self.reports(check.component.digest, &check.declared.id);
        let levels: BTreeSet<Level> = checks.iter().filter(reports).map(|check| check.declared.level).collect();
        let wanted =
            checks.iter().filter(|it| reports(it) || (it.declared.gate && levels.contains(&it.declared.level)));
        wanted.map(|check| check.declared.id.clone()).collect::<BTreeSet<_>>().into_iter().collect()
    }

    pub(super) fn reports(&self, component: Digest, check: &str) -> bool {
        self.targets.iter().any(|(target, checks)| target.component == component && checks.iter().any(|id| id == check))
    }

    /// The targets that a result has findings of, in the order of its checks.
    pub(super) fn found_in(&self, result: &TaskResult) -> Vec<Target> {
        let mut found = Vec::new();
        for check in result.requested_checks().filter(|check| check.level <= self.level) {
            for finding in check.findings.iter().filter(|finding| finding.waived.is_none()) {
                let target = Target { rule: finding.rule.clone(), component: check.component };
                if self.targets.contains_key(&target) && !found.contains(&target) {
                    found.push(target);
                }
            }
        }
        found
    }
}

impl Target {
    /// A check's findings of this rule. A waived one is meant to stay.
    pub(super) fn findings<'a>(&'a self, check: &'a CheckResult) -> impl Iterator<Item = &'a Finding> {
        let own = check.findings.iter().filter(|_| check.component == self.component);
        own.filter(|finding| finding.rule == self.rule && finding.waived.is_none())
    }
}

fn with_fixes(registry: &Registry) -> impl Iterator<Item = (&Component, &RuleDeclaration)> {
    let built_in = registry.components().iter().filter(|component| component.built_in);
    let rules = built_in.flat_map(|component| component.declaration.rules.iter().map(move |rule| (component, rule)));
    rules.filter(|(_, rule)| rule.page.contains(HEADING))
}
