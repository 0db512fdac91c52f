//! Lowers chains of properties, methods and indices, and resolves host bindings statically.

use rhai::{ASTFlags, FnCallExpr, Position};

use super::Lowering;
use crate::program::*;
use crate::script::parse::to_line_and_column;
use crate::script::walk::{self, ChainLink};

impl<'a> Lowering<'a> {
    pub(super) fn lower_chain(&mut self, expr: &mut rhai::Expr) -> Option<Expr> {
        // The flag `NEGATED` marks `?.` and `?[`.
        (!expr.options().contains(ASTFlags::NEGATED)).then_some(())?;
        let (root, mut links) = walk::flatten_chain(expr);
        if let (Some((local, false)), [ChainLink::Method(call, _)]) = (self.find_variable(root), &mut links[..])
            && let ("push", [item]) = (call.name.as_str(), &mut call.args[..])
            && self.locals[local.0 as usize].ty.get_item_type().is_some()
        {
            let item = self.lower_value(item)?;
            return self.make_push(local, item);
        }
        let root = self.lower_value(root)?;
        links.into_iter().try_fold(root, |receiver, link| self.visit_node(|this| this.lower_link(receiver, link)))
    }

    /// Creates the append of `item` to the list `local`. If that determines the list's item type, records it and fails.
    fn make_push(&mut self, local: LocalId, item: Expr) -> Option<Expr> {
        if self.locals[local.0 as usize].ty.get_item_type() == Some(&Type::Never) {
            self.item_types.insert(local, item.ty);
            return None;
        }
        let list_type = Type::new_list(item.ty.clone());
        self.make_local_assignment(local, Assign::Add, self.make_expr(ExprKind::List(vec![item]), list_type))
    }

    fn lower_link(&mut self, receiver: Expr, link: ChainLink<'_>) -> Option<Expr> {
        match (link, receiver.ty.clone()) {
            (ChainLink::Property(name, _), Type::Creature(_)) => {
                self.make_named_call(BindingKind::Getter, &name, Some(receiver), Vec::new())
            }
            (ChainLink::Property(name, _), Type::Dice | Type::Check) => {
                self.make_named_call(BindingKind::Getter, &name, None, vec![receiver])
            }
            (ChainLink::Property(name, _), Type::Record(record)) => {
                let fields = &self.program[record].fields;
                let index = fields.iter().position(|field| field.decl.name == *name)?;
                Some(self.make_expr(ExprKind::RecordField(Box::new(receiver), index), fields[index].ty.clone()))
            }
            (ChainLink::Property(name, _), _) => self.make_list_call(&name, vec![receiver]),
            (ChainLink::Index(&mut rhai::Expr::IntegerConstant(index @ (0 | -1), position)), Type::List(item_type)) => {
                let built_in = if index == 0 { BuiltIn::First } else { BuiltIn::Last };
                (*item_type != Type::Never).then_some(())?;
                Some(self.make_expr_at(ExprKind::BuiltIn(built_in, vec![receiver]), (*item_type).clone(), position))
            }
            (ChainLink::Index(_), _) => None,
            (ChainLink::Method(call, position), _) => self.lower_method_call(receiver, call, position),
        }
    }

    fn lower_method_call(&mut self, receiver: Expr, call: &mut FnCallExpr, position: Position) -> Option<Expr> {
        let (kind, mut arguments) = match &mut call.args[..] {
            // The linker has created only the binding for the one key of this duration.
            [condition, rhai::Expr::Map(parts, _)] if parts.0.len() == 1 && parts.1.len() == 1 => {
                (BindingKind::TimedGain, vec![self.lower_value(condition)?, self.lower_value(&mut parts.0[0].1)?])
            }
            arguments => (BindingKind::Method, self.lower_values(arguments)?),
        };
        // Rhai evaluates the arguments of every method of a chain before the chain's root.
        self.are_commutative(&receiver, &arguments).then_some(())?;
        if matches!(receiver.ty, Type::Creature(_)) {
            return self.make_site_call(kind, position, Some(receiver), arguments);
        }
        arguments.insert(0, receiver);
        self.make_list_call(&call.name, arguments).filter(|_| kind == BindingKind::Method)
    }

    /// Returns whether evaluating `first` before `others` has the same results as evaluating it after them.
    pub(super) fn are_commutative(&self, first: &Expr, others: &[Expr]) -> bool {
        use ExprKind::{Integer, Local, SelfRef, Text};
        let is_invariant = |expr: &Expr| matches!(expr.kind, Integer(_) | Text(_) | Local(_) | SelfRef);
        is_invariant(first)
            || others.iter().all(is_invariant)
            || matches!(
                (self.get_max_effect([first]), self.get_max_effect(others)),
                (Effect::Reads, Effect::Reads | Effect::Rolls) | (Effect::Rolls, Effect::Reads)
            )
    }

