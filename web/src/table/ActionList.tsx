import { useState } from "preact/hooks";
import type { ActionForm } from "../engine/table-protocol";
import { InlineCode } from "../ui/DiagnosticList";
import { Dialog } from "../ui/Dialog";
import { formatArguments, formatName, formatTargets, joinWords, type FormValues } from "./commands";
import { FieldInput } from "./FieldInput";
import type { Fight } from "./fight";

interface ActionListProps {
  fight: Fight;
  title: string;
  actions: ActionForm[];
  /** The creatures that take the action. Empty for an action of the encounter. */
  actorIds: string[];
  /** The initial value of an action's first creature field. */
  targetIds?: string[];
  /** Whether the buttons are hidden until the title is tapped. */
  isCollapsed?: boolean;
  onRun?: () => void;
}

/** A button for each action, which opens its form unless there is nothing to fill in. */
export function ActionList({ fight, title, actions, actorIds, targetIds = [], isCollapsed, onRun }: ActionListProps) {
  const [draft, setDraft] = useState<{ action: ActionForm; values: FormValues } | null>(null);
  const runAction = (action: ActionForm, values: FormValues) => {
    setDraft(null);
    onRun?.();
    const line = joinWords(formatTargets(actorIds), action.name, formatArguments(action.fields, values));
    void fight.runSelectionCommand(line);
  };
  const chooseAction = (action: ActionForm) => {
    const targetField = action.fields.find(({ input }) => input === "creature");
    const values = targetField ? { [targetField.name]: formatTargets(targetIds) } : {};
    if (action.fields.every(({ name }) => values[name])) runAction(action, values);
    else setDraft({ action, values });
  };
  if (actions.length === 0) return null;
  const buttons = (
    <div class="row">
      {actions.map((action) => (
        <button key={action.name} class="button" title={action.doc ?? undefined} onClick={() => chooseAction(action)}>
          {formatName(action.name)}
        </button>
      ))}
    </div>
  );
  return (
    <section class="action-list" aria-label={title}>
      {isCollapsed ? (
        <details>
          <summary>{title}</summary>
          {buttons}
        </details>
      ) : (
        <>
          <h3>{title}</h3>
          {buttons}
        </>
      )}

      {draft && (
        <Dialog title={formatName(draft.action.name)} onClose={() => setDraft(null)}>
          <form
            class="stack"
            onSubmit={(event) => {
              event.preventDefault();
              runAction(draft.action, draft.values);
            }}
          >
            {draft.action.doc && (
              <p class="muted">
                <InlineCode text={draft.action.doc} />
              </p>
            )}
            {draft.action.fields.map((field) => (
              <FieldInput
                key={field.name}
                fight={fight}
                field={field}
                value={draft.values[field.name] ?? ""}
                onChange={(value) => setDraft({ ...draft, values: { ...draft.values, [field.name]: value } })}
              />
            ))}
            <button class="button primary large">Do it</button>
          </form>
        </Dialog>
      )}
    </section>
  );
}
