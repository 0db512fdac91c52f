//! Parses and formats lists of creatures, such as `b3 to b6, b9` and `all bandits`.

use indexmap::{IndexMap, IndexSet};

use super::{Session, matching, tokenize};
use crate::diagnostic::{Code, Diagnostic};
use crate::eval::{CreatureSnapshot, FightSnapshot};
use crate::narrate::format_creature_name;
use crate::value::CreatureRef;

/// The creatures of a list, in the order written and without repeats.
#[derive(Debug, Default)]
pub(super) struct TargetList<'s> {
    pub ids: IndexSet<&'s str>,
    /// The number of comma-separated items.
    item_count: usize,
    /// Whether an item is a range or starts with `all`.
    pub has_compound_item: bool,
}

impl TargetList<'_> {
    /// Returns whether the text was more than one plain name, even if it selects one creature.
    pub fn is_plural_syntax(&self) -> bool {
        self.item_count > 1 || self.has_compound_item
    }
}

/// Resolves a possibly abbreviated name to a creature id.
type NameResolver<'s> = Box<dyn Fn(&str) -> Result<&'s str, Diagnostic> + 's>;

/// Parses lists of the creatures in one snapshot.
pub(super) struct TargetParser<'s> {
    creatures: &'s IndexMap<String, CreatureSnapshot>,
    resolve_name: NameResolver<'s>,
}

/// Splits the first word off `text`. Returns `None` unless whitespace, a comma or the end of `text` follows it.
fn split_word(text: &str) -> Option<(&str, &str)> {
    let (word, rest) = tokenize::split_leading_identifier(text.trim_start());
    let is_delimited = rest.is_empty() || rest.starts_with(|next: char| next.is_whitespace() || next == ',');
    (!word.is_empty() && is_delimited).then(|| (word, rest.trim_start()))
}

/// Returns the text after the first word of `text`, if that word is `keyword`.
fn strip_keyword<'l>(text: &'l str, keyword: &str) -> Option<&'l str> {
    split_word(text).filter(|(word, _)| word.eq_ignore_ascii_case(keyword)).map(|(_, rest)| rest)
}

/// Returns the text after the `,`, `and` or `, and` at the start of `text`.
fn strip_separator(text: &str) -> Option<&str> {
    let after_comma = text.strip_prefix(',').map(str::trim_start);
    strip_keyword(after_comma.unwrap_or(text), "and").or(after_comma)
}

/// Returns `name` and the forms that its English plural may take.
fn list_inflections(name: &str) -> Vec<String> {
    let irregular = [("y", "ies"), ("f", "ves"), ("man", "men")]
        .into_iter()
        .filter_map(|(singular, plural)| Some(format!("{}{plural}", name.strip_suffix(singular)?)));
    ["", "s", "es"].into_iter().map(|suffix| format!("{name}{suffix}")).chain(irregular).collect()
}

/// Returns whether a range or `all` selects `creature`. Copies that are out are skipped, as they are in the status.
fn is_selectable(creature: &CreatureSnapshot) -> bool {
    creature.side.is_some() && !(creature.out && creature.number > 0)
}

/// Returns the id of a copy without its number, or the whole id of any other creature.
fn get_stem<'c>(id: &'c str, creature: &CreatureSnapshot) -> &'c str {
    id.rsplit_once('_').filter(|_| creature.number > 0).map_or(id, |(stem, _)| stem)
}

impl<'s> TargetParser<'s> {
    /// Creates a parser that resolves the ids of the creatures on the sides of `snapshot`.
    pub fn from_snapshot(snapshot: &'s FightSnapshot) -> Self {
        let members = snapshot.creatures.iter().filter(|(_, creature)| creature.side.is_some());
        let ids: Vec<&str> = members.map(|(id, _)| id.as_str()).collect();
        let resolve_name = Box::new(move |name: &str| matching::resolve_name(name, &ids, "creature in the fight"));
        Self { creatures: &snapshot.creatures, resolve_name }
    }

