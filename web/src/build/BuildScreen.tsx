/** Forms that edit the main file's party, fights and adventure. The text is their only state. */
import { Fragment } from "preact";
import { useState } from "preact/hooks";
import type { Outline } from "../engine/builder-protocol";
import { lastCheck } from "../state/analysis";
import { revealLocation } from "../state/navigation";
import { showNotice } from "../state/notices";
import { useRequest } from "../state/request";
import { project } from "../state/workspace";
import { DiagnosticList } from "../ui/DiagnosticList";
import {
  addAdventure,
  findParty,
  getRestAction,
  removeHero,
  setHordeRuleset,
  setRest,
  type Destination,
} from "./commands";
import { IsSettledContext, Select, useSubmission } from "./controls";
import { findHordeRuleset, formatLabel, HORDE_RULESETS, listRests } from "./conventions";
import { FightCard, TitleInput } from "./FightCard";
import { HeroDialog } from "./HeroDialog";
import { AddButton, MemberRow } from "./MemberRow";
import { MonsterDialog } from "./MonsterDialog";
import { Problems } from "./Problems";
import { pendingCommandCount, submitCommand } from "./transaction";
import "./build.css";

const MAX_LISTED_DECLARATION_COUNT = 30;

function RulesetCard({ outline }: { outline: Outline }) {
  const ruleset = findHordeRuleset(outline);
  const { submitForm, error } = useSubmission();
  const reportRemovedSettings = (targets: string[]) => {
    const message = `Removed settings of the previous horde rules: ${targets.map(formatLabel).join(", ")}.`;
    if (targets.length > 0) showNotice({ severity: "info", message });
  };
  const isIndirect = ruleset !== undefined && !outline.uses.includes(ruleset.name);
  return (
    <section class="card stack" aria-label="Horde rules">
      <div class="row card-heading">
        <h2 class="grow">Horde rules</h2>
        {isIndirect ? (
          `${ruleset.title}, from another file`
        ) : (
          <Select
            label="Horde ruleset"
            value={ruleset?.name ?? ""}
            options={[["", "None"], ...HORDE_RULESETS.map(({ name, title }) => [name, title] as const)]}
            onChange={(name) => submitForm(setHordeRuleset(name), reportRemovedSettings)}
          />
        )}
      </div>
      <p class="muted">{ruleset?.description ?? "With horde rules, a crowd of monsters fights as one creature."}</p>
      {error && (
        <div class="stack" role="alert">
          <p>Nothing was changed, because this file would not work with that choice:</p>
          <DiagnosticList diagnostics={error.diagnostics.slice(0, 3)} />
        </div>
      )}
    </section>
  );
}

function PartyCard({ outline, onAdd }: { outline: Outline; onAdd: () => void }) {
  const members = findParty(outline)?.members ?? [];
  return (
    <section class="card stack" aria-label="Party">
      <h2>Party</h2>
      {members.length === 0 ? (
        <p class="muted">Start with the heroes: a class and a level make each one.</p>
      ) : (
        <ul class="members">
          {members.map((member, index) => (
            <MemberRow
              key={`${index} ${member.name}`}
              outline={outline}
              member={member}
              onRemove={() => submitCommand(removeHero(member.name))}
            />
          ))}
        </ul>
      )}
      <div class="row">
        <AddButton isPrimary={members.length === 0} onClick={onAdd}>
          Add heroes
        </AddButton>
      </div>
    </section>
  );
}

