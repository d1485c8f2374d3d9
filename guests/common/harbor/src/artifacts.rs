//! Files that are collected from a container after the agent's phase.

use serde::Serialize;

use crate::fields::{Checked, Fields, string};
use crate::{MAIN_SERVICE, Os, Value, names};

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Artifact {
    /// A path in the container. It has no `..`.
    pub source: String,
    /// Where the artifact is kept, below the trial's `artifacts/`. The path is relative and has no `..`.
    pub destination: Option<String>,
    /// Patterns for `tar --exclude`.
    pub exclude: Vec<String>,
    pub service: String,
}

impl Artifact {
    pub fn new(source: impl Into<String>) -> Self {
        Self { source: source.into(), destination: None, exclude: Vec::new(), service: MAIN_SERVICE.into() }
    }

    /// Where the artifact is kept, below the trial's `artifacts/`.
    pub fn output(&self) -> String {
        parts(self.destination.as_deref().unwrap_or(&self.source)).join("/")
    }

    /// Whether collecting `self` already puts all of `later` where `later` wants it.
    pub fn covers(&self, later: &Self) -> bool {
        let (source, later_source) = (parts(&self.source), parts(&later.source));
        let comparable = self.service == later.service && self.source.starts_with('/') == later.source.starts_with('/');
        match later_source.strip_prefix(source.as_slice()).filter(|_| comparable) {
            None => false,
            Some([]) => self.output() == later.output() && self.exclude == later.exclude,
            Some(rest) => self.exclude.is_empty() && [&parts(&self.output()), rest].concat() == parts(&later.output()),
        }
    }

    /// Whether Harbor skips `later`, because `self` has claimed its place.
    pub fn collides_with(&self, later: &Self) -> bool {
        !self.covers(later) && overlap(&self.output(), &later.output())
    }

    pub(crate) fn read_list(fields: &mut Fields) -> Vec<Self> {
        let mut artifacts = Vec::new();
        for (key, item) in fields.items("artifacts").unwrap_or_default() {
            match item {
                Value::String(_) => match source(item) {
                    Ok(source) => artifacts.push(Self::new(source)),
                    Err(complaint) => fields.refuse(&key, &complaint),
                },
                _ => artifacts.extend(fields.nested(&key, item, Self::read)),
            }
        }
        artifacts
    }

    fn read(fields: &mut Fields) -> Self {
        let artifact = Self {
            source: fields.require("source", source),
            destination: fields.get("destination", destination).filter(|path| !path.is_empty()),
            exclude: fields.list("exclude", string).unwrap_or_default(),
            service: fields.get("service", names::service).unwrap_or_else(|| MAIN_SERVICE.into()),
        };
        let absolute = match artifact.source.as_bytes() {
            [drive, b':', b'/' | b'\\', ..] if drive.is_ascii_alphabetic() => true,
            path => path.starts_with(b"/"),
        };
        if artifact.service != MAIN_SERVICE && !absolute {
            fields.refuse("source", "must be an absolute path when it is collected from a sidecar");
        }
        artifact
    }
}

/// The artifacts that Harbor collects: `/logs/artifacts` first, unless it is listed, and then the listed ones.
pub fn with_default(listed: impl IntoIterator<Item = Artifact>, os: Os) -> Vec<Artifact> {
    let default = Artifact::new(format!("{}/artifacts", os.logs()));
    let mut all: Vec<_> = listed.into_iter().collect();
    if !all.iter().any(|own| own.service == MAIN_SERVICE && own.source.trim_end_matches('/') == default.source) {
        all.insert(0, default);
    }
    all
}

/// Whether two paths are the same, or one lies below the other.
pub fn overlap(one: &str, other: &str) -> bool {
    parts(one).into_iter().zip(parts(other)).all(|(one, other)| one == other)
}

fn parts(path: &str) -> Vec<&str> {
    path.split('/').filter(|part| !matches!(*part, "" | ".")).collect()
}

fn source(value: &Value) -> Checked<String> {
    Some(string(value)?).filter(|path| !parts(path).contains(&"..")).ok_or_else(|| "must not hold `..`".into())
}

fn destination(value: &Value) -> Checked<String> {
    let path = source(value)?;
    let fault = if path.contains('\\') {
        "must use `/` between names"
    } else if path.starts_with('/') {
        "must be a relative path"
    } else if !path.is_empty() && parts(&path).is_empty() {
        "must name a file or a folder"
    } else if path.trim_end_matches('/') == "manifest.json" {
        "can't be manifest.json, which Harbor writes itself"
    } else {
        return Ok(path);
    };
    Err(fault.into())
}
