//! The package that the agent is to write.

use std::collections::BTreeSet;

use programgen_generation::Generation;
use programgen_lang::{Declared, Ecosystem, ecosystem_of};
use programgen_patch::Sources;
use programgen_record::nl2repo::Measured;
use programgen_sdk::{Entry, Kind, Outcome, Report, Stop, Subject};

use crate::files;
use crate::secrets::{Secrets, digest, solution_code};

/// Any repository may have folders and scripts with these names, so they don't identify the target.
const COMMON_MODULES: &str = "benchmarks bin conftest doc docs example examples lib scripts setup src test tests tools";

#[derive(Default)]
pub struct Target {
    pub ecosystems: Vec<Ecosystem>,
    /// The names under which the target is published.
    pub packages: BTreeSet<String>,
    /// The names by which Python imports the target.
    pub modules: BTreeSet<String>,
    /// The solution's own code, where the task has it as a patch.
    pub solution: Secrets,
    /// The names of the solution's source files, without extensions.
    pub stems: BTreeSet<String>,
    /// The agent's working directory, without a slash in front.
    pub workdir: String,
    starter_digests: BTreeSet<String>,
}

impl Target {
    pub fn of(subject: &Subject, workdir: &str, report: &mut Report) -> Outcome<Self> {
        let mut target =
            Self { workdir: workdir.trim_matches('/').into(), ecosystems: Ecosystem::ALL.into(), ..Self::default() };
        if subject.kind == Kind::Nl2repo {
            let record = Generation::optional(subject)?.and_then(|generation| generation.record.nl2repo);
            target.add_record(record.unwrap_or_default(), report);
            match Sources::of(&subject.task()?) {
                Ok(sources) => target.add_sources(&sources),
                Err(stop) => report.stop(stop),
            }
        }
        target.packages.extend(subject.options.target_package.iter().map(|name| name.trim().to_owned()));
        target.packages.retain(|name| !name.is_empty());
        if target.packages.is_empty() {
            target.packages = target.modules.clone();
        }
        // If the import names are known, a module that is merely named like the package belongs to someone else.
        let guessed = if target.modules.is_empty() {
            target.packages.clone()
        } else {
            subject.options.target_package.iter().cloned().collect()
        };
        guessed.iter().for_each(|name| target.add_module(&name.trim().replace('-', "_")));
        match target.packages.is_empty() {
            true => Err(Stop::unverified("neither the record nor a manifest names the package; pass --target-package")),
            false => Ok(target),
        }
    }

    fn add_record(&mut self, record: Measured, report: &mut Report) {
        match ecosystem_of(&record.language) {
            Ok(ecosystem) => self.ecosystems = vec![ecosystem],
            Err(_) if record.language.trim().is_empty() => {}
            Err(stop) => report.stop(stop),
        }
        self.packages.extend(record.packages);
        record.modules.iter().for_each(|module| self.add_module(module));
    }

    fn add_sources(&mut self, sources: &Sources) {
        for ecosystem in &self.ecosystems {
            let text = |path: &str| Some(sources.workspace.files.get(path)?.text().into_owned());
            self.packages.extend(Declared::read(*ecosystem, text).names);
        }
        for (path, secret) in solution_code(sources) {
            self.stems.insert(files::stem(path).into());
            self.solution.add(secret);
        }
        self.starter_digests = sources.starter.files.values().map(|file| digest(&file.bytes)).collect();
    }

    pub fn add_module(&mut self, module: &str) {
        if !module.is_empty() && !files::is_one_of(COMMON_MODULES, module) {
            self.modules.insert(module.to_lowercase());
        }
    }

    pub fn is_named(&self, ecosystem: Ecosystem, name: &str) -> bool {
        let name = ecosystem.normalize(name);
        self.packages.iter().any(|package| ecosystem.normalize(package) == name)
    }

    /// Whether the task gives the agent this file to start with.
    pub fn is_starter(&self, file: &Entry) -> bool {
        file.digest.as_ref().is_some_and(|digest| self.starter_digests.contains(digest))
    }
}
