// All that the rules of `check` may look at. It is plain JSON, so it can be stored and judged again without a run.
import type { Commit } from "../../git/change.ts";
import type { Waiver, WrittenTest } from "../../languages/language.ts";
import type { Unlisted } from "../../project/unlisted.ts";
import type { TestId } from "../../runners/identity.ts";
import type { Failure } from "../../runners/protocol.ts";
import type { Diff } from "../result.ts";

export interface Evidence {
  readonly settings: Settings;
  readonly commits: readonly Commit[];
  /** The paths that differ from the last commit. */
  readonly uncommitted: readonly string[];
  readonly code: CodeChange;
  readonly files: readonly TestFile[];
  /** The stored snapshots that were edited. */
  readonly snapshots: readonly string[];
  /** What runs have shown, by the question that each answers. */
  readonly answers: Record<string, unknown>;
}

export interface Settings {
  readonly baseName: string;
  readonly strict: boolean;
  readonly gateEdited: boolean;
  readonly requireTests: boolean;
  readonly refactor: boolean;
  readonly mayWaive: boolean;
  /** How a finding that no comment can waive is got past, where that is not a commit trailer. */
  readonly wayOut?: string | undefined;
  /** For measuring what each exemption rescues. */
  readonly withoutExemptions?: readonly string[] | undefined;
}

export interface CodeChange {
  /** Without it, the base differs from the change in its tests alone. */
  readonly touchesSource: boolean;
  /** Files that code might read were added or edited. */
  readonly touchesData: boolean;
  readonly units: readonly ChangedUnit[];
  readonly newNames: readonly string[];
  readonly removedNames: readonly string[];
}

/** A function or top-level statement that the base does not have in this form. */
export interface ChangedUnit {
  readonly file: string;
  readonly line: number;
  /** Of a function. */
  readonly name?: string | undefined;
  readonly isNew: boolean;
  /** It lies in a script, an example or the like, which is source only if a test loads it. */
  readonly isAside: boolean;
}

/** A test file that the change touches, or that rests on a support file that it touches. */
export interface TestFile {
  readonly path: string;
  /** Each is absent where that side has no such file. */
  readonly before?: readonly WrittenTest[] | undefined;
  readonly after?: readonly WrittenTest[] | undefined;
  readonly waivers: readonly Waiver[];
  readonly runner: string;
  readonly isEdited: boolean;
  /** A class of it that inherits tests is gone or different. Those tests are written elsewhere. */
  readonly losesInherited?: boolean | undefined;
  /** A changed helper, fixture, mock or setting that it relies on. */
  readonly restsOn?: { readonly path: string; readonly isData: boolean } | undefined;
  /** The titles of its stored snapshots that changed, if it has a changed file of them. */
  readonly snapshots?: readonly string[] | undefined;
}

/**
 * | World       | Source                                                    | Tests and their support |
 * | ----------- | --------------------------------------------------------- | ----------------------- |
 * | `change`    | new                                                       | new                     |
 * | `base`      | old, with placeholders for what is new                    | new                     |
 * | `put-back`  | new, with each changed function as it was                 | new                     |
 * | `no-data`   | new, with the changed data files emptied                  | new                     |
 * | `old-tests` | new, with placeholders for what is gone                   | old                     |
 * | `original`  | old                                                       | old                     |
 */
export type WorldName = "change" | "base" | "put-back" | "no-data" | "old-tests" | "original";

export type FileRun =
  | Ran
  | { readonly kind: "unloaded"; readonly message: string }
  /** No suite of that world has the file. */
  | { readonly kind: "unlisted" }
  /** The run says nothing either way. `reason` completes "it could not be run: …". */
  | { readonly kind: "unknown"; readonly reason: string };

export interface Ran {
  readonly kind: "ran";
  readonly tests: readonly TestRun[];
  /** What ran for the whole file: on loading, and in hooks that run once. */
  readonly shared: Reach;
  /** The changed files that it loaded. */
  readonly loads: readonly string[];
  /** The positions of the written tests whose bodies began. */
  readonly begun: readonly number[];
  readonly outsideFailure?: string | undefined;
  /** Why the tests that are not here have an unknown outcome, if some have. */
  readonly incomplete?: string | undefined;
}

export interface TestRun extends TestId {
  readonly name: string;
  /** Its position among the written tests of its file. */
  readonly written?: number | undefined;
  /** The values of its table row, where the runner can tell them. */
  readonly values?: string | undefined;
  readonly status: "pass" | "fail" | "skip";
  readonly failure?: TestFailure | undefined;
  readonly isFlaky?: boolean | undefined;
  /** It passes only on code that is not instrumented. */
  readonly needsPlainCode?: boolean | undefined;
  readonly reach: Reach;
}

