//! Walks a Python file, and notes each demand that its statements make.

use ruff_python_ast::visitor::{self, Visitor};
use ruff_python_ast::{BoolOp, CmpOp, Comprehension, Expr, ExprCompare, ExprStringLiteral, Stmt, UnaryOp};
use ruff_text_size::Ranged;

use super::constants::Constants;
use super::{Demands, Place, Sort};

const MAX_DEPTH: usize = 100;
/// The keys of these are not the submission's.
const FOREIGN_MAPS: [&str; 4] = ["environ", "headers", "info", "modules"];

/// What a test makes of the condition that is being read.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Stance {
    Neutral,
    Required,
    /// It is denied, or is one of several that would do.
    Optional,
}

pub(super) struct Reader<'a> {
    pub demands: &'a mut Demands,
    pub source: &'a str,
    pub constants: Constants,
    pub stance: Stance,
    /// Whether this is part of a command that the grader runs, or of something that it writes.
    pub is_in_command: bool,
    file: usize,
    /// For a script that the grader holds as a string, the offset of that string.
    embedded_at: Option<usize>,
    depth: usize,
}

pub(super) fn read(demands: &mut Demands, source: &str, file: usize, embedded_at: Option<usize>) {
    let Ok(parsed) = ruff_python_parser::parse_module(source) else { return };
    let constants = Constants::default();
    let mut reader = Reader {
        demands,
        source,
        constants,
        stance: Stance::Neutral,
        is_in_command: false,
        file,
        embedded_at,
        depth: 0,
    };
    reader.visit_body(&parsed.syntax().body);
}

impl Reader<'_> {
    pub fn place(&self, node: &impl Ranged) -> Place {
        Place { file: self.file, offset: self.embedded_at.unwrap_or(node.start().to_usize()) }
    }

    /// Demands each string that the expression stands for.
    pub fn demand(&mut self, sort: &Sort, expr: &Expr) {
        let place = self.place(expr);
        for text in self.constants.strings(expr).into_iter().filter(|_| self.stance != Stance::Optional) {
            self.demands.add(sort.clone(), &text, place);
        }
    }

    pub fn demand_key(&mut self, map: &Expr, key: &Expr) {
        if !map.as_attribute_expr().is_some_and(|it| FOREIGN_MAPS.contains(&it.attr.as_str())) {
            self.demand(&Sort::Key, key);
        }
    }

    pub fn with_stance(&mut self, stance: Stance, read: impl FnOnce(&mut Self)) {
        let outer = std::mem::replace(&mut self.stance, stance);
        read(self);
        self.stance = outer;
    }

    fn note_module(&mut self, dotted: &str, place: Place) {
        for name in dotted.split('.') {
            self.demands.modules.entry(name.into()).or_insert(place);
        }
    }

    fn read_comparison(&mut self, comparison: &ExprCompare) {
        let ([operator], [right]) = (&*comparison.ops, &*comparison.comparators) else { return };
        let left = &*comparison.left;
        match (self.stance, operator) {
            // Outside an assertion, `if key not in row` leads to a failure.
            (Stance::Required, CmpOp::In) | (Stance::Neutral, CmpOp::NotIn) => self.demand(&Sort::Text, left),
            (Stance::Required, CmpOp::Eq | CmpOp::LtE | CmpOp::GtE) | (Stance::Neutral, CmpOp::NotEq) => {
                self.demand(&Sort::Text, left);
                self.demand(&Sort::Text, right);
            }
            (Stance::Neutral | Stance::Optional, CmpOp::In) => {
                self.demands.optional_keys.extend(self.constants.strings(left));
            }
            _ => {}
        }
    }

    fn read_string(&mut self, literal: &ExprStringLiteral) {
        let (text, place) = (literal.value.to_str(), self.place(literal));
        let is_flag = |word: &&str| word.strip_prefix("--").is_some_and(|name| name.starts_with(char::is_alphabetic));
        for flag in text.split([' ', '=', '\n']).filter(is_flag) {
            self.demands.add(Sort::Flag, flag, place);
        }
        if self.embedded_at.is_none() && text.contains("import ") {
            read(self.demands, text, self.file, Some(place.offset));
        }
    }

    fn read_expr(&mut self, expr: &Expr) {
        if self.is_in_command {
            self.demands.excused.extend(self.constants.strings(expr));
        }
        let mut stance = self.stance;
        match expr {
            Expr::Call(call) => return self.read_call(call),
            Expr::Compare(comparison) => self.read_comparison(comparison),
            Expr::StringLiteral(literal) => self.read_string(literal),
            Expr::Subscript(item) if item.ctx.is_load() => self.demand_key(&item.value, &item.slice),
            Expr::Subscript(item) => self.demands.own_keys.extend(self.constants.strings(&item.slice)),
            Expr::Dict(_) => self.demands.own_keys.extend(self.constants.strings(expr)),
            Expr::Attribute(attribute) if attribute.ctx.is_load() => {
                let place = self.place(&attribute.attr);
                self.demands.add(Sort::Attribute, attribute.attr.as_str(), place);
            }
            Expr::BoolOp(either) if either.op == BoolOp::Or && stance == Stance::Required => stance = Stance::Optional,
            Expr::UnaryOp(denial) if denial.op == UnaryOp::Not => {
                stance = if stance == Stance::Neutral { Stance::Required } else { Stance::Optional };
            }
            _ => {}
        }
        self.with_stance(stance, |reader| visitor::walk_expr(reader, expr));
    }
}

impl<'ast> Visitor<'ast> for Reader<'_> {
    fn visit_stmt(&mut self, stmt: &'ast Stmt) {
        match stmt {
            // A docstring.
            Stmt::Expr(statement) if statement.value.is_string_literal_expr() => return,
            Stmt::Assert(assertion) => return self.with_stance(Stance::Required, |it| it.visit_expr(&assertion.test)),
            Stmt::FunctionDef(function) => {
                let outer = self.constants.clone();
                function.parameters.iter().for_each(|parameter| self.constants.forget(parameter.name().as_str()));
                self.visit_body(&function.body);
                self.constants = outer;
                return;
            }
            Stmt::For(each) => self.constants.bind(&each.target, &each.iter),
            Stmt::Import(import) => {
                import.names.iter().for_each(|alias| self.note_module(alias.name.as_str(), self.place(alias)));
            }
            Stmt::ImportFrom(import) => {
                let module = import.module.as_ref().map_or("", |module| module.as_str());
                self.note_module(module, self.place(import));
                for alias in &import.names {
                    let (last, place) = (module.rsplit('.').next().unwrap_or_default(), self.place(alias));
                    self.demands.add(Sort::Import(last.into()), alias.name.as_str(), place);
                }
            }
            _ => {}
        }
        visitor::walk_stmt(self, stmt);
        if let Stmt::Assign(assignment) = stmt {
            assignment.targets.iter().for_each(|target| self.constants.bind(target, &assignment.value));
        }
    }

    fn visit_comprehension(&mut self, comprehension: &'ast Comprehension) {
        self.constants.bind(&comprehension.target, &comprehension.iter);
        self.with_stance(Stance::Neutral, |reader| visitor::walk_comprehension(reader, comprehension));
    }

    fn visit_expr(&mut self, expr: &'ast Expr) {
        if self.depth < MAX_DEPTH {
            self.depth += 1;
            self.read_expr(expr);
            self.depth -= 1;
        }
    }
}
