//! Compiles dice arithmetic, rolls and checks.

use super::Compiler;
use super::builder::{Destination, JoinPoint};
use super::numbers::Predicate;
use super::operand::{CheckParts, Operand, Val};
use crate::bytecode::{EventTemplate, Op, RollDetail};
use crate::program::{BuiltIn, Expr};
use crate::value::{DiceHandle, Operation};

/// The maximum number of dice in a `RollSum` op, which charges no steps of its own.
pub const MAX_ROLL_SUM_DICE: i64 = 24;

impl Compiler<'_, '_> {
    /// Returns the dice handle and the separate integer addend of `value`.
    pub fn split_dice(&mut self, value: Val) -> (Operand, Operand) {
        match value {
            Val::Dice(dice, addend) => (dice, addend),
            _ => (self.materialize_word(value), Operand::ZERO),
        }
    }

    /// Compiles the dice expression `a + b`, or `a - b` if `subtract` is true, keeping the integer addend separate.
    pub fn compile_dice_addition(&mut self, a: Val, b: Val, subtract: bool) -> Val {
        let ((a, addend_a), (b, addend_b)) = (self.split_dice(a), self.split_dice(b));
        let dice = match (a.as_constant(), b.as_constant()) {
            (_, Some(0)) => a,
            (Some(0), _) if !subtract => b,
            _ => self.compile_operation(if subtract { Operation::SubtractDice } else { Operation::AddDice }, a, b),
        };
        Val::Dice(
            dice,
            if subtract { self.compile_subtract(addend_a, addend_b) } else { self.compile_add(addend_a, addend_b) },
        )
    }

    /// Compiles a `roll`, `faces` or `check` of `dice`. Every roll made meanwhile belongs to `roller`, if there is one.
    /// Returns the results of [`Compiler::compile_dice_value`], and `roller`.
    pub fn compile_roll(
        &mut self,
        dice: &Expr,
        roller: Option<&Expr>,
        detail: RollDetail,
    ) -> (Operand, Operand, Option<Operand>) {
        // Silent code evaluates `roller` only for its effects and errors.
        let roller = roller.map(|roller| self.compile_operand(roller)).filter(|_| self.scenario.narrated);
        let roller = roller.map(|roller| self.snapshot_operand(roller));
        roller.into_iter().for_each(|roller| self.emit_event_op(EventTemplate::PushRoller, &[roller]));
        let value = self.compile_value(dice);
        let (result, natural) = self.compile_dice_value(value, detail, self.find_ladders(dice));
        roller.into_iter().for_each(|_| self.emit_event_op(EventTemplate::PopRoller, &[]));
        (result, natural, roller)
    }

    /// Returns the total, or the list of faces, and the natural roll. `ladder_names` are narrated beside the roll.
    pub fn compile_dice_value(
        &mut self,
        value: Val,
        detail: RollDetail,
        ladder_names: Vec<String>,
    ) -> (Operand, Operand) {
        // Narration shows the dice together with their full modifier.
        let (dice, addend) =
            if self.scenario.narrated { (self.materialize_word(value), Operand::ZERO) } else { self.split_dice(value) };
        let constant_dice = dice
            .as_constant()
            .map(|dice| self.heap.get_dice(DiceHandle(dice)).clone())
            .filter(|_| detail != RollDetail::Faces);
        if let Some(constant_dice) = constant_dice.as_ref().filter(|constant_dice| constant_dice.get_terms().is_empty())
        {
            return (self.compile_add(Operand::from_constant(constant_dice.get_modifier()), addend), Operand::ZERO);
        }
        let simple_roll = constant_dice
            .as_ref()
            .and_then(|constant_dice| Some((constant_dice.as_simple_roll()?, constant_dice.get_modifier())));
        if let Some(((count @ ..=MAX_ROLL_SUM_DICE, sides), modifier)) = simple_roll.filter(|_| !self.scenario.narrated)
        {
            // If only the total is read, the constant addend is folded into the op.
            let folded_addend = addend
                .as_constant()
                .and_then(|addend| i32::try_from(modifier.checked_add(addend)?).ok())
                .filter(|_| detail == RollDetail::Total);
            let immediate = folded_addend.unwrap_or(0);
            let rolled = self.emit_with_result(|dst| Op::RollSum {
                dst,
                count: count as u32,
                sides: sides as u32,
                addend: immediate,
            });
            let rolled = rolled.with_bounds(count + i64::from(immediate), count * sides + i64::from(immediate));
            if folded_addend.is_some() {
                return (rolled, Operand::ZERO);
            }
            let modified = self.compile_add(rolled, Operand::from_constant(modifier));
            return (self.compile_add(modified, addend), rolled);
        }
        let (natural, slot) = (self.allocate_register(), self.materialize_slot(dice));
        if !ladder_names.is_empty() {
            // Dice without terms produce no event to link to.
            let terms = self.compile_operation(Operation::WithoutDiceModifier, dice, Operand::ZERO);
            self.compile_when(Predicate::new_nonzero(terms), |this| this.emit_ladder_use(ladder_names));
        }
        let mut rolled = self.emit_with_result(|dst| Op::Roll { dst, natural, dice: slot, detail });
        if detail == RollDetail::Faces {
            return (rolled, Operand::ZERO);
        }
        if let Some((low, high)) = constant_dice
            .filter(|constant_dice| !constant_dice.has_exploding_term())
            .map(|constant_dice| constant_dice.get_bounds())
        {
            rolled = rolled.with_bounds(low, high);
        }
        (self.compile_add(rolled, addend), Operand::new(natural))
    }

    /// Compiles a check of `dice` against `target`, which is roll-under if `under` is true, and returns it in
    /// decomposed form.
    pub fn compile_check(&mut self, dice: &Expr, target: &Expr, roller: Option<&Expr>, under: bool) -> Val {
        let (total, natural, roller) = self.compile_roll(dice, roller, RollDetail::Natural);
        let total = self.snapshot_operand(total);
        let target = self.compile_operand(target);
        let (high, low) = if under { (target, total) } else { (total, target) };
        let under = Operand::from_constant(under.into());
        self.emit_narration(
            EventTemplate::Check,
            &[roller.or(self.scope.receiver).unwrap_or(Operand::ZERO), total, target, under],
        );
        let event_number = self.scenario.narrated.then(|| self.emit_with_result(|dst| Op::Pop { dst }));
        Val::Check(CheckParts { natural, high, low, under, event_number })
    }

    /// Returns the components of the check `value`, loading them from the heap if it is not decomposed.
    pub fn split_check(&mut self, value: Val) -> CheckParts {
        if let Val::Check(parts) = value {
            return parts;
        }
        let word = self.materialize_word(value);
        CheckParts::from_words(self.scenario.narrated, |index| self.compile_get_item(word, index as usize))
    }

    /// Compiles a read of the natural roll, margin, total or target of the check `value`, as `part` selects.
    pub fn compile_check_property(&mut self, part: BuiltIn, value: Val) -> Val {
        let CheckParts { natural, high, low, under, .. } = self.split_check(value);
        let (when_under, otherwise) = match part {
            BuiltIn::Natural => return natural.into(),
            BuiltIn::Margin => return self.compile_subtract(high, low).into(),
            BuiltIn::Total => (low, high),
            _ => (high, low),
        };
        let mut join = JoinPoint::new(Destination::Value);
        self.compile_when(Predicate::new_nonzero(under), |this| this.jump_to_join(&mut join, when_under.into()));
        self.finish_join(join, otherwise.into())
    }
}
