import { useState } from "preact/hooks";
import { isSeed } from "../workspace/project";
import { encounterTitles, lastCheck } from "../state/analysis";
import { useStream } from "../state/request";
import { input, project, workspace } from "../state/workspace";
import { DiagnosticList } from "../ui/DiagnosticList";
import { FilePicker } from "../ui/FilePicker";
import { Icon, IconButton } from "../ui/Icon";
import { getErrorMessage, showNotice } from "../state/notices";
import { hideTable } from "./navigation";
import { importFight, isOpening, openErrors, resumeFight, selectFight, startFight, unsavedFights } from "./open";
import { deleteFight, listFights, type FightInfo } from "./storage";

export function BackButton() {
  return (
    <button class="button quiet" onClick={hideTable}>
      <Icon name="back" />
      <span>Rules</span>
    </button>
  );
}

function NewFightForm() {
  const titles = encounterTitles.value;
  const [chosenTitle, setChosenTitle] = useState(input.value.encounter);
  const [seedText, setSeedText] = useState("");
  const encounter = titles.find((title) => title === chosenTitle) ?? titles[0];
  const handleSubmit = (event: Event) => {
    event.preventDefault();
    const seed = seedText && isSeed(Number(seedText)) ? Number(seedText) : Math.floor(Math.random() * 2 ** 32);
    void startFight({ project: project.peek(), encounter }, seed);
  };
  return (
    <form class="card stack" onSubmit={handleSubmit}>
      <h2>New fight</h2>
      <p class="muted">It takes its own copy of the rules in “{workspace.value.name}”.</p>
      <div class="row new-fight">
        <label class="field grow">
          <span>Encounter</span>
          <select value={encounter} onChange={(event) => setChosenTitle(event.currentTarget.value)}>
            {titles.map((title) => (
              <option key={title}>{title}</option>
            ))}
          </select>
        </label>
        <label class="field">
          <span>Seed</span>
          <input
            size={8}
            inputMode="numeric"
            pattern="\d{1,15}"
            title="A whole number of up to 15 digits"
            placeholder="Random"
            value={seedText}
            onInput={(event) => setSeedText(event.currentTarget.value)}
          />
        </label>
        <button class="button primary" disabled={!lastCheck.value}>
          Begin
        </button>
      </div>
    </form>
  );
}

async function* readFightList() {
  yield await listFights();
}

function SavedFights() {
  const [deletionCount, setDeletionCount] = useState(0);
  const { result, error } = useStream(deletionCount, readFightList);
  const unsaved = unsavedFights.value;
  const confirmDeletion = async ({ id, title }: FightInfo) => {
    if (!confirm(`Delete the saved fight “${title}”? This cannot be undone.`)) return;
    await deleteFight(id).catch((cause) => showNotice({ severity: "error", message: getErrorMessage(cause) }));
    setDeletionCount(deletionCount + 1);
  };
  const stored = result?.filter(({ id }) => unsaved.every((fight) => fight.journal.id.value !== id)) ?? [];
  return (
    <section class="card stack" aria-label="Saved fights">
      <div class="row">
        <h2 class="grow">Saved fights</h2>
        <FilePicker label="Open a .fight file" onSelect={([file]) => void (file && importFight(file))} />
      </div>
      {error && <p class="muted">This browser's storage is unavailable, so fights are not saved.</p>}
      {result?.length === 0 && <p class="muted">There are none yet. Each command is saved here as you play.</p>}
      <ul class="saved-list" hidden={unsaved.length + stored.length === 0}>
        {unsaved.map((fight) => (
          <li key={fight.journal.id.value}>
            <button class="grow" onClick={() => selectFight(fight)}>
              <strong>{fight.overview.value.title}</strong> <span class="badge warning">Not saved</span>
            </button>
          </li>
        ))}
        {stored.map((info) => (
          <li key={info.id}>
            <button class="grow" onClick={() => void resumeFight(info.id)}>
              <strong>{info.title}</strong>
              <span class="muted">
                {info.progress} ·{" "}
                {new Date(info.savedAt).toLocaleString([], { dateStyle: "medium", timeStyle: "short" })}
              </span>
            </button>
            <IconButton icon="delete" label={`Delete ${info.title}`} onClick={() => void confirmDeletion(info)} />
          </li>
        ))}
      </ul>
    </section>
  );
}

export function FightList() {
  return (
    <div class="app table-screen">
      <header class="table-header">
        <BackButton />
        <h1>At the table</h1>
      </header>
      <main class="scroll-area">
        {isOpening.value ? (
          <p class="empty-state" role="status">
            Opening the fight…
          </p>
        ) : (
          <div class="fight-list stack">
            <div role="alert">{openErrors.value.length > 0 && <DiagnosticList diagnostics={openErrors.value} />}</div>
            <NewFightForm />
            <SavedFights />
          </div>
        )}
      </main>
    </div>
  );
}
