//! Simulation memory is independent of the trial count. This test counts every allocation, so it needs its own process.

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use hordescript::check::check_rules;
use hordescript::compile::{Scenario, compile_program};
use hordescript::odds::ExactSolver;
use hordescript::simulate::{Setup, SimulationConfig, run_simulation};
use hordescript::source::Source;

struct CountingAllocator;

static LIVE_BYTES: AtomicUsize = AtomicUsize::new(0);
static PEAK_BYTES: AtomicUsize = AtomicUsize::new(0);
static ALLOCATION_COUNT: AtomicUsize = AtomicUsize::new(0);

// SAFETY: every call is forwarded unchanged to the system allocator.
unsafe impl GlobalAlloc for CountingAllocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATION_COUNT.fetch_add(1, Relaxed);
        PEAK_BYTES.fetch_max(LIVE_BYTES.fetch_add(layout.size(), Relaxed) + layout.size(), Relaxed);
        // SAFETY: the caller upholds the same contract that `System` requires.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        LIVE_BYTES.fetch_sub(layout.size(), Relaxed);
        // SAFETY: as above.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: CountingAllocator = CountingAllocator;

/// Simulates `trial_count` trials of the duel with `extra_rules`. Returns the peak bytes and the number of allocations.
fn measure_memory(extra_rules: &str, trial_count: u64) -> (usize, usize) {
    let text = format!("{}\n{extra_rules}\n", include_str!("simulate/duel.hrd"));
    let rules = check_rules(Source::new("duel.hrd", &text), &Vec::new());
    let scenario = Scenario { encounter: rules.select_encounter(None).unwrap(), plays: true, ..Scenario::default() };
    let code = compile_program(&rules.program, &scenario);
    let before = (LIVE_BYTES.load(Relaxed), ALLOCATION_COUNT.load(Relaxed));
    PEAK_BYTES.store(before.0, Relaxed);
    run_simulation(
        Setup::new(&code, &ExactSolver),
        SimulationConfig { seed: 1, trial_count: Some(trial_count), thread_count: 1, progress: &() },
    )
    .unwrap();
    (PEAK_BYTES.load(Relaxed) - before.0, ALLOCATION_COUNT.load(Relaxed) - before.1)
}

#[test]
fn ten_times_the_trials_take_no_more_memory() {
    for extra_rules in ["", "on start { end \"omen {roll(d1000000)} and {roll(d1000000)}\" }"] {
        let ((small_peak, _), (large_peak, allocation_count)) =
            (measure_memory(extra_rules, 30_000), measure_memory(extra_rules, 300_000));
        assert!(large_peak <= small_peak + small_peak / 20, "{small_peak} bytes grew to {large_peak}");
        // Recompilation allocates a few thousand times, whatever the trial count.
        assert!(
            !extra_rules.is_empty() || allocation_count < 10_000,
            "an ordinary trial allocates nothing, but there were {allocation_count}"
        );
    }
}
