// A witness is a version of the program on which a test fails for a reason of its own.
import type { TestRow } from "../result.ts";
import type { Pool, Search, TestFailure, TestRun, WorldName, Worth } from "./evidence.ts";
import type { Facts } from "./first-runs.ts";
import { ask } from "./questions.ts";
import { namesOneOf, outcomeIn, type Test } from "./tests.ts";

/** What the language throws by itself, when code meets a value that it did not expect. */
const BUILT_IN_ERROR = /^(Type|Reference|Attribute|Name|UnboundLocal|Key|Index)Error/;
const UNKNOWN_KEYWORD = /got an unexpected keyword argument '([^']+)/;
const READS_TEXT = ["readFile", "readFileSync", "read_text", "open"];

/** What a failure under a mutant is worth, if anything. */
export function worthUnderMutant(failure: TestFailure, usuallyThrows: boolean): Worth | undefined {
  // An endless loop stops any test, even one that swallows every failure.
  if (failure.isInHook || failure.isEndless) return undefined;
  // An error that the test makes, and that comes out of the source, may be an input for the source to handle.
  if (failure.cause === "assertion") return failure.isFromSource ? "throw" : "assertion";
  // Source that throws and catches in every run may since have crashed elsewhere.
  const isThrow = failure.wasThrown && failure.isFromSource && !(usuallyThrows && BUILT_IN_ERROR.test(failure.message));
  return isThrow ? "throw" : "crash";
}

/** Whether the test has an assertion that is live and definite. */
export function asserts({ evidence }: Facts, { id }: Test): boolean {
  return ask(evidence, "asserts", { test: id }) === "definite";
}

/** A "does not throw" test needs no assertion. One whose checks are all dead was meant to be more than that, and is not. */
const LEAST_THAT_COUNTS = {
  definite: "crash",
  weak: "throw",
  none: "throw",
  stopped: "throw",
  unknown: "throw",
  dead: "assertion",
} as const;

export function isAtLeast(worth: Worth | undefined, least: Worth): boolean {
  return worth === "assertion" || worth === least || (worth === "throw" && least === "crash");
}

/** Looks for a mutant under which the test fails in a way that counts. */
export function searchAmong({ evidence }: Facts, { id }: Test, among: Pool): Search {
  const search = (atLeast: Worth): Search => ask(evidence, "search", { test: id, among, atLeast });
  const first = search("crash");
  if (!first.witness || first.witness.by === "assertion") return first;
  const least = LEAST_THAT_COUNTS[ask(evidence, "asserts", { test: id })];
  return isAtLeast(first.witness.by, least) ? first : search(least);
}

/** The new names that the test spells out. */
export function newNamesIn({ evidence }: Facts, { written }: Test): string[] {
  return evidence.code.newNames.filter((name) => written?.mentions.includes(name));
}

/** A test that looks for words in the changed source fails on the base whatever the code does. */
function onlyReadsSource({ evidence }: Facts, { written, run }: Test): boolean {
  if (!written) return false;
  const { mentions, paths } = written;
  const namesSource = paths.some((path) =>
    evidence.code.units.some(({ file }) => `/${file}`.endsWith(`/${path.split("/").at(-1)}`)),
  );
  const reads = mentions.includes("getsource") || (namesSource && READS_TEXT.some((name) => mentions.includes(name)));
  return reads && run.reach.units.length === 0;
}

/** Such a failure says that the base lacks something, and nothing of what the base does. */
function wantsSomethingNew(facts: Facts, test: Test, failure: TestFailure): boolean {
  if (failure.usedPlaceholder || failure.isInHook || onlyReadsSource(facts, test)) return true;
  // A new method or property leaves no placeholder to tell of its use.
  return failure.cause === "assertion"
    ? newNamesIn(facts, test).length > 0
    : namesOneOf(failure.message, facts.evidence.code.newNames);
}

export interface OnBase {
  readonly status: TestRow["base"];
  readonly run?: TestRun;
  /** Why the outcome is unknown, for `not-run`. */
  readonly reason?: string;
}

export function onBase(facts: Facts, test: Test): OnBase {
  const { evidence } = facts;
  if (!evidence.code.touchesSource) return { status: test.run.status, run: test.run };
  const { run, unknownBecause } = outcomeIn(evidence, "base", test.id, test.run.needsPlainCode);
  if (unknownBecause !== undefined) return { status: "not-run", reason: unknownBecause };
  if (!run) return { status: "missing" };
  const { failure } = run;
  if (!failure) return { status: run.status, run };
  if (wantsSomethingNew(facts, test, failure)) return { status: "missing", run };
  // Instrumented code is slower, and being slower is not failing.
  const unhurried = failure.cause === "hang" && !failure.isEndless && outcomeIn(evidence, "base", test.id, true).run;
  return { status: unhurried ? unhurried.status : "fail", run };
}

/** Whether a failure on the base counts. With no assertion, a test still shows that the source no longer throws or hangs. */
export function countsOnBase(facts: Facts, test: Test, { cause, isFromSource, message }: TestFailure): boolean {
  // Source that only hands on the test's own argument, to a parameter that is not there yet, has no bug.
  const keyword = UNKNOWN_KEYWORD.exec(message)?.[1];
  const isBug = isFromSource && !test.written?.mentions.includes(keyword as string);
  return cause === "assertion" || cause === "hang" || isBug || asserts(facts, test);
}

/** How the test fails in a world that redproof has put together, where only an assertion can speak for it. */
export function failureIn(facts: Facts, test: Test, world: WorldName): TestFailure | undefined {
  const failure = outcomeIn(facts.evidence, world, test.id, test.run.needsPlainCode).run?.failure;
  if (!failure || failure.isInHook) return undefined;
  const counts = failure.cause === "assertion" || asserts(facts, test);
  return counts && ask(facts.evidence, "repeats", { world, test: test.id }) ? failure : undefined;
}
