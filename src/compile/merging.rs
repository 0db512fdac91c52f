//! Control-flow merges in the specialized tier (phi insertion).
//!
//! Each forward jump records the promoted variables, the known stats and the value that it carries. When its label is bound, the values
//! of all edges are merged part by part, so that what they share stays known. The parts that differ get registers, which
//! a stub on each edge fills.

use std::rc::Rc;

use super::Compiler;
use super::builder::Label;
use super::fractions::{MAX_STATIC_DENOMINATOR, split_fraction};
use super::known_stats::KnownStat;
use super::numbers::can_overflow;
use super::operand::{CheckParts, Operand, Val};
use super::variables::Variable;
use super::virtual_lists::Segment;
use crate::bytecode::Slot;

/// Records that differ in more fields than this are allocated instead of merged.
const MAX_MERGED_FIELDS: usize = 10;
/// Longer lists are allocated instead of merged.
const MAX_MERGED_ITEMS: usize = 4;

/// One incoming path of a label.
#[derive(Clone, Debug)]
pub struct Edge {
    /// The index of the op that jumps, or `None` for the path that falls through.
    pub op_index: Option<usize>,
    pub variables: Rc<Vec<Variable>>,
    pub known_stats: Rc<Vec<KnownStat>>,
    pub value: Val,
}

/// The value on each edge. It is `None` for a part of a list item that is absent on that edge.
type Sources<'a> = &'a [Option<Val>];

/// Applies `convert` to each source that is present. Returns `None` if it fails for any.
fn try_map_sources<T>(sources: Sources<'_>, mut convert: impl FnMut(Val) -> Option<T>) -> Option<Vec<Option<T>>> {
    sources.iter().map(|source| source.map_or(Some(None), |source| convert(source).map(Some))).collect()
}

impl Compiler<'_, '_> {
    /// Merges the edges of `label`, which is about to be bound, and emits their stubs. Returns the merged value.
    pub fn merge_edges(&mut self, label: Label) -> Val {
        let Some(mut edges) = self.builder.edges.remove(&label) else { return Val::NOTHING };
        let mut variables = self.builder.variables.clone();
        if !self.builder.is_unreachable {
            edges.push(Edge {
                op_index: None,
                variables: variables.clone(),
                known_stats: self.builder.known_stats.clone(),
                value: Val::NOTHING,
            });
        }
        let known_stats = edges.iter().map(|edge| edge.known_stats.clone()).reduce(|mut common, other| {
            if !Rc::ptr_eq(&common, &other) && !common.is_empty() {
                Rc::make_mut(&mut common).retain(|stat| other.contains(stat));
            }
            common
        });
        let mut changed_indices = Vec::new();
        if !edges.iter().all(|edge| Rc::ptr_eq(&edge.variables, &variables)) {
            for index in 0..variables.len() {
                let home = variables[index].home;
                let get_value = |edge: &Edge| edge.variables.get(index).filter(|it| it.home == home).map(|it| it.value);
                let sources: Vec<Option<Val>> = edges.iter().map(get_value).collect();
                // A variable that some edge lacks was declared after that jump, and is not read after the label.
                if !sources.contains(&None) {
                    let merged = self.merge_values(&sources, Some(home));
                    changed_indices.extend(sources.iter().any(|&source| source != Some(merged)).then_some(index));
                    if merged != variables[index].value {
                        Rc::make_mut(&mut variables)[index].value = merged;
                    }
                }
            }
        }
        let value = self.merge_values(&edges.iter().map(|edge| Some(edge.value)).collect::<Vec<_>>(), None);
        if !changed_indices.is_empty() || edges.iter().any(|edge| edge.value != value) {
            // The latest edge is first, so that its stub directly follows it.
            for edge in edges.iter().rev() {
                self.emit_stub(edge, label, |this| {
                    this.emit_transfer(value, Some(edge.value));
                    for &index in &changed_indices {
                        this.emit_transfer(variables[index].value, Some(edge.variables[index].value));
                    }
                });
            }
            self.builder.edges.remove(&label);
        }
        (self.builder.variables, self.builder.known_stats) = (variables, known_stats.unwrap_or_default());
        value
    }

    /// Inserts the ops of `emit_transfers` on `edge`, which leads to `label`.
    fn emit_stub(&mut self, edge: &Edge, label: Label, emit_transfers: impl FnOnce(&mut Self)) {
        let start = self.get_current_pc();
        self.builder.is_unreachable = false;
        emit_transfers(self);
        match edge.op_index {
            Some(_) if self.get_current_pc() == start => self.builder.is_unreachable = true,
            Some(op_index) => {
                let stub = self.create_label();
                self.builder.labels[stub.0.to_index()] = (start, true);
                self.builder.ops[op_index].get_target_mut().into_iter().for_each(|to| *to = stub.0);
                self.emit_jump(label);
            }
            None => self.emit_jump(label),
        }
    }

