//! Compiles calls: version selection, default arguments, hooks and inlining.

use std::sync::Arc;

use super::builder::{ChunkBuilder, Destination, JoinPoint, Label};
use super::chunks::ChunkRequest;
use super::hotness::CallContext;
use super::operand::{Operand, Val};
use super::{Compiler, Scenario};
use crate::bytecode::{EventTemplate, Op};
use crate::program::*;
use crate::source::Span;

/// A call that is not inlined gets a chunk for its receiver's class if code of this size would be hot there.
const CLASS_CHUNK_SIZE: usize = 24;
/// The maximum number of classes or kinds for which specialized code is generated.
pub const MAX_SPECIALIZATIONS: usize = 48;

/// A resolved version of a routine, with the hooks that wrap it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct CallTarget {
    pub function: FunctionId,
    hooks: Vec<HookId>,
    /// Whether narration reports the call as an action.
    is_action: bool,
}

impl CallTarget {
    /// Creates a target for `function` without hooks or an action event.
    pub fn from_function(function: FunctionId) -> Self {
        Self { function, hooks: Vec::new(), is_action: false }
    }
}

/// The compilation flags that a callee inherits from its caller.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct CallFlags {
    /// Whether matched table rows are omitted from narration, as in a formula.
    pub suppresses_rows: bool,
    /// Whether a creature is being initialized, so that other creatures may not be created yet.
    pub is_initializing: bool,
    /// Whether the code is in a `chance` or an `average`, so that only the outcome enumerator runs it.
    pub is_in_average: bool,
}

/// The compilation state of the current function body.
#[derive(Clone, Debug, Default)]
pub struct Scope {
    pub function: Option<FunctionId>,
    pub receiver: Option<Operand>,
    pub locals: Vec<Val>,
    pub return_join: JoinPoint,
    /// The `break` and `continue` labels of each enclosing loop.
    pub loops: Vec<(Label, Label)>,
    pub flags: CallFlags,
    /// The creature being initialized, which may be read although it is incomplete.
    pub initializing_creature: Option<Operand>,
    /// Whether execution continues with the next statement after one that ends the encounter.
    pub continues_after_end: bool,
    /// This function, and those into which it is being inlined.
    pub inline_stack: Vec<FunctionId>,
    pub context: CallContext,

    pub rule: Arc<str>,
    pub span: Option<Span>,
    pub caller: Option<u32>,
    pub action_depth: u32,
    /// The cached debug location for `rule`, `span`, `caller` and `action_depth`.
    pub location: Option<u32>,
}

/// The explicit arguments of a call, each with its parameter index.
pub type Arguments = Vec<(usize, Val)>;

impl Compiler<'_, '_> {
    /// Compiles the receiver and the arguments of `call` from left to right, and returns them.
    pub fn compile_arguments(&mut self, call: &Call) -> (Option<Operand>, Arguments) {
        let mut values = self
            .compile_values(call.receiver.as_deref().into_iter().chain(call.arguments.iter().map(|(_, value)| value)));
        let receiver = call.receiver.as_ref().map(|_| self.materialize_word(values.remove(0)));
        (receiver, call.arguments.iter().map(|&(index, _)| index).zip(values).collect())
    }

    /// Compiles a call expression for `destination`.
    pub fn compile_call(&mut self, call: &Call, destination: Destination) -> Val {
        let (receiver, arguments) = self.compile_arguments(call);
        match call.callee {
            Callee::Function(function) => {
                self.compile_target_call(&CallTarget::from_function(function), receiver, arguments, destination)
            }
            Callee::Routine(routine) => self.compile_routine_call(routine, receiver, &arguments, destination),
        }
    }

    /// Compiles a call of `function`, without version dispatch. `arguments` beyond its parameter count are ignored.
    pub fn compile_direct_call(
        &mut self,
        function: FunctionId,
        receiver: Option<Operand>,
        arguments: &[Operand],
        destination: Destination,
    ) -> Val {
        let parameter_count = self.program[function].parameters.len();
        self.compile_target_call(
            &CallTarget::from_function(function),
            receiver,
            arguments.iter().map(|&word| Val::Word(word)).enumerate().take(parameter_count).collect(),
            destination,
        )
    }

