import type { LanguageName } from "../languages/index.ts";

/** Apart from `RUNNERS`, so that reading flags and configuration loads no runner. */
export const RUNNER_NAMES = ["vitest", "jest", "mocha", "node-test", "bun", "pytest"] as const;
export type RunnerName = (typeof RUNNER_NAMES)[number];

/** How redproof finds and starts one kind of test runner. Once started, it speaks `protocol.ts`. */
export interface Runner {
  readonly name: RunnerName;
  readonly language: LanguageName;
  /** Serves its language's tests where nothing names a runner. */
  readonly isDefault?: boolean;
  /** The options that a command of the test script gives this runner, if it starts it. */
  recognize(command: Command): Invocation | undefined;
  /** The name of this runner's settings file, if the package has one. */
  settingsIn(read: (name: string) => string | undefined): string | undefined;
  /** The names of the files that can decide which tests it runs, besides manifests. */
  readonly settingsFiles?: RegExp;
  /** What tests import to get at it. */
  readonly modules: readonly string[];
  /** Every trial runs in a fork, and so starts clean. */
  readonly forks?: boolean;
  /** The dependencies that give it away. Default: its name. */
  readonly packages?: readonly string[];
  /** Finds the project's own copy of the runner, or says how to get one. */
  locate(place: Place): Installation;
}

export interface Command {
  readonly words: readonly string[];
  readonly env: Readonly<Record<string, string>>;
}

export interface Invocation {
  readonly args: readonly string[];
  readonly nodeArgs: readonly string[];
  readonly env: Readonly<Record<string, string>>;
  /** The program, where the script names it by path. */
  readonly program?: string;
}

/** A package in the user's checkout. */
export interface Place {
  readonly repository: string;
  readonly dir: string;
  readonly invocation: Invocation;
  readonly python: string | undefined;
}

export interface Installation {
  /** Such as `vitest 4.1.12`. */
  readonly label: string;
  /** Changes whenever the installed packages do. */
  readonly stamp: string;
  /** Why each trial needs a process of its own, if it does. */
  readonly isolatedBecause?: string | undefined;
  /** The command that starts a worker in a snapshot. */
  worker(site: WorkerSite): Launch;
  /** The project's usual test command, with a reporter that appends `Observation` lines to `log`. */
  observed(args: readonly string[], log: string): Launch;
}

export interface WorkerSite {
  /** A folder outside the snapshot, for files of the worker's own. */
  readonly home: string;
  /** The environment that the worker will have. */
  readonly env: Readonly<Record<string, string | undefined>>;
}

export interface Launch {
  readonly program: string;
  readonly args: readonly string[];
  readonly env?: Readonly<Record<string, string>>;
  /** To be called once the program has ended. */
  afterwards?(): void;
}
