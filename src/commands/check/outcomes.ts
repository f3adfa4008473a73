// Turns what a run gives, in site numbers, into evidence, which holds in every world.
import type { ChangedCode } from "../../change/code.ts";
import { isUninstrumentedOnly, type PlainRun } from "../../engine/coverage.ts";
import type { Range, WrittenTest } from "../../languages/language.ts";
import { writtenFor } from "../../project/written-tests.ts";
import { byKey, type TestId } from "../../runners/identity.ts";
import type { Outcome } from "../../runners/protocol.ts";
import { Signal } from "../../support/signals.ts";
import type { FileRun, Reach, TestFailure, TestRun } from "../../verdicts/check/evidence.ts";
import type { OpenWorld } from "./worlds.ts";

/** A test as it ran in one world. */
export interface RanTest {
  readonly plainRun: PlainRun;
  readonly outcome: Outcome;
  readonly written: WrittenTest | undefined;
}

interface SiteMeaning {
  unit?: number | undefined;
  branch?: string;
  mutant?: string;
  function?: string | undefined;
  isRemoved?: boolean;
}

const meanings = new WeakMap<OpenWorld, Map<number, SiteMeaning>>();

function meaningsIn(world: OpenWorld, code: ChangedCode): Map<number, SiteMeaning> {
  const known = meanings.get(world) ?? new Map<number, SiteMeaning>();
  if (meanings.has(world)) return known;
  const positions = new Map(code.units.map((unit, i) => [unit, i]));
  const note = (site: number, file: string, range: Range, ifChanged: SiteMeaning): SiteMeaning => {
    const [unit, fate] = world.hasOldSource ? [undefined, code.fateOf(file, range)] : [code.unitAt(file, range)];
    const meaning = known.getOrInsertComputed(site, () => ({
      unit: unit && positions.get(unit),
      isRemoved: fate === "removed",
    }));
    return Object.assign(meaning, (unit || fate) && ifChanged);
  };
  for (const { site, source, mutation, id } of world.instrumenter.mutants) {
    // The id of an emptied block changes with any line in it.
    const meaning = note(site, source.path, mutation, mutation.operator === "block" ? {} : { mutant: id });
    if (mutation.empties) meaning.function = mutation.within?.name;
  }
  for (const [site, { file, branch, id }] of world.instrumenter.branches) note(site, file, branch, { branch: id });
  meanings.set(world, known);
  return known;
}

function reachOf(hits: readonly number[], known: ReadonlyMap<number, SiteMeaning>): Reach {
  const reached = hits.flatMap((site) => known.get(site) ?? []);
  const distinct = <T>(pick: (meaning: SiteMeaning) => T | undefined): T[] => [
    ...new Set(reached.flatMap((each) => pick(each) ?? [])),
  ];
  return {
    units: distinct(({ unit }) => unit),
    branches: distinct(({ branch }) => branch),
    sites: distinct(({ mutant }) => mutant),
    functions: distinct((meaning) => meaning.function),
    ranRemoved: reached.some(({ isRemoved }) => isRemoved),
  };
}

export function reportsBody({ outcome, plainRun, written }: RanTest): boolean {
  return Boolean(written?.hasBody) && [outcome, plainRun.shared].some(({ hits }) => hits.includes(Signal.body));
}

/** `isBodyKnown`: the test's body is known to report that it began, so a failure before that is a hook's. */
export function failureIn(
  { coverage }: OpenWorld,
  { failure, hits }: Outcome,
  isBodyKnown: boolean,
): TestFailure | undefined {
  if (!failure) return undefined;
  const { cause, message, isEndless, isDeprecation, isInHook, failsWhenEmpty, stackFiles, madeIn } = failure;
  const isSource = (path: string): boolean => !/^(test|support)$/.test(coverage.world.content.project.roleOf(path));
  // A process that was lost has reported nothing.
  const isBeforeBody = isBodyKnown && /assertion|error/.test(cause) && !hits.includes(Signal.body);
  const isMadeByTest = cause !== "assertion" && Boolean(madeIn && !isSource(madeIn));
  return {
    cause: isMadeByTest ? "assertion" : cause,
    isMadeByTest,
    message,
    isEndless: Boolean(isEndless),
    isDeprecation,
    isInHook: isInHook || isBeforeBody || (isBodyKnown && Boolean(failsWhenEmpty)),
    // An `assert` in the source is one of its ways to throw.
    isFromSource:
      cause === "assertion"
        ? Boolean(madeIn && isSource(madeIn))
        : cause !== "hang" && (stackFiles?.some(isSource) ?? true),
    wasThrown: hits.includes(Signal.thrown),
    usedPlaceholder: hits.includes(Signal.missing),
    showedPlaceholder: hits.includes(Signal.shown),
  };
}

