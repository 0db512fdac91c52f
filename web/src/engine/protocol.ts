/**
 * The interface between the page and the engine, which is the Rust library compiled to WebAssembly and run in workers.
 *
 * `createEngine` in `./client` returns the implementation. To add a request, add a variant to `Request` in
 * `src/workbench/mod.rs` and an entry to {@link Requests}; `Engine.request` then accepts it.
 */

import type { BuilderRequests } from "./builder-protocol";

/** The text of each file by its relative path, such as `ghouls.hrd`, and the path of the file to run. */
export interface Project {
  files: Record<string, string>;
  main: string;
}

/** A project with the equivalents of `--set` and `--encounter` (default: the first adventure or encounter). */
export interface Input {
  project: Project;
  encounter?: string;
  settings?: string[];
}

/** Zero-based, with `character` in UTF-16 code units, as in the Language Server Protocol (LSP). */
export interface Position {
  line: number;
  character: number;
}

export interface Range {
  start: Position;
  end: Position;
}

export interface TextEdit {
  range: Range;
  newText: string;
}

/** A cursor in the project file `file`. */
export interface Cursor {
  project: Project;
  file: string;
  position: Position;
}

export interface Diagnostic {
  severity: "error" | "warning";
  code: string;
  /** Plain text. */
  message: string;
  /** A short remark on the text in `range`. */
  label?: string | null;
  help: string | null;
  /** A path in the project. With `range`, null for a diagnostic that has no location in a project file. */
  file: string | null;
  range: Range | null;
}

/** A result in the CLI's two forms. */
export interface Report<Json = unknown> {
  /** What the command prints with `--format json`. */
  json: Json;
  /**
   * An escaped HTML fragment without scripts or inline styles. Insert it into an element of class `report`, which
   * `./report.css` styles. A `button[data-trial]` in it names a trial to pass to `narrate`, with the report's seed.
   */
  html: string;
}

/** A proportion from 0 to 1, with its 95% confidence interval. */
export interface Rate {
  count: number;
  rate: number;
  low: number;
  high: number;
}

export interface ExampleTrial {
  trial: number;
  outcome: string;
  rounds: number;
}

/** The most used part of `sim --format json`; see docs/simulation.md. */
export interface SimulationJson {
  runs: number;
  seed: number;
  encounter: string;
  /** Keyed by outcome. The sides come first, in the order of their declaration. */
  outcomes: Record<string, Rate>;
  rounds: { mean: number; low: number; high: number; median: number };
  creatures: { id: string; name: string; pools: Record<string, unknown> }[];
  trials: Record<"typical" | "best" | "worst", ExampleTrial>;
}

export interface Estimate<Json = unknown> extends Report<Json> {
  /** Whether this is the last estimate of its stream. */
  isFinal: boolean;
}

export type SimulationEstimate = Estimate<SimulationJson>;

/** The equivalents of `--seed` and `--runs` (default: the command's). */
export interface Sampling {
  seed: number;
  runs?: number;
}

export interface SimulationParams extends Input, Sampling {
  measures?: string[];
}

/** Compares the input with `baseline` on common random numbers. `labels` name the baseline, then the input. */
export interface ComparisonParams extends SimulationParams {
  baseline: Input;
  labels: [string, string];
}

/** `measures` has at most one item, which replaces the first side's win rate. */
export type SensitivityParams = SimulationParams;

export interface TuneParams extends Input, Sampling {
  /** One or two texts such as `ghouls.size=5 to 80`. */
  vary: string[];
  /** A text such as `heroes=70%`, or `4` for a numeric measure. With a `reference`, at most the name of an outcome. */
  target?: string;
  measure?: string;
  /** The fight whose result is the target, and what the report calls it. */
  reference?: { project: Project; encounter: string; label: string };
}

/** A step of a search. It has no `report` before the first value has been simulated. */
export interface TuneProgress {
  report: Report | null;
  /** What is being simulated, or null once `report` is final. */
  phase: "reference" | "search" | "confirmation" | null;
  completedCount: number;
  /** The number of simulations known so far. It grows as the search refines its result. */
  totalCount: number;
}

export interface CatalogEntry {
  /** A unique identifier, such as `power_in_numbers` or `cookbook/fate_mobs`. */
  name: string;
  title: string;
  description: string;
  project: Project;
}

