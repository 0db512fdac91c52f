//! Edits of encounters and adventures.

use std::ops::Range;

use super::document::{Document, Splice, join_path, quote_text};
use super::edit::{EditError, EditResult, MemberAddress, NewMember};
use super::outline::{Step, match_fight_call};
use crate::syntax::{Block, Encounter, Item, ItemKind, Name, Quoted, SideMemberNode, Wave, WaveScheduleNode};

/// The name and the members of a side or a wave.
type Group<'a> = (&'a Name, &'a [SideMemberNode]);

fn get_title(kind: &ItemKind) -> Option<&Quoted> {
    match kind {
        ItemKind::Encounter(Encounter { title, .. }) | ItemKind::Adventure { title, .. } => Some(title),
        _ => None,
    }
}

fn iter_sides(encounter: &Encounter) -> impl Iterator<Item = Group<'_>> {
    encounter.sides.iter().map(|side| (&side.name, &side.members[..]))
}

fn iter_waves(encounter: &Encounter) -> impl Iterator<Item = Group<'_>> {
    encounter.waves.iter().map(|wave| (&wave.side, &wave.members[..]))
}

fn find_group<'a>(encounter: &'a Encounter, side: &str, wave: Option<usize>) -> Option<Group<'a>> {
    match wave {
        Some(index) => iter_waves(encounter).nth(index),
        None => iter_sides(encounter).find(|(name, _)| name.text == side),
    }
}

impl Document {
    pub(super) fn find_titled_item(&self, title: &str) -> Result<&Item, EditError> {
        self.find_last_item(|kind| get_title(kind).is_some_and(|quoted| quoted.text == title))
            .ok_or_else(|| EditError::new_missing_target("encounter or adventure", title))
    }

    fn require_unused_title(&self, title: &str) -> Result<(), EditError> {
        self.find_titled_item(title).map_or(Ok(()), |_| Err(EditError::DuplicateTitle { title: title.into() }))
    }

    fn find_encounter(&self, title: &str) -> Result<&Encounter, EditError> {
        match &self.find_titled_item(title)?.kind {
            ItemKind::Encounter(encounter) => Ok(encounter),
            _ => Err(EditError::new_missing_target("encounter", title)),
        }
    }

    fn find_adventure(&self, title: &str) -> Result<(&Quoted, &Block), EditError> {
        match &self.find_titled_item(title)?.kind {
            ItemKind::Adventure { title, body } => Ok((title, body)),
            _ => Err(EditError::new_missing_target("adventure", title)),
        }
    }

    fn find_member(&self, address: &MemberAddress) -> Result<(Group<'_>, &SideMemberNode), EditError> {
        let group = find_group(self.find_encounter(&address.encounter)?, &address.side, address.wave);
        group
            .and_then(|group| Some((group, group.1.get(address.index)?)))
            .ok_or_else(|| EditError::new_missing_target("member at index", address.index))
    }

    /// Returns the range from the keyword `side` or `wave` to the last member.
    fn get_group_range(&self, (name, members): Group<'_>) -> Range<usize> {
        let start = self.text[..name.span.start as usize].trim_end().trim_end_matches(char::is_alphabetic).len();
        start..self.get_range(members.last().map_or(name.span, |member| member.span)).end
    }

    /// Inserts `statement` in `encounter` after the group `previous`, or first.
    fn insert_group(&self, encounter: &Encounter, previous: Option<Group<'_>>, statement: &str) -> Vec<Splice> {
        vec![match previous {
            Some(group) => self.insert_after(self.get_group_range(group), statement),
            None => self.insert_at_block_start(encounter.title.span.end as usize, statement),
        }]
    }

    /// Adds an empty declaration whose keyword is `keyword`.
    pub(super) fn add_encounter(&self, keyword: &str, title: &str) -> EditResult {
        self.require_unused_title(title)?;
        let previous = self.find_last_item(|kind| matches!(kind, ItemKind::Encounter(_)));
        Ok(vec![self.insert_paragraph(previous, &format!("{keyword} {} {{\n}}", quote_text(title)))])
    }

