/** The requests of the Table screen: see `src/workbench/fight.rs`. A command is a line that `hordescript play` accepts. */

import type { Project } from "./protocol";

/** One-based. */
export interface Square {
  x: number;
  y: number;
}

export interface Pool {
  name: string;
  now: number;
  max: number;
}

export interface FieldSummary {
  pools: Pool[];
  /** Such as "14 members, 8 to the next". */
  steps: string[];
  thresholds: string[];
  stats: string[];
}

export interface Creature extends FieldSummary {
  id: string;
  name: string;
  /** 0 unless it is a copy. */
  copyNumber: number;
  side: string;
  initiative: number;
  isOut: boolean;
  isDelayed: boolean;
  /** The description of each condition, by name. */
  conditions: Record<string, string>;
  square: Square | null;
}

export interface Overview {
  title: string;
  /** The current fight of an adventure, and the round or the outcome. */
  progress: string[];
  hasStarted: boolean;
  outcome: string | null;
  /** The id of the creature whose turn it is. */
  turn: string | null;
  /** The ids in turn order, grouped by the turn that they share. */
  groups: string[][];
  sides: string[];
  manualDiceSides: string[];
  encounter: FieldSummary;
  /** `legend` describes terrain characters. */
  map: { lines: string[]; legend: Record<string, string> } | null;
  undoCommand: string | null;
  redoCommand: string | null;
}

export interface NarrationLine {
  kind: "turn-order" | "round" | "entry" | "outcome";
  depth: number;
  segments: { style: string; text: string }[];
}

export interface LogEntry {
  number: number;
  command: string;
  omittedLineCount: number;
  lines: NarrationLine[];
}

/** The difference from the previous update of the same worker. */
export interface Update {
  overview: Overview;
  /** The creatures that are new or have changed. */
  creatures: Creature[];
  /** The number of entries in the whole log. */
  entryCount: number;
  /** The last entries, which replace any with the same or a higher number. */
  entries: LogEntry[];
}

/** The input that a command lacks. The empty reply rolls automatically, or selects `default`. */
export interface Prompt {
  type: "roll" | "answer" | "argument" | "creatures";
  text: string;
  /** The narration up to the prompt. */
  lines: NarrationLine[];

  /** Whether a roll needs each die and not a total. */
  faces?: boolean;
  default: string | null;
  /** The initial selection of a `creatures` prompt. */
  defaultIds?: string[];
  options: string[];
  /** Why the last reply was rejected. */
  error: string | null;
}

export interface CommandOutput {
  /** The line to append to the saved fight. */
  record: string | null;
  /** Plain, preformatted text. */
  text: string;
  /** As `Report.html`. */
  html: string | null;
  download: { path: string; text: string } | null;
  isQuit: boolean;
  update: Update;
}

export interface FormField {
  name: string;
  isOptional: boolean;
  input: "number" | "bool" | "text" | "creature" | "square" | "choice" | "expression";
  options: string[];
}

export interface ActionForm {
  name: string;
  doc: string | null;
  fields: FormField[];
}

export interface Forms {
  actions: ActionForm[];
  damageAction: string | null;
  healAction: string | null;
  /** Every public stat, as preformatted text. */
  details: string | null;
  conditions: string[];
  /** The names that `add` accepts. */
  addable: string[];
  /** The titles in the fight's own copy of the rules. */
  encounters: string[];
}

export interface WinChance {
  side: string;
  /** From 0 to 1. */
  rate: number;
  /** `rate`, rounded. */
  text: string;
  /** The trial count, the confidence interval and the assumption about the open turn. */
  description: string;
}

export interface PlayerCreature {
  name: string;
  party: boolean;
  has_turn: boolean;
  health: "unhurt" | "hurt" | "down";
  conditions: string[];
  pools: Pool[];
  square: Square | null;
}

/** `status players --format json`; see docs/play.md. */
export interface PlayerView {
  round: number;
  outcome: "victory" | "defeat" | "ended" | null;
  creatures: PlayerCreature[];
  /** `terrain` has one character for each square, without the creatures. */
  map: { terrain: string[] } | null;
}

type NoParams = Record<string, never>;

/** The parameters and the result of each query about a saved fight. */
export interface FightQueries {
  sync: { params: NoParams; result: { title: string; isTruncated: boolean } };
  update: { params: NoParams; result: Update };
  /** `project` has the rules for `reload` and `next encounter`. After a prompt, nothing has changed. */
  command: {
    params: { line: string; replies: string[]; project: Project };
    result: { prompt: Prompt } | CommandOutput;
  };
  /** The last entries before the one numbered `end`. */
  log: { params: { end: number }; result: LogEntry[] };
  /** A null `id` selects the actions of the encounter. */
  forms: { params: { id: string | null }; result: Forms };
  /** Each of `words` can follow `prefix`. `hint` lists the parameters that remain. */
  complete: { params: { line: string }; result: { prefix: string; words: string[]; hint: string | null } };
  forecast: { params: { runs: number }; result: WinChance };
  players: { params: NoParams; result: PlayerView };
  /** Markdown. */
  story: { params: NoParams; result: string };
}
