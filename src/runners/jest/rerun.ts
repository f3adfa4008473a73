// Runs the tests of a loaded file once more.
import type { EventEmitter } from "node:events";
import { keepAsLoaded } from "../inside/as-loaded.ts";
import { circusRunOf, type Runtime } from "./runtime.ts";

interface Block {
  children?: Block[];
}

interface Matchers {
  readonly state?: { readonly snapshotState?: { clear(): void } };
}

const CAUGHT_BY_CIRCUS = ["uncaughtException", "unhandledRejection", "rejectionHandled"];

/** To be called as jest-circus starts to run a file. The function that it returns brings it to that point again. */
export function prepareRerun(
  runtime: Runtime,
  global: Record<symbol, unknown>,
  root: Block,
): (options: object) => Promise<unknown> {
  const restore = keepAsLoaded(root, ({ children = [] }) => children);
  const run = circusRunOf(runtime);
  const emitter: EventEmitter = process;
  const listeners = CAUGHT_BY_CIRCUS.map((event) => [event, emitter.listeners(event)] as const);
  return async (options) => {
    if (!run) throw new Error("This version of jest-circus cannot run a file twice.");
    restore();
    runtime.clearAllMocks();
    (global[Symbol.for("$$jest-matchers-object")] as Matchers | undefined)?.state?.snapshotState?.clear();
    // After each run it takes its listeners off, and puts those on that it had found.
    for (const [event, own] of listeners) {
      emitter.removeAllListeners(event);
      for (const listener of own) emitter.on(event, listener as () => void);
    }
    return run(options);
  };
}
