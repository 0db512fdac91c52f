//! Type-checks arithmetic, comparison and logical operators.

use super::{Expectation, make_built_in, make_diverging_block};
use crate::check::checker::{Checker, make_error};
use crate::diagnostic::Code;
use crate::dice::Dice;
use crate::program::*;
use crate::source::Span;
use crate::syntax::{self, BinaryOp, UnaryOp};

fn is_numeric(ty: &Type) -> bool {
    matches!(ty, Type::Number | Type::Fraction)
}

/// Returns the comparison for `op`, or `None` for any other operator.
fn to_comparison(op: BinaryOp) -> Option<Comparison> {
    Some(match op {
        BinaryOp::Equal => Comparison::Equal,
        BinaryOp::NotEqual => Comparison::NotEqual,
        BinaryOp::Less => Comparison::Less,
        BinaryOp::LessOrEqual => Comparison::LessOrEqual,
        BinaryOp::Greater => Comparison::Greater,
        BinaryOp::GreaterOrEqual => Comparison::GreaterOrEqual,
        _ => return None,
    })
}

impl Checker<'_> {
    /// Checks `not`, `+` or `-`. Negation is folded for an integer literal and otherwise lowered to `0 - operand`.
    pub(super) fn check_unary(&mut self, op: UnaryOp, operand: &syntax::Expr, span: Span) -> Option<Expr> {
        if op == UnaryOp::Not {
            let condition = self.check_against_type(operand, &Type::Bool, "what follows `not`");
            return Some(make_built_in(BuiltIn::Not, [condition], Type::Bool, span));
        }
        let mut value = self.check_value(operand);
        if value.ty != Type::Dice {
            value = self.require_numeric(value, "what follows a sign");
        }
        match (op, &value.kind) {
            (UnaryOp::Minus, &ExprKind::Integer(integer)) if integer != i64::MIN => {
                Some(Expr { kind: ExprKind::Integer(-integer), ..value })
            }
            (UnaryOp::Minus, _) => {
                let zero = Expr::new(ExprKind::Integer(0), Type::Number, span);
                self.check_additive(BuiltIn::Subtract, zero, value, span)
            }
            _ => Some(value),
        }
    }

    /// Checks a binary expression, dispatching on `op`. `hint` disambiguates choice words in the operands of `+` and
    /// `-`.
    pub(super) fn check_binary(
        &mut self,
        op: BinaryOp,
        left: &syntax::Expr,
        right: &syntax::Expr,
        span: Span,
        hint: Option<&Type>,
    ) -> Option<Expr> {
        match op {
            BinaryOp::And | BinaryOp::Or => Some(self.check_logical(op, left, right, span)),
            BinaryOp::To => {
                let bounds =
                    [left, right].map(|bound| self.check_against_type(bound, &Type::Number, "each end of a range"));
                Some(make_built_in(BuiltIn::Range, bounds, Type::new_list(Type::Number), span))
            }
            BinaryOp::Of => self.check_dice_repetition(left, right, span),
            BinaryOp::Add | BinaryOp::Subtract => {
                let (left, right) = self.check_operands(left, right, hint);
                self.check_additive(
                    if op == BinaryOp::Add { BuiltIn::Add } else { BuiltIn::Subtract },
                    left,
                    right,
                    span,
                )
            }
            BinaryOp::Multiply | BinaryOp::Divide | BinaryOp::Power => {
                let (left, right) = (self.check_value(left), self.check_value(right));
                self.check_multiplicative(op, left, right, span)
            }
            _ => {
                let (left, right) = self.check_operands(left, right, None);
                self.check_comparison(to_comparison(op)?, left, right, span)
            }
        }
    }

    /// Checks `left` and `right`, using the type of one to disambiguate a choice word in the other.
    fn check_operands(&mut self, left: &syntax::Expr, right: &syntax::Expr, hint: Option<&Type>) -> (Expr, Expr) {
        if matches!(&left.kind, syntax::ExprKind::Name(name) if self.needs_type_hint(&name.text) && !self.is_declared(&name.text))
        {
            let right = self.check_expr(right, Expectation::Value(hint));
            return (self.check_expr(left, Expectation::Value(Some(&right.ty))), right);
        }
        let left = self.check_expr(left, Expectation::Value(hint));
        let hint = if super::convert::lacks_item_type(&left.ty) { hint } else { Some(&left.ty) };
        let right = self.check_expr(right, Expectation::Value(hint));
        (left, right)
    }

    /// Checks `and` or `or`. `right` is checked with the narrowings implied by `left`.
    fn check_logical(&mut self, op: BinaryOp, left: &syntax::Expr, right: &syntax::Expr, span: Span) -> Expr {
        let is_and = op == BinaryOp::And;
        let subject = if is_and { "each side of `and`" } else { "each side of `or`" };
        let left = Box::new(self.check_against_type(left, &Type::Bool, subject));
        let checkpoint = self.frame.save_scope();
        self.assume_condition(&left, is_and);
        let hint = match &left.kind {
            ExprKind::BuiltIn(BuiltIn::Compare(Comparison::Equal), operands) if !is_and => operands.first(),
            _ => None,
        };
        let mut right = self.check_expr(right, Expectation::Value(Some(hint.map_or(&Type::Bool, |first| &first.ty))));
        self.frame.restore_scope(checkpoint);
        // `harm == fire or cold`.
        if let Some(first) = hint.filter(|first| first.ty == right.ty && !self.is_coercible(&right.ty, &Type::Bool)) {
            let help =
                format!("compare it too: `or {} == {}`", self.quote_source(first.span), self.quote_source(right.span));
            self.report_diagnostic(
                make_error(Code::WrongType, right.span, "each side of `or` is a whole test of its own").with_help(help),
            );
            right.ty = Type::Never;
        }
        let right = Box::new(self.coerce_value(right, &Type::Bool, subject));
        Expr::new(if is_and { ExprKind::And(left, right) } else { ExprKind::Or(left, right) }, Type::Bool, span)
    }

    /// Checks `count of dice`, folding constant operands.
    fn check_dice_repetition(&mut self, count: &syntax::Expr, dice: &syntax::Expr, span: Span) -> Option<Expr> {
        let (count, dice) = (self.check_value(count), self.check_value(dice));
        if let Type::Creature(_) = dice.ty {
            let diagnostic = make_error(Code::WrongType, span, "only a side can list copies of a creature with `of`");
            let help = format!(
                "during a fight, write `repeat {} {{ spawn {} }}`",
                self.quote_source(count.span),
                self.quote_source(dice.span)
            );
            return self.reject_with(diagnostic.with_help(help));
        }
        let count = self.coerce_value(count, &Type::Number, "the count before `of`");
        let dice = self.coerce_value(dice, &Type::Dice, "what follows `of`");
        match (&count.kind, &dice.kind) {
            (ExprKind::Integer(count), ExprKind::Dice(dice)) => {
                self.make_constant_dice(dice.checked_repeat(*count), span)
            }
            _ => Some(make_built_in(BuiltIn::Of, [count, dice], Type::Dice, span)),
        }
    }

    /// Checks addition or subtraction of numbers, dice, text, lists or a `Check`, folding constant dice.
    fn check_additive(&mut self, op: BuiltIn, left: Expr, right: Expr, span: Span) -> Option<Expr> {
        let common_type = match (&left.ty, &right.ty) {
            (Type::Never, _) | (_, Type::Never) => return Some(make_diverging_block([left, right], span)),
            (Type::Check, _) => {
                let right = self.coerce_value(right, &Type::Number, "what changes a check that is already rolled");
                return Some(make_built_in(op, [left, right], Type::Check, span));
            }
            (a, b) => self.join_types(a, b),
        };
        let ty = match common_type {
            Some(ty @ (Type::Number | Type::Fraction | Type::Dice)) => ty,
            Some(ty @ (Type::Text | Type::List(_))) if op == BuiltIn::Add => ty,
            _ => return self.report_additive_mismatch(op, &left, &right, span),
        };
        let (left, right) = (self.insert_coercion(left, &ty), self.insert_coercion(right, &ty));
        match (&left.kind, &right.kind) {
            (ExprKind::Dice(a), ExprKind::Dice(b)) if op == BuiltIn::Add => {
                self.make_constant_dice(a.checked_add(b), span)
            }
            (ExprKind::Dice(a), ExprKind::Dice(b)) => {
                self.make_constant_dice(b.checked_neg().and_then(|b| Dice::checked_add(a, &b)), span)
            }
            _ => Some(make_built_in(op, [left, right], ty, span)),
        }
    }

    /// Reports that `left` and `right` cannot be added or subtracted. Always returns `None`.
    fn report_additive_mismatch<T>(&mut self, op: BuiltIn, left: &Expr, right: &Expr, span: Span) -> Option<T> {
        let (a, b) = (self.quote_source(left.span), self.quote_source(right.span));
        let is_add = op == BuiltIn::Add;
        let help = match (&left.ty, &right.ty) {
            (Type::Text, _) | (_, Type::Text) if is_add => {
                let value = if left.ty == Type::Text { right } else { left };
                Some(format!(
                    "put the value inside the text, in braces: `\"… {{{}}} …\"`",
                    self.quote_without_parentheses(value)
                ))
            }
            (Type::List(item), other) if is_add && self.join_types(item, other).is_some() => {
                Some(format!("to add an item, write `{a} + [{b}]`"))
            }
            (Type::List(_), _) if !is_add => {
                Some(self.suggest_removal(&self.quote_as_operand(left), &left.ty, right, false))
            }
            (Type::Number, Type::Check) if is_add => {
                Some(format!("the check goes first: `{b} + {a}`. For its number, write `.total`"))
            }
            (Type::Dice, Type::Fraction) => self.suggest_conversion(right, &Type::Number),
            (Type::Fraction, Type::Dice) => self.suggest_conversion(left, &Type::Number),
            _ => self.suggest_conversion(
                if is_numeric(&left.ty) || left.ty == Type::Dice { right } else { left },
                &Type::Number,
            ),
        };
        let (a, b) = (self.describe_type(&left.ty), self.describe_type(&right.ty));
        let message =
            if is_add { format!("{b} cannot be added to {a}") } else { format!("{b} cannot be taken from {a}") };
        self.reject_with(make_error(Code::WrongType, span, message).with_optional_help(help))
    }

    /// Checks `*`, `/` or `^`. Division always yields a `Fraction`.
    fn check_multiplicative(&mut self, op: BinaryOp, left: Expr, right: Expr, span: Span) -> Option<Expr> {
        if let (BinaryOp::Multiply, Type::Dice, Type::Number) | (BinaryOp::Multiply, Type::Number, Type::Dice) =
            (op, &left.ty, &right.ty)
        {
            let (dice, count) = if left.ty == Type::Dice { (&left, &right) } else { (&right, &left) };
            let (count, bare) = (self.quote_as_operand(count), self.quote_without_parentheses(dice));
            let help = format!(
                "write `roll({bare}) * {count}` to multiply one roll, or `{count} of {}` to roll that many",
                self.quote_as_operand(dice)
            );
            return self.reject_with(
                make_error(Code::WrongType, span, "multiplying dice could mean two things").with_help(help),
            );
        }
        let subject = match op {
            BinaryOp::Multiply => "each side of `*`",
            BinaryOp::Divide => "each side of `/`",
            _ => "what is raised to a power",
        };
        let left = self.require_numeric(left, subject);
        let right = if op == BinaryOp::Power {
            self.coerce_value(right, &Type::Number, "a power")
        } else {
            self.require_numeric(right, subject)
        };
        if left.ty == Type::Never || right.ty == Type::Never {
            return Some(make_diverging_block([left, right], span));
        }
        let (function, ty) = match op {
            BinaryOp::Multiply => (BuiltIn::Multiply, self.join_types(&left.ty, &right.ty)?),
            BinaryOp::Divide => (BuiltIn::Divide, Type::Fraction),
            _ => {
                let ty = left.ty.clone();
                return Some(make_built_in(BuiltIn::Power, [left, right], ty, span));
            }
        };
        Some(make_built_in(function, [self.insert_coercion(left, &ty), self.insert_coercion(right, &ty)], ty, span))
    }

    /// Checks `comparison` of `left` and `right`, coerced to a common type. Only numbers and choices are ordered.
    pub(super) fn check_comparison(
        &mut self,
        comparison: Comparison,
        left: Expr,
        right: Expr,
        span: Span,
    ) -> Option<Expr> {
        if left.ty == Type::Never || right.ty == Type::Never {
            return Some(Expr { ty: Type::Bool, ..make_diverging_block([left, right], span) });
        }
        let is_equality = matches!(comparison, Comparison::Equal | Comparison::NotEqual);
        let common_type = self.join_types(&left.ty, &right.ty).filter(|common_type| match common_type {
            Type::Number | Type::Fraction | Type::Choice(_) => true,
            Type::Dice => is_equality && left.ty == right.ty,
            Type::Check => false,
            _ => is_equality,
        });
        let Some(ty) = common_type else { return self.report_comparison_mismatch(&left, &right, span) };
        let operands = [self.insert_coercion(left, &ty), self.insert_coercion(right, &ty)];
        Some(make_built_in(BuiltIn::Compare(comparison), operands, Type::Bool, span))
    }

    /// Reports that `left` and `right` cannot be compared. Always returns `None`.
    fn report_comparison_mismatch<T>(&mut self, left: &Expr, right: &Expr, span: Span) -> Option<T> {
        let find_operand = |ty: Type| [left, right].into_iter().find(|operand| operand.ty == ty);
        let (a, b) = (self.describe_type(&left.ty), self.describe_type(&right.ty));
        let (message, help) = if let Some(dice) = find_operand(Type::Dice) {
            let (bare, text) = (self.quote_without_parentheses(dice), self.quote_as_operand(dice));
            let notation: String = self.sources.get_text(left.span.extend_to(right.span)).split_whitespace().collect();
            let help = match syntax::ForeignDice::translate_notation(&notation) {
                Some(foreign) if foreign.length == notation.len() => foreign.format_help(),
                _ => format!(
                    "compare their total, `roll({bare})`, or their mean, `{text}.average`. \
                     To count the dice that pass a test, write `faces({bare}).where(…).count`"
                ),
            };
            ("these dice are not rolled yet, so they have no one number to compare".into(), Some(help))
        } else if let Some(check) = find_operand(Type::Check) {
            ("a check has several numbers to compare".into(), self.suggest_conversion(check, &Type::Number))
        } else if self.join_types(&left.ty, &right.ty).is_some() {
            let help = match left.ty {
                Type::List(_) => "compare their `.count`",
                Type::Creature(_) | Type::Record(_) => "compare one of their numbers, such as `.hp`",
                _ => "`==` and `!=` work on anything",
            };
            (format!("only numbers and choices have an order, and this is {a}"), Some(help.into()))
        } else {
            let help = match (&left.ty, &right.ty) {
                (Type::List(_), Type::Number) => {
                    Some(format!("for how many there are, write `{}.count`", self.quote_as_operand(left)))
                }
                _ => self.suggest_conversion(right, &left.ty),
            };
            (format!("{a} cannot be compared with {b}"), help)
        };
        self.reject_with(make_error(Code::WrongType, span, message).with_optional_help(help))
    }
}
