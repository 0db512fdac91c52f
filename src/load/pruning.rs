//! Tree shaking by name: finds the declarations of bundled files that a set of rules can reach, without parsing them.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use super::LoadedFiles;
use crate::source::FileId;
use crate::syntax::recovery::guess_declared_name;
use crate::syntax::{Item, ItemKind};

/// A top-level declaration of a bundled file.
pub struct Declaration<'t> {
    /// From its first word to the next declaration or top-level comment.
    pub range: Range<usize>,
    pub text: &'t str,
}

/// When a declaration of a used file can affect the rules.
enum Relevance<'t> {
    Always,
    IfNamed(&'t str),
    Never,
}

impl<'t> Declaration<'t> {
    pub fn is_import(&self) -> bool {
        self.text.starts_with("use ")
    }

    fn get_relevance(&self) -> Relevance<'t> {
        let mut words = iter_words(self.text.lines().next().unwrap_or_default());
        match (words.next(), words.next()) {
            (Some("test" | "encounter" | "adventure"), _) => Relevance::Never,
            // An entry such as `goblin_2` changes how copies of `goblin` are numbered.
            (Some("creature"), Some(name)) if name.ends_with(|last: char| last.is_ascii_digit()) => Relevance::Always,
            // Maps refer to the kind that extends `Square` implicitly.
            (Some("kind" | "trait" | "creature"), Some(name)) if words.all(|word| word != "Square") => {
                Relevance::IfNamed(name)
            }
            _ => Relevance::Always,
        }
    }

    /// Iterates over the words outside whole-line comments.
    fn iter_code_words(&self) -> impl Iterator<Item = &'t str> + use<'t> {
        self.text.lines().map(str::trim_ascii_start).filter(|line| !line.starts_with("//")).flat_map(iter_words)
    }
}

/// Splits the bundled file `text` into its declarations. Bundled files are formatted, so a declaration starts at each
/// unindented word.
pub fn split_declarations(text: &str) -> Vec<Declaration<'_>> {
    let line_starts = std::iter::once(0).chain(text.match_indices('\n').map(|(offset, _)| offset + 1));
    let boundaries: Vec<usize> =
        line_starts.filter(|&start| matches!(text.as_bytes().get(start), Some(b'a'..=b'z' | b'/'))).collect();
    let ends = boundaries.iter().copied().skip(1).chain([text.len()]);
    let declarations =
        boundaries.iter().zip(ends).map(|(&start, end)| Declaration { range: start..end, text: &text[start..end] });
    declarations.filter(|declaration| !declaration.text.starts_with('/')).collect()
}

/// Iterates over the runs of ASCII identifier characters in `text`. Every bundled name is ASCII.
fn iter_words(text: &str) -> impl Iterator<Item = &str> {
    let is_word_byte = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_';
    let mut end = 0;
    std::iter::from_fn(move || {
        let start = end + text.as_bytes()[end..].iter().position(is_word_byte)?;
        end = start + text.as_bytes()[start..].iter().take_while(|byte| is_word_byte(byte)).count();
        Some(&text[start..end])
    })
}

/// Returns the ranges of the reachable declarations in each of `bundled_files`. The roots are the other files in
/// `loaded`, which must be parsed, and `snippets`.
pub fn find_reachable_ranges(
    loaded: &LoadedFiles,
    bundled_files: &[FileId],
    snippets: &[String],
) -> FxHashMap<FileId, Vec<Range<usize>>> {
    let get_text = |file: FileId| &*loaded.sources.get_source(file).text;
    // A roster matches names in any case and spacing.
    let roster_text: String = loaded.rosters.keys().map(|&file| fold_name(get_text(file))).collect();
    // A member that an `extend` adds must not have the name of one in any subkind or trait.
    let added_members = list_added_members(loaded);
    let is_root = |declaration: &Declaration, name: &str| {
        !roster_text.is_empty() && roster_text.contains(&fold_name(name))
            || !added_members.is_empty()
                && !declaration.text.starts_with("creature")
                && declaration.iter_code_words().any(|word| added_members.contains(word))
    };

    let (mut reached, mut unreached) = (Vec::new(), FxHashMap::<&str, Vec<_>>::default());
    for &file in bundled_files {
        for declaration in split_declarations(get_text(file)) {
            match declaration.get_relevance() {
                Relevance::Never => {}
                Relevance::IfNamed(name) if !is_root(&declaration, name) => {
                    unreached.entry(name).or_default().push((file, declaration));
                }
                _ => reached.push((file, declaration)),
            }
        }
    }
    let root_texts = loaded.asts.keys().map(|&file| get_text(file)).chain(snippets.iter().map(String::as_str));
    reached.extend(root_texts.flat_map(iter_words).filter_map(|word| unreached.remove(word)).flatten());
    let mut ranges: FxHashMap<FileId, Vec<Range<usize>>> = FxHashMap::default();
    while let Some((file, declaration)) = reached.pop() {
        if !declaration.is_import() {
            reached.extend(declaration.iter_code_words().filter_map(|word| unreached.remove(word)).flatten());
        }
        ranges.entry(file).or_default().push(declaration.range);
    }
    ranges.values_mut().for_each(|ranges| ranges.sort_unstable_by_key(|range| range.start));
    ranges
}

/// Returns the alphanumeric characters of `text` in lowercase.
fn fold_name(text: &str) -> String {
    text.chars().filter(char::is_ascii_alphanumeric).map(|character| character.to_ascii_lowercase()).collect()
}

/// Returns the names of the new members in each `extend` of the parsed files.
fn list_added_members(loaded: &LoadedFiles) -> FxHashSet<String> {
    let items = loaded.asts.values().flat_map(|tree| &tree.items);
    let members = items.filter(|item| matches!(item.kind, ItemKind::Extend { .. })).flat_map(Item::get_members);
    let get_name = |member: &Item| guess_declared_name(&loaded.sources.get_source(member.span.file).text, member.span);
    members.filter(|member| member.overrides.is_none()).filter_map(get_name).map(|name| name.text).collect()
}
