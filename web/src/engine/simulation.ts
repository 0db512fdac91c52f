/** Distributes the slices of a simulation over a pool, and merges them in order into a stream of estimates. */

import type { WorkerPool } from "./pool";
import type { SimulationParams } from "./protocol";

/** The minimum time between two estimates, other than the last. */
export const UPDATE_INTERVAL_MS = 200;
/** Slices in flight for each worker: one running and one queued, so that no worker waits for the page. */
const SLICES_PER_WORKER = 2;

/** `batches` and `totals` are opaque: see `src/workbench/simulation.rs`. */
interface Slice {
  sliceCount: number;
  batches: string;
  /** A value that a sensitivity analysis must skip, because it caused an error in this slice. */
  failure: object | null;
}

interface Merge<Result> {
  totals: string;
  report: Result;
}

/** See `SimulationParams` in `src/workbench/variants.rs`. */
export interface SlicedSimulation extends SimulationParams {
  sensitivityFailures?: object[];
  tunePhase?: unknown;
}

export async function* streamEstimates<Result>(
  pool: WorkerPool,
  simulation: SlicedSimulation,
  callerSignal?: AbortSignal,
): AsyncGenerator<Result & { isFinal: boolean }, void> {
  const controller = new AbortController();
  const signal = AbortSignal.any([controller.signal, ...(callerSignal ? [callerSignal] : [])]);
  const runSlice = (index: number) => {
    const slice = pool.runRequest({ runSlice: { simulation, index } }, signal) as Promise<Slice>;
    // Slices are awaited in order, so only the first error is reported, as in the CLI.
    slice.catch(() => undefined);
    return slice;
  };
  const restartWithout = (failure: object) => {
    controller.abort();
    const sensitivityFailures = [...(simulation.sensitivityFailures ?? []), failure];
    return streamEstimates<Result>(pool, { ...simulation, sensitivityFailures }, callerSignal);
  };
  try {
    const firstSlice = runSlice(0);
    // A sensitivity analysis takes seconds to compile, so all workers start at once. A slice past the end is empty.
    const earlyCount = simulation.sensitivityFailures ? pool.size - 1 : 0;
    const inFlight = Array.from({ length: earlyCount }, (_, index) => runSlice(index + 1));
    const { sliceCount, batches, failure } = await firstSlice;
    if (failure) return yield* restartWithout(failure);
    let receivedCount = 1;
    let slices = [batches];
    let totals: string | undefined;
    for (;;) {
      const merge = (await pool.runRequest({ mergeSlices: { simulation, totals, slices } }, signal)) as Merge<Result>;
      const isFinal = receivedCount === sliceCount;
      yield { ...merge.report, isFinal };
      if (isFinal) return;

      [totals, slices] = [merge.totals, []];
      const deadline = performance.now() + UPDATE_INTERVAL_MS;
      do {
        while (inFlight.length < Math.min(SLICES_PER_WORKER * pool.size, sliceCount - receivedCount)) {
          inFlight.push(runSlice(receivedCount + inFlight.length));
        }
        const slice = await inFlight.shift()!;
        if (slice.failure) return yield* restartWithout(slice.failure);
        slices.push(slice.batches);
        receivedCount += 1;
      } while (receivedCount < sliceCount && performance.now() < deadline);
    }
  } finally {
    controller.abort();
  }
}