    /// Parses the list at the start of `text`, and returns it with the remaining text. Returns `None` if `text` does not
    /// start with a creature or with `all`. With `is_strict`, a name after a comma must be a creature.
    pub fn parse_prefix<'l>(
        &self,
        text: &'l str,
        is_strict: bool,
    ) -> Result<Option<(TargetList<'s>, &'l str)>, Diagnostic> {
        let mut list = TargetList::default();
        if !self.starts_with_item(text) {
            return Ok(None);
        }
        let mut rest = self.parse_item(text, &mut list)?;
        while let Some(next) = strip_separator(rest) {
            let is_name = split_word(next).is_some_and(|(word, _)| tokenize::is_identifier(word));
            if !(self.starts_with_item(next) || is_strict && is_name && rest.starts_with(',')) {
                break;
            }
            rest = self.parse_item(next, &mut list)?;
        }
        if list.ids.is_empty() {
            let written = text[..text.len() - rest.len()].trim();
            let error = Diagnostic::new_error(Code::Argument, format!("every creature in `{written}` is out"));
            return Err(error.with_help("`status all` lists them, and each can still be named on its own"));
        }
        Ok(Some((list, rest)))
    }

    /// Parses all of `text` as a list, whose items may also be separated by spaces.
    pub fn parse_whole(&self, text: &str) -> Result<IndexSet<&'s str>, Diagnostic> {
        let (mut list, mut rest) = (TargetList::default(), text.trim());
        while !rest.is_empty() {
            rest = self.parse_item(rest, &mut list)?;
            rest = strip_separator(rest).unwrap_or(rest);
        }
        Ok(list.ids)
    }

    fn starts_with_item(&self, text: &str) -> bool {
        let is_all = strip_keyword(text, "all").and_then(split_word).is_some_and(|it| tokenize::is_identifier(it.0));
        is_all
            || split_word(text)
                .is_some_and(|(word, _)| tokenize::is_identifier(word) && (self.resolve_name)(word).is_ok())
    }

    /// Adds the name, range or `all` item at the start of `text` to `list`, and returns the remaining text.
    fn parse_item<'l>(&self, text: &'l str, list: &mut TargetList<'s>) -> Result<&'l str, Diagnostic> {
        list.item_count += 1;
        if let Some((name, rest)) = strip_keyword(text, "all").and_then(split_word) {
            list.has_compound_item = true;
            list.ids.extend(self.select_all(name)?);
            return Ok(rest);
        }
        let (name, rest) = split_word(text).unwrap_or((text, ""));
        let first_id = (self.resolve_name)(name)?;
        let Some((last_name, rest)) = strip_keyword(rest, "to").and_then(split_word) else {
            list.ids.insert(first_id);
            return Ok(rest);
        };
        list.has_compound_item = true;
        list.ids.extend(self.select_range(first_id, last_name)?);
        Ok(rest)
    }

    /// Returns the creatures from `first_id` to `last_name`: copies of one entry by number, or else members of one side
    /// in side order. `last_name` may be a bare copy number.
    fn select_range(&self, first_id: &str, last_name: &str) -> Result<Vec<&'s str>, Diagnostic> {
        let first = &self.creatures[first_id];
        let stem = get_stem(first_id, first);
        let last_id = match last_name.parse::<u32>() {
            Ok(number) if first.number > 0 => (self.resolve_name)(&format!("{stem}_{number}"))?,
            _ => (self.resolve_name)(last_name)?,
        };
        let last = &self.creatures[last_id];
        let is_copy_range = first.number > 0 && last.number > 0 && get_stem(last_id, last) == stem;
        if !is_copy_range && first.side != last.side {
            let message = format!("`{first_id}` and `{last_id}` are on different sides, so they are not a range");
            return Err(Diagnostic::new_error(Code::Argument, message)
                .with_help(format!("list them with a comma: `{first_id}, {last_id}`")));
        }
        let get_position = |id: &str, creature: &CreatureSnapshot| match is_copy_range {
            true => (creature.number > 0 && get_stem(id, creature) == stem).then_some(creature.number),
            false => (creature.side == first.side).then_some(creature.rank),
        };
        let (start, end) = (get_position(first_id, first), get_position(last_id, last));
        let selectable = self.creatures.iter().filter(|(_, creature)| is_selectable(creature));
        let mut selected: Vec<_> = selectable
            .map(|(id, creature)| (get_position(id, creature), id.as_str()))
            .filter(|(position, _)| (start.min(end)..=start.max(end)).contains(position))
            .collect();
        selected.sort_unstable();
        if start > end {
            selected.reverse();
        }
        Ok(selected.into_iter().map(|(_, id)| id).collect())
    }

    /// Returns the creatures of the side, entry or kind that `name` matches, in singular or plural. Among equally good
    /// matches, a side precedes an entry and an entry precedes a kind.
    fn select_all(&self, name: &str) -> Result<Vec<&'s str>, Diagnostic> {
        let mut groups: IndexMap<(u8, &str), Vec<&'s str>> = IndexMap::new();
        for (id, creature) in self.creatures {
            let Some(side) = &creature.side else { continue };
            for key in [(0, side.as_str()), (1, get_stem(id, creature)), (2, creature.kind.as_str())] {
                groups.entry(key).or_default().extend(is_selectable(creature).then_some(id.as_str()));
            }
        }
        let spellings = groups
            .keys()
            .flat_map(|&key| list_inflections(key.1.trim_start_matches('_')).into_iter().map(move |form| (form, key)));
        let Some((quality, matches)) = matching::find_best_matches(name, spellings, |(form, _)| form) else {
            let names: IndexSet<&str> = groups.keys().filter(|key| key.0 < 2).map(|key| key.1).collect();
            return Err(matching::make_unknown_name_error(name, &Vec::from_iter(names), "side, creature or kind"));
        };
        let keys: IndexSet<(u8, &str)> = matches.into_iter().map(|(_, key)| key).collect();
        let best_key = keys.iter().min().copied().unwrap_or_default();
        if quality != matching::MatchQuality::Exact && keys.iter().any(|key| groups[key] != groups[&best_key]) {
            return Err(matching::make_ambiguity_error(name, keys.iter().map(|key| key.1)));
        }
        Ok(groups.swap_remove(&best_key).unwrap_or_default())
    }
}

