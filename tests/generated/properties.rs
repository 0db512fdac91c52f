//! Properties that hold for every program that `check` accepts.

use std::collections::BTreeMap;
use std::ops::Range;

use hordescript::bytecode::{CompiledProgram, ExecutionProfile};
use hordescript::check::{CheckedRules, SnippetOptions};
use hordescript::compile::{Scenario, compile_program};
use hordescript::eval::{DiceSource, FightSnapshot, Interrupt, RollRequest, SeededDice, Trials, Vm};
use hordescript::optimize::{TrialSample, optimize_program, recompile_program, specialize_program};
use hordescript::source::FileId;
use hordescript::value::{RuntimeError, RuntimeErrorKind, Value};
use hordescript::{format, odds};
use num_rational::BigRational;

use crate::generated::adventures::{generate_adventure, generate_small_adventure};
use crate::generated::duels::generate_duel;
use crate::generated::melees::generate_melee;
use crate::generated::programs::{generate_program, generate_query};
use crate::generated::values::generate_value_program;
use crate::generated::{check_valid, for_each_seed};

fn build_scenario(rules: &CheckedRules, narrated: bool) -> Scenario {
    Scenario { encounter: rules.program.get_default_encounter(), plays: true, narrated, ..Scenario::default() }
}

/// Normalizes `snapshot` for comparison, because non-narrating code does not maintain unobserved thresholds.
fn clear_thresholds(mut snapshot: FightSnapshot) -> FightSnapshot {
    for stats in snapshot.creatures.values_mut().map(|creature| &mut creature.stats).chain([&mut snapshot.encounter]) {
        stats.steps.clear();
        stats.thresholds.clear();
    }
    snapshot.phase = hordescript::eval::Phase::InRound;
    snapshot
}

/// Returns the final state of each of six trials, or `None` for one that fails.
fn run_sample_trials(rules: &CheckedRules, narrated: bool) -> Vec<Option<FightSnapshot>> {
    let code = compile_program(&rules.program, &build_scenario(rules, narrated));
    run_trials(rules, &code, 0..6).into_iter().map(Result::ok).collect()
}

/// Returns the final state of each of `trial_numbers`. Panics on any runtime error except an empty list, the only one
/// that these programs may raise.
fn run_trials(
    rules: &CheckedRules,
    code: &CompiledProgram<'_>,
    trial_numbers: Range<u64>,
) -> Vec<Result<FightSnapshot, Box<RuntimeError>>> {
    let mut trials = Trials::new(code, &odds::ExactSolver, 7, None).unwrap();
    let run_trial = |trial| match trials.play_trial(trial) {
        Ok(()) => Ok(clear_thresholds(trials.vm.take_snapshot().unwrap())),
        Err(error) if error.kind == RuntimeErrorKind::EmptyList => Err(error),
        Err(error) => panic!("{}\n{error:?}", rules.sources.get_source(rules.program.root).text),
    };
    trial_numbers.map(run_trial).collect()
}

#[test]
fn narrating_and_non_narrating_runs_agree_without_type_errors() {
    for_each_seed(60, |seed| {
        for text in [generate_program(seed), generate_adventure(seed)] {
            let rules = check_valid(&text);
            assert_eq!(run_sample_trials(&rules, true), run_sample_trials(&rules, false), "{text}");
        }
    });
}

#[test]
fn optimized_code_matches_the_original_for_any_profile() {
    for_each_seed(60, |seed| {
        [generate_program(seed), generate_duel(seed), generate_adventure(seed)].iter().for_each(|text| {
            let rules = check_valid(text);
            let code = compile_program(&rules.program, &build_scenario(&rules, false));
            let (mut trials, mut profile) =
                (Trials::new(&code, &odds::ExactSolver, 7, None).unwrap(), ExecutionProfile::new(&code));
            let expected = run_trials(&rules, &code, 0..20);
            // With few profiled trials, most compared trials leave the paths that the code was optimized for.
            for profiled_trials in [0..0, 0..1, 1..30] {
                profiled_trials.for_each(|trial| _ = trials.play_profiled_trial(trial, &mut profile));
                let optimized = optimize_program(&code, &odds::ExactSolver, &profile).unwrap();
                assert_eq!(run_trials(&rules, &optimized, 0..20), expected, "{text}");
            }
        })
    });
}

#[test]
fn recompiled_code_matches_the_original_for_any_profile() {
    for_each_seed(20, |seed| {
        for text in [generate_value_program(seed), generate_program(seed), generate_adventure(seed)] {
            let rules = check_valid(&text);
            let code = compile_program(&rules.program, &build_scenario(&rules, false));
            let expected = run_trials(&rules, &code, 0..12);
            // The planned count sets how much of the profiled code is hot: none, some or all.
            for (trials, planned_count) in [(0..0, 0), (0..1, 30), (1..5, 1_000_000)] {
                let sample =
                    TrialSample { solver: &odds::ExactSolver, seed: 7, initial_snapshot: None, trials, planned_count };
                for recompile in [specialize_program, recompile_program] {
                    assert_eq!(run_trials(&rules, &recompile(&code, &sample).unwrap(), 0..12), expected, "{text}");
                }
            }
        }
    });
}

#[test]
fn formatting_preserves_semantics() {
    for_each_seed(20, |seed| {
        let text = if seed % 2 == 0 { generate_program(seed) } else { generate_adventure(seed) };
        let formatted = format::format_source(FileId(0), &text).unwrap();
        assert_eq!(
            run_sample_trials(&check_valid(&text), false),
            run_sample_trials(&check_valid(&formatted), false),
            "{text}"
        );
    });
}

