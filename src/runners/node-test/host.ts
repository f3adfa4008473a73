// Runs trials through one long node:test run: each trial's tests join the same root, after the last one's.
import { AsyncLocalStorage } from "node:async_hooks";
import { readFileSync } from "node:fs";
import Module from "node:module";
import { basename, resolve } from "node:path";
import type { TestContext } from "node:test";
import { Channel, fromRoot } from "../inside/channel.ts";
import { NodeModules } from "../inside/node-modules.ts";
import { Registry, type Suite } from "../inside/registry.ts";
import type { RunningTrial } from "../inside/running-trial.ts";
import { TrialLoop } from "../inside/trial-loop.ts";
import facade, { real, state } from "./facade.ts";
import { testFiles } from "./files.ts";

/** The title of the test that tells when all those before it are over. */
const LAST = "redproof: end of trial";

const loader = Module as unknown as { _load(request: string, ...rest: unknown[]): unknown };
const load = loader._load;
loader._load = (request, ...rest) => (request === "node:test" ? facade : load.call(Module, request, ...rest));
const modules = new NodeModules({ "node:test": new URL("facade.js", import.meta.url).href });

const channel = new Channel();
const loop = new TrialLoop(channel);
const defining = new AsyncLocalStorage<Suite>();
let isolatedBecause: string | undefined;

real.beforeEach(async (given) => {
  const context = given as TestContext;
  const { registry } = state;
  if (!registry || context.name === LAST) return;
  // Subtests pass through here as well.
  const isRunning = registry.current?.state === "running" && !registry.current.verdict?.().length;
  if (!isRunning && context.name === registry.next?.title) {
    await state.rootBefore;
    registry.advance();
  }
  await registry.runRootHooks("beforeEach", [context]);
});
real.afterEach((context) =>
  (context as TestContext).name === LAST ? undefined : state.registry?.runRootHooks("afterEach", [context]),
);

async function run(trial: RunningTrial): Promise<void> {
  const registry = new Registry(trial, defining);
  const text = readFileSync(trial.path, "utf8");
  if (/\.snapshot\(|\bmock\.module\(/.test(text))
    isolatedBecause = `${fromRoot(trial.path)} uses snapshots or module mocks, which node:test keeps for the whole process`;
  (real.snapshot as { setResolveSnapshotPath(resolve: () => string): void } | undefined)?.setResolveSnapshotPath(
    () => `${trial.path}.snapshot`,
  );
  process.argv[1] = trial.path;
  state.registry = registry;

  let hasLoaded = false;
  try {
    await modules.load(trial.path);
    hasLoaded = true;
  } catch (error) {
    trial.fail(error);
  }
  await new Promise((done) => real(LAST, {}, done));
  await state.rootBefore;
  await registry.runRootHooks("after", [{}]);
  // A script of bare assertions counts as one test.
  const isScript = hasLoaded && registry.isEmpty && /\bassert\b/.test(text) && !/\bexports?\b|node:test/.test(text);
  const script = isScript ? registry.test(basename(trial.path), {}) : undefined;
  if (script) registry.advance();
  registry.finish();
  // This is how node:test tells of an error that no running test can be blamed for.
  await new Promise(setImmediate);
  if (process.exitCode && !trial.hasFailed)
    trial.failOutsideTests(new Error("An error was thrown or a promise rejected after its test had ended."));
  process.exitCode = undefined;
}

const { setImmediate } = globalThis;
channel.ready(testFiles(process.cwd(), process.argv.splice(2)).map((file) => resolve(file)));
await loop.serve({
  global: globalThis,
  run,
  reset() {
    (real.mock as { reset(): void }).reset();
    modules.forget();
  },
  loaded: () => modules.escaped(),
  isolatedBecause: () => isolatedBecause ?? modules.isolatedBecause(),
});
process.exit();
