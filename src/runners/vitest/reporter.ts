import { logObservations, observation } from "../inside/observe.ts";
import type { Observation } from "../protocol.ts";
import { errorsOf, resultOf, type Task, testsUnder } from "./tasks.ts";

export interface Vitest {
  readonly config: { readonly testNamePattern?: unknown };
  readonly configOverride?: { readonly testNamePattern?: unknown };
  globTestSpecifications?(): Promise<unknown[]>;
  globTestFiles(): Promise<unknown[]>;
}

/** Logs each outcome for `redproof run`. Vitest 2 calls `onFinished`; later versions, `onTestRunEnd`. */
export default class LoggingReporter {
  protected vitest: Vitest | undefined;

  onInit(vitest: Vitest): void {
    this.vitest = vitest;
  }

  async onFinished(files: readonly Task[] = [], errors: readonly unknown[] = []): Promise<void> {
    if (!this.vitest?.globTestSpecifications) await this.#ended(files, errors);
  }

  onTestRunEnd(modules: readonly object[], errors: readonly unknown[]): Promise<void> {
    return this.#ended(
      modules.map((module) => (module as { task: Task }).task),
      errors,
    );
  }

  #ended(files: readonly Task[], errors: readonly unknown[]): Promise<void> {
    const observations = files.flatMap((file) => {
      const path = file.filepath ?? "";
      const tests = testsUnder(file);
      const outside = [...new Set([file, ...tests.flatMap(({ suites }) => suites)])].flatMap(errorsOf);
      return [
        ...tests.map(({ test, name }) => observation(path, name, resultOf(test))),
        ...outside.map((error) => observation(path, undefined, [error])),
      ];
    });
    return this.report([...observations, ...errors.map((error) => observation("", undefined, [error]))], files.length);
  }

  protected async report(observations: readonly Observation[], _fileCount: number): Promise<void> {
    logObservations(observations);
  }
}
