/**
 * The Build screen's commands. Each reads a current outline, because the one on screen may be stale. An outline
 * after an edit costs a check of all the rules, so a command reuses its first where it can.
 */
import type {
  Edit,
  Encounter,
  FieldValue,
  GroupAddress,
  MemberAddress,
  NewMember,
  Outline,
  StatBlockImport,
  Step,
} from "../engine/builder-protocol";
import {
  findCreature,
  findHordeRuleset,
  GAME_LIBRARIES,
  HERO_KIND,
  HORDE_COUNT_STAT,
  HORDE_RULESETS,
  MONSTER_SIDE,
  PARTY_SIDE,
  REST_ACTIONS,
  type HordeRuleset,
} from "./conventions";
import type { Command, Transaction } from "./transaction";

const DEFAULT_ADVENTURE_TITLE = "The adventure";

/** Returns the first of `formatCandidate(1)`, `formatCandidate(2)`, … that is not in `usedNames`. */
function makeUniqueName(usedNames: string[], formatCandidate: (number: number) => string): string {
  let number = 1;
  while (usedNames.includes(formatCandidate(number))) number++;
  return formatCandidate(number);
}

const listTitles = (outline: Outline) => [...outline.encounters, ...outline.adventures].map(({ title }) => title);

/** Returns the first side of the first fight, unless that fight has only monsters so far. */
export function findParty(outline: Outline) {
  const side = outline.encounters[0]?.sides[0];
  return side?.name === MONSTER_SIDE ? undefined : side;
}

/** Returns whether `fight` has the party as its first side. If there is no party, returns whether it lacks one too. */
export function hasSharedParty(outline: Outline, fight: Encounter): boolean {
  const party = findParty(outline);
  if (!party) return fight.sides.every(({ name }) => name === MONSTER_SIDE);
  return JSON.stringify(fight.sides[0]) === JSON.stringify(party);
}

async function addCreature(
  transaction: Transaction,
  outline: Outline,
  edit: Edit & { type: "addCreature" },
): Promise<string> {
  const { creatures, rosters, params } = outline;
  const ownNames = [...creatures.filter(({ isBundled }) => !isBundled), ...rosters].map(({ name }) => name);
  const reservedNames = [...ownNames, ...params, edit.template, edit.source ?? ""];
  const [identifier = ""] = await transaction.applyEdits([edit], reservedNames);
  return identifier;
}

/** Adds a fight with the party, at the end of the adventure. A file with one fight gets an adventure. */
async function addFight(transaction: Transaction, outline: Outline): Promise<string> {
  const { encounters, adventures } = outline;
  const title = makeUniqueName(listTitles(outline), (number) => `Fight ${encounters.length + number}`);
  const party = findParty(outline);
  const edits: Edit[] = [{ type: "addEncounter", title }];
  for (const { name, count } of party?.members ?? []) {
    const member = { name: count === null ? name : `${count} of ${name}` };
    edits.push({ type: "addMember", encounter: title, side: party?.name ?? PARTY_SIDE, isFirstSide: true, member });
  }
  await transaction.applyEdits(edits);
  const [adventure] = adventures;
  if (adventure) {
    const step = { type: "fight", title } as const;
    await transaction.applyEdits([
      { type: "insertStep", adventure: adventure.title, index: adventure.steps.length, step },
    ]);
  } else if (encounters.length === 1) {
    await insertAdventure(transaction, outline, [...encounters.map((fight) => fight.title), title]);
  }
  return title;
}

async function insertAdventure(transaction: Transaction, outline: Outline, fightTitles: string[]): Promise<void> {
  const adventure = makeUniqueName(listTitles(outline), (number) =>
    number === 1 ? DEFAULT_ADVENTURE_TITLE : `${DEFAULT_ADVENTURE_TITLE} ${number}`,
  );
  const steps = fightTitles.map((title, index): Edit => ({
    type: "insertStep",
    adventure,
    index,
    step: { type: "fight", title },
  }));
  await transaction.applyEdits([{ type: "addAdventure", title: adventure }, ...steps]);
  transaction.selectedTitle = undefined;
}

/** Adds an adventure that plays every fight in order. */
export async function addAdventure(transaction: Transaction): Promise<void> {
  const outline = await transaction.getOutline();
  await insertAdventure(
    transaction,
    outline,
    outline.encounters.map(({ title }) => title),
  );
}

export interface NewHero {
  name: string;
  /** A kind or an entry. */
  template: string;
  fields: [string, FieldValue][];
  /** The bundled ruleset that declares `template`, if the project may lack it. */
  library?: string;
}

