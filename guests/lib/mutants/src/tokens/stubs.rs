//! The statement that makes a function return at once, with a value of its type. The body stays behind it, so that no
//! import or variable becomes unused.

use super::File;
use super::dialect::Functions;
use super::functions::Head;
use super::lexer::Kind;
use crate::harmless::listed;

const MODIFIERS: &str = "static inline extern const constexpr explicit virtual public private protected internal async";
const NUMBERS: &str = "int long short char byte float double unsigned signed bool size_t";

impl File<'_> {
    pub(super) fn stub(&self, head: &Head) -> Option<String> {
        match self.dialect.functions {
            Functions::Unknown => None,
            Functions::Keyword(_, stub) => Some(stub.to_owned()),
            Functions::Go => Some(format!("if true {{ {} }};", self.go_return(head))),
            Functions::Rust => Some(format!("if true {{ {}; }}", self.rust_return(head))),
            Functions::C | Functions::Cpp => self.typed_return(head),
            Functions::Java | Functions::CSharp => Some(format!("if (true) {}", self.typed_return(head)?)),
        }
    }

    fn typed_return(&self, head: &Head) -> Option<String> {
        let mut end = head.name - usize::from(self.before(head.name) == "~");
        while end >= head.start + 2 && self.before(end) == "::" {
            end -= 2;
        }
        let is_annotation = |index: &usize| self.at(*index) == "@" || self.before(*index) == "@";
        let indices = self.level(head.start).take_while(|index| *index < end).filter(|index| !is_annotation(index));
        let words: Vec<_> = indices.map(|index| self.at(index)).filter(|word| !listed(MODIFIERS, word)).collect();
        let last = words.last().copied().unwrap_or_default();
        let value = match (self.dialect.functions, last) {
            // A constructor must still set its final fields.
            (Functions::Java | Functions::CSharp, "" | "(") => return None,
            (Functions::C, "") => "0".to_owned(),
            (_, "" | "void") => return Some("return;".to_owned()),
            (Functions::Java, "boolean") => "false".to_owned(),
            _ if listed(NUMBERS, last) && last != "bool" => "0".to_owned(),
            (Functions::Java, _) => "null".to_owned(),
            (Functions::CSharp, _) => "default".to_owned(),
            (Functions::Cpp, "&" | "&&" | "auto") => return Some("throw 0;".to_owned()),
            (Functions::Cpp, _) => "{}".to_owned(),
            (_, "*" | "**" | "bool") => "0".to_owned(),
            _ => {
                let tag = words.iter().rev().nth(1).filter(|word| listed("struct union enum", word));
                format!("({}{last}){{0}}", tag.map(|tag| format!("{tag} ")).unwrap_or_default())
            }
        };
        Some(format!("return {value};"))
    }

    fn go_return(&self, head: &Head) -> String {
        let tail = head.tail.clone();
        let list = if self.at(tail.start) == "(" { tail.start + 1..tail.end - 1 } else { tail };
        let commas =
            self.level(list.start).take_while(|index| *index < list.end).filter(|index| self.at(*index) == ",");
        let mut values = Vec::new();
        let mut start = list.start;
        for end in commas.chain([list.end]) {
            let is_type = listed("map chan interface", self.at(start)) || self.at(start + 1) == "." || end <= start + 1;
            let is_generic = self.close(start + 1).is_some_and(|close| close + 1 == end);
            if self.is(start, Kind::Name) && !is_type && !is_generic {
                // The results have names, and so values.
                return "return".to_owned();
            }
            values.extend((end > start).then(|| format!(" *new({})", self.text(start..end))));
            start = end + 1;
        }
        format!("return{}", values.join(","))
    }

    fn rust_return(&self, head: &Head) -> &'static str {
        const PLAIN: &str = "bool char u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize f32 f64 String Vec VecDeque \
            Option HashMap HashSet BTreeMap BTreeSet";
        if self.at(head.tail.start) != "->" {
            return "return";
        }
        let is_plain = |start: usize| {
            listed(PLAIN, self.before(self.path_end(start)))
                || matches!((self.at(start), self.at(start + 1)), ("(", ")") | ("&", "str" | "["))
        };
        let start = head.tail.start + 1;
        let end = self.path_end(start);
        match self.before(end) {
            _ if self.before(head.start) == "const" => "panic!()",
            _ if is_plain(start) => "return Default::default()",
            "Result" if self.at(end) != "<" || is_plain(end + 1) => "return Ok(Default::default())",
            _ => "panic!()",
        }
    }
}
