//! Syntactic analyses of how an expression reads and assigns locals.

use std::collections::BTreeMap;

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashSet};

use crate::program::*;

/// How an expression changes a local that is declared outside it. Except for `Other`, it does not otherwise read the
/// local, so the changes commute.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Update {
    /// `+=` and `-=` on a number or fraction.
    Sum,
    /// `+=` on a list. These commute only if the list's order is unobservable.
    Append,
    Max,
    Min,
    Constant(i64),
    Other,
}

/// Returns whether `predicate` holds for `expr` or any of its descendants.
pub fn contains_node(expr: &Expr, mut predicate: impl FnMut(&Expr) -> bool) -> bool {
    let mut is_found = false;
    expr.visit_preorder(&mut |node| is_found = is_found || predicate(node));
    is_found
}

pub fn is_local(expr: &Expr, local: LocalId) -> bool {
    matches!(expr.kind, ExprKind::Local(other) if other == local)
}

/// Returns whether `expr` contains a read of `local`. The implicit read of `+=` does not count.
pub fn reads_local(expr: &Expr, local: LocalId) -> bool {
    contains_node(expr, |node| is_local(node, local))
}

/// Returns the locals that `expr` reads or assigns but does not declare, in order of first mention.
pub fn find_free_locals(expr: &Expr) -> IndexSet<LocalId, FxBuildHasher> {
    let (mut mentioned, mut declared) = (IndexSet::default(), FxHashSet::default());
    expr.visit_preorder(&mut |node| match node.kind {
        ExprKind::Local(local) | ExprKind::AssignLocal(local, ..) => _ = mentioned.insert(local),
        ExprKind::Let(item, _)
        | ExprKind::For { item, .. }
        | ExprKind::ListOperation { item, .. }
        | ExprKind::Path { item, .. } => _ = declared.insert(item),
        _ => {}
    });
    mentioned.retain(|local| !declared.contains(local));
    mentioned
}

/// Returns each free local that `expr` assigns, with the form of its assignments, in order of local index.
pub fn classify_updates(expr: &Expr) -> Vec<(LocalId, Update)> {
    let mut usage = Usage::default();
    usage.visit_expr(expr);
    let free_locals = find_free_locals(expr);
    let updates = usage.updates.iter().map(|(&index, &update)| (LocalId(index), update));
    updates
        .filter(|(local, _)| free_locals.contains(local))
        .map(|(local, update)| (local, if usage.reads.contains(&local) { Update::Other } else { update }))
        .collect()
}

#[derive(Default)]
struct Usage {
    updates: BTreeMap<u32, Update>,
    /// The locals that are read other than as part of a recognized update.
    reads: FxHashSet<LocalId>,
}

impl Usage {
    fn visit_expr(&mut self, expr: &Expr) {
        if let Some((local, update, operand)) = match_update(expr) {
            let recorded = self.updates.entry(local.0).or_insert(update);
            *recorded = if *recorded == update { update } else { Update::Other };
            return self.visit_expr(operand);
        }
        if let ExprKind::Local(local) = expr.kind {
            self.reads.insert(local);
        }
        expr.for_each_child(|child| self.visit_expr(child));
    }
}

/// If `expr` assigns a local, returns the local, the form of the assignment and its other operand.
fn match_update(expr: &Expr) -> Option<(LocalId, Update, &Expr)> {
    match &expr.kind {
        &ExprKind::AssignLocal(local, Assign::Set, ref value) => Some(match &value.kind {
            ExprKind::Integer(word) => (local, Update::Constant(*word), value),
            ExprKind::BuiltIn(built_in @ (BuiltIn::Max | BuiltIn::Min), operands) => {
                let update = if *built_in == BuiltIn::Max { Update::Max } else { Update::Min };
                match &operands[..] {
                    [current, other] | [other, current] if is_local(current, local) => (local, update, other),
                    _ => (local, Update::Other, value),
                }
            }
            _ => (local, Update::Other, value),
        }),
        ExprKind::AssignLocal(local, _, value) => Some(match value.ty {
            Type::Number | Type::Fraction => (*local, Update::Sum, value),
            Type::List(_) => (*local, Update::Append, value),
            _ => (*local, Update::Other, value),
        }),
        // `if item > best { best = item }`
        ExprKind::If { condition, then, otherwise: None } => {
            let ExprKind::BuiltIn(BuiltIn::Compare(comparison), operands) = &condition.kind else { return None };
            let statement = match &then.kind {
                ExprKind::Block(statements) if statements.len() == 1 => &statements[0],
                _ => then,
            };
            let &ExprKind::AssignLocal(local, Assign::Set, ref value) = &statement.kind else { return None };
            let ExprKind::Local(item) = value.kind else { return None };
            let update = match comparison {
                Comparison::Greater | Comparison::GreaterOrEqual => Update::Max,
                Comparison::Less | Comparison::LessOrEqual => Update::Min,
                Comparison::Equal | Comparison::NotEqual => return None,
            };
            (is_local(&operands[0], item) && is_local(&operands[1], local)).then_some((local, update, &**value))
        }
        _ => None,
    }
}

