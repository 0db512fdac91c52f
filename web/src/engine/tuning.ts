/** Runs the jobs of a search on a pool, and resumes the search with their results. See `src/workbench/sweeps.rs`. */

import type { WorkerPool } from "./pool";
import { EngineError, type Report, type TuneParams, type TuneProgress } from "./protocol";
import { streamEstimates, UPDATE_INTERVAL_MS } from "./simulation";

interface Job {
  phase: "reference" | "curve" | "grid" | { confirmation: number };
  settings: string[];
}

/** `summary` is opaque. */
interface JobResult {
  summary: string;
}

interface Step {
  pending: Job[];
  report: Report | null;
}

function getPhase({ phase }: Job): TuneProgress["phase"] {
  if (typeof phase === "object") return "confirmation";
  return phase === "reference" ? phase : "search";
}

/** Runs `job` on one worker, or in slices on all of them if `isSliced`. */
async function runJob(pool: WorkerPool, params: TuneParams, job: Job, isSliced: boolean, signal: AbortSignal) {
  const reference = job.phase === "reference" ? params.reference : undefined;
  const { project, encounter } = reference ?? params;
  const settings = reference ? [] : [...(params.settings ?? []), ...job.settings];
  const measures = params.measure ? [params.measure] : [];
  const simulation = {
    project,
    encounter,
    settings,
    measures,
    seed: params.seed,
    runs: params.runs,
    tunePhase: job.phase,
  };
  try {
    if (!isSliced) return ((await pool.runRequest({ runTuneJob: simulation }, signal)) as JobResult).summary;
    let summary = "";
    for await (const estimate of streamEstimates<JobResult>(pool, simulation, signal)) summary = estimate.summary;
    return summary;
  } catch (error) {
    if (!(error instanceof EngineError)) throw error;
    if (!reference) throw new EngineError(error.diagnostics, error.trial, settings);
    // The locations and the trial belong to another project.
    const prefix = `in ${reference.label}, `;
    throw new EngineError(
      error.diagnostics.map((it) => ({ ...it, message: prefix + it.message, file: null, range: null })),
    );
  }
}

export async function* streamTuningSteps(
  searchPool: WorkerPool,
  jobPool: WorkerPool,
  params: TuneParams,
  callerSignal?: AbortSignal,
): AsyncGenerator<TuneProgress> {
  const controller = new AbortController();
  const signal = AbortSignal.any([controller.signal, ...(callerSignal ? [callerSignal] : [])]);
  const completed: [Job, string][] = [];
  // The results of the first pending jobs, in order.
  const inFlight: Promise<string>[] = [];
  const startJobs = (pending: Job[], isAlone: boolean) => {
    // More jobs than workers are queued, so that a slow job leaves no worker idle.
    for (const job of pending.slice(inFlight.length, 2 * jobPool.size)) {
      // Every worker compiles a sliced job, which only a long one repays.
      const isSliced = isAlone && (getPhase(job) !== "search" || params.runs !== undefined);
      const result = runJob(jobPool, params, job, isSliced, signal);
      // Jobs are awaited in order, so only the first error is reported, as in the CLI.
      result.catch(() => undefined);
      inFlight.push(result);
    }
  };
  try {
    for (;;) {
      const { pending, report } = (await searchPool.runRequest(
        { resumeTuning: { ...params, completed } },
        signal,
      )) as Step;
      const completedCount = completed.length;
      const phase = pending[0] ? getPhase(pending[0]) : null;
      yield { report, phase, completedCount, totalCount: completedCount + pending.length };
      if (pending.length === 0) return;

      const [isAlone, deadline] = [pending.length === 1, performance.now() + UPDATE_INTERVAL_MS];
      do {
        startJobs(pending, isAlone);
        completed.push([pending.shift()!, await inFlight.shift()!]);
      } while (pending.length > 0 && performance.now() < deadline);
    }
  } finally {
    controller.abort();
  }
}
