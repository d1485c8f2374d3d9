//! Finds the settings in which the evidence's policy is more permissive than the auditor's.

use std::collections::BTreeSet;

use programgen_evidence::format::policy;
use programgen_model::policy::Waiver;
use serde_json::{Value, json};

use super::{Auditor, Recorded};

pub(super) fn settings(auditor: &Auditor, recorded: &Recorded) -> Vec<String> {
    let run = recorded.run;
    let own = auditor.policy.for_task(&run.task.name);
    let mut found = policy::looser(&run.policy, &json!(own));
    for waiver in policy::waivers(&run.policy) {
        let same = |yours: &Waiver| {
            (&yours.check, &yours.rule) == (&waiver.check, &waiver.rule)
                && (yours.path.is_none() || yours.path == waiver.path)
        };
        if !own.waive.iter().any(same) {
            found.push(format!("{} is waived in {}", waiver.rule, waiver.check));
        }
    }
    for (name, digest) in &recorded.result.hashes.sources.components {
        let yours = auditor.host.registry.components().iter().find(|component| component.digest == *digest);
        let yours = yours.and_then(|component| component.settings.as_ref());
        found.extend(different_settings(name, run.settings.get(digest), yours));
    }
    found
}

/// Only a third party's check knows which value of a setting is looser, so every difference is reported.
fn different_settings(component: &str, recorded: Option<&Value>, yours: Option<&Value>) -> Vec<String> {
    let tables = [recorded, yours].into_iter().flatten().filter_map(Value::as_object);
    let keys: BTreeSet<&String> = tables.flat_map(|table| table.keys()).collect();
    let describe = |key: &String| {
        let values = [recorded, yours].map(|table| table?.get(key));
        let [recorded, yours] = values.map(|value| value.map_or("its default".into(), Value::to_string));
        (values[0] != values[1]).then(|| format!("[[check]] {component}: {key} = {recorded}, not {yours}"))
    };
    keys.into_iter().filter_map(describe).collect()
}