    /// Returns a value that can hold each of `sources`, without emitting ops. A variable passes its register as `home`.
    fn merge_values(&mut self, sources: Sources<'_>, home: Option<Slot>) -> Val {
        let Some(&first) = sources.iter().flatten().next() else { return Val::NOTHING };
        if sources.iter().all(|&source| source == Some(first)) {
            return first;
        }
        let decomposed = match sources.iter().flatten().find(|source| !matches!(source, Val::Word(_))) {
            Some(Val::Check(_)) => self.merge_checks(sources),
            Some(Val::Dice(..)) => self.merge_dice(sources),
            Some(Val::Ratio(..)) => self.merge_ratios(sources),
            Some(&Val::Record(index)) => self.merge_records(sources, self.virtual_records[index].fields.len()),
            // A list variable usually keeps its value on the common path, which then needs no move.
            Some(Val::List(_)) if home.is_none() => self.merge_lists(sources),
            _ => None,
        };
        decomposed.unwrap_or_else(|| {
            let mut to_word = |source| match source {
                Val::Word(word) | Val::KnownList(word, _) => word,
                _ => self.create_placeholder(),
            };
            let words: Vec<Option<Operand>> = sources.iter().map(|source| source.map(&mut to_word)).collect();
            self.merge_words(&words, home).into()
        })
    }

    /// Returns an operand that stands for a word that a stub has yet to compute.
    fn create_placeholder(&mut self) -> Operand {
        Operand::new(self.allocate_register())
    }

    fn merge_words(&mut self, sources: &[Option<Operand>], home: Option<Slot>) -> Operand {
        let union = sources.iter().flatten().copied().reduce(|a, b| Operand {
            low: a.low.min(b.low),
            high: a.high.max(b.high),
            is_volatile: a.is_volatile || b.is_volatile,
            classes: a.classes.zip(b.classes).map(|(a, b)| (a.0.min(b.0), a.1.max(b.1))),
            ..a
        });
        let union = union.unwrap_or(Operand::ZERO);
        // A register that is kept must be defined on every edge, or its live range would span the whole fight loop.
        let is_shared = sources.iter().all(|source| source.zip(sources[0]).is_some_and(|(a, b)| a.is_same_word(b)));
        if is_shared || union.as_constant().is_some() {
            return union;
        }
        let slot = home.unwrap_or_else(|| self.allocate_register());
        Operand { slot, addend: 0, is_volatile: home.is_some(), ..union }
    }

    /// Merges the word that `select` takes from each of `sources`.
    fn merge_parts<T>(&mut self, sources: &[Option<T>], select: impl Fn(&T) -> Operand) -> Operand {
        self.merge_words(&sources.iter().map(|source| source.as_ref().map(&select)).collect::<Vec<_>>(), None)
    }

    fn merge_checks(&mut self, sources: Sources<'_>) -> Option<Val> {
        let checks = try_map_sources(sources, |source| match source {
            Val::Check(parts) => Some(parts),
            _ => Some(CheckParts::from_words(false, |_| self.create_placeholder())),
        })?;
        let select_word = |index| self.merge_parts(&checks, |check| check.into_words()[index as usize]);
        Some(Val::Check(CheckParts::from_words(false, select_word)))
    }

    fn merge_dice(&mut self, sources: Sources<'_>) -> Option<Val> {
        let parts = try_map_sources(sources, |source| Some(self.split_dice(source)))?;
        Some(Val::Dice(self.merge_parts(&parts, |part| part.0), self.merge_parts(&parts, |part| part.1)))
    }

    /// Merges fractions over their least common denominator.
    fn merge_ratios(&mut self, sources: Sources<'_>) -> Option<Val> {
        let ratios = try_map_sources(sources, split_fraction)?;
        let common_denominator = ratios.iter().flatten().try_fold(1, |common: i64, &(_, denominator)| {
            Some(num_integer::lcm(common, denominator)).filter(|&common| common <= MAX_STATIC_DENOMINATOR)
        })?;
        let numerators = try_map_sources(sources, |source| {
            let (numerator, denominator) = split_fraction(source)?;
            let factor = common_denominator / denominator;
            if can_overflow(numerator, Operand::from_constant(factor), |a, b| a * b) {
                return None;
            }
            let scaled = self.create_placeholder().with_bounds(numerator.low * factor, numerator.high * factor);
            Some(if factor == 1 { numerator } else { scaled })
        })?;
        Some(Val::Ratio(self.merge_words(&numerators, None), common_denominator))
    }

