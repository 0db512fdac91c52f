//! The Rhai sandbox, and the checking and linking of hooks.
//!
//! A hook accesses the rules only through host bindings: small functions generated here for each name that its script
//! references, which are compiled and run like any other. No rule's semantics are therefore reimplemented for Rhai.

mod built_ins;
pub(crate) mod dice;
mod division_comments;
pub(crate) mod errors;
mod linker;
mod lowering;
pub(crate) mod members;
mod names;
mod normalize;
pub(crate) mod parse;
pub(crate) mod references;
mod routines;
pub(crate) mod sandbox;
mod summon;
mod values;
pub(crate) mod walk;

use crate::diagnostic::{Code, Diagnostic};
use crate::program::{HookId, Program};

/// Returns whether `script` directly calls `roll`, `faces`, `check` or `ask`. Returns false if it does not parse.
pub fn has_roll_call(script: &str) -> bool {
    let mut engine = rhai::Engine::new_raw();
    sandbox::restrict_engine(&mut engine);
    let Ok(mut script) = parse::Script::from_source(&engine, script, &[]) else { return false };
    let references = references::ScriptReferences::from_script(&mut script);
    references.calls.iter().any(|call| !call.is_method && matches!(&*call.name, "roll" | "faces" | "check" | "ask"))
}

/// Parses every hook in `program`, creates its host bindings, and returns the errors.
pub fn link_hooks(program: &mut Program) -> Vec<Diagnostic> {
    if program.hooks.is_empty() {
        return Vec::new();
    }
    let context = linker::LinkContext::new(program);
    let hooks = HookId::iter_all(program);
    let link_hook = |hook| {
        let mut errors = division_comments::find_division_comments(program, &program[hook]);
        let link_errors = linker::link_hook(program, &context, hook);
        // A comment that hides a `;` also causes a syntax error, which would only distract from it.
        let is_consequence = |error: &Diagnostic| error.code == Code::Hook && !errors.is_empty();
        let link_errors: Vec<Diagnostic> = link_errors.into_iter().filter(|error| !is_consequence(error)).collect();
        errors.extend(link_errors);
        errors
    };
    hooks.flat_map(link_hook).collect()
}
