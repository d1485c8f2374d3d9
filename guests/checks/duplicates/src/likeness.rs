//! Decides whether two tasks are duplicates. A similarity is the share of their phrases that both have.

use crate::fingerprint::{CAPACITY, Fingerprint, INSTRUCTION, PART_NAMES, PARTS, SOLUTION, TESTS};
use crate::sketch::Sketch;
use crate::template::Counted;

/// What is left when about every seventh word is replaced.
const SIMILAR: f64 = 0.6;
const VERY_SIMILAR: f64 = 0.8;
const NEARLY_THE_SAME: f64 = 0.9;
/// Below this, a part speaks against the other two.
const DISSIMILAR: f64 = 0.3;

/// A slight edit changes at most this many phrases of a part. A replaced word changes six, and an added word one.
const MAX_EDITED_PHRASES: f64 = 16.0;
const MIN_SIMILARITY_AFTER_EDIT: f64 = 0.7;

/// A part with fewer sampled phrases of its own says nothing.
const MIN_SAMPLES: usize = 3;
/// Two tasks may share fewer phrases than this by chance.
const MIN_SHARED_PHRASES: f64 = 8.0;
/// The phrases that one part needs in order to decide alone.
const DECISIVE_PHRASES: usize = 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Match {
    Different,
    /// Both tasks lack the part.
    Absent,
    Similar,
    Same,
}

/// How each part of two duplicates compares.
#[derive(Clone, Copy, Debug)]
pub struct Likeness([Match; 3]);

impl Likeness {
    fn of(a: &Fingerprint, b: &Fingerprint, is_similar: impl Fn(usize) -> bool) -> Self {
        Self(PARTS.map(|part| match (&a.parts[part], &b.parts[part]) {
            (a, b) if a.is_same_as(b) => Match::Same,
            (a, b) if !a.is_present() && !b.is_present() => Match::Absent,
            (a, b) if a.is_present() && b.is_present() && is_similar(part) => Match::Similar,
            _ => Match::Different,
        }))
    }

    pub fn is_identical(&self) -> bool {
        self.0.iter().all(|part| matches!(part, Match::Same | Match::Absent))
    }

    pub fn strength(&self) -> u8 {
        let points = |part: &Match| match part {
            Match::Different => 0,
            Match::Similar => 1,
            Match::Same | Match::Absent => 2,
        };
        self.0.iter().map(points).sum()
    }

    /// Such as `same tests and solution; similar instruction`.
    pub fn describe(&self) -> String {
        let clause = |(wanted, word): (Match, &str)| {
            let names: Vec<&str> =
                PARTS.into_iter().filter(|part| self.0[*part] == wanted).map(|part| PART_NAMES[part]).collect();
            let (last, others) = names.split_last()?;
            Some(if others.is_empty() {
                format!("{word} {last}")
            } else {
                format!("{word} {} and {last}", others.join(", "))
            })
        };
        [(Match::Same, "same"), (Match::Similar, "similar")]
            .into_iter()
            .filter_map(clause)
            .collect::<Vec<_>>()
            .join("; ")
    }
}

pub fn identical(a: &Fingerprint, b: &Fingerprint) -> Option<Likeness> {
    (a.digests() == b.digests() && a.parts.iter().any(Sketch::is_present)).then(|| Likeness::of(a, b, |_| false))
}

/// The parts that a slightly edited copy must keep one of. Tasks that fill in a template have their own of both.
pub fn anchors(task: &Fingerprint) -> impl Iterator<Item = usize> {
    let is_more_than_a_stub = task.parts[SOLUTION].hashes.len() >= DECISIVE_PHRASES;
    [(TESTS, task.parts[TESTS].is_present()), (SOLUTION, is_more_than_a_stub)]
        .into_iter()
        .filter_map(|(part, counts)| counts.then_some(part))
}

/// Whether one task is the other with a few words changed. No template is discounted, so this holds for any number of copies.
pub fn slightly_edited(a: &Fingerprint, b: &Fingerprint) -> Option<Likeness> {
    let is_close = |part: usize| {
        let (a, b) = (&a.parts[part], &b.parts[part]);
        let lacks_solution = part == SOLUTION && !(a.is_present() && b.is_present());
        a.digest == b.digest || lacks_solution || Overlap::of_all(a, b, part).is_slight_edit()
    };
    let keeps_an_anchor = anchors(a).any(|part| a.parts[part].is_same_as(&b.parts[part]));
    (keeps_an_anchor && share_a_language(a, b) && PARTS.into_iter().all(is_close)).then(|| Likeness::of(a, b, |_| true))
}

