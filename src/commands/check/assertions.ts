// Gives a test's assertions other values to check, and sees whether the test objects.
import { Coverage } from "../../engine/coverage.ts";
import { type Proof, prove } from "../../engine/prove.ts";
import type { TestId } from "../../runners/identity.ts";
import type { Outcome, Switch } from "../../runners/protocol.ts";
import { StandIn } from "../../support/signals.ts";
import type { Strength, TestFailure } from "../../verdicts/check/evidence.ts";
import type { Answerer } from "./context.ts";
import { covering, failureIn, type RanTest, reportsBody, testIn } from "./outcomes.ts";
import type { OpenWorld } from "./worlds.ts";

/** For each test, a stand-in that fails it when some assertion that it runs gets that one. */
async function objections(
  world: OpenWorld,
  tests: readonly RanTest[],
  choices: readonly number[],
): Promise<Map<RanTest, Proof<Switch>>> {
  const { assertions } = world.instrumenter;
  const proofs = await prove(
    world.coverage,
    tests.map((test) => ({
      plainRun: test.plainRun,
      index: test.outcome.index,
      mutants: [...new Set([...test.outcome.hits, ...test.plainRun.shared.hits])]
        .filter((site) => assertions.has(site))
        .flatMap((site) => choices.map((choice) => ({ site, choice }))),
      worthOf(outcome: Outcome, { site }: Switch) {
        const { isInHook, cause } = failureIn(world, outcome, reportsBody(test)) as TestFailure;
        return !isInHook && (cause === "assertion" || !assertions.get(site)?.isGuess) ? "certain" : undefined;
      },
    })),
  );
  return new Map(tests.map((test, i) => [test, proofs[i] as Proof<Switch>]));
}

/** The world with these tests recorded in it. The others of their files, which `change` has run, are left out. */
async function coveringJust(open: OpenWorld, ids: readonly TestId[], change: OpenWorld): Promise<OpenWorld> {
  const coverage = new Coverage(open.coverage.world);
  const tests = ids.flatMap((id) => testIn(change, id) ?? []);
  for (const [plainRun, own] of Map.groupBy(tests, (test) => test.plainRun))
    if (change.coverage.world.canSelectIn(plainRun.file) && plainRun.uninstrumentedOnly.length === 0)
      await coverage.coverSome(
        plainRun,
        own.map(({ outcome }) => outcome.index),
      );
  return covering({ ...open, coverage }, ids);
}

export const answerAsserts: Answerer<"asserts"> = async (questions, { worlds }) => {
  const ids = questions.map(({ test }) => test);
  const world = await coveringJust(await worlds.withAssertionSites(), ids, await worlds.get("change"));
  const passing = ids
    .flatMap((id) => testIn(world, id) ?? [])
    .filter(({ outcome, plainRun }) => outcome.status === "pass" && !plainRun.loadFailure);
  const checksOfValues = new Set(
    world.instrumenter.assertions
      .values()
      .flatMap(({ file, line, values, isGuess }) => (values.length > 0 && !isGuess ? [`${file}:${line}`] : [])),
  );
  const checksAValue = ({ written, plainRun }: RanTest): boolean =>
    Boolean(written?.assertions.some(({ line }) => checksOfValues.has(`${plainRun.file}:${line}`)));

  const toArbitrary = await objections(world, passing, [StandIn.arbitrary]);
  const doubtful = passing.filter((test) => !toArbitrary.get(test)?.mutant && checksAValue(test));
  const toNothing = await objections(world, doubtful, [StandIn.null, StandIn.undefined]);
  const strengthOf = (test: RanTest | undefined): Strength => {
    const [first, second] = [test && toArbitrary.get(test), test && toNothing.get(test)];
    if (first?.mutant) return "definite";
    if (!first) return "unknown";
    if (first.stoppedFrom) return "stopped";
    return !second ? "none" : second.mutant || second.stoppedFrom ? "weak" : "dead";
  };
  return questions.map((question) => [question, strengthOf(testIn(world, question.test))]);
};
