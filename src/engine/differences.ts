// A test in which a mutant never gives another value is unlikely to kill it, or cannot.
import { uninstrumentedOnlyFor } from "./by-hand.ts";
import { type Coverage, filterReach, type Reach } from "./coverage.ts";
import type { Mutant } from "./instrument.ts";
import { byPromise } from "./trial-order.ts";

/** Whether any test meets the difference that the mutant makes. Nothing, if that is not known. */
export function isEverDifferent(coverage: Coverage, mutant: Mutant): boolean | undefined {
  const { watchSite } = mutant;
  if (watchSite === undefined || uninstrumentedOnlyFor(coverage, mutant).length > 0) return undefined;
  return coverage.reach(watchSite).length > 0;
}

/** The tests to try a mutant on by itself, likeliest first. */
export function testsToTry(coverage: Coverage, mutant: Mutant): Reach[] {
  const { site, watchSite, mutation } = mutant;
  const differing = byPromise(coverage, mutant, coverage.reach(watchSite ?? site));
  if (watchSite === undefined || mutation.watch?.skips !== "code") return differing;
  const tried = new Map(differing.map(({ plainRun, tests }) => [plainRun, new Set(tests)]));
  const others = filterReach(coverage.reach(site), (plainRun, index) => !tried.get(plainRun)?.has(index));
  return [...differing, ...byPromise(coverage, mutant, others)];
}

/** The tests whose files could run another way under the mutant. */
export function testsAffectedBy(coverage: Coverage, { site, watchSite = site, mutation }: Mutant): Reach[] {
  return coverage.reach(mutation.watch?.skips === "nothing" ? watchSite : site);
}
