//! Lowers a hook to a function of the typed tree, if every value in it has a static type.
//!
//! Simulations and exact odds compile that function in place of a call to Rhai. It uses the hook's own host bindings, so
//! only Rhai's control flow and integer operators are translated here. Each function returns `None` for a construct
//! whose result, error or order of evaluation could differ from Rhai's, and the hook then always runs in Rhai.

mod chains;
mod operators;
mod statements;

use rhai::{ImmutableString, Position};
use rustc_hash::FxHashMap;

use super::dice::parse_hook_dice;
use super::parse::{PositionMap, Script};
use crate::program::*;
use crate::stack::ensure_stack;

/// The maximum number of Rhai expressions and statements in a lowered hook.
const MAX_NODE_COUNT: usize = 400;

/// The state of one attempt to lower a hook.
struct Lowering<'a> {
    program: &'a Program,
    hook: &'a Hook,
    positions: PositionMap,
    locals: Vec<Local>,
    /// The variables in scope, innermost last, each with whether it is a `const`.
    variables: Vec<(ImmutableString, LocalId, bool)>,
    /// The item type of each local that is declared as `[]`, from its first `push`.
    item_types: &'a mut FxHashMap<LocalId, Type>,
    node_count: usize,
}

/// Returns a function equivalent to `script`, the parsed text of the linked `hook`. Its parameters are the hook's
/// variables.
pub fn lower_hook(program: &Program, hook: &Hook, script: &mut Script) -> Option<Function> {
    script.functions.is_empty().then_some(())?;
    let mut item_types = FxHashMap::default();
    loop {
        let inferred_count = item_types.len();
        let mut lowering = Lowering {
            program,
            hook,
            positions: PositionMap::new(hook),
            locals: Vec::new(),
            variables: Vec::new(),
            item_types: &mut item_types,
            node_count: 0,
        };
        let function = lowering.lower_script(script);
        // An attempt stops at the `push` that determines an item type, because earlier uses of the list need that type.
        if item_types.len() == inferred_count {
            return function;
        }
    }
}

