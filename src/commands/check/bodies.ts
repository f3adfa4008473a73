// Finds the body that a test runs, where it is inherited or a helper defines it.
import type { Answerer } from "./context.ts";
import { covering, testIn } from "./outcomes.ts";

export const answerBodies: Answerer<"body"> = async (questions, { worlds }) => {
  // The one world in which the bodies in helpers report that they ran.
  const world = await covering(
    await worlds.withAssertionSites(),
    questions.map(({ test }) => test),
  );
  return questions.map((question) => {
    const bodies = testIn(world, question.test)?.outcome.hits.filter((site) =>
      world.instrumenter.testsBySite.has(site),
    );
    return [question, bodies?.sort().join() || null];
  });
};
