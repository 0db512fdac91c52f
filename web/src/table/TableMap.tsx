import { useRef, useState } from "preact/hooks";
import type { Creature, Square } from "../engine/table-protocol";
import {
  abbreviateName,
  BattleMap,
  createStackCounter,
  getFigureStyle,
  getSquareKey,
  measureMap,
  SOLID_CHARACTER,
} from "./BattleMap";
import { formatMove } from "./commands";
import type { Fight } from "./fight";
import { getSideClass, isAdditiveClick } from "./TurnOrder";

const ARROW_STEPS: Record<string, Square> = {
  ArrowLeft: { x: -1, y: 0 },
  ArrowRight: { x: 1, y: 0 },
  ArrowUp: { x: 0, y: -1 },
  ArrowDown: { x: 0, y: 1 },
};

type Figure = Creature & { square: Square };

/** A figure moves by dragging, by the arrow keys, or by a tap on a square while it alone is selected. */
export function TableMap({ fight }: { fight: Fight }) {
  const { map, turn, sides } = fight.overview.value;
  const selectedIds = fight.selectedIds.value;
  const [drag, setDrag] = useState<{ id: string; square: Square } | null>(null);
  const [paneRef, hasDragged] = [useRef<HTMLElement>(null), useRef(false)];
  if (!map) return null;
  const { width, height } = measureMap(map.lines);
  const figures = [...fight.creatures.value.values()].filter((it): it is Figure => !it.isOut && it.square !== null);

  const clampSquare = ({ x, y }: Square) => ({
    x: Math.min(Math.max(x, 1), width),
    y: Math.min(Math.max(y, 1), height),
  });
  const findSquare = ({ clientX, clientY }: MouseEvent): Square => {
    const bounds = paneRef.current!.querySelector(".battle-map")!.getBoundingClientRect();
    const toIndex = (offset: number) => Math.floor((offset * width) / bounds.width) + 1;
    return clampSquare({ x: toIndex(clientX - bounds.left), y: toIndex(clientY - bounds.top) });
  };
  const isMove = (figure: Figure, square: Square) => getSquareKey(figure.square) !== getSquareKey(square);
  const moveFigure = async (figure: Figure, square: Square) => {
    if (isMove(figure, square)) await fight.runCommand(formatMove(figure.id, square));
    setDrag(null);
  };
  const handleMapClick = (event: MouseEvent) => {
    const figure = figures.find(({ id }) => selectedIds.length === 1 && id === selectedIds[0]);
    if (figure) void fight.runSelectionCommand(formatMove(figure.id, findSquare(event)));
  };

  const countStacked = createStackCounter();
  const renderFigure = (figure: Figure) => {
    const { id, name, square } = figure;
    return (
      <button
        key={id}
        class={`figure ${getSideClass(sides, figure.side)}`}
        style={drag?.id === id ? getFigureStyle(drag.square, 0) : getFigureStyle(square, countStacked(square))}
        title={name}
        aria-label={`${name}, column ${square.x}, row ${square.y}`}
        aria-pressed={selectedIds.includes(id)}
        aria-current={id === turn}
        onPointerDown={(event) => {
          hasDragged.current = false;
          event.currentTarget.setPointerCapture(event.pointerId);
        }}
        onPointerMove={(event) => {
          if (!event.currentTarget.hasPointerCapture(event.pointerId)) return;
          hasDragged.current ||= isMove(figure, findSquare(event));
          if (hasDragged.current) setDrag({ id, square: findSquare(event) });
        }}
        onPointerUp={(event) => void (hasDragged.current && moveFigure(figure, findSquare(event)))}
        onPointerCancel={() => setDrag(null)}
        onClick={(event) => {
          event.stopPropagation();
          // A click from the keyboard has a `detail` of 0.
          if (!hasDragged.current || event.detail === 0) fight.selectCreature(id, isAdditiveClick(event));
        }}
        onKeyDown={(event) => {
          const step = ARROW_STEPS[event.key];
          if (!step) return;
          event.preventDefault();
          void moveFigure(figure, clampSquare({ x: square.x + step.x, y: square.y + step.y }));
        }}
      >
        {abbreviateName(name)}
      </button>
    );
  };
  return (
    <section ref={paneRef} class="pane table-map" aria-label="Map">
      <BattleMap lines={map.lines} occupiedSquares={figures.map(({ square }) => square)} onClick={handleMapClick}>
        {figures.map(renderFigure)}
      </BattleMap>
      <p class="map-legend muted">
        {Object.entries(map.legend).map(([character, text]) => (
          <span key={character}>
            <code>{character === SOLID_CHARACTER ? "■" : character}</code> {text}
          </span>
        ))}
      </p>
    </section>
  );
}
