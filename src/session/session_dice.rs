//! The dice source of a command, which draws on inline rolls, user replies and the seeded generator.

use std::slice::Iter;

use indexmap::IndexMap;

use super::manual_roll;
use super::prompt::InputRequest;
use crate::diagnostic::Diagnostic;
use crate::dice::{Dice, RollResult};
use crate::eval::{DiceSource, Interrupt, Question, RollRequest, SeededDice, Stream};
use crate::program::{BuiltIn, ExprKind, Program};
use crate::value::Value;

/// The replies entered so far during one command. `None` selects an automatic roll or the default answer.
#[derive(Default)]
pub(super) struct Replies {
    pub rolls: Vec<Option<RollResult>>,
    pub answers: Vec<Reply>,
}

/// The reply to one prompt for an `ask`.
pub(super) enum Reply {
    Single(Option<Value>),
    /// Answers several questions of one turn.
    Batch(AnswerBatch),
}

/// The id of the creature that each question is about, and its answer, keyed by the question.
pub(super) type AnswerBatch = IndexMap<String, (String, bool)>;

/// What a run does where it would otherwise prompt.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Lookahead {
    /// It suspends, so that the user is prompted.
    Off,
    /// It answers no, and suspends at any other input.
    AnswerNo,
    /// It takes each default answer and rolls automatically, until the turn changes.
    Defaults,
    /// It takes each default answer, and every roll is at its minimum.
    MinimumRolls,
}

/// Returns the names of the internal rules whose only rolls are `.random` picks, such as a tactic's choice of target.
/// Nobody at the table rolls those.
pub(super) fn list_automatic_rules(program: &Program) -> Vec<&str> {
    let internal = program.functions.iter().filter(|function| function.decl.is_internal());
    let pickers = internal.filter(|function| {
        let (mut has_pick, mut has_other_roll) = (false, false);
        function.body.visit_preorder(&mut |expr| match expr.kind {
            ExprKind::BuiltIn(BuiltIn::Random, _) => has_pick = true,
            ExprKind::BuiltIn(BuiltIn::Roll | BuiltIn::Faces | BuiltIn::Check { .. }, _) => has_other_roll = true,
            _ => {}
        });
        has_pick && !has_other_roll
    });
    pickers.map(|function| function.decl.name.as_str()).collect()
}

/// A dice source that suspends the VM when it runs out of replies. The command is then replayed with one more reply, so
/// the user sees the preceding events even inside a hook.
pub(super) struct SessionDice<'a> {
    seeded: SeededDice,
    /// The rolls after `@` on the command line, which are consumed first.
    pub inline_rolls: Iter<'a, &'a str>,
    rolls: Iter<'a, Option<RollResult>>,
    answers: Iter<'a, Reply>,
    /// The answers of the last `Reply::Batch` that have not been asked for.
    batch: AnswerBatch,
    /// The ids whose yes in a batch was never asked for.
    unreached_ids: Vec<String>,
    /// The dice that are rolled only once, each with its result once that is known.
    shared_rolls: Vec<(Dice, Option<RollResult>)>,
    /// The rules whose rolls are always automatic, and take nothing from `inline_rolls`.
    pub automatic_rules: &'a [&'a str],
    pub lookahead: Lookahead,
    /// Whether `lookahead` has supplied an answer.
    is_looking_ahead: bool,
    /// For each side, whether its rolls are entered manually.
    manual_dice_by_side: &'a [bool],
    stream: Stream,
    /// Whether an `ask` also prompts for sides that roll automatically.
    pub prompts_all_sides: bool,
    /// Whether a roll that has no reply yet is rolled anyway, so that its event exists. If not, it suspends the fight.
    pub rolls_placeholder: bool,
    /// The dice stream of the requested roll.
    pub roller: Stream,
    /// The number of rolls before the requested one.
    pub roll_count: usize,
    /// The input needed to continue. Once it is set, the current run is discarded. `Err` means an invalid inline roll.
    pub pending_request: Option<Result<InputRequest, Diagnostic>>,
}

impl<'a> SessionDice<'a> {
    pub fn new(
        seeded: SeededDice,
        inline_rolls: &'a [&'a str],
        replies: &'a Replies,
        manual_dice_by_side: &'a [bool],
    ) -> Self {
        let (rolls, answers) = (replies.rolls.iter(), replies.answers.iter());
        Self {
            seeded,
            inline_rolls: inline_rolls.iter(),
            rolls,
            answers,
            batch: AnswerBatch::new(),
            unreached_ids: Vec::new(),
            shared_rolls: Vec::new(),
            automatic_rules: &[],
            lookahead: Lookahead::Off,
            is_looking_ahead: false,
            manual_dice_by_side,
            stream: Stream::ENCOUNTER,
            roller: Stream::ENCOUNTER,
            prompts_all_sides: true,
            rolls_placeholder: true,
            roll_count: 0,
            pending_request: None,
        }
    }

    /// Creates a source that never prompts, and whose every roll is at its minimum.
    pub fn create_minimum_probe(&self) -> SessionDice<'static> {
        static NO_REPLIES: Replies = Replies { rolls: Vec::new(), answers: Vec::new() };
        let probe = SessionDice::new(self.seeded.clone(), &[], &NO_REPLIES, &[]);
        SessionDice { lookahead: Lookahead::MinimumRolls, ..probe }
    }

    /// Makes every later roll of `dice` repeat the result of the next one.
    pub fn share_rolls(&mut self, dice: Dice) {
        self.shared_rolls.push((dice, None));
    }

    /// Discards the current batch. Returns the ids whose yes in any batch was never asked for.
    pub fn close_batch(&mut self) -> &[String] {
        self.unreached_ids.extend(self.batch.drain(..).filter_map(|(_, (id, answer))| answer.then_some(id)));
        &self.unreached_ids
    }

    /// Returns whether the current stream's rolls are entered manually. A stream with no side is manual only if every
    /// side is.
    fn is_manual(&self, roller: Stream) -> bool {
        let side = usize::try_from(roller.side).ok().and_then(|side| self.manual_dice_by_side.get(side));
        side.copied()
            .unwrap_or_else(|| !self.manual_dice_by_side.is_empty() && !self.manual_dice_by_side.contains(&false))
    }
}

