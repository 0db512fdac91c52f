/** Writes the values of forms as the command lines of docs/play.md. */
import type { FormField, Square } from "../engine/table-protocol";

export type FormValues = Record<string, string>;

export const formatName = (identifier: string) => identifier.replaceAll("_", " ");
export const formatTargets = (ids: string[]) => ids.join(", ");
export const formatMove = (id: string, { x, y }: Square) => `${id}.at = square(${x}, ${y})`;
const quoteText = (text: string) => `"${text.replace(/["\\{}]/g, "\\$&")}"`;

/** Joins the parts of a command, leaving out those that are absent. */
export function joinWords(...words: (string | false | undefined)[]): string {
  return words.filter(Boolean).join(" ");
}

/** Formats the non-empty `values` as named arguments. Creatures in the first field are positional, as a list must be. */
export function formatArguments(fields: FormField[], values: FormValues): string {
  const formatArgument = ({ name, input }: FormField, index: number) => {
    const value = values[name]?.trim();
    if (!value) return undefined;
    if (input === "creature" && index === 0) return value;
    if (input === "square") return `${name}: square(${value.split(/[\s,]+/).join(", ")})`;
    return `${name}: ${input === "text" ? quoteText(value) : value}`;
  };
  return joinWords(...fields.map(formatArgument));
}
