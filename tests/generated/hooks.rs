//! Generated hooks give the same state or the same error when they are lowered as when Rhai runs them.

use hordescript::compile::{Scenario, compile_program};
use hordescript::eval::Trials;
use hordescript::odds::ExactSolver;
use hordescript::value::RuntimeErrorKind;

use crate::generated::programs::{Productions, ProgramGenerator};
use crate::generated::{check_valid, for_each_seed};

/// `<n>` is an integer, `<b>` a boolean, `<c>` a creature, `<s>` a statement and `<k>` a small constant.
const NUMBERS: Productions = (
    9,
    &[
        "<k>",
        "-7",
        "total",
        "amount",
        "<c>.hp",
        "toll",
        "roll(\"d6\")",
        "self.bump()",
        "self.weapon.bonus",
        "(<n> + <n>)",
        "(<n> - <n>)",
        "(<n> * <n>)",
        "(<n> / (2 * <n> - 5))",
        "(<n> % (2 * <n> - 5))",
        "(-(<n>) / 2)",
        "(-(<n>) % 3)",
        "mod(<n>, -3)",
        "min(<n>, <n>)",
        "max(total, <n>)",
        "abs(<n>)",
        "(if <b> { <n> } else { <n> })",
        "roll(self.weapon.damage + <n>)",
        "(check(\"d20\", <n>) + <k>).margin",
        "self.foes(\"Body\").len()",
        "seen.len",
    ],
);
const CONDITIONS: Productions = (
    4,
    &[
        "true",
        "harm == \"fire\"",
        "\"plain\" < harm",
        "<c>.has(\"dazed\")",
        "<n> < <n>",
        "<n> >= <n>",
        "<n> != <n>",
        "<c> == <c>",
        "(<b> && <b>)",
        "(<b> || <b> || <b>)",
        "!(<b>)",
        "(<n> in seen)",
        "check(\"d20\", <n>).success",
    ],
);
const CREATURES: Productions = (3, &["self", "ana", "bo", "all(\"Body\")[0]", "all(\"Body\")[-1]"]);
const STATEMENTS: Productions = (
    10,
    &[
        "total = <n> % 50;",
        "total -= <n> % 50;",
        "amount += <n> % 5;",
        "self.hp -= <n> % 5;",
        "self.scars += <n> % 5;",
        "toll = <n> % 9;",
        "harm = \"fire\";",
        "seen.push(<n>);",
        "say(`${self.name} rolls ${roll(\"d4\")}`);",
        "<c>.lose(\"dazed\");",
        "<c>.gain(\"dazed\");",
        "if <b> { <s> }",
        "if <b> { <s> } else if <b> { return; } else { <s> <s> }",
        "{ let total = <n>; total /= 2; self.scars += total % 7; }",
        "for i in (<n> % 3)..(<n> % 5) { if <b> { continue; } total += i; <s> }",
        "for i in -1..=<k> { <s> if <b> { break; } }",
        "for foe in self.foes(\"Body\") { foe.hp -= 1; <s> }",
        "while roll(\"d3\") != 1 { <s> }",
        "loop { <s> if roll(\"d2\") == 1 { break; } }",
    ],
);

/// Returns rules in which every turn calls an action whose `before` hook is `script`.
fn wrap_in_encounter(script: &str) -> String {
    format!(
        "stat toll = 2
condition dazed
choice Harm = plain, fire
record Weapon {{ damage: Dice; bonus = 1 }}
kind Body {{
  pool hp = 30
  stat scars = 0
  stat weapon = Weapon {{ damage: d4 }}
  initiative roll(d20)
  out when hp == 0
  action bump() -> Number {{ toll = mod(toll + 1, 4); hp -= 1; toll }}
  action hit(amount: Number, harm = plain) {{ scars += amount + if harm == fire {{ 100 }} else {{ 0 }} }}
  hook before hit {{
    let total = 1; let seen = []; seen.push(3);
    {script}
    self.scars += total;
  }}
  turn {{ hit(roll(d6)) }}
}}
creature ana = Body {{ }}
creature bo = Body {{ }}
encounter \"Duel\" {{ side left: ana; side right: bo; rounds 4 }}"
    )
}

