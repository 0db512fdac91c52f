/** The worker that owns one instance of the engine. Its first message is the compiled module; the rest are requests. */

import { initSync, Workbench } from "./pkg/engine";
import type { Diagnostic } from "./protocol";

/** The response of the Rust entry point, or the exception after which the instance must not be used again. */
export type WorkerResponse =
  | { result: unknown }
  | { error: { diagnostics: Diagnostic[]; trial: number | null } }
  | { crash: { name: string; message: string } };

let workbench: Workbench;

/** Replaces lone surrogates, which a Rust string cannot hold, with U+FFFD. The length in UTF-16 is unchanged. */
function replaceLoneSurrogates(_key: string, value: unknown): unknown {
  return typeof value === "string" ? value.replace(/\p{Surrogate}/gu, "\uFFFD") : value;
}

function answerRequest(request: unknown): WorkerResponse {
  try {
    return JSON.parse(workbench.handleRequest(JSON.stringify(request, replaceLoneSurrogates))) as WorkerResponse;
  } catch (error) {
    const { name, message } = error as Error;
    return { crash: { name, message } };
  }
}

self.onmessage = ({ data: module }: MessageEvent<WebAssembly.Module>) => {
  initSync({ module });
  workbench = new Workbench();
  self.onmessage = ({ data }: MessageEvent<unknown>) => self.postMessage(answerRequest(data));
};
