import { useEffect, useRef, useState } from "preact/hooks";
import type { TuneProgress } from "../engine/protocol";
import { simulation } from "../state/analysis";
import { DEBOUNCE_MS, useRequest, useStream } from "../state/request";
import { input, project, seed } from "../state/workspace";
import { MeasureField, TrialCountField } from "./fields";
import { useMeasureOptions } from "./measures";
import { useReferenceFields } from "./ReferenceFields";
import { ReportView } from "./ReportView";
import type { ScreenProps } from "./screens";
import { listTuneOptions, type TuneOption } from "./tuneOptions";
import { applyValues, getBestValues, runSearch, type Search } from "./tuning";

type Variation = Omit<TuneOption, "label">;

interface VariationFieldsProps {
  label: string;
  options: TuneOption[];
  variation: Variation | undefined;
  isOptional?: boolean;
  onChange: (variation: Variation | undefined) => void;
}

function VariationFields({ label, options, variation, isOptional, onChange }: VariationFieldsProps) {
  return (
    <>
      <label class="field first-column">
        <span>{label}</span>
        <select
          required={!isOptional}
          value={variation?.target ?? ""}
          onChange={({ currentTarget }) => onChange(options.find(({ target }) => target === currentTarget.value))}
        >
          {isOptional && <option value="">Nothing else</option>}
          {options.map((option) => (
            <option key={option.target} value={option.target}>
              {option.label}
            </option>
          ))}
        </select>
      </label>
      {variation && (
        <label class="field">
          <span>Values to try</span>
          <input
            required
            value={variation.values}
            onInput={(event) => onChange({ ...variation, values: event.currentTarget.value })}
          />
        </label>
      )}
    </>
  );
}

function SearchProgress({ progress, onStop }: { progress: TuneProgress | null; onStop: () => void }) {
  const { phase, completedCount = 0, totalCount = 0 } = progress ?? {};
  const descriptions = {
    reference: "Playing the fight to match…",
    search: "Trying values…",
    confirmation: "Checking the best on fresh dice…",
  };
  return (
    <div class="row search-progress">
      {/* One more for the confirmation, which is not known until the search ends. */}
      <progress aria-label="Search" value={completedCount} max={totalCount + Number(phase !== "confirmation")} />
      <span class="muted grow">{descriptions[phase ?? "search"]}</span>
      <button class="button quiet" onClick={onStop}>
        Stop
      </button>
    </div>
  );
}

/** The desired chance or average. A formula may be either, so its field takes text. */
function TargetField({ isBoolean }: { isBoolean: boolean | undefined }) {
  if (isBoolean === undefined) {
    return (
      <label class="field">
        <span>Chance or average</span>
        <input key="text" name="target" required pattern="\s*-?[0-9.]+\s*%?\s*" placeholder="80% or 4" />
      </label>
    );
  }
  return (
    <label class="field">
      <span>{isBoolean ? "Target chance (%)" : "Target average"}</span>
      {isBoolean ? (
        <input key="chance" name="chance" type="number" required min={1} max={99} defaultValue="70" />
      ) : (
        <input key="average" name="target" type="number" required step="any" />
      )}
    </label>
  );
}

