//! Store-to-load forwarding in the specialized tier. Rules often pass a value to an overridable step through a stat, and
//! forwarding keeps that value constant or virtual.

use std::rc::Rc;

use super::Compiler;
use super::operand::{Operand, Val};
use crate::program::{FieldCategory, FieldId};

/// The maximum number of known stats. The oldest is forgotten first.
const MAX_KNOWN_STATS: usize = 12;

/// A stat that holds `value` on every path to the current position. Neither operand is volatile.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct KnownStat {
    holder: Operand,
    offset: u32,
    value: Val,
}

impl Compiler<'_, '_> {
    /// Records that `value` was just assigned to `field` of `holder` (`None` for the encounter).
    pub fn remember_stat(&mut self, holder: Option<Operand>, field: FieldId, value: Val) {
        // The VM and generated code write built-in and synthetic stats directly.
        let is_plain_stat = matches!(self.program[field].category, FieldCategory::Stat { .. })
            && field > FieldId::ROUND
            && !self.program[field].is_synthetic();
        if is_plain_stat && self.is_specialized_tier() && !self.builder.is_unreachable {
            let stat =
                KnownStat { holder: holder.unwrap_or(Operand::ZERO), offset: self.get_field_offset(field), value };
            let known_stats = Rc::make_mut(&mut self.builder.known_stats);
            known_stats.drain(..known_stats.len().saturating_sub(MAX_KNOWN_STATS - 1));
            known_stats.push(stat);
        }
    }

    /// Returns the value of the stat `field` of `holder`, if it is known.
    pub fn find_known_stat(&self, holder: Option<Operand>, field: FieldId) -> Option<Val> {
        let (holder, offset) = (holder.unwrap_or(Operand::ZERO), self.layout.get_field_offset(field)?);
        let mut known_stats = self.builder.known_stats.iter();
        known_stats.find(|stat| stat.offset == offset && stat.holder.is_same_word(holder)).map(|stat| stat.value)
    }

    /// Forgets each stat that a store to `offset` in `holder` may overwrite.
    pub fn forget_stat(&mut self, holder: Operand, offset: u32) {
        let may_alias = |stat: &KnownStat| {
            stat.offset == offset && stat.holder.as_constant().zip(holder.as_constant()).is_none_or(|(a, b)| a == b)
        };
        if self.builder.known_stats.iter().any(may_alias) {
            Rc::make_mut(&mut self.builder.known_stats).retain(|stat| !may_alias(stat));
        }
    }

    pub fn forget_all_stats(&mut self) {
        if !self.builder.known_stats.is_empty() {
            self.builder.known_stats = Rc::default();
        }
    }
}
