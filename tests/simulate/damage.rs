//! Damage dealt and taken, against hand arithmetic and against narrated events.

use std::collections::BTreeMap;

use hordescript::bytecode::{ExecutionProfile, header};
use hordescript::check::check_rules;
use hordescript::compile::{Scenario, compile_program};
use hordescript::eval::{EventKind, SeededDice, Trials, Vm};
use hordescript::load::{BUNDLED, find_bundled_source};
use hordescript::odds::ExactSolver;
use hordescript::optimize::optimize_program;
use hordescript::program::{EncounterId, FieldCategory};
use serde_json::{Value, json};

use super::common::TestDirectory;
use super::{assert_near, compute_expected_duel_stats, create_duel_directory};

const SCRIPTED_FIGHT: &str = "
kind Body {
  stat size = 10
  pool hp = size
  pool mana = 9
  out when hp == 0
}
kind Hero extends Body {
  turn {
    mana -= 2
    if round == 1 {
      ogre.hp -= 4
      ogre.mana -= 3
      ogre.hp -= -5
      squire.hp -= 1
    } else if round == 2 {
      hp += 100
      ogre.hp = 20
      ogre.size -= 3
      ogre.size += 1
    } else {
      for foe in foes(Body) { foe.hp -= 1000 }
    }
  }
}
kind Imp extends Body { turn { hero.hp -= 1 } }
kind Ogre extends Body {
  turn {
    hero.hp -= 3
    if round == 1 { repeat 2 { spawn imp } }
  }
}
on round_end { if round == 1 { ogre.hp -= 2 } }
creature hero = Hero { size: 20 }
creature squire = Body {}
creature ogre = Ogre { size: 30 }
creature imp = Imp { size: 5, initiative: -1 }
encounter \"Scripted\" {
  side heroes: hero, squire
  side monsters: ogre
}";

/// Returns `[damage_dealt, damage_taken]` of the creature `id` in the JSON `report`.
fn get_damage(report: &Value, id: &str) -> Value {
    let creature = report["creatures"].as_array().unwrap().iter().find(|creature| creature["id"] == id).unwrap();
    json!([creature["damage_dealt"], creature["damage_taken"]])
}

#[test]
fn scripted_fight_matches_hand_arithmetic() {
    let directory = TestDirectory::with_file("fight.hrd", SCRIPTED_FIGHT);
    // The measure's hypothetical damage must not count.
    let report = directory
        .run_command("sim fight.hrd --runs 30 --measure 'chance({ hero.hp -= roll(d6); hero.out })' --format json")
        .parse_json();
    // The ogre goes from 30 to 26, to 24 between turns, to 20 by assignment, to 17 by shrinking, grows to 18, and then
    // loses those 18. The hero caused all but 2 of that, and the 5 of each imp.
    assert_eq!(get_damage(&report, "ogre"), json!([6.0, 31.0]));
    // Two rounds of 3 from the ogre, and 1 from each imp, which first acts in round 2. Healing does not reduce it.
    assert_eq!(get_damage(&report, "hero"), json!([39.0, 8.0]));
    assert_eq!(get_damage(&report, "squire"), json!([0.0, 1.0]));
    assert_eq!(get_damage(&report, "imp"), json!([1.0, 5.0]));
}

#[test]
fn long_simulation_matches_the_closed_form() {
    let report = create_duel_directory("").run_command("sim duel.hrd --runs 20000 --seed 7 --format json").parse_json();
    // A hit takes all of the rat's 4, or all of Ana's 10.
    let (win_rate, damage) = (compute_expected_duel_stats(6).0, get_damage(&report, "ana"));
    assert_near(&damage[0], 4.0 * win_rate, 0.04);
    assert_near(&damage[1], 10.0 * (1.0 - win_rate), 0.1);
    let half_width = 1.96 * 4.0 * (win_rate * (1.0 - win_rate) / 20_000.0).sqrt();
    assert_near(
        &report["creatures"][0]["damage_intervals"]["dealt"]["high"],
        damage[0].as_f64().unwrap() + half_width,
        0.001,
    );
}

/// Sums the pool events of the finished, narrated fight in `vm` into `[dealt, taken]` by creature id.
fn sum_narrated_damage(vm: &Vm<'_>) -> BTreeMap<String, [f64; 2]> {
    let program = vm.code.program;
    let get_side = |id: &str| vm.get_word(vm.find_creature(id).unwrap(), header::SIDE);
    let is_first_pool = |id: &str, pool: &str| {
        let fields = program.get_fields(Some(vm.get_class(vm.find_creature(id).unwrap()).kind));
        let first = fields.into_iter().find(|&field| matches!(program[field].category, FieldCategory::Pool { .. }));
        get_side(id) != header::ON_MAP && program[first.unwrap()].decl.name == pool
    };
    let (mut totals, mut actor) = (BTreeMap::<String, [f64; 2]>::new(), None);
    for event in &vm.events {
        match &event.kind {
            EventKind::Turn { who } => actor = Some(&who.id),
            EventKind::RoundEnd | EventKind::Round { .. } => actor = None,
            EventKind::Pool { who: Some(victim), pool, was, now, .. }
                if now < was && is_first_pool(&victim.id, pool) =>
            {
                totals.entry(victim.id.clone()).or_default()[1] += (was - now) as f64;
                if let Some(actor) =
                    actor.filter(|actor| ![get_side(actor), header::NO_SIDE].contains(&get_side(&victim.id)))
                {
                    totals.entry(actor.clone()).or_default()[0] += (was - now) as f64;
                }
            }
            _ => {}
        }
    }
    totals
}

#[test]
fn optimized_code_matches_the_narrated_events_of_every_bundled_encounter() {
    let mut total_damage = 0.0;
    for name in BUNDLED.iter().map(|ruleset| ruleset.name) {
        let rules = check_rules(find_bundled_source(name).unwrap(), &Vec::new());
        for encounter in EncounterId::iter_all(&rules.program) {
            let scenario = Scenario { encounter: Some(encounter), plays: true, ..Scenario::default() };
            let code = compile_program(&rules.program, &scenario);
            let narrated_code = compile_program(&rules.program, &Scenario { narrated: true, ..scenario });
            let (mut trials, mut profile) =
                (Trials::new(&code, &ExactSolver, 3, None).unwrap(), ExecutionProfile::new(&code));
            (0..2).for_each(|trial| trials.play_profiled_trial(trial, &mut profile).unwrap());
            let optimized_code = optimize_program(&code, &ExactSolver, &profile).unwrap();
            let mut trials = Trials::new(&optimized_code, &ExactSolver, 3, None).unwrap();
            trials.enable_damage_ledger();
            for trial in 1..4 {
                trials.play_trial(trial).unwrap();
                let totals = trials
                    .vm
                    .iter_creatures()
                    .map(|creature| (trials.vm.get_creature_id(creature), trials.vm.get_damage_totals(creature)));
                let totals: BTreeMap<_, _> = totals.filter(|(_, damage)| *damage != [0.0; 2]).collect();
                let (mut vm, mut dice) = (Vm::new(&narrated_code, &ExactSolver), SeededDice::new(3, trial));
                vm.create_cast(&mut dice).and_then(|()| vm.play_fight(&mut dice)).unwrap();
                assert_eq!(totals, sum_narrated_damage(&vm), "{name}, {encounter:?}, trial {trial}");
                total_damage += totals.values().map(|damage| damage[0]).sum::<f64>();
            }
        }
    }
    assert!(total_damage > 1_000.0, "{total_damage}");
}
