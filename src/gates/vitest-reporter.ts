import type { Observation } from "../runners/protocol.ts";
import LoggingReporter from "../runners/vitest/reporter.ts";
import { WatchRecorder } from "./watch.ts";

/** Records each Vitest run in the ledger, as `redproof run` does: for watch mode and editors. */
export default class RedproofReporter extends LoggingReporter {
  readonly #recorder = new WatchRecorder();

  /** Vitest 2 has no `onTestRunStart`. */
  onPathsCollected(): void {
    if (!this.vitest?.globTestSpecifications) this.#recorder.start();
  }

  onTestRunStart(): void {
    this.#recorder.start();
  }

  protected override async report(observations: readonly Observation[], fileCount: number): Promise<void> {
    const { vitest } = this;
    const all = await (vitest?.globTestSpecifications?.() ?? vitest?.globTestFiles());
    const isFiltered = Boolean(vitest?.config.testNamePattern ?? vitest?.configOverride?.testNamePattern);
    // A run that was cut short leaves tests that look skipped.
    const isComplete = !observations.some(({ status }) => status === "skip");
    await this.#recorder.finish(observations, all?.length === fileCount && !isFiltered && isComplete);
  }
}
