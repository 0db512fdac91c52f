/** The settings that the Tune form offers, each with a default for its values. */
import { findSizeStat, formatLabel, getCreatureLabel, LEVEL_STAT, MAX_LEVEL } from "../build/conventions";
import type { Knob, MemberAddress, Outline } from "../engine/builder-protocol";
import type { Input } from "../engine/protocol";
import { listCounts, listFights } from "../knobs/model";

export interface TuneOption {
  target: string;
  label: string;
  /** A range or a list, as after the `=` of `--vary`. */
  values: string;
  /** Set if the option is the count of this member. `target` is then a param that exists only during the search. */
  member?: MemberAddress;
}

/** Returns a range around a whole number, neighboring counts of plain dice, and any other `value` as it is. */
function suggestValues(value: string): string {
  const dice = /^(\d*)(d\d+.*)$/.exec(value);
  if (dice) {
    const lowestCount = Math.max(1, Number(dice[1]) - 1);
    return [0, 1, 2].map((offset) => `${lowestCount + offset}${dice[2]}`).join(", ");
  }
  if (!/^[+-]?\d+$/.test(value)) return value;
  const number = Number(value);
  const radius = Math.max(5, Math.ceil(Math.abs(number) / 2));
  return `${number > 0 ? Math.max(1, number - radius) : number - radius} to ${number + radius}`;
}

/** Returns a range of sizes, wide enough to hold both an easy and a deadly fight. */
const suggestSizes = (value: string) => `1 to ${Math.max(10, 4 * Number(value))}`;

const formatName = (name: string) => name.replaceAll("_", " ");

function listCountOptions(outline: Outline, { project, encounter }: Input): TuneOption[] {
  const usedNames = new Set([...outline.params, ...Object.values(project.files).flatMap((text) => text.split(/\W+/))]);
  return listCounts(outline, listFights(outline, encounter)).map(({ member, name, value, note }) => {
    let target = `${name}_count`;
    for (let suffix = 2; usedNames.has(target); suffix++) target = `${name}_count_${suffix}`;
    usedNames.add(target);
    const label = `${getCreatureLabel(outline, name)}: count (${value})${note ? ` · ${note}` : ""}`;
    return { target, label, values: suggestSizes(value), member };
  });
}

function listStatOptions(outline: Outline): (TuneOption & { isSize: boolean })[] {
  const creatures = outline.creatures.filter((creature) => !creature.isBundled);
  creatures.sort((first, second) => Number(second.isInMainFile) - Number(first.isInMainFile));
  return creatures.flatMap((creature) =>
    creature.stats
      .filter((stat) => /^[+-]?d?\d/.test(stat.value))
      .map((stat) => {
        const isSize = stat.name === "size" || stat === findSizeStat(outline, creature);
        const values =
          stat.name === LEVEL_STAT
            ? `1 to ${MAX_LEVEL}`
            : isSize && /^\d+$/.test(stat.value)
              ? suggestSizes(stat.value)
              : suggestValues(stat.value);
        const label = `${getCreatureLabel(outline, creature.name)}: ${isSize ? "size" : formatName(stat.name)} (${stat.value})`;
        return { target: `${creature.name}.${stat.name}`, label, values, isSize };
      }),
  );
}

/** Lists the sizes of hordes, the counts, the creatures' other stats, and then the params. */
export function listTuneOptions(input: Input, outline: Outline | null, knobs: Knob[] | null): TuneOption[] {
  const stats = outline ? listStatOptions(outline) : [];
  const counts = outline ? listCountOptions(outline, input) : [];
  const params = (knobs ?? []).map(({ name, target, value, options, typeName }) => ({
    target,
    label: `${formatLabel(name)} (${value})`,
    values: typeName === "Bool" ? "false, true" : options.join(", ") || suggestValues(value),
  }));
  return [...stats.filter(({ isSize }) => isSize), ...counts, ...stats.filter(({ isSize }) => !isSize), ...params];
}
