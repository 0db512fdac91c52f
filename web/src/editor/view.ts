/** The CodeMirror view, synchronized in both directions with the open project. */
import { closeBrackets, closeBracketsKeymap } from "@codemirror/autocomplete";
import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import { yaml } from "@codemirror/lang-yaml";
import { bracketMatching, indentOnInput } from "@codemirror/language";
import { lintKeymap } from "@codemirror/lint";
import { searchKeymap } from "@codemirror/search";
import { EditorState } from "@codemirror/state";
import { EditorView, highlightActiveLine, highlightSpecialChars, keymap, lineNumbers } from "@codemirror/view";
import { effect } from "@preact/signals";
import { editorLocation } from "../state/navigation";
import { project, setFileText } from "../state/workspace";
import { isRulesPath } from "../workspace/project";
import { createIdeExtension, showDiagnostics, toOffsets } from "./ide";
import { hordescriptLanguage } from "./language";
import { editorCheck, openFile } from "./problems";
import { editorTheme } from "./theme";

function createState({ path, text, isReadOnly }: typeof openFile.value): EditorState {
  const saveChanges = EditorView.updateListener.of(({ docChanged, state }) => {
    if (docChanged) setFileText(path, state.doc.toString());
  });
  return EditorState.create({
    doc: text,
    extensions: [
      isReadOnly ? EditorState.readOnly.of(true) : [saveChanges, createIdeExtension(path)],
      isRulesPath(path) || isReadOnly ? hordescriptLanguage : yaml(),
      [lineNumbers(), highlightActiveLine(), highlightSpecialChars(), EditorView.lineWrapping, editorTheme],
      [history(), indentOnInput(), bracketMatching(), closeBrackets()],
      keymap.of([...closeBracketsKeymap, ...defaultKeymap, ...historyKeymap, ...searchKeymap, ...lintKeymap]),
      EditorView.contentAttributes.of({ "aria-label": `Text of ${path}`, tabindex: "0" }),
    ],
  });
}

/** Replaces only the span that differs, which preserves the selection, and scrolls to it. */
function replaceText(view: EditorView, text: string): void {
  const previous = view.state.doc.toString();
  if (previous === text) return;
  const commonLength = Math.min(previous.length, text.length);
  let from = 0;
  while (from < commonLength && previous[from] === text[from]) from++;
  let suffixLength = 0;
  while (suffixLength < commonLength - from && previous.at(-1 - suffixLength) === text.at(-1 - suffixLength))
    suffixLength++;
  view.dispatch({
    changes: { from, to: previous.length - suffixLength, insert: text.slice(from, text.length - suffixLength) },
    effects: EditorView.scrollIntoView(from, { yMargin: 80 }),
  });
}

/** Mounts an editor in `host`, and returns it with the function that destroys it. */
export function mountEditor(host: HTMLElement): { view: EditorView; destroy: () => void } {
  // In a shadow root CodeMirror uses constructed style sheets, which the content security policy allows.
  const root = host.attachShadow({ mode: "open" });
  const view = new EditorView({ root, parent: root });
  // The states of the other files, which hold their selections and undo histories.
  const cachedStates = new Map<string, EditorState>();
  let currentKey = "";
  let revealedLocation = editorLocation.peek();

  const stopSync = effect(() => {
    const file = openFile.value;
    const key = `${file.isReadOnly}:${file.path}`;
    if (key !== currentKey) {
      cachedStates.set(currentKey, view.state);
      currentKey = key;
      view.setState(cachedStates.get(key) ?? createState(file));
      view.dispatch({ effects: EditorView.scrollIntoView(view.state.selection.main.head, { y: "center" }) });
    }
    replaceText(view, file.text);

    const check = editorCheck.value;
    if (check?.project === project.value && !file.isReadOnly) showDiagnostics(file.path, view, check.diagnostics);

    const location = editorLocation.value;
    if (location?.range && location !== revealedLocation) {
      const { from, to } = toOffsets(view.state.doc, location.range);
      view.dispatch({
        selection: { anchor: to, head: from },
        effects: EditorView.scrollIntoView(from, { y: "center" }),
      });
      // The editor may be hidden until the next render.
      requestAnimationFrame(() => view.focus());
    }
    revealedLocation = location;
  });
  const destroy = () => {
    stopSync();
    view.destroy();
  };
  return { view, destroy };
}
