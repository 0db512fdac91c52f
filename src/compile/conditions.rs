//! Compiles a test of several conditions of one creature, such as `self is stunned or self is paralyzed`, to one op.

use super::Compiler;
use super::builder::Label;
use crate::bytecode::{Op, header};
use crate::program::{BuiltIn, Expr, ExprKind};

impl Compiler<'_, '_> {
    /// If `disjunction` only tests conditions of one creature, emits a jump to `label` that is taken if its value is
    /// `jump_if`. Returns whether it did.
    pub fn try_emit_condition_jump(&mut self, disjunction: &Expr, jump_if: bool, label: Label) -> bool {
        let mask = self.is_specialized_tier().then(|| self.match_conditions(disjunction)).flatten();
        let Some((subject, condition_mask)) = mask.filter(|(_, mask)| mask.count_ones() > 1) else { return false };
        let creature = self.compile_value(subject);
        let creature = self.materialize_slot(creature);
        self.emit_op(Op::JumpIfAnyCondition { creature, condition_mask, expected: jump_if, to: label.0 });
        true
    }

    /// Returns the `self` or local whose conditions `expr` tests, and their mask.
    fn match_conditions<'e>(&self, mut expr: &'e Expr) -> Option<(&'e Expr, u32)> {
        let mut tests = Vec::new();
        while let ExprKind::Or(rest, last) = &expr.kind {
            tests.push(&**last);
            expr = rest;
        }
        let ExprKind::BuiltIn(BuiltIn::Has(_), arguments) = &expr.kind else { return None };
        let subject = arguments.first()?;
        let mask = tests.into_iter().chain([expr]).try_fold(0, |mask, test| {
            let ExprKind::BuiltIn(BuiltIn::Has(condition), arguments) = &test.kind else { return None };
            match (&arguments[0].kind, &subject.kind) {
                (ExprKind::SelfRef, ExprKind::SelfRef) => {}
                (ExprKind::Local(a), ExprKind::Local(b)) if a == b => {}
                _ => return None,
            }
            // A condition without storage is never gained.
            let Some(offset) = self.layout.get_condition_offset(*condition) else { return Some(mask) };
            Some(mask | 1u32.checked_shl(offset - header::SIZE)?)
        })?;
        Some((subject, mask))
    }
}
