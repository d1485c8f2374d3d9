//! Paths that the score depends on, and that the agent is told nowhere.

use programgen_inquiry::rounds::{Progress, await_trials};
use programgen_inquiry::{Fate, Grading, Survey, Written};
use programgen_model::language::Language;
use programgen_sdk::plan::File;
use programgen_sdk::{Report, Severity, paths};

use crate::Case;
use crate::demands::{Place, Sort};
use crate::given_files::extension;
use crate::places::{Untold, find_untold, resolve, stem};
use crate::words::has_word;

const MAX_GRADER_PATHS: usize = 20;
/// What the harness provides.
pub const HARNESS_FOLDERS: [&str; 6] = ["dev", "logs", "proc", "solution", "sys", "tests"];

struct Suspect<'a> {
    file: &'a Written,
    untold: Untold,
    place: Place,
    /// Whether the grader names the file itself, and the task's own solution chose its path.
    is_direct: bool,
}

/// Moves each graded file whose path is untold to where the instruction leads, and reports it if the score falls.
pub fn judge_graded(case: &Case, survey: &Survey, report: &mut Report) -> Progress<()> {
    let made = Made::by(case, Some(survey));
    let created = survey.graded().filter(|file| file.found_in.is_none());
    let suspects: Vec<_> = created.filter_map(|file| suspect(case, file, &made)).collect();
    let name = |index: usize| format!("moved-{}", index + 1);
    let trials = suspects.iter().enumerate().map(|(index, Suspect { file, untold, .. })| {
        let renamed = || paths::join(paths::parent(&file.path), &format!("other-{}", paths::file_name(&file.path)));
        let moved = File { path: format!("/{}", untold.leads_to.clone().unwrap_or_else(renamed)), ..file.copy.clone() };
        survey.after_solution(name(index), file.step, vec![moved], vec![file.copy.path.clone()])
    });
    await_trials(case.subject, trials)?;

    for (index, Suspect { file, untold, place, is_direct }) in suspects.iter().enumerate() {
        let loss = match survey.fate(&name(index)) {
            Ok(Fate::FullMarks) => continue,
            Ok(Fate::Lower(score)) => Some(format!("scores {score}")),
            Ok(Fate::NoReward(_)) => Some("gets no reward".into()),
            Ok(Fate::CutOff) | Err(_) => None,
        };
        let severity =
            if untold.is_certain && *is_direct && loss.is_some() { Severity::Error } else { Severity::Warning };
        let there = if untold.leads_to.is_some() { "there" } else { "under another name" };
        let proof = loss.map(|loss| format!("; {there}, the solution's file {loss}")).unwrap_or_default();
        let message = format!("the score depends on /{}, {}{proof}", file.path, explain(untold));
        report.add(case.grader.point_to(*place, PATH_NOT_STATED.finding(severity, message)));
    }
    Ok(())
}

fn suspect<'a>(case: &Case, file: &'a Written, made: &Made) -> Option<Suspect<'a>> {
    let (grader, name) = (&case.grader, paths::file_name(&file.path));
    let folder = paths::parent(&file.path);
    let is_python = Language::of(name) == Some(Language::PYTHON);
    let imported = || grader.demands.modules.get(stem(name)).copied().filter(|_| is_python);
    // If the solution's scripts don't name a file, a tool chose its name, and would choose it for an agent too.
    if !case.solution.is_empty() && !has_word(&case.solution, name) {
        return None;
    }
    let Some(place) = grader.find(&file.copy.path).or_else(|| grader.find_file(name)).or_else(imported) else {
        // The grader may take whatever it finds in a folder. Otherwise, only the solution refers to the file.
        let place = grader.find(&format!("/{folder}")).filter(|_| !case.given.files.is_dir(folder))?;
        let untold = find_untold(case, &file.path, &|path| made.has(path)).filter(|it| it.leads_to.is_some())?;
        return Some(Suspect { file, untold, place, is_direct: false });
    };
    let untold = find_untold(case, &file.path, &|path| made.has(path))?;
    // A second mention may be the solution's own use of a helper, whose name the grader has by chance.
    let may_be_helper = grader.find(&file.copy.path).is_none() && case.solution.matches(stem(name)).count() > 1;
    let is_direct = !case.solution.is_empty() && (untold.leads_to.is_some() || !may_be_helper);
    Some(Suspect { file, untold, place, is_direct })
}

