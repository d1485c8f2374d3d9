//! The files of a Harbor task.

use programgen_harbor::ignore::{DockerIgnore, GitIgnore, HarborIgnore};
use programgen_harbor::{TaskConfig, dotenv, template};
use programgen_scripts::Shell;
use programgen_scripts::installs::Install;
use programgen_sdk::testing::MemoryTree;
use programgen_sdk::{Tree, text};

use crate::assert_has_line;
use crate::compose::Project;
use crate::dockerfile::Dockerfile;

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
    file.images.iter().for_each(|(line, _)| assert_has_line(&source, *line));
    assert!(file.fault.is_some() || !file.stages_of(None, true).is_empty());
}

pub fn compose(bytes: &[u8]) {
    let task: Tree = MemoryTree::new().file("environment/docker-compose.yaml", bytes).into();
    let plan = TaskConfig::read(b"").config.plan(&|path| task.is_file(path));
    let Ok(projects) = Project::all(&task, &plan) else { panic!("the file is readable") };
    assert_eq!(projects.len(), 1);
    for project in projects {
        let services = project.services().count();
        assert!(project.recipes().count() <= services && project.pulled_images().count() <= services);
        assert!(project.mounts().iter().all(|mount| project.may_have_service(mount.service)));
    }
}

pub fn ignore(bytes: &[u8]) {
    let (docker, git) = (DockerIgnore::parse(bytes), GitIgnore::parse(bytes));
    let harbor = HarborIgnore::new([("tests/.harborignore".to_owned(), bytes.to_vec())].into()).unwrap_or_default();
    for path in ["a.log", "a/b/é/keep.log", "cache/x"] {
        docker.excludes(path);
        git.iter().for_each(|rules| _ = rules.excludes(path));
        let folder = format!("tests/{path}");
        assert!(!harbor.excludes(&folder, true) || harbor.excludes(&format!("{folder}/below"), false));
    }
    assert!(dotenv::parse(bytes).err().is_none_or(|fault| fault.line > 0));
}
