//! Applies each help line for foreign notation, and compares the exact odds of the result with a direct model of what
//! that dice roller does.

use std::collections::BTreeMap;

use hordescript::Rules;

type Distribution = BTreeMap<i64, f64>;
type RollDie<'a> = &'a mut dyn FnMut(i64) -> i64;

/// Enumerates the face sequences that `model` can consume, except those less likely than 1e-13.
fn enumerate_model(model: &dyn Fn(RollDie) -> i64) -> Distribution {
    let (mut distribution, mut pending) = (Distribution::new(), vec![(Vec::new(), 1.0)]);
    while let Some((faces, probability)) = pending.pop() {
        let (mut consumed, mut missing_sides) = (0, None);
        let value = model(&mut |sides| {
            consumed += 1;
            faces.get(consumed - 1).copied().unwrap_or_else(|| {
                missing_sides.get_or_insert(sides);
                // The result is discarded. Varying the face ends every loop.
                consumed as i64 % sides + 1
            })
        });
        match missing_sides {
            None => *distribution.entry(value).or_default() += probability,
            Some(sides) if probability > 1e-13 => {
                pending.extend((1..=sides).map(|face| ([&faces[..], &[face]].concat(), probability / sides as f64)));
            }
            Some(_) => {}
        }
    }
    distribution
}

fn convolve_distributions(left: &Distribution, right: &Distribution) -> Distribution {
    let mut sum = Distribution::new();
    for ((a, p), (b, q)) in left.iter().flat_map(|a| right.iter().map(move |b| (a, b))) {
        *sum.entry(a + b).or_default() += p * q;
    }
    sum
}

/// The distribution of the sum of `count` independent runs of `model`.
fn sum_model(count: usize, model: impl Fn(RollDie) -> i64) -> Distribution {
    let one = enumerate_model(&model);
    (1..count).fold(one.clone(), |sum, _| convolve_distributions(&sum, &one))
}

/// One die that is rolled again and added while its face is in `low..=high`.
fn explode_die(sides: i64, low: i64, high: i64) -> Distribution {
    let mut total = Distribution::new();
    let mut open = Distribution::from([(0, 1.0)]);
    let weigh = |face| (face, 1.0 / sides as f64);
    let (exploding, final_faces): (Distribution, _) =
        (1..=sides).map(weigh).partition(|it| (low..=high).contains(&it.0));
    for _ in 0..40 {
        convolve_distributions(&open, &final_faces)
            .into_iter()
            .for_each(|(value, p)| *total.entry(value).or_default() += p);
        open = convolve_distributions(&open, &exploding);
    }
    total
}

fn sum_exploding(count: usize, sides: i64, low: i64, high: i64) -> Distribution {
    let one = explode_die(sides, low, high);
    (1..count).fold(one.clone(), |sum, _| convolve_distributions(&sum, &one))
}

fn roll_sorted(roll: RollDie, count: usize, sides: i64) -> Vec<i64> {
    let mut faces: Vec<i64> = (0..count).map(|_| roll(sides)).collect();
    faces.sort_unstable();
    faces
}

fn get_help(rules: &Rules, text: &str) -> String {
    rules.odds(text).expect_err(text).messages[0].help.clone().expect(text)
}

/// Asserts that the help for `notation` offers exactly the `expected` readings, in order.
#[track_caller]
fn assert_readings(notation: &str, expected: &[Distribution]) {
    let rules = Rules::new("rules.hrd", "").unwrap();
    let help = get_help(&rules, notation);
    let offered: Vec<&str> = help.split('`').skip(1).step_by(2).collect();
    assert_eq!(offered.len(), expected.len(), "{notation}: {help}");
    for (expression, expected) in offered.into_iter().zip(expected) {
        let odds = rules.odds(expression).unwrap_or_else(|error| panic!("{notation}: {error}"));
        let to_number = |value: &str| value.parse().unwrap_or_else(|_| i64::from(matches!(value, "true" | "yes")));
        let actual: Distribution = odds.values.iter().map(|(value, p)| (to_number(value), *p)).collect();
        for value in actual.keys().chain(expected.keys()) {
            let [actual, expected] = [&actual, expected].map(|it| it.get(value).copied().unwrap_or(0.0));
            assert!(
                (actual - expected).abs() < 1e-8,
                "{notation} as {expression}: P({value}) is {actual}, not {expected}"
            );
        }
    }
}

#[test]
fn success_counts() {
    let total_above_3 = sum_model(1, |roll| i64::from(roll(6) + roll(6) + roll(6) > 3));
    assert_readings("3d6>3", &[sum_model(3, |roll| i64::from(roll(6) >= 3)), total_above_3]);
    assert_readings("6d10cs>=6", &[sum_model(6, |roll| i64::from(roll(10) >= 6))]);
    assert_readings("4d6even", &[sum_model(4, |roll| i64::from(roll(6) % 2 == 0))]);
    assert_readings("3d6>3f1", &[sum_model(3, |roll| [-1, 0, 1, 1, 1, 1][roll(6) as usize - 1])]);
    // Roll20 only highlights criticals, while Foundry counts them.
    assert_readings("1d20cs>19", &[sum_model(1, |roll| roll(20)), sum_model(1, |roll| i64::from(roll(20) == 20))]);
}

