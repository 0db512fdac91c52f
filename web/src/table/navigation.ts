/** Whether the Table screen is shown. */
import { signal } from "@preact/signals";
import { tryStorage } from "../workspace/storage";

const FIGHT_KEY = "hordescript.table.fight";

/** The id of the fight that was on screen in this tab, or else in any tab. Empty if there was none. */
export const initialFightId = location.hash
  ? ""
  : (tryStorage(() => sessionStorage.getItem(FIGHT_KEY) ?? localStorage.getItem(FIGHT_KEY)) ?? "");

export const isTableVisible = signal(initialFightId !== "");
/** A `.fight` file that the Table screen is yet to open. */
export const pendingFightFile = signal<File | null>(null);

/** Makes a reload return to the fight `id`, or to the other screens if it is empty. */
export function rememberFight(id: string): void {
  tryStorage(() => sessionStorage.setItem(FIGHT_KEY, id));
  tryStorage(() => localStorage.setItem(FIGHT_KEY, id));
}

export function showTable(file: File | null = null): void {
  pendingFightFile.value = file;
  isTableVisible.value = true;
}

export function hideTable(): void {
  isTableVisible.value = false;
  rememberFight("");
}
