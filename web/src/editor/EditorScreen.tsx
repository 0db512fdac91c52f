import "./editor.css";
import type { EditorView } from "@codemirror/view";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { editorLocation } from "../state/navigation";
import { project } from "../state/workspace";
import { DiagnosticList } from "../ui/DiagnosticList";
import { isRulesPath } from "../workspace/project";
import { FilesDialog } from "./FilesDialog";
import { formatFile, goToDefinition } from "./ide";
import { editorCheck, openFile, unusedPath } from "./problems";
import { mountEditor } from "./view";

/** Stays mounted while it is not visible, to retain the selection and the undo history. */
export function EditorScreen({ isVisible }: { isVisible: boolean }) {
  const hostRef = useRef<HTMLDivElement>(null);
  const [view, setView] = useState<EditorView | null>(null);
  const [isDialogOpen, setIsDialogOpen] = useState(false);
  useLayoutEffect(() => {
    if (!hostRef.current) return;
    const editor = mountEditor(hostRef.current);
    setView(editor.view);
    return editor.destroy;
  }, []);

  const { path, isReadOnly } = openFile.value;
  const diagnostics = editorCheck.value?.diagnostics ?? [];
  const hasCommands = !isReadOnly && isRulesPath(path);
  return (
    <div class="editor-screen" hidden={!isVisible}>
      <div class="editor-toolbar">
        <div class="file-list" role="group" aria-label="Open file">
          {isReadOnly && <button aria-current>{path} (read-only)</button>}
          {Object.keys(project.value.files).map((file) => (
            <button
              key={file}
              aria-current={!isReadOnly && file === path}
              onClick={() => (editorLocation.value = { file })}
            >
              {file}
            </button>
          ))}
        </div>
        <button class="button quiet" onClick={() => setIsDialogOpen(true)}>
          Files…
        </button>
      </div>
      {unusedPath.value && (
        <p class="editor-note muted">
          {project.value.main} does not {isRulesPath(path) ? "use" : "load"} this file, so it does not affect the
          results.
        </p>
      )}
      <div ref={hostRef} class="editor-host" />
      {diagnostics.length > 0 && (
        <div class="editor-problems">
          <DiagnosticList diagnostics={diagnostics} />
        </div>
      )}
      <div class="editor-toolbar footer">
        <span class="muted grow" role="status">
          {editorCheck.value && `${diagnostics.length || "No"} problem${diagnostics.length === 1 ? "" : "s"}`}
        </span>
        <button
          class="button quiet"
          title="F12, or Ctrl+click"
          disabled={!hasCommands}
          onClick={() => view && goToDefinition(path, view)}
        >
          Go to definition
        </button>
        <button
          class="button quiet"
          title="Shift+Alt+F"
          disabled={!hasCommands}
          onClick={() => view && formatFile(path, view)}
        >
          Format
        </button>
      </div>
      {isDialogOpen && <FilesDialog onClose={() => setIsDialogOpen(false)} />}
    </div>
  );
}
