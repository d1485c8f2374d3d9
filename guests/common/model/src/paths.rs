//! Paths inside a tree: relative, with `/` between names. The root is the empty path.

use std::collections::VecDeque;

/// As many links as Linux follows in one path.
const MAX_LINKS: u32 = 40;

/// Why a path leads nowhere inside its tree.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Escape {
    Outside,
    Loop,
}

/// What `/` means in a path or a link's target.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Root {
    /// `/` lies outside the tree, as it does for a task.
    #[default]
    Outside,
    /// `/` is the tree's root, as it is for an image.
    Inside,
}

pub fn join(folder: &str, name: &str) -> String {
    match folder.trim_end_matches('/') {
        "" => name.to_owned(),
        folder => format!("{folder}/{name}"),
    }
}

pub fn parent(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(parent, _)| parent)
}

pub fn file_name(path: &str) -> &str {
    path.rsplit_once('/').map_or(path, |(_, name)| name)
}

/// The rest of `path` if it is `folder` or lies below it.
pub fn below<'a>(folder: &str, path: &'a str) -> Option<&'a str> {
    match folder.trim_end_matches('/') {
        "" => Some(path),
        folder if folder == path => Some(""),
        folder => path.strip_prefix(folder)?.strip_prefix('/'),
    }
}

/// Removes `.`, `..` and doubled slashes. `None` if the path is absolute or climbs out.
pub fn normalize(path: &str) -> Option<String> {
    resolve(path, Root::Outside, false, |_| None).ok()
}

/// Follows the links on `path`, but a link at its end only if `follow` is set. `link_target` gives the target of each
/// link on the way.
pub fn resolve<'a>(
    path: &'a str,
    root: Root,
    follow: bool,
    link_target: impl Fn(&str) -> Option<&'a str>,
) -> Result<String, Escape> {
    let mut resolved = String::new();
    let mut rest = VecDeque::new();
    let mut next = Some(path);
    let mut links = 0;
    loop {
        if let Some(path) = next.take() {
            match root {
                _ if !path.starts_with('/') => {}
                Root::Inside => resolved.clear(),
                Root::Outside => return Err(Escape::Outside),
            }
            path.rsplit('/').filter(|name| !matches!(*name, "" | ".")).for_each(|name| rest.push_front(name));
        }
        match rest.pop_front() {
            None => return Ok(resolved),
            Some("..") if resolved.is_empty() && root == Root::Outside => return Err(Escape::Outside),
            Some("..") => resolved.truncate(parent(&resolved).len()),
            Some(name) => {
                let candidate = join(&resolved, name);
                match link_target(&candidate).filter(|_| follow || !rest.is_empty()) {
                    None => resolved = candidate,
                    Some(_) if links == MAX_LINKS => return Err(Escape::Loop),
                    target => (next, links) = (target, links + 1),
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn follow(path: &str, root: Root) -> Result<String, Escape> {
        resolve(path, root, true, |path| match path {
            "a/up" => Some("../b"),
            "absolute" => Some("/etc/passwd"),
            "circle" => Some("circle"),
            _ => None,
        })
    }

    #[test]
    fn links_are_followed_from_their_own_folder() {
        assert_eq!(follow("./a//up/c", Root::Outside), Ok("b/c".into()));
        assert_eq!(follow("circle", Root::Outside), Err(Escape::Loop));
    }

    #[test]
    fn only_an_image_contains_its_own_root() {
        assert_eq!(follow("absolute", Root::Outside), Err(Escape::Outside));
        assert_eq!(follow("a/../..", Root::Outside), Err(Escape::Outside));
        assert_eq!(follow("../absolute", Root::Inside), Ok("etc/passwd".into()));
    }
}
