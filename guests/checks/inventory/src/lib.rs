//! `final-image`, `dependency-inventory` and `image-match`: the image in which an NL2Repo task was measured.

mod dependencies;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;

use programgen_generation::Generation;
use programgen_inventory::{Difference, FinalImage, Inventory, agent_image, environment_digest};
use programgen_lang::{Ecosystem, ecosystem_of};
use programgen_record::nl2repo::Role;
use programgen_sdk::{Finding, Outcome, Report, Stop, Subject, text};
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
        let file = generation.role(Role::FinalImage)?;
        let Versioned { schema } = file.json()?;
        if schema != FinalImage::SCHEMA {
            let known = FinalImage::SCHEMA;
            return Err(Stop::unverified(format!("{} has the schema `{schema}`, not `{known}`", file.path)));
        }
        Ok(Self { evidence: file.json()?, path: file.path, language: generation.nl2repo()?.language.clone() })
    }

    /// The task's ecosystem, which must be the inventory's too.
    fn ecosystem(&self) -> Outcome<Ecosystem> {
        let (ecosystem, listed) = (ecosystem_of(&self.language)?, &self.evidence.inventory.language);
        if ecosystem_of(listed) != Ok(ecosystem) {
            let message =
                format!("the task's language is {}, but its inventory lists {listed} packages", self.language);
            return Err(Finding::error("inventory_language", message).in_file(&self.path).into());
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
        report.add(Finding::error("image_id_invalid", message).in_file(&path));
    }
    let environment = environment_digest(&subject.task()?)?;
    if !environment.eq_ignore_ascii_case(&evidence.environment) {
        let message = format!(
            "environment/ changed after the task was measured: {path} has {}, the folder is {environment}; \
             run `programgen record` again",
            evidence.environment
        );
        report.add(Finding::error("environment_changed", message).in_file(&path));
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
        report.add(Finding::error("inventory_differs", message).in_file(&recorded.path));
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
    "final-image" => final_image,
    "dependency-inventory" => dependencies::check,
    "image-match" => image_match,
}

programgen_tools::export_tools! { "final-image" => measure }
