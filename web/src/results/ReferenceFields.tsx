/** The choice of another fight whose result is the target of Tune. */
import { useMemo, useState } from "preact/hooks";
import type { Input, TuneParams } from "../engine/protocol";
import { useRequest } from "../state/request";
import { baseline, project, workspaceId } from "../state/workspace";
import { isRulesPath } from "../workspace/project";
import { listWorkspaces } from "../workspace/storage";

interface Source extends Input {
  key: string;
  label: string;
}

/** Lists the baseline, the project's rules files and the other saved fights, by group. */
function useSources(isActive: boolean): [string, Source[]][] {
  const { files } = project.value;
  const saved = useMemo(() => (isActive ? listWorkspaces() : []), [isActive]);
  const toFileSource = (main: string) => ({ key: `file ${main}`, label: main, project: { files, main } });
  return [
    [
      "This project",
      [
        { ...baseline.value, key: "baseline", label: "the baseline" },
        ...Object.keys(files).filter(isRulesPath).map(toFileSource),
      ],
    ],
    [
      "Your other fights",
      saved
        .filter(({ workspace }) => workspace.id !== workspaceId.value)
        .map(({ workspace }) => ({
          key: workspace.id,
          label: workspace.name,
          project: workspace.project,
          encounter: workspace.encounter,
        })),
    ],
  ];
}

/** Returns the fields, whether they select a fight, and that fight once its encounters are known. */
export function useReferenceFields(isActive: boolean) {
  const groups = useSources(isActive);
  const [selection, setSelection] = useState<{ key: string; title?: string }>({ key: "" });
  const source = groups.flatMap(([, sources]) => sources).find(({ key }) => key === selection.key);
  const check = useRequest("check", isActive && source ? { project: source.project } : null);
  const result = source && !check.isPending ? check.result : null;
  const titles = result && !result.hasErrors ? [...result.adventures, ...result.encounters] : [];
  const encounter = [selection.title, source?.encounter, titles[0]].find((title) => title && titles.includes(title));
  const reference: TuneParams["reference"] =
    source && encounter ? { project: source.project, encounter, label: source.label } : undefined;
  const fields = (
    <>
      <label class="field first-column">
        <span>Target</span>
        <select value={source?.key ?? ""} onChange={(event) => setSelection({ key: event.currentTarget.value })}>
          <option value="">A figure that I choose</option>
          {groups
            .filter(([, sources]) => sources.length > 0)
            .map(([label, sources]) => (
              <optgroup key={label} label={label}>
                {sources.map((option) => (
                  <option key={option.key} value={option.key}>
                    Same as {option.label}
                  </option>
                ))}
              </optgroup>
            ))}
        </select>
      </label>
      {titles.length > 1 && (
        <label class="field">
          <span>Its encounter</span>
          <select
            value={encounter}
            onChange={(event) => setSelection({ ...selection, title: event.currentTarget.value })}
          >
            {titles.map((title) => (
              <option key={title} value={title}>
                {title}
              </option>
            ))}
          </select>
        </label>
      )}
      {result && !reference && (
        <p class="row muted" role="alert">
          There is nothing to match: {source?.label} has {result.hasErrors ? "an error" : "no encounter"}.
        </p>
      )}
    </>
  );
  return { fields, isSelected: source !== undefined, reference };
}
