//! Compiles cast creation: the encounter's fields, the map, the entries and the sides.

use super::Compiler;
use super::builder::Destination;
use super::chunks::ChunkRequest;
use super::dependencies::ReadSet;
use super::iteration::{ItemStream, NO_UNROLL};
use super::numbers::Predicate;
use super::operand::Operand;
use crate::bytecode::{Op, header};
use crate::program::*;
use crate::value::Operation;
use rustc_hash::FxHashSet;

/// One initialization that runs before the sides are populated.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum InitTask {
    Global(FieldId),
    Entry(EntryId),
}

impl Compiler<'_, '_> {
    /// Compiles the chunk that creates the cast. For a resumed fight, it creates only the missing entries and
    /// recomputes all formulas. An adventure starts with the map and the named creatures of its first call.
    pub fn compile_cast_creation(&mut self) {
        let program = self.program;
        let fights = self.scenario.encounter.map_or(Vec::new(), |id| program.list_fights(id));
        let encounter = fights.first().map(|&id| &program[id]);
        let members = || fights.iter().flat_map(|&id| program[id].iter_members());
        let entries = self.reachability.instantiated_entries.iter().copied();
        if self.scenario.resumes {
            let side_entries: FxHashSet<EntryId> = members().map(|member| member.entry).collect();
            for task in self
                .sort_init_tasks(entries.filter(|entry| !side_entries.contains(entry)).map(InitTask::Entry).collect())
            {
                let InitTask::Entry(entry) = task else { continue };
                let creature = self.compile_entry_ref(entry);
                let side = self.emit_load(Some(creature), header::SIDE);
                self.compile_when(Predicate::new_equal(side, Operand::from_constant(header::NOT_CREATED)), |this| {
                    this.compile_entry_creation(entry);
                    this.recompute_for_new_creature(creature);
                });
            }
            return self.recompute_all_formulas();
        }

        self.emit_op(Op::SuppressEvents { suppressed: true });
        self.scope.flags.is_initializing = true;
        let globals = self
            .formulas
            .get_holder(None)
            .order
            .iter()
            .copied()
            .filter(|&field| field != FieldId::ROUND && !program[field].is_synthetic());
        let mut tasks =
            self.sort_init_tasks(globals.map(InitTask::Global).chain(entries.map(InitTask::Entry)).collect());
        let first_entry = tasks.iter().position(|task| matches!(task, InitTask::Entry(_))).unwrap_or(tasks.len());
        let remaining_tasks = tasks.split_off(first_entry);
        tasks.into_iter().for_each(|task| self.compile_init_task(task));
        if let (Some(adventure), Some(first)) = (self.get_adventure(), fights.first()) {
            let offset = self.get_field_offset(adventure.stats.current_encounter);
            self.emit_store(None, offset, Operand::from_constant(first.0.into()));
        }
        if let Some(map) = encounter.and_then(|encounter| encounter.map.as_ref()) {
            self.compile_square_creation(map);
        }
        self.compile_initial_positions(&fights);
        remaining_tasks.into_iter().for_each(|task| self.compile_init_task(task));
        if let Some(encounter) = encounter {
            let includes_copies = self.get_adventure().is_none();
            self.compile_side_population(encounter, |member| includes_copies || member.is_original());
        }
        self.scope.flags.is_initializing = false;
        if !self.formulas.foreign.is_empty() {
            self.emit_chunk_call(ChunkRequest::Fixpoint, &[]);
        }
        self.emit_op(Op::SuppressEvents { suppressed: false });
    }

    /// Compiles the first position of each named creature that a map of `fights` places. Only the map of the first
    /// fight exists yet, so a creature of a later fight waits on a retired square.
    fn compile_initial_positions(&mut self, fights: &[EncounterId]) {
        let (program, mut placed_entries) = (self.program, FxHashSet::default());
        for (fight_index, encounter) in fights.iter().map(|&id| &program[id]).enumerate() {
            for member in encounter.iter_members() {
                let (Placement::OnSquares { position_field, squares, is_copied: false, .. }, Some(map)) =
                    (&member.placement, &encounter.map)
                else {
                    continue;
                };
                if !placed_entries.insert(member.entry) {
                    continue;
                }
                let (creature, index) =
                    (self.compile_entry_ref(member.entry), Operand::from_constant(squares[0].into()));
                let square = if fight_index == 0 {
                    self.compile_square_lookup(map, index)
                } else {
                    let (class, (x, y)) = (
                        self.get_entry_class(map.squares[squares[0] as usize].1),
                        self.compile_coordinates(map, index),
                    );
                    self.compile_creation(
                        class,
                        &[(FieldId::X, x), (FieldId::Y, y)],
                        Operand::from_constant(header::RETIRED),
                    )
                };
                self.emit_store(Some(creature), self.get_field_offset(*position_field), square);
            }
        }
    }

