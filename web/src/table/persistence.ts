/** Keeps a journal in step with storage, and through it with other tabs. */
import { signal } from "@preact/signals";
import { showNotice } from "../state/notices";
import { createWorkspaceId } from "../state/workspace";
import { splitLines, type Journal } from "./replica";
import { appendText, readText } from "./storage";

/** Carries the id of each fight that another tab has saved. */
export const saveChannel = new BroadcastChannel("hordescript.table");

export class StoredJournal implements Journal {
  readonly id = signal("");
  /** Set while some of `lines` are only in memory. */
  readonly failure = signal<"full" | "unavailable" | null>(null);
  private savedCount: number;

  /** With a `storedId`, `lines` were read from storage. */
  constructor(
    readonly fileName: string,
    readonly lines: string[],
    storedId?: string,
  ) {
    this.id.value = storedId ?? createWorkspaceId();
    this.savedCount = storedId ? lines.length : 0;
  }

  /** Appends the lines that other tabs have saved, and returns whether there were any. */
  async readNewLines(): Promise<boolean> {
    if (this.savedCount < this.lines.length) return false;
    // `saveNewLines` reports a storage failure.
    const lines = splitLines(await readText(this.id.peek(), this.savedCount).catch(() => ""));
    for (const line of lines) this.savedCount = this.lines.push(line);
    return lines.length > 0;
  }

  /** Saves the unsaved lines. If another tab has changed or deleted the fight, saves all lines as a new fight. */
  async saveNewLines(title: string, progress: string): Promise<void> {
    const lineCount = this.lines.length;
    if (this.savedCount === lineCount) return;
    const appendLines = (id: string, offset: number) => {
      const info = { id, title, progress, lineCount, fileName: this.fileName, savedAt: Date.now() };
      return appendText(info, offset, this.lines.slice(offset).join(""));
    };
    try {
      if (!(await appendLines(this.id.peek(), this.savedCount))) {
        const copyId = createWorkspaceId();
        await appendLines(copyId, 0);
        this.id.value = copyId;
        const message = "Another tab changed or deleted this fight, so this tab goes on in a copy. Nothing was lost.";
        showNotice({ severity: "error", message });
      }
      this.savedCount = lineCount;
      this.failure.value = null;
      saveChannel.postMessage(this.id.peek());
    } catch (error) {
      this.failure.value = error instanceof Error && error.name === "QuotaExceededError" ? "full" : "unavailable";
    }
  }
}
