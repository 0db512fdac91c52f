//! The chunk under construction: op emission, labels, reachability and control-flow joins.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::Compiler;
use super::known_stats::KnownStat;
use super::merging::Edge;
use super::operand::{Operand, Val};
use super::variables::Variable;
use crate::bytecode::{CatchKind, DebugLocation, DiceEffect, EventTemplate, ExceptionHandler, Loop, Op, Pc, Slot};
use crate::diagnostic::format_thousands;
use crate::limits;
use crate::value::RuntimeError;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Label(pub Pc);

/// The ops of the chunk being compiled. Jumps hold label indices until `resolve_and_optimize` replaces them with pcs.
#[derive(Debug, Default)]
pub struct ChunkBuilder {
    pub ops: Vec<Op>,
    pub locations: Vec<u32>,
    /// For each label, its pc and whether any op jumps to it.
    pub labels: Vec<(Pc, bool)>,
    pub exception_handlers: Vec<ExceptionHandler>,
    pub loops: Vec<Loop>,
    /// Whether the current position is unreachable, in which case emitted ops are discarded.
    pub is_unreachable: bool,
    /// The compiler's `expression_count` when this chunk was started.
    pub start_expression_count: usize,
    /// Whether the ops are compiled only to test whether a value is constant, and will be discarded.
    pub is_speculative: bool,
    /// The promoted variables in scope, with their values at the current position.
    pub variables: Rc<Vec<Variable>>,
    pub known_stats: Rc<Vec<KnownStat>>,
    /// In the specialized tier, the jumps to each unbound label.
    pub edges: FxHashMap<Label, Vec<Edge>>,
}

/// The context in which an expression is compiled: for its effects, for its value or as a branch condition.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Destination {
    #[default]
    Discard,
    Value,
    /// Jump to the label if the `Bool` equals this flag; otherwise fall through.
    Jump(bool, Label),
}

/// A control-flow merge whose incoming paths each supply a value, like a phi node.
#[derive(Clone, Copy, Debug, Default)]
pub struct JoinPoint {
    pub destination: Destination,
    end_label: Option<Label>,
    value: Option<Operand>,
}

impl JoinPoint {
    pub fn new(destination: Destination) -> Self {
        Self { destination, ..Self::default() }
    }
}

impl Compiler<'_, '_> {
    pub fn allocate_register(&mut self) -> Slot {
        self.slot_values.push(0);
        self.is_constant.push(false);
        Slot(self.slot_values.len() as u32 - 1)
    }

    /// Returns the index of the debug location of the current expression, creating it on first use.
    pub fn get_current_location(&mut self) -> u32 {
        let scope = &mut self.scope;
        *scope.location.get_or_insert_with(|| {
            self.locations.push(DebugLocation {
                span: scope.span,
                rule: scope.rule.clone(),
                caller: scope.caller,
                action_depth: scope.action_depth,
            });
            self.locations.len() as u32 - 1
        })
    }

    /// Appends `op` at the current debug location, unless the position is unreachable.
    pub fn emit_op(&mut self, op: Op) {
        if self.builder.is_unreachable {
            return;
        }
        if let Some(label) = op.get_jump_target() {
            self.builder.labels[label.to_index()].1 = true;
            if self.is_specialized_tier() {
                self.record_edge(Label(label), Val::NOTHING);
            }
        }
        if matches!(op.get_effects().dice, DiceEffect::CalleeRolls | DiceEffect::HookRolls) {
            self.forget_all_stats();
        }
        let location = self.get_current_location();
        self.builder.ops.push(op);
        self.builder.locations.push(location);
        self.builder.is_unreachable = !op.can_fall_through();
    }

    /// Records that the next op jumps to `label` with `value`, unless that is already recorded.
    fn record_edge(&mut self, label: Label, value: Val) {
        let (op_index, edges) = (Some(self.builder.ops.len()), self.builder.edges.entry(label).or_default());
        if edges.last().is_none_or(|edge| edge.op_index != op_index) {
            edges.push(Edge {
                op_index,
                variables: self.builder.variables.clone(),
                known_stats: self.builder.known_stats.clone(),
                value,
            });
        }
    }

    /// Allocates a register, emits `build_op(register)`, and returns the register as an operand.
    pub fn emit_with_result(&mut self, build_op: impl FnOnce(Slot) -> Op) -> Operand {
        let dst = self.allocate_register();
        self.emit_op(build_op(dst));
        Operand::new(dst)
    }

    /// Returns the chunk-relative pc of the next op to be emitted.
    pub fn get_current_pc(&self) -> Pc {
        Pc::from_index(self.builder.ops.len())
    }

    pub fn create_label(&mut self) -> Label {
        self.builder.labels.push((Pc(0), false));
        Label(Pc::from_index(self.builder.labels.len() - 1))
    }

    /// Returns whether an emitted op jumps to `label`.
    pub fn is_label_used(&self, label: Label) -> bool {
        self.builder.labels[label.0.to_index()].1
    }

    /// Binds `label` to the current pc, which becomes reachable if an op jumps to `label`.
    pub fn bind_label(&mut self, label: Label) {
        self.bind_label_with_value(label);
    }

