// Runs that repeat others: to see that a failure comes again, and that the plain way agrees with a worker.
import { Clean, type Cleanliness } from "../../engine/cleanliness.ts";
import { confirmFailures, repeatsFor } from "../../engine/confirm.ts";
import { type Coverage, isUninstrumentedOnly, type PlainRun } from "../../engine/coverage.ts";
import { passingIn } from "../../engine/reference.ts";
import { mayNeedSiblings } from "../../engine/siblings.ts";
import type { World } from "../../engine/world.ts";
import { byKey } from "../../runners/identity.ts";
import type { Switch, TrialResult } from "../../runners/protocol.ts";
import { sum } from "../../support/collections.ts";
import type { Question } from "../../verdicts/check/evidence.ts";
import { isAtLeast } from "../../verdicts/check/witness.ts";
import type { Answerer, Context } from "./context.ts";
import { failureIn, type RanTest, testIn } from "./outcomes.ts";
import { atLeastAssumed } from "./runs.ts";
import { worthIn } from "./searches.ts";
import type { OpenWorld } from "./worlds.ts";

type Repeat = Question<"repeats">;

/** Enough to catch most tests that fail one time in five. */
const RUNS_TO_FIND_A_FLAKE = 8;

/** Those of the tests that fail in one more run. They are selected only in a worker, which numbers them as it did before. */
async function failingAgain(
  world: World,
  plainRun: PlainRun,
  tests: Map<Repeat, RanTest | undefined>,
  clean: Cleanliness,
): Promise<Repeat[]> {
  const isPlain = clean === Clean.plainWay;
  const indices = isPlain ? undefined : [...tests.values()].flatMap((test) => test?.outcome.index ?? []);
  const { outcomes, outsideFailure } = await world.withWorkspace((workspace) =>
    workspace.run({ file: plainRun.file, tests: indices, clean, usual: atLeastAssumed(plainRun) }),
  );
  const passes = ([{ test: id }, test]: [Repeat, RanTest | undefined]): boolean =>
    (isPlain ? byKey(outcomes).get(id.key) : outcomes.find(({ index }) => index === test?.outcome.index))?.status ===
      "pass" &&
    // An unhandled rejection has been put down to the test.
    !(outsideFailure && test?.outcome.failure);
  return [...tests].filter((each) => !passes(each)).map(([question]) => question);
}

/**
 * Tests that passed in a used worker may have relied on what another file had imported. If they fail in a new process,
 * the engine finds that out, and loads the other files in every world from then on.
 */
async function noticeNeedOfSiblings(coverage: Coverage, plainRun: PlainRun, tests: readonly number[]): Promise<void> {
  const [{ world, plainRuns }, { file }] = [coverage, plainRun];
  if (tests.length === 0 || plainRuns.size === 1 || !mayNeedSiblings(world.content.project, file)) return;
  await world.withWorkspace((workspace) =>
    workspace.run({ file, tests, clean: Clean.process, usual: atLeastAssumed(plainRun) }),
  );
}

/** The questions are about one file in one world. */
async function repeating(questions: readonly Repeat[], { worlds }: Context): Promise<Repeat[]> {
  const [
    {
      world: name,
      test: { file },
    },
  ] = questions as [Repeat];
  const change = await worlds.get("change");
  const plainRun = change.coverage.plainRuns.get(file) as PlainRun;
  const needsPlainCode = questions.some(({ test }) =>
    isUninstrumentedOnly(plainRun, testIn(change, test)?.outcome.index ?? -1),
  );
  const other = await worlds.get(name, needsPlainCode);
  const runIn = (open: OpenWorld, world: World, clean: Cleanliness) => (asked: readonly Repeat[]) =>
    failingAgain(world, plainRun, new Map(asked.map((each) => [each, testIn(open, each.test)])), clean);
  const confirm = (
    asked: readonly Repeat[],
    clean: Cleanliness,
    repeats: number,
  ): ReturnType<typeof confirmFailures<Repeat>> =>
    confirmFailures(asked, {
      withFault: runIn(other, other.coverage.world, clean),
      withoutFault: runIn(
        change,
        clean === Clean.plainWay ? change.coverage.reference().world : change.coverage.world,
        clean,
      ),
      repeats,
    });

  // A hang has been seen twice already, the second time with long limits.
  const hung = questions.filter(({ test }) => testIn(other, test)?.outcome.failure?.cause === "hang");
  const rest = questions.filter((each) => !hung.includes(each));
  const indices = rest.map(({ test }) => testIn(change, test)?.outcome.index ?? -1);
  // Files are left as they are, since a test that trips over its own fails every other run for its author too.
  const clean = plainRun.clean >= Clean.process ? Clean.process : Clean.asIs;
  const failingMs = sum(rest, ({ test }) => testIn(other, test)?.outcome.ms ?? 0);
  const repeats = clean === Clean.process ? 1 : repeatsFor(failingMs);
  await noticeNeedOfSiblings(change.coverage, plainRun, indices);
  const { confirmed } = needsPlainCode ? { confirmed: [] as Repeat[] } : await confirm(rest, clean, repeats);
  // The others ran without their neighbours and in a used worker, so the plain way settles whether they are flaky.
  const plainly = await confirm(
    rest.filter((each) => !confirmed.includes(each)),
    Clean.plainWay,
    3,
  );
  return [...hung, ...confirmed, ...plainly.confirmed];
}

