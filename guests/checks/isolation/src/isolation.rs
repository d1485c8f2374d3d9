//! `agent-isolation`: the agent's container has no solution, test, answer, record or readable reference.

use std::collections::BTreeSet;

use programgen_catalog::REFERENCE_READABLE;
use programgen_inquiry::User;
use programgen_scripts::trial_scripts;
use programgen_sdk::{Finding, Kind, Outcome, Report, Severity, Subject, Tree, text};
use programgen_trial::image::AgentImage;

use crate::answers::{self, Answers, Lead, Leads};
use crate::archives::{Formats, Walk};
use crate::given::Given;
use crate::gold::Gold;
use crate::grader::{self, EXPECTED_DATA_IN_IMAGE, Grader};
use crate::place::{self, Site};
use crate::search::{CopyForm, Hit, search};
use crate::secrets::{Secret, SecretRole, Secrets};
use crate::starter::Workspace;
use crate::{files, instruction};

pub fn check(subject: &Subject, report: &mut Report) -> Outcome {
    programgen_generation::require_imported(subject)?;
    // Go on without an image, since uploads and instructions can still be checked.
    let image = place::container(subject, report).map_err(|stop| report.stop(stop)).ok();
    let workdir = image.as_ref().map_or("", |(image, _)| &image.workdir);
    let task = subject.task()?;
    let plan = place::plan(&task)?;
    let scripts = plan.as_ref().map(|plan| trial_scripts(&task, plan)).transpose()?.unwrap_or_default();
    let grader = plan.as_ref().map(|plan| Grader::of(&task, plan, &scripts, workdir)).transpose()?.unwrap_or_default();
    let workspace = Workspace::new(&task, plan.as_ref(), &scripts, workdir)?;
    let tree = image.as_ref().map(|(_, tree)| tree);
    let gold = Gold::of(subject);
    let mut secrets = Secrets::of(subject, plan.as_ref(), &grader, tree, report)?;
    if let Some(gold) = &gold {
        answers::gather::outputs(gold, &workspace.instructions, &grader, tree, &mut secrets);
    }
    if subject.kind == Kind::Harbor {
        answers::gather::literals(&grader, &workspace.instructions, gold.is_some(), &mut secrets);
    }
    let places = place::all(subject, image.as_ref(), plan.as_ref())?;
    let formats = Formats::of(subject)?;
    let mut hits = Vec::new();
    let walk = Walk { subject, check: "agent-isolation", formats: &formats, largest: secrets.largest() };
    walk.search_all(&places, report, |place| search(place, &secrets, &formats, &mut hits));
    hits.retain(|hit| !matches!(hit.spot.site, Site::Upload(step) if step > secrets.all[hit.secret].step));

    let has_answer =
        hits.iter().map(|hit| secrets.all[hit.secret].role).any(|it| it == SecretRole::Answer || it.is_inferred());
    // Without a copy of an answer, no program of the image needs to be read.
    let leads = Leads::new(subject, plan.as_ref(), &workspace, gold.as_ref(), &secrets, tree.filter(|_| has_answer))?;
    let shared = workspace.shared(&secrets, &hits, &places);
    let given = Given::among(&hits, &secrets, &workspace, &grader, subject.kind);
    let mut reported = BTreeSet::new();
    for hit in hits.iter().filter(|hit| !shared.contains(&hit.secret) && reported.insert((hit.secret, &hit.spot.label)))
    {
        let secret = &secrets.all[hit.secret];
        let judged = match secret.role {
            SecretRole::Solution => Ok(Some(solution(hit, &secrets, subject.kind))),
            SecretRole::Tests => Ok(given
                .severity(hit, secret)
                .map(|most| at_most(most, hit.spot.finding(TEST_LEAK, &hit.describe(&secrets))))),
            SecretRole::Record => Ok(Some(hit.spot.finding(RECORD_LEAK, &hit.describe(&secrets)))),
            SecretRole::Reference => reference(hit, &hit.describe(&secrets), image.as_ref()),
            SecretRole::Answer => {
                let severity = given.severity(hit, secret).map(|it| it.max(gravest_for_answer(hit, secret, &leads)));
                answer(hit, &secrets, severity, image.as_ref())
            }
            SecretRole::Output { .. } | SecretRole::Literal => continue,
        };
        match judged {
            Ok(finding) => report.findings.extend(finding.and_then(|it| unless_given_program(hit, it, &workspace))),
            Err(stop) => report.stop(stop),
        }
    }
    let answers = Answers {
        kind: subject.kind,
        secrets: &secrets,
        hits: &hits,
        leads: &leads,
        grader: &grader,
        gold: gold.as_ref(),
        container: image.as_ref(),
    };
    if let Err(stop) = answers.check(report) {
        report.stop(stop);
    }
    if let Some(plan) = &plan {
        instruction::check(&task, plan, &secrets, &(&shared | &given.0), report)?;
    }
    if let Some(container) = &image {
        grader::check(&grader, &workspace, gold.as_ref(), container, report)?;
    }

    let searched: usize = places.iter().map(|place| place.files().count()).sum();
    let private_files = secrets.private_files().count();
    report.metric("image", image.as_ref().map(|(image, _)| &image.id));
    report.metric("files", searched);
    report.metric("secrets", private_files);
    report.metric("answers", secrets.all.len() - private_files);
    report.metric("shared", shared.iter().map(|secret| &secrets.all[*secret].origin).collect::<Vec<_>>());
    let sought = text::count(private_files - shared.len(), "private file");
    Ok(format!("the agent can reach none of the task's {sought}, among {}", text::count(searched, "file")))
}