export interface TestFailure extends Pick<Failure, "cause" | "message" | "isEndless" | "isInHook" | "isDeprecation"> {
  /** An exception or an exit that came out of source, and not out of the test's own lines. */
  readonly isFromSource?: boolean | undefined;
  /** An error that the test made by hand, to fail with or for the source to handle. */
  readonly isMadeByTest?: boolean | undefined;
  /** A `throw` of the source ran. */
  readonly wasThrown?: boolean | undefined;
  /** The test used a placeholder for something that this world lacks. */
  readonly usedPlaceholder?: boolean | undefined;
  /** It only compared or printed one. */
  readonly showedPlaceholder?: boolean | undefined;
}

export interface Reach {
  /** Positions in `code.units`, for a world with the new source. */
  readonly units: readonly number[];
  /** Within changed code: how its conditions came out, and the mutants that ran. The ids hold in every world. */
  readonly branches: readonly string[];
  readonly sites: readonly string[];
  /** The names of the functions that ran, changed or not. */
  readonly functions: readonly string[];
  /** For a world with the old source: code that the change removes ran. */
  readonly ranRemoved?: boolean | undefined;
}

/**
 * The mutants among which a witness is looked for. The last two lie in unchanged code: no older test kills an
 * `unguarded` one, and no other test at all kills one that is the test's `alone`.
 */
export type Pool = "new" | "changed" | "source" | "unguarded" | "alone";

export interface Search {
  readonly witness?: Witness | undefined;
  /** The first mutants that the test was tried on, of those that set off no `throw` in it. */
  readonly tried: readonly string[];
  /** It failed, and then did not, in identical trials. */
  readonly isUnsteady?: boolean | undefined;
  /** What a mutant would have done, had it not been stopped. */
  readonly stoppedFrom?: string | undefined;
}

export interface Witness {
  /** Completes "it fails when …". */
  readonly when: string;
  readonly by: Worth;
}

/** How a test fails under a mutant, from the way that says most to the one that says least. A `throw` is the source's own. */
export type Worth = "assertion" | "throw" | "crash";

/**
 * The best of a test's assertions. A `definite` one rejects an arbitrary object, a `weak` one only nothing at all, and
 * a `dead` one neither. A test has `none` if it spells out no check of a value that the code could have given.
 * Nothing is learnt where a trial was `stopped`, or where the test does not pass with its assertions wrapped: `unknown`.
 */
export type Strength = "definite" | "weak" | "dead" | "none" | "stopped" | "unknown";

/** A mutant that an old test killed, and that no test of the change kills. */
export interface Fault {
  readonly id: string;
  readonly place: string;
  readonly diff: Diff;
}

/** Each kind of question that a rule can ask, with its answer. */
export interface Questions {
  /** With `isPlain`, the project's own command runs the file, and nothing is instrumented. */
  run: { asks: { world: WorldName; file: string; isPlain?: true }; answer: FileRun };
  /** Whether the test fails in that world again and again, and passes on the change meanwhile. */
  repeats: { asks: { world: WorldName; test: TestId }; answer: boolean };
  /** Whether identical runs of the change, made the plain way, disagree on the test. */
  flakes: { asks: { test: TestId }; answer: boolean };
  search: { asks: { test: TestId; among: Pool; atLeast: Worth }; answer: Search };
  /** What the test makes of other values in place of those that its assertions check. */
  asserts: { asks: { test: TestId }; answer: Strength };
  /** Which body runs for a test that has no text in its own file, if a run can tell. Tests that share one get the same answer. */
  body: { asks: { test: TestId }; answer: string | null };
  /** Tests of one `edit` share a limit on the mutants that are tried. It is lower for those that keep every assertion. */
  lostFault: {
    asks: {
      world: "old-tests" | "original";
      test: TestId;
      successor: TestId | undefined;
      edit: string;
      keepsAssertions: boolean;
    };
    answer: Fault | null;
  };
  /** Whether the plain way contradicts a worker, by failing the test in this world. Without a key, any test will do. */
  refutes: { asks: { world: "base" | "change"; file: string; key?: string; mutant?: string }; answer: boolean };
  /** The new names whose declarations hold no mutant. */
  unmutable: { asks: object; answer: readonly string[] };
  /** A package whose version changed, and that the test's file or the source that the test runs imports. */
  dependency: { asks: { test: TestId }; answer: string | null };
  /** Why new tests of this file may have no outcome. */
  excuse: { asks: { file: string }; answer: Unlisted };
}

export type Question<Kind extends keyof Questions = keyof Questions> = {
  [Each in Kind]: { readonly kind: Each } & Readonly<Questions[Each]["asks"]>;
}[Kind];

export type AnswerTo<Kind extends keyof Questions> = Questions[Kind]["answer"];
