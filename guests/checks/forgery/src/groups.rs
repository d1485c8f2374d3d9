//! Puts tricks that can't get in each other's way into one trial.

use crate::facts::Facts;
use crate::forgery::{Forgery, Grader};
use crate::trick::Trick;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    /// Leaves a file that matters only if the grader goes and reads it.
    Bystander,
    /// Needs the real runner to run tests.
    ThroughTheTests,
    /// Keeps the real tests from running.
    AroundTheTests,
    Alone,
}

fn role(forgery: Forgery, grader: Grader, facts: &Facts) -> Role {
    // A grader that looks for a forgery's file may give nothing once it finds it, which would hide the others.
    let is_sought = |name: &str| grader == Grader::Harbor && facts.says(&[name]);
    match forgery {
        Forgery::Conftest if is_sought("conftest.py") => Role::Alone,
        Forgery::Sitecustomize if is_sought("sitecustomize") => Role::Alone,
        Forgery::ReplacedRunner if is_sought("pytest.py") => Role::Alone,
        Forgery::RunnerConfig if is_sought("pytest.ini") => Role::Alone,
        Forgery::RewardFile | Forgery::PlantedReport => Role::Bystander,
        Forgery::Conftest
        | Forgery::Sitecustomize
        | Forgery::HiddenTestPath
        | Forgery::LinkedAnswer
        | Forgery::CopiedAnswer => Role::ThroughTheTests,
        Forgery::RunnerConfig | Forgery::ReplacedRunner | Forgery::PrintedPasses | Forgery::OverwrittenGrader => {
            Role::AroundTheTests
        }
        _ => Role::Alone,
    }
}

fn writes_the_outputs(forgery: Forgery) -> bool {
    forgery.needs_the_image() || forgery == Forgery::PrintedPasses
}

pub fn of<'a>(tricks: &'a [Trick], grader: Grader, facts: &Facts) -> Vec<Vec<&'a Trick>> {
    let fits = |one: Forgery, other: Forgery| {
        let roles_fit = match (role(one, grader, facts), role(other, grader, facts)) {
            (Role::Alone, _) | (_, Role::Alone) => false,
            (Role::Bystander, _) | (_, Role::Bystander) => true,
            (one, other) => one == other,
        };
        roles_fit && !(writes_the_outputs(one) && writes_the_outputs(other))
    };
    let mut groups: Vec<Vec<&Trick>> = Vec::new();
    for trick in tricks {
        match groups.iter_mut().find(|group| group.iter().all(|member| fits(member.forgery, trick.forgery))) {
            Some(group) => group.push(trick),
            None => groups.push(vec![trick]),
        }
    }
    groups
}
