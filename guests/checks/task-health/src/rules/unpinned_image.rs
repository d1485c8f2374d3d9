//! An image is named by a tag, which its owner can move.

use programgen_sdk::{Finding, Report};

use crate::task::Task;

programgen_sdk::rules! {
    pub const RULES: Rules;

    /// An image is named without a digest.
    ///
    /// A tag can be moved to another image. The task then runs in another environment, though none of its hashes has
    /// changed.
    ///
    /// ### Example
    /// ```dockerfile
    /// FROM python:3.12
    /// ```
    ///
    /// ### Fix
    /// Append `@sha256:DIGEST`. `docker inspect` shows the digest under `RepoDigests`.
    #[rule(id = "unpinned_image")]
    const UNPINNED_IMAGE: Rule;
}

pub fn check(task: &Task, report: &mut Report) {
    for (path, line, image) in task.images() {
        let is_digest = |hex: &str| hex.len() == 64 && hex.bytes().all(|byte| byte.is_ascii_hexdigit());
        if !image.rsplit_once("sha256:").is_some_and(|(_, hex)| is_digest(hex)) {
            let message = format!("{image} can change under the task; pin it with `@sha256:` and its digest");
            report.add(Finding { line, ..UNPINNED_IMAGE.warning(message).in_file(path) });
        }
    }
}

#[test]
fn cases() {
    use crate::testing::{COMPOSE, DOCKERFILE, PIN, cases, sound};
    cases(
        "unpinned_image",
        &sound(),
        DOCKERFILE,
        &[
            (
                "ARG V=3\nFROM python:${V} AS Base\nFROM base\nCOPY --from=example.org/uv:1 /a /b\nCOPY --from=0 /a /b",
                "warning:2, warning:4",
            ),
            (&format!("ARG BASE\nFROM $BASE\nFROM scratch\nFROM --platform=linux/amd64 a:1{PIN}"), ""),
        ],
    );
    cases("unpinned_image", &sound(), "task.toml", &[("\nverifier.environment.docker_image = 'a:1'", "warning:2")]);
    cases(
        "unpinned_image",
        &sound(),
        COMPOSE,
        &[("services:\n  a: {image: own, build: .}\n  b: {image: own}\n  c: {image: redis}", "warning:4")],
    );
}
