//! The files of a Harbor task.

use programgen_dockerfiles::compose::{self, Compose};
use programgen_dockerfiles::dockerfile::Dockerfile;
use programgen_dockerfiles::dockerignore::DockerIgnore;
use programgen_dockerfiles::dotenv;
use programgen_harbor::ignore::{GitIgnore, HarborIgnore};
use programgen_harbor::{TaskConfig, template};
use programgen_scripts::Shell;
use programgen_scripts::installs::Install;
use programgen_sdk::text;

use crate::assert_has_line;

pub fn config(bytes: &[u8]) {
    let reading = TaskConfig::read(bytes);
    assert!(reading.errors.iter().all(|problem| !problem.message.is_empty()));
    for exists in [true, false] {
        for step in reading.config.plan(&|_| exists).steps {
            let _ = template::expand(&step.verifier.env, |_| None);
        }
    }
}

pub fn shell(bytes: &[u8]) {
    let source = text::decode(bytes);
    let shell = Shell::parse(&source, 1);
    for command in &shell.commands {
        assert!(command.line > 0 && !command.quote().contains('\n'));
        if let Some(install) = Install::of(command, &shell) {
            assert!(install.unpinned().len() <= install.packages.len());
        }
    }
}

pub fn dockerfile(bytes: &[u8]) {
    let source = text::decode(bytes);
    let file = Dockerfile::parse(bytes);
    file.images.iter().for_each(|image| assert_has_line(&source, image.line));
    assert!(file.fault.is_some() || !file.stages_of(None, true).is_empty());
}

pub fn compose(bytes: &[u8]) {
    let lookup = |name: &str| (name.len() == 1).then(|| "value".to_owned());
    // Every file has these bytes, so that `include` and `extends` find something.
    let sources = compose::Sources { read: &|_| Ok(bytes.to_vec()), lookup: &lookup, folder_variable: "HERE" };
    let Ok(file) = Compose::load("environment/compose.yaml", &sources) else { return };
    assert!(file.pulled_images().count() <= file.services().count());
    assert!(file.mounts().iter().all(|mount| file.services().any(|(name, _)| name == mount.service)));
    for service in file.fields(&lookup).get("services").members().unwrap_or_default().values() {
        let _ = compose::Build::read(&service.get("build"));
        let _ = compose::Healthcheck::read(&service.get("healthcheck"));
        let _ = compose::named(&service.get("depends_on"));
        let _ = compose::extra_hosts(&service.get("extra_hosts"));
        let _ = service.get("shm_size").bytes();
        let _ = service.get("environment").variables();
        for volume in service.get("volumes").items().unwrap_or_default() {
            let _ = compose::Volume::read(&volume);
        }
    }
}

pub fn ignore(bytes: &[u8]) {
    let docker = DockerIgnore::parse(bytes);
    let git = GitIgnore::parse(bytes);
    let harbor = HarborIgnore::new([("tests/.harborignore".to_owned(), bytes.to_vec())].into()).unwrap_or_default();
    for path in ["a.log", "a/b/é/keep.log", "cache/x"] {
        docker.excludes(path);
        git.iter().for_each(|rules| _ = rules.excludes(path));
        let folder = format!("tests/{path}");
        assert!(!harbor.excludes(&folder, true) || harbor.excludes(&format!("{folder}/below"), false));
    }
    assert!(dotenv::parse(bytes).err().is_none_or(|fault| fault.line > 0));
}
