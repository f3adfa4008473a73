// Some tests fail on instrumented code. For them, a mutation is made in the file itself.
import type { Mutation } from "../languages/language.ts";
import { applyMutation } from "../languages/text.ts";
import type { Failure, Outcome } from "../runners/protocol.ts";
import { sum } from "../support/collections.ts";
import { Clean } from "./cleanliness.ts";
import { confirmFailures } from "./confirm.ts";
import { type Coverage, type PlainRun, usualFor } from "./coverage.ts";
import type { Mutant } from "./instrument.ts";
import type { Kill } from "./kills.ts";
import type { MutantResult } from "./mutant-tester.ts";
import type { Candidate, Proof } from "./prove.ts";
import type { Workspace } from "./workspace.ts";

/** The files with such tests that load the mutant's source. */
export function uninstrumentedOnlyFor(coverage: Coverage, { source }: Mutant): PlainRun[] {
  const loads = (plainRun: PlainRun): boolean =>
    plainRun.loadFailure !== undefined ||
    coverage.isEarly(source.loadSite) ||
    [plainRun.shared, ...plainRun.outcomes].some(({ hits }) => hits.includes(source.loadSite));
  return [...coverage.plainRuns.values()].filter(
    (plainRun) => plainRun.uninstrumentedOnly.length > 0 && loads(plainRun),
  );
}

/** How those tests fail while the source has this mutation. */
async function killsWith(
  coverage: Coverage,
  workspace: Workspace,
  mutant: Mutant,
  mutation: Mutation,
  plainRuns = uninstrumentedOnlyFor(coverage, mutant),
): Promise<Omit<MutantResult, "reachedBy">> {
  const usable = new Map<PlainRun, readonly Outcome[]>();
  for (const plainRun of plainRuns) {
    // A test that needs another file to have run first would fail under any edit.
    const passing = await coverage.reference().passingAlone(plainRun.file);
    const tests = plainRun.uninstrumentedOnly.filter(({ name }) => passing.has(name));
    if (tests.length > 0) usable.set(plainRun, tests);
  }
  if (usable.size === 0) return { kills: [] };
  return workspace.withEdit(mutant.source, applyMutation(mutant.source.text, mutation), async () => {
    const kills: Kill[] = [];
    for (const [plainRun, uninstrumentedOnly] of usable) {
      const { file } = plainRun;
      const usual = {
        fuel: 0,
        ms: 1000,
        totalMs: sum(uninstrumentedOnly, ({ ms }) => ms) + usualFor(plainRun).totalMs,
      };
      const { outcomes, loadFailure, stoppedFrom } = await workspace.run({
        file,
        clean: Clean.plainWay,
        usual,
      });
      if (stoppedFrom) return { kills: [], stoppedFrom };
      if (loadFailure)
        kills.push({
          test: { file, name: "" },
          failure: { ...loadFailure, cause: loadFailure.cause === "hang" ? "hang" : "error" },
        });
      for (const { name, failure } of outcomes)
        if (failure && uninstrumentedOnly.some((test) => test.name === name))
          kills.push({ test: { file, name }, failure });
    }
    return { kills };
  });
}

/** Adds to a mutant's result the kills of those tests. `workspace` is of the world that is not instrumented. */
export async function testByHand(
  coverage: Coverage,
  workspace: Workspace,
  mutant: Mutant,
  mutantResult: MutantResult,
): Promise<MutantResult> {
  const { mutation, site } = mutant;
  const found = await killsWith(coverage, workspace, mutant, mutation);
  if (found.stoppedFrom) return { ...found, reachedBy: [] };
  const kills = [...mutantResult.kills, ...found.kills];
  if (kills.length > 0) return { kills, reachedBy: [] };

  const reachedBy = [...mutantResult.reachedBy];
  for (const { file, uninstrumentedOnly, shared, outcomes } of uninstrumentedOnlyFor(coverage, mutant))
    for (const { index, name } of uninstrumentedOnly)
      if ([shared, outcomes[index]].some((effort) => effort?.hits.includes(site))) reachedBy.push({ file, name });
  if (reachedBy.length > 0 || !mutation.trap) return { kills, reachedBy };
  // On instrumented code they may have failed before they got there.
  const trapped = await killsWith(coverage, workspace, mutant, { ...mutation, spelled: mutation.trap });
  return { kills, reachedBy: trapped.kills.map(({ test }) => test) };
}

/** Each edit takes a process of its own, and a build. */
const MAX_EDITS_A_TEST = 8;

/** As `prove`, for a test that fails on instrumented code. One that fails for a mere blank in that place reads the text. */
export function proveByHand(coverage: Coverage, candidate: Candidate<Mutant>): Promise<Proof<Mutant>> {
  const { plainRun, index, mutants } = candidate;
  const test = plainRun.uninstrumentedOnly.find((each) => each.index === index) as Outcome;
  return coverage.reference().world.withWorkspace(async (workspace) => {
    const proof: Proof<Mutant> = { useless: [] };
    const failureWith = async (mutant: Mutant, mutation: Mutation): Promise<Failure | undefined> => {
      const { kills } = await killsWith(coverage, workspace, mutant, mutation, [plainRun]);
      return kills.find((kill) => kill.test.name === test.name)?.failure;
    };
    for (const mutant of mutants.slice(0, MAX_EDITS_A_TEST)) {
      const { mutation } = mutant;
      const blank = { ...mutation, start: mutation.end - Number(mutation.replacement.endsWith("}")), spelled: " " };
      const failure = await failureWith(mutant, mutation);
      const worth = failure && candidate.worthOf({ ...test, status: "fail", failure }, mutant);
      const failingWith = (edit: Mutation) => async (): Promise<Outcome[]> =>
        (await failureWith(mutant, edit)) ? [test] : [];
      const runs = {
        withFault: failingWith(mutation),
        withoutFault: failingWith({ ...blank, end: blank.start }),
        repeats: 1,
      };
      const { confirmed } = await confirmFailures(worth ? [test] : [], runs);
      if (confirmed.length > 0) return { ...proof, mutant };
      if (!worth) proof.useless.push(mutant);
    }
    return proof;
  });
}
