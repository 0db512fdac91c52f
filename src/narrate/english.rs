//! Minimal English morphology, for building sentences from the identifiers of a rules file.

/// Converts an identifier to words: `take_damage` becomes "take damage".
pub fn humanize_identifier(name: &str) -> String {
    name.trim_start_matches('_').replace('_', " ")
}

/// Verbs that take a creature as their direct object: "Ana attacks the rats".
const TRANSITIVE_VERBS: &str = "afflict aid ambush assault assist attack bash batter besiege bind bite blast bless blind block \
    bolster bombard burn carry catch challenge charge charm chase choke claw cleave command crush cure curse cut defend \
    devour disarm drag drain eat encircle engage engulf entangle flank follow frighten gore grab grapple guard hack harry \
    heal help hit hunt infect inspire intimidate join kick kill maul mob overrun overwhelm pin poison protect pull pummel \
    punch pursue push raid raise rake rally ram reinforce rend rescue revive rout rush save scare scratch seize shield \
    shoot shove slam slash slay smash smite stab stalk sting stomp strike stun summon surround swallow swarm taunt \
    terrify threaten trample trip wound";

/// Verbs whose target follows "at": "Ana throws flask at the rats".
const AIMED_VERBS: &str = "aim breathe cast fire fling howl hurl launch leap lob loose lunge roar scream shout snap spit \
    spray swing swipe throw toss";

/// The remaining verbs recognized at the start of an action name. A word in none of these lists is not conjugated.
const OTHER_VERBS: &str = "add advance apply arrive attempt brace break brace build call channel check climb close collapse \
    concentrate crawl dash deal die dig disengage dismiss divide do dodge draw drink drop endure enter escape explode \
    fall feed fight flee fly form gain gather give go grow hide hold jump keep lay lead leave light lose make march merge \
    move open panic parry play pray prepare press rage receive recharge recover recruit regain regenerate regroup regrow rejoin \
    reload repair resist rest retreat return ride rise roll run scatter search send set shake shamble shrug sicken sneak \
    spend split spread stand step stop suffer surge surrender sustain swim take test transfer try turn undergo use wait wake \
    walk withdraw";

/// Verbs that take a named record as their direct object: "Ana endures fireball".
const EFFECT_VERBS: &str = "endure receive resist suffer undergo";

const PREPOSITIONS: &str = "against around at behind beside for from into near on onto over through to toward towards \
    upon with";

const IRREGULAR_PLURALS: &str = "children men mice people women";

/// Plural as the name of a group ("the dead"), and singular with a copy number ("dead 9").
const INVARIANT_NOUNS: &str = "dead folk living undead vermin";

/// Returns whether the space-separated `list` contains `word`.
fn contains_word(list: &str, word: &str) -> bool {
    list.split(' ').any(|candidate| candidate == word)
}

fn is_preposition(word: &str) -> bool {
    contains_word(PREPOSITIONS, word)
}

/// Returns whether `action` takes a named record as its direct object.
pub fn takes_effect_object(action: &str) -> bool {
    contains_word(EFFECT_VERBS, action)
}

/// Returns whether `action` takes a text argument as its direct object, before the target: "Ana casts sleep at rats".
pub fn takes_text_object(action: &str) -> bool {
    contains_word(AIMED_VERBS, action)
}

/// Inserts "it" in `predicate`, the text for `action`, if that is a phrasal verb that needs an object: "shrugs it off".
pub fn supply_pronoun(action: &str, predicate: &mut String) {
    if contains_word("shake_off shrug_off", action) {
        *predicate = predicate.replace(" off", " it off");
    }
}

/// Reduces a light verb construction to its verb: `make_attack_on` becomes `attack`. Other actions are unchanged.
pub fn reduce_light_verb(action: &str) -> &str {
    let noun = action.strip_prefix("make_").and_then(|rest| rest.strip_suffix("_on"));
    noun.filter(|noun| contains_word(TRANSITIVE_VERBS, noun)).unwrap_or(action)
}

/// Returns whether `name` takes a plural verb: "ghouls" and "Zombies 2" do; "Silas", "boss" and "swarm of rats" do not.
pub fn is_plural(name: &str) -> bool {
    let head = name.split(" of ").next().unwrap_or(name);
    let Some(word) = head.rsplit([' ', '_']).find(|word| word.contains(char::is_alphabetic)) else { return false };
    let ends_with_any = |suffixes: &[&str]| suffixes.iter().any(|suffix| word.ends_with(suffix));
    let is_proper_name =
        word.starts_with(char::is_uppercase) && ends_with_any(&["as", "es", "os"]) && !ends_with_any(&["ies", "ves"]);
    let is_numbered_copy = head.ends_with(|last: char| last.is_ascii_digit());
    word.ends_with('s') && !ends_with_any(&["ss", "us", "is"]) && !is_proper_name
        || contains_word(IRREGULAR_PLURALS, &word.to_lowercase())
        || contains_word(INVARIANT_NOUNS, &word.to_lowercase()) && !is_numbered_copy
}

