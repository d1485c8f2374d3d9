//! Recounts one report: `recount TESTS_JSON BRANCH RESULTS_XML`. The comparisons in `tests/compare` read its JSON.

use std::collections::BTreeMap;
use std::error::Error;
use std::fs::read_to_string;

use programgen_catalog::{BranchRecount, Catalog, Miscount};

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [catalog, name, report] = arguments.as_slice() else {
        return Err("usage: recount TESTS_JSON BRANCH RESULTS_XML".into());
    };
    let catalog = Catalog::parse(&read_to_string(catalog)?).map_err(|error| error.message)?;
    let branch = catalog.branches.iter().find(|branch| branch.name == *name).ok_or("the catalog has no such branch")?;
    let recount = BranchRecount::of_report(branch, report, &read_to_string(report)?);
    let tally = recount.tally;
    let causes = Miscount::SDK.into_iter().filter(|cause| tally.affected_by(*cause) > 0);
    let answer = serde_json::json!({
        "outcomes": recount.tests().map(|(test, outcome)| (test.name, outcome)).collect::<BTreeMap<_, _>>(),
        "unreadable": recount.unreadable,
        "tally": tally,
        "strict": tally.strict(),
        "sdk": tally.counted_with(&Miscount::SDK),
        "causes": causes.map(|cause| (cause.rule().id(), tally.affected_by(cause))).collect::<BTreeMap<_, _>>(),
    });
    println!("{answer}");
    Ok(())
}
