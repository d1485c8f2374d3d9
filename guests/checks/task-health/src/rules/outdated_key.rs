//! A key of `task.toml` that Harbor honours only for old tasks' sake.

use std::ops::Range;

use programgen_fixes::{Case, Fix, Text, decline};
use programgen_harbor::{CONFIG_FILE, TaskConfig};
use programgen_layout::HarborTask;
use programgen_sdk::{Outcome, Report, Severity};
use toml::de::{DeTable, DeValue};

use crate::task::Task;

programgen_sdk::rules! {
    pub const RULES: Rules;

    /// `task.toml` uses an old name of a key.
    ///
    /// Harbor still honours `memory`, `storage` and `allow_internet`, but warns about them.
    ///
    /// ### Example
    /// ```toml
    /// [environment]
    /// memory = "2G"
    /// ```
    ///
    /// ### Fix
    /// Use the current spelling, which the finding gives: here, `memory_mb = 2048`.
    ///
    /// ### Automatic fix
    /// `programgen fix` writes the current key in the old one's place, and keeps all comments and layout.
    #[rule(id = "outdated_key")]
    pub const OUTDATED_KEY: Rule;
}

pub fn check(task: &Task, report: &mut Report) {
    for problem in &task.reading.outdated {
        report.add(HarborTask::finding(Severity::Note, OUTDATED_KEY, problem));
    }
}

pub fn fix(case: &Case) -> Outcome<Fix> {
    let source = Text::read(&case.task, CONFIG_FILE)?;
    let reading = TaskConfig::read(source.as_bytes());
    let root = DeValue::Table(DeTable::parse(&source).map_err(|error| decline(error.message()))?.into_inner());
    let mut file = Text::new(&source);
    for (field, environment) in reading.config.environments() {
        let Some(table) = find(&root, &field).and_then(DeValue::as_table) else { continue };
        let renamed = [
            ("memory", "memory_mb", environment.memory_mb.map(|size| size.to_string())),
            ("storage", "storage_mb", environment.storage_mb.map(|size| size.to_string())),
            ("allow_internet", "network_mode", Some(format!("\"{}\"", environment.network.mode.as_str()))),
        ];
        for (old, new, new_value) in renamed {
            let is_outdated = reading.outdated.iter().any(|problem| problem.field == format!("{field}.{old}"));
            let Some((key, value)) = table.get_key_value(old).filter(|_| is_outdated) else { continue };
            if table.contains_key(new) {
                remove(&mut file, key.span().start..value.span().end);
            } else if let Some(new_value) = new_value {
                file.replace(key.span(), new);
                file.replace(value.span(), new_value);
            }
        }
    }
    let mut fix = Fix::new("use the current keys");
    file.save(&mut fix, &case.task, CONFIG_FILE);
    fix.or_decline("an inline table has both the old key and the current one")
}

/// The value of a field such as `steps[0].verifier.environment`.
fn find<'a>(root: &'a DeValue<'a>, field: &str) -> Option<&'a DeValue<'a>> {
    field.split(['.', '[']).try_fold(root, |value, part| {
        let inner = match part.strip_suffix(']') {
            Some(index) => value.as_array()?.get(index.parse::<usize>().ok()?),
            None => value.as_table()?.get(part),
        };
        inner.map(|inner| inner.get_ref())
    })
}

/// Removes a pair that has a line to itself. A comment beside it stays.
fn remove(file: &mut Text, pair: Range<usize>) {
    let line = file.line_around(pair.start);
    let Some(after) = file.source.get(pair.end..line.end).map(str::trim_start) else { return };
    if after.is_empty() || after.starts_with('#') {
        file.replace(line.start..line.end - after.len(), "");
    }
}

#[test]
fn fixes() {
    for (old, new) in [
        (
            "# a\r\n[environment] # b\r\n'memory'  =  '1.5G' # c\r\nallow_internet=false\r\n[metadata]\r\nmemory = '1G'",
            "# a\r\n[environment] # b\r\nmemory_mb  =  1536 # c\r\nnetwork_mode=\"no-network\"\r\n[metadata]\r\nmemory = '1G'",
        ),
        ("environment.storage = '1G'\nenvironment.storage_mb = 1024\n", "environment.storage_mb = 1024\n"),
        ("[environment]\nmemory = '1G' # why\nmemory_mb = 1024", "[environment]\n# why\nmemory_mb = 1024"),
        (
            "[[steps]]\nname = 'a'\nverifier = { environment = { allow_internet = true, cpus = 1 } }",
            "[[steps]]\nname = 'a'\nverifier = { environment = { network_mode = \"public\", cpus = 1 } }",
        ),
    ] {
        assert_eq!(crate::testing::fixed("outdated_key", "task.toml", old), new);
    }
}

#[test]
fn cases() {
    crate::testing::cases(
        "outdated_key",
        &crate::testing::sound(),
        "task.toml",
        &[
            ("[environment]\nmemory = '2G'\nallow_internet = false", "note:2, note:3"),
            ("environment.memory_mb = 2048", ""),
        ],
    );
}
