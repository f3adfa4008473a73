import { chunks } from "../support/collections.ts";
import { testByHand, uninstrumentedOnlyFor } from "./by-hand.ts";
import { Clean } from "./cleanliness.ts";
import type { Coverage } from "./coverage.ts";
import { DoubtedKills } from "./doubted-kills.ts";
import type { Mutant } from "./instrument.ts";
import {
  type Basis,
  type Goal,
  type MutantResult,
  MutantTester,
  type TestedMutant,
  type TestingOptions,
  type Unfinished,
} from "./mutant-tester.ts";
import { confirmSurvivors, type Settle } from "./survivors.ts";
import { Sweep } from "./sweep.ts";
import type { Killer } from "./trial-order.ts";
import type { Workspace } from "./workspace.ts";

export type Report = (mutant: Mutant, mutantResult: MutantResult, basis?: Basis) => void;

export type Batches = readonly (readonly Mutant[])[];

const BATCH_SIZE = 8;
const BATCHES_A_WAVE = { first: 4, most: 500 };

/** Survivors get their verdicts at the end of a wave. Where time may run out, the first waves are short. */
function wavesOf<Batch>(batches: readonly Batch[], mayRunOut: boolean): Batch[][] {
  const [waves, rest, { first, most }] = [[] as Batch[][], [...batches], BATCHES_A_WAVE];
  for (let size = mayRunOut ? first : most; rest.length > 0; size = Math.min(4 * size, most))
    waves.push(rest.splice(0, size));
  return waves;
}

/**
 * Neighbouring mutants go to one workspace together, where the last killer is tried first. The split depends on the source
 * alone, so it is the same for any number of jobs or shards.
 */
export function batchesOf(mutants: readonly Mutant[], goal: Goal): Mutant[][] {
  const groups = Map.groupBy(mutants, ({ source, mutation }) =>
    goal === "assertion" ? source : (mutation.within ?? source),
  );
  return [...groups.values()].flatMap((group) => chunks(group, BATCH_SIZE));
}

export function filterBatches(batches: Batches, isKept: (mutant: Mutant) => boolean): Batches {
  return batches.map((batch) => batch.filter(isKept)).filter(({ length }) => length > 0);
}

async function runBatch(
  tester: MutantTester,
  workspace: Workspace,
  batch: readonly Mutant[],
  unfinished: ReadonlyMap<Mutant, Unfinished>,
  settle: Settle,
): Promise<void> {
  let hint: Killer | undefined;
  let unconfirmed: [Mutant, TestedMutant][] = [];
  let killersPass = true;
  /** An earlier mutant may have left something behind that fails tests. Kills stand only if their tests still pass. */
  const confirm = async (latest?: Killer): Promise<void> => {
    const killers = [...unconfirmed.map(([, { killer }]) => killer), latest].filter((each) => each !== undefined);
    const stillPass = await tester.stillPass(workspace, killers);
    killersPass &&= stillPass;
    if (!stillPass) await workspace.discard();
    else if (workspace.needsRestart) workspace.restart();
  };

  for (const mutant of batch) {
    const tested = await tester.test(workspace, mutant, {
      soFar: unfinished.get(mutant),
      hint,
      beforeRestart: confirm,
    });
    hint = tested.killer ?? hint;
    unconfirmed.push([mutant, tested]);
    if (!workspace.needsRestart && !tested.needsProcess && mutant !== batch.at(-1)) continue;

    await confirm();
    for (const [each, first] of unconfirmed) {
      const needsRedoing = first.needsProcess || (!killersPass && first.mutantResult.kills.length > 0);
      settle(
        each,
        needsRedoing ? await tester.test(workspace, each, { hint: first.killer, clean: Clean.process }) : first,
      );
    }
    unconfirmed = [];
    killersPass = true;
  }
}

/** Finds a test that fails under each mutant, or shows that none does. */
export async function testMutants(
  coverage: Coverage,
  batches: Batches,
  options: TestingOptions,
  report: Report,
): Promise<void> {
  const { engine } = coverage.world;
  const tester = new MutantTester(coverage, options);
  const sweep = new Sweep(coverage, options, tester);
  const escaped: [Mutant, MutantResult][] = [];
  const settle: Settle = (mutant, { mutantResult, basis }) => {
    if (
      !mutantResult.stoppedFrom &&
      !tester.isOver(mutantResult.kills) &&
      uninstrumentedOnlyFor(coverage, mutant).length > 0
    )
      escaped.push([mutant, mutantResult]);
    else report(mutant, mutantResult, basis);
  };
  for (const wave of wavesOf(batches, engine.options.maxSeconds !== undefined)) {
    const survivors = new Map<Mutant, TestedMutant>();
    const sort: Settle = (mutant, tested) => {
      if (tested.mutantResult.reachedBy.length > 0 && !options.reachingTestsOnly) survivors.set(mutant, tested);
      else settle(mutant, tested);
    };
    const doubted = new DoubtedKills(coverage, tester);
    if (!options.isTentative) await doubted.expect(wave.flat());
    const sortOrDoubt: Settle = (mutant, tested) => {
      if (!doubted.holdBack(mutant, tested)) sort(mutant, tested);
    };
    const unfinished = await sweep.run(wave, sortOrDoubt);
    const rest = filterBatches(wave, (mutant) => unfinished.has(mutant));
    await coverage.world.each(rest, (workspace, batch) => runBatch(tester, workspace, batch, unfinished, sortOrDoubt));
    await doubted.settleAll(sort);
    await confirmSurvivors(coverage, tester, survivors, settle);
  }
  await coverage
    .reference()
    .world.each(escaped, async (workspace, [mutant, mutantResult]) =>
      report(mutant, await testByHand(coverage, workspace, mutant, mutantResult)),
    );
}
