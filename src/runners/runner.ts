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
  /** What runs its tests where the project has no command of its own. */
  readonly command: string;
  /** How a command starts this runner, if it does. `read` gives a file, from the command's folder. */
  recognize(words: readonly string[], read: (path: string) => string | undefined): Invocation | undefined;
  /** The name of this runner's settings file, if the package has one. */
  settingsIn(read: (name: string) => string | undefined): string | undefined;
  /** The names of the files that can decide which tests it runs, besides manifests. */
  readonly settingsFiles?: RegExp;
  /** What tests import to get at it. */
  readonly modules: readonly string[];
  /** Every trial runs in a fork, and so starts clean. */
  readonly forks?: boolean;
  /** Each load of a test file loads its dependencies afresh too. */
  readonly reloadsDependencies?: boolean;
  /** Its workers can run a file's tests again without loading it again. */
  readonly keepsLoaded?: boolean;
  /** Its own command loads every test file before it runs any. Trials do so only on demand. */
  readonly loadsFilesFirst?: boolean;
  /** Its own command runs no test at all if one file fails to load. */
  readonly stopsAtLoadFailure?: boolean;
  /** The dependencies that give it away. Default: its name. */
  readonly packages?: readonly string[];
  /** Finds the project's own copy of the runner, or says how to get one. */
  locate(place: Place): Installation;
}

/** A command, as in `WRAPPERS node NODE_ARGS PROGRAM ARGS`. */
export interface Invocation {
  /** The position of the first word after the wrappers. */
  readonly at: number;
  readonly wrappers: readonly string[];
  /** The same, with coverage switched off. */
  readonly leanWrappers: readonly string[];
  readonly interpreter?: string | undefined;
  readonly nodeArgs: readonly string[];
  readonly program: string;
  readonly args: readonly string[];
  /** The program is a script of the project's own, which starts the runner. */
  readonly isLauncher?: boolean;
}

/** Where a suite runs in the user's checkout. */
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
  stamp(): string;
  /** Why each trial needs a process of its own, if it does. */
  readonly isolatedBecause?: string | undefined;
  /** The command has options that a worker would get wrong. With `files`, a worker can still list the test files. */
  readonly needsPlainWay?: "tests" | "files" | undefined;
  /** The command would wait for edits, and never end. */
  readonly watches?: boolean;
  /** Starts a worker. `home` is a folder outside the snapshot, for files of its own. */
  worker(home: string): Launch;
  /** The runner as the project starts it, with a reporter that appends `Observation` lines to a log. */
  observed(observing: Observing): Launch;
}

export interface Observing {
  readonly log: string;
  /** The folder that it runs in. */
  readonly cwd: string;
  /** From the user. */
  readonly args?: readonly string[];
  /** For trials: no coverage, no stopping at the first failure, no shuffling, and no snapshot is written. */
  readonly isTrial?: boolean;
  /** Keeps it to these of the files that it runs, as absolute paths. They are also in the JSON file `<log>.files`. */
  readonly files?: readonly string[] | undefined;
  /** The other files are loaded all the same. */
  readonly loadsSiblings?: boolean | undefined;
}

export interface Launch {
  readonly program: string;
  readonly args: readonly string[];
  readonly env?: Readonly<Record<string, string>>;
  /** A folder to put first in each of these variables. */
  readonly searchPaths?: Readonly<Record<string, string>>;
  /** To be called once the program has ended. */
  afterwards?(): void;
}
