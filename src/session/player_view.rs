//! `status players`: what the players may see of a fight.
//!
//! These types are an allow-list. They hold no id, side name, title or other text that only the game master knows, and
//! no number that belongs to a foe.

use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;

use super::health::{Health, HealthFields};
use super::player_map::{PlayerMap, PlayerSquare};
use super::{CommandError, Session};
use crate::check::secrets::Secrets;
use crate::compile::Scenario;
use crate::compile::settings::Settings;
use crate::diagnostic::{Code, Diagnostic};
use crate::eval::{CreatureSnapshot, Phase};
use crate::narrate::humanize_identifier;
use crate::program::{DeclInfo, EntryId, KindId, Symbol};

/// The names of a side whose pools and conditions the players may see.
const PLAYERS_SIDE_NAMES: [&str; 3] = ["heroes", "party", "players"];

/// The players' view of a fight.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct PlayerView {
    /// 0 before a fight starts.
    #[serde(rename = "round")]
    pub round: i64,
    #[serde(rename = "outcome")]
    pub outcome: Option<PlayerOutcome>,
    /// In turn order. Before a fight starts, only the party.
    #[serde(rename = "creatures")]
    pub creatures: Vec<PlayerCreature>,
    /// `None` before a fight starts, and if it has no map.
    #[serde(rename = "map")]
    pub map: Option<PlayerMap>,
}

