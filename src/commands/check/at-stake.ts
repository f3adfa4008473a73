// Picks the mutants that are likeliest to show what an edit of the tests has cost.
import type { Mutant } from "../../engine/instrument.ts";
import type { Outcome } from "../../runners/protocol.ts";
import { interleave } from "../../support/collections.ts";
import type { Question } from "../../verdicts/check/evidence.ts";
import type { RanTest } from "./outcomes.ts";
import type { Selection } from "./selection.ts";

export interface Compared {
  readonly question: Question<"lostFault">;
  readonly old: RanTest;
  /** As it runs on the change. */
  readonly successor: RanTest | undefined;
}

interface Stake {
  readonly mutant: Mutant;
  readonly old: RanTest;
}

/** A test through a whole application reaches thousands. What it alone guards lies in the code that few others run. */
const MAX_MUTANTS_AN_EDIT = 120;
/** How many mutants the edits of each kind share, unless that would leave fewer than `each` for one of them. */
const SHARES = { losing: { all: 240, each: 24 }, keeping: { all: 60, each: 6 } };

/** A changed fixture alters hundreds of tests at once. A mutant is tried on those that are likeliest to have lost it. */
const MAX_TESTS_A_MUTANT = 8;

/** The first `count` mutants, each with all its picks. A mutant counts once for each test file. */
function firstOf(picks: readonly Stake[], count: number): Stake[][] {
  const groups = Map.groupBy(picks, ({ mutant, old }) => `${mutant.id} ${old.plainRun.file}`);
  return [...groups.values()].slice(0, count);
}

/** Whether the source did just the same for a test before and after the edit, as far as a recording shows. */
function runsAlike({ old, successor }: Compared, before: Selection, after: Selection): boolean {
  const idsOf = (mutants: readonly Mutant[]): string => String(mutants.map(({ id }) => id).sort());
  return successor?.outcome.fuel === old.outcome.fuel && idsOf(before.own(old)) === idsOf(after.own(successor));
}

/** First comes what the test has ceased to run. */
function picksFor({ old, successor }: Compared, before: Selection, after: Selection): Stake[] {
  const own = before.own(old);
  // Of all that runs while a file loads, only what the test is about.
  const shared = before
    .shared(old)
    .filter((mutant) => before.isNamedBy(old, mutant) || (own.length === 0 && mutant.mutation.empties));
  const stillRun = new Set(successor && [...after.own(successor), ...after.shared(successor)].map(({ id }) => id));
  return before
    .mostParticular([...own, ...shared], Infinity)
    .sort((a, b) => Number(stillRun.has(a.id)) - Number(stillRun.has(b.id)))
    .slice(0, MAX_MUTANTS_AN_EDIT)
    .map((mutant) => ({ mutant, old }));
}

/** For each mutant of the old tests' world, the old tests to try it on. `after` is of the change. */
export function mutantsAtStake(
  lost: readonly Compared[],
  before: Selection,
  after: Selection,
): Map<Mutant, Set<Outcome>> {
  const alike = new Set(lost.filter((test) => runsAlike(test, before, after)).map(({ old }) => old));
  const differingFirst = (a: { old: RanTest }, b: { old: RanTest }): number =>
    Number(alike.has(a.old)) - Number(alike.has(b.old));
  const kinds = Map.groupBy(lost.toSorted(differingFirst), ({ question }) =>
    question.keepsAssertions ? SHARES.keeping : SHARES.losing,
  );
  const atStake = new Map<Mutant, Set<Outcome>>();
  for (const [{ all, each }, tests] of kinds) {
    const edits = [...Map.groupBy(tests, ({ question }) => question.edit).values()].map((ofEdit) =>
      firstOf(interleave(ofEdit.map((test) => picksFor(test, before, after))), MAX_MUTANTS_AN_EDIT).map((picks) =>
        picks.sort(differingFirst).slice(0, MAX_TESTS_A_MUTANT),
      ),
    );
    for (const { mutant, old } of firstOf(interleave(edits).flat(), Math.max(all, each * edits.length)).flat())
      atStake.getOrInsert(mutant, new Set()).add(old.outcome);
  }
  return atStake;
}
