import { signal } from "@preact/signals";
import { useState } from "preact/hooks";
import { toggleTheme } from "../shell/theme";
import { getErrorMessage, showNotice } from "../state/notices";
import { encounterTitles } from "../state/analysis";
import { workspace } from "../state/workspace";
import { Dialog } from "../ui/Dialog";
import { downloadFile } from "../workspace/download";
import { ActionList } from "./ActionList";
import { formatName, joinWords } from "./commands";
import type { Fight } from "./fight";
import { downloadFight, selectFight } from "./open";
import { openPlayerWindow, PLAYER_WINDOW_NOTE } from "./player-feed";
import { useForms } from "./useForms";

export const isMenuOpen = signal(false);

interface SectionProps {
  fight: Fight;
  /** Closes the menu and runs `line`. */
  runLine: (line: string) => void;
}

/** Returns a submit handler that passes the trimmed fields of its form to `handleValues`. */
function createSubmitHandler(handleValues: (getValue: (name: string) => string) => void) {
  return (event: SubmitEvent) => {
    event.preventDefault();
    const data = new FormData(event.currentTarget as HTMLFormElement);
    handleValues((name) => ((data.get(name) as string | null) ?? "").trim());
  };
}

function DiceSection({ fight }: { fight: Fight }) {
  const { sides, manualDiceSides } = fight.overview.value;
  return (
    <section class="action-list" aria-label="Typed dice">
      <h3>Type the dice of</h3>
      <div class="row">
        {sides.map((side) => {
          const isManual = manualDiceSides.includes(side);
          return (
            <button
              key={side}
              class="button"
              aria-pressed={isManual}
              onClick={() => void fight.runCommand(`dice ${isManual ? "auto" : "ask"} ${side}`)}
            >
              {formatName(side)}
            </button>
          );
        })}
      </div>
    </section>
  );
}

function AddSection({ fight, runLine, names }: SectionProps & { names: string[] }) {
  const { sides, map } = fight.overview.value;
  const [side, setSide] = useState(sides.at(-1));
  const handleSubmit = createSubmitHandler((getValue) => {
    const [count, name, square] = [getValue("count"), getValue("name").replaceAll(" ", "_"), getValue("square")];
    runLine(joinWords("add", count !== "1" && `${count} of`, name, `to ${side}`, square && `at ${square}`));
  });
  return (
    <form class="action-list" aria-label="Add creatures" onSubmit={handleSubmit}>
      <h3>Add creatures</h3>
      <div class="row form-row">
        <label class="field">
          <span>Count</span>
          <input name="count" required size={3} inputMode="numeric" defaultValue="1" />
        </label>
        <label class="field grow">
          <span>Creature</span>
          <input name="name" required list="addable-names" autocapitalize="off" autocomplete="off" />
        </label>
        <datalist id="addable-names">
          {names.map((name) => (
            <option key={name} value={formatName(name)} />
          ))}
        </datalist>
        <label class="field">
          <span>Side</span>
          <select value={side} onChange={(event) => setSide(event.currentTarget.value)}>
            {sides.map((name) => (
              <option key={name}>{name}</option>
            ))}
          </select>
        </label>
        {map && (
          <label class="field">
            <span>Column and row</span>
            <input name="square" size={6} placeholder="4 7" />
          </label>
        )}
        <button class="button">Add</button>
      </div>
    </form>
  );
}

function RulesSection({ fight, runLine, titles }: SectionProps & { titles: string[] }) {
  const { name, project } = workspace.value;
  const fileName = `"${project.main.replace(/.*\//, "")}"`;
  const handleSubmit = createSubmitHandler((getValue) => runLine(`next encounter ${getValue("encounter")}`));
  const followingTitle = titles[titles.indexOf(fight.overview.value.title) + 1];
  return (
    <>
      <form class="action-list" aria-label="Go on" onSubmit={handleSubmit}>
        <h3>Go on, with the party as it is</h3>
        <div class="row">
          <select name="encounter" class="grow" aria-label="Next encounter" required>
            <optgroup label="Under this fight's rules">
              {titles.map((title) => (
                <option key={title} value={`"${title}"`} selected={title === followingTitle}>
                  {title}
                </option>
              ))}
            </optgroup>
            <optgroup label={`Under “${name}” as it is now`}>
              {encounterTitles.value.map((title) => (
                <option key={title} value={`"${title}" in ${fileName}`}>
                  {title}
                </option>
              ))}
            </optgroup>
          </select>
          <button class="button">Go on</button>
        </div>
      </form>
      <section class="action-list" aria-label="Rules">
        <h3>Rules</h3>
        <div class="row">
          <p class="muted grow">This fight has its own copy. Replace it with “{name}” as it is now.</p>
          <button class="button" onClick={() => runLine(`reload ${fileName}`)}>
            Take up edited rules
          </button>
        </div>
      </section>
    </>
  );
}

async function downloadStory(fight: Fight): Promise<void> {
  try {
    downloadFile(fight.journal.fileName.replace(/(\.fight)?$/i, ".md"), await fight.sendQuery("story", {}));
  } catch (error) {
    showNotice({ severity: "error", message: getErrorMessage(error) });
  }
}

const closeMenu = () => void (isMenuOpen.value = false);

export function FightMenu({ fight }: { fight: Fight }) {
  const forms = useForms(fight, null);
  const runLine = (line: string) => {
    closeMenu();
    void fight.runCommand(line);
  };
  const showFightList = () => {
    closeMenu();
    selectFight(null);
  };
  const buttons: [string, () => unknown][] = [
    ["Download the fight", () => downloadFight(fight)],
    ["Download the story", () => downloadStory(fight)],
    ["Light or dark", toggleTheme],
    ["New or saved fight…", showFightList],
  ];
  return (
    <Dialog title="Fight" onClose={closeMenu}>
      <DiceSection fight={fight} />
      <AddSection fight={fight} runLine={runLine} names={forms?.addable ?? []} />
      <ActionList
        fight={fight}
        title="Actions of the encounter"
        actions={forms?.actions ?? []}
        actorIds={[]}
        onRun={closeMenu}
      />
      <RulesSection fight={fight} runLine={runLine} titles={forms?.encounters ?? []} />
      <section class="action-list" aria-label="For a TV">
        <h3>For a TV</h3>
        <div class="row">
          <p class="muted grow">{PLAYER_WINDOW_NOTE}</p>
          <button class="button" onClick={() => openPlayerWindow(fight)}>
            Player screen
          </button>
        </div>
      </section>
      <div class="row menu-footer">
        {buttons.map(([label, handleClick]) => (
          <button key={label} class="button" onClick={() => void handleClick()}>
            {label}
          </button>
        ))}
      </div>
    </Dialog>
  );
}
