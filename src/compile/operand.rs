//! Compile-time representations of values: operands with intervals, and decomposed compound values.

use std::ops::Range;

use super::Compiler;
use super::fractions::split_fraction;
use crate::bytecode::{Op, Slot};
use crate::program::Type;
use crate::value::{ListHandle, Operation};

/// One word: the contents of `slot` plus the constant `addend`. The sum cannot overflow and lies in `low..=high`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Operand {
    pub slot: Slot,
    pub addend: i64,
    pub low: i64,
    pub high: i64,
    /// Whether `slot` is a stat or a variable that a later statement may overwrite.
    pub is_volatile: bool,
    /// For a creature, the half-open range of its possible classes.
    pub classes: Option<(u32, u32)>,
}

impl Operand {
    pub const ZERO: Self = Self::from_constant(0);
    pub const TRUE: Self = Self::from_constant(1);

    pub const fn from_constant(word: i64) -> Self {
        Self { slot: Slot(0), addend: 0, low: word, high: word, is_volatile: false, classes: None }
    }

    pub fn new(slot: Slot) -> Self {
        Self { slot, addend: 0, low: i64::MIN, high: i64::MAX, is_volatile: false, classes: None }
    }

    /// Creates a volatile operand for `slot`.
    pub fn from_variable(slot: Slot) -> Self {
        Self { is_volatile: true, ..Self::new(slot) }
    }

    /// Creates a volatile operand for the state word at `offset`.
    pub fn from_state_offset(offset: u32) -> Self {
        Self::from_variable(Slot::from_state_offset(offset))
    }

    /// Returns this operand with its interval intersected with `low..=high`.
    pub fn with_bounds(self, low: i64, high: i64) -> Self {
        Self { low: self.low.max(low), high: self.high.min(high), ..self }
    }

    /// Returns the value, if the interval contains only one.
    pub fn as_constant(self) -> Option<i64> {
        (self.low == self.high).then_some(self.low)
    }

    /// Returns whether this operand and `other` always have the same value.
    pub fn is_same_word(self, other: Self) -> bool {
        self.as_constant() == other.as_constant()
            && (self.as_constant().is_some() || (self.slot, self.addend) == (other.slot, other.addend))
    }

    /// Returns the possible classes of this creature, or an empty range if none are recorded.
    pub fn get_class_range(self) -> Range<u32> {
        self.classes.map_or(0..0, |(start, end)| start..end)
    }
}

/// A check whose words are held in separate operands.
pub type CheckParts = crate::value::CheckLayout<Operand>;

/// A compile-time value. Every variant except `Word` is decomposed (scalar replacement), and is materialized only if it
/// is stored or passed to a chunk.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Val {
    Word(Operand),
    Check(CheckParts),
    /// A dice handle and an integer addend.
    Dice(Operand, Operand),
    /// A fraction: an integer numerator over a positive constant.
    Ratio(Operand, i64),
    /// A fraction that is not evaluated yet, by its index in the compiler's `deferred_fractions`.
    Deferred(usize),
    /// A list of creatures, and the index of its entry in the compiler's `static_memberships`.
    KnownList(Operand, usize),
    /// In code for exact odds, a list whose items are not yet decided, by its index in the table of lazy lists.
    Lazy(usize),
    /// An index in the compiler's `virtual_records`.
    Record(usize),
    /// An index in the compiler's `virtual_lists`.
    List(usize),
    /// The binding of a promoted variable: an index in the builder's `variables`.
    Variable(usize),
}

impl Val {
    pub const NOTHING: Self = Self::Word(Operand::ZERO);
}

impl From<Operand> for Val {
    fn from(operand: Operand) -> Self {
        Self::Word(operand)
    }
}

