//! Assigns state offsets to classes, fields and named creatures.

use std::collections::BTreeMap;

use heck::ToSnakeCase;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Scenario;
use super::reachability::Reachability;
use crate::bytecode::{Class, Layout, UNINITIALIZED, global, header};
use crate::program::*;
use crate::value::Heap;

/// The maximum size of a fixed cast whose sides are compiled as constants.
const MAX_STATIC_CAST_SIZE: usize = 12;

/// Compile-time knowledge of creature addresses, in addition to the [`Layout`].
#[derive(Debug, Default)]
pub struct StaticAddresses {
    pub classes: FxHashMap<(KindId, Option<EntryId>), u32>,
    /// For each class that has exactly one instance, that creature.
    pub singletons: Vec<Option<i64>>,
    /// For each class, whether its creatures can be on a side.
    pub can_join_side: Vec<bool>,
    /// The class of each creature at a fixed offset.
    pub class_by_offset: FxHashMap<i64, u32>,
    /// The creatures of each side, if the cast is small and fixed.
    pub sides: Option<Vec<Vec<i64>>>,
}

/// Returns the layout, the static addresses, and the state before the cast is created.
pub fn compute_layout(
    program: &Program,
    scenario: &Scenario,
    reachability: &Reachability,
    heap: &mut Heap,
) -> (Layout, StaticAddresses, Vec<i64>) {
    let sides = scenario.encounter.map_or(&[][..], |encounter| &program[encounter].sides);
    let mut layout = Layout {
        side_names: sides.iter().map(|side| heap.alloc_text(&side.name).unwrap_or_default()).collect(),
        draw_text: heap.alloc_text("draw").unwrap_or_default(),
        global_count: global::ACTIVE_COUNTS + sides.len() as u32,
        has_fixed_cast: !reachability.cast_can_change && !scenario.resumes,
        ..Layout::default()
    };
    let sizes = assign_field_offsets(program, scenario, reachability, &mut layout);
    let mut addresses = StaticAddresses::default();
    let counters = create_classes(program, scenario, reachability, &sizes, &mut layout, &mut addresses);

    let mut state = vec![0; layout.global_count as usize];
    let is_square = |entry: &EntryId| program.is_subkind(program[*entry].kind, KindId::SQUARE);
    // A resumed fight may contain entries that this scenario never references.
    let fixed_entries = EntryId::iter_all(program)
        .filter(|entry| reachability.instantiated_entries.contains(entry) || scenario.resumes && !is_square(entry));
    for entry in fixed_entries {
        let Some(&class) = addresses.classes.get(&(program[entry].kind, Some(entry))) else { continue };
        let creature = state.len();
        state.extend(&layout.classes[class as usize].initial_words);
        state[global::CREATURE_COUNT as usize] += 1;
        state[creature + header::INDEX as usize] = state[global::CREATURE_COUNT as usize];
        layout.entry_offsets.insert(entry, creature as u32);
        addresses.class_by_offset.insert(creature as i64, class);
        if !scenario.resumes && !reachability.templates[&(program[entry].kind, Some(entry))].has_copies {
            addresses.singletons[class as usize] = Some(creature as i64);
        }
        // The entry itself is number 1, so its first copy is number 2.
        if let Some(&counter) = counters
            .get(&layout.classes[class as usize].id_prefix)
            .filter(|_| reachability.instantiated_entries.contains(&entry))
        {
            state[counter as usize] = 1;
        }
    }

    let members = || scenario.encounter.into_iter().flat_map(|id| program.iter_all_members(id));
    members().for_each(|member| {
        addresses.can_join_side[addresses.classes[&(program[member.entry].kind, Some(member.entry))] as usize] = true
    });
    if layout.has_fixed_cast && members().count() <= MAX_STATIC_CAST_SIZE {
        let get_singleton = |member: &SideMember| {
            addresses.singletons[addresses.classes[&(program[member.entry].kind, Some(member.entry))] as usize]
        };
        addresses.sides = sides.iter().map(|side| side.members.iter().map(get_singleton).collect()).collect();
    }
    (layout, addresses, state)
}

