import { type Coverage, isUninstrumentedOnly, passingTests } from "../engine/coverage.ts";
import { UserError } from "../support/errors.ts";
import { firstLine } from "../support/words.ts";
import type { Finding } from "../verdicts/result.ts";

/** Tests that fail in a plain run are named, and decide nothing. */
export function plainFailures(coverage: Coverage): Finding[] {
  return [...coverage.plainRuns.values()].flatMap((plainRun) => {
    const { file, outcomes, loadFailure, unreliable, uninstrumentedOnly } = plainRun;
    const common = { rule: "failing-test", file, line: 1, blocking: false };
    if (loadFailure && uninstrumentedOnly.length === 0)
      return [{ ...common, message: `It does not load, so it decides nothing: ${firstLine(loadFailure.message)}` }];
    return outcomes
      .filter(({ index }) => unreliable.has(index) && !isUninstrumentedOnly(plainRun, index))
      .map(({ name, failure }) => ({
        ...common,
        subject: name,
        message:
          `It ${failure ? "fails" : "can fail"} with no mutant on, so it decides nothing. ${firstLine(failure?.message ?? "")}`.trim(),
      }));
  });
}

export function requirePassingTest(coverage: Coverage): void {
  const plainRuns = [...coverage.plainRuns.values()];
  if (plainRuns.some((plainRun) => passingTests(plainRun).length + plainRun.uninstrumentedOnly.length > 0)) return;
  const [first] = plainFailures(coverage);
  throw new UserError(
    first ? `No test passes. ${first.file}: ${first.message}` : "The test runner found no tests to run.",
    {
      remedy: "Make the project's own test command pass first. `redproof doctor` shows what was detected.",
    },
  );
}
