//! Plays the host in native tests: it runs an inquiry's trials on a made-up task whose grader is a closure.

use std::collections::BTreeMap;

use programgen_sdk::plan::{Action, Piece, PlannedTrial};
use programgen_sdk::testing::MemoryTree;
use programgen_sdk::trials::testing::{trial, with_control};
use programgen_sdk::{Kind, Report, Subject, Tree};
use programgen_trial::footprint::{self, Change, Footprint, Metadata, PathChange, PathKind};
use programgen_trial::image::{AgentImage, IMAGE_FILE, TREE};
use programgen_trial::{ActionRun, Cause, Stopped, Trial};

use crate::rounds::{self, Inquiry};

/// A container's files, by their paths with no `/` in front.
pub type Files = BTreeMap<String, String>;
/// What a grader leaves in the trial's folder, such as `verifier/reward.txt` and `tests.log`.
pub type Left = Vec<(&'static str, String)>;

pub fn files(all: &[(&str, &str)]) -> Files {
    all.iter().map(|(path, text)| ((*path).into(), (*text).into())).collect()
}

pub fn reward(is_right: bool) -> Left {
    vec![("verifier/reward.txt", u8::from(is_right).to_string())]
}

pub struct World<G> {
    /// A task with an empty `task.toml`, to which the test adds.
    pub task: MemoryTree,
    pub image: Files,
    /// What the solution writes. `None` if there is no solution.
    pub solution: Option<Files>,
    pub test_seconds: f64,
    pub grader: G,
}

impl<G: Fn(&Files) -> Left> World<G> {
    pub fn new(instruction: &str, solution: &[(&str, &str)], grader: G) -> Self {
        let task = MemoryTree::new().file("task.toml", "").file("instruction.md", instruction);
        let task = task.file("tests/test.sh", "").file("environment/Dockerfile", "");
        Self { task, image: Files::new(), solution: Some(files(solution)), test_seconds: 1.0, grader }
    }

    pub fn run(&self, inquiry: Inquiry) -> Report {
        self.run_with(inquiry, |_| {})
    }

    /// `adjust` may change the subject's policy, options or kind.
    pub fn run_with(&self, inquiry: Inquiry, adjust: impl Fn(&mut Subject)) -> Report {
        let image = AgentImage { workdir: "/app".into(), users: vec![String::new()], ..AgentImage::default() };
        let mut evidence = MemoryTree::new().file(IMAGE_FILE, json(&image));
        let mut subject = Subject::new(Kind::Harbor, self.task.clone()).with(TREE, tree(&self.image).dir("app"));
        adjust(&mut subject);
        let gold = PlannedTrial::new("gold").solution().with_footprint();
        let mut round = vec![("gold".to_owned(), gold), ("dummy".into(), PlannedTrial::new("dummy"))];
        while !round.is_empty() {
            for (id, planned) in round {
                if planned.footprint {
                    let written = tree(&self.solution.clone().unwrap_or_default());
                    evidence = evidence.file(&footprint::file(&id), json(&self.footprint(&written.clone().into())));
                    subject = subject.with(&footprint::tree(&id), written);
                }
                let (trial, left) = self.grade(&id, &planned, &subject);
                let left: Vec<_> = left.iter().map(|(path, text)| (*path, text.as_str())).collect();
                evidence = with_control(evidence, &id, &trial, &left);
            }
            subject = subject.with("evidence", evidence.clone());
            let planned = rounds::plan(inquiry, &subject).unwrap_or_default();
            round = planned.into_iter().map(|it| (programgen_trial::id_of(&subject.check, &it.name), it)).collect();
        }
        let mut report = Report::default();
        match rounds::judge(inquiry, &subject, &mut report) {
            Ok(summary) => report.summary = summary,
            Err(stop) => report.stop(stop),
        }
        report
    }

    fn grade(&self, id: &str, planned: &PlannedTrial, subject: &Subject) -> (Trial, Left) {
        let mut container = self.image.clone();
        let relative = |path: &str| path.strip_prefix('/').map_or_else(|| format!("app/{path}"), str::to_owned);
        let piece = |piece: &Piece| match piece {
            Piece::Bytes(bytes) => String::from_utf8_lossy(bytes).into_owned(),
            Piece::Copy(slice) => subject.open(&slice.tree).and_then(|it| it.text(&slice.path)).unwrap_or_default(),
        };
        for action in &planned.actions {
            match (action, &self.solution) {
                (Action::Solution, Some(written)) => container.extend(written.clone()),
                (Action::Solution, None) => {
                    return (Trial::not_run(Stopped::new(Cause::NoSolution, "there is no solution")), Left::new());
                }
                (Action::Place(files), _) => {
                    container
                        .extend(files.iter().map(|it| (relative(&it.path), it.content.iter().map(piece).collect())));
                }
                (Action::Remove(paths), _) => paths.iter().for_each(|path| drop(container.remove(&relative(path)))),
                (Action::Run(_), _) => {}
            }
        }
        let mut trial = trial(id);
        for step in &mut trial.steps {
            step.footprint = planned.footprint.then(|| id.into());
            step.actions = vec![ActionRun { exit_code: Some(0), from_snapshot: true, ..ActionRun::default() }];
            step.tests.iter_mut().for_each(|tests| tests.seconds = self.test_seconds);
        }
        (trial, (self.grader)(&container))
    }

    fn footprint(&self, written: &Tree) -> Footprint {
        let files = written.walk("").unwrap_or_default().into_iter().filter(|entry| entry.is_file());
        let changes = files.map(|entry| PathChange {
            change: if self.image.contains_key(&entry.path) { Change::Changed } else { Change::Added },
            path: entry.path,
            now: Some(Metadata {
                kind: PathKind::File,
                mode: entry.mode,
                uid: 0,
                gid: 0,
                size: entry.size,
                digest: entry.digest,
                target: None,
            }),
        });
        Footprint { stopped: None, changes: changes.collect() }
    }
}

fn tree(files: &Files) -> MemoryTree {
    files.iter().fold(MemoryTree::image(), |tree, (path, text)| tree.file(path, text.as_str()))
}

fn json(value: &impl serde::Serialize) -> String {
    serde_json::to_string(value).unwrap_or_default()
}
