/** An open fight: the state that the Table screen shows, and the commands that change it. */

/// <reference lib="es2024.promise" />

import { batch, signal, type Signal } from "@preact/signals";
import type { Diagnostic } from "../engine/protocol";
import type {
  CommandOutput,
  Creature,
  FightQueries,
  LogEntry,
  Overview,
  Prompt,
  Update,
} from "../engine/table-protocol";
import { toEngineError } from "../state/request";
import { project } from "../state/workspace";
import { downloadFile } from "../workspace/download";
import { hideTable } from "./navigation";
import type { StoredJournal } from "./persistence";
import { commandReplica, TaskQueue } from "./replica";

/** The number of log entries that stay on the page as new ones arrive. */
const MAX_RETAINED_ENTRIES = 60;

/** With `skipsSimilar`, each later prompt of the same type in this command gets the empty reply. */
export interface Reply {
  text: string;
  skipsSimilar?: boolean;
}

/** What the last command said, apart from its narration. */
export type Response = Pick<CommandOutput, "text" | "html"> | { diagnostics: Diagnostic[] };

export class Fight {
  readonly overview: Signal<Overview>;
  /** A creature keeps its identity until it changes, so that its row is not redrawn. */
  readonly creatures = signal(new Map<string, Creature>());
  /** Consecutive entries, up to the last. */
  readonly entries = signal<LogEntry[]>([]);
  readonly response = signal<Response | null>(null);
  readonly pendingPrompt = signal<{ prompt: Prompt; sendReply: (reply: Reply) => void } | null>(null);
  /** Cancels the running command. Null if there is none. */
  readonly controller = signal<AbortController | null>(null);
  readonly selectedIds = signal<string[]>([]);
  /** Whether a tap adds to the selection, where it would replace it. */
  readonly isMultiSelect = signal(false);
  /** Changes with the state of the fight. */
  readonly revision = signal(0);
  private readonly queue = new TaskQueue();

  private constructor(
    readonly journal: StoredJournal,
    update: Update,
  ) {
    this.overview = signal(update.overview);
    this.applyUpdate(update);
  }

  static async openJournal(journal: StoredJournal): Promise<Fight> {
    const fight = new Fight(journal, await commandReplica.sendQuery(journal, "update", {}));
    await fight.saveJournal(fight.overview.peek());
    return fight;
  }

  sendQuery<Type extends Exclude<keyof FightQueries, "command" | "update">>(
    type: Type,
    params: FightQueries[Type]["params"],
    abortSignal?: AbortSignal,
  ) {
    return commandReplica.sendQuery(this.journal, type, params, abortSignal);
  }

  /** Runs `line` after any earlier commands, and saves it before showing its result. Resolves with whether it ran. */
  runCommand(line: string): Promise<boolean> {
    return this.runExclusively(async (abortSignal) => {
      const output = await this.evaluateWithPrompts(line, abortSignal);
      await this.saveJournal(output.update.overview);
      batch(() => {
        this.applyUpdate(output.update);
        this.response.value = output.text.trim() || output.html ? output : null;
      });
      if (output.download) downloadFile(output.download.path, output.download.text);
      if (output.isQuit) hideTable();
      return true;
    });
  }

  /** Runs `line`, then clears the selection unless it has changed since, so that the next tap starts a new one. */
  async runSelectionCommand(line: string): Promise<boolean> {
    const ids = this.selectedIds.peek();
    const hasRun = await this.runCommand(line);
    if (hasRun && ids.length > 0 && this.selectedIds.peek().join() === ids.join()) this.clearSelection();
    return hasRun;
  }

  /** Abandons the running command, which then changes nothing. */
  cancelCommand(): void {
    this.controller.peek()?.abort();
  }

  /** Shows the commands that other tabs have saved. */
  followStorage(): Promise<boolean> {
    return this.runExclusively(() => this.readOtherTabs());
  }

