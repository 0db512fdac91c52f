//! A generator of fights that pass records, lists, dice, checks and fractions through branches, loops, assignments, stats
//! and calls, all of which the specialized tier keeps virtual.

use crate::generated::programs::{Productions, ProgramGenerator};

/// Nonterminals: `<n>` is a number, `<f>` a fraction, `<b>` a `Bool`, `<d>` dice, `<h>` a check, `<w>` a `Weapon`, `<p>` a
/// `Plan`, `<l>` a list of weapons, `<m>` a list of numbers, `<c>` a creature and `<s>` a statement.
const GRAMMAR: &[(char, Productions)] = &[
    ('n', NUMBERS),
    ('f', FRACTIONS),
    ('b', CONDITIONS),
    ('d', DICE),
    ('h', CHECKS),
    ('w', WEAPONS),
    ('p', PLANS),
    ('l', WEAPON_LISTS),
    ('m', NUMBER_LISTS),
    ('c', CREATURES),
    ('s', STATEMENTS),
];

const NUMBERS: Productions = (
    5,
    &[
        "<k>",
        "total",
        "hp",
        "round",
        "roll(d3)",
        "mod(<n> + <n>, 7)",
        "<w>.bonus",
        "<p>.weapon.bonus",
        "<l>.count",
        "<m>.sum",
        "(<m> + [1, 2]).at(2)",
        "floor(<f>)",
        "roll(<d>)",
        "<h>.margin",
        "<h>.natural",
        "<c>.hp",
        "(if <b> { <n> } else { <n> })",
    ],
);
const FRACTIONS: Productions = (
    4,
    &[
        "share",
        "(1/2)",
        "(hp / 3)",
        "(roll(d4) / 5)",
        "(<f> + <f>)",
        "(<f> * mod(<n>, 3))",
        "min(<f>, <f>)",
        "<w>.weight",
        "<d>.average",
        "<l>.sum(one# => one#.weight)",
        "(if <b> { <f> } else { <f> })",
    ],
);
const CONDITIONS: Productions = (
    4,
    &[
        "roll(d2) == 1",
        "(self is dazed or self is marked)",
        "total > 2",
        "self is Archer",
        "<n> > <n>",
        "<f> < <f>",
        "<w> == <w>",
        "<w>.name == \"axe\"",
        "<l>.count > 0",
        "<l>.any(one# => one#.bonus > <n>)",
        "<m>.contains(<n>)",
        "<h>.success",
        "(<b> and <b>)",
        "(<b> or <b>)",
    ],
);
const DICE: Productions = (2, &["(d4)", "(2d3kh1 + 1)", "<w>.damage", "(<d> + <n>)", "(if <b> { <d> } else { <d> })"]);
const CHECKS: Productions = (
    2,
    &["swing", "(check d6 vs 3)", "(<h> + <n>)", "(check <d> under 4)", "<p>.swing", "(if <b> { <h> } else { <h> })"],
);
const WEAPONS: Productions = (
    4,
    &[
        "held",
        "held",
        "stored",
        "(Weapon { name: \"club\" })",
        "(Weapon { name: \"dart\", bonus: <n>, damage: <d> })",
        "(<w> with { bonus: <n> })",
        "(<w> with { weight: <f>, owners: [<c>] })",
        "<c>.improve(<w>, <n>)",
        "<c>.stored",
        "<p>.weapon",
        "(<l> + [<w>]).first",
        "(<l> + [<w>]).highest(one# => one#.weight)",
        "(if <b> { <w> } else { <w> })",
    ],
);
const PLANS: Productions = (
    1,
    &[
        "plan",
        "(Plan { weapon: <w>, swing: <h> })",
        "(<p> with { spares: <l> })",
        "(<p> with { swing: <h> })",
        "(if <b> { <p> } else { <p> })",
    ],
);
const WEAPON_LISTS: Productions = (
    3,
    &[
        "carried",
        "arsenal",
        "[held]",
        "[<w>, <w>]",
        "(<l> + <l>)",
        "<l>.where(one# => one#.bonus > <n>)",
        "<l>.where(one# => one#.bonus < total)",
        "<l>.map(one# => one# with { bonus: <n> })",
        "keep_if(<w>, <b>)",
        "<p>.spares",
        "(if <b> { <l> } else { <l> })",
    ],
);
const NUMBER_LISTS: Productions =
    (2, &["[1, 3]", "[total]", "[<n>, <n>]", "<l>.map(one# => one#.bonus)", "(1 to 4).where(one# => one# > <n>)"]);
