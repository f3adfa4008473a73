// Some tests fail on instrumented code. For them, a mutation is made in the file itself.
import type { Mutation } from "../languages/language.ts";
import { applyMutation } from "../languages/text.ts";
import type { Failure, Outcome } from "../runners/protocol.ts";
import { sum, without } from "../support/collections.ts";
import { Clean } from "./cleanliness.ts";
import { confirmFailures } from "./confirm.ts";
import { type Coverage, type PlainRun, usualFor } from "./coverage.ts";
import type { Mutant } from "./instrument.ts";
import { type Kill, keyOf } from "./kills.ts";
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

type Found = Omit<MutantResult, "reachedBy">;

/** For each file, those of its tests that can tell something about an edit. */
async function usableTests(coverage: Coverage, plainRuns: readonly PlainRun[]): Promise<Map<PlainRun, Outcome[]>> {
  const usable = new Map<PlainRun, Outcome[]>();
  for (const plainRun of plainRuns) {
    // A test that needs another file to have run first would fail under any edit.
    const passing = await coverage.reference().passingAlone(plainRun.file);
    const tests = plainRun.uninstrumentedOnly.filter(({ name }) => passing.has(name));
    if (tests.length > 0) usable.set(plainRun, tests);
  }
  return usable;
}

/** How these tests fail on the copy as it is. */
async function failuresIn(workspace: Workspace, usable: ReadonlyMap<PlainRun, readonly Outcome[]>): Promise<Found> {
  const kills: Kill[] = [];
  for (const [plainRun, tests] of usable) {
    const { file } = plainRun;
    const usual = { fuel: 0, ms: 1000, totalMs: sum(tests, ({ ms }) => ms) + usualFor(plainRun).totalMs };
    const { outcomes, loadFailure, stoppedFrom } = await workspace.run({ file, clean: Clean.plainWay, usual });
    if (stoppedFrom) return { kills: [], stoppedFrom };
    if (loadFailure)
      kills.push({
        test: { file, name: "" },
        failure: { ...loadFailure, cause: loadFailure.cause === "hang" ? "hang" : "error" },
      });
    for (const { name, failure } of outcomes)
      if (failure && tests.some((test) => test.name === name)) kills.push({ test: { file, name }, failure });
  }
  return { kills };
}

/** How those tests fail while the source has this mutation. `repeatsOf` tells how often some failures must come again. */
async function killsWith(
  coverage: Coverage,
  workspace: Workspace,
  mutant: Mutant,
  mutation: Mutation,
  { plainRuns = uninstrumentedOnlyFor(coverage, mutant), repeatsOf = (_: readonly Kill[]): number => 0 } = {},
): Promise<Found> {
  const usable = await usableTests(coverage, plainRuns);
  if (usable.size === 0) return { kills: [] };
  return workspace.withEdit(mutant.source, applyMutation(mutant.source.text, mutation), async () => {
    const found = await failuresIn(workspace, usable);
    let last = found;
    const withFault = async (failed: readonly Kill[]): Promise<Kill[]> => {
      last = await failuresIn(workspace, usable);
      const again = new Set(last.kills.map(({ test }) => keyOf(test)));
      return failed.filter(({ test }) => again.has(keyOf(test)));
    };
    const { confirmed } = await confirmFailures(found.kills, { withFault, repeats: repeatsOf(found.kills) });
    return { ...last, kills: confirmed };
  });
}

/** A test that fails at random looks like one that minds instrumentation, so its first kill needs many repeats. */
const REPEATS = { first: 5, later: 1 };
const steadyTests = new WeakMap<Coverage, Set<string>>();

/** The kills that come again, by tests that pass on the source as it is. */
async function confirmedKills(
  coverage: Coverage,
  workspace: Workspace,
  mutant: Mutant,
  mutation: Mutation,
): Promise<Found> {
  const steady = steadyTests.getOrInsertComputed(coverage, () => new Set());
  const isSteady = ({ test }: Kill): boolean => steady.has(keyOf(test));
  const repeatsOf = (kills: readonly Kill[]): number => (kills.every(isSteady) ? REPEATS.later : REPEATS.first);
  const found = await killsWith(coverage, workspace, mutant, mutation, { repeatsOf });
  if (found.kills.every(isSteady)) return found;
  const control = await failuresIn(workspace, await usableTests(coverage, uninstrumentedOnlyFor(coverage, mutant)));
  if (control.stoppedFrom) return control;
  const kills = without(found.kills, control.kills, ({ test }) => keyOf(test));
  for (const { test } of kills) steady.add(keyOf(test));
  return { kills };
}

/** Adds to a mutant's result the kills of those tests. `workspace` is of the world that is not instrumented. */
export async function testByHand(
  coverage: Coverage,
  workspace: Workspace,
  mutant: Mutant,
  mutantResult: MutantResult,
): Promise<MutantResult> {
  const { mutation, site } = mutant;
  const found = await confirmedKills(coverage, workspace, mutant, mutation);
  if (found.stoppedFrom) return { ...found, reachedBy: [] };
  const kills = [...mutantResult.kills, ...found.kills];
  if (kills.length > 0) return { kills, reachedBy: [] };

  const reachedBy = [...mutantResult.reachedBy];
  for (const { file, uninstrumentedOnly, shared, outcomes } of uninstrumentedOnlyFor(coverage, mutant))
    for (const { index, name } of uninstrumentedOnly)
      if ([shared, outcomes[index]].some((effort) => effort?.hits.includes(site))) reachedBy.push({ file, name });
  if (reachedBy.length > 0 || !mutation.trap) return { kills, reachedBy };
  // On instrumented code they may have failed before they got there.
  const trapped = await confirmedKills(coverage, workspace, mutant, { ...mutation, spelled: mutation.trap });
  return { ...trapped, kills, reachedBy: trapped.kills.map(({ test }) => test) };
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
      const { kills } = await killsWith(coverage, workspace, mutant, mutation, { plainRuns: [plainRun] });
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
