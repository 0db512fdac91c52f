import { Icon, IconButton } from "../ui/Icon";
import type { Fight } from "./fight";
import { BackButton } from "./FightList";
import { FightMenu, isMenuOpen } from "./FightMenu";
import { openPlayerWindow, PLAYER_WINDOW_NOTE } from "./player-feed";
import { WinChanceMeter } from "./WinChanceMeter";

export function TableHeader({ fight }: { fight: Fight }) {
  const { title, progress, undoCommand, redoCommand } = fight.overview.value;
  return (
    <header class="table-header">
      <BackButton />
      <div class="table-title grow">
        <h1>{title}</h1>
        <p class="muted">{progress.slice(0, -1).join(" · ")}</p>
      </div>
      <WinChanceMeter fight={fight} />
      <IconButton
        icon="undo"
        label={undoCommand ? `Undo ${undoCommand}` : "Undo"}
        disabled={!undoCommand}
        onClick={() => void fight.runCommand("undo")}
      />
      <IconButton
        icon="redo"
        label={redoCommand ? `Redo ${redoCommand}` : "Redo"}
        disabled={!redoCommand}
        onClick={() => void fight.runCommand("redo")}
      />
      <button class="button player-screen-button" title={PLAYER_WINDOW_NOTE} onClick={() => openPlayerWindow(fight)}>
        <Icon name="screen" />
        <span>Player screen</span>
      </button>
      <button class="button" onClick={() => (isMenuOpen.value = true)}>
        <Icon name="more" />
        <span>Fight</span>
      </button>
      {isMenuOpen.value && <FightMenu fight={fight} />}
    </header>
  );
}
