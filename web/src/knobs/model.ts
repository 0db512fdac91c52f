/** Converts the engine's params, and the counts and stats in an outline, to groups of controls. */
import { findParty } from "../build/commands";
import {
  findCreature,
  findSizeStat,
  findStat,
  formatLabel,
  getCreatureLabel,
  LEVEL_STAT,
  listClasses,
  MAX_COUNT,
  MAX_LEVEL,
  parseInteger,
} from "../build/conventions";
import { submitCount } from "../build/MemberRow";
import { submitLatestEdits, submitValue } from "../build/transaction";
import type { Creature, Encounter, Knob, MemberAddress, Outline, Stat } from "../engine/builder-protocol";

export interface Control {
  key: string;
  label: string;
  doc: string | null;
  typeName: string;
  options: string[];
  /** Source text. */
  value: string;
  min?: number;
  max?: number;
  onChange: (code: string) => void;
  /** Present if the main file overrides the value of another file. */
  onReset?: () => void;
}

export interface ControlGroup {
  title: string;
  controls: Control[];
  isOpen: boolean;
}

/** Lists the fights that the encounter or adventure `title` plays. The default is the engine's. */
export function listFights({ adventures, encounters }: Outline, title: string | undefined): Encounter[] {
  const selectedTitle = title ?? adventures[0]?.title ?? encounters[0]?.title;
  const steps = adventures.find((adventure) => adventure.title === selectedTitle)?.steps;
  if (!steps) return encounters.filter((fight) => fight.title === selectedTitle);
  return encounters.filter((fight) =>
    steps.some((step) =>
      step.type === "code" ? step.code.includes(`"${fight.title}"`) : "title" in step && step.title === fight.title,
    ),
  );
}

function listCreatures(outline: Outline, fights: Encounter[]): Creature[] {
  const members = fights.flatMap(({ sides, waves }) => [...sides, ...waves]).flatMap((group) => group.members);
  const names = members.flatMap(
    ({ name }) => outline.rosters.find((roster) => roster.name === name)?.creatures ?? name,
  );
  return [...new Set(names)].flatMap((name) => findCreature(outline, name) ?? []);
}

const INTEGER_CONTROL = { typeName: "Number", options: [], doc: null };

function buildStatControl(creature: Creature, { name, doc, value }: Stat, label: string): Control {
  const key = `${creature.name}.${name}`;
  const range = name === LEVEL_STAT ? { min: 1, max: MAX_LEVEL } : {};
  return { ...INTEGER_CONTROL, ...range, key, label, doc, value, onChange: (code) => submitValue([key], code) };
}

/** A count that is written as a number. `note` names its fight and wave, if they matter. */
export interface Count {
  member: MemberAddress;
  name: string;
  value: string;
  note: string | null;
}

export function listCounts(outline: Outline, fights: Encounter[]): Count[] {
  return fights.flatMap(({ title: encounter, sides, waves }) => {
    const groups = [
      ...sides.map(({ name, members }) => ({ address: { encounter, side: name }, members, note: "" })),
      ...waves.map(({ side, members, schedule }, wave) => ({
        address: { encounter, side, wave },
        members,
        note: `Arriving ${schedule}`,
      })),
    ];
    return groups.flatMap(({ address, members, note }) =>
      members.flatMap(({ name, count }, index): Count[] => {
        const isSingleHorde = count === "1" && findSizeStat(outline, findCreature(outline, name)) !== undefined;
        if (count === null || parseInteger(count) === null || isSingleHorde) return [];
        const fullNote = [fights.length > 1 && encounter, note].filter(Boolean).join(" · ") || null;
        return [{ member: { ...address, index }, name, value: count, note: fullNote }];
      }),
    );
  });
}

function buildCountControls(outline: Outline, fights: Encounter[]): Control[] {
  return listCounts(outline, fights).map(({ member, name, value, note }) => ({
    ...INTEGER_CONTROL,
    key: JSON.stringify(member),
    label: `${getCreatureLabel(outline, name)}: count`,
    doc: note,
    value,
    min: 0,
    max: MAX_COUNT,
    onChange: (code) => submitCount(member, Number(code)),
  }));
}

/** Returns one control for the level of every hero with a class, if they all have the same. */
function buildPartyLevelControls(outline: Outline, creatures: Creature[]): Control[] {
  const classNames = listClasses(outline).map(({ name }) => name);
  const partyNames = findParty(outline)?.members.map(({ name }) => name) ?? [];
  const heroes = creatures.filter(({ name, kind }) => classNames.includes(kind) && partyNames.includes(name));
  const [value, ...otherValues] = new Set(heroes.map((hero) => findStat(hero, LEVEL_STAT)?.value ?? "1"));
  if (value === undefined || otherValues.length > 0 || parseInteger(value) === null) return [];
  const targets = heroes.map(({ name }) => `${name}.${LEVEL_STAT}`);
  const onChange = (code: string) => submitValue(targets, code);
  return [{ ...INTEGER_CONTROL, key: "party level", label: "Party level", value, min: 1, max: MAX_LEVEL, onChange }];
}

function buildParamControl({ name, target, doc, typeName, options, value, isSet, isBundled }: Knob): Control {
  const removeSetting = () => submitLatestEdits(target, [{ type: "removeSetting", target }]);
  const onChange = (code: string) => submitValue([target], code);
  const onReset = isSet && isBundled ? removeSetting : undefined;
  return { key: target, label: formatLabel(name), doc, typeName, options, value, onChange, onReset };
}

/** `isOwnKnob` selects the params that are listed first. */
export function buildControlGroups(
  outline: Outline,
  knobs: Knob[],
  title: string | undefined,
  isOwnKnob: (knob: Knob) => boolean,
): ControlGroup[] {
  const fights = listFights(outline, title);
  const creatures = listCreatures(outline, fights);
  const sizeControls: Control[] = [];
  const creatureGroups = creatures.map((creature) => {
    const label = getCreatureLabel(outline, creature.name);
    const stats = creature.stats.filter(({ name, value }) => name !== "name" && parseInteger(value) !== null);
    const sizeStat = stats.find((stat) => stat === findSizeStat(outline, creature));
    if (sizeStat) sizeControls.push({ ...buildStatControl(creature, sizeStat, `${label}: size`), doc: null, min: 1 });
    const controls = stats
      .filter((stat) => stat !== sizeStat)
      .map((stat) =>
        buildStatControl(
          creature,
          stat,
          `${label}: ${formatLabel(stat.name).replace(/^.(?=[a-z])/, (first) => first.toLowerCase())}`,
        ),
      );
    return { title: label, controls, isOpen: false };
  });
  // A library's topic files share one group, and the ruleset that is used last comes first.
  const rulesetKnobs = knobs.filter((knob) => !isOwnKnob(knob));
  const getGroupTitle = ({ group }: Knob) => group.replace(/(: |\/).*/, "");
  const rulesetGroups = [...new Set(rulesetKnobs.map(getGroupTitle))].reverse().map((groupTitle, index) => ({
    title: groupTitle,
    controls: rulesetKnobs.filter((knob) => getGroupTitle(knob) === groupTitle).map(buildParamControl),
    isOpen: index === 0,
  }));
  const counts = [
    ...sizeControls,
    ...buildCountControls(outline, fights),
    ...buildPartyLevelControls(outline, creatures),
  ];
  return [
    { title: "This file", controls: [...counts, ...knobs.filter(isOwnKnob).map(buildParamControl)], isOpen: true },
    ...rulesetGroups,
    ...creatureGroups,
  ].filter(({ controls }) => controls.length > 0);
}
