import { describe, it } from "vitest";
import { IS_WHOLE, someOf } from "./matrix.js";
import { repoWith } from "./repo.js";
import { RUNNERS } from "./runners.js";

/**
 * Defines a test for each scenario and some of its runners. `make(spelling)` gives the files of `base` and `change`,
 * and either one call (`args`, `expect`) or a longer story (`play`).
 */
export function play(scenarios) {
  for (const [turn, { name, runners, make }] of scenarios.entries()) {
    // These two take several times as long to start, and get half their share.
    const isDue = (runner) => IS_WHOLE || turn % 2 === 0 || runners.length < 3 || !/^(jest|vitest)$/.test(runner);
    describe(name, () => {
      it.each(someOf(runners.filter(isDue), turn))("%s", async (runner) => {
        const story = make(RUNNERS[runner].spell);
        const repo = repoWith(runner, story);
        await story.setUp?.(repo);
        if (story.play) await story.play(repo);
        else repo.expect(story.args ?? ["check", "main"], story.expect);
      });
    });
  }
}