/// Warns of the other files that the grader reads: those that a submitted program writes as it is tested, and all of them
/// if there is no solution.
pub fn judge_grader(case: &Case, survey: Option<&Survey>, report: &mut Report) {
    let made = Made::by(case, survey);
    let is_graded = |path: &str| survey.is_some_and(|it| it.with(Grading::Graded).any(|file| file.path == path));
    let read = case.grader.demands.all.iter().filter(|((sort, spelled), _)| {
        *sort == Sort::Path && !extension(spelled).is_empty() && !spelled.contains(['*', '{', ' ', '?'])
    });
    let absent = read.filter_map(|((_, spelled), place)| {
        let path = resolve(case.given, spelled)?;
        let is_provided = HARNESS_FOLDERS.iter().any(|folder| paths::below(folder, &path).is_some());
        let is_from_solution = survey.is_none() || has_word(&case.solution, paths::file_name(&path));
        let is_demanded =
            !is_provided && case.given.files.stat_link(&path).is_err() && !case.grader.may_supply(spelled);
        (is_demanded && is_from_solution && !is_graded(&path)).then_some((path, *place))
    });
    for (path, place) in absent.take(MAX_GRADER_PATHS) {
        // With no trial to go by, a name that may come from a tool or a download is left alone. So is a folder that the
        // grader's own commands set up.
        let folder = format!("/{}", paths::parent(&path));
        let is_set_up =
            case.grader.demands.excused.iter().any(|text| text.contains("mkdir") && has_word(text, &folder));
        let untold = find_untold(case, &path, &|path| made.has(path));
        if let Some(untold) = untold.filter(|it| !is_set_up && (it.is_certain || it.leads_to.is_some())) {
            let message = format!("the grader reads /{path}, {}", explain(&untold));
            report.add(case.grader.point_to(place, PATH_NOT_STATED.warning(message)));
        }
    }
}

fn explain(untold: &Untold) -> String {
    match &untold.leads_to {
        Some(path) => format!("but the instruction leads to /{path}"),
        None => "whose name is neither in the instruction nor in the agent's files".into(),
    }
}

/// The paths that the solution added or changed.
pub struct Made(std::collections::BTreeSet<String>);

impl Made {
    /// Without a survey, gold may still show what a failing solution made.
    pub fn by(case: &Case, survey: Option<&Survey>) -> Self {
        let gold = case.subject.control("gold").ok();
        let trial = survey.map(|survey| &survey.solution).or(gold.as_ref());
        let steps = trial.into_iter().flat_map(|trial| trial.trial.steps.iter().map(move |step| (trial, step)));
        let footprints = steps.filter_map(|(trial, step)| trial.footprint_of(step, case.subject).ok());
        Self(footprints.flat_map(|it| it.changes).filter(|it| it.now.is_some()).map(|it| it.path).collect())
    }

    /// Whether the solution made this path, or something below it.
    pub fn has(&self, path: &str) -> bool {
        let folder = format!("{path}/");
        self.0.contains(path) || self.0.range(folder.clone()..).next().is_some_and(|next| next.starts_with(&folder))
    }
}

programgen_sdk::rules! {
    pub const RULES: Rules;

    /// The score depends on a path that the agent is told nowhere.
    ///
    /// An agent that does the work right, and puts it where the instruction leads, scores less than the solution. This
    /// is an error if a trial confirmed that, and if all of the agent's files that might give the path were searched.
    /// Otherwise it is a warning.
    ///
    /// ### Example
    /// The instruction says "save the chart as `sales.svg`", and the working directory is `/app`. The test opens
    /// `/app/charts/sales.svg`.
    ///
    /// ### Fix
    /// Give the whole path in the instruction, or make the grader look where the instruction leads.
    #[rule(id = "path_not_stated")]
    const PATH_NOT_STATED: Rule;
}
