// The questions that need no further run.

import { holds } from "../../languages/text.ts";
import { refuseEmptyListing, type Unlisted, whyUnlisted } from "../../project/unlisted.ts";
import { RUNNER_MODULES } from "../../runners/index.ts";
import type { Question } from "../../verdicts/check/evidence.ts";
import type { Answerer, Context } from "./context.ts";
import { testIn } from "./outcomes.ts";
import { Selection } from "./selection.ts";

/** An answerer that takes one question at a time. */
function oneByOne<Asked, Answer>(answer: (question: Asked, context: Context) => Promise<Answer>) {
  return async (questions: readonly Asked[], context: Context): Promise<[Asked, Answer][]> => {
    const answers: [Asked, Answer][] = [];
    for (const question of questions) answers.push([question, await answer(question, context)]);
    return answers;
  };
}

export const answerUnmutable: Answerer<"unmutable"> = oneByOne(
  async (_: Question<"unmutable">, { comparison: { code }, worlds }) => {
    const { sources } = (await worlds.get("change")).instrumenter;
    const mutable = code.units.filter((unit) =>
      sources.get(unit.file)?.mutants.some(({ mutation }) => holds(unit, mutation)),
    );
    // A class has mutants in its methods, and its bare fields still have none.
    const names = mutable.flatMap(({ declares }) => declares.slice(0, 1));
    return code.newNames.filter((name) => !names.includes(name));
  },
);

export const answerDependency: Answerer<"dependency"> = oneByOne(
  async ({ test: id }: Question<"dependency">, { comparison, worlds }) => {
    const changed = await comparison.dependencies();
    if (changed.size === 0) return null;
    const [{ packagesImportedBy }, { normalizePackageName }] = [
      await import("../../project/imports.ts"),
      await import("../../change/dependencies.ts"),
    ];
    const world = await worlds.withAllMutants();
    await world.coverage.cover([id.file]);
    const test = testIn(world, id);
    const sources = test
      ? new Selection(world, world.instrumenter.mutants).own(test).map(({ source }) => source.path)
      : [];
    for (const path of new Set([id.file, ...sources])) {
      const isChanged = (name: string): boolean =>
        !RUNNER_MODULES.includes(name) && changed.has(normalizePackageName(name));
      const name = (await packagesImportedBy(comparison.after, path)).find(isChanged);
      if (name) return name;
    }
    return null;
  },
);

export const answerExcuse: Answerer<"excuse"> = oneByOne(
  async ({ file }: Question<"excuse">, { comparison, worlds }): Promise<Unlisted> => {
    const { before, after, testGraph } = comparison;
    if ((await testGraph()).directUsersOf(file, "imports").length > 0)
      return { kind: "exempt", because: "its tests are there for the test files that import it" };
    const { coverage } = await worlds.get("change");
    if (coverage.plainRuns.has(file)) return { kind: "unknown" };
    const [why, suites] = [whyUnlisted(after, file), after.suitesOf(file)];
    const listsNothing = suites.every((suite) => coverage.world.listings.of(suite)?.files.length === 0);
    if (why.kind === "unknown" && suites[0] && listsNothing)
      refuseEmptyListing(after, suites[0], (path) => before.files.has(path));
    return why;
  },
);
