import { useState } from "preact/hooks";
import type { Creature, Outline } from "../engine/builder-protocol";
import { DiagnosticList } from "../ui/DiagnosticList";
import { Dialog } from "../ui/Dialog";
import { addMonsters, type Destination } from "./commands";
import { Select, Stepper, useLibrary, useSubmission } from "./controls";
import {
  acceptsLibraries,
  BESTIARY,
  findHordeRuleset,
  findStat,
  formatLabel,
  formatStatLine,
  getChallenge,
  HORDE_RULESETS,
  isHero,
  isHorde,
  MAX_COUNT,
} from "./conventions";
import { StatBlockForm } from "./StatBlockForm";

const MAX_VISIBLE_COUNT = 200;
const DIALOG_TITLES = { group: "Add monsters", newWave: "Add a wave", newFight: "Add a fight" };

const isFromBestiary = ({ file, isBundled }: Creature) => isBundled && file?.startsWith(BESTIARY) === true;
const getType = (creature: Creature) => findStat(creature, "creature_type")?.value;

function parseChallenge(text: string): number {
  const [numerator, denominator = 1] = text.split("/").map(Number);
  return (numerator ?? 0) / denominator;
}

/** Lists the project's own monsters, then the bestiary's, or if it cannot use the bestiary, those of its rulesets. */
function listMonsters(outline: Outline, library: Outline | null): Creature[] {
  const inScope = outline.creatures.filter((creature) => !isHero(outline, creature) && !creature.source);
  const own = inScope.filter(({ isBundled }) => !isBundled);
  const bundled = acceptsLibraries(outline)
    ? (library?.creatures.filter(isFromBestiary) ?? [])
    : inScope.filter(({ isBundled }) => isBundled);
  const unshadowed = bundled.filter(({ name }) => !own.some((creature) => creature.name === name));
  return [...own, ...unshadowed.sort((first, second) => first.name.localeCompare(second.name))];
}

function matchesQuery(creature: Creature, query: string): boolean {
  const text = `${creature.label} ${formatLabel(creature.name)} ${getType(creature) ?? ""}`.toLowerCase();
  const words = query.toLowerCase().split(/\s+/);
  return words.every((word) => word === "cr" || word === getChallenge(creature) || text.includes(word));
}

function listDistinctValues(values: (string | undefined)[]): string[] {
  return [...new Set(values.filter((value) => value !== undefined))];
}

interface MonsterDialogProps {
  outline: Outline;
  destination: Destination;
  onClose: () => void;
}

