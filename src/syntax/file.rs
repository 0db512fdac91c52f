//! Parses a file one declaration at a time, so that a syntax error affects only its own declaration.

use std::ops::Range;

use super::build::AstBuilder;
use super::grammar::{self, ParseFailure, Rule, measure_leading_trivia};
use super::recovery::{
    find_declaration_end, find_line_start, get_first_line, get_indentation, guess_declared_name, starts_any_declaration,
};
use super::repair::{self, Fragment, ReparseBudget};
use super::token::{Token, TokenKind, tokenize_text};
use super::{File, Item, ItemKind};
use crate::diagnostic::{Code, Diagnostic};
use crate::limits;
use crate::source::{FileId, Span};

/// Parses `text` and returns its AST and syntax errors. There is always an AST: a declaration with an error is
/// `Broken`, and the others are intact.
pub fn parse_file(file: FileId, text: &str) -> (File, Vec<Diagnostic>) {
    let start = if text.starts_with('\u{feff}') { '\u{feff}'.len_utf8() } else { 0 };
    parse_declarations(file, text, std::iter::once(start..text.len()))
}

/// As [`parse_file`], for only the declarations in `ranges` of `text`.
pub fn parse_declarations(
    file: FileId,
    text: &str,
    ranges: impl Iterator<Item = Range<usize>>,
) -> (File, Vec<Diagnostic>) {
    let (parse_budget, repair_budget) = (ReparseBudget::from_text(text), ReparseBudget::from_text(text));
    let mut parser =
        FileParser { file, text, builder: AstBuilder::new(file, text), parse_budget, repair_budget, stopped: false };
    let items = ranges.flat_map(|range| parser.parse_items(range, false)).collect();
    let mut errors = parser.builder.errors;
    errors.sort_by_key(Diagnostic::get_primary_span);
    if parser.stopped || errors.len() > limits::SYNTAX_ERRORS {
        errors.truncate(limits::SYNTAX_ERRORS);
        let last_span = errors.last().and_then(Diagnostic::get_primary_span).unwrap_or(Span::new(file, 0..0));
        let message = "there are too many errors to list them all";
        let limit_error = Diagnostic::new_error(Code::Limit, message).with_label(last_span, "the list stops here");
        errors.push(limit_error.with_help("fix those above, then check the file again"));
    }
    (File { items }, errors)
}

/// The state of parsing one file with error recovery.
struct FileParser<'a> {
    file: FileId,
    text: &'a str,
    builder: AstBuilder<'a>,
    /// Bounds the search for declaration ends: each unclosed hook is scanned to the end of the file.
    parse_budget: ReparseBudget,
    repair_budget: ReparseBudget,
    stopped: bool,
}