    fn merge_records(&mut self, sources: Sources<'_>, field_count: usize) -> Option<Val> {
        let bases = try_map_sources(sources, |source| self.get_record_base(source));
        let mut field_sources = Vec::new();
        for index in 0..field_count {
            let is_set =
                |&source: &Val| matches!(source, Val::Record(id) if self.virtual_records[id].fields[index].is_some());
            if bases.is_none() || sources.iter().flatten().any(is_set) {
                let peek =
                    |source| Some(self.peek_field(source, index).unwrap_or_else(|| self.create_placeholder().into()));
                field_sources.push((index, try_map_sources(sources, peek)?));
            }
        }
        let is_varying = |values: &[Option<Val>]| {
            values.iter().flatten().any(|&value| Some(&value) != values.iter().flatten().next())
                || values.contains(&None) && values.iter().flatten().any(|&value| !self.is_constant_value(value))
        };
        if field_sources.iter().filter(|(_, values)| is_varying(values)).count() > MAX_MERGED_FIELDS {
            return None;
        }
        let mut fields = vec![None; field_count];
        for (index, values) in field_sources {
            fields[index] = Some(self.merge_values(&values, None));
        }
        let base = bases.map(|bases| self.merge_words(&bases, None));
        Some(self.push_record(base, fields))
    }

    /// Merges lists position by position. An item that some edges lack becomes conditional.
    fn merge_lists(&mut self, sources: Sources<'_>) -> Option<Val> {
        let lists = try_map_sources(sources, |source| self.get_known_items(source))?;
        let length = lists.iter().flatten().map(Vec::len).max().filter(|&length| length <= MAX_MERGED_ITEMS)?;
        let merge_position = |position: usize| {
            let get_flag = |items: &Vec<(Val, Operand)>| items.get(position).map_or(Operand::TRUE, |item| item.1);
            let values: Vec<Option<Val>> = lists.iter().map(|items| Some(items.as_ref()?.get(position)?.0)).collect();
            Segment::Item { is_absent: self.merge_parts(&lists, get_flag), value: self.merge_values(&values, None) }
        };
        let segments = (0..length).map(merge_position).collect();
        Some(self.push_list(segments))
    }

    /// Emits the moves that give `target`, a result of `merge_values`, the value of `source`, or zeros if it is `None`.
    fn emit_transfer(&mut self, target: Val, source: Option<Val>) {
        if source == Some(target) {
            return;
        }
        match target {
            Val::Word(word) if word.as_constant().is_none() => {
                let source = source.map_or(Operand::ZERO, |source| self.materialize_word(source));
                if !source.is_same_word(word) {
                    self.emit_move(word, source);
                }
            }
            Val::Check(parts) => {
                let words = source.map(|source| self.split_check(source).into_words());
                for (index, word) in parts.into_words().into_iter().enumerate() {
                    self.emit_transfer(word.into(), words.as_ref().map(|words| words[index].into()));
                }
            }
            Val::Dice(dice, addend) => {
                let parts = source.map(|source| self.split_dice(source));
                self.emit_transfer(dice.into(), parts.map(|parts| parts.0.into()));
                self.emit_transfer(addend.into(), parts.map(|parts| parts.1.into()));
            }
            Val::Ratio(numerator, common_denominator) => {
                let scaled = source.and_then(split_fraction).map(|(source, denominator)| {
                    self.compile_multiply(source, Operand::from_constant(common_denominator / denominator)).into()
                });
                self.emit_transfer(numerator.into(), scaled);
            }
            Val::Record(index) => {
                let record = self.virtual_records[index].clone();
                if let Some(base) = record.base {
                    self.emit_transfer(
                        base.into(),
                        source.and_then(|source| self.get_record_base(source)).map(Val::Word),
                    );
                }
                for (index, field) in record.fields.iter().enumerate() {
                    if let Some(field) = *field {
                        let value = source.map(|source| self.compile_record_field(source, index));
                        self.emit_transfer(field, value);
                    }
                }
            }
            Val::List(_) => {
                let items = source.and_then(|source| self.get_known_items(source)).unwrap_or_default();
                for (position, (value, is_absent)) in self.get_known_items(target).into_iter().flatten().enumerate() {
                    let item = items.get(position);
                    self.emit_transfer(is_absent.into(), Some(item.map_or(Operand::TRUE, |item| item.1).into()));
                    self.emit_transfer(value, item.map(|item| item.0));
                }
            }
            _ => {}
        }
    }
}