    pub(super) fn rename_encounter(&self, title: &str, new_title: &str) -> EditResult {
        self.find_titled_item(title)?;
        self.require_unused_title(new_title)?;
        let mut references = Vec::new();
        for item in &self.items {
            references.extend(get_title(&item.kind).map(|quoted| (quoted.text.as_str(), quoted.span)));
            match &item.kind {
                ItemKind::Test { encounter: Some(quoted), .. } => references.push((&quoted.text, quoted.span)),
                ItemKind::Adventure { body, .. } => {
                    references.extend(body.statements.iter().filter_map(match_fight_call));
                }
                _ => {}
            }
        }
        references.retain(|&(text, _)| text == title);
        Ok(references.iter().map(|&(_, span)| Splice::new(self.get_range(span), quote_text(new_title))).collect())
    }

    pub(super) fn add_member(
        &self,
        title: &str,
        side: &str,
        wave: Option<usize>,
        is_first_side: bool,
        member: &NewMember,
    ) -> EditResult {
        let (encounter, member) = (self.find_encounter(title)?, member.to_source());
        match (find_group(encounter, side, wave), wave) {
            (Some(group), _) => Ok(vec![Splice::new_insertion(self.get_group_range(group).end, format!(", {member}"))]),
            (None, Some(index)) => Err(EditError::new_missing_target("wave at index", index)),
            (None, None) => {
                let previous = iter_sides(encounter).last().filter(|_| !is_first_side);
                Ok(self.insert_group(encounter, previous, &format!("side {side}: {member}")))
            }
        }
    }

    pub(super) fn remove_member(&self, address: &MemberAddress) -> EditResult {
        let (group @ (side, members), member) = self.find_member(address)?;
        let range = self.get_range(member.span);
        if members.len() == 1 {
            let has_waves =
                iter_waves(self.find_encounter(&address.encounter)?).any(|(name, _)| name.text == side.text);
            return Ok(vec![if address.wave.is_none() && has_waves {
                Splice::new(range, format!("0 of {}", join_path(&member.path)))
            } else {
                self.remove_range(self.get_group_range(group), ';')
            }]);
        }
        let mut splices = vec![self.remove_range(range, ',')];
        if address.index == members.len() - 1 {
            // If the last member starts a line, its separator is on an earlier line.
            let previous_end = self.get_range(members[address.index - 1].span).end;
            let comma = self.text[previous_end..splices[0].range.start].find(',').map(|index| previous_end + index);
            splices.extend(comma.map(|offset| Splice::new(offset..offset + 1, "")));
        }
        Ok(splices)
    }

    pub(super) fn set_count(&self, address: &MemberAddress, count: &str) -> EditResult {
        let (_, member) = self.find_member(address)?;
        Ok(vec![match &member.count {
            Some(expr) => Splice::new(self.get_range(expr.span), count.to_string()),
            None => Splice::new_insertion(member.span.start as usize, format!("{count} of ")),
        }])
    }

    pub(super) fn add_wave(&self, title: &str, side: &str, round: u32, member: &NewMember) -> EditResult {
        let encounter = self.find_encounter(title)?;
        let previous = iter_sides(encounter).chain(iter_waves(encounter)).last();
        Ok(self.insert_group(encounter, previous, &format!("wave {side} in round {round}: {}", member.to_source())))
    }

    pub(super) fn set_wave_round(&self, title: &str, index: usize, round: u32) -> EditResult {
        match self.find_encounter(title)?.waves.get(index) {
            Some(Wave { schedule: WaveScheduleNode::Rounds { first, last: None }, .. }) => {
                Ok(vec![self.replace_value(first.span, &round.to_string())])
            }
            _ => Err(EditError::new_missing_target("wave at index", index)),
        }
    }

    /// Inserts `step` at `index`, or last if `index` is past the end.
    pub(super) fn insert_step(&self, title: &str, index: usize, step: &Step) -> EditResult {
        let (title, body) = self.find_adventure(title)?;
        Ok(vec![match body.statements.iter().take(index).next_back() {
            Some(previous) => self.insert_after(self.get_range(previous.span), &step.to_source()),
            None => self.insert_at_block_start(title.span.end as usize, &step.to_source()),
        }])
    }

    pub(super) fn remove_step(&self, title: &str, index: usize) -> EditResult {
        let statement = self.find_adventure(title)?.1.statements.get(index);
        let statement = statement.ok_or_else(|| EditError::new_missing_target("step at index", index))?;
        Ok(vec![self.remove_range(self.get_range(statement.span), ';')])
    }
}
