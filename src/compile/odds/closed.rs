//! Finds *closed* code, which neither reads nor writes the state, so that its distribution depends only on its inputs.

use rustc_hash::FxHashSet;

use super::local_usage::{contains_node, find_free_locals};
use crate::compile::Compiler;
use crate::compile::settings::iter_root_expressions;
use crate::program::*;

impl Compiler<'_, '_> {
    /// Returns whether `expr`, and every function that it may call, is closed.
    pub(super) fn is_closed(&mut self, expr: &Expr) -> bool {
        let mut callees = Vec::new();
        self.collect_closed_callees(expr, &mut callees) && callees.into_iter().all(|id| self.is_closed_function(id))
    }

    /// Returns whether `root`, and every function that it may call, is closed.
    pub(super) fn is_closed_function(&mut self, root: FunctionId) -> bool {
        let (mut pending, mut visited) = (vec![root], FxHashSet::default());
        while let Some(id) = pending.pop() {
            let is_closed = match self.odds.closed_functions.get(&id) {
                Some(&is_closed) => is_closed,
                None if !visited.insert(id) => true,
                None => {
                    iter_root_expressions(&self.program[id]).all(|it| self.collect_closed_callees(it, &mut pending))
                }
            };
            if !is_closed {
                self.odds.closed_functions.extend([(root, false), (id, false)]);
                return false;
            }
        }
        self.odds.closed_functions.extend(visited.into_iter().map(|id| (id, true)));
        true
    }

    /// Returns whether `expr` is closed apart from its callees, which it appends to `callees`.
    fn collect_closed_callees(&self, expr: &Expr, callees: &mut Vec<FunctionId>) -> bool {
        // Non-narrating code omits `say`.
        if matches!(expr.kind, ExprKind::Say(_)) {
            return true;
        }
        self.settings.for_each_callee(self.program, expr, None, |callee| callees.push(callee));
        let mut is_closed = self.is_closed_node(expr);
        expr.for_each_child(|child| is_closed = is_closed && self.collect_closed_callees(child, callees));
        is_closed
    }

    /// Returns whether the node `expr` is closed, apart from its children and callees.
    fn is_closed_node(&self, expr: &Expr) -> bool {
        use ExprKind::*;
        match &expr.kind {
            Integer(_) | Fraction(_) | Text(_) | Dice(_) | List(_) | Record { .. } | RecordField(..) => true,
            Local(_) | Param(_) | Let(..) | AssignLocal(..) | ListOperation { .. } | And(..) | Or(..) => true,
            If { .. } | Rows(_) | Block(_) | For { .. } | Repeat { .. } | Break | Continue | Return(_) => true,
            // The text of a creature is its name.
            Interpolate(parts) => {
                parts.iter().all(|part| !matches!(part.ty, Type::Creature(_) | Type::List(_) | Type::Record(_)))
            }
            Call(call) => match call.callee {
                _ if call.receiver.is_some() => false,
                Callee::Function(_) => true,
                Callee::Routine(routine) => self.program[routine].hooks.is_empty(),
            },
            BuiltIn(built_in, _) => is_closed_built_in(*built_in),
            _ => false,
        }
    }

    /// Returns whether no assignment can change the distribution of `expr`: it reads only locals and stats that are
    /// never assigned.
    pub(super) fn is_invariant(&mut self, expr: &Expr) -> bool {
        let mut callees = Vec::new();
        let reads_variable = contains_node(expr, |node| match &node.kind {
            ExprKind::SelfRef | ExprKind::Entry(_) => false,
            ExprKind::Get(Place { field, part, .. }) => {
                !matches!(self.program[*field].category, FieldCategory::Stat { .. })
                    || field.index() <= FieldId::ROUND.index()
                    || self.reachability.assigned_fields.contains(&(*field, *part))
            }
            _ => {
                self.settings.for_each_callee(self.program, node, None, |callee| callees.push(callee));
                !self.is_closed_node(node)
            }
        });
        let is_assigned = |&local: &LocalId| self.get_local_declaration(local).is_none_or(|it| it.is_assigned);
        !reads_variable
            && !find_free_locals(expr).iter().any(is_assigned)
            && callees.into_iter().all(|id| self.is_closed_function(id))
    }
}

/// Returns whether the result of `built_in` depends only on its arguments and the dice.
fn is_closed_built_in(built_in: BuiltIn) -> bool {
    use BuiltIn::*;
    matches!(built_in, Add | Subtract | Multiply | Divide | Power | Mod | Min | Max | Clamp | Abs | Floor | Ceil)
        || matches!(built_in, Nearest | Compare(_) | Not | ToFraction | ToDice | Of | WithCount | WithSides)
        || matches!(built_in, DiceMin | DiceMax | DiceAverage | DiceModifier | DiceOnly | Roll | Faces)
        || matches!(built_in, Check { .. } | Natural | Total | Target | Margin | Success)
        || matches!(built_in, Range | Count | First | Last | Random | At | Rung | Take | Contains | Without)
}