/// Assigns the offsets of conditions and fields in `layout`. Returns the size in words of a creature of each kind.
fn assign_field_offsets(
    program: &Program,
    scenario: &Scenario,
    reachability: &Reachability,
    layout: &mut Layout,
) -> Vec<u32> {
    let mut first_field_offset = header::SIZE;
    for condition in ConditionId::iter_all(program) {
        let gained = scenario.resumes || reachability.gained_conditions.contains(&condition);
        layout.condition_offsets.push(gained.then_some(first_field_offset));
        first_field_offset += u32::from(gained);
    }
    layout.field_offsets = vec![None; program.fields.len()];
    for (field, offset) in [
        (FieldId::NAME, header::NAME),
        (FieldId::OUT, header::OUT),
        (FieldId::INITIATIVE, header::INITIATIVE),
        (FieldId::ACTED, header::ACTED),
        (FieldId::ROUND, global::ROUND),
    ] {
        layout.field_offsets[field.index()] = Some(offset);
    }
    let watched: FxHashSet<Trigger> = program.handlers.iter().map(|handler| handler.trigger).collect();
    let count_words = |field: FieldId| {
        let has_storage = scenario.narrated || watched.contains(&Trigger::Field(field));
        match program[field].category {
            FieldCategory::Stat { .. } => 1,
            FieldCategory::Pool { .. } => 2,
            FieldCategory::Every { .. } => 2 * u32::from(has_storage),
            FieldCategory::When { .. } => has_storage.into(),
        }
    };
    let mut assign_offsets = |holder: Option<KindId>, mut next_offset: u32| {
        for field in program.get_fields(holder) {
            let word_count = count_words(field);
            // A base kind's fields come first, so their offsets do not depend on which kind is processed first.
            match layout.field_offsets[field.index()] {
                Some(offset) if offset < next_offset => {}
                _ if word_count == 0 => {}
                _ => {
                    layout.field_offsets[field.index()] = Some(next_offset);
                    next_offset += word_count;
                }
            }
        }
        next_offset
    };
    let globals = assign_offsets(None, layout.global_count);
    let mut sizes = vec![0; program.kinds.len()];
    program.iter_declared_kinds().for_each(|kind| sizes[kind.index()] = assign_offsets(Some(kind), first_field_offset));
    layout.global_count = globals;

    // A field has one offset in every kind, so a trait's follows the fields so far of each composite that has it.
    let mut holders_by_field: BTreeMap<FieldId, Vec<KindId>> = BTreeMap::new();
    let kinds: FxHashSet<KindId> =
        list_templates(program, scenario, reachability).into_iter().map(|(kind, _)| kind).collect();
    for kind in kinds.into_iter().filter(|&kind| program[kind].category == KindCategory::Composite) {
        sizes[kind.index()] = sizes[program.get_declared_kind(kind).index()];
        for symbol in program[kind].members.values() {
            if let Symbol::Field(field) = *symbol {
                holders_by_field.entry(field).or_default().push(kind);
            }
        }
    }
    for (field, holders) in holders_by_field.into_iter().filter(|&(field, _)| count_words(field) > 0) {
        let offset = holders.iter().map(|kind| sizes[kind.index()]).max().unwrap_or_default();
        layout.field_offsets[field.index()] = Some(offset);
        holders.iter().for_each(|kind| sizes[kind.index()] = offset + count_words(field));
    }
    sizes
}

/// Returns the kind and entry of each class. A resumed fight that does not list its own may contain any.
fn list_templates(
    program: &Program,
    scenario: &Scenario,
    reachability: &Reachability,
) -> Vec<(KindId, Option<EntryId>)> {
    if !scenario.resumes || scenario.resumed_templates.is_some() {
        return reachability.templates.keys().copied().collect();
    }
    let kinds = program.iter_declared_kinds().map(|kind| (program.get_instance_kind(kind), None));
    let entries = EntryId::iter_all(program).map(|entry| (program[entry].kind, Some(entry)));
    kinds
        .chain(entries)
        .chain(program.trait_spawns.iter().copied())
        .collect::<super::InternTable<_>>()
        .into_iter()
        .collect()
}

