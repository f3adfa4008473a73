import { logObservations, observation } from "../inside/observe.ts";
import type { Observation } from "../protocol.ts";

export interface Results {
  readonly wasInterrupted: boolean;
  readonly testResults: readonly {
    readonly testFilePath: string;
    readonly testExecError?: unknown;
    readonly testResults: readonly {
      readonly ancestorTitles: readonly string[];
      readonly title: string;
      readonly status: string;
      readonly failureDetails?: readonly unknown[];
      readonly failureMessages: readonly string[];
    }[];
  }[];
}

export function observationsOf({ testResults }: Results): Observation[] {
  return testResults.flatMap(({ testFilePath, testExecError, testResults: tests }) => [
    ...tests.map(({ ancestorTitles, title, status, failureDetails = [], failureMessages }) => {
      // An error from a worker process has lost its class on the way, but not its stack.
      const errors = failureMessages.map((stack, i) => ({ ...(failureDetails[i] as object), stack }));
      return observation(
        testFilePath,
        [...ancestorTitles, title].join(" > "),
        status === "passed" ? [] : status === "failed" ? errors : "skip",
      );
    }),
    ...(testExecError ? [observation(testFilePath, undefined, [testExecError])] : []),
  ]);
}

/** Logs each outcome for `redproof run`. */
export default class LoggingReporter {
  onRunComplete(_contexts: unknown, results: Results): void {
    logObservations(observationsOf(results));
  }
}