export function MonsterDialog({ outline, destination, onClose }: MonsterDialogProps) {
  const library = useLibrary();
  const [filter, setFilter] = useState({ query: "", type: "", challenge: "" });
  const [selectedName, setSelectedName] = useState<string>();
  const [count, setCount] = useState(1);
  const [isHordeChecked, setIsHordeChecked] = useState(false);
  const [isPasting, setIsPasting] = useState(false);
  const { submitForm, isRunning, error } = useSubmission();

  const monsters = listMonsters(outline, library);
  const matches = monsters.filter(
    (creature) =>
      matchesQuery(creature, filter.query) &&
      [getType(creature), ""].includes(filter.type) &&
      [getChallenge(creature), ""].includes(filter.challenge),
  );
  const selected =
    matches.find(({ name }) => name === selectedName) ??
    matches.find(({ name }) => formatLabel(name).toLowerCase() === filter.query.trim().toLowerCase()) ??
    (matches.length === 1 ? matches[0] : undefined);
  const hordeRuleset = findHordeRuleset(outline) ?? (acceptsLibraries(outline) ? HORDE_RULESETS[0] : undefined);
  const canFormHorde = hordeRuleset !== undefined && !(selected && isHorde(outline, selected));
  const types = listDistinctValues(monsters.map(getType)).sort();
  const challenges = listDistinctValues(monsters.map(getChallenge));
  challenges.sort((first, second) => parseChallenge(first) - parseChallenge(second));

  function submitMonsters(event: Event): void {
    event.preventDefault();
    if (!selected) return;
    const command = addMonsters(destination, {
      name: selected.name,
      count,
      hordeRuleset: canFormHorde && isHordeChecked ? hordeRuleset : undefined,
      library: isFromBestiary(selected) ? BESTIARY : undefined,
    });
    submitForm(command, onClose);
  }

  if (isPasting) {
    const selectImported = (name: string | undefined) => {
      setFilter({ query: "", type: "", challenge: "" });
      setSelectedName(name);
      setIsPasting(false);
    };
    return (
      <Dialog title="Paste a stat block" onClose={onClose}>
        <StatBlockForm onImport={selectImported} onCancel={() => setIsPasting(false)} />
      </Dialog>
    );
  }
  return (
    <Dialog title={DIALOG_TITLES[destination.type]} onClose={onClose}>
      <form class="stack" onSubmit={submitMonsters}>
        <div class="monster-filters">
          <input
            type="search"
            autofocus
            aria-label="Search monsters"
            placeholder="Search by name or type"
            value={filter.query}
            onInput={(event) => setFilter({ ...filter, query: event.currentTarget.value })}
          />
          <Select
            label="Type"
            value={filter.type}
            options={[["", "Any type"], ...types.map((type) => [type, formatLabel(type)] as const)]}
            onChange={(type) => setFilter({ ...filter, type })}
          />
          <Select
            label="Challenge rating"
            value={filter.challenge}
            options={[["", "Any CR"], ...challenges.map((challenge) => [challenge, `CR ${challenge}`] as const)]}
            onChange={(challenge) => setFilter({ ...filter, challenge })}
          />
        </div>
        <div class="monster-list" role="radiogroup" aria-label="Monsters">
          {matches.slice(0, MAX_VISIBLE_COUNT).map((creature) => (
            <label key={creature.name}>
              <input
                type="radio"
                name="monster"
                checked={creature === selected}
                onChange={() => setSelectedName(creature.name)}
              />
              <span class="grow">
                <strong>{formatLabel(creature.label)}</strong> {!creature.isBundled && <span class="badge">Yours</span>}{" "}
                <span class="muted">{formatStatLine(creature)}</span>
                {creature === selected && creature.doc && <span class="muted">{creature.doc}</span>}
              </span>
            </label>
          ))}
          {matches.length > MAX_VISIBLE_COUNT && <p class="empty-state">Search to see the rest.</p>}
          {matches.length === 0 && <p class="empty-state">{library ? "No monster matches." : "Loading…"}</p>}
        </div>
        <p class="muted">
          Not here?{" "}
          <button type="button" class="link-button" onClick={() => setIsPasting(true)}>
            Paste a stat block
          </button>
        </p>
        {selected && isFromBestiary(selected) && !outline.files.includes("dnd5e") && outline.encounters.length > 0 && (
          <p class="muted">The bestiary brings the D&D 5e combat rules into every fight of this file.</p>
        )}
        <div role="alert">{error && <DiagnosticList diagnostics={error.diagnostics} />}</div>
        <div class="row monster-options">
          <span class="labeled-control">
            <span aria-hidden="true">How many</span>
            <Stepper label="How many" value={count} min={1} max={MAX_COUNT} onChange={setCount} />
          </span>
          {canFormHorde && (
            <label class="labeled-control" title={hordeRuleset.title}>
              <input
                type="checkbox"
                checked={isHordeChecked}
                onChange={(event) => setIsHordeChecked(event.currentTarget.checked)}
              />
              As one horde
            </label>
          )}
          <button class="button primary" aria-disabled={isRunning} disabled={!selected}>
            {selected ? `Add ${count} × ${formatLabel(selected.label).toLowerCase()}` : "Pick a monster"}
          </button>
        </div>
      </form>
    </Dialog>
  );
}
