import { observationsOf, type Results } from "../runners/jest/reporter.ts";
import { WatchRecorder } from "./watch.ts";

const FILTERS = [
  "testNamePattern",
  "testPathPattern",
  "onlyChanged",
  "onlyFailures",
  "findRelatedTests",
  "runTestsByPath",
  "changedSince",
  "shard",
];

/** Records each Jest run in the ledger, as `redproof run` does: for watch mode and editors. */
export default class RedproofReporter {
  readonly #recorder = new WatchRecorder();
  readonly #isFiltered: boolean;

  constructor(globalConfig: Record<string, unknown> & { testPathPatterns?: { patterns?: unknown[] } }) {
    this.#isFiltered =
      FILTERS.some((name) => globalConfig[name]) || Boolean(globalConfig.testPathPatterns?.patterns?.length);
  }

  onRunStart(): void {
    this.#recorder.start();
  }

  onRunComplete(_contexts: unknown, results: Results): Promise<void> {
    return this.#recorder.finish(observationsOf(results), !this.#isFiltered && !results.wasInterrupted);
  }
}
