// Some tests cannot bear instrumented code. For them, a mutation is made in the file itself.
import type { Mutation } from "../languages/language.ts";
import { applyMutation } from "../languages/text.ts";
import { sum } from "../support/collections.ts";
import type { Mutant } from "./instrument.ts";
import type { Lane } from "./lane.ts";
import type { Catch, Hunt } from "./pursuit.ts";
import { type Baseline, isSensitive, type Survey, usualFor } from "./survey.ts";

/** The files with such tests that load the mutant's source. */
export function sensitiveTo(survey: Survey, { source }: Mutant): Baseline[] {
  const loads = (baseline: Baseline): boolean =>
    baseline.loadFailure !== undefined ||
    survey.isEarly(source.loadSite) ||
    [baseline.shared, ...baseline.outcomes].some(({ hits }) => hits.includes(source.loadSite));
  return [...survey.baselines.values()].filter((baseline) => baseline.sensitive.length > 0 && loads(baseline));
}

/** How those tests fail while the source has this mutation. */
function catchesWith(survey: Survey, lane: Lane, mutant: Mutant, mutation: Mutation): Promise<Catch[]> {
  return lane.withEdit(mutant.source, applyMutation(mutant.source.text, mutation), async () => {
    const catches: Catch[] = [];
    for (const baseline of sensitiveTo(survey, mutant)) {
      const { file, sensitive } = baseline;
      const usual = { fuel: 0, ms: 1000, totalMs: sum(sensitive, ({ ms }) => ms) + usualFor(baseline).totalMs };
      const { outcomes, loadFailure } = await lane.run({ file, fresh: true, tidy: true, usual });
      if (loadFailure) catches.push({ test: { file, name: "" }, failure: { ...loadFailure, cause: "error" } });
      for (const { index, name, failure } of outcomes)
        if (failure && isSensitive(baseline, index)) catches.push({ test: { file, name }, failure });
    }
    return catches;
  });
}

/** Adds to a hunt what those tests make of the mutant. `lane` is one of the plain world. */
export async function huntByHand(survey: Survey, lane: Lane, mutant: Mutant, hunt: Hunt): Promise<Hunt> {
  const { mutation, site } = mutant;
  const catches = [...hunt.catches, ...(await catchesWith(survey, lane, mutant, mutation))];
  if (catches.length > 0) return { catches, reachedBy: [] };

  const reachedBy = [...hunt.reachedBy];
  for (const { file, sensitive, shared, outcomes } of sensitiveTo(survey, mutant))
    for (const { index, name } of sensitive)
      if ([shared, outcomes[index]].some((effort) => effort?.hits.includes(site))) reachedBy.push({ file, name });
  if (reachedBy.length > 0 || !mutation.trap) return { catches, reachedBy };
  // On instrumented code they may have failed before they got there.
  const trapped = await catchesWith(survey, lane, mutant, { ...mutation, replacement: mutation.trap });
  return { catches, reachedBy: trapped.map(({ test }) => test) };
}
