//! Classifies a creature as unhurt, hurt or down, from the fields that its `out when` reads.

use indexmap::IndexSet;
use serde::Serialize;

use super::param_updates::walk_reachable;
use crate::compile::settings::Settings;
use crate::eval::{CreatureSnapshot, FieldsSnapshot};
use crate::program::{ExprKind, FieldCategory, FieldId, KindId, Program, RoutineId, Type};

/// All that the players learn about a foe's state.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub enum Health {
    #[serde(rename = "unhurt")]
    Unhurt,
    #[serde(rename = "hurt")]
    Hurt,
    #[serde(rename = "down")]
    Down,
}

/// The names of the fields that measure the health of one kind.
pub(super) struct HealthFields<'p> {
    pub pools: Vec<&'p str>,
    /// The `Number` stats, which count only if there is no pool.
    counters: Vec<&'p str>,
}

impl<'p> HealthFields<'p> {
    /// Finds the fields that any `out when` of `kind` or its bases reads, directly or through thresholds and rules.
    pub fn from_kind(program: &'p Program, settings: &Settings, kind: KindId) -> Self {
        let versions = program[RoutineId::OUT].versions.iter().copied();
        let mut pending: Vec<_> =
            versions.filter(|&it| program[it].owner.is_some_and(|owner| program.is_subkind(kind, owner))).collect();
        let mut fields: IndexSet<FieldId> = IndexSet::new();
        while let Some(function) = pending.pop() {
            walk_reachable(program, settings, function, Some(kind), |expr| {
                let ExprKind::Get(place) = &expr.kind else { return };
                let is_own = place.receiver.as_deref().is_some_and(|it| matches!(it.kind, ExprKind::SelfRef));
                if !is_own || !fields.insert(place.field) {
                    return;
                }
                match program[place.field].category {
                    FieldCategory::Every { pool, .. } => drop(fields.insert(pool)),
                    FieldCategory::When { condition } => pending.extend(program.resolve_version(condition, Some(kind))),
                    FieldCategory::Stat { .. } | FieldCategory::Pool { .. } => {}
                }
            });
        }
        let (mut pools, mut counters) = (Vec::new(), Vec::new());
        for field in fields.into_iter().filter(|&field| program.has_field(kind, field)).map(|field| &program[field]) {
            match field.category {
                FieldCategory::Pool { .. } => pools.push(field.decl.name.as_str()),
                FieldCategory::Stat { .. } if field.ty == Type::Number => counters.push(field.decl.name.as_str()),
                _ => {}
            }
        }
        Self { pools, counters }
    }

    /// Classifies `creature`, whose fields were `initial` when it was created.
    pub fn classify_creature(&self, creature: &CreatureSnapshot, initial: &FieldsSnapshot) -> Health {
        let pools = self.pools.iter().filter_map(|&name| {
            let starts_empty = initial.pools.get(name).is_some_and(|pool| pool.current == 0 && pool.max > 0);
            Some((creature.stats.pools.get(name)?, starts_empty))
        });
        // A pool that starts empty, such as stress, measures harm by its amount.
        let pools: Vec<_> = pools.filter(|(pool, _)| pool.max > 0).collect();
        let is_empty =
            !pools.is_empty() && pools.iter().all(|&(pool, starts_empty)| pool.current == 0 && !starts_empty);
        let is_hurt = match pools.is_empty() {
            true => self.counters.iter().any(|&name| creature.stats.stats.get(name) != initial.stats.get(name)),
            false => pools.iter().any(|&(pool, starts_empty)| pool.current != if starts_empty { 0 } else { pool.max }),
        };
        match (creature.out || is_empty, is_hurt) {
            (true, _) => Health::Down,
            (false, true) => Health::Hurt,
            (false, false) => Health::Unhurt,
        }
    }
}
