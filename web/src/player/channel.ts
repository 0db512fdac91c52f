/** The messages between the Table screen and the player window. They are that window's only source of data. */
import type { PlayerView } from "../engine/table-protocol";

export type PlayerMessage =
  /** From the table, when it opens the fight. A window that is already open answers with `subscribe`. */
  { type: "announce" } | { type: "subscribe" } | { type: "view"; view: PlayerView };

export function openPlayerChannel(fightId: string, handleMessage: (message: PlayerMessage) => void) {
  const channel = new BroadcastChannel(`hordescript.players.${fightId}`);
  channel.onmessage = ({ data }: MessageEvent<PlayerMessage>) => handleMessage(data);
  return { sendMessage: (message: PlayerMessage) => channel.postMessage(message), closeChannel: () => channel.close() };
}
