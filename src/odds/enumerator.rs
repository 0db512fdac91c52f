//! A dice source that enumerates every outcome of one roll, or of all the rolls of one hook.
//!
//! Rhai cannot be suspended, so each outcome is replayed from the start. The enumerator stores the choices made so far,
//! and advances through them by depth-first backtracking.

use super::access_log::AccessLog;
use super::cache::QueryCache;
use super::pool_tracker::PoolTracker;
use super::pools::{Playout, PoolTable};
use crate::bytecode::{CompiledProgram, OddsQuery, Pc, Slot};
use crate::dice::{Budget, Die, Distribution, LimitExceeded, RolledDie, Suffixes, Term, Weight};
use crate::eval::{DiceSource, Interrupt, OddsRequest, RollDetail, RollRequest};
use crate::value::{DiceHandle, RuntimeError, RuntimeResult};

/// The maximum number of dice enumerated in sorted order. With more, the probability of a prefix could underflow
/// although that of the whole pool does not.
const MAX_SORTED_POOL_SIZE: i64 = 500;
/// The number of choices after which a hook may be in a loop that only the dice can end, so that negligible paths are
/// truncated.
pub(super) const MIN_TRUNCATION_DEPTH: usize = 8;

/// One choice point: the selected outcome of one distribution.
struct Choice<W> {
    distribution_index: usize,
    index: usize,
    /// In a sorted pool, the one-based position of this die; otherwise 0.
    pool_position: u32,
    /// In a sorted pool, the number of dice up to and including this one that have its value.
    repeat_count: u32,
    /// The joint probability of the choices up to and including this one.
    weight: W,
}

/// A [`DiceSource`] that replays a sequence of choices and extends it on demand.
pub(super) struct OutcomeEnumerator<'c, W> {
    pub code: &'c CompiledProgram<'c>,
    pub budget: Budget,
    /// The limit that aborted the last run, if any.
    pub exceeded_limit: Option<LimitExceeded>,
    /// The probability mass omitted since this field was last reset.
    pub unexplored: f64,
    /// Whether the last run was truncated and counted in `unexplored`.
    pub is_truncated: bool,
    /// Whether the next roll or hook may proceed. Otherwise the VM suspends before it.
    pub allows_next_roll: bool,
    /// Whether the order of the faces in the current roll is unobservable.
    pub is_unordered: bool,
    /// For each op, whether to suspend before it.
    pub suspension_points: &'c [bool],
    /// Whether the run continued past a suspension point, as it must inside a hook.
    pub passed_suspension_point: bool,
    pub pool_tracker: PoolTracker<'c>,
    /// `Some` during the sampling pass and while any field is eliminated.
    pub access_log: Option<AccessLog<'c>>,
    pub cache: QueryCache<'c, W>,
    pub pools: PoolTable,
    /// `Some` while a plan for `pools` is made. No roll then suspends, and no choice is recorded.
    pub playout: Option<Playout>,
    pub tail_tolerance: f64,
    in_hook: bool,
    choices: Vec<Choice<W>>,
    replay_index: usize,
    unit_weight: W,
}

impl<'c, W: Weight> OutcomeEnumerator<'c, W> {
    /// Creates an enumerator that leaves at most `tail_tolerance` of each roll of `code` unexplored, and tracks
    /// `tracked_pool`.
    pub fn new(code: &'c CompiledProgram<'c>, tracked_pool: Option<Slot>, tail_tolerance: f64, budget: Budget) -> Self {
        Self {
            code,
            budget,
            exceeded_limit: None,
            unexplored: 0.0,
            is_truncated: false,
            allows_next_roll: false,
            is_unordered: false,
            suspension_points: &[],
            passed_suspension_point: false,
            pool_tracker: PoolTracker::new(code, tracked_pool),
            access_log: None,
            in_hook: false,
            tail_tolerance,
            cache: QueryCache::default(),
            pools: PoolTable::default(),
            playout: None,
            choices: Vec::new(),
            replay_index: 0,
            unit_weight: W::new_one(),
        }
    }

    /// Returns the joint probability of the current choices.
    #[inline]
    pub fn get_path_weight(&self) -> &W {
        self.choices.last().map_or(&self.unit_weight, |choice| &choice.weight)
    }

    /// Returns the number of choices on the current path.
    pub fn len(&self) -> usize {
        self.choices.len()
    }

    /// Backtracks to the next sequence of choices and rewinds the replay. Returns false if all have been enumerated.
    #[inline]
    pub fn advance_to_next_path(&mut self) -> bool {
        (self.replay_index, self.in_hook, self.is_truncated) = (0, false, false);
        while let Some(Choice { distribution_index, index, pool_position, .. }) = self.choices.pop() {
            if index + 1 < self.cache.distributions[distribution_index].probabilities.len() {
                self.push_choice(distribution_index, index + 1, pool_position);
                return true;
            }
        }
        false
    }

