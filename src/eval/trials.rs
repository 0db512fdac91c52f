//! Repeated trials of one fight on a reused VM.

use super::damage::DamageLedger;
use super::profiling_dice::ProfilingDice;
use super::timers::Timer;
use super::{DiceSource, ExpectationSolver, FightSnapshot, Interrupt, RollRequest, SeededDice, Vm};
use crate::bytecode::{CompiledProgram, ExecutionProfile};
use crate::limits;
use crate::value::{HeapMark, RuntimeResult};

/// Plays numbered trials on one thread. Trial `n` equals the fight that a new [`Vm`] plays with `SeededDice::new(seed,
/// n)`.
pub struct Trials<'c> {
    /// The VM, in the state in which the last trial left it.
    pub vm: Vm<'c>,
    pub dice: SeededDice,
    initial_state: Vec<i64>,
    initial_timers: Vec<Timer>,
    heap_mark: HeapMark,
    /// Whether creating the cast rolls dice, so that each trial must repeat it.
    recreates_cast: bool,
}

/// A dice source that suspends at every roll.
pub struct NoDice;

impl DiceSource for NoDice {
    fn roll_dice(&mut self, _roll: RollRequest<'_>) -> Result<(), Interrupt> {
        Err(Interrupt::Suspended)
    }
}

impl<'c> Trials<'c> {
    /// Prepares trials from `start_snapshot`, or from the start of the encounter if it is `None`.
    pub fn new(
        code: &'c CompiledProgram<'c>,
        solver: &'c dyn ExpectationSolver,
        seed: u64,
        start_snapshot: Option<&FightSnapshot>,
    ) -> RuntimeResult<Self> {
        let mut vm = Vm::new(code, solver);
        if let Some(snapshot) = start_snapshot {
            vm.restore_snapshot(&mut NoDice, snapshot)?;
        }
        let mut vm_with_cast = vm.clone();
        let recreates_cast = vm_with_cast.create_cast(&mut NoDice).is_err();
        if !recreates_cast {
            vm = vm_with_cast;
        }
        let (state, timers, mark) = (vm.get_state().to_vec(), vm.timers.clone(), vm.heap.get_mark());
        Ok(Self {
            vm,
            dice: SeededDice::new(seed, 0),
            initial_state: state,
            initial_timers: timers,
            heap_mark: mark,
            recreates_cast,
        })
    }

    /// Makes later trials record what [`Vm::get_damage_totals`] returns.
    pub fn enable_damage_ledger(&mut self) {
        self.vm.damage = DamageLedger::new_enabled(self.vm.code);
    }

    /// Resets the VM and plays the trial numbered `trial` to its end.
    pub fn play_trial(&mut self, trial: u64) -> RuntimeResult<()> {
        self.start_trial(trial)?;
        self.vm.play_fight(&mut self.dice).map_err(Interrupt::into_error)
    }

    /// Plays the trial numbered `trial`, and records its ops in `profile`.
    pub fn play_profiled_trial(&mut self, trial: u64, profile: &mut ExecutionProfile) -> RuntimeResult<()> {
        self.start_trial(trial)?;
        self.vm
            .play_fight(&mut ProfilingDice { ops: &self.vm.code.ops, dice: &mut self.dice, profile })
            .map_err(Interrupt::into_error)
    }

    /// Resets the VM and the dice to the start of `trial`, with the cast created.
    #[inline]
    pub fn start_trial(&mut self, trial: u64) -> RuntimeResult<()> {
        let vm = &mut self.vm;
        vm.memory.truncate(vm.code.state_start);
        vm.memory.extend_from_slice(&self.initial_state);
        vm.timers.clone_from(&self.initial_timers);
        vm.heap.reset_to(self.heap_mark);
        vm.collector.pin_current_heap(&vm.heap);
        vm.cast.invalidate_all(vm.code);
        vm.events.clear();
        vm.damage.reset_totals(vm.memory.len());
        vm.fight_log.clear();
        (vm.remaining_steps, vm.hook_steps) = (limits::STEPS, 0);
        self.dice.start_trial(trial);
        if vm.get_current_creature().is_some() {
            vm.switch_stream(&mut self.dice);
        }
        if self.recreates_cast {
            vm.cast.invalidate_membership();
            vm.create_cast(&mut self.dice).map_err(Interrupt::into_error)?;
        }
        Ok(())
    }
}