    fn compile_init_task(&mut self, task: InitTask) {
        match task {
            InitTask::Global(field) => self.compile_derived_field_init(None, None, field),
            InitTask::Entry(entry)
                if self.scenario.has_optional_observers && self.reachability.observer_entries.contains(&entry) =>
            {
                let creature = self.compile_entry_ref(entry);
                let rank = self.emit_load(Some(creature), header::RANK);
                let is_omitted = Predicate::new_equal(rank, Operand::from_constant(header::OMITTED));
                self.compile_when(is_omitted.to_negated(), |this| this.compile_entry_creation(entry));
            }
            InitTask::Entry(entry) => self.compile_entry_creation(entry),
        }
    }

    /// Sorts `tasks` topologically by their read dependencies, otherwise preserving their order.
    fn sort_init_tasks(&self, tasks: Vec<InitTask>) -> Vec<InitTask> {
        let mut pending: FxHashSet<InitTask> = tasks.iter().copied().collect();
        let mut ordered = Vec::new();
        tasks.into_iter().for_each(|task| self.schedule_init_task(task, &mut pending, &mut ordered));
        ordered
    }

    /// Appends `task` to `ordered` after its dependencies (depth-first search), if it is still in `pending`.
    fn schedule_init_task(&self, task: InitTask, pending: &mut FxHashSet<InitTask>, ordered: &mut Vec<InitTask>) {
        if !pending.remove(&task) {
            return;
        }
        let reads = self.get_task_reads(task);
        let fields =
            || reads.iter().flat_map(|reads| reads.own.iter().chain(&reads.foreign)).filter_map(|cell| cell.as_field());
        let mut prerequisites: Vec<InitTask> =
            fields().filter(|&field| self.program[field].owner.is_none()).map(InitTask::Global).collect();
        // An entry that is only referenced, such as a leader, need not be created first.
        let mut foreign = reads.iter().flat_map(|reads| &reads.foreign);
        if foreign.any(|cell| cell.as_field().is_none_or(|field| self.program[field].owner.is_some())) {
            prerequisites.extend(reads.iter().flat_map(|reads| &reads.entries).copied().map(InitTask::Entry));
        }
        prerequisites.into_iter().for_each(|task| self.schedule_init_task(task, pending, ordered));
        ordered.push(task);
    }

