//! Lowers Rhai's statements: declarations, assignments and control flow.

use rhai::{ASTFlags, FlowControl, Position, Stmt};

use super::Lowering;
use crate::limits;
use crate::program::*;
use crate::script::walk;

impl Lowering<'_> {
    /// Lowers `statements` in a scope of their own. With `has_value`, the last one gives the block's value.
    pub(super) fn lower_block(&mut self, statements: &mut [Stmt], has_value: bool) -> Option<Expr> {
        let (outer_count, statement_count) = (self.variables.len(), statements.len());
        let mut lowered = Vec::new();
        for (index, statement) in statements.iter_mut().enumerate() {
            let is_result = has_value && index + 1 == statement_count;
            lowered.push(self.visit_node(|this| this.lower_statement(statement, is_result))?);
        }
        self.variables.truncate(outer_count);
        let ty = lowered.last().filter(|_| has_value).map_or(Type::Nothing, |last| last.ty.clone());
        Some(self.make_expr(ExprKind::Block(lowered), ty))
    }

    fn lower_statement(&mut self, statement: &mut Stmt, has_value: bool) -> Option<Expr> {
        let (kind, ty) = match statement {
            Stmt::Noop(_) => (ExprKind::Block(Vec::new()), Type::Nothing),
            Stmt::Block(block) => return self.lower_block(block.statements_mut(), has_value),
            Stmt::Expr(expr) => match &mut **expr {
                rhai::Expr::Stmt(block) => return self.lower_block(block.statements_mut(), has_value),
                expr => return self.lower_expr(expr),
            },
            Stmt::If(flow, _) => return self.lower_if(flow, has_value),
            Stmt::Var(parts, flags, _) => {
                let value = self.lower_value(&mut parts.1)?;
                let is_constant = flags.contains(ASTFlags::CONSTANT);
                let local = self.declare_variable(parts.0.name.clone(), value.ty.clone(), is_constant);
                self.is_subtype(&value.ty, &self.locals[local.0 as usize].ty).then_some(())?;
                (ExprKind::Let(local, Box::new(value)), Type::Nothing)
            }
            Stmt::Assignment(parts) => {
                let operator = parts.0.get_op_assignment_info().map(|(.., operator)| (operator, parts.0.position()));
                let value = self.lower_value(&mut parts.1.rhs)?;
                return self.lower_assignment(&mut parts.1.lhs, operator, value);
            }
            Stmt::For(parts, _) if parts.1.is_none() => {
                let list = self.lower_iterable(&mut parts.2.expr)?;
                let item_type = list.ty.get_item_type().filter(|&ty| *ty != Type::Never)?.clone();
                let item = self.declare_variable(parts.0.name.clone(), item_type, false);
                let body = Box::new(self.lower_block(parts.2.body.statements_mut(), false)?);
                self.variables.pop();
                (ExprKind::For { item, list: Box::new(list), body }, Type::Nothing)
            }
            Stmt::While(flow, position) => return self.lower_while(flow, *position),
            Stmt::BreakLoop(None, flags, _) if flags.contains(ASTFlags::BREAK) => (ExprKind::Break, Type::Never),
            Stmt::BreakLoop(None, ..) => (ExprKind::Continue, Type::Never),
            // With the flag `BREAK`, this statement is a `throw`.
            Stmt::Return(value, flags, _) if !flags.contains(ASTFlags::BREAK) => {
                let value = match (value, self.get_result_type()) {
                    (None, Type::Nothing) => None,
                    (None, _) | (Some(_), Type::Nothing) => return None,
                    (Some(value), result) => {
                        let value = self.lower_value(value)?;
                        Some(Box::new(self.convert_to_type(value, &result)?))
                    }
                };
                (ExprKind::Return(value), Type::Never)
            }
            _ => return None,
        };
        Some(self.make_expr(kind, ty))
    }

    fn lower_if(&mut self, flow: &mut FlowControl, has_value: bool) -> Option<Expr> {
        let condition = self.lower_condition(&mut flow.expr)?;
        let then = self.lower_block(flow.body.statements_mut(), has_value)?;
        let otherwise = self.lower_block(flow.branch.statements_mut(), has_value)?;
        self.make_if(condition, then, otherwise)
    }

    /// Creates an `if` whose type is the wider of the types of `then` and `otherwise`.
    pub(super) fn make_if(&self, condition: Expr, then: Expr, otherwise: Expr) -> Option<Expr> {
        let (_, ty) = [(&then.ty, &otherwise.ty), (&otherwise.ty, &then.ty)]
            .into_iter()
            .find(|(narrower, wider)| self.is_subtype(narrower, wider))?;
        let ty = ty.clone();
        let (condition, then, otherwise) = (Box::new(condition), Box::new(then), Some(Box::new(otherwise)));
        Some(self.make_expr(ExprKind::If { condition, then, otherwise }, ty))
    }

    /// Lowers `while` or `loop` to a `repeat` whose count is beyond the step limit.
    fn lower_while(&mut self, flow: &mut FlowControl, position: Position) -> Option<Expr> {
        let mut body = self.lower_block(flow.body.statements_mut(), false)?;
        if !matches!(flow.expr, rhai::Expr::Unit(_)) {
            let condition = self.lower_condition(&mut flow.expr)?;
            body = self.make_if(condition, body, self.make_expr(ExprKind::Break, Type::Never))?;
        }
        let (count, body) = (Box::new(self.make_integer(limits::STEPS)), Box::new(body));
        Some(self.make_expr_at(ExprKind::Repeat { count, body }, Type::Nothing, position))
    }

    /// Lowers the list or range of a `for` loop.
    fn lower_iterable(&mut self, expr: &mut rhai::Expr) -> Option<Expr> {
        let rhai::Expr::FnCall(call, position) = expr else { return self.lower_value(expr) };
        let (name @ (".." | "..="), [first, end]) = (call.name.as_str(), &mut call.args[..]) else {
            return self.lower_value(expr);
        };
        let [first, mut last] = [self.lower_value(first)?, self.lower_value(end)?];
        (first.ty == Type::Number && last.ty == Type::Number).then_some(())?;
        if name == ".." {
            last = self.make_arithmetic(BuiltIn::Subtract, vec![last, self.make_integer(1)], *position);
        }
        let range = ExprKind::BuiltIn(BuiltIn::Range, vec![first, last]);
        Some(self.make_expr_at(range, Type::new_list(Type::Number), *position))
    }

    /// Lowers the assignment of `value` to a variable, an encounter stat or a property of a variable. As in Rhai,
    /// `value` is evaluated first, and `operator` then combines it with the old value.
    fn lower_assignment(
        &mut self,
        target: &mut rhai::Expr,
        operator: Option<(&str, Position)>,
        value: Expr,
    ) -> Option<Expr> {
        let mut statements = Vec::new();
        let is_literal = matches!(value.kind, ExprKind::Text(_));
        let mut value = if is_literal { value } else { self.bind_temporary(&mut statements, value) };
        if let Some((operator, position)) = operator {
            let old_value = self.lower_value(target)?;
            value = self.lower_binary_operator(operator, old_value, value, position)?;
        }
        if let Some((local, _)) = self.find_variable(target) {
            let assignment = self.make_local_assignment(local, Assign::Set, value)?;
            return Some(self.make_block(statements, assignment));
        }
        let (root, links) = walk::flatten_chain(target);
        let setter_call = match (&*root, &links[..]) {
            (rhai::Expr::Variable(.., position), []) => {
                self.make_site_call(BindingKind::VariableSetter, *position, None, vec![value])?
            }
            (rhai::Expr::Variable(..), [walk::ChainLink::Property(_, position)]) => {
                let receiver = self.lower_value(root)?;
                self.make_site_call(BindingKind::Setter, *position, Some(receiver), vec![value])?
            }
            _ => return None,
        };
        Some(self.make_block(statements, setter_call))
    }

    /// Creates an assignment to `local`, unless it could change the local's type.
    pub(super) fn make_local_assignment(&mut self, local: LocalId, operator: Assign, value: Expr) -> Option<Expr> {
        self.is_subtype(&value.ty, &self.locals[local.0 as usize].ty).then_some(())?;
        self.locals[local.0 as usize].is_assigned = true;
        Some(self.make_expr(ExprKind::AssignLocal(local, operator, Box::new(value)), Type::Nothing))
    }
}
