//! A download that may bring other bytes tomorrow.

use std::collections::{BTreeMap, BTreeSet};

use programgen_scripts::Script;
use programgen_scripts::installs::Install;
use programgen_sdk::trials::asker;
use programgen_sdk::trials::trial::TRIAL_FILE;
use programgen_sdk::trials::trial::downloads::{Attempt, Stage};
use programgen_sdk::{Finding, Report, paths, text};

use super::Case;

const MAX_FINDINGS: usize = 20;
/// Parts of the URLs of package registries. The command that installs a package pins it, and not the URL.
const REGISTRY_PATHS: [&str; 8] =
    ["/-/", "/@v/", "/alpine/", "/dists/", "/pool/", "/repodata", "/simple/", "/api/v1/crates/"];
const REGISTRY_HOSTS: [&str; 6] = ["conda.", "crates.io", "goproxy", "npmjs.", "pythonhosted.", "rubygems."];
const GIT_START: &str = "/info/refs?service=git-upload-pack";

programgen_sdk::rules! {
    pub const RULES: Rules;

    /// A trial fetched something whose version the task doesn't fix.
    ///
    /// The recording keeps today's bytes, but under Harbor a new release can break the task or change its score.
    /// Packages of the Linux distribution are exempt, since its archive drops old versions. Dependencies that came along
    /// are listed in the metric `unpinned_dependencies`.
    ///
    /// ### Example
    /// ```bash
    /// pip install simplejson
    /// curl -fsSL https://example.org/install.sh | sh
    /// ```
    ///
    /// ### Fix
    /// Pin the version that the finding names, use a URL with a version or a commit in it, or test a checksum.
    ///
    /// ### Automatic fix
    /// `programgen fix` pins Python packages, npm packages and crates to the versions that were recorded. If a URL led to
    /// one with a version in it, the script gets that one.
    #[rule(id = "unpinned_download")]
    pub const UNPINNED_DOWNLOAD: Rule;
}

pub(super) fn check(case: &Case, report: &mut Report) {
    let versions: BTreeMap<String, String> = case.fetched().filter_map(|attempt| package(&attempt.url)).collect();
    let stages: BTreeSet<Stage> = case.fetched().map(|attempt| attempt.stage).collect();
    let mut found: Vec<(String, Finding)> = Vec::new();
    let mut asked_for = BTreeSet::new();
    for stage in stages {
        for script in case.scripts_of(stage) {
            for (line, install) in installs(script) {
                asked_for.extend(install.packages.iter().map(|name| plain_name(name)));
                // A package that is in the image already is not fetched.
                for name in install.unpinned().into_iter().map(plain_name).filter(|name| is_fetched(case, name)) {
                    let got = versions.get(&name).map(|version| format!("; it got {version}")).unwrap_or_default();
                    let message = format!("{} installs {name} in no exact version{got}", asker(stage));
                    found.push((name, UNPINNED_DOWNLOAD.warning(message).in_file(&script.path).at_line(line)));
                }
            }
        }
    }
    for attempt in loose_files(case).filter(|attempt| !is_pinned(case, attempt)) {
        let url = attempt.url.trim_end_matches(GIT_START);
        let what = if url == attempt.url { "whose URL has no version" } else { "at no fixed commit" };
        let finding = UNPINNED_DOWNLOAD.warning(format!("{} fetches {url}, {what}", asker(attempt.stage)));
        found.push((url.into(), located(case, attempt, finding)));
    }
    report.metric("unpinned", found.iter().map(|(name, _)| name).collect::<BTreeSet<_>>());
    let has_lock = |script: &Script| installs(script).any(|(_, install)| install.online && is_from_file(&install));
    if !case.scripts.iter().any(has_lock) {
        let others = versions.iter().filter(|(name, _)| !asked_for.contains(*name));
        report.metric("unpinned_dependencies", others.collect::<BTreeMap<_, _>>());
    }
    report.findings.extend(found.into_iter().map(|(_, finding)| finding).take(MAX_FINDINGS));
}

/// The first request of each download that no package manager chose.
pub(super) fn loose_files<'a>(case: &'a Case) -> impl Iterator<Item = &'a Attempt> {
    let locations = case.fetched().filter_map(|attempt| attempt.response()?.header("location"));
    let locations: BTreeSet<&str> = locations.collect();
    let mut seen = BTreeSet::new();
    case.fetched().filter(move |attempt| {
        let path = attempt.url.splitn(4, '/').nth(3).map(|path| format!("/{path}")).unwrap_or_default();
        let was_led_here = locations.contains(attempt.url.as_str()) || locations.contains(path.as_str());
        attempt.method == "GET"
            && !was_led_here
            && !is_of_registry(attempt)
            && seen.insert((attempt.stage, &attempt.url))
    })
}