    /// Creates a call of Rhai's own list function `name`, whose list is the first of `arguments`.
    pub(super) fn make_list_call(&self, name: &str, arguments: Vec<Expr>) -> Option<Expr> {
        let item_type = arguments.first()?.ty.get_item_type()?;
        let make_count = |arguments| self.make_expr(ExprKind::BuiltIn(BuiltIn::Count, arguments), Type::Number);
        match (name, &arguments[1..]) {
            ("len", []) => Some(make_count(arguments)),
            ("is_empty", []) => {
                Some(self.make_comparison(Comparison::Equal, make_count(arguments), self.make_integer(0)))
            }
            ("contains", [item]) => {
                let is_comparable = matches!(
                    (item_type, &item.ty),
                    (Type::Number, Type::Number) | (Type::Creature(_), Type::Creature(_))
                );
                is_comparable.then(|| self.make_expr(ExprKind::BuiltIn(BuiltIn::Contains, arguments), Type::Bool))
            }
            _ => None,
        }
    }

    /// Iterates over the bindings of the call or assignment at `position`.
    pub(super) fn iter_site_bindings(&self, position: Position) -> impl Iterator<Item = &'a HostBinding> + use<'a> {
        self.hook.bindings.iter().filter(move |binding| binding.site == Some(to_line_and_column(position)))
    }

    /// Creates a call of the binding of `kind` at `position` that Rhai would select for `receiver` and `arguments`.
    pub(super) fn make_site_call(
        &self,
        kind: BindingKind,
        position: Position,
        receiver: Option<Expr>,
        mut arguments: Vec<Expr>,
    ) -> Option<Expr> {
        let mut candidates = self.iter_site_bindings(position);
        let binding = candidates.find(|binding| self.may_accept_receiver(binding, receiver.as_ref()))?;
        (binding.kind == kind).then_some(())?;
        if let Some(selector) = &binding.selector {
            matches!(&arguments.first()?.kind, ExprKind::Text(word) if word == selector).then_some(())?;
            arguments.remove(0);
        }
        if let ExprKind::Say(_) = self.program[binding.function].body.kind {
            return Some(self.make_silent_say(arguments.pop()?));
        }
        self.make_binding_call(binding, receiver, arguments)
    }

    /// Creates a call of the variable, getter or operator `name` that Rhai would select for `receiver` and `arguments`.
    pub(super) fn make_named_call(
        &self,
        kind: BindingKind,
        name: &str,
        receiver: Option<Expr>,
        arguments: Vec<Expr>,
    ) -> Option<Expr> {
        let binding = self.hook.bindings.iter().find(|binding| {
            let parameter_type = self.program[binding.function].parameters.first().map(|first| &first.ty);
            (binding.kind, binding.name.as_str()) == (kind, name)
                && parameter_type == arguments.first().map(|first| &first.ty)
                && self.may_accept_receiver(binding, receiver.as_ref())
        })?;
        self.make_binding_call(binding, receiver, arguments)
    }

    /// Returns whether `binding` accepts any of the values that `receiver` can have.
    fn may_accept_receiver(&self, binding: &HostBinding, receiver: Option<&Expr>) -> bool {
        match (self.program[binding.function].owner, receiver.map(|receiver| &receiver.ty)) {
            (Some(owner), Some(&Type::Creature(kind))) => self.program.are_kinds_related(kind, owner),
            (owner, receiver_type) => owner.is_none() && receiver_type.is_none(),
        }
    }

    /// Creates a call of `binding`, if it accepts every value of `receiver` and `arguments` and its effect is allowed.
    fn make_binding_call(&self, binding: &HostBinding, receiver: Option<Expr>, arguments: Vec<Expr>) -> Option<Expr> {
        let function = &self.program[binding.function];
        let accepts_receiver = (receiver.as_ref().zip(function.owner))
            .is_none_or(|(receiver, owner)| self.is_subtype(&receiver.ty, &Type::Creature(owner)));
        (accepts_receiver && function.effect <= self.hook.max_effect && arguments.len() == function.parameters.len())
            .then_some(())?;
        let arguments = (arguments.into_iter().zip(&function.parameters).enumerate())
            .map(|(index, (value, parameter))| Some((index, self.convert_to_type(value, &parameter.ty)?)))
            .collect::<Option<_>>()?;
        let call = Call { callee: Callee::Function(binding.function), receiver: receiver.map(Box::new), arguments };
        Some(self.make_expr(ExprKind::Call(call), function.result.clone()))
    }

    /// Creates a `say` of `text` for non-narrating code. Unlike the rules' own `say`, it evaluates the parts of `text`,
    /// which may roll dice.
    fn make_silent_say(&self, text: Expr) -> Expr {
        let mut parts = if let ExprKind::Interpolate(parts) = text.kind { parts } else { vec![text] };
        parts.retain(|part| !self.is_name_of_variable(part));
        self.make_expr(ExprKind::Block(parts), Type::Nothing)
    }

    /// Returns whether `expr` only reads the name of `self` or of a local, which allocates a text.
    fn is_name_of_variable(&self, expr: &Expr) -> bool {
        let ExprKind::Call(Call { callee: Callee::Function(getter), receiver: Some(receiver), .. }) = &expr.kind else {
            return false;
        };
        matches!(receiver.kind, ExprKind::SelfRef | ExprKind::Local(_))
            && matches!(self.program[*getter].body.kind, ExprKind::Get(Place { field: FieldId::NAME, .. }))
    }
}
