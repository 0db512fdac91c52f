//! The integration tests, as one binary so that the library is linked once.

mod check;
mod cli;
mod common;
mod docs;
mod embed;
mod generated;
mod handout;
mod hooks;
mod import;
mod language;
mod layers;
mod limits;
mod lsp;
mod odds;
mod page;
mod play;
mod roster;
mod rulesets;
mod simulate;
mod small_stack;
mod syntax;
mod workbench;
mod workbench_fight;
