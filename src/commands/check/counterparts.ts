import { prove } from "../../engine/prove.ts";
import { failureCounts } from "../../verdicts/test.ts";
import type { Comparison } from "./comparison.ts";
import { type RanTest, ranTests } from "./ran.ts";
import { describeMutant, functionNames, Targets } from "./targets.ts";
import type { Worlds } from "./worlds.ts";

/**
 * A fix often comes with the other half of the story: the same calls, on a path that the change leaves alone. Of the
 * `doubted` tests, gives each that calls the very functions that a good test of its file does and that can fail, with
 * the mutant that shows it.
 */
export async function proveCounterparts(
  comparison: Comparison,
  worlds: Worlds,
  doubted: readonly RanTest[],
  good: readonly RanTest[],
): Promise<Map<RanTest, string>> {
  const files = [...new Set(doubted.map(({ file }) => file))].filter((file) => good.some((test) => test.file === file));
  if (files.length === 0) return new Map();
  const wide = await worlds.wide();
  await wide.survey.cover(await wide.survey.world.runnable(files));
  const runs = files.flatMap((file) => ranTests(wide, file, comparison.newTests.get(file)?.facts.tests ?? []));
  const inWide = (test: RanTest): RanTest | undefined =>
    runs.find(({ file, key }) => file === test.file && key === test.key);
  const targets = new Targets(wide, wide.instrumenter.mutants);
  const callsOf = (test: RanTest | undefined): string =>
    String(test ? functionNames(targets.own(test).filter((mutant) => targets.isNamedBy(test, mutant))).sort() : "");

  const candidates = doubted.flatMap((original) => {
    const test = inWide(original);
    const calls = callsOf(test);
    if (!test || calls === "" || !good.some((other) => other.file === test.file && callsOf(inWide(other)) === calls))
      return [];
    const { baseline, outcome, written } = test;
    return {
      original,
      baseline,
      index: outcome.index,
      mutants: targets.inOrder(test, false),
      counts: (failed: typeof outcome) => failureCounts(failed, written),
    };
  });
  const proofs = await prove(wide.survey, candidates);
  return new Map(
    candidates.flatMap((candidate) => {
      const proof = proofs.get(candidate);
      return proof ? [[candidate.original, describeMutant(proof)]] : [];
    }),
  );
}
