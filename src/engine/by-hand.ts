// Some tests cannot bear instrumented code. For them, a mutation is made in the file itself.
import { applyMutation } from "../languages/text.ts";
import type { Effort } from "../runners/protocol.ts";
import { sum } from "../support/collections.ts";
import type { Mutant } from "./instrument.ts";
import type { Lane } from "./lane.ts";
import type { Hunt } from "./pursuit.ts";
import { type Baseline, type Survey, usualFor } from "./survey.ts";

/** The files with such tests that load the mutant's source. */
export function sensitiveTo(survey: Survey, { source }: Mutant): Baseline[] {
  const loads = (baseline: Baseline): boolean =>
    baseline.loadFailure !== undefined ||
    survey.isEarly(source.loadSite) ||
    [baseline.shared, ...baseline.outcomes].some(({ hits }) => hits.includes(source.loadSite));
  return [...survey.baselines.values()].filter((baseline) => baseline.sensitive.length > 0 && loads(baseline));
}

/** Adds to a hunt what those tests make of the mutant. `lane` is one of the plain world. */
export async function huntByHand(survey: Survey, lane: Lane, mutant: Mutant, hunt: Hunt): Promise<Hunt> {
  const catches = [...hunt.catches];
  const reachedBy = [...hunt.reachedBy];
  await lane.withEdit(mutant.source, applyMutation(mutant.source.text, mutant.mutation), async () => {
    for (const baseline of sensitiveTo(survey, mutant)) {
      const { file, sensitive } = baseline;
      const usual = { fuel: 0, ms: 1000, totalMs: sum(sensitive, ({ ms }) => ms) + usualFor(baseline).totalMs };
      const { outcomes, loadFailure } = await lane.run({ file, fresh: true, tidy: true, usual });
      if (loadFailure) catches.push({ test: { file, name: "" }, failure: { ...loadFailure, cause: "error" } });
      const reaches = ({ hits }: Effort = baseline.shared): boolean => hits.includes(mutant.site);
      for (const { index, name } of sensitive)
        if (reaches() || reaches(baseline.outcomes[index])) reachedBy.push({ file, name });
      for (const { index, name, failure } of outcomes) {
        if (failure && sensitive.some((test) => test.index === index)) catches.push({ test: { file, name }, failure });
      }
    }
  });
  return { catches, reachedBy: catches.length > 0 ? [] : reachedBy };
}
