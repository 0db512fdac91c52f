//! A parallel map over scoped threads.

use std::num::NonZeroUsize;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::thread;

use crate::stack::ensure_stack;

/// Returns the result of `operation` for each of `items`, in order. Uses up to one thread for each core, including the
/// calling thread. WebAssembly has only that one.
pub fn map_in_parallel<T: Sync, R: Send>(items: &[T], operation: impl Fn(&T) -> R + Sync) -> Vec<R> {
    let core_count = if items.len() > 1 { thread::available_parallelism().map_or(1, NonZeroUsize::get) } else { 1 };
    let next_index = AtomicUsize::new(0);
    let run_next_item = || {
        let index = next_index.fetch_add(1, Relaxed);
        Some((index, operation(items.get(index)?)))
    };
    let run_worker = || ensure_stack(|| std::iter::from_fn(run_next_item).collect::<Vec<_>>());
    let mut results = thread::scope(|scope| {
        // If a thread cannot be spawned, the existing threads process all items.
        let spawn_worker = |_| thread::Builder::new().spawn_scoped(scope, run_worker).ok();
        let workers: Vec<_> = (1..core_count.min(items.len())).map_while(spawn_worker).collect();
        let mut results = run_worker();
        for worker in workers {
            results.extend(worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        }
        results
    });
    results.sort_unstable_by_key(|&(index, _)| index);
    results.into_iter().map(|(_, result)| result).collect()
}
