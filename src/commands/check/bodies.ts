// Finds the body that a test runs, where it is inherited or a helper defines it.
import { prove } from "../../engine/prove.ts";
import { TRAP_CHOICE } from "../../support/signals.ts";
import type { Answerer } from "./context.ts";
import { covering, type RanTest, testIn } from "./outcomes.ts";

export const answerBodies: Answerer<"body"> = async (questions, { worlds }) => {
  const ids = questions.map(({ test }) => test);
  // The one world in which the bodies in helpers report that they ran.
  const world = await covering(await worlds.withAssertionSites(), ids);
  const bodiesIn = (hits: readonly number[]): number[] =>
    hits.filter((site) => world.instrumenter.testsBySite.has(site)).sort();

  // The plain way knows only which bodies a whole file ran. A test's own is the one that fails it when trapped.
  const untold = ids
    .flatMap((id) => testIn(world, id) ?? [])
    .filter(({ outcome }) => outcome.status === "pass" && bodiesIn(outcome.hits).length === 0);
  const proofs = await prove(
    world.coverage,
    untold.map(({ plainRun, outcome }) => ({
      plainRun,
      index: outcome.index,
      mutants: bodiesIn(plainRun.shared.hits).map((site) => ({ site, choice: TRAP_CHOICE })),
      worthOf: () => "certain" as const,
    })),
  );
  const bodyOf = (test: RanTest): string =>
    String(proofs[untold.indexOf(test)]?.mutant?.site ?? bodiesIn(test.outcome.hits));
  return questions.map((question) => {
    const test = testIn(world, question.test);
    return [question, (test && bodyOf(test)) || null];
  });
};
