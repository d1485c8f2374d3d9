//! Measures how deep a syntax tree would be, from its tokens. The parsers of Go and Rust recurse without a limit.

const MAX_BRACKETS: usize = 100;
/// Chains such as `a + a + …` and `else if … else if …` nest without brackets.
const MAX_CHAIN: usize = 1500;
/// Each sign of `!!!a` or `&&&T` costs a parser several calls.
const MAX_SIGNS: usize = 100;

pub enum Mark {
    Open,
    Close,
    /// The end of a statement or of a list's item.
    Separator,
    Sign,
    Word,
}

pub fn is_too_deep(marks: impl IntoIterator<Item = Mark>) -> bool {
    // The length of the chain at each open bracket.
    let mut outer = Vec::new();
    let mut chain = 0;
    let mut signs = 0;
    marks.into_iter().any(|mark| {
        signs = if matches!(mark, Mark::Sign) { signs + 1 } else { 0 };
        match mark {
            Mark::Open => outer.push(chain),
            Mark::Close => chain = outer.pop().unwrap_or_default() + 1,
            Mark::Separator => chain = outer.last().copied().unwrap_or_default(),
            Mark::Sign | Mark::Word => chain += 1,
        }
        outer.len() > MAX_BRACKETS || chain > MAX_CHAIN || signs > MAX_SIGNS
    })
}
