import "../engine/report.css";
import "./table.css";
import "./turn-order.css";
import "./panel.css";
import { useState } from "preact/hooks";
import { Tabs } from "../ui/Tabs";
import { CommandBar } from "./CommandBar";
import { CreaturePanel } from "./CreaturePanel";
import type { Fight } from "./fight";
import { FightList } from "./FightList";
import { FightLog } from "./FightLog";
import { currentFight, downloadFight, startTable } from "./open";
import { PromptDialog } from "./PromptDialog";
import { TableHeader } from "./TableHeader";
import { TableMap } from "./TableMap";
import { TurnOrder } from "./TurnOrder";

startTable();

const FAILURE_MESSAGES = {
  full: "This browser's storage is full, so this fight is not saved. Download it, or delete another fight.",
  unavailable: "This browser's storage is unavailable, so this fight is not saved. Download it before you leave.",
};

function StorageWarning({ fight }: { fight: Fight }) {
  const failure = fight.journal.failure.value;
  return (
    failure && (
      <div class="storage-warning row" role="alert">
        <p class="grow">{FAILURE_MESSAGES[failure]}</p>
        <button class="button" onClick={() => downloadFight(fight)}>
          Download the fight
        </button>
      </div>
    )
  );
}

type PhonePane = "order" | "map" | "story";

function FightScreen({ fight }: { fight: Fight }) {
  const [selectedPane, setSelectedPane] = useState<PhonePane>("order");
  const hasMap = fight.overview.value.map !== null;
  const pane = selectedPane === "map" && !hasMap ? "order" : selectedPane;
  const tabs: { id: PhonePane; label: string }[] = [
    { id: "order", label: "Turn order" },
    ...(hasMap ? [{ id: "map" as const, label: "Map" }] : []),
    { id: "story", label: "Story" },
  ];
  return (
    <div class="app table-screen">
      <TableHeader fight={fight} />
      <StorageWarning fight={fight} />
      <Tabs label="Table" panelId="table" tabs={tabs} selected={pane} onSelect={setSelectedPane} />
      <main id="table" class={hasMap ? "table-panes with-map" : "table-panes"} data-pane={pane}>
        <TurnOrder fight={fight} />
        <CreaturePanel fight={fight} />
        {hasMap && <TableMap fight={fight} />}
        <FightLog fight={fight} />
      </main>
      <CommandBar fight={fight} />
      <PromptDialog fight={fight} />
    </div>
  );
}

export function TableScreen() {
  const fight = currentFight.value;
  return fight ? <FightScreen fight={fight} /> : <FightList />;
}
