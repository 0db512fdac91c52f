const DIGITS = ["7", "8", "9", "4", "5", "6", "1", "2", "3"];

/** Digits for a touch screen, whose own keyboard would cover the fight. `extraKey` is a label and the text it types. */
export function Keypad(props: { value: string; extraKey: [string, string]; onChange: (value: string) => void }) {
  const { value, extraKey, onChange } = props;
  const keys: [string, string][] = [...DIGITS.map((digit): [string, string] => [digit, digit]), extraKey, ["0", "0"]];
  return (
    // The field keeps the focus, and a keyboard types into it directly.
    <div class="keypad" role="group" aria-label="Keypad" onMouseDown={(event) => event.preventDefault()}>
      {keys.map(([label, text]) => (
        <button key={label} type="button" tabIndex={-1} onClick={() => onChange(value + text)}>
          {label}
        </button>
      ))}
      <button type="button" tabIndex={-1} aria-label="Backspace" onClick={() => onChange(value.slice(0, -1))}>
        ⌫
      </button>
    </div>
  );
}
