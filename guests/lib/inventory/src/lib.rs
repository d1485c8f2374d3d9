//! The packages that are installed in an image. Nothing is run: all of it is read from files.

mod final_image;

use std::collections::{BTreeMap, BTreeSet};

pub use final_image::{FinalImage, environment_digest};
use programgen_lang::{Ecosystem, Release, package_at, runtime_at};
use programgen_sdk::{FileError, Outcome, Stop, Subject, Tree};
use programgen_trial::image::{AgentImage, IMAGE_FILE, TREE};
use serde::{Deserialize, Serialize};

/// The versions of each name.
pub type Versions = BTreeMap<String, BTreeSet<String>>;

/// What an image has installed for one language. Paths are left out, since a rebuild may move them.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Inventory {
    pub language: String,
    /// Interpreters and toolchains whose version shows in their files.
    #[serde(default)]
    pub runtimes: Versions,
    pub packages: Versions,
}

/// A name whose versions differ between two inventories. An empty side means that the inventory lacks the name.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Difference {
    pub name: String,
    pub before: BTreeSet<String>,
    pub after: BTreeSet<String>,
}

impl Inventory {
    pub fn of(image: &Tree, ecosystem: Ecosystem) -> Result<Self, FileError> {
        let mut runtimes = Versions::new();
        let mut packages = Versions::new();
        let add = |list: &mut Versions, (name, version): Release| {
            list.entry(ecosystem.normalize(&name)).or_default().insert(version);
        };
        let mut page = image.page("", None)?;
        while let Some(last) = page.last() {
            for entry in &page {
                if let Some(package) = package_at(image, entry, ecosystem)? {
                    add(&mut packages, package);
                }
                if let Some(runtime) = runtime_at(image, entry, ecosystem)? {
                    add(&mut runtimes, runtime);
                }
            }
            page = image.page("", Some(&last.path))?;
        }
        Ok(Self { language: ecosystem.to_string(), runtimes, packages })
    }

    pub fn differences(&self, later: &Self) -> Vec<Difference> {
        let mut differences = Vec::new();
        for (before, after) in [(&self.runtimes, &later.runtimes), (&self.packages, &later.packages)] {
            for name in before.keys().chain(after.keys()).collect::<BTreeSet<_>>() {
                let versions = |side: &Versions| side.get(name).cloned().unwrap_or_default();
                if before.get(name) != after.get(name) {
                    differences.push(Difference {
                        name: name.clone(),
                        before: versions(before),
                        after: versions(after),
                    });
                }
            }
        }
        differences
    }
}

/// The agent's image as this run collected it. If that failed, stops as unverified with the reason.
pub fn agent_image(subject: &Subject) -> Outcome<(AgentImage, Tree)> {
    let image: AgentImage = subject.evidence()?.json(IMAGE_FILE)?;
    match &image.stopped {
        Some(stopped) => Err(Stop::unverified(format!("the agent's image could not be read: {stopped}"))),
        None => Ok((image, subject.open(TREE)?)),
    }
}
