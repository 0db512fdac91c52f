import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Prompt } from "../engine/table-protocol";
import { InlineCode } from "../ui/DiagnosticList";
import { Dialog } from "../ui/Dialog";
import { formatName, formatTargets } from "./commands";
import { CreatureChoices } from "./FieldInput";
import type { Fight, Reply } from "./fight";
import { Keypad } from "./Keypad";
import { Narration } from "./Narration";

/** The number of narration lines shown before the question. */
const CONTEXT_LINE_COUNT = 4;
/** More options than this are typed. */
const MAX_OPTION_BUTTONS = 40;

interface ReplyProps {
  fight: Fight;
  prompt: Prompt;
  sendReply: (reply: Reply) => void;
}

function TypedReply({ prompt, sendReply }: ReplyProps) {
  const [text, setText] = useState("");
  const inputRef = useRef<HTMLInputElement>(null);
  // The microtask runs after the dialog has opened, which moves the focus.
  useLayoutEffect(() => queueMicrotask(() => inputRef.current?.focus()), [prompt]);
  // Cleared now, and not at the next prompt, so that digits typed in between are kept.
  const submitReply = (reply: Reply) => {
    setText("");
    sendReply(reply);
  };
  const [isRoll, hasKeypad] = [prompt.type === "roll", prompt.type !== "argument"];
  return (
    <form
      class={hasKeypad ? "amount-form" : "stack"}
      onSubmit={(event) => {
        event.preventDefault();
        submitReply({ text });
      }}
    >
      <input
        ref={inputRef}
        class="amount"
        aria-label="Reply"
        inputMode={hasKeypad ? "none" : "text"}
        autocomplete="off"
        placeholder={prompt.default ?? undefined}
        value={text}
        onInput={(event) => setText(event.currentTarget.value)}
      />
      {hasKeypad && (
        <Keypad value={text} extraKey={prompt.faces ? ["Space", " "] : ["−", text ? "" : "-"]} onChange={setText} />
      )}
      <button class="button primary large">
        {!isRoll ? "OK" : !text ? "Roll for me" : prompt.faces ? "OK" : "Total"}
      </button>
      {isRoll &&
        (text && !prompt.faces ? (
          <button type="button" class="button large" onClick={() => submitReply({ text: `${text}+` })}>
            Add modifier
          </button>
        ) : (
          <button type="button" class="button large" onClick={() => submitReply({ text, skipsSimilar: true })}>
            Roll the rest
          </button>
        ))}
    </form>
  );
}

function OptionReply({ fight, prompt, sendReply }: ReplyProps) {
  const defaultRef = useRef<HTMLButtonElement>(null);
  useLayoutEffect(() => queueMicrotask(() => defaultRef.current?.focus()), [prompt]);
  return (
    <div class="row">
      {prompt.options.map((option) => (
        <button
          key={option}
          ref={option === prompt.default ? defaultRef : undefined}
          class={option === prompt.default ? "button large primary" : "button large"}
          onClick={() => sendReply({ text: option })}
        >
          {fight.creatures.value.get(option)?.name ?? formatName(option)}
        </button>
      ))}
    </div>
  );
}

function SelectionReply({ fight, prompt, sendReply }: ReplyProps) {
  const [ids, setIds] = useState<string[]>([]);
  useLayoutEffect(() => setIds(prompt.defaultIds ?? []), [prompt]);
  return (
    <>
      <CreatureChoices fight={fight} label="Creatures" ids={prompt.options} value={ids} onChange={setIds} />
      <button class="button primary large" onClick={() => sendReply({ text: formatTargets(ids) || "none" })}>
        OK
      </button>
    </>
  );
}

/** Asks for the roll, the answer or the argument that the running command needs. Closing it cancels the command. */
export function PromptDialog({ fight }: { fight: Fight }) {
  const pending = fight.pendingPrompt.value;
  if (!pending) return null;
  const { prompt } = pending;
  const hasButtons = prompt.options.length > 0 && prompt.options.length <= MAX_OPTION_BUTTONS;
  const ReplyForm = prompt.type === "creatures" ? SelectionReply : hasButtons ? OptionReply : TypedReply;
  return (
    <Dialog title={prompt.type === "roll" ? "Roll the dice" : "Question"} onClose={() => fight.cancelCommand()}>
      <div class="prompt-context report">
        <Narration lines={prompt.lines.slice(-CONTEXT_LINE_COUNT)} />
      </div>
      <p class="prompt-text" role="status">
        {prompt.text}
      </p>
      {prompt.error && (
        <p class="prompt-error" role="alert">
          <InlineCode text={prompt.error} />
        </p>
      )}
      <ReplyForm fight={fight} {...pending} />
      {prompt.type === "answer" && (
        <button class="button quiet" onClick={() => pending.sendReply({ text: "", skipsSimilar: true })}>
          Take the default for this question and the rest
        </button>
      )}
    </Dialog>
  );
}
