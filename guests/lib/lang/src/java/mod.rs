//! Java: the build files and the caches of Maven and Gradle.

use programgen_reports::xml::{self, Element};
use programgen_sdk::paths::{file_name, join, parent};
use programgen_sdk::{Entry, FileError, Tree};

use crate::declared::Manifest;
use crate::installed::value_after;
use crate::{Readers, Release};

pub(crate) const READERS: Readers = Readers {
    manifests: &[("pom.xml", pom_xml), ("build.gradle", gradle), ("build.gradle.kts", gradle)],
    package: |_, entry| Ok(cached_artifact(&entry.path)),
    runtime,
};

fn pom_xml(text: &str, manifest: &mut Manifest) -> Result<(), String> {
    fn value<'a>(element: &'a Element, name: &'a str) -> Option<&'a str> {
        Some(element.named(name).next()?.text.trim()).filter(|text| !text.is_empty())
    }
    let project = &xml::read_with_text(text).map_err(|error| error.to_string())?;
    let group = value(project, "groupId").or_else(|| value(project.named("parent").next()?, "groupId"));
    let name = group.zip(value(project, "artifactId")).map(|(group, artifact)| format!("{group}:{artifact}"));
    manifest.publishes(name.as_deref());
    for dependency in project.named("dependencies").flat_map(|list| &list.children) {
        if let Some((group, artifact)) = value(dependency, "groupId").zip(value(dependency, "artifactId")) {
            let name = format!("{group}:{artifact}");
            let pinned = value(dependency, "version").filter(|version| !version.contains(['$', '[', '(']));
            let conditional = name.contains('$')
                || value(dependency, "type") == Some("pom")
                || value(dependency, "scope") == Some("system");
            manifest.needs(&name, pinned, conditional);
        }
    }
    Ok(())
}

/// A build script is a program, so only its literal coordinates are seen.
fn gradle(text: &str, manifest: &mut Manifest) -> Result<(), String> {
    for line in text.lines().map(str::trim) {
        let mut parts = line.split(['"', '\'']);
        let configuration = parts.next().unwrap_or_default().trim_end_matches([' ', '(']);
        let coordinates: Vec<&str> = parts.next().unwrap_or_default().split(':').collect();
        if let ("api" | "implementation" | "runtimeOnly", [group, artifact, ..]) = (configuration, &coordinates[..]) {
            manifest.needs(&format!("{group}:{artifact}"), None, group.contains('$') || artifact.contains('$'));
        }
    }
    Ok(())
}

/// The `group:artifact` of a jar in Maven's or Gradle's cache.
pub fn cached_artifact(path: &str) -> Option<Release> {
    let folder = parent(path.strip_suffix(".jar").filter(|stem| !stem.ends_with("-javadoc"))?);
    if let Some((_, rest)) = folder.split_once("/files-2.1/") {
        let mut parts = rest.split('/');
        return Some((format!("{}:{}", parts.next()?, parts.next()?), parts.next()?.into()));
    }
    let (_, rest) = folder.split_once("repository/").or_else(|| folder.split_once("maven-repo/"))?;
    let (group, artifact) = parent(rest).rsplit_once('/')?;
    let release = (format!("{}:{artifact}", group.replace('/', ".")), file_name(rest).into());
    file_name(path).starts_with(artifact).then_some(release)
}

fn runtime(image: &Tree, entry: &Entry) -> Result<Option<String>, FileError> {
    if entry.name() != "release" || !image.is_file(&join(parent(&entry.path), "bin/java")) {
        return Ok(None);
    }
    Ok(value_after(&image.text(&entry.path)?, "JAVA_VERSION="))
}