export const answerRepeats: Answerer<"repeats"> = async (questions, context) => {
  const confirmed: Repeat[] = [];
  for (const group of Map.groupBy(questions, ({ world, test }) => `${world} ${test.file}`).values())
    confirmed.push(...(await repeating(group, context)));
  return questions.map((question) => [question, confirmed.includes(question)]);
};

export const answerFlakes: Answerer<"flakes"> = async (questions, { worlds }) => {
  const { coverage } = await worlds.get("change");
  const flaky = new Set<Question<"flakes">>();
  for (const [file, asked] of Map.groupBy(questions, ({ test }) => test.file))
    for (let run = 0; run < RUNS_TO_FIND_A_FLAKE && !asked.every((each) => flaky.has(each)); run++) {
      const outcomes = byKey((await coverage.reference().again(file)).outcomes);
      for (const each of asked) if (outcomes.get(each.test.key)?.failure) flaky.add(each);
    }
  return questions.map((question) => [question, flaky.has(question)]);
};

export const answerRefutes: Answerer<"refutes"> = async (questions, { worlds }) => {
  const [change, refuted] = [await worlds.get("change"), new Set<Question<"refutes">>()];
  const open = questions.filter(({ file }) => !change.coverage.world.takesPlainWay(file));
  const confirm = async (asked: readonly Question<"refutes">[]): Promise<void> => {
    const [{ world: name, file, mutant: id }] = asked as [Question<"refutes">];
    const own = await worlds.get(name);
    const world = !id || own.instrumenter.mutants.some((each) => each.id === id) ? own : await worlds.withAllMutants();
    const mutant = world.instrumenter.mutants.find((each) => each.id === id);
    const plainRun = change.coverage.plainRuns.get(file);
    if (!plainRun) return;
    const request = { file, clean: Clean.plainWay, tellsOrigins: true, usual: atLeastAssumed(plainRun) };
    const runWith = (on?: Switch): Promise<TrialResult> =>
      world.coverage.world.withWorkspace((workspace) => workspace.run({ ...request, mutant: on }));
    const { outcomes } = await runWith(mutant && { site: mutant.site, choice: mutant.choice });
    // A test that needs another file to have run first fails here whatever the mutant does.
    const control = mutant && outcomes.some(({ failure }) => failure) ? await runWith() : plainRun;
    const passing = passingIn(control).intersection(passingIn(plainRun));
    const isRefuted = ({ key }: Question<"refutes">): boolean => {
      if (!key) return outcomes.some(({ failure, name }) => failure && passing.has(name));
      const [test, outcome] = [testIn(change, { file, key }), byKey(outcomes).get(key)];
      if (!test || !outcome || isUninstrumentedOnly(plainRun, test.outcome.index)) return false;
      return mutant
        ? passing.has(outcome.name) && isAtLeast(worthIn(world, test, outcome, mutant), "throw")
        : Boolean(failureIn(world, outcome, false));
    };
    for (const question of asked.filter(isRefuted)) refuted.add(question);
  };
  const inTurn = async (ofWorld: readonly Question<"refutes">[]): Promise<void> => {
    for (const asked of Map.groupBy(ofWorld, ({ file, mutant }) => `${file} ${mutant}`).values()) await confirm(asked);
  };
  await Promise.all([...Map.groupBy(open, ({ world }) => world).values()].map(inTurn));
  return questions.map((question) => [question, refuted.has(question)]);
};