impl SessionDice<'_> {
    /// Fulfills `roll` from the inline rolls, the replies or the generator.
    fn roll_unshared(&mut self, roll: RollRequest<'_>) -> Result<(), Interrupt> {
        let roller = roll.roller.unwrap_or(self.stream);
        let manual_roll =
            if self.pending_request.is_some() || self.is_looking_ahead && self.lookahead == Lookahead::AnswerNo {
                return Err(Interrupt::Suspended);
            } else if self.lookahead == Lookahead::MinimumRolls {
                manual_roll::parse_roll(&roll.dice.get_bounds().0.to_string(), roll.dice, roll.detail).ok().flatten()
            } else if self.automatic_rules.contains(&roll.rule) {
                return self.seeded.roll_dice(roll);
            } else if self.is_looking_ahead {
                None
            } else if let Some(inline_roll) = self.inline_rolls.next() {
                manual_roll::parse_roll(inline_roll, roll.dice, roll.detail).map_err(|error| {
                    self.pending_request = Some(Err(error));
                    Interrupt::Suspended
                })?
            } else if !self.is_manual(roller) {
                None
            } else if let Some(reply) = self.rolls.next() {
                reply.clone()
            } else {
                // Roll anyway, so that the emitted event marks where the prompt belongs in the narration.
                let (dice, rule) = (roll.dice.clone(), roll.rule.into());
                self.pending_request =
                    Some(Ok(InputRequest::Roll { dice, detail: roll.detail, rule, roller: None, depth: 0 }));
                self.roller = roller;
                return if self.rolls_placeholder { self.seeded.roll_dice(roll) } else { Err(Interrupt::Suspended) };
            };
        self.roll_count += 1;
        let Some(rolled) = manual_roll else { return self.seeded.roll_dice(roll) };
        *roll.result = rolled;
        Ok(())
    }
}

impl DiceSource for SessionDice<'_> {
    fn roll_dice(&mut self, roll: RollRequest<'_>) -> Result<(), Interrupt> {
        let Some(index) = self.shared_rolls.iter().position(|(dice, _)| dice == roll.dice) else {
            return self.roll_unshared(roll);
        };
        if let Some(result) = self.shared_rolls[index].1.as_ref().filter(|_| self.pending_request.is_none()) {
            self.roll_count += 1;
            roll.result.clone_from(result);
            return Ok(());
        }
        self.roll_unshared(RollRequest { result: &mut *roll.result, ..roll })?;
        self.shared_rolls[index].1 = Some(roll.result.clone());
        Ok(())
    }

    fn switch_stream(&mut self, stream: Stream) {
        if stream.index != self.stream.index {
            self.close_batch();
            if self.is_looking_ahead && self.lookahead == Lookahead::Defaults {
                self.lookahead = Lookahead::AnswerNo;
            }
        }
        self.stream = stream;
        self.seeded.switch_stream(stream);
    }

    fn has_answers(&self) -> bool {
        self.prompts_all_sides || self.is_manual(self.stream)
    }

    fn answer_question(&mut self, question: &Question<'_>) -> Result<Option<Value>, Interrupt> {
        if let Some((_, answer)) = self.batch.shift_remove(question.text) {
            return Ok(Some(Value::Bool(answer)));
        }
        match (self.answers.next(), self.lookahead) {
            (Some(Reply::Single(answer)), _) => Ok(answer.clone()),
            (Some(Reply::Batch(batch)), _) => {
                self.close_batch();
                self.batch.clone_from(batch);
                Ok(self.batch.shift_remove(question.text).map(|(_, answer)| Value::Bool(answer)))
            }
            (None, Lookahead::Defaults | Lookahead::MinimumRolls) if self.pending_request.is_none() => {
                self.is_looking_ahead = true;
                Ok(None)
            }
            (None, Lookahead::AnswerNo) if matches!(question.default, Value::Bool(_)) => {
                self.is_looking_ahead = true;
                Ok(Some(Value::Bool(false)))
            }
            (None, _) => {
                let (default, choices) = (question.default.clone(), question.options.map(<[Value]>::to_vec));
                let request = InputRequest::Answer { question: question.text.into(), default, choices };
                self.pending_request.get_or_insert(Ok(request));
                Err(Interrupt::Suspended)
            }
        }
    }
}
