//! A small language for tabletop horde rules. [`CheckedRules`] checks the text of a `.hrd` file, then narrates a fight,
//! simulates many or works out exact odds. It reads no file and prints nothing.
//!
//! ```
//! use hordescript::Rules;
//!
//! let mut rules = Rules::new("mine.hrd", r#"
//!     use power_in_numbers
//!     encounter "The bridge" { side heroes: fighter, barbarian; side horde: ghouls }
//! "#)?;
//! rules.set("ghouls.size = 4")?;
//!
//! assert!(rules.run(7)?.narration.contains("Round 1"));
//! assert!(rules.simulate(1_000, 7)?.outcome("heroes").is_some_and(|heroes| heroes.chance > 0.5));
//! assert_eq!(rules.odds("d4 + ghouls.size")?.mean, Some(6.5));
//! # Ok::<(), hordescript::Error>(())
//! ```
//!
//! Only what is documented here follows semantic versioning. The default feature `cli` builds the `hordescript` command:
//! a program that embeds the library can turn it off.

// Without the command, the modules that only it uses are unreachable.
#![cfg_attr(not(feature = "cli"), allow(dead_code, unused_imports))]

#[cfg(feature = "cli")]
mod cli;
mod embed;
mod parallel;
mod selection;
mod workbench;

pub use embed::{Error, Fight, Message, Odds, Outcome, Place, Rules, Simulation};
#[doc(hidden)]
pub use workbench::Workbench;

#[cfg(doctest)]
#[doc = include_str!("../docs/embedding.md")]
struct Manual;

/// Runs the `hordescript` command with the arguments of the process, and returns its exit code.
#[cfg(feature = "cli")]
#[doc(hidden)]
pub fn run_cli() -> std::process::ExitCode {
    stack::ensure_stack(cli::main)
}

// The same modules in both branches: public for tests and fuzz targets, and otherwise private, so that the compiler
// reports dead code. rustfmt follows module declarations in `cfg_if!`, and in no other macro.
cfg_if::cfg_if! {
    if #[cfg(feature = "internals")] {
        pub mod builder;
        pub mod bytecode;
        pub mod check;
        pub mod compile;
        pub mod diagnostic;
        pub mod dice;
        pub mod eval;
        pub mod format;
        pub mod handout;
        pub mod ide;
        pub mod import;
        pub mod limits;
        pub mod load;
        pub mod narrate;
        pub mod odds;
        pub mod program;
        pub mod report;
        pub mod roster;
        pub mod script;
        pub mod simulate;
        pub mod source;
        pub mod stack;
        pub mod optimize;
        pub mod syntax;
        pub mod session;
        pub mod testing;
        pub mod value;
    } else {
        mod builder;
        mod bytecode;
        mod check;
        mod compile;
        mod diagnostic;
        mod dice;
        mod eval;
        mod format;
        mod handout;
        mod ide;
        mod import;
        mod limits;
        mod load;
        mod narrate;
        mod odds;
        mod program;
        mod report;
        mod roster;
        mod script;
        mod simulate;
        mod source;
        mod stack;
        mod optimize;
        mod syntax;
        mod session;
        mod testing;
        mod value;
    }
}