    /// Compiles a call of the version of `routine` for the kind of `receiver`. If there is no such version, the result
    /// is 0 or false.
    pub fn compile_routine_call(
        &mut self,
        routine: RoutineId,
        receiver: Option<Operand>,
        arguments: &Arguments,
        destination: Destination,
    ) -> Val {
        let versions = &self.program[routine].versions;
        let Some(creature) =
            receiver.filter(|&creature| versions.len() > MAX_SPECIALIZATIONS && self.has_many_kinds(creature))
        else {
            return self.compile_version_dispatch(routine, receiver, arguments, destination);
        };
        // With this many versions, the dispatch is compiled once as a chunk instead of at each call site.
        let (argument_indices, words) = self.lower_arguments(receiver, arguments.clone());
        let request = ChunkRequest::Dispatch {
            routine,
            classes: creature.get_class_range(),
            argument_indices,
            flags: self.scope.flags,
        };
        let result = self.emit_chunk_call(request, &words);
        self.apply_destination(result.into(), destination)
    }

    /// Returns the parameter indices of `arguments`, and the operands to pass to a chunk, receiver first.
    fn lower_arguments(&mut self, receiver: Option<Operand>, arguments: Arguments) -> (Vec<usize>, Vec<Operand>) {
        let (argument_indices, values): (Vec<usize>, Vec<Val>) = arguments.into_iter().unzip();
        (
            argument_indices,
            receiver.into_iter().chain(values.into_iter().map(|value| self.materialize_word(value))).collect(),
        )
    }

    /// The same as [`Compiler::compile_routine_call`], but always emits the dispatch inline.
    pub fn compile_version_dispatch(
        &mut self,
        routine: RoutineId,
        receiver: Option<Operand>,
        arguments: &Arguments,
        destination: Destination,
    ) -> Val {
        let program = self.program;
        let target = |kind: Option<KindId>| {
            let applies_to_kind = |hook: &HookId| {
                program[*hook].receiver.zip(kind).is_none_or(|(hooked, kind)| program.is_subkind(kind, hooked))
            };
            let hooks = program[routine].hooks.iter().copied().filter(applies_to_kind).collect();
            let function = program.resolve_version(routine, kind)?;
            // An internal action without parameters is only a point to override, so it has nothing to narrate.
            let is_silent = program[routine].decl.is_internal() && program[function].parameters.is_empty();
            let is_action = program[routine].category == RoutineCategory::Action && !is_silent;
            Some(CallTarget { function, hooks, is_action })
        };
        let compile_arm = |this: &mut Self, target: &Option<CallTarget>, receiver| match target {
            Some(target) => this.compile_target_call(target, receiver, arguments.clone(), destination),
            None => this.apply_destination(Val::NOTHING, destination),
        };
        match receiver.map(|creature| (creature, self.find_split_classes(routine, creature))) {
            Some((creature, classes)) if !classes.is_empty() => {
                self.dispatch_with_split_classes(creature, &classes, destination, target, compile_arm)
            }
            _ => self.dispatch_on_kind(receiver, destination, target, compile_arm),
        }
    }

    /// Compiles a call of the formula `routine` on `holder`, with row narration suppressed.
    pub fn compile_formula(&mut self, routine: RoutineId, holder: Option<Operand>, destination: Destination) -> Val {
        self.with_rows_suppressed(|this| this.compile_routine_call(routine, holder, &Vec::new(), destination))
    }

    /// Runs `body` with the narration of table rows suppressed.
    pub fn with_rows_suppressed<T>(&mut self, body: impl FnOnce(&mut Self) -> T) -> T {
        let previous = std::mem::replace(&mut self.scope.flags.suppresses_rows, true);
        let result = body(self);
        self.scope.flags.suppresses_rows = previous;
        result
    }

