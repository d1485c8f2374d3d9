//! Every fuzz target, on its samples and on the same damaged copies of them in every run.

use programgen_fuzz::TARGETS;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{Config, RngSeed, TestRunner};

/// Fragments that tend to end a token early, split a character or overflow a count.
const PIECES: &[&str] =
    &["", "\n", "\r", "\0", "é", "\u{feff}", "\"", "'", "\\", "$(", "${", "[", "(", "<", "../", "18446744073709551615"];

#[test]
fn no_damage_to_a_sample_breaks_its_parser() {
    for target in TARGETS {
        let samples = target.samples();
        assert!(!samples.is_empty(), "{} has no sample", target.name);
        samples.iter().for_each(|sample| (target.run)(sample));
        let edits = prop::collection::vec((any::<Index>(), 0..8_usize, select(PIECES)), 1..5);
        let config = Config { cases: 128, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() };
        let outcome = TestRunner::new(config).run(&(any::<Index>(), edits), |(sample, edits)| {
            let mut bytes = sample.get(&samples).clone();
            for (at, length, piece) in edits {
                let start = at.index(bytes.len() + 1);
                bytes.splice(start..bytes.len().min(start + length), piece.bytes());
            }
            (target.run)(&bytes);
            Ok(())
        });
        assert!(outcome.is_ok(), "{}: {outcome:?}", target.name);
    }
}
