//! Turns text into phrases: each run of three words, hashed. Case, punctuation and white space are no part of a word.

const FNV_OFFSET: u64 = 0xcbf2_9ce4_8422_2325;
const FNV_PRIME: u64 = 0x0100_0000_01b3;

/// From here on, scripts such as Chinese put no space between words, so each letter counts as one.
const FIRST_IDEOGRAPH: char = '\u{2e80}';

/// SplitMix64's finalizer. Stored fingerprints depend on it, so it can't be a library's hash, which may change.
#[inline(always)]
pub fn mix(value: u64) -> u64 {
    let value = (value ^ (value >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let value = (value ^ (value >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    value ^ (value >> 31)
}

#[inline(always)]
fn fold(hash: u64, letter: char) -> u64 {
    (hash ^ u64::from(letter)).wrapping_mul(FNV_PRIME)
}

pub fn hash(text: &str) -> u64 {
    mix(text.chars().fold(FNV_OFFSET, fold))
}

/// Hands over each phrase. Returns a digest of all but the white space, which is 0 if there is nothing else.
pub fn phrases(text: &str, mut each: impl FnMut(u64)) -> u64 {
    let mut digest = FNV_OFFSET;
    let mut word = FNV_OFFSET;
    let mut earlier = [0u64; 2];
    for letter in text.chars().chain([' ']) {
        let is_in_word = letter.is_alphanumeric();
        if is_in_word {
            word = fold(word, letter.to_ascii_lowercase());
            digest = fold(digest, letter);
            if letter < FIRST_IDEOGRAPH {
                continue;
            }
        }
        if word != FNV_OFFSET {
            each(mix(word ^ earlier[0].rotate_left(21) ^ earlier[1].rotate_left(42)));
            earlier = [word, earlier[0]];
            word = FNV_OFFSET;
            digest = fold(digest, ' ');
        }
        if !is_in_word && !letter.is_whitespace() {
            digest = fold(digest, letter);
        }
    }
    if digest == FNV_OFFSET { 0 } else { mix(digest) }
}
