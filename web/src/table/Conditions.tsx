import { useState } from "preact/hooks";
import type { Creature } from "../engine/table-protocol";
import { Dialog } from "../ui/Dialog";
import { Icon } from "../ui/Icon";
import { formatName, formatTargets, joinWords } from "./commands";
import type { Fight } from "./fight";

function ConditionDialog(props: { names: string[]; onChoose: (text: string) => void; onClose: () => void }) {
  const [count, setCount] = useState("");
  const [unit, setUnit] = useState("rounds");
  return (
    <Dialog title="Add a condition" onClose={props.onClose}>
      <div class="row duration">
        <label class="field">
          <span>Lasts for</span>
          <input
            inputMode="numeric"
            placeholder="No limit"
            size={8}
            value={count}
            onInput={(event) => setCount(event.currentTarget.value)}
          />
        </label>
        <select aria-label="Unit" value={unit} onChange={(event) => setUnit(event.currentTarget.value)}>
          <option>rounds</option>
          <option>turns</option>
        </select>
      </div>
      <div class="row">
        {props.names.toSorted().map((name) => (
          <button
            key={name}
            class="button"
            autofocus={name === props.names.toSorted()[0]}
            onClick={() => props.onChoose(joinWords(name, count.trim() && `${count} ${unit}`))}
          >
            {formatName(name)}
          </button>
        ))}
      </div>
    </Dialog>
  );
}

/** The conditions that any of `creatures` has, and a dialog that offers `names`. */
export function Conditions({ fight, creatures, names }: { fight: Fight; creatures: Creature[]; names: string[] }) {
  const [isDialogOpen, setIsDialogOpen] = useState(false);
  const heldNames = [...new Set(creatures.flatMap(({ conditions }) => Object.keys(conditions)))];
  const loseCondition = (name: string) => {
    const holderIds = creatures.filter(({ conditions }) => Object.hasOwn(conditions, name)).map(({ id }) => id);
    void fight.runCommand(`${formatTargets(holderIds)} lose ${name}`);
  };
  const gainCondition = (text: string) => {
    setIsDialogOpen(false);
    void fight.runSelectionCommand(`${formatTargets(creatures.map(({ id }) => id))} gain ${text}`);
  };
  if (names.length === 0) return null;
  return (
    <section class="row" aria-label="Conditions">
      {heldNames.map((name) => (
        <button
          key={name}
          class="button condition"
          aria-label={`Remove ${formatName(name)}`}
          onClick={() => loseCondition(name)}
        >
          {formatName(name)}
          <Icon name="close" />
        </button>
      ))}
      <button class="button" onClick={() => setIsDialogOpen(true)}>
        <Icon name="plus" />
        Condition
      </button>
      {isDialogOpen && (
        <ConditionDialog names={names} onChoose={gainCondition} onClose={() => setIsDialogOpen(false)} />
      )}
    </section>
  );
}
