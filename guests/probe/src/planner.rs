//! A check that plans the trials which its settings spell out, and reports how they went as metrics.

use programgen_sdk::plan::{File, PlannedTrial};
use programgen_sdk::{Outcome, Report, Stop, Subject};
use serde_json::{Map, Value, json};

/// `settings.rounds` has a list of trials for each round, and `settings.again` those of the second check.
pub fn plan(subject: &Subject, round: u32) -> Outcome<Vec<PlannedTrial>> {
    if subject.settings["endless"] == true {
        return Ok(vec![PlannedTrial::new(format!("round-{round}"))]);
    }
    items(&rounds(subject)[round as usize]).map(|wanted| trial(subject, wanted)).collect()
}

fn trial(subject: &Subject, wanted: &Value) -> Outcome<PlannedTrial> {
    let mut trial = PlannedTrial::new(text(&wanted["name"]));
    trial.footprint = wanted["footprint"] == true;
    trial.fresh = wanted["fresh"] == true;
    trial.privilege = serde_json::from_value(wanted["privilege"].clone()).unwrap_or_default();
    for action in items(&wanted["actions"]) {
        let argument = |index: usize| text(&action[index]);
        trial = match argument(0) {
            "solution" => trial.solution(),
            "run" => trial.run(argument(1)),
            "remove" => trial.remove([argument(1)]),
            "place" => trial.place([File::new(argument(1), argument(2)).executable()]),
            "copy" => trial.place([File::copy(argument(1), argument(2), argument(3))]),
            "restore" => {
                let footprint = subject.trial(argument(1))?.footprint(subject)?;
                trial.place(footprint.written_files().map(|path| footprint.copy(path)).collect::<Outcome<Vec<_>>>()?)
            }
            "shout" => {
                let original = subject.trial(argument(1))?.footprint(subject)?.tree.text(argument(2))?;
                trial.place([File::new(format!("/{}", argument(2)), original.to_uppercase())])
            }
            "say-what-is-seen" => {
                let seen = subject.evidence()?.walk("raw/controls")?.into_iter().filter(|it| it.name() == "trial.json");
                trial.run(seen.fold("echo".to_owned(), |script, file| format!("{script} {}", file.path)))
            }
            other => return Err(Stop::unverified(other)),
        };
    }
    Ok(trial)
}

pub fn judge(subject: &Subject, report: &mut Report) -> Outcome {
    for wanted in items(rounds(subject)).flat_map(items) {
        let trial = subject.trial(text(&wanted["name"]))?;
        let tests = trial.tests(&trial.trial.steps)?.into_iter().flat_map(|step| step.outcomes);
        let mut seen =
            json!({"score": trial.earned(subject)?, "tests": Map::from_iter(tests.map(|(id, it)| (id, json!(it))))});
        if wanted["footprint"] == true {
            let footprint = trial.footprint(subject)?;
            seen["changes"] = footprint.changes.iter().map(|it| format!("{} {}", it.change, it.path)).collect();
            seen["read"] =
                items(&wanted["read"]).map(|path| footprint.tree.text(text(path))).collect::<Result<_, _>>()?;
        }
        report.metric(text(&wanted["name"]), seen);
    }
    Ok("done".into())
}

fn rounds(subject: &Subject) -> &Value {
    &subject.settings[if subject.check.ends_with("again") { "again" } else { "rounds" }]
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}
