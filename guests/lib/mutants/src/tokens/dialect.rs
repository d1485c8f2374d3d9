//! What the reader of tokens knows of each language, as one table.

use crate::edit::Rewrite::{self, Wrap};
use crate::sites::Logic;

/// How functions are declared.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Functions {
    Unknown,
    C,
    Cpp,
    Java,
    CSharp,
    Go,
    Rust,
    /// By this keyword, with a body in braces, at whose start this statement returns.
    Keyword(&'static str, &'static str),
}

pub struct Dialect {
    pub title: &'static str,
    pub line_comments: &'static [&'static str],
    /// The start and end of each kind of comment or raw string that may span lines.
    pub blocks: &'static [(&'static str, &'static str)],
    /// Whether `'` starts a string, and not a character, a lifetime or a prime.
    pub single_quotes: bool,
    /// Whether it has `/patterns/` and `<<HERE` documents.
    pub patterns: bool,
    pub semicolons: bool,
    /// The tokens that end a condition, with `\n` for the end of its line. Empty if it is in parentheses.
    pub condition_ends: &'static str,
    pub logic: Logic,
    pub unequal: &'static str,
    /// Keeps a statement from running.
    pub drop: Option<Rewrite>,
    pub functions: Functions,
    pub failure: &'static str,
    /// Makes a script do nothing, when it is put around all of it.
    pub disable: Option<(&'static str, &'static str)>,
}

const fn logic(never: &'static str, always: &'static str, not: &'static str) -> Logic {
    Logic { never: Wrap(never, ")"), always: Wrap(always, ")"), not: Wrap(not, ")") }
}

const BRACES: Dialect = Dialect {
    title: "",
    line_comments: &["//"],
    blocks: &[("/*", "*/"), ("\"\"\"", "\"\"\"")],
    single_quotes: false,
    patterns: false,
    semicolons: true,
    condition_ends: "",
    logic: logic("false && (", "true || (", "!("),
    unequal: "!=",
    drop: Some(Wrap("if (false) { ", " }")),
    functions: Functions::Unknown,
    failure: ") programgen planned failure",
    disable: None,
};

const C: Dialect = Dialect {
    title: "C",
    line_comments: &["//", "#"],
    blocks: &[("/*", "*/"), ("R\"(", ")\"")],
    logic: logic("0 && (", "1 || (", "!("),
    drop: Some(Wrap("if (0) { ", " }")),
    functions: Functions::C,
    failure: "#error programgen: planned failure",
    ..BRACES
};

/// Where the last statement of a block is its value, none can be dropped without knowing types.
const EXPRESSIONS: Dialect = Dialect { semicolons: false, drop: None, ..BRACES };
const SCRIPT: Dialect = Dialect { line_comments: &["#"], blocks: &[], single_quotes: true, ..EXPRESSIONS };
const WORDS: Logic = logic("false and (", "true or (", "not (");
const TRIPLE_QUOTES: &[(&str, &str)] = &[("\"\"\"", "\"\"\""), ("'''", "'''"), ("###", "###")];