  async loadEarlierEntries(): Promise<void> {
    await this.runExclusively(async () => {
      const entries = this.entries.peek();
      const earlier = await this.sendQuery("log", { end: entries[0]?.number ?? this.journal.lines.length });
      this.entries.value = [...earlier, ...entries];
      return true;
    });
  }

  selectCreature(id: string, isAdditive: boolean): void {
    const ids = this.selectedIds.peek();
    const others = isAdditive || this.isMultiSelect.peek() ? ids.filter((other) => other !== id) : [];
    const isDeselected = ids.includes(id) && others.length === ids.length - 1;
    this.selectedIds.value = isDeselected ? others : [...others, id];
  }

  clearSelection(): void {
    batch(() => {
      this.selectedIds.value = [];
      this.isMultiSelect.value = false;
    });
  }

  /** Runs `task` when no other is running, and shows its error as the response. */
  private runExclusively(task: (abortSignal: AbortSignal) => Promise<boolean>): Promise<boolean> {
    return this.queue.runTask(async () => {
      const controller = (this.controller.value = new AbortController());
      try {
        return await task(controller.signal);
      } catch (error) {
        this.response.value = controller.signal.aborted
          ? { text: "Called off, so nothing has changed.", html: null }
          : { diagnostics: toEngineError(error).diagnostics };
        return false;
      } finally {
        batch(() => (this.controller.value = this.pendingPrompt.value = null));
      }
    });
  }

  /** A worker cannot wait for a reply, so the command is sent again with each new one. */
  private async evaluateWithPrompts(line: string, abortSignal: AbortSignal): Promise<CommandOutput> {
    let replies: string[] = [];
    const skippedTypes = new Set<Prompt["type"]>();
    for (;;) {
      if ((await this.readOtherTabs()) && replies.length > 0) {
        throw new Error("Another tab changed the fight while this command was waiting, so it was not run.");
      }
      const params = { line, replies, project: project.peek() };
      const result = await commandReplica.sendQuery(this.journal, "command", params, abortSignal);
      if (!("prompt" in result)) return result;
      const { prompt } = result;
      abortSignal.throwIfAborted();
      const { promise, resolve, reject } = Promise.withResolvers<Reply>();
      abortSignal.onabort = reject;
      if (skippedTypes.has(prompt.type) && !prompt.error) resolve({ text: "" });
      else this.pendingPrompt.value = { prompt, sendReply: resolve };
      const reply = await promise;
      replies = [...(prompt.error ? replies.slice(0, -1) : replies), reply.text];
      if (reply.skipsSimilar) skippedTypes.add(prompt.type);
    }
  }

  private async readOtherTabs(): Promise<boolean> {
    const hasNewLines = await this.journal.readNewLines();
    if (hasNewLines) this.applyUpdate(await commandReplica.sendQuery(this.journal, "update", {}));
    return hasNewLines;
  }

  private saveJournal({ title, progress }: Overview): Promise<void> {
    return this.journal.saveNewLines(title, progress.join(" · "));
  }

  private applyUpdate({ overview, creatures, entries, entryCount }: Update): void {
    const known = new Map([...this.creatures.peek(), ...creatures.map((it) => [it.id, it] as const)]);
    const present = new Map(overview.groups.flat().map((id) => [id, known.get(id)!]));
    const firstNumber = entries[0]?.number ?? entryCount;
    const earlier = this.entries.peek().filter((entry) => entry.number < firstNumber);
    const isConsecutive = earlier.at(-1)?.number === firstNumber - 1;
    batch(() => {
      this.overview.value = overview;
      this.creatures.value = present;
      this.entries.value = [...(isConsecutive ? earlier.slice(-MAX_RETAINED_ENTRIES) : []), ...entries];
      this.selectedIds.value = this.selectedIds.peek().filter((id) => present.has(id));
      this.revision.value = this.journal.lines.length;
    });
  }
}
