//! Reads a Compose file with the files that it includes and extends, into one tree.

use std::collections::BTreeMap;
use std::rc::Rc;

use programgen_model::{paths, text};

use super::merge::merge;
use super::origin::{Origin, way};
use super::yaml::{self, MAX_NODES, Node};
use super::{Compose, Error, Field};
use crate::dotenv;
use crate::variables::{self, Lookup};

/// The largest file that is read. [`Sources::read`] need give only one byte more.
pub const MAX_FILE_BYTES: usize = 1 << 20;
/// A file counts each time that it is read.
const MAX_FILES: usize = 128;
/// How many steps of `include`, or of `extends`, may follow each other.
const MAX_CHAIN: usize = 16;
/// The limit on the values of all files, with those that `extends` copies.
const MAX_TOTAL_NODES: usize = 4 * MAX_NODES;

/// The top-level keys whose members `include` takes over.
const SECTIONS: [&str; 6] = ["configs", "models", "networks", "secrets", "services", "volumes"];

/// Where files and variables come from.
pub struct Sources<'a> {
    /// Reads a file by its path in the task.
    pub read: &'a dyn Fn(&str) -> Result<Vec<u8>, Unread>,
    /// The first file's variables, with those of its `.env`.
    pub lookup: Lookup<'a>,
    /// The name of a variable that stands for the first file's folder, in whichever file it is used.
    pub folder_variable: &'a str,
}

/// Why a file can't be read.
pub enum Unread {
    Missing,
    /// A link leads out of the task.
    Outside,
    Other(String),
}

/// Why the files give no tree.
#[derive(Clone, Debug)]
pub struct LoadFault {
    pub path: String,
    pub line: u32,
    pub problem: Problem,
}

#[derive(Clone, Debug)]
pub enum Problem {
    /// The file is not YAML that we can read. `is_certain` is whether Compose surely refuses it too.
    Yaml { cause: String, is_certain: bool },
    /// Compose refuses the file, or a path in it needs a variable that has no value.
    Value(Error),
    /// What Compose may accept, but we don't read: a file outside the task, or one past a limit. A noun phrase.
    Refused(String),
}

impl Compose {
    /// Reads the file at `path`. In the tree, the variables that have a value or a default are filled in.
    pub fn load(path: &str, sources: &Sources) -> Result<Self, LoadFault> {
        let folder = paths::parent(path).to_owned();
        let origin = Rc::new(Origin {
            path: path.to_owned(),
            folder: folder.clone(),
            project_folder: folder.clone(),
            folder_variable: (sources.folder_variable.to_owned(), ".".into()),
            ..Origin::default()
        });
        let mut loader = Loader { sources, folder, files: 0, nodes: 0, approximated: None, including: Vec::new() };
        let root = loader.project(&origin, &Node::start_of(&origin))?;
        let profiles = (sources.lookup)("COMPOSE_PROFILES").unwrap_or_default();
        let profiles = profiles.split(',').map(|name| name.trim().to_owned()).filter(|name| !name.is_empty());
        Ok(Self { root, approximated: loader.approximated, profiles: profiles.collect() })
    }
}

type Loaded<T> = Result<T, LoadFault>;

struct Loader<'a> {
    sources: &'a Sources<'a>,
    /// The first file's folder.
    folder: String,
    files: usize,
    nodes: usize,
    approximated: Option<&'static str>,
    /// The files whose `include` is being read.
    including: Vec<String>,
}

