//! Writes the custom section `programgen:rules` at compile time. `programgen checks pack` moves it into the
//! declaration.
//!
//! Each rule of each check has four fields, each ended by a zero byte: the check's id, the rule's id, `waivable` or
//! nothing, and the page.

use super::Rules;

pub const fn size(checks: &[(&str, Rules)]) -> usize {
    Writer { bytes: &mut [], size: 0 }.checks(checks)
}

pub const fn bytes<const SIZE: usize>(checks: &[(&str, Rules)]) -> [u8; SIZE] {
    let mut bytes = [0; SIZE];
    Writer { bytes: &mut bytes, size: 0 }.checks(checks);
    bytes
}

struct Writer<'a> {
    /// Empty when only the size is wanted.
    bytes: &'a mut [u8],
    size: usize,
}

impl Writer<'_> {
    const fn checks(mut self, mut checks: &[(&str, Rules)]) -> usize {
        while let [(check, rules), rest @ ..] = checks {
            self.group(check, rules, *rules);
            checks = rest;
        }
        self.size
    }

    /// Writes the pages of `group` that are among those `wanted`.
    const fn group(&mut self, check: &str, wanted: &Rules, group: Rules) {
        match group {
            Rules::Pages(mut pages) => {
                while let [page, rest @ ..] = pages {
                    if wanted.page(page.id).is_some() {
                        self.field(check);
                        self.field(page.id);
                        self.field(if page.waivable { "waivable" } else { "" });
                        self.field(page.text);
                    }
                    pages = rest;
                }
            }
            Rules::All(mut groups) => {
                while let [group, rest @ ..] = groups {
                    self.group(check, wanted, *group);
                    groups = rest;
                }
            }
            Rules::Only(group, _) | Rules::Except(group, _) => self.group(check, wanted, *group),
        }
    }

    const fn field(&mut self, text: &str) {
        if !self.bytes.is_empty() {
            let (_, free) = self.bytes.split_at_mut(self.size);
            free.split_at_mut(text.len()).0.copy_from_slice(text.as_bytes());
        }
        self.size += text.len() + 1;
    }
}
