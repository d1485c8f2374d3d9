//! Dependencies run in one direction. docs/architecture.md describes each part.

use std::collections::BTreeSet;

use programgen_test_support::{Folder, repository};
use programgen_tree::{Snapshot, Tree, paths};

/// A part may use only those on earlier lines.
type Layers = &'static [&'static [&'static str]];

const CRATES: Layers = &[
    &["guests/common", "host/components", "host/platform"],
    &["guests/sdk", "host/tree"],
    &["guests/tools", "host/docker", "host/downloads", "host/evidence", "host/sandbox"],
    &["guests/lib", "host/trials"],
    &["guests/checks", "guests/fuzz", "guests/probe"],
];
const ROOMS: Layers = &[&["system"], &["image", "jobs", "review"], &["pipeline"], &["keep", "make", "show"], &["cli"]];
const PIPELINE: Layers = &[
    &["recordings"],
    &["docker", "registry", "settings", "subject", "task"],
    &["host", "judge", "policy"],
    &["plan"],
    &["collect"],
    &["verify"],
    &["batch"],
    &["audit", "duplicates", "grade"],
];

#[track_caller]
fn may_use(layers: Layers, user: &str, used: &str) -> bool {
    let find = |path: &str| {
        let within = |part: &&&str| paths::below(part, path).is_some();
        let mut parts =
            layers.iter().enumerate().filter_map(|(height, layer)| Some((height, *layer.iter().find(within)?)));
        parts.next().unwrap_or_else(|| panic!("{path} is in no layer; give it its place in this test"))
    };
    find(user) == find(used) || find(used).0 < find(user).0
}

fn tree(folder: &str) -> Tree {
    Snapshot::take(&repository().join(folder), &["target"]).unwrap().tree().clone()
}

/// Each Rust file's path without its ending, and its text.
fn sources(folder: &str) -> Vec<(String, String)> {
    let tree = tree(folder);
    let source = |path: &str| Some((path.strip_suffix(".rs")?.to_owned(), tree.text(path).unwrap()));
    tree.entries().filter_map(|entry| source(&entry.path)).collect()
}

/// The modules that a file names through `crate::` and `super::`, as paths from `host/src`.
fn modules_named(file: &str, text: &str) -> BTreeSet<String> {
    let own = file.trim_end_matches("/mod");
    let code = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
    let mut named = BTreeSet::new();
    for (start, origin) in [("crate::", ""), ("super::", paths::parent(own))] {
        for (at, _) in code.match_indices(start).filter(|(at, _)| !code[..*at].ends_with("::")) {
            let rest = &code[at + start.len()..];
            let end = rest.find(|it: char| !it.is_alphanumeric() && !"_:".contains(it)).unwrap_or(rest.len());
            let group = rest[end..].strip_prefix('{').map_or("", |group| group.split('}').next().unwrap());
            for last in group.split(',') {
                let path = format!("{}{}", &rest[..end], last.trim()).replace("super", "..").replace("::", "/");
                named.extend(paths::normalize(&paths::join(origin, &path)));
            }
        }
    }
    named
}

/// Each way in which a file uses a module that it may not.
fn wrong_ways(file: &str, text: &str) -> Vec<String> {
    let is_wrong = |used: &String| match (paths::below("pipeline", file), paths::below("pipeline", used)) {
        _ if ["BUILD", "VERSION"].contains(&used.as_str()) => false,
        (Some(user), Some(used)) => !may_use(PIPELINE, user, used),
        _ => !may_use(ROOMS, file, used),
    };
    modules_named(file, text).into_iter().filter(is_wrong).map(|used| format!("{file} uses {used}")).collect()
}

#[test]
fn a_module_of_the_host_uses_only_those_below_it() {
    let files = sources("host/src").into_iter().filter(|(file, _)| file.contains('/'));
    assert_eq!(files.flat_map(|(file, text)| wrong_ways(&file, &text)).collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn a_use_against_the_direction_is_noticed_however_it_is_written() {
    for (file, text) in [
        ("image/mod", "use crate::pipeline::host::Host;"),
        ("make/repair/mod", "crate::show::to_stdout(print)"),
        ("pipeline/judge", "use super::verify::Verifier;"),
        ("pipeline/plan/need", "use super::super::audit::Audit;"),
        ("pipeline/plan/mod", "use crate::pipeline::{judge, collect};"),
    ] {
        assert_eq!(wrong_ways(file, text).len(), 1, "{text}");
    }
}

#[test]
fn a_crate_depends_only_on_those_below_it() {
    let mut crates = Vec::new();
    for top in ["host", "guests"] {
        let tree = tree(top);
        for file in tree.entries().filter(|entry| entry.path.ends_with("/Cargo.toml")) {
            let manifest: toml::Table = toml::from_str(&tree.text(&file.path).unwrap()).unwrap();
            crates.push((paths::join(top, paths::parent(&file.path)), manifest));
        }
    }
    for (user, manifest) in &crates {
        let needs = |other: &toml::Table| {
            manifest
                .get("dependencies")
                .is_some_and(|all| all.get(other["package"]["name"].as_str().unwrap()).is_some())
        };
        for (used, _) in crates.iter().filter(|(_, other)| needs(other)) {
            let crosses = !used.starts_with("guests/common") && used.split('/').next() != user.split('/').next();
            let engine_knows_harbor = user == "host/docker" && used.ends_with("harbor");
            assert!(may_use(CRATES, user, used) && !crosses && !engine_knows_harbor, "{user} depends on {used}");
        }
    }
}

#[test]
fn the_pipeline_and_the_runners_know_no_control_by_name() {
    let listed = Folder(repository()).read("docs/checks.md");
    let controls: Vec<_> = listed
        .split("## Controls")
        .nth(1)
        .unwrap()
        .lines()
        .filter_map(|row| row.strip_prefix("| `")?.split('`').next())
        .collect();
    assert!(controls.contains(&"gold"));
    for (file, text) in ["host/src/pipeline", "host/trials/src", "host/docker/src"].into_iter().flat_map(sources) {
        let code = text.split("#[cfg(test)]").next().unwrap();
        let named = controls
            .iter()
            .find(|name| code.contains(&format!("\"{name}\"")) || code.contains(&format!("control:{name}")));
        assert_eq!(named, None, "{file}");
    }
}

#[test]
fn only_the_platform_asks_which_system_this_is() {
    let is_exempt = |file: &str| file.starts_with("platform/") || !file.contains("src/");
    for (file, text) in sources("host").into_iter().filter(|(file, _)| !is_exempt(file)) {
        let linux_only = ["target_os", "os::linux", "syncfs", "/proc/meminfo", "/proc/self/ns", "/etc/machine-id\")"];
        assert_eq!(linux_only.iter().find(|word| text.contains(**word)), None, "{file}");
    }
}
