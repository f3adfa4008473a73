import { batchesOf, Hunter } from "../../engine/hunt.ts";
import type { Mutant } from "../../engine/instrument.ts";
import { type Candidate, prove } from "../../engine/prove.ts";
import { failureCounts } from "../../verdicts/test.ts";
import type { Comparison } from "./comparison.ts";
import { type RanTest, ranTests } from "./ran.ts";
import { describeMutant, functionNames, Targets } from "./targets.ts";
import type { Stage } from "./worlds.ts";

/** How many of a test's likeliest mutants are tried on the rest of the suite. */
const MAX_MUTANTS = 60;

export interface SecondLook {
  readonly comparison: Comparison;
  /** The change, with mutants in all its source. */
  readonly wide: Stage;
  /** New tests that pass on the base and that no mutant of the changed code fails. */
  readonly doubted: readonly RanTest[];
  readonly good: readonly RanTest[];
}

/**
 * A change that has proven itself may bring tests of code that it leaves alone. Such a test earns its place if it is the
 * counterpart of a good test, calling the same functions on another path, or if it notices a fault that no other does.
 * Gives each one that does, with the mutant that shows it.
 */
export async function takeSecondLook({ comparison, wide, doubted, good }: SecondLook): Promise<Map<RanTest, string>> {
  const { survey, instrumenter } = wide;
  const files = [...new Set(doubted.map(({ file }) => file))];
  await survey.cover(await survey.world.runnable(files));
  const runs = files.flatMap((file) => ranTests(wide, file, comparison.newTests.get(file)?.facts.tests ?? []));
  const here = (test: RanTest): RanTest | undefined =>
    runs.find(({ file, key }) => file === test.file && key === test.key);
  const targets = new Targets(wide, instrumenter.mutants);

  const callsOf = (test: RanTest | undefined): string =>
    String(test && functionNames(targets.own(test).filter((mutant) => targets.isNamedBy(test, mutant))).sort());
  const isCounterpart = (test: RanTest): boolean =>
    callsOf(test) !== "" && good.some((other) => other.file === test.file && callsOf(here(other)) === callsOf(test));
  const subjects = new Map(
    doubted.flatMap((test) => (here(test)?.outcome.status === "pass" ? [[here(test) as RanTest, test] as const] : [])),
  );
  const likeliest = (test: RanTest): Mutant[] =>
    targets
      .own(test)
      .filter(({ mutation }) => !mutation.quiet)
      .toSorted(
        (a, b) =>
          survey.directReach(a.site).length - survey.directReach(b.site).length ||
          Number(targets.isNamedBy(test, b)) - Number(targets.isNamedBy(test, a)),
      )
      .slice(0, MAX_MUTANTS);

  const others = [...subjects.keys()].filter((test) => !isCounterpart(test) && targets.own(test).length > 0);
  const unnoticed = new Set<Mutant>();
  if (others.length > 0) {
    await survey.cover(
      await survey.world.testFiles(comparison.after.packagesTouchedBy(others.map(({ file }) => file))),
    );
    const mutants = [...new Set(others.flatMap(likeliest))];
    for (const { baseline, outcome } of others) baseline.unreliable.add(outcome.index);
    await new Hunter(survey, "failure", { isHasty: true }).run(
      batchesOf(mutants, "failure"),
      (mutant, { catches }) => catches.length === 0 && unnoticed.add(mutant),
    );
    for (const { baseline, outcome } of others) baseline.unreliable.delete(outcome.index);
  }

  const candidates = [...subjects.keys()].map((test): Candidate & { test: RanTest } => ({
    test,
    baseline: test.baseline,
    index: test.outcome.index,
    mutants: isCounterpart(test)
      ? targets.inOrder(test, false)
      : targets.own(test).filter((mutant) => unnoticed.has(mutant)),
    counts: (outcome) => failureCounts(outcome, test.written),
  }));
  const proofs = await prove(survey, candidates);
  return new Map(
    candidates.flatMap((candidate) =>
      proofs.has(candidate)
        ? [[subjects.get(candidate.test) as RanTest, describeMutant(proofs.get(candidate) as Mutant)] as const]
        : [],
    ),
  );
}
