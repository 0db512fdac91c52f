import { useEffect, useRef, useState } from "preact/hooks";
import { EngineError, type Diagnostic, type Requests } from "../engine/protocol";
import { engine } from "./engine";
import { getErrorMessage } from "./notices";

/** `result` is the last successful result. It is stale while `isPending` is true or `error` is set. */
export interface RequestState<Result> {
  result: Result | null;
  error: EngineError | null;
  isPending: boolean;
}

/** The debounce delay of a request that is too expensive to restart on every keystroke. */
export const DEBOUNCE_MS = 250;

export const INITIAL_STATE = { result: null, error: null, isPending: true };

export function toEngineError(error: unknown): EngineError {
  if (error instanceof EngineError) return error;
  const message = getErrorMessage(error);
  const diagnostic: Diagnostic = { severity: "error", code: "internal", message, help: null, file: null, range: null };
  return new EngineError([diagnostic]);
}

/**
 * Calls `start` whenever the JSON of `params` changes, after `delayMs`, cancels the previous call, and returns the
 * latest result that it yielded. While `params` is null, nothing starts and the last result is retained.
 */
export function useStream<Params, Result>(
  params: Params | null,
  start: (params: Params, signal: AbortSignal) => AsyncIterable<Result>,
  delayMs = 0,
): RequestState<Result> {
  type Response = Omit<RequestState<Result>, "isPending"> & { key: string | null };
  const [response, setResponse] = useState<Response>({ result: null, error: null, key: null });
  const completedKey = useRef<string | null>(null);
  const key = params === null ? null : JSON.stringify(params);

  useEffect(() => {
    if (params === null || key === completedKey.current) return;
    const controller = new AbortController();
    const consumeResults = async () => {
      try {
        for await (const result of start(params, controller.signal)) {
          if (controller.signal.aborted) return;
          completedKey.current = null;
          setResponse({ result, error: null, key });
        }
        if (!controller.signal.aborted) completedKey.current = key;
      } catch (error) {
        if (controller.signal.aborted) return;
        completedKey.current = null;
        setResponse(({ result }) => ({ result, error: toEngineError(error), key }));
      }
    };
    const timer = setTimeout(() => void consumeResults(), response.key === null ? 0 : delayMs);
    return () => {
      clearTimeout(timer);
      controller.abort();
    };
  }, [key]);

  return { result: response.result, error: response.error, isPending: key !== null && key !== response.key };
}

/** {@link useStream} for a request with a single result. */
export function useRequest<Type extends keyof Requests>(
  type: Type,
  params: Requests[Type]["params"] | null,
  delayMs = 0,
): RequestState<Requests[Type]["result"]> {
  async function* sendRequest(currentParams: Requests[Type]["params"], signal: AbortSignal) {
    yield await engine.request(type, currentParams, signal);
  }
  return useStream<Requests[Type]["params"], Requests[Type]["result"]>(params, sendRequest, delayMs);
}
