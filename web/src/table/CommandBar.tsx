import { useRef, useState } from "preact/hooks";
import { useStream } from "../state/request";
import { DiagnosticList } from "../ui/DiagnosticList";
import { Icon, IconButton } from "../ui/Icon";
import type { Fight } from "./fight";
import { isMenuOpen } from "./FightMenu";

const MAX_COMPLETIONS = 12;

function ResponseView({ fight }: { fight: Fight }) {
  const response = fight.response.value;
  const isError = response !== null && "diagnostics" in response;
  return (
    <div class="response" aria-live="polite">
      {response && (
        <>
          <div class="grow" role={isError ? "alert" : "region"} aria-label="Response" tabIndex={0}>
            {isError ? (
              <DiagnosticList diagnostics={response.diagnostics} />
            ) : response.html ? (
              // The engine escapes all text in `html`.
              <div class="report" dangerouslySetInnerHTML={{ __html: response.html }} />
            ) : (
              <pre>{response.text}</pre>
            )}
          </div>
          <IconButton icon="close" label="Dismiss the response" onClick={() => (fight.response.value = null)} />
        </>
      )}
    </div>
  );
}

function CommandLine({ fight }: { fight: Fight }) {
  const [line, setLine] = useState("");
  const history = useRef({ lines: [] as string[], index: 0 }).current;
  async function* requestCompletions(partialLine: string, signal: AbortSignal) {
    yield await fight.sendQuery("complete", { line: partialLine }, signal);
  }
  const { result, isPending } = useStream(line || null, requestCompletions, 80);
  const words = line && result ? result.words.filter((word) => result.prefix + word !== line) : [];
  const completeWord = (word: string) => setLine(`${result?.prefix}${word} `);
  const submitLine = async () => {
    if (!line.trim()) return;
    history.index = history.lines.push(line);
    setLine("");
    if (!(await fight.runCommand(line))) setLine((current) => current || line);
  };
  const handleKeyDown = (event: KeyboardEvent) => {
    const step = { ArrowUp: -1, ArrowDown: 1 }[event.key];
    if (step) {
      history.index = Math.min(Math.max(history.index + step, 0), history.lines.length);
      setLine(history.lines[history.index] ?? "");
    } else if (event.key === "Tab" && !event.shiftKey && !isPending && words.length === 1 && !line.endsWith(" ")) {
      completeWord(words[0]!);
    } else return;
    event.preventDefault();
  };
  return (
    <form
      class="command-line grow"
      onSubmit={(event) => {
        event.preventDefault();
        void submitLine();
      }}
    >
      <input
        aria-label="Command"
        placeholder="Command, or help"
        autocapitalize="off"
        autocomplete="off"
        spellcheck={false}
        enterKeyHint="go"
        value={line}
        onInput={(event) => setLine(event.currentTarget.value)}
        onKeyDown={handleKeyDown}
      />
      {line && (words.length > 0 || result?.hint) && (
        <div class="completions row" onMouseDown={(event) => event.preventDefault()}>
          {result?.hint && <code class="muted">{result.hint}</code>}
          {words.slice(0, MAX_COMPLETIONS).map((word) => (
            <button key={word} type="button" class="button" tabIndex={-1} onClick={() => completeWord(word)}>
              {word}
            </button>
          ))}
        </div>
      )}
    </form>
  );
}

function StopButton({ fight }: { fight: Fight }) {
  const state = fight.pendingPrompt.value ? "prompting" : fight.controller.value ? "running" : "idle";
  return (
    <div class="stop-slot" data-state={state}>
      <button class="button" onClick={() => fight.cancelCommand()}>
        Working… Stop
      </button>
    </div>
  );
}

export function CommandBar({ fight }: { fight: Fight }) {
  const { turn, outcome, hasStarted } = fight.overview.value;
  return (
    <footer class="command-bar">
      <ResponseView fight={fight} />
      <StopButton fight={fight} />
      <div class="command-row">
        <CommandLine fight={fight} />
        <button
          class="button large"
          title="Play this turn by its tactics"
          disabled={turn === null}
          onClick={() => void fight.runSelectionCommand("auto")}
        >
          <Icon name="dice" />
          <span>Auto turn</span>
        </button>
        <button
          class="button primary large"
          onClick={() => void (outcome === null ? fight.runSelectionCommand("next") : (isMenuOpen.value = true))}
        >
          {outcome !== null ? "Go on…" : hasStarted ? "Next turn" : "Start the fight"}
        </button>
      </div>
    </footer>
  );
}
