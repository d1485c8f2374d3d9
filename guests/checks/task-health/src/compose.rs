//! A task's `docker-compose.yaml`, which Harbor lays over its own definition of the service `main`.

use programgen_dockerfiles::compose::{self, Compose, Error, LoadFault, Node, Problem};
use programgen_dockerfiles::variables;
use programgen_harbor::{Container, MAIN_SERVICE, Plan};
use programgen_network::load_compose;
use programgen_sdk::{Finding, Rule, Severity, Tree, paths};

pub struct Project {
    pub path: String,
    /// With the files that it includes and extends. Empty if there is a fault.
    pub file: Compose,
    pub fault: Option<Fault>,
    /// Whether the agent works in its service `main`.
    pub is_agents: bool,
    /// Whether Harbor has an image or a Dockerfile for `main`.
    pub main_is_defined: bool,
    /// The limits that Harbor gives `main`, from task.toml.
    pub cpus: Option<f64>,
    pub memory_mb: Option<i64>,
}

/// Why a project can't be read.
pub struct Fault {
    pub path: String,
    pub line: u32,
    pub cause: String,
    /// Whether Compose surely refuses it too.
    pub is_certain: bool,
}

impl From<LoadFault> for Fault {
    fn from(LoadFault { path, line, problem }: LoadFault) -> Self {
        let (cause, is_certain) = match problem {
            Problem::Yaml { cause, is_certain: true } => (format!("not valid YAML: {cause}"), true),
            Problem::Yaml { cause, is_certain: false } => (cause, false),
            Problem::Value(Error::Invalid(message)) => (message, true),
            Problem::Value(Error::Variable(error)) => match error {
                variables::Error::Malformed(text) => (format!("`{text}` is not a valid variable reference"), true),
                variables::Error::Unset(name) | variables::Error::Required(name) => {
                    (format!("it depends on the host's variable {name}"), false)
                }
                variables::Error::TooLarge => (format!("it has a value {}", variables::TOO_LARGE), false),
            },
            Problem::Refused(what) => (format!("it needs {what}"), false),
        };
        Self { path, line, cause, is_certain }
    }
}

/// How a service is built. A path is `None` if it isn't a known path in the task.
pub struct Recipe<'a> {
    pub service: &'a str,
    /// Its `build`. `None` if Harbor supplies it.
    pub build: Option<&'a Node>,
    pub context: Option<String>,
    pub dockerfile: Option<String>,
    pub target: Option<&'a str>,
}

impl Recipe<'_> {
    /// The recipe that Harbor itself supplies for `main`.
    pub fn of_folder(folder: &str) -> Self {
        let dockerfile = Some(paths::join(folder, "Dockerfile"));
        Self { service: MAIN_SERVICE, build: None, context: Some(folder.to_owned()), dockerfile, target: None }
    }
}

impl Project {
    pub fn all(tree: &Tree, plan: &Plan) -> Vec<Self> {
        let load = |(index, container): (usize, &Container)| {
            let (path, loaded) = load_compose(tree, container)?;
            Some(Self {
                path: path.to_owned(),
                fault: loaded.as_ref().err().cloned().map(Fault::from),
                file: loaded.unwrap_or_default(),
                cpus: container.config.cpus,
                memory_mb: container.config.memory_mb,
                is_agents: index == 0,
                main_is_defined: container.image != programgen_harbor::ImageSource::Undefined,
            })
        };
        plan.containers().into_iter().enumerate().filter_map(load).collect()
    }

    pub fn has_service(&self, name: &str) -> bool {
        name == MAIN_SERVICE || self.file.started_services().any(|(own, _)| own == name)
    }

    pub fn recipes(&self) -> impl Iterator<Item = Recipe<'_>> {
        self.file.started_services().filter_map(|(service, node)| {
            let build = node.get("build")?;
            let context = match Some(build).filter(|build| !build.is_map()).or(build.get("context")) {
                Some(context) => context.text().and_then(|path| inside(&context.origin.folder, path)),
                None => Some(build.origin.project_folder.clone()),
            };
            let name = build.text_of("dockerfile").unwrap_or("Dockerfile");
            let dockerfile = context.as_ref().and_then(|context| inside(context, name));
            let dockerfile = dockerfile.filter(|_| build.get("dockerfile_inline").is_none());
            Some(Recipe { service, build: Some(build), context, dockerfile, target: build.text_of("target") })
        })
    }
}

/// A finding at a value's place, in whichever file it is written.
pub fn finding_at(node: &Node, severity: Severity, rule: Rule, message: impl Into<String>) -> Finding {
    rule.finding(severity, message).in_file(&node.origin.path).at_line(node.line.max(1))
}

/// A path written relative to `folder`, as a path of the task. `None` if it is outside, or has an unknown variable.
pub fn inside(folder: &str, path: &str) -> Option<String> {
    compose::inside(folder, path).filter(|_| !path.contains('$'))
}
