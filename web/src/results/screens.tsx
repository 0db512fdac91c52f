/** The result screens that have few controls. */
import { signal } from "@preact/signals";
import { useState } from "preact/hooks";
import type { SensitivityParams } from "../engine/protocol";
import { isBaselinePlayable, simulation } from "../state/analysis";
import { engine } from "../state/engine";
import { DEBOUNCE_MS, useRequest, useStream } from "../state/request";
import { baseline, input, isAtBaseline, project, seed, updateWorkspace, workspaceId } from "../state/workspace";
import { Icon } from "../ui/Icon";
import { downloadFile } from "../workspace/download";
import { MeasureField, MeasureList, TrialCountField } from "./fields";
import { useMeasureOptions } from "./measures";
import { ReportView } from "./ReportView";

export interface ScreenProps {
  isActive: boolean;
}

/** The options that Simulation and Compare share. */
const sampling = signal<{ measures: string[]; runs?: number }>({ measures: [] });
workspaceId.subscribe(() => (sampling.value = { measures: [] }));

function SamplingFields() {
  const options = useMeasureOptions(true);
  const { measures, runs } = sampling.value;
  const setMeasures = (newMeasures: string[]) => (sampling.value = { measures: newMeasures, runs });
  return (
    <div class="result-form">
      <MeasureField
        label="Also measure"
        emptyLabel="Choose…"
        options={options.filter(({ expression }) => !measures.includes(expression))}
        value=""
        onChange={(measure) => measure && setMeasures([...new Set([...measures, measure])])}
      />
      <TrialCountField value={runs} onChange={(newRuns) => (sampling.value = { measures, runs: newRuns })} />
      <MeasureList options={options} measures={measures} onChange={setMeasures} />
    </div>
  );
}

export function SimulationScreen({ isActive }: ScreenProps) {
  // A separate simulation, so that an invalid measure does not stop the win rate.
  const isSeparate = sampling.value.measures.length > 0 || sampling.value.runs !== undefined;
  const params = isActive && isSeparate ? { ...input.value, seed: seed.value, ...sampling.value } : null;
  const state = useStream(params, (...args) => engine.simulate(...args));
  if (!isActive) return null;
  return (
    <>
      <SamplingFields />
      <ReportView
        state={isSeparate ? { ...state, result: state.result ?? simulation.value.result } : simulation.value}
      />
    </>
  );
}

export function CompareScreen({ isActive }: ScreenProps) {
  const labels: [string, string] = ["baseline", "current"];
  const params = { ...input.value, seed: seed.value, baseline: baseline.value, labels, ...sampling.value };
  const state = useStream(isActive && !isAtBaseline.value && isBaselinePlayable.value ? params : null, (...args) =>
    engine.compare(...args),
  );
  if (isAtBaseline.value) {
    return (
      <p class="empty-state">
        Nothing has changed since the baseline was pinned. Move a knob or edit the rules, and both versions are played
        here on the same dice.
      </p>
    );
  }
  if (!isBaselinePlayable.value) {
    return <p class="empty-state">The baseline has no fight that can be played. Pin this version, then change it.</p>;
  }
  const restoreBaseline = () =>
    updateWorkspace({ project: baseline.value.project, encounter: baseline.value.encounter });
  return (
    <>
      <div class="row">
        <p class="muted grow">Your changes against the pinned baseline, on the same dice.</p>
        <button class="button" onClick={() => confirm("Discard every change since the baseline?") && restoreBaseline()}>
          Restore baseline
        </button>
      </div>
      {isActive && <SamplingFields />}
      <ReportView state={state} />
    </>
  );
}

/** An interim report on fewer trials would only say that no param has a clear effect. */
const MIN_SENSITIVITY_TRIAL_COUNT = 30;

async function* streamSensitivity(params: SensitivityParams, abortSignal: AbortSignal) {
  for await (const estimate of engine.analyzeSensitivity(params, abortSignal)) {
    if (estimate.isFinal || (estimate.json as { runs: number }).runs >= MIN_SENSITIVITY_TRIAL_COUNT) yield estimate;
  }
}

export function SensitivityScreen({ isActive }: ScreenProps) {
  const [measure, setMeasure] = useState("");
  const [runs, setRuns] = useState<number>();
  const options = useMeasureOptions(isActive);
  const params = { ...input.value, seed: seed.value, runs, measures: measure ? [measure] : [] };
  const state = useStream(isActive ? params : null, streamSensitivity, DEBOUNCE_MS);
  return (
    <>
      <p class="muted">Which rules matter most: each param moves one step down and one step up.</p>
      <div class="result-form">
        <MeasureField label="Effect on" emptyLabel="Who wins" options={options} value={measure} onChange={setMeasure} />
        <TrialCountField value={runs} onChange={setRuns} />
      </div>
      <ReportView
        state={state}
        pendingMessage="Playing two versions of the fight for each param. Large rules take a while."
      />
    </>
  );
}

export function TestsScreen({ isActive }: ScreenProps) {
  return <ReportView state={useRequest("test", isActive ? { project: project.value } : null, DEBOUNCE_MS)} />;
}

export function HandoutScreen({ isActive }: ScreenProps) {
  const [isForGm, setIsForGm] = useState(false);
  const state = useRequest("handout", isActive ? { ...input.value, gm: isForGm } : null);
  // A stale handout may be the GM's edition, so only a current one can be downloaded.
  const handout = state.error || state.isPending ? null : state.result;
  const downloadHandout = (extension: string, text = "") =>
    downloadFile(project.value.main.replace(/\.\w+$/, `${isForGm ? "-gm" : ""}.${extension}`), text);
  return (
    <>
      <div class="row">
        <label class="checkbox-field">
          <input type="checkbox" checked={isForGm} onChange={(event) => setIsForGm(event.currentTarget.checked)} />
          Include the GM's secrets
        </label>
        <button class="button" disabled={!handout} onClick={() => downloadHandout("html", handout?.document)}>
          <Icon name="download" />
          Printable page
        </button>
        <button class="button" disabled={!handout} onClick={() => downloadHandout("md", handout?.markdown)}>
          <Icon name="download" />
          Markdown
        </button>
      </div>
      <ReportView state={state} />
    </>
  );
}
