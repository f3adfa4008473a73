import { availableParallelism, totalmem } from "node:os";
import { join, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { Containment } from "../containment/containment.ts";
import type { Project } from "../project/project.ts";
import { isNamedAsTest } from "../project/roles.ts";
import { keyOf, locate, type Suite } from "../project/suite.ts";
import type { Installation } from "../runners/runner.ts";
import { type Extras, findExtras } from "../snapshot/ignored.ts";
import { once } from "../support/collections.ts";
import { UserError } from "../support/errors.ts";
import { Build } from "./build.ts";
import type { Child } from "./child.ts";
import type { Copy } from "./copy.ts";
import { Preparations } from "./preparation.ts";
import { elderProcesses, memoryByGroup } from "./processes.ts";
import { clearAbandoned, Scratch } from "./scratch.ts";
import { Siblings } from "./siblings.ts";
import { Throttle } from "./throttle.ts";

export interface EngineOptions {
  /** A folder of the repository. Default: the current one. */
  readonly cwd?: string | undefined;
  readonly jobs?: number | undefined;
  readonly isolate?: boolean | undefined;
  readonly python?: string | undefined;
  readonly maxSeconds?: number | undefined;
  readonly onProgress?: ((stage: string, done: number, total: number) => void) | undefined;
}

interface RunOptions extends EngineOptions {
  /** The `build` script of package.json runs in each copy, though the configuration does not name it. */
  readonly usesBuildScript?: boolean | undefined;
}

/** The options for each of several runs, which all share one --max-seconds. */
export function sharingTime<T extends EngineOptions>(options: T): () => T {
  const { maxSeconds } = options;
  const start = performance.now();
  return () => ({
    ...options,
    maxSeconds: maxSeconds && Math.max(0.001, maxSeconds - (performance.now() - start) / 1000),
  });
}

export class OutOfTime extends UserError {}

const MEMORY_POLL_MS = 200;
const MIN_MEMORY_CEILING = 1.5e9;
/** Each worker takes a second or two of a core to start. */
const MAX_WORKERS_PER_CORE = 3;

/** What all the worlds of one command share: a scratch folder, the cores, the clock and the memory watch. */
export class Engine {
  readonly project: Project;
  readonly options: RunOptions;
  readonly throttle: Throttle;
  /** Things that the user should know about how the run went. */
  readonly notices = new Set<string>();
  readonly build = new Build(this);
  readonly preparations = new Preparations(this);
  /** The test files that a worker has been seen to get wrong. */
  readonly plainFiles = new Set<string>();
  readonly siblings = new Siblings();
  allowsOneWorker = false;
  /** Teardowns may start even when time has run out. */
  isTearingDown = false;
  /** The tests or their build write into installed packages, so each copy needs its own. */
  copiesModules = false;
  /** Rises when two copies turn out to share an outside resource. Work that used one meanwhile is done again. */
  disturbances = 0;
  /** Settles once the tests of the change have shown what they touch. */
  changeHasRun: Promise<unknown> = Promise.resolve();
  readonly #workers = new Set<Child>();
  readonly #installations = new Map<string, Installation>();
  readonly #isolated = new Set<string>();
  readonly #timers: NodeJS.Timeout[] = [];
  readonly #elders = once(elderProcesses);
  #scratch: Scratch | undefined;
  #containment: Containment | undefined;
  #stopped: Error | undefined;
  #plainPeakBytes = 0;
  #isSerial = false;

  constructor(project: Project, options: RunOptions) {
    this.project = project;
    this.options = options;
    clearAbandoned();
    this.throttle = new Throttle(options.jobs ?? availableParallelism());
    this.#timers.push(setInterval(() => this.#watchMemory(), MEMORY_POLL_MS).unref());
    const { maxSeconds } = options;
    if (maxSeconds === undefined) return;
    const late = new OutOfTime(`Time ran out after ${Number(maxSeconds.toFixed(3))} s.`, {
      remedy: "Allow more time, or run again: what is already judged is in the cache.",
    });
    this.#timers.push(setTimeout(() => this.stop(late), Math.min(maxSeconds * 1000, 2 ** 31 - 1)).unref());
  }

  get scratch(): Scratch {
    if (!this.isTearingDown) this.throwIfStopped();
    this.#scratch ??= new Scratch();
    return this.#scratch;
  }

  get containment(): Containment {
    const { root, commonDir } = this.project.files.repository;
    this.#containment ??= new Containment(
      this.scratch.dir,
      { readOnly: [root, commonDir], shared: this.#shared.map((path) => join(root, path)) },
      {
        onSharing: (what) => {
          if (!this.allowsOneWorker) this.disturbances++;
          this.serialize(`they all use ${what}`, { oneWorker: true });
        },
        onDisturbed: () => this.disturbances++,
        onFailure: (error) => this.stop(error),
      },
    );
    return this.#containment;
  }

  /** Containment takes a moment to start, which another core can spend while the source is parsed. */
  warmUp(): void {
    void this.containment;
  }

  get #shared(): string[] {
    return this.project.config.shared?.map((path) => path.replace(/^\.\/|\/$/g, "")) ?? [];
  }

  /** For a run of every test file at once. */
  get suiteTimeoutMs(): number {
    return this.runTimeoutMs * Math.max(1, [...this.project.files.tree.keys()].filter(isNamedAsTest).length);
  }

  get runTimeoutMs(): number {
    return this.project.config.runTimeoutMs ?? 600_000;
  }

  readonly extras = once(
    (): Extras => findExtras(this.project.files.repository, this.project.files.tree, this.#shared),
  );

  /** The interpreter that the user named: a command, or a path from where the run was started. */
  get #python(): string | undefined {
    const { python, cwd = "." } = this.options;
    return python && /[\\/]/.test(python) ? resolve(cwd, python) : python;
  }

  /** A copy that has its own node_modules must use the runner in there, or the runner would be loaded twice. */
  installationOf(suite: Suite, copy?: Copy): Installation {
    const root =
      copy?.ownsModules && suite.runner.language === "javascript" ? copy.root : this.project.files.repository.root;
    return this.#installations.getOrInsertComputed(root + keyOf(suite), () => locate(suite, root, this.#python));
  }

  /** Where tests mostly sleep, more workers than cores keep the cores busy. */
  fitJobsTo(busyShare: number): void {
    if (this.options.jobs !== undefined || this.#isSerial || busyShare > 0.4) return;
    const perCore = Math.min(MAX_WORKERS_PER_CORE, Math.floor(0.8 / busyShare));
    const affordable = Math.floor(totalmem() / 4 / Math.max(this.#plainPeakBytes, 2e8));
    this.throttle.limit = Math.max(this.throttle.limit, Math.min(availableParallelism() * perCore, affordable));
  }

  isIsolated(suite: Suite): boolean {
    return Boolean(this.options.isolate) || this.#isolated.has(keyOf(suite));
  }

  /** Gives each of a suite's trials a process of its own from now on, if there is a reason to. */
  isolate(suite: Suite, reason: string | undefined): void {
    if (!reason || this.isIsolated(suite)) return;
    this.#isolated.add(keyOf(suite));
    this.notices.add(`Each trial got a process of its own, which is slower: ${reason}.`);
  }

  takePlainWay(file: string): void {
    this.plainFiles.add(file);
    this.notices.add(
      `${file} was run the plain way, which is slower: a worker gave other outcomes than the test command.`,
    );
  }

  /** Runs one trial at a time from now on; with `oneWorker`, no two workers are even alive together. */
  serialize(reason: string, { oneWorker = false } = {}): void {
    if (this.allowsOneWorker) return;
    this.allowsOneWorker = oneWorker;
    this.throttle.prefersLastOwner = oneWorker;
    this.#isSerial = true;
    this.throttle.limit = 1;
    this.notices.add(`Tests ran one at a time: ${reason}.`);
  }

  /** Waits for the workers that must be gone before another starts. */
  async makeRoom(): Promise<void> {
    const leaving = (): Child[] => [...this.#workers].filter((worker) => worker.isShuttingDown || this.allowsOneWorker);
    while (leaving().length > 0)
      await Promise.all(leaving().map((worker) => (worker.isBusy ? sleep(50) : worker.shutDown())));
  }

  /** Runs every teardown that is still due. */
  async tearDown(): Promise<void> {
    // One at a time, since they may all clear up the same thing.
    for (const worker of [...this.#workers]) await worker.shutDown();
    this.isTearingDown = this.#stopped instanceof OutOfTime;
    if (!this.#stopped || this.isTearingDown) await this.preparations.finishAll();
    this.isTearingDown = false;
  }

  /** Throws once the engine has stopped: work that was still under way must start nothing that nobody would end. */
  adopt(worker: Child): () => void {
    if (!this.isTearingDown) this.throwIfStopped();
    this.#workers.add(worker);
    return () => this.#workers.delete(worker);
  }

  #watchMemory(): void {
    if (this.#workers.size === 0) return;
    const used = memoryByGroup(this.#elders());
    const machineShare = totalmem() / 2;
    for (const worker of this.#workers) {
      const bytes = used.get(worker.pid) ?? 0;
      if (!worker.isLimited) this.#plainPeakBytes = Math.max(this.#plainPeakBytes, bytes);
      const own = worker.isLimited ? Math.max(MIN_MEMORY_CEILING, 4 * this.#plainPeakBytes) : Infinity;
      const ceiling = Math.min(own, machineShare);
      if (bytes > ceiling)
        worker.end({ cause: "hang", message: `It outgrew ${Math.round(ceiling / 1e6)} MB of memory.` });
    }
  }

  throwIfStopped(): void {
    if (this.#stopped) throw this.#stopped;
  }

  /** Makes every trial, running or yet to start, throw `reason`. */
  stop(reason: Error): void {
    this.#stopped ??= reason;
    for (const worker of this.#workers) {
      if (reason instanceof OutOfTime) worker.shutDown();
      else worker.end();
    }
  }

  close(): void {
    this.stop(new Error("The engine is closed."));
    for (const timer of this.#timers) clearTimeout(timer);
    this.#scratch?.clear();
    this.#containment?.close();
  }
}

/** Runs `work` with an engine, and leaves nothing behind, also on Ctrl-C. */
export async function withEngine<T>(
  project: Project,
  options: RunOptions,
  work: (engine: Engine) => Promise<T>,
): Promise<T> {
  const engine = new Engine(project, options);
  const close = (): void => engine.close();
  process.on("exit", close);
  try {
    return await work(engine);
  } finally {
    await engine.tearDown();
    process.off("exit", close);
    close();
  }
}
