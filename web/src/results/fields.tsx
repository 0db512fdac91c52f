/** The fields that choose what a simulation measures and how many trials it runs. */
import { useState } from "preact/hooks";
import { IconButton } from "../ui/Icon";
import type { MeasureOption } from "./measures";

const TRIAL_COUNTS = [1_000, 10_000, 100_000, 1_000_000, 10_000_000];
/** The value of the option that shows a text field. It is not a valid expression. */
const CUSTOM_OPTION = "…";

export function TrialCountField(props: { value: number | undefined; onChange: (value: number | undefined) => void }) {
  return (
    <label class="field">
      <span>Fights</span>
      <select
        value={props.value ?? ""}
        onChange={(event) => props.onChange(Number(event.currentTarget.value) || undefined)}
      >
        <option value="">Automatic</option>
        {TRIAL_COUNTS.map((count) => (
          <option key={count} value={count}>
            {count.toLocaleString("en")}
          </option>
        ))}
      </select>
    </label>
  );
}

interface MeasureFieldProps {
  label: string;
  /** The label of the option whose expression is empty. */
  emptyLabel: string;
  options: MeasureOption[];
  value: string;
  onChange: (expression: string) => void;
}

/** A menu of `options`, whose last item opens a field for any expression. */
export function MeasureField({ label, emptyLabel, options, value, onChange }: MeasureFieldProps) {
  const [isCustomSelected, setIsCustomSelected] = useState(false);
  const isCustom = isCustomSelected || (value !== "" && !options.some(({ expression }) => expression === value));
  const [draft, setDraft] = useState<string | null>(null);
  const selectOption = (option: string) => {
    setIsCustomSelected(option === CUSTOM_OPTION);
    if (option !== CUSTOM_OPTION) onChange(option);
  };
  return (
    <div class="stack first-column measure-field">
      <label class="field">
        <span>{label}</span>
        <select value={isCustom ? CUSTOM_OPTION : value} onChange={(event) => selectOption(event.currentTarget.value)}>
          <option value="">{emptyLabel}</option>
          {options.map((option) => (
            <option key={option.expression} value={option.expression}>
              {option.label}
            </option>
          ))}
          <option value={CUSTOM_OPTION}>A formula…</option>
        </select>
      </label>
      {isCustom && (
        <input
          class="code-input"
          aria-label="Formula"
          placeholder="round <= 3"
          autocapitalize="off"
          autocomplete="off"
          spellcheck={false}
          value={draft ?? value}
          onInput={(event) => setDraft(event.currentTarget.value)}
          onChange={(event) => {
            setDraft(null);
            onChange(event.currentTarget.value.trim());
          }}
        />
      )}
    </div>
  );
}

interface MeasureListProps {
  options: MeasureOption[];
  measures: string[];
  onChange: (measures: string[]) => void;
}

export function MeasureList({ options, measures, onChange }: MeasureListProps) {
  if (measures.length === 0) return null;
  return (
    <ul class="row measure-list" aria-label="Measures">
      {measures.map((measure) => {
        const label = options.find(({ expression }) => expression === measure)?.label;
        return (
          <li key={measure}>
            {label ?? <code>{measure}</code>}
            <IconButton
              icon="close"
              label={`Remove ${label ?? measure}`}
              onClick={() => onChange(measures.filter((other) => other !== measure))}
            />
          </li>
        );
      })}
    </ul>
  );
}
