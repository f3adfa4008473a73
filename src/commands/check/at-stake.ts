// Picks the mutants that are likeliest to show what an edit of the tests has cost.
import type { Mutant } from "../../engine/instrument.ts";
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
  readonly file: string;
}

/** A test through a whole application reaches thousands. What it alone guards lies in the code that few others run. */
const MAX_MUTANTS_AN_EDIT = 120;
/** How many mutants the edits of each kind share, unless that would leave fewer than `each` for one of them. */
const SHARES = { losing: { all: 240, each: 24 }, keeping: { all: 60, each: 6 } };

const distinct = (picks: readonly Stake[]): Stake[] => [
  ...new Map(picks.map((pick) => [`${pick.mutant.id} ${pick.file}`, pick])).values(),
];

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
    .map((mutant) => ({ mutant, file: old.plainRun.file }));
}

/** For each mutant of the old tests' world, the test files to try it on. `after` is of the change. */
export function mutantsAtStake(
  lost: readonly Compared[],
  before: Selection,
  after: Selection,
): Map<Mutant, Set<string>> {
  const kinds = Map.groupBy(lost, ({ question }) => (question.keepsAssertions ? SHARES.keeping : SHARES.losing));
  const atStake = new Map<Mutant, Set<string>>();
  for (const [{ all, each }, tests] of kinds) {
    const edits = [...Map.groupBy(tests, ({ question }) => question.edit).values()].map((ofEdit) =>
      distinct(interleave(ofEdit.map((test) => picksFor(test, before, after)))).slice(0, MAX_MUTANTS_AN_EDIT),
    );
    for (const { mutant, file } of distinct(interleave(edits)).slice(0, Math.max(all, each * edits.length)))
      atStake.getOrInsertComputed(mutant, () => new Set()).add(file);
  }
  return atStake;
}