impl Lowering<'_> {
    fn lower_script(&mut self, script: &mut Script) -> Option<Function> {
        let hook = self.hook;
        let make_decl = |name: &str| DeclInfo { name: name.into(), doc: None, span: None };
        for (name, ty) in &hook.variables {
            self.declare_variable(name.into(), ty.clone(), false);
        }
        let result = self.get_result_type();
        let body = self.lower_block(&mut script.statements, result != Type::Nothing)?;
        let body = if result == Type::Nothing { body } else { self.convert_to_type(body, &result)? };
        let parameters =
            hook.variables.iter().map(|(name, ty)| Parameter { decl: make_decl(name), ty: ty.clone(), default: None });
        Some(Function {
            decl: make_decl("hook"),
            owner: hook.receiver,
            parameters: parameters.collect(),
            locals: std::mem::take(&mut self.locals),
            result,
            effect: hook.max_effect,
            body,
        })
    }

    /// Returns the type of the script's value, which is `Nothing` if that value is discarded.
    fn get_result_type(&self) -> Type {
        if self.hook.role == HookRole::Body { self.hook.result.clone() } else { Type::Nothing }
    }

    /// Calls `lower` for one more node of the script, unless the script has too many.
    fn visit_node(&mut self, lower: impl FnOnce(&mut Self) -> Option<Expr>) -> Option<Expr> {
        self.node_count += 1;
        (self.node_count <= MAX_NODE_COUNT).then(|| ensure_stack(|| lower(self)))?
    }

    fn add_local(&mut self, name: &str, ty: Type) -> LocalId {
        self.locals.push(Local { name: name.into(), ty, is_assigned: false });
        LocalId(self.locals.len() as u32 - 1)
    }

    fn declare_variable(&mut self, name: ImmutableString, ty: Type, is_constant: bool) -> LocalId {
        let local = self.add_local(&name, ty);
        if let Some(item_type) = self.item_types.get(&local) {
            self.locals[local.0 as usize].ty = Type::new_list(item_type.clone());
        }
        self.variables.push((name, local, is_constant));
        local
    }

    /// Returns the local that `expr` names and whether it is a `const`, if `expr` is a variable of the script.
    fn find_variable(&self, expr: &rhai::Expr) -> Option<(LocalId, bool)> {
        let rhai::Expr::Variable(variable, ..) = expr else { return None };
        let declared = self.variables.iter().rfind(|(name, ..)| variable.0.is_some() && *name == variable.1)?;
        Some((declared.1, declared.2))
    }

    /// Creates an expression whose errors point at the token at `position`.
    fn make_expr_at(&self, kind: ExprKind, ty: Type, position: Position) -> Expr {
        Expr::new(kind, ty, self.positions.get_token_span(position))
    }

    /// Creates an expression that has no errors of its own.
    fn make_expr(&self, kind: ExprKind, ty: Type) -> Expr {
        Expr::new(kind, ty, self.hook.span)
    }

    fn make_integer(&self, value: i64) -> Expr {
        self.make_expr(ExprKind::Integer(value), Type::Number)
    }

    fn make_local_ref(&self, local: LocalId) -> Expr {
        self.make_expr(ExprKind::Local(local), self.locals[local.0 as usize].ty.clone())
    }

    /// Appends to `statements` the binding of `value` to a new local, and returns a read of that local.
    fn bind_temporary(&mut self, statements: &mut Vec<Expr>, value: Expr) -> Expr {
        let local = self.add_local("", value.ty.clone());
        statements.push(self.make_expr(ExprKind::Let(local, Box::new(value)), Type::Nothing));
        self.make_local_ref(local)
    }

    /// Creates a block of `statements` and then `last`, which gives its value.
    fn make_block(&self, mut statements: Vec<Expr>, last: Expr) -> Expr {
        let ty = last.ty.clone();
        statements.push(last);
        self.make_expr(ExprKind::Block(statements), ty)
    }

    /// Returns whether every value of type `actual` is also one of type `expected`.
    fn is_subtype(&self, actual: &Type, expected: &Type) -> bool {
        match (actual, expected) {
            (Type::Never, _) => true,
            (Type::Creature(kind), Type::Creature(base)) => kind == base || self.program.is_subkind(*kind, *base),
            (Type::List(item), Type::List(expected_item)) => self.is_subtype(item, expected_item),
            _ => actual == expected,
        }
    }

    /// Applies the conversion that a value undergoes as it leaves a hook as type `expected`, if that cannot fail.
    fn convert_to_type(&self, value: Expr, expected: &Type) -> Option<Expr> {
        let kind = match (&value.kind, expected) {
            _ if self.is_subtype(&value.ty, expected) => return Some(value),
            (ExprKind::Text(text), Type::Dice) => {
                ExprKind::Dice(parse_hook_dice(text, self.program, self.hook.span.file).ok()?)
            }
            (ExprKind::Text(text), Type::Choice(choice)) => {
                ExprKind::Integer(self.program[*choice].words.iter().position(|word| word.name == *text)? as i64)
            }
            (_, Type::Dice) if value.ty == Type::Number => ExprKind::BuiltIn(BuiltIn::ToDice, vec![value]),
            _ => return None,
        };
        Some(self.make_expr(kind, expected.clone()))
    }

    /// Returns the strongest effect of the bindings that `exprs` call.
    fn get_max_effect<'e>(&self, exprs: impl IntoIterator<Item = &'e Expr>) -> Effect {
        let mut max_effect = Effect::Reads;
        for expr in exprs {
            expr.visit_preorder(&mut |expr| {
                if let ExprKind::Call(Call { callee: Callee::Function(function), .. }) = expr.kind {
                    max_effect = max_effect.max(self.program[function].effect);
                }
            });
        }
        max_effect
    }
}
