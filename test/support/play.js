import { describe, it } from "vitest";
import { repoWith } from "./repo.js";
import { RUNNERS } from "./runners.js";

/**
 * Defines a test for each scenario and each of its runners. `make(spelling)` gives the files of `base` and `change`,
 * and either one call (`args`, `expect`) or a longer story (`play`).
 */
export function play(scenarios) {
  for (const { name, runners, make } of scenarios) {
    describe(name, () => {
      it.each(runners)("%s", async (runner) => {
        const story = make(RUNNERS[runner].spell);
        const repo = repoWith(runner, story);
        await story.setUp?.(repo);
        if (story.play) await story.play(repo);
        else repo.expect(story.args ?? ["check", "main"], story.expect);
      });
    });
  }
}