#[test]
fn a_fight_resumed_after_each_round_is_the_same_fight() {
    for_each_seed(20, |seed| {
        let text = generate_program(seed);
        let mut rules = check_valid(&text);
        let round = rules.check_snippet("round", "play_round()", SnippetOptions::default()).unwrap();
        let scenario = Scenario { functions: vec![round], ..build_scenario(&rules, true) };
        let (continuous, resumed) = (
            compile_program(&rules.program, &scenario),
            compile_program(&rules.program, &Scenario { resumes: true, ..scenario }),
        );
        let mut vm = Vm::new(&continuous, &odds::ExactSolver);
        vm.create_cast(&mut SeededDice::new(seed, 0)).unwrap();
        // A session rolls initiative on each creature's own dice stream, so the comparison starts after the first
        // round.
        if vm.call_function(&mut SeededDice::new(seed, 6), round, &[]).is_err() {
            return;
        }
        for trial in 0..5 {
            let (mut resumed_vm, mut dice) = (Vm::new(&resumed, &odds::ExactSolver), SeededDice::new(seed, trial));
            resumed_vm.restore_snapshot(&mut dice, &vm.take_snapshot().unwrap()).unwrap();
            resumed_vm.create_cast(&mut dice).unwrap_or_else(|error| panic!("{error:?} with seed {seed} in\n{text}"));
            if vm.call_function(&mut SeededDice::new(seed, trial), round, &[]).is_err() {
                return assert!(resumed_vm.call_function(&mut dice, round, &[]).is_err(), "{text}");
            }
            resumed_vm.call_function(&mut dice, round, &[]).unwrap();
            assert_eq!(resumed_vm.take_snapshot().unwrap(), vm.take_snapshot().unwrap(), "{text}");
        }
    });
}

/// A dice source for exhaustive enumeration. It replays a list of (face index, side count) pairs, appending a pair for
/// each new die.
struct EnumeratingDice {
    choices: Vec<(i64, i64)>,
    next_index: usize,
}

impl DiceSource for EnumeratingDice {
    fn roll_dice(&mut self, roll: RollRequest<'_>) -> Result<(), Interrupt> {
        roll.roll_each_die(|die| {
            if self.next_index == self.choices.len() {
                self.choices.push((0, die.get_side_count()));
            }
            self.next_index += 1;
            Ok(die.get_face(self.choices[self.next_index - 1].0))
        })
    }
}

#[test]
fn exact_odds_match_enumeration() {
    compare_with_enumeration(40, 2_000, "", |seed| {
        let trial = format!("extend Body {{ action trial() -> Number {{ {} }} }}", generate_query(seed));
        [generate_program(seed) + trial.as_str(), "ana.trial()".into()]
    });
}

#[test]
fn exact_odds_of_draining_a_pool_match_enumeration() {
    compare_with_enumeration(60, 10_000, "", |seed| [generate_duel(seed), "ana.trial()".into()]);
}

#[test]
fn exact_odds_with_dead_field_elimination_match_enumeration() {
    // Elimination starts only when there are many states, which the damage to `post` creates.
    compare_with_enumeration(60, 10_000, "post.hp -= roll(d1000);", generate_melee);
}

#[test]
fn exact_odds_of_an_adventure_match_enumeration() {
    compare_with_enumeration(50, 2_000, "", generate_small_adventure);
}

/// Compares the exact mean of each generated query with an enumeration of at most `max_paths` dice sequences. `prelude`
/// must not affect the result, and is omitted from the enumeration.
fn compare_with_enumeration(
    case_count: u64,
    max_paths: usize,
    prelude: &str,
    generate: impl Fn(u64) -> [String; 2] + Sync,
) {
    let compared = std::sync::atomic::AtomicU64::new(0);
    for_each_seed(case_count, |seed| {
        let [text, query] = generate(seed);
        let mut rules = check_valid(&text);
        let functions = [&query, &format!("average({{ {prelude} {query} }})")]
            .map(|text| rules.check_snippet("odds", text, SnippetOptions::default()).unwrap());
        let code =
            compile_program(&rules.program, &Scenario { functions: functions.into(), ..build_scenario(&rules, false) });
        let mut initial_vm = Vm::new(&code, &odds::ExactSolver);
        initial_vm.create_cast(&mut SeededDice::new(seed, 0)).unwrap();

        let (mut dice, mut sums) =
            (EnumeratingDice { choices: Vec::new(), next_index: 0 }, BTreeMap::<i64, i64>::new());
        for _ in 0..max_paths {
            let Ok(value) = initial_vm.clone().call_function(&mut dice, functions[0], &[]) else { return };
            let Some(denominator) =
                dice.choices.iter().try_fold(1_i64, |denominator, &(_, sides)| denominator.checked_mul(sides))
            else {
                return;
            };
            *sums.entry(denominator).or_default() += value;
            while dice.choices.pop_if(|(face_index, sides)| *face_index + 1 == *sides).is_some() {}
            let Some((face_index, _)) = dice.choices.last_mut() else {
                let mean: BigRational =
                    sums.iter().map(|(&denominator, &sum)| BigRational::new(sum.into(), denominator.into())).sum();
                let word = initial_vm.call_function(&mut dice, functions[1], &[]).unwrap();
                assert_eq!(Value::Fraction(initial_vm.heap.get_fraction(word)), Value::Fraction(mean), "{text}{query}");
                compared.fetch_add(1, std::sync::atomic::Ordering::Relaxed);
                return;
            };
            (*face_index, dice.next_index) = (*face_index + 1, 0);
        }
    });
    assert!(compared.into_inner() >= 20, "too few questions were small enough to enumerate");
}
