/** The measures that a GM can pick without writing an expression. */
import type { Outline } from "../engine/builder-protocol";
import type { SimulationJson } from "../engine/protocol";
import { formatLabel } from "../build/conventions";
import { simulation } from "../state/analysis";
import { useRequest } from "../state/request";
import { project } from "../state/workspace";

export interface MeasureOption {
  expression: string;
  label: string;
  isBoolean: boolean;
}

/** Returns the creatures that fight under their own names. The name of an entry does not refer to its copies. */
function listIndividuals(outline: Outline): Set<string> {
  const members = outline.encounters.flatMap(({ sides }) => sides).flatMap((side) => side.members);
  const expandRoster = (name: string) => outline.rosters.find((roster) => roster.name === name)?.creatures ?? name;
  return new Set(members.filter(({ count }) => count === null).flatMap(({ name }) => expandRoster(name)));
}

function listCreatureMeasures({ id, name, pools }: SimulationJson["creatures"][number]): MeasureOption[] {
  const label = name === id ? formatLabel(id) : name;
  const [pool] = Object.keys(pools);
  return [
    { expression: `${id}.out`, label: `${label}: out at the end`, isBoolean: true },
    ...(pool
      ? [{ expression: `${id}.${pool}`, label: `${label}: ${pool.replaceAll("_", " ")} left`, isBoolean: false }]
      : []),
  ];
}

export function useMeasureOptions(isActive: boolean): MeasureOption[] {
  const outline = useRequest("outline", isActive ? { project: project.value } : null).result;
  const individuals = outline ? listIndividuals(outline) : new Set();
  // An inactive screen does not subscribe to the estimates.
  const creatures = (isActive ? simulation.value : simulation.peek()).result?.json.creatures ?? [];
  return [
    { expression: "round", label: "The last round", isBoolean: false },
    ...creatures.filter(({ id }) => individuals.has(id)).flatMap(listCreatureMeasures),
  ];
}
