//! `report`: one HTML file that shows sealed evidence. It judges nothing again.

mod detail;
mod find;
mod html;
mod outcomes;
mod overview;

use std::path::Path;

use anyhow::{Result, ensure};
use rayon::prelude::*;

use self::detail::Detail;
pub use self::find::is_evidence;
use self::overview::Overview;
use crate::pipeline::host::Host;

/// The page unpacks the details of this many tasks at a time, when one of them is opened.
const TASKS_PER_BLOCK: usize = 32;

/// For up to this many tasks the details are plain JSON, so that a text search finds them.
const MAX_UNPACKED_TASKS: usize = 100;

pub struct Page {
    pub html: String,
    pub tasks: usize,
}

pub fn page(host: &Host, root: &Path) -> Result<Page> {
    let found = find::below(root)?;
    ensure!(!found.is_empty(), "{} holds no evidence; name a folder that `verify --evidence` wrote", root.display());
    let mut overview = Overview::new(&host.registry, root, TASKS_PER_BLOCK);
    let mut blocks = String::new();
    for block in found.chunks(TASKS_PER_BLOCK) {
        let details: Vec<Detail> = block.par_iter().map(|task| Detail::of(host, root, task)).collect();
        details.iter().for_each(|detail| overview.add(detail));
        blocks += &html::data_block("details", &details, found.len() > MAX_UNPACKED_TASKS)?;
    }
    Ok(Page { html: html::document(&overview, &blocks)?, tasks: found.len() })
}
