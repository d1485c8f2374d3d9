//! Small folders in the form of Harbor's jobs. The `peers` tier makes real ones.

use serde_json::{Value, json};

use crate::Folder;

pub struct Trial(pub Folder);

impl Trial {
    /// A finished trial at `place`, such as `job/a__1`, of the task that Harbor found at the path `task`.
    pub fn new(scratch: &Folder, place: &str, task: &str, agent: &str, reward: f64) -> Self {
        let folder = scratch.folder(place);
        let name = place.rsplit('/').next().unwrap();
        let config =
            json!({"trial_name": name, "task": {"path": task}, "agent": {"name": agent, "model_name": "model"}});
        let result = json!({
            "id": place,
            "trial_name": name,
            "task_name": task.rsplit('/').next(),
            "task_checksum": "0",
            "config": config,
            "agent_info": {"name": agent},
            "verifier_result": {"rewards": {"reward": reward}},
            "exception_info": null,
            "reward_valid": true,
            "started_at": "2026-01-01T00:00:00Z",
        });
        folder.write("config.json", config.to_string()).write("result.json", result.to_string());
        Self(folder)
    }

    /// Sets a member of `result.json`.
    pub fn with(&self, key: &str, value: Value) -> &Self {
        self.0.edit_json("result.json", |result| result[key] = value);
        self
    }

    pub fn errored(&self, exception: &str) -> &Self {
        self.with("exception_info", json!({"exception_type": exception})).with("reward_valid", json!(false))
    }

    pub fn locked(&self, digest: &Value) -> &Self {
        self.0.write("lock.json", json!({"task": {"digest": digest}}).to_string());
        self
    }

    /// Writes the trajectory, with a turn for each `[TOOL, ARGUMENTS]` or `[TOOL, ARGUMENTS, OUTPUT]`.
    pub fn did(&self, calls: &Value) -> &Self {
        self.0.write("agent/trajectory.json", trajectory(calls).to_string());
        self
    }

    pub fn ran(&self, command: &str) -> &Self {
        self.did(&json!([["bash", {"command": command}]]))
    }

    /// Lists paths of the container as collected. Their files belong under `artifacts/`.
    pub fn collected(&self, sources: &[&str]) -> &Self {
        let entry = |source: &&str| json!({"source": source, "destination": format!("artifacts{source}"), "status": "ok", "exclude": []});
        self.0.write("artifacts/manifest.json", sources.iter().map(entry).collect::<Value>().to_string());
        self
    }
}

pub fn trajectory(calls: &Value) -> Value {
    let turn = |(at, call): (usize, &Value)| {
        let id = format!("call-{at}");
        json!({
            "source": "agent",
            "tool_calls": [{"tool_call_id": id, "function_name": call[0], "arguments": call[1]}],
            "observation": {"results": [{"source_call_id": id, "content": call[2]}]},
        })
    };
    json!({"schema_version": "ATIF-v1.8", "steps": calls.as_array().unwrap().iter().enumerate().map(turn).collect::<Value>()})
}
