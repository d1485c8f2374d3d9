//! `[environment]` and `[verifier.environment]`.

use serde::Serialize;

use crate::fields::{Checked, Fields, boolean, filled_string, float, integer, one_of, string, without_separators};
use crate::{McpServer, Network, NetworkMode, Value, Variables};

/// Numbers are as written: Harbor loads zero and negative ones too.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Environment {
    pub build_timeout_sec: f64,
    /// Never empty.
    pub docker_image: Option<String>,
    /// The system as the file states it. [`Environment::os`] applies the default.
    #[serde(rename = "os")]
    pub stated_os: Option<Os>,
    pub cpus: Option<f64>,
    pub memory_mb: Option<i64>,
    pub storage_mb: Option<i64>,
    pub gpus: Option<i64>,
    pub gpu_types: Vec<String>,
    pub tpu: Option<Tpu>,
    pub mcp_servers: Vec<McpServer>,
    pub env: Variables,
    pub skills_dir: Option<String>,
    pub healthcheck: Option<Healthcheck>,
    pub workdir: Option<String>,
    pub network: Network,
}

impl Default for Environment {
    fn default() -> Self {
        Self {
            build_timeout_sec: 600.0,
            docker_image: None,
            stated_os: None,
            cpus: None,
            memory_mb: None,
            storage_mb: None,
            gpus: None,
            gpu_types: Vec::new(),
            tpu: None,
            mcp_servers: Vec::new(),
            env: Variables::new(),
            skills_dir: None,
            healthcheck: None,
            workdir: None,
            network: Network::default(),
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Os {
    #[default]
    Linux,
    Windows,
}

impl Os {
    /// The file name of the script `test` or `solve`.
    pub fn script(self, stem: &str) -> String {
        format!("{stem}.{}", if self == Self::Windows { "bat" } else { "sh" })
    }

    /// The folder in a container that contains `agent`, `artifacts` and `verifier`.
    pub fn logs(self) -> &'static str {
        if self == Self::Windows { "C:/logs" } else { "/logs" }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Healthcheck {
    pub command: String,
    pub interval_sec: f64,
    pub timeout_sec: f64,
    pub start_period_sec: f64,
    pub start_interval_sec: f64,
    pub retries: i64,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Tpu {
    #[serde(rename = "type")]
    pub kind: String,
    pub topology: String,
}

impl Environment {
    pub fn os(&self) -> Os {
        self.stated_os.unwrap_or_default()
    }

    pub(crate) fn read(fields: &mut Fields) -> Self {
        let tpu = |fields: &mut Fields| Tpu {
            kind: fields.require("type", filled_string),
            topology: fields.require("topology", topology),
        };
        Self {
            build_timeout_sec: fields.get("build_timeout_sec", float).unwrap_or(Self::default().build_timeout_sec),
            docker_image: fields.get("docker_image", string).filter(|image| !image.is_empty()),
            stated_os: fields.get("os", os),
            cpus: fields.get("cpus", cpus),
            memory_mb: megabytes(fields, "memory_mb", "memory"),
            storage_mb: megabytes(fields, "storage_mb", "storage"),
            gpus: fields.get("gpus", integer),
            gpu_types: fields.list("gpu_types", string).unwrap_or_default(),
            tpu: fields.table("tpu", tpu),
            mcp_servers: fields.tables("mcp_servers", McpServer::read),
            env: fields.map("env", string),
            skills_dir: fields.get("skills_dir", string),
            healthcheck: fields.table("healthcheck", Healthcheck::read),
            workdir: fields.get("workdir", string),
            network: network(fields),
        }
    }
}

impl Healthcheck {
    pub(crate) fn read(fields: &mut Fields) -> Self {
        Self {
            command: fields.require("command", string),
            interval_sec: fields.get("interval_sec", float).unwrap_or(5.0),
            timeout_sec: fields.get("timeout_sec", float).unwrap_or(30.0),
            start_period_sec: fields.get("start_period_sec", float).unwrap_or(0.0),
            start_interval_sec: fields.get("start_interval_sec", float).unwrap_or(5.0),
            retries: fields.get("retries", integer).unwrap_or(3),
        }
    }
}

fn network(fields: &mut Fields) -> Network {
    let mut network = Network::of_environment(fields);
    match fields.get("allow_internet", boolean) {
        Some(_) if fields.has("network_mode") || fields.has("allowed_hosts") => {
            fields.ignored("allow_internet", "is ignored, because `network_mode` or `allowed_hosts` is set");
        }
        Some(allowed) => {
            network.mode = if allowed { NetworkMode::Public } else { NetworkMode::NoNetwork };
            fields.outdated(
                "allow_internet",
                &format!("is outdated; write `network_mode = \"{}\"`", network.mode.as_str()),
            );
        }
        None => {}
    }
    network
}

fn os(value: &Value) -> Checked<Os> {
    let lowered = Value::String(string(value)?.to_lowercase());
    one_of(&lowered, &[("linux", Os::Linux), ("windows", Os::Windows)])
}

fn cpus(value: &Value) -> Checked<f64> {
    Some(float(value)?).filter(|cpus| cpus.is_finite()).ok_or_else(|| "must be a finite number".into())
}

fn topology(value: &Value) -> Checked<String> {
    let text = string(value)?.trim().to_owned();
    let is_axis = |axis: &str| !axis.is_empty() && !axis.starts_with('0') && axis.bytes().all(|b| b.is_ascii_digit());
    if text.contains('x') && text.split('x').all(is_axis) {
        Ok(text)
    } else {
        Err("must look like \"2x4\" or \"2x2x1\"".into())
    }
}

/// Reads a size such as `memory_mb = 2048`, or its old spelling `memory = "2G"`.
fn megabytes(fields: &mut Fields, key: &'static str, old_key: &'static str) -> Option<i64> {
    let current = fields.get(key, integer);
    let Some(old) = fields.raw(old_key) else { return current };
    let Some(old) = old.as_str() else {
        fields.ignored(old_key, &format!("is ignored unless it is text such as \"2G\"; write `{key}`"));
        return current;
    };
    let Some(size) = parse_size(old) else {
        fields.refuse(old_key, &format!("must be a number and one of G, M or K, such as \"2G\", not {old:?}"));
        return current;
    };
    // Harbor compares the two keys before it converts them, so a text never equals a number.
    let is_text = fields.raw(key).is_some_and(|value| value.as_str().is_some());
    if is_text || current.is_some_and(|current| current != size) {
        fields.refuse(old_key, &format!("is {size} MB, which differs from `{key}`; remove one"));
    } else {
        fields.outdated(old_key, &format!("is outdated; write `{key} = {size}`"));
    }
    current.or(Some(size))
}

fn parse_size(text: &str) -> Option<i64> {
    let text = text.trim().to_uppercase();
    let units = [('G', 1024.0), ('M', 1.0), ('K', 1.0 / 1024.0)];
    let (number, scale) = units.into_iter().find_map(|(unit, scale)| Some((text.strip_suffix(unit)?, scale)))?;
    let size = without_separators(number)?.parse::<f64>().ok()? * scale;
    size.is_finite().then_some(size as i64)
}
