//! Turn groups: consecutive copies of one entry that share a side and an initiative, and so take one turn together.

use super::Session;
use super::session_dice::SessionDice;
use super::short_form::LeadingSymbol;
use crate::bytecode::header;
use crate::eval::{CreatureSnapshot, EventKind, Interrupt, Vm};
use crate::program::{FunctionId, Type};
use crate::value::CreatureId;

/// Equal for the open turns of two members of a group in one round.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct GroupKey {
    id_prefix: String,
    side: i64,
    initiative: i64,
    round: i64,
}

impl GroupKey {
    /// Returns the key of the open turn of `vm`, or `None` unless that is a copy's.
    pub fn from_open_turn(vm: &Vm<'_>) -> Option<Self> {
        let creature = vm.get_current_creature().filter(|&it| vm.get_word(it, header::COPY_NUMBER) > 0)?;
        Some(Self {
            id_prefix: vm.get_creature_id(creature).rsplit_once('_')?.0.into(),
            side: vm.get_word(creature, header::SIDE),
            initiative: vm.get_word(creature, header::INITIATIVE),
            round: vm.get_round(),
        })
    }
}

/// Removes the event that announced the open turn, so that a member whose turn only passes is not narrated as waiting.
pub(super) fn remove_turn_event(vm: &mut Vm<'_>) {
    if let Some(index) = vm.events.iter().rposition(|event| matches!(event.kind, EventKind::Turn { .. })) {
        vm.events.remove(index);
    }
}

/// Calls `next_turn` until the turn of `member`, a later member of the active group, has opened. The rolls after `@`
/// are kept for the command itself.
pub(super) fn open_member_turn(
    vm: &mut Vm<'_>,
    dice: &mut SessionDice<'_>,
    next_turn: FunctionId,
    member: CreatureId,
) -> Result<(), Interrupt> {
    let (inline_rolls, key) = (std::mem::take(&mut dice.inline_rolls), GroupKey::from_open_turn(vm));
    let is_waiting = |vm: &Vm<'_>| vm.get_word(member, header::ACTED) == 0 && vm.get_word(member, header::OUT) == 0;
    while key.is_some() && GroupKey::from_open_turn(vm) == key && is_waiting(vm) {
        vm.call_function(dice, next_turn, &[])?;
        if GroupKey::from_open_turn(vm) == key && is_waiting(vm) {
            remove_turn_event(vm);
        }
    }
    dice.inline_rolls = inline_rolls;
    Ok(())
}

impl Session {
    /// Returns the turn order, with the members of each group in one element. Copies that are out stay in their group.
    pub fn list_turn_groups(&self) -> Vec<Vec<(&str, &CreatureSnapshot)>> {
        let is_same_group = |a: &CreatureSnapshot, b: &CreatureSnapshot| {
            a.number > 0
                && b.number > 0
                && (&a.entry, &a.kind, &a.side, a.initiative) == (&b.entry, &b.kind, &b.side, b.initiative)
        };
        let mut groups: Vec<Vec<(&str, &CreatureSnapshot)>> = Vec::new();
        for (id, creature) in self.get_turn_order() {
            // A creature that is out takes no turn, so it does not split a group.
            let last_standing = groups.iter().rposition(|group| group.iter().any(|(_, member)| !member.out));
            let candidates = &mut groups[last_standing.unwrap_or(0)..];
            match candidates.iter_mut().find(|group| is_same_group(group[0].1, creature)) {
                Some(group) => group.push((id, creature)),
                None => groups.push(vec![(id, creature)]),
            }
        }
        groups
    }

    /// Returns the ids of the group whose turn it is, without the members that are out.
    pub fn list_active_group_ids(&self) -> Vec<&str> {
        let active_id = self.get_active_creature_id();
        let group =
            self.list_turn_groups().into_iter().find(|group| group.iter().any(|(id, _)| Some(*id) == active_id));
        let members = group.into_iter().flatten();
        members.filter(|(id, creature)| !creature.out || Some(*id) == active_id).map(|(id, _)| id).collect()
    }

    /// Returns whether the creature `id` is in the active group, and its own turn is yet to open.
    pub(super) fn is_waiting_in_group(&self, id: &str) -> bool {
        let is_waiting = |creature: &CreatureSnapshot| creature.number > 0 && !creature.acted;
        self.state.snapshot.creatures.get(id).is_some_and(is_waiting) && self.list_active_group_ids().contains(&id)
    }

    /// Returns the creature for which `symbol` and `rest` are an action of its own turn. An action that starts with a
    /// number or a record, such as damage or a spell to save against, is something that happens to it instead.
    pub(super) fn find_actor<'t>(&'t self, symbol: &LeadingSymbol<'t>, rest: &str) -> Option<&'t str> {
        match symbol {
            LeadingSymbol::Creature(id) => self.find_actor(&self.parse_member_symbol(id, rest).ok()?.0, ""),
            LeadingSymbol::Action(id, action) => {
                let first_type = action.parameters.first().map(|parameter| &parameter.ty);
                id.filter(|_| !matches!(first_type, Some(Type::Number | Type::Record(_) | Type::List(_))))
            }
            _ => None,
        }
    }
}
