import type { EventEmitter } from "node:events";
import Module, { createRequire } from "node:module";
import { join, sep } from "node:path";
import { setImmediate as nextTurn } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { once } from "../../support/collections.ts";
import type { Trial } from "../protocol.ts";
import { type Channel, settings } from "./channel.ts";
import { Children } from "./children.ts";
import { type Background, HangDetector } from "./hang-detector.ts";
import { Leftovers } from "./leftovers.ts";
import { cpuMs, expose, now, type Probe } from "./probe.ts";
import { RunningTrial } from "./running-trial.ts";
import { Timers } from "./timers.ts";

/** What each JavaScript runner supplies. */
export interface Harness extends Background {
  /** Whether `reset` forgets the modules of dependencies too. */
  readonly reloadsDependencies?: boolean;
  /** Whether the runner itself turns `process.exit` into an error that tests may catch. */
  readonly handlesExit?: boolean;
  /** Loads the file, and runs the tests that the trial wants. */
  run(trial: RunningTrial): Promise<void>;
  /** Runs those tests as the last `run` has loaded them, if the runner can. */
  rerun?(trial: RunningTrial): Promise<void>;
  /** Forgets the project's modules, and the runner's mocks and fake timers. */
  reset(): void;
  /** The paths of the modules that the trial loaded. */
  loaded(): Iterable<string>;
  /** Why this process cannot be trusted with another trial, if it cannot. */
  isolatedBecause?(): string | undefined;
}

const require = createRequire(import.meta.url);
const OWN_FOLDER = fileURLToPath(new URL("../..", import.meta.url));
const MIN_RESTART_BYTES = 500e6;
const MEMORY_CHECK_MS = 200;

/** Whether a path lies under `root`, outside its dependencies. */
export function isProjectFile(path: string, root: string = settings.root): boolean {
  const native = path.replaceAll("/", sep);
  return native.startsWith(root + sep) && !native.includes(`${sep}node_modules${sep}`, root.length);
}

/** Runs trials in this process, one after another. */
export class TrialLoop {
  readonly #channel: Channel;
  readonly #probe: Probe = (require(join(settings.home, "probe.cjs")) as Probe).adopt();
  readonly #children = new Children(settings.home);
  /** What the runner loaded before the first trial stays loaded. */
  readonly #preloaded = new Set(Object.keys(require.cache));
  readonly #leftovers = new WeakMap<Harness, Leftovers>();
  readonly #timers = new Timers();
  readonly #keepCompiledCode = once(() => Module.flushCompileCache?.());
  #trial: RunningTrial | undefined;
  /** The file that the last trial has left loaded. */
  #kept: { readonly harness: Harness; readonly file: string } | undefined;
  #isBroken = false;
  #lastMemoryCheck = { at: -Infinity, bytes: 0 };
  #restartBytes: number | undefined;

  constructor(channel: Channel) {
    this.#channel = channel;
    const emitter: EventEmitter = process;
    for (const event of ["uncaughtException", "unhandledRejection"]) {
      emitter.removeAllListeners(event).on(event, (error) => {
        // With another listener, the runner or the test has taken charge of it.
        if (emitter.listenerCount(event) === 1) this.#trial?.failOutsideTests(error);
      });
    }
  }

  /** Ending the process fails the test that does it, whoever catches the error. A new process would cost far more. */
  #interceptExit(target: NodeJS.Process): void {
    const { exit } = target;
    target.exit = (code) => {
      if (!this.#trial) return exit.call(target, code);
      const message = `It called process.exit(${code ?? ""}).`;
      this.#trial.forceFailure({ cause: "exit", message });
      throw new Error(message);
    };
  }

  async serve(harness: Harness): Promise<void> {
    for (let request = await this.#channel.next(); request; request = await this.#channel.next())
      await this.run(harness, request);
  }

  /** Undoes what trials have loaded and left behind. */
  #clear(harness: Harness): void {
    const required = Object.keys(require.cache).filter((path) => !this.#preloaded.has(path));
    try {
      harness.reset();
      this.#timers.cancelAll();
      this.#leftovers.get(harness)?.clear();
      for (const path of required)
        if (isProjectFile(path) && !path.endsWith(".node")) delete require.cache[path];
        else this.#preloaded.add(path);
    } catch {
      this.#isBroken = true;
    }
    this.#probe.takeHits();
  }

  async run(harness: Harness, request: Trial): Promise<void> {
    const probe = this.#probe;
    const children = this.#children;
    const isRerun = request.loading === "reused" && this.#kept?.harness === harness && this.#kept.file === request.file;
    if (this.#kept && !isRerun) this.#clear(this.#kept.harness);
    if (!this.#leftovers.has(harness)) {
      expose(probe, harness.global);
      if (!harness.handlesExit) this.#interceptExit((harness.global as typeof globalThis).process);
      for (const global of [harness.global, globalThis]) this.#timers.track(global as typeof globalThis);
      this.#leftovers.set(harness, new Leftovers(harness.global));
    }
    const leftovers = this.#leftovers.get(harness) as Leftovers;
    const startup = [...new Set([...probe.takeHits(), ...children.takeHits()])];
    const hangDetector = new HangDetector(harness, this.#timers);
    const startedCpuMs = request.record ? cpuMs() : 0;

    children.announce({ mutant: request.mutant, limits: request.limits });
    const trial = new RunningTrial(request, join(settings.root, request.file), {
      probe,
      children,
      send: (progress) => this.#channel.send(progress),
      onLoaded: () => isRerun || harness.reloadsDependencies || leftovers.keepAdditions(),
      hangDetector,
    });
    this.#trial = trial;
    await (isRerun && harness.rerun ? harness.rerun(trial) : harness.run(trial)).catch((error) => trial.fail(error));
    // An unhandled rejection is reported a turn later, and belongs to this trial.
    await nextTurn();
    const result = trial.finish();
    this.#trial = undefined;
    const isQuiet = await hangDetector.end();
    children.announce({});

    const loaded = request.record ? [...harness.loaded(), ...Object.keys(require.cache)] : [];
    const escaped = loaded.find(
      (path) => isProjectFile(path, settings.original) && !isProjectFile(path) && !path.startsWith(OWN_FOLDER),
    );
    const isolatedBecause = harness.isolatedBecause?.();
    const isKept = request.loading && harness.rerun && !result.loadFailure;
    this.#kept = isKept ? { harness, file: request.file } : undefined;
    if (!isKept && !settings.isolate) this.#clear(harness);

    // Node would write it on exit, but a worker is ended from outside. Only the testing of mutants takes many workers.
    if (request.mutant) this.#keepCompiledCode();
    // Asking takes as long as a small trial does.
    if (now() - this.#lastMemoryCheck.at > MEMORY_CHECK_MS)
      this.#lastMemoryCheck = { at: now(), bytes: process.memoryUsage.rss() };
    const { bytes } = this.#lastMemoryCheck;
    this.#restartBytes ??= Math.max(MIN_RESTART_BYTES, 1.5 * bytes);
    const needsRestart = this.#isBroken || bytes > this.#restartBytes || !isQuiet;
    this.#channel.send({
      type: "done",
      result: {
        ...result,
        startup,
        cpuMs: request.record ? cpuMs() - startedCpuMs : 0,
        escaped,
        needsRestart,
        isolatedBecause,
      },
    });
  }
}
