//! A service's `volumes`, in the short and the long spelling.

use std::collections::BTreeSet;

use super::{Compose, Node};

pub struct Mount<'a> {
    pub service: &'a str,
    /// The item of `volumes`.
    pub item: &'a Node,
    /// A volume's name, or a path on the host. Empty if none is given.
    pub source: &'a str,
    /// Whether the source is a path on the host, if only through the options of a named volume.
    pub is_bind: bool,
    pub is_read_only: bool,
}

impl Compose {
    /// Of a service's mounts with one target, only the last counts, as in Compose.
    pub fn mounts(&self) -> Vec<Mount<'_>> {
        let mut mounts = Vec::new();
        for (service, node) in self.services() {
            let mut targets = BTreeSet::new();
            let items = node.items_of("volumes").iter().rev();
            let last: Vec<_> = items.filter(|item| target(item).is_none_or(|target| targets.insert(target))).collect();
            mounts.extend(last.into_iter().rev().filter_map(|item| Some(self.through_volume(mount(service, item)?))));
        }
        mounts
    }

    /// Resolves a named volume whose options make it a bind mount.
    fn through_volume<'a>(&'a self, mount: Mount<'a>) -> Mount<'a> {
        let volume = self.root.get("volumes").and_then(|volumes| volumes.get(mount.source)).filter(|_| !mount.is_bind);
        let is_local = |volume: &&Node| volume.text_of("driver").is_none_or(|driver| driver == "local");
        let Some(options) = volume.filter(is_local).and_then(|volume| volume.get("driver_opts")) else { return mount };
        let flags = || options.text_of("o").unwrap_or_default().split(',');
        if !flags().any(|flag| ["bind", "rbind"].contains(&flag)) {
            return mount;
        }
        let is_read_only = mount.is_read_only || flags().rfind(|flag| ["ro", "rw"].contains(flag)) == Some("ro");
        Mount { source: options.text_of("device").unwrap_or_default(), is_bind: true, is_read_only, ..mount }
    }
}

fn target(item: &Node) -> Option<&str> {
    let target = item.text().map_or(item.text_of("target"), |text| Some(ShortMount::parse(text).target));
    target.map(|target| target.trim_end_matches('/'))
}

/// `None` for an anonymous volume or a tmpfs.
fn mount<'a>(service: &'a str, item: &'a Node) -> Option<Mount<'a>> {
    let (source, is_bind, is_read_only) = match item.text() {
        Some(text) => {
            let mount = ShortMount::parse(text);
            let source = mount.source?;
            (source, mount.is_bind(), mount.is_read_only())
        }
        None => {
            (item.text_of("source").unwrap_or_default(), item.text_of("type") == Some("bind"), item.is_on("read_only"))
        }
    };
    (is_bind || !source.is_empty()).then_some(Mount { service, item, source, is_bind, is_read_only })
}

/// `[SOURCE:]TARGET[:OPTIONS]`
pub(super) struct ShortMount<'a> {
    pub source: Option<&'a str>,
    pub target: &'a str,
    pub options: Option<&'a str>,
}

impl<'a> ShortMount<'a> {
    pub fn parse(text: &'a str) -> Self {
        // The colons in `C:\data` and in a leading `${DATA:?unset}` don't end the source.
        let skipped = match text {
            _ if text.starts_with("${") => text.find('}').unwrap_or(text.len()),
            _ if has_drive(text) => 2,
            _ => 0,
        };
        let Some((end_of_source, rest)) = text[skipped..].split_once(':') else {
            return Self { source: None, target: text, options: None };
        };
        let (target, options) = rest.split_once(':').map_or((rest, None), |(target, options)| (target, Some(options)));
        Self { source: Some(&text[..skipped + end_of_source.len()]), target, options }
    }

    pub fn is_bind(&self) -> bool {
        self.source.is_some_and(|source| has_drive(source) || source.starts_with(['.', '/', '~', '$']))
    }

    pub fn is_read_only(&self) -> bool {
        self.options.is_some_and(|options| options.split(',').any(|option| option == "ro"))
    }
}

fn has_drive(path: &str) -> bool {
    matches!(path.as_bytes(), [_, b':', b'\\', ..])
}
