// Loaded by Mocha's own command line, which reads the project's options and finds its files. It then runs trials instead.
import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import { keepAsLoaded } from "../inside/as-loaded.ts";
import { Channel } from "../inside/channel.ts";
import { markAsOfHook } from "../inside/failure.ts";
import { NodeModules } from "../inside/node-modules.ts";
import type { RunningTrial } from "../inside/running-trial.ts";
import { TrialLoop } from "../inside/trial-loop.ts";
import { Mocha, type MochaRunner, nameOf, type Runnable, type Suite, testsUnder, victimsOf } from "./api.ts";

const DEFINES_TESTS = /\b(describe|context|suite|it|test|specify)(\.\w+)*\s*\(|\bexports\b/;
const ROOT_HOOK = /^\uFEFF?((before|after)(Each)?|setup|teardown|suite(Setup|Teardown))\s*\(/m;
const { run } = Mocha.prototype;

function follow(runner: MochaRunner, trial: RunningTrial, indices: ReadonlyMap<Runnable, number>): void {
  let current: number | undefined;
  const indexOf = (test: Runnable): number => indices.get(test.retriedTest?.() ?? test) as number;
  // Mocha announces a test's end before its `afterEach` hooks have run.
  const passCurrent = (): void => {
    if (current !== undefined) trial.end(current, []);
    current = undefined;
  };
  runner.on("suite", passCurrent).on("suite end", passCurrent);
  runner.on("hook", (hook: Runnable) => /^"after all"/.test(hook.title) && passCurrent());
  runner.on("test", (test: Runnable) => {
    if (current === indexOf(test)) return;
    passCurrent();
    current = indexOf(test);
    trial.begin(current);
    if (test.fn) test.fn = trial.watching(test.fn, () => test.timeout());
  });
  runner.on("pending", (test: Runnable) => trial.end(indexOf(test), "skip"));
  runner.on("fail", (failed: Runnable, error: unknown) => {
    if (failed.type === "hook") markAsOfHook(error);
    const open = victimsOf(failed)
      .map(indexOf)
      .filter((index) => trial.wants(index));
    for (const index of open) trial.end(index, [error]);
    if (open.length === 0) trial.failOutsideTests(error);
    if (trial.isStopped) runner.abort();
  });
}

/** Loads the trial's file, and gives a function that runs tests of it. */
async function loadFile(
  configured: Mocha,
  preludes: readonly string[],
  modules: NodeModules,
  { path: own, request }: RunningTrial,
): Promise<(trial: RunningTrial) => Promise<void>> {
  const off = {
    globalSetup: undefined,
    globalTeardown: undefined,
    bail: false,
    forbidOnly: false,
    forbidPending: false,
    checkLeaks: false,
    failZero: false,
  };
  const mocha = new Mocha({ ...configured.options, ...off, reporter: class {} });
  const { suite } = mocha;
  const load = async (path: string): Promise<void> => {
    suite.emit("pre-require", globalThis, path, mocha);
    suite.emit("require", await modules.load(path), path, mocha);
    suite.emit("post-require", globalThis, path, mocha);
  };
  for (const path of preludes) if (path !== own) await load(path);
  // Only their hooks are wanted; any tests of theirs are run under their own file's name.
  Object.assign(suite, { tests: [], suites: [] });
  await load(own);

  mocha.cleanReferencesAfterRun?.(false);
  const indices = new Map(testsUnder(suite).map((test, index) => [test, index]));
  const names = [...indices.keys()].map(nameOf);
  const childrenOf = (each: Suite | Runnable) => ("suites" in each ? [...each.tests, ...each.suites] : []);
  const restore = request.loading && keepAsLoaded<Suite | Runnable>(suite, childrenOf);
  return async (trial) => {
    restore?.();
    trial.loaded(names);
    await runTests(mocha, trial, indices);
  };
}

async function runTests(mocha: Mocha, trial: RunningTrial, indices: ReadonlyMap<Runnable, number>): Promise<void> {
  const prune = (each: Suite): void => {
    each.tests = each.tests.filter((test) => trial.wants(indices.get(test) as number));
    each.suites.forEach(prune);
  };
  prune(mocha.suite);

  const { promise, resolve: finish } = Promise.withResolvers<void>();
  const runner = run.call(mocha, finish);
  follow(runner, trial, indices);
  await promise;
  runner.dispose?.();
  // What `.only` or `--grep` left out.
  for (const index of indices.values()) trial.end(index, "skip");
}

async function serve(configured: Mocha): Promise<void> {
  const files = configured.files.map((file) => resolve(file));
  const first = configured.options.file?.map((file) => resolve(file)) ?? [];
  // Mocha loads all files together, so one may hold the root hooks and globals that the others need.
  const servesOthers = (text: string): boolean => ROOT_HOOK.test(text) || !DEFINES_TESTS.test(text);
  const preludes = files.filter((path) => first.includes(path) || servesOthers(readFileSync(path, "utf8")));
  const context = (await configured.runGlobalSetup?.({})) ?? {};
  // Tests of a command line read these, and must not find ours.
  process.argv = process.argv.slice(0, 2);
  const modules = new NodeModules();
  const channel = new Channel();
  const loop = new TrialLoop(channel);
  channel.ready(files, { hasTeardown: Boolean(configured.options.globalTeardown?.length) });
  let runLoaded: ((trial: RunningTrial) => Promise<void>) | undefined;
  await loop.serve({
    global: globalThis,
    ownTimer: "holding",
    async run(trial) {
      runLoaded = await loadFile(configured, preludes, modules, trial);
      await runLoaded(trial);
    },
    rerun: async (trial) => runLoaded?.(trial),
    reset: () => modules.forget(),
    loaded: () => modules.escaped(),
    isolatedBecause: () => modules.isolatedBecause(),
  });
  await configured.runGlobalTeardown?.(context);
  process.exit();
}

// Before version 7.1 the command line goes straight to `run`.
const entry = "loadFilesAsync" in Mocha.prototype ? "loadFilesAsync" : "run";
Reflect.set(Mocha.prototype, entry, function (this: Mocha) {
  return serve(this);
});