    /// Compiles a call of `target`, either inline or as a call of a chunk specialized for the receiver's classes.
    pub fn compile_target_call(
        &mut self,
        target: &CallTarget,
        receiver: Option<Operand>,
        mut arguments: Arguments,
        destination: Destination,
    ) -> Val {
        let function = &self.program[target.function];
        // The class range of a trait includes classes without it, whose versions may lack a parameter that it adds.
        arguments.retain(|&(index, _)| index < function.parameters.len());
        let receiver = receiver.zip(function.owner).map(|(receiver, owner)| match self.scope.function {
            // A trait calls `base` on its own class range, which is wider than that of a subkind beneath it.
            Some(caller) if self.program.trait_instances.contains(&caller) => {
                self.narrow_classes(receiver, self.layout.kind_classes[owner.index()].clone())
            }
            _ => receiver,
        });
        if self.should_inline(target.function, receiver) {
            return self.inline_call(target, receiver, arguments, destination, false);
        }
        let context = self.find_callee_context(target.function, receiver);
        let is_cold = self.is_profile_guided() && !self.is_hot(&context, CLASS_CHUNK_SIZE);
        let classes = receiver.zip(function.owner).map(|(receiver, owner)| match receiver.get_class_range() {
            single_class
                if single_class.len() == 1
                    && !is_cold
                    && self.should_specialize()
                    && self.layout.classes.len() <= MAX_SPECIALIZATIONS =>
            {
                single_class
            }
            _ => self.layout.kind_classes[owner.index()].clone(),
        });
        let (argument_indices, words) = self.lower_arguments(receiver, arguments);
        let request =
            ChunkRequest::Function { target: target.clone(), classes, argument_indices, flags: self.scope.flags };
        self.add_chunk_context(&request, &context);
        let result = self.emit_chunk_call(request, &words);
        self.apply_destination(self.refine_by_type(result.into(), &function.result), destination)
    }

    /// Replaces the current scope with a new one for the function `id`, and returns the previous scope for the caller
    /// to restore.
    pub fn enter_function_scope(&mut self, id: FunctionId, receiver: Option<Operand>) -> Scope {
        let function = &self.program[id];
        let scope = Scope {
            function: Some(id),
            receiver,
            locals: vec![Val::NOTHING; function.locals.len().max(function.parameters.len())],
            flags: self.scope.flags,
            initializing_creature: self.scope.initializing_creature,
            inline_stack: self.scope.inline_stack.iter().copied().chain([id]).collect(),
            context: self.find_callee_context(id, receiver),
            rule: self.get_rule_name(function),
            span: function.decl.span.or(Some(function.body.span)),
            caller: Some(self.get_current_location()),
            action_depth: self.scope.action_depth,
            ..Scope::default()
        };
        std::mem::replace(&mut self.scope, scope)
    }