/// Returns the singular of `noun`: "member" for "members". A possibly irregular plural is returned unchanged.
pub fn to_singular(noun: &str) -> String {
    let is_irregular = ["ies", "ves", "ses", "oes", "xes", "hes"].iter().any(|suffix| noun.ends_with(suffix));
    noun.strip_suffix('s').filter(|_| is_plural(noun) && !is_irregular).unwrap_or(noun).into()
}

/// Returns the possessive of `name`: "Ana's", "rats'".
pub fn to_possessive(name: &str) -> String {
    format!("{name}{}", if name.ends_with('s') { "'" } else { "'s" })
}

/// Conjugates `verb` in the present tense to agree with `subject`: "Ana attacks", "rats attack".
pub fn conjugate_verb(subject: &str, verb: &str) -> String {
    let ends_with_any = |suffixes: &[&str]| suffixes.iter().any(|suffix| verb.ends_with(suffix));
    match verb.strip_suffix('y') {
        _ if is_plural(subject) => verb.into(),
        Some(stem) if !ends_with_any(&["ay", "ey", "oy", "uy"]) => format!("{stem}ies"),
        _ if ends_with_any(&["s", "sh", "ch", "x", "o"]) => format!("{verb}es"),
        _ => format!("{verb}s"),
    }
}

/// Returns the text that follows `subject` for `action`: " attacks", or ": morale" if `action` starts with no known
/// verb.
pub fn format_predicate(subject: &str, action: &str) -> String {
    let phrase = humanize_identifier(action);
    let (verb, rest) = phrase.split_at(phrase.find(' ').unwrap_or(phrase.len()));
    if [TRANSITIVE_VERBS, AIMED_VERBS, OTHER_VERBS].iter().any(|list| contains_word(list, verb)) {
        format!(" {}{rest}", conjugate_verb(subject, verb))
    } else {
        format!(": {phrase}")
    }
}

/// Returns the text between `action` and the creature passed as `parameter`: a space, a preposition or an arrow.
pub fn choose_connective(action: &str, parameter: &str) -> String {
    let (first, last) = (action.split('_').next().unwrap_or(action), action.rsplit('_').next().unwrap_or(action));
    if is_preposition(last) {
        " ".into()
    } else if is_preposition(parameter) {
        format!(" {parameter} ")
    } else if contains_word(TRANSITIVE_VERBS, action) {
        " ".into()
    } else if contains_word(AIMED_VERBS, first) {
        " at ".into()
    } else if first == "use" {
        " on ".into()
    } else {
        " → ".into()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn verbs_agree_with_their_subjects() {
        assert_eq!(
            [conjugate_verb("living", "win"), to_singular("members"), to_singular("zombies")],
            ["win", "member", "zombies"]
        );
        for singular_name in
            ["Ana", "Silas", "James", "Marcus", "boss", "swarm of rats", "goblin 2", "dead 9", "Undead_2", "007", ""]
        {
            assert_eq!(conjugate_verb(singular_name, "attack"), "attacks", "{singular_name}");
        }
        for plural_name in ["ghouls", "Ghouls", "Zombies 2", "dead", "mice 2", "dire wolves", "heroes", "knights of Ni"]
        {
            assert_eq!(conjugate_verb(plural_name, "attack"), "attack", "{plural_name}");
        }
        assert_eq!(
            ["rally", "slay", "push", "go"].map(|verb| conjugate_verb("Ana", verb)),
            ["rallies", "slays", "pushes", "goes"]
        );
    }

    #[test]
    fn light_verb_is_reduced_only_before_a_known_verb() {
        assert_eq!(
            ["make_attack_on", "make_war_on", "make_camp"].map(reduce_light_verb),
            ["attack", "make_war_on", "make_camp"]
        );
    }

    #[test]
    fn only_known_verbs_make_sentences() {
        let format_sentence = |action, parameter| {
            format!("Ana{}{}rats", format_predicate("Ana", action), choose_connective(action, parameter))
        };
        assert_eq!(format_sentence("attack", "target"), "Ana attacks rats");
        assert_eq!(format_sentence("throw_flask", "target"), "Ana throws flask at rats");
        assert_eq!(format_sentence("use_wand", "target"), "Ana uses wand on rats");
        assert_eq!(format_sentence("hide_from", "foe"), "Ana hides from rats");
        assert_eq!(format_sentence("transfer", "into"), "Ana transfers into rats");
        assert_eq!(format_sentence("whirlwind", "target"), "Ana: whirlwind → rats");
        assert_eq!(format_sentence("angreifen", "ziel"), "Ana: angreifen → rats");
    }
}
