import "../engine/report.css";
import type { RequestState } from "../state/request";
import { DiagnosticList } from "../ui/DiagnosticList";
import { replayTrial } from "./replay";

function handleReportClick({ target }: MouseEvent): void {
  const trial = target instanceof Element && target.closest("button[data-trial]")?.getAttribute("data-trial");
  if (trial) replayTrial(Number(trial));
}

/** The message for each error code that means an unfinished file and not a mistake. */
const EMPTY_STATE_MESSAGES: Record<string, string> = {
  no_encounter:
    "There is no fight to play yet. Add a party and monsters under Build, or write an encounter in the editor.",
  no_tests: "There are no tests yet. Add a test block in the editor, and it runs here after every change.",
};

interface ReportViewProps {
  state: RequestState<{ html: string; isFinal?: boolean }>;
  emptyMessage?: string;
  /** What to show until the first result. */
  pendingMessage?: string;
}

/** Shows a report. After an error it shows the diagnostics, and the last good report marked as stale. */
export function ReportView(props: ReportViewProps) {
  const { result, error, isPending } = props.state;
  const emptyMessage = error
    ? EMPTY_STATE_MESSAGES[error.diagnostics[0]?.code ?? ""]
    : !isPending && props.emptyMessage;
  if (emptyMessage && !result) return <p class="empty-state">{emptyMessage}</p>;
  const failedTrial = error?.trial ?? null;
  return (
    <div class="report-view stack" aria-busy={isPending}>
      {error && <DiagnosticList diagnostics={error.diagnostics} />}
      {failedTrial !== null && (
        <button
          class="link-button"
          onClick={() => replayTrial(failedTrial, "The fight with the error", error?.settings)}
        >
          Replay the fight with the error
        </button>
      )}
      {error && result && (
        <p class="muted">
          <span class="badge warning">Stale</span> This is the last result from before the error.
        </p>
      )}
      {isPending && !result && !error && <p class="empty-state">{props.pendingMessage ?? "Calculating…"}</p>}
      {result && (isPending || (result.isFinal === false && !error)) && (
        <span class="badge updating">{isPending ? "Updating…" : "Refining…"}</span>
      )}
      {result && (
        // The engine escapes all text in `html`.
        <div
          class={error ? "report stale" : "report"}
          onClick={handleReportClick}
          dangerouslySetInnerHTML={{ __html: result.html }}
        />
      )}
    </div>
  );
}
