import { someOf } from "../support/words.ts";
import type { Finding, TestRow } from "./result.ts";
import { waive } from "./waivers.ts";

/** What is known about the change as a whole. */
export interface ChangeEvidence {
  /** Where the changed code starts, if there is any. */
  readonly changedAt: { readonly file: string; readonly line: number } | undefined;
  readonly tests: readonly TestRow[];
  /** Tests that are new or have a new assertion, reach the changed code, and pass on the base. */
  readonly missedTheChange: readonly TestRow[];
  readonly isRefactor: boolean;
  readonly trailer: string | undefined;
}

export interface ChangePolicy {
  readonly baseName: string;
  readonly requireTests: boolean;
  /** How a finding about the whole change, or about a test that is gone, can be waived. */
  readonly wayOut: string;
}

export function changeFindings(evidence: ChangeEvidence, { baseName, requireTests, wayOut }: ChangePolicy): Finding[] {
  const { changedAt, tests, missedTheChange, isRefactor, trailer } = evidence;
  if (!changedAt || isRefactor || tests.some(({ verdict }) => verdict === "good")) return [];
  const [first] = missedTheChange;
  if (first) {
    const names = someOf(
      missedTheChange.map(({ name }) => `"${name}"`),
      2,
    );
    const message = `The code changed, but no test tells the new from the old: ${names} would have passed on ${baseName} too.`;
    const advice = `Add a test that fails without the change. If behaviour is meant to stay the same, ${wayOut}`;
    return [
      waive({ rule: "unproven-change", file: first.file, line: first.line, message, advice, blocking: true }, trailer),
    ];
  }
  if (!requireTests || tests.some(({ age }) => age !== "unchanged")) return [];
  const advice = "Add a test that fails without the change, or declare a refactor with --refactor.";
  return [
    {
      rule: "missing-tests",
      ...changedAt,
      message: "The code changed, and no test is new or edited.",
      advice,
      blocking: true,
    },
  ];
}
