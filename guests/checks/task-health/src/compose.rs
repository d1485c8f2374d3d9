//! A task's `docker-compose.yaml`, which Harbor lays over its own definition of the service `main`.

use programgen_dockerfiles::compose::{Compose, Fault};
use programgen_dockerfiles::dotenv;
use programgen_harbor::template::Template;
use programgen_harbor::{Container, MAIN_SERVICE, Plan};
use programgen_sdk::{Finding, Outcome, Rule, Severity, Tree, paths, text};

pub struct Project {
    pub path: String,
    pub folder: String,
    /// Empty if there is a fault.
    pub file: Compose,
    pub fault: Option<Fault>,
    /// Whether the agent works in its service `main`.
    pub is_agents: bool,
    /// Whether Harbor has an image or a Dockerfile for `main`.
    pub main_is_defined: bool,
}

/// How a service is built. A path is `None` if it isn't a known path in the task.
pub struct Recipe<'a> {
    pub service: &'a str,
    pub line: u32,
    pub context: Option<String>,
    pub dockerfile: Option<String>,
    pub target: Option<&'a str>,
}

impl Recipe<'_> {
    /// The recipe that Harbor itself supplies for `main`.
    pub fn of_folder(folder: &str) -> Self {
        let dockerfile = Some(paths::join(folder, "Dockerfile"));
        Self { service: MAIN_SERVICE, line: 1, context: Some(folder.to_owned()), dockerfile, target: None }
    }
}

impl Project {
    pub fn all(tree: &Tree, plan: &Plan) -> Outcome<Vec<Self>> {
        let mut projects = Vec::new();
        for (index, container) in plan.containers().into_iter().enumerate() {
            if let Some(path) = container.compose.as_ref().filter(|path| tree.is_file(path)) {
                let defaults = tree.read(&paths::join(&container.folder, dotenv::FILE)).unwrap_or_default();
                let defaults = dotenv::parse(&defaults).unwrap_or_default();
                projects.push(Self::parse(path, &tree.read(path)?, container, &defaults, index == 0));
            }
        }
        Ok(projects)
    }

    fn parse(path: &str, bytes: &[u8], container: &Container, defaults: &[(String, String)], is_agents: bool) -> Self {
        let lookup = |name: &str| match container.config.env.get(name) {
            _ if name == "CONTEXT_DIR" => Some(".".to_owned()),
            Some(value) => {
                Template::parse(value).map_or(Some(value.as_str()), |template| template.default).map(str::to_owned)
            }
            None => defaults.iter().rfind(|(own, _)| own == name).map(|(_, value)| value.clone()),
        };
        let parsed = match text::unicode(bytes) {
            Ok(source) => Compose::parse_with_known(&source, &lookup).map_err(|fault| Fault {
                cause: fault.cause + &text::unseen_cause(&source, Some(fault.line)),
                ..fault
            }),
            Err(error) => Err(Fault::certain(error.line, "this line is not valid UTF-8; save the file as UTF-8")),
        };
        Self {
            path: path.to_owned(),
            folder: container.folder.clone(),
            fault: parsed.as_ref().err().cloned(),
            file: parsed.unwrap_or_default(),
            is_agents,
            main_is_defined: container.image != programgen_harbor::ImageSource::Undefined,
        }
    }

    pub fn finding(&self, severity: Severity, rule: Rule, line: u32, message: impl Into<String>) -> Finding {
        rule.finding(severity, message).in_file(&self.path).at_line(line.max(1))
    }

    /// Whether a service exists, or could come from an included file.
    pub fn may_have_service(&self, name: &str) -> bool {
        name == MAIN_SERVICE
            || self.file.root.get("include").is_some()
            || self.file.services().any(|(own, _)| own == name)
    }

    /// Harbor turns on no profile, so Compose builds no service that has one.
    pub fn recipes(&self) -> impl Iterator<Item = Recipe<'_>> {
        self.file.started_services().filter_map(|(service, node)| {
            let build = node.get("build")?;
            let context = inside(&self.folder, build.text().or(build.text_of("context")).unwrap_or("."));
            let name = build.text_of("dockerfile").unwrap_or("Dockerfile");
            let dockerfile = context.as_ref().and_then(|context| inside(context, name));
            let dockerfile = dockerfile.filter(|_| build.get("dockerfile_inline").is_none());
            Some(Recipe { service, line: build.line, context, dockerfile, target: build.text_of("target") })
        })
    }
}

/// A path written relative to `folder`, as a path of the task. Links are not followed.
pub fn inside(folder: &str, path: &str) -> Option<String> {
    let is_relative = !path.starts_with(['/', '~']) && !path.contains(['$', ':']);
    paths::normalize(&paths::join(folder, path)).filter(|_| is_relative)
}
