//! JavaScript and TypeScript, as ES modules or CommonJS, read with oxc.

mod definitions;
mod expressions;
pub mod modules;
mod statements;

pub use definitions::signature;
pub use expressions::arguments;
use oxc_allocator::Allocator;
use oxc_ast_visit::Visit;
use oxc_parser::{ParseOptions, Parser, ParserReturn};
use oxc_span::SourceType;

use crate::language;
use crate::program::{Builder, Expression, MAX_NESTING, NodeId, ScopeId, TOO_DEEP, UNKNOWN};

/// The name of a module's default export, or of what `module.exports` is set to.
pub const DEFAULT: &str = "default";

struct Lowering<'b> {
    out: Builder<'b>,
    /// The module itself, whose members are its exports.
    exports: NodeId,
    this: NodeId,
}

pub fn lower(mut out: Builder, source: &str) {
    if bracket_depth(source) > 2 * MAX_NESTING {
        out.this_file().problem = Some(TOO_DEEP.into());
        return;
    }
    let source_type = match language::extension(&out.this_file().path) {
        "ts" | "mts" | "cts" => SourceType::ts(),
        "tsx" => SourceType::tsx(),
        "mjs" => SourceType::mjs(),
        _ => SourceType::unambiguous().with_jsx(true),
    };
    let allocator = Allocator::default();
    let parsed = parse(&allocator, source, source_type);
    if let Some(error) = parsed.diagnostics.first() {
        out.this_file().problem = Some(format!("doesn't parse: {error}"));
    }
    let exports = out.node(Expression::Definition(out.scope));
    Lowering { out, exports, this: UNKNOWN }.visit_program(&parsed.program);
}

pub fn parse<'a>(allocator: &'a Allocator, source: &'a str, source_type: SourceType) -> ParserReturn<'a> {
    let options = ParseOptions { allow_return_outside_function: true, preserve_parens: false, ..Default::default() };
    Parser::new(allocator, source, source_type).with_options(options).parse()
}

/// oxc recurses without a limit. Measuring brackets first turns the commonest stack overflow into a clear reason. Any
/// other overflow traps in the sandbox.
fn bracket_depth(source: &str) -> usize {
    let depths = source.bytes().scan(0_usize, |depth, byte| {
        match byte {
            b'(' | b'[' | b'{' => *depth += 1,
            b')' | b']' | b'}' => *depth = depth.saturating_sub(1),
            _ => {}
        }
        Some(*depth)
    });
    depths.max().unwrap_or(0)
}

impl Lowering<'_> {
    fn within(&mut self, scope: ScopeId, this: NodeId, read: impl FnOnce(&mut Self)) {
        let outer = (self.out.scope, self.out.conditional, self.this);
        (self.out.scope, self.out.conditional, self.this) = (scope, false, this);
        read(self);
        (self.out.scope, self.out.conditional, self.this) = outer;
    }

    fn import(&mut self, specifier: &str, span: oxc_span::Span) -> NodeId {
        self.out.node_at(Expression::Import(specifier.to_owned()), span.start as usize)
    }
}
