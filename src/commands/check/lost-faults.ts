// Looks for mutants that an old test killed, and that no test of the change kills.
import { filterReach, type Reach } from "../../engine/coverage.ts";
import type { Mutant } from "../../engine/instrument.ts";
import { prove } from "../../engine/prove.ts";
import type { Killer } from "../../engine/trial-order.ts";
import type { Outcome } from "../../runners/protocol.ts";
import { Signal } from "../../support/signals.ts";
import type { Fault, Question } from "../../verdicts/check/evidence.ts";
import { revertOf } from "../../verdicts/check/index.ts";
import { diffOf } from "../../verdicts/mutation.ts";
import { type Compared, mutantsAtStake } from "./at-stake.ts";
import type { Answerer, Context } from "./context.ts";
import { covering, testIn } from "./outcomes.ts";
import { placeOfMutant, Selection } from "./selection.ts";
import { coverAllReaching, resultsOf, survivorsOf } from "./survivors.ts";
import type { OpenWorld } from "./worlds.ts";

type Asked = Question<"lostFault">;

/** Where so many tests are altered, mutants are tried in growing batches, until so many lost faults are found. */
const EARLY = { tests: 20, mutants: 8, faults: 3 };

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
  atStake: ReadonlyMap<Mutant, ReadonlySet<Outcome>>,
): Promise<Map<string, OldKill>> {
  const outcomes = new Set(lost.map(({ old }) => old.outcome));
  const results = await resultsOf(
    coverage.only((plainRun, index) => outcomes.has(plainRun.outcomes[index] as Outcome)),
    [...atStake.keys()].sort((a, b) => a.site - b.site),
    {
      reachingTestsOnly: true,
      isTentative: true,
      isImpatientWith: () => true,
      narrow: (mutant, tests) =>
        filterReach(tests, ({ outcomes }, index) => Boolean(atStake.get(mutant)?.has(outcomes[index] as Outcome))),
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
  const inFiles =
    (isSame: boolean) =>
    (mutant: Mutant, tests: readonly Reach[]): Reach[] => {
      const { old, successor } = killOf(mutant).by;
      return tests.filter(({ plainRun }) => (plainRun.file === (successor ?? old).plainRun.file) === isSame);
    };
  let left = instrumenter.mutants.filter(({ id }) => kills.has(id));
  left = await survivorsOf(coverage, left, { ...quickly, likelyKiller, narrow: inFiles(true) });
  left = await survivorsOf(coverage, left, { ...quickly, narrow: inFiles(false) });
  if (left.length === 0) return [];
  before.coverage.world.stopWorkers();
  await coverAllReaching(context, coverage, left);
  return (await survivorsOf(coverage, left, {})).map(killOf);
}

/** For each old test, the id of a mutant that it kills again. One that failed at random, or was only slow, has noticed nothing. */
async function confirmed(kills: readonly OldKill[], { coverage }: OpenWorld): Promise<[Asked, string][]> {
  const suspects = [...Map.groupBy(kills, ({ by }) => by)];
  const proofs = await prove(
    coverage,
    suspects.map(([{ old }, own]) => ({
      plainRun: old.plainRun,
      index: old.outcome.index,
      mutants: own.map(({ mutant }) => mutant).sort((a, b) => isWhole(a) - isWhole(b)),
      worthOf: () => "certain" as const,
    })),
  );
  return suspects.flatMap(([{ question }], i) => {
    const mutant = proofs[i]?.mutant;
    return mutant ? [[question, mutant.id]] : [];
  });
}

async function faultsOf(
  name: Asked["world"],
  questions: readonly Asked[],
  context: Context,
): Promise<Map<Asked, Fault>> {
  const {
    worlds,
    evidence,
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
  const faultsAmong = async (part: readonly [Mutant, Set<Outcome>][]): Promise<[Asked, Fault][]> => {
    const missed = await missedByChange(await oldKills(before, lost, new Map(part)), before, context);
    return (await confirmed(missed, before)).flatMap(([question, id]): [Asked, Fault][] => {
      const mutant = inChange.get(id);
      return mutant ? [[question, { id, place: placeOfMutant(mutant), diff: diffOf(mutant) }]] : [];
    });
  };

  // A waiver or a revert could excuse just the faults that came first.
  const hasExcuses = evidence.files.some(({ path, waivers }) => waivers.length > 0 || revertOf(path, evidence));
  const mayStopEarly = lost.length >= EARLY.tests && !hasExcuses;
  const [faults, rest] = [new Map<Asked, Fault>(), [...atStake]];
  for (let size = mayStopEarly ? EARLY.mutants : Infinity; rest.length > 0 && faults.size < EARLY.faults; size *= 3)
    for (const [question, fault] of await faultsAmong(rest.splice(0, size))) faults.getOrInsert(question, fault);
  return faults;
}

export const answerLostFaults: Answerer<"lostFault"> = async (questions, context) => {
  const faults = new Map<Asked, Fault>();
  for (const [name, asked] of Map.groupBy(questions, ({ world }) => world))
    for (const [question, fault] of await faultsOf(name, asked, context)) faults.set(question, fault);
  return questions.map((question) => [question, faults.get(question) ?? null]);
};
