//! Compiles a loop over creatures to one `ScanList` op, if its filters only compare stored words with invariant values.

use super::Compiler;
use super::iteration::{ItemSource, ItemStream};
use super::operand::{Operand, Val};
use crate::bytecode::{ListScan, MAX_SCAN_CONDITIONS, Op, Reduction, ScanBound, ScanCondition, header};
use crate::program::*;

/// The maximum number of expression nodes examined for one scan, including those of the rules that it calls.
const MAX_EXAMINED_NODES: usize = 48;

/// How an expression names the creature being tested.
#[derive(Clone, Copy)]
pub enum Subject {
    Local(LocalId),
    /// As `self`, in the body of a rule that is called on it.
    Receiver,
}

impl Subject {
    fn is_named_by(self, expr: &Expr) -> bool {
        match (self, &expr.kind, &expr.ty) {
            (Self::Local(item), ExprKind::Local(local), Type::Creature(_)) => item == *local,
            (Self::Receiver, ExprKind::SelfRef, _) => true,
            _ => false,
        }
    }
}

/// The parts of a scan that have been matched so far.
#[derive(Default)]
struct ScanParts {
    conditions: Vec<ScanCondition>,
    excluded: Option<Operand>,
    operand: Option<Operand>,
    node_count: usize,
}

/// A condition for a scan, in addition to the filters of its stream: `body`, with `item` bound, must equal `expected`.
pub struct ExtraCondition<'e> {
    pub item: LocalId,
    pub body: &'e Expr,
    pub expected: bool,
}

