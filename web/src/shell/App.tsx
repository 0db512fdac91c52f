import "./shell.css";
import { signal } from "@preact/signals";
import { ResultsPane } from "../results/ResultsPane";
import { Summary } from "../results/Summary";
import { activePane, inputScreen, showInputScreen } from "../state/navigation";
import { isWorkspaceOpen, workspaceId } from "../state/workspace";
import { isTableVisible } from "../table/navigation";
import { TableScreen } from "../table/TableScreen";
import { Icon } from "../ui/Icon";
import { DropZone } from "./DropZone";
import { Header } from "./Header";
import { INPUT_SCREENS, InputPane } from "./InputPane";
import { Notices, StorageWarning } from "./Notices";

export const startupError = signal<string | null>(null);

/** Replaces the input tabs on a viewport that shows one pane at a time. */
function PaneNavigation() {
  const isInputActive = activePane.value === "input";
  return (
    <nav class="pane-navigation" aria-label="Screens">
      {INPUT_SCREENS.map(({ id, label }) => (
        <button key={id} aria-current={isInputActive && inputScreen.value === id} onClick={() => showInputScreen(id)}>
          <Icon name={id} />
          {label}
        </button>
      ))}
      <button aria-current={!isInputActive} onClick={() => (activePane.value = "results")}>
        <Icon name="results" />
        Results
      </button>
    </nav>
  );
}

export function App() {
  if (!isWorkspaceOpen.value) {
    return (
      <main class="splash">
        <img src="./icon.svg" alt="" width={56} height={56} />
        <h1>hordescript</h1>
        <p role="status">{startupError.value ? `The workbench failed to start: ${startupError.value}` : "Loading…"}</p>
      </main>
    );
  }
  if (isTableVisible.value) {
    return (
      <>
        <TableScreen />
        <Notices />
        <DropZone />
      </>
    );
  }
  return (
    <div class="app">
      <Header />
      <StorageWarning />
      <main key={workspaceId.value} class="panes" data-active-pane={activePane.value}>
        <InputPane />
        <Summary />
        <ResultsPane />
      </main>
      <PaneNavigation />
      <Notices />
      <DropZone />
    </div>
  );
}