/// The outcome for the party, without the text of an `end` or the name of a side.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub enum PlayerOutcome {
    #[serde(rename = "victory")]
    Victory,
    #[serde(rename = "defeat")]
    Defeat,
    #[serde(rename = "ended")]
    Ended,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct PlayerCreature {
    #[serde(rename = "name")]
    pub name: String,
    #[serde(rename = "party")]
    pub is_in_party: bool,
    /// True for each standing member of a group that takes its turn together.
    #[serde(rename = "has_turn")]
    pub has_turn: bool,
    #[serde(rename = "health")]
    pub health: Health,
    /// Empty for a foe.
    #[serde(rename = "pools")]
    pub pools: Vec<PlayerPool>,
    /// Empty for a foe.
    #[serde(rename = "conditions")]
    pub conditions: Vec<String>,
    /// `None` unless it is drawn on the map.
    #[serde(rename = "square")]
    pub square: Option<PlayerSquare>,
    #[serde(rename = "letter")]
    pub letter: Option<char>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct PlayerPool {
    #[serde(rename = "name")]
    pub name: String,
    #[serde(rename = "now")]
    pub current: i64,
    #[serde(rename = "max")]
    pub max: i64,
}

impl PlayerCreature {
    /// Returns `name` without a trailing copy number.
    pub fn get_group_name(&self) -> &str {
        let group_name = self.name.trim_end_matches(|character: char| character.is_ascii_digit()).strip_suffix(' ');
        group_name.unwrap_or(&self.name)
    }
}

fn is_public(secrets: &Secrets, decl: &DeclInfo) -> bool {
    !decl.is_private() && !decl.is_internal() && !secrets.contains(decl.span)
}

impl Session {
    /// Returns the sides of the current fight or, between an adventure's fights, of the adventure.
    fn iter_fight_sides(&self) -> impl Iterator<Item = &str> {
        let sides = &self.get_current_encounter().sides;
        let sides = if sides.is_empty() { &self.get_program()[self.encounter].sides } else { sides };
        sides.iter().map(|side| side.name.as_str())
    }

    /// Returns the side whose name marks it as the players'. Position is no evidence: a file may list the foes first.
    fn find_players_side(&self) -> Option<&str> {
        self.iter_fight_sides().find(|side| PLAYERS_SIDE_NAMES.contains(side))
    }

    /// Returns the side that is carried to the next encounter: the players' side, or else the first.
    pub(super) fn get_party_side(&self) -> Option<&str> {
        self.find_players_side().or_else(|| self.iter_fight_sides().next())
    }

    /// Builds the players' view. Its error has no detail, since a host may pass that on to the players.
    pub fn build_player_view(&self) -> Result<PlayerView, CommandError> {
        let (program, snapshot, secrets) =
            (self.get_program(), &self.state.snapshot, &Secrets::from_rules(&self.rules));
        let (party_side, settings) = (self.find_players_side(), Settings::new(program, &Scenario::default()));
        let has_started = snapshot.phase != Phase::NotStarted;
        let (mut creatures, mut health_fields) = (Vec::new(), FxHashMap::default());
        let active_ids: FxHashSet<&str> = self.list_active_group_ids().into_iter().collect();
        for (id, creature) in self.get_turn_order() {
            let is_in_party = party_side.is_some() && creature.side.as_deref() == party_side;
            let template = self.find_template(creature).filter(|&it| !self.is_secret_template(secrets, it));
            let Some((kind, _)) = template.filter(|_| is_in_party || has_started) else { continue };
            let fields = health_fields.entry(kind).or_insert_with(|| HealthFields::from_kind(program, &settings, kind));
            let is_placed = has_started && !creature.out && self.is_public_field(secrets, kind, "at");
            creatures.push(PlayerCreature {
                name: if creature.name == id { humanize_identifier(id) } else { creature.name.clone() },
                is_in_party,
                has_turn: snapshot.outcome.is_none() && active_ids.contains(id),
                health: fields
                    .classify_creature(creature, self.version.initial_fields.get(id).unwrap_or(&creature.stats)),
                pools: if is_in_party { self.list_public_pools(secrets, kind, creature) } else { Vec::new() },
                conditions: if is_in_party { self.list_public_conditions(secrets, creature) } else { Vec::new() },
                square: self.find_player_square(creature).filter(|_| is_placed),
                letter: None,
            });
        }
        let map = has_started.then(|| self.build_player_map(secrets, &mut creatures)).transpose().map_err(|_| {
            Diagnostic::new_error(Code::Turn, "the players' view is not available")
                .with_help("`status` gives the cause")
        })?;
        let outcome =
            snapshot.outcome.as_ref().map(|outcome| match party_side.is_some() && self.sides.contains(outcome) {
                true if Some(outcome.as_str()) == party_side => PlayerOutcome::Victory,
                true => PlayerOutcome::Defeat,
                false => PlayerOutcome::Ended,
            });
        Ok(PlayerView { round: if has_started { snapshot.round } else { 0 }, outcome, creatures, map: map.flatten() })
    }

    /// Returns whether the creature's entry or its roster is secret or, if it has no entry, its kind.
    fn is_secret_template(&self, secrets: &Secrets, (kind, entry): (KindId, Option<EntryId>)) -> bool {
        let program = self.get_program();
        let Some(entry) = entry else { return secrets.contains(program[program.get_declared_kind(kind)].decl.span) };
        secrets.contains(program[entry].decl.span)
            || program.rosters.iter().any(|it| secrets.contains(it.decl.span) && it.entries.contains(&entry))
    }

    fn is_public_field(&self, secrets: &Secrets, kind: KindId, name: &str) -> bool {
        let program = self.get_program();
        matches!(program.find_member(kind, name), Some(Symbol::Field(field)) if is_public(secrets, &program[field].decl))
    }

    fn list_public_pools(&self, secrets: &Secrets, kind: KindId, creature: &CreatureSnapshot) -> Vec<PlayerPool> {
        let pools = creature.stats.pools.iter().filter(|(name, _)| self.is_public_field(secrets, kind, name));
        let pools = pools.filter(|(_, pool)| pool.max > 0);
        pools.map(|(name, pool)| PlayerPool { name: name.clone(), current: pool.current, max: pool.max }).collect()
    }

    /// Two files may declare conditions with one name. That name is listed only if all of them are public.
    fn list_public_conditions(&self, secrets: &Secrets, creature: &CreatureSnapshot) -> Vec<String> {
        let declarations = &self.get_program().conditions;
        let is_listed =
            |name: &&String| declarations.iter().all(|decl| decl.name != **name || is_public(secrets, decl));
        creature.conditions.keys().filter(is_listed).cloned().collect()
    }
}
