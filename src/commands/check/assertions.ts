// Gives a test's assertions other values to check, and sees whether the test objects.
import { prove } from "../../engine/prove.ts";
import type { Outcome, Switch } from "../../runners/protocol.ts";
import { StandIn } from "../../support/signals.ts";
import type { Strength, TestFailure } from "../../verdicts/check/evidence.ts";
import type { Answerer } from "./context.ts";
import { covering, failureIn, type RanTest, reportsBody, testIn } from "./outcomes.ts";
import type { OpenWorld } from "./worlds.ts";

/** Those of the tests that fail when some assertion that they run gets one of these stand-ins. */
async function objecting(world: OpenWorld, tests: readonly RanTest[], choices: readonly number[]): Promise<RanTest[]> {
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
  return tests.filter((_, i) => proofs[i]?.mutant);
}

export const answerAsserts: Answerer<"asserts"> = async (questions, { worlds }) => {
  const ids = questions.map(({ test }) => test);
  const world = await covering(await worlds.withAssertionSites(), ids);
  const passing = ids.flatMap((id) => testIn(world, id) ?? []).filter(({ outcome }) => outcome.status === "pass");
  const checksOfValues = new Set(
    world.instrumenter.assertions
      .values()
      .flatMap(({ file, line, values, isGuess }) => (values.length > 0 && !isGuess ? [`${file}:${line}`] : [])),
  );
  const checksAValue = ({ written, plainRun }: RanTest): boolean =>
    Boolean(written?.assertions.some(({ line }) => checksOfValues.has(`${plainRun.file}:${line}`)));

  const definite = await objecting(world, passing, [StandIn.arbitrary]);
  const doubtful = passing.filter((test) => !definite.includes(test) && checksAValue(test));
  const weak = await objecting(world, doubtful, [StandIn.null, StandIn.undefined]);
  const strengths = new Map<RanTest | undefined, Strength>([
    ...doubtful.map((test) => [test, weak.includes(test) ? "weak" : "dead"] as const),
    ...definite.map((test) => [test, "definite"] as const),
  ]);
  return questions.map((question) => [question, strengths.get(testIn(world, question.test)) ?? "none"]);
};
