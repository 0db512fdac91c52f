/** Sends the result of `status players`, and nothing else, to the player window. */
import { effect, signal } from "@preact/signals";
import { openPlayerChannel } from "../player/channel";
import { getErrorMessage, showNotice } from "../state/notices";
import type { Fight } from "./fight";

export const PLAYER_WINDOW_NOTE =
  "Shows the numbers of a side named heroes, party or players. Everyone else is only unhurt, hurt or down.";

export function openPlayerWindow(fight: Fight): void {
  // Without an opener, the window cannot reach this page, and it outlives a crash of it.
  open(`./player.html#${fight.journal.id.peek()}`, "_blank", "noopener,popup,width=1280,height=720");
}

/** Answers the player windows of `fight` until the returned function is called. */
export function servePlayerWindow(fight: Fight): () => void {
  const subscriptionCount = signal(0);
  const { sendMessage, closeChannel } = openPlayerChannel(fight.journal.id.value, ({ type }) => {
    if (type === "subscribe") subscriptionCount.value += 1;
  });
  const stopSending = effect(() => {
    if (subscriptionCount.value === 0 || fight.revision.value === 0) return;
    let isCurrent = true;
    fight.sendQuery("players", {}).then(
      (view) => isCurrent && sendMessage({ type: "view", view }),
      (error) => showNotice({ severity: "error", message: `The player screen is stale: ${getErrorMessage(error)}` }),
    );
    return () => void (isCurrent = false);
  });
  sendMessage({ type: "announce" });
  return () => {
    stopSending();
    closeChannel();
  };
}
