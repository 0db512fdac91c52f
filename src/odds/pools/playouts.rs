//! Runs the random playouts from which a [plan](super::planning) is made.

use rand::rngs::Xoshiro256PlusPlus;
use rand::{Rng, SeedableRng};

use super::PoolError;
use super::planning::QuerySite;
use crate::dice::Weight;
use crate::eval::{Interrupt, Vm};
use crate::odds::expand::{RUN_WORK, STEP_WORK};
use crate::odds::explore::{Explorer, OddsError};

const STEPS_PER_PLAYOUT: i64 = 1_000_000;

/// One random run of the rules, in which each die of a lazy pool is decided when it is added.
pub(in crate::odds) struct Playout {
    index: u64,
    generator: Xoshiro256PlusPlus,
    /// Each query so far that could split a die, with its pool.
    pub(super) queries: Vec<(QuerySite, u32)>,
}

impl Playout {
    /// Returns the index of one of `count` outcomes, regardless of their probabilities. The first two playouts take
    /// the extremes, which reach the ends of loops that usually stop early.
    pub fn choose_index(&mut self, count: usize) -> usize {
        match self.index {
            0 => 0,
            1 => count - 1,
            _ => (self.generator.next_u64() % count as u64) as usize,
        }
    }
}

impl<'c, W: Weight> Explorer<'_, 'c, W> {
    /// Replaces the plan with the next one, from playouts that start at `initial_vm`.
    pub(in crate::odds) fn make_plan(&mut self, initial_vm: &Vm<'c>) -> Result<(), OddsError> {
        let playout_count = self.enumerator.pools.planner.start_plan();
        self.enumerator.suspension_points = &[];
        for index in 0..playout_count {
            let generator = Xoshiro256PlusPlus::seed_from_u64(index);
            self.enumerator.playout = Some(Playout { index, generator, queries: Vec::new() });
            self.enumerator.clear_path();
            self.vm.restart_from(&mut self.codec, initial_vm);
            self.vm.remaining_steps = STEPS_PER_PLAYOUT;
            // An error ends the playout. If it matters, the exploration raises it too.
            _ = self.run_playout();
            self.enumerator.exceeded_limit.map_or(Ok(()), Err)?;
            let (budget, steps) = (&mut self.enumerator.budget, STEPS_PER_PLAYOUT - self.vm.remaining_steps);
            budget.spend_work(RUN_WORK + steps as u64 * STEP_WORK)?;
            if let Some(playout) = self.enumerator.playout.take()
                && let Err(PoolError::LimitExceeded(limit)) = self.enumerator.pools.learn_from_playout(&playout, budget)
            {
                return Err(limit.into());
            }
        }
        let cache = &self.enumerator.cache;
        self.enumerator.pools.finish_plan(|pc| cache.is_pool_live_after(pc));
        Ok(())
    }

    fn run_playout(&mut self) -> Result<(), Interrupt> {
        self.vm.run_until_return(&mut self.enumerator)?;
        if let Some(function) = self.config.after_cast {
            self.vm.enter_function(function, &[])?;
            self.vm.run_until_return(&mut self.enumerator)?;
        }
        Ok(())
    }
}
