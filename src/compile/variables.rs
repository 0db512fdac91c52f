//! Mutable variables. The specialized tier promotes them to compile-time values (SSA construction in one pass), so that
//! constants and virtual values survive assignments. A promoted variable is written to its register only where control
//! flow merges different values, and before a loop that assigns it.

use std::rc::Rc;

use super::Compiler;
use super::operand::{Operand, Val};
use crate::bytecode::Slot;
use crate::program::{Expr, ExprKind};

/// A promoted variable that is in scope.
#[derive(Clone, Copy, Debug)]
pub struct Variable {
    pub home: Slot,
    /// Volatile only if it is the word in `home`.
    pub value: Val,
}

impl Variable {
    fn is_in_home(&self) -> bool {
        matches!(self.value, Val::Word(word) if word.slot == self.home && word.as_constant().is_none())
    }
}

impl Compiler<'_, '_> {
    /// Declares a variable with the initial `value`. It is promoted if the tier allows.
    pub fn declare_variable(&mut self, value: Val) -> Val {
        if !self.is_specialized_tier() {
            return self.create_variable(value).into();
        }
        let variable = Variable { home: self.allocate_register(), value: self.snapshot_value(value) };
        Rc::make_mut(&mut self.builder.variables).push(variable);
        Val::Variable(self.builder.variables.len() - 1)
    }

    /// Declares a local of the current function that is assigned later. It is not promoted if an assignment could be
    /// followed by an exception handler, or repeated by the loop of a list method.
    pub fn declare_local(&mut self, value: Val) -> Val {
        let mut can_promote = self.is_specialized_tier() && !self.scope.continues_after_end;
        if let Some(function) = self.scope.function.filter(|_| can_promote) {
            self.program[function].body.visit_preorder(&mut |expr| match &expr.kind {
                ExprKind::ListOperation { body, .. }
                | ExprKind::Path { exits: body, .. }
                | ExprKind::Average(body)
                | ExprKind::ExpectRefused { body, .. } => {
                    body.visit_preorder(&mut |expr| can_promote &= !matches!(expr.kind, ExprKind::AssignLocal(..)))
                }
                _ => {}
            });
        }
        if can_promote { self.declare_variable(value) } else { self.create_variable(value).into() }
    }

    /// Returns the current value of `binding`, which may be a promoted variable.
    pub fn read_variable(&self, binding: Val) -> Val {
        if let Val::Variable(index) = binding { self.builder.variables[index].value } else { binding }
    }

    pub fn assign_variable(&mut self, variable: Val, value: Val) {
        let Val::Variable(index) = variable else {
            let variable = self.materialize_word(variable);
            return self.emit_move(variable, value);
        };
        let variable = self.builder.variables[index];
        let value = match value {
            // A variable that is in its register would only be moved back there.
            Val::Word(word) if variable.is_in_home() && word.as_constant().is_none() => {
                self.emit_move(Operand::new(variable.home), word);
                Operand { slot: variable.home, addend: 0, is_volatile: true, ..word }.into()
            }
            _ => self.snapshot_value(value),
        };
        Rc::make_mut(&mut self.builder.variables)[index].value = value;
    }

    /// Ends the scope of `variable` and of those declared after it, and returns its final value.
    pub fn finish_variable(&mut self, variable: Val) -> Val {
        let value = self.read_variable(variable);
        if let Val::Variable(index) = variable {
            self.release_variables(index);
        }
        if let Val::Word(word) = value { Operand { is_volatile: false, ..word }.into() } else { value }
    }

    /// Ends the scope of all promoted variables but the first `kept_count`.
    pub fn release_variables(&mut self, kept_count: usize) {
        if self.builder.variables.len() > kept_count {
            Rc::make_mut(&mut self.builder.variables).truncate(kept_count);
        }
    }

    /// Returns the bindings of the locals that `body` assigns and does not declare.
    pub fn find_assigned_variables(&self, body: &Expr) -> Vec<Val> {
        let mut variables = Vec::new();
        if !self.builder.variables.is_empty() {
            let mut inner_locals = Vec::new();
            body.visit_preorder(&mut |expr| match expr.kind {
                ExprKind::Let(local, _) | ExprKind::For { item: local, .. } => inner_locals.push(local),
                ExprKind::AssignLocal(local, ..) if !inner_locals.contains(&local) => {
                    variables.push(self.scope.locals[local.0 as usize])
                }
                _ => {}
            });
        }
        variables
    }

    /// Moves each promoted variable of `variables` to its register and forgets its value, as the head of a loop requires.
    pub fn spill_variables(&mut self, variables: &[Val]) {
        for &variable in variables {
            let Val::Variable(index) = variable else { continue };
            let Some(&variable) = self.builder.variables.get(index) else { continue };
            let home = Operand::from_variable(variable.home);
            if !variable.is_in_home() {
                self.emit_move(home, variable.value);
            }
            Rc::make_mut(&mut self.builder.variables)[index].value = home.into();
        }
    }
}
