import type { FormField } from "../engine/table-protocol";
import { formatName, formatTargets } from "./commands";
import type { Fight } from "./fight";

/** A checkbox for each of `ids`. */
export function CreatureChoices(props: {
  fight: Fight;
  label: string;
  ids: string[];
  value: string[];
  onChange: (ids: string[]) => void;
}) {
  const { fight, label, ids, value, onChange } = props;
  const toggleId = (id: string) =>
    onChange(value.includes(id) ? value.filter((other) => other !== id) : [...value, id]);
  return (
    <fieldset class="choices">
      <legend>{label}</legend>
      {ids.map((id) => (
        <label key={id} class={fight.creatures.value.get(id)?.isOut ? "choice out" : "choice"}>
          <input type="checkbox" checked={value.includes(id)} onChange={() => toggleId(id)} />
          {fight.creatures.value.get(id)?.name ?? formatName(id)}
        </label>
      ))}
    </fieldset>
  );
}

const PLACEHOLDERS: Partial<Record<FormField["input"], string>> = { square: "Column and row: 4 7" };

/** The control for one parameter of an action. The empty `value` leaves the argument out. */
export function FieldInput(props: {
  fight: Fight;
  field: FormField;
  value: string;
  onChange: (value: string) => void;
}) {
  const { fight, field, value, onChange } = props;
  const { input, options, isOptional } = field;
  const label = formatName(field.name);
  const handleInput = (event: { currentTarget: { value: string } }) => onChange(event.currentTarget.value);
  if (input === "creature") {
    const isOut = (id: string) => Number(fight.creatures.value.get(id)?.isOut);
    const ids = options.toSorted((first, second) => isOut(first) - isOut(second));
    const chosenIds = value.split(", ").filter(Boolean);
    return (
      <CreatureChoices
        fight={fight}
        label={label}
        ids={ids}
        value={chosenIds}
        onChange={(next) => onChange(formatTargets(next))}
      />
    );
  }
  return (
    <>
      <label class="field">
        <span>{label}</span>
        {input === "bool" || input === "choice" ? (
          <select required={!isOptional} value={value} onChange={handleInput}>
            <option value="">{isOptional ? "Default" : "Choose…"}</option>
            {options.map((option) => (
              <option key={option} value={option}>
                {formatName(option)}
              </option>
            ))}
          </select>
        ) : (
          <input
            required={!isOptional}
            inputMode={input === "number" ? "numeric" : "text"}
            autocapitalize="off"
            autocomplete="off"
            placeholder={PLACEHOLDERS[input] ?? (isOptional ? "Default" : "")}
            value={value}
            onInput={handleInput}
          />
        )}
      </label>
      {input === "text" && options.length > 0 && (
        <div class="row" role="group" aria-label={`Suggestions for ${label}`}>
          {options.map((option) => (
            <button
              key={option}
              type="button"
              class="button"
              aria-pressed={option === value}
              onClick={() => onChange(option)}
            >
              {option}
            </button>
          ))}
        </div>
      )}
    </>
  );
}
