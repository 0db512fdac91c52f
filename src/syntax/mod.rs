//! Parses `.hrd` text into an AST.

mod ast;
mod build;
mod constant_dice;
mod division_comment;
mod expr;
mod file;
mod foreign_dice;
pub(crate) mod grammar;
pub(crate) mod recovery;
mod repair;
pub(crate) mod token;

pub use ast::*;
pub use constant_dice::parse_dice;
pub use division_comment::{DivisionComment, NUMERIC_FUNCTIONS, explain_hidden_code, find_division_after_value};
pub use expr::*;
pub use file::{parse_declarations, parse_file};
pub use foreign_dice::ForeignDice;

use crate::diagnostic::Diagnostic;
use crate::source::{FileId, Span};
use build::AstBuilder;
use grammar::{Pairs, Rule};
use repair::{Fragment, ReparseBudget};

/// Parses `text` as standalone statements, as entered on the command line or in a play session.
pub fn parse_statements(file: FileId, text: &str) -> Result<Block, Vec<Diagnostic>> {
    parse_and_build(file, text, Rule::only_statements, |builder, pairs| Block {
        statements: builder.build_statements(pairs),
        span: Span::new(file, 0..text.len()),
    })
}

/// Parses `text` as comma-separated settings, such as `a=1, ghouls.size = 20`.
pub fn parse_settings(file: FileId, text: &str) -> Result<Vec<Set>, Vec<Diagnostic>> {
    parse_and_build(file, text, Rule::only_settings, |builder, pairs| {
        pairs.filter(|pair| pair.as_rule() == Rule::setting).map(|pair| builder.build_setting(pair)).collect()
    })
}

/// Returns whether `word` is reserved in every context.
pub fn is_reserved(word: &str) -> bool {
    grammar::parse_rule(Rule::only_reserved, word).is_ok()
}

/// Returns whether `text` is a valid identifier of either case: one word that is neither reserved nor a dice literal.
pub fn is_identifier(text: &str) -> bool {
    text.trim_end() == text && grammar::parse_rule(Rule::only_name, text).is_ok()
}

fn parse_expression(file: FileId, text: &str) -> Result<Option<Expr>, Vec<Diagnostic>> {
    parse_and_build(file, text, Rule::only_expr, |builder, mut pairs| pairs.next().map(|pair| builder.build_expr(pair)))
}

/// Parses all of `text` as `rule` and converts the pairs with `build`. Returns the diagnostics if either step fails.
fn parse_and_build<T>(
    file: FileId,
    text: &str,
    rule: Rule,
    build: impl FnOnce(&mut AstBuilder, Pairs) -> T,
) -> Result<T, Vec<Diagnostic>> {
    let pairs = grammar::parse_rule(rule, text).map_err(|_| {
        let fragment = Fragment { file, text, range: 0..text.len(), rule, in_kind: false };
        repair::diagnose_fragment(&fragment, &mut ReparseBudget::from_text(text))
    })?;
    let mut builder = AstBuilder::new(file, text);
    let node = build(&mut builder, pairs);
    if builder.errors.is_empty() { Ok(node) } else { Err(builder.errors) }
}
