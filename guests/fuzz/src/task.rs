//! The files of a Harbor task.

use programgen_harbor::{TaskConfig, template};
use programgen_layout::ignore::{ContextFilter, Glob};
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
    let task: Tree = MemoryTree::new().file("environment/.dockerignore", bytes).into();
    let filter = ContextFilter::load(&task, "environment", "environment/Dockerfile").expect("the file is readable");
    let source = text::decode(bytes);
    for path in ["a.log", "a/b/é/keep.log", "cache/x"] {
        filter.excludes(path);
        assert!(source.lines().filter_map(Glob::new).all(|glob| !glob.matches(path) || glob.covers(path)));
    }
}