pub(super) fn is_of_registry(attempt: &Attempt) -> bool {
    REGISTRY_PATHS.iter().any(|part| attempt.url.contains(part))
        || REGISTRY_HOSTS.iter().any(|part| attempt.host().contains(part))
        || package(&attempt.url).is_some()
}

/// Points to the line that has the URL, or else to the list of requests.
pub(super) fn located(case: &Case, attempt: &Attempt, finding: Finding) -> Finding {
    let url = attempt.url.trim_end_matches(GIT_START).trim_end_matches('/');
    let in_script = |script: &Script| {
        let command = script.shell.commands.iter().find(|it| it.words.iter().any(|word| word.contains(url)))?;
        Some((script.path.clone(), command.line))
    };
    match case.scripts_of(attempt.stage).find_map(in_script) {
        Some((path, line)) => finding.in_file(path).at_line(line),
        None => finding.in_file(case.control.path(TRIAL_FILE)),
    }
}

fn installs(script: &Script) -> impl Iterator<Item = (u32, Install)> {
    script.shell.commands.iter().filter_map(|command| Some((command.line, Install::of(command, &script.shell)?)))
}

/// Whether a requirements or lock file, which this check doesn't read, chooses the packages.
fn is_from_file(install: &Install) -> bool {
    install.packages.is_empty() && install.ecosystem != programgen_scripts::installs::Ecosystem::System
}

fn is_fetched(case: &Case, name: &str) -> bool {
    case.fetched().any(|attempt| attempt.url.to_ascii_lowercase().replace(['_', '.'], "-").contains(name))
}

fn is_pinned(case: &Case, attempt: &Attempt) -> bool {
    let texts: Vec<_> = case.scripts_of(attempt.stage).map(|script| text::decode(&script.bytes)).collect();
    let mut commands = case.scripts_of(attempt.stage).flat_map(|script| &script.shell.commands);
    if attempt.url.ends_with(GIT_START) {
        let is_git = |word: &String| word == "git" || word.starts_with("git+") || word == "--git";
        return commands.any(|it| it.words.iter().any(is_git) && it.words.iter().any(|word| has_version(word)));
    }
    let digest = attempt.response().and_then(|response| response.body.strip_prefix("sha256:")).unwrap_or("none");
    let path = attempt.url.splitn(4, '/').nth(3).unwrap_or_default();
    has_version(path)
        || texts.iter().any(|text| text.contains(digest))
        || commands.any(|command| command.program().ends_with("sum") && command.has(&["-c", "--check"]))
}

/// Whether a text has a number such as `1.2`, or a commit's hash.
pub(super) fn has_version(text: &str) -> bool {
    let is_hash = |word: &str| {
        word.len() >= 7
            && word.bytes().all(|it| it.is_ascii_hexdigit())
            && word.contains(|it: char| it.is_ascii_digit())
    };
    text.as_bytes().windows(3).any(|it| it[0].is_ascii_digit() && it[1] == b'.' && it[2].is_ascii_digit())
        || text.split(|it: char| !it.is_ascii_alphanumeric()).any(is_hash)
}

/// The name and the version in the URL of a wheel, a Python source archive, an npm archive or a crate.
pub(super) fn package(url: &str) -> Option<(String, String)> {
    let file = paths::file_name(url.split(['?', '#']).next()?);
    let (name, version) = if let Some(wheel) = file.strip_suffix(".whl").or(file.strip_suffix(".whl.metadata")) {
        let (name, rest) = wheel.split_once('-')?;
        (name, rest.split('-').next()?)
    } else {
        let of_python =
            file.strip_suffix(".tar.gz").filter(|_| url.contains("pythonhosted.") || url.contains("/simple/"));
        let archive =
            file.strip_suffix(".tgz").filter(|_| url.contains("/-/")).or(of_python).or(file.strip_suffix(".crate"))?;
        let at =
            archive.match_indices('-').find(|(at, _)| archive[at + 1..].starts_with(|it: char| it.is_ascii_digit()))?.0;
        (&archive[..at], &archive[at + 1..])
    };
    Some((plain_name(name), version.to_owned()))
}

/// A package's name without its scope, extras or version, as registries compare it.
pub(super) fn plain_name(asked: &str) -> String {
    let name = asked.strip_prefix('@').and_then(|scoped| Some(scoped.split_once('/')?.1)).unwrap_or(asked);
    let name = name.split(['=', '<', '>', '~', '!', '[', '@', ';', ' ']).next().unwrap_or(name);
    name.to_ascii_lowercase().replace(['_', '.'], "-")
}
