import { useEffect, useState } from "preact/hooks";
import { showTable } from "../table/navigation";
import { importFiles } from "../workspace/open";

/** Accepts files that are dropped anywhere on the page. */
export function DropZone() {
  const [isDragging, setIsDragging] = useState(false);
  useEffect(() => {
    const handleDrag = (event: DragEvent) => {
      if (!event.dataTransfer?.types.includes("Files")) return;
      // In the capture phase, this also prevents the editor from inserting the file's text.
      event.preventDefault();
      event.stopPropagation();
      setIsDragging(event.type === "dragover");
      if (event.type !== "drop") return;
      const files = [...event.dataTransfer.files];
      if (files.length === 1 && /\.fight$/i.test(files[0]!.name)) showTable(files[0]);
      else void importFiles(files, "open");
    };
    const controller = new AbortController();
    for (const type of ["dragover", "dragleave", "drop"] as const) {
      addEventListener(type, handleDrag, { capture: true, signal: controller.signal });
    }
    return () => controller.abort();
  }, []);
  return isDragging ? <div class="drop-zone">Drop .hrd, .yaml, .zip or .fight files to open them</div> : null;
}
