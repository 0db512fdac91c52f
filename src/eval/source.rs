//! The interfaces through which the VM obtains dice, answers and expected values.

use num_rational::BigRational;

use super::{RollDetail, Vm};
use crate::bytecode::{OddsQuery, Pc};
use crate::dice::{Dice, Die, RollResult, Term};
use crate::value::{Heap, RuntimeError, Value};

/// The reason why execution stopped before returning a value.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Interrupt {
    Error(Box<RuntimeError>),
    /// The source has no dice to supply yet. Outside a hook, the VM is positioned at the requesting op, and
    /// [`Vm::run_until_return`] retries it. Inside a hook, the state must be decoded again.
    Suspended,
}

impl From<Box<RuntimeError>> for Interrupt {
    fn from(error: Box<RuntimeError>) -> Self {
        Self::Error(error)
    }
}

impl Interrupt {
    /// Converts this interrupt to an error, for callers whose source never suspends.
    pub fn into_error(self) -> Box<RuntimeError> {
        match self {
            Self::Error(error) => error,
            Self::Suspended => RuntimeError::from_message("the roll was called off"),
        }
    }
}

/// A roll that the VM requests from a [`DiceSource`].
pub struct RollRequest<'a> {
    pub dice: &'a Dice,
    pub detail: RollDetail,
    /// Whether to record individual dice, if they are rolled individually, even when `detail` does not require it.
    pub narrated: bool,
    /// The name of the rule that rolls, for prompts.
    pub rule: &'a str,
    /// The creature after `by`, in narrated code. Seeded dice ignore it, and draw from the stream of the open turn.
    pub roller: Option<Stream>,
    /// The output. Only the parts that `detail` requires must be set.
    pub result: &'a mut RollResult,
    pub remaining_steps: &'a mut i64,
}

impl RollRequest<'_> {
    /// Fulfills the request by drawing each face from `next_face`, charging steps for each.
    #[inline]
    pub fn roll_each_die(self, mut next_face: impl FnMut(&Die) -> Result<i64, Interrupt>) -> Result<(), Interrupt> {
        let metered_face = |die: &Die| {
            *self.remaining_steps -= 4;
            if *self.remaining_steps < 0 { Err(RuntimeError::new_step_limit().into()) } else { next_face(die) }
        };
        if self.narrated || self.detail == RollDetail::Faces {
            return self.dice.roll_into(self.result, metered_face);
        }
        (self.result.total, self.result.natural) = self.dice.roll_total(metered_face)?;
        Ok(())
    }
}

/// An [`OddsQuery`] with its operands.
pub struct OddsRequest<'a> {
    pub query: OddsQuery,
    /// The op that makes the query.
    pub pc: Pc,
    /// The state of a lazy pool, which the source replaces with the state after the query.
    pub pool: i64,
    pub a: i64,
    pub b: i64,
    pub heap: &'a mut Heap,
}

/// The question of an `ask`.
pub struct Question<'a> {
    pub text: &'a str,
    pub default: &'a Value,
    /// The allowed answers, unless they are unrestricted or a very long range. Always `Some` for a `Bool`, a choice or
    /// a creature.
    pub options: Option<&'a [Value]>,
}

/// Identifies the random stream of one creature, or of the encounter.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stream {
    /// A small index that is stable throughout a fight. 0 is the encounter.
    pub index: usize,
    /// A hash of the creature's id, so it is the same in every fight.
    pub key: u64,
    /// The index of the creature's side, or a negative value if it has none.
    pub side: i64,
}

impl Stream {
    pub const ENCOUNTER: Self = Self { index: 0, key: 0, side: -1 };
}

/// Supplies the VM with rolls and answers, and can observe or suspend its execution.
pub trait DiceSource {
    /// Performs the requested roll and stores its result in the request.
    fn roll_dice(&mut self, roll: RollRequest<'_>) -> Result<(), Interrupt>;

    /// Returns the sum of `count` (at least 1) standard dice with `sides` sides. Non-narrating code calls this instead
    /// of [`DiceSource::roll_dice`] where it can.
    fn roll_sum(&mut self, count: u32, sides: u32) -> Result<i64, Interrupt> {
        let term = Term::new(count.into(), Die::Sides(sides.into()), Default::default());
        let dice = Dice::from_term(term).map_err(Box::<RuntimeError>::from)?;
        let (result, steps) = (&mut RollResult::default(), &mut { i64::MAX });
        self.roll_dice(RollRequest {
            dice: &dice,
            detail: RollDetail::Total,
            narrated: false,
            rule: "",
            roller: None,
            result,
            remaining_steps: steps,
        })?;
        Ok(result.total as i64)
    }

    /// Answers `_request`, which only code that was compiled for exact odds makes.
    fn query_odds(&mut self, _request: &mut OddsRequest<'_>) -> Result<i64, Interrupt> {
        Err(RuntimeError::from_message("this code was compiled for exact odds, and cannot roll dice").into())
    }

    /// Selects the random stream for subsequent rolls.
    fn switch_stream(&mut self, _stream: Stream) {}

    /// Returns whether [`DiceSource::answer_question`] can supply an answer. If not, the VM uses the default without
    /// building the question.
    fn has_answers(&self) -> bool {
        false
    }

    /// Returns the answer, or `None` to use the default.
    fn answer_question(&mut self, _question: &Question<'_>) -> Result<Option<Value>, Interrupt> {
        Ok(None)
    }

    /// Queues a face from a test's `rolling`.
    fn queue_face(&mut self, _face: i64) {}

    /// Queues an answer from a test's `answering`.
    fn queue_answer(&mut self, _answer: Value) {}

    /// Called before an outermost hook runs. Suspending here leaves the VM at the hook's op.
    fn enter_hook(&mut self) -> Result<(), Interrupt> {
        Ok(())
    }

    /// Called after an outermost hook returns or fails.
    fn leave_hook(&mut self) {}

    /// Returns whether the VM must call [`DiceSource::should_suspend_at`] before every op.
    #[inline(always)]
    fn observes_ops(&self) -> bool {
        false
    }

    /// Observes the op at `_pc` before it executes, and returns whether to suspend.
    fn should_suspend_at(&mut self, _pc: Pc, _memory: &[i64]) -> bool {
        false
    }
}

/// Evaluates `chance` and `average`.
pub trait ExpectationSolver: Sync {
    /// Returns the expected value of the word that [`Vm::run_until_return`] returns: a fraction if `is_fraction`,
    /// otherwise an integer. Deducts the cost from the steps of `vm`, and leaves the rest of its state unspecified.
    fn compute_expectation(&self, vm: &mut Vm<'_>, is_fraction: bool) -> Result<BigRational, Box<RuntimeError>>;
}
