import { useLayoutEffect, useMemo, useRef } from "preact/hooks";
import type { LogEntry } from "../engine/table-protocol";
import type { Fight } from "./fight";
import { Narration } from "./Narration";

function Entry({ entry }: { entry: LogEntry }) {
  return useMemo(
    () => (
      <div class="log-entry">
        {entry.omittedLineCount > 0 && (
          <p class="note">{entry.omittedLineCount} earlier lines are only in the downloaded story.</p>
        )}
        <Narration lines={entry.lines} />
      </div>
    ),
    [entry],
  );
}

export function FightLog({ fight }: { fight: Fight }) {
  const entries = fight.entries.value;
  const scrollRef = useRef<HTMLDivElement>(null);
  const scrollToEnd = () => scrollRef.current?.scrollTo({ top: scrollRef.current.scrollHeight });
  useLayoutEffect(scrollToEnd, [entries.at(-1)]);
  useLayoutEffect(() => {
    const observer = new ResizeObserver(scrollToEnd);
    if (scrollRef.current) observer.observe(scrollRef.current);
    return () => observer.disconnect();
  }, []);
  const narratedEntries = entries.filter(({ lines }) => lines.length > 0);
  const isComplete = entries[0]?.number === 0;
  return (
    <section class="pane fight-log">
      <header class="pane-heading">
        <h2>Story</h2>
      </header>
      <div ref={scrollRef} class="scroll-area report" role="log" aria-label="Story" tabIndex={0}>
        {!isComplete && (
          <button class="button" onClick={() => void fight.loadEarlierEntries()}>
            Show earlier commands
          </button>
        )}
        {isComplete && narratedEntries.length === 0 && <p class="empty-state">Nothing has happened yet.</p>}
        {narratedEntries.map((entry) => (
          <Entry key={entry.number} entry={entry} />
        ))}
      </div>
    </section>
  );
}
