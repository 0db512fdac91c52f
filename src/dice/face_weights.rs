//! The distribution of a single die, including rerolls and explosions.

use super::{Budget, Die, LimitExceeded, Term};

/// `(value, weight)` pairs in ascending order of value. The weights are integers unless the die explodes.
pub(crate) type FaceWeights = Vec<(i128, f64)>;

/// Sorts `weights` by value and sums the weights of equal values.
pub(super) fn sort_and_merge(mut weights: FaceWeights) -> FaceWeights {
    weights.sort_by_key(|&(value, _)| value);
    weights.dedup_by(|later, earlier| {
        let is_duplicate = later.0 == earlier.0;
        earlier.1 += if is_duplicate { later.1 } else { 0.0 };
        is_duplicate
    });
    weights
}

pub(super) fn sum_face_weights(weights: &[(i128, f64)]) -> f64 {
    super::sum_compensated(weights.iter().map(|&(_, weight)| weight))
}

impl Die {
    /// Returns each distinct face with the number of sides that show it.
    pub(super) fn get_face_weights(&self) -> FaceWeights {
        sort_and_merge((0..self.get_side_count()).map(|side| (self.get_face(side).into(), 1.0)).collect())
    }
}

impl Term {
    /// Returns the face weights after rerolls and clamping, and before explosions.
    pub(super) fn compute_clamped_weights(&self) -> FaceWeights {
        let clamp = |(face, weight)| (self.suffixes.clamp_face(face as i64).into(), weight);
        let weights = self.compute_reroll_weights();
        if self.suffixes.has_clamp() { sort_and_merge(weights.into_iter().map(clamp).collect()) } else { weights }
    }

    /// Returns the face weights after rerolls.
    fn compute_reroll_weights(&self) -> FaceWeights {
        let mut weights = self.die.get_face_weights();
        let Some(reroll) = self.suffixes.reroll else { return weights };
        let is_rerolled = |face: i128| reroll.contains_face(face as i64);
        if reroll.once {
            let rerolled_weight: f64 =
                weights.iter().filter(|&&(face, _)| is_rerolled(face)).map(|&(_, weight)| weight).sum();
            let sides = self.die.get_side_count() as f64;
            weights.iter_mut().for_each(|(face, weight)| {
                *weight *= if is_rerolled(*face) { rerolled_weight } else { rerolled_weight + sides }
            });
        } else {
            weights.retain(|&(face, _)| !is_rerolled(face));
        }
        weights.retain(|&(_, weight)| weight > 0.0);
        weights
    }

    /// Returns the weights of one die's final values, and the omitted probability. Explosions are expanded until the
    /// probability of another is below `tail_tolerance`.
    pub(crate) fn compute_value_weights(
        &self,
        tail_tolerance: f64,
        budget: &mut Budget,
    ) -> Result<(FaceWeights, f64), LimitExceeded> {
        let level_work = 100 * self.die.get_side_count() as u64;
        budget.spend_work(level_work)?;
        let mut shares = self.compute_clamped_weights();
        let (total_weight, max_face) = (sum_face_weights(&shares), i128::from(self.die.get_bounds().1));
        let Some((_, mut explosion_weight)) =
            shares.pop_if(|&mut (face, _)| self.suffixes.explodes && face == max_face)
        else {
            return Ok((shares, 0.0));
        };
        let (mut others, sides) = (self.die.get_face_weights(), self.die.get_side_count() as f64);
        let max_face_weight = others.pop().map_or(0.0, |(_, weight)| weight);
        let mut accumulated = 0;
        while explosion_weight >= tail_tolerance * total_weight {
            budget.spend_work(level_work)?;
            budget.check_bytes(2 * size_of_val(&shares[..]))?;
            accumulated += max_face;
            shares.extend(others.iter().map(|&(face, weight)| (accumulated + face, explosion_weight * weight / sides)));
            explosion_weight *= max_face_weight / sides;
        }
        Ok((sort_and_merge(shares), explosion_weight / total_weight))
    }
}
