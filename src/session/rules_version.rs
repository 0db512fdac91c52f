//! The rules that are in force at one point of the history. `reload` and `next encounter` replace them.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::SourceBundle;
use super::delta::diff_map;
use crate::eval::{FieldsSnapshot, FightSnapshot, PoolSnapshot};
use crate::value::Value;

/// Everything that a session needs to replay records and to check its rules again.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct RulesVersion {
    /// The number of the step that put these rules in force, or 0 for those of the header.
    pub step_number: usize,
    pub sources: SourceBundle,
    pub encounter: u32,
    pub sides: Vec<String>,
    /// The fields with which these rules create each creature.
    pub initial_fields: IndexMap<String, FieldsSnapshot>,
}

/// The initial stats and pools of a creature that differ from its current ones.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
struct InitialValues {
    #[serde(rename = "stats", skip_serializing_if = "IndexMap::is_empty")]
    stats: IndexMap<String, Value>,
    #[serde(rename = "pools", skip_serializing_if = "IndexMap::is_empty")]
    pools: IndexMap<String, PoolSnapshot>,
}

/// The part of a step that replaces the rules, and with them the whole snapshot.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct RulesReplacement {
    /// Without the text of each file that the previous rules have too.
    #[serde(rename = "sources")]
    sources: SourceBundle,
    #[serde(rename = "encounter")]
    encounter: u32,
    #[serde(rename = "sides")]
    sides: Vec<String>,
    #[serde(rename = "initial")]
    initial_values: IndexMap<String, InitialValues>,
    #[serde(rename = "standing")]
    snapshot: FightSnapshot,
    /// Once the step has been applied, the version that is not in force.
    #[serde(skip)]
    other_version: Option<RulesVersion>,
}

impl RulesReplacement {
    /// Creates the replacement of `previous` by `version`, under which the state is `snapshot`.
    pub fn new(previous: &RulesVersion, version: RulesVersion, snapshot: FightSnapshot) -> Self {
        let initial_values = snapshot.creatures.iter().filter_map(|(id, creature)| {
            let (initial, current) = (version.initial_fields.get(id)?, &creature.stats);
            let (stats, pools) = (diff_map(&current.stats, &initial.stats), diff_map(&current.pools, &initial.pools));
            (!stats.is_empty() || !pools.is_empty()).then(|| (id.clone(), InitialValues { stats, pools }))
        });
        let initial_values = initial_values.collect();
        let RulesVersion { sources, encounter, sides, .. } = version;
        let sources = sources.omit_shared_texts(&previous.sources);
        Self { sources, encounter, sides, initial_values, snapshot, other_version: None }
    }

    /// Exchanges `version` and `snapshot` with those of `self`, which is part of the step `step_number`.
    pub fn swap_rules(
        &mut self,
        step_number: usize,
        version: &mut RulesVersion,
        snapshot: &mut FightSnapshot,
    ) -> Result<(), String> {
        let other_version = match self.other_version.take() {
            Some(other_version) => other_version,
            None => self.expand_version(step_number, version)?,
        };
        self.other_version = Some(std::mem::replace(version, other_version));
        std::mem::swap(&mut self.snapshot, snapshot);
        Ok(())
    }

    /// Builds the version that the saved form of `self` describes, given the `previous` one.
    fn expand_version(&mut self, step_number: usize, previous: &RulesVersion) -> Result<RulesVersion, String> {
        let sources = self.sources.clone().restore_shared_texts(&previous.sources)?;
        let initial_fields = self.snapshot.creatures.iter().map(|(id, creature)| {
            let InitialValues { stats, pools } = self.initial_values.swap_remove(id).unwrap_or_default();
            let mut fields = creature.stats.clone();
            fields.stats.extend(stats);
            fields.pools.extend(pools);
            (id.clone(), fields)
        });
        let initial_fields = initial_fields.collect();
        Ok(RulesVersion { step_number, sources, encounter: self.encounter, sides: self.sides.clone(), initial_fields })
    }
}