const CREATURES: Productions = (3, &["self", "ana", "bo", "all(Body).random", "(<w>.owners + [self]).first"]);
const STATEMENTS: Productions = (
    3,
    &[
        "total += 1",
        "held = stored",
        "stored = held",
        "total = <n>",
        "share = mod(floor(<f> * 4), 9) / 4",
        "share += mod(<n>, 3) / 2",
        "held = <w>",
        "stored = <w>; <s>; held = stored",
        "<c>.stored = <w>",
        "<c>.disarm()",
        "swing = <h>",
        "plan = <p>",
        "carried = <l>.take(3)",
        "carried += keep_if(<w>, carried.count < 3)",
        "<c>.hp -= mod(<n>, 3)",
        "<c>.gain(dazed, turns: 1)",
        "<c>.gain(marked, rounds: 1)",
        "if <b> { <s> }",
        "if <b> { <s>; <s> } else { <s> }",
        "if <b> { plans = [plan]; return }",
        "let kept# = <w>; <s>; total += kept#.bonus",
        "repeat roll(d2) { <s>; if <b> { break }; <s> }",
        "repeat 2 { let step# = <n>; if <b> { step# += 1 }; <s>; total = mod(total + step#, 9) }",
        "for item# in <l> { if <b> { continue }; held = item#; if <b> { break }; <s> }",
    ],
);

const TEMPLATE: &str = "
condition dazed
condition marked
record Weapon { name: Text; bonus = 1; damage: Dice = d4; weight: Fraction = 1/3; owners: [Body] = [] }
record Plan { weapon: Weapon; swing: Check; spares: [Weapon] = [weapon] }
rule keep_if(weapon: Weapon, is_kept: Bool) -> [Weapon] {
  if not is_kept { return [] }
  [weapon]
}

kind Body {
  pool hp = 30
  stat arsenal: [Weapon] = [Weapon { name: \"axe\", bonus: <k> }, Weapon { name: \"bow\", bonus: <k>, weight: 2 }]
  stat stored: Weapon = arsenal.first
  stat plans: [Plan] = []
  stat history: [Fraction] = []
  out when hp == 0
  on dazed { disarm() }
  action disarm() { stored = stored with { name: \"fist\", bonus: round } }
  rule improve(weapon: Weapon, amount: Number) -> Weapon {
    if amount < 2 { return weapon }
    weapon with { bonus: mod(amount, 5), damage: weapon.damage.dice + 1 }
  }
  turn {
    let total = <k>
    let share: Fraction = 0
    let held = arsenal.last
    let carried: [Weapon] = []
    let swing = check d6 vs 4
    let plan = Plan { weapon: held, swing: swing }
    <s>; <s>; <s>; <s>; <s>
    history += [share + total]
    plans = [plan with { spares: carried + [held] }, Plan { weapon: stored, swing: swing }]
  }
}

kind Archer extends Body {
  override rule improve(weapon: Weapon, amount: Number) -> Weapon = base(weapon with { name: \"axe\" }, amount + 1)
}

creature ana = Body { }
creature bo = Archer { }
creature rat = Archer { arsenal: [Weapon { name: \"teeth\" }] }
encounter \"Drill\" { side left: ana; side right: bo, 2 of rat; rounds 3 }
";

/// Generates a rules file with one encounter from `seed`.
pub fn generate_value_program(seed: u64) -> String {
    ProgramGenerator::new(seed, GRAMMAR).expand_template(TEMPLATE, 5)
}
