/** Keeps a worker's copy of a saved fight current, and sends it queries. */
import { EngineError } from "../engine/protocol";
import type { FightQueries } from "../engine/table-protocol";
import { engine } from "../state/engine";

/** A saved fight in memory. `lines` only grows, and each ends in a newline. */
export interface Journal {
  fileName: string;
  lines: string[];
}

export function splitLines(text: string): string[] {
  return text.match(/[^\n]*\n|[^\n]+/g) ?? [];
}

/** Runs asynchronous tasks one at a time, in order. */
export class TaskQueue {
  private tail: Promise<unknown> = Promise.resolve();

  runTask<Result>(task: () => Promise<Result>): Promise<Result> {
    const result = this.tail.then(task);
    this.tail = result.catch(() => undefined);
    return result;
  }
}

class Replica {
  private readonly worker = engine.createDedicatedWorker();
  private readonly queue = new TaskQueue();
  private journal: Journal | null = null;
  /** The number of lines of `journal` that the worker has applied. */
  private lineCount = 0;

  /** Answers a query about `journal`. The record of a command is appended to `journal`. */
  sendQuery<Type extends keyof FightQueries>(
    journal: Journal,
    type: Type,
    params: FightQueries[Type]["params"],
    signal?: AbortSignal,
  ): Promise<FightQueries[Type]["result"]> {
    const sendRequest = (text: string, query: object, requestSignal?: AbortSignal) =>
      this.worker.runRequest({ fight: { name: journal.fileName, offset: this.lineCount, text, query } }, requestSignal);
    const synchronizeAndQuery = async () => {
      signal?.throwIfAborted();
      if (this.journal !== journal) [this.journal, this.lineCount] = [journal, 0];
      const { length } = journal.lines;
      if (this.lineCount < length || length === 0) {
        const result = await sendRequest(journal.lines.slice(this.lineCount).join(""), { sync: {} });
        this.lineCount = length;
        if (type === "sync") return result;
      }
      const result = await sendRequest("", { [type]: params }, signal);
      const record = type === "command" && (result as { record?: string }).record;
      if (record) this.lineCount = journal.lines.push(record);
      return result;
    };
    const retryIfStale = (error: unknown) => {
      // The worker was replaced, or it finished a command after the page had cancelled it.
      if (!(error instanceof EngineError && error.diagnostics[0]?.code === "stale")) throw error;
      this.journal = null;
      return synchronizeAndQuery();
    };
    return this.queue.runTask(() => synchronizeAndQuery().catch(retryIfStale)) as Promise<FightQueries[Type]["result"]>;
  }
}

export const commandReplica = new Replica();
/** A forecast has its own worker, so that it never delays a command. */
export const forecastReplica = new Replica();
