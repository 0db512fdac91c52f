//! Simulations, divided into slices of trials that separate workers can run.
//!
//! A slice is a range of the command's own batches. Merging the batches in order performs the command's arithmetic, so
//! the result does not depend on how the slices were distributed.

use serde::{Deserialize, Serialize};

use super::Json;
use super::failure::Failure;
use super::project::RulesCache;
use super::variants::{CompiledVariants, SimulationParams, Variants};
use crate::odds::ExactSolver;
use crate::simulate::{SkippedSetting, Totals};

/// The steps in one slice: some tens of milliseconds, which bounds the delay of a cancellation.
const SLICE_STEPS: u64 = 8_000_000;

#[derive(Deserialize)]
pub struct MergeParams {
    simulation: SimulationParams,
    /// The `totals` of the previous merge.
    totals: Option<String>,
    /// The `batches` of the next slices, in order.
    slices: Vec<String>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Slice {
    slice_count: u64,
    /// A serialized `Vec<Totals>`, opaque to the client.
    batches: String,
    /// A sensitivity candidate that failed in this slice. The analysis must restart without it.
    failure: Option<SkippedSetting>,
}

#[derive(Serialize)]
pub struct Merge {
    /// Serialized [`Totals`], opaque to the client.
    totals: String,
    report: Json,
}

self_cell::self_cell! {
    struct PreparedSimulation {
        owner: Variants,
        #[covariant]
        dependent: CompiledVariants,
    }
}

/// The compiled and calibrated form of the most recent simulations. A page runs `sim` and `compare` concurrently.
#[derive(Default)]
pub struct SimulationCache(Vec<PreparedSimulation>);

impl SimulationCache {
    const CAPACITY: usize = 2;

    fn get_or_prepare(
        &mut self,
        cache: &mut RulesCache,
        params: &SimulationParams,
    ) -> Result<&mut PreparedSimulation, Failure> {
        let prepared = match self.0.iter().position(|prepared| prepared.borrow_owner().params == *params) {
            Some(index) => self.0.remove(index),
            None => {
                PreparedSimulation::try_new(Variants::from_request(cache, params)?, Variants::compile_and_calibrate)?
            }
        };
        self.0.insert(0, prepared);
        self.0.truncate(Self::CAPACITY);
        Ok(&mut self.0[0])
    }

    /// Runs the slice at the zero-based `index`.
    pub fn run_slice(
        &mut self,
        cache: &mut RulesCache,
        params: &SimulationParams,
        index: u64,
    ) -> Result<Slice, Failure> {
        let config = params.sampling.build_config()?;
        self.get_or_prepare(cache, params)?.with_dependent_mut(|variants, compiled| {
            let CompiledVariants { codes, plan, optimized_codes, .. } = compiled;
            if index > 0 && optimized_codes.is_none() {
                let optimize = |(index, code)| plan.optimize_code(index, code, &ExactSolver);
                *optimized_codes = Some(codes.iter().enumerate().map(optimize).collect());
            }
            let select_code = |index: usize| optimized_codes.as_ref().and_then(|codes| codes[index].as_ref());
            let setups =
                variants.build_setups(codes.iter().enumerate().map(|(index, code)| select_code(index).unwrap_or(code)));
            let slice_size = plan.count_batches_within(SLICE_STEPS);
            let first_batch = index.saturating_mul(slice_size);
            let mut batches = Vec::new();
            let batch_indices = first_batch..first_batch.saturating_add(slice_size);
            let result = plan.run_batches(&setups, batch_indices, config, |batch| batches.push(batch));
            let slice_count = plan.count_batches().div_ceil(slice_size);
            let skip_candidate =
                |error| compiled.find_failed_candidate(&error).ok_or_else(|| variants.convert_error(error));
            let failure = result.err().map(skip_candidate).transpose()?;
            Ok(Slice { slice_count, batches: serde_json::to_string(&batches)?, failure })
        })
    }

    /// Adds slices to the totals, and reports on all trials so far.
    pub fn merge_slices(&mut self, cache: &mut RulesCache, params: &MergeParams) -> Result<Merge, Failure> {
        let prepared = self.get_or_prepare(cache, &params.simulation)?;
        let (variants, compiled) = (prepared.borrow_owner(), prepared.borrow_dependent());
        let setups = variants.build_setups(compiled.codes.iter());
        let mut totals = params.totals.as_deref().map_or_else(|| Ok(Totals::new(&setups)), serde_json::from_str)?;
        for slice in &params.slices {
            serde_json::from_str::<Vec<Totals>>(slice)?.into_iter().for_each(|batch| totals.merge_from(batch));
        }
        Ok(Merge { report: variants.build_report(compiled, &totals)?, totals: serde_json::to_string(&totals)? })
    }
}
