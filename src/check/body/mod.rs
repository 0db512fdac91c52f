//! Type-checks function bodies: converts AST expressions to typed expressions.

mod assign;
mod branches;
mod calls;
mod construct;
mod convert;
mod coverage;
mod creatures;
mod dice;
mod expr;
mod frame;
mod functions;
mod lists;
mod members;
mod names;
mod narrow;
mod operators;
mod patterns;
mod rows;
mod statements;
mod unknown;

pub use frame::FunctionContext;
pub use functions::reduce_balanced;

use super::checker::{Checker, make_error};
use super::infer::InferenceSlot;
use super::task::{BodySource, FunctionRole, ParameterDecl, ParameterSource, ResultSpec, Task, make_placeholder};
use crate::diagnostic::Code;
use crate::program::*;
use crate::source::Span;
use crate::syntax::{self, StatementKind};

/// What the context of an expression requires of it (bidirectional type checking).
#[derive(Clone, Copy)]
enum Expectation<'w> {
    /// Statement position: any value is discarded.
    Discard,
    /// A value is allowed but not required.
    Optional,
    /// A value of any type. The type hint, if any, only disambiguates choice words.
    Value(Option<&'w Type>),
    /// A value coercible to this type. The string names the context in messages, such as "`hp`".
    Coerce(&'w Type, &'w str),
}

impl<'w> Expectation<'w> {
    /// Returns the expected or hinted type, if any.
    fn get_type_hint(self) -> Option<&'w Type> {
        match self {
            Self::Value(hint) => hint,
            Self::Coerce(ty, _) => Some(ty),
            Self::Discard | Self::Optional => None,
        }
    }
}

/// Creates an application of the built-in `function` to `arguments`, with result type `ty`.
fn make_built_in(function: BuiltIn, arguments: impl Into<Vec<Expr>>, ty: Type, span: Span) -> Expr {
    Expr::new(ExprKind::BuiltIn(function, arguments.into()), ty, span)
}

/// Creates a block of type `Never` from `parts`, one of which diverges or has an error.
fn make_diverging_block(parts: impl Into<Vec<Expr>>, span: Span) -> Expr {
    Expr::new(ExprKind::Block(parts.into()), Type::Never, span)
}

/// Wraps `dice` in `roll(…)`.
fn make_roll(dice: Expr) -> Expr {
    let span = dice.span;
    make_built_in(BuiltIn::Roll, [dice], Type::Number, span)
}

