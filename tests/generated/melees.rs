//! Generates queries that write several creatures in turn and rarely read them back, to exercise dead-field elimination
//! in exact odds.

use crate::generated::programs::{Productions, ProgramGenerator};

/// `<n>` is a number, `<c>` a creature, `<s>` a statement and `<k>` a small constant.
const NUMBERS: Productions = (
    7,
    &[
        "<k>",
        "<c>.hp",
        "<c>.scars",
        "<c>.wounds",
        "(if <c> is dazed { 3 } else { 1 })",
        "all(Body).where(it.out).count",
        "<c>.scars_by_hook()",
        "(if <c>.hp == <k> { <n> } else { <k> })",
        "(if <c> is dazed { <n> } else { <k> })",
    ],
);
const CREATURES: Productions = (5, &["ana", "bo", "cy", "di", "(if mark > 1 { bo } else { cy })"]);
const STATEMENTS: Productions = (
    11,
    &[
        "<c>.hp -= roll(d3)",
        "<c>.hp -= 2 * roll(d2)",
        "<c>.scars += roll(d2)",
        "<c>.gain(dazed, turns: roll(d3) - 1)",
        "<c>.gain(dazed, rounds: roll(d3) - 1)",
        "if roll(d2) == 1 { <c>.gain(dazed) }",
        "<c>.lose(dazed)",
        "<c>.turn()",
        "mark = mod(mark + <n>, 4)",
        "<c>.jolt()",
        "for one# in [<c>, <c>] { one#.hp -= roll(d2) }",
        "if <n> == <k> { <s> }",
        "if roll(d3) == 2 and <n> > 2 { <s> }",
        "repeat 2 { <s> }",
    ],
);

const TEMPLATE: &str = "
condition dazed
stat mark = 0
kind Body {
  stat scars = 0
  pool hp
  threshold wounds every 3 of hp
  initiative 1
  out when hp == 0
  skips when self is dazed
  on wounds(was, now) { if now == 1 { scars += 1 } }
  // A Rhai function keeps this hook from being lowered, so exact odds replay it.
  hook action jolt() { fn shock() { roll(\"d2\") } self.hp -= shock(); }
  hook rule scars_by_hook() -> Number { self.scars }
  turn { scars += roll(d2) }
}
creature ana = Body { hp: 3 + <k> }
creature bo = Body { hp: 3 + <k> }
creature cy = Body { hp: 3 + <k> }
creature di = Body { hp: 3 + <k> }
creature post = Body { hp: 2000 }
encounter \"Melee\" { side heroes: ana, bo; side vermin: cy, di }
";

const QUERY_TEMPLATE: &str = "{ <s>; <s>; <s>; <s>; <s>; <s>; <s>; <s>; 100 * roll(d2) + 10 * mark + <n> }";

/// Generates a rules file with one encounter, and a query on it, from `seed`.
pub fn generate_melee(seed: u64) -> [String; 2] {
    let mut generator = ProgramGenerator::new(seed, &[('n', NUMBERS), ('c', CREATURES), ('s', STATEMENTS)]);
    [TEMPLATE, QUERY_TEMPLATE].map(|template| generator.expand_template(template, 3))
}
