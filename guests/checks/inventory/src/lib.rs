//! `final-image`, `dependency-inventory` and `image-match`: the image in which an NL2Repo task was measured.

mod dependencies;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;

use programgen_generation::Generation;
use programgen_inventory::{Difference, FinalImage, Inventory, agent_image, environment_digest};
use programgen_lang::{Ecosystem, ecosystem_of};
use programgen_record::nl2repo::FileRole;
use programgen_sdk::{Outcome, Report, Stop, Subject, text};
use programgen_tools::Open;
use serde::Deserialize;

/// The final-image evidence of a record.
struct Recorded {
    path: String,
    language: String,
    evidence: FinalImage,
}

impl Recorded {
    fn load(subject: &Subject) -> Outcome<Self> {
        #[derive(Deserialize)]
        struct Versioned {
            schema: String,
        }
        let generation = Generation::load(subject)?;
        let file = generation.role(FileRole::FinalImage)?;
        let Versioned { schema } = file.json()?;
        if schema != FinalImage::SCHEMA {
            let known = FinalImage::SCHEMA;
            return Err(Stop::unverified(format!("{} has the schema `{schema}`, not `{known}`", file.path)));
        }
        Ok(Self { evidence: file.json()?, path: file.path, language: generation.nl2repo()?.language.clone() })
    }

    /// The task's ecosystem, which must be the inventory's too.
    fn ecosystem(&self) -> Outcome<Ecosystem> {
        let ecosystem = ecosystem_of(&self.language)?;
        let listed = &self.evidence.inventory.language;
        if ecosystem_of(listed) != Ok(ecosystem) {
            let message =
                format!("the task's language is {}, but its inventory lists {listed} packages", self.language);
            return Err(INVENTORY_LANGUAGE.error(message).in_file(&self.path).into());
        }
        Ok(ecosystem)
    }
}

fn final_image(subject: &Subject, report: &mut Report) -> Outcome {
    let Recorded { path, evidence, .. } = Recorded::load(subject)?;
    report.metric("image", &evidence.image);
    let hex = evidence.image.strip_prefix("sha256:").unwrap_or_default();
    if hex.len() != 64 || !hex.bytes().all(|digit| digit.is_ascii_hexdigit()) {
        let message = format!("`{}` is no image ID; a tag can move, so only `sha256:HEX` will do", evidence.image);
        report.add(IMAGE_ID_INVALID.error(message).in_file(&path));
    }
    let environment = environment_digest(&subject.task()?)?;
    if !environment.eq_ignore_ascii_case(&evidence.environment) {
        let message = format!(
            "environment/ changed after the task was measured: {path} has {}, the folder is {environment}; \
             run `programgen record` again",
            evidence.environment
        );
        report.add(ENVIRONMENT_CHANGED.error(message).in_file(&path));
    }
    Ok(format!("measured in the image {}, built from this environment/", hex.get(..12).unwrap_or(hex)))
}

fn image_match(subject: &Subject, report: &mut Report) -> Outcome {
    let recorded = Recorded::load(subject)?;
    let ecosystem = recorded.ecosystem()?;
    let (image, tree) = agent_image(subject)?;
    let inventory = Inventory::of(&tree, ecosystem)?;
    report.metric("image", &image.id);
    report.metric("recorded_image", &recorded.evidence.image);
    report.metric("packages", inventory.packages.len());
    for Difference { name, before, after } in recorded.evidence.inventory.differences(&inventory) {
        let message = format!("{name} is {} in the record, and {} in the image", versions(&before), versions(&after));
        report.add(INVENTORY_DIFFERS.error(message).in_file(&recorded.path));
    }
    Ok(format!("the image holds the recorded {}", text::count(inventory.packages.len(), "package")))
}

fn versions(versions: &BTreeSet<String>) -> String {
    let named = versions.iter().map(|version| if version.is_empty() { "unversioned" } else { version });
    if versions.is_empty() { "absent".into() } else { text::some_of(named, 5) }
}

#[derive(Deserialize)]
struct Measure {
    /// The image's ID.
    image: String,
    language: String,
}

fn measure(open: Open, Measure { image, language }: Measure) -> Outcome<FinalImage> {
    FinalImage::measure(&open("task")?, &open(programgen_trial::image::TREE)?, &image, &language)
}

programgen_sdk::export_checks! {
    "final-image" => final_image { rules: [FINAL_IMAGE_RULES, programgen_generation::RULES] },
    "dependency-inventory" => dependencies::check {
        rules: [dependencies::RULES, LANGUAGE_RULES, programgen_generation::RULES],
    },
    "image-match" => image_match { rules: [IMAGE_MATCH_RULES, LANGUAGE_RULES, programgen_generation::RULES] },
}

programgen_tools::export_tools! { "final-image" => measure }

programgen_sdk::rules! {
    const FINAL_IMAGE_RULES: Rules;

    /// The record does not name the measured image by its ID.
    ///
    /// A tag can point to another image tomorrow, so it doesn't say where the task was measured.
    ///
    /// ### Example
    /// The record has `python:3.12` where it needs `sha256:` and 64 hexadecimal digits.
    ///
    /// ### Fix
    /// Run `programgen record --force`, which writes the ID.
    #[rule(id = "image_id_invalid")]
    const IMAGE_ID_INVALID: Rule;

    /// `environment/` has changed since the task was measured.
    ///
    /// The recorded pass rate and coverage are valid only for the image that the old files built. Names, bytes and link
    /// targets are compared; modes and empty folders are not.
    ///
    /// ### Example
    /// A `RUN pip install` line was added to the Dockerfile after `programgen record` ran.
    ///
    /// ### Fix
    /// Restore the files, or run `programgen record --force`.
    #[rule(id = "environment_changed")]
    const ENVIRONMENT_CHANGED: Rule;
}

programgen_sdk::rules! {
    const LANGUAGE_RULES: Rules;

    /// The recorded inventory lists packages of another language than the task's.
    ///
    /// The inventory is the list of packages in the image where the task was measured. A list for the wrong language
    /// says nothing about what the task can load.
    ///
    /// ### Example
    /// The task's language is JavaScript, and its inventory lists Python packages.
    ///
    /// ### Fix
    /// Correct the task's language, and run `programgen record --force`.
    #[rule(id = "inventory_language")]
    const INVENTORY_LANGUAGE: Rule;
}

programgen_sdk::rules! {
    const IMAGE_MATCH_RULES: Rules;

    /// A package was added to the image, removed or changed since the task was measured.
    ///
    /// A rebuilt image has another ID, so its packages are compared with the recorded ones. They drift when the base
    /// image or an install command isn't pinned.
    ///
    /// ### Example
    /// The Dockerfile runs `pip install attrs`. The record has version 23.1, and today's build has 24.2.
    ///
    /// ### Fix
    /// Pin the packages to the recorded versions, or run `programgen record --force`.
    #[rule(id = "inventory_differs")]
    const INVENTORY_DIFFERS: Rule;
}