static ALL: &[Dialect] = &[
    C,
    Dialect { title: "C++", functions: Functions::Cpp, ..C },
    Dialect { title: "Java", functions: Functions::Java, ..BRACES },
    Dialect { title: "C#", line_comments: &["//", "#"], functions: Functions::CSharp, ..BRACES },
    Dialect {
        title: "Go",
        blocks: &[("/*", "*/"), ("`", "`")],
        semicolons: false,
        condition_ends: "{",
        drop: Some(Wrap("if false { ", " }")),
        functions: Functions::Go,
        ..BRACES
    },
    Dialect {
        title: "Rust",
        blocks: &[("/*", "*/"), ("r\"", "\""), ("r#\"", "\"#"), ("br#\"", "\"#"), ("r##\"", "\"##")],
        condition_ends: "{ =>",
        drop: Some(Wrap("if false { ", " }")),
        functions: Functions::Rust,
        failure: "compile_error!(\"programgen: planned failure\");",
        ..BRACES
    },
    Dialect { title: "Dart", single_quotes: true, ..BRACES },
    Dialect { title: "Kotlin", ..EXPRESSIONS },
    Dialect { title: "Scala", ..EXPRESSIONS },
    Dialect { title: "Swift", condition_ends: "{", ..EXPRESSIONS },
    Dialect {
        title: "Zig",
        line_comments: &["//", "\\\\"],
        semicolons: true,
        logic: logic("false and (", "true or (", "!("),
        ..EXPRESSIONS
    },
    Dialect {
        title: "PHP",
        line_comments: &["//", "#"],
        blocks: &[("/*", "*/"), ("?>", "<?"), ("<?php", "")],
        single_quotes: true,
        patterns: true,
        functions: Functions::Keyword("function", "return;"),
        failure: "<?php throw new Exception('programgen: planned failure'); ?>",
        disable: Some(("<?php __halt_compiler();", "")),
        ..BRACES
    },
    Dialect {
        title: "Perl",
        blocks: &[("=pod", "\n=cut"), ("=head", "\n=cut"), ("__END__", "\0"), ("__DATA__", "\0")],
        patterns: true,
        semicolons: true,
        logic: C.logic,
        drop: C.drop,
        functions: Functions::Keyword("sub", "return;"),
        failure: "die 'programgen: planned failure';",
        disable: Some(("1;\n__END__", "")),
        ..SCRIPT
    },
    Dialect {
        title: "R",
        logic: logic("FALSE && (", "TRUE || (", "!("),
        drop: Some(Wrap("if (FALSE) { ", " }")),
        functions: Functions::Keyword("function", "return(NULL);"),
        failure: "stop('programgen: planned failure')",
        disable: Some(("if (FALSE) {", "}")),
        ..SCRIPT
    },
    Dialect {
        title: "Ruby",
        blocks: &[("=begin", "\n=end"), ("__END__", "\0")],
        patterns: true,
        condition_ends: "\n then do ; }",
        drop: Some(Wrap("if false then ", " end")),
        failure: "raise 'programgen: planned failure'",
        disable: Some(("__END__", "")),
        ..SCRIPT
    },
    Dialect {
        title: "Lua",
        line_comments: &["--"],
        blocks: &[("--[[", "]]"), ("[[", "]]")],
        condition_ends: "then do",
        logic: WORDS,
        unequal: "~=",
        drop: Some(Wrap("if false then ", " end")),
        failure: "error('programgen: planned failure')",
        disable: Some(("do return end", "")),
        ..SCRIPT
    },
    Dialect {
        title: "Julia",
        blocks: &[("#=", "=#"), ("\"\"\"", "\"\"\"")],
        single_quotes: false,
        condition_ends: "\n ; ] )",
        drop: Some(Wrap("if false; ", " end")),
        failure: "error(\"programgen: planned failure\")",
        disable: Some(("#=", "=#")),
        ..SCRIPT
    },
    Dialect { title: "Elixir", blocks: TRIPLE_QUOTES, condition_ends: "do ,", ..SCRIPT },
    Dialect { title: "CoffeeScript", blocks: TRIPLE_QUOTES, patterns: true, condition_ends: "\n then", ..SCRIPT },
    Dialect {
        title: "Cython",
        blocks: &[("\"\"\"", "\"\"\""), ("'''", "'''")],
        condition_ends: ": else",
        logic: logic("False and (", "True or (", "not ("),
        ..SCRIPT
    },
    Dialect {
        title: "Haskell",
        line_comments: &["--"],
        blocks: &[("{-", "-}")],
        condition_ends: "then",
        logic: logic("False && (", "True || (", "not ("),
        unequal: "/=",
        ..EXPRESSIONS
    },
    Dialect {
        title: "OCaml",
        line_comments: &[],
        blocks: &[("(*", "*)"), ("{|", "|}")],
        condition_ends: "then do",
        logic: logic("false && (", "true || (", "not ("),
        ..EXPRESSIONS
    },
];

impl Dialect {
    pub fn titled(title: &str) -> Option<&'static Self> {
        ALL.iter().find(|dialect| dialect.title == title)
    }

    /// Whether all its behaviour is in functions that the reader finds.
    pub fn is_compiled(&self) -> bool {
        !matches!(self.functions, Functions::Unknown | Functions::Keyword(..))
    }
}
