//! An image reference that Docker can't parse.

use programgen_sdk::{Finding, Report};

use crate::task::Task;

programgen_sdk::rules! {
    pub const RULES: Rules;

    /// The name of an image is malformed.
    ///
    /// Docker can neither pull nor find the image.
    ///
    /// ### Example
    /// ```dockerfile
    /// FROM Python:3.12
    /// ```
    ///
    /// ### Fix
    /// Write `[REGISTRY/]repository[:tag][@sha256:DIGEST]`, with the repository in lower case.
    #[rule(id = "invalid_image_name")]
    const INVALID_IMAGE_NAME: Rule;
}

pub fn check(task: &Task, report: &mut Report) {
    for (path, line, image) in task.images() {
        let build = task.builds.iter().find(|build| build.path == path);
        let severity = build.map_or(programgen_sdk::Severity::Error, |build| build.severity_of_failure());
        if let Some(fault) = fault(image) {
            let finding = INVALID_IMAGE_NAME.finding(severity, format!("`{image}` is not an image's name: {fault}"));
            report.add(Finding { line, ..finding.in_file(path) });
        }
    }
}

fn fault(image: &str) -> Option<&'static str> {
    let (name, digest) = image.split_once('@').map_or((image, None), |(name, digest)| (name, Some(digest)));
    // A registry's host may have capitals and a port.
    let name = name
        .split_once('/')
        .filter(|(host, _)| host.contains(['.', ':']) || *host == "localhost" || host.contains(char::is_uppercase))
        .map_or(name, |(_, rest)| rest);
    let (repository, tag) = name.split_once(':').unwrap_or((name, "latest"));
    let is_word = |word: &str| {
        !word.is_empty() && word.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"._-".contains(&byte))
    };
    if !repository.split('/').all(is_word) || !is_word(tag) {
        Some("it has an empty part, or a character other than letters, digits and `._-`")
    } else if repository.contains(char::is_uppercase) {
        Some("the repository must be in lower case")
    } else if digest.and_then(|digest| digest.strip_prefix("sha256:")).is_some_and(|hex| hex.len() != 64) {
        Some("a digest has 64 hexadecimal digits")
    } else {
        None
    }
}

#[test]
fn cases() {
    for (image, expected) in [
        ("org/Task:1", "error:1"),
        ("https://example.org/a", "error:1"),
        ("a:", "error:1"),
        ("a@sha256:abc", "error:1"),
        ("Example.org:5000/a/b_c:V1.0", ""),
    ] {
        let config = format!("environment.docker_image = '{image}'");
        crate::testing::cases("invalid_image_name", &crate::testing::sound(), "task.toml", &[(&config, expected)]);
    }
}
