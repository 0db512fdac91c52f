/** The file in the editor, and the diagnostics to show with it. */
import { computed, effect, signal } from "@preact/signals";
import type { Diagnostic, Project } from "../engine/protocol";
import { lastCheck } from "../state/analysis";
import { engine } from "../state/engine";
import { editorLocation } from "../state/navigation";
import { toEngineError } from "../state/request";
import { project } from "../state/workspace";
import { isRulesPath } from "../workspace/project";

/** The file in the editor. It is the main file if the selected one no longer exists. */
export const openFile = computed(() => {
  const { files, main } = project.value;
  const { file = main, bundledText } = editorLocation.value ?? {};
  if (typeof bundledText === "string") return { path: file, text: bundledText, isReadOnly: true };
  const path = file in files ? file : main;
  return { path, text: files[path] ?? "", isReadOnly: false };
});

/** The path of the open file, if the main file does not import it. */
export const unusedPath = computed(() => {
  const { path, isReadOnly } = openFile.value;
  return !isReadOnly && lastCheck.value?.usedFiles.includes(path) === false ? path : null;
});

const unusedFileCheck = signal<{ diagnostics: Diagnostic[]; project: Project; path: string } | null>(null);

/** The last check of the main file, or that of the open rules file if the main file does not import it. */
export const editorCheck = computed(() => {
  const path = unusedPath.value;
  if (path === null || !isRulesPath(path)) return lastCheck.value;
  return unusedFileCheck.value?.path === path ? unusedFileCheck.value : null;
});

effect(() => {
  const path = unusedPath.value;
  if (path === null || !isRulesPath(path)) return;
  const checkedProject = project.value;
  const controller = new AbortController();
  engine.request("check", { project: { ...checkedProject, main: path } }, controller.signal).then(
    ({ diagnostics }) => (unusedFileCheck.value = { diagnostics, project: checkedProject, path }),
    (error: unknown) => {
      if (controller.signal.aborted) return;
      const { diagnostics } = toEngineError(error);
      unusedFileCheck.value = { diagnostics, project: checkedProject, path };
    },
  );
  return () => controller.abort();
});
