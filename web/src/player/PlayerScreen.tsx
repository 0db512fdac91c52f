import type { Signal } from "@preact/signals";
import { useEffect, useRef } from "preact/hooks";
import type { PlayerCreature, PlayerView } from "../engine/table-protocol";
import { abbreviateName, BattleMap, createStackCounter, getFigureStyle } from "../table/BattleMap";
import { formatName } from "../table/commands";
import { PoolBar } from "../table/PoolBar";
import { IconButton } from "../ui/Icon";

const MAX_SINGLE_COLUMN_ROWS = 9;
const OUTCOME_HEADINGS = { victory: "Victory", defeat: "Defeat", ended: "The fight is over" };

const getBaseName = ({ name }: PlayerCreature) => name.replace(/ \d+$/, "");

/** The view names no sides. If `creatures` include no party, individuals differ in color from numbered copies. */
function getSideClass(creature: PlayerCreature, creatures: PlayerCreature[]): string {
  if (creatures.some(({ party }) => party)) return creature.party ? "side-0" : "side-1";
  return getBaseName(creature) === creature.name ? "side-2" : "side-1";
}

/** Groups consecutive foes whose names differ only in their numbers. */
function groupCopies(creatures: PlayerCreature[]): PlayerCreature[][] {
  const groups: PlayerCreature[][] = [];
  for (const creature of creatures) {
    const last = groups.at(-1);
    if (last?.[0] && !last[0].party && !creature.party && getBaseName(last[0]) === getBaseName(creature))
      last.push(creature);
    else groups.push([creature]);
  }
  return groups;
}

function CreatureRow({ creature }: { creature: PlayerCreature }) {
  const {
    name,
    health,
    conditions,
    pools: [pool],
  } = creature;
  return (
    <>
      <span class={`player-name ${health}`}>{formatName(name)}</span>
      {conditions.map((condition) => (
        <span key={condition} class="player-condition">
          {formatName(condition)}
        </span>
      ))}
      {pool && health !== "down" ? (
        <span class="player-pool">
          {pool.now}/{pool.max} {formatName(pool.name)}
          <PoolBar pool={pool} />
        </span>
      ) : (
        <span class={`health ${health}`}>{health}</span>
      )}
    </>
  );
}

function GroupRow({ members }: { members: PlayerCreature[] }) {
  const baseName = getBaseName(members[0]!);
  const countMembers = (health: string) => members.filter((member) => member.health === health).length;
  return (
    <>
      <span class="player-name">{formatName(baseName)}</span>
      <span class="health">
        {["unhurt", "hurt", "down"].filter(countMembers).map((health) => (
          <span key={health} class={health}>
            {countMembers(health)} {health}{" "}
          </span>
        ))}
      </span>
      <span class="player-members">
        {members
          .filter(({ health }) => health !== "down")
          .map(({ name, health, has_turn }) => (
            <span key={name} class={health} aria-current={has_turn}>
              {name.slice(baseName.length).trim() || name}
              <span class="visually-hidden"> {health}</span>
            </span>
          ))}
      </span>
    </>
  );
}

function PlayerMap({ lines, creatures }: { lines: string[]; creatures: PlayerCreature[] }) {
  const figures = creatures.flatMap(({ square, ...rest }) => (square ? [{ ...rest, square }] : []));
  const countStacked = createStackCounter();
  return (
    <section class="player-map" aria-label="Map">
      <BattleMap lines={lines}>
        {figures.map((figure) => (
          <span
            class={`figure ${getSideClass(figure, creatures)}`}
            style={getFigureStyle(figure.square, countStacked(figure.square))}
            role="img"
            aria-label={`${figure.name}, column ${figure.square.x}, row ${figure.square.y}`}
            aria-current={figure.has_turn}
          >
            {abbreviateName(figure.name)}
          </span>
        ))}
      </BattleMap>
    </section>
  );
}

function switchTheme(): void {
  const { dataset } = document.documentElement;
  const isDark = dataset.theme ? dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  dataset.theme = isDark ? "light" : "dark";
}

function toggleFullScreen(): void {
  void (document.fullscreenElement ? document.exitFullscreen() : document.documentElement.requestFullscreen());
}

export function PlayerScreen(props: { view: Signal<PlayerView | null> }) {
  const view = props.view.value;
  const listRef = useRef<HTMLOListElement>(null);
  useEffect(() => listRef.current?.querySelector("[aria-current=true]")?.scrollIntoView({ block: "center" }), [view]);
  const creatures = view?.creatures ?? [];
  const groups = groupCopies(creatures);
  const heading = !view
    ? "Waiting for the game master…"
    : view.outcome
      ? OUTCOME_HEADINGS[view.outcome]
      : view.round > 0
        ? `Round ${view.round}`
        : "Get ready";
  return (
    <main
      class={`player-screen ${view?.map ? "with-map" : groups.length > MAX_SINGLE_COLUMN_ROWS ? "two-columns" : ""}`}
    >
      <header class="row">
        <h1 class="grow" aria-live="polite">
          {heading}
        </h1>
        <IconButton icon="theme" label="Switch between light and dark" onClick={switchTheme} />
        {document.fullscreenEnabled && <IconButton icon="screen" label="Full screen" onClick={toggleFullScreen} />}
      </header>
      <ol ref={listRef} aria-label="Turn order" tabIndex={0} style={{ "--row-count": Math.ceil(groups.length / 2) }}>
        {groups.map((members) => (
          <li class={getSideClass(members[0]!, creatures)} aria-current={members.some((member) => member.has_turn)}>
            {members.length > 1 ? <GroupRow members={members} /> : <CreatureRow creature={members[0]!} />}
          </li>
        ))}
      </ol>
      {view?.map && <PlayerMap lines={view.map.terrain} creatures={view.creatures} />}
    </main>
  );
}