impl Compiler<'_, '_> {
    /// Converts `value` to a single-word operand, emitting the ops that build a decomposed value.
    pub fn materialize_word(&mut self, value: Val) -> Operand {
        match value {
            Val::Word(word) | Val::KnownList(word, _) => word,
            Val::Check(parts) => self.compile_list(&parts.into_words()),
            Val::Deferred(_) => self.materialize_deferred(value),
            Val::Lazy(index) => self.materialize_lazy_list(index),
            Val::Record(index) => {
                let record = self.virtual_records[index].clone();
                self.allocate_record(record.base, &record.fields)
            }
            Val::List(index) => self.allocate_list(&self.virtual_lists[index].segments.clone()),
            Val::Variable(_) => self.materialize_word(self.read_variable(value)),
            Val::Dice(dice, addend) if addend.as_constant() == Some(0) => dice,
            Val::Dice(dice, addend) => self.compile_operation(Operation::AddDiceModifier, dice, addend),
            Val::Ratio(numerator, denominator) => {
                self.compile_operation(Operation::Ratio, numerator, Operand::from_constant(denominator))
            }
        }
    }

    /// Returns a slot that contains `value`, allocating a constant or emitting the deferred addition if necessary.
    pub fn materialize_slot(&mut self, value: impl Into<Val>) -> Slot {
        let operand = self.materialize_word(value.into());
        if let Some(word) = operand.as_constant() {
            return self.intern_constant(word);
        }
        if operand.addend == 0 {
            return operand.slot;
        }
        let b = self.intern_constant(operand.addend);
        self.emit_with_result(|dst| Op::Add { dst, a: operand.slot, b }).slot
    }

    /// Returns the constant slot for `word`, allocating it on first use.
    fn intern_constant(&mut self, word: i64) -> Slot {
        *self.constants.entry(word).or_insert_with(|| {
            self.slot_values.push(word);
            self.is_constant.push(true);
            Slot(self.slot_values.len() as u32 - 1)
        })
    }

    /// Returns `value` with each volatile operand copied to a new register, so that later assignments do not affect it.
    pub fn snapshot_value(&mut self, value: Val) -> Val {
        let mut hold = |operand| self.snapshot_operand(operand);
        match value {
            Val::Word(word) => Val::Word(hold(word)),
            Val::Check(parts) => {
                let [natural, high, low, under] = [parts.natural, parts.high, parts.low, parts.under].map(hold);
                Val::Check(CheckParts { natural, high, low, under, ..parts })
            }
            Val::Deferred(index) => self.hold_deferred(index),
            Val::KnownList(..) | Val::Lazy(_) | Val::Record(_) | Val::List(_) => value,
            Val::Variable(_) => self.snapshot_value(self.read_variable(value)),
            Val::Dice(dice, addend) => Val::Dice(hold(dice), hold(addend)),
            Val::Ratio(numerator, denominator) => Val::Ratio(hold(numerator), denominator),
        }
    }

    /// Copies `operand` to a new register if it is volatile and not constant, and returns the stable operand.
    pub fn snapshot_operand(&mut self, operand: Operand) -> Operand {
        if !operand.is_volatile || operand.as_constant().is_some() {
            return operand;
        }
        Operand {
            slot: self.emit_with_result(|dst| Op::Move { dst, a: operand.slot }).slot,
            is_volatile: false,
            ..operand
        }
    }

    /// Allocates a mutable register initialized to `value`, and returns it.
    pub fn create_variable(&mut self, value: impl Into<Val>) -> Operand {
        let variable = Operand::from_variable(self.allocate_register());
        self.emit_move(variable, value);
        variable
    }

    /// Emits a move of `value` into the slot of `variable`.
    pub fn emit_move(&mut self, variable: Operand, value: impl Into<Val>) {
        let a = self.materialize_slot(value);
        self.emit_op(Op::Move { dst: variable.slot, a });
    }

    /// Narrows `value` with what `ty` implies: a creature's class range, or a boolean's interval.
    pub fn refine_by_type(&self, value: Val, ty: &Type) -> Val {
        match (value, ty) {
            (Val::Word(word), Type::Creature(kind)) => {
                self.narrow_classes(word, self.layout.kind_classes[kind.index()].clone()).into()
            }
            (Val::Word(word), Type::Bool) => word.with_bounds(0, 1).into(),
            // In this form, constant fractions merge without being boxed.
            (Val::Word(_), Type::Fraction) if self.is_specialized_tier() => {
                split_fraction(value).map_or(value, |(numerator, denominator)| Val::Ratio(numerator, denominator))
            }
            _ => value,
        }
    }

