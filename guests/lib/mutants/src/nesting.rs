//! Refuses text that would exhaust the stack. oxc recurses without a limit, and ruff's trees are dropped recursively.

/// How deep the readers follow a tree.
pub const MAX_DEPTH: usize = 200;
const MAX_BRACKETS: usize = 256;
/// Chains such as `a + a + …` and `else if … else if …` nest without brackets.
const MAX_CHAIN: usize = 2000;

pub fn is_too_deep_for_python(source: &str) -> bool {
    measure(source, true).chain > MAX_CHAIN
}

pub fn is_too_deep_for_javascript(source: &str) -> bool {
    let most = measure(source, false);
    most.brackets > MAX_BRACKETS || most.chain > MAX_CHAIN || source.matches("else if").count() > MAX_CHAIN
}

#[derive(Default)]
struct Nesting {
    brackets: usize,
    /// Words and signs with no separator between them.
    chain: usize,
}

fn measure(source: &str, lines_end_statements: bool) -> Nesting {
    let mut most = Nesting::default();
    let mut now = Nesting::default();
    let mut previous = b' ';
    let in_word = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'_' || !byte.is_ascii();
    for byte in source.bytes().filter(|byte| *byte != b'\r') {
        match byte {
            b'(' | b'[' | b'{' => now.brackets += 1,
            b')' | b']' | b'}' => now.brackets = now.brackets.saturating_sub(1),
            _ => {}
        }
        match byte {
            b',' | b';' | b'{' | b'}' => now.chain = 0,
            b'\n' if lines_end_statements && now.brackets == 0 && previous != b'\\' => now.chain = 0,
            // The rules that people draw in comments.
            b'*' | b'/' | b'=' | b'#' if byte == previous => {}
            _ if byte.is_ascii_whitespace() || (in_word(byte) && in_word(previous)) => {}
            _ => now.chain += 1,
        }
        most = Nesting { brackets: most.brackets.max(now.brackets), chain: most.chain.max(now.chain) };
        previous = byte;
    }
    most
}