    /// Appends the choice of outcome `index` from the distribution at `distribution_index`.
    #[inline]
    fn push_choice(&mut self, distribution_index: usize, index: usize, pool_position: u32) {
        let (mut weight, mut repeat_count) = (
            self.get_path_weight().multiply_by(&self.cache.distributions[distribution_index].probabilities[index].1),
            1,
        );
        if let (2.., Some(previous)) = (pool_position, self.choices.last()) {
            // The product of these factors is the multinomial coefficient: the number of permutations of the pool.
            repeat_count += if previous.index == index { previous.repeat_count } else { 0 };
            weight = weight.multiply_by(&W::from_ratio(pool_position.into(), repeat_count.into()));
        }
        self.choices.push(Choice { distribution_index, index, pool_position, repeat_count, weight });
    }

    /// Returns the total of the next recorded choice, or `None` if all have been replayed.
    #[inline]
    fn replay_choice(&mut self) -> Option<i128> {
        let choice = self.choices.get(self.replay_index)?;
        self.replay_index += 1;
        Some(self.cache.distributions[choice.distribution_index].probabilities[choice.index].0)
    }

    /// Returns a total of `terms`: the next recorded choice, or else the first outcome of a new choice point. For a
    /// sorted pool, `pool` is the die's one-based position and the number of dice.
    fn choose_total(&mut self, terms: &[Term], pool: Option<(u32, i64)>) -> Result<i128, Interrupt> {
        if let Some(total) = self.replay_choice() {
            return Ok(total);
        }
        let distribution_index = match self.cache.term_indices.get(terms) {
            Some(&distribution_index) => distribution_index,
            None => self.add_term_distribution(terms)?,
        };
        self.choose_outcome(distribution_index, pool)
    }

    /// Returns the first outcome of a new choice point for the distribution at `distribution_index`, or in a playout,
    /// any outcome. `pool` is as for [`OutcomeEnumerator::choose_total`].
    fn choose_outcome(&mut self, distribution_index: usize, pool: Option<(u32, i64)>) -> Result<i128, Interrupt> {
        let (distribution, (pool_position, dice_count)) =
            (&self.cache.distributions[distribution_index], pool.unwrap_or((0, 1)));
        if !W::EXACT && pool_position <= 1 {
            self.unexplored +=
                self.get_path_weight().to_approximate_f64() * distribution.unexplored * dice_count as f64;
        }
        if distribution.probabilities.is_empty() {
            self.is_truncated = true;
            return Err(Interrupt::Suspended);
        }
        if let Some(playout) = &mut self.playout {
            return Ok(distribution.probabilities[playout.choose_index(distribution.probabilities.len())].0);
        }
        let index = self.choices.last().filter(|_| pool_position > 1).map_or(0, |previous| previous.index);
        self.push_choice(distribution_index, index, pool_position);
        Ok(self.replay_choice().unwrap_or_default())
    }

    /// Makes one roll, of the distribution at `distribution_index`.
    #[inline]
    pub fn sample_distribution(&mut self, distribution_index: usize) -> Result<i128, Interrupt> {
        self.admit_roll()?;
        self.replay_choice().map_or_else(|| self.choose_outcome(distribution_index, None), Ok)
    }

    /// Computes and caches the distribution of `terms`, and returns its index.
    #[cold]
    fn add_term_distribution(&mut self, terms: &[Term]) -> Result<usize, Interrupt> {
        check_explosions::<W>(terms)?;
        let index = Distribution::from_terms(terms, self.tail_tolerance, &mut self.budget)
            .and_then(|distribution| self.cache.add_distribution(distribution, &mut self.budget))
            .map_err(|limit| self.abort_run(limit))?;
        self.cache.term_indices.insert(terms.into(), index);
        Ok(index)
    }

    /// Records that the run exceeded `limit`, and returns the interrupt that ends it.
    #[cold]
    pub fn abort_run(&mut self, limit: LimitExceeded) -> Interrupt {
        self.exceeded_limit = Some(limit);
        Interrupt::Suspended
    }

    /// Discards the choices of an aborted run.
    pub fn clear_path(&mut self) {
        self.choices.clear();
        (self.replay_index, self.in_hook, self.is_truncated, self.exceeded_limit) = (0, false, false, None);
    }

    /// Permits a roll, or suspends the VM. Inside a hook, it suspends only to truncate a long path of negligible
    /// probability.
    #[inline]
    fn admit_roll(&mut self) -> Result<(), Interrupt> {
        if !self.in_hook {
            let is_allowed = std::mem::take(&mut self.allows_next_roll) || self.playout.is_some();
            return if is_allowed { Ok(()) } else { Err(Interrupt::Suspended) };
        }
        if !W::EXACT
            && self.replay_index == self.choices.len()
            && self.replay_index >= MIN_TRUNCATION_DEPTH
            && self.get_path_weight().to_approximate_f64() < self.tail_tolerance
        {
            self.unexplored += self.get_path_weight().to_approximate_f64();
            self.is_truncated = true;
            return Err(Interrupt::Suspended);
        }
        Ok(())
    }

