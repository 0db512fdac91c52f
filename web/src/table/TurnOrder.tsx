import { useEffect, useMemo, useRef, useState } from "preact/hooks";
import type { Creature, FieldSummary, Pool } from "../engine/table-protocol";
import { formatName } from "./commands";
import type { Fight } from "./fight";
import { PoolBar } from "./PoolBar";

/** The number of side colors in `map.css`. */
const SIDE_COLOR_COUNT = 4;

export const getSideClass = (sides: string[], side: string) => `side-${sides.indexOf(side) % SIDE_COLOR_COUNT}`;
export const isAdditiveClick = (event: MouseEvent) => event.shiftKey || event.ctrlKey || event.metaKey;

function PoolFigures({ pool }: { pool: Pool }) {
  return (
    <span class="pool-figures">
      <strong>{pool.now}</strong>/{pool.max} {formatName(pool.name)}
    </span>
  );
}

/** Shows `flags` and the active thresholds as badges, then the steps, the `pools` and the stats as text. */
function Details({ fields, pools, flags }: { fields: FieldSummary; pools: Pool[]; flags: string[] }) {
  const figures = [...pools.map(({ name, now, max }) => `${now}/${max} ${formatName(name)}`), ...fields.stats];
  return (
    <span class="creature-details">
      {fields.steps.map((text) => (
        <span key={text} class="steps">
          {text}
        </span>
      ))}
      {[...fields.thresholds, ...flags].map((text) => (
        <span key={text} class="badge warning">
          {text}
        </span>
      ))}
      {figures.length > 0 && <span>{figures.join(" · ")}</span>}
    </span>
  );
}

interface CreatureButtonProps {
  fight: Fight;
  creature: Creature;
  /** Null for a member of a group, which is drawn compactly. */
  initiative: string | null;
  hasTurn: boolean;
  isSelected: boolean;
}

function CreatureButton({ fight, creature, initiative, hasTurn, isSelected }: CreatureButtonProps) {
  const {
    id,
    name,
    isOut,
    pools: [mainPool, ...otherPools],
  } = creature;
  const flags = [...Object.values(creature.conditions), ...(creature.isDelayed ? ["delayed"] : [])];
  const isCompact = initiative === null;
  const shortName = isCompact && name.endsWith(` ${creature.copyNumber}`) ? String(creature.copyNumber) : name;
  return (
    <button
      class={`creature ${isCompact ? "compact" : ""} ${isOut ? "out" : ""}`}
      data-id={id}
      aria-pressed={isSelected}
      aria-current={hasTurn}
      onClick={(event) => fight.selectCreature(id, isAdditiveClick(event))}
    >
      {!isCompact && <span class="initiative">{initiative}</span>}
      <span class="creature-name">
        <span class="visually-hidden">{name.slice(0, -shortName.length)}</span>
        {shortName}
      </span>{" "}
      {isOut ? <span class="pool-figures">out</span> : mainPool && <PoolFigures pool={mainPool} />}
      {!isOut && mainPool && <PoolBar pool={mainPool} />}
      {!isOut && <Details fields={creature} pools={otherPools} flags={flags} />}
    </button>
  );
}

/** Preact skips a component whose virtual node is unchanged. */
function MemoizedCreatureButton(props: CreatureButtonProps) {
  return useMemo(() => <CreatureButton {...props} />, Object.values(props));
}

function GroupHeading({ fight, members, initiative }: { fight: Fight; members: Creature[]; initiative: string }) {
  const standingIds = members.filter(({ isOut }) => !isOut).map(({ id }) => id);
  const name = members[0]?.name.replace(/ \d+$/, "");
  const selectMembers = () => {
    const retainedIds = fight.isMultiSelect.peek() ? fight.selectedIds.peek() : [];
    fight.selectedIds.value = [...new Set([...retainedIds, ...standingIds])];
  };
  return (
    <div class="group-heading">
      <span class="initiative">{initiative}</span>
      <span class="creature-name">{name}</span>
      <span class="muted grow">
        {standingIds.length} of {members.length} left
      </span>
      <button
        class="button quiet"
        aria-label={`Select all: ${name}`}
        disabled={standingIds.length === 0}
        onClick={selectMembers}
      >
        Select all
      </button>
    </div>
  );
}

export function TurnOrder({ fight }: { fight: Fight }) {
  const { groups, turn, sides, hasStarted, encounter, progress } = fight.overview.value;
  const [creatures, selectedIds] = [fight.creatures.value, new Set(fight.selectedIds.value)];
  const listRef = useRef<HTMLOListElement>(null);
  useEffect(() => listRef.current?.querySelector("[aria-current=true]")?.scrollIntoView({ block: "nearest" }), [turn]);
  const lastSelectedId = fight.selectedIds.value.at(-1);
  // On a phone, the controls open over part of the list.
  useEffect(() => {
    if (selectedIds.size === 1)
      listRef.current?.querySelector("[aria-pressed=true]")?.scrollIntoView({ block: "nearest" });
  }, [lastSelectedId]);
  const hasInitiative = hasStarted && [...creatures.values()].some(({ initiative }) => initiative !== 0);
  const [showsOutCopies, setShowsOutCopies] = useState(false);
  const isOutCopy = ({ id, isOut, copyNumber }: Creature) => isOut && copyNumber > 0 && id !== turn;
  const outCopyCount = [...creatures.values()].filter(isOutCopy).length;
  const renderGroup = (ids: string[]) => {
    const members = ids.flatMap((id) => creatures.get(id) ?? []);
    const visibleMembers = members.filter((member) => showsOutCopies || !isOutCopy(member));
    const [first] = members;
    if (!first || visibleMembers.length === 0) return null;
    const [initiative, isGroup] = [hasInitiative ? String(first.initiative) : "", members.length > 1];
    const buttons = visibleMembers.map((creature) => (
      <MemoizedCreatureButton
        key={creature.id}
        fight={fight}
        creature={creature}
        initiative={isGroup ? null : initiative}
        hasTurn={creature.id === turn}
        isSelected={selectedIds.has(creature.id)}
      />
    ));
    return (
      <li
        key={first.id}
        class={`${getSideClass(sides, first.side)} ${turn !== null && ids.includes(turn) ? "has-turn" : ""}`}
      >
        {isGroup && <GroupHeading fight={fight} members={members} initiative={initiative} />}
        {isGroup ? <div class="group-members">{buttons}</div> : buttons}
      </li>
    );
  };
  return (
    <section class="pane turn-order" aria-label="Turn order">
      <header class="pane-heading">
        <h2 class="progress grow" aria-live="polite">
          {progress.at(-1)}
        </h2>
        <button
          class="button quiet"
          aria-pressed={fight.isMultiSelect.value}
          onClick={() => (fight.isMultiSelect.value = !fight.isMultiSelect.value)}
        >
          Select several
        </button>
      </header>
      <Details fields={encounter} pools={encounter.pools} flags={[]} />
      {groups.length === 0 && <p class="empty-state">The creatures arrive when the fight starts.</p>}
      <ol ref={listRef}>{groups.map(renderGroup)}</ol>
      {outCopyCount > 0 && (
        <button class="button quiet muted" onClick={() => setShowsOutCopies(!showsOutCopies)}>
          {showsOutCopies ? "Hide" : "Show"} {outCopyCount} out of the fight
        </button>
      )}
    </section>
  );
}
