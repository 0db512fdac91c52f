//! Lowers Rhai's literals, variables, operators and function calls.

use rhai::{FnCallExpr, Position};

use super::Lowering;
use crate::program::*;

impl Lowering<'_> {
    /// Lowers an operand. It must have a value and assign no local, because Rhai reads some variables only after the
    /// operands that follow them.
    pub(super) fn lower_value(&mut self, expr: &mut rhai::Expr) -> Option<Expr> {
        let value = self.lower_expr(expr)?;
        let mut is_operand = !matches!(value.ty, Type::Nothing | Type::Never);
        value.visit_preorder(&mut |expr| is_operand &= !matches!(expr.kind, ExprKind::AssignLocal(..)));
        is_operand.then_some(value)
    }

    pub(super) fn lower_values(&mut self, exprs: &mut [rhai::Expr]) -> Option<Vec<Expr>> {
        exprs.iter_mut().map(|expr| self.lower_value(expr)).collect()
    }

    pub(super) fn lower_condition(&mut self, expr: &mut rhai::Expr) -> Option<Expr> {
        self.lower_value(expr).filter(|condition| condition.ty == Type::Bool)
    }

    pub(super) fn lower_expr(&mut self, expr: &mut rhai::Expr) -> Option<Expr> {
        self.visit_node(|this| this.lower_expr_kind(expr))
    }

    fn lower_expr_kind(&mut self, expr: &mut rhai::Expr) -> Option<Expr> {
        if let Some((local, _)) = self.find_variable(expr) {
            return Some(self.make_local_ref(local));
        }
        let (kind, ty) = match expr {
            rhai::Expr::IntegerConstant(value, _) => (ExprKind::Integer(*value), Type::Number),
            rhai::Expr::BoolConstant(value, _) => (ExprKind::Integer((*value).into()), Type::Bool),
            rhai::Expr::StringConstant(text, _) => (ExprKind::Text(text.to_string()), Type::Text),
            rhai::Expr::InterpolatedString(parts, _) => {
                let parts = self.lower_values(parts)?;
                // Rhai formats lists, records and booleans itself.
                let is_formatted_alike = |part: &Expr| !matches!(part.ty, Type::List(_) | Type::Record(_) | Type::Bool);
                parts.iter().all(is_formatted_alike).then_some((ExprKind::Interpolate(parts), Type::Text))?
            }
            rhai::Expr::Array(items, _) => {
                let items = self.lower_values(items)?;
                let item_type = items.first().map_or(Type::Never, |first| first.ty.clone());
                items.iter().all(|item| self.is_subtype(&item.ty, &item_type)).then_some(())?;
                (ExprKind::List(items), Type::new_list(item_type))
            }
            rhai::Expr::Variable(variable, ..) => match self.hook.receiver {
                Some(kind) if variable.1 == "self" => (ExprKind::SelfRef, Type::Creature(kind)),
                _ => return self.make_named_call(BindingKind::Variable, &variable.1, None, Vec::new()),
            },
            rhai::Expr::Stmt(block) => return self.lower_block(block.statements_mut(), true),
            rhai::Expr::And(operands, _) => return self.lower_logical_chain(operands, ExprKind::And),
            rhai::Expr::Or(operands, _) => return self.lower_logical_chain(operands, ExprKind::Or),
            rhai::Expr::FnCall(call, position) => return self.lower_function_call(call, *position),
            rhai::Expr::Dot(..) | rhai::Expr::Index(..) => return self.lower_chain(expr),
            _ => return None,
        };
        Some(self.make_expr(kind, ty))
    }

    fn lower_logical_chain(
        &mut self,
        operands: &mut [rhai::Expr],
        make_kind: fn(Box<Expr>, Box<Expr>) -> ExprKind,
    ) -> Option<Expr> {
        let operands: Vec<Expr> = operands.iter_mut().map(|it| self.lower_condition(it)).collect::<Option<_>>()?;
        operands.into_iter().reduce(|a, b| self.make_expr(make_kind(Box::new(a), Box::new(b)), Type::Bool))
    }

    fn lower_function_call(&mut self, call: &mut FnCallExpr, position: Position) -> Option<Expr> {
        let mut arguments = self.lower_values(&mut call.args)?;
        let is_operator = call.is_operator_call() && call.name != "contains";
        // Rhai reads a variable that is a function's first argument after the other arguments.
        if !is_operator && matches!(call.args.first(), Some(rhai::Expr::Variable(..))) {
            self.are_commutative(&arguments[0], &arguments[1..]).then_some(())?;
        }
        if !is_operator && self.iter_site_bindings(position).next().is_some() {
            return self.make_site_call(BindingKind::Function, position, None, arguments);
        }
        let are_numbers = arguments.iter().all(|argument| argument.ty == Type::Number);
        let built_in = match (call.name.as_str(), arguments.len()) {
            ("!", 1) if arguments[0].ty == Type::Bool => {
                return Some(self.make_expr(ExprKind::BuiltIn(BuiltIn::Not, arguments), Type::Bool));
            }
            ("-", 1) => {
                arguments.insert(0, self.make_integer(0));
                BuiltIn::Subtract
            }
            ("abs", 1) => BuiltIn::Abs,
            ("min", 2) => BuiltIn::Min,
            ("max", 2) => BuiltIn::Max,
            ("mod", 2) => BuiltIn::Mod,
            (name, 2) if is_operator => {
                let [left, right] = arguments.try_into().ok()?;
                return self.lower_binary_operator(name, left, right, position);
            }
            (name, _) => return self.make_list_call(name, arguments),
        };
        are_numbers.then(|| self.make_arithmetic(built_in, arguments, position))
    }

    /// Creates the integer operation `built_in`, whose errors point at `position`.
    pub(super) fn make_arithmetic(&self, built_in: BuiltIn, operands: Vec<Expr>, position: Position) -> Expr {
        self.make_expr_at(ExprKind::BuiltIn(built_in, operands), Type::Number, position)
    }

    pub(super) fn make_comparison(&self, comparison: Comparison, left: Expr, right: Expr) -> Expr {
        self.make_expr(ExprKind::BuiltIn(BuiltIn::Compare(comparison), vec![left, right]), Type::Bool)
    }

    pub(super) fn lower_binary_operator(
        &mut self,
        operator: &str,
        left: Expr,
        right: Expr,
        position: Position,
    ) -> Option<Expr> {
        let are_numbers = left.ty == Type::Number && right.ty == Type::Number;
        let comparison = match operator {
            "==" => Comparison::Equal,
            "!=" => Comparison::NotEqual,
            "<" => Comparison::Less,
            "<=" => Comparison::LessOrEqual,
            ">" => Comparison::Greater,
            ">=" => Comparison::GreaterOrEqual,
            "+" | "-" if matches!(left.ty, Type::Dice | Type::Check) => {
                return self.make_named_call(BindingKind::Operator, operator, None, vec![left, right]);
            }
            _ if !are_numbers => return None,
            "+" => return Some(self.make_arithmetic(BuiltIn::Add, vec![left, right], position)),
            "-" => return Some(self.make_arithmetic(BuiltIn::Subtract, vec![left, right], position)),
            "*" => return Some(self.make_arithmetic(BuiltIn::Multiply, vec![left, right], position)),
            "/" | "%" => return self.lower_truncating_division(left, right, operator == "%", position),
            _ => return None,
        };
        let is_equality = matches!(comparison, Comparison::Equal | Comparison::NotEqual);
        let (left, right) = match (left.ty.clone(), right.ty.clone()) {
            (Type::Number, Type::Number) => (left, right),
            (choice @ Type::Choice(_), _) | (_, choice @ Type::Choice(_)) => {
                (self.convert_to_type(left, &choice)?, self.convert_to_type(right, &choice)?)
            }
            (Type::Bool, Type::Bool) | (Type::Text, Type::Text) | (Type::Creature(_), Type::Creature(_))
                if is_equality =>
            {
                (left, right)
            }
            _ => return None,
        };
        Some(self.make_comparison(comparison, left, right))
    }

    /// Lowers Rhai's `/`, which rounds toward zero, or with `is_remainder` the matching `%`.
    fn lower_truncating_division(
        &mut self,
        dividend: Expr,
        divisor: Expr,
        is_remainder: bool,
        position: Position,
    ) -> Option<Expr> {
        let mut statements = Vec::new();
        let operands = [dividend, divisor].map(|operand| self.bind_temporary(&mut statements, operand));
        let make_fraction =
            |built_in, operands| self.make_expr_at(ExprKind::BuiltIn(built_in, operands), Type::Fraction, position);
        let fractions = operands.clone().map(|operand| make_fraction(BuiltIn::ToFraction, vec![operand]));
        let ratio = make_fraction(BuiltIn::Divide, fractions.into());
        let [floor, ceiling] =
            [BuiltIn::Floor, BuiltIn::Ceil].map(|it| self.make_arithmetic(it, vec![ratio.clone()], position));
        let [is_dividend_negative, is_divisor_negative] =
            operands.clone().map(|operand| self.make_comparison(Comparison::Less, operand, self.make_integer(0)));
        let have_same_sign = self.make_comparison(Comparison::Equal, is_dividend_negative, is_divisor_negative);
        let mut result = self.make_if(have_same_sign, floor, ceiling)?;
        if is_remainder {
            let [dividend, divisor] = operands;
            let product = self.make_arithmetic(BuiltIn::Multiply, vec![result, divisor], position);
            result = self.make_arithmetic(BuiltIn::Subtract, vec![dividend, product], position);
        }
        Some(self.make_block(statements, result))
    }
}
