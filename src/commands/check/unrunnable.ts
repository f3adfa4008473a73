import { BuildFailure } from "../../engine/copy.ts";
import { type Engine, OutOfTime } from "../../engine/engine.ts";
import { UserError } from "../../support/errors.ts";
import { firstLine } from "../../support/words.ts";

/** The old tests may need a runner or a setting that is gone. That is no fault of the change. */
export async function unlessUnrunnable<T>(engine: Engine, work: () => Promise<T>): Promise<T | undefined> {
  try {
    return await work();
  } catch (error) {
    if (!(error instanceof UserError) || error instanceof OutOfTime || error instanceof BuildFailure) throw error;
    engine.notices.add(
      `The old tests no longer run here, so they were not compared with the new: ${firstLine(error.message)}`,
    );
    return undefined;
  }
}
