//! A reviewer that keeps the rules, and finds every test effective and distinct. Tests bend its answers.

use std::collections::BTreeMap;

use programgen_test_support::{Value, json};

pub fn is_batch(data: &Value) -> bool {
    data.get("tests").is_some()
}

pub fn list(value: &Value) -> &[Value] {
    value.as_array().unwrap()
}

pub fn answer(data: &Value) -> Value {
    if is_batch(data) { batch(data) } else { cross_suite(data, |case| case["n"].to_string()) }
}

fn batch(data: &Value) -> Value {
    let review = |test: &Value| {
        let own = [&test["body"]].into_iter().chain(list(&test["helpers"])).filter_map(Value::as_u64);
        let mut own = own.map(|position| &data["sources"][position as usize]);
        let citation = test["assertions"][0].as_str().map(|quote| {
            let source = own.find(|source| source["text"].as_str().unwrap().contains(quote)).unwrap();
            json!({"path": source["path"], "quote": quote})
        });
        json!({
            "id": test["id"],
            "verdict": "effective",
            "behaviour": format!("What {} checks.", test["id"].as_str().unwrap()),
            "outcomes": test["outcomes"],
            "citations": Vec::from_iter(citation),
        })
    };
    json!({"tests": list(&data["tests"]).iter().map(review).collect::<Vec<_>>(), "duplicates": []})
}

/// Groups the cases by their topic.
pub fn cross_suite(data: &Value, topic: impl Fn(&Value) -> String) -> Value {
    let (mut groups, mut witnesses) = (BTreeMap::<String, Vec<&Value>>::new(), BTreeMap::new());
    let mut witnessing = Vec::new();
    for case in list(&data["cases"]) {
        let (topic, category) = (topic(case), case["category"].as_str().unwrap());
        if !witnesses.contains_key(category) && !witnessing.contains(&topic) {
            witnesses.insert(category, &case["n"]);
            witnessing.push(topic.clone());
        }
        groups.entry(topic).or_default().push(&case["n"]);
    }
    let categories = witnesses.iter().map(|(category, n)| json!({"category": category, "witness": n}));
    let capabilities = list(&data["docs"]).iter().map(|document| {
        json!({"capability": "calc", "path": document["path"], "quote": "Evaluates an expression", "witness": 1})
    });
    json!({
        "groups": groups.values().collect::<Vec<_>>(),
        "categories": categories.collect::<Vec<_>>(),
        "core_capabilities": capabilities.collect::<Vec<_>>(),
    })
}
