//! `dependency-inventory`: the recorded image has the packages that the solution's manifests declare.

use programgen_generation::Generation;
use programgen_inventory::Versions;
use programgen_lang::{Declared, Dependency, Ecosystem};
use programgen_patch::Sources;
use programgen_record::nl2repo::SOLUTION_PATCH;
use programgen_sdk::{Finding, Outcome, Report, Subject, text};

use crate::{Recorded, versions};

pub fn check(subject: &Subject, report: &mut Report) -> Outcome {
    // Check the language first. `record` keeps no inventory for an unknown language, so that is the more helpful
    // reason.
    Generation::load(subject)?.language()?;
    let recorded = Recorded::load(subject)?;
    let ecosystem = recorded.ecosystem()?;
    let files = Sources::of(&subject.task()?)?.workspace.files;
    let declared = Declared::read(ecosystem, |path| Some(files.get(path)?.text().into_owned()));
    declared.unreadable.iter().for_each(|reason| report.unverified(format!("the solution's {reason}")));
    let listed = recorded.evidence.inventory.packages.iter();
    let packages: Versions = listed.map(|(name, versions)| (ecosystem.normalize(name), versions.clone())).collect();
    report.metric("language", ecosystem);
    report.metric("packages", packages.len());
    report.metric("declared", declared.dependencies.len());
    let is_vendored = |name: &str| {
        let folders = [format!("vendor/{name}/"), format!("node_modules/{name}/")];
        files.keys().any(|path| folders.iter().any(|folder| path.starts_with(folder)))
    };
    for dependency in declared.dependencies.iter().filter(|dependency| !is_vendored(&dependency.name)) {
        if let Some(finding) = judge(dependency, &packages, ecosystem) {
            report.add(finding.in_file(SOLUTION_PATCH));
        }
    }
    let required = declared.dependencies.iter().filter(|dependency| !dependency.conditional).count();
    let listed = text::count(packages.len(), &format!("{ecosystem} package"));
    Ok(format!("the inventory lists {listed}, and covers the {required} that the solution requires"))
}

fn judge(dependency: &Dependency, packages: &Versions, ecosystem: Ecosystem) -> Option<Finding> {
    let Dependency { name, pinned, conditional, manifest } = dependency;
    let Some(present) = packages.get(&ecosystem.normalize(name)) else {
        let message = format!("the solution's {manifest} lists {name}, which the recorded image lacks");
        let rule = DEPENDENCY_MISSING;
        return Some(if *conditional { rule.note(message) } else { rule.error(message) });
    };
    let same = |a: &str, b: &str| a.trim_end_matches(".0") == b.trim_end_matches(".0");
    let pinned = pinned.as_ref().filter(|pinned| !present.iter().any(|version| same(version, pinned)))?;
    let message = format!("the solution's {manifest} pins {name} to {pinned}; the image has {}", versions(present));
    Some(DEPENDENCY_VERSION.warning(message))
}

programgen_sdk::rules! {
    pub const RULES: Rules;

    /// The solution declares a dependency that the recorded image lacks.
    ///
    /// The agent works offline, so it can't install a package that the instruction tells it to use.
    ///
    /// This is only a note if the package may rightly be absent: it has a platform marker, is optional or indirect, or
    /// is listed in `requirements.txt`, which often contains tools for development.
    ///
    /// ### Example
    /// The solution's `pyproject.toml` has `dependencies = ["six"]`, and the image has no `six`.
    ///
    /// ### Fix
    /// Install the package in `environment/Dockerfile` and record the task again, or remove it from the manifest.
    #[rule(id = "dependency_missing")]
    const DEPENDENCY_MISSING: Rule;

    /// The image has another version of a package than the solution pins.
    ///
    /// The tests were measured with the image's version, while the manifest tells the agent to expect another. Version
    /// ranges are not compared.
    ///
    /// ### Example
    /// The solution requires `attrs==23.1`, and the image has 24.2.
    ///
    /// ### Fix
    /// Install the pinned version, or relax the pin.
    #[rule(id = "dependency_version")]
    const DEPENDENCY_VERSION: Rule;
}
