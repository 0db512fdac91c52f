//! Generates questions about small dice pools, and compares their exact odds with an enumeration of every sequence of
//! faces. The enumeration runs code that is compiled without lazy pools or memoized calls.

use std::sync::atomic::{AtomicU64, Ordering};

use hordescript::dice::Budget;
use hordescript::eval::NoDice;
use hordescript::odds::OddsError;
use hordescript::value::Value;
use num_rational::BigRational;
use num_traits::ToPrimitive;

use crate::generated::for_each_seed;
use crate::generated::programs::{Productions, ProgramGenerator};
use crate::odds::brute_force::enumerate_outcomes;
use crate::odds::query::{Query, assert_close};

/// `<f>` is a fresh random list, `<l>` any list, `<p>` a test of `it`, `<v>` a number from `it`, `<n>` a number, `<s>` a
/// statement and `<k>` a small constant.
const FRESH_LISTS: Productions = (
    13,
    &[
        "faces(3d3)",
        "faces(2d4)",
        "faces(d2 + d3 + d4)",
        "faces(3d3kh2)",
        "faces(3d3dh1)",
        "faces(2d3min2 - d2)",
        "faces(2 of icon)",
        "faces((roll(d3) - 1)d3)",
        "[roll(d3), roll(d2) + 2, 2]",
        "(1 to 2).map(roll(2d2kh1))",
        "faces(2d2).map(if it == 1 { roll(d3) } else { it })",
        "faces(2d3).where(it > roll(d2))",
        "throw_pool(2)",
        "(faces(d3) + faces(2d2))",
    ],
);
const LISTS: Productions = (
    3,
    &[
        "first",
        "first",
        "second",
        "<l>.where(<p>)",
        "<l>.where(<p>)",
        "<l>.map(<v>)",
        "<l>.sorted",
        "<l>.sorted(-it).take(<k>)",
        "(<l> + <l>)",
        "<l>.without(2)",
        "keep_high(<l>)",
        "<l>.map(one# => first.where(it == one#).count)",
    ],
);
const TESTS: Productions = (
    6,
    &[
        "it >= 2",
        "it == <k>",
        "3 > it",
        "it != total",
        "mod(it, 2) == 1",
        "it > 1 and it < 4",
        "it <= second.count",
        "second.contains(it)",
    ],
);
const VALUES: Productions = (4, &["it", "it * it", "floor(it / 2)", "3 - it", "it + total"]);
const NUMBERS: Productions = (
    4,
    &[
        "<l>.count",
        "<l>.sum",
        "total",
        "count_face(<l>, <k>)",
        "<l>.where(<p>).count",
        "<l>.sum(<v>)",
        "(<l> + [0]).highest",
        "(if first.count > 0 { first.lowest } else { 9 })",
        "(if second.count > 0 { second.highest(-it) } else { 9 })",
        "(if first.count > 1 { first.sorted(-it).at(2) } else { 9 })",
        "(if first.count > 1 { first.sorted.take(2).last } else { 9 })",
        "(if <l>.any(<p>) { 1 } else { 0 })",
        "(if <l>.all(<p>) { 1 } else { 0 })",
        "(if <l>.contains(<k>) { 1 } else { 0 })",
        "(if <l>.count >= 2 { <n> } else { <n> })",
        "(1 to 4).map(face# => count_face(first, face#)).highest",
        "(1 to 3).where(face# => first.contains(face#) and first.contains(face# + 1)).count",
        "floor(<l>.sum(it / 2))",
        "countdown(mod(<n>, 2))",
        "<l>.take(1).sum",
        "<l>.sorted(-it).take(2).sum",
        "(if first.count > 1 { first.without(first.highest).highest + first.without(2).sum } else { 9 })",
        "(if first.count > 0 { first.sum - first.lowest } else { 9 })",
        "(if first.count > 1 { first.sum - first.highest - first.sorted.at(2) } else { 9 })",
    ],
);
const STATEMENTS: Productions = (
    1,
    &[
        "total = total * 3 + <n>",
        "total = total * 3 + <n>",
        "total += <n>",
        "for one# in <l> { if one# > 1 { total += one# } }",
        "for one# in <l> { if one# > total { total = one# } }",
        "for one# in <l>.sorted(-it) { total = total * 2 + one#; if total > 9 { break } }",
        "for one# in <l> { tally = tally * 2 + one# }",
        "for face# in 1 to 4 { total = max(total, face# * count_face(second, face#)) }",
        "let ranked# = <l>.sorted(-it); for index# in 1 to ranked#.count { total = total * 2 + ranked#.at(index#) }",
        "repeat 2 { if roll(d2) == 1 { continue }; total += 3 }",
        "for one# in faces(2d2) { total -= one# * <k> }",
        "let seen#: [Number] = []; for one# in <l> { if not seen#.contains(one#) { seen# += [one#] } }; total += seen#.sum",
        "for one# in <l> { if count_face(second, one#) == 2 { return 7 } }",
        "repeat 2 { total = mod(total + roll(d2), 3) }",
        "let kept# = <l>.where(<p>); total += 1; total += kept#.sum * kept#.count",
        "let made#: [Number] = []; for one# in <l> { made# += [mod(one#, 3)] }; made# += [roll(d2)]; total += made#.highest",
        "if <n> == <k> { <s> }",
    ],
);
const GRAMMAR: &[(char, Productions)] =
    &[('f', FRESH_LISTS), ('l', LISTS), ('p', TESTS), ('v', VALUES), ('n', NUMBERS), ('s', STATEMENTS)];