    /// Compiles `target` inline: argument binding, defaults, `before` hooks, the body and `after` hooks. With
    /// `is_script`, its statements continue after an `end`.
    pub fn inline_call(
        &mut self,
        target: &CallTarget,
        receiver: Option<Operand>,
        arguments: Arguments,
        destination: Destination,
        is_script: bool,
    ) -> Val {
        let function = &self.program[target.function];
        let (before, after): (Vec<HookId>, _) =
            target.hooks.iter().partition(|&&hook| self.program[hook].role == HookRole::Before);
        let has_side_effects = function.effect == Effect::Mutates || !target.hooks.is_empty();
        let receiver =
            receiver.map(|receiver| if has_side_effects { self.snapshot_operand(receiver) } else { receiver });
        let body_destination = match destination {
            _ if function.result == Type::Nothing => Destination::Discard,
            _ if !after.is_empty() => Destination::Value,
            _ => destination,
        };
        let (outer, outer_variable_count) =
            (self.enter_function_scope(target.function, receiver), self.builder.variables.len());
        (self.scope.return_join, self.scope.continues_after_end) = (JoinPoint::new(body_destination), is_script);

        for &(index, value) in &arguments {
            self.scope.locals[index] = if has_side_effects { self.snapshot_value(value) } else { value };
        }
        if target.is_action && self.scenario.narrated {
            let mut argument_indices: Vec<usize> = arguments.iter().map(|&(index, _)| index).collect();
            argument_indices.sort_unstable();
            let mut words = vec![receiver.unwrap_or(Operand::ZERO)];
            words.extend(argument_indices.iter().map(|&index| self.materialize_word(self.scope.locals[index])));
            self.emit_event_op(EventTemplate::Action { function: target.function, argument_indices }, &words);
            (self.scope.action_depth, self.scope.location) = (self.scope.action_depth + 1, None);
        }
        for (index, parameter) in function.parameters.iter().enumerate() {
            if let Some(default) = parameter
                .default
                .as_ref()
                .filter(|_| arguments.iter().all(|&(argument_indices, _)| argument_indices != index))
            {
                let value = self.compile_value(default);
                self.scope.locals[index] = self.snapshot_value(value);
            }
        }
        for hook in before {
            let hook_variables = self.scope.locals[..self.program[hook].variables.len()].to_vec();
            let updated = self.compile_wrapper_hook(hook, &hook_variables);
            self.scope.locals[..hook_variables.len()].copy_from_slice(&updated);
        }
        let parameter_values = self.scope.locals[..function.parameters.len()].to_vec();
        for (index, &value) in parameter_values
            .iter()
            .enumerate()
            .filter(|&(index, _)| function.locals.get(index).is_some_and(|local| local.is_assigned))
        {
            self.scope.locals[index] = self.declare_local(value);
        }

        let body_value = if body_destination == Destination::Discard {
            self.compile_statement(&function.body)
        } else {
            self.compile_expr(&function.body, body_destination)
        };
        self.release_variables(outer_variable_count);
        let mut value = self.finish_join(self.scope.return_join, body_value);
        for &hook in &after {
            let has_result = function.result != Type::Nothing;
            let parameters = &parameter_values[..self.program[hook].variables.len() - usize::from(has_result)];
            let hook_variables: Vec<Val> = parameters.iter().copied().chain(has_result.then_some(value)).collect();
            value =
                self.compile_wrapper_hook(hook, &hook_variables).pop().filter(|_| has_result).unwrap_or(Val::NOTHING);
        }
        self.scope = outer;
        if body_destination == destination { value } else { self.apply_destination(value, destination) }
    }

    /// Returns the name of `function` for errors and narration. An entry's initializer is named after the field and
    /// creature being initialized.
    fn get_rule_name(&self, function: &Function) -> Arc<str> {
        if self.scope.flags.is_initializing && self.scope.function.is_none() && !self.scope.rule.is_empty() {
            self.scope.rule.clone()
        } else {
            function.decl.name.as_str().into()
        }
    }

    /// Emits a call of a hook with `variables`, and returns its value. Also registers the hook's host bindings as entry
    /// points.
    pub fn compile_hook_call(&mut self, hook: HookId, variables: &[Val]) -> Operand {
        if let Some(function) = self.get_lowered_hook(hook).filter(|_| self.program[hook].role == HookRole::Body) {
            let (target, arguments) = (CallTarget::from_function(function), variables.iter().copied().enumerate());
            let value = self.compile_target_call(&target, self.scope.receiver, arguments.collect(), Destination::Value);
            return self.materialize_word(value);
        }
        for binding in &self.program[hook].bindings {
            let owner = self.program[binding.function].owner;
            if !self.builder.is_speculative
                && !self.builder.is_unreachable
                && owner.is_none_or(|kind| !self.layout.kind_classes[kind.index()].is_empty())
            {
                let chunk = self.request_chunk(ChunkRequest::Callback(binding.function));
                self.entry_points.insert(binding.function, chunk);
            }
        }
        let receiver = self.program[hook].receiver.map(|_| self.scope.receiver.unwrap_or(Operand::ZERO));
        let words: Vec<Operand> =
            receiver.into_iter().chain(variables.iter().map(|&value| self.materialize_word(value))).collect();
        self.emit_pushes(&words);
        self.emit_with_result(|dst| Op::CallHook { dst, hook })
    }