    /// Binds `label`, and returns the merged value of its recorded edges.
    fn bind_label_with_value(&mut self, label: Label) -> Val {
        let value = if self.builder.edges.is_empty() { Val::NOTHING } else { self.merge_edges(label) };
        self.builder.labels[label.0.to_index()].0 = self.get_current_pc();
        self.builder.is_unreachable &= !self.is_label_used(label);
        value
    }

    pub fn emit_jump(&mut self, label: Label) {
        self.emit_op(Op::Jump { to: label.0 });
    }

    /// Emits an op that raises `error` at run time.
    #[expect(clippy::boxed_local, reason = "run-time errors are always constructed boxed")]
    pub fn emit_error(&mut self, error: Box<RuntimeError>) {
        self.errors.push(*error);
        self.emit_op(Op::Fail { error: self.errors.len() as u32 - 1 });
    }

    /// If the program exceeds `limits::OPERATIONS`, emits a run-time error in place of the remaining code.
    pub fn enforce_op_limit(&mut self) {
        if self.ops.len() + self.builder.ops.len() > limits::OPERATIONS && !self.builder.is_unreachable {
            let limit = format_thousands(limits::OPERATIONS);
            self.emit_error(
                RuntimeError::from_limit_message(format!(
                    "these rules come to more than the limit of {limit} operations"
                ))
                .with_help("use fewer kinds and entries in one encounter; `4 of goblin` costs no more than one"),
            );
        }
    }

    /// Pushes `operands` and emits an `EmitEvent` op for the template, whether or not the scenario narrates.
    pub fn emit_event_op(&mut self, note: EventTemplate, operands: &[Operand]) {
        self.emit_pushes(operands);
        self.event_templates.push(note);
        self.emit_op(Op::EmitEvent { template: self.event_templates.len() as u32 - 1 });
    }

    /// Emits an event op for `template` with `operands`, only if the scenario narrates.
    pub fn emit_narration(&mut self, template: EventTemplate, operands: &[Operand]) {
        if self.scenario.narrated {
            self.emit_event_op(template, operands);
        }
    }

    /// Compiles `guard` and then `body`. `body` is skipped if `guard` jumps to the label that it receives.
    pub fn compile_guarded(&mut self, guard: impl FnOnce(&mut Self, Label), body: impl FnOnce(&mut Self)) {
        let skip = self.create_label();
        guard(self, skip);
        if !self.builder.is_unreachable {
            body(self);
        }
        self.bind_label(skip);
    }

    /// Compiles `body`, with `handler` as the code that runs if `body` raises an error of `kind`.
    pub fn compile_try_catch(
        &mut self,
        kind: CatchKind,
        body: impl FnOnce(&mut Self),
        handler: impl FnOnce(&mut Self),
    ) {
        let start = self.get_current_pc();
        body(self);
        let (ops, done) = (start..self.get_current_pc(), self.create_label());
        if !ops.is_empty() {
            self.emit_jump(done);
            self.builder.exception_handlers.push(ExceptionHandler { ops, kind, target: self.get_current_pc() });
            self.builder.is_unreachable = false;
            self.forget_all_stats();
            handler(self);
            self.bind_label(done);
        }
    }

    /// Compiles a bottom-tested loop around `body`. `build_latch` receives the head's label and returns the op that
    /// jumps back to it. `counter` is the loop's progress counter.
    pub fn compile_loop(&mut self, counter: Slot, body: impl FnOnce(&mut Self), build_latch: impl FnOnce(Pc) -> Op) {
        self.forget_all_stats();
        self.compile_read_only_loop(counter, body, build_latch);
    }

    /// The same as [`Compiler::compile_loop`], but the known stats stay known, so `body` must assign none of them.
    pub fn compile_read_only_loop(
        &mut self,
        counter: Slot,
        body: impl FnOnce(&mut Self),
        build_latch: impl FnOnce(Pc) -> Op,
    ) {
        if self.builder.is_unreachable {
            return;
        }
        let (head, latch) = (self.create_label(), self.create_label());
        self.emit_jump(latch);
        let start = self.get_current_pc();
        self.builder.is_unreachable = false;
        self.bind_label(head);
        body(self);
        self.bind_label(latch);
        self.emit_op(build_latch(head.0));
        self.builder.loops.push(Loop { ops: start..self.get_current_pc(), counter });
    }

    /// Ends one incoming path of `join`: moves `value` to the join's register if a value is required, and jumps to its
    /// end.
    pub fn jump_to_join(&mut self, join: &mut JoinPoint, value: Val) {
        if self.builder.is_unreachable {
            return;
        }
        let end = *join.end_label.get_or_insert_with(|| self.create_label());
        if join.destination == Destination::Value && self.is_specialized_tier() {
            self.record_edge(end, value);
        } else if join.destination == Destination::Value {
            let word = self.materialize_word(value);
            let joined =
                join.value.unwrap_or_else(|| Operand::new(self.allocate_register()).with_bounds(word.low, word.high));
            self.emit_move(joined, word);
            join.value = Some(Operand { low: joined.low.min(word.low), high: joined.high.max(word.high), ..joined });
        }
        self.emit_jump(end);
    }

    /// Ends the last incoming path of `join` with `last_value`, and returns the merged value.
    pub fn finish_join(&mut self, mut join: JoinPoint, last_value: Val) -> Val {
        let Some(end) = join.end_label else { return last_value };
        self.jump_to_join(&mut join, last_value);
        let merged = self.bind_label_with_value(end);
        join.value.map_or(merged, Val::Word)
    }
}
