import { BuildFailure } from "../../engine/copy.ts";
import { type Engine, OutOfTime } from "../../engine/engine.ts";
import type { Mutant } from "../../engine/instrument.ts";
import type { World } from "../../engine/world.ts";
import { UserError } from "../../support/errors.ts";
import { firstLine } from "../../support/words.ts";

const OLD_TESTS = "The old tests no longer run here, so they were not compared with the new";

/** The old tests may need a runner or a setting that is gone. That is no fault of the change. */
export async function unlessUnrunnable<T>(
  engine: Engine,
  work: () => Promise<T>,
  notice = OLD_TESTS,
): Promise<T | undefined> {
  try {
    return await work();
  } catch (error) {
    if (!(error instanceof UserError) || error instanceof OutOfTime || error instanceof BuildFailure) throw error;
    engine.notices.add(`${notice}: ${firstLine(error.message)}`);
    return undefined;
  }
}

/** Every test file that might reach these mutants. Some packages of a repository may not be installed. */
export async function suiteFor(world: World, mutants: readonly Mutant[]): Promise<string[]> {
  const files: string[][] = [];
  for (const owner of world.blueprint.project.packagesTouchedBy(mutants.map(({ source }) => source.path))) {
    const notice = `The tests in ${owner.dir || "the repository root"} were left out`;
    files.push((await unlessUnrunnable(world.engine, () => world.testFiles([owner]), notice)) ?? []);
  }
  return files.flat();
}
