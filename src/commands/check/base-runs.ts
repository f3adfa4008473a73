import { BuildFailure } from "../../engine/copy.ts";
import { StartFailure } from "../../engine/crew.ts";
import type { Lane } from "../../engine/lane.ts";
import type { Usual } from "../../engine/limits.ts";
import { type Baseline, usualFor } from "../../engine/survey.ts";
import type { World } from "../../engine/world.ts";
import type { Outcome, TrialResult } from "../../runners/protocol.ts";
import { keysOf, type RanTest } from "./ran.ts";

/** The base runs beside the change, before anything is known of what its tests usually take. */
const ASSUMED: Usual = { fuel: 1000, ms: 100, totalMs: 3000 };

function atLeastAssumed(head: Baseline): Usual {
  const { fuel, ms, totalMs } = usualFor(head);
  return {
    fuel: Math.max(fuel, ASSUMED.fuel),
    ms: Math.max(ms, ASSUMED.ms),
    totalMs: Math.max(totalMs, ASSUMED.totalMs),
  };
}

/** A file's outcomes by test key. Empty if the file did not load. */
export type Outcomes = Map<string, Outcome>;

function byKey({ outcomes }: TrialResult): Outcomes {
  return new Map(keysOf(outcomes).map((key, i) => [key, outcomes[i] as Outcome]));
}

/** Runs whole files in a world that may not even start: the new tests' settings can need new source. */
export async function runFiles(world: World, files: readonly string[]): Promise<Map<string, TrialResult>> {
  try {
    const runnable = await world.runnable(files);
    const lanes = Math.ceil(world.engine.throttle.limit / 2);
    return new Map(
      await world.each(
        runnable,
        async (lane, file) => [file, await lane.run({ file, record: true, usual: ASSUMED })] as const,
        lanes,
      ),
    );
  } catch (error) {
    if (error instanceof StartFailure || error instanceof BuildFailure) return new Map();
    throw error;
  }
}

/** A first run's outcomes, put right where they may come from the way that it was run and not from the code. */
export async function settleOutcomes(
  world: World,
  first: TrialResult | undefined,
  head: Baseline,
  tests: readonly RanTest[],
): Promise<Outcomes> {
  if (!first) return new Map();
  const { file } = head;
  const usual = atLeastAssumed(head);
  const hung = [first.loadFailure, ...first.outcomes.map(({ failure }) => failure)].some(
    (failure) => failure?.cause === "hang",
  );
  const wasCutShort = hung && (usual.fuel > ASSUMED.fuel || usual.ms > ASSUMED.ms);
  const rerun = (lane: Lane): Promise<TrialResult> => lane.run({ file, record: true, usual, fresh: true });
  const result = wasCutShort || head.needsFresh ? await world.withLane(rerun) : first;
  const outcomes = byKey(result);
  if (!result.strayFailure || head.strayFailure) return outcomes;

  // An unhandled rejection belongs to no test until the tests are run one by one.
  for (const { key } of tests) {
    const outcome = outcomes.get(key);
    if (outcome?.status !== "pass") continue;
    const { strayFailure } = await world.withLane((lane) => lane.run({ file, tests: [outcome.index], usual }));
    const alsoWithout =
      strayFailure && (await world.withLane((lane) => lane.run({ file, tests: [], usual }))).strayFailure;
    if (strayFailure && !alsoWithout) outcomes.set(key, { ...outcome, status: "fail", failure: strayFailure });
  }
  return outcomes;
}

/** Runs these tests again, and gives those that end another way. One that needs its neighbours is run with them. */
export async function findUnsteady(world: World, head: Baseline, expected: readonly Outcome[]): Promise<Outcome[]> {
  const usual = atLeastAssumed(head);
  const differing = async (
    lane: Lane,
    tests: readonly number[] | undefined,
    among: readonly Outcome[],
  ): Promise<Outcome[]> => {
    const { outcomes, strayFailure } = await lane.run({
      file: head.file,
      tests,
      usual,
      fresh: !tests || head.needsFresh,
    });
    return among.filter(
      ({ index, status }) =>
        outcomes.find((each) => each.index === index)?.status !== status && !(status === "fail" && strayFailure),
    );
  };
  if (expected.length === 0) return [];
  return world.withLane(async (lane) => {
    const suspects = await differing(
      lane,
      expected.map(({ index }) => index),
      expected,
    );
    // That was not the same run: they were alone, in a used process. Two that are the same settle it.
    return suspects.length > 0
      ? [...(await differing(lane, undefined, suspects)), ...(await differing(lane, undefined, suspects))]
      : [];
  });
}
