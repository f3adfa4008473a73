import { createRequire } from "node:module";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { keepAsLoaded } from "../inside/as-loaded.ts";
import { Channel, settings } from "../inside/channel.ts";
import { markAsOfHook } from "../inside/failure.ts";
import type { RunningTrial } from "../inside/running-trial.ts";
import { type Harness, TrialLoop } from "../inside/trial-loop.ts";
import { rememberDependencyHooks } from "./hooks.ts";
import { Modules, type WorkerState } from "./modules.ts";
import { errorsOf, type Placed, resultOf, type Task, testsUnder, withoutComparedValues } from "./tasks.ts";

/** The part of Vitest's runner API that is used here. */
declare class VitestRunner {
  constructor(config: unknown);
  readonly config: { snapshotOptions: { updateSnapshot: string } };
  /** `__vitest_executor` before version 4. */
  moduleRunner?: { mocker?: { reset(): void } };
  __vitest_executor?: { mocker?: { reset(): void } };
  importFile(path: string, source: string): unknown;
  onCleanupWorkerContext?(listener: () => unknown): unknown;
  onBeforeCollect?(paths: string[]): unknown;
  onBeforeRunFiles?(files: Task[]): unknown;
  onBeforeRunTask?(test: Task): unknown;
  onAfterTryTask?(test: Task, options: unknown): unknown;
  onAfterRunTask?(test: Task): unknown;
  onAfterRunFiles?(files: Task[]): unknown;
}

interface Api {
  readonly Base: typeof VitestRunner;
  readonly vi: Record<
    "useRealTimers" | "resetConfig" | "clearAllMocks" | "restoreAllMocks" | "unstubAllGlobals" | "unstubAllEnvs",
    () => void
  >;
  startTests?(files: string[], runner: VitestRunner): Promise<unknown>;
  getFn(test: Task): () => unknown;
}

interface Options {
  readonly vitestDir: string;
  readonly address: string;
  /** The project's own runner, if it has one. */
  readonly custom: string | undefined;
}

// biome-ignore lint/suspicious/noExplicitAny: a module of whichever version the project has.
type Importer = (name: string) => Promise<any>;

async function loadApi({ vitestDir, custom }: Options, load: Importer): Promise<Api> {
  const { vi, TestRunner } = await load("vitest");
  // Up to version 4 the test loop is a package of its own.
  const isSeparate = "@vitest/runner" in createRequire(import.meta.url)(join(vitestDir, "package.json")).dependencies;
  const core = isSeparate
    ? pathToFileURL(createRequire(join(vitestDir, "package.json")).resolve("@vitest/runner")).href
    : "vitest/internal/browser";
  const { startTests, getFn } = await load(core).catch(() => ({}));
  const Base = custom
    ? (await load(pathToFileURL(custom).href)).default
    : (TestRunner ?? (await load("vitest/runners")).VitestTestRunner);
  return { Base, vi, startTests, getFn: getFn ?? TestRunner.getTestFn };
}

