//! Go, read with gosyn. Declarations state every type, so only the tests' function bodies are read.

mod declarations;
mod expressions;
mod packages;
mod statements;

pub use declarations::signature;
pub use expressions::arguments;
use gosyn::token::{Keyword, Operator, Token};
use gosyn::{LexicalToken, ast};
pub use packages::{OWN_PACKAGE, add};

use crate::nesting::{self, Mark};
use crate::program::{Builder, ScopeId, ScopeKind, TOO_DEEP};

/// A slice, map or channel holds its key and then its element.
const ELEMENT: usize = 1;

struct Lowering<'a> {
    out: Builder<'a>,
    /// Where a declaration at the top of the file puts its name.
    package: ScopeId,
}

impl Lowering<'_> {
    fn in_block<T>(&mut self, read: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.out.scope;
        self.out.scope = self.out.new_scope(ScopeKind::Block, "");
        let result = read(self);
        self.out.scope = outer;
        result
    }
}

/// The file's tree, whose positions count characters, or what is wrong with it.
pub fn parse(source: &str) -> Result<ast::File, String> {
    let problem = |error: String| format!("doesn't parse: {}", error.replace(r#""\"<input>\"":"#, "at "));
    let mut tokens = gosyn::tokenize_source(source).map_err(|error| problem(error.to_string()))?;
    tokens.retain(|it| !matches!(it.token, Token::Comment(_)));
    let marks = tokens.windows(2).map(|pair| mark(&pair[0].token, &pair[1].token));
    if nesting::is_too_deep(marks) {
        return Err(TOO_DEEP.into());
    }
    gosyn::parse_source(with_imports_closed_below(source, &tokens)).map_err(|error| problem(error.to_string()))
}

/// gosyn can't read `import ("a")`. It gets `import ("a";)`, in place of the line's end so that nothing else moves.
fn with_imports_closed_below(source: &str, tokens: &[LexicalToken]) -> String {
    let mut letters: Vec<char> = source.chars().collect();
    let is_header = |it: &&[LexicalToken]| !matches!(it[0].token, Token::Keyword(keyword) if !matches!(keyword, Keyword::Package | Keyword::Import));
    for pair in tokens.windows(2).take_while(is_header) {
        if pair[0].end == pair[1].start && pair[1].token == Token::Operator(Operator::ParenRight) {
            let next = pair[1].end;
            if matches!(letters.get(next), Some('\n' | '\r' | ';')) {
                (letters[next - 1], letters[next]) = (';', ')');
            }
        }
    }
    letters.into_iter().collect()
}

fn mark(previous: &Token, token: &Token) -> Mark {
    use Operator::{BarackLeft, BarackRight, BraceLeft, BraceRight, Comma, Dec, Inc, ParenLeft, ParenRight, SemiColon};
    match (previous, token) {
        (_, Token::Operator(ParenLeft | BarackLeft | BraceLeft)) => Mark::Open,
        (_, Token::Operator(ParenRight | BarackRight | BraceRight)) => Mark::Close,
        (_, Token::Operator(Comma | SemiColon)) => Mark::Separator,
        (_, Token::Operator(_)) => Mark::Sign,
        (_, Token::Keyword(Keyword::Else)) | (Token::Operator(BarackRight), _) => Mark::Word,
        // The tokens lack the semicolons that Go adds at the end of a line.
        (Token::Literal(..) | Token::Operator(ParenRight | BraceRight | Inc | Dec), _) => Mark::Separator,
        _ => Mark::Word,
    }
}
