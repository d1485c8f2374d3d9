//! The images that a trial builds, and the files that go into them.

use programgen_dockerfiles::dockerfile::{Copy, Dockerfile};
use programgen_dockerfiles::dockerignore::{self, DockerIgnore, DockerPattern};
use programgen_harbor::{ImageSource, MAIN_SERVICE, Os, Plan};
use programgen_sdk::{Entry, Outcome, Severity, Tree, paths};

use crate::compose::Project;

pub struct Build {
    /// The Dockerfile's path.
    pub path: String,
    pub context: String,
    pub file: Dockerfile,
    pub target: Option<String>,
    /// Whether the agent works in this image.
    pub is_agents: bool,
    /// Whether `docker_image` is used instead of this build.
    pub is_replaced: bool,
    pub os: Os,
    /// The path and the rules of the build's `.dockerignore`.
    pub ignore: Option<(String, DockerIgnore)>,
}

impl Build {
    pub fn all(tree: &Tree, plan: &Plan, projects: &[Project]) -> Outcome<Vec<Self>> {
        let mut builds: Vec<Self> = Vec::new();
        for (index, container) in plan.containers().into_iter().enumerate() {
            let project = projects.iter().find(|project| Some(&project.path) == container.compose.as_ref());
            if project.is_some_and(|project| project.fault.as_ref().is_some_and(|fault| !fault.is_certain)) {
                continue;
            }
            let mut recipes: Vec<_> = project.into_iter().flat_map(Project::recipes).collect();
            if !recipes.iter().any(|recipe| recipe.service == MAIN_SERVICE) {
                recipes.push(crate::compose::Recipe::of_folder(&container.folder));
            }
            for recipe in recipes {
                let (Some(context), Some(path)) = (recipe.context, recipe.dockerfile) else { continue };
                if !tree.is_file(&path) || builds.iter().any(|known| (&known.path, &known.context) == (&path, &context))
                {
                    continue;
                }
                let is_main = recipe.service == MAIN_SERVICE;
                builds.push(Self {
                    file: Dockerfile::parse(&tree.read(&path)?),
                    ignore: ignore_file(tree, &context, &path)?,
                    context: tree.stat(&context).map_or(context, |folder| folder.path),
                    path,
                    target: recipe.target.map(str::to_owned),
                    is_agents: is_main && index == 0,
                    is_replaced: is_main && matches!(container.image, ImageSource::Prebuilt(_)),
                    os: container.config.os(),
                });
            }
        }
        Ok(builds)
    }

    /// How grave it is that the file doesn't build.
    pub fn severity_of_failure(&self) -> Severity {
        if self.is_replaced || self.file.is_foreign { Severity::Warning } else { Severity::Error }
    }

    /// A source's path in the context. Docker stops `..` at the context's root.
    pub fn source_path(copy: &Copy) -> String {
        paths::resolve(&copy.source, paths::Root::Inside, false, |_| None).unwrap_or_default()
    }

    /// The entries of the context that a copy takes.
    pub fn copied<'a>(&'a self, copy: &Copy, entries: &'a [Entry]) -> impl Iterator<Item = &'a Entry> + use<'a> {
        let source = Self::source_path(copy);
        let glob = DockerPattern::parse(&source).ok().filter(|_| source.contains(['*', '?', '[']));
        entries.iter().filter(move |entry| {
            paths::below(&self.context, &entry.path).is_some_and(|path| {
                glob.as_ref().map_or(paths::below(&source, path).is_some(), |glob| glob.covers(path))
                    && !self.ignore.as_ref().is_some_and(|(_, rules)| rules.excludes(path))
            })
        })
    }
}

/// The file that says what Docker leaves out of a build context, and its rules. `None` if there is no such file.
fn ignore_file(tree: &Tree, context: &str, dockerfile: &str) -> Outcome<Option<(String, DockerIgnore)>> {
    let candidates = dockerignore::candidates(context, dockerfile);
    let Some(path) = candidates.into_iter().find(|path| tree.is_file(path)) else { return Ok(None) };
    let rules = DockerIgnore::parse(&tree.read(&path)?);
    Ok(Some((path, rules)))
}
