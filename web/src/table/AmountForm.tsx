import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Forms } from "../engine/table-protocol";
import { formatArguments, formatTargets, joinWords, type FormValues } from "./commands";
import { FieldInput } from "./FieldInput";
import type { Fight } from "./fight";
import { Keypad } from "./Keypad";

/** Hurts or heals the creatures `ids`. `forms` are those of the first, and null while they load. */
export function AmountForm({ fight, ids, forms }: { fight: Fight; ids: string[]; forms: Forms | null }) {
  const [amount, setAmount] = useState("");
  const [values, setValues] = useState<FormValues>({});
  const inputRef = useRef<HTMLInputElement>(null);
  useLayoutEffect(() => inputRef.current?.focus({ preventScroll: true }), [ids.join()]);
  const damageAction = forms?.actions.find(({ name }) => name === forms.damageAction);
  const fields = damageAction?.fields.slice(1).filter(({ input }) => input === "choice" || input === "bool") ?? [];
  const applyAmount = async (sign: "-" | "+") => {
    if (!amount.trim()) return inputRef.current?.focus();
    // Cleared first, so that a double tap applies it once.
    setAmount("");
    setValues({});
    const line = joinWords(formatTargets(ids), sign + amount.trim(), sign === "-" && formatArguments(fields, values));
    if (await fight.runSelectionCommand(line)) return;
    setAmount((current) => current || amount);
    setValues(values);
  };
  return (
    <form
      class="amount-form"
      onSubmit={(event) => {
        event.preventDefault();
        void applyAmount("-");
      }}
    >
      <input
        ref={inputRef}
        class="amount"
        aria-label="Amount"
        placeholder="Amount"
        inputMode="none"
        autocomplete="off"
        value={amount}
        onInput={(event) => setAmount(event.currentTarget.value)}
      />
      <Keypad value={amount} extraKey={["d", "d"]} onChange={setAmount} />
      <button class="button primary large">Damage</button>
      <button type="button" class="button large heal" onClick={() => void applyAmount("+")}>
        Heal
      </button>
      <div class="damage-fields">
        {fields.map((field) => (
          <FieldInput
            key={field.name}
            fight={fight}
            field={field}
            value={values[field.name] ?? ""}
            onChange={(value) => setValues({ ...values, [field.name]: value })}
          />
        ))}
      </div>
    </form>
  );
}
