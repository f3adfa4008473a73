/** What the engine and a worker say to each other: one JSON value a line, over a local socket. */

/** The environment variable that holds a worker's `Settings`. */
export const SETTINGS_VARIABLE = "REDPROOF_WORKER";

/** The folder under `Settings.home` in which a copy's workers share compiled files. An edit of the copy empties it. */
export const TRANSFORMS_FOLDER = "transforms";

export interface Settings {
  /** The folder of the probe's files. */
  readonly home: string;
  /** The snapshot's root, and that of the checkout that it stands in for. */
  readonly root: string;
  readonly original: string;
  readonly socket: string;
  /** The worker will be asked for one trial only, so it needs none of the runner's internals. */
  readonly isolate: boolean;
}

export interface Switch {
  readonly site: number;
  /** Which of the site's mutations, from 1. */
  readonly choice: number;
  /** More mutants that are on with it, each at a site of its own. */
  readonly others?: readonly Switch[] | undefined;
}

/** When a test is taken to hang. */
export interface Limits {
  /** The test burnt `fuel` and `fuelMs` of processor time, or else `slowFuel` and `slowMs`. */
  readonly fuel: number;
  readonly fuelMs: number;
  readonly slowFuel: number;
  readonly slowMs: number;
  /** The test waited this long with nothing left that could wake it. */
  readonly idleMs: number;
  /** The test waited this long. */
  readonly waitMs: number;
}

export interface Trial {
  /** From the snapshot's root. */
  readonly file: string;
  /** Which of the runner's projects runs it, counted among those that have the file. Without it, the first. */
  readonly variant?: number | undefined;
  /** Positions in the file's list of tests. Without it, all of them. */
  readonly tests?: readonly number[] | undefined;
  readonly mutant?: Switch | undefined;
  /** Stop after the first failure of this kind. */
  readonly until?: "failure" | "assertion" | undefined;
  /** Tests whose failure stops nothing. */
  readonly ignore?: readonly number[] | undefined;
  /** Report the sites that each test reaches. */
  readonly record?: boolean | undefined;
  /** Report every site that the trial reaches, among the shared ones. */
  readonly trace?: boolean | undefined;
  /** Send `Progress` along the way. */
  readonly stream?: boolean | undefined;
  /** Use a process that has run no other trial. */
  readonly fresh?: boolean | undefined;
  /** The mutant must be on from the moment that the runner starts. */
  readonly early?: boolean | undefined;
  /** With `early`: the dependencies may be loaded ahead of the project, and so out of their usual order. */
  readonly preloads?: boolean | undefined;
  /** `kept` leaves the file loaded afterwards. `reused` does too, and runs the tests that the last trial left loaded. */
  readonly loading?: "kept" | "reused" | undefined;
  /** Load all the suite's test files first. See `Runner.loadsFilesFirst`. */
  readonly loadsSiblings?: boolean | undefined;
  /** Time may be wound forward for a test that is overdue and waits only for timers. */
  readonly fastForwardTimers?: boolean | undefined;
  readonly limits?: Limits | undefined;
  /** What takes their place once a test has hung. */
  readonly limitsAfterHang?: Limits | undefined;
}

export interface Failure {
  /** `hang` covers fuel, time and memory; `exit` is the end of the process, or of one that the test waited for. */
  readonly cause: "assertion" | "error" | "hang" | "exit";
  readonly message: string;
  /** It ran out of fuel. */
  readonly isEndless?: boolean;
  /** It is a warning of deprecation, which the suite makes an error. */
  readonly isDeprecation?: boolean | undefined;
  /** It came out of a hook or a fixture, where the runner can tell. */
  readonly isInHook?: boolean;
  /** It came again when the bodies of tests were left out, as far as they can be. */
  readonly failsWhenEmpty?: boolean;
  /** Of an `error` that has a stack: the project's files in it, from the snapshot's root. */
  readonly stackFiles?: readonly string[] | undefined;
  /** The project's file whose own words made that error or assertion, if the language or a library did not. */
  readonly madeIn?: string | undefined;
}

