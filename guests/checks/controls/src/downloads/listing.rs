//! Lists what was fetched, and what was asked for in vain.

use std::collections::BTreeMap;

use programgen_sdk::trials::trial::TRIAL_FILE;
use programgen_sdk::trials::{asker, describe_download};
use programgen_sdk::{Report, text};

use super::Case;

const MAX_LISTED_URLS: usize = 500;
const MAX_FINDINGS: usize = 20;

programgen_sdk::rules! {
    pub const RULES: Rules;

    /// A trial fetched something from this host.
    ///
    /// The responses are kept in the evidence, and the controls ran on that recording with no network. Other runners
    /// fetch them anew in every trial, so there the task depends on the host.
    ///
    /// ### Example
    /// `tests/test.sh` runs `pip install pytest==8.3.5`.
    ///
    /// ### Fix
    /// None is needed. To make the task independent of the host, put the files in its image.
    #[rule(id = "downloaded")]
    const DOWNLOADED: Rule;

    /// A request got no usable answer.
    ///
    /// The origin was down, the recording lacks the request, or programgen refused it. If the trial needed the answer,
    /// its check is `unverified`.
    ///
    /// ### Example
    /// The solution fetches from a host that the policy's `[downloads] allow_hosts` lacks.
    ///
    /// ### Fix
    /// Remove the cause that the finding names, and verify the task again.
    #[rule(id = "download_unanswered")]
    const DOWNLOAD_UNANSWERED: Rule;
}

/// Returns the check's summary.
pub(super) fn list(case: &Case, report: &mut Report) -> String {
    let file = case.control.path(TRIAL_FILE);
    let mut by_host = BTreeMap::new();
    for attempt in case.fetched() {
        let (requests, bytes) = by_host.entry((attempt.stage, attempt.host())).or_insert((0, 0));
        *requests += 1;
        *bytes += attempt.response().map_or(0, |response| response.bytes);
    }
    for ((stage, host), (requests, bytes)) in by_host.iter().take(MAX_FINDINGS) {
        let message = format!("{} fetches {} from {host}", asker(*stage), amount(*requests, *bytes));
        report.add(DOWNLOADED.note(message).in_file(&file));
    }
    for attempt in case.control.unanswered().take(MAX_FINDINGS) {
        report.add(DOWNLOAD_UNANSWERED.note(describe_download(attempt)).in_file(&file));
    }
    let (requests, bytes) = by_host.values().fold((0, 0), |sum, one| (sum.0 + one.0, sum.1 + one.1));
    let hosts: std::collections::BTreeSet<&str> = by_host.keys().map(|(_, host)| *host).collect();
    report.metric("requests", requests);
    report.metric("bytes", bytes);
    report.metric("hosts", &hosts);
    report.metric("fetched", case.fetched().map(|attempt| &attempt.url).take(MAX_LISTED_URLS).collect::<Vec<_>>());
    match requests {
        0 if case.subject.options.allow_network => "the trials were online, so nothing was recorded".into(),
        0 => "the trials need no download".into(),
        _ => format!("replayed {} from {}", amount(requests, bytes), text::some_of(hosts, 3)),
    }
}

fn amount(requests: usize, bytes: u64) -> String {
    let size = if bytes < 100_000 { format!("{bytes} bytes") } else { format!("{:.1} MB", bytes as f64 / 1e6) };
    format!("{} ({size})", text::count(requests, "download"))
}