impl<'p> Compiler<'p, '_> {
    /// Emits a `ScanList` that applies `reduction` to `items`, and returns its result. Returns `None` if the loop is to
    /// be unrolled or a condition does not fit. Only removable loads have then been emitted.
    pub fn try_emit_scan(
        &mut self,
        items: &ItemStream<'_>,
        extra_condition: Option<ExtraCondition<'_>>,
        reduction: Reduction,
    ) -> Option<Operand> {
        let list = match items.source {
            ItemSource::List(list) if list.as_constant().is_none() => list,
            _ => return None,
        };
        // Exact odds track each field that an op reads.
        (!self.scenario.for_odds && !self.scope.flags.is_initializing && !items.skips_visited).then_some(())?;
        let mut parts = ScanParts { excluded: items.excluded_item, ..ScanParts::default() };
        for filter in &items.filters {
            let outer = filter.scope.clone().map(|scope| std::mem::replace(&mut self.scope, scope));
            let matched = self.match_condition(&mut parts, Subject::Local(filter.item), filter.condition, true);
            outer.into_iter().for_each(|outer| self.scope = outer);
            matched?;
        }
        if let Some(ExtraCondition { item, body, expected }) = extra_condition {
            self.match_condition(&mut parts, Subject::Local(item), body, expected)?;
        }
        (parts.conditions.len() <= MAX_SCAN_CONDITIONS).then_some(())?;
        let scan =
            u16::try_from(self.scans.insert_full(ListScan { conditions: parts.conditions, reduction }).0).ok()?;
        let [list, excluded, operand] = [Some(list), parts.excluded, parts.operand]
            .map(|word| self.materialize_slot(word.unwrap_or(Operand::ZERO)));
        Some(self.emit_with_result(|dst| Op::ScanList { dst, list, excluded, operand, scan }))
    }

    /// Returns the offset of the word of `subject` that `expr` reads, if it only reads one that is not a handle.
    pub fn match_stored_word(&self, subject: Subject, expr: &Expr) -> Option<u32> {
        let ExprKind::Get(Place { receiver: Some(receiver), field, part }) = &expr.kind else { return None };
        // The analysis of exact odds must see each read of an initiative.
        (subject.is_named_by(receiver) && expr.ty.is_immediate() && *field != FieldId::INITIATIVE).then_some(())?;
        let offset = self.layout.get_field_offset(*field)?;
        match (self.program[*field].category, part) {
            (FieldCategory::Stat { .. } | FieldCategory::Pool { .. }, Part::Value) => Some(offset),
            (FieldCategory::Pool { .. }, Part::Max) => Some(offset + 1),
            _ => (*field == FieldId::OUT).then_some(offset),
        }
    }

    /// Returns the body of the parameterless rule or threshold that `expr` evaluates on `subject`, if every class that
    /// `subject` can have shares that body.
    fn resolve_shared_body(&self, subject: Subject, expr: &Expr) -> Option<&'p Expr> {
        let program = self.program;
        let (routine, receiver) = match &expr.kind {
            ExprKind::Call(Call { callee: Callee::Routine(routine), receiver: Some(receiver), .. }) => {
                (*routine, receiver)
            }
            ExprKind::Get(Place { receiver: Some(receiver), field, .. }) => match program[*field].category {
                FieldCategory::When { condition } if *field != FieldId::OUT => (condition, receiver),
                _ => return None,
            },
            _ => return None,
        };
        let Type::Creature(kind) = receiver.ty else { return None };
        let is_plain = matches!(program[routine].category, RoutineCategory::Rule | RoutineCategory::Formula);
        (is_plain && program[routine].hooks.is_empty() && subject.is_named_by(receiver)).then_some(())?;
        let kinds = self.iter_kinds_in(self.layout.kind_classes[kind.index()].clone());
        let mut versions = kinds.map(|(_, kind)| program.resolve_version(routine, Some(kind)));
        let version = versions.next()??;
        (program[version].parameters.is_empty() && versions.all(|other| other == Some(version))).then_some(())?;
        Some(&program[version].body)
    }

    /// Adds to `parts` the conditions under which the `Bool` `expr` equals `expected`.
    fn match_condition(&mut self, parts: &mut ScanParts, subject: Subject, expr: &Expr, expected: bool) -> Option<()> {
        parts.node_count += 1;
        (parts.node_count <= MAX_EXAMINED_NODES).then_some(())?;
        let make_range = |offset, low: i64, high: i64, is_negated| ScanCondition {
            offset,
            low: ScanBound::Constant(low),
            high: ScanBound::Constant(high),
            is_negated,
        };
        let condition = match (&expr.kind, expected) {
            (ExprKind::And(a, b), true) | (ExprKind::Or(a, b), false) => {
                self.match_condition(parts, subject, a, expected)?;
                return self.match_condition(parts, subject, b, expected);
            }
            (ExprKind::BuiltIn(BuiltIn::Not, operands), _) => {
                return self.match_condition(parts, subject, &operands[0], !expected);
            }
            (ExprKind::Block(statements), _) if statements.len() == 1 => {
                return self.match_condition(parts, subject, &statements[0], expected);
            }
            (ExprKind::BuiltIn(BuiltIn::Compare(comparison), operands), _) => {
                return self.match_comparison(parts, subject, *comparison, [&operands[0], &operands[1]], expected);
            }
            (ExprKind::BuiltIn(BuiltIn::Has(condition), operands), _) if subject.is_named_by(&operands[0]) => {
                match self.layout.get_condition_offset(*condition) {
                    Some(offset) => make_range(offset, 0, 0, expected),
                    None => return (!expected).then_some(()),
                }
            }
            (&ExprKind::BuiltIn(BuiltIn::Is(kind), ref operands), _) if subject.is_named_by(&operands[0]) => {
                let classes = &self.layout.kind_classes[kind.index()];
                (!classes.is_empty() && !self.program.is_trait(kind)).then_some(())?;
                make_range(header::CLASS, classes.start.into(), i64::from(classes.end) - 1, !expected)
            }
            _ => match self.match_stored_word(subject, expr) {
                Some(offset) => make_range(offset, 0, 0, expected),
                None => {
                    let body = self.resolve_shared_body(subject, expr)?;
                    return self.match_condition(parts, Subject::Receiver, body, expected);
                }
            },
        };
        parts.conditions.push(condition);
        Some(())
    }

    /// Adds to `parts` the condition under which the `comparison` of `operands` equals `expected`.
    fn match_comparison(
        &mut self,
        parts: &mut ScanParts,
        subject: Subject,
        comparison: Comparison,
        operands: [&Expr; 2],
        expected: bool,
    ) -> Option<()> {
        use Comparison::*;
        if let Some(index) = operands.iter().position(|operand| subject.is_named_by(operand)) {
            (comparison == if expected { NotEqual } else { Equal } && parts.excluded.is_none()).then_some(())?;
            parts.excluded = Some(self.compile_invariant(subject, operands[1 - index])?);
            return Some(());
        }
        let (index, offset) =
            (0..2).find_map(|index| Some((index, self.match_stored_word(subject, operands[index])?)))?;
        let value = self.compile_invariant(subject, operands[1 - index])?;
        let bound = match value.as_constant() {
            Some(constant) => ScanBound::Constant(constant),
            None => parts.operand.replace(value).is_none().then_some(ScanBound::Operand)?,
        };
        // A strict comparison is the negation of one that includes `bound`.
        let (low, high) = match (comparison, index) {
            (Equal | NotEqual, _) => (bound, bound),
            (LessOrEqual | Greater, 0) | (GreaterOrEqual | Less, 1) => (ScanBound::Constant(i64::MIN), bound),
            _ => (bound, ScanBound::Constant(i64::MAX)),
        };
        let is_negated = matches!(comparison, NotEqual | Less | Greater) == expected;
        parts.conditions.push(ScanCondition { offset, low, high, is_negated });
        Some(())
    }

    /// Compiles `expr` ahead of the loop, if it is a constant, or a read that cannot fail and does not name `subject`.
    fn compile_invariant(&mut self, subject: Subject, expr: &Expr) -> Option<Operand> {
        let mut is_closed = true;
        expr.visit_preorder(&mut |expr| {
            is_closed &= matches!(expr.kind, ExprKind::Integer(_) | ExprKind::Param(_) | ExprKind::BuiltIn(..))
        });
        if is_closed {
            return self.try_evaluate_constant(|this| this.compile_value(expr)).map(Operand::from_constant);
        }
        let is_variable =
            |expr: &Expr| matches!(expr.kind, ExprKind::Local(_) | ExprKind::SelfRef) && !subject.is_named_by(expr);
        let is_plain_read = match &expr.kind {
            ExprKind::Get(Place { receiver, field, .. }) => {
                matches!(self.program[*field].category, FieldCategory::Stat { .. } | FieldCategory::Pool { .. })
                    && receiver.as_deref().is_none_or(is_variable)
            }
            _ => is_variable(expr),
        };
        // The variables of a rule that is called on the subject are not in the current scope.
        (is_plain_read && matches!(subject, Subject::Local(_))).then(|| self.compile_operand(expr))
    }

    /// Compiles the sum of `body` over `items` as a scan, if `body` is a stored word or a constant.
    pub fn try_compile_sum_scan(&mut self, items: &ItemStream<'_>, item: LocalId, body: &Expr) -> Option<Val> {
        let shared_body = self.resolve_shared_body(Subject::Local(item), body);
        let (subject, body) = shared_body.map_or((Subject::Local(item), body), |body| (Subject::Receiver, body));
        if let ExprKind::Integer(term) = body.kind {
            let count = self.compile_stream_count(items, None, None);
            return Some(self.compile_multiply(count, Operand::from_constant(term)).into());
        }
        let offset = self.match_stored_word(subject, body)?;
        self.try_emit_scan(items, None, Reduction::Sum { offset }).map(Val::from)
    }
}
