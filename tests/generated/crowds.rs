//! Generated fights of many copies play alike with list scans and equivalence groups as with plain loops, and their
//! turns follow initiative as it changes.

use hordescript::compile::{Scenario, compile_program};
use hordescript::eval::Trials;
use hordescript::odds::ExactSolver;

use crate::generated::programs::{Productions, ProgramGenerator};
use crate::generated::{check_valid, for_each_seed};

/// `<f>` is a filter on `it`, `<l>` a list, `<n>` a number, `<o>` a reason to be out, `<s>` a statement and `<k>` a small
/// constant.
const FILTERS: Productions = (
    14,
    &[
        "it.hp > <k>",
        "it.hp == 0",
        "<k> >= it.nerve",
        "it.hp <= hp",
        "nerve < it.nerve",
        "it.nerve != nerve",
        "it.hp.max >= 9",
        "it != self",
        "it.out",
        "it.acted",
        "it is scared",
        "it is not Captain",
        "(it is Captain and it.rank > 1)",
        "it.is_steady",
        "(<f> and <f>)",
        "(<f> or <f>)",
        "not (<f>)",
    ],
);
const LISTS: Productions = (3, &["all(Body)", "foes(Body)", "allies(Body)", "<l>.where(<f>)"]);
const NUMBERS: Productions = (
    5,
    &[
        "<l>.where(<f>).count",
        "<l>.sum(it.hp)",
        "<l>.sum(it.headcount)",
        "(if <l>.any(<f>) { 1 } else { 2 })",
        "(if <l>.all(<f>) or <l>.where(<f>).count == 0 { 1 } else { 3 })",
    ],
);
const OUT_CONDITIONS: Productions = (
    6,
    &[
        "all(Body).where(it.hp > 0).count < 4 * nerve",
        "(self is scared and all(Body).where(it.hp > 2).count < 25)",
        "all(Body).where(it.hp > 0 and it != self).count < 3 * hp",
        "all(Body).sum(it.hp) < 20 * nerve",
        "(self is not Captain and all(Captain).all(it.hp < 3))",
        "(foes(Body).count > 0 and hp < 2 and all(Body).where(it.hp > 0).count < 30)",
        "allies(Body).where(it.hp > 2).count < nerve",
        "allies(Body).count < 2 * nerve",
    ],
);
const STATEMENTS: Productions = (
    10,
    &[
        "tally += <n>",
        "{ let found = <l>; if found.count > 0 { found.lowest(it.hp).hp -= 2 } }",
        "if allies(Body).where(it.hp > 1).count > 0 { allies(Body).where(it.hp > 1).highest(it.nerve).nerve -= 1 }",
        "if foes(Body).any(it is not scared) { foes(Body).where(it is not scared).first.gain(scared, rounds: 2) }",
        "all(Body).random.hp += <k>",
        "all(Body).random.lose(scared)",
        "all(Body).random.initiative += roll(d6) - 3",
        "initiative = roll(d6)",
        "if roll(d4) == 1 { all(Body).random.acted = false }",
        "if roll(d4) == 1 { all(Body).random.acted = true }",
    ],
);

const TEMPLATE: &str = "
condition scared
stat tally = 0
kind Body {
  pool hp default 7
  stat nerve = roll(d6)
  initiative roll(d6)
  rule is_steady = hp > 2 and self is not scared
  rule headcount = 2
  out when hp == 0 or <o>
  on turn_start {
    require all(Body).all(other => other.acted or other.out or max(other.initiative - initiative, 0) == 0), \"out of order\"
  }
  turn { <s>; <s>; <s>; <s>; foes(Body).random.hp -= roll(d4) }
}
kind Captain extends Body { stat rank = roll(d3) }
creature soldier = Body { }
creature captain = Captain { hp: 9 }
encounter \"Battle\" { side left: 2 of captain, 15 of soldier; side right: 12 of soldier; side middle: 5 of soldier; rounds 6 }
";

#[test]
fn scans_and_groups_match_plain_loops() {
    let completed_count = std::cell::Cell::new(0);
    for_each_seed(40, |seed| {
        let grammar = &[('f', FILTERS), ('l', LISTS), ('n', NUMBERS), ('o', OUT_CONDITIONS), ('s', STATEMENTS)];
        let text = ProgramGenerator::new(seed, grammar).expand_template(TEMPLATE, 5);
        let rules = check_valid(&text);
        // Code for exact odds has neither scans nor groups.
        let [plain, accelerated] = [true, false].map(|for_odds| {
            let encounter = rules.program.get_default_encounter();
            let code =
                compile_program(&rules.program, &Scenario { encounter, plays: true, for_odds, ..Scenario::default() });
            let mut trials = Trials::new(&code, &ExactSolver, 7, None).unwrap();
            [0, 1].map(|trial| {
                trials.play_trial(trial).map(|()| trials.vm.take_snapshot().unwrap()).map_err(|error| error.message)
            })
        });
        assert_eq!(plain, accelerated, "{text}");
        assert!(!plain.contains(&Err("out of order".into())), "{text}");
        completed_count.set(completed_count.get() + plain.iter().flatten().count());
    });
    assert!(completed_count.get() > 0);
}