const RULES: &str = "
die icon = 0, 2, 2
stat tally = 0
rule throw_pool(size: Number) = faces((size)d3)
rule keep_high(dice: [Number]) = dice.where(it > 1)
rule count_face(dice: [Number], face: Number) = dice.where(it == face).count
rule countdown(size: Number) -> Number = if size == 0 { 0 } else { roll(d2) + countdown(size - 1) }
";
const QUERY_TEMPLATE: &str =
    "let total = 0; let first = <f>; let second = <f>; <s>; <s>; 100 * total + 10 * <n> + tally";
/// Has no effect on the result, but makes enough pool states to trigger a plan for forgetting faces.
const PLANNING_PRELUDE: &str =
    "let noise = faces(130d2); if count_face(noise, 1) + count_face(noise, 2) == 0 { tally = 1 };";
/// Sequences of more faces take too long to enumerate.
const MAX_DICE: usize = 8;

#[test]
fn exact_odds_of_pools_match_enumeration() {
    let compared_count = AtomicU64::new(0);
    for_each_seed(150, |seed| {
        let body = ProgramGenerator::new(seed, GRAMMAR).expand_template(QUERY_TEMPLATE, 5);
        let query = Query::new(RULES, &format!("{{ {body} }}"));
        let expected = query.with_plain_vm(|vm| {
            enumerate_outcomes(MAX_DICE, |faces| match query.evaluate_once(vm, faces)? {
                Value::Number(number) => Ok(number),
                other => panic!("{other} is not a number"),
            })
        });
        if expected.values().sum::<BigRational>() != BigRational::from_integer(1.into()) {
            return;
        }
        let mean: BigRational =
            expected.iter().map(|(&value, chance)| chance * BigRational::from_integer(value.into())).sum();
        assert_eq!(query.compute_exact_mean(&mut NoDice), Ok(mean), "{body}");
        for query in [query, Query::new(RULES, &format!("{{ {PLANNING_PRELUDE} {body} }}"))] {
            let odds = query
                .compute_odds_within(Budget::default())
                .unwrap_or_else(|error: OddsError| panic!("{error:?} in {body}"));
            let values: Vec<&Value> = odds.outcomes.iter().map(|(value, _)| value).collect();
            assert!(
                values.iter().copied().cloned().eq(expected.keys().map(|&it| Value::Number(it))),
                "{values:?} in {body}"
            );
            for ((_, chance), expected_chance) in odds.outcomes.iter().zip(expected.values()) {
                assert!((chance - expected_chance.to_f64().unwrap()).abs() < 1e-13, "{body}");
            }
            assert_close(odds.outcomes.iter().map(|(_, chance)| chance).sum(), 1.0);
        }
        compared_count.fetch_add(1, Ordering::Relaxed);
    });
    assert!(compared_count.into_inner() >= 100, "too few questions were small enough to enumerate");
}
