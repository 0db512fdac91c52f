/** The diagnostics and the estimates of the open workspace, which follow every edit. */
import { batch, computed, effect, signal } from "@preact/signals";
import type { CheckResult, Input, Project, SimulationEstimate } from "../engine/protocol";
import { isTableVisible } from "../table/navigation";
import { engine } from "./engine";
import { INITIAL_STATE, toEngineError, type RequestState } from "./request";
import {
  baseline,
  encounter,
  input,
  isAtBaseline,
  isWorkspaceOpen,
  project,
  seed,
  updateWorkspace,
  workspaceId,
} from "./workspace";

/** The last check, with the project that its ranges refer to. */
export const lastCheck = signal<(CheckResult & { project: Project }) | null>(null);
/** The titles from the last check without errors. The first is the default. */
export const encounterTitles = signal<string[]>([]);
export const simulation = signal<RequestState<SimulationEstimate>>(INITIAL_STATE);

const baselineRun = signal<{ input: Input; seed: number; estimate: SimulationEstimate } | null>(null);
export const baselineEstimate = computed(() => {
  const run = baselineRun.value;
  return run?.input === baseline.value && run.seed === seed.value ? run.estimate : null;
});

const failedBaseline = signal<Input | null>(null);
/** False if the baseline has an error or no encounter, as in a fight that was started from nothing. */
export const isBaselinePlayable = computed(() => failedBaseline.value !== baseline.value);

/** Runs `task` as an effect, and aborts it when a signal that it read before its first `await` changes. */
function runCancellable(task: (abortSignal: AbortSignal) => Promise<void>, onError?: (error: unknown) => void): void {
  effect(() => {
    if (!isWorkspaceOpen.value) return;
    const controller = new AbortController();
    task(controller.signal).catch((error: unknown) => {
      if (!controller.signal.aborted) onError?.(error);
    });
    return () => controller.abort();
  });
}

async function updateSimulation(abortSignal: AbortSignal): Promise<void> {
  // The Table screen shows no result of it, and needs the cores.
  if (isTableVisible.value) return;
  const params = { ...input.value, seed: seed.value };
  // An identical project in another workspace has to run again, because the switch resets the result.
  void workspaceId.value;
  simulation.value = { ...simulation.peek(), isPending: true };
  for await (const result of engine.simulate(params, abortSignal)) {
    if (abortSignal.aborted) return;
    simulation.value = { result, error: null, isPending: false };
  }
}

async function updateCheck(abortSignal: AbortSignal): Promise<void> {
  const checkedProject = project.value;
  void workspaceId.value;
  const result = await engine.request("check", { project: checkedProject }, abortSignal);
  if (abortSignal.aborted) return;
  batch(() => {
    lastCheck.value = { ...result, project: checkedProject };
    if (result.hasErrors) return;
    encounterTitles.value = [...result.adventures, ...result.encounters];
    const selected = encounter.peek();
    if (selected !== undefined && !encounterTitles.peek().includes(selected)) updateWorkspace({ encounter: undefined });
  });
}

const needsBaselineRun = computed(() => !isAtBaseline.value && !baselineEstimate.value?.isFinal);

/** Simulates the baseline when its final estimate was not retained from the main simulation, as after a reload. */
async function updateBaselineRun(abortSignal: AbortSignal): Promise<void> {
  if (isTableVisible.value || !needsBaselineRun.value) return;
  const run = { input: baseline.value, seed: seed.value };
  for await (const estimate of engine.simulate({ ...run.input, seed: run.seed }, abortSignal)) {
    const hasMoreTrials = estimate.json.runs >= (baselineEstimate.peek()?.json.runs ?? 0);
    if (hasMoreTrials && !abortSignal.aborted) baselineRun.value = { ...run, estimate };
  }
}

export function startAnalysis(): void {
  workspaceId.subscribe(() => {
    simulation.value = INITIAL_STATE;
    lastCheck.value = null;
    encounterTitles.value = [];
  });
  runCancellable(updateSimulation, (error) => {
    simulation.value = { ...simulation.peek(), error: toEngineError(error), isPending: false };
  });
  // The simulation reports an error that prevents the check.
  runCancellable(updateCheck);
  runCancellable(updateBaselineRun, () => (failedBaseline.value = baseline.peek()));
  const retainBaselineRun = () => {
    const { result, error, isPending } = simulation.peek();
    if (result && !error && !isPending && isAtBaseline.peek() && !baselineEstimate.peek()?.isFinal) {
      baselineRun.value = { input: baseline.peek(), seed: seed.peek(), estimate: result };
    }
  };
  simulation.subscribe(retainBaselineRun);
  baseline.subscribe(() => queueMicrotask(retainBaselineRun));
}