/** Adds a `use` for each of `names` that `outline` lacks. */
async function requireLibraries(
  transaction: Transaction,
  outline: Outline,
  names: (string | undefined)[],
): Promise<void> {
  const missingNames = names.filter((name) => name !== undefined).filter((name) => !outline.files.includes(name));
  if (missingNames.length > 0) await transaction.applyEdits(missingNames.map((name) => ({ type: "addUse", name })));
}

export const addHero =
  ({ library, ...hero }: NewHero): Command =>
  async (transaction) => {
    await requireLibraries(transaction, await transaction.getOutline(), [library]);
    const outline = await transaction.getOutline();
    const name = await addCreature(transaction, outline, { type: "addCreature", ...hero });
    const side = findParty(outline)?.name ?? PARTY_SIDE;
    const titles = outline.encounters.filter((fight) => hasSharedParty(outline, fight)).map(({ title }) => title);
    if (outline.encounters.length === 0) titles.push(await addFight(transaction, outline));
    await transaction.applyEdits(
      titles.map((encounter) => ({ type: "addMember", encounter, side, isFirstSide: true, member: { name } })),
    );
    await transaction.rejectNewErrors();
  };

export const removeHero =
  (name: string): Command =>
  async (transaction) => {
    const outline = await transaction.getOutline();
    const party = findParty(outline);
    const index = party?.members.findIndex((member) => member.name === name) ?? -1;
    if (!party || index < 0) return;
    const edits = outline.encounters
      .filter((fight) => hasSharedParty(outline, fight))
      .map(({ title }): Edit => ({ type: "removeMember", member: { encounter: title, side: party.name, index } }));
    await transaction.applyEdits([...edits, { type: "removeUnusedCreature", name }]);
  };

/** Where new monsters go. */
export type Destination =
  | { type: "group"; address: GroupAddress }
  | { type: "newWave"; encounter: string; side: string; round: number }
  | { type: "newFight" };

export interface NewMonsters {
  name: string;
  count: number;
  /** If set, the monsters form one horde. The project gets this ruleset if it has none. */
  hordeRuleset?: HordeRuleset;
  library?: string;
}

function pluralizeName(name: string): string {
  if (/(s|x|ch|sh)$/.test(name)) return `${name}_horde`;
  return name.replace(/lf$/, "lve").replace(/([^aeiou])y$/, "$1ie") + "s";
}

export const addMonsters =
  (destination: Destination, { name, count, hordeRuleset, library }: NewMonsters): Command =>
  async (transaction) => {
    const outline = await transaction.getOutline();
    await requireLibraries(transaction, outline, [library, hordeRuleset?.name]);
    let member: NewMember = { name, count };
    if (hordeRuleset) {
      const horde = await addCreature(transaction, await transaction.getOutline(), {
        type: "addCreature",
        name: pluralizeName(name),
        template: hordeRuleset.kind,
        source: name,
        fields: [[HORDE_COUNT_STAT, { code: String(count) }]],
      });
      member = { name: horde };
    }
    if (destination.type === "newWave") {
      await transaction.applyEdits([{ ...destination, type: "addWave", member }]);
    } else {
      const address =
        destination.type === "group"
          ? destination.address
          : { encounter: await addFight(transaction, outline), side: MONSTER_SIDE };
      await transaction.applyEdits([{ type: "addMember", ...address, isFirstSide: false, member }]);
    }
    await transaction.rejectNewErrors();
  };

/** Returns the edits that remove those of `names` that are hordes made from another entry, once they are unused. */
function listCleanupEdits(outline: Outline, names: string[]): Edit[] {
  const hordeNames = names.filter((name) => findCreature(outline, name)?.source);
  return hordeNames.map((name) => ({ type: "removeUnusedCreature", name }));
}

export const removeMember =
  (member: MemberAddress, name: string): Command =>
  async (transaction) => {
    const outline = await transaction.getOutline();
    const fight = outline.encounters.find(({ title }) => title === member.encounter);
    const group =
      member.wave === undefined ? fight?.sides.find((side) => side.name === member.side) : fight?.waves[member.wave];
    if (group?.members[member.index]?.name !== name) return;
    await transaction.applyEdits([{ type: "removeMember", member }, ...listCleanupEdits(outline, [name])]);
  };

/** Returns the rest action of `step`, if it is a rest of the party. */
export function getRestAction(step: Step | undefined): string | undefined {
  return step?.type === "action" && step.kind === HERO_KIND && REST_ACTIONS.includes(step.action)
    ? step.action
    : undefined;
}

