//! Name resolution, type checking and exhaustiveness checking: converts ASTs to a [`Program`](crate::program::Program).
//!
//!  `declare` assigns every declaration an id, `infer` infers omitted types, `body` types each expression, and `verify`
//! runs the whole-program checks.
//!
//! After an error, the affected expression has the type `Never`, a subtype of every type. This prevents cascading
//! diagnostics.

mod body;
pub mod built_in;
mod checker;
mod coroutine;
mod declare;
mod index;
mod infer;
mod lookup;
mod private_names;
mod rules;
mod scopes;
pub(crate) mod secrets;
mod suggestions;
mod task;
mod traits;
mod type_names;
mod verify;

pub(crate) use declare::EVENTS;
pub use index::{Definition, LocalName, Reference, ReferenceIndex};
pub use rules::{CheckedRules, SnippetOptions, check_rules, check_saved_rules};
pub(crate) use scopes::get_file_qualifier;
