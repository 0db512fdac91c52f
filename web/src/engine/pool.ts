/** A queue of requests over a bounded number of workers, with cancellation and replacement of crashed workers. */

/// <reference lib="es2024.promise" />

import { EngineError } from "./protocol";
import type { WorkerResponse } from "./worker";

/** How long a cancelled request may run before its worker is terminated. Most end sooner, and the worker stays warm. */
const CANCELLATION_TIMEOUT_MS = 500;

interface Job {
  request: object;
  signal: AbortSignal | undefined;
  resolve(result: unknown): void;
  reject(reason: unknown): void;
}

/** Creates an error that has no location in the project. */
export function createEngineError(code: string, message: string, help: string): EngineError {
  return new EngineError([{ severity: "error", code, message, help, file: null, range: null }]);
}

function describeCrash({ name, message }: { name: string; message: string }): EngineError {
  // V8 and JavaScriptCore throw the first message for a call stack overflow, and SpiderMonkey the second.
  if (/call stack size|too much recursion/.test(message)) {
    const help = "split the longest formula or chain of rules, or run the file with the `hordescript` command";
    return createEngineError("limit", "these rules are nested too deeply for this browser", help);
  }
  const help = "your files are unchanged. Try again, or reload the page";
  return createEngineError("crash", `the engine stopped unexpectedly (${name}: ${message})`, help);
}

export class WorkerPool {
  private readonly idleWorkers: Worker[] = [];
  private readonly queue = new Set<Job>();
  private busyCount = 0;

  /** Workers start on demand, up to `size`. */
  constructor(
    readonly size: number,
    private readonly getModule: () => Promise<WebAssembly.Module>,
  ) {}

  /** Resolves with the result of `request`. Rejects as soon as `signal` is aborted. */
  async runRequest(request: object, signal?: AbortSignal): Promise<unknown> {
    const module = await this.getModule();
    signal?.throwIfAborted();
    const { promise, resolve, reject } = Promise.withResolvers<unknown>();
    const job = { request, signal, resolve, reject };
    const cancelJob = () => {
      this.queue.delete(job);
      reject(signal?.reason);
    };
    signal?.addEventListener("abort", cancelJob);
    this.queue.add(job);
    this.startQueuedJobs(module);
    return promise.finally(() => signal?.removeEventListener("abort", cancelJob));
  }

  private startQueuedJobs(module: WebAssembly.Module): void {
    for (const job of this.queue) {
      if (this.busyCount === this.size) return;
      this.queue.delete(job);
      this.startJob(job, module);
    }
  }

  private startJob(job: Job, module: WebAssembly.Module): void {
    // The most recently used worker has the warmest caches.
    const worker = this.idleWorkers.pop() ?? startWorker(module);
    let timeoutId: number | undefined;
    const startTimeout = () => {
      timeoutId = window.setTimeout(() => releaseWorker(false), CANCELLATION_TIMEOUT_MS);
    };
    const releaseWorker = (isReusable: boolean) => {
      window.clearTimeout(timeoutId);
      job.signal?.removeEventListener("abort", startTimeout);
      worker.onmessage = worker.onerror = null;
      if (isReusable) this.idleWorkers.push(worker);
      else worker.terminate();
      this.busyCount -= 1;
      this.startQueuedJobs(module);
    };
    const settleJob = (response: WorkerResponse) => {
      if ("result" in response) job.resolve(response.result);
      else if ("crash" in response) job.reject(describeCrash(response.crash));
      else job.reject(new EngineError(response.error.diagnostics, response.error.trial));
      releaseWorker(!("crash" in response));
    };
    this.busyCount += 1;
    job.signal?.addEventListener("abort", startTimeout);
    worker.onmessage = ({ data }: MessageEvent<WorkerResponse>) => settleJob(data);
    worker.onerror = ({ message }) => settleJob({ crash: { name: "Error", message: message ?? "no worker started" } });
    worker.postMessage(job.request);
  }
}

function startWorker(module: WebAssembly.Module): Worker {
  const worker = new Worker(new URL("./worker.ts", import.meta.url), { type: "module" });
  worker.postMessage(module);
  return worker;
}
