#![allow(clippy::unwrap_used)]

mod fairness;
mod go;
mod hostile;
mod javascript;
mod python;
mod rust;
mod spellings;
mod stub;

use programgen_profile::{Comparison, Files, Problem};

type Listing<'a> = &'a [(&'a str, &'a str)];

fn files(listing: Listing) -> Files {
    listing.iter().map(|(path, text)| (path.to_string(), text.as_bytes().to_vec())).collect()
}

fn compare(solution: Listing, tests: Listing, instruction: &str) -> Comparison {
    programgen_profile::compare(&files(solution), &files(tests), &Files::new(), instruction)
}

fn problems(comparison: &Comparison) -> Vec<Problem> {
    assert_eq!(comparison.profile.gaps, [""; 0]);
    // Most instructions here are lists of names.
    comparison.differences.iter().map(|it| it.problem).filter(|problem| *problem != Problem::OnlyNames).collect()
}

/// The profile's names other than modules, with `?` after the uncertain ones.
fn names(solution: Listing, tests: Listing) -> String {
    let profile = programgen_profile::profile(&files(solution), &files(tests));
    assert_eq!(profile.gaps, [""; 0]);
    let named = profile.components.iter().filter(|component| !component.name.is_empty());
    let mut names: Vec<_> = named.map(|it| format!("{}{}", it.name, if it.certain { "" } else { "?" })).collect();
    names.sort();
    names.join(" ")
}
