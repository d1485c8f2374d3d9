use gosyn::ast::{self, DeclStmt, Expression as Go, Statement};
use gosyn::token::Operator;

use super::Lowering;
use crate::program::{NodeId, UNKNOWN};

impl Lowering<'_> {
    pub(super) fn statements<'s>(&mut self, statements: impl IntoIterator<Item = &'s Statement>) {
        if self.out.descend() {
            statements.into_iter().for_each(|statement| self.statement(statement));
            self.out.depth -= 1;
        }
    }

    fn statement(&mut self, statement: &Statement) {
        let scope = self.out.scope;
        match statement {
            Statement::Go(ast::GoStmt { call, .. }) | Statement::Defer(ast::DeferStmt { call, .. }) => {
                self.call(call);
            }
            Statement::Expr(ast::ExprStmt { expr }) | Statement::IncDec(ast::IncDecStmt { expr, .. }) => {
                self.expression(expr);
            }
            Statement::Send(send) => drop(self.expressions([&send.chan, &send.value])),
            Statement::Return(result) => drop(self.expressions(&result.ret)),
            Statement::Label(labelled) => self.statements([&*labelled.stmt]),
            Statement::Assign(assignment) => {
                let values = self.assigned(assignment.left.len(), &assignment.right);
                for (target, value) in assignment.left.iter().zip(values) {
                    self.assign(target, assignment.op, value);
                }
            }
            Statement::Declaration(DeclStmt::Type(types)) => {
                types.specs.iter().for_each(|it| self.named_type(scope, it))
            }
            Statement::Declaration(DeclStmt::Const(constants)) => self.constants(scope, &constants.specs),
            Statement::Declaration(DeclStmt::Variable(variables)) => {
                variables.specs.iter().for_each(|it| self.variables(scope, &it.name, it.typ.as_ref(), &it.values));
            }
            Statement::Empty(_) | Statement::Branch(_) => {}
            _ => self.in_block(|this| this.compound(statement)),
        }
    }

    fn compound(&mut self, statement: &Statement) {
        match statement {
            Statement::Block(block) => self.statements(&block.list),
            Statement::If(branch) => {
                self.statements(branch.init.as_deref());
                self.expression(&branch.cond);
                self.in_block(|this| this.statements(&branch.body.list));
                self.statements(branch.else_.as_deref());
            }
            Statement::For(repeat) => {
                self.statements([&repeat.init, &repeat.cond, &repeat.post].into_iter().flatten().map(Box::as_ref));
                self.statements(&repeat.body.list);
            }
            Statement::Range(range) => {
                let whole = self.expression(&range.expr);
                let operator = range.op.map_or(Operator::Assign, |(_, operator)| operator);
                for (index, target) in range.key.iter().chain(&range.value).enumerate() {
                    let value = self.out.part(whole, index);
                    self.assign(target, operator, value);
                }
                self.statements(&range.body.list);
            }
            Statement::Switch(switch) => {
                self.statements(switch.init.as_deref());
                self.expressions(&switch.tag);
                for case in &switch.block.body {
                    self.expressions(&case.list);
                    self.in_block(|this| this.statements(case.body.iter()));
                }
            }
            Statement::TypeSwitch(switch) => self.type_switch(switch),
            Statement::Select(select) => {
                for case in &select.body.body {
                    self.in_block(|this| this.statements(case.comm.as_deref().into_iter().chain(case.body.iter())));
                }
            }
            _ => {}
        }
    }

    fn type_switch(&mut self, switch: &ast::TypeSwitchStmt) {
        self.statements(switch.init.as_deref().into_iter().chain(switch.tag.as_deref()));
        let variable = match switch.tag.as_deref() {
            Some(Statement::Assign(assignment)) => assignment.left.first(),
            _ => None,
        };
        for case in &switch.block.body {
            let types: Vec<NodeId> = case.list.iter().map(|typ| self.value_of(typ)).collect();
            self.in_block(|this| {
                let value = if let [only] = types[..] { only } else { UNKNOWN };
                variable.inspect(|variable| this.assign(variable, Operator::Define, value));
                this.statements(case.body.iter());
            });
        }
    }

    /// A variable keeps the type that it was declared with, so only `:=` binds.
    fn assign(&mut self, target: &Go, operator: Operator, value: NodeId) {
        match target {
            Go::Ident(name) if name.name == "_" => {}
            Go::Ident(name) if operator == Operator::Define => self.out.bind(&name.name, value),
            _ => drop(self.expression(target)),
        }
    }
}
