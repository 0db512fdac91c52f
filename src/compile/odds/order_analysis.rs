//! Finds the lists whose order is unobservable, so that they can be treated as multisets.
//!
//! Ten d10 have ten billion ordered outcomes but only 92,378 multisets. A rule that counts successes cannot distinguish
//! permutations. The analysis runs backward from each use of a list, and follows arguments into their callees.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::local_usage::{Update, classify_updates, contains_node, find_free_locals, has_early_exit, is_local};
use crate::bytecode::SortOrder;
use crate::program::*;
use crate::source::Span;
use crate::stack::ensure_stack;

/// The memoized results of the analysis, by function and by whether the order of its result is observed. An entry is
/// `None` while it is being computed.
#[derive(Default)]
pub struct OrderAnalysis(FxHashMap<(FunctionId, bool), Option<Rc<ListOrders>>>);

/// The result of the analysis for one function.
#[derive(Default)]
pub struct ListOrders {
    /// For each list expression, whether its order is observable.
    is_ordered: FxHashMap<Span, bool>,
    ordered_locals: FxHashSet<LocalId>,
}

impl ListOrders {
    /// Returns whether the order of the list expression at `span` is unobservable.
    pub fn is_unordered(&self, span: Span) -> bool {
        self.is_ordered.get(&span) == Some(&false)
    }

    /// Iterates over the span of each list expression, with whether its order is observable.
    pub fn iter_lists(&self) -> impl Iterator<Item = (Span, bool)> {
        self.is_ordered.iter().map(|(&span, &is_ordered)| (span, is_ordered))
    }
}

impl OrderAnalysis {
    /// Returns the analysis of the function `id`. `is_result_ordered` is whether its caller observes the order of its
    /// result.
    pub fn analyze_function(&mut self, program: &Program, id: FunctionId, is_result_ordered: bool) -> Rc<ListOrders> {
        if let Some(Some(orders)) = self.0.get(&(id, is_result_ordered)) {
            return orders.clone();
        }
        self.0.insert((id, is_result_ordered), None);
        let function = &program[id];
        let mut visitor =
            OrderVisitor { program, function, analysis: self, orders: ListOrders::default(), is_result_ordered };
        // A hook's caller reads the parameters that the hook assigns.
        let parameters = (0..).map(LocalId).zip(&function.locals).take(function.parameters.len());
        visitor.orders.ordered_locals.extend(parameters.filter(|(_, local)| local.is_assigned).map(|(id, _)| id));
        // An assignment in a loop can make a local that was already visited ordered.
        loop {
            let ordered_count = visitor.orders.ordered_locals.len();
            visitor.visit_expr(&function.body, is_result_ordered);
            function.parameters.iter().flat_map(|it| &it.default).for_each(|it| visitor.visit_expr(it, true));
            if visitor.orders.ordered_locals.len() == ordered_count {
                break;
            }
        }
        let orders = Rc::new(visitor.orders);
        self.0.insert((id, is_result_ordered), Some(orders.clone()));
        orders
    }
}

struct OrderVisitor<'a> {
    program: &'a Program,
    function: &'a Function,
    analysis: &'a mut OrderAnalysis,
    orders: ListOrders,
    is_result_ordered: bool,
}

