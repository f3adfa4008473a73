// `npm test` takes a sample of each matrix of runners and versions. `npm run test:matrix` takes all of it.
import { beforeEach } from "vitest";

export const IS_WHOLE = process.env.MATRIX === "all";

/** The rows that are slow to install or to run, which only the whole matrix has. */
export const inMatrix = (...rows) => (IS_WHOLE ? rows : []);

/** One of the JavaScript runners, and another at each `turn`, so that every runner meets a share of the scenarios. */
export function someOf(runners, turn) {
  return runners.filter((runner) => IS_WHOLE || runner === "pytest" || runner === runners[turn % runners.length]);
}

/** Every `step`th row, of a table whose rows take much the same way through redproof. */
export const sampleOf = (step, rows) => rows.filter((_, i) => IS_WHOLE || i % step === 0);

/** For a file of many stories that each run a whole command. The other half is left to the matrix. */
export function takeEveryOtherTest() {
  let turn = 0;
  beforeEach(({ skip }) => skip(!IS_WHOLE && turn++ % 2 === 1, "only in the matrix"));
}