/** The fights in the order of the first adventure, with its other steps between them, and then the remaining fights. */
function FightList({
  outline,
  onAddMonsters,
}: {
  outline: Outline;
  onAddMonsters: (destination: Destination) => void;
}) {
  const [adventure] = outline.adventures;
  const steps = adventure?.steps ?? [];
  const titles = steps.flatMap((step) => (step.type === "fight" ? [step.title] : []));
  const otherFights = outline.encounters.filter(({ title }) => !titles.includes(title));
  const restOptions = listRests(outline).map((action) => [action, formatLabel(action)] as const);
  const renderFight = (title: string) => {
    const fight = outline.encounters.find((other) => other.title === title);
    return fight && <FightCard outline={outline} fight={fight} onAddMonsters={onAddMonsters} />;
  };
  return (
    <>
      {adventure && (
        <div class="adventure-heading">
          <TitleInput label="Adventure title" title={adventure.title} />
          <p class="muted">These fights are played in order, and the party's wounds carry over.</p>
        </div>
      )}
      {steps.map((step, index) => {
        if (step.type !== "fight") {
          if (getRestAction(step) && steps[index - 1]?.type === "fight" && restOptions.length > 0) return null;
          const code = step.type === "code" ? step.code : `${step.kind}.${step.action}()`;
          return (
            <p key={index} class="interlude muted">
              Written in code, and left as it is: <code>{code}</code>
            </p>
          );
        }
        const fightIndex = steps.slice(0, index).filter(({ type }) => type === "fight").length;
        return (
          <Fragment key={`fight ${fightIndex}`}>
            {renderFight(step.title)}
            {index < steps.length - 1 && restOptions.length > 0 && (
              <div class="interlude">
                <Select
                  label={`Rest after ${step.title}`}
                  value={getRestAction(steps[index + 1]) ?? ""}
                  options={[["", "No rest"], ...restOptions]}
                  onChange={(action) => submitCommand(setRest(fightIndex, action))}
                />
              </div>
            )}
          </Fragment>
        );
      })}
      {adventure && otherFights.length > 0 && <h2>Other fights</h2>}
      {otherFights.map(({ title }, index) => (
        <Fragment key={index}>{renderFight(title)}</Fragment>
      ))}
      <div class="row" hidden={outline.encounters.length === 1 && outline.encounters[0]?.sides.length === 1}>
        <AddButton onClick={() => onAddMonsters({ type: "newFight" })}>
          {outline.encounters.length === 0 ? "Add monsters" : "Add another fight"}
        </AddButton>
        {!adventure && outline.encounters.length > 1 && (
          <button class="button" onClick={() => submitCommand(addAdventure)}>
            Play these fights in order
          </button>
        )}
      </div>
    </>
  );
}

function OtherDeclarations({ declarations }: { declarations: Outline["otherDeclarations"] }) {
  if (declarations.length === 0) return null;
  const revealLine = (line: number) => {
    const position = { line, character: 0 };
    revealLocation({ file: project.peek().main, range: { start: position, end: position } });
  };
  return (
    <details class="other-declarations muted">
      <summary>
        This file also has rules written in code ({declarations.length}). Build leaves them as they are.
      </summary>
      <ul>
        {declarations.slice(0, MAX_LISTED_DECLARATION_COUNT).map(({ heading, line }, index) => (
          <li key={index}>
            <button class="link-button" onClick={() => revealLine(line)}>
              <code>{heading?.replace(/\s*\{\s*$/, "").slice(0, 80)}</code>
            </button>
          </li>
        ))}
      </ul>
    </details>
  );
}

export function BuildScreen() {
  const { result: outline, error, isPending } = useRequest("outline", { project: project.value });
  const [dialog, setDialog] = useState<Destination | "heroes" | null>(null);
  const closeDialog = () => setDialog(null);
  const isSettled = pendingCommandCount.value === 0 && !isPending;
  if (error) return <Problems diagnostics={error.diagnostics} message="Build needs a file that it can read." />;
  if (!outline) return <p class="empty-state">Loading…</p>;
  const isDraft = outline.encounters.some(({ sides }) => sides.length === 0);
  return (
    <div class="stack build" aria-busy={!isSettled}>
      <IsSettledContext.Provider value={isSettled}>
        {!isDraft && <Problems diagnostics={lastCheck.value?.diagnostics ?? []} message="This file cannot run yet." />}
        <RulesetCard outline={outline} />
        <PartyCard outline={outline} onAdd={() => setDialog("heroes")} />
        <FightList outline={outline} onAddMonsters={setDialog} />
        <OtherDeclarations declarations={outline.otherDeclarations} />
      </IsSettledContext.Provider>
      {dialog === "heroes" && <HeroDialog outline={outline} onClose={closeDialog} />}
      {dialog && dialog !== "heroes" && <MonsterDialog outline={outline} destination={dialog} onClose={closeDialog} />}
    </div>
  );
}
