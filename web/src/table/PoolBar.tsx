import "./pool-bar.css";

/** Decorative: the figures beside it give the same values. */
export function PoolBar({ pool: { now, max } }: { pool: { now: number; max: number } }) {
  const fraction = max > 0 ? Math.min(Math.max(now / max, 0), 1) : 0;
  const level = fraction > 0.5 ? "high" : fraction > 0.25 ? "medium" : "low";
  return (
    <span class={`pool-bar ${level}`} aria-hidden="true">
      <span style={{ width: `${fraction * 100}%` }} />
    </span>
  );
}
