import type { Effort, Outcome, TrialResult } from "../runners/protocol.ts";
import { groupBy } from "../support/collections.ts";

function joinEfforts(a: Effort, b: Effort): Effort {
  return { hits: [...new Set([...a.hits, ...b.hits])], fuel: Math.max(a.fuel, b.fuel), ms: Math.max(a.ms, b.ms) };
}

function weightOf({ status, failure }: Outcome): number {
  return ["skip", "pass", "fail"].indexOf(status) + Number(failure?.cause === "assertion");
}

/** Two runs of a file, in two of the runner's projects, as one: a test fails if it fails in either. */
export function joinVariants(a: TrialResult, b: TrialResult): TrialResult {
  const runs = [...groupBy([...a.outcomes, ...b.outcomes], ({ index }) => index).values()];
  const outcomes = runs.map((each) =>
    each.reduce((one, other) => ({ ...(weightOf(other) > weightOf(one) ? other : one), ...joinEfforts(one, other) })),
  );
  return {
    outcomes: outcomes.sort((one, other) => one.index - other.index),
    shared: joinEfforts(a.shared, b.shared),
    startup: [...a.startup, ...b.startup],
    loadFailure: a.loadFailure ?? b.loadFailure,
    strayFailure: a.strayFailure ?? b.strayFailure,
    cpuMs: Math.max(a.cpuMs, b.cpuMs),
    worn: a.worn || b.worn,
  };
}