/// Formats `ids`, or display names, as a list with three or more consecutive copies as a range. Commands accept that.
pub fn format_id_list(ids: &[impl AsRef<str>]) -> String {
    let split_number = |id: &str| {
        let (stem, number) = id.rsplit_once(['_', ' '])?;
        Some((stem.to_string(), number.parse::<u64>().ok()?))
    };
    let ids: Vec<&str> = ids.iter().map(AsRef::as_ref).collect();
    let runs = ids.chunk_by(|previous, next| {
        split_number(previous)
            .zip(split_number(next))
            .is_some_and(|(a, b)| a.0 == b.0 && a.1.checked_add(1) == Some(b.1))
    });
    let format_run = |run: &[&str]| match run {
        [first, _, .., last] => format!("{first} to {last}"),
        _ => run.join(", "),
    };
    runs.map(format_run).collect::<Vec<_>>().join(", ")
}

/// Formats the display names of `creatures` as [`format_id_list`] does.
pub fn format_name_list<'c>(creatures: impl IntoIterator<Item = &'c CreatureRef>) -> String {
    format_id_list(&creatures.into_iter().map(|it| format_creature_name(&it.id, &it.name)).collect::<Vec<_>>())
}

impl Session {
    /// Creates a parser that also resolves the creatures' display names.
    pub(super) fn create_target_parser(&self) -> TargetParser<'_> {
        let resolve_name = Box::new(|name: &str| self.resolve_creature(name));
        TargetParser { creatures: &self.state.snapshot.creatures, resolve_name }
    }

    /// Returns the words that can follow `all`: the sides, and the plural of each entry that has copies.
    pub(super) fn list_group_names(&self) -> Vec<String> {
        let copies = self.iter_side_members().filter(|(_, creature)| creature.number > 0);
        let stems: IndexSet<&str> = copies.map(|(id, creature)| get_stem(id, creature)).collect();
        let to_plural =
            |stem: &str| format!("{}{}", stem.trim_start_matches('_'), if stem.ends_with('s') { "" } else { "s" });
        stems.into_iter().map(to_plural).chain(self.sides.iter().cloned()).collect()
    }
}
