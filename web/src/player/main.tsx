/** The player window. It has no engine and reads no storage, so it can show only what the table sends it. */
import "../styles/base.css";
import "../styles/components.css";
import "./player.css";
import { signal } from "@preact/signals";
import { render } from "preact";
import type { PlayerView } from "../engine/table-protocol";
import { openPlayerChannel } from "./channel";
import { PlayerScreen } from "./PlayerScreen";

const view = signal<PlayerView | null>(null);

const { sendMessage } = openPlayerChannel(location.hash.slice(1), (message) => {
  if (message.type === "announce") sendMessage({ type: "subscribe" });
  if (message.type === "view") view.value = message.view;
});
sendMessage({ type: "subscribe" });
addEventListener("hashchange", () => location.reload());

render(<PlayerScreen view={view} />, document.getElementById("app") ?? document.body);
