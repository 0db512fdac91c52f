import { useStream } from "../state/request";
import type { Fight } from "./fight";
import { PoolBar } from "./PoolBar";
import { forecastReplica } from "./replica";

const FIRST_TRIAL_COUNT = 20;
const MAX_TRIAL_COUNT = 5000;
/** Refinement ends with the first estimate that takes longer than this. */
const MAX_ESTIMATE_MS = 700;
const DELAY_MS = 150;

/** The first side's chance of winning from the current state, from ever more trials. */
export function WinChanceMeter({ fight }: { fight: Fight }) {
  async function* refineEstimate(_revision: number, signal: AbortSignal) {
    for (let runs = FIRST_TRIAL_COUNT, elapsedMs = 0; runs <= MAX_TRIAL_COUNT; runs *= 6) {
      if (elapsedMs > MAX_ESTIMATE_MS && runs > 6 * FIRST_TRIAL_COUNT) return;
      const start = performance.now();
      yield await forecastReplica.sendQuery(fight.journal, "forecast", { runs }, signal);
      elapsedMs = performance.now() - start;
    }
  }
  const isOver = fight.overview.value.outcome !== null;
  const { result, error, isPending } = useStream(isOver ? null : fight.revision.value, refineEstimate, DELAY_MS);
  if (isOver) return null;
  const chance = error ? null : result;
  return (
    <section
      class="win-chance"
      aria-label="Chance of winning"
      aria-busy={isPending}
      title={error?.message ?? result?.description}
    >
      <p>
        <span class="muted">{chance ? `${chance.side} win` : "win chance"}</span> <strong>{chance?.text ?? "–"}</strong>
      </p>
      <PoolBar pool={{ now: chance?.rate ?? 0, max: 1 }} />
    </section>
  );
}
