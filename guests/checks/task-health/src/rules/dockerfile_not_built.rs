//! `docker_image` wins over a Dockerfile, so changes to the file have no effect.

use programgen_sdk::Report;

use crate::task::Task;

programgen_sdk::rules! {
    pub const RULES: Rules;

    /// `docker_image` takes the place of the Dockerfile.
    ///
    /// Harbor uses the image and ignores the file. A change to the file has no effect until the image is rebuilt and
    /// pushed.
    ///
    /// ### Example
    /// `task.toml` sets `docker_image`, and `environment/Dockerfile` exists too.
    ///
    /// ### Fix
    /// Rebuild the image whenever the Dockerfile changes, or remove one of the two.
    #[rule(id = "dockerfile_not_built")]
    const DOCKERFILE_NOT_BUILT: Rule;
}

pub fn check(task: &Task, report: &mut Report) {
    for build in task.builds.iter().filter(|build| build.is_replaced) {
        let message = format!(
            "{} is not built, because task.toml sets `docker_image`; nothing shows that they agree",
            build.path
        );
        report.add(DOCKERFILE_NOT_BUILT.note(message).in_file(&build.path));
    }
}

#[test]
fn cases() {
    let cases = [("environment.docker_image = 'a'", "note environment/Dockerfile"), ("", "")];
    crate::testing::cases("dockerfile_not_built", &crate::testing::sound(), "task.toml", &cases);
}
