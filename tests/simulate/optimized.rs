//! Compares the optimized code of long simulations with the original code.

use hordescript::bytecode::CompiledProgram;
use hordescript::check::check_rules;
use hordescript::compile::{Scenario, compile_program};
use hordescript::eval::Trials;
use hordescript::load::{BUNDLED, find_bundled_source};
use hordescript::odds::ExactSolver;
use hordescript::optimize::{TrialSample, recompile_program};
use hordescript::program::EncounterId;

#[test]
fn every_bundled_encounter_reaches_the_same_state() {
    for name in BUNDLED.iter().map(|ruleset| ruleset.name) {
        let rules = check_rules(find_bundled_source(name).unwrap(), &Vec::new());
        for encounter in (0..rules.program.encounters.len() as u32).map(EncounterId) {
            let code = compile_program(
                &rules.program,
                &Scenario { encounter: Some(encounter), plays: true, ..Scenario::default() },
            );
            let sample = TrialSample {
                solver: &ExactSolver,
                seed: 3,
                initial_snapshot: None,
                trials: 0..4,
                planned_count: 100_000,
            };
            let final_states = |code: &CompiledProgram<'_>| {
                let mut trials = Trials::new(code, &ExactSolver, 3, None).unwrap();
                (0..12)
                    .map(|trial| trials.play_trial(trial).and_then(|()| trials.vm.take_snapshot()))
                    .collect::<Vec<_>>()
            };
            assert_eq!(
                final_states(&recompile_program(&code, &sample).unwrap()),
                final_states(&code),
                "{name}, {encounter:?}"
            );
        }
    }
}
