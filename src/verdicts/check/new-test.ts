// A new test needs a witness.
import { firstLine, someOf } from "../../support/words.ts";
import type { TestRow } from "../result.ts";
import type { ChangedUnit, Pool, Search, TestFailure } from "./evidence.ts";
import { exemptionIn, NEW_TEST_EXEMPTIONS } from "./exemptions.ts";
import type { Facts } from "./first-runs.ts";
import { ask, forAll } from "./questions.ts";
import { outcomeIn, type Test } from "./tests.ts";
import { asserts, countsOnBase, failureIn, newNamesIn, type OnBase, onBase, searchAmong } from "./witness.ts";

export interface Verdict extends Pick<TestRow, "verdict" | "reason"> {
  /** Where its witness lies, if that is a mutant. */
  readonly among?: Pool;
  /** The searches that found no witness. */
  readonly searches?: readonly Search[];
}

export interface Judged extends Verdict {
  readonly test: Test;
  readonly base: OnBase;
}

const FLAKY: Verdict = { verdict: "flaky", reason: "It passed in one run and failed in an identical one." };

export const isElsewhere = (among: Pool | undefined): boolean => among === "unguarded" || among === "alone";

function isToBeProven({ ages, evidence }: Facts, test: Test): boolean {
  return ages.get(test) === "new" || (ages.get(test) === "edited" && evidence.settings.gateEdited);
}

/** A witness among mutants, as a verdict. A test that fails at random would have found one too. */
function byMutant(
  facts: Facts,
  test: Test,
  among: Pool,
  verdict: "good" | "guard",
  searches?: Search[],
): Verdict | undefined {
  const search = searchAmong(facts, test, among);
  if (search.isUnsteady && ask(facts.evidence, "flakes", { test: test.id })) return FLAKY;
  searches?.push(search);
  if (!search.witness) return undefined;
  const { baseName } = facts.evidence.settings;
  const ifGood =
    onBase(facts, test).status === "fail" ? `Crashes on ${baseName}, and` : "Needs something that is new, and";
  const start = verdict === "good" ? ifGood : `Does not fail on ${baseName}, but`;
  const how = search.witness.by === "throw" ? "meets an error that the source throws" : "fails";
  const end = isElsewhere(among) ? ", which no older test notices" : "";
  return { verdict, among, reason: `${start} ${how} when ${search.witness.when}${end}.` };
}

/** For a test that the base cannot run. It is good if it guards the new code, or tells a changed function from the old. */
function byNewCode(facts: Facts, test: Test, searches: Search[]): Verdict | undefined {
  const { changedCode, evidence } = facts;
  if (changedCode.length === 0) return byMutant(facts, test, "source", "good", searches);
  const ofNewCode = byMutant(facts, test, "new", "good", searches);
  if (ofNewCode || changedCode.every(({ isNew }) => isNew)) return ofNewCode;
  const failure = failureIn(facts, test, "put-back");
  if (failure)
    return { verdict: "good", reason: `Fails with the changed code as it was: ${firstLine(failure.message)}` };
  const passes = outcomeIn(evidence, "put-back", test.id, test.run.needsPlainCode).run?.status === "pass";
  return passes ? undefined : byMutant(facts, test, "changed", "good", searches);
}

function byChangedCode(facts: Facts, test: Test, base: OnBase, searches: Search[]): Verdict | undefined {
  const among = facts.changedCode.length > 0 ? "changed" : "source";
  // A crash on the base is no witness by itself, but with one it shows the change.
  const ofMutant = byMutant(facts, test, among, base.status === "fail" ? "good" : "guard", searches);
  if (ofMutant) return ofMutant;
  // What the test needs is then only a new name or place for old code.
  const usesOldCode =
    base.run?.failure?.usedPlaceholder && !base.run.failure.isInHook && test.run.reach.units.length === 0;
  const ofOldCode =
    usesOldCode && byMutant(facts, test, "source", newNamesIn(facts, test).length > 0 ? "good" : "guard", searches);
  if (ofOldCode) return ofOldCode;
  const failure = facts.evidence.code.touchesData && failureIn(facts, test, "no-data");
  return failure
    ? { verdict: "guard", reason: `Fails when the changed data is emptied: ${firstLine(failure.message)}` }
    : undefined;
}

/** The verdict of a test by itself. `vacuous` stands for any test that has no witness so far. */
function judgeAlone(facts: Facts, test: Test, base: OnBase): Verdict {
  const { evidence, ages } = facts;
  const { run, id } = test;
  const { baseName } = evidence.settings;
  const age = ages.get(test);
  const isOwnWork = age === "new" || age === "edited";
  const old: Verdict = { verdict: "pre-existing", reason: `It was there on ${baseName}.` };
  if (run.status === "skip") return { verdict: "skipped", reason: "It is skipped." };
  if (run.isFlaky && isOwnWork) return FLAKY;
  if (run.failure) return { verdict: "broken", reason: `It fails on this change: ${firstLine(run.failure.message)}` };
  if (age === "same" || run.isFlaky) return old;

  const failure = base.run?.failure as TestFailure;
  if (base.status === "fail" && countsOnBase(facts, test, failure)) {
    if (ask(evidence, "repeats", { world: "base", test: id }))
      return { verdict: "good", reason: `Fails on ${baseName}: ${firstLine(failure.message)}` };
    return isOwnWork ? FLAKY : old;
  }
  const searches: Search[] = [];
  const ofNewCode = isOwnWork && base.status === "missing" && byNewCode(facts, test, searches);
  if (ofNewCode) return ofNewCode;
  if (!isToBeProven(facts, test)) return old;
  return (
    byChangedCode(facts, test, base, searches) ?? {
      verdict: "vacuous",
      reason: whyVacuous(facts, test, base),
      searches,
    }
  );
}