impl Loader<'_> {
    /// A file, with its `include` and each `extends` resolved. `by` is the value that names the file.
    fn project(&mut self, origin: &Rc<Origin>, by: &Node) -> Loaded<Node> {
        if self.including.contains(&origin.path) {
            return Err(invalid(by, format!("`include` goes in a circle through {}", origin.path)));
        } else if self.including.len() > MAX_CHAIN {
            return Err(refused(by, format!("`include` that is more than {MAX_CHAIN} files deep")));
        }
        let file = self.file(origin, by)?;
        if !file.is_map() {
            return Ok(file);
        }
        let mut members = file.member_map();
        if let Some(services) = file.get("services").filter(|services| services.is_map()) {
            let mut extended = BTreeMap::new();
            for (name, service) in services.members() {
                extended.insert(name.into(), self.extended(&file, service, &mut Vec::new())?);
            }
            members.insert("services".into(), services.with_members(extended));
        }
        if let Some(include) = members.remove("include").filter(|include| !include.is_null()) {
            if !include.is_list() {
                return Err(invalid(&include, "`include` must be a list".into()));
            }
            self.including.push(origin.path.clone());
            for entry in include.items() {
                take_over(&mut members, &self.included(entry)?, entry)?;
            }
            self.including.pop();
        }
        Ok(file.with_members(members))
    }

    fn file(&mut self, origin: &Rc<Origin>, by: &Node) -> Loaded<Node> {
        let path = &origin.path;
        let bytes = self.read(path, by)?.ok_or_else(|| invalid(by, format!("{path} does not exist")))?;
        let of_yaml = |line, cause, is_certain| LoadFault {
            path: path.clone(),
            line,
            problem: Problem::Yaml { cause, is_certain },
        };
        let source = text::unicode(&bytes).map_err(|error| {
            of_yaml(error.line, "this line is not valid UTF-8; save the file as UTF-8".into(), true)
        })?;
        let lookup = |name: &str| origin.variable(name, self.sources.lookup);
        let file = yaml::parse(&source, origin, &|text| variables::fill_known(text, &lookup)).map_err(|fault| {
            of_yaml(fault.line, fault.cause + &text::unseen_cause(&source, Some(fault.line)), fault.is_certain)
        })?;
        self.approximated = self.approximated.or(file.approximated);
        self.count(&file.root, by)?;
        Ok(file.root)
    }

    /// `None` if the file doesn't exist.
    fn read(&mut self, path: &str, by: &Node) -> Loaded<Option<Vec<u8>>> {
        self.files += 1;
        if self.files > MAX_FILES {
            return Err(refused(by, format!("a Compose file that reads more than {MAX_FILES} files")));
        }
        match (self.sources.read)(path) {
            Ok(bytes) if bytes.len() > MAX_FILE_BYTES => {
                Err(refused(by, format!("a file of more than 1 MiB ({path})")))
            }
            Ok(bytes) => Ok(Some(bytes)),
            Err(Unread::Missing) => Ok(None),
            Err(Unread::Outside) => Err(refused(by, format!("a file behind a link that leaves the task ({path})"))),
            Err(Unread::Other(cause)) => Err(refused(by, format!("a file that it can't read ({cause})"))),
        }
    }

    fn count(&mut self, node: &Node, by: &Node) -> Loaded<()> {
        self.nodes += node.size;
        if self.nodes > MAX_TOTAL_NODES {
            return Err(refused(by, format!("Compose files that have more than {MAX_TOTAL_NODES} values together")));
        }
        Ok(())
    }

    /// A service of `file`, laid over the one that it extends. `chain` has the files and services on the way here.
    fn extended(&mut self, file: &Node, service: &Node, chain: &mut Vec<(String, String)>) -> Loaded<Node> {
        let Some(extends) = service.get("extends") else { return Ok(service.clone()) };
        let name = if extends.is_map() { extends.get("service") } else { Some(extends) };
        let name = self.text(name.ok_or_else(|| invalid(extends, "`extends` needs a `service`".into()))?, "extends")?;
        let other = match extends.get("file") {
            None => file.clone(),
            Some(named) => {
                let path = self.path(named, "extends.file")?;
                let origin = self.origin(named, &path, paths::parent(&path));
                self.file(&Rc::new(origin), named)?
            }
        };
        let path = &other.origin.path;
        let step = (path.clone(), name.clone());
        if chain.contains(&step) {
            return Err(invalid(extends, format!("`extends` goes in a circle through the service `{name}` of {path}")));
        } else if chain.len() == MAX_CHAIN {
            return Err(refused(extends, format!("`extends` that is more than {MAX_CHAIN} services deep")));
        }
        chain.push(step);
        let base = other.get("services").and_then(|services| services.member(&name));
        let base =
            base.ok_or_else(|| invalid(extends, format!("`extends` names `{name}`, which is no service of {path}")))?;
        let base = self.extended(&other, base, chain)?;
        self.count(&base, extends)?;
        let mut own = service.member_map();
        own.remove("extends");
        Ok(merge(&base, &service.with_members(own), &["services", &name]))
    }

    /// The project that an item of `include` names. Its later files are laid over its first.
    fn included(&mut self, entry: &Node) -> Loaded<Node> {
        let named = if entry.is_map() { entry.get("path") } else { Some(entry) };
        let named = named.map_or(&[][..], Node::one_or_many);
        let first = named.first().ok_or_else(|| invalid(entry, "an item of `include` needs a `path`".into()))?;
        let folder = match entry.get("project_directory") {
            Some(folder) => self.path(folder, "include.project_directory")?,
            None => paths::parent(&self.path(first, "include")?).to_owned(),
        };
        let defaults = Rc::new(self.defaults(entry, &folder)?);
        let mut project = Node::default();
        for file in named {
            let origin = self.origin(file, &self.path(file, "include")?, &folder);
            let origin = Origin { project_folder: folder.clone(), defaults: Rc::clone(&defaults), ..origin };
            project = merge(&project, &self.project(&Rc::new(origin), file)?, &[]);
        }
        Ok(project)
    }

    /// The variables of an included project's `env_file`, or else of its `.env`. Those of the including file win.
    fn defaults(&mut self, entry: &Node, folder: &str) -> Loaded<BTreeMap<String, String>> {
        let named = entry.get("env_file").map_or(&[][..], Node::one_or_many);
        let mut files = named.iter().map(|file| self.path(file, "include.env_file")).collect::<Loaded<Vec<_>>>()?;
        if files.is_empty() {
            files.push(paths::join(folder, dotenv::FILE));
        }
        let mut assignments = Vec::new();
        for path in &files {
            match self.read(path, entry)? {
                Some(bytes) => assignments.extend(
                    dotenv::parse(&bytes)
                        .map_err(|fault| invalid(entry, format!("Compose refuses {path}: {fault}")))?,
                ),
                None if named.is_empty() => {}
                None => return Err(invalid(entry, format!("{path} does not exist"))),
            }
        }
        let given = |name: &str| entry.origin.variable(name, self.sources.lookup);
        // No message quotes a value, since it may be a secret.
        let mut defaults = dotenv::expand(assignments, &given).map_err(|(name, error)| match error {
            variables::Error::TooLarge => refused(entry, format!("a file {}; see {name}", variables::TOO_LARGE)),
            variables::Error::Malformed(_) => invalid(
                entry,
                format!("the value of {name} in {} has an invalid variable reference", files.join(" or ")),
            ),
            other => fault(entry, Problem::Value(Error::Variable(other))),
        })?;
        defaults.extend((*entry.origin.defaults).clone());
        Ok(defaults)
    }

    /// The origin of a file that `by` names, and whose paths start from `folder`.
    fn origin(&self, by: &Node, path: &str, folder: &str) -> Origin {
        Origin {
            path: path.to_owned(),
            folder: folder.to_owned(),
            entered_at: Some(by.line_in_first_file()),
            folder_variable: (self.sources.folder_variable.to_owned(), way(folder, &self.folder)),
            ..(*by.origin).clone()
        }
    }

    fn text(&self, node: &Node, key: &str) -> Loaded<String> {
        let text = Field::at(key, node, self.sources.lookup).text();
        text.map(Option::unwrap_or_default).map_err(|error| fault(node, Problem::Value(error)))
    }

    fn path(&self, node: &Node, key: &str) -> Loaded<String> {
        let written = self.text(node, key)?;
        node.origin
            .locate(&written)
            .ok_or_else(|| refused(node, format!("a file outside the task (`{key}: {written}`)")))
    }
}

