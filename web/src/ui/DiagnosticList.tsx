import type { Diagnostic } from "../engine/protocol";
import { revealLocation } from "../state/navigation";

const MAX_VISIBLE_COUNT = 20;

/** Renders the spans between backticks as code. */
export function InlineCode({ text }: { text: string }) {
  return <>{text.split(/`([^`]+)`/).map((part, index) => (index % 2 ? <code key={index}>{part}</code> : part))}</>;
}

export function DiagnosticList({ diagnostics }: { diagnostics: Diagnostic[] }) {
  const omittedCount = diagnostics.length - MAX_VISIBLE_COUNT;
  return (
    <ul class="diagnostics" aria-label="Problems">
      {diagnostics.slice(0, MAX_VISIBLE_COUNT).map(({ severity, message, label, help, file, range }, index) => (
        <li key={index} class={severity}>
          <strong>{severity === "error" ? "Error" : "Warning"}</strong> <InlineCode text={message} />{" "}
          {file !== null && (
            <button class="link-button" onClick={() => revealLocation({ file, range })}>
              {file}
              {range && `, line ${range.start.line + 1}`}
            </button>
          )}
          {(label || help) && (
            <p class="muted">
              <InlineCode text={[label, help].filter(Boolean).join("\n")} />
            </p>
          )}
        </li>
      ))}
      {omittedCount > 0 && <li>and {omittedCount} more</li>}
    </ul>
  );
}
