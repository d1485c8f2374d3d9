use programgen_tree::Digest;
use serde::{Deserialize, Serialize};

/// One of `count` parts of a dataset, numbered from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Shard {
    index: u32,
    count: u32,
}

impl Shard {
    /// Whether a task is in this shard. That depends only on its name, so adding a task moves no other task.
    pub fn contains(self, name: &str) -> bool {
        let [a, b, c, d, e, f, g, h, ..] = *Digest::of(name).as_bytes();
        let place = u64::from_be_bytes([a, b, c, d, e, f, g, h]).checked_rem(self.count.into());
        place.is_some_and(|place| place + 1 == u64::from(self.index))
    }
}

impl std::str::FromStr for Shard {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let numbers = text.split_once('/').and_then(|(index, count)| Some((index.parse().ok()?, count.parse().ok()?)));
        let shard = numbers.filter(|(index, count)| (1..=*count).contains(index));
        shard.map(|(index, count)| Self { index, count }).ok_or_else(|| "expected I/N, with I from 1 to N".into())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_keeps_its_shard_in_every_release() {
        // SHA-256 of "abc" starts with ba7816bf8f01cfea, which leaves 2 when divided by 8.
        let shards: Vec<u32> = (1..=8).filter(|index| Shard { index: *index, count: 8 }.contains("abc")).collect();
        assert_eq!(shards, [3]);
    }

    #[test]
    fn shards_count_from_one() {
        assert!(["0/2", "3/2", "1/0", "1", "a/b"].iter().all(|text| text.parse::<Shard>().is_err()));
    }
}
