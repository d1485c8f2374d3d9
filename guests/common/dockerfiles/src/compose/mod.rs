//! The Compose file.
//!
//! [`Compose::load`] gives one tree of [`Node`]s, with `include` and `extends` resolved. Each node knows its file and
//! its line. There are two ways to read the tree:
//!
//! - To examine a file, ask [`Compose`] and its nodes. They skip what is malformed.
//! - To run a file, start at [`Compose::fields`]. A [`Field`] fills in variables, and fails on a malformed value.
//!
//! A key whose value is text, a flag, words, variables or a duration needs no code here: [`Field`] reads those types. A
//! key with a structure of its own gets a type and a `read` function in `service.rs`.

mod field;
pub mod keys;
mod load;
mod merge;
mod mount;
mod origin;
mod scalar;
mod service;
#[cfg(test)]
mod tests;
mod yaml;

pub use self::field::{Error, Field, bytes};
pub use self::load::{LoadFault, MAX_FILE_BYTES, Problem, Sources, Unread};
pub use self::mount::Mount;
pub use self::origin::{Origin, inside};
pub use self::service::{Build, Condition, EnvFile, Healthcheck, Volume, extra_hosts, named};
pub use self::yaml::Node;
use crate::variables::Lookup;

#[derive(Clone, Debug, Default)]
pub struct Compose {
    pub root: Node,
    /// A feature of the file that the tree only approximates. Such a tree can be examined, but must not be run.
    pub approximated: Option<&'static str>,
    /// The profiles that `COMPOSE_PROFILES` turns on.
    profiles: Vec<String>,
}

impl Compose {
    /// The root, whose values take their variables from `lookup`. It must be the one that the tree was loaded with.
    pub fn fields<'a>(&'a self, lookup: Lookup<'a>) -> Field<'a> {
        Field::at("", &self.root, lookup)
    }

    pub fn services(&self) -> impl Iterator<Item = (&str, &Node)> {
        self.root.get("services").into_iter().flat_map(Node::members)
    }

    /// The services that Compose builds and starts: those with no profile, or with one that is turned on.
    pub fn started_services(&self) -> impl Iterator<Item = (&str, &Node)> {
        let is_on = |profile: &Node| self.profiles.iter().any(|on| on == "*" || Some(on.as_str()) == profile.text());
        self.services().filter(move |(_, service)| {
            let profiles = service.items_of("profiles");
            profiles.is_empty() || profiles.iter().any(is_on)
        })
    }

    /// Each started service's image, unless a service builds it: its line in the first file, and its name.
    pub fn pulled_images(&self) -> impl Iterator<Item = (u32, &str)> {
        let is_built = |image| {
            self.services().any(|(_, other)| other.get("build").is_some() && other.text_of("image") == Some(image))
        };
        let images = self
            .started_services()
            .filter_map(|(_, service)| Some((service.get("image")?.line_in_first_file(), service.text_of("image")?)));
        images.filter(move |(_, image)| !is_built(*image))
    }
}