/// Asserts that `script` plays alike in narrating code, which calls Rhai, and in non-narrating code. Returns whether it
/// was lowered, and the kind of the first trial's error.
fn compare_with_rhai(script: &str) -> (bool, Option<RuntimeErrorKind>) {
    let rules = check_valid(&wrap_in_encounter(script));
    let [interpreted, lowered] = [true, false].map(|narrated| {
        let encounter = rules.program.get_default_encounter();
        let code =
            compile_program(&rules.program, &Scenario { encounter, plays: true, narrated, ..Scenario::default() });
        let mut trials = Trials::new(&code, &ExactSolver, 7, None).unwrap();
        [0, 1, 2].map(|trial| match trials.play_trial(trial) {
            Ok(()) => Ok(trials.vm.take_snapshot().map(|snapshot| (snapshot.creatures, snapshot.encounter)).unwrap()),
            Err(error) => Err((error.kind, error.message, error.help, error.round, error.trace[0].span)),
        })
    });
    assert_eq!(interpreted, lowered, "{script}");
    (rules.program.hooks[0].lowered_function.is_some(), lowered[0].as_ref().err().map(|error| error.0))
}

#[test]
fn generated_hooks_match_rhai() {
    let (case_count, lowered_count) = (std::cell::Cell::new(0), std::cell::Cell::new(0));
    for_each_seed(120, |seed| {
        let grammar = &[('n', NUMBERS), ('b', CONDITIONS), ('c', CREATURES), ('s', STATEMENTS)];
        let (is_lowered, _) =
            compare_with_rhai(&ProgramGenerator::new(seed, grammar).expand_template("<s> <s> <s>", 5));
        case_count.set(case_count.get() + 1);
        lowered_count.set(lowered_count.get() + u32::from(is_lowered));
    });
    assert!(lowered_count.get() * 2 > case_count.get(), "only {lowered_count:?} of {case_count:?} hooks were lowered");
}

#[test]
fn lowered_hooks_raise_the_errors_of_rhai() {
    for script in [
        "total = amount / (total - 1);",
        "total = amount % (total - 1);",
        "total = 9223372036854775807 + amount;",
        "total = -9223372036854775807 - 1; total /= -1;",
        "total = -9223372036854775807 - 1; total = -total;",
        "total = 4611686018427387904 * (amount + 1);",
        "total = self.allies(\"Body\")[0].hp;",
        "refuse(`not ${amount} for ${self.name}`);",
    ] {
        let (is_lowered, error_kind) = compare_with_rhai(script);
        assert!(is_lowered && error_kind.is_some(), "{script}");
    }
}

#[test]
fn dynamically_typed_hooks_stay_in_rhai() {
    for script in [
        "total = floor(amount * 1.5);",
        "let x = 1; x = true; if x { total = 2; }",
        "let table = #{ a: 1 }; total = table.a;",
        "try { throw 1; } catch { total = 5; }",
        "total = min(toll, self.bump());",
        "total = seen[amount];",
    ] {
        assert!(!compare_with_rhai(script).0, "{script}");
    }
}

#[test]
fn an_endless_lowered_loop_stops_at_the_step_limit() {
    let rules = check_valid(&wrap_in_encounter("loop { total = 1 - total; }"));
    assert!(rules.program.hooks[0].lowered_function.is_some());
    let scenario = Scenario { encounter: rules.program.get_default_encounter(), plays: true, ..Scenario::default() };
    let code = compile_program(&rules.program, &scenario);
    let mut trials = Trials::new(&code, &ExactSolver, 7, None).unwrap();
    trials.start_trial(0).unwrap();
    trials.vm.remaining_steps = 100_000;
    let error = trials.vm.play_fight(&mut trials.dice).unwrap_err().into_error();
    assert_eq!(error.kind, RuntimeErrorKind::LimitExceeded);
}