    /// Returns the read sets of the initializers, defaults and requirements that `task` runs.
    fn get_task_reads(&self, task: InitTask) -> Vec<std::borrow::Cow<'_, ReadSet>> {
        use std::borrow::Cow;
        let entry = match task {
            InitTask::Global(field) => {
                return vec![Cow::Borrowed(&self.formulas.get_holder(None).initializer_reads[&field])];
            }
            InitTask::Entry(entry) => entry,
        };
        let (kind, values) = (self.program[entry].kind, self.settings.get_entry_values(Some(entry)));
        let requirements = self.program.iter_requirements(kind);
        let explicit_reads =
            self.formulas.collect_reads(Some(kind), values.iter().map(|&(_, value)| value).chain(requirements));
        let defaults = self.formulas.get_holder(Some(kind)).initializer_reads.iter();
        let defaults = defaults.filter(|&(&field, _)| {
            field != FieldId::OUT && self.settings.get_entry_value(Some(entry), field).is_none()
        });
        defaults.map(|(_, reads)| Cow::Borrowed(reads)).chain([Cow::Owned(explicit_reads)]).collect()
    }

    /// Compiles the initialization of `entry` at its fixed offset, on no side.
    fn compile_entry_creation(&mut self, entry: EntryId) {
        let creature = self.compile_entry_ref(entry);
        // An entry that only a measure references uses its own random stream, so that measuring a fight does not change
        // it.
        let uses_own_stream =
            self.scenario.plays && !self.scenario.resumes && self.reachability.observer_entries.contains(&entry);
        if uses_own_stream {
            self.emit_set_turn(creature);
        }
        self.with_entry_span(entry, |this| {
            this.emit_chunk_call(ChunkRequest::InitCreature(this.get_entry_class(entry)), &[creature])
        });
        if uses_own_stream {
            self.emit_set_turn(Operand::ZERO);
        }
        self.emit_set_side(creature, Operand::from_constant(header::NO_SIDE));
    }

    /// Compiles `body` so that its run-time errors point at the declaration of `entry`.
    fn with_entry_span<T>(&mut self, entry: EntryId, body: impl FnOnce(&mut Self) -> T) -> T {
        let span = self.program[entry].decl.span.filter(|_| self.scope.function.is_none()).or(self.scope.span);
        let outer = (std::mem::replace(&mut self.scope.span, span), self.scope.location.take());
        let result = body(self);
        (self.scope.span, self.scope.location) = outer;
        result
    }

    /// Compiles a loop that creates each square of `map` in row-major order.
    pub fn compile_square_creation(&mut self, map: &Map) {
        let classes: Vec<Operand> =
            map.squares.iter().map(|&(_, entry)| Operand::from_constant(self.get_entry_class(entry).into())).collect();
        let legend: super::InternTable<EntryId> = map.squares.iter().map(|&(_, entry)| entry).collect();
        let (classes, index) = (self.compile_list(&classes), self.create_variable(Operand::ZERO));
        self.compile_for_each(&ItemStream::from_list(classes), NO_UNROLL, |this, class, _| {
            let (x, y) = this.compile_coordinates(map, index);
            for &entry in &legend {
                let entry_class = this.get_entry_class(entry);
                this.compile_when(Predicate::new_equal(class, Operand::from_constant(entry_class.into())), |this| {
                    this.with_entry_span(entry, |this| {
                        this.compile_creation(
                            entry_class,
                            &[(FieldId::X, x), (FieldId::Y, y)],
                            Operand::from_constant(header::ON_MAP),
                        )
                    });
                });
            }
            let next = this.compile_add(index, Operand::from_constant(1));
            this.emit_move(index, next);
        });
    }

    /// Compiles the one-based column and row of the square with the row-major `index`.
    fn compile_coordinates(&mut self, map: &Map, index: Operand) -> (Operand, Operand) {
        let (width, one) = (Operand::from_constant(map.width.into()), Operand::from_constant(1));
        let (column, row) =
            (self.compile_operation(Operation::Mod, index, width), self.compile_divide(index, width, false));
        (self.compile_add(column, one), self.compile_add(row, one))
    }

    /// Compiles a lookup of the square with the row-major `index`.
    fn compile_square_lookup(&mut self, map: &Map, index: Operand) -> Operand {
        let (x, y) = self.compile_coordinates(map, index);
        let (x, y) = (self.materialize_slot(x), self.materialize_slot(y));
        self.emit_with_result(|dst| Op::GetSquare { dst, x, y })
    }

    /// Compiles the arrival of each member of the sides of `encounter` that satisfies `predicate`.
    pub fn compile_side_population(&mut self, encounter: &Encounter, predicate: impl Fn(&SideMember) -> bool) {
        for side in &encounter.sides {
            let side_index = self.get_side_index(&side.name);
            for member in side.members.iter().filter(|member| predicate(member)) {
                self.compile_member_arrival(encounter, member, side_index);
            }
        }
    }

    /// Compiles code that adds `member` of `encounter` to the side at `side_index`, as itself or as new copies.
    pub fn compile_member_arrival(&mut self, encounter: &Encounter, member: &SideMember, side_index: u32) {
        let (side, class) = (Operand::from_constant(side_index.into()), self.get_entry_class(member.entry));
        let store_group = |this: &mut Self, creature: Operand| {
            if let Some(field) = this.program.initiative_group {
                this.emit_store(
                    Some(creature),
                    this.get_field_offset(field),
                    Operand::from_constant(member.initiative_group),
                );
            }
        };
        (self.scope.span, self.scope.location) = (Some(member.span), None);
        match (&member.placement, &encounter.map) {
            (Placement::Copies(count), _) => {
                self.scope.rule = format!("number of {}", self.program[member.entry].label).into();
                let count = self.compile_direct_call(*count, None, &[], Destination::Value);
                (self.scope.rule, self.scope.location) = (Default::default(), None);
                let count = self.materialize_word(count);
                let copies = self.create_range_stream(Operand::from_constant(1), count);
                self.compile_for_each(&copies, NO_UNROLL, |this, _, _| {
                    let creature = this.compile_creation(class, &[], side);
                    store_group(this, creature);
                });
            }
            (Placement::OnSquares { position_field: at, squares, is_copied: true, .. }, Some(map)) => {
                let squares = self.compile_list(
                    &squares.iter().map(|&square| Operand::from_constant(square.into())).collect::<Vec<_>>(),
                );
                self.compile_for_each(&ItemStream::from_list(squares), NO_UNROLL, |this, index, _| {
                    let square = this.compile_square_lookup(map, index);
                    let creature = this.compile_creation(class, &[(*at, square)], side);
                    store_group(this, creature);
                });
            }
            (placement, map) => {
                let creature = self.compile_entry_ref(member.entry);
                // A play session may have added the creature before its wave.
                let has_later_arrivals = self.scenario.encounter.is_some_and(|id| self.program.has_later_arrivals(id));
                let no_side = Operand::from_constant(header::NO_SIDE);
                let current_side =
                    if has_later_arrivals { self.emit_load(Some(creature), header::SIDE) } else { no_side };
                self.compile_when(Predicate::new_equal(current_side, no_side), |this| {
                    if has_later_arrivals
                        && let (Placement::OnSquares { position_field: at, squares, .. }, Some(map)) = (placement, map)
                    {
                        let square = this.compile_square_lookup(map, Operand::from_constant(squares[0].into()));
                        this.emit_store(Some(creature), this.get_field_offset(*at), square);
                    }
                    this.emit_set_side(creature, side);
                    store_group(this, creature);
                });
            }
        }
        (self.scope.span, self.scope.location) = (None, None);
    }
}
