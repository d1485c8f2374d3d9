//! The keys of a service that have a structure of their own, each in its short and its long spelling.

use std::collections::BTreeMap;
use std::time::Duration;

use super::mount::ShortMount;
use super::{Error, Field};

/// `build`
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Build {
    /// The folder that `context` starts from.
    pub folder: String,
    pub context: Option<String>,
    pub dockerfile: Option<String>,
    pub target: Option<String>,
    pub args: BTreeMap<String, String>,
}

impl Build {
    pub fn read(field: &Field) -> Result<Option<Self>, Error> {
        if !field.is_map() {
            let folder = field.origin.folder.clone();
            return Ok(field.text()?.map(|context| Self { folder, context: Some(context), ..Self::default() }));
        }
        let context = field.get("context");
        Ok(Some(Self {
            folder: if context.has_value() { &context.origin.folder } else { &field.origin.project_folder }.clone(),
            context: context.text()?,
            dockerfile: field.get("dockerfile").text()?,
            target: field.get("target").text()?,
            args: field.get("args").variables()?,
        }))
    }
}

/// An item of `volumes`.
#[derive(Clone, Debug, PartialEq)]
pub struct Volume {
    /// A volume's name, or a path on the host. `None` for a volume of this service alone.
    pub source: Option<String>,
    /// Whether the source is a path.
    pub is_bind: bool,
    pub target: String,
    pub is_read_only: bool,
    /// What follows the target in the short spelling, such as `ro,z`.
    pub options: Option<String>,
}

impl Volume {
    pub fn read(field: &Field) -> Result<Self, Error> {
        if field.is_map() {
            return Ok(Self {
                source: field.get("source").text()?,
                is_bind: field.get("type").text()?.as_deref() == Some("bind"),
                target: field.get("target").text()?.unwrap_or_default(),
                is_read_only: field.get("read_only").flag()?,
                options: None,
            });
        }
        let text = field.text()?.unwrap_or_default();
        let mount = ShortMount::parse(&text);
        Ok(Self {
            source: mount.source.map(str::to_owned),
            is_bind: mount.is_bind(),
            target: mount.target.to_owned(),
            is_read_only: mount.is_read_only(),
            options: mount.options.map(str::to_owned),
        })
    }
}

/// An item of `env_file`.
#[derive(Clone, Debug, PartialEq)]
pub struct EnvFile {
    pub path: String,
    pub is_required: bool,
    /// `format: raw`, in which quotes, comments after a value and variables are plain text.
    pub is_raw: bool,
}

impl EnvFile {
    pub fn read(field: &Field) -> Result<Self, Error> {
        let path = if field.is_map() { field.get("path") } else { field.clone() };
        let required = field.get("required");
        let is_raw = match field.get("format").text()?.as_deref() {
            None | Some("") => false,
            Some("raw") => true,
            Some(other) => return Err(field.invalid(&format!("has the unknown format `{other}`"))),
        };
        Ok(Self {
            path: path.text()?.ok_or_else(|| field.invalid("needs a path"))?,
            is_required: !required.has_value() || required.flag()?,
            is_raw,
        })
    }
}

/// Each name of `extra_hosts` with each of its addresses.
pub fn extra_hosts(field: &Field) -> Result<Vec<(String, String)>, Error> {
    let mut hosts = Vec::new();
    let mut add = |name: &str, address: &str| {
        hosts.push((name.to_owned(), address.trim_start_matches('[').trim_end_matches(']').to_owned()));
    };
    if field.is_map() {
        for (name, addresses) in field.members()? {
            addresses.texts()?.iter().for_each(|address| add(&name, address));
        }
    } else {
        for item in field.items()? {
            let text = item.text()?.unwrap_or_default();
            let pair = text.split_once('=').or(text.split_once(':'));
            let (name, addresses) = pair.ok_or_else(|| item.invalid("must be NAME=ADDRESS"))?;
            addresses.split(',').for_each(|address| add(name, address));
        }
    }
    Ok(hosts)
}

/// The names in `depends_on` or in a service's `networks`, each with the field that has its settings. In a list, that
/// field has no value.
pub fn named<'a>(field: &Field<'a>) -> Result<BTreeMap<String, Field<'a>>, Error> {
    if !field.is_list() {
        return field.members();
    }
    Ok(field.words()?.into_iter().flatten().map(|name| (name.clone(), field.get(&name))).collect())
}

/// What a service waits for in one that it depends on.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Condition {
    Started,
    Healthy,
    Completed,
}

impl Condition {
    /// `dependency` is one of the fields from [`named`].
    pub fn read(dependency: &Field) -> Result<Self, Error> {
        match dependency.get("condition").text()?.as_deref() {
            None | Some("service_started") => Ok(Self::Started),
            Some("service_healthy") => Ok(Self::Healthy),
            Some("service_completed_successfully") => Ok(Self::Completed),
            Some(other) => Err(dependency.invalid(&format!("has the unknown condition `{other}`"))),
        }
    }
}

/// `healthcheck`
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Healthcheck {
    /// As the engine takes it: `NONE`, or `CMD` or `CMD-SHELL` and then the command.
    pub test: Option<Vec<String>>,
    pub interval: Option<Duration>,
    pub timeout: Option<Duration>,
    pub start_period: Option<Duration>,
    pub retries: Option<u32>,
}

impl Healthcheck {
    pub fn read(field: &Field) -> Result<Self, Error> {
        let test = field.get("test");
        let test = if field.get("disable").flag()? {
            Some(vec!["NONE".into()])
        } else if test.is_list() {
            test.words()?
        } else {
            test.text()?.map(|script| vec!["CMD-SHELL".into(), script])
        };
        Ok(Self {
            test,
            interval: field.get("interval").duration()?,
            timeout: field.get("timeout").duration()?,
            start_period: field.get("start_period").duration()?,
            retries: field.get("retries").count()?,
        })
    }
}
