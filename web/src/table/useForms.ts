import type { Forms } from "../engine/table-protocol";
import { useStream } from "../state/request";
import type { Fight } from "./fight";

/** Returns the forms of the creature `id`, or of the encounter. They are null until the first for `id` has arrived. */
export function useForms(fight: Fight, id: string | null): Forms | null {
  async function* requestForms(params: { id: string | null }, signal: AbortSignal) {
    yield { id: params.id, forms: await fight.sendQuery("forms", { id: params.id }, signal) };
  }
  const { result } = useStream({ id, revision: fight.revision.value }, requestForms);
  return result?.id === id ? result.forms : null;
}
