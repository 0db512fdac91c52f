/** The map, as both the Table screen and the player window draw it. */
import "./map.css";
import type { ComponentChildren } from "preact";
import { useMemo } from "preact/hooks";
import type { Square } from "../engine/table-protocol";

/** Characters that are conventionally drawn as open floor, and as a solid square. */
const FLOOR_CHARACTERS = ". ";
export const SOLID_CHARACTER = "#";

export const getSquareKey = ({ x, y }: Square) => `${x} ${y}`;

export function measureMap(lines: string[]): { width: number; height: number } {
  return { width: [...(lines[0] ?? "")].length, height: lines.length };
}

/** Abbreviates "zombie 12" to "z12", and "ana" to "An". */
export function abbreviateName(name: string): string {
  const [first = "?", second = ""] = name;
  const copyNumber = / (\d+)$/.exec(name)?.[1];
  return copyNumber ? first + copyNumber : first.toUpperCase() + second;
}

/** Returns the offsets of a figure on `square`. `stackIndex` counts the earlier figures on that square. */
export function getFigureStyle({ x, y }: Square, stackIndex: number) {
  const shift = Math.min(stackIndex, 2) * 0.15;
  return { "--x": x - 1 + shift, "--y": y - 1 - shift };
}

/** Returns a function that counts its earlier calls with the same square. */
export function createStackCounter(): (square: Square) => number {
  const counts = new Map<string, number>();
  return (square) => {
    const count = counts.get(getSquareKey(square)) ?? 0;
    counts.set(getSquareKey(square), count + 1);
    return count;
  };
}

function Terrain({ lines, occupiedKeys }: { lines: string[]; occupiedKeys: Set<string> }) {
  const { width, height } = measureMap(lines);
  const drawSquare = (character: string, x: number, y: number) => {
    if (FLOOR_CHARACTERS.includes(character) || occupiedKeys.has(getSquareKey({ x: x + 1, y: y + 1 }))) return null;
    return (
      <g class={character === SOLID_CHARACTER ? "terrain solid" : "terrain"}>
        <rect x={x} y={y} width={1} height={1} />
        {character !== SOLID_CHARACTER && (
          <text x={x + 0.5} y={y + 0.5}>
            {character}
          </text>
        )}
      </g>
    );
  };
  const columns = Array.from({ length: width }, (_, x) => x);
  return (
    <svg viewBox={`0 0 ${width} ${height}`} aria-hidden="true">
      {lines.map((line, y) => [...line].map((character, x) => drawSquare(character, x, y)))}
      <path
        class="grid-lines"
        d={[...columns.map((x) => `M${x} 0V${height}`), ...lines.map((_, y) => `M0 ${y}H${width}`)].join("")}
      />
      {columns.map((x) => (
        <text class="ruler" x={x + 0.5} y={-0.3}>
          {x + 1}
        </text>
      ))}
      {lines.map((_, y) => (
        <text class="ruler" x={-0.35} y={y + 0.5}>
          {y + 1}
        </text>
      ))}
    </svg>
  );
}

/** `lines` have a creature's letter on each of `occupiedSquares`, which `children` cover with figures. */
export function BattleMap(props: {
  lines: string[];
  occupiedSquares?: Square[];
  onClick?: (event: MouseEvent) => void;
  children: ComponentChildren;
}) {
  const { lines, occupiedSquares = [], onClick, children } = props;
  const { width, height } = measureMap(lines);
  const terrain = useMemo(
    () => <Terrain lines={lines} occupiedKeys={new Set(occupiedSquares.map(getSquareKey))} />,
    [lines.join("\n")],
  );
  return (
    <div class="map-frame" style={{ "--columns": width, "--rows": height }}>
      <div class="battle-map" onClick={onClick}>
        {terrain}
        {children}
      </div>
    </div>
  );
}
