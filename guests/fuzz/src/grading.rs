//! What graders read and write.

use programgen_catalog::{Catalog, Descriptor, ids};
use programgen_reports::pytest::Listing;
use programgen_reports::{Coverage, CoverageFormat, TestFormat, TestReport};
use programgen_sdk::text;

use crate::assert_has_line;

pub fn reward(bytes: &[u8]) {
    assert!(programgen_sdk::trials::reward::from_text(bytes).iter().all(|number| number.is_finite()));
    assert!(
        programgen_sdk::trials::reward::from_json(bytes)
            .iter()
            .flat_map(|all| all.values())
            .all(|number| number.is_finite())
    );
}

pub fn test_report(bytes: &[u8]) {
    let source = text::decode(bytes);
    TestFormat::detect(&source);
    for report in TestFormat::ALL.iter().flat_map(|format| TestReport::parse_as(*format, &source)) {
        assert!(report.counts().total() >= report.outcomes().len());
        assert_eq!(report.cases.len(), report.relative_to("/app").cases.len());
    }
}

pub fn coverage(bytes: &[u8]) {
    let source = text::decode(bytes);
    CoverageFormat::detect(&source);
    for coverage in CoverageFormat::ALL.iter().flat_map(|format| Coverage::parse_as(*format, &source)) {
        assert!(coverage.relative_to("/app").total().rate().is_none_or(|rate| (0.0..=1.0).contains(&rate)));
    }
}

pub fn listing(bytes: &[u8]) {
    if let Ok(listing) = Listing::parse(&text::decode(bytes)) {
        assert!(listing.junit_ids().iter().all(|id| !id.is_empty()));
    }
}

pub fn catalog(bytes: &[u8]) {
    let source = text::decode(bytes);
    match Catalog::parse(&source) {
        Ok(catalog) => {
            assert!(
                catalog.active().count() == catalog.active_count() && catalog.active_count() <= catalog.listed_count()
            );
            for test in catalog.active() {
                assert!(
                    [ids::function, ids::module, ids::rootless].iter().all(|part| test.name.contains(part(test.name)))
                );
            }
        }
        Err(error) => assert_has_line(&source, error.line.unwrap_or(1)),
    }
}

pub fn descriptor(bytes: &[u8]) {
    match Descriptor::parse(&text::decode(bytes)) {
        Ok(read) => assert!(read.guard_hashes.iter().all(|hash| read.guards(&format!("sha256:{hash}")))),
        Err(error) => assert!(!error.message.is_empty()),
    }
}
