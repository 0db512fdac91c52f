//! The rulesets that are compiled into the binary.

use crate::source::{FileId, Source, Sources};

/// A ruleset embedded in the binary.
#[derive(Clone, Copy, Debug)]
pub struct BundledRuleset {
    pub name: &'static str,
    pub text: &'static str,
    /// The starter file that the `new` command writes for this ruleset.
    pub starter: &'static str,
    /// The path, such as `dnd5e/core.hrd`, and the text of each file in the directory that has the ruleset's name.
    pub topic_files: &'static [(&'static str, &'static str)],
}

impl BundledRuleset {
    /// Iterates over the path and the text of the main file, and then of each topic file.
    pub fn iter_files(&self) -> impl Iterator<Item = (String, &'static str)> {
        let topic_files = self.topic_files.iter().map(|&(path, text)| (path.to_owned(), text));
        std::iter::once((format!("{}.hrd", self.name), self.text)).chain(topic_files)
    }
}

macro_rules! rulesets {
    ($($name:literal $([$($file:literal),* $(,)?])?),* $(,)?) => {
        &[$(BundledRuleset {
            name: $name,
            text: include_str!(concat!("../../rulesets/", $name, ".hrd")),
            starter: include_str!(concat!("../../rulesets/starters/", $name, ".hrd")),
            topic_files: &[$($(
                (concat!($name, "/", $file), include_str!(concat!("../../rulesets/", $name, "/", $file)))
            ),*)?],
        }),*]
    };
}

/// A ruleset with topic files lists them after its name: `"game" ["core.hrd", "spells.hrd"]`.
#[rustfmt::skip]
pub static BUNDLED: &[BundledRuleset] = rulesets![
    "basics",
    "power_in_numbers",
    "vs_the_horde",
    "swarms_and_followers",
    "mwdpl_horde",
    "dnd5e" [
        "abilities.hrd", "actions.hrd", "attacks.hrd", "classes/barbarian.hrd", "classes/bard.hrd",
        "classes/character.hrd", "classes/cleric.hrd", "classes/druid.hrd", "classes/fighter.hrd",
        "classes/monk.hrd", "classes/paladin.hrd", "classes/ranger.hrd", "classes/rogue.hrd",
        "classes/sorcerer.hrd", "classes/warlock.hrd", "classes/wizard.hrd", "conditions.hrd", "dying.hrd",
        "legendary.hrd", "saves.hrd", "spellcasting.hrd", "spells.hrd", "spells/cantrips.hrd", "spells/control.hrd",
        "spells/damage.hrd", "spells/reactions.hrd", "spells/support.hrd", "tactics.hrd", "targeting.hrd",
        "monster_traits.hrd", "monsters/auras.hrd", "monsters/defense.hrd", "monsters/offense.hrd",
        "monsters/shared.hrd",
    ],
    "bestiary" ["beasts.hrd", "fiends.hrd", "monsters.hrd", "people.hrd", "raiders.hrd", "undead.hrd", "vermin.hrd"],
    "pathfinder" [
        "statistics.hrd", "defenses.hrd", "dying.hrd", "conditions.hrd", "ability_damage.hrd", "crowds.hrd",
        "attacks.hrd", "maneuvers.hrd", "magic.hrd", "spell_list.hrd", "tactics.hrd", "defensive_traits.hrd",
        "offensive_traits.hrd", "area_traits.hrd", "party.hrd",
    ],
];

/// No path contains NUL, so a user's file never shares a key with a bundled ruleset.
const KEY_PREFIX: &str = "\0bundled ";

/// Returns the source of the bundled ruleset `name`, if there is one.
pub fn find_bundled_source(name: &str) -> Option<Source> {
    let matching_ruleset = BUNDLED.iter().find(|ruleset| ruleset.name == name)?;
    Some(make_bundled_source(name, matching_ruleset.text))
}

/// Returns the source of the bundled ruleset or topic file `name`, if there is one.
pub fn find_bundled_file(name: &str) -> Option<Source> {
    find_bundled_text(name).map(|text| make_bundled_source(name, text))
}

fn find_bundled_text(name: &str) -> Option<&'static str> {
    let main_files = BUNDLED.iter().map(|ruleset| (ruleset.name, ruleset.text));
    let mut files = main_files.chain(BUNDLED.iter().flat_map(|ruleset| ruleset.topic_files).copied());
    files.find(|&(path, _)| path == name).map(|(_, text)| text)
}

/// Returns whether `source` is a bundled file with the text in this binary, which a pinned copy need not have.
pub(super) fn is_embedded(source: &Source) -> bool {
    is_bundled(source) && find_bundled_text(&source.name) == Some(&source.text)
}

/// Returns the name of the bundled file that `path` refers to in the bundled file `importer`. A topic file's name is
/// its path from the `rulesets` directory; a ruleset's name has no extension.
pub(super) fn resolve_bundled_path(importer: &str, path: &str) -> String {
    let mut components: Vec<&str> = importer.split('/').collect();
    components.pop();
    for component in path.split('/') {
        match component {
            "." => {}
            ".." => drop(components.pop()),
            _ => components.push(component),
        }
    }
    match *components {
        [file_name] => file_name.trim_end_matches(".hrd").into(),
        _ => components.join("/"),
    }
}

/// Creates a source from `text` with the key of the bundled ruleset `name`.
pub fn make_bundled_source(name: &str, text: &str) -> Source {
    Source { key: format!("{KEY_PREFIX}{name}"), ..Source::new(name, text) }
}

/// Returns whether `source` has the key of a bundled ruleset.
pub fn is_bundled(source: &Source) -> bool {
    source.key.starts_with(KEY_PREFIX)
}

/// Returns the name of the bundled ruleset that `source` is a topic file of, if it is one.
pub fn get_parent_ruleset(source: &Source) -> Option<&str> {
    source.name.split_once('/').filter(|_| is_bundled(source)).map(|(ruleset, _)| ruleset)
}

/// Returns whether `file` is a user's file, the `root` file or one of its topic files, rather than a part of a bundled
/// ruleset that is only used.
pub fn is_own_file(sources: &Sources, root: FileId, file: FileId) -> bool {
    let (source, root_source) = (sources.get_source(file), sources.get_source(root));
    file == root
        || !is_bundled(source)
        || is_bundled(root_source) && get_parent_ruleset(source) == Some(&root_source.name)
}
