// Looks for mutants that an old test killed, and that no test of the change kills.
import type { Mutant } from "../../engine/instrument.ts";
import { prove } from "../../engine/prove.ts";
import type { Killer } from "../../engine/trial-order.ts";
import type { Outcome } from "../../runners/protocol.ts";
import { Signal } from "../../support/signals.ts";
import type { Fault, Question } from "../../verdicts/check/evidence.ts";
import { diffOf } from "../../verdicts/mutation.ts";
import { type Compared, mutantsAtStake } from "./at-stake.ts";
import type { Answerer, Context } from "./context.ts";
import { covering, testIn } from "./outcomes.ts";
import { placeOfMutant, Selection } from "./selection.ts";
import { coverAllReaching, resultsOf, survivorsOf } from "./survivors.ts";
import type { OpenWorld } from "./worlds.ts";

type Asked = Question<"lostFault">;

const isWhole = ({ mutation }: Mutant): number => Number(Boolean(mutation.empties));

interface OldKill {
  readonly by: Compared;
  /** As the old test's world has it. */
  readonly mutant: Mutant;
  readonly isHang: boolean;
}

/** What the old tests seem to kill, by the mutant's id. Nothing here is confirmed yet. */
async function oldKills(
  { coverage }: OpenWorld,
  lost: readonly Compared[],
  atStake: ReadonlyMap<Mutant, ReadonlySet<string>>,
): Promise<Map<string, OldKill>> {
  const outcomes = new Set(lost.map(({ old }) => old.outcome));
  const results = await resultsOf(
    coverage.only((plainRun, index) => outcomes.has(plainRun.outcomes[index] as Outcome)),
    [...atStake.keys()].sort((a, b) => a.site - b.site),
    {
      reachingTestsOnly: true,
      isImpatientWith: () => true,
      admits: (mutant, file) => Boolean(atStake.get(mutant)?.has(file)),
    },
  );
  const kills = new Map<string, OldKill>();
  for (const [
    mutant,
    {
      kills: [kill],
    },
  ] of results) {
    const by = lost.find(({ old }) => old.plainRun.file === kill?.test.file && old.outcome.name === kill.test.name);
    if (by) kills.set(mutant.id, { by, mutant, isHang: kill?.failure.cause === "hang" });
  }
  return kills;
}

/** Those of the kills that no test of the change makes. */
async function missedByChange(
  kills: ReadonlyMap<string, OldKill>,
  before: OpenWorld,
  context: Context,
): Promise<OldKill[]> {
  const { coverage, instrumenter } = await context.worlds.get("change");
  const killOf = ({ id }: Mutant): OldKill => kills.get(id) as OldKill;
  const quickly = { reachingTestsOnly: true, isImpatientWith: (mutant: Mutant) => killOf(mutant).isHang };
  // What became of the test that killed a mutant nearly always does so too, or else a neighbour does.
  const likelyKiller = (mutant: Mutant): Killer | undefined => {
    const { successor } = killOf(mutant).by;
    return successor && { plainRun: successor.plainRun, index: successor.outcome.index };
  };
  const isSameFile = (mutant: Mutant, file: string): boolean => {
    const { old, successor } = killOf(mutant).by;
    return file === (successor ?? old).plainRun.file;
  };
  let left = instrumenter.mutants.filter(({ id }) => kills.has(id));
  left = await survivorsOf(coverage, left, { ...quickly, likelyKiller, admits: isSameFile });
  left = await survivorsOf(coverage, left, { ...quickly, admits: (mutant, file) => !isSameFile(mutant, file) });
  if (left.length === 0) return [];
  before.coverage.world.stopWorkers();
  await coverAllReaching(context, coverage, left);
  return (await survivorsOf(coverage, left, {})).map(killOf);
}

async function faultsOf(
  name: Asked["world"],
  questions: readonly Asked[],
  context: Context,
): Promise<Map<Asked, Fault>> {
  const {
    worlds,
    comparison: { code },
  } = context;
  const before = await covering(
    await worlds.get(name),
    questions.map(({ test }) => test),
  );
  const after = await worlds.get("change");
  const lost = questions.flatMap((question): Compared[] => {
    const [old, successor] = [testIn(before, question.test), question.successor && testIn(after, question.successor)];
    return old?.outcome.status === "pass" && !old.outcome.hits.includes(Signal.missing)
      ? [{ question, old, successor }]
      : [];
  });
  // A fault of the base is still one to notice only where its code has stayed as it was.
  const isComparable = ({ source, mutation }: Mutant): boolean =>
    !mutation.quiet && !(before.hasOldSource && code.unitAt(source.path, mutation));
  const inChange = new Map(after.instrumenter.mutants.filter(isComparable).map((mutant) => [mutant.id, mutant]));
  const comparable = before.instrumenter.mutants.filter(({ id }) => inChange.has(id));
  const atStake = mutantsAtStake(lost, new Selection(before, comparable), new Selection(after, [...inChange.values()]));
  const missed = await missedByChange(await oldKills(before, lost, atStake), before, context);

  // An old test that failed at random, or was only slow, has noticed nothing.
  const suspects = [...Map.groupBy(missed, ({ by }) => by)];
  const proofs = await prove(
    before.coverage,
    suspects.map(([{ old }, kills]) => {
      const smallFirst = kills.map(({ mutant }) => mutant).sort((a, b) => isWhole(a) - isWhole(b));
      return {
        plainRun: old.plainRun,
        index: old.outcome.index,
        mutants: smallFirst,
        worthOf: () => "certain" as const,
      };
    }),
  );
  return new Map(
    suspects.flatMap(([{ question }], i) => {
      const mutant = inChange.get(proofs[i]?.mutant?.id ?? "");
      return mutant ? [[question, { id: mutant.id, place: placeOfMutant(mutant), diff: diffOf(mutant) }]] : [];
    }),
  );
}

export const answerLostFaults: Answerer<"lostFault"> = async (questions, context) => {
  const faults = new Map<Asked, Fault>();
  for (const [name, asked] of Map.groupBy(questions, ({ world }) => world))
    for (const [question, fault] of await faultsOf(name, asked, context)) faults.set(question, fault);
  return questions.map((question) => [question, faults.get(question) ?? null]);
};