/// Returns whether a `return` or a `break` leaves `expr`, or a `continue` does and `counts_continue` is true.
pub fn has_early_exit(expr: &Expr, counts_continue: bool) -> bool {
    match &expr.kind {
        ExprKind::Return(_) | ExprKind::Break => true,
        ExprKind::Continue => counts_continue,
        ExprKind::For { list: header, body, .. } | ExprKind::Repeat { count: header, body } => {
            has_early_exit(header, counts_continue)
                || contains_node(body, |node| matches!(node.kind, ExprKind::Return(_)))
        }
        _ => {
            let mut has_exit = false;
            expr.for_each_child(|child| has_exit = has_exit || has_early_exit(child, counts_continue));
            has_exit
        }
    }
}

/// The maximum number of nodes in a function for which [`split_enclosing_block`] has a result. It bounds the cost of
/// calling it for each statement.
const MAX_SEARCHED_NODES: usize = 5_000;

/// Returns the statements before and after `statement` in the block of `function` that contains it.
pub fn split_enclosing_block<'f>(function: &'f Function, statement: &Expr) -> Option<(&'f [Expr], &'f [Expr])> {
    let is_same = |other: &Expr| {
        other.span == statement.span && std::mem::discriminant(&other.kind) == std::mem::discriminant(&statement.kind)
    };
    let (mut pending, mut matches) = (vec![&function.body], Vec::new());
    for _ in 0..MAX_SEARCHED_NODES {
        // Generated statements may share a span, and then none is identified.
        let Some(expr) = pending.pop() else { return matches.pop().filter(|_| matches.is_empty()) };
        if let ExprKind::Block(statements) = &expr.kind {
            let indices = (0..statements.len()).filter(|&index| is_same(&statements[index]));
            matches.extend(indices.map(|index| (&statements[..index], &statements[index + 1..])));
        }
        expr.for_each_child(|child| pending.push(child));
    }
    None
}

/// Returns whether `statements` read `local` exactly once, as the list of a loop or list method that runs at most once.
pub fn is_iterated_once(statements: &[Expr], local: LocalId) -> bool {
    fn is_iterated(expr: &Expr, local: LocalId) -> bool {
        match &expr.kind {
            ExprKind::For { list, .. } | ExprKind::ListOperation { list, .. } => {
                is_local(list, local) || is_iterated(list, local)
            }
            ExprKind::Repeat { .. } | ExprKind::Path { .. } | ExprKind::Average(_) | ExprKind::ExpectRefused { .. } => {
                false
            }
            _ => {
                let mut is_found = false;
                expr.for_each_child(|child| is_found = is_found || is_iterated(child, local));
                is_found
            }
        }
    }
    let mut read_count = 0;
    for statement in statements {
        statement.visit_preorder(&mut |node| read_count += usize::from(is_local(node, local)));
    }
    read_count == 1 && statements.iter().any(|statement| is_iterated(statement, local))
}

/// Returns whether `statements` assign the list `local` only with `+=`, and finish doing so before they first read it.
pub fn is_filled_before_use(statements: &[Expr], local: LocalId) -> bool {
    let is_assignment = |node: &Expr| matches!(node.kind, ExprKind::AssignLocal(other, ..) if other == local);
    let filling_count =
        statements.iter().rposition(|statement| contains_node(statement, is_assignment)).map_or(0, |last| last + 1);
    let is_obstacle = |node: &Expr| match node.kind {
        ExprKind::AssignLocal(other, operator, _) => other == local && operator != Assign::Add,
        ExprKind::Average(_) | ExprKind::ExpectRefused { .. } => true,
        _ => is_local(node, local),
    };
    !statements[..filling_count].iter().any(|statement| contains_node(statement, is_obstacle))
}