/** Removes a fight with its steps, the rests that belong to them, and any adventure that is left without steps. */
export const removeFight =
  (title: string): Command =>
  async (transaction) => {
    const outline = await transaction.getOutline();
    const fight = outline.encounters.find((other) => other.title === title);
    if (!fight) return;
    const edits: Edit[] = [{ type: "removeEncounter", title }];
    for (const { title: adventure, steps } of outline.adventures) {
      const indices = new Set<number>();
      steps.forEach((step, index) => {
        if (step.type !== "fight" || step.title !== title) return;
        const restIndex = index === 0 ? 1 : index - 1;
        if (getRestAction(steps[restIndex])) indices.add(restIndex);
        indices.add(index);
      });
      const remainingSteps = steps.filter((_, index) => !indices.has(index));
      if (indices.size > 0 && remainingSteps.length <= 1 && remainingSteps.every(({ type }) => type === "fight")) {
        edits.push({ type: "removeEncounter", title: adventure });
      } else {
        const descendingIndices = [...indices].sort((first, second) => second - first);
        edits.push(...descendingIndices.map((index): Edit => ({ type: "removeStep", adventure, index })));
      }
    }
    const names = [...fight.sides, ...fight.waves].flatMap(({ members }) => members.map(({ name }) => name));
    await transaction.applyEdits([...edits, ...listCleanupEdits(outline, names)]);
    transaction.selectedTitle = undefined;
    await transaction.rejectNewErrors();
  };

export const renameEncounter =
  (title: string, newTitle: string): Command =>
  async (transaction) => {
    await transaction.applyEdits([{ type: "renameEncounter", title, newTitle }]);
    if (transaction.selectedTitle === title) transaction.selectedTitle = newTitle;
    await transaction.rejectNewErrors();
  };

/** Sets the rest after the fight at `fightIndex` among the fights of the first adventure. An empty `action` removes it. */
export const setRest =
  (fightIndex: number, action: string): Command =>
  async (transaction) => {
    const [adventure] = (await transaction.getOutline()).adventures;
    const index = adventure?.steps.flatMap(({ type }, stepIndex) => (type === "fight" ? [stepIndex + 1] : []))[
      fightIndex
    ];
    if (!adventure || index === undefined) return;
    const address = { adventure: adventure.title, index };
    const edits: Edit[] = getRestAction(adventure.steps[index]) ? [{ type: "removeStep", ...address }] : [];
    if (action) edits.push({ type: "insertStep", ...address, step: { type: "action", kind: HERO_KIND, action } });
    await transaction.applyEdits(edits);
  };

/** Switches to the horde ruleset `name`, or to none. Returns the removed settings, which were the old ruleset's. */
export const setHordeRuleset =
  (name: string): Command<string[]> =>
  async (transaction) => {
    const outline = await transaction.getOutline();
    const [oldRuleset, newRuleset] = [findHordeRuleset(outline), HORDE_RULESETS.find((other) => other.name === name)];
    if (oldRuleset === newRuleset) return [];
    const hordes = outline.creatures.filter(({ kind, isInMainFile }) => isInMainFile && kind === oldRuleset?.kind);
    if (!newRuleset && hordes.length > 0) throw new Error("remove the hordes first, since they need horde rules");
    const edits: Edit[] = newRuleset ? [{ type: "addUse", name }] : [];
    if (oldRuleset) edits.push({ type: "removeUse", name: oldRuleset.name });
    for (const horde of hordes.filter(({ base }) => base === null)) {
      if (newRuleset) edits.push({ type: "setKind", creature: horde.name, kind: newRuleset.kind });
    }
    await transaction.applyEdits(edits);
    const { params } = await transaction.getOutline();
    const removed = outline.settings.filter((target) => outline.params.includes(target) && !params.includes(target));
    await transaction.applyEdits(removed.map((target) => ({ type: "removeSetting", target })));
    await transaction.rejectNewErrors();
    return removed;
  };

/** Adds the roster of `statBlocks` as a new file, and returns the name of its first creature. */
export const addRoster =
  (statBlocks: StatBlockImport): Command<string | undefined> =>
  async (transaction) => {
    const outline = await transaction.getOutline();
    const { rosters, files } = outline;
    const otherGame = GAME_LIBRARIES.find((library) => library !== statBlocks.library && files.includes(library));
    if (otherGame)
      throw new Error(`this stat block is for \`${statBlocks.library}\`, and the file uses \`${otherGame}\``);
    const stems = Object.keys(transaction.project.files).map((path) => path.replace(/\.yaml$/, ""));
    const name = makeUniqueName([...stems, ...rosters.map((roster) => roster.name)], (number) =>
      number === 1 ? "imported" : `imported_${number}`,
    );
    const path = `${name}.yaml`;
    transaction.setFileText(transaction.project.main.replace(/[^/]*$/, path), statBlocks.roster);
    await requireLibraries(transaction, outline, [statBlocks.library]);
    await transaction.applyEdits([{ type: "addLoad", path, name }]);
    await transaction.rejectNewErrors();
    return (await transaction.getOutline()).rosters.find((roster) => roster.name === name)?.creatures[0];
  };