export interface Catalog {
  /** The source of each bundled ruleset. */
  rulesets: CatalogEntry[];
  /** What `hordescript new --from NAME` writes, under the name of its ruleset. */
  starters: CatalogEntry[];
  /** The first is the ghoul fight. */
  examples: CatalogEntry[];
}

export interface CheckResult {
  diagnostics: Diagnostic[];
  hasErrors: boolean;
  title: string | null;
  /** With `adventures`, the titles that `Input.encounter` accepts. */
  encounters: string[];
  adventures: string[];
  /** The paths of the main file and of the project files that it imports, directly or not. */
  usedFiles: string[];
}

/** An LSP completion item. */
export interface Completion {
  label: string;
  /** An LSP `CompletionItemKind`. */
  kind?: number;
  detail?: string;
  documentation?: string | { value: string };
  sortText?: string;
  filterText?: string;
  /** 2 if the new text is an LSP snippet. */
  insertTextFormat?: number;
  textEdit?: TextEdit;
}

export interface Definition {
  file: string;
  range: Range;
  /** The text of `file` if it is a read-only bundled file, and null if it is in the project. */
  bundledText: string | null;
}

export interface TestJson {
  passed: number;
  failed: number;
}

/** The parameters and the result of each request. */
export interface Requests extends BuilderRequests {
  /** Returns the first line of a new saved fight. `./table-protocol` has the queries about it. */
  startFight: { params: Input & { seed: number }; result: string };
  catalog: { params: Record<string, never>; result: Catalog };
  /** Checks `main` and the files that it imports. Resolves even if they have errors. */
  check: { params: { project: Project }; result: CheckResult };
  complete: { params: Cursor; result: Completion[] };
  /** `text` is plain text. */
  hover: { params: Cursor; result: { text: string; range: Range } | null };
  definition: { params: Cursor; result: Definition | null };
  /** Null if `file` has a syntax error. */
  format: { params: { project: Project; file: string }; result: TextEdit[] | null };
  /** After a runtime error, the report has the fight up to it, and `error` is set. */
  narrate: {
    params: Input & { seed: number; trial?: number; detail?: "full" | "story" };
    result: Report & { error: Diagnostic | null };
  };
  /** The last estimate of `Engine.compare`. */
  compare: { params: ComparisonParams; result: Report };
  odds: { params: Input & { expression: string; all?: boolean }; result: Report };
  test: { params: { project: Project }; result: Report<TestJson> };
  /** `document` is a standalone HTML page. It and `markdown` are for downloads. */
  handout: { params: Input & { gm?: boolean }; result: { html: string; document: string; markdown: string } };
}

/** The rejection of a request: errors in the rules or the parameters, a runtime error, or a crashed worker. */
export class EngineError extends Error {
  constructor(
    readonly diagnostics: Diagnostic[],
    /** The trial in which a runtime error occurred, for `narrate`. */
    readonly trial: number | null = null,
    /** The settings that `tune` had added to the input in that trial. */
    readonly settings: string[] = [],
  ) {
    super(diagnostics.map((diagnostic) => diagnostic.message).join("\n"));
    this.name = "EngineError";
  }
}

/** Every call rejects with an {@link EngineError}, or with `signal.reason` once `signal` is aborted. */
export interface Engine {
  request<Type extends keyof Requests>(
    type: Type,
    params: Requests[Type]["params"],
    signal?: AbortSignal,
  ): Promise<Requests[Type]["result"]>;

  /** Yields estimates from ever more trials, on every core. The last has the figures of `hordescript sim`. */
  simulate(params: SimulationParams, signal?: AbortSignal): AsyncIterable<SimulationEstimate>;

  /** Like `simulate`, for `hordescript compare`. */
  compare(params: ComparisonParams, signal?: AbortSignal): AsyncIterable<Estimate>;

  /** Returns a queue with one worker of its own, for requests that depend on the state of that worker. */
  createDedicatedWorker(): { runRequest(request: object, signal?: AbortSignal): Promise<unknown> };

  /** Like `simulate`, for `hordescript sensitivity`. */
  analyzeSensitivity(params: SensitivityParams, signal?: AbortSignal): AsyncIterable<Estimate>;

  /** Yields the steps of a search that runs on every core. The last has the figures of `hordescript tune`. */
  tuneSettings(params: TuneParams, signal?: AbortSignal): AsyncIterable<TuneProgress>;
}
