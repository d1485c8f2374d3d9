//! Calls of `replay`. A site is a folder that holds the tasks, their manifest and the evidence.

use std::process::Command;

use crate::{Folder, Output, Programgen, Value, json};

/// One task's replay.
pub struct Replayed {
    pub output: Output,
    pub result: Value,
    /// The derived record.
    pub record: Value,
}

pub fn call(site: &Folder, tasks: Value, flags: &[&str]) -> Output {
    let _ = std::fs::remove_dir_all(site.join("evidence"));
    site.write("manifest.json", json!({"tasks": tasks}).to_string());
    Programgen::new(["replay", "--format", "json", "--evidence"])
        .arg(site.join("evidence"))
        .arg(site.join("manifest.json"))
        .args(flags)
        .run()
}

/// Replays the task at `task`, with more keys in its entry.
pub fn replay(site: &Folder, mut entry: Value, flags: &[&str]) -> Replayed {
    entry["task"] = "task".into();
    let output = call(site, json!([entry]), flags);
    let result = output.json_lines().pop().unwrap_or_else(|| panic!("{output:#?}"));
    let record = "evidence/task/raw/generation/generation.json";
    Replayed { output, result, record: if site.join(record).exists() { site.json(record) } else { Value::Null } }
}

impl Replayed {
    #[track_caller]
    pub fn are(&self, status: &str, checks: &[&str]) -> &Self {
        for id in checks {
            let check = self.result["checks"].as_array().unwrap().iter().find(|check| check["id"] == *id).unwrap();
            assert_eq!(check["status"], status, "{check:#}");
        }
        self
    }
}

/// A git checkout at `source`, and its commit.
pub fn checkout(site: &Folder) -> String {
    site.write("source/main.c", "int main;");
    let script = "git init -q && git add . && git -c user.name=n -c user.email=n@example.org commit -qm first && git rev-parse HEAD";
    let output =
        Output::from(Command::new("sh").args(["-c", script]).current_dir(site.join("source")).output().unwrap());
    output.exits(0).stdout.trim().to_owned()
}

pub const QUALITY: &[&str] = &["--level", "quality"];
