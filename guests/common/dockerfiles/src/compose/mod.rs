//! The Compose file.
//!
//! [`Compose::parse`] gives a tree of [`Node`]s, which know their lines. There are two ways to read it:
//!
//! - To examine a file, ask [`Compose`] and its nodes. They skip what is malformed.
//! - To run a file, start at [`Compose::fields`]. A [`Field`] fills in variables, and fails on a malformed value.
//!
//! A key whose value is text, a flag, words, variables or a duration needs no code here: [`Field`] reads those types. A
//! key with a structure of its own gets a type and a `read` function in `service.rs`.

mod field;
mod mount;
mod scalar;
mod service;
mod yaml;

pub use self::field::{Error, Field};
pub use self::mount::Mount;
pub use self::service::{Build, Condition, Healthcheck, Volume, dependencies};
pub use self::yaml::{Fault, Node};
use crate::variables::{self, Lookup};

#[derive(Clone, Debug, Default)]
pub struct Compose {
    pub root: Node,
    /// A feature of the file that the tree only approximates. Such a tree can be examined, but must not be run.
    pub approximated: Option<&'static str>,
}

impl Compose {
    /// Leaves variable references as they are written.
    pub fn parse(source: &str) -> Result<Self, Fault> {
        yaml::parse(source, &str::to_owned)
    }

    /// Fills in the variables that `lookup` knows, and those with a default.
    pub fn parse_with_known(source: &str, lookup: Lookup) -> Result<Self, Fault> {
        yaml::parse(source, &|text| variables::fill_known(text, lookup))
    }

    /// The root of a file from [`Compose::parse`], whose values take their variables from `lookup`.
    pub fn fields<'a>(&'a self, lookup: Lookup<'a>) -> Field<'a> {
        Field::root(&self.root, lookup)
    }

    pub fn services(&self) -> impl Iterator<Item = (&str, &Node)> {
        self.root.get("services").into_iter().flat_map(Node::members)
    }

    /// The services that Compose builds and starts when no profile is turned on.
    pub fn started_services(&self) -> impl Iterator<Item = (&str, &Node)> {
        self.services().filter(|(_, service)| service.items_of("profiles").is_empty())
    }

    /// The line and the name of each started service's image, unless a service builds it.
    pub fn pulled_images(&self) -> impl Iterator<Item = (u32, &str)> {
        let is_built = |image| {
            self.services().any(|(_, other)| other.get("build").is_some() && other.text_of("image") == Some(image))
        };
        let images = self
            .started_services()
            .filter_map(|(_, service)| Some((service.get("image")?.line, service.text_of("image")?)));
        images.filter(move |(_, image)| !is_built(*image))
    }
}