    /// Emits a call of a `before` or `after` hook, and returns the values of `variables` after it. A trait's hook is
    /// skipped for a receiver without the trait.
    fn compile_wrapper_hook(&mut self, hook: HookId, variables: &[Val]) -> Vec<Val> {
        let trait_id = self.program[hook].receiver.filter(|&id| self.program.is_trait(id));
        let Some((trait_id, receiver)) = trait_id.zip(self.scope.receiver) else {
            return self.emit_wrapper_hook(hook, variables);
        };
        let results: Vec<Operand> = variables.iter().map(|&value| self.create_variable(value)).collect();
        let has_trait = self.compile_trait_test(receiver, trait_id);
        self.compile_when(has_trait, |this| {
            let updated = this.emit_wrapper_hook(hook, variables);
            results.iter().zip(updated).for_each(|(&result, value)| this.emit_move(result, value));
        });
        results.into_iter().map(Val::from).collect()
    }

    /// Returns the function to compile in place of a call of `hook` in Rhai. Only simulations and exact odds use it.
    fn get_lowered_hook(&self, hook: HookId) -> Option<FunctionId> {
        let Scenario { narrated, plays, for_odds, .. } = *self.scenario;
        self.program[hook].lowered_function.filter(|_| !narrated && (plays || for_odds))
    }

    /// Inlines the lowered `function` of a `before` or `after` hook, and returns the values of `variables` after it.
    fn inline_wrapper_hook(&mut self, function: FunctionId, variables: &[Val]) -> Vec<Val> {
        let (outer, outer_variable_count) =
            (self.enter_function_scope(function, self.scope.receiver), self.builder.variables.len());
        // The profiling tier inlines it too, so its calls are recorded as those of the hooked function.
        self.scope.context = outer.context.clone();
        variables.iter().zip(0..).for_each(|(&value, index)| self.bind_local(LocalId(index), value));
        self.compile_statement(&self.program[function].body);
        self.finish_join(self.scope.return_join, Val::NOTHING);
        let mut locals = std::mem::replace(&mut self.scope, outer).locals;
        locals.truncate(variables.len());
        let values = locals.into_iter().map(|value| self.snapshot_value(value)).collect();
        self.release_variables(outer_variable_count);
        values
    }

    fn emit_wrapper_hook(&mut self, hook: HookId, variables: &[Val]) -> Vec<Val> {
        if let Some(function) = self.get_lowered_hook(hook).filter(|&function| self.can_nest_inline(function)) {
            return self.inline_wrapper_hook(function, variables);
        }
        self.compile_hook_call(hook, variables);
        let mut updated: Vec<Val> =
            variables.iter().map(|_| self.emit_with_result(|dst| Op::Pop { dst }).into()).collect();
        updated.reverse();
        updated
    }

    /// Compiles `body` speculatively and discards its ops. Returns its value if it folds to a constant without needing
    /// run-time computation.
    pub fn try_evaluate_constant(&mut self, body: impl FnOnce(&mut Self) -> Val) -> Option<i64> {
        let builder = std::mem::replace(
            &mut self.builder,
            ChunkBuilder {
                start_expression_count: self.expression_count,
                is_speculative: true,
                ..ChunkBuilder::default()
            },
        );
        let scope = std::mem::replace(
            &mut self.scope,
            Scope { flags: CallFlags { suppresses_rows: true, ..CallFlags::default() }, ..Scope::default() },
        );
        let (expression_count, location_count) = (self.expression_count, self.locations.len());
        let value = body(self);
        let word = self
            .materialize_word(value)
            .as_constant()
            .filter(|_| self.builder.ops.iter().all(|op| matches!(op, Op::Jump { .. } | Op::Move { .. })));
        (self.builder, self.scope, self.expression_count) = (builder, scope, expression_count);
        self.locations.truncate(location_count);
        word
    }
}

/// Returns the number of expression nodes in `expr`.
pub fn count_nodes(expr: &Expr) -> usize {
    let mut size = 0;
    expr.visit_preorder(&mut |_| size += 1);
    size
}
