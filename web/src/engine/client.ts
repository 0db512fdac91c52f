/** Implements {@link Engine} with workers that share one compiled WebAssembly module. */

import { createEngineError, WorkerPool } from "./pool";
import type { ComparisonParams, Engine, Project, Report, Requests } from "./protocol";
import { streamEstimates } from "./simulation";
import { streamTuningSteps } from "./tuning";

/** These can run for seconds, so they have workers of their own and never delay the editor or a simulation. */
const REPORT_REQUESTS = new Set<keyof Requests>(["narrate", "odds", "test", "handout"]);
const REPORT_WORKER_COUNT = 3;

function loadModule(): Promise<WebAssembly.Module> {
  const loader = new Worker(new URL("./loader.ts", import.meta.url), { type: "module" });
  return new Promise<WebAssembly.Module>((resolve, reject) => {
    loader.onmessage = ({ data }: MessageEvent<WebAssembly.Module | string>) =>
      typeof data === "string" ? reject(new Error(data)) : resolve(data);
    loader.onerror = () => reject(new Error("no worker started"));
  }).finally(() => loader.terminate());
}

export function createEngine(): Engine {
  let module: Promise<WebAssembly.Module> | undefined;
  const getModule = () =>
    (module ??= loadModule().catch((error: Error) => {
      // The next request tries again.
      module = undefined;
      const help = "check your connection, and reload the page";
      throw createEngineError("unavailable", `the engine could not be loaded (${error.message})`, help);
    }));
  const editorPool = new WorkerPool(1, getModule);
  const reportPool = new WorkerPool(REPORT_WORKER_COUNT, getModule);
  const simulationPool = new WorkerPool(navigator.hardwareConcurrency, getModule);
  // A job of a search can take minutes, and must not delay the win rate.
  const sweepPool = new WorkerPool(navigator.hardwareConcurrency, getModule);

  async function runComparison(params: ComparisonParams, signal?: AbortSignal): Promise<Report | undefined> {
    let lastEstimate;
    for await (const estimate of streamEstimates<Report>(simulationPool, params, signal)) lastEstimate = estimate;
    return lastEstimate;
  }

  // Projects are immutable, and a command of Build and then several screens ask about the same one.
  // Only the last is kept, because the undo history retains projects and an outline is large.
  const lastResults = new Map<string, { project: Project; result: unknown }>();
  async function runCachedRequest(type: "check" | "outline", project: Project, signal?: AbortSignal) {
    const last = lastResults.get(type);
    if (last?.project === project) return last.result;
    const result = await editorPool.runRequest({ [type]: { project } }, signal);
    lastResults.set(type, { project, result });
    return result;
  }

  return {
    request<Type extends keyof Requests>(type: Type, params: Requests[Type]["params"], signal?: AbortSignal) {
      if (type === "check" || type === "outline") {
        return runCachedRequest(type, (params as { project: Project }).project, signal) as Promise<
          Requests[Type]["result"]
        >;
      }
      const pool = REPORT_REQUESTS.has(type) ? reportPool : editorPool;
      const result =
        type === "compare"
          ? runComparison(params as ComparisonParams, signal)
          : pool.runRequest({ [type]: params }, signal);
      return result as Promise<Requests[Type]["result"]>;
    },
    simulate: (params, signal) => streamEstimates(simulationPool, params, signal),
    compare: (params, signal) => streamEstimates(simulationPool, params, signal),
    createDedicatedWorker: () => new WorkerPool(1, getModule),
    analyzeSensitivity: (params, signal) => streamEstimates(sweepPool, { ...params, sensitivityFailures: [] }, signal),
    tuneSettings: (params, signal) => streamTuningSteps(reportPool, sweepPool, params, signal),
  };
}
