import type { NarrationLine } from "../engine/table-protocol";

/** The deepest indentation for which the library's style sheet has a class. */
const MAX_DEPTH_CLASS = 5;

/** Belongs in an element of class `report`. */
export function Narration({ lines }: { lines: NarrationLine[] }) {
  const renderLine = ({ kind, depth, segments }: NarrationLine) => {
    const content = segments.map(({ style, text }) => <span class={style}>{text}</span>);
    return kind === "round" ? (
      <h3>{content}</h3>
    ) : (
      <p class={`${kind} depth-${Math.min(depth, MAX_DEPTH_CLASS)}`}>{content}</p>
    );
  };
  return <div class="narration">{lines.map(renderLine)}</div>;
}
