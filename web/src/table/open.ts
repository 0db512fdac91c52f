/** The ways to open a fight. None of them modifies another fight. */
import { effect, signal } from "@preact/signals";
import type { Diagnostic, Input } from "../engine/protocol";
import { engine } from "../state/engine";
import { showNotice } from "../state/notices";
import { toEngineError } from "../state/request";
import { downloadFile } from "../workspace/download";
import { Fight } from "./fight";
import { initialFightId, isTableVisible, pendingFightFile, rememberFight } from "./navigation";
import { saveChannel, StoredJournal } from "./persistence";
import { servePlayerWindow } from "./player-feed";
import { commandReplica, splitLines } from "./replica";
import { listFights, readText } from "./storage";

export const currentFight = signal<Fight | null>(null);
/** The fights of this tab that storage has not accepted. They stay open until it does. */
export const unsavedFights = signal<Fight[]>([]);
export const isOpening = signal(false);
export const openErrors = signal<Diagnostic[]>([]);

export function selectFight(fight: Fight | null): void {
  const fights = new Set([...unsavedFights.peek(), currentFight.peek()]);
  unsavedFights.value = [...fights].filter((other): other is Fight => Boolean(other?.journal.failure.peek()));
  currentFight.value = fight;
}

async function openJournal(createJournal: () => Promise<StoredJournal>): Promise<void> {
  selectFight(null);
  [isOpening.value, openErrors.value] = [true, []];
  try {
    selectFight(await Fight.openJournal(await createJournal()));
    // Exempts the fights from eviction, if the browser agrees. An insecure origin has no `storage`.
    void navigator.storage?.persist();
  } catch (error) {
    openErrors.value = toEngineError(error).diagnostics;
  } finally {
    isOpening.value = false;
  }
}

export function startFight(input: Input, seed: number): Promise<void> {
  return openJournal(async () => {
    const header = await engine.request("startFight", { ...input, seed });
    return new StoredJournal(input.project.main.replace(/.*\/|\.hrd$/gi, "") + ".fight", [header]);
  });
}

export function resumeFight(id: string): Promise<void> {
  return openJournal(async () => {
    const info = (await listFights()).find((other) => other.id === id);
    if (!info) throw new Error("The last fight is not in this browser's storage.");
    return new StoredJournal(info.fileName, splitLines(await readText(id, 0)), id);
  });
}

export function importFight(file: File): Promise<void> {
  return openJournal(async () => {
    const lines = splitLines(await file.text());
    const { isTruncated } = await commandReplica.sendQuery({ fileName: file.name, lines }, "sync", {});
    if (isTruncated) {
      lines.pop();
      const message = "The last command was cut short as it was being saved, so the fight goes on from just before it.";
      showNotice({ severity: "info", message });
    }
    return new StoredJournal(
      file.name,
      lines.map((line) => (line.endsWith("\n") ? line : `${line}\n`)),
    );
  });
}

export function downloadFight({ journal }: Fight): void {
  downloadFile(journal.fileName, new Blob(journal.lines));
}

/** Opens the fight that was on screen before a reload, and keeps the open fight connected to the other windows. */
export function startTable(): void {
  if (initialFightId && !pendingFightFile.peek()) void resumeFight(initialFightId);
  pendingFightFile.subscribe((file) => void (file && importFight(file)));
  effect(() => {
    // The fight with the latest command is the one that a new tab opens.
    void currentFight.value?.revision.value;
    if (isTableVisible.value && !isOpening.value) rememberFight(currentFight.value?.journal.id.value ?? "");
  });
  effect(() => (currentFight.value ? servePlayerWindow(currentFight.value) : undefined));
  saveChannel.onmessage = ({ data: id }) => {
    const fight = currentFight.peek();
    if (fight && fight.journal.id.peek() === id) void fight.followStorage();
  };
  addEventListener("beforeunload", (event) => {
    const fights = [currentFight.peek(), ...unsavedFights.peek()];
    if (fights.some((fight) => fight?.journal.failure.peek())) event.preventDefault();
  });
}