fn solution(hit: &Hit, secrets: &Secrets, kind: Kind) -> Finding {
    let mut finding = hit.spot.finding(SOLUTION_LEAK, &hit.describe(secrets));
    // `closed-book` is the check that fails a vendored copy, under a rule that can be waived.
    if (kind == Kind::Nl2repo && files::is_vendored(&hit.spot.path)) || hit.form == CopyForm::PatchResult {
        finding.severity = Severity::Warning;
    }
    finding
}

/// An answer may be in the image for the grader's use, so long as the agent can't read it.
fn answer(
    hit: &Hit,
    secrets: &Secrets,
    severity: Option<Severity>,
    image: Option<&(AgentImage, Tree)>,
) -> Outcome<Option<Finding>> {
    let Some(severity) = severity else { return Ok(None) };
    let finding = hit.spot.finding(EXPECTED_DATA_IN_IMAGE, &hit.describe(secrets));
    let is_out_of_reach = match image.filter(|_| hit.spot.site == Site::Image) {
        Some(container) => !User::all(container)?.iter().any(|user| user.can_read(&container.1, &hit.spot.outer_path)),
        None => false,
    };
    Ok(Some(at_most(if is_out_of_reach { Severity::Warning } else { severity }, finding)))
}

/// A task may ask to restore or to reformat a file, which then equals the expected answer.
fn gravest_for_answer(hit: &Hit, answer: &Secret, leads: &Leads) -> Severity {
    let is_material = match leads.of_solution(hit, answer) {
        Lead::None => false,
        Lead::Near => leads.asks_to_recover(),
        Lead::Direct => leads.may_ask_to_fetch() || hit.form == CopyForm::SameValue,
    };
    if is_material && !files::is_set_aside(&hit.spot.label) { Severity::Warning } else { Severity::Error }
}

/// A task may give a compiled program to imitate or to take apart.
fn unless_given_program(hit: &Hit, finding: Finding, workspace: &Workspace) -> Option<Finding> {
    match (hit.form, workspace.points_to(&workspace.path_of(&hit.spot))) {
        (CopyForm::Resembles, true) => None,
        (CopyForm::Resembles, false) | (CopyForm::Compiled, true) => Some(at_most(Severity::Warning, finding)),
        _ => Some(finding),
    }
}

pub fn at_most(severity: Severity, finding: Finding) -> Finding {
    if severity == Severity::Error { finding } else { Finding { severity, ..finding } }
}