impl OrderVisitor<'_> {
    /// Records the lists in `expr`. `is_ordered` is whether the order of its items is observable.
    fn visit_expr(&mut self, expr: &Expr, is_ordered: bool) {
        if matches!(expr.ty, Type::List(_)) {
            *self.orders.is_ordered.entry(expr.span).or_default() |= is_ordered;
        }
        ensure_stack(|| self.visit_children(expr, is_ordered));
    }

    fn visit_children(&mut self, expr: &Expr, is_ordered: bool) {
        match &expr.kind {
            ExprKind::Local(local) if is_ordered && matches!(expr.ty, Type::List(_)) => {
                self.orders.ordered_locals.insert(*local);
            }
            ExprKind::Hook(_) => self.orders.ordered_locals.extend((0..).map(LocalId).take(self.function.locals.len())),
            // Visited in reverse, so that the uses of a local precede its `let`.
            ExprKind::Block(statements) => {
                for (index_from_end, statement) in statements.iter().rev().enumerate() {
                    self.visit_expr(statement, is_ordered || index_from_end > 0);
                }
            }
            ExprKind::Let(local, value) | ExprKind::AssignLocal(local, _, value) => {
                self.visit_expr(value, self.orders.ordered_locals.contains(local));
            }
            ExprKind::Return(Some(value)) => self.visit_expr(value, self.is_result_ordered),
            ExprKind::If { condition, then, otherwise } => {
                otherwise.iter().chain([then]).for_each(|branch| self.visit_expr(branch, is_ordered));
                self.visit_expr(condition, true);
            }
            ExprKind::Rows(rows) => {
                for row in rows {
                    self.visit_expr(&row.result, is_ordered);
                    self.visit_expr(&row.condition, true);
                }
            }
            ExprKind::BuiltIn(built_in, arguments) => {
                for (index, argument) in arguments.iter().enumerate() {
                    let is_ordered = match built_in {
                        BuiltIn::Count | BuiltIn::Contains | BuiltIn::Random => index > 0,
                        BuiltIn::Without => is_ordered || index > 0,
                        BuiltIn::Add => is_ordered,
                        _ => true,
                    };
                    self.visit_expr(argument, is_ordered);
                }
            }
            ExprKind::ListOperation { operation, list, item, body } => {
                self.visit_expr(body, true);
                let is_ordered = match operation {
                    ListOperation::Where | ListOperation::Map => is_ordered,
                    ListOperation::Any | ListOperation::All | ListOperation::Sum => false,
                    // Ties are resolved by position, which is unobservable only if equal keys imply equal items.
                    ListOperation::Lowest | ListOperation::Highest | ListOperation::Sorted => {
                        get_key_order(*item, body).is_none()
                    }
                };
                self.visit_expr(list, is_ordered || !self.do_iterations_commute(body));
            }
            ExprKind::For { list, body, .. } => {
                self.visit_expr(body, true);
                self.visit_expr(list, !do_exits_commute(body) || !self.do_iterations_commute(body));
            }
            ExprKind::Call(call) => {
                call.receiver.iter().for_each(|receiver| self.visit_expr(receiver, true));
                for (index, argument) in &call.arguments {
                    let is_list = matches!(argument.ty, Type::List(_));
                    let is_ordered = !is_list || self.is_parameter_ordered(call.callee, *index, is_ordered);
                    self.visit_expr(argument, is_ordered);
                }
            }
            // These copy or roll back the VM, so every die of a list that they read must be decided beforehand.
            ExprKind::Average(body) | ExprKind::ExpectRefused { body, .. } => {
                self.orders.ordered_locals.extend(find_free_locals(body));
                self.visit_expr(body, true);
            }
            // Narration has no effect on the state.
            ExprKind::Say(_) => {}
            _ => expr.for_each_child(|child| self.visit_expr(child, true)),
        }
    }

    /// Returns whether any version of `callee` observes the order of its parameter at `index`.
    fn is_parameter_ordered(&mut self, callee: Callee, index: usize, is_result_ordered: bool) -> bool {
        let program = self.program;
        let versions = match &callee {
            Callee::Function(function) => std::slice::from_ref(function),
            Callee::Routine(routine) if program[*routine].hooks.is_empty() => &program[*routine].versions,
            Callee::Routine(_) => return true,
        };
        versions.iter().any(|&version| {
            let is_recursive = matches!(self.analysis.0.get(&(version, is_result_ordered)), Some(None));
            is_recursive
                || (self.analysis.analyze_function(program, version, is_result_ordered).ordered_locals)
                    .contains(&LocalId(index as u32))
        })
    }

    /// Returns whether the effects of running `body` once for each item have the same distribution in any order.
    fn do_iterations_commute(&self, body: &Expr) -> bool {
        let commutes = |(local, update)| match update {
            Update::Append => !self.orders.ordered_locals.contains(&local),
            update => update != Update::Other,
        };
        !can_change_state(self.program, body) && classify_updates(body).into_iter().all(commutes)
    }
}

/// Returns whether the loop `body` has the same outcome whichever iteration leaves it first: it has no `break`, and
/// each `return` gives the same constant.
fn do_exits_commute(body: &Expr) -> bool {
    let mut returned_word = None;
    let has_other_exit = contains_node(body, |node| match &node.kind {
        ExprKind::Return(value) => match value.as_deref().map(|value| &value.kind) {
            Some(&ExprKind::Integer(word)) => *returned_word.get_or_insert(word) != word,
            _ => true,
        },
        ExprKind::Break => true,
        _ => false,
    });
    !has_other_exit || !has_early_exit(body, false)
}

/// If `key` is `item` or its negation, returns the order of the items when they are sorted by `key`.
pub fn get_key_order(item: LocalId, key: &Expr) -> Option<SortOrder> {
    match &key.kind {
        _ if key.ty == Type::Fraction => None,
        ExprKind::BuiltIn(BuiltIn::Subtract, operands) if matches!(operands[0].kind, ExprKind::Integer(0)) => {
            is_local(&operands[1], item).then_some(SortOrder::Descending)
        }
        _ => is_local(key, item).then_some(SortOrder::Ascending),
    }
}

/// Returns whether `expr` may change anything except locals, or raise an exception that a rule can catch.
fn can_change_state(program: &Program, expr: &Expr) -> bool {
    let mutates = |function: &FunctionId| program[*function].effect == Effect::Mutates;
    contains_node(expr, |node| match &node.kind {
        ExprKind::Call(Call { callee: Callee::Function(function), .. }) => mutates(function),
        ExprKind::Call(Call { callee: Callee::Routine(routine), .. }) => {
            let Routine { versions, hooks, .. } = &program[*routine];
            versions.iter().any(mutates) || hooks.iter().any(|&hook| program[hook].max_effect == Effect::Mutates)
        }
        ExprKind::BuiltIn(built_in, _) => {
            use BuiltIn::*;
            matches!(built_in, Gain(..) | Lose(_) | End | Turn | PlayRound | Fight | NextTurn | Act | Leave)
        }
        ExprKind::Assign(..) | ExprKind::Spawn { .. } | ExprKind::Join { .. } | ExprKind::Hook(_) => true,
        ExprKind::Require { .. } => true,
        _ => false,
    })
}
