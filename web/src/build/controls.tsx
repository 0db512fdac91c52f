/** Form controls whose value is stored in the rules text. */
import { createContext } from "preact";
import { useContext, useEffect, useState } from "preact/hooks";
import type { Outline } from "../engine/builder-protocol";
import type { EngineError } from "../engine/protocol";
import { engine } from "../state/engine";
import { toEngineError, useStream } from "../state/request";
import { IconButton } from "../ui/Icon";
import { BESTIARY, parseInteger } from "./conventions";
import { runCommand, type Command } from "./transaction";

/** Whether the values on screen reflect every submitted edit. */
export const IsSettledContext = createContext(true);

/** Returns the value last passed to the setter until the screen has settled, and `value` otherwise. */
export function useOptimisticValue<Value>(value: Value, onChange: (value: Value) => void) {
  const isSettled = useContext(IsSettledContext);
  const [draft, setDraft] = useState<{ value: Value } | null>(null);
  useEffect(() => {
    if (isSettled) setDraft((current) => (current === draft ? null : current));
  }, [isSettled, draft]);
  const setValue = (newValue: Value) => {
    setDraft({ value: newValue });
    onChange(newValue);
  };
  return [draft && !isSettled ? draft.value : value, setValue] as const;
}

interface TextInputProps {
  label: string;
  value: string;
  class?: string;
  inputMode?: "numeric";
  describedBy?: string;
  onCommit: (text: string) => void;
  onKeyDown?: (key: string, text: string) => boolean;
}

/** A text field that commits on Enter or blur. `onKeyDown` returns whether it handled the key. */
export function TextInput({ label, value, describedBy, onCommit, onKeyDown, ...attributes }: TextInputProps) {
  const [typedText, setTypedText] = useState<string | null>(null);
  return (
    <input
      {...attributes}
      type="text"
      autocomplete="off"
      aria-label={label}
      aria-describedby={describedBy}
      value={typedText ?? value}
      onInput={(event) => setTypedText(event.currentTarget.value)}
      onChange={(event) => {
        const text = event.currentTarget.value.trim();
        setTypedText(null);
        if (text !== "" && text !== value) onCommit(text);
      }}
      onKeyDown={(event) => {
        if (!onKeyDown?.(event.key, event.currentTarget.value)) return;
        event.preventDefault();
        setTypedText(null);
      }}
    />
  );
}

interface StepperProps {
  label: string;
  value: number;
  min: number;
  max: number;
  onChange: (value: number) => void;
}

/** An integer field between a decrement and an increment button. */
export function Stepper({ label, min, max, ...props }: StepperProps) {
  const [value, setValue] = useOptimisticValue(props.value, props.onChange);
  const setClampedValue = (newValue: number) => {
    const clampedValue = Math.min(Math.max(newValue, min), max);
    if (clampedValue !== value) setValue(clampedValue);
  };
  return (
    <span class="stepper">
      <IconButton icon="minus" label={`Decrease ${label}`} onClick={() => setClampedValue(value - 1)} />
      <TextInput
        label={label}
        inputMode="numeric"
        value={String(value)}
        onCommit={(text) => setClampedValue(parseInteger(text) ?? value)}
        onKeyDown={(key, text) => {
          const step = { ArrowUp: 1, ArrowDown: -1 }[key];
          if (step) setClampedValue((parseInteger(text) ?? value) + step);
          return step !== undefined;
        }}
      />
      <IconButton icon="plus" label={`Increase ${label}`} onClick={() => setClampedValue(value + 1)} />
    </span>
  );
}

interface SelectProps {
  label: string;
  value: string;
  /** Pairs of a value and its label. */
  options: (readonly [string, string])[];
  describedBy?: string;
  onChange: (value: string) => void;
}

export function Select({ label, options, describedBy, ...props }: SelectProps) {
  const [value, setValue] = useOptimisticValue(props.value, props.onChange);
  return (
    <select
      aria-label={label}
      aria-describedby={describedBy}
      value={value}
      onChange={(event) => setValue(event.currentTarget.value)}
    >
      {options.map(([optionValue, optionLabel]) => (
        <option key={optionValue} value={optionValue}>
          {optionLabel}
        </option>
      ))}
    </select>
  );
}

/** Runs the command of a dialog's form, and keeps its error for display in the dialog. */
export function useSubmission() {
  const [state, setState] = useState<{ isRunning: boolean; error?: EngineError }>({ isRunning: false });
  function submitForm<Result>(command: Command<Result>, onSuccess: (result: Result) => void): void {
    if (state.isRunning) return;
    setState({ isRunning: true });
    runCommand(command).then(
      (result) => {
        setState({ isRunning: false });
        onSuccess(result);
      },
      (error: unknown) => setState({ isRunning: false, error: toEngineError(error) }),
    );
  }
  return { ...state, submitForm };
}

let cachedLibrary: Outline | undefined;

async function* loadLibrary(): AsyncIterable<Outline> {
  const project = { files: { "library.hrd": `use ${BESTIARY}` }, main: "library.hrd" };
  yield (cachedLibrary ??= await engine.request("outline", { project }));
}

/** Returns the outline of the bestiary, which includes the classes, or null while it loads. */
export function useLibrary(): Outline | null {
  return useStream({}, loadLibrary).result ?? cachedLibrary ?? null;
}