export interface Effort {
  /** The sites reached: all of them when recording, otherwise only signals and the mutant's. */
  readonly hits: readonly number[];
  readonly fuel: number;
  readonly ms: number;
}

export interface Outcome extends Effort {
  readonly index: number;
  readonly name: string;
  readonly status: "pass" | "fail" | "skip";
  readonly failure?: Failure | undefined;
  /** The values of a table row, where the runner can tell them. */
  readonly row?: string | undefined;
}

export interface TrialResult {
  /** Of the tests that were asked for, up to the one that stopped the trial. */
  readonly outcomes: readonly Outcome[];
  /** Loading the file, and hooks that run once for several tests. */
  readonly shared: Effort;
  /** Sites reached by code that this worker runs once only, for all files. */
  readonly startup: readonly number[];
  readonly loadFailure?: Failure | undefined;
  /** What failed outside any test: an unhandled rejection, a closing hook. */
  readonly outsideFailure?: Failure | undefined;
  /** A test came to its end after time was wound forward, and might end otherwise in real time. */
  readonly needsRealTime?: boolean | undefined;
  /** Of a recording. */
  readonly cpuMs: number;
  /** A file that was loaded from the checkout instead of the snapshot. */
  readonly escaped?: string | undefined;
  /** The process has grown large or holds leftovers: ask for a fresh one soon. */
  readonly needsRestart?: boolean | undefined;
  /** Why no process can run a second trial, where the worker finds that out. */
  readonly isolatedBecause?: string | undefined;
  /** What containment kept it from doing. Nothing else in the result can then be trusted. */
  readonly stoppedFrom?: string | undefined;
}

export type Progress =
  | { readonly type: "loaded"; readonly names: readonly string[]; readonly shared: Effort }
  | { readonly type: "begin"; readonly index: number }
  | { readonly type: "end"; readonly outcome: Outcome };

export interface Ready {
  readonly type: "ready";
  /** The test files that the runner would run, from the snapshot's root. One that several projects run is there as often. */
  readonly files: readonly string[];
  /** The files that a worker would get wrong, and that must be run the plain way. */
  readonly plain?: readonly string[] | undefined;
  /** The files whose tests run where no mutant can be switched on, and where that is. */
  readonly unserved?: Readonly<Record<string, string>>;
  /** The demands that the worker meets by itself; for the others, the engine starts a new one. */
  readonly restartsFor?: readonly ("fresh" | "early")[];
  /** The worker has a global teardown to run, and ends by itself once its socket is closed. */
  readonly hasTeardown?: boolean;
}

export type Message =
  | Ready
  | Progress
  | { readonly type: "done"; readonly result: TrialResult }
  /** The process that ran the trial ended. The engine then ends the worker. */
  | { readonly type: "died"; readonly how: string };

/** The environment variable that names the log of a run that is made the plain way. */
export const LOG_VARIABLE = "REDPROOF_LOG";

/** One line of that log. Without a name, something failed outside any test; with an empty `file`, outside any file. */
export interface Observation {
  readonly file: string;
  readonly name?: string | undefined;
  readonly status: Outcome["status"];
  readonly failure?: Failure | undefined;
  readonly row?: string | undefined;
  /** It is a subtest, which counts as part of its parent. */
  readonly isPart?: boolean | undefined;
}

/** Whether a test's outcome ends a trial. */
export function stopsTrial({ until, ignore }: Pick<Trial, "until" | "ignore">, { index, failure }: Outcome): boolean {
  return failure !== undefined && !ignore?.includes(index) && (until === "failure" || until === failure.cause);
}

/** Readers of lines take two more characters for a line's end than JSON escapes. */
export function lineOf(value: Message | Trial): string {
  return `${JSON.stringify(value).replace(/[\u2028\u2029]/g, (end) => `\\u${end.charCodeAt(0).toString(16)}`)}\n`;
}