/// Creates the classes in `layout`, ordered so that each kind's classes are contiguous. Returns the offset of the copy
/// counter of each id prefix that has one.
fn create_classes(
    program: &Program,
    scenario: &Scenario,
    reachability: &Reachability,
    sizes: &[u32],
    layout: &mut Layout,
    addresses: &mut StaticAddresses,
) -> FxHashMap<String, u32> {
    let mut templates: BTreeMap<KindId, Vec<Option<EntryId>>> = BTreeMap::new();
    for (kind, entry) in list_templates(program, scenario, reachability) {
        templates.entry(kind).or_default().push(entry);
    }
    let entry_prefixes = list_entry_prefixes(program);
    let kind_names = program.iter_declared_kinds().map(|kind| program[kind].decl.name.to_snake_case());
    let kind_prefixes: FxHashMap<KindId, String> =
        program.iter_declared_kinds().zip(disambiguate_names(kind_names)).collect();
    let mut reserved_numbers: FxHashMap<&str, Vec<i64>> = FxHashMap::default();
    for (id_prefix, number) in entry_prefixes.iter().filter_map(|id_prefix| id_prefix.rsplit_once('_')) {
        reserved_numbers.entry(id_prefix).or_default().extend(number.parse::<i64>());
    }

    // Sorting by lineage is a preorder traversal: each kind directly precedes its subkinds.
    let mut kinds: Vec<KindId> = KindId::iter_all(program).collect();
    kinds.sort_by_cached_key(|&kind| {
        program.iter_ancestors(kind).collect::<Vec<_>>().into_iter().rev().collect::<Vec<_>>()
    });
    layout.kind_classes = vec![0..0; kinds.len()];
    let mut counters: FxHashMap<String, u32> = FxHashMap::default();
    for kind in kinds {
        let start = layout.classes.len() as u32;
        for entry in templates.remove(&kind).unwrap_or_default() {
            let template = reachability.templates.get(&(kind, entry));
            let id_prefix =
                entry.map_or(&kind_prefixes[&program.get_declared_kind(kind)], |entry| &entry_prefixes[entry.index()]);
            let copied = !program.is_subkind(kind, KindId::SQUARE)
                && (scenario.resumes || template.is_some_and(|template| template.has_copies));
            let counter = copied.then(|| {
                *counters.entry(id_prefix.clone()).or_insert_with(|| {
                    layout.global_count += 1;
                    layout.global_count - 1
                })
            });
            let initializer_fields: Vec<FieldId> = match template {
                Some(template) if !scenario.resumes => template.initializer_fields.iter().copied().collect(),
                _ => program.get_fields(Some(kind)),
            };
            let mut initial_words = vec![0; sizes[kind.index()] as usize];
            initial_words[header::CLASS as usize] = layout.classes.len() as i64;
            initial_words[header::SIDE as usize] = header::NOT_CREATED;
            // FNV-1a, which unlike the standard hashers is stable across platforms and versions.
            let hash = id_prefix
                .bytes()
                .fold(0xcbf2_9ce4_8422_2325, |hash: u64, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3));
            initial_words[header::STREAM_KEY as usize] = hash as i64;
            initializer_fields
                .iter()
                .filter_map(|&field| get_initializer_offset(program, layout, field))
                .for_each(|offset| initial_words[offset as usize] = UNINITIALIZED);
            addresses.classes.insert((kind, entry), layout.classes.len() as u32);
            addresses.singletons.push(None);
            addresses.can_join_side.push(copied);
            layout.classes.push(Class {
                kind,
                entry,
                label: entry.map_or(id_prefix, |entry| &program[entry].label).clone(),
                counter_offset: counter,
                reserved_numbers: reserved_numbers.get(id_prefix.as_str()).cloned().unwrap_or_default(),
                id_prefix: id_prefix.clone(),
                initializer_fields,
                initial_words,
                map_signature: Vec::new(),
                equivalence_key: Vec::new(),
            });
        }
        layout.kind_classes[kind.index()].start = start;
        program
            .iter_ancestors(kind)
            .for_each(|kind| layout.kind_classes[kind.index()].end = layout.classes.len() as u32);
    }
    assign_trait_classes(program, layout);
    counters
}

/// Gives each trait the smallest class range that covers its composites, and each narrowed kind the range of its base.
fn assign_trait_classes(program: &Program, layout: &mut Layout) {
    for (class, index) in layout.classes.iter().zip(0..) {
        for applied in &program[class.kind].traits {
            let range = &mut layout.kind_classes[applied.id.index()];
            *range = if range.start == range.end { index } else { range.start }..index + 1;
        }
    }
    for kind in KindId::iter_all(program).filter(|&kind| program[kind].category == KindCategory::Narrowed) {
        layout.kind_classes[kind.index()] = layout.kind_classes[program.get_declared_kind(kind).index()].clone();
    }
}

/// Returns the offset at which the creating code stores its value for `field`: a stat's value or a pool's size. Returns
/// `None` for a threshold.
pub fn get_initializer_offset(program: &Program, layout: &Layout, field: FieldId) -> Option<u32> {
    match program[field].category {
        FieldCategory::Stat { .. } => layout.get_field_offset(field),
        FieldCategory::Pool { .. } => Some(layout.get_field_offset(field)? + 1),
        _ => None,
    }
}

/// Returns the id prefix of each entry.
pub fn list_entry_prefixes(program: &Program) -> Vec<String> {
    disambiguate_names(program.entries.iter().map(|entry| entry.decl.name.clone()))
}

/// Returns `names`, with a `#N` suffix on each name that a later one shadows.
fn disambiguate_names(names: impl DoubleEndedIterator<Item = String>) -> Vec<String> {
    let mut uses: FxHashMap<String, usize> = FxHashMap::default();
    let mut prefixes: Vec<String> = (names.rev())
        .map(|name| match uses.entry(name.clone()).and_modify(|count| *count += 1).or_default() {
            0 => name,
            count => format!("{name}#{count}"),
        })
        .collect();
    prefixes.reverse();
    prefixes
}
