import { useRef, useState } from "preact/hooks";
import type { FieldValue, Outline } from "../engine/builder-protocol";
import { DiagnosticList } from "../ui/DiagnosticList";
import { Dialog } from "../ui/Dialog";
import { addHero, findParty } from "./commands";
import { useLibrary, useSubmission } from "./controls";
import {
  acceptsLibraries,
  CLASS_LIBRARY,
  findCreature,
  findStat,
  formatLabel,
  getCreatureLabel,
  isHero,
  LEVEL_STAT,
  listClasses,
  MAX_LEVEL,
} from "./conventions";

const DEFAULT_LEVEL = "5";

/** Stays open after each hero, because a party has several. */
export function HeroDialog({ outline, onClose }: { outline: Outline; onClose: () => void }) {
  const library = useLibrary();
  const hasClasses = outline.files.includes(CLASS_LIBRARY);
  const classSource = hasClasses ? outline : acceptsLibraries(outline) && library;
  const classes = classSource ? listClasses(classSource) : [];
  const readyHeroes = outline.creatures.filter(
    (creature) =>
      isHero(outline, creature) && !creature.isInMainFile && (!creature.isBundled || !acceptsLibraries(outline)),
  );
  const partyNames = findParty(outline)?.members.map(({ name }) => name) ?? [];
  const [selection, setSelection] = useState<string>();
  const template = selection ?? classes[0]?.name ?? readyHeroes[0]?.name;
  const selectedClass = classes.find(({ name }) => name === template);
  const [level, setLevel] = useState(
    findStat(findCreature(outline, partyNames.at(-1) ?? ""), LEVEL_STAT)?.value ?? DEFAULT_LEVEL,
  );
  const { submitForm, isRunning, error } = useSubmission();
  const formRef = useRef<HTMLFormElement>(null);

  function submitHero(event: Event): void {
    event.preventDefault();
    if (!template || !formRef.current) return;
    const inputs = [...formRef.current.querySelectorAll<HTMLInputElement>(".hero-fields input")];
    const { name, ...stats } = Object.fromEntries(inputs.map((input) => [input.name, input.value.trim()]));
    const fields = Object.entries(stats)
      .filter(([, value]) => value !== "")
      .map(([stat, value]): [string, FieldValue] => [stat, { code: String(Number(value)) }]);
    if (name) fields.unshift(["name", { text: name }]);
    const hero = { name: name || template, template, fields, library: selectedClass && CLASS_LIBRARY };
    submitForm(addHero(hero), () => {
      for (const input of inputs) if (input.name !== LEVEL_STAT) input.value = "";
    });
  }

  return (
    <Dialog title="Add heroes" onClose={onClose}>
      <form ref={formRef} class="stack" onSubmit={submitHero}>
        {classes.length > 0 && (
          <fieldset class="chips">
            <legend>D&D 5e class</legend>
            {classes.map(({ name }) => (
              <label key={name}>
                <input type="radio" name="template" checked={name === template} onChange={() => setSelection(name)} />
                {formatLabel(name)}
              </label>
            ))}
          </fieldset>
        )}
        {selectedClass && <p class="muted class-description">{selectedClass.doc}</p>}
        {readyHeroes.length > 0 && (
          <label class="field">
            <span>{classes.length > 0 ? "Or a ready-made hero" : "Ready-made hero"}</span>
            <select
              value={selectedClass ? "" : template}
              onChange={(event) => setSelection(event.currentTarget.value || undefined)}
            >
              {classes.length > 0 && <option value="">None</option>}
              {readyHeroes.map(({ name }) => (
                <option key={name} value={name}>
                  {formatLabel(name)}
                </option>
              ))}
            </select>
          </label>
        )}
        {!template && (
          <p class="muted">
            {library ? "These rules have no heroes to pick from. Write one in the editor." : "Loading…"}
          </p>
        )}
        <div class="hero-fields">
          <label class="field">
            <span>Name</span>
            <input name="name" maxLength={60} autocomplete="off" placeholder="Optional" />
          </label>
          {selectedClass && (
            <label class="field">
              <span>Level</span>
              <input
                name={LEVEL_STAT}
                type="number"
                required
                min={1}
                max={MAX_LEVEL}
                value={level}
                onInput={(event) => setLevel(event.currentTarget.value)}
              />
            </label>
          )}
          <label class="field">
            <span>AC</span>
            <input name="ac" type="number" min={0} max={99} placeholder="Usual" />
          </label>
          <label class="field">
            <span>Hit points</span>
            <input name="hp" type="number" min={1} max={9999} placeholder="Usual" />
          </label>
        </div>
        {selectedClass && !hasClasses && outline.encounters.length > 0 && (
          <p class="muted">A class brings the D&D 5e combat rules into every fight of this file.</p>
        )}
        <div role="alert">{error && <DiagnosticList diagnostics={error.diagnostics} />}</div>
        <div class="row">
          <button class="button primary" aria-disabled={isRunning} disabled={!template}>
            Add {formatLabel(template ?? "hero").toLowerCase()}
          </button>
          <button type="button" class="button" onClick={onClose}>
            Done
          </button>
        </div>
        <p class="muted" role="status">
          Party: {partyNames.map((name) => getCreatureLabel(outline, name)).join(", ") || "nobody yet"}
        </p>
      </form>
    </Dialog>
  );
}
