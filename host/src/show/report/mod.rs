//! `report`: one HTML file that shows sealed evidence. It judges nothing again.

mod detail;
mod duplicates;
mod html;
mod outcomes;
mod overview;
mod pass_rate;

use std::path::Path;

use anyhow::Result;
use rayon::prelude::*;

use self::detail::Detail;
use self::duplicates::Duplicates;
use self::overview::{LeftOver, Overview};
use super::find::Listing;
use crate::jobs::Jobs;
use crate::pipeline::duplicates::Fingerprints;
use crate::pipeline::host::Host;

/// The page unpacks the details of this many tasks at a time, when one of them is opened.
const TASKS_PER_BLOCK: usize = 32;

/// For up to this many tasks the details are plain JSON, so that a text search finds them.
const MAX_UNPACKED_TASKS: usize = 100;

pub struct Page {
    pub html: String,
    pub tasks: usize,
    pub left_over: Option<LeftOver>,
}

pub fn page(host: &Host, root: &Path, jobs: Option<Jobs>) -> Result<Page> {
    let listing = Listing::of(root)?;
    let tasks = listing.tasks.len();
    let mut overview = Overview::new(&host.registry, root, TASKS_PER_BLOCK);
    overview.note = listing.partial_note();
    let mut prints = Fingerprints::default();
    let mut blocks = String::new();
    for block in listing.tasks.chunks(TASKS_PER_BLOCK) {
        let mut details: Vec<Detail> = block.par_iter().map(|task| Detail::of(host, root, task)).collect();
        for detail in &mut details {
            detail.result.iter_mut().for_each(|result| duplicates::take_fingerprint(result, &mut prints));
            overview.add(detail);
        }
        blocks += &html::data_block("details", &details, tasks > MAX_UNPACKED_TASKS)?;
    }
    overview.duplicates = Duplicates::among(host, &prints, listing.tasks.iter().map(|task| task.name.as_str()));
    if let Some(jobs) = jobs {
        overview.add_jobs(jobs);
    }
    Ok(Page { html: html::document(&overview, &blocks)?, tasks, left_over: overview.jobs })
}