#[test]
fn reroll_notations_give_each_reading() {
    let once_below_10 = sum_model(1, |roll| Some(roll(20)).filter(|&face| face >= 10).unwrap_or_else(|| roll(20)));
    assert_readings("1d20r<10", &[once_below_10, sum_model(1, |roll| 10 + roll(10))]);
    let once_up_to =
        |limit| sum_model(2, move |roll| Some(roll(6)).filter(|&it| it > limit).unwrap_or_else(|| roll(6)));
    assert_readings("2d6ro<2", &[once_up_to(2), once_up_to(1)]);
}

#[test]
fn explosion_notations_give_each_reading() {
    let times_10 = sum_model(5, |roll| roll(10) * 10);
    assert_readings("5d10x10", &[sum_exploding(5, 10, 10, 10), times_10]);
    assert_readings("2d6x10", &[sum_model(2, |roll| roll(6) * 10)]);
    assert_readings("2d6e6", &[sum_exploding(2, 6, 6, 6)]);
    assert_readings("2d6!!", &[sum_exploding(2, 6, 6, 6)]);
    assert_readings("4d10!!<=3", &[sum_exploding(4, 10, 1, 3)]);
    assert_readings("2d6x>4", &[sum_exploding(2, 6, 5, 6)]);
    assert_readings("2d6xo", &[sum_model(2, |roll| Some(roll(6)).filter(|&it| it < 6).unwrap_or_else(|| 6 + roll(6)))]);
    let penetrate = |roll: RollDie| {
        let mut face = roll(6);
        let mut total = face;
        while face == 6 {
            face = roll(6);
            total += face - 1;
        }
        total
    };
    assert_readings("2d6!p", &[sum_model(2, penetrate)]);
    let count_10_again = |roll: RollDie| {
        let (mut face, mut successes) = (10, 0);
        while face == 10 {
            face = roll(10);
            successes += i64::from(face >= 8);
        }
        successes
    };
    assert_readings("2d10x10cs>=8", &[sum_model(2, count_10_again)]);
}

#[test]
fn keeps_clamps_and_groups() {
    let highest_3 = sum_model(1, |roll| roll_sorted(roll, 4, 6)[1..].iter().sum());
    // In Avrae, `k3` keeps the dice that show 3.
    assert_readings("4d6k3", &[highest_3.clone(), sum_model(4, |roll| if roll(6) == 3 { 3 } else { 0 })]);
    assert_readings("4d6d1", std::slice::from_ref(&highest_3));
    assert_readings("4d6pl1", &[highest_3]);
    assert_readings("2d6mi3", &[sum_model(2, |roll| roll(6).max(3))]);
    assert_readings("2d6ma5", &[sum_model(2, |roll| roll(6).min(5))]);
    assert_readings("{4d6}k1", &[sum_model(1, |roll| roll_sorted(roll, 4, 6)[3]), sum_model(4, |roll| roll(6))]);
    assert_readings("{2d6, 1d8+1}kh1", &[sum_model(1, |roll| (roll(6) + roll(6)).max(roll(8) + 1))]);
}

#[test]
fn no_rewrite_is_offered_that_changes_the_operands() {
    let rules = Rules::new("rules.hrd", "").unwrap();
    assert_eq!(get_help(&rules, "1 + 7 % 4"), "write `1 + mod(7, 4)`");
    for (text, wrong) in [("2 * 7 % 4", "mod(7"), ("-7 % 4", "mod(7"), ("d20 + 5 with advantage", "d20 + 2d20kh1")] {
        let help = get_help(&rules, text);
        assert!(!help.contains(wrong), "{text}: {help}");
    }
}

#[test]
fn removing_a_card_keeps_its_duplicates() {
    let rules = Rules::new("rules.hrd", "").unwrap();
    for (statement, expected) in [
        ("deck -= [card]", "[2, 1, 3]"),
        ("deck -= card", "[2, 1, 3]"),
        ("deck -= [card, 3]", "[2, 1]"),
        ("deck -= hand", "[1, 3]"),
    ] {
        let wrap =
            |code: &str| format!("let deck = [1, 2, 1, 3]; let card = 1; let hand = [2, 1]; {code}; \"{{deck}}\"");
        let help = get_help(&rules, &wrap(statement));
        let odds = rules.odds(&wrap(help.split('`').nth(1).unwrap())).unwrap();
        assert_eq!(odds.values, [(expected.to_owned(), 1.0)], "{help}");
    }
}
