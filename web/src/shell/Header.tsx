import { useSignalEffect } from "@preact/signals";
import { useState } from "preact/hooks";
import { redoChange, redoStack, undoChange, undoStack } from "../state/history";
import { updateWorkspace, workspace } from "../state/workspace";
import { showTable } from "../table/navigation";
import { Icon, IconButton } from "../ui/Icon";
import { storageFailure } from "../workspace/storage";
import { OpenDialog } from "./OpenDialog";
import { ShareDialog } from "./ShareDialog";
import { toggleTheme } from "./theme";

export function Header() {
  const [dialog, setDialog] = useState<"open" | "share" | null>(null);
  const closeDialog = () => setDialog(null);
  useSignalEffect(() => {
    document.title = `${workspace.value.name} · hordescript`;
  });
  return (
    <header class="app-header">
      <h1>
        <img src="./icon.svg" alt="" width={28} height={28} />
        <span>hordescript</span>
      </h1>
      <input
        class="workspace-name"
        aria-label="Name of this fight"
        maxLength={200}
        value={workspace.value.name}
        onInput={(event) => updateWorkspace({ name: event.currentTarget.value })}
      />
      <span class="save-status muted">{storageFailure.value ? "Not saved" : "Saved in this browser"}</span>
      <IconButton icon="undo" label="Undo" disabled={undoStack.value.length === 0} onClick={undoChange} />
      <IconButton icon="redo" label="Redo" disabled={redoStack.value.length === 0} onClick={redoChange} />
      <IconButton icon="theme" label="Switch between light and dark" onClick={toggleTheme} />
      <button class="button" onClick={() => setDialog("open")}>
        <Icon name="open" />
        <span>Open</span>
      </button>
      <button class="button" onClick={() => showTable()}>
        <Icon name="play" />
        <span>Play</span>
      </button>
      <button class="button primary" onClick={() => setDialog("share")}>
        <Icon name="share" />
        <span>Share</span>
      </button>
      {dialog === "open" && <OpenDialog onClose={closeDialog} />}
      {dialog === "share" && <ShareDialog onClose={closeDialog} />}
    </header>
  );
}
