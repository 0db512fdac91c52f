//! Rhai hooks, and the host bindings through which they access the rules.

use super::*;

#[derive(Clone, Debug)]
pub struct Hook {
    /// The Rhai between the braces: exactly what `span` covers. Names resolve in the scope of that file.
    pub script: String,
    pub span: Span,
    pub role: HookRole,
    /// The kind of `self`, where there is one.
    pub receiver: Option<KindId>,
    /// The parameters in scope. For `After`, `result` comes last, unless the routine returns nothing.
    pub variables: Vec<(String, Type)>,
    /// The type that a `Body` hook must return.
    pub result: Type,
    /// The strongest effect that the hook is allowed.
    pub max_effect: Effect,
    /// Everything in the rules that the script may access.
    pub bindings: Vec<HostBinding>,
    /// An equivalent of the script for non-narrating code, if the script is statically typed. It takes `variables`.
    pub lowered_function: Option<FunctionId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HookRole {
    /// The whole body of a function.
    Body,
    /// Runs before the routine. Assignments to its variables update the arguments.
    Before,
    /// Runs after the routine. An assignment to `result` updates the return value.
    After,
}

/// A generated function that a hook calls to read or assign a stat, call an action, roll, and so on.
#[derive(Clone, Debug)]
pub struct HostBinding {
    /// As the script spells it.
    pub name: String,
    pub kind: BindingKind,
    /// The line and column in the script of the one call or assignment that it applies to; `None` if it applies to all.
    pub site: Option<(usize, usize)>,
    /// The kind, condition or entry that the first argument must name, as in `foes("Hero")`.
    pub selector: Option<String>,
    /// If it has an owner, the creature is its first argument.
    pub function: FunctionId,
}

/// The Rhai construct that a host binding implements.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BindingKind {
    Variable,
    VariableSetter,
    Function,
    Getter,
    Setter,
    Method,
    /// On `Dice` or a `Check`.
    Operator,
    /// The default of a record's field.
    FieldDefault,
    /// `gain` with a map of one key, which is the name of its parameter.
    TimedGain,
    /// Takes the creature to spawn beside, then stats by name. The first `required` stats are mandatory.
    Summon {
        required: usize,
    },
}
