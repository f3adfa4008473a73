import { posix } from "node:path";
import type { Mutant } from "./instrument.ts";
import { type Baseline, type Reach, type Survey, usualFor } from "./survey.ts";

/** Some tests of one file; without `tests`, all of it. */
export interface Step {
  readonly baseline: Baseline;
  readonly tests?: readonly number[] | undefined;
}

/** The test that killed the last mutant. */
export interface Killer {
  readonly baseline: Baseline;
  readonly index: number;
}

/** A trial and its control take about this long, whatever tests they have. */
const OVERHEAD_MS = 20;
const FEW_TESTS = 10;

function stemOf(path: string): string {
  return posix
    .basename(path)
    .replace(/^test_|[._](test|spec)\b|\.\w+$/g, "")
    .toLowerCase();
}

/** Whether running only the reaching tests saves enough to make up for running them twice if they pass, as half do. */
function isWorthSelecting({ baseline, tests }: Reach): boolean {
  const { shared } = baseline;
  const [some, all] = [usualFor(baseline, tests).totalMs - shared.ms, usualFor(baseline).totalMs - shared.ms];
  return tests.length < baseline.outcomes.length && (all - some) / 2 > some + OVERHEAD_MS;
}

/**
 * The trials that settle a mutant: cheap guesses first, and then each reaching file from start to end, since a test
 * may read what another has cached. With `isHasty`, a file is not run whole after its reaching tests have passed.
 */
export function planSteps(
  survey: Survey,
  mutant: Mutant,
  reach: readonly Reach[],
  hint: Killer | undefined,
  isHasty = false,
): Step[] {
  const direct = new Map(survey.directReach(mutant.site).map(({ baseline, tests }) => [baseline, tests.length]));
  const stem = stemOf(mutant.source.path);
  // Timings vary from run to run, so they decide which tests are left out and never which come first.
  const promise = new Map(
    reach.map(({ baseline }) => {
      const share = (direct.get(baseline) ?? 0) / (baseline.outcomes.length + 1);
      return [baseline, Number(baseline === hint?.baseline) * 4 + Number(stemOf(baseline.file) === stem) * 2 + share];
    }),
  );
  const ordered = reach.toSorted(
    (a, b) =>
      (promise.get(b.baseline) ?? 0) - (promise.get(a.baseline) ?? 0) || (a.baseline.file < b.baseline.file ? -1 : 1),
  );
  const [likeliest] = ordered;
  if (!likeliest) return [];

  const isHinted = hint?.baseline === likeliest.baseline && likeliest.tests.includes(hint.index);
  const guess = { baseline: likeliest.baseline, tests: isHinted ? [hint.index] : likeliest.tests.slice(0, 1) };
  const hasGuess = guess.baseline.outcomes.length > 1 && !(isHasty && likeliest.tests.length < FEW_TESTS);
  const selected = ordered.filter((each) => isHasty || isWorthSelecting(each));
  return [
    ...(hasGuess ? [guess] : []),
    ...ordered.flatMap((each) => {
      if (each === likeliest && hasGuess && each.tests.length === 1 && selected.includes(each)) return [];
      return selected.includes(each) ? each : { baseline: each.baseline };
    }),
    ...(isHasty ? [] : selected.map(({ baseline }) => ({ baseline }))),
  ];
}