/// Whether two tasks are alike in what is their own, which is all but the template.
pub fn similar(a: &Counted, b: &Counted, template_is_known: bool) -> Option<Likeness> {
    if !share_a_language(a.fingerprint, b.fingerprint) {
        return None;
    }
    let own = PARTS.map(|part| Overlap::of_own(a, b, part));
    let similarity = own.each_ref().map(Overlap::similarity);
    let reaches = |part: usize, least: f64| similarity[part].is_some_and(|similarity| similarity >= least);
    let objects = |part: usize| similarity[part].is_some_and(|similarity| similarity < DISSIMILAR);
    let whole = |part: usize| Overlap::of_all(&a.fingerprint.parts[part], &b.fingerprint.parts[part], part);

    let two_agree = |first: usize, second: usize, third: usize| {
        let mean = (similarity[first].unwrap_or_default() + similarity[second].unwrap_or_default()) / 2.0;
        let needs_more = objects(third) || third == INSTRUCTION;
        reaches(first, SIMILAR)
            && reaches(second, SIMILAR)
            && own[first].shared_phrases() + own[second].shared_phrases() >= MIN_SHARED_PHRASES
            && (!needs_more || mean >= VERY_SIMILAR)
    };
    // Without a known template, only a slight edit tells a copied instruction from a form that was filled in.
    let instruction_decides = || {
        let is_copied = || {
            let whole = whole(INSTRUCTION);
            whole.is_slight_edit() || (template_is_known && whole.similarity() >= Some(NEARLY_THE_SAME))
        };
        let is_all_there_is = similarity[TESTS].is_none() && similarity[SOLUTION].is_none();
        own[INSTRUCTION].is_decisive()
            && ((is_all_there_is && reaches(INSTRUCTION, SIMILAR))
                || (reaches(INSTRUCTION, VERY_SIMILAR) && is_copied()))
    };
    // Different tasks may have one test, such as that a program starts. Their solutions then tell them apart.
    let tests_decide = || {
        own[TESTS].is_decisive()
            && reaches(TESTS, NEARLY_THE_SAME)
            && !objects(SOLUTION)
            && (template_is_known || !objects(INSTRUCTION))
    };
    let are_duplicates = two_agree(INSTRUCTION, TESTS, SOLUTION)
        || two_agree(INSTRUCTION, SOLUTION, TESTS)
        || two_agree(TESTS, SOLUTION, INSTRUCTION)
        || instruction_decides()
        || tests_decide();
    are_duplicates.then(|| Likeness::of(a.fingerprint, b.fingerprint, |part| reaches(part, SIMILAR)))
}

/// One problem in two languages is two tasks.
fn share_a_language(a: &Fingerprint, b: &Fingerprint) -> bool {
    a.languages == 0 || b.languages == 0 || a.languages & b.languages != 0
}

/// The sampled phrases of one part of two tasks. Those that both have count twice in `all`.
#[derive(Default)]
struct Overlap {
    rate: f64,
    shared: Tally,
    all: Tally,
}

#[derive(Default)]
struct Tally {
    samples: usize,
    weight: f64,
}

impl Tally {
    #[inline(always)]
    fn add(&mut self, weight: f64) {
        self.samples += usize::from(weight > 0.0);
        self.weight += weight;
    }
}

impl Overlap {
    fn of_all(a: &Sketch, b: &Sketch, part: usize) -> Self {
        Self::weighted([a, b], part, |_, _| 1.0)
    }

    /// A phrase weighs less the more other tasks hold it, so a template of a few tasks is discounted too.
    fn of_own(a: &Counted, b: &Counted, part: usize) -> Self {
        let holders = [&a.holders[part], &b.holders[part]];
        Self::weighted([a, b].map(|task| &task.fingerprint.parts[part]), part, |side, place| {
            match holders[side][place] {
                0 => 0.0,
                1 => 1.0,
                holders => 1.0 / f64::from(holders - 1),
            }
        })
    }

    fn weighted(sketches: [&Sketch; 2], part: usize, weight: impl Fn(usize, usize) -> f64) -> Self {
        let rate = sketches[0].rate(CAPACITY[part]).min(sketches[1].rate(CAPACITY[part]));
        let mut overlap = Self { rate, ..Self::default() };
        if !sketches.iter().all(|sketch| sketch.is_present()) {
            return overlap;
        }
        let [ours, theirs] = sketches.map(|sketch| sketch.sample(rate));
        (0..theirs.len()).for_each(|place| overlap.all.add(weight(1, place)));
        let mut next = 0;
        for (place, hash) in ours.iter().enumerate() {
            overlap.all.add(weight(0, place));
            while next < theirs.len() && theirs[next] < *hash {
                next += 1;
            }
            if theirs.get(next) == Some(hash) {
                overlap.shared.add(weight(0, place));
            }
        }
        overlap
    }

    /// `None` if there is too little to tell.
    fn similarity(&self) -> Option<f64> {
        (self.all.samples >= 2 * MIN_SAMPLES).then(|| 2.0 * self.shared.weight / self.all.weight)
    }

    fn shared_phrases(&self) -> f64 {
        self.shared.samples as f64 / self.rate
    }

    /// Whether much is shared, and mostly by these two tasks alone.
    fn is_decisive(&self) -> bool {
        self.shared_phrases() >= DECISIVE_PHRASES as f64 && self.shared.weight >= 0.6 * self.shared.samples as f64
    }

    fn is_slight_edit(&self) -> bool {
        // A sample may miss a few of the edited phrases.
        let missed = MIN_SAMPLES as f64 * (1.0 - self.rate);
        let edited = (self.all.samples.saturating_sub(2 * self.shared.samples) as f64 + missed) / self.rate;
        edited <= MAX_EDITED_PHRASES && self.similarity() >= Some(MIN_SIMILARITY_AFTER_EDIT)
    }
}