/// Adds an included project's services, networks and so on to a file's. A name may come twice only with one meaning.
fn take_over(file: &mut BTreeMap<Rc<str>, Node>, included: &Node, entry: &Node) -> Loaded<()> {
    if !included.is_map() {
        return Err(invalid(entry, format!("{} must be a mapping", included.origin.path)));
    }
    for (section, theirs) in SECTIONS.into_iter().filter_map(|section| Some((section, included.get(section)?))) {
        let own = file.get(section).filter(|own| !own.is_null());
        if let Some(malformed) = own.into_iter().chain([theirs]).find(|node| !node.is_map()) {
            return Err(invalid(malformed, format!("`{section}` must be a mapping")));
        }
        let mut members = own.map(Node::member_map).unwrap_or_default();
        for (name, node) in theirs.members() {
            if !members.entry(name.into()).or_insert_with(|| node.clone()).is_same_as(node) {
                return Err(invalid(entry, format!("`{section}.{name}` is also defined in {}", node.origin.path)));
            }
        }
        let joined = own.unwrap_or(theirs).with_members(members);
        file.insert(section.into(), joined);
    }
    Ok(())
}

fn fault(at: &Node, problem: Problem) -> LoadFault {
    LoadFault { path: at.origin.path.clone(), line: at.line, problem }
}

fn invalid(at: &Node, message: String) -> LoadFault {
    fault(at, Problem::Value(Error::Invalid(message)))
}

fn refused(at: &Node, what: String) -> LoadFault {
    fault(at, Problem::Refused(what))
}