    /// Returns `creature` with its possible classes intersected with `classes`. It becomes a constant if only one
    /// creature can match.
    pub fn narrow_classes(&self, creature: Operand, classes: Range<u32>) -> Operand {
        let static_class = creature
            .as_constant()
            .and_then(|word| self.addresses.class_by_offset.get(&word))
            .map(|&class| (class, class + 1));
        let (start, end) = static_class.or(creature.classes).unwrap_or((0, u32::MAX));
        let (start, end) = (start.max(classes.start), end.min(classes.end));
        let singleton = if start + 1 == end { self.addresses.singletons[start as usize] } else { None };
        Operand { classes: Some((start, end.max(start))), ..singleton.map_or(creature, Operand::from_constant) }
    }

    /// Folds `operation` if `a` and `b` are constants and it succeeds. Otherwise emits an `Apply` op.
    pub fn compile_operation(&mut self, operation: Operation, a: Operand, b: Operand) -> Operand {
        /// The total step budget for constant folding.
        const MAX_FOLDING_STEPS: i64 = 1_000_000;
        if let (Some(a), Some(b)) = (a.as_constant(), b.as_constant())
            && self.heap.pending_steps < MAX_FOLDING_STEPS
            && let Ok(word) = operation.apply_to(&mut self.heap, a, b)
        {
            return Operand::from_constant(word);
        }
        let (low, high) = match operation {
            Operation::Mod if b.low > 0 => (0, b.high - 1),
            _ => (i64::MIN, i64::MAX),
        };
        if low == high {
            return Operand::from_constant(low);
        }
        let (a, b) = (self.materialize_slot(a), self.materialize_slot(b));
        self.emit_with_result(|dst| Op::Apply { dst, a, b, operation }).with_bounds(low, high)
    }

    /// Compiles a list or record of `items`, as a constant if they are all constant.
    pub fn compile_list(&mut self, items: &[Operand]) -> Operand {
        let constants: Option<Vec<i64>> = items.iter().map(|item| item.as_constant()).collect();
        if let Some(Ok(list)) = constants.map(|items| self.heap.alloc_list(&items).map(|handle| handle.0)) {
            return Operand::from_constant(list);
        }
        self.emit_pushes(items);
        self.emit_with_result(|dst| Op::BuildList { dst, count: items.len() as u32 })
    }

    /// Emits a `Push` for each of `words`, in order.
    pub fn emit_pushes(&mut self, words: &[Operand]) {
        for &word in words {
            let a = self.materialize_slot(word);
            self.emit_op(Op::Push { a });
        }
    }

    /// Compiles a read of field `index` of the record or check `list`.
    pub fn compile_get_item(&mut self, list: Operand, index: usize) -> Operand {
        match list.as_constant() {
            Some(list) => Operand::from_constant(self.heap.get_item(ListHandle(list), index as i64)),
            None => self.emit_with_result(|dst| Op::GetItem { dst, list: list.slot, index: index as u32 }),
        }
    }

    /// Returns a constant operand for a string.
    pub fn intern_text(&mut self, text: &str) -> Operand {
        let word = self.heap.alloc_text(text).map(|handle| handle.0);
        self.unwrap_constant(word)
    }

    /// Returns the allocation result `word` as a constant operand. If it is an error, emits code that raises it at run
    /// time.
    pub fn unwrap_constant(&mut self, word: crate::value::RuntimeResult<i64>) -> Operand {
        Operand::from_constant(word.unwrap_or_else(|error| {
            self.emit_error(error);
            0
        }))
    }

    /// Returns the index of `ty` in the program's type table.
    pub fn intern_type(&mut self, ty: &Type) -> u32 {
        self.types.insert_full(ty.clone()).0 as u32
    }
}
