import { createRequire } from "node:module";
import { markAsOfHook, marking } from "../inside/failure.ts";
import type { RunningTrial } from "../inside/running-trial.ts";
import type { Harness } from "../inside/trial-loop.ts";
import { prepareRerun } from "./rerun.ts";
import { forgetInternals, loadedBy, type Runtime, resetterOf } from "./runtime.ts";
import { keepTransforms } from "./transforms.ts";

export type GlobalConfig = Readonly<Record<string, unknown>>;

export interface ProjectConfig {
  /** `name` in version 27. */
  readonly id?: string;
  readonly name?: string;
  readonly setupFiles: readonly string[];
  readonly runner: string;
  readonly testRunner: string;
  readonly globalTeardown?: string;
  readonly transform: readonly (readonly [pattern: string, path: string, options: object])[];
  readonly globals: { readonly "ts-jest"?: object };
}

interface Environment {
  readonly global: Record<symbol, unknown>;
  readonly fakeTimers?: { useRealTimers(): void };
  readonly fakeTimersModern?: { useRealTimers(): void };
  handleTestEvent?(event: CircusEvent, state: CircusState): unknown;
}

export type Adapter = (
  globalConfig: GlobalConfig,
  config: ProjectConfig,
  environment: Environment,
  runtime: Runtime,
  path: string,
) => Promise<unknown>;

/** A test or a `describe` block of jest-circus. */
interface Entry {
  readonly name: string;
  readonly timeout?: number;
  readonly invocations: number;
  children?: Entry[];
  mode?: string | undefined;
  fn?: (this: unknown) => unknown;
  errors: unknown[];
}

interface CircusEvent {
  readonly name: string;
  readonly test?: Entry;
  readonly error?: unknown;
}

interface CircusState {
  readonly rootDescribeBlock: Entry;
  readonly testTimeout: number;
  unhandledErrors: unknown[];
}

/** Circus keeps an error together with the place where the test was defined. */
const thrownBy = (error: unknown): unknown => (Array.isArray(error) ? (error[0] ?? error[1]) : error);

function testsUnder({ children = [] }: Entry, titles: readonly string[] = []): [Entry, string][] {
  return children.flatMap((child): [Entry, string][] =>
    child.children ? testsUnder(child, [...titles, child.name]) : [[child, [...titles, child.name].join(" > ")]],
  );
}

const marked = new WeakSet<object>();

/** A matcher that is given the wrong kind of value throws a plain error, with a stack that starts in the test. */
function markMatchers(global: Environment["global"]): void {
  const { matchers = {} } = (global[Symbol.for("$$jest-matchers-object")] ?? {}) as {
    matchers?: Record<string, () => unknown>;
  };
  for (const [name, matcher] of Object.entries(matchers)) {
    if (marked.has(matcher)) continue;
    matchers[name] = marking(matcher);
    marked.add(matchers[name]);
  }
}

/** Follows jest-circus through one trial. */
function listenerFor(
  trial: RunningTrial,
  global: Environment["global"],
  onStart: (root: Entry) => void,
): (event: CircusEvent, state: CircusState) => void {
  const indices = new Map<Entry | undefined, number>();
  const hasFailedBeforeAll = new Set<Entry>();
  const prune = (block: Entry): boolean => {
    block.children =
      block.children?.filter((child) => (child.children ? prune(child) : trial.wants(indices.get(child) as number))) ??
      [];
    return block.children.length > 0;
  };

  return ({ name, test, error }, state) => {
    const index = indices.get(test) as number;
    if (name === "run_start") {
      const tests = testsUnder(state.rootDescribeBlock);
      for (const [i, [entry]] of tests.entries()) indices.set(entry, i);
      trial.loaded(tests.map(([, title]) => title));
      markMatchers(global);
      onStart(state.rootDescribeBlock);
      prune(state.rootDescribeBlock);
    } else if (name === "run_finish") {
      for (const error of state.unhandledErrors.splice(0)) trial.fail(thrownBy(error));
    } else if (name === "hook_failure") {
      markAsOfHook(error);
    } else if (!test) {
      return;
    } else if (name === "test_start") {
      const { fn } = test;
      if (test.errors.length > 0) hasFailedBeforeAll.add(test);
      if (!trial.wants(index)) test.mode = "skip";
      else trial.begin(index);
      if (fn && fn.constructor.name !== "GeneratorFunction")
        test.fn = trial.watching(fn, () => test.timeout || state.testTimeout);
    } else if (name === "test_skip" || name === "test_todo") {
      trial.end(index, "skip");
      test.errors = [];
    } else if (name === "test_done") {
      // Circus does not try a test again whose `beforeAll` has failed.
      const willRetry =
        test.errors.length > 0 &&
        !hasFailedBeforeAll.has(test) &&
        test.invocations <= Number(global[Symbol.for("RETRY_TIMES")] ?? 0);
      // Taking the errors away spares Jest from formatting them.
      if (!willRetry) trial.end(index, test.errors.splice(0).map(thrownBy));
    }
  };
}

export function createHarness(opened: {
  globalConfig: GlobalConfig;
  config: ProjectConfig;
  original: ProjectConfig;
  environment: Environment;
  runtime: Runtime;
}): Harness {
  const { globalConfig, config, original, environment, runtime } = opened;
  const loaded = createRequire(import.meta.url)(original.testRunner);
  const runFile: Adapter = loaded.default ?? loaded;
  if (runtime._scriptTransformer) keepTransforms(runtime._scriptTransformer, original.id ?? original.name);
  const resetRuntime = resetterOf(runtime);
  const ownHandler = environment.handleTestEvent?.bind(environment);

  let lastPath: string | undefined;
  let rerun: ReturnType<typeof prepareRerun> | undefined;
  let listener: ReturnType<typeof listenerFor> | undefined;
  environment.handleTestEvent = (event, state) => {
    const handled = ownHandler?.(event, state);
    return handled instanceof Promise ? handled.then(() => listener?.(event, state)) : listener?.(event, state);
  };
  const follow = (trial: RunningTrial): void => {
    listener = listenerFor(trial, environment.global, (root) => {
      rerun ??= trial.request.loading && prepareRerun(runtime, environment.global, root);
    });
    runtime.enterTestCode?.();
  };

  return {
    global: environment.global,
    ownTimer: "tracked",
    reloadsDependencies: true,
    async run(trial) {
      if (lastPath && lastPath !== trial.path) forgetInternals(runtime);
      lastPath = trial.path;
      rerun = undefined;
      follow(trial);
      for (const path of original.setupFiles) {
        const setUp = runtime.unstable_shouldLoadAsEsm(path)
          ? await runtime.unstable_importModule(path)
          : runtime.requireModule(path);
        if (typeof setUp === "function") await setUp();
      }
      await runFile(globalConfig, config, environment, runtime, trial.path);
    },
    async rerun(trial) {
      follow(trial);
      await rerun?.({ config, globalConfig, testPath: trial.path });
    },
    reset() {
      environment.fakeTimers?.useRealTimers();
      environment.fakeTimersModern?.useRealTimers();
      resetRuntime?.();
    },
    loaded: () => loadedBy(runtime),
    isolatedBecause: () =>
      resetRuntime ? undefined : "this version of Jest keeps its modules where redproof cannot reset them",
  };
}