    /// Refuses `term`, whose first die was just chosen, if its dice have far more ordered outcomes than the budget has
    /// states.
    fn check_sequence_count(&mut self, term: &Term) -> Result<(), Interrupt> {
        let Some(choice) = self.choices.last().filter(|_| self.playout.is_none() && !term.suffixes.explodes) else {
            return Ok(());
        };
        let value_count = self.cache.distributions[choice.distribution_index].probabilities.len() as f64;
        let is_too_large = value_count.powi(term.count as i32) > 10.0 * self.budget.states as f64;
        if is_too_large { Err(self.abort_run(LimitExceeded::States)) } else { Ok(()) }
    }

    /// Chooses each die of `term` and appends it to `dice`. If `sorted` is true, only nondecreasing sequences are
    /// enumerated.
    fn choose_faces(&mut self, term: &Term, sorted: bool, dice: &mut Vec<RolledDie>) -> Result<(), Interrupt> {
        let single_die = [Term::new(1, term.die.clone(), Suffixes { keep: None, ..term.suffixes })];
        let (start, sorted) = (dice.len(), sorted && term.count <= MAX_SORTED_POOL_SIZE);
        let is_new_choice = self.replay_index == self.choices.len();
        for pool_position in 1..=term.count as u32 {
            let value = self.choose_total(&single_die, sorted.then_some((pool_position, term.count)))?;
            if pool_position == 1 && is_new_choice && !sorted {
                self.check_sequence_count(term)?;
            }
            let value = i64::try_from(value).map_err(|_| RuntimeError::new_overflow())?;
            dice.push(RolledDie { value, kept: true, subtracted: term.subtracted, ..RolledDie::default() });
        }
        term.mark_dropped_dice(&mut dice[start..]);
        Ok(())
    }
}

/// Fails if `W` is exact and one of `terms` explodes.
pub(super) fn check_explosions<W: Weight>(terms: &[Term]) -> RuntimeResult<()> {
    let Some(term) = terms.iter().find(|term| W::EXACT && term.suffixes.explodes) else { return Ok(()) };
    let message = format!("`{term}` explodes without end, so `chance` and `average` cannot be exact");
    let help = "ask `hordescript odds` the same question: it follows explosions until next to nothing is left";
    Err(RuntimeError::from_message(message).with_help(help))
}

impl<W: Weight> DiceSource for OutcomeEnumerator<'_, W> {
    fn roll_dice(
        &mut self,
        RollRequest { dice, detail, result, remaining_steps, .. }: RollRequest<'_>,
    ) -> Result<(), Interrupt> {
        self.admit_roll()?;
        let (terms, sorted) = (dice.get_terms(), std::mem::take(&mut self.is_unordered));
        (result.total, result.natural) = (dice.get_modifier().into(), 0);
        match (detail, dice.find_natural_term()) {
            (RollDetail::Faces, _) => {
                terms.iter().try_for_each(|term| self.choose_faces(term, sorted, &mut result.dice))?;
                *remaining_steps -= 4 * result.dice.len() as i64;
            }
            (RollDetail::Natural, Some(natural)) => {
                let total = self.choose_total(&terms[natural..=natural], None)?;
                result.natural = if terms[natural].subtracted { -total } else { total } as i64;
                result.total += total;
                if terms.len() > 1 {
                    result.total += self.choose_total(&[&terms[..natural], &terms[natural + 1..]].concat(), None)?;
                }
            }
            _ => result.total += self.choose_total(terms, None)?,
        }
        Ok(())
    }

    #[inline]
    fn roll_sum(&mut self, count: u32, sides: u32) -> Result<i64, Interrupt> {
        self.admit_roll()?;
        match self.replay_choice() {
            Some(total) => Ok(total as i64),
            None => Ok(self
                .choose_total(&[Term::new(count.into(), Die::Sides(sides.into()), Suffixes::default())], None)?
                as i64),
        }
    }

    #[inline]
    fn query_odds(&mut self, request: &mut OddsRequest<'_>) -> Result<i64, Interrupt> {
        match request.query {
            OddsQuery::DescribeCall | OddsQuery::DescribeDie => self.describe_call(request),
            OddsQuery::Sample => Ok(self.sample_distribution(request.a as usize)? as i64),
            OddsQuery::CountDice => {
                Ok(request.heap.get_dice(DiceHandle(request.a)).get_terms().iter().map(|term| term.count).sum())
            }
            _ => self.query_pool(request),
        }
    }

    fn enter_hook(&mut self) -> Result<(), Interrupt> {
        self.admit_roll()?;
        self.in_hook = true;
        Ok(())
    }

    fn leave_hook(&mut self) {
        self.in_hook = false;
    }

    #[inline(always)]
    fn observes_ops(&self) -> bool {
        true
    }

    #[inline(always)]
    fn should_suspend_at(&mut self, pc: Pc, memory: &[i64]) -> bool {
        if self.suspension_points.get(pc.to_index()) == Some(&true) {
            if !self.in_hook {
                return true;
            }
            self.passed_suspension_point = true;
        }
        self.pool_tracker.observe_op(pc.to_index(), memory);
        if let Some(access_log) = &mut self.access_log {
            access_log.record_op(pc.to_index(), memory);
        }
        false
    }
}
