/**
 * The worker that downloads, decompresses and compiles the engine, and then posts the module or an error message.
 * The module is stored as xz, which is 30% smaller than the gzip that a static host would serve.
 */

import { XzReadableStream } from "xz-decompress";
import moduleUrl from "./pkg/engine.wasm.xz?url";

async function compileModule(): Promise<WebAssembly.Module> {
  const response = await fetch(moduleUrl);
  if (!response.ok || !response.body) throw new Error(`HTTP status ${response.status}`);
  const headers = { "Content-Type": "application/wasm" };
  return WebAssembly.compileStreaming(new Response(new XzReadableStream(response.body), { headers }));
}

compileModule().then(
  (module) => self.postMessage(module),
  (error: Error) => self.postMessage(error.message),
);
