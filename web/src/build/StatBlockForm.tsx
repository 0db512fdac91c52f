import { useState } from "preact/hooks";
import { useRequest } from "../state/request";
import { DiagnosticList } from "../ui/DiagnosticList";
import { addRoster } from "./commands";
import { useSubmission } from "./controls";

const TYPING_DELAY_MS = 200;

/** Previews pasted stat blocks, and adds them to the project as a roster. */
export function StatBlockForm(props: { onImport: (firstName: string | undefined) => void; onCancel: () => void }) {
  const [text, setText] = useState("");
  const isEmpty = text.trim() === "";
  const preview = useRequest("importStatBlocks", isEmpty ? null : { text }, TYPING_DELAY_MS);
  const statBlocks = isEmpty || preview.error ? null : preview.result;
  const { submitForm, error, isRunning } = useSubmission();
  const visibleError = isEmpty ? null : (preview.error ?? error);
  return (
    <>
      <label class="field">
        <span>Stat block</span>
        <textarea
          ref={(element) => {
            if (isEmpty) element?.focus();
          }}
          rows={9}
          spellcheck={false}
          placeholder="Paste one or more D&D 5e or Pathfinder stat blocks, each from its name to its last action."
          value={text}
          onInput={(event) => setText(event.currentTarget.value)}
        />
      </label>
      <div class="stack" role="status">
        {visibleError && <DiagnosticList diagnostics={visibleError.diagnostics} />}
        {statBlocks?.monsters.map(({ name, unmodeled }, index) => (
          <p key={index}>
            <strong>{name}</strong>{" "}
            <span class="muted">
              {unmodeled.length > 0 ? `Not modeled: ${unmodeled.join("; ")}` : "Everything is modeled."}
            </span>
          </p>
        ))}
        {statBlocks?.errors.map((message, index) => (
          <p key={index}>
            <span class="badge warning">Skipped</span> {message}
          </p>
        ))}
      </div>
      <div class="row">
        <button
          class="button primary"
          aria-disabled={isRunning}
          disabled={!statBlocks || preview.isPending}
          onClick={() => statBlocks && submitForm(addRoster(statBlocks), props.onImport)}
        >
          Import
        </button>
        <button class="button" onClick={props.onCancel}>
          Back
        </button>
      </div>
    </>
  );
}
