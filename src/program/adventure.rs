//! Waves and adventures, and the synthetic stats that hold their progress.

use super::*;

/// Creatures that join a side during the fight.
#[derive(Clone, Debug)]
pub struct Wave {
    /// The name of a side of the same encounter.
    pub side: String,
    pub schedule: WaveSchedule,
    pub members: Vec<SideMember>,
    /// The span of the schedule.
    pub span: Span,
}

/// The rounds in which a wave arrives. Each function has no parameters and is read-only.
#[derive(Clone, Copy, Debug)]
pub enum WaveSchedule {
    /// Every round from `first` to `last`, or only `first`.
    Rounds { first: FunctionId, last: Option<FunctionId> },
    /// Once, in the first round that starts with `condition` true. `has_arrived` is a synthetic stat.
    When { condition: FunctionId, has_arrived: FieldId },
}

impl WaveSchedule {
    /// Iterates over the functions that the schedule calls.
    pub fn iter_functions(self) -> impl Iterator<Item = FunctionId> {
        let (first, second) = match self {
            Self::Rounds { first, last } => (first, last),
            Self::When { condition, .. } => (condition, None),
        };
        std::iter::once(first).chain(second)
    }
}

/// A sequence of fights. It belongs to an [`Encounter`] whose sides are those of all its fights, with no members.
#[derive(Clone, Debug)]
pub struct Adventure {
    /// The body as a coroutine: it resumes after the call in `pending_call`, and returns at the next call or at its end.
    pub function: FunctionId,
    /// The body as written, with the locals of `function`.
    pub source_body: Expr,
    /// The encounter of each `fight("…")` call, in source order.
    pub calls: Vec<EncounterId>,
    pub stats: AdventureStats,
}

/// The synthetic stats that hold the progress of an adventure. Each is a `Number`.
#[derive(Clone, Copy, Debug)]
pub struct AdventureStats {
    /// The one-based index of the call at which the body is suspended, or 0 before and after the body. A play session
    /// that reopens the last fight stores its bitwise complement, so that the body does not resume when that fight ends.
    pub pending_call: FieldId,
    /// The index of the encounter whose creatures and map are present.
    pub current_encounter: FieldId,
    /// The number of fights that have started.
    pub fight_count: FieldId,
    /// The total number of rounds in the fights before the current one.
    pub earlier_rounds: FieldId,
}

impl AdventureStats {
    /// The name of `earlier_rounds`, without the prefix.
    pub const EARLIER_ROUNDS: &str = "earlier_rounds";
}

/// The synthetic stat and the formula of one of the later values of `initiative`.
#[derive(Clone, Copy, Debug)]
pub struct TieBreaker {
    pub formula: RoutineId,
    pub field: FieldId,
}

/// No identifier starts with this, so a synthetic stat is private and cannot collide with a declared one.
const SYNTHETIC_PREFIX: &str = "_#";

/// Returns the full name of the synthetic stat `name`.
pub fn to_synthetic_name(name: &str) -> String {
    format!("{SYNTHETIC_PREFIX}{name}")
}

/// Returns whether `name` is that of a stat from [`Program::add_synthetic_stat`].
pub fn is_synthetic_name(name: &str) -> bool {
    name.starts_with(SYNTHETIC_PREFIX)
}

impl Field {
    pub fn is_synthetic(&self) -> bool {
        is_synthetic_name(&self.decl.name)
    }
}

impl Encounter {
    /// Iterates over the members of the sides, then those of the waves.
    pub fn iter_members(&self) -> impl Iterator<Item = &SideMember> + Clone {
        self.sides.iter().flat_map(|side| &side.members).chain(self.waves.iter().flat_map(|wave| &wave.members))
    }

    /// Like [`Self::iter_members`], with the name of the side that each member joins.
    pub fn iter_members_with_sides(&self) -> impl Iterator<Item = (&str, &SideMember)> {
        let sides = self.sides.iter().map(|side| (&side.name, &side.members));
        let lists = sides.chain(self.waves.iter().map(|wave| (&wave.side, &wave.members)));
        lists.flat_map(|(side, members)| members.iter().map(move |member| (side.as_str(), member)))
    }
}

impl Program {
    /// Adds a stat that only generated code accesses, and whose initial word is 0. Like any stat, it is part of
    /// snapshots and of the states of exact odds. Saved fights store it by `name`, which must therefore never change.
    pub fn add_synthetic_stat(&mut self, owner: Option<KindId>, name: &str, ty: Type) -> FieldId {
        let name = to_synthetic_name(name);
        let category = FieldCategory::Stat { default: RoutineId::NO_DEFAULT };
        let field = FieldId::push_item(self, Field { decl: DeclInfo::new_built_in(&name), owner, ty, category });
        if let Some(owner) = owner {
            self[owner].members.insert(name, Symbol::Field(field));
        }
        field
    }

    /// Returns the first adventure, or else the first encounter.
    pub fn get_default_encounter(&self) -> Option<EncounterId> {
        EncounterId::iter_all(self).find(|&id| self[id].adventure.is_some()).or(EncounterId::iter_all(self).next())
    }

    /// Returns the distinct encounters that the adventure `id` can play, in source order, or `id` itself if it is not
    /// an adventure.
    pub fn list_fights(&self, id: EncounterId) -> Vec<EncounterId> {
        match &self[id].adventure {
            Some(adventure) => adventure.calls.iter().copied().collect::<indexmap::IndexSet<_>>().into_iter().collect(),
            None => vec![id],
        }
    }

    /// Iterates over the side members and wave members of every fight of `id`.
    pub fn iter_all_members(&self, id: EncounterId) -> impl Iterator<Item = &SideMember> + Clone {
        self.list_fights(id).into_iter().flat_map(|fight| self[fight].iter_members())
    }

    /// Iterates over the legend entry of each square of every fight of `id`.
    pub fn iter_square_entries(&self, id: EncounterId) -> impl Iterator<Item = EntryId> {
        let maps = self.list_fights(id).into_iter().filter_map(|fight| self[fight].map.as_ref());
        maps.flat_map(|map| &map.squares).map(|&(_, entry)| entry)
    }

    /// Returns the functions that playing `id` calls directly: the body of an adventure, and each fight's round limit,
    /// wave schedules and copy counts.
    pub fn list_encounter_functions(&self, id: EncounterId) -> Vec<FunctionId> {
        let mut functions: Vec<FunctionId> = self[id].adventure.iter().map(|adventure| adventure.function).collect();
        for fight in self.list_fights(id).into_iter().map(|fight| &self[fight]) {
            functions.extend(fight.rounds);
            functions.extend(fight.waves.iter().flat_map(|wave| wave.schedule.iter_functions()));
            functions.extend(
                fight.iter_members().filter_map(|member| {
                    if let Placement::Copies(count) = member.placement { Some(count) } else { None }
                }),
            );
        }
        functions
    }

    /// Returns whether `id` is an adventure or has waves, so that creatures join after the start.
    pub fn has_later_arrivals(&self, id: EncounterId) -> bool {
        self[id].adventure.is_some() || !self[id].waves.is_empty()
    }
}
