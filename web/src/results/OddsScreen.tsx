import { useState } from "preact/hooks";
import { DEBOUNCE_MS, useRequest } from "../state/request";
import { input } from "../state/workspace";
import { ReportView } from "./ReportView";
import type { ScreenProps } from "./screens";

const EXAMPLE_EXPRESSIONS = ["8d6", "4d6dl1", "check 2d20kh1 + 5 vs 15"];

export function OddsScreen({ isActive }: ScreenProps) {
  const [expression, setExpression] = useState("8d6");
  const [showsAll, setShowsAll] = useState(false);
  const params = isActive && expression.trim() ? { ...input.value, expression, all: showsAll } : null;
  const state = useRequest("odds", params, DEBOUNCE_MS);
  return (
    <>
      <label class="field">
        <span>Dice, or anything that your rules can do</span>
        <input
          class="code-input"
          autocapitalize="off"
          autocomplete="off"
          spellcheck={false}
          value={expression}
          onInput={(event) => setExpression(event.currentTarget.value)}
        />
      </label>
      <div class="row muted">
        Try
        {EXAMPLE_EXPRESSIONS.map((example) => (
          <button key={example} class="button" onClick={() => setExpression(example)}>
            <code>{example}</code>
          </button>
        ))}
        <label class="checkbox-field trailing">
          <input type="checkbox" checked={showsAll} onChange={(event) => setShowsAll(event.currentTarget.checked)} />
          Every value
        </label>
      </div>
      {expression.trim() && <ReportView state={state} />}
    </>
  );
}