export function TuneScreen({ isActive }: ScreenProps) {
  const outline = useRequest("outline", isActive ? { project: project.value } : null);
  const knobs = useRequest("knobs", isActive ? input.value : null);
  const options = listTuneOptions(input.value, outline.result, knobs.result);
  const [selectedVariation, setFirstVariation] = useState<Variation>();
  const [selectedSecondVariation, setSecondVariation] = useState<Variation>();
  // An edit can remove a selected option, or move the member that it addresses.
  const refreshVariation = (variation: Variation | undefined): Variation | undefined => {
    const option = options.find(({ target }) => target === variation?.target);
    return variation && option && { target: option.target, member: option.member, values: variation.values };
  };
  const firstVariation = refreshVariation(selectedVariation) ?? options[0];
  const secondVariation =
    selectedSecondVariation?.target === firstVariation?.target ? undefined : refreshVariation(selectedSecondVariation);
  const measureOptions = useMeasureOptions(isActive);
  const [measure, setMeasure] = useState("");
  const [runs, setRuns] = useState<number>();
  const { fields: referenceFields, isSelected: hasReference, reference } = useReferenceFields(isActive);

  const [query, setQuery] = useState<Omit<Search, "project" | "seed"> | null>(null);
  const variations = query?.variations.flatMap((variation) => refreshVariation(variation) ?? []) ?? [];
  const isStale = query !== null && variations.length < query.variations.length;
  const isCurrent = isActive && !outline.isPending && !knobs.isPending;
  useEffect(() => void (isStale && isCurrent && setQuery(null)), [isStale, isCurrent]);
  const params = isCurrent && query && !isStale ? { ...input.value, seed: seed.value, ...query, variations } : null;
  const state = useStream(params, runSearch, DEBOUNCE_MS);
  const isSearching = query !== null && (state.isPending || (!state.error && state.result?.phase !== null));
  const report = state.result?.report ?? null;
  const bestValues = params && report && !isSearching && !state.error ? getBestValues(report.json) : [];

  // A tall form would hide the report. The panel can scroll only once the report exists.
  const actionsRef = useRef<HTMLDivElement>(null);
  const hasOutput = report !== null || state.error !== null;
  useEffect(() => {
    const actions = actionsRef.current;
    if (query && actions && actions.getBoundingClientRect().top > innerHeight * 0.55) actions.scrollIntoView();
  }, [query, hasOutput]);

  const submitQuery = (event: Event & { currentTarget: HTMLFormElement }) => {
    event.preventDefault();
    const data = new FormData(event.currentTarget);
    const readField = (name: string, format = (text: string) => text) =>
      data.has(name) ? [format(data.get(name) as string)] : [];
    setQuery({
      variations: [firstVariation, secondVariation].filter((variation) => variation !== undefined),
      target: [...readField("outcome"), ...readField("chance", (chance) => `${chance}%`), ...readField("target")].join(
        "=",
      ),
      measure: measure || undefined,
      reference,
      runs,
    });
  };
  if (!firstVariation)
    return <ReportView state={{ ...knobs, result: null }} emptyMessage="This fight has no param or stat to tune." />;
  return (
    <>
      <p class="muted">Find the value that makes the fight as hard as you want.</p>
      <form class="result-form" onSubmit={submitQuery}>
        <VariationFields label="Vary" options={options} variation={firstVariation} onChange={setFirstVariation} />
        {!measure && !hasReference && (
          <label class="field first-column">
            <span>Winner</span>
            <select name="outcome">
              {Object.keys(simulation.value.result?.json.outcomes ?? {}).map((outcome) => (
                <option key={outcome} value={outcome}>
                  {outcome}
                </option>
              ))}
            </select>
          </label>
        )}
        {!hasReference && (
          <TargetField
            isBoolean={!measure || measureOptions.find(({ expression }) => expression === measure)?.isBoolean}
          />
        )}
        <details class="more-options">
          <summary>More options</summary>
          <div class="result-form">
            <MeasureField
              label="Judge by"
              emptyLabel="Who wins"
              options={measureOptions}
              value={measure}
              onChange={setMeasure}
            />
            <TrialCountField value={runs} onChange={setRuns} />
            {referenceFields}
            <VariationFields
              label="Also vary"
              isOptional
              options={options.filter(({ target }) => target !== firstVariation.target)}
              variation={secondVariation}
              onChange={setSecondVariation}
            />
          </div>
        </details>
        <div ref={actionsRef} class="row">
          <button class="button primary" disabled={hasReference && !reference}>
            Find the value
          </button>
          {bestValues.length > 0 && (
            <button type="button" class="button" onClick={() => applyValues(variations, bestValues)}>
              Set {variations.map(({ target }, index) => `${target} to ${bestValues[index]}`).join(" and ")}
            </button>
          )}
        </div>
      </form>
      {isSearching && <SearchProgress progress={state.isPending ? null : state.result} onStop={() => setQuery(null)} />}
      {query && (report || state.error) && <ReportView state={{ ...state, result: report }} />}
    </>
  );
}
