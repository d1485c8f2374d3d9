//! Loads a container's Compose file with the variables that Harbor would give it.

use programgen_dockerfiles::compose::{self, Compose, LoadFault, Sources, Unread};
use programgen_dockerfiles::dotenv;
use programgen_harbor::Container;
use programgen_harbor::compose_variables::{self, CONTEXT_DIR};
use programgen_harbor::template::Template;
use programgen_sdk::{FileError, Tree, paths};

/// The file's path and its contents. `None` if the container has no Compose file.
pub fn load_compose<'a>(task: &Tree, container: &'a Container) -> Option<(&'a str, Result<Compose, LoadFault>)> {
    let path = container.compose.as_deref().filter(|path| task.is_file(path))?;
    let defaults = task.read(&paths::join(&container.folder, dotenv::FILE)).unwrap_or_default();
    let defaults = dotenv::parse(&defaults).unwrap_or_default();
    let config = &container.config;
    // The names of Harbor's images stay as they are written, so that no rule takes them for a registry's.
    let of_limits =
        |name: &str| compose_variables::of_environment(config, name).filter(|_| !name.ends_with("_IMAGE_NAME"));
    let lookup = |name: &str| match config.env.get(name) {
        _ if of_limits(name).is_some() => of_limits(name),
        Some(value) => {
            Template::parse(value).map_or(Some(value.as_str()), |template| template.default).map(str::to_owned)
        }
        None => defaults.iter().rfind(|(own, _)| own == name).map(|(_, value)| value.clone()),
    };
    let read = |path: &str| {
        task.read_at(path, 0, compose::MAX_FILE_BYTES + 1).map_err(|error| match error {
            FileError::NotFound(_) => Unread::Missing,
            FileError::Outside(_) => Unread::Outside,
            other => Unread::Other(other.to_string()),
        })
    };
    Some((path, Compose::load(path, &Sources { read: &read, lookup: &lookup, folder_variable: CONTEXT_DIR })))
}
