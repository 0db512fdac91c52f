//! The benchmark's well-known probability questions.

use hordescript::dice::Budget;

use crate::odds::query::Query;

const QUESTIONS: &str = include_str!("../../benches/questions.hrd");

/// The mean of each question, from icepool 2.1.3 as `benches/baselines/questions.py` calls it.
const EXPECTED_MEANS: &[(&str, f64)] = &[
    ("risk_throw", 1.07908950617),
    ("risk_battle", 0.633432241712),
    ("shadowrun", 1.84987385625),
    ("ten_again", 3.33333333333),
    ("ore_width", 2.74868911),
    ("best_score", 15.6618862724),
    ("genesys", 0.232366773817),
    ("roll_and_keep", 44.8910968719),
    ("twenty_attackers", 53.0),
    ("neon_city", 4.70189211881),
    ("big_pool", 9.0),
    ("blades", 1.91270147462),
    ("full_house", 0.0385802469136),
    ("run_of_four", 0.32168808),
    ("yahtzee", 0.0460286425257),
    ("cortex", 14.8266059028),
    ("year_zero", 3.44444444444),
    ("darkness_botch", 4.81923695663),
    ("savage_worlds", 1.21056919513),
    ("ironsworn", 0.9),
    ("cthulhutech", 19.288073),
    ("wulin", 33.107665699),
    ("infinity", 1.2701),
    ("warhammer", 17.7777777778),
    ("axis_and_allies", 0.61535511653),
    ("third_score", 12.955107934),
    ("good_array", 0.319996317135),
    ("median_die", 10.5),
    ("second_highest", 5.75538194444),
    ("advantage_chain", 54.4930832495),
    ("rule_of_six", 4.8),
    ("ten_attackers", 26.5),
    ("rerolled_fireball", 50.0),
    ("trimmed_total", 44.0),
    ("keep_from_list", 28.2118852674),
    ("large_straight", 0.0308641975309),
    ("vampire_successes", 4.967108864),
    ("pain_dominates", 0.583312605491),
    ("farkle", 0.0308641975309),
    ("five_pairs", 1.88080895692),
    ("point_buy", 30.8194444444),
    ("best_six_of_seven", 77.4664942043),
    ("doubles_roll_over", 8.4),
    ("death_saves", 0.595125),
    ("distinct_faces", 6.388662096),
    ("shot_by_shot", 6.66666666667),
    ("total_and_ones", 66.6666666667),
    ("longest_run", 4.49012185154),
    ("yahtzee_by_mode", 0.0460286425257),
    ("two_highest", 14.6834852431),
];

#[test]
fn each_question_matches_icepool_within_a_small_budget() {
    let declarations = QUESTIONS.lines().filter_map(|line| line.strip_prefix("rule ")?.split_once("()"));
    let names = declarations.map(|(name, _)| name).filter(|name| !name.starts_with('_'));
    assert!(names.eq(EXPECTED_MEANS.iter().map(|&(name, _)| name)), "a question has no entry in EXPECTED_MEANS");
    let budget = Budget { work: Budget::default().work / 20, ..Budget::default() };
    for (name, expected) in EXPECTED_MEANS {
        let odds = Query::new(QUESTIONS, &format!("{name}()")).compute_odds_within(budget);
        let mean = odds.unwrap_or_else(|error| panic!("{name}: {error:?}")).compute_mean().unwrap();
        assert!((mean - expected).abs() < 1e-9, "{name}: {mean} is not {expected}");
    }
}
