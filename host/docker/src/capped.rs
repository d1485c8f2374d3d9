use std::collections::VecDeque;

/// Up to this many more bytes are dropped, so that no word is cut in two. Half a secret would escape masking.
const MAX_LINE_BYTES: usize = 4 << 10;

/// Keeps the start and the end of a stream of any length.
#[derive(Debug)]
pub struct Capped {
    head: Vec<u8>,
    tail: VecDeque<u8>,
    half: usize,
    dropped: u64,
}

impl Capped {
    pub fn new(most: usize) -> Self {
        Self { head: Vec::new(), tail: VecDeque::new(), half: most / 2, dropped: 0 }
    }

    pub fn push(&mut self, bytes: &[u8]) {
        let (head, tail) = bytes.split_at(bytes.len().min(self.half - self.head.len()));
        self.head.extend(head);
        self.tail.extend(tail);
        let excess = self.tail.len().saturating_sub(self.half);
        self.tail.drain(..excess);
        self.dropped += excess as u64;
    }

    pub fn is_cut(&self) -> bool {
        self.dropped > 0
    }

    pub fn finish(mut self) -> Vec<u8> {
        if self.is_cut() {
            let is_break = |byte: &u8| *byte == b'\n';
            let of_head = self.head.iter().rev().take(MAX_LINE_BYTES).position(is_break).unwrap_or(0);
            let of_tail = self.tail.iter().take(MAX_LINE_BYTES).position(is_break).unwrap_or(0);
            self.head.truncate(self.head.len() - of_head);
            self.tail.drain(..of_tail);
            self.dropped += (of_head + of_tail) as u64;
            self.head.extend(format!("\n[programgen left out {} bytes here]\n", self.dropped).bytes());
        }
        self.head.extend(self.tail);
        self.head
    }
}

impl std::io::Write for Capped {
    fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
        self.push(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> std::io::Result<()> {
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn kept(parts: &[&str]) -> String {
        let mut capped = Capped::new(6);
        parts.iter().for_each(|part| capped.push(part.as_bytes()));
        String::from_utf8(capped.finish()).unwrap()
    }

    #[test]
    fn only_the_middle_is_lost_and_the_loss_is_stated() {
        assert_eq!(kept(&["ab", "cdef"]), "abcdef");
        assert_eq!(kept(&["ab", "cdefg", "hi"]), "abc\n[programgen left out 3 bytes here]\nghi");
        assert_eq!(kept(&["a\nbcde\nf"]), "a\n\n[programgen left out 4 bytes here]\n\nf");
    }
}