impl Checker<'_> {
    /// Calls `run` in a new context for `function` with its parameters bound, then restores the previous context.
    fn with_function_context<T>(&mut self, function: FunctionId, task: &Task, run: impl FnOnce(&mut Self) -> T) -> T {
        let frame = FunctionContext::new(function, self.program[function].owner, task);
        let outer = std::mem::replace(&mut self.frame, frame);
        self.bind_parameters(function, task);
        let result = run(self);
        self.frame = outer;
        result
    }

    /// Resolves the parameter types and defaults of `function`, without checking its body.
    pub fn check_signature(&mut self, function: FunctionId, task: &Task) {
        self.with_function_context(function, task, |_| ());
    }

    /// Infers the result type of `function` by joining the types of its body and its `return` values.
    pub fn infer_body_type(&mut self, function: FunctionId, task: &Task) -> Type {
        self.resolve_signature(function);
        self.with_function_context(function, task, |checker| {
            let body = checker.check_body(task, None).ty;
            let mut result_types = std::mem::take(&mut checker.frame.return_types);
            result_types.push(body);
            let returns_nothing = result_types.contains(&Type::Nothing);
            let values = result_types.into_iter().filter(|ty| !matches!(ty, Type::Nothing | Type::Never));
            match values.reduce(|a, b| checker.join_types(&a, &b).unwrap_or(a)) {
                Some(Type::Dice) if task.rolls_dice => Type::Number,
                Some(ty) => ty,
                None if returns_nothing => Type::Nothing,
                None => Type::Never,
            }
        })
    }

    /// Checks the body of `function` against its result type, and stores the typed body and locals in the program.
    pub fn check_function(&mut self, function: FunctionId, task: &Task) {
        let result = self.program[function].result.clone();
        self.check_override_result(function, task, &result);
        let (body, locals) = self.with_function_context(function, task, |checker| {
            let is_unconstrained =
                task.result_spec == ResultSpec::Inferred && matches!(result, Type::Never | Type::Nothing);
            (
                checker.check_body(task, (!is_unconstrained).then_some(&result)),
                std::mem::take(&mut checker.frame.locals),
            )
        });
        if task.result_spec == ResultSpec::Inferred
            && matches!(task.role, FunctionRole::Param | FunctionRole::StatDefault | FunctionRole::RecordDefault)
        {
            let name = self.program[function].decl.name.clone();
            self.require_item_type(&result, &name, body.span);
        }
        self.program[function].body = body;
        self.program[function].locals = locals;
    }

    /// Reports an override whose `result` is not a subtype of the overridden function's result.
    fn check_override_result(&mut self, function: FunctionId, task: &Task, result: &Type) {
        let (Some(overridden), Some(span)) = (task.overridden, self.program[function].decl.span) else { return };
        let overridden_result = &self.program[overridden].result;
        if *overridden_result != Type::Never && !self.is_subtype(result, overridden_result) {
            let name = &self.program[function].decl.name;
            let message =
                format!("`{name}` gives {}, and an override keeps its type", self.describe_type(overridden_result));
            self.report_diagnostic(make_error(Code::BadOverride, span, message).with_help("leave the type out"));
        }
    }

    /// Reports an error for `name` if `ty` is a list with an unknown item type.
    fn require_item_type(&mut self, ty: &Type, name: &str, span: Span) {
        if convert::lacks_item_type(ty) {
            let diagnostic = make_error(Code::UnknownType, span, format!("nothing shows what `{name}` is a list of"));
            self.report_diagnostic(diagnostic.with_help(format!("write its type, as in `{name}: [Number] = []`")));
        }
    }

    /// Checks the body source of `task` against `result`, which is `None` while it is being inferred.
    fn check_body(&mut self, task: &Task, result: Option<&Type>) -> Expr {
        let subject = self.describe_result(task);
        self.frame.result = result.map(|ty| (ty.clone(), subject.clone()));
        let expectation = match (result, task.role) {
            (Some(Type::Nothing), _) => Expectation::Discard,
            (Some(Type::Number), _) if task.rolls_dice => Expectation::Value(None),
            (Some(ty), _) => Expectation::Coerce(ty, &subject),
            (None, FunctionRole::Rule | FunctionRole::Table | FunctionRole::Snippet) => Expectation::Optional,
            (None, _) => Expectation::Value(None),
        };
        let body = match task.source {
            BodySource::Expr(value) => self.check_expr(value, expectation),
            BodySource::Statements(statements, span) => self.check_block(statements.iter(), span, expectation),
            BodySource::TestPrelude(prelude, span) => self.check_block(
                prelude.iter().filter(|line| !matches!(line.kind, StatementKind::Set(_))),
                span,
                expectation,
            ),
            BodySource::Rungs(rungs, span) => {
                let rungs = self.check_rungs(rungs, span, expectation);
                self.apply_expectation(rungs, expectation)
            }
            BodySource::Rows(rows, span) => self.check_rows(rows, span, expectation),
            BodySource::Require { condition, message } => {
                self.check_require(condition, message, task.source.get_span())
            }
            BodySource::Script(script) => self.register_body_hook(script, result.unwrap_or(&Type::Never)),
        };
        match result {
            Some(Type::Number) if task.rolls_dice && body.ty == Type::Dice => make_roll(body),
            Some(Type::Number) if task.rolls_dice => self.coerce_value(body, &Type::Number, &subject),
            _ => body,
        }
    }

    /// Checks the rungs of a ladder as a list. A single list-valued rung, such as `1 to 5` or `base + [10]`, supplies
    /// all of them.
    fn check_rungs(&mut self, nodes: &[syntax::Expr], span: Span, expectation: Expectation) -> Expr {
        if let [only] = nodes
            && self.with_dry_run(|checker| checker.check_value(only)).ty.get_item_type().is_some()
        {
            return self.check_expr(only, Expectation::Value(expectation.get_type_hint()));
        }
        self.check_list_literal(nodes, span, expectation)
    }

    /// Returns the phrase that names the current function's result in messages.
    fn describe_result(&self, task: &Task) -> String {
        let name = &self.program[self.frame.function].decl.name;
        match task.role {
            FunctionRole::Snippet => "the value".into(),
            FunctionRole::Ladder | FunctionRole::Table if matches!(task.source, BodySource::Rows(..)) => {
                format!("each row of `{name}`")
            }
            FunctionRole::ParameterlessRule | FunctionRole::Rule | FunctionRole::Action => {
                format!("the result of `{name}`")
            }
            FunctionRole::Creation if name.contains(' ') => name.clone(),
            _ => format!("`{name}`"),
        }
    }

    /// Adds a hook for a function body written in Rhai, and returns the expression that calls it.
    fn register_body_hook(&mut self, script: &syntax::Script, result: &Type) -> Expr {
        if self.is_dry_run {
            return make_placeholder(script.span);
        }
        let function = &self.program[self.frame.function];
        let hook = Hook {
            script: script.text.clone(),
            span: script.span,
            role: HookRole::Body,
            receiver: function.owner,
            variables: function
                .parameters
                .iter()
                .map(|parameter| (parameter.decl.name.clone(), parameter.ty.clone()))
                .collect(),
            result: result.clone(),
            max_effect: self.frame.role.get_max_effect(),
            bindings: Vec::new(),
            lowered_function: None,
        };
        Expr::new(ExprKind::Hook(HookId::push_item(self.program, hook)), result.clone(), script.span)
    }

    /// Creates a local for each parameter of `function`, checks the defaults, and brings the visible parameters into
    /// scope.
    fn bind_parameters(&mut self, function: FunctionId, task: &Task) {
        if let ParameterSource::RecordFields(record, index) = task.inputs {
            let dependencies = self.program[record].fields[index].dependencies.clone();
            let parameter = |earlier| Parameter {
                ty: self.resolve_slot_type(InferenceSlot::RecordField(record, earlier)),
                decl: self.program[record].fields[earlier].decl.clone(),
                default: None,
            };
            self.program[function].parameters = dependencies.into_iter().map(parameter).collect();
        }
        // A default may declare its own locals, so all parameters get their local indices before any default is
        // checked.
        let to_local = |declaration: &Parameter| Local {
            name: declaration.decl.name.clone(),
            ty: declaration.ty.clone(),
            is_assigned: false,
        };
        self.frame.locals = self.program[function].parameters.iter().map(to_local).collect();
        // Hidden parameters come last, and are in scope only for the defaults that follow them.
        let mut visible_scope = None;
        for index in 0..self.frame.locals.len() {
            if let ParameterSource::Declared(inputs) = &task.inputs {
                self.check_parameter(function, index, &inputs[index]);
                if inputs[index].is_hidden {
                    self.frame.hidden_parameters.push(index);
                    visible_scope.get_or_insert(self.frame.save_scope());
                    self.bind_local(LocalId(index as u32), None, task.source.get_span());
                    continue;
                }
            }
            let declaration_span = self.program[function].parameters[index].decl.span;
            self.bind_local(LocalId(index as u32), declaration_span, task.source.get_span());
        }
        visible_scope.into_iter().for_each(|scope| self.frame.restore_scope(scope));
    }

    /// Checks the default of parameter `index`, and takes its type from its annotation, the overridden function or the
    /// default.
    fn check_parameter(&mut self, function: FunctionId, index: usize, input: &ParameterDecl) {
        let name = &input.binding.name.text;
        let inherited = self.frame.overridden.and_then(|overridden| {
            self.resolve_signature(overridden);
            Some(self.program[overridden].parameters.get(index)?.ty.clone())
        });
        if let (Some(own_type), Some(inherited_type), Some(annotation)) =
            (&input.declared_type, &inherited, &input.binding.ty)
            && own_type != inherited_type
            && ![own_type, inherited_type].contains(&&Type::Never)
        {
            let message = format!("`{name}` is {} in what this overrides", self.describe_type(inherited_type));
            let help = format!("keep its type: `{name}: {}`", inherited_type.to_source_name(self.program));
            self.report_diagnostic(make_error(Code::BadOverride, annotation.get_span(), message).with_help(help));
        }
        let known_type = input.declared_type.clone().or(inherited);
        let default = input.default.map(|value| {
            // An inherited default is resolved in the scope of the file that declares it.
            let file = std::mem::replace(&mut self.frame.file, value.span.file);
            // A trait's instance may inherit it from a subkind, whose members the trait does not have.
            let owner = self.frame.owner;
            if self.program.trait_instances.contains(&function) {
                self.frame.owner = self.find_default_owner(function, index, value.span).or(owner);
            }
            let default = match &known_type {
                Some(ty) => self.check_against_type(value, ty, &format!("`{name}`")),
                None => self.check_value(value),
            };
            (self.frame.file, self.frame.owner) = (file, owner);
            default
        });
        if let (None, Some(default)) = (&known_type, &default) {
            self.require_item_type(&default.ty, name, default.span);
        }
        let ty = known_type.or(default.as_ref().map(|default| default.ty.clone())).unwrap_or(Type::Number);
        self.frame.locals[index].ty = ty.clone();
        let parameter = &mut self.program[function].parameters[index];
        (parameter.ty, parameter.default) = (ty, default);
    }
}
