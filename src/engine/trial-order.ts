import { posix } from "node:path";
import { type Coverage, type PlainRun, type Reach, usualFor } from "./coverage.ts";
import type { Mutant } from "./instrument.ts";

/** Some tests of one file; without `tests`, all of it. */
export interface Step {
  readonly plainRun: PlainRun;
  readonly tests?: readonly number[] | undefined;
}

/** The test that killed the last mutant. */
export interface Killer {
  readonly plainRun: PlainRun;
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

/** Whether running only the reaching tests saves enough to pay for the control that their failure needs. */
function isWorthSelecting({ plainRun, tests }: Reach): boolean {
  return usualFor(plainRun).totalMs - usualFor(plainRun, tests).totalMs > OVERHEAD_MS;
}

/** The likeliest to kill the mutant first. */
export function byPromise(coverage: Coverage, mutant: Mutant, reach: readonly Reach[], hinted?: PlainRun): Reach[] {
  const direct = new Map(coverage.directReach(mutant.site).map(({ plainRun, tests }) => [plainRun, tests.length]));
  const stem = stemOf(mutant.source.path);
  // Timings vary from run to run, so they decide which tests are left out and never which come first.
  const promise = new Map(
    reach.map(({ plainRun }) => {
      const share = (direct.get(plainRun) ?? 0) / (plainRun.outcomes.length + 1);
      return [plainRun, Number(plainRun === hinted) * 4 + Number(stemOf(plainRun.file) === stem) * 2 + share];
    }),
  );
  return reach.toSorted(
    (a, b) =>
      (promise.get(b.plainRun) ?? 0) - (promise.get(a.plainRun) ?? 0) || (a.plainRun.file < b.plainRun.file ? -1 : 1),
  );
}

/** The trials that look for a killer: a cheap guess first, and then the reaching tests of each file. */
export function planSteps(
  coverage: Coverage,
  mutant: Mutant,
  reach: readonly Reach[],
  hint: Killer | undefined,
  reachingTestsOnly = false,
): Step[] {
  const ordered = byPromise(coverage, mutant, reach, hint?.plainRun);
  const [likeliest] = ordered;
  if (!likeliest) return [];

  const isHinted = hint?.plainRun === likeliest.plainRun && likeliest.tests.includes(hint.index);
  const guess = { plainRun: likeliest.plainRun, tests: isHinted ? [hint.index] : likeliest.tests.slice(0, 1) };
  const isWorthGuessing = isHinted || !reachingTestsOnly || likeliest.tests.length >= FEW_TESTS;
  // The plain way runs a whole file, whichever tests are asked for.
  const canSelect = ({ plainRun }: Step): boolean => !coverage.world.takesPlainWay(plainRun.file);
  const hasGuess = guess.plainRun.outcomes.length > 1 && isWorthGuessing && canSelect(guess);
  const selected = ordered.filter((each) => reachingTestsOnly || (canSelect(each) && isWorthSelecting(each)));
  const whole = new Set(ordered.map(({ plainRun }) => plainRun));
  return [
    ...(hasGuess ? [guess] : []),
    ...ordered.flatMap((each) => {
      if (each === likeliest && hasGuess && each.tests.length === 1 && selected.includes(each)) return [];
      if (selected.includes(each)) return each;
      return whole.delete(each.plainRun) ? { plainRun: each.plainRun } : [];
    }),
  ];
}