const ranTests = new WeakMap<PlainRun, Map<string, RanTest>>();

/** The tests of a file by key, each tied to the test as it is written. */
export function testsIn({ instrumenter, tests }: OpenWorld, plainRun: PlainRun): Map<string, RanTest> {
  const written = tests.get(plainRun.file)?.facts.tests ?? [];
  const tie = (key: string, outcome: Outcome): RanTest => {
    const bodies = outcome.hits
      .flatMap((site) => instrumenter.testsBySite.get(site) ?? [])
      .filter((test) => written.includes(test));
    // A test that never reached its body is known by its name alone.
    const byName =
      bodies.length === 1
        ? undefined
        : writtenFor(outcome.name, bodies.length > 0 ? bodies : written, Number.parseInt(key, 10));
    return { plainRun, outcome, written: byName ?? bodies[0] };
  };
  const outcomes = plainRun.loadFailure ? plainRun.uninstrumentedOnly : plainRun.outcomes;
  if (!ranTests.has(plainRun))
    ranTests.set(plainRun, new Map([...byKey(outcomes)].map(([key, outcome]) => [key, tie(key, outcome)])));
  return ranTests.get(plainRun) as Map<string, RanTest>;
}

/** The world, once the files of these tests have run in it. */
export async function covering(world: OpenWorld, tests: readonly TestId[]): Promise<OpenWorld> {
  await world.coverage.cover(await world.coverage.world.runnable([...new Set(tests.map(({ file }) => file))]));
  return world;
}

export function testIn(world: OpenWorld, { file, key }: TestId): RanTest | undefined {
  const plainRun = world.coverage.plainRuns.get(file);
  return plainRun && testsIn(world, plainRun).get(key);
}

export function fileRunOf(world: OpenWorld, plainRun: PlainRun, code: ChangedCode): FileRun {
  const { file, loadFailure, outsideFailure, uninstrumentedOnly, stoppedFrom, outcomes, shared } = plainRun;
  if (loadFailure && uninstrumentedOnly.length === 0) return { kind: "unloaded", message: loadFailure.message };
  const { instrumenter, coverage, tests } = world;
  const [known, written] = [meaningsIn(world, code), tests.get(file)?.facts.tests ?? []];
  // The plain way cannot tell which test reached a site.
  const isPlain = coverage.world.takesPlainWay(file);
  const runOf = ([key, { outcome, written: own }]: [string, RanTest]): TestRun => {
    const needsPlainCode = isUninstrumentedOnly(plainRun, outcome.index);
    return {
      file,
      key,
      name: outcome.name,
      written: own && written.indexOf(own),
      values: outcome.row,
      status: needsPlainCode ? "pass" : outcome.status,
      failure: needsPlainCode ? undefined : failureIn(world, outcome, Boolean(own?.hasBody)),
      isFlaky: plainRun.flaky.has(outcome.index),
      needsPlainCode,
      reach: reachOf(isPlain ? shared.hits : outcome.hits, known),
    };
  };
  const sharedHits = [...shared.hits, ...coverage.startup];
  const hits = new Set([...sharedHits, ...outcomes.flatMap((outcome) => outcome.hits)]);
  const begun = new Set([...hits].map((site) => instrumenter.testsBySite.get(site)));
  const changed = [...new Set(code.units.map((unit) => unit.file))];
  return {
    kind: "ran",
    tests: [...testsIn(world, plainRun)].map(runOf),
    shared: reachOf(sharedHits, known),
    loads: changed.filter((path) => hits.has(instrumenter.sources.get(path)?.loadSite ?? -1)),
    begun: written.flatMap((test, i) => (begun.has(test) ? i : [])),
    outsideFailure: loadFailure ? undefined : outsideFailure?.message,
    incomplete: stoppedFrom && `it was stopped, since it would have ${stoppedFrom}`,
  };
}
