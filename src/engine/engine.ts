import { availableParallelism, totalmem } from "node:os";
import { resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { locate, type Package } from "../project/packages.ts";
import type { Project } from "../project/project.ts";
import type { Installation } from "../runners/runner.ts";
import { type Extras, findExtras } from "../snapshot/ignored.ts";
import { entryOf, once } from "../support/collections.ts";
import { UserError } from "../support/errors.ts";
import { memoryByGroup } from "./processes.ts";
import { clearAbandoned, Scratch } from "./scratch.ts";
import { Throttle } from "./throttle.ts";
import type { Worker } from "./worker.ts";

export interface EngineOptions {
  /** A folder of the repository. Default: the current one. */
  readonly cwd?: string | undefined;
  readonly jobs?: number | undefined;
  readonly isolate?: boolean | undefined;
  readonly python?: string | undefined;
  readonly maxSeconds?: number | undefined;
  readonly onProgress?: ((stage: string, done: number, total: number) => void) | undefined;
}

export class OutOfTime extends UserError {}

const MEMORY_POLL_MS = 200;
const MIN_MEMORY_CEILING = 1.5e9;
/** Each worker takes a second or two of a core to start. */
const MAX_SLEEPERS_PER_CORE = 3;

/** What all the worlds of one command share: a scratch folder, the cores, the clock and the memory watch. */
export class Engine {
  readonly project: Project;
  readonly options: EngineOptions;
  readonly throttle: Throttle;
  /** Things that the user should know about how the run went. */
  readonly notices = new Set<string>();
  allowsOneWorker = false;
  readonly #workers = new Set<Worker>();
  readonly #installations = new Map<string, Installation>();
  readonly #isolated = new Set<Package>();
  readonly #timers: NodeJS.Timeout[] = [];
  #scratch: Scratch | undefined;
  #stopped: Error | undefined;
  #plainPeakBytes = 0;
  #isSerial = false;

  constructor(project: Project, options: EngineOptions) {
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
    this.throwIfStopped();
    this.#scratch ??= new Scratch();
    return this.#scratch;
  }

  get runTimeoutMs(): number {
    return this.project.config.runTimeoutMs ?? 600_000;
  }

  readonly extras = once((): Extras => {
    const { files, config } = this.project;
    return findExtras(
      files.repository,
      files.tree,
      config.shared?.map((path) => path.replace(/^\.\/|\/$/g, "")),
    );
  });

  /** The interpreter that the user named: a command, or a path from where the run was started. */
  get #python(): string | undefined {
    const { python, cwd = "." } = this.options;
    return python && /[\\/]/.test(python) ? resolve(cwd, python) : python;
  }

  installationOf(owner: Package): Installation {
    const key = JSON.stringify([owner.dir, owner.runner.name, owner.invocation, owner.unsupported]);
    return entryOf(this.#installations, key, () => locate(owner, this.project.files.repository.root, this.#python));
  }

  /** Where tests mostly sleep, more workers than cores keep the cores busy. */
  fitJobsTo(busyShare: number): void {
    if (this.options.jobs !== undefined || this.#isSerial || busyShare > 0.4) return;
    const perCore = Math.min(MAX_SLEEPERS_PER_CORE, Math.floor(0.8 / busyShare));
    const affordable = Math.floor(totalmem() / 4 / Math.max(this.#plainPeakBytes, 2e8));
    this.throttle.limit = Math.max(this.throttle.limit, Math.min(availableParallelism() * perCore, affordable));
  }

  isIsolated(owner: Package): boolean {
    return Boolean(this.options.isolate) || this.#isolated.has(owner);
  }

  /** Gives each of a package's trials a process of its own from now on, if there is a reason to. */
  isolate(owner: Package, reason: string | undefined): void {
    if (!reason || this.isIsolated(owner)) return;
    this.#isolated.add(owner);
    this.notices.add(`Each trial got a process of its own, which is slower: ${reason}.`);
  }

  /** Runs one trial at a time from now on; with `oneWorker`, no two workers are even alive together. */
  serialize(reason: string, { oneWorker = false } = {}): void {
    this.allowsOneWorker ||= oneWorker;
    this.#isSerial = true;
    this.throttle.limit = 1;
    this.notices.add(`Tests ran one at a time: ${reason}.`);
  }

  /** Waits for the workers that must be gone before another starts. */
  async makeRoom(): Promise<void> {
    const leaving = (): Worker[] => [...this.#workers].filter((worker) => worker.isRetiring || this.allowsOneWorker);
    while (leaving().length > 0)
      await Promise.all(leaving().map((worker) => (worker.isBusy ? sleep(50) : worker.retire())));
  }

  async retireWorkers(): Promise<void> {
    await Promise.all([...this.#workers].map((worker) => worker.retire()));
  }

  adopt(worker: Worker): () => void {
    this.#workers.add(worker);
    return () => this.#workers.delete(worker);
  }

  #watchMemory(): void {
    if (this.#workers.size === 0) return;
    const used = memoryByGroup();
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
    for (const worker of this.#workers) worker.end();
  }

  close(): void {
    this.stop(new Error("The engine is closed."));
    for (const timer of this.#timers) clearTimeout(timer);
    this.#scratch?.clear();
  }
}

/** Runs `work` with an engine, and leaves nothing behind, also on Ctrl-C. */
export async function withEngine<T>(
  project: Project,
  options: EngineOptions,
  work: (engine: Engine) => Promise<T>,
): Promise<T> {
  const engine = new Engine(project, options);
  const close = (): void => engine.close();
  process.on("exit", close);
  try {
    return await work(engine);
  } finally {
    await engine.retireWorkers();
    process.off("exit", close);
    close();
  }
}
