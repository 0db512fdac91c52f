//! Accumulates how often creatures go out, their damage and their final pool values. Copies of one entry on one side form one group.

use serde::{Deserialize, Serialize};

use crate::bytecode::{CompiledProgram, header};
use crate::eval::Vm;
use crate::program::{FieldCategory, FieldId, KindId};
use crate::value::CreatureId;

/// The pools of a class or of the encounter, each with its word offset.
pub(super) type PoolOffsets = Vec<(FieldId, u32)>;

/// Returns the pools of `owner_kind`, or of the encounter if it is `None`, that have storage in `code`.
pub(super) fn get_pool_offsets(code: &CompiledProgram<'_>, owner_kind: Option<KindId>) -> PoolOffsets {
    let fields = code.program.get_fields(owner_kind).into_iter();
    let pools = fields.filter(|&field| matches!(code.program[field].category, FieldCategory::Pool { .. }));
    pools.filter_map(|field| Some((field, code.layout.get_field_offset(field)?))).collect()
}

/// The pool offsets of the encounter and of each class.
pub(super) struct PoolLayout {
    pub encounter: PoolOffsets,
    pub classes: Vec<PoolOffsets>,
}

impl PoolLayout {
    pub fn new(code: &CompiledProgram<'_>) -> Self {
        let classes = code.layout.classes.iter().map(|class| get_pool_offsets(code, Some(class.kind))).collect();
        Self { encounter: get_pool_offsets(code, None), classes }
    }
}

/// Totals over every creature of a group and every trial.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct GroupTotals {
    pub side: i64,
    /// The position within its side of the first creature counted.
    pub rank: i64,
    pub creature_count: u64,
    pub out_count: u64,
    /// For each pool, the totals of its final value and of its maximum.
    pub pools: Vec<(f64, f64)>,
    /// The totals of damage dealt and of damage taken.
    pub damage: [f64; 2],
    /// The totals of their squares, for the variance.
    pub damage_squares: [f64; 2],
}

/// The group totals of a simulation.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct CreatureStats {
    pub encounter: GroupTotals,
    /// Indexed by class: one group for each side on which the class appeared.
    pub classes: Vec<Vec<GroupTotals>>,
}

impl GroupTotals {
    fn new(side: i64, rank: i64, pool_count: usize) -> Self {
        Self {
            side,
            rank,
            creature_count: 0,
            out_count: 0,
            pools: vec![(0.0, 0.0); pool_count],
            damage: [0.0; 2],
            damage_squares: [0.0; 2],
        }
    }

    /// Adds the pool values in `words` to the totals. Returns the value and maximum of the first pool, or `(1.0, 1.0)`
    /// if there is none.
    #[inline(always)]
    fn add_pools(&mut self, words: &[i64], pools: &PoolOffsets) -> (f64, f64) {
        self.creature_count += 1;
        let mut first = (1.0, 1.0);
        for (totals, &(_, offset)) in self.pools.iter_mut().zip(pools).rev() {
            let pool = &words[offset as usize..][..2];
            first = (pool[0] as f64, pool[1] as f64);
            *totals = (totals.0 + first.0, totals.1 + first.1);
        }
        first
    }

    #[inline(always)]
    fn add_damage(&mut self, damage: [f64; 2], squares: [f64; 2]) {
        for index in 0..2 {
            self.damage[index] += damage[index];
            self.damage_squares[index] += squares[index];
        }
    }

    fn merge_from(&mut self, other: &Self) {
        self.add_damage(other.damage, other.damage_squares);
        (self.creature_count, self.out_count) =
            (self.creature_count + other.creature_count, self.out_count + other.out_count);
        for (totals, other_totals) in self.pools.iter_mut().zip(&other.pools) {
            *totals = (totals.0 + other_totals.0, totals.1 + other_totals.1);
        }
    }
}

/// Returns the element of `groups` for `side`, appending one from `create_group` if there is none.
#[inline(always)]
fn get_or_insert_group(
    groups: &mut Vec<GroupTotals>,
    side: i64,
    create_group: impl FnOnce() -> GroupTotals,
) -> &mut GroupTotals {
    let index = groups.iter().position(|group| group.side == side).unwrap_or_else(|| {
        groups.push(create_group());
        groups.len() - 1
    });
    &mut groups[index]
}

impl CreatureStats {
    pub fn new(code: &CompiledProgram<'_>) -> Self {
        Self {
            encounter: GroupTotals::new(0, 0, get_pool_offsets(code, None).len()),
            classes: vec![Vec::new(); code.layout.classes.len()],
        }
    }

    /// Adds the final state of `vm` to the totals. Returns the fraction of strength that the first side retains minus
    /// that of the other sides. A creature's strength is its first pool, or 0 if it is out.
    #[inline(never)]
    pub fn record_fight(&mut self, vm: &Vm<'_>, pool_layout: &PoolLayout) -> f64 {
        self.encounter.add_pools(vm.get_words(CreatureId::ENCOUNTER), &pool_layout.encounter);
        let (mut first_side, mut other_sides) = ((0.0, 0.0), (0.0, 0.0));
        for words in vm.iter_creature_words() {
            let read_header = |offset: u32| words[..header::SIZE as usize][offset as usize];
            let (class, side, out) =
                (read_header(header::CLASS) as usize, read_header(header::SIDE), read_header(header::OUT));
            if matches!(side, header::NOT_CREATED | header::ON_MAP | header::RETIRED) {
                continue;
            }
            let pools = &pool_layout.classes[class];
            let group = get_or_insert_group(&mut self.classes[class], side, || {
                GroupTotals::new(side, read_header(header::RANK), pools.len())
            });
            group.out_count += out as u64;
            let damage = vm.get_damage_totals(CreatureId((vm.get_state().len() - words.len()) as i64));
            group.add_damage(damage, [damage[0] * damage[0], damage[1] * damage[1]]);
            let (remaining, maximum) = group.add_pools(words, pools);
            let remaining = remaining * (1 - out) as f64;
            match side {
                header::NO_SIDE => {}
                0 => first_side = (first_side.0 + remaining, first_side.1 + maximum),
                _ => other_sides = (other_sides.0 + remaining, other_sides.1 + maximum),
            }
        }
        first_side.0 / f64::max(first_side.1, 1.0) - other_sides.0 / f64::max(other_sides.1, 1.0)
    }

    pub fn merge_from(&mut self, other: &Self) {
        self.encounter.merge_from(&other.encounter);
        for (groups, other_totals) in self.classes.iter_mut().zip(&other.classes) {
            other_totals.iter().for_each(|other_totals| {
                get_or_insert_group(groups, other_totals.side, || {
                    GroupTotals::new(other_totals.side, other_totals.rank, other_totals.pools.len())
                })
                .merge_from(other_totals)
            });
        }
    }
}
