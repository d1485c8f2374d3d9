//! A task's files, each read and parsed once for all rules.

use programgen_dockerfiles::dockerfile::ImageUse;
use programgen_harbor::{CONFIG_FILE, Plan, Reading, TaskConfig, Variables};
use programgen_layout::HarborTask;
use programgen_scripts::{MAX_SCRIPT_BYTES, Script, trial_scripts};
use programgen_sdk::{Entry, Finding, Outcome, Report, Rule, Severity, Tree};
use programgen_shell::{Grader, Trace};

use crate::build::Build;
use crate::compose::Project;

pub struct Task {
    pub tree: Tree,
    pub entries: Vec<Entry>,
    pub reading: Reading,
    pub plan: Plan,
    pub scripts: Vec<Script>,
    /// What each step's `test.sh` does.
    pub graders: Vec<Trace>,
    pub projects: Vec<Project>,
    pub builds: Vec<Build>,
}

impl Task {
    pub fn load(tree: Tree, HarborTask { reading, plan }: HarborTask, report: &mut Report) -> Outcome<Self> {
        let scripts = trial_scripts(&tree, &plan)?;
        for script in scripts.iter().filter(|script| script.bytes.len() == MAX_SCRIPT_BYTES) {
            report.unverified(format!("only the first {MAX_SCRIPT_BYTES} bytes of {} were examined", script.path));
        }
        let mut graders = Vec::new();
        for step in &plan.steps {
            graders.push(Grader::of(&tree, step)?.map(|grader| grader.trace(&|_| false)).unwrap_or_default());
        }
        let projects = Project::all(&tree, &plan);
        let builds = Build::all(&tree, &plan, &projects)?;
        Ok(Self { entries: tree.walk("")?, tree, reading, plan, scripts, graders, projects, builds })
    }

    pub fn config(&self) -> &TaskConfig {
        &self.reading.config
    }

    /// A finding at the line of a field of `task.toml`.
    pub fn at_field(&self, severity: Severity, rule: Rule, field: &str, message: impl Into<String>) -> Finding {
        Finding { line: self.config().line_of(field), ..rule.finding(severity, message).in_file(CONFIG_FILE) }
    }

    /// Each member of each `env` table: its field and its value.
    pub fn variables(&self) -> Vec<(String, &str)> {
        let config = self.config();
        let mut tables: Vec<(String, &Variables)> = vec![("solution".into(), &config.solution.env)];
        tables.extend(config.environments().into_iter().map(|(field, environment)| (field, &environment.env)));
        tables.extend(config.verifiers().into_iter().map(|(field, verifier)| (field, &verifier.env)));
        let members = tables.into_iter().flat_map(|(table, variables)| {
            variables.iter().map(move |(name, value)| (format!("{table}.env.{name}"), value.as_str()))
        });
        members.collect()
    }

    /// The task's artifacts (`None`) or a step's, each with its field.
    pub fn artifacts(&self, step: Option<usize>) -> Vec<(String, &programgen_harbor::Artifact)> {
        let config = self.config();
        let (table, list) = match step {
            None => (String::new(), config.artifacts.as_slice()),
            Some(at) => (format!("steps[{at}]."), config.steps.get(at).map_or(&[][..], |step| &step.artifacts)),
        };
        list.iter().enumerate().map(|(at, artifact)| (format!("{table}artifacts[{at}]"), artifact)).collect()
    }

    /// Every image that the task names: the file, the line and the reference.
    pub fn images(&self) -> Vec<(&str, Option<u32>, &str)> {
        let config = self.config();
        let mut images = Vec::new();
        for (field, environment) in config.environments() {
            let line = config.line_of(&format!("{field}.docker_image"));
            images.extend(environment.docker_image.as_deref().map(|image| (CONFIG_FILE, line, image)));
        }
        for build in &self.builds {
            let named = build.file.images.iter().filter(|image| image.used_as != ImageUse::Mounted);
            images.extend(named.map(|image| (build.path.as_str(), Some(image.line), image.name.as_str())));
        }
        for project in &self.projects {
            images.extend(project.file.pulled_images().map(|(line, image)| (project.path.as_str(), Some(line), image)));
        }
        images.retain(|(.., image)| *image != "scratch" && !image.contains('$'));
        images
    }
}