impl FileParser<'_> {
    /// Parses the declarations in `range`, recovering after each failure. `in_kind` is true for the members of a kind.
    fn parse_items(&mut self, range: Range<usize>, in_kind: bool) -> Vec<Item> {
        let (mut items, mut offset, mut last_failure_offset) = (Vec::new(), range.start, None);
        loop {
            offset += measure_leading_trivia(&self.text[offset..range.end]);
            if offset == range.end {
                return items;
            }
            self.stopped |= self.parse_budget.is_exhausted() || self.builder.errors.len() > limits::SYNTAX_ERRORS;
            let item = match self.parse_item(offset..range.end) {
                _ if self.stopped => self.make_broken_item(offset..range.end),
                Ok(item) => item,
                Err(failure) => {
                    let end = find_declaration_end(self.text, offset..range.end);
                    // A reparsed kind may end at the same offset, and must not be backtracked into indefinitely.
                    let is_new = last_failure_offset < Some(offset);
                    last_failure_offset = last_failure_offset.max(Some(offset));
                    let start = if is_new { self.backtrack_items(&mut items, offset..end) } else { offset };
                    let end =
                        if start < offset { end.max(find_declaration_end(self.text, start..range.end)) } else { end };
                    self.parse_budget.consume_bytes(failure.offset + end - start);
                    // The following text may have caused the failure of a declaration that parses in isolation.
                    let standalone_item = (start == offset && offset + failure.offset >= end)
                        .then(|| self.parse_item(offset..end).ok())
                        .flatten();
                    standalone_item.unwrap_or_else(|| self.recover_item(start..end, in_kind))
                }
            };
            offset = item.span.end as usize;
            items.push(item);
        }
    }

    /// Parses the first declaration in `range`.
    fn parse_item(&mut self, range: Range<usize>) -> Result<Item, ParseFailure> {
        let mut pairs = grammar::parse_rule(Rule::next_declaration, &self.text[range.clone()])?;
        self.builder.offset = range.start;
        Ok(self.builder.build_item(pairs.next().expect("the grammar guarantees a declaration pair")))
    }

    /// Removes already parsed declarations from `items` if the layout shows that the broken `fragment` continues them.
    /// Returns the new start offset of the broken text.
    fn backtrack_items(&mut self, items: &mut Vec<Item>, fragment: Range<usize>) -> usize {
        let line: Vec<Token> = tokenize_text(get_first_line(&self.text[fragment.clone()])).take(2).collect();
        let indent = get_indentation(self.text, fragment.start);
        let indent_of = |item: &Item| get_indentation(self.text, item.span.start as usize);
        let first_removed = match line.first() {
            Some(first) if first.text == "}" => {
                let nested_items = items.iter().rev().take_while(|item| indent_of(item) > indent);
                items.len().checked_sub(nested_items.count() + 1)
            }
            Some(first) if first.kind != TokenKind::Comment && !starts_any_declaration(&line) => {
                let continues = first.is_binary_operator() || matches!(first.text, "{" | "else" | "with" | "starts");
                items.last().filter(|last| continues || indent > indent_of(last)).map(|_| items.len() - 1)
            }
            _ => None,
        };
        let Some(first) = first_removed.filter(|&first| !matches!(items[first].kind, ItemKind::Broken { .. })) else {
            return fragment.start;
        };
        let start = items[first].span.start;
        items.truncate(first);
        self.builder.errors.retain(|error| error.get_primary_span().is_some_and(|span| span.start < start));
        start as usize
    }

    /// Reports the syntax errors in `fragment`, and returns a partially parsed kind or a `Broken` item.
    fn recover_item(&mut self, fragment: Range<usize>, in_kind: bool) -> Item {
        if !in_kind && let Some(kind) = self.recover_kind(fragment.clone()) {
            return kind;
        }
        let (file, text, rule) = (self.file, self.text, Rule::only_declarations);
        let diagnostics = repair::diagnose_fragment(
            &Fragment { file, text, range: fragment.clone(), rule, in_kind },
            &mut self.repair_budget,
        );
        self.builder.errors.extend(diagnostics);
        self.make_broken_item(fragment)
    }

    /// Parses `fragment` as a kind with a valid header, keeping its valid members. Returns `None` if the header is
    /// invalid or no error is found inside.
    fn recover_kind(&mut self, fragment: Range<usize>) -> Option<Item> {
        let mut pairs = grammar::parse_rule(Rule::kind_opening, &self.text[fragment.clone()]).ok()?.peekable();
        let is_secret = pairs.next_if(|pair| pair.as_rule() == Rule::kw_secret).is_some();
        let (header, brace) = (pairs.next()?, fragment.start + pairs.next()?.as_span().start());
        let previous_error_count = self.builder.errors.len();
        let closing = self.find_closing_brace(brace, fragment.end);
        let members = self.parse_items(brace + 1..closing.unwrap_or(fragment.end), true);
        if closing.is_none() {
            self.builder.errors.push(repair::make_unclosed_kind_error(self.file, self.text, brace, fragment.end));
        }
        if self.builder.errors.len() == previous_error_count && !self.stopped {
            return None;
        }
        self.builder.offset = fragment.start;
        let kind = self.builder.build_kind(header, members);
        let fragment = fragment.start..closing.map_or(fragment.end, |brace| brace + 1);
        Some(Item {
            doc: self.builder.extract_doc_comment(fragment.clone()),
            is_secret,
            overrides: None,
            kind,
            span: Span::new(self.file, fragment),
        })
    }

    /// Returns the offset of the `}` for the `{` at `opening`: the last one aligned with its line, or else the one that
    /// balances it.
    fn find_closing_brace(&self, opening: usize, end: usize) -> Option<usize> {
        let indent = get_indentation(self.text, opening);
        let (mut depth, mut aligned, mut balancing, mut starts_line) = (0, None, None, false);
        for token in tokenize_text(&self.text[opening..end]) {
            let offset = opening + token.start;
            depth += isize::from(token.text == "{") - isize::from(token.text == "}");
            if token.text == "}" && starts_line && get_indentation(self.text, offset) <= indent {
                aligned = Some(offset);
            }
            if token.text == "}" && depth <= 0 {
                balancing = Some(offset);
            }
            starts_line = token.kind == TokenKind::LineEnd;
        }
        let on_one_line = find_line_start(self.text, end) <= opening && self.text[..end].ends_with('}');
        aligned.or(balancing).or(on_one_line.then(|| end - 1))
    }

    /// Creates a `Broken` item for `fragment`, with the name that it appears to declare.
    fn make_broken_item(&self, fragment: Range<usize>) -> Item {
        let span = Span::new(self.file, fragment);
        Item {
            doc: None,
            is_secret: false,
            overrides: None,
            kind: ItemKind::Broken { name: guess_declared_name(self.text, span) },
            span,
        }
    }
}
