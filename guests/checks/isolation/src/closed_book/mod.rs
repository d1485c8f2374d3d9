//! `closed-book`: the package that the agent is to write can't be downloaded, and is nowhere in its image.

mod caches;
mod hosts;
pub mod network;
mod node;
mod python;
mod target;

use std::collections::BTreeSet;

use programgen_lang::Ecosystem;
use programgen_sdk::{FileError, Kind, Outcome, Report, Subject, paths, text};

use self::target::Target;
use crate::archives::{Formats, Walk};
use crate::files;
use crate::place::{self, Place, Site, Spot};
use crate::search::search;

/// A copy of the target's implementation.
struct Copy {
    spot: Spot,
    /// Describes the copy, such as `an installed copy`.
    what: String,
    /// Whether the copy is part of another package.
    vendored: bool,
}

/// The search of one place.
struct Scan<'a> {
    place: &'a Place,
    target: &'a Target,
    copies: &'a mut Vec<Copy>,
}

impl Scan<'_> {
    fn found(&mut self, path: &str, what: &str, vendored: bool) {
        self.copies.push(Copy { spot: self.place.spot(path), what: what.into(), vendored });
    }

    /// Whether a file or a folder contains code that the agent is not meant to start with.
    fn has_code(&self, path: &str, is_code: impl Fn(&str) -> bool) -> bool {
        let Some(resolved) = self.place.resolve(path) else { return false };
        let files =
            self.place.below(&resolved.path).chain(Some(resolved).filter(|file| file.is_file() && file.size > 0));
        files.filter(|file| !self.target.is_starter(file)).any(|file| {
            is_code(
                paths::below(&resolved.path, &file.path)
                    .filter(|rest| !rest.is_empty())
                    .unwrap_or(paths::file_name(path)),
            )
        })
    }

    fn run(&mut self) -> Result<(), FileError> {
        let target = self.target;
        let scan = |ecosystem: &Ecosystem| match ecosystem {
            Ecosystem::Python => python::scan(self),
            Ecosystem::Node => node::scan(self),
            Ecosystem::Go => caches::go(self),
            Ecosystem::Rust => caches::cargo(self),
            Ecosystem::Java => {
                caches::maven(self);
                Ok(())
            }
        };
        // Scan every ecosystem, even if an earlier scan could not read something.
        target.ecosystems.iter().map(scan).collect::<Vec<_>>().into_iter().collect()
    }
}

pub fn check(subject: &Subject, report: &mut Report) -> Outcome {
    programgen_generation::require_imported(subject)?;
    let network = network::check(subject, report)?;
    if subject.kind == Kind::Programbench && subject.options.target_package.is_none() {
        return Ok(network);
    }
    Ok(format!("{}; {network}", search_image(subject, report)?))
}

fn search_image(subject: &Subject, report: &mut Report) -> Outcome {
    let container = place::container(subject, report)?;
    let places = place::all(subject, Some(&container), place::plan(&subject.task()?)?.as_ref())?;
    let mut target = Target::of(subject, &container.0.workdir, report)?;
    if target.ecosystems.contains(&Ecosystem::Python) {
        places.iter().try_for_each(|place| python::learn_modules(place, &mut target))?;
    }
    let mut copies = Vec::new();
    let mut hits = Vec::new();
    let formats = Formats::of(subject)?;
    let walk = Walk { subject, check: "closed-book", formats: &formats, largest: target.solution.largest() };
    walk.search_all(&places, report, |place| {
        let by_name = Scan { place, target: &target, copies: &mut copies }.run();
        search(place, &target.solution, &formats, &mut hits).and(by_name)
    });
    copies.extend(hits.into_iter().map(|hit| Copy {
        what: format!("the solution's code ({})", target.solution.all[hit.secret].origin),
        vendored: files::is_vendored(&hit.spot.path),
        spot: hit.spot,
    }));

    // One finding for each copy, not for each of its files.
    copies.sort_by_key(|copy| (copy.spot.site == Site::LowerLayer, copy.spot.label.len()));
    let names = text::some_of(&target.packages, 3);
    let mut reported = BTreeSet::new();
    for Copy { spot, what, vendored } in &copies {
        let mut outer =
            spot.label.match_indices(['/', '!']).map(|(at, _)| &spot.label[..at]).chain([spot.label.as_str()]);
        if !outer.any(|label| reported.contains(label)) {
            reported.insert(spot.label.as_str());
            let (rule, inside) =
                if *vendored { (TARGET_VENDORED, ", inside another package") } else { (TARGET_IN_IMAGE, "") };
            report.add(spot.finding(rule, &format!("{} holds {names}: {what}{inside}", spot.label)));
        }
    }
    report.metric("packages", &target.packages);
    report.metric("modules", &target.modules);
    report.metric("ecosystems", &target.ecosystems);
    Ok(format!("the image holds no implementation of {names}"))
}

/// The name in `NAME-VERSION.ENDING`, for one of these endings.
fn released_name<'a>(file: &'a str, endings: &[&str]) -> Option<&'a str> {
    let stem = endings.iter().find_map(|ending| file.strip_suffix(ending))?;
    programgen_lang::split_version(stem).map(|(name, _)| name)
}

programgen_sdk::rules! {
    pub const RULES: Rules;

    /// The image contains an implementation of the package that the agent is to write.
    ///
    /// The agent can copy it, and the tests may even import it instead of the agent's work. Any version counts, in any
    /// environment, cache or build folder. Type stubs alone, a dangling link, a similar name and a standard-library
    /// module of that name don't count.
    ///
    /// ### Example
    /// The task is to write `tabulate`, and the Dockerfile installs a test tool that depends on `tabulate`.
    ///
    /// ### Fix
    /// Uninstall the package and clear the package manager's cache, in the same layer that installed it.
    #[rule(id = "target_in_image")]
    const TARGET_IN_IMAGE: Rule;

    /// Another package in the image carries its own copy of the package that the agent is to write.
    ///
    /// pip and npm, among others, ship copies of well-known packages, and an agent can read them.
    ///
    /// ### Example
    /// The task is to write `idna`, and the image has `pip/_vendor/idna`.
    ///
    /// ### Fix
    /// Remove the package that carries the copy from the final image. If you accept the risk, waive this rule. The run
    /// can still be certified, and the certificate lists the waiver.
    #[rule(id = "target_vendored", waivable = true)]
    const TARGET_VENDORED: Rule;
}
