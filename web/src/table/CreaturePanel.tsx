import type { ActionForm, Creature } from "../engine/table-protocol";
import { IconButton } from "../ui/Icon";
import { ActionList } from "./ActionList";
import { AmountForm } from "./AmountForm";
import { formatTargets } from "./commands";
import { Conditions } from "./Conditions";
import type { Fight } from "./fight";
import { useForms } from "./useForms";

const MAX_LISTED_NAMES = 4;
/** With more actions than this, only those that take a target are shown at first. */
const MAX_PROMINENT_ACTIONS = 8;

const hasTarget = (action: ActionForm) => action.fields.some(({ input }) => input === "creature");

function listNames(creatures: Creature[]): string {
  const names = creatures.slice(0, MAX_LISTED_NAMES).map(({ name }) => name);
  return names.join(", ") + (creatures.length > names.length ? ` and ${creatures.length - names.length} more` : "");
}

/** The controls for the selected creatures, or else for the creature whose turn it is. */
export function CreaturePanel({ fight }: { fight: Fight }) {
  const { turn, groups, hasStarted, outcome } = fight.overview.value;
  const selectedIds = fight.selectedIds.value;
  const hasSelection = selectedIds.length > 0;
  const ids = hasSelection || turn === null ? selectedIds : [turn];
  const creatures = ids.flatMap((id) => fight.creatures.value.get(id) ?? []);
  const [actor, actorForms] = [fight.creatures.value.get(turn ?? ""), useForms(fight, turn)];
  const selectionForms = useForms(fight, selectedIds[0] ?? null);
  const forms = hasSelection ? selectionForms : actorForms;
  const activeGroup = groups.find((group) => turn !== null && group.includes(turn)) ?? [];
  const hasTurn = ids.every((id) => activeGroup.includes(id));
  const ownActions =
    forms?.actions.filter(({ name }) => name !== forms.damageAction && name !== forms.healAction) ?? [];
  const isProminent = (action: ActionForm) => ownActions.length <= MAX_PROMINENT_ACTIONS || hasTarget(action);
  const title = hasSelection
    ? listNames(creatures)
    : actor
      ? `Turn of ${activeGroup.length > 1 ? "the group" : actor.name}`
      : outcome === null
        ? "Ready"
        : "The fight is over";
  return (
    <section class={hasSelection ? "pane creature-panel has-selection" : "pane creature-panel"} aria-label="Controls">
      <header class="pane-heading">
        <h2 class="grow">{title}</h2>
        {hasSelection && <IconButton icon="close" label="Clear the selection" onClick={() => fight.clearSelection()} />}
      </header>
      <div key={hasSelection} class="scroll-area stack">
        {hasSelection ? (
          <AmountForm fight={fight} ids={ids} forms={forms} />
        ) : (
          <p class="muted">
            Tap a creature to hurt it, heal it or target it.
            {!hasStarted && outcome === null && " Under Fight, choose whose dice you type."}
          </p>
        )}
        {hasSelection && actor && !hasTurn && (
          <ActionList
            fight={fight}
            title={`As the target of ${actor.name}`}
            actions={actorForms?.actions.filter(hasTarget) ?? []}
            actorIds={[actor.id]}
            targetIds={ids}
          />
        )}
        {creatures.length > 0 && forms && (
          <>
            {hasTurn && (
              <ActionList
                fight={fight}
                title={`Actions of ${listNames(creatures)}`}
                actions={ownActions.filter(isProminent)}
                actorIds={ids}
              />
            )}
            <Conditions fight={fight} creatures={creatures} names={forms.conditions} />
            <ActionList
              fight={fight}
              title={hasTurn ? "More actions" : ids.length === 1 ? "Its own actions" : "Their own actions"}
              actions={ownActions.filter((action) => !hasTurn || !isProminent(action))}
              actorIds={ids}
              isCollapsed
            />
            <section class="row turn-controls" aria-label="Turn">
              {hasTurn && (
                <button class="button quiet" onClick={() => void fight.runSelectionCommand("delay")}>
                  Delay the turn
                </button>
              )}
              {!hasTurn && ids.length === 1 && actor && (
                <button class="button quiet" onClick={() => void fight.runSelectionCommand(`next ${ids[0]}`)}>
                  Skip to its turn
                </button>
              )}
              <button class="button quiet" onClick={() => void fight.runCommand(`remove ${formatTargets(ids)}`)}>
                Remove from the fight
              </button>
            </section>
            {ids.length === 1 && (
              <details>
                <summary>All stats</summary>
                <pre>{forms.details}</pre>
              </details>
            )}
          </>
        )}
      </div>
    </section>
  );
}