/** Data has no mutants. A test that cannot begin without the changed data, and that no code fails, is about that data. */
function isAboutData(facts: Facts, test: Test): boolean {
  if (!facts.evidence.code.touchesData) return false;
  const { run, unknownBecause } = outcomeIn(facts.evidence, "no-data", test.id, test.run.needsPlainCode);
  const cannotBegin = run ? run.failure?.isInHook : unknownBecause === undefined;
  return Boolean(cannotBegin) && !searchAmong(facts, test, "source").witness;
}

/** Completes "running it cannot tell: …" for a test that can have no witness. */
function whyNoneCanExist(facts: Facts, { test, base, searches }: Judged): string | undefined {
  const { evidence } = facts;
  const aboutTypes = test.written?.assertions.map(({ isTypeLevel }) => isTypeLevel);
  const hasTypeChecks = aboutTypes?.includes(true);
  if (hasTypeChecks && (aboutTypes as boolean[]).every(Boolean)) return "all its assertions are about types";
  if (hasTypeChecks && evidence.code.touchesSource && facts.changedCode.length === 0)
    return "it has assertions about types, and no code that runs has changed";

  const stoppedFrom = (searches as Search[]).find((search) => search.stoppedFrom)?.stoppedFrom;
  const names = base.status === "missing" ? newNamesIn(facts, test) : [];
  const isUnmutable = names.length > 0 && names.every((name) => ask(evidence, "unmutable", {}).includes(name));
  const dependency = ask(evidence, "dependency", { test: test.id });
  const reason =
    (base.reason && `the base could not be run: ${base.reason}`) ||
    (stoppedFrom && `a mutant had to be stopped, since it would have ${stoppedFrom}`) ||
    (isUnmutable && `it needs ${someOf(names)}, which is new and holds nothing to mutate`) ||
    (dependency && `it uses ${dependency}, whose version changed`) ||
    (isAboutData(facts, test) ? "its set-up needs the changed data, which holds nothing to mutate" : undefined);
  return reason && /definite|stopped/.test(ask(evidence, "asserts", { test: test.id })) ? reason : undefined;
}

function whyVacuous({ evidence, changedCode }: Facts, test: Test, base: OnBase): string {
  const { units, functions } = test.run.reach;
  const calls = (names: readonly string[]): string => someOf(names.map((name) => `${name}()`));
  const changed = units.flatMap((unit) => (evidence.code.units[unit] as ChangedUnit).name ?? []);
  if (base.status === "missing")
    return "It needs something that is new, but still passes when the new code is emptied or mutated.";
  const start = base.status === "pass" ? `Passes on ${evidence.settings.baseName} and` : "It";
  const names = changedCode.length > 0 ? changed : functions;
  if (names.length > 0)
    return `${start} runs ${calls(names)}, but no assertion of it fails when that is emptied or mutated.`;
  if (changedCode.length === 0) return `${start} fails under no change to the project's code.`;
  return `${start} runs none of the changed code${functions.length > 0 ? `: it only reaches ${calls(functions)}` : ""}.`;
}

/** For a test with no witness in the change. `all` are the verdicts of the tests by themselves. */
function judgeBeside(
  facts: Facts,
  judged: Judged,
  all: readonly Judged[],
  isChangeProven: boolean,
): Verdict | undefined {
  // Until something speaks for the change itself, a test that misses it may be one that was meant to prove it.
  const mayGuardElsewhere = facts.changedCode.length > 0 && isChangeProven;
  const elsewhere = mayGuardElsewhere && byMutant(facts, judged.test, "unguarded", "guard");
  // A test that would accept any object fails for mutants that the good test beside it kills as well.
  const isWeak = elsewhere && elsewhere.verdict === "guard" && !asserts(facts, judged.test);
  const guard = isWeak ? byMutant(facts, judged.test, "alone", "guard") : elsewhere;
  if (guard) return guard;
  const impossible = whyNoneCanExist(facts, judged);
  if (impossible) return { verdict: "unjudged", reason: `Running it cannot tell: ${impossible}.` };
  const excuse = exemptionIn(NEW_TEST_EXEMPTIONS, facts, judged, all);
  return excuse ? { verdict: "unjudged", reason: `It has no witness, but ${excuse}.` } : undefined;
}

export function judgeAgainstBase(facts: Facts, test: Test): Judged {
  const base = onBase(facts, test);
  return { test, base, ...judgeAlone(facts, test, base) };
}

/** A verdict for each of these tests. */
export function judgeTests(facts: Facts, tests: readonly Test[]): Judged[] {
  const alone = forAll(tests, (test) => judgeAgainstBase(facts, test));
  const isChangeProven = facts.isRefactor || alone.some(({ verdict }) => verdict === "good");
  return forAll(alone, (judged) =>
    judged.verdict === "vacuous" ? { ...judged, ...judgeBeside(facts, judged, alone, isChangeProven) } : judged,
  );
}
