/** Runs the search of the Tune form, and writes its result into the rules. */
import { submitCommand } from "../build/transaction";
import type { Edit } from "../engine/builder-protocol";
import { EngineError, type Project, type TuneParams, type TuneProgress } from "../engine/protocol";
import { engine } from "../state/engine";
import type { TuneOption } from "./tuneOptions";

export interface Search extends Omit<TuneParams, "vary"> {
  variations: Omit<TuneOption, "label">[];
}

/** Returns `project` with a param in place of each varied count, because a setting cannot change a literal. */
async function declareCountParams(project: Project, variations: Search["variations"], signal: AbortSignal) {
  const edits = variations.flatMap(({ member, target }) =>
    member ? { type: "setCountParam" as const, member, name: target } : [],
  );
  if (edits.length === 0) return project;
  const { text } = await engine.request("edit", { text: project.files[project.main] ?? "", edits }, signal);
  // At the end, so that diagnostics keep their lines.
  const declarations = edits.map(({ name }) => `\nparam ${name} = 1`).join("");
  return { ...project, files: { ...project.files, [project.main]: text + declarations } };
}

export async function* runSearch({ variations, ...params }: Search, signal: AbortSignal): AsyncIterable<TuneProgress> {
  const project = await declareCountParams(params.project, variations, signal);
  const vary = variations.map(({ target, values }) => `${target}=${values}`);
  try {
    yield* engine.tuneSettings({ ...params, project, vary }, signal);
  } catch (error) {
    // The open project lacks the count params, so it cannot replay the trial.
    throw error instanceof EngineError && project !== params.project ? new EngineError(error.diagnostics) : error;
  }
}

/** Returns the best value of each variation, as source text, from the JSON of `tune`. */
export function getBestValues(json: unknown): string[] {
  return [(json as { best: string | number | (string | number)[] }).best].flat().map(String);
}

export function applyValues(variations: Search["variations"], values: string[]): void {
  const edits = variations.map(({ member, target }, index): Edit => {
    const code = values[index] ?? "";
    return member ? { type: "setCount", member, count: Number(code) } : { type: "setValue", target, value: { code } };
  });
  submitCommand(async (transaction) => void (await transaction.applyEdits(edits)));
}