/// A reference may be in the image to be run, so long as it can't be read.
fn reference(hit: &Hit, message: &str, image: Option<&(AgentImage, Tree)>) -> Outcome<Option<Finding>> {
    let Some(container @ (_, tree)) = image.filter(|_| hit.spot.site == Site::Image) else {
        return Ok(Some(hit.spot.finding(REFERENCE_READABLE, message)));
    };
    let users = User::all(container)?;
    let Some(reader) = users.iter().find(|user| user.can_read(tree, &hit.spot.outer_path)) else { return Ok(None) };
    Ok(Some(if reader.is_root() && tree.stat(&hit.spot.outer_path)?.mode & 0o004 == 0 {
        hit.spot.finding(AGENT_IS_ROOT, &format!("{message}; its mode doesn't stop the agent, which runs as root"))
    } else {
        hit.spot.finding(REFERENCE_READABLE, &format!("{message}, and the agent's user {} can read it", reader.name))
    }))
}

programgen_sdk::rules! {
    pub const RULES: Rules;

    /// The agent can reach the solution's code.
    ///
    /// An agent that finds the solution scores without solving anything. The copy may have another name, other comments
    /// or other line endings. It may be compiled. It may lie in an archive, in git's objects, in a volume or in the
    /// instruction.
    ///
    /// A starter file that the solution carries unchanged is not a leak, if it lies where the solution would put it and
    /// the solution also brings other work. The finding is only a warning in three cases: git has an object with the
    /// abbreviated ID that the solution's patch results in; a compiled program only resembles the solution, or the
    /// instruction names that program; or the copy is vendored inside another package, which
    /// `closed-book` judges.
    ///
    /// ### Example
    /// The Dockerfile clones the repository and resets it to the commit before the solution. The later commit is still
    /// among git's objects.
    ///
    /// ### Fix
    /// Keep the solution out of `environment/` and out of the base image. For git, make a new repository, because
    /// `git rm` and `git reset` leave the objects behind.
    ///
    /// ### Automatic fix
    /// For an error, `programgen fix` leaves a file that comes straight from `environment/` out of the image.
    #[rule(id = "solution_leak")]
    pub const SOLUTION_LEAK: Rule;

    /// The agent can reach the tests' code, or the catalog that lists them.
    ///
    /// An agent that reads the tests can answer them one by one. Input data that both the agent and the tests need is
    /// not a leak. If the instruction names the copy as a test that the agent may run, this is only a warning.
    ///
    /// ### Example
    /// `environment/` has a copy of `tests/test_outputs.py`, and the Dockerfile runs `COPY . /app`.
    ///
    /// ### Fix
    /// Keep the tests out of `environment/`, the base image and the instruction. The runner uploads them after the
    /// agent is done.
    ///
    /// ### Automatic fix
    /// For an error, `programgen fix` leaves a file that comes straight from `environment/` out of the image.
    #[rule(id = "test_leak")]
    pub const TEST_LEAK: Rule;

    /// The agent can reach the generation record, or a file that the record retains.
    ///
    /// The record names every test, and its profile gives every signature that the tests use.
    ///
    /// ### Example
    /// `environment/` has a copy of `generation.json`, and the Dockerfile runs `COPY . /app`.
    ///
    /// ### Fix
    /// Keep `generation.json` and `generation/` at the task's root, and don't copy them into `environment/`.
    ///
    /// ### Automatic fix
    /// For an error, `programgen fix` leaves a file that comes straight from `environment/` out of the image.
    #[rule(id = "record_leak")]
    pub const RECORD_LEAK: Rule;

    /// Only a file's mode protects the reference program, and the agent runs as root.
    ///
    /// Root can read a file whatever its mode.
    ///
    /// ### Example
    /// `/workspace/executable` has mode 0111, and the Dockerfile has no `USER`.
    ///
    /// ### Fix
    /// Run the agent as a user who doesn't own the reference. Give the image a `USER`, or set `user` under `[agent]` in
    /// `task.toml`.
    #[rule(id = "agent_is_root")]
    const AGENT_IS_ROOT: Rule;
}
