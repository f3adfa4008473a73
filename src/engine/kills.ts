// Which failures of a trial speak against its mutant.
import type { Failure, Outcome, TrialResult } from "../runners/protocol.ts";
import type { PlainRun } from "./coverage.ts";

export interface TestRef {
  readonly file: string;
  /** Empty for a failure outside any test. */
  readonly name: string;
}

export const keyOf = ({ file, name }: TestRef): string => `${file} ${name}`;

export interface Kill {
  readonly test: TestRef;
  readonly failure: Failure;
}

export interface IndexedKill extends Kill {
  /** The test's position in its file. */
  readonly index?: number;
}

/** A test that takes this long can pass its runner's time limit on a busy machine, whatever the mutant does. */
const SLOW_TEST_MS = 250;

export function mayBeOfBusyMachine({ index = -1, failure }: IndexedKill, { outcomes }: PlainRun): boolean {
  return failure.cause === "hang" && (outcomes[index]?.ms ?? 0) > SLOW_TEST_MS;
}

/** A mutant can make tests or take them away, which moves the others. */
export function hasMoved({ index, name }: Outcome, { outcomes }: PlainRun): boolean {
  return outcomes[index]?.name !== name;
}

function isUnreliable(outcome: Outcome, plainRun: PlainRun): boolean {
  const namesakes = hasMoved(outcome, plainRun) ? plainRun.outcomes.filter(({ name }) => name === outcome.name) : [];
  return (namesakes.length > 0 ? namesakes : [outcome]).some(({ index }) => plainRun.unreliable.has(index));
}

export function killsIn({ outcomes, loadFailure, outsideFailure }: TrialResult, plainRun: PlainRun): IndexedKill[] {
  const { file } = plainRun;
  const ofTests = outcomes.flatMap((outcome) => {
    const { index, name, failure } = outcome;
    return failure && !isUnreliable(outcome, plainRun) ? [{ test: { file, name }, failure, index }] : [];
  });
  const outside = loadFailure ?? (plainRun.outsideFailure ? undefined : outsideFailure);
  if (!outside) return ofTests;
  // Only a test can state what code should do.
  const failure = outside.cause === "assertion" ? { ...outside, cause: "error" as const } : outside;
  return [...ofTests, { test: { file, name: "" }, failure }];
}

export function sitesIn({ shared, outcomes, startup }: TrialResult): number[] {
  return [shared, ...outcomes, { hits: startup }].flatMap(({ hits }) => hits);
}
