/** Saved fights in IndexedDB. A fight only grows, by chunks of whole lines, so a command writes only its own record. */
import { openDB, type DBSchema, type IDBPDatabase } from "idb";

export interface FightInfo {
  id: string;
  title: string;
  fileName: string;
  progress: string;
  lineCount: number;
  savedAt: number;
}

interface Schema extends DBSchema {
  fights: { key: string; value: FightInfo };
  /** Keyed by the fight's id and the index of the chunk's first line. */
  chunks: { key: [string, number]; value: string };
}

let database: Promise<IDBPDatabase<Schema>> | undefined;

async function openDatabase(): Promise<IDBPDatabase<Schema>> {
  database ??= openDB<Schema>("hordescript.table", 1, {
    upgrade(created) {
      created.createObjectStore("fights", { keyPath: "id" });
      created.createObjectStore("chunks");
    },
    terminated: () => (database = undefined),
  });
  return database.catch((error: unknown) => {
    database = undefined;
    throw error;
  });
}

const getChunkRange = (id: string, offset: number) => IDBKeyRange.bound([id, offset], [id, Infinity]);

/** Returns the most recently saved first. */
export async function listFights(): Promise<FightInfo[]> {
  const fights = await (await openDatabase()).getAll("fights");
  return fights.sort((first, second) => second.savedAt - first.savedAt);
}

/** Returns the text of the fight `id` from the line at `offset`, which must start a chunk. */
export async function readText(id: string, offset: number): Promise<string> {
  return (await (await openDatabase()).getAll("chunks", getChunkRange(id, offset))).join("");
}

/** Appends `text` and resolves once it is on the disk. Returns false unless exactly `offset` lines were stored. */
export async function appendText(info: FightInfo, offset: number, text: string): Promise<boolean> {
  const transaction = (await openDatabase()).transaction(["fights", "chunks"], "readwrite", { durability: "strict" });
  const writeChunk = async () => {
    const fights = transaction.objectStore("fights");
    if (((await fights.get(info.id))?.lineCount ?? 0) !== offset) return false;
    await Promise.all([transaction.objectStore("chunks").add(text, [info.id, offset]), fights.put(info)]);
    return true;
  };
  const [isWritten] = await Promise.all([writeChunk(), transaction.done]);
  return isWritten;
}

export async function deleteFight(id: string): Promise<void> {
  const transaction = (await openDatabase()).transaction(["fights", "chunks"], "readwrite");
  await Promise.all([
    transaction.objectStore("fights").delete(id),
    transaction.objectStore("chunks").delete(getChunkRange(id, 0)),
    transaction.done,
  ]);
}
