//! Splits a command line into tokens, respecting quotes and brackets.

pub(super) fn is_identifier_char(character: char) -> bool {
    character.is_alphanumeric() || character == '_' || unicode_normalization::char::is_combining_mark(character)
}

/// Returns whether `text` has the syntax of an identifier. It need not be defined.
pub(super) fn is_identifier(text: &str) -> bool {
    text.starts_with(|first: char| !first.is_ascii_digit()) && text.chars().all(is_identifier_char)
}

/// Splits `text` after its leading identifier characters.
pub(super) fn split_leading_identifier(text: &str) -> (&str, &str) {
    text.split_at(text.find(|character| !is_identifier_char(character)).unwrap_or(text.len()))
}

/// Iterates over the characters of `text` outside all quotes and brackets, with their byte offsets.
fn iter_top_level_chars(text: &str) -> impl Iterator<Item = (usize, char)> {
    let (mut depth, mut quoted, mut escaped) = (0_usize, false, false);
    text.char_indices().filter(move |&(_, character)| {
        match character {
            _ if std::mem::take(&mut escaped) => {}
            '\\' if quoted => escaped = true,
            '"' | '“' | '”' => quoted = !quoted,
            _ if quoted => {}
            '(' | '[' | '{' => depth += 1,
            ')' | ']' | '}' => depth = depth.saturating_sub(1),
            _ => return depth == 0,
        }
        false
    })
}

/// Splits `line` before its `//` comment, which is empty if there is none.
pub(super) fn split_comment(line: &str) -> (&str, &str) {
    let comment_start = iter_top_level_chars(line).find(|&(offset, _)| line[offset..].starts_with("//"));
    line.split_at(comment_start.map_or(line.len(), |(offset, _)| offset))
}

/// Strips any comment from `line`, and splits it into the command and the inline rolls after `@`.
pub(super) fn split_command_and_rolls(line: &str) -> (&str, Vec<&str>) {
    let line = split_comment(line).0;
    match iter_top_level_chars(line).find(|&(_, character)| character == '@') {
        Some((offset, _)) => (line[..offset].trim(), split_tokens(&line[offset + 1..])),
        None => (line.trim(), Vec::new()),
    }
}

/// Splits `text` at top-level whitespace and commas.
pub(super) fn split_tokens(text: &str) -> Vec<&str> {
    split_top_level(text, |character| character.is_whitespace() || character == ',')
}

/// Returns the byte offset in `text` of each token of [`split_tokens`].
pub(super) fn list_token_offsets(text: &str) -> Vec<usize> {
    split_tokens(text).into_iter().map(|token| token.as_ptr().addr() - text.as_ptr().addr()).collect()
}

/// Splits `text` at top-level commas and semicolons, as in `hp: 5, ac: 12`.
pub(super) fn split_fields(text: &str) -> Vec<&str> {
    split_top_level(text, |character| character == ',' || character == ';')
}

/// Splits `text` at top-level characters that satisfy `is_separator`, returning the trimmed non-empty tokens.
fn split_top_level(text: &str, is_separator: impl Fn(char) -> bool) -> Vec<&str> {
    let separators = iter_top_level_chars(text).filter(|&(_, character)| is_separator(character));
    let mut start = 0;
    let tokens = separators.chain([(text.len(), ' ')]).map(|(offset, separator)| {
        let token_start = std::mem::replace(&mut start, offset + separator.len_utf8());
        text[token_start..offset].trim()
    });
    tokens.filter(|token| !token.is_empty()).collect()
}

/// Like [`split_tokens`], but keeps `2d6 + 3` and `harm: fire` as single arguments.
pub(super) fn split_arguments(text: &str) -> Vec<String> {
    let is_operator = |token: &str| matches!(token, "+" | "-" | "−" | "*" | "/" | "=" | ":" | "of" | "with");
    let mut arguments: Vec<String> = Vec::new();
    let mut expects_operand = false;
    for token in split_tokens(text) {
        match arguments.last_mut() {
            Some(last) if expects_operand || is_operator(token) || token.starts_with('{') => {
                *last += &format!(" {token}")
            }
            _ => arguments.push(token.into()),
        }
        expects_operand = is_operator(token) || token.ends_with([':', '=', '+', '-', '*', '/']);
    }
    arguments
}

/// Returns the source text of the literal whose value is `text`.
pub(super) fn quote_text(text: &str) -> String {
    format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\"").replace('{', "\\{").replace('}', "\\}"))
}

/// Splits `harm: fire` or `harm=fire` into its name and value.
pub(super) fn parse_named_argument(argument: &str) -> Option<(&str, &str)> {
    let (name, rest) = split_leading_identifier(argument);
    let value = rest.trim_start().strip_prefix([':', '='])?;
    (is_identifier(name) && !value.starts_with('=')).then(|| (name, value.trim()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn does_not_split_inside_brackets_or_quotes() {
        assert_eq!(split_command_and_rolls("say \"a @ b\" @ 3, [4 5] // 6"), ("say \"a @ b\"", vec!["3", "[4 5]"]));
        assert_eq!(
            split_arguments("2d6 + 3 -1, harm: fire square(1, 2)"),
            ["2d6 + 3", "-1", "harm: fire", "square(1, 2)"]
        );
        assert_eq!(parse_named_argument("harm = fire"), Some(("harm", "fire")));
        assert_eq!(parse_named_argument("a == b"), None);
    }
}