/** A Vitest runner that reports to a trial. */
function reportingRunner({ Base, getFn }: Api) {
  return class extends Base {
    trial: RunningTrial | undefined;
    /** The file's tests are not collected again: those of the last trial are run. */
    isRerun = false;
    #kept: { readonly file: Task; restore(): void } | undefined;
    #placed: Placed[] = [];
    #indices = new Map<Task, number>();
    #begun = new Set<Task>();
    /** The tests whose body has passed: what fails after that is a hook. */
    #passed = new WeakSet<Task>();
    #endFixtures: (() => unknown) | undefined;

    /** Fixtures that last as long as a worker end with the trial, as the modules that define them do. */
    override onCleanupWorkerContext(listener: () => unknown): void {
      this.#endFixtures = listener;
    }

    override async onBeforeRunFiles(files: Task[]): Promise<void> {
      const { trial } = this;
      const kept = this.isRerun ? this.#kept : undefined;
      kept?.restore();
      if (kept) files[0] = kept.file;
      const [file] = files;
      await super.onBeforeRunFiles?.(files);
      if (!trial || !file) return;
      const [error] = errorsOf(file);
      this.#passed = new WeakSet();
      if (!kept) {
        this.#placed = error ? [] : testsUnder(file);
        this.#indices = new Map(this.#placed.map(({ test }, index) => [test, index]));
        this.#kept = trial.request.loading && { file, restore: keepAsLoaded(file, ({ tasks = [] }) => tasks) };
      }
      if (error) return trial.fail(error);
      trial.loaded(this.#placed.map(({ name }) => name));

      // Tests that are not wanted are taken out of the tree, with the suites whose hooks would run for nothing.
      const prune = (suite: Task): boolean => {
        const kept = (suite.tasks ?? []).filter((task) =>
          task.tasks ? prune(task) : trial.wants(this.#indices.get(task) as number),
        );
        suite.tasks?.splice(0, Infinity, ...kept);
        return kept.length > 0;
      };
      if (!prune(file)) file.mode = "skip";
    }

    override onBeforeRunTask(test: Task): unknown {
      // Vitest says nothing more of a test that skips itself.
      for (const each of this.#begun) if (each.result?.state === "skip") this.#end(each);
      const index = this.#indices.get(test) as number;
      if (!this.trial?.wants(index)) test.mode = "skip";
      if (test.mode === "run" || test.mode === "queued") {
        this.#begun.add(test);
        this.trial?.begin(index);
      }
      return super.onBeforeRunTask?.(test);
    }

    async runTask(test: Task): Promise<void> {
      try {
        const running = getFn(test)();
        await (this.trial ? this.trial.watch(running, () => test.timeout) : running);
      } catch (error) {
        throw withoutComparedValues(error);
      }
    }

    override async onAfterTryTask(test: Task, options: unknown): Promise<void> {
      await super.onAfterTryTask?.(test, options);
      if (errorsOf(test).length === 0) this.#passed.add(test);
    }

    override async onAfterRunTask(test: Task): Promise<void> {
      await super.onAfterRunTask?.(test);
      this.#end(test);
    }

    #end(test: Task): void {
      this.#begun.delete(test);
      if (this.#passed.has(test)) errorsOf(test).forEach(markAsOfHook);
      this.trial?.end(this.#indices.get(test) as number, resultOf(test));
    }

    override async onAfterRunFiles(files: Task[]): Promise<void> {
      await super.onAfterRunFiles?.(files);
      const failedSuites = new Set(
        this.#placed.flatMap(({ suites }) => suites).filter((suite) => errorsOf(suite).length > 0),
      );
      const blamed = new Set<Task>();
      for (const [index, { test, suites }] of this.#placed.entries()) {
        // After a failed `beforeAll`, the tests under it are marked as skipped.
        const culprit =
          this.trial?.wants(index) && !this.#begun.has(test)
            ? suites.find((suite) => failedSuites.has(suite))
            : undefined;
        if (culprit) blamed.add(culprit);
        this.trial?.end(index, culprit ? errorsOf(culprit).map(markAsOfHook) : resultOf(test));
      }
      for (const suite of failedSuites) if (!blamed.has(suite)) this.trial?.fail(errorsOf(suite)[0]);
      this.#begun.clear();
      await Promise.resolve(this.#endFixtures?.()).catch((error) => this.trial?.fail(error));
    }
  };
}

/**
 * The class that Vitest instantiates as its runner. On the isolated path it reports on the file that Vitest runs. On
 * the fast path it holds Vitest back before that file, and runs trials through a second instance until the host is done.
 */
export async function createRunner(options: Options, load: Importer): Promise<typeof VitestRunner> {
  const api = await loadApi(options, load);
  const Reporting = reportingRunner(api);
  const state = (globalThis as unknown as { __vitest_worker__: WorkerState }).__vitest_worker__;

  return class extends Reporting {
    #finished: (() => void) | undefined;
    #reported: Promise<void> | undefined;

    override async onBeforeCollect(paths: string[]): Promise<void> {
      // Writing a snapshot would let one trial's mutant set the standard for the next.
      this.config.snapshotOptions.updateSnapshot = "none";
      const channel = new Channel(options.address);
      const loop = new TrialLoop(channel);
      const modules = new Modules(state);
      const common = {
        global: globalThis,
        handlesExit: true,
        loaded: () => modules.loaded(),
        isBusy: () => modules.isFetching,
      };
      if (!settings.isolate) return loop.serve({ ...common, ...this.#living(modules) });

      const request = await channel.next();
      if (!request) return;
      await new Promise<void>((proceed) => {
        const run = (trial: RunningTrial): Promise<void> => {
          this.trial = trial;
          proceed();
          return new Promise((resolve) => (this.#finished = resolve));
        };
        this.#reported = loop.run({ ...common, run, reset() {} }, request);
      });
      await super.onBeforeCollect?.(paths);
    }

    #living(modules: Modules): Pick<Harness, "run" | "rerun" | "reset" | "isolatedBecause"> {
      const { vi, startTests } = api;
      const loader = this.moduleRunner ?? this.__vitest_executor;
      const registerHooksAgain = rememberDependencyHooks();
      // Vitest has wired this instance's hooks to the main process; a new one keeps its news to itself.
      const runner = Object.assign(new Reporting(this.config), {
        moduleRunner: loader,
        __vitest_executor: loader,
        _otel: Reflect.get(this, "_otel"),
      });
      let isFirstImport = false;
      runner.importFile = (path, source) => {
        if (runner.isRerun) return undefined;
        if (isFirstImport) registerHooksAgain();
        isFirstImport = false;
        return Reporting.prototype.importFile.call(runner, path, source);
      };
      const start = async (trial: RunningTrial, isRerun: boolean): Promise<void> => {
        Object.assign(runner, { trial, isRerun });
        isFirstImport = true;
        state.filepath = trial.path.replaceAll("\\", "/");
        if (isRerun) vi.clearAllMocks();
        await startTests?.([state.filepath], runner);
      };
      return {
        run: (trial) => start(trial, false),
        rerun: (trial) => start(trial, true),
        reset() {
          for (const undo of [
            "useRealTimers",
            "resetConfig",
            "restoreAllMocks",
            "unstubAllGlobals",
            "unstubAllEnvs",
          ] as const)
            vi[undo]();
          loader?.mocker?.reset();
          modules.forget();
        },
        isolatedBecause: () =>
          modules.externalized &&
          `Vitest leaves ${modules.externalized.slice(settings.root.length + 1)} to Node, which cannot load it twice`,
      };
    }

    override importFile(path: string, source: string): unknown {
      return this.trial && super.importFile(path, source);
    }

    override async onAfterRunFiles(files: Task[]): Promise<void> {
      await super.onAfterRunFiles(files);
      this.#finished?.();
      await this.#reported;
    }
  };
}
